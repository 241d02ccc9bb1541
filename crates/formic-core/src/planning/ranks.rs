//! Mean times, and the order in which a list rule takes tasks.

use super::{PerTask, Schedule};
use crate::TaskId;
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
        self.problem.by_rank(self.tasks(), rank)
    }
}
