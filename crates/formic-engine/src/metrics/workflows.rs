//! The figures that only workflows have.

use formic_core::model::Instance;
use formic_core::{Outcome, ResourceId, TaskId};

use crate::{TaskRecord, TaskState};

#[derive(Debug)]
pub(super) struct WorkflowTally {
    instance: Instance,
    /// By task, the last completion among its parents.
    released_s: Vec<f64>,
    outputs: Vec<ResourceId>,
    pub transferred_mb: f64,
}

impl WorkflowTally {
    pub fn new(instance: &Instance) -> Option<Self> {
        let tasks = instance.workload().graph().map(|_| instance.workload().len())?;
        let (released_s, outputs) = (vec![0.0; tasks], vec![ResourceId::default(); tasks]);
        Some(Self { instance: instance.clone(), released_s, outputs, transferred_mb: 0.0 })
    }

    #[inline]
    pub fn released_s(&self, task: TaskId) -> f64 {
        self.released_s[task.index()]
    }

    pub fn count_attempt(&mut self, &Outcome { task, resource, finish_s, succeeded, .. }: &Outcome) {
        let Some(graph) = self.instance.workload().graph() else { return };
        let remote =
            graph.parents(task).iter().filter(|parent| self.outputs[parent.task.index()] != resource);
        self.transferred_mb +=
            remote.fold(self.instance.workload().task(task).input_mb, |sum, edge| sum + edge.data_mb);
        if succeeded {
            self.outputs[task.index()] = resource;
            graph.children(task).iter().for_each(|child| self.released_s[child.task.index()] = finish_s);
        }
    }

    /// The mean time from first submit to last finish, over the workflows after the warm-up that completed whole.
    pub fn mean_workflow_s(&self, records: &[TaskRecord], warmup_s: f64) -> f64 {
        let workload = self.instance.workload();
        let mut spans = vec![(f64::INFINITY, 0.0f64); workload.workflow_count()];
        for (task, record) in workload.tasks().zip(records) {
            let Some((first_s, last_s)) = workload.workflow(task).map(|id| &mut spans[id.index()]) else {
                continue;
            };
            let finish_s = record.finish_s().filter(|_| record.state() == TaskState::Completed);
            *first_s = first_s.min(workload.task(task).submit_s);
            *last_s = last_s.max(finish_s.unwrap_or(f64::INFINITY));
        }
        spans.retain(|&(first_s, last_s)| warmup_s <= first_s && (last_s - first_s).is_finite());
        spans.iter().map(|(first_s, last_s)| last_s - first_s).sum::<f64>() / spans.len() as f64
    }
}
