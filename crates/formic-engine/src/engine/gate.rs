//! Waiting for parents.

use formic_core::TaskId;
use formic_core::model::Column;

use super::shared::Shared;
use crate::metrics::Loss;
use crate::{Step, TaskState};

#[derive(Default)]
pub(super) struct Gate {
    /// For each submitted task, the parents that have yet to complete.
    awaited: Column<u32>,
}

impl Gate {
    /// Counts the parents of a task that has just been submitted. False if one is lost, and so the task too.
    pub fn admit(&mut self, task: TaskId, run: &mut Shared) -> bool {
        if has_lost_parent(task, run) {
            run.abandon(task, Loss::LostParent);
            return false;
        }
        let awaited = parents(task, run).filter(|&parent| run.tasks.state(parent) != TaskState::Completed);
        self.awaited.set(task.index(), awaited.count() as u32);
        true
    }

    #[inline]
    pub fn is_ready(&self, task: TaskId) -> bool {
        self.awaited.get(task.index()) == 0
    }

    /// Notes that a parent of `child` has completed, and says whether that was the last.
    pub fn count_down(&mut self, child: TaskId, run: &mut Shared) -> bool {
        let Some(awaited) = self.awaited.get(child.index()).checked_sub(1) else { return false };
        self.awaited.set(child.index(), awaited);
        let is_ready = awaited == 0 && run.tasks.state(child) != TaskState::Failed;
        if is_ready {
            run.observe(|| Step::Ready(child));
        }
        is_ready
    }
}

/// All the parents of `task`, submitted or not.
pub(super) fn parents(task: TaskId, run: &Shared) -> impl Iterator<Item = TaskId> {
    let edges = run.instance.workload().graph().map_or(&[][..], |graph| graph.parents(task));
    edges.iter().map(|edge| edge.task)
}

pub(super) fn has_lost_parent(task: TaskId, run: &Shared) -> bool {
    parents(task, run)
        .any(|parent| matches!(run.tasks.state(parent), TaskState::Rejected | TaskState::Failed))
}
