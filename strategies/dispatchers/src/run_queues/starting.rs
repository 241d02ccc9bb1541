//! Giving room to the tasks whose turn it is.

use formic_core::Arrival;
use formic_core::collections::later;
use formic_core::prelude::*;

use super::forecast::Forecaster;
use super::queue::{Queues, Waiting};
use super::started::Started;

/// Carries out the tasks to which [`RunQueues`] gives room: in simulated time, or for real.
pub trait Executor {
    /// Whether a task waits for its input to cross the link.
    const TRANSFERS_INPUT: bool;

    /// Whether the next task of `resource`, which fits and whose input is there at `ready_s`, may take its
    /// room now. If not, the executor calls [`RunQueues::start_what_fits`] when it may.
    fn may_start(&mut self, resource: ResourceId, ready_s: f64, now_s: f64, site: &Site) -> bool;

    /// Runs `task` from `start_s`, and gives its finish, or infinity if only time will tell.
    fn start(&mut self, slot: u32, task: TaskId, resource: ResourceId, start_s: f64, site: &mut Site) -> f64;

    /// Does the job of [`Dispatcher::next_outcome`], and [ends](RunQueues::end) the task in `queues`.
    fn next_outcome(&mut self, until_s: f64, queues: &mut RunQueues, site: &mut Site) -> Option<Outcome>;

    /// Stops all that it runs on `resource`.
    fn cancel(&mut self, resource: ResourceId);

    /// From now on, lets no task take its room before its input has arrived.
    fn reserve_nothing_ahead(&mut self) {}

    /// Says whether it will call [`RunQueues::start_what_fits`] once all that ends at `now_s` has ended.
    fn start_after_other_ends(&mut self, _resource: ResourceId, _now_s: f64) -> bool {
        false
    }
}

/// What waits and runs on each resource, with forecasts of it.
pub struct RunQueues {
    pub(super) state: Queues,
    pub(super) forecaster: Forecaster,
}

impl RunQueues {
    /// Whether any resource has several nodes, or sleeping ones.
    pub fn has_nodes(&self) -> bool {
        self.state.has_nodes
    }

    /// Whether some arrivals are known only step by step, as on the `max-min` network.
    #[inline]
    pub fn has_flows(&self) -> bool {
        self.state.network.is_max_min()
    }

    /// When the next of those steps is due.
    pub fn next_step_time(&mut self) -> f64 {
        self.state.network.next_time()
    }

    /// Takes that step at `now_s`, and says whether the engine wants to hear of it at once.
    pub fn step(&mut self, now_s: f64, executor: &mut impl Executor, site: &mut Site) -> bool {
        self.state.flow_changes += 1;
        let Some(Arrival { resource, tag, last, .. }) = self.state.network.step() else { return false };
        let next = Waiting { task: TaskId::new(tag), ready_s: later(now_s, last.arrived_s) };
        site.report_transfer(next.task, || last);
        self.forecaster.arrived(next, resource);
        self.admit(next, resource, now_s, executor, site);
        site.report_arrival(resource, now_s)
    }

    /// Takes in a task whose time of arrival is known.
    #[inline(always)]
    pub(super) fn admit(
        &mut self,
        next: Waiting,
        resource: ResourceId,
        now_s: f64,
        executor: &mut impl Executor,
        site: &mut Site,
    ) {
        if self.state.queues[resource].waiting_count() > 0 {
            self.state.queues[resource].add_waiting(next, now_s);
            self.start_what_fits(resource, now_s, executor, site);
        } else if !self.try_to_start(next, resource, now_s, executor, site) {
            self.state.queues[resource].add_waiting(next, now_s);
        }
    }

    /// Starts the waiting tasks of `resource` in turn, for as long as they fit.
    #[inline]
    pub fn start_what_fits(
        &mut self,
        resource: ResourceId,
        now_s: f64,
        executor: &mut impl Executor,
        site: &mut Site,
    ) {
        self.state.queues[resource].awaits_other_ends = false;
        while let Some(next) = self.state.queues[resource].first_waiting()
            && self.try_to_start(next, resource, now_s, executor, site)
        {
            self.state.queues[resource].remove_first_waiting();
        }
    }

    #[inline(always)]
    pub(super) fn try_to_start(
        &mut self,
        Waiting { task, ready_s }: Waiting,
        resource: ResourceId,
        now_s: f64,
        executor: &mut impl Executor,
        site: &mut Site,
    ) -> bool {
        let (queue, room) = (&mut self.state.queues[resource], site.room_on(task, resource));
        if !queue.free.holds(room) || !executor.may_start(resource, ready_s, now_s, site) {
            return false;
        }
        let placed_s = later(now_s, ready_s);
        let Some(start_s) = site.take_nodes(task, resource, placed_s) else { return false };
        let finish_s = executor.start(self.state.started.next_slot(), task, resource, start_s, site);
        let started = Started { task, resource, placed_s, start_s, finish_s };
        (queue.free, queue.last_start_s) = (queue.free - room, later(queue.last_start_s, start_s));
        // Borrowed where it is stored, since copying a fresh value stalls the processor.
        let started = self.state.started.insert(&mut queue.started, started);
        self.forecaster.started(started, ready_s, site);
        true
    }

    /// What [`Executor::start`] gave for the task in `slot`, if there still is one.
    #[inline]
    pub fn finish_of(&self, slot: u32) -> Option<f64> {
        self.state.started.get(slot).map(|started| started.finish_s)
    }

    /// Ends the task in `slot` at `finish_s`, gives its room to those that wait, and returns its success.
    #[inline]
    pub fn end(
        &mut self,
        slot: u32,
        finish_s: f64,
        executor: &mut impl Executor,
        site: &mut Site,
    ) -> Outcome {
        let ended = Started { finish_s, ..*self.state.started.get(slot).expect("only a started task ends") };
        let queue = &mut self.state.queues[ended.resource];
        self.state.started.remove(&mut queue.started, slot);
        queue.free += site.room_on(ended.task, ended.resource);
        let any_wait = queue.waiting_count() > 0;
        site.free_nodes(ended.task, finish_s);
        self.forecaster.ended(&ended, site);
        // Which nodes a task gets must not depend on the order of ends within an instant.
        if any_wait && self.state.has_nodes && executor.start_after_other_ends(ended.resource, finish_s) {
            self.state.queues[ended.resource].awaits_other_ends = true;
        } else if any_wait {
            self.start_what_fits(ended.resource, finish_s, executor, site);
        }
        Outcome::success(ended.task, ended.resource, ended.start_s, finish_s)
    }
}
