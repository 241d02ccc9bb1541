//! What is known of an unfinished task, and how it ranks.

use std::cmp::Reverse;

use formic_core::prelude::*;
use libm::{log, pow};

use crate::predictor::{BOUND_S, Groups, Prediction, Predictor};

/// A score is the sum of the logarithms of these figures, each times its factor.
struct Factors {
    weight: f64,
    estimate: f64,
    share: f64,
    wait: f64,
}

/// Wide tasks lead, since narrow ones can be backfilled.
const LEAD: Factors = Factors { weight: 0.5, estimate: -1.0, share: 0.6, wait: 0.8 };
const BACKFILL: Factors = Factors { weight: 1.0, estimate: -0.35, share: 0.35, wait: 0.4 };
/// Added to the lead score of a task that fits at once.
const FITS: f64 = 3.0;
/// How sharply shortness falls with the predicted run time.
const STEEPNESS: f64 = 1.5;

/// Lowest first.
pub type Rank = (Reverse<i64>, Reverse<Score>);

#[derive(Clone, Copy)]
pub struct Job {
    pub task: TaskId,
    pub priority: i64,
    /// When it was first offered for this attempt.
    pub since_s: f64,
    /// On its first candidate.
    pub estimate_s: f64,
    /// Its dominant share of the grid.
    pub share: f64,
    pub groups: Groups,
    pub prediction: Prediction,
    /// Near 1 if it is predicted to be far shorter than most tasks, and near 0 if far longer.
    pub shortness: f64,
    version: u32,
    /// The two scores, without the term for waiting.
    scores: [f64; 2],
}

impl Job {
    pub fn new(task: TaskId, estimate_s: f64, share: f64, predictor: &mut Predictor, view: &View) -> Self {
        let fields = view.task(task);
        let mut job = Self {
            task,
            priority: fields.priority,
            since_s: view.now(),
            estimate_s,
            share,
            groups: predictor.groups(&fields, estimate_s),
            prediction: Prediction::default(),
            shortness: 0.0,
            version: u32::MAX,
            scores: [0.0; 2],
        };
        predictor.note_arrival(job.groups, estimate_s);
        job.update(predictor);
        job
    }

    pub fn update(&mut self, predictor: &Predictor) {
        let version = predictor.version(self.groups);
        if std::mem::replace(&mut self.version, version) != version {
            self.prediction = predictor.predict(self.groups, self.estimate_s);
            let length = self.prediction.run_s.max(BOUND_S) / predictor.typical_run_s();
            self.shortness = 1.0 / (1.0 + pow(length, STEEPNESS));
            let [weight, estimate, share] =
                [self.prediction.weight, self.estimate_s.max(BOUND_S), self.share].map(log);
            self.scores =
                [LEAD, BACKFILL].map(|by| by.weight * weight + by.estimate * estimate + by.share * share);
        }
    }

    /// When it would end on `resource`: by its estimate if `trust` is 0, and by its prediction if it is 1.
    pub fn finish_s(&self, trust: f64, resource: ResourceId, round: &Round) -> f64 {
        let share =
            if self.estimate_s > 0.0 { pow(self.prediction.run_s / self.estimate_s, trust) } else { 1.0 };
        round.finish_time(self.task, resource) - (1.0 - share) * round.run_time(self.task, resource)
    }

    /// For starting first, or else holding the reservation.
    pub fn lead_rank(&self, fits: bool, now_s: f64) -> Rank {
        self.rank(self.scores[0] + if fits { FITS } else { 0.0 }, LEAD, now_s)
    }

    pub fn backfill_rank(&self, now_s: f64) -> Rank {
        self.rank(self.scores[1], BACKFILL, now_s)
    }

    /// Before all others of its priority.
    pub fn overdue_rank(&self) -> Rank {
        (Reverse(self.priority), Reverse(Score(f64::INFINITY)))
    }

    fn rank(&self, score: f64, by: Factors, now_s: f64) -> Rank {
        (Reverse(self.priority), Reverse(Score(score + by.wait * log(now_s - self.since_s + BOUND_S))))
    }
}
