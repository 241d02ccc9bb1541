//! A task as it is put to the resources, with the terms that the state of the grid sets.

use formic_core::collections::later;
use formic_core::prelude::*;

use crate::workload::WorkloadStats;

/// The share of the queue's own flow that counts as arrivals in the toll on links.
const QUEUE_ON_LINKS: f64 = 0.1;
/// The wait that wholly wrong estimates add to a full resource, in gaps between its outcomes.
const DOUBT: f64 = 0.5;
/// The noise at which an overrun counts for half: estimates that are off by about a third.
const HALF_PRECISION_NOISE: f64 = 0.1;
/// The leads that are added for each waiting task per resource, and at most.
const RESERVE_PER_TASK: f64 = 4.0;
const MAX_RESERVE: f64 = 5.0;

pub(crate) struct Request<'a> {
    pub grid: &'a Grid,
    pub task: TaskId,
    pub fields: Task,
    pub room: Room,
    pub run_times: Option<&'a [f64]>,
    pub now_s: f64,
    pub interval_s: f64,
    pub mean_input_mb: f64,
    /// The weight of a wait's square in the toll.
    crowding: f64,
    /// A wait that is over by the next timed round delays no later task.
    toll_free_s: f64,
    /// The weight of the product of a transfer and its wait for the link.
    pub link_crowding: f64,
    /// The wait that wrong estimates add to a full resource, in run times over its cores.
    pub doubt: f64,
    /// How much an overrun says, from 1 if estimates are exact down toward 0.
    pub precision: f64,
    /// The factor by which tasks are sent further ahead than rounds and transfers strictly need. With a
    /// long queue, an idle core costs everyone, and a task bound to the wrong resource loses little.
    /// Where cores are shared there is none, since a task that is sent early starts early.
    pub reserve: f64,
}

impl<'a> Request<'a> {
    /// `noise` is the variance of ln(run time / expected run time).
    #[inline]
    pub fn new(task: TaskId, workload: &WorkloadStats, noise: f64, courtesy: f64, round: &Round<'a>) -> Self {
        let (fields, now_s, waiting) = (round.task(task), round.now(), round.waiting() as f64);
        let vagueness = noise.sqrt().min(1.0);
        let (arrival_rate, queue_rate) = (workload.rate(&fields, now_s), workload.queue_rate(waiting - 1.0));
        // Waiting tasks are like tasks yet to arrive in so far as they cannot be planned for.
        let unforeseen = if workload.exceeds_batch { 1.0 } else { vagueness };
        let reserve = (RESERVE_PER_TASK * waiting / round.resource_count() as f64).min(MAX_RESERVE);
        Self {
            grid: round.grid(),
            task,
            fields,
            room: fields.room(),
            run_times: round.grid().run_time_row(task),
            now_s,
            interval_s: round.interval_s(),
            mean_input_mb: workload.input_mb(),
            crowding: courtesy * arrival_rate.max(queue_rate * unforeseen) * workload.relative_size(&fields),
            link_crowding: courtesy * arrival_rate.max(queue_rate * QUEUE_ON_LINKS),
            toll_free_s: if workload.exceeds_batch { 0.0 } else { round.interval_s() },
            doubt: DOUBT * vagueness * f64::from(fields.cores),
            precision: HALF_PRECISION_NOISE / (HALF_PRECISION_NOISE + noise),
            reserve: if round.shares_cores() { 1.0 } else { 1.0 + (1.0 + vagueness) * reserve },
        }
    }

    /// A wait, and the delay that the task passes on to those that arrive meanwhile.
    #[inline(always)]
    pub fn with_toll(&self, wait_s: f64) -> f64 {
        wait_s * (1.0 + self.crowding * later(wait_s - self.toll_free_s, 0.0))
    }
}
