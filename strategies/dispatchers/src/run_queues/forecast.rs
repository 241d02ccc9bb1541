//! Forecasts from estimates, kept only once a strategy has asked for one.
//!
//! A forecast comes from the first of three that can tell it: the resource's [`NextFree`] core, its [`CorePlan`], or
//! its general [`Plans`]. Whatever they work out also raises the [`Bounds`], by which a search skips most resources.

use formic_core::collections::later;
use formic_core::prelude::*;

use super::bounds::{Bounds, Ranked};
use super::core_plan::{CorePlan, width};
use super::next_free::NextFree;
use super::plans::{Plans, expected_end};
use super::query::Query;
use super::queue::{Queues, Waiting};
use super::started::Started;

/// A resource with more cores than this is not planned while it has one to spare.
const FEW_CORES: u32 = 16;

#[derive(Default)]
pub(super) struct Forecaster {
    /// By resource, from the quickest to the most general. All are empty until the first forecast.
    next_free: Vec<NextFree>,
    core_plans: Vec<CorePlan>,
    plans: Vec<Option<Box<Plans>>>,
    bounds: Bounds,
    /// The candidates whose bounds do not rule them out.
    doubtful: Vec<Ranked>,
    /// Whether only the network knows when a task would be ready: on `max-min`, or once data is sent ahead.
    asks_network: bool,
}

impl Forecaster {
    pub fn new(asks_network: bool) -> Self {
        Self { asks_network, ..Self::default() }
    }

    /// Redoing a plan takes as long as its queue, so candidates are tried in the order of their bounds, until
    /// those are too late.
    #[inline(always)]
    pub fn earliest(
        &mut self,
        state: &Queues,
        moment: Moment,
        query: &Query,
        candidates: &Candidates,
    ) -> Option<ResourceId> {
        if candidates.is_empty() {
            return None;
        }
        self.activate(query.view);
        let scope = self.bounds.scope(query, moment, candidates, |id| self.next_free[id.index()].forget());
        let (mut floor, mut best) = (Ranked::FIRST, Ranked::NEVER);
        self.doubtful.clear();
        if self.asks_network || scope.is_sparse() {
            self.doubtful.extend(candidates.iter().map(|&resource| {
                let ready_s = state.network.ready_time(query.task, resource, query.view);
                self.bounds.after(&scope, resource, ready_s, !self.asks_network)
            }));
            let lowest = self.doubtful.iter().copied().min()?;
            best = self.rank(state, moment, query, lowest.resource());
            self.doubtful.retain(|&bound| lowest < bound && bound < best);
        } else {
            for _ in 0..scope.searches() {
                let lowest = self.bounds.search(&scope, floor, best, None);
                if lowest < best {
                    best = best.min(self.rank(state, moment, query, lowest.resource()));
                }
                if best <= lowest && best < Ranked::NEVER {
                    return Some(best.resource());
                }
                floor = lowest.next();
            }
            self.bounds.search(&scope, floor, best, Some(&mut self.doubtful));
        }
        self.doubtful.sort_unstable();
        for at in 0..self.doubtful.len() {
            if self.doubtful[at] < best {
                best = best.min(self.rank(state, moment, query, self.doubtful[at].resource()));
            }
        }
        Some(if best < Ranked::NEVER { best.resource() } else { candidates[0] })
    }

    #[inline(always)]
    fn rank(&mut self, state: &Queues, moment: Moment, query: &Query, resource: ResourceId) -> Ranked {
        Ranked::new(self.forecast(state, query, resource).time_of(moment), resource)
    }

    #[inline(always)]
    pub fn forecast(&mut self, state: &Queues, query: &Query, resource: ResourceId) -> Forecast {
        let next = self.next_free.get(resource.index()).filter(|_| !self.asks_network);
        let transfer_s = next.map(|next| query.transfer_time(&next.link, resource));
        if let Some((next, transfer_s)) = next.zip(transfer_s)
            && let Some(forecast) =
                next.forecast(query, next.link.ready_time(transfer_s, query.now_s), resource)
        {
            return forecast;
        }
        self.forecast_slowly(state, query.task, resource, transfer_s, query.view)
    }

