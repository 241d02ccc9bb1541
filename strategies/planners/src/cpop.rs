//! Topcuoglu, Hariri and Wu (2002).

use std::cmp::Reverse;

use formic_core::planning::{PerTask, Schedule};
use formic_core::prelude::*;

/// Critical path on a processor: plans workflows ahead. It keeps one critical path on the resource that runs it
/// fastest, and books every other task where it ends first.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Cpop {}

impl Cpop {
    /// Books all tasks of `schedule`.
    pub fn plan(schedule: &mut Schedule) {
        let mean_s = schedule.per_task(|task| schedule.mean_run_time(task));
        let upward = schedule.upward_ranks(|task| mean_s[task], |edge| schedule.mean_edge_time(edge));
        let mut downward = schedule.per_task(|_| 0.0);
        for &task in schedule.tasks() {
            let through =
                |parent: Edge| downward[parent.task] + mean_s[parent.task] + schedule.mean_edge_time(parent);
            downward[task] = schedule.parents(task).map(through).fold(0.0, f64::max);
        }

        let path = critical_path(schedule, &upward);
        let Some(processor) = processor_for(schedule, &path) else { return };
        let mut is_pinned = schedule.per_task(|_| false);
        path.iter().for_each(|&task| is_pinned[task] = schedule.candidates(task).has(processor));

        for task in schedule.by_rank(|task| upward[task] + downward[task]) {
            schedule.book(match is_pinned[task] {
                true => schedule.earliest_slot(task, processor),
                false => schedule.earliest_finish(task),
            });
        }
    }
}

/// One longest path. Ties go to the earlier task.
fn critical_path(schedule: &Schedule, upward: &PerTask<f64>) -> Vec<TaskId> {
    let entries = schedule.tasks().iter().copied().filter(|&task| schedule.parents(task).next().is_none());
    let first = entries.max_by_key(|&task| (Score(upward[task]), Reverse(task)));
    let length =
        |child: &Edge| (Score(schedule.mean_edge_time(*child) + upward[child.task]), Reverse(child.task));
    std::iter::successors(first, |&task| Some(schedule.children(task).max_by_key(length)?.task)).collect()
}

/// Of the resources that may take the most tasks of `path`, the one that runs them in the least time.
fn processor_for(schedule: &Schedule, path: &[TaskId]) -> Option<ResourceId> {
    let grid = schedule.grid();
    let mut shares = PerResource::new(grid, |_| (0usize, 0.0));
    for &task in path {
        for &resource in schedule.candidates(task).iter() {
            shares[resource].0 += 1;
            shares[resource].1 += grid.run_time(task, resource);
        }
    }
    grid.resources().min_by_key(|&resource| (Reverse(shares[resource].0), Score(shares[resource].1)))
}

impl AllocationStrategy for Cpop {
    fn plans_ahead(&self) -> bool {
        true
    }

    fn allocate(&mut self, round: &mut Round) {
        let mut schedule = Schedule::new(round);
        Self::plan(&mut schedule);
        schedule.commit(round);
    }
}

register!(allocation, "cpop", Cpop);
