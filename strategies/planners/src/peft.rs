//! Arabnejad and Barbosa (2014).

use formic_core::planning::{PerTask, Schedule};
use formic_core::prelude::*;

/// Predict earliest finish time: plans workflows ahead. It books each task where its finish plus an optimistic
/// cost of all that follows is lowest.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Peft {}

impl Peft {
    /// Books all tasks of `schedule`.
    pub fn plan(schedule: &mut Schedule) {
        let costs = optimistic_costs(schedule);
        for task in schedule.by_rank(|task| costs[task].iter().sum::<f64>() / costs[task].len() as f64) {
            let (candidates, costs) = (schedule.candidates(task), &costs[task]);
            let cost = |resource| candidates.position(resource).map_or(f64::INFINITY, |column| costs[column]);
            schedule.book(schedule.lowest_finish(task, cost));
        }
    }
}

/// The paper's OCT. For each task and each of its candidates: the longest path from its end there to the end of the
/// workflow, if every descendant got its best resource without waiting.
fn optimistic_costs(schedule: &Schedule) -> PerTask<Box<[f64]>> {
    let grid = schedule.grid();
    let mut costs: PerTask<Box<[f64]>> =
        schedule.per_task(|task| vec![0.0; schedule.candidates(task).len()].into());
    let mut from_start = Vec::new();
    for &task in schedule.tasks().iter().rev() {
        let candidates = schedule.candidates(task);
        from_start.clear();
        from_start
            .extend(candidates.iter().zip(&costs[task]).map(|(&on, cost)| cost + grid.run_time(task, on)));
        let anywhere = from_start.iter().copied().fold(f64::INFINITY, f64::min);
        for parent in schedule.parents(task) {
            let moving = anywhere + schedule.mean_edge_time(parent);
            for (&resource, cost) in schedule.candidates(parent.task).iter().zip(&mut costs[parent.task]) {
                let staying =
                    candidates.position(resource).map_or(f64::INFINITY, |column| from_start[column]);
                *cost = cost.max(staying.min(moving));
            }
        }
    }
    costs
}

impl AllocationStrategy for Peft {
    fn plans_ahead(&self) -> bool {
        true
    }

    fn allocate(&mut self, round: &mut Round) {
        let mut schedule = Schedule::new(round);
        Self::plan(&mut schedule);
        schedule.commit(round);
    }
}

register!(allocation, "peft", Peft);
