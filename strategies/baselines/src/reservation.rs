//! The reservation of a task that has to wait, which others may pass as long as they do not delay it.

use formic_core::prelude::*;

/// The earliest time at which a task is expected to fit one of its candidates. It is tied to no particular nodes.
#[derive(Clone, Debug)]
pub struct Reservation {
    resource: ResourceId,
    at_s: f64,
    demand: Demand,
    /// All that is free there at that time.
    free: FreeRoom,
}

impl Reservation {
    /// For an offered task; on a tie, on the earlier resource.
    pub fn new(task: TaskId, round: &Round) -> Option<Self> {
        let on = |resource| {
            let demand = round.demand(task, resource);
            let (at_s, free) = round.plan(resource).profile().first_fit(&demand)?;
            Some(Self { resource, at_s, demand, free })
        };
        round.candidates(task).into_iter().filter_map(on).min_by_key(|reservation| Score(reservation.at_s))
    }

    /// When the reserved task is expected to get its room.
    pub fn at_s(&self) -> f64 {
        self.at_s
    }

    /// Where on `resource` another `task` may start now. If it would still run at the reserved time, its room is
    /// no longer free then, so the caller must assign it.
    pub fn admit(&mut self, task: TaskId, resource: ResourceId, round: &Round) -> Option<Placement> {
        if resource != self.resource || ends_by(self.at_s, task, resource, round)? {
            return round.placement_now(task, resource);
        } else if round.task(task).has_transfers() && round.plan(resource).ready_time(round, task) > self.at_s
        {
            // The reserved task would wait for the link, and the next round's plan for this one to start.
            return None;
        }
        let placement = round.free_room(resource).place_beside(
            &round.demand(task, resource),
            &self.free,
            &self.demand,
        )?;
        self.free.take(&placement);
        Some(placement)
    }
}

/// Whether `task` would end by `time_s` on the nodes that it would get now. Where nodes sleep, a forecast may count on others.
fn ends_by(time_s: f64, task: TaskId, resource: ResourceId, round: &Round) -> Option<bool> {
    if !round.energy(resource).sleeps() {
        return Some(round.finish_time(task, resource) <= time_s);
    } else if round.now() + round.run_time(task, resource) > time_s {
        return Some(false);
    }
    let (mut plan, placement) = (round.plan(resource), round.placement_now(task, resource)?);
    let ready_s = plan.ready_time(round, task);
    Some(plan.enqueue_task(round, task, Some(&placement), ready_s).finish_s <= time_s)
}
