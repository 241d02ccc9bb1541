//! The best schedule so far, by its replay. This is all that the search knows of the network.

use formic_core::planning::{PerTask, Replay, Schedule};
use formic_core::prelude::*;
use formic_planners::{Cpop, Dls, Heft, Peft};

/// A search ends once it is within this fraction of the longest path.
const CLOSE_ENOUGH: f64 = 1e-6;

/// Makespans count from the start of the round, and over the round's own tasks.
pub struct Judge<'s, 'a> {
    /// The round's schedule, with nothing booked.
    pub empty: &'s Schedule<'a>,
    pub now_s: f64,
    pub replay: Replay,
    pub best: Schedule<'a>,
    pub best_s: f64,
    bound_s: f64,
}

impl<'s, 'a> Judge<'s, 'a> {
    /// Begins with the best of the list rules.
    pub fn new(empty: &'s Schedule<'a>, round: &Round) -> Self {
        let least_s = |task| {
            empty.candidates(task).iter().map(|&on| round.run_time(task, on)).fold(f64::INFINITY, f64::min)
        };
        let bound_s = empty.upward_ranks(least_s, |_| 0.0).values().iter().copied().fold(0.0, f64::max);
        let (now_s, replay) = (round.now(), Replay::new(empty, round));
        let mut judge = Self { empty, now_s, replay, best: empty.clone(), best_s: f64::INFINITY, bound_s };
        for plan in [Heft::plan, Cpop::plan, Peft::plan, Dls::plan] {
            if judge.best_s > bound_s {
                let mut schedule = empty.clone();
                plan(&mut schedule);
                judge.consider(schedule);
            }
        }
        judge
    }

    /// Keeps `schedule` if it is the shortest so far. Gives its makespan, and the times of its tasks.
    pub fn consider(&mut self, schedule: Schedule<'a>) -> (f64, PerTask<Forecast>) {
        let times = self.replay.times(&schedule);
        let makespan_s = times.values().iter().map(|times| times.finish_s - self.now_s).fold(0.0, f64::max);
        if makespan_s < self.best_s || self.best.bookings().is_empty() {
            (self.best, self.best_s) = (schedule, makespan_s);
        }
        (makespan_s, times)
    }

    /// Whether the best is as good as proven to be the shortest.
    pub fn is_content(&self) -> bool {
        self.best_s <= self.bound_s * (1.0 + CLOSE_ENOUGH)
    }

    pub fn into_best(self) -> Schedule<'a> {
        self.best
    }
}
