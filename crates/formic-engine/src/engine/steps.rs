//! The steps of a task from one part to the next, and the engine's side of a round.

use formic_core::host::{RoundHost, Rules};
use formic_core::{
    Candidates, Event, Forecast, Kind, Moment, Outcome, Placed, Placement, Plan, ResourceId, TaskId,
};

use super::attempts::Attempts;
use super::gate::Gate;
use super::lookups::Lookups;
use super::offers::Offers;
use super::orders::Orders;
use super::rounds::Rounds;
use super::shared::{Component, Shared, Timer};
use super::waiting::Waiting;
use crate::metrics::Loss;
use crate::monitor::Group;
use crate::{Step, TaskState};

/// All the parts but the allocation strategy, to which a round lends them.
pub(super) struct Engine<'a> {
    pub run: Shared<'a>,
    pub lookups: Lookups,
    pub waiting: Waiting,
    pub rounds: Rounds,
    pub attempts: Attempts,
    pub rules: Rules,
    /// By kind, whether a component hears of assignments and outcomes.
    pub follows_tasks: [bool; 4],
    pub resources_come_or_go: bool,
    /// Whether there are dependencies or a planner. Otherwise the three parts below stay idle.
    pub has_precedence: bool,
    pub gate: Gate,
    pub offers: Offers,
    pub orders: Orders,
}

