use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::TaskId;

/// Tasks that come out lowest key first, and in task order on a tie.
///
/// Pushing at either end takes constant time, so popping tasks and putting them back is cheap.
#[derive(Clone, Debug)]
pub struct RankedTasks<K> {
    sorted: VecDeque<(K, TaskId)>,
    others: BinaryHeap<Reverse<(K, TaskId)>>,
}

impl<K: Ord> Default for RankedTasks<K> {
    fn default() -> Self {
        Self { sorted: VecDeque::new(), others: BinaryHeap::new() }
    }
}

impl<K: Ord> RankedTasks<K> {
    /// Adds `task` under `key`.
    #[inline]
    pub fn push(&mut self, task: TaskId, key: K) {
        let entry = (key, task);
        if self.sorted.back().is_none_or(|last| *last <= entry) {
            self.sorted.push_back(entry);
        } else {
            self.push_ahead(entry);
        }
    }

    #[cold]
    fn push_ahead(&mut self, entry: (K, TaskId)) {
        if entry <= self.sorted[0] { self.sorted.push_front(entry) } else { self.others.push(Reverse(entry)) }
    }

    /// Removes the task with the lowest key.
    #[inline]
    pub fn pop(&mut self) -> Option<TaskId> {
        let entry =
            if self.others_lead() { self.others.pop().map(|top| top.0) } else { self.sorted.pop_front() };
        entry.map(|(_, task)| task)
    }

    /// The task that [`pop`](Self::pop) would remove.
    #[inline]
    pub fn peek(&self) -> Option<TaskId> {
        let entry =
            if self.others_lead() { self.others.peek().map(|top| &top.0) } else { self.sorted.front() };
        entry.map(|&(_, task)| task)
    }

    /// The number of tasks.
    pub fn len(&self) -> usize {
        self.sorted.len() + self.others.len()
    }

    /// Whether there are no tasks.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn others_lead(&self) -> bool {
        self.others.peek().is_some_and(|top| self.sorted.front().is_none_or(|first| top.0 < *first))
    }
}
