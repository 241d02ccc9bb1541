//! Topcuoglu, Hariri and Wu (2002).

use formic_core::planning::Schedule;
use formic_core::prelude::*;

/// Heterogeneous earliest finish time: plans workflows ahead. It takes first the task with the longest path still
/// before it, and books it where it ends first, also in a gap between others.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Heft {}

impl Heft {
    /// Books all tasks of `schedule`.
    pub fn plan(schedule: &mut Schedule) {
        let rank =
            schedule.upward_ranks(|task| schedule.mean_run_time(task), |edge| schedule.mean_edge_time(edge));
        for task in schedule.by_rank(|task| rank[task]) {
            schedule.book(schedule.earliest_finish(task));
        }
    }
}

impl AllocationStrategy for Heft {
    fn plans_ahead(&self) -> bool {
        true
    }

    fn allocate(&mut self, round: &mut Round) {
        let mut schedule = Schedule::new(round);
        Self::plan(&mut schedule);
        schedule.commit(round);
    }
}

register!(allocation, "heft", Heft);
