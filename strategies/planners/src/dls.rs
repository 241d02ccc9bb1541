//! Sih and Lee (1993).

use formic_core::planning::Schedule;
use formic_core::prelude::*;

use crate::levels::Levels;

/// Dynamic level scheduling: plans workflows ahead. At each step it books the pair of a ready task and a resource
/// with the longest path still before it, less its start, plus what that resource saves. It fills no gaps.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Dls {}

impl Dls {
    /// Books all tasks of `schedule`.
    pub fn plan(schedule: &mut Schedule) {
        let grid = schedule.grid();
        let median_s = schedule.per_task(|task| median_run_time(schedule, task));
        let static_level = schedule.upward_ranks(|task| median_s[task], |_| 0.0);
        // The dynamic level is this, less the start.
        let level = |task, resource| static_level[task] + (median_s[task] - grid.run_time(task, resource));

        let mut levels = Levels::new(schedule);
        while let Some((task, resource)) = levels.take_highest(schedule, level) {
            schedule.book(schedule.last_slot(task, resource));
        }
    }
}

fn median_run_time(schedule: &Schedule, task: TaskId) -> f64 {
    let mut times =
        Vec::from_iter(schedule.candidates(task).iter().map(|&on| schedule.grid().run_time(task, on)));
    times.sort_unstable_by(f64::total_cmp);
    times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])
}

impl AllocationStrategy for Dls {
    fn plans_ahead(&self) -> bool {
        true
    }

    fn allocate(&mut self, round: &mut Round) {
        let mut schedule = Schedule::new(round);
        Self::plan(&mut schedule);
        schedule.commit(round);
    }
}

register!(allocation, "dls", Dls);
