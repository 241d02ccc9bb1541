//! When each task was ready, and when its input and data could have been on a resource.

use formic_core::model::{Edge, Instance};
use formic_core::{Outcome, ResourceId, TaskId};

use super::violation::at_most;
use crate::History;

/// The dependencies of a workload, with the attempts that completed its tasks.
pub(super) struct Dependencies<'a> {
    instance: &'a Instance,
    /// By task; empty if the tasks are independent.
    completions: Vec<Option<&'a Outcome>>,
    plans_ahead: bool,
}

impl<'a> Dependencies<'a> {
    pub fn new(instance: &'a Instance, history: &'a History) -> Self {
        let mut completions = Vec::new();
        if instance.workload().graph().is_some() {
            completions.resize(instance.tasks().len(), None);
            history
                .attempts
                .iter()
                .filter(|a| a.succeeded)
                .for_each(|a| completions[a.task.index()] = Some(a));
        }
        Self { instance, completions, plans_ahead: history.plans_ahead }
    }

    /// Only for a task of a workflow.
    pub fn completion(&self, task: TaskId) -> Option<&'a Outcome> {
        self.completions[task.index()]
    }

    fn parents(&self, task: TaskId) -> &'a [Edge] {
        self.instance.workload().graph().map_or(&[], |graph| graph.parents(task))
    }

    /// The first parent of `task` that had not completed by `time_s`.
    pub fn late_parent(&self, task: TaskId, time_s: f64) -> Option<TaskId> {
        let mut parents = self.parents(task).iter().map(|edge| edge.task);
        parents.find(|&parent| self.completion(parent).is_none_or(|done| !at_most(done.finish_s, time_s)))
    }

    /// Each completed parent's last attempt, with what it sends to `task`.
    pub fn sources(&self, task: TaskId) -> impl Iterator<Item = (&'a Outcome, f64)> {
        self.parents(task).iter().filter_map(|edge| Some((self.completion(edge.task)?, edge.data_mb)))
    }

    /// The later of its submit and its parents' completions.
    pub fn ready_s(&self, task: TaskId) -> f64 {
        let submit_s = self.instance.workload().task(task).submit_s;
        self.sources(task).map(|(parent, _)| parent.finish_s).fold(submit_s, f64::max)
    }

    /// The input of `task`, and the data that lies elsewhere than on `resource`.
    pub fn moved_mb(&self, task: TaskId, resource: ResourceId) -> f64 {
        let remote = self.sources(task).filter(|(parent, _)| parent.resource != resource);
        self.instance.workload().task(task).input_mb + remote.map(|(_, data_mb)| data_mb).sum::<f64>()
    }

    /// When the last of these could have reached `resource`, each with its route to itself, if `task` could have
    /// been sent there from `free_s`. Only a planner may send anything before the task is ready.
    pub fn arrival_s(&self, task: TaskId, resource: ResourceId, free_s: f64) -> f64 {
        let free_s = if self.plans_ahead { free_s } else { free_s.max(self.ready_s(task)) };
        let input_s = free_s + self.seconds(self.instance.workload().task(task).input_mb, None, resource);
        let arrivals = self.sources(task).map(|(parent, data_mb)| {
            let moved_mb = if parent.resource == resource { 0.0 } else { data_mb };
            parent.finish_s.max(free_s) + self.seconds(moved_mb, Some(parent.resource), resource)
        });
        arrivals.fold(input_s, f64::max)
    }

    /// What `size_mb` takes over its route. Input comes from the root or, if there is none, over the resource's link.
    fn seconds(&self, size_mb: f64, from: Option<ResourceId>, to: ResourceId) -> f64 {
        if size_mb == 0.0 {
            return 0.0;
        }
        let platform = self.instance.platform();
        let has_route = from.is_some() || platform.has_root();
        let route =
            if has_route { platform.topology().route(from, to) } else { self.instance.spec(to).link() };
        route.latency_s + size_mb * 8.0 / route.bandwidth_mbps
    }
}
