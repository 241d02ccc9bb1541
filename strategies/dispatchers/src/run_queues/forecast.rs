//! Forecasts from estimates, kept only once a strategy has asked for one.

use formic_core::collections::{later, position_of_lowest};
use formic_core::prelude::*;

use super::bounds::Bounds;
use super::plans::{Plans, expected_end};
use super::queue::{Queues, Waiting};
use super::started::Started;

/// So many of the lowest bounds are searched for one by one, before the rest are sorted.
const SEARCHES: usize = 24;

#[derive(Default)]
pub(super) struct Forecaster {
    /// By resource. Both are empty until the first forecast.
    next_free: Vec<NextFree>,
    plans: Vec<Option<Box<Plans>>>,
    bounds: Bounds,
    /// By candidate.
    times: Vec<f64>,
    /// Whether only the network knows when a task would be ready: on `max-min`, or once data is sent ahead.
    asks_network: bool,
}

/// The next free core of a resource: enough to forecast most tasks without reading a plan.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct NextFree {
    valid_until_s: f64,
    at_s: f64,
    link: Link,
    mips: f64,
    /// Last, so that a task that needs only cores reads one cache line.
    room: Room,
}

impl NextFree {
    fn unknown(resource: Resource) -> Self {
        let (link, mips) = (resource.link(), resource.mips);
        Self { valid_until_s: f64::NEG_INFINITY, at_s: 0.0, room: Room::ZERO, link, mips }
    }
}

/// The fields of a task that its forecast needs, read once for many resources.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    task: TaskId,
    fields: Task,
    room: Room,
    needs_cores_only: bool,
    run_times: Option<&'a [f64]>,
    now_s: f64,
    grid: &'a Grid,
}

impl Forecaster {
    pub fn new(asks_network: bool) -> Self {
        Self { asks_network, ..Self::default() }
    }

    /// Redoing a plan takes as long as its queue, so that is left out where the lower bound is already too late.
    pub fn earliest(
        &mut self,
        state: &Queues,
        moment: Moment,
        task: TaskId,
        candidates: &[ResourceId],
        view: &View,
    ) -> Option<ResourceId> {
        candidates.first()?;
        self.activate(view);
        let (query, mut times) = (Query::new(task, view), std::mem::take(&mut self.times));
        let mut best = (f64::INFINITY, 0);
        if self.asks_network {
            times.clear();
            times.extend(candidates.iter().map(|&resource| {
                self.bounds.after(
                    state.network.ready_time(task, resource, view),
                    moment,
                    task,
                    resource,
                    view,
                )
            }));
        } else {
            self.bounds.measure(moment, task, candidates, &mut times, view);
        }
        let mut try_out = |position: usize, best: &mut (f64, usize)| {
            let found = (self.forecast(state, &query, candidates[position], view).time_of(moment), position);
            *best = if found < *best { found } else { *best };
        };
        let is_settled = (0..SEARCHES).any(|_| {
            let position = position_of_lowest(&times).unwrap_or(0);
            let lowest = (std::mem::replace(&mut times[position], f64::INFINITY), position);
            if lowest < best {
                try_out(position, &mut best);
            }
            best <= lowest
        });
        if !is_settled {
            let mut doubtful = Vec::from_iter(times.iter().copied().zip(0..).filter(|&bound| bound < best));
            doubtful.sort_unstable_by_key(|&(bound_s, position)| (Score(bound_s), position));
            for bound in doubtful {
                if bound < best {
                    try_out(bound.1, &mut best);
                }
            }
        }
        self.times = times;
        Some(candidates[best.1])
    }

    #[inline(always)]
    pub fn forecast(&mut self, state: &Queues, query: &Query, resource: ResourceId, view: &View) -> Forecast {
        let next = self.next_free.get(resource.index()).filter(|_| !self.asks_network);
        let quick =
            next.and_then(|next| query.on_next_free(next, query.ready_time(&next.link, resource), resource));
        quick.unwrap_or_else(|| self.forecast_slowly(state, query.task, resource, view))
    }

    #[inline(never)]
    fn forecast_slowly(
        &mut self,
        state: &Queues,
        task: TaskId,
        resource: ResourceId,
        view: &View,
    ) -> Forecast {
        self.activate(view);
        let (query, link) = (Query::new(task, view), state.network.link(resource, view.now()));
        let ready_s = state.network.ready_time(task, resource, view);
        if self.asks_network || ready_s < link.free_s {
            let plans = self.plans(state, resource, view);
            let forecast = plans.overtaking(state, Waiting { task, ready_s }, resource, view);
            if !plans.knows_nodes() {
                let overtaking_s = plans.ready(state, resource, view).earliest(Room::ONE_CORE);
                self.bounds.set_overtaking(resource, overtaking_s, &link);
                if link.is_ideal && query.room == Room::ONE_CORE && forecast.start_s > ready_s {
                    let arrival_s = state.queues[resource].last_arrival_by(ready_s, query.now_s);
                    self.bounds.set_behind(resource, arrival_s, forecast.start_s);
                }
            }
            return forecast;
        }
        if query.now_s > self.next_free[resource.index()].valid_until_s {
            let (valid_until_s, (at_s, room)) = self.find_next_free(state, resource, view);
            self.bounds.set(resource, at_s, &link);
            let next = &mut self.next_free[resource.index()];
            *next = NextFree { valid_until_s, at_s, room, link, ..*next };
            if let Some(forecast) = query.on_next_free(next, ready_s, resource) {
                return forecast;
            }
        }
        self.plan(state, resource, view).forecast(view, task)
    }

