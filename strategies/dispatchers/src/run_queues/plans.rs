//! The plans of one resource.
//!
//! A plan is worked out when first needed and extended with each assignment. It is redone only when a
//! task ends at another time than expected, overruns, or overtakes one in transit. The arrivals of flows keep
//! moving, so tasks that wait for them are added anew each time.

use std::borrow::Cow;

use formic_core::collections::later;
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
    /// What [`overtaking`](Self::overtaking) was last asked.
    question: Option<Question>,
    /// If it was asked twice: each arrival, and when that room is free behind the tasks that have arrived by then.
    turns: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Question {
    room: Room,
    /// When it was asked, if the arrivals of flows move with the clock. Other answers hold for as long as the plans.
    at_s: Option<f64>,
    flow_changes: u64,
}

impl Plans {
    /// Those in `kept`, or new ones, as of now.
    pub fn current<'a>(
        kept: &'a mut Option<Box<Self>>,
        state: &Queues,
        resource: ResourceId,
        view: &View,
    ) -> &'a mut Self {
        let plans = kept.get_or_insert_with(|| Box::new(Self::new(state, resource, view)));
        plans.allow_for_overruns(view.now());
        plans
    }

    fn new(state: &Queues, resource: ResourceId, view: &View) -> Self {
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
        Self {
            running: plan,
            ready: None,
            all: None,
            checked_s: view.now(),
            question: None,
            turns: Vec::new(),
        }
    }

    pub fn knows_nodes(&self) -> bool {
        self.running.knows_nodes()
    }

    /// Until then nothing can overrun. The present, if something already does.
    pub fn first_release_s(&self) -> f64 {
        self.running.releases().next().map_or(f64::INFINITY, |release| release.at_s)
    }

    /// A task that overruns is expected to end now, so what waits behind it moves with the clock.
    fn allow_for_overruns(&mut self, now_s: f64) {
        if self.checked_s != now_s && self.first_release_s() < now_s {
            self.discard();
        }
        self.checked_s = now_s;
        self.running.advance_running(now_s);
    }

    /// Drops all that a surprise has made wrong.
    fn discard(&mut self) {
        (self.ready, self.all, self.question) = (None, None, None);
    }

    pub fn assigned(&mut self, state: &Queues, next: Waiting, resource: ResourceId, view: &View) {
        self.forget_question();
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
        self.forget_question();
        self.ready.take_if(|(_, covered_s)| next.ready_s <= *covered_s);
    }

    pub fn started(&mut self, running: &Started, ready_s: f64, view: &View) {
        self.running.hold_slot(&slot(running, expected_end(running, view), view));
        self.ready.take_if(|(_, covered_s)| ready_s > *covered_s);
    }

    pub fn ended(&mut self, ended: &Started, expected_s: f64, view: &View) {
        self.running.release_slot(&slot(ended, expected_s, view), ended.finish_s);
        if expected_s != ended.finish_s {
            self.discard();
        }
    }

    pub fn ready(&mut self, state: &Queues, resource: ResourceId, view: &View) -> &mut Plan {
        let now_s = view.now();
        let (plan, covered_s) = self.ready.get_or_insert_with(|| (self.running.clone(), f64::NEG_INFINITY));
        if *covered_s < now_s {
            let waiting = state.queues[resource].waiting_after(*covered_s);
            waiting.take_while(|next| next.ready_s <= now_s).for_each(|next| enqueue(plan, next, view));
        }
        plan.advance(now_s);
        *covered_s = now_s;
        plan
    }

    /// To be called whenever the resource gets a task.
    #[inline]
    pub fn forget_question(&mut self) {
        self.question = None;
    }

    /// The forecast of a task that is ready at `ready_s`, and so overtakes those that are ready later.
    pub fn overtaking(
        &mut self,
        state: &Queues,
        next: Waiting,
        resource: ResourceId,
        view: &View,
    ) -> Forecast {
        let room = view.room_on(next.task, resource);
        let question = Question {
            room,
            at_s: state.network.is_max_min().then_some(view.now()),
            flow_changes: state.flow_changes,
        };
        if self.question.replace(question) != Some(question) || self.knows_nodes() {
            self.turns.clear();
            let mut plan = Cow::Borrowed(&*self.ready(state, resource, view));
            let sample = if plan.knows_nodes() { usize::MAX } else { SAMPLE };
            let in_transit = state.in_transit(resource, sample, view);
            for (earlier, count) in in_transit.take_while(|(other, _)| other.ready_s <= next.ready_s) {
                enqueue_many(plan.to_mut(), earlier, count, resource, view);
            }
            return plan.forecast_from(view, next.task, next.ready_s);
        }
        // Task after task asks the same of a resource, so all answers are worked out at once.
        if self.turns.is_empty() {
            let mut plan = self.ready(state, resource, view).clone();
            self.turns.push((f64::NEG_INFINITY, plan.earliest(room)));
            for (earlier, count) in state.in_transit(resource, SAMPLE, view) {
                enqueue_many(&mut plan, earlier, count, resource, view);
                self.turns.push((earlier.ready_s, plan.earliest(room)));
            }
        }
        let behind = self.turns.partition_point(|&(ready_s, _)| ready_s <= next.ready_s) - 1;
        let start_s = later(next.ready_s, self.turns[behind].1);
        Forecast { start_s, finish_s: start_s + view.run_time(next.task, resource) }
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

/// Enqueues one block for `count` tasks like `waiting`. They run side by side as far as they fit, and such blocks
/// get through the resource at the same rate as the tasks would.
fn enqueue_many(plan: &mut Plan, waiting: Waiting, count: f64, resource: ResourceId, view: &View) {
    if count == 1.0 {
        return enqueue(plan, waiting, view);
    }
    let (room, whole) = (view.room_on(waiting.task, resource), view.resource(resource).room());
    let fitting = (1.0 / room.dominant_share(whole) + 1e-6).floor().max(1.0);
    let width = count.round().min(fitting);
    let seconds = view.run_time(waiting.task, resource) * count * (fitting / width).floor() / fitting;
    plan.enqueue(room.times(width as u32), waiting.ready_s, seconds);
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
