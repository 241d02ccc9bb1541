//! From a task's assignment to the end of that attempt.

use std::cell::RefCell;
use std::hint::cold_path;

use formic_core::collections::rounding_error;
use formic_core::model::Column;
use formic_core::{Dispatcher, Kind, Outcome, Placement, Reason, ResourceId, Room, TaskId};
use rustc_hash::FxHashMap;

use super::retries::{FailureCause, Retries};
use super::shared::{Component, Shared, Timer};
use crate::metrics::Loss;
use crate::{Step, TaskRecord, TaskState};

pub(super) struct Attempts {
    /// Forecasts are reads to a strategy, but may fill the dispatcher's caches.
    pub dispatcher: RefCell<Component<dyn Dispatcher>>,
    retries: Retries,
    /// Tasks that left their resource or became ready at this instant, to be looked up after its joins and leaves.
    pub to_look_up: Vec<TaskId>,
    /// When each resource last came up.
    pub up_since_s: Column<f64>,
    /// When a resource may next go down.
    next_fault_s: f64,
    /// When tasks were assigned, and attempts ended on resources, if that was within rounding of that time.
    just_assigned: FxHashMap<TaskId, f64>,
    just_freed: FxHashMap<ResourceId, f64>,
    /// When each resource's backlog is next reviewed; 0 if no timer is set.
    review_s: Column<f64>,
}

impl Attempts {
    pub fn new(dispatcher: Component<dyn Dispatcher>, retries: Option<u32>, next_fault_s: f64) -> Self {
        let (dispatcher, retries) = (dispatcher.into(), Retries::new(retries));
        let (to_look_up, up_since_s, just_assigned, just_freed, review_s) = Default::default();
        Self {
            dispatcher,
            retries,
            to_look_up,
            up_since_s,
            next_fault_s,
            just_assigned,
            just_freed,
            review_s,
        }
    }

    /// To be called once the faults of an instant have been applied.
    pub fn await_fault(&mut self, time_s: f64) {
        self.next_fault_s = time_s;
        self.just_assigned.retain(|_, at_s| is_just_before(*at_s, time_s));
        self.just_freed.retain(|_, at_s| is_just_before(*at_s, time_s));
    }

    #[inline(always)]
    pub fn begin(&mut self, task: TaskId, resource: ResourceId, named: Option<&Placement>, run: &mut Shared) {
        if is_just_before(run.view.now(), self.next_fault_s) {
            cold_path();
            self.just_assigned.insert(task, run.view.now());
        }
        let Component { inner, state } = self.dispatcher.get_mut();
        let (view, asked) = (&run.view, &mut *inner);
        run.recorder.observe(view, move || Step::Assigned {
            task,
            resource,
            forecast: asked.forecast(task, resource, view),
        });
        run.tasks.set(task, TaskState::Assigned).resource = resource;
        run.view.assign(task, resource, named);
        inner.dispatch(task, resource, &mut state.site(&run.view, &run.instance));
        self.review_backlog(resource, run);
    }

    #[inline(always)]
    pub fn next_outcome(&mut self, until_s: f64, run: &Shared) -> Option<Outcome> {
        let Component { inner, state } = self.dispatcher.get_mut();
        inner.next_outcome(until_s, &mut state.site(&run.view, &run.instance))
    }

    /// The failures of all that is assigned to `resource`, in task order.
    pub fn cancel(
        &mut self,
        resource: ResourceId,
        is_breakdown: bool,
        run: &mut Shared,
    ) -> Vec<(Outcome, FailureCause)> {
        let (Component { inner, state }, now_s) = (self.dispatcher.get_mut(), run.view.now());
        let mut outcomes = inner.cancel(resource, &mut state.site(&run.view, &run.instance));
        for outcome in &mut outcomes {
            round_to(now_s, outcome);
            outcome.reason = if run.halt.is_some() { Reason::Stopped } else { Reason::ResourceDown };
            if outcome.succeeded || outcome.resource != resource || outcome.finish_s != now_s {
                let (task, resource) = (run.describe(outcome.task), run.describe_resource(resource));
                run.blame(
                    Kind::Dispatcher,
                    format!("did not report {task} as failing now on cancelled {resource}"),
                );
                return Vec::new();
            }
        }
        // A dispatcher that reports nothing under way was getting its first task ready, and perhaps never will,
        // unless that task's turn has only just come.
        let is_stalled = run.halt.is_none()
            && !self.just_freed.contains_key(&resource)
            && outcomes.iter().all(|o| !o.began && o.start_s.is_none());
        outcomes.iter_mut().take(1).for_each(|first| first.began |= is_stalled);
        outcomes
            .iter_mut()
            .for_each(|outcome| outcome.began &= !self.just_assigned.contains_key(&outcome.task));
        outcomes.sort_unstable_by_key(|outcome| outcome.task);
        // On shared cores no task waits for its turn, so each has had the up time that it will ever get.
        let shares_cores = inner.shares_cores();
        let why = |outcome: &Outcome| {
            let had_its_chance = shares_cores || (is_stalled && outcome.began);
            match !had_its_chance && self.started_late(outcome, run) {
                true => FailureCause::LateStart,
                false if is_breakdown => FailureCause::ShortUpTime,
                false => FailureCause::Listed,
            }
        };
        outcomes.iter().map(|outcome| (*outcome, why(outcome))).collect()
    }

