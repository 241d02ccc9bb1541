//! One pass over the offered tasks: who starts, who holds the reservation, and who is backfilled.

use formic_baselines::{FreeCores, Reservation};
use formic_core::prelude::*;
use rustc_hash::FxHashMap;

use crate::deadlines::Deadlines;
use crate::job::{Job, Rank};

/// For this share of the limit after an overdue task has come to the front, short ones may still delay it.
const GRACE: f64 = 0.01;
/// The shortness above which a task is short.
const SHORT: f64 = 0.5;
/// How far a task's predicted run time is trusted against a deadline, and against the reservation of a task that is
/// not overdue. The second is above 1 because most runs are shorter than the mean.
const DEADLINE_TRUST: f64 = 0.4;
const RESERVATION_TRUST: f64 = 2.0;

/// What a pass reads and changes.
pub struct State {
    pub free: FreeCores,
    /// The end of each overdue task's [`GRACE`].
    pub graces: FxHashMap<TaskId, f64>,
}

/// Tasks are named by their positions in `jobs`, which is in queue order.
pub struct Pass<'a, 'r> {
    jobs: &'a [Job],
    free: &'a mut FreeCores,
    round: &'a mut Round<'r>,
    deadlines: Deadlines,
    grace_end_s: f64,
    /// Those that fitted when the pass began.
    fitting: Vec<usize>,
    is_started: Vec<bool>,
}

fn fits(task: TaskId, free: &FreeCores, round: &Round) -> bool {
    free.first_fit(task, round, |resource| round.fits_now(task, resource).then(|| Room::ZERO.into()))
        .is_some()
}

/// Their positions. The tasks of a job array follow each other, and the first stands for all.
fn those_that_fit(jobs: &[Job], free: &FreeCores, round: &Round) -> Vec<usize> {
    let mut last = None;
    let fits_too = |&at: &usize| {
        let (task, fields) = (jobs[at].task, round.task(jobs[at].task));
        let needs = (fields.room(), fields.nodes, fields.exclusive, round.candidates(task).id());
        last.take_if(|(known, _)| *known != needs);
        last.get_or_insert_with(|| (needs, fits(task, free, round))).1
    };
    (0..jobs.len()).filter(fits_too).collect()
}

impl Pass<'_, '_> {
    /// Removes from `jobs` those that it starts.
    pub fn run(jobs: &mut Vec<Job>, State { free, graces }: &mut State, limit_s: f64, round: &mut Round) {
        let fitting = those_that_fit(jobs, free, round);
        if fitting.is_empty() {
            return round.rest();
        }
        let (deadlines, is_started) = (Deadlines::new(jobs, limit_s, round.now()), vec![false; jobs.len()]);
        let grace_end_s = match deadlines.overdue {
            0 => f64::NEG_INFINITY,
            _ => *graces.entry(jobs[0].task).or_insert(round.now() + GRACE * limit_s),
        };
        let mut pass = Pass { jobs, free, round, deadlines, grace_end_s, fitting, is_started };
        if pass.deadlines.overdue > 0 {
            pass.start_short();
        }
        if let Some(blocked) = pass.start_overdue().or_else(|| pass.start_best()) {
            pass.backfill(blocked);
        }
        let mut is_started = pass.is_started.into_iter();
        jobs.retain(|_| is_started.next() == Some(false));
    }

    /// Lets short tasks go before the overdue ones, which that delays little.
    fn start_short(&mut self) {
        let is_short = |&at: &usize| {
            at > 0 && self.jobs[at].priority >= self.jobs[0].priority && self.jobs[at].shortness > SHORT
        };
        let rank = |at: usize| self.jobs[at].backfill_rank(self.round.now());
        for at in self.ranked(self.fitting.iter().copied().filter(is_short), rank) {
            self.try_to_start(at, "is short, and passes the overdue tasks", |task, resource, round| {
                round.placement_now(task, resource)
            });
        }
    }

    /// Starts tasks in queue order up to the last that is overdue, and returns the first that has to wait.
    fn start_overdue(&mut self) -> Option<usize> {
        (0..self.deadlines.overdue).find(|&at| {
            !self.is_started[at]
                && !self.try_to_start(at, "starts in queue order", |task, resource, round| {
                    round.placement_now(task, resource)
                })
        })
    }

    /// Starts tasks by their scores, and returns the first that has to wait for want of room.
    fn start_best(&mut self) -> Option<usize> {
        let rank =
            |at: usize| self.jobs[at].lead_rank(self.fitting.binary_search(&at).is_ok(), self.round.now());
        for at in self.ranked(0..self.jobs.len(), rank) {
            if !fits(self.jobs[at].task, self.free, self.round) {
                return Some(at);
            }
            self.try_to_start(at, "has the best score", |task, resource, round| {
                round.placement_now(task, resource)
            });
        }
        None
    }

    fn backfill(&mut self, blocked: usize) {
        let (blocked, is_overdue) = (self.jobs[blocked].task, blocked < self.deadlines.overdue);
        // Worked out only once some task fits, which is before anything is assigned.
        let mut reservation: Option<Option<Reservation>> = None;
        // Overdue tasks go first and in queue order, or the long ones among them would starve.
        let rank = |at: usize| match at < self.deadlines.overdue {
            true => self.jobs[at].overdue_rank(),
            false => self.jobs[at].backfill_rank(self.round.now()),
        };
        for at in self.ranked(self.fitting.iter().copied(), rank) {
            let (job, mut after) = (self.jobs[at], None);
            let is_started = self.try_to_start(at, "is backfilled", |task, resource, round| {
                after = reservation.get_or_insert_with(|| Reservation::new(blocked, round)).clone();
                let Some(reserved) = &mut after else { return round.placement_now(task, resource) };
                reserved.admit(task, resource, round).or_else(|| {
                    let should_end =
                        !is_overdue && job.finish_s(RESERVATION_TRUST, resource, round) < reserved.at_s();
                    should_end.then(|| round.placement_now(task, resource))?
                })
            });
            if is_started {
                reservation = Some(after);
            }
        }
        if let Some(Some(reserved)) = reservation {
            self.round.note(blocked, || format!("holds the reservation, for {} s", reserved.at_s()));
        }
    }

    /// Starts a task where `place` finds it a place, unless that harms a deadline.
    fn try_to_start(
        &mut self,
        at: usize,
        why: &str,
        mut place: impl FnMut(TaskId, ResourceId, &Round) -> Option<Placement>,
    ) -> bool {
        let (job, round) = (&self.jobs[at], &*self.round);
        let place = self.free.first_fit(job.task, round, |resource| {
            round.fits_now(job.task, resource).then_some(())?;
            place(job.task, resource, round).filter(|placement| {
                let finish_s = job.finish_s(DEADLINE_TRUST, resource, round);
                (job.shortness > SHORT && finish_s <= self.grace_end_s)
                    || self.deadlines.allow(at, job.shortness, (resource, placement), finish_s, round)
            })
        });
        let Some(place) = place else { return false };
        round.note(job.task, || format!("{why}; its predicted run time is {:.0} s", job.prediction.run_s));
        self.deadlines.note_start(at, place.0);
        self.free.assign(job.task, place, self.round);
        self.is_started[at] = true;
        true
    }

    /// Those of `positions` that still wait, best first, and on a tie in queue order.
    fn ranked(&self, positions: impl Iterator<Item = usize>, rank: impl Fn(usize) -> Rank) -> Vec<usize> {
        let mut waiting: Vec<_> = positions.filter(|&at| !self.is_started[at]).collect();
        waiting.sort_by_cached_key(|&at| rank(at));
        waiting
    }
}