    /// Until when the answer holds, and when a core is next free with how much room. Where nodes matter, that
    /// would say nothing.
    fn find_next_free(&mut self, state: &Queues, resource: ResourceId, view: &View) -> (f64, (f64, Room)) {
        let queue = &state.queues[resource];
        if state.has_nodes && self.plans(state, resource, view).knows_nodes() {
            return (f64::INFINITY, (0.0, Room::ZERO));
        } else if queue.waiting_count() == 0 && queue.free.cores > 0 {
            return (f64::INFINITY, (queue.last_start_s, queue.free));
        }
        let plans = self.plans(state, resource, view);
        (plans.first_release_s(), plans.all(state, resource, view).profile().next_free(Room::ONE_CORE))
    }

    pub fn plan(&mut self, state: &Queues, resource: ResourceId, view: &View) -> &Plan {
        self.activate(view);
        self.plans(state, resource, view).all(state, resource, view)
    }

    fn activate(&mut self, grid: &Grid) {
        if self.next_free.is_empty() {
            self.next_free
                .extend(grid.resources().map(|resource| NextFree::unknown(grid.resource(resource))));
            self.bounds = Bounds::new(grid);
            self.plans.resize_with(grid.resource_count(), || None);
        }
    }

    fn plans(&mut self, state: &Queues, resource: ResourceId, view: &View) -> &mut Plans {
        let plans =
            self.plans[resource.index()].get_or_insert_with(|| Box::new(Plans::new(state, resource, view)));
        plans.allow_for_overruns(view.now());
        plans
    }

    /// Forgets the resource's next free core, and gives its plans to be kept up, if it has any.
    #[inline]
    fn touch(&mut self, resource: ResourceId) -> Option<&mut Plans> {
        self.next_free.get_mut(resource.index())?.valid_until_s = f64::NEG_INFINITY;
        let plans = self.plans[resource.index()].as_deref_mut()?;
        plans.forget_question();
        Some(plans)
    }

    /// To be called once the task's input has been sent, and before its queue takes it in.
    #[inline]
    pub fn assigned(&mut self, state: &Queues, next: Waiting, resource: ResourceId, view: &View) {
        if let Some(plans) = self.touch(resource) {
            plans.assigned(state, next, resource, view);
        }
    }

    #[inline]
    pub fn started(&mut self, running: &Started, ready_s: f64, view: &View) {
        if let Some(plans) = self.touch(running.resource) {
            plans.started(running, ready_s, view);
        }
    }

    #[inline]
    pub fn ended(&mut self, ended: &Started, view: &View) {
        if let Some(plans) = self.touch(ended.resource) {
            let expected_s = expected_end(ended, view);
            plans.ended(ended, expected_s, view);
            self.bounds.bring_forward(ended.resource, (expected_s - ended.finish_s).max(0.0));
        }
    }

    pub fn arrived(&mut self, next: Waiting, resource: ResourceId) {
        if let Some(plans) = self.touch(resource) {
            plans.arrived(next);
        }
    }

    pub fn sent_ahead(&mut self, resource: ResourceId) {
        self.asks_network = true;
        self.touch(resource);
    }

    pub fn cleared(&mut self, resource: ResourceId) {
        if let Some(next) = self.next_free.get_mut(resource.index()) {
            (next.valid_until_s, self.plans[resource.index()]) = (f64::NEG_INFINITY, None);
            self.bounds.clear(resource);
        }
    }
}

impl<'a> Query<'a> {
    #[inline(always)]
    pub fn new(task: TaskId, view: &'a View) -> Self {
        let (fields, run_times) = (view.task(task), view.run_time_row(task));
        // What an exclusive task holds depends on the resource, so only a plan can forecast it.
        let room = if fields.exclusive { Room::new(u32::MAX, 0.0) } else { fields.room() };
        Self {
            task,
            fields,
            room,
            needs_cores_only: room == Room::new(fields.cores, 0.0),
            run_times,
            now_s: view.now(),
            grid: view,
        }
    }

    /// `None` if `next` is out of date or too small, or the task may overtake.
    #[inline(always)]
    fn on_next_free(&self, next: &NextFree, ready_s: f64, resource: ResourceId) -> Option<Forecast> {
        let applies = self.now_s <= next.valid_until_s
            && if self.needs_cores_only {
                self.room.cores <= next.room.cores
            } else {
                next.room.holds(self.room)
            };
        (applies && ready_s >= next.link.free_s)
            .then(|| self.starting(later(ready_s, next.at_s), next, resource))
    }

    #[inline(always)]
    fn ready_time(&self, link: &Link, resource: ResourceId) -> f64 {
        let transfer_s = match self.fields.data_mb > 0.0 {
            true => self.grid.transfer_time(self.task, resource),
            false => link.transfer_time(self.fields.input_mb),
        };
        link.ready_time(transfer_s, self.now_s)
    }

    #[inline(always)]
    fn starting(&self, start_s: f64, next: &NextFree, resource: ResourceId) -> Forecast {
        let run_s =
            self.run_times.map_or_else(|| self.fields.estimate_mi / next.mips, |row| row[resource.index()]);
        Forecast { start_s, finish_s: start_s + run_s }
    }
}
