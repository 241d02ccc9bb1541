//! Tasks waiting and running over time.

use formic_core::Task;
use serde::{Deserialize, Serialize};

use super::Sampled;

const TIME_STEPS: usize = 100;

/// How many of the tasks that were to complete were under way, or how many GPUs they asked for, on average over a step of time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// The middle of the step.
    pub time_s: f64,
    /// Tasks that had arrived and not begun their last attempt.
    pub waiting: f64,
    /// Tasks in their last attempt.
    pub running: f64,
}

/// The GPUs of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GpuUse {
    /// Those of all resources.
    pub total: f64,
    /// Those that waiting and running tasks asked for.
    pub activity: Vec<Activity>,
}

/// Each task of the `sample` counts by its `weight`.
pub(super) fn of(sample: impl Iterator<Item = Sampled>, weight: impl Fn(&Task) -> f64) -> Vec<Activity> {
    let times =
        |(task, span): Sampled| span.map(|(start, finish)| ([task.submit_s, start, finish], weight(&task)));
    let completed = Vec::from_iter(sample.filter_map(times));
    // A workflow's tasks are not ready in their order.
    let spans = completed.iter().map(|(times, _)| (times[0], times[2]));
    let Some((first_s, last_s)) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
        return Vec::new();
    };
    let step_s = (last_s - first_s) / TIME_STEPS as f64;
    // How each step's mean of the tasks that have arrived, started and finished differs from the step before.
    let mut changes = [[0.0; 3]; TIME_STEPS + 2];
    for (times, weight) in completed {
        for (event, time_s) in times.into_iter().enumerate() {
            let steps = if step_s > 0.0 { ((time_s - first_s) / step_s).min(TIME_STEPS as f64) } else { 0.0 };
            let (step, part) = (steps as usize, steps - (steps as usize) as f64);
            changes[step][event] += weight * (1.0 - part);
            changes[step + 1][event] += weight * part;
        }
    }
    let (mut waiting, mut running) = (0.0_f64, 0.0_f64);
    let steps = changes[..TIME_STEPS].iter().enumerate().map(|(step, [arrived, started, finished])| {
        waiting += arrived - started;
        running += started - finished;
        Activity {
            time_s: first_s + (step as f64 + 0.5) * step_s,
            waiting: waiting.max(0.0),
            running: running.max(0.0),
        }
    });
    steps.collect()
}
