//! A run that can be stepped. It never looks at a clock: time is whatever the dispatcher says has passed.
//!
//! One instant is outcomes, then joins and leaves, then lookups and arrivals, then the round.

use std::sync::atomic::{AtomicBool, Ordering};

use formic_core::collections::{earlier, rounding_error};
use formic_core::host::{Rules, ViewWriter};
use formic_core::model::Instance;
use formic_core::{AllocationStrategy, Event, Features, Kind, Outcome, Reason, ResourceId, Round, Seed};
use formic_core::{TaskId, View};

use super::attempts::{Attempts, round_to};
use super::gate::{Gate, has_lost_parent};
use super::lookups::Lookups;
use super::offers::Offers;
use super::orders::Orders;
use super::retries::FailureCause;
use super::rounds::Rounds;
use super::shared::{Component, Shared, Timer};
use super::steps::Engine;
use super::waiting::Waiting;
use crate::faults::{Faults, Presence};
use crate::metrics::Loss;
use crate::{Metric, Options, Pipeline, Run, RunError, Scheduler, Step, TaskState};

/// The order in which components hear of an event.
const LISTENERS: [Kind; 4] = [Kind::Dispatcher, Kind::Discovery, Kind::Queue, Kind::Allocation];

/// Takes every task of `instance` through `pipeline`, and measures the result.
///
/// The same arguments give the same [`Run`] on any machine, unless the dispatcher follows a real clock.
pub fn simulate(
    instance: &Instance,
    pipeline: &Pipeline,
    seed: Seed,
    options: Options,
) -> Result<Run, RunError> {
    let interrupt = options.interrupt;
    let mut simulation = Simulation::new(instance, pipeline, seed, options);
    run_all_rounds(&mut simulation, interrupt.unwrap_or(&AtomicBool::new(false)));
    simulation.finish()
}

/// Apart from the setting up, whose large stack frame would put hot variables 4 KB apart, where loads stall.
#[inline(never)]
fn run_all_rounds(simulation: &mut Simulation, interrupt: &AtomicBool) {
    while !interrupt.load(Ordering::Relaxed) && simulation.next_round().is_some() {
        simulation.allocate();
    }
}

/// A run that its caller drives round by round. It borrows nothing but an observer, if it is given one.
///
/// Whoever holds a round may decide in it, or leave that to the pipeline's strategy with
/// [`allocate`](Self::allocate). That strategy hears of events either way.
pub struct Simulation<'a> {
    engine: Engine<'a>,
    allocation: Component<dyn AllocationStrategy>,
    /// The same as the engine's, so that a round can borrow both.
    view: ViewWriter<'a>,
    faults: Faults,
    next_submit_s: f64,
    is_in_round: bool,
}

impl<'a> Simulation<'a> {
    /// A run at its first submit. Components are built on the grid of that moment.
    pub fn new(instance: &Instance, pipeline: &Pipeline, seed: Seed, options: Options<'a>) -> Self {
        let mut run = Shared::new(instance, pipeline, options);
        let (view, scheduler) = (run.view.clone(), &pipeline.scheduler);
        let mut faults = Faults::new(instance, seed, view.now());
        run.progress.changes_per_s = faults.changes_per_s;
        for resource in faults.advance(view.now()) {
            set_presence(resource, faults.presence(resource), &mut run);
        }
        let dispatcher = Component::new(&pipeline.dispatcher, seed, &view);
        let (shares_cores, features) = (dispatcher.inner.shares_cores(), dispatcher.inner.features());
        run.recorder.tally.meter.iter_mut().for_each(|meter| meter.shares_cores = shares_cores);
        let waiting = Waiting::new(Component::new(&pipeline.queue, seed, &view));
        let lookups = Lookups::new(Component::new(&pipeline.discovery, seed, &view));
        let mut allocation = Component::new(&pipeline.allocation, seed, &view);
        let plans_ahead = allocation.inner.plans_ahead();
        if let Some(history) = &mut run.recorder.history {
            (history.shares_cores, history.plans_ahead) = (shares_cores, plans_ahead);
            history.retries = scheduler.retries;
        }
        if plans_ahead {
            allocation.state.context(&view).follow_starts();
            run.scheduler = Scheduler { batch: None, backlog: None, hold_back: None, ..*scheduler };
        }
        if run.scheduler.backlog.is_some() {
            view.watch_backlog();
        }
        let follows_tasks = Kind::ALL.map(|kind| match kind {
            Kind::Queue => waiting.queue.inner.follows_tasks(),
            Kind::Discovery => lookups.discovery.inner.follows_tasks(),
            Kind::Allocation => allocation.inner.follows_tasks(),
            Kind::Dispatcher => dispatcher.inner.follows_tasks(),
        });
        let engine = Engine {
            follows_tasks,
            resources_come_or_go: faults.next_time().is_finite(),
            rounds: Rounds::new(&run.scheduler),
            run,
            waiting,
            lookups,
            has_precedence: plans_ahead || instance.workload().graph().is_some(),
            gate: Gate::default(),
            offers: Offers::default(),
            orders: Orders::new(if plans_ahead { view.resource_count() } else { 0 }),
            attempts: Attempts::new(dispatcher, scheduler.retries, faults.next_time()),
            rules: Rules { interval_s: *scheduler.interval_s, shares_cores, features, plans_ahead },
        };
        let mut simulation =
            Self { engine, allocation, next_submit_s: view.now(), view, faults, is_in_round: false };
        simulation.engine.refuse_what_is_not_modelled();
        simulation.engine.run.serve_requests();
        simulation
    }

