//! Which tasks a digest looks at.

use formic_core::host::TaskSample;
use formic_core::model::Instance;

/// How many tasks of equal size give a steady picture of a schedule.
const STEADY_TASKS: f64 = 20_000.0;

/// At most `limit` rising positions under `len`, one from each of equal stretches. The place within a
/// stretch varies, so that a pattern that repeats in the input is not always met at the same point.
pub fn spread(len: usize, limit: usize) -> impl Iterator<Item = usize> + Clone {
    let count = len.min(limit);
    (0..count).map(move |stretch| {
        let (from, to) = (stretch * len / count, (stretch + 1) * len / count);
        let fraction = u64::from((stretch as u32).wrapping_mul(0x9e37_79b9));
        from + ((fraction * (to - from) as u64) >> 32) as usize
    })
}

/// The tasks that stand for all over time. Where a few hold most of the work, as in logs, it takes more:
/// the variance of a sum grows with the mean square of its terms. Every task is looked at, since those few are
/// just what a probe would miss.
pub fn for_schedule(instance: &Instance) -> TaskSample {
    let (workload, count) = (instance.workload(), instance.tasks().len());
    // The chain that sets the makespan may pass through any task.
    if workload.graph().is_some() {
        return TaskSample::ALL;
    }
    let (mut sum, mut squares) = (0.0, 0.0);
    for task in instance.tasks() {
        let size = workload.work_mi(task) * f64::from(workload.task(task).cores);
        (sum, squares) = (sum + size, squares + size * size);
    }
    TaskSample::of_share(STEADY_TASKS * (squares / (sum * sum)).max(1.0 / count as f64))
}
