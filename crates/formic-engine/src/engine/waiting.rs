//! The tasks that wait: in the queue, or *parked* outside it while they have no usable match.
//!
//! When a match becomes usable its parked tasks return to the queue, although it may take only one.
//! So if the queue's order is fixed, a task that is popped after another of its group is parked
//! *behind* that one, and returns only once that one has been offered.
//!
//! A strategy's `Frontier` may likewise *defer* a task behind a smaller one. It still counts as queued, and
//! returns to the queue when that one is assigned, or when any resource comes or goes.

use std::hint::cold_path;

use formic_core::model::Column;
use formic_core::{Kind, TaskId, TaskQueue};
use rustc_hash::FxHashMap;

use super::shared::{Component, Shared};
use crate::{Step, TaskState};

pub(super) struct Waiting {
    pub queue: Component<dyn TaskQueue>,
    is_order_fixed: bool,
    behind: FxHashMap<TaskId, Vec<TaskId>>,
    /// By group, the task that was parked last, and in which round.
    last_parked: FxHashMap<u32, (TaskId, u64)>,
    /// By task, the last that was deferred behind it, and the one before it behind the same task. Each is an
    /// index plus 1, or 0 for none.
    deferred_behind: Column<u32>,
    deferred_beside: Column<u32>,
    /// The tasks that have had others deferred behind them since all were last recalled.
    ahead: Vec<TaskId>,
    deferred_count: usize,
}

impl Waiting {
    pub fn new(queue: Component<dyn TaskQueue>) -> Self {
        let (behind, last_parked, deferred_behind, deferred_beside, ahead, deferred_count) =
            Default::default();
        let is_order_fixed = queue.inner.has_fixed_order();
        Self {
            is_order_fixed,
            queue,
            behind,
            last_parked,
            deferred_behind,
            deferred_beside,
            ahead,
            deferred_count,
        }
    }

    /// Whether the queue itself holds a task.
    #[inline]
    pub fn can_pop(&self, run: &Shared) -> bool {
        run.tasks.count(TaskState::Queued) > self.deferred_count
    }

    /// Keeps a task that was offered out of the queue.
    pub fn defer(&mut self, task: TaskId, ahead: TaskId, run: &mut Shared) {
        let last = self.deferred_behind.get(ahead.index());
        self.ahead.extend((last == 0).then_some(ahead));
        self.deferred_beside.set(task.index(), last);
        self.deferred_behind.set(ahead.index(), task.index() as u32 + 1);
        self.deferred_count += 1;
        run.tasks.set(task, TaskState::Queued);
    }

    /// Returns to the queue the tasks that were deferred behind `ahead`.
    #[inline(always)]
    pub fn recall(&mut self, ahead: TaskId, run: &mut Shared) {
        let mut next = self.deferred_behind.get(ahead.index());
        while let Some(task) = (next as usize).checked_sub(1).map(TaskId::new) {
            cold_path();
            self.deferred_behind.set(ahead.index(), 0);
            self.deferred_count -= 1;
            self.queue.inner.put_back(task, &mut self.queue.state.context(&run.view));
            next = self.deferred_beside.get(task.index());
        }
    }

    pub fn recall_all(&mut self, run: &mut Shared) {
        std::mem::take(&mut self.ahead).into_iter().for_each(|ahead| self.recall(ahead, run));
    }

    #[inline(always)]
    pub fn push(&mut self, task: TaskId, run: &mut Shared) {
        run.tasks.set(task, TaskState::Queued);
        run.changed = true;
        self.queue.inner.push(task, &mut self.queue.state.context(&run.view));
    }

    /// The next task of a queue that is not empty; `None` if the queue breaks its contract.
    #[inline(always)]
    pub fn pop(&mut self, run: &mut Shared) -> Option<TaskId> {
        let task = self.queue.inner.pop(&mut self.queue.state.context(&run.view));
        if task.is_some_and(|task| run.tasks.state(task) == TaskState::Queued) {
            return task;
        }
        refuse_pop(task, run);
        None
    }

    /// Returns `tasks` to their places, last first.
    pub fn put_back(&mut self, tasks: &mut Vec<TaskId>, run: &mut Shared) {
        while let Some(task) = tasks.pop() {
            run.tasks.set(task, TaskState::Queued);
            self.queue.inner.put_back(task, &mut self.queue.state.context(&run.view));
        }
    }

    /// Parks a task that has just been popped in this `round`.
    pub fn park(&mut self, task: TaskId, knows_all_matches: bool, round: u64, run: &mut Shared) {
        let mut ahead = None;
        if !knows_all_matches {
            // Its candidates are its own, so it says nothing about the others' chances.
            self.release_those_behind(task, run);
        } else if self.is_order_fixed {
            let last = self.last_parked.insert(run.monitor.group_of(task), (task, round));
            ahead = last.filter(|last| last.1 == round).map(|(ahead, _)| ahead);
        }
        match ahead {
            Some(ahead) => self.behind.entry(ahead).or_default().push(task),
            None => run.monitor.park(task),
        }
        run.tasks.set(task, TaskState::Parked);
        run.observe(|| Step::Parked(task));
    }

    #[inline(always)]
    pub fn release_those_behind(&mut self, task: TaskId, run: &mut Shared) {
        if !self.behind.is_empty() {
            self.release(task, run);
        }
    }

    #[cold]
    fn release(&mut self, task: TaskId, run: &mut Shared) {
        if let Some(mut behind) = self.behind.remove(&task) {
            self.put_back(&mut behind, run);
        }
    }

    /// Returns to the queue the parked tasks whose matches have changed.
    #[inline(always)]
    pub fn requeue_woken(&mut self, run: &mut Shared) {
        if run.tasks.count(TaskState::Parked) > 0 {
            cold_path();
            self.put_back(&mut run.monitor.take_woken(), run);
        }
    }
}

#[cold]
fn refuse_pop(task: Option<TaskId>, run: &mut Shared) {
    let cause = match task {
        Some(task) => format!("gave out {}, which was not in it", run.describe(task)),
        None => format!("lost {}: it went in and never came out", run.describe_those(TaskState::Queued)),
    };
    run.blame(Kind::Queue, cause);
}
