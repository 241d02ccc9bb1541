//! The search for run times that come from a matrix, where a machine's load is the sum of its tasks.

mod annealing;
mod chain;
mod prices;
mod times;

use formic_core::Rng;
use formic_core::search::between;

use crate::budget::meets;
use annealing::Annealing;
use prices::Prices;
pub use times::Matrix;

/// The range of a cycle's steps for each machine. Short cycles suit some matrices and long ones others.
const CYCLE_STEPS: [f64; 2] = [3e4, 3e5];
/// The first cycles are short: their job is a record from which to judge the scale of the problem.
const WARM_UP_CYCLES: u64 = 4;
/// No cycle takes more than one part in this many of the steps.
const FEWEST_CYCLES: u64 = 12;

impl Matrix {
    /// A machine for each task such that all end before `to_beat`, if `steps` suffice to find one.
    /// No schedule ends before `bound`.
    pub fn search(&self, to_beat: f64, bound: f64, steps: u64, rng: &mut Rng) -> Option<Vec<usize>> {
        let mut prices = Prices::new(self, to_beat, rng);
        let mut annealing = Annealing::new(self, prices.homes.clone(), to_beat);
        let mut cycle = 0;
        while annealing.steps < steps && !meets(annealing.record, prices.bound.max(bound)) {
            // A better record rules out more long tasks, which the relaxation would otherwise split.
            if cycle == 2 * WARM_UP_CYCLES && prices.longest >= annealing.record {
                prices = Prices::new(self, annealing.record, rng);
            }
            let length = (between(CYCLE_STEPS, rng.unit()) * self.machines() as f64) as u64;
            let length = length.min(steps / FEWEST_CYCLES) / if cycle < WARM_UP_CYCLES { 4 } else { 1 };
            annealing.anneal(&prices, length.min(steps - annealing.steps), rng);
            cycle += 1;
        }
        annealing.record_homes
    }
}
