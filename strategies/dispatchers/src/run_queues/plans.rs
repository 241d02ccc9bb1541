//! The plans of one resource.
//!
//! A plan is worked out when first needed and extended with each assignment. It is redone only when a
//! task ends at another time than expected, overruns, or overtakes one in transit. The arrivals of flows keep
//! moving, so tasks that wait for them are added anew each time.

use std::borrow::Cow;

use formic_core::prelude::*;

use super::queue::{Queues, Waiting};
use super::started::Started;

/// Of more tasks than this whose flows are under way to one resource, a forecast looks at an even sample.
const SAMPLE: usize = 32;

pub(super) struct Plans {
    /// The running tasks alone. Always current.
    running: Plan,
    /// With the waiting tasks that were ready by the given time.
    ready: Option<(Plan, f64)>,
    /// With all waiting tasks.
    all: Option<Plan>,
    checked_s: f64,
}

impl Plans {
    pub fn new(state: &Queues, resource: ResourceId, view: &View) -> Self {
        let mut by_end: Vec<_> = state
            .started
            .iter(state.queues[resource].started)
            .map(|running| (expected_end(running, view), running))
            .collect();
        by_end.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut plan = Plan::idle_with_nodes(view, resource);
        for (end_s, running) in by_end {
            plan.hold_slot(&slot(running, end_s, view));
        }
        Self { running: plan, ready: None, all: None, checked_s: view.now() }
    }

    pub fn knows_nodes(&self) -> bool {
        self.running.knows_nodes()
    }

    /// Until then nothing can overrun. The present, if something already does.
    pub fn first_release_s(&self) -> f64 {
        self.running.releases().next().map_or(f64::INFINITY, |release| release.at_s)
    }

    /// A task that overruns is expected to end now, so what waits behind it moves with the clock.
    pub fn allow_for_overruns(&mut self, now_s: f64) {
        if self.checked_s != now_s && self.first_release_s() < now_s {
            (self.ready, self.all) = (None, None);
        }
        self.checked_s = now_s;
        self.running.advance_running(now_s);
    }

    pub fn assigned(&mut self, state: &Queues, next: Waiting, resource: ResourceId, view: &View) {
        self.allow_for_overruns(view.now());
        if !state.network.follows_links() || next.ready_s < state.network.link(resource, view.now()).free_s {
            self.all = None;
        }
        if let Some(plan) = &mut self.all {
            enqueue(plan, next, view);
        }
        if next.ready_s <= view.now() && self.ready.is_some() {
            enqueue(self.ready(state, resource, view), next, view);
        }
    }

    /// Takes note of a task that joins the waiting ones some time after its assignment.
    pub fn arrived(&mut self, next: Waiting) {
        self.ready.take_if(|(_, covered_s)| next.ready_s <= *covered_s);
    }

    pub fn started(&mut self, running: &Started, ready_s: f64, view: &View) {
        self.running.hold_slot(&slot(running, expected_end(running, view), view));
        self.ready.take_if(|(_, covered_s)| ready_s > *covered_s);
    }

    pub fn ended(&mut self, ended: &Started, expected_s: f64, view: &View) {
        self.running.release_slot(&slot(ended, expected_s, view), ended.finish_s);
        if expected_s != ended.finish_s {
            (self.ready, self.all) = (None, None);
        }
    }

    pub fn ready(&mut self, state: &Queues, resource: ResourceId, view: &View) -> &mut Plan {
        let now_s = view.now();
        let (plan, covered_s) = self.ready.get_or_insert_with(|| (self.running.clone(), f64::NEG_INFINITY));
        let newly_ready =
            state.queues[resource].waiting_after(*covered_s).take_while(|waiting| waiting.ready_s <= now_s);
        newly_ready.for_each(|waiting| enqueue(plan, waiting, view));
        plan.advance(now_s);
        *covered_s = now_s;
        plan
    }

    /// The forecast of a task that is ready at `ready_s`, and so overtakes those that are ready later.
    pub fn overtaking(
        &mut self,
        state: &Queues,
        next: Waiting,
        resource: ResourceId,
        view: &View,
    ) -> Forecast {
        let mut plan = Cow::Borrowed(&*self.ready(state, resource, view));
        let sample = if plan.knows_nodes() { usize::MAX } else { SAMPLE };
        let in_transit = state.in_transit(resource, sample, view);
        for (earlier, weight) in in_transit.take_while(|(other, _)| other.ready_s <= next.ready_s) {
            if weight == 1.0 {
                enqueue(plan.to_mut(), earlier, view);
            } else {
                let seconds = weight * view.run_time(earlier.task, resource);
                plan.to_mut().enqueue(view.room_on(earlier.task, resource), earlier.ready_s, seconds);
            }
        }
        plan.forecast_from(view, next.task, next.ready_s)
    }

    pub fn all(&mut self, state: &Queues, resource: ResourceId, view: &View) -> &Plan {
        if state.queues[resource].waiting_count() + state.network.in_transit(resource).len() == 0 {
            (self.ready, self.all) = (None, None);
        } else if self.all.is_none() || !state.network.follows_links() {
            let mut plan = self.ready(state, resource, view).clone();
            state.in_transit(resource, usize::MAX, view).for_each(|(next, _)| enqueue(&mut plan, next, view));
            self.all = Some(plan);
        }
        let plan = self.all.as_mut().unwrap_or(&mut self.running);
        plan.advance(view.now());
        plan.book_link(state.network.link(resource, view.now()).free_s);
        plan
    }
}

#[inline]
fn enqueue(plan: &mut Plan, waiting: Waiting, view: &View) {
    plan.enqueue_task(view, waiting.task, view.placement_of(waiting.task).as_ref(), waiting.ready_s);
}

#[inline]
fn slot(&Started { task, resource, placed_s, .. }: &Started, until_s: f64, view: &View) -> Slot {
    let placement = view.placement_of(task).unwrap_or_else(|| view.room_on(task, resource).into());
    Slot { from_s: placed_s, until_s, placement }
}

#[inline]
pub(super) fn expected_end(running: &Started, grid: &Grid) -> f64 {
    running.start_s + grid.run_time(running.task, running.resource)
}
