//! Mean times, and the order in which a list rule takes tasks.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::problem::Problem;
use super::{PerTask, Schedule};
use crate::TaskId;
use crate::collections::Score;
use crate::model::Edge;

impl Schedule<'_> {
    /// The mean of the run times of `task` on its candidates.
    pub fn mean_run_time(&self, task: TaskId) -> f64 {
        let (grid, candidates) = (self.grid(), self.candidates(task));
        candidates.iter().map(|&resource| grid.run_time(task, resource)).sum::<f64>()
            / candidates.len() as f64
    }

    /// The mean time that the data of `edge` takes, over all pairs of different resources that some task may use.
    #[inline]
    pub fn mean_edge_time(&self, edge: Edge) -> f64 {
        self.problem.mean_route().transfer_time(edge.data_mb)
    }

    /// For each task, the length of the longest path that begins with it, if tasks and edges take these times.
    pub fn upward_ranks(&self, task_s: impl Fn(TaskId) -> f64, edge_s: impl Fn(Edge) -> f64) -> PerTask<f64> {
        let mut ranks = self.per_task(|_| 0.0);
        for &task in self.tasks().iter().rev() {
            let below = self.children(task).map(|child| edge_s(child) + ranks[child.task]);
            ranks[task] = task_s(task) + below.fold(0.0, f64::max);
        }
        ranks
    }

    /// All tasks, in the order that always takes the one of highest `rank` among those whose parents have been
    /// taken. Equal ranks go to the earlier task.
    pub fn by_rank(&self, rank: impl FnMut(TaskId) -> f64) -> Vec<TaskId> {
        walk(&self.problem, self.tasks(), rank)
    }
}

pub(super) fn walk(problem: &Problem, tasks: &[TaskId], mut rank: impl FnMut(TaskId) -> f64) -> Vec<TaskId> {
    let Problem { grid, candidates, .. } = problem;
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
