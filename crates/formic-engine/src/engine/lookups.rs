//! Asking the discovery, keeping its answers, and repeating the lookups that fail.

use std::hint::cold_path;

use formic_core::model::Column;
use formic_core::{Answer, Candidates, Found, Kind, ResourceDiscovery, TaskId};
use rustc_hash::FxHashMap;

use super::retries::DEFAULT_RETRIES;
use super::shared::{Component, Shared, Timer};
use crate::metrics::Loss;
use crate::monitor::{Group, Monitor};
use crate::{Step, TaskState};

/// The wait before a repeated lookup stops doubling after this many failures.
const MAX_DOUBLINGS: u32 = 6;

pub(super) struct Lookups {
    pub discovery: Component<dyn ResourceDiscovery>,
    /// The answers of waiting tasks that were told of only some of their matches.
    partial_answers: FxHashMap<TaskId, Candidates>,
    /// For each task, the last return among its matches when it was looked up. A later one outdates the answer.
    last_returns: Column<u32>,
    failures: Column<Failures>,
}

/// The lookups of one task that have failed since one last found something.
#[derive(Clone, Copy, Default, PartialEq)]
struct Failures {
    all: u32,
    /// Those that count toward giving up.
    misses: u32,
}

impl Lookups {
    pub fn new(discovery: Component<dyn ResourceDiscovery>) -> Self {
        let (partial_answers, last_returns, failures) = Default::default();
        Self { discovery, partial_answers, last_returns, failures }
    }

    /// Gives the seconds until the answer returns, or `None` if the lookup has failed and is taken care of.
    #[inline(always)]
    pub fn look_up(&mut self, task: TaskId, takes_time: bool, run: &mut Shared) -> Option<f64> {
        let mut answer = self.discovery.inner.lookup(task, &mut self.discovery.state.context(&run.view));
        if !(0.0..=f64::MAX).contains(&answer.delay_s) {
            refuse_delay(task, &mut answer, run);
        }
        if !takes_time {
            answer.delay_s = 0.0;
        }
        self.forget(task);
        // While all resources have always been up, "everything" needs no look at the task's matches.
        let is_plain = matches!(answer.found, Found::Everything) && !run.monitor.has_changed();
        let (failed, has_found) =
            if is_plain { (false, true) } else { self.take_in(task, &answer.found, run) };
        run.recorder.tally.count_lookup(&answer, failed);
        let shown = &answer;
        run.observe(move || Step::LookedUp { task, answer: shown.clone(), failed });
        if failed {
            self.repeat_later(task, &answer, run);
        } else if has_found {
            self.failures.reset(task.index());
        }
        (!failed).then_some(answer.delay_s)
    }

    /// Says whether the lookup has missed all the matches that are up, and whether it has found any.
    #[inline(never)]
    fn take_in(&mut self, task: TaskId, found: &Found, run: &mut Shared) -> (bool, bool) {
        let (matches_up, last_return) =
            run.monitor.with_group(task, |group| (group.up_count(), group.last_return()));
        self.last_returns.set(task.index(), last_return);
        let found_up = match found {
            Found::Everything => matches_up,
            Found::These(found) => self.keep(task, found, matches_up, run),
            _ => 0,
        };
        (found_up == 0 && matches_up > 0, found_up > 0)
    }

    /// Checks a listed answer, keeps it unless it says no more than "everything", and counts those up.
    #[cold]
    fn keep(&mut self, task: TaskId, found: &Candidates, matches_up: usize, run: &mut Shared) -> usize {
        let found_up = run.monitor.check_answer(task, found).map(|usable| usable.up_count);
        let found_up = found_up.unwrap_or_else(|stranger| {
            let (resource, task) = (run.describe_resource(stranger), run.describe(task));
            run.blame(Kind::Discovery, format!("found {resource}, which does not match {task}"));
            0
        });
        if 0 < found_up && found_up < matches_up {
            self.partial_answers.insert(task, found.clone());
        }
        found_up
    }

