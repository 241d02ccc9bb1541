//! A task's place in a schedule.

use std::rc::Rc;

use crate::collections::Score;
use crate::{Placement, ResourceId, TaskId};

/// Where and when a task is expected to run.
#[derive(Clone, Debug, PartialEq)]
pub struct Booking {
    /// The task.
    pub task: TaskId,
    /// Where it runs.
    pub resource: ResourceId,
    /// When it starts.
    pub start_s: f64,
    /// When it ends.
    pub finish_s: f64,
    /// Only where nodes are told apart.
    pub(super) nodes: Option<Rc<Placement>>,
}

impl Booking {
    /// Tasks start in this order and, where it ties, in the order in which they were booked. One of no length goes
    /// first, since the next may need its room or its output.
    pub(super) fn turn(&self) -> (Score, bool) {
        (Score(self.start_s), self.finish_s > self.start_s)
    }
}