    /// Ends the present round, and lets time pass until the next. `None` once the run is over.
    #[inline]
    pub fn next_round(&mut self) -> Option<Round<'_>> {
        self.is_in_round = self.is_in_round && self.engine.close_round();
        while !self.is_in_round {
            self.end_instant();
            if self.engine.run.tasks.all_have_ended() || self.engine.run.halt.is_some() {
                return None;
            }
            self.advance();
            self.is_in_round = self.engine.run.halt.is_none() && self.begin_instant();
        }
        self.engine.rounds.open(&mut self.engine.run);
        self.round()
    }

    /// The round that [`next_round`](Self::next_round) last gave, once more.
    #[inline]
    pub fn round(&mut self) -> Option<Round<'_>> {
        self.is_in_round.then(|| self.allocation.state.round(&self.view, &mut self.engine))
    }

    /// Lets the pipeline's allocation strategy decide in the present round.
    #[inline]
    pub fn allocate(&mut self) {
        if self.is_in_round {
            self.allocation.inner.allocate(&mut self.allocation.state.round(&self.view, &mut self.engine));
        }
    }

    /// What components see at present.
    pub fn view(&self) -> &View<'_> {
        &self.view
    }

    /// What the dispatcher models.
    pub fn features(&self) -> Features {
        self.engine.rules.features
    }

    /// Whether the pipeline's allocation strategy is a planner.
    pub fn plans_ahead(&self) -> bool {
        self.engine.rules.plans_ahead
    }

    /// Where `task` is on its way.
    pub fn state(&self, task: TaskId) -> TaskState {
        self.engine.run.tasks.state(task)
    }

    /// The part of a wait, flow, slowdown or makespan that is due to the tasks that have completed. Other metrics
    /// are known only at the end.
    pub fn accrued(&self, metric: Metric) -> Option<f64> {
        self.engine.run.recorder.tally.accrued(metric, &self.engine.run.instance)
    }

    /// Measures the run. One that is not over is stopped first, and its unfinished tasks end `failed`.
    pub fn finish(mut self) -> Result<Run, RunError> {
        let stopped = self.engine.run.halt.is_some() || !self.engine.run.tasks.all_have_ended();
        if stopped && self.engine.run.halt.get_or_insert(Ok(())).is_ok() {
            self.view.resources().for_each(|resource| self.cancel(resource));
        }
        let Engine { mut run, lookups: Lookups { mut discovery, .. }, .. } = self.engine;
        run.halt.take().transpose()?;
        let traffic = discovery.inner.traffic(&mut discovery.state.context(&run.view));
        run.serve_requests();
        run.halt.transpose()?;
        if run.view.keeps_nodes() {
            run.view.resources().for_each(|resource| run.view.switch_off(resource));
            run.recorder.count_spells(&run.view);
        }
        let mut finished =
            Run { stopped, ..run.recorder.into_run(&run.instance, &run.monitor, run.tasks, traffic) };
        finished.series.extend(run.view.take_series());
        Ok(finished)
    }

    /// Lets time pass up to the next thing that is due, or to an outcome before it that calls for more.
    #[inline]
    fn advance(&mut self) {
        let Engine { run, rounds, .. } = &mut self.engine;
        let faults_s = self.faults.next_time();
        let timers_s = earlier(faults_s, run.timers.next_time());
        let deadline_s = earlier(earlier(self.next_submit_s, timers_s), rounds.next_time(run));
        let (mut until_s, mut any_ended) = (deadline_s, false);
        // Borrowed where the dispatcher wrote it, since copying a fresh value stalls the processor.
        while let Some(outcome) = &mut self.engine.attempts.next_outcome(until_s, &self.engine.run)
            && self.reach(outcome, until_s)
        {
            // An outcome that only rounding puts before an outage belongs to the instant of that outage.
            let finish_s = outcome.finish_s;
            let is_before_faults = deadline_s != faults_s || finish_s + rounding_error(finish_s) < faults_s;
            any_ended = is_before_faults && !(finish_s < until_s && self.engine.is_at_rest_until(until_s));
            until_s = if any_ended { finish_s } else { until_s };
        }
        let run = &mut self.engine.run;
        run.serve_requests();
        if !any_ended && run.halt.is_none() {
            // The dispatcher may have asked to be woken in the meantime.
            let deadline_s = earlier(deadline_s, run.timers.next_time());
            if run.progress.time_passed(deadline_s == faults_s) || deadline_s == f64::INFINITY {
                self.engine.check_progress(deadline_s, self.next_submit_s);
            }
            if self.engine.run.halt.is_none() {
                self.view.set_now(deadline_s);
            }
        }
    }

    /// Moves the time to an outcome, draws whether it fails after all, and ends it. False if the run has broken.
    #[inline(always)]
    fn reach(&mut self, outcome: &mut Outcome, until_s: f64) -> bool {
        let (run, Outcome { task, resource, finish_s, .. }) = (&mut self.engine.run, *outcome);
        if !(self.view.now() <= finish_s && finish_s <= until_s && finish_s < f64::INFINITY) {
            refuse_finish(task, finish_s, until_s, run);
        }
        if run.has_error() {
            return false;
        }
        self.view.set_now(finish_s);
        if self.faults.any_attempt_may_fail
            && let Some(record) = run.tasks.record(task).filter(|record| record.resource == resource)
            && self.faults.attempt_fails(task, record.attempts() + 1, resource)
        {
            outcome.succeeded = false;
        }
        (outcome.began, outcome.reason) =
            (true, if outcome.succeeded { Reason::Completed } else { Reason::Failed });
        self.end_attempt(outcome, FailureCause::Own);
        true
    }

    #[inline(always)]
    fn end_attempt(&mut self, outcome: &Outcome, why: FailureCause) {
        if !self.engine.run.news.followers_of_starts.is_empty() {
            self.announce_starts();
        }
        if self.engine.attempts.end(outcome, why, &mut self.engine.run) {
            if self.engine.has_precedence {
                self.engine.pass_on(outcome);
            }
            self.engine.waiting.requeue_woken(&mut self.engine.run);
            if self.engine.follows_tasks != [false; 4] {
                let event = Event::Ended(*outcome);
                for kind in LISTENERS {
                    if self.engine.follows_tasks[kind as usize] {
                        self.tell(kind, &event);
                    }
                }
            }
        }
    }

    /// Does all that is due before the round, and says whether there is one.
    #[inline]
    fn begin_instant(&mut self) -> bool {
        let now_s = self.view.now();
        if self.faults.next_time() <= now_s {
            self.apply_faults(now_s);
        }
        while let Some((_, timer)) = self.engine.run.timers.pop_until(now_s) {
            self.fire(timer);
        }
        if !self.engine.attempts.to_look_up.is_empty() {
            self.engine.look_up_those_due();
        }
        while self.next_submit_s <= now_s {
            self.engine.submit_next();
            let Shared { tasks, instance, .. } = &self.engine.run;
            let next = tasks.next_unsubmitted();
            self.next_submit_s = next.map_or(f64::INFINITY, |task| instance.workload().task(task).submit_s);
        }
        if self.engine.rules.plans_ahead {
            self.engine.follow_plan();
        }
        self.engine.rounds.are_due(&mut self.engine.run)
    }

    #[inline]
    fn end_instant(&mut self) {
        if !self.engine.run.news.abandoned.is_empty() {
            self.announce_abandoned();
        }
        self.engine.run.serve_requests();
        self.engine.refuse_unreported_starts();
    }

    #[cold]
    fn apply_faults(&mut self, now_s: f64) {
        // Rounding must not decide whether a task ends before its resource goes down.
        self.view.set_rounding(true);
        while self.engine.run.tasks.count(TaskState::Assigned) > 0
            && let Some(mut outcome) =
                self.engine.attempts.next_outcome(now_s + rounding_error(now_s), &self.engine.run)
        {
            round_to(now_s, &mut outcome);
            if !self.reach(&mut outcome, now_s) {
                return;
            }
        }
        self.view.set_rounding(false);
        for resource in self.faults.advance(now_s) {
            let (run, was_up) = (&mut self.engine.run, self.view.is_up(resource));
            run.changed |= set_presence(resource, self.faults.presence(resource), run);
            self.engine.waiting.recall_all(run);
            self.engine.orders.are_void |= self.view.is_up(resource) != was_up;
            if self.view.is_up(resource) && !was_up {
                self.engine.attempts.up_since_s.set(resource.index(), now_s);
                run.observe(|| Step::Up(resource));
                self.announce(&Event::Up(resource));
            } else if was_up && !self.view.is_up(resource) {
                run.observe(|| Step::Down(resource));
                self.announce(&Event::Down(resource));
                self.cancel(resource);
                self.view.switch_off(resource);
            }
            self.engine.waiting.requeue_woken(&mut self.engine.run);
        }
        self.engine.attempts.await_fault(self.faults.next_time());
    }

    fn cancel(&mut self, resource: ResourceId) {
        // A planner's data may be on its way to a resource that has no task.
        if self.view.load(resource).tasks > 0 || self.engine.rules.plans_ahead {
            for (outcome, why) in
                self.engine.attempts.cancel(resource, self.faults.is_broken(resource), &mut self.engine.run)
            {
                self.end_attempt(&outcome, why);
            }
        }
        if let left @ 1.. = self.view.load(resource).tasks {
            let name = self.view.resource_name(resource);
            let cause =
                format!("lost {left} task(s): they were not among those cancelled on resource `{name}`");
            self.engine.run.blame(Kind::Dispatcher, cause);
        }
    }

    #[cold]
    fn fire(&mut self, timer: Timer) {
        let Engine { run, waiting, attempts, .. } = &mut self.engine;
        match timer {
            Timer::Answer(task) => waiting.push(task, run),
            // A planner's task is looked up before its parents have ended.
            Timer::Lookup(task) if has_lost_parent(task, run) => run.abandon(task, Loss::LostParent),
            Timer::Lookup(task) => self.engine.look_up(task),
            Timer::Review(resource) => {
                attempts.review_after_timer(resource, run);
                waiting.requeue_woken(run);
            }
            Timer::Arrival(resource) => {
                attempts.review_after_arrival(resource, run);
                waiting.requeue_woken(run);
            }
            Timer::Start => self.announce_starts(),
            Timer::Turn(resource) => self.engine.orders.review(resource),
            Timer::Wake(kind) => {
                run.changed |= matches!(kind, Kind::Allocation | Kind::Queue);
                self.tell(kind, &Event::Wake);
            }
        }
    }

    #[cold]
    fn announce_abandoned(&mut self) {
        for task in std::mem::take(&mut self.engine.run.news.abandoned) {
            self.announce(&Event::Abandoned(task));
        }
    }

    /// Tells those who follow starts of all that are due, unless the task has been cancelled since.
    #[cold]
    fn announce_starts(&mut self) {
        self.engine.run.serve_requests();
        while let Some((start_s, (task, resource))) = self.engine.run.news.starts.pop_until(self.view.now()) {
            if self.view.announce_start(task, resource, start_s) {
                self.engine.orders.review(resource);
                for kind in self.engine.run.news.followers_of_starts.clone() {
                    self.tell(kind, &Event::Started { task, resource });
                }
            }
        }
    }

    fn announce(&mut self, event: &Event) {
        for kind in LISTENERS {
            self.tell(kind, event);
        }
    }

    #[inline(always)]
    fn tell(&mut self, kind: Kind, event: &Event) {
        match kind {
            Kind::Allocation => {
                self.allocation.inner.on_event(event, &mut self.allocation.state.context(&self.view))
            }
            _ => self.engine.tell(kind, event),
        }
    }
}

#[cold]
fn refuse_finish(task: TaskId, finish_s: f64, until_s: f64, run: &mut Shared) {
    let cause = format!("ended {} at {finish_s} s, which is not from now to {until_s} s", run.describe(task));
    run.blame(Kind::Dispatcher, cause);
}

/// Brings the monitor, the view and the history in line with the faults. False if they already were.
fn set_presence(resource: ResourceId, presence: Presence, run: &mut Shared) -> bool {
    let has_changed = run.monitor.presence(resource) != presence;
    if has_changed {
        run.monitor.set_presence(resource, presence);
    }
    if run.view.is_up(resource) != (presence == Presence::Up) {
        run.view.set_up(resource, presence == Presence::Up);
        run.recorder.went_up_or_down(resource, &run.view);
    }
    has_changed
}
