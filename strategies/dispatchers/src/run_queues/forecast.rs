//! Forecasts from estimates, kept only once a strategy has asked for one.

use formic_core::collections::later;
use formic_core::prelude::*;

use super::plans::{Plans, expected_end};
use super::queue::{Queues, Waiting};
use super::started::Started;

/// A lower bound is lowered by this much, which is more than rounding can move a forecast.
const BOUND_MARGIN: f64 = 1.0 - 1e-9;
/// A plan with no more waiting tasks than this is cheap to redo.
const SHORT_QUEUE: usize = 4;

#[derive(Default)]
pub(super) struct Forecaster {
    /// By resource. Both are empty until the first forecast.
    next_free: Vec<NextFree>,
    plans: Vec<Option<Box<Plans>>>,
    doubtful: Vec<(Score, ResourceId)>,
    /// For the task in hand, where each parent's data lies, with the link there and its size.
    sources: Vec<(ResourceId, Link, f64)>,
    /// Whether tasks' data is sent before they are dispatched, of which only the network knows.
    sends_ahead: bool,
}

/// The next free core of a resource: enough to forecast most tasks without reading a plan.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct NextFree {
    valid_until_s: f64,
    /// Once no longer valid, still a lower bound: assignments and overruns can only put it off, and a task
    /// that ends early brings it forward by at most as much.
    at_s: f64,
    link: Link,
    mips: f64,
    /// Here, so that a task that needs only cores reads one cache line.
    room: Room,
    /// Such a bound for a task that overtakes all those in transit.
    overtaking_s: f64,
}

impl NextFree {
    fn unknown(resource: Resource) -> Self {
        let (link, mips) = (resource.link(), resource.mips);
        Self { valid_until_s: f64::NEG_INFINITY, at_s: 0.0, room: Room::ZERO, link, mips, overtaking_s: 0.0 }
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
    /// Redoing a plan takes as long as its queue, so that is left out where the lower bound is already too late.
    pub fn earliest(
        &mut self,
        state: &Queues,
        moment: Moment,
        task: TaskId,
        candidates: &[ResourceId],
        view: &View,
    ) -> Option<ResourceId> {
        self.activate(view);
        let query = Query::new(task, view);
        let input_s = |link: &Link, _| link.transfer_time(query.fields.input_mb);
        if query.fields.data_mb == 0.0 {
            return self.scan(state, moment, &query, input_s, candidates, view);
        }
        let mut sources = std::mem::take(&mut self.sources);
        sources.extend(view.data_of(task).map(|(from, mb)| (from, self.next_free[from.index()].link, mb)));
        let transfer_s = |link: &Link, to| {
            sources.iter().fold(input_s(link, to), |all_s, (from, sender, mb)| {
                link.together(
                    all_s,
                    if *from == to { 0.0 } else { link.route_from(sender).transfer_time(*mb) },
                )
            })
        };
        let best = self.scan(state, moment, &query, transfer_s, candidates, view);
        sources.clear();
        self.sources = sources;
        best
    }

    #[inline(never)]
    fn scan(
        &mut self,
        state: &Queues,
        moment: Moment,
        query: &Query,
        transfer_s: impl Fn(&Link, ResourceId) -> f64,
        candidates: &[ResourceId],
        view: &View,
    ) -> Option<ResourceId> {
        let (task, mut best) = (query.task, (f64::INFINITY, *candidates.first()?));
        let mut doubtful = std::mem::take(&mut self.doubtful);
        for &resource in candidates {
            let next = &self.next_free[resource.index()];
            let ready_s = next.link.ready_time(transfer_s(&next.link, resource), query.now_s);
            let time_s = match query.on_next_free(next, ready_s, resource) {
                Some(forecast) => forecast.time_of(moment),
                // Once redone it is quick to read, so one that has just changed and is cheap is not put off.
                None if next.valid_until_s < 0.0 && state.queues[resource].waiting_count() <= SHORT_QUEUE => {
                    self.forecast_slowly(state, task, resource, view).time_of(moment)
                }
                None => {
                    let bound_s = query.at_best(next, ready_s, resource).time_of(moment);
                    doubtful.extend((bound_s < best.0).then_some((Score(bound_s), resource)));
                    continue;
                }
            };
            if time_s < best.0 {
                // A branch, since a selection would make each candidate wait for the one before.
                std::hint::cold_path();
                best = (time_s, resource);
            }
        }
        doubtful.retain(|(bound, _)| bound.0 <= best.0);
        doubtful.sort_unstable();
        for (bound, resource) in doubtful.drain(..) {
            if (bound.0, resource) < best {
                let time_s = self.forecast_slowly(state, task, resource, view).time_of(moment);
                best = if (time_s, resource) < best { (time_s, resource) } else { best };
            }
        }
        self.doubtful = doubtful;
        Some(best.1)
    }

    #[inline(always)]
    pub fn forecast(&mut self, state: &Queues, query: &Query, resource: ResourceId, view: &View) -> Forecast {
        let next = self.next_free.get(resource.index()).filter(|_| !self.sends_ahead);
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
        let ready_s = state
            .network
            .sent_ahead_time(task, resource, view)
            .unwrap_or_else(|| query.ready_time(&link, resource));
        if self.sends_ahead || ready_s < link.free_s {
            let plans = self.plans(state, resource, view);
            let forecast = plans.overtaking(state, Waiting { task, ready_s }, resource, view);
            if !plans.knows_nodes() {
                let overtaking_s = plans.ready(state, resource, view).earliest(Room::ONE_CORE);
                self.next_free[resource.index()].overtaking_s = overtaking_s;
            }
            return forecast;
        }
        if query.now_s > self.next_free[resource.index()].valid_until_s {
            let (valid_until_s, (at_s, room)) = self.find_next_free(state, resource, view);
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
        self.plans[resource.index()].as_deref_mut()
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
            let (next, early_s) =
                (&mut self.next_free[ended.resource.index()], (expected_s - ended.finish_s).max(0.0));
            (next.at_s, next.overtaking_s) = (next.at_s - early_s, next.overtaking_s - early_s);
        }
    }

    pub fn sent_ahead(&mut self, resource: ResourceId) {
        self.sends_ahead = true;
        self.touch(resource);
    }

    pub fn cleared(&mut self, resource: ResourceId) {
        if let Some(next) = self.next_free.get_mut(resource.index()) {
            (next.valid_until_s, next.at_s, next.link.free_s) = (f64::NEG_INFINITY, 0.0, 0.0);
            (next.overtaking_s, self.plans[resource.index()]) = (0.0, None);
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

    /// Times that the true forecast cannot be before.
    #[inline]
    fn at_best(&self, next: &NextFree, ready_s: f64, resource: ResourceId) -> Forecast {
        let cores_free_s =
            BOUND_MARGIN * if ready_s < next.link.free_s { next.overtaking_s } else { next.at_s };
        self.starting(later(ready_s, cores_free_s), next, resource)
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