    /// `transfer_s` is the task's time on the link, if that is known and tells when it is ready.
    #[inline(never)]
    fn forecast_slowly(
        &mut self,
        state: &Queues,
        task: TaskId,
        resource: ResourceId,
        transfer_s: Option<f64>,
        view: &View,
    ) -> Forecast {
        self.activate(view);
        let (query, link) = (Query::new(task, view), state.network.link(resource, view.now()));
        let ready_s = match transfer_s {
            Some(transfer_s) => link.ready_time(transfer_s, query.now_s),
            None => state.network.ready_time(task, resource, view),
        };
        let at = resource.index();
        if self.asks_network || ready_s < link.free_s {
            return self.forecast_overtaking(state, &query, ready_s, resource, &link);
        }
        if query.now_s > self.next_free[at].valid_until_s {
            self.find_next_free(state, resource, link, view);
            if let Some(forecast) = self.next_free[at].forecast(&query, ready_s, resource) {
                return forecast;
            }
        }
        let was_current = self.core_plans[at].current().is_some();
        if self.core_plans[at].is_suitable()
            && let Some(cores) = width(task, resource, view)
            && let Some(times) = self.core_plans[at].times(state, resource, view)
        {
            let start_s = later(ready_s, times.earliest(cores));
            if !was_current {
                self.follow_core_plan(resource, link, query.now_s);
            }
            // No task here holds more than its cores' share, so free cores bring theirs, and like tasks need no plan.
            let free = &mut self.next_free[at].room;
            if !query.needs_cores_only && free.cores > 0 {
                *free = free.max(view.resource(resource).room().share_of_cores(free.cores));
            }
            return query.starting(start_s, resource);
        }
        self.forecast_from_plan(state, &query, ready_s, resource, &link)
    }

    fn forecast_from_plan(
        &mut self,
        state: &Queues,
        query: &Query,
        ready_s: f64,
        resource: ResourceId,
        link: &Link,
    ) -> Forecast {
        let plan = Plans::current(&mut self.plans[resource.index()], state, resource, query.view)
            .all(state, resource, query.view);
        let (forecast, next) = (plan.forecast(query.view, query.task), &mut self.next_free[resource.index()]);
        if forecast.start_s > ready_s && !plan.knows_nodes() {
            if !std::mem::replace(&mut next.has_bounds_of_plan, true) {
                self.bounds.set(resource, |need| plan.earliest(need), link, query.now_s);
            }
            if query.room.cores <= next.room.cores {
                self.bounds.note_shortage();
            }
        }
        forecast
    }

    fn forecast_overtaking(
        &mut self,
        state: &Queues,
        &Query { task, room, now_s, view, .. }: &Query,
        ready_s: f64,
        resource: ResourceId,
        link: &Link,
    ) -> Forecast {
        let plans = self.plans(state, resource, view);
        let forecast = plans.overtaking(state, Waiting { task, ready_s }, resource, view);
        if !plans.knows_nodes() {
            let overtaking_s = plans.ready(state, resource, view).earliest(Room::ONE_CORE);
            self.bounds.set_overtaking(resource, overtaking_s, link, now_s);
            if link.is_ideal && room == Room::ONE_CORE && forecast.start_s > ready_s {
                let arrival_s = state.queues[resource].last_arrival_by(ready_s, now_s);
                self.bounds.set_behind(resource, arrival_s, forecast.start_s, now_s);
            }
        }
        forecast
    }

    /// Where nodes matter, the next free core would say nothing, and so it has no room.
    fn find_next_free(&mut self, state: &Queues, resource: ResourceId, link: Link, view: &View) {
        let (queue, core_plan) = (&state.queues[resource], &mut self.core_plans[resource.index()]);
        let has_spare_core = queue.waiting_count() == 0 && queue.free.cores > 0;
        let is_worth_planning =
            !has_spare_core || view.resource(resource).cores <= FEW_CORES || core_plan.current().is_some();
        if is_worth_planning && core_plan.times(state, resource, view).is_some() {
            return self.follow_core_plan(resource, link, view.now());
        }
        let (valid_until_s, (at_s, room)) = if state.has_nodes
            && self.plans(state, resource, view).knows_nodes()
        {
            (f64::INFINITY, (0.0, Room::ZERO))
        } else if has_spare_core {
            (f64::INFINITY, (queue.last_start_s, queue.free))
        } else {
            let plans = self.plans(state, resource, view);
            (plans.first_release_s(), plans.all(state, resource, view).profile().next_free(Room::ONE_CORE))
        };
        self.bounds.set(resource, |_| at_s, &link, view.now());
        let next = &mut self.next_free[resource.index()];
        *next = NextFree { valid_until_s, at_s, room, link, ..*next };
    }

