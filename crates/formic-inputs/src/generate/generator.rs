//! Any of the workloads that are made afresh for each replication.

use std::sync::Arc;

use formic_core::Seed;
use formic_core::model::{Platform, Workload};

use super::columns::Columns;
use super::{Copies, Layered, Synthetic};
use crate::fields::TaskField;

#[derive(Clone, Debug)]
pub(crate) enum Generator {
    Synthetic(Synthetic),
    Layered(Layered),
    /// Copies of a workflow that has been read.
    Copies(Copies, Arc<Workload>),
}

impl Generator {
    pub fn task_count(&self) -> usize {
        match self {
            Self::Synthetic(synthetic) => synthetic.count,
            Self::Layered(layered) => layered.task_count(),
            Self::Copies(copies, workflow) => copies.copies * workflow.len(),
        }
    }

    /// The fields that it draws.
    pub fn columns(&self) -> Option<&Columns<TaskField>> {
        match self {
            Self::Synthetic(Synthetic { columns, .. }) | Self::Layered(Layered { columns, .. }) => {
                Some(columns)
            }
            Self::Copies(..) => None,
        }
    }

    /// The tasks of every replication, if they are the same in all.
    pub fn fixed(&self) -> Option<Arc<Workload>> {
        match self {
            Self::Synthetic(synthetic) if !synthetic.is_random() => Some(synthetic.draw(0.into()).into()),
            Self::Copies(Copies { copies: 1, .. }, workflow) => Some(workflow.clone()),
            Self::Copies(copies, workflow) if !copies.is_random() => {
                Some(copies.of(workflow, 0.into()).into())
            }
            _ => None,
        }
    }

    pub fn draw(&self, platform: &Platform, seed: Seed) -> Workload {
        match self {
            Self::Synthetic(synthetic) => synthetic.draw(seed),
            Self::Layered(layered) => layered.draw(platform, seed),
            Self::Copies(copies, workflow) => copies.of(workflow, seed),
        }
    }
}