    #[cold]
    fn repeat_later(&mut self, task: TaskId, answer: &Answer, run: &mut Shared) {
        let (scheduler, now_s) = (run.scheduler, run.view.now());
        let Failures { all, mut misses } = self.failures.get(task.index());
        let wait_s = *scheduler.lookup_retry_s * f64::from(1 << all.min(MAX_DOUBLINGS));
        let mut time_s = (now_s + answer.delay_s + wait_s).max(now_s.next_up());
        match answer.found {
            Found::Unavailable { until_s } if run.progress.is_too_long(until_s - now_s) => misses += 1,
            // The wait grows again, so that an outage of any length takes few repeats, but not past its end.
            Found::Unavailable { until_s } if all > DEFAULT_RETRIES => {
                let long_wait_s = wait_s * 2f64.powi((all - DEFAULT_RETRIES).min(1024) as i32);
                time_s = time_s.max(until_s.min(now_s + long_wait_s));
            }
            Found::Unavailable { .. } => {}
            Found::Missed if scheduler.retries.is_none() || scheduler.always_repeats_misses => {}
            _ => misses += 1,
        }
        if misses > scheduler.retries.unwrap_or(DEFAULT_RETRIES) || !time_s.is_finite() {
            return run.abandon(task, Loss::Undiscovered);
        }
        // Repeats that are bound to end are no sign of a run that is stuck.
        if all <= scheduler.retries.unwrap_or(0).max(DEFAULT_RETRIES) {
            run.progress.made();
        }
        run.tasks.set(task, TaskState::LookupFailed);
        self.failures.set(task.index(), Failures { all: all.saturating_add(1), misses });
        run.timers.push(time_s, Timer::Lookup(task));
    }

    /// Drops the answer of a task that no longer waits.
    #[inline]
    pub fn forget(&mut self, task: TaskId) {
        if !self.partial_answers.is_empty() {
            cold_path();
            self.partial_answers.remove(&task);
        }
    }

    #[inline]
    pub fn partial_answer(&self, task: TaskId) -> Option<&Candidates> {
        if self.partial_answers.is_empty() {
            return None;
        }
        cold_path();
        self.partial_answers.get(&task)
    }

    /// The candidates of `task`, if it is plain at a glance that its answer is current and holds any.
    #[inline(always)]
    pub fn plain_candidates(&self, task: TaskId, monitor: &Monitor) -> Option<Candidates> {
        let is_usable = |group: &Group| {
            !monitor.has_changed()
                || group.last_return() == self.last_returns.get(task.index()) && group.has_open()
        };
        match self.partial_answers.is_empty() {
            true => monitor.with_group(
                task,
                #[inline(always)]
                |group| is_usable(group).then(|| group.open().clone()),
            ),
            false => None,
        }
    }

    /// Whether a match can take a task, and either one has come up since the lookup or all that it found are down.
    pub fn is_outdated(&self, task: TaskId, monitor: &Monitor) -> bool {
        let (has_open, last_return) =
            monitor.with_group(task, |group| (group.has_open(), group.last_return()));
        let all_are_down = |found| monitor.check_answer(task, found).is_ok_and(|usable| usable.up_count == 0);
        has_open
            && (last_return != self.last_returns.get(task.index())
                || self.partial_answer(task).is_some_and(all_are_down))
    }

    /// The resources that were found for `task` and can take it now.
    #[inline(always)]
    pub fn candidates(&self, task: TaskId, monitor: &Monitor) -> Candidates {
        match self.partial_answer(task) {
            None => monitor.with_group(task, |group| group.open().clone()),
            Some(found) if monitor.all_are_open() => found.clone(),
            Some(found) => monitor.check_answer(task, found).map(|usable| usable.open).unwrap_or_default(),
        }
    }
}

#[cold]
fn refuse_delay(task: TaskId, answer: &mut Answer, run: &mut Shared) {
    let cause = format!("gave the lookup of {} a delay of {} s", run.describe(task), answer.delay_s);
    run.blame(Kind::Discovery, cause);
    answer.delay_s = 0.0;
}