impl Engine<'_> {
    #[inline]
    pub fn submit_next(&mut self) {
        let run = &mut self.run;
        let task = run.tasks.submit_next();
        run.view.submit(task);
        run.monitor.prefetch(task);
        run.progress.made();
        run.observe(|| Step::Arrived(task));
        if !run.monitor.has_match(task) {
            run.reject(task);
        } else if !self.has_precedence || self.passes_gate(task) {
            self.look_up(task);
        }
    }

    #[cold]
    fn passes_gate(&mut self, task: TaskId) -> bool {
        let is_admitted = self.gate.admit(task, &mut self.run);
        let is_blocked = is_admitted && !self.rules.plans_ahead && !self.gate.is_ready(task);
        if is_blocked {
            self.run.tasks.set(task, TaskState::Blocked);
            self.run.observe(|| Step::Blocked(task));
        }
        is_admitted && !is_blocked
    }

    /// Lets the children of a task, and those after it in a plan, know how its attempt has ended.
    #[cold]
    pub fn pass_on(&mut self, &Outcome { task, resource, succeeded, .. }: &Outcome) {
        self.orders.are_void |= !succeeded;
        self.orders.review(resource);
        let view = self.run.view.clone();
        if succeeded && self.run.instance.workload().graph().is_some() {
            view.leave_output(task, resource);
            for &child in view.children(task) {
                let is_ready = self.gate.count_down(child.task, &mut self.run);
                if self.rules.plans_ahead {
                    self.forward(task, child);
                } else if is_ready && self.run.tasks.state(child.task) == TaskState::Blocked {
                    self.run.tasks.set(child.task, TaskState::LookingUp);
                    self.attempts.to_look_up.push(child.task);
                }
            }
        }
    }

    /// Whether the rest of this instant would do nothing, and no timer has been set for before `time_s`.
    #[inline]
    pub fn is_at_rest_until(&self, time_s: f64) -> bool {
        let Shared { tasks, news, view, timers, halt, .. } = &self.run;
        tasks.count(TaskState::Queued) + tasks.count(TaskState::Parked) == 0
            && !tasks.all_have_ended()
            && !self.rules.plans_ahead
            && self.attempts.to_look_up.is_empty()
            && news.abandoned.is_empty()
            && view.requests().borrow().is_empty()
            && timers.next_time() >= time_s
            && halt.is_none()
    }

    /// Does what an instant has in store for a plan, before any round.
    #[cold]
    pub fn follow_plan(&mut self) {
        if std::mem::take(&mut self.orders.are_void) {
            for placed in self.take_back(None, TaskState::LookingUp) {
                self.offers.join(placed.task, 0.0);
            }
        }
        self.send_to_queue();
        self.follow_orders();
    }

    #[inline(always)]
    pub fn look_up(&mut self, task: TaskId) {
        match self.lookups.look_up(task, true, &mut self.run) {
            Some(delay_s) if self.rules.plans_ahead => {
                self.run.tasks.set(task, TaskState::LookingUp);
                self.offers.join(task, delay_s);
            }
            Some(0.0) => self.waiting.push(task, &mut self.run),
            Some(delay_s) => {
                self.run.tasks.set(task, TaskState::LookingUp);
                self.run.timers.push(self.run.view.now() + delay_s, Timer::Answer(task));
            }
            None => {}
        }
    }

    #[cold]
    pub fn look_up_those_due(&mut self) {
        let mut tasks = std::mem::take(&mut self.attempts.to_look_up);
        tasks.sort_unstable();
        tasks.drain(..).for_each(|task| self.look_up(task));
        self.attempts.to_look_up = tasks;
    }

    #[inline(never)]
    fn next_from_queue(&mut self) -> Option<TaskId> {
        while self.waiting.can_pop(&self.run)
            && self.rounds.may_offer()
            && self.run.halt.is_none()
            && !self.run.monitor.all_are_full()
        {
            let task = self.waiting.pop(&mut self.run)?;
            let candidates = self.lookups.plain_candidates(task, &self.run.monitor);
            if candidates.is_some() || self.renew_or_park(task) {
                self.rounds.keep_candidates(task, candidates);
                self.waiting.release_those_behind(task, &mut self.run);
                self.run.tasks.set(task, TaskState::Offered);
                self.rounds.offer(task);
                self.show_offer(task);
                return Some(task);
            }
        }
        None
    }

    /// Whether a task that has just been popped has a candidate. If not, it has left the queue.
    #[cold]
    pub fn renew_or_park(&mut self, task: TaskId) -> bool {
        let Self { run, lookups, waiting, rounds, .. } = self;
        if lookups.is_outdated(task, &run.monitor) && lookups.look_up(task, false, run).is_none() {
            waiting.release_those_behind(task, run);
        } else if !lookups.candidates(task, &run.monitor).is_empty() {
            return true;
        } else if run.monitor.with_group(task, Group::is_gone) {
            waiting.release_those_behind(task, run);
            lookups.forget(task);
            run.abandon(task, Loss::OutOfResources);
        } else {
            waiting.park(task, lookups.partial_answer(task).is_none(), rounds.number, run);
        }
        false
    }

    /// Returns what the round has left to the queue, and says whether another follows at once.
    #[inline]
    pub fn close_round(&mut self) -> bool {
        if !self.rounds.pending.is_empty() {
            self.put_back_pending();
        }
        if self.rules.plans_ahead {
            self.offers.rest = None;
            self.follow_orders();
        }
        self.rounds.close(&mut self.run)
    }

    #[cold]
    fn put_back_pending(&mut self) {
        let mut pending = self.rounds.withdraw_all();
        pending.retain(|&task| self.run.tasks.state(task) == TaskState::Offered);
        if self.run.recorder.observer.is_some() {
            for &task in &pending {
                self.show_forecasts(task);
                self.run.observe(|| Step::LeftWaiting(task));
            }
        }
        self.waiting.put_back(&mut pending, &mut self.run);
        self.rounds.pending = pending;
    }

    #[cold]
    fn show_forecasts(&mut self, task: TaskId) {
        if self
            .run
            .recorder
            .observer
            .as_ref()
            .is_some_and(|observer| observer.0.borrow().wants_forecasts(task))
        {
            let candidates = self.candidates(task).into_iter();
            let forecasts = candidates.map(|resource| (resource, self.forecast(task, resource))).collect();
            self.run.observe(|| Step::Forecasts { task, forecasts });
        }
    }

    #[cold]
    fn refuse_assignment(&mut self, task: TaskId, resource: ResourceId) {
        let fault = match self.run.tasks.state(task) {
            TaskState::Offered => "which is not one of its candidates",
            TaskState::Assigned | TaskState::Planned => "although it was already assigned",
            _ => "although it was not offered in this round",
        };
        let (task, resource) = (self.run.describe(task), self.run.describe_resource(resource));
        self.run.blame(Kind::Allocation, format!("assigned {task} to {resource}, {fault}"));
    }

    /// None unless the task is on offer.
    #[inline(never)]
    fn look_at_candidates(&self, task: TaskId) -> Candidates {
        match self.run.tasks.state(task) {
            TaskState::Offered => self.lookups.candidates(task, &self.run.monitor),
            _ => Candidates::default(),
        }
    }

    #[inline(always)]
    fn place(&mut self, task: TaskId, resource: ResourceId, named: Option<&Placement>) {
        let is_candidate = match self.rounds.kept_candidates(task) {
            Some(candidates) => candidates.has(resource),
            None => self.look_at_candidates(task).has(resource),
        };
        if !is_candidate {
            return self.refuse_assignment(task, resource);
        } else if let Some(named) = named.filter(|named| !self.run.view.suits(named, task, resource)) {
            let (task, resource) = (self.run.describe(task), self.run.describe_resource(resource));
            let cause = format!("gave {task} the nodes {named} of {resource}, which are not what it needs");
            return self.run.blame(Kind::Allocation, cause);
        }
        self.rounds.place(task);
        if self.rules.plans_ahead {
            return self.append_to_order(task, resource, named);
        } else if self.run.recorder.observer.is_some() {
            self.show_forecasts(task);
        }
        self.dispatch(task, resource, named);
    }

    #[inline(always)]
    pub fn dispatch(&mut self, task: TaskId, resource: ResourceId, named: Option<&Placement>) {
        self.lookups.forget(task);
        self.attempts.begin(task, resource, named, &mut self.run);
        self.waiting.recall(task, &mut self.run);
        self.waiting.requeue_woken(&mut self.run);
        for kind in [Kind::Discovery, Kind::Queue] {
            if self.follows_tasks[kind as usize] {
                self.tell(kind, &Event::Assigned { task, resource });
            }
        }
    }

    #[inline(always)]
    pub fn show_offer(&mut self, task: TaskId) {
        let (Shared { recorder, view, monitor, .. }, lookups) = (&mut self.run, &self.lookups);
        recorder.observe(view, move || Step::Offered { task, candidates: lookups.candidates(task, monitor) });
    }

    /// Tells the component of this kind, unless it is the allocation strategy.
    #[inline(always)]
    pub fn tell(&mut self, kind: Kind, event: &Event) {
        let (view, queue, discovery) = (&self.run.view, &mut self.waiting.queue, &mut self.lookups.discovery);
        let Component { inner: dispatcher, state } = self.attempts.dispatcher.get_mut();
        match kind {
            Kind::Queue => queue.inner.on_event(event, &mut queue.state.context(view)),
            Kind::Discovery => discovery.inner.on_event(event, &mut discovery.state.context(view)),
            Kind::Dispatcher => dispatcher.on_event(event, &mut state.site(view, &self.run.instance)),
            Kind::Allocation => {}
        }
    }
}

