//! What a planner's round leaves to the next.
//!
//! The times of standing placements are worked out afresh in each round, which on an overloaded grid would cost the
//! square of a stream's length. So that work is rationed. A round that cannot pay for it keeps the times of the last
//! plan, and looks for gaps only among the last placements of that plan.

use super::Booking;
use super::timetable::Timetable;
use crate::collections::PerResource;
use crate::model::Column;

/// How many standing placements a run may read, to begin with and for each task that it plans.
const FIRST_ALLOWANCE: usize = 1 << 21;
const ALLOWANCE_PER_TASK: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct LastPlan {
    /// Its timetables, and the placements that it could have moved, in the order in which they were made.
    plan: Option<(PerResource<Timetable>, Vec<Booking>)>,
    /// By task.
    pub(super) finishes_s: Column<f64>,
    tasks_planned: usize,
    placements_read: usize,
}

impl LastPlan {
    pub(super) fn keep(&mut self, timetables: PerResource<Timetable>, placed: Vec<Booking>) {
        placed.iter().for_each(|booking| self.finishes_s.set(booking.task.index(), booking.finish_s));
        self.plan = Some((timetables, placed));
    }

    /// The plan to go on from, if reading `standing` placements for the sake of `new` tasks is too much.
    pub(super) fn resume(
        &mut self,
        standing: usize,
        new: usize,
    ) -> Option<(PerResource<Timetable>, Vec<Booking>)> {
        self.tasks_planned += new;
        let allowance = FIRST_ALLOWANCE + ALLOWANCE_PER_TASK * self.tasks_planned;
        let is_too_much = standing > allowance.saturating_sub(self.placements_read);
        let plan = self.plan.take().filter(|_| is_too_much);
        self.placements_read += if plan.is_some() { 0 } else { standing };
        plan
    }
}
