//! The stages of the search, and their shares of its steps.

use formic_core::prelude::*;

use crate::judge::Judge;
use crate::lanes::{Annealer, Model};
use crate::{mapping, refine};

/// Short searches that each begin this far along the cooling. Below 0 is hotter than a long search ever gets.
const PROBES: [f64; 6] = [0.0, -0.2, -0.4, 0.0, -0.3, -0.7];
const PROBE_SHARE: f64 = 0.05;
/// The long search and the last polish: their shares, and the stretches of the cooling that they cover.
const FINISH: [(f64, [f64; 2]); 2] = [(0.65, [0.2, 1.1]), (0.05, [0.9, 1.6])];
/// The model is trusted if a replay comes within this fraction of what it has promised.
const TRUST: f64 = 0.002;
/// Where transfers meet, the model is tried with all of them taking this many times as long.
const STRETCHES: [f64; 5] = [2.0, 4.0, 8.0, 16.0, 64.0];

/// Gives `judge` better schedules, for about this many `steps`.
pub fn improve(judge: &mut Judge, steps: u64, rng: &mut Rng) {
    if judge.is_content() {
        return;
    }
    let Some(mut model) = Model::new(judge.empty, judge.now_s, steps / 4) else {
        return refine::anneal(judge, steps, rng);
    };
    let mut search = LaneSearch { judge, rng, steps, steps_left: steps - model.cost() };
    if search.anneal(&model, PROBE_SHARE, [PROBES[0], 1.1]) {
        PROBES[1..].iter().for_each(|&from| _ = search.anneal(&model, PROBE_SHARE, [from, 1.1]));
        FINISH.iter().for_each(|&(share, cooling)| _ = search.anneal(&model, share, cooling));
        return;
    }
    for stretch in STRETCHES.into_iter().filter(|_| search.judge.replay.may_differ()).collect::<Vec<_>>() {
        model.stretch_transfers(stretch);
        search.anneal(&model, PROBE_SHARE / 2.0, [0.0, 1.1]);
    }
    refine::anneal(search.judge, search.steps_left, search.rng);
}

struct LaneSearch<'j, 's, 'a> {
    judge: &'j mut Judge<'s, 'a>,
    rng: &'j mut Rng,
    steps: u64,
    steps_left: u64,
}

impl LaneSearch<'_, '_, '_> {
    /// Anneals from the best schedule. Says whether `model` has foreseen the makespan of what it found.
    fn anneal(&mut self, model: &Model, share: f64, cooling: [f64; 2]) -> bool {
        if self.judge.is_content() {
            return true;
        }
        let steps = self.steps_left.min((self.steps as f64 * share) as u64);
        self.steps_left -= steps;
        let (found, promised_s) =
            Annealer::new(model, &mapping::of(&self.judge.best)).run(steps, cooling, self.rng);
        let (makespan_s, _) = self.judge.consider(mapping::book(self.judge.empty, &found, true));
        (makespan_s - promised_s).abs() <= TRUST * promised_s
    }
}
