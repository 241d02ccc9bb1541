//! When rounds run, and what the present one has offered.

use formic_core::{Candidates, TaskId};

use super::shared::Shared;
use super::ticks::Ticks;
use crate::TaskState::{Assigned, Parked, Queued};
use crate::{Scheduler, Step};

#[derive(Default)]
pub(super) struct Rounds {
    /// Absent if rounds follow events.
    ticks: Option<Ticks>,
    /// The first tick that has not passed.
    next_tick: f64,
    /// How many tasks waited at the end of the last instant, and so through any ticks skipped since.
    waiting: usize,
    batch: usize,
    pub number: u64,
    /// Tasks offered in this round, less those that were assigned before the next was offered.
    pub pending: Vec<TaskId>,
    /// The last of them with its candidates, until an assignment may change those, or it is no longer on offer.
    latest: Option<(TaskId, Candidates)>,
    offered: usize,
    placed: usize,
    /// Whether another round would come to nothing until something happens.
    pub is_resting: bool,
}

impl Rounds {
    pub fn new(scheduler: &Scheduler) -> Self {
        let ticks = (*scheduler.interval_s > 0.0).then(|| Ticks::new(*scheduler.interval_s));
        Self { ticks, batch: scheduler.batch.map_or(usize::MAX, |batch| *batch), ..Self::default() }
    }

    /// When the next timed round is worth stopping for.
    #[inline]
    pub fn next_time(&mut self, run: &Shared) -> f64 {
        let Some(ticks) = self.ticks else { return f64::INFINITY };
        self.waiting = run.tasks.count(Queued) + run.tasks.count(Parked);
        if run.tasks.count(Queued) > 0 && (run.changed || !self.is_resting) {
            ticks.time(self.next_tick).max(run.view.now().next_up())
        } else {
            f64::INFINITY
        }
    }

    /// Whether the allocation strategy is to be called at this instant.
    #[inline]
    pub fn are_due(&mut self, run: &mut Shared) -> bool {
        let is_due = self.ticks.map_or(run.changed, |ticks| self.pass_ticks(ticks, run));
        run.changed &= !is_due;
        if is_due && run.tasks.count(Queued) == 0 {
            run.recorder.tally.count_rounds(1.0, run.tasks.count(Parked));
        }
        is_due && run.tasks.count(Queued) > 0
    }

    /// Counts the rounds that were skipped because they could do nothing, and says if one is due now.
    #[cold]
    fn pass_ticks(&mut self, ticks: Ticks, run: &mut Shared) -> bool {
        let now_s = run.view.now();
        if ticks.time(self.next_tick) > now_s {
            return false;
        }
        let tick = ticks.first_from(now_s);
        run.recorder.tally.count_rounds(tick - self.next_tick, self.waiting);
        let is_due = ticks.time(tick) <= now_s;
        self.next_tick = tick + f64::from(u8::from(is_due));
        is_due
    }

    #[inline]
    pub fn open(&mut self, run: &mut Shared) {
        let waiting = run.tasks.count(Queued) + run.tasks.count(Parked);
        (self.offered, self.placed, self.is_resting) = (0, 0, false);
        self.number += 1;
        run.recorder.tally.count_rounds(1.0, waiting);
        run.observe(|| Step::Round { waiting });
    }

    #[inline]
    pub fn may_offer(&self) -> bool {
        self.offered < self.batch
    }

    #[inline]
    pub fn offer(&mut self, task: TaskId) {
        self.offered += 1;
        self.pending.push(task);
    }

    /// Keeps the candidates of the task that is about to be offered, if they are at hand.
    #[inline(always)]
    pub fn keep_candidates(&mut self, task: TaskId, candidates: Option<Candidates>) {
        self.latest = candidates.map(|candidates| (task, candidates));
    }

    #[inline(always)]
    pub fn kept_candidates(&self, task: TaskId) -> Option<&Candidates> {
        self.latest.as_ref().filter(|latest| latest.0 == task).map(|latest| &latest.1)
    }

    /// Takes note of a task that is no longer on offer.
    #[inline(always)]
    pub fn withdraw(&mut self, task: TaskId) {
        self.pending.pop_if(|last| *last == task);
        self.latest = None;
    }

    /// Ends all offers, and gives what was [`pending`](Self::pending).
    pub fn withdraw_all(&mut self) -> Vec<TaskId> {
        self.latest = None;
        std::mem::take(&mut self.pending)
    }

    #[inline(always)]
    pub fn place(&mut self, task: TaskId) {
        self.placed += 1;
        self.withdraw(task);
    }

    /// Says whether another round follows at once.
    #[inline]
    pub fn close(&mut self, run: &mut Shared) -> bool {
        if self.placed > 0 {
            run.progress.made();
        } else if run.tasks.count(Assigned) == 0 {
            run.progress.round_was_fruitless(self.offered, run.view.now());
        }
        let batch_cut_it_short = self.offered == self.batch && self.placed > 0;
        self.is_resting = (self.is_resting && !batch_cut_it_short) || run.monitor.all_are_full();
        batch_cut_it_short && self.ticks.is_none() && run.tasks.count(Queued) > 0 && run.halt.is_none()
    }
}
