//! The state of every task.

use formic_core::TaskId;
use formic_core::host::prefer_large_pages;

use crate::{TaskRecord, TaskState};

pub(super) struct Tasks {
    /// One for each task that has been submitted.
    records: Vec<TaskRecord>,
    /// By state.
    counts: [usize; TaskState::Failed as usize + 1],
    total: usize,
}

impl Tasks {
    pub fn new(total: usize) -> Self {
        let mut records = Vec::with_capacity(total);
        prefer_large_pages(&mut records);
        Self { records, counts: Default::default(), total }
    }

    /// The first task that has not been submitted, if there is one.
    #[inline]
    pub fn next_unsubmitted(&self) -> Option<TaskId> {
        (self.records.len() < self.total).then(|| TaskId::new(self.records.len()))
    }

    #[inline]
    pub fn submit_next(&mut self) -> TaskId {
        self.records.push(TaskRecord::FRESH);
        self.counts[TaskRecord::FRESH.state as usize] += 1;
        TaskId::new(self.records.len() - 1)
    }

    /// Also for a task that a component made up.
    #[inline]
    pub fn state(&self, task: TaskId) -> TaskState {
        self.records.get(task.index()).map_or(TaskState::Unsubmitted, |record| record.state)
    }

    /// Gives the task's record, whose other fields the caller may change.
    #[inline]
    pub fn set(&mut self, task: TaskId, state: TaskState) -> &mut TaskRecord {
        let record = &mut self.records[task.index()];
        self.counts[std::mem::replace(&mut record.state, state) as usize] -= 1;
        self.counts[state as usize] += 1;
        record
    }

    #[inline]
    pub fn record(&self, task: TaskId) -> Option<&TaskRecord> {
        self.records.get(task.index())
    }

    #[inline]
    pub fn count(&self, state: TaskState) -> usize {
        self.counts[state as usize]
    }

    #[inline]
    pub fn all_have_ended(&self) -> bool {
        self.counts[TaskState::Completed as usize..].iter().sum::<usize>() == self.total
    }

    pub fn first_in(&self, state: TaskState) -> Option<TaskId> {
        self.records.iter().position(|record| record.state == state).map(TaskId::new)
    }

    /// A record for every task, in which those that have not ended are `failed`.
    pub fn into_records(mut self) -> Vec<TaskRecord> {
        if !self.all_have_ended() {
            self.records.resize(self.total, TaskRecord::FRESH);
            let has_ended = |state| matches!(state, TaskState::Completed | TaskState::Rejected);
            self.records.iter_mut().filter(|r| !has_ended(r.state)).for_each(|r| r.state = TaskState::Failed);
        }
        self.records
    }
}
