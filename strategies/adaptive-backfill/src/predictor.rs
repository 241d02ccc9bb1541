//! What past runs say about a task's true length.

use formic_core::prelude::*;
use rustc_hash::FxHashMap;

/// Bounded slowdown counts a shorter run as this long.
pub const BOUND_S: f64 = 10.0;
/// How much a run still counts after the next one of its group, from the widest group to the narrowest.
const DECAY: [f64; 4] = [0.99, 0.75, 0.75, 0.75];
/// Within a group, the wider group's prediction counts as this many runs.
const PRIOR_RUNS: f64 = 0.75;

/// What a second of waiting adds to the bounded slowdown of a run of this length, scaled to at most 1.
fn weight(run_s: f64) -> f64 {
    BOUND_S / run_s.max(BOUND_S)
}

/// Tasks that are alike in some way.
#[derive(PartialEq, Eq, Hash)]
enum Group {
    /// Estimates within a factor of two.
    Length(i32),
    User(Option<UserId>),
    UserAndEstimate(Option<UserId>, u64),
    UserEstimateAndCores(Option<UserId>, u64, u32),
}

/// A task's groups, widest first.
#[derive(Clone, Copy)]
pub struct Groups([u32; 4]);

/// Decayed sums over the runs of a group.
#[derive(Clone, Copy, Default)]
struct Sums {
    runs: f64,
    /// The true weight less that of the estimate.
    extra_weight: f64,
    /// The share of the estimate that was not needed.
    unused: f64,
    updates: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Prediction {
    /// The expected [`weight`]. A small chance of a crash makes up most of it.
    pub weight: f64,
    /// The expected run time. It is the estimate for as long as all estimates have been true.
    pub run_s: f64,
}

#[derive(Default)]
pub struct Predictor {
    positions: FxHashMap<Group, u32>,
    sums: Vec<Sums>,
    arrivals: f64,
    /// Of the run times that were predicted on arrival.
    sum_of_logs: f64,
}

impl Predictor {
    pub fn groups(&mut self, task: &Task, estimate_s: f64) -> Groups {
        let (user, estimate) = (task.user, task.estimate_mi.to_bits());
        let groups = [
            Group::Length(libm::ilogb(estimate_s)),
            Group::User(user),
            Group::UserAndEstimate(user, estimate),
            Group::UserEstimateAndCores(user, estimate, task.cores),
        ];
        Groups(groups.map(|group| {
            *self.positions.entry(group).or_insert_with(|| {
                self.sums.push(Sums::default());
                self.sums.len() as u32 - 1
            })
        }))
    }

    /// The number of the user's runs so far. A prediction is worth renewing only when it has grown.
    pub fn version(&self, groups: Groups) -> u32 {
        self.sums[groups.0[1] as usize].updates
    }

    pub fn predict(&self, groups: Groups, estimate_s: f64) -> Prediction {
        let (mut extra_weight, mut unused) = (0.0, 0.0);
        for sums in groups.0.map(|group| &self.sums[group as usize]) {
            extra_weight = (sums.extra_weight + PRIOR_RUNS * extra_weight) / (sums.runs + PRIOR_RUNS);
            unused = (sums.unused + PRIOR_RUNS * unused) / (sums.runs + PRIOR_RUNS);
        }
        Prediction { weight: weight(estimate_s) + extra_weight, run_s: estimate_s * (1.0 - unused) }
    }

    pub fn note_arrival(&mut self, groups: Groups, estimate_s: f64) {
        self.arrivals += 1.0;
        self.sum_of_logs += libm::log(self.predict(groups, estimate_s).run_s.max(BOUND_S));
    }

    /// The geometric mean of the run times that were predicted on arrival.
    pub fn typical_run_s(&self) -> f64 {
        libm::exp(self.sum_of_logs / self.arrivals)
    }

    pub fn learn(&mut self, groups: Groups, estimate_s: f64, run_s: f64) {
        let (extra_weight, unused) = match run_s < estimate_s {
            true => (weight(run_s) - weight(estimate_s), 1.0 - run_s / estimate_s),
            false => (0.0, 0.0),
        };
        for (group, decay) in groups.0.into_iter().zip(DECAY) {
            let sums = &mut self.sums[group as usize];
            *sums = Sums {
                runs: sums.runs * decay + 1.0,
                extra_weight: sums.extra_weight * decay + extra_weight,
                unused: sums.unused * decay + unused,
                updates: sums.updates + 1,
            };
        }
    }
}
