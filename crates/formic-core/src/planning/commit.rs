//! From bookings to placements.

use super::{Booking, Schedule};
use crate::Round;
use crate::collections::PerResource;

impl Schedule<'_> {
    /// Places the booked tasks in the order of their starts. Any others go on waiting.
    ///
    /// In a round that is not a planner's it assigns them in that order, and a task waits if its resource has
    /// become full.
    pub fn commit(self, round: &mut Round) {
        let (revokes, order) = self.order_of_placing();
        if revokes {
            round.revoke();
        }
        for Booking { task, resource, nodes, .. } in order {
            if round.plans_ahead() || round.candidates(*task).has(*resource) {
                match nodes {
                    Some(nodes) => round.assign_on(*task, *resource, nodes),
                    None => round.assign(*task, *resource),
                }
            }
        }
        if round.plans_ahead() {
            let all = self.problem.standing.iter().chain(&self.bookings);
            round.context.state.last_plan.keep(self.timetables, all);
        }
    }

    /// Whether the standing placements have to be made again, and all that has to be placed.
    pub(super) fn order_of_placing(&self) -> (bool, Vec<&Booking>) {
        let standing = &self.problem.standing;
        let mut last_turns = PerResource::new(self.grid(), |_| None);
        standing.iter().for_each(|booking| last_turns[booking.resource] = Some(booking.turn()));
        let is_inserted = |booking: &Booking| Some(booking.turn()) < last_turns[booking.resource];
        let revokes = self.problem.has_named_nodes || self.bookings.iter().any(is_inserted);
        let mut order = Vec::from_iter(standing.iter().filter(|_| revokes).chain(&self.bookings));
        order.sort_by_cached_key(|booking| booking.turn());
        (revokes, order)
    }
}
