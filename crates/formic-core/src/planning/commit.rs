//! From bookings to placements.

use super::{Booking, Schedule};
use crate::Round;
use crate::collections::{PerResource, Score};

impl Schedule<'_> {
    /// Places the booked tasks in the order of their starts. Any others go on waiting.
    ///
    /// In a round that is not a planner's it assigns them in that order, and a task waits if its resource has
    /// become full.
    pub fn commit(self, round: &mut Round) {
        let (kept, order) = self.order_of_placing();
        if let Some(first) = self.problem.standing.get(kept) {
            round.host.revoke(Some(first.task));
        }
        for Booking { task, resource, nodes, .. } in &order[kept..] {
            if round.candidates(*task).has(*resource) {
                match nodes {
                    Some(nodes) => round.assign_on(*task, *resource, nodes),
                    None => round.assign(*task, *resource),
                }
            }
        }
        if round.plans_ahead() {
            let placed = order.into_iter().cloned().collect();
            round.context.state.last_plan.keep(self.timetables, placed);
        }
    }

    /// How many standing placements can stay as they are, and all placements in their new order.
    pub(super) fn order_of_placing(&self) -> (usize, Vec<&Booking>) {
        let standing = &self.problem.standing;
        let mut first_turns = PerResource::new(self.grid(), |_| (Score(f64::INFINITY), true));
        for booking in &self.bookings {
            first_turns[booking.resource] = first_turns[booking.resource].min(booking.turn());
        }
        let stays = |old: &&Booking| old.turn() <= first_turns[old.resource] && !self.problem.has_named_nodes;
        let kept = standing.iter().take_while(stays).count();
        let mut order = Vec::from_iter(standing.iter().chain(&self.bookings));
        order[kept..].sort_by_cached_key(|booking| booking.turn());
        (kept, order)
    }
}
