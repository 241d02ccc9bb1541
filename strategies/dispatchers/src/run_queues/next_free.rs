//! The quickest way to a forecast.

use formic_core::collections::later;
use formic_core::prelude::*;

use super::query::Query;

/// The next free core of a resource: enough to forecast most tasks without reading a plan.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct NextFree {
    pub valid_until_s: f64,
    pub at_s: f64,
    pub link: Link,
    pub mips: f64,
    /// Near the end, so that a task that needs only cores reads one cache line.
    pub room: Room,
    /// Whether the bounds have since been taken from the general plan.
    pub has_bounds_of_plan: bool,
}

impl NextFree {
    pub fn unknown(resource: Resource) -> Self {
        let (link, mips) = (resource.link(), resource.mips);
        Self {
            valid_until_s: f64::NEG_INFINITY,
            at_s: 0.0,
            room: Room::ZERO,
            link,
            mips,
            has_bounds_of_plan: false,
        }
    }

    #[inline(always)]
    pub fn forget(&mut self) {
        (self.valid_until_s, self.has_bounds_of_plan) = (f64::NEG_INFINITY, false);
    }

    /// `None` if this is out of date or too small, or the task may overtake.
    #[inline(always)]
    pub fn forecast(&self, query: &Query, ready_s: f64, resource: ResourceId) -> Option<Forecast> {
        let applies = query.now_s <= self.valid_until_s
            && if query.needs_cores_only {
                query.room.cores <= self.room.cores
            } else {
                self.room.holds(query.room)
            };
        (applies && ready_s >= self.link.free_s)
            .then(|| query.starting_at_speed(later(ready_s, self.at_s), resource, self.mips))
    }
}