    /// Whether a cancelled task lacked time only because the up time that ends now was not all its own.
    fn started_late(
        &self,
        &Outcome { task, resource, run_time_s, finish_s, .. }: &Outcome,
        run: &Shared,
    ) -> bool {
        run.tasks.state(task) == TaskState::Assigned && {
            let from_s =
                self.up_since_s.get(resource.index()).max(run.recorder.tally.ready_s(task, &run.view));
            let run_s = run.instance.true_run_time(task, resource);
            let needs_s = run.view.transfer_time(task, resource) + run.view.energy(resource).wake_s + run_s;
            run_time_s <= run_s && from_s + needs_s <= finish_s + rounding_error(finish_s)
        }
    }

    /// Checks an outcome and records it; `why` applies if it is a failure. False if it made no sense.
    #[inline(always)]
    pub fn end(&mut self, outcome: &Outcome, why: FailureCause, run: &mut Shared) -> bool {
        let (task, resource) = (outcome.task, outcome.resource);
        if !run.tasks.record(task).is_some_and(|r| r.state == TaskState::Assigned && r.resource == resource) {
            return refuse(outcome, "where it was not assigned", run);
        }
        let submit_s = run.instance.workload().task(task).submit_s;
        let is_in_order = |start_s| submit_s <= start_s && start_s <= outcome.finish_s;
        if !(outcome.start_s.map_or(!outcome.succeeded, is_in_order) && outcome.run_time_s >= 0.0) {
            return refuse(outcome, "without a start between its arrival and its end", run);
        }
        let record =
            run.tasks.set(task, if outcome.succeeded { TaskState::Completed } else { TaskState::Retrying });
        if why == FailureCause::Own && is_just_before(outcome.finish_s, self.next_fault_s) {
            cold_path();
            self.just_freed.insert(resource, outcome.finish_s);
        }
        if outcome.began {
            record.end_attempt(outcome);
            run.recorder.attempt(outcome, &run.instance, &run.monitor, || run.view.take_transfer(outcome));
        } else {
            cold_path();
            run.view.take_transfer(outcome);
            record.resource = self.retries.last_resource(task);
        }
        if run.view.keeps_nodes() {
            run.recorder.left_nodes(outcome, run.view.leave_nodes(task, resource), &run.view);
        }
        run.view.unassign(task, resource);
        run.changed = true;
        run.progress.made();
        run.observe(|| Step::Ended(*outcome));
        if !outcome.succeeded {
            cold_path();
            let attempts = run.tasks.record(task).map_or(0, TaskRecord::attempts);
            if run.halt.is_some() || self.retries.allow_another(outcome, attempts, why) {
                self.to_look_up.push(task);
            } else {
                run.abandon(task, Loss::OutOfRetries);
            }
        }
        self.review_backlog(resource, run);
        true
    }

    pub fn review_after_timer(&mut self, resource: ResourceId, run: &mut Shared) {
        if self.review_s.get(resource.index()) == run.view.now() {
            self.review_s.set(resource.index(), 0.0);
            self.review_backlog(resource, run);
            run.changed |= run.monitor.is_open(resource);
        }
    }

    pub fn review_after_arrival(&mut self, resource: ResourceId, run: &mut Shared) {
        if !run.monitor.is_open(resource) {
            self.review_backlog(resource, run);
            run.changed |= run.monitor.is_open(resource);
        }
    }

    #[inline]
    fn review_backlog(&mut self, resource: ResourceId, run: &mut Shared) {
        if run.scheduler.limits_resources() && run.view.is_up(resource) {
            self.note_whether_full(resource, run);
        }
    }

    #[cold]
    fn note_whether_full(&mut self, resource: ResourceId, run: &mut Shared) {
        let (scheduler, free) = (&run.scheduler, run.view.free(resource));
        let at_limit = scheduler.backlog.and_then(|limit| {
            let backlog = self.dispatcher.get_mut().inner.backlog(resource, &run.view);
            (backlog.tasks >= *limit && run.view.load(resource).tasks > 0).then_some(backlog)
        });
        let is_held_back = scheduler.hold_back == Some(true) && free.max(Room::ONE_CORE) != free;
        run.monitor.set_full(resource, at_limit.is_some() || is_held_back);
        if let Some(review_s) = at_limit.and_then(|backlog| backlog.review_s).map(|s| s.max(run.view.now()))
            && (review_s != self.review_s.get(resource.index()) || review_s == 0.0)
        {
            self.review_s.set(resource.index(), review_s);
            run.timers.push(review_s, Timer::Review(resource));
        }
    }
}

#[inline]
fn is_just_before(time_s: f64, fault_s: f64) -> bool {
    fault_s < f64::INFINITY && fault_s <= time_s + rounding_error(time_s)
}

/// Puts back to `now_s` the times of an outcome that lie past it by rounding alone.
pub(super) fn round_to(now_s: f64, outcome: &mut Outcome) {
    // The error is added as it is for the dispatcher's deadline, since a difference would round another way.
    let error_s = rounding_error(now_s);
    let round = |time_s: f64, to_s: f64| {
        if (to_s - error_s..=to_s + error_s).contains(&time_s) { to_s } else { time_s }
    };
    outcome.start_s = outcome.start_s.map(|start_s| start_s.min(round(start_s, now_s)));
    outcome.finish_s = round(outcome.finish_s, now_s);
    outcome.run_time_s = outcome.run_time_s.max(round(outcome.run_time_s, 0.0));
}

#[cold]
fn refuse(outcome: &Outcome, fault: &str, run: &mut Shared) -> bool {
    let (task, resource) = (run.describe(outcome.task), run.describe_resource(outcome.resource));
    run.blame(Kind::Dispatcher, format!("ended {task} on {resource}, {fault}"));
    false
}
