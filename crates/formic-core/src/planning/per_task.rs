//! Tables over the tasks of one schedule.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use crate::TaskId;

/// One value for each task of a [`Schedule`](super::Schedule), indexed by [`TaskId`]. Any other task panics.
#[derive(Clone, Debug, PartialEq)]
pub struct PerTask<T> {
    /// In task order.
    tasks: Rc<[TaskId]>,
    values: Vec<T>,
}

impl<T> PerTask<T> {
    pub(super) fn new(tasks: &[TaskId], value: impl FnMut(TaskId) -> T) -> Self {
        let mut tasks = tasks.to_vec();
        tasks.sort_unstable();
        Self { values: tasks.iter().copied().map(value).collect(), tasks: tasks.into() }
    }

    pub(super) fn with<U>(&self, value: impl FnMut(TaskId) -> U) -> PerTask<U> {
        PerTask { values: self.tasks.iter().copied().map(value).collect(), tasks: self.tasks.clone() }
    }

    /// The value of `task`, if it is in the table.
    #[inline]
    pub fn get(&self, task: TaskId) -> Option<&T> {
        self.position(task).map(|position| &self.values[position])
    }

    /// The values, in task order.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    #[inline]
    fn position(&self, task: TaskId) -> Option<usize> {
        // Tasks that come together are consecutive, which needs no search.
        let guess = task.index().checked_sub(self.tasks.first()?.index())?;
        if self.tasks.get(guess) == Some(&task) { Some(guess) } else { self.tasks.binary_search(&task).ok() }
    }
}

const UNKNOWN: &str = "the task is not one of those that the schedule has to plan";

impl<T> Index<TaskId> for PerTask<T> {
    type Output = T;

    #[inline]
    fn index(&self, task: TaskId) -> &T {
        self.get(task).expect(UNKNOWN)
    }
}

impl<T> IndexMut<TaskId> for PerTask<T> {
    #[inline]
    fn index_mut(&mut self, task: TaskId) -> &mut T {
        let position = self.position(task).expect(UNKNOWN);
        &mut self.values[position]
    }
}
