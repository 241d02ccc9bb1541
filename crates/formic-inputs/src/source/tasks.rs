//! The three ways in which a replication gets its tasks.

use std::sync::Arc;

use formic_core::model::{Graph, Workload};

use crate::fields::TaskField;
use crate::generate::Generator;
use crate::slicing::Replay;

#[derive(Clone, Debug)]
pub(crate) enum Tasks {
    Fixed(Arc<Workload>),
    Drawn(Generator),
    Replayed(Replay),
}

impl Tasks {
    /// The tasks that are kept in memory, from which each replication takes its own.
    pub fn held_mut(&mut self) -> Option<&mut Arc<Workload>> {
        match self {
            Self::Fixed(workload) => Some(workload),
            Self::Drawn(_) => None,
            Self::Replayed(replay) => Some(replay.log_mut()),
        }
    }

    pub fn held_graph(&self) -> Option<&Graph> {
        match self {
            Self::Fixed(workload) | Self::Drawn(Generator::Copies(_, workload)) => workload.graph(),
            _ => None,
        }
    }

    pub fn replay(&self) -> Option<&Replay> {
        if let Self::Replayed(replay) = self { Some(replay) } else { None }
    }

    /// Whether a task has an estimate, or a deadline, of its own.
    pub(super) fn state(&self, field: TaskField) -> bool {
        let workload = match self {
            Self::Drawn(generator) => return generator.columns().is_some_and(|columns| columns.has(field)),
            Self::Fixed(workload) => workload,
            Self::Replayed(replay) => replay.log(),
        };
        workload.tasks().any(|task| match field {
            TaskField::Estimate => workload.task(task).estimate_mi != workload.work_mi(task),
            _ => workload.task(task).deadline_s.is_some(),
        })
    }
}