impl RoundHost for Engine<'_> {
    fn next_task(&mut self) -> Option<TaskId> {
        // Most rounds end with a call that finds the queue empty, and that needs no stack frame.
        match self.rules.plans_ahead {
            true => self.next_to_plan(),
            false if self.waiting.can_pop(&self.run) => self.next_from_queue(),
            false => None,
        }
    }

    fn waiting(&self) -> usize {
        self.run.tasks.count(TaskState::Queued) + self.run.tasks.count(TaskState::Offered)
    }

    fn rules(&self) -> Rules {
        self.rules
    }

    #[inline]
    fn candidates(&self, task: TaskId) -> Candidates {
        self.rounds.kept_candidates(task).cloned().unwrap_or_else(|| self.look_at_candidates(task))
    }

    fn assign(&mut self, task: TaskId, resource: ResourceId) {
        self.place(task, resource, None);
    }

    fn assign_on(&mut self, task: TaskId, resource: ResourceId, placement: &Placement) {
        self.place(task, resource, Some(placement).filter(|placement| !placement.ranges().is_empty()));
    }

    /// A trace shows every task in every round. Under `batch`, what is offered counts. Under a limit and faults,
    /// deferring could change when a lookup is renewed.
    fn line(&self, task: TaskId) -> Option<u64> {
        let Shared { scheduler, recorder, view, .. } = &self.run;
        let may_defer = !self.rules.plans_ahead
            && (!scheduler.limits_resources() || !self.resources_come_or_go)
            && scheduler.batch.is_none()
            && recorder.observer.is_none();
        self.waiting.queue.inner.line(task, view).filter(|_| may_defer)
    }

    fn defer(&mut self, task: TaskId, ahead: TaskId) {
        // A frontier that was not reset may know a task that no longer waits.
        if matches!(self.run.tasks.state(ahead), TaskState::Queued | TaskState::Offered) && ahead != task {
            self.rounds.withdraw(task);
            self.waiting.defer(task, ahead, &mut self.run);
        }
    }

    fn placements(&self) -> Vec<Placed> {
        self.standing_placements(0)
    }

    fn placement_count(&self) -> usize {
        self.run.tasks.count(TaskState::Planned)
    }

    fn revoke(&mut self, first: Option<TaskId>) -> Vec<Placed> {
        // A task that was placed in this round must not be pending twice.
        self.rounds.pending.retain(|&task| self.run.tasks.state(task) == TaskState::Offered);
        let placements = self.take_back(first, TaskState::Offered);
        self.rounds.pending.splice(..0, placements.iter().map(|placed| placed.task));
        placements
    }

    fn destination(&self, task: TaskId) -> Option<(ResourceId, f64)> {
        self.destination_of(task)
    }

    fn expected_output(&self, task: TaskId) -> Option<(ResourceId, f64)> {
        let (record, view) = (self.run.tasks.record(task)?, &self.run.view);
        let resource = record.resource;
        match record.state {
            TaskState::Completed => Some((resource, record.finish_s()?)),
            TaskState::Assigned if self.rules.plans_ahead => {
                // Only the last task that a resource was given can lack its room.
                let in_turn_s = || self.plan(resource).profile().start_s();
                let start_s = view.start_of(task, resource).unwrap_or_else(in_turn_s);
                Some((resource, view.now().max(start_s + view.run_time(task, resource))))
            }
            _ => None,
        }
    }

    fn rest(&mut self) {
        self.rounds.is_resting = true;
    }

    fn forecast(&self, task: TaskId, resource: ResourceId) -> Forecast {
        self.attempts.dispatcher.borrow_mut().inner.forecast(task, resource, &self.run.view)
    }

    fn finish_times(&self, task: TaskId, resources: &[ResourceId], times: &mut [f64]) {
        self.attempts.dispatcher.borrow_mut().inner.finish_times(task, resources, times, &self.run.view);
    }

    fn earliest(&self, moment: Moment, task: TaskId) -> Option<ResourceId> {
        let candidates = self.candidates(task);
        if candidates.len() < 2 {
            return candidates.first().copied();
        }
        self.attempts.dispatcher.borrow_mut().inner.earliest(moment, task, &candidates, &self.run.view)
    }

    fn plan(&self, resource: ResourceId) -> Plan {
        self.attempts.dispatcher.borrow_mut().inner.plan(resource, &self.run.view)
    }
}
