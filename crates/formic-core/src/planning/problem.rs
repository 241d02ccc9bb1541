//! What all copies of a schedule share.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::{Booking, PerTask};
use crate::collections::Score;
use crate::model::{Edge, Link};
use crate::{Candidates, Grid, ResourceId, Round, TaskId};

#[derive(Debug)]
pub(super) struct Problem<'a> {
    pub grid: &'a Grid,
    pub now_s: f64,
    /// The tasks to plan, parents first.
    pub tasks: Vec<TaskId>,
    pub candidates: PerTask<Candidates>,
    /// The placements of earlier rounds, in their order, with the times that they are now expected to have.
    pub standing: Vec<Booking>,
    /// Whether those have been given nodes that they did not name.
    pub has_named_nodes: bool,
    /// Whether they were too many to read, so that these are only the last of them, with their earlier times.
    pub goes_on_from_last_plan: bool,
    /// Where and when the tasks that are not to be planned end, as far as others need to know.
    pub outputs: FxHashMap<TaskId, (ResourceId, f64)>,
    /// Where the data of a task is already being sent, and since when.
    pub destinations: FxHashMap<TaskId, (ResourceId, f64)>,
    mean_route: OnceCell<Link>,
}

impl<'a> Problem<'a> {
    /// It has yet to be given its `tasks`, and to [learn](Self::learn_inputs) their inputs.
    pub fn new(round: &Round<'a>, tasks: &[TaskId]) -> Self {
        Self {
            grid: round.grid(),
            now_s: round.now(),
            tasks: Vec::new(),
            candidates: PerTask::new(tasks, |task| round.candidates(task)),
            standing: Vec::new(),
            has_named_nodes: false,
            goes_on_from_last_plan: false,
            outputs: FxHashMap::default(),
            destinations: FxHashMap::default(),
            mean_route: OnceCell::new(),
        }
    }

    /// Notes what has been sent for `task`, and where its parents end if that is settled.
    pub fn learn_inputs(
        &mut self,
        task: TaskId,
        output: impl Fn(TaskId) -> Option<(ResourceId, f64)>,
        round: &Round,
    ) {
        self.destinations.extend(round.destination(task).map(|destination| (task, destination)));
        for parent in self.grid.parents(task).iter().map(|edge| edge.task) {
            if self.candidates.get(parent).is_none() && !self.outputs.contains_key(&parent) {
                self.outputs.extend(output(parent).map(|output| (parent, output)));
            }
        }
    }

    /// See [`Schedule::by_rank`](super::Schedule::by_rank).
    pub fn by_rank(&self, tasks: &[TaskId], mut rank: impl FnMut(TaskId) -> f64) -> Vec<TaskId> {
        let Self { grid, candidates, .. } = self;
        let is_open = |edge: &&Edge| candidates.get(edge.task).is_some();
        let mut missing = candidates.with(|task| grid.parents(task).iter().filter(is_open).count() as u32);
        let mut entry = |task| (Score(rank(task)), Reverse(task));
        let mut ready =
            BinaryHeap::from_iter(tasks.iter().filter(|&&task| missing[task] == 0).map(|&task| entry(task)));
        let mut order = Vec::with_capacity(tasks.len());
        while let Some((_, Reverse(task))) = ready.pop() {
            order.push(task);
            for child in grid.children(task).iter().filter(is_open) {
                missing[child.task] -= 1;
                if missing[child.task] == 0 {
                    ready.push(entry(child.task));
                }
            }
        }
        order
    }

    /// Whether any task takes no time on some resource.
    pub fn has_task_of_no_length(&self) -> bool {
        self.tasks.iter().any(|&task| match self.grid.matrix_row(task) {
            Some(seconds) => seconds.contains(&0.0),
            None => self.grid.task(task).estimate_mi == 0.0,
        })
    }

    /// The route whose transfer times are the mean over all pairs of different candidates.
    pub fn mean_route(&self) -> Link {
        *self.mean_route.get_or_init(|| {
            let resources = Candidates::union(self.candidates.values());
            let mut links = Vec::from_iter(resources.iter().map(|&on| self.grid.resource(on).link()));
            if links.len() < 2 {
                return Link::UNLIMITED;
            } else if self.grid.has_routes() {
                return self.grid.mean_route(&resources);
            }
            // A link sets the pace of its pairs with all faster ones.
            links.sort_by(|a, b| b.bandwidth_mbps.total_cmp(&a.bandwidth_mbps));
            let slowness = links.iter().enumerate().map(|(faster, link)| faster as f64 / link.bandwidth_mbps);
            let count = links.len() as f64;
            Link {
                latency_s: 2.0 * links.iter().map(|link| link.latency_s).sum::<f64>() / count,
                bandwidth_mbps: count * (count - 1.0) / 2.0 / slowness.sum::<f64>(),
                ..Link::default()
            }
        })
    }

    /// When the input and data of `task` would be on `resource`, if its parents had these outputs.
    pub fn ready_time(
        &self,
        task: TaskId,
        resource: ResourceId,
        output: impl Fn(TaskId) -> Option<(ResourceId, f64)>,
    ) -> f64 {
        self.arrivals(task, resource, output).fold(self.now_s, f64::max)
    }

    /// The same for each of them, the input first.
    pub fn arrivals(
        &self,
        task: TaskId,
        resource: ResourceId,
        output: impl Fn(TaskId) -> Option<(ResourceId, f64)>,
    ) -> impl Iterator<Item = f64> {
        let destination = self.destinations.get(&task).filter(|&&(to, _)| to == resource);
        let (grid, since_s) = (self.grid, destination.map_or(self.now_s, |&(_, since_s)| since_s));
        let input_s = since_s + grid.resource(resource).transfer_time(&grid.task(task));
        let data = grid.parents(task).iter().filter_map(move |edge| {
            let (from, finish_s) = output(edge.task)?;
            Some(finish_s.max(since_s) + grid.edge_time(edge.data_mb, from, resource))
        });
        std::iter::once(input_s).chain(data)
    }
}
