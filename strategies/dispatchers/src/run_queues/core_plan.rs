//! The plan of a resource on which only cores can run short and no task has overtaken another.
//!
//! It gives the forecasts of the general [`Plan`], and is far quicker to extend and to redo.

use std::collections::VecDeque;

use formic_core::collections::later;
use formic_core::prelude::*;

use super::core_times::{CoreTimes, Job};
use super::plans::expected_end;
use super::queue::{Queues, Waiting};
use super::started::Started;

/// Each task costs time for each core, so beyond this many the general plan is quicker.
const MAX_CORES: u32 = 512;

#[derive(Default)]
pub(super) struct CorePlan {
    times: CoreTimes,
    state: State,
    /// Whether a task has started that does not end as expected. That decides what is kept, and changes no forecast.
    has_surprises: bool,
    /// Only surprises make it redo the times, so only then is this kept.
    tasks: Option<Box<Tasks>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Stale,
    Current,
    /// The resource has had a task that needs the general plan.
    Unsuitable,
}

/// All that the times follow from, in flat arrays.
struct Tasks {
    /// The expected end on each busy core, earliest first.
    running: Vec<f64>,
    waiting: VecDeque<Job>,
    checked_s: f64,
}

impl CorePlan {
    /// The times after all that is assigned, or `None` if it takes the general plan to tell.
    #[inline]
    pub fn times(&mut self, state: &Queues, resource: ResourceId, view: &View) -> Option<&CoreTimes> {
        self.allow_for_overruns(view.now());
        if self.state == State::Stale && self.redo(state, resource, view).is_none() {
            self.give_up();
        }
        self.current()
    }

    /// The same if they need no work.
    #[inline]
    pub fn current(&self) -> Option<&CoreTimes> {
        (self.state == State::Current).then_some(&self.times)
    }

    /// Whether it may have times at all.
    #[inline]
    pub fn is_suitable(&self) -> bool {
        self.state != State::Unsuitable
    }

    /// Whether the times hold however many tasks start and end.
    #[inline]
    pub fn is_certain(&self) -> bool {
        self.state == State::Current && !self.has_surprises
    }

    /// Until then nothing can overrun.
    #[inline]
    pub fn first_end_s(&self) -> f64 {
        self.tasks.as_ref().and_then(|tasks| tasks.running.first().copied()).unwrap_or(f64::INFINITY)
    }

    pub fn give_up(&mut self) {
        (self.state, self.tasks) = (State::Unsuitable, None);
    }

    /// A task that overruns is expected to end now, so what waits behind it moves with the clock.
    #[inline]
    fn allow_for_overruns(&mut self, now_s: f64) {
        let overruns = self.first_end_s() < now_s;
        if let Some(tasks) = &mut self.tasks
            && std::mem::replace(&mut tasks.checked_s, now_s) != now_s
            && overruns
        {
            self.state = State::Stale;
        }
    }

    #[inline(never)]
    fn redo(&mut self, state: &Queues, resource: ResourceId, view: &View) -> Option<()> {
        let mut tasks = self.tasks.take().or_else(|| self.read_tasks(state, resource, view))?;
        let from_s = later(view.now(), state.queues[resource].last_start_s);
        self.times.reset(view.resource(resource).cores, &tasks.running, from_s);
        let (first, second) = tasks.waiting.as_slices();
        [first, second].into_iter().for_each(|jobs| self.times.enqueue_all(jobs));
        tasks.checked_s = view.now();
        (self.state, self.tasks) = (State::Current, self.has_surprises.then_some(tasks));
        Some(())
    }

    fn read_tasks(&mut self, state: &Queues, resource: ResourceId, view: &View) -> Option<Box<Tasks>> {
        let (advertised, queue) = (view.resource(resource), &state.queues[resource]);
        if advertised.cores > MAX_CORES
            || state.has_nodes && (advertised.nodes > 1 || view.energy(resource).sleeps())
        {
            return None;
        }
        let mut running = Vec::new();
        for started in state.started.iter(queue.started) {
            let end_s = expected_end(started, view);
            running.extend(std::iter::repeat_n(end_s, width(started.task, resource, view)?));
            self.has_surprises |= end_s != started.finish_s;
        }
        running.sort_unstable_by(f64::total_cmp);
        let waiting = queue.waiting_after(f64::NEG_INFINITY).map(|next| job(next, resource, view));
        Some(Box::new(Tasks { running, waiting: waiting.collect::<Option<_>>()?, checked_s: view.now() }))
    }

    /// Takes note of a task that overtakes no other.
    #[inline]
    pub fn assigned(&mut self, next: Waiting, resource: ResourceId, view: &View) {
        if self.state != State::Current && self.tasks.is_none() {
            return;
        }
        let Some(job) = job(next, resource, view) else { return self.give_up() };
        self.allow_for_overruns(view.now());
        if self.state == State::Current {
            self.times.enqueue(job);
        }
        if let Some(tasks) = &mut self.tasks {
            tasks.waiting.push_back(job);
        }
    }

    #[inline]
    pub fn started(&mut self, started: &Started, grid: &Grid) {
        if let Some(tasks) = &mut self.tasks {
            let job = tasks.waiting.pop_front().expect("a task is assigned before it starts");
            let end_s = started.start_s + job.run_s;
            let position = tasks.running.partition_point(|&other_s| other_s <= end_s);
            tasks.running.splice(position..position, std::iter::repeat_n(end_s, job.cores));
        } else if self.state == State::Current && expected_end(started, grid) != started.finish_s {
            (self.state, self.has_surprises) = (State::Stale, true);
        }
    }

    #[inline]
    pub fn ended(&mut self, ended: &Started, expected_s: f64, grid: &Grid) {
        if let Some(tasks) = &mut self.tasks {
            let position = tasks.running.partition_point(|&other_s| other_s < expected_s);
            tasks.running.drain(position..position + grid.room_on(ended.task, ended.resource).cores as usize);
            if expected_s != ended.finish_s {
                self.state = State::Stale;
            }
        }
    }
}

/// The cores that `task` holds, unless it holds a larger share of something else. Among such tasks, all fits
/// whenever the cores do.
#[inline(always)]
pub(super) fn width(task: TaskId, resource: ResourceId, grid: &Grid) -> Option<usize> {
    let (need, advertised) = (grid.room_on(task, resource), grid.resource(resource));
    let is_in_share = || {
        let whole = advertised.room();
        whole.holds(need) && whole.times(need.cores as u32).holds(need.times(advertised.cores))
    };
    (need == Room::ONE_CORE || is_in_share()).then_some(need.cores as usize)
}

#[inline]
fn job(Waiting { task, ready_s }: Waiting, resource: ResourceId, grid: &Grid) -> Option<Job> {
    Some(Job { ready_s, run_s: grid.run_time(task, resource), cores: width(task, resource, grid)? })
}
