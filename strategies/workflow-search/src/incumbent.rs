//! The best schedule so far, by its replay.

use formic_core::planning::{PerTask, Replay, Schedule};
use formic_core::prelude::*;
use formic_planners::{Cpop, Dls, Heft, Peft};

use crate::graph::Graph;
use crate::mapping;
use crate::refine::{Evaluator, Solution};

/// The steps that booking and replaying cost, for each task, edge and resource, and for each flow.
const STEPS: [usize; 3] = [60, 14, 50];
const STEPS_PER_FLOW: usize = 300;
/// About as many as a replay follows for the placements of earlier rounds.
const MOST_STANDING_FLOWS: usize = 768;
/// A search ends once it is within this fraction of the longest path.
const CLOSE_ENOUGH: f64 = 1e-6;

/// Makespans count from the start of the round, and over the round's own tasks.
pub struct Incumbent<'s, 'a> {
    /// The round's schedule, with nothing booked.
    pub empty: &'s Schedule<'a>,
    pub graph: &'s Graph,
    pub now_s: f64,
    replay: Replay,
    /// The steps of one replay, flows aside.
    pub steps: u64,
    pub best: Schedule<'a>,
    pub best_s: f64,
    bound_s: f64,
}

impl<'s, 'a> Incumbent<'s, 'a> {
    /// Begins with the best of the list rules.
    pub fn new(empty: &'s Schedule<'a>, graph: &'s Graph, round: &Round) -> Self {
        let least_s = |task| {
            empty.candidates(task).iter().map(|&on| round.run_time(task, on)).fold(f64::INFINITY, f64::min)
        };
        let bound_s = empty.upward_ranks(least_s, |_| 0.0).values().iter().copied().fold(0.0, f64::max);
        let (now_s, replay) = (round.now(), Replay::new(empty, round));
        let tasks = graph.tasks.iter().copied().chain(empty.standing().iter().map(|booking| booking.task));
        let sizes = tasks.map(|task| STEPS[0] + STEPS[1] * round.parents(task).len());
        let steps = (sizes.sum::<usize>() + STEPS[2] * round.resource_count()) as u64;
        let mut incumbent =
            Self { empty, graph, steps, now_s, replay, best: empty.clone(), best_s: f64::INFINITY, bound_s };
        for plan in [Heft::plan, Cpop::plan, Peft::plan, Dls::plan] {
            if incumbent.best_s > bound_s {
                let mut schedule = empty.clone();
                plan(&mut schedule);
                incumbent.consider(schedule);
            }
        }
        incumbent
    }

    /// Keeps `schedule` if it is the shortest so far. Gives the times of its tasks.
    pub fn consider(&mut self, schedule: Schedule<'a>) -> PerTask<Forecast> {
        let times = self.replay.times(&schedule);
        let makespan_s = times.values().iter().map(|times| times.finish_s - self.now_s).fold(0.0, f64::max);
        if makespan_s < self.best_s || self.best.bookings().is_empty() {
            (self.best, self.best_s) = (schedule, makespan_s);
        }
        times
    }
}

impl Evaluator for Incumbent<'_, '_> {
    fn evaluate(&mut self, solution: &mut Solution) -> u64 {
        // A schedule's gaps are not where a run's are if transfers meet, but only gaps lead past standing placements.
        let fills_gaps = !self.replay.may_differ() || !self.empty.standing().is_empty();
        let times = self.consider(mapping::book(self.empty, &solution.mapping(self.graph), fills_gaps));
        for (own, real) in solution.times.iter_mut().zip(times.values()) {
            *own = Forecast { start_s: real.start_s - self.now_s, finish_s: real.finish_s - self.now_s };
        }
        if self.empty.grid().network() != Some(NetworkType::MaxMin) {
            return self.steps;
        }
        let flows = (0..).zip(&solution.resources).map(|(task, &on)| {
            self.graph
                .parents
                .of(task)
                .iter()
                .filter(|arc| solution.resources[arc.task as usize] != on)
                .count()
        });
        self.steps
            + (STEPS_PER_FLOW * (flows.sum::<usize>() + self.empty.standing().len().min(MOST_STANDING_FLOWS)))
                as u64
    }

    fn is_content(&self) -> bool {
        self.best_s <= self.bound_s * (1.0 + CLOSE_ENOUGH)
    }
}
