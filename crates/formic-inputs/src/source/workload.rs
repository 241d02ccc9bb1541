//! A loaded workload, which has yet to meet its platform.

use std::sync::Arc;

use formic_core::model::Graph;
use formic_messages::Result;

use super::{LoadedTasks, SetAside, Tasks};
use crate::dimensions::Stated;
use crate::generate::Generator;

/// A loaded workload. Clones share it.
#[derive(Clone, Debug)]
pub struct WorkloadSource {
    pub(crate) loaded: Arc<LoadedTasks>,
    /// What a log's jobs ask of nodes.
    pub(crate) set_aside: Option<Arc<SetAside>>,
}

impl WorkloadSource {
    /// The number of tasks that it keeps in memory.
    pub fn held_tasks(&self) -> usize {
        match &self.loaded.tasks {
            Tasks::Fixed(workload) => workload.len(),
            Tasks::Drawn(Generator::Copies(_, workflow)) => workflow.len(),
            Tasks::Drawn(_) => 0,
            Tasks::Replayed(replay) => replay.log().len(),
        }
    }

    /// The number of edges that it keeps in memory.
    pub fn held_edges(&self) -> usize {
        self.loaded.tasks.held_graph().map_or(0, Graph::edge_count)
    }

    /// The workload on a platform that has `stated` these dimensions.
    pub(crate) fn on_platform(self, stated: Stated) -> Result<Arc<LoadedTasks>> {
        match self.set_aside {
            Some(needs) => needs.complete(&self.loaded, stated),
            None => Ok(self.loaded),
        }
    }
}
