//! What the searches change: an order of the tasks, parents first, and a resource for each.

use formic_core::planning::{Booking, Schedule};
use formic_core::prelude::*;

pub type Mapping = Vec<(TaskId, ResourceId)>;

/// The bookings of `schedule` in the order of their starts.
pub fn of(schedule: &Schedule) -> Mapping {
    let mut bookings = Vec::from_iter(schedule.bookings());
    bookings.sort_by_key(|booking| (Score(booking.start_s), booking.finish_s > booking.start_s));
    bookings.into_iter().map(|booking| (booking.task, booking.resource)).collect()
}

/// Books `mapping` in its order: each task in the first gap, or else after all others.
pub fn book<'a>(empty: &Schedule<'a>, mapping: &Mapping, fills_gaps: bool) -> Schedule<'a> {
    let mut schedule = empty.clone();
    for &(task, resource) in mapping {
        schedule.book(match fills_gaps {
            true => schedule.earliest_slot(task, resource),
            false => schedule.last_slot(task, resource),
        });
    }
    schedule
}

/// What can be kept of a plan that has been taken back, given each task's `earlier` resource and start.
pub fn as_before<'a>(
    empty: &Schedule<'a>,
    earlier: impl Fn(TaskId) -> Option<(ResourceId, f64)>,
) -> Schedule<'a> {
    let mut schedule = empty.clone();
    for task in empty.by_rank(|task| earlier(task).map_or(f64::NEG_INFINITY, |(_, start_s)| -start_s)) {
        schedule.book(slot_at_home(&schedule, task, earlier(task).map(|(resource, _)| resource)));
    }
    schedule
}

/// The earliest slot on `home` if that is a candidate, and otherwise the one that ends first.
pub fn slot_at_home(schedule: &Schedule, task: TaskId, home: Option<ResourceId>) -> Booking {
    match home.filter(|&home| schedule.candidates(task).has(home)) {
        Some(home) => schedule.earliest_slot(task, home),
        None => schedule.earliest_finish(task),
    }
}
