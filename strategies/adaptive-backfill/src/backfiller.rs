//! The strategy, and all that it keeps between rounds.

use formic_baselines::FreeCores;
use formic_core::prelude::*;
use rustc_hash::FxHashMap;

use crate::depth::Depth;
use crate::job::Job;
use crate::pass::{Pass, State};
use crate::predictor::Predictor;

/// Backfills for a low mean bounded slowdown. It learns from each user's past runs which tasks are short and
/// favours those, but aims to keep the longest wait near that of `easy-backfill`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AdaptiveBackfill {
    /// For how long a task may be passed, as a multiple of the longest wait so far. With 0, the first task of the
    /// queue always holds the reservation. Above 1, the longest wait can feed on itself.
    pub wait_factor: NonNegative,
}

impl Default for AdaptiveBackfill {
    fn default() -> Self {
        Self { wait_factor: NonNegative::new(1.0) }
    }
}

struct Backfiller {
    wait_factor: f64,
    whole: Room,
    predictor: Predictor,
    jobs: FxHashMap<TaskId, Job>,
    /// The tasks that this round has been offered and has not started, in queue order.
    offered: Vec<Job>,
    state: State,
    depth: Depth,
    longest_wait_s: f64,
    /// The last wake-up that was asked for.
    wake_s: f64,
}

impl Backfiller {
    fn new(config: &AdaptiveBackfill, context: &mut Context) -> Self {
        Self {
            wait_factor: *config.wait_factor,
            whole: context.total_room(),
            predictor: Predictor::default(),
            jobs: FxHashMap::default(),
            offered: Vec::new(),
            state: State { free: FreeCores::new(context), graces: FxHashMap::default() },
            depth: Depth::default(),
            longest_wait_s: 0.0,
            wake_s: f64::NEG_INFINITY,
        }
    }

    fn next_job(&mut self, round: &mut Round) -> Option<Job> {
        let task = round.next_task()?;
        let job = self.jobs.entry(task).or_insert_with(|| {
            let resource = round.candidates(task)[0];
            let share = round.room_on(task, resource).dominant_share(self.whole);
            Job::new(task, round.run_time(task, resource), share, &mut self.predictor, round)
        });
        job.update(&self.predictor);
        self.longest_wait_s = self.longest_wait_s.max(round.now() - job.since_s);
        Some(*job)
    }
}

impl AllocationStrategy for Backfiller {
    fn allocate(&mut self, round: &mut Round) {
        let limit = self.depth.limit(round.waiting(), self.longest_wait_s, round.now());
        let (depth, wake_s) = limit.unwrap_or((usize::MAX, f64::INFINITY));
        self.offered.clear();
        // Goes on into a long queue for as long as most of what it sees starts.
        loop {
            while self.offered.len() < depth
                && let Some(job) = self.next_job(round)
            {
                self.offered.push(job);
            }
            let has_more = self.offered.len() == depth;
            Pass::run(&mut self.offered, &mut self.state, self.wait_factor * self.longest_wait_s, round);
            if !has_more || self.offered.len() > depth / 2 {
                break;
            }
        }
        if wake_s.is_finite() && (self.wake_s <= round.now() || wake_s < self.wake_s) {
            round.wake_at(wake_s);
            self.wake_s = wake_s;
        }
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        self.state.free.follow(event, context);
        let (Event::Ended(Outcome { task, .. }) | Event::Abandoned(task)) = *event else { return };
        // A retry begins a new wait, or the failed run would count towards the limit.
        self.state.graces.remove(&task);
        if let Some(job) = self.jobs.remove(&task)
            && let Event::Ended(Outcome { resource, run_time_s, succeeded: true, .. }) = *event
        {
            self.predictor.learn(job.groups, context.run_time(task, resource), run_time_s);
        }
    }
}

register!(allocation, "adaptive-backfill", AdaptiveBackfill => Backfiller::new);