    /// Takes the next free core and the bounds from the core plan, if that is current.
    #[inline(always)]
    fn follow_core_plan(&mut self, resource: ResourceId, link: Link, now_s: f64) {
        let (plan, next) = (&self.core_plans[resource.index()], &mut self.next_free[resource.index()]);
        let Some(times) = plan.current() else { return };
        let (valid_until_s, at_s) = (later(now_s, plan.first_end_s()), later(now_s, times.earliest(1)));
        let room = Room::new(times.free_at(at_s) as u32, 0.0);
        *next = NextFree { valid_until_s, at_s, room, link, ..*next };
        self.bounds.set(resource, |need| times.earliest(need.cores as usize), &link, now_s);
    }

    pub fn plan(&mut self, state: &Queues, resource: ResourceId, view: &View) -> &Plan {
        self.activate(view);
        self.plans(state, resource, view).all(state, resource, view)
    }

    #[inline]
    fn activate(&mut self, grid: &Grid) {
        if self.next_free.is_empty() {
            self.next_free
                .extend(grid.resources().map(|resource| NextFree::unknown(grid.resource(resource))));
            self.core_plans.resize_with(grid.resource_count(), CorePlan::default);
            self.plans.resize_with(grid.resource_count(), || None);
        }
    }

    fn plans(&mut self, state: &Queues, resource: ResourceId, view: &View) -> &mut Plans {
        Plans::current(&mut self.plans[resource.index()], state, resource, view)
    }

    /// Gives the resource's general plans to be kept up, if it has any. Forgets its next free core, unless nothing
    /// unforeseen can have happened.
    #[inline]
    fn touch(&mut self, resource: ResourceId) -> Option<&mut Plans> {
        if !self.core_plans.get(resource.index())?.is_certain() {
            self.next_free[resource.index()].forget();
        }
        self.plans[resource.index()].as_deref_mut()
    }

    /// To be called once the task's input has been sent, and before its queue takes it in.
    #[inline]
    pub fn assigned(&mut self, state: &Queues, next: Waiting, resource: ResourceId, view: &View) {
        if !self.next_free.is_empty() {
            self.extend_plans(state, next, resource, view);
        }
    }

    #[inline(never)]
    fn extend_plans(&mut self, state: &Queues, next: Waiting, resource: ResourceId, view: &View) {
        let link = (!self.asks_network).then(|| state.network.link(resource, view.now()));
        if let Some(link) = link.filter(|link| next.ready_s >= link.free_s) {
            self.core_plans[resource.index()].assigned(next, resource, view);
            self.follow_core_plan(resource, link, view.now());
        } else {
            self.core_plans[resource.index()].give_up();
        }
        if let Some(plans) = self.touch(resource) {
            plans.assigned(state, next, resource, view);
        }
    }

    #[inline(always)]
    pub fn started(&mut self, running: &Started, ready_s: f64, view: &View) {
        if !self.core_plans.is_empty() {
            self.start_in_plans(running, ready_s, view);
        }
    }

    #[inline(never)]
    fn start_in_plans(&mut self, running: &Started, ready_s: f64, view: &View) {
        self.core_plans[running.resource.index()].started(running, view);
        if let Some(plans) = self.touch(running.resource) {
            plans.started(running, ready_s, view);
        }
    }

    #[inline]
    pub fn ended(&mut self, ended: &Started, view: &View) {
        let at = ended.resource.index();
        if self.core_plans.get(at).is_some_and(|plan| !plan.is_certain() || self.plans[at].is_some()) {
            self.shorten_plans(ended, view);
        }
    }

    #[inline(never)]
    fn shorten_plans(&mut self, ended: &Started, view: &View) {
        let expected_s = expected_end(ended, view);
        self.core_plans[ended.resource.index()].ended(ended, expected_s, view);
        if let Some(plans) = self.touch(ended.resource) {
            plans.ended(ended, expected_s, view);
        }
        if ended.finish_s < expected_s {
            self.bounds.bring_forward(ended.resource, expected_s - ended.finish_s, view.now());
        }
    }

    pub fn arrived(&mut self, next: Waiting, resource: ResourceId) {
        if let Some(plans) = self.touch(resource) {
            plans.arrived(next);
        }
    }

    /// Takes note of data on its way to a task that the resource's queue has yet to take in.
    pub fn sent_ahead(&mut self, resource: ResourceId) {
        self.asks_network = true;
        if let Some(plans) = self.touch(resource) {
            plans.forget_question();
        }
    }

    pub fn cleared(&mut self, resource: ResourceId, now_s: f64) {
        if let Some(next) = self.next_free.get_mut(resource.index()) {
            next.forget();
            (self.core_plans[resource.index()], self.plans[resource.index()]) = Default::default();
            self.bounds.clear(resource, now_s);
        }
    }
}
