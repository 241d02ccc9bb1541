//! The metrics, worked out again from their definitions.

use std::collections::BTreeMap;

use formic_core::collections::rounding_error;
use formic_core::model::{Instance, ResourceSpec};
use formic_core::{Outcome, Task, TaskId};

use super::dependencies::Dependencies;
use super::needs::Need;
use super::nodes::Bill;
use super::violation::{Violation, at_most, require};
use crate::{History, Metric, Run, TaskState};

pub(super) fn check(
    instance: &Instance,
    run: &Run,
    history: &History,
    dependencies: &Dependencies,
    bill: &Bill,
) -> Result<(), Violation> {
    let figures = counts(instance, run).into_iter().chain(times(instance, history, dependencies));
    let figures = figures.chain(workflows(instance, run, history, dependencies));
    for (metric, expected) in figures.chain(usage(instance, history, bill)) {
        let (expected, reported) =
            (Some(expected).filter(|value| value.is_finite()), run.metrics.get(metric));
        let agree = match (expected, reported) {
            (Some(a), Some(b)) => (a - b).abs() <= 1e-9 * a.abs().max(1.0),
            (a, b) => a == b,
        };
        require!(agree, "`{}` is {reported:?}, but the records give {expected:?}", metric.name());
    }
    if let Some((bound_s, makespan_s)) =
        run.metrics.get(Metric::LowerBound).zip(run.metrics.get(Metric::Makespan))
    {
        let first_submit_s = instance.grid().task(TaskId::new(0)).submit_s;
        let holds = at_most(first_submit_s + bound_s, first_submit_s + makespan_s);
        require!(holds, "the makespan of {makespan_s} s beats its lower bound of {bound_s} s");
    }
    Ok(())
}

fn counts(instance: &Instance, run: &Run) -> [(Metric, f64); 5] {
    let in_state = |state| run.tasks.iter().filter(|record| record.state() == state).count() as f64;
    let misses = instance.tasks().zip(&run.tasks).filter(|&(id, record)| {
        let task = instance.grid().task(id);
        let is_late =
            record.finish_s().is_some_and(|finish_s| finish_s > task.due_s() + rounding_error(task.due_s()));
        task.deadline_s.is_some() && (record.state() != TaskState::Completed || is_late)
    });
    [
        (Metric::Tasks, run.tasks.len() as f64),
        (Metric::Completed, in_state(TaskState::Completed)),
        (Metric::Rejected, in_state(TaskState::Rejected)),
        (Metric::Failed, in_state(TaskState::Failed)),
        (Metric::DeadlineMisses, misses.count() as f64),
    ]
}

/// NaN stands for a figure that does not apply, here and below.
fn times(instance: &Instance, history: &History, dependencies: &Dependencies) -> [(Metric, f64); 9] {
    let submit_s = |attempt: &Outcome| instance.grid().task(attempt.task).submit_s;
    let ready_s = |attempt: &Outcome| dependencies.ready_s(attempt.task);
    let measured = || history.attempts.iter().filter(|a| a.succeeded && submit_s(a) >= history.warmup_s);
    let waits: Vec<_> = measured().filter_map(|a| Some(a.start_s? - ready_s(a))).collect();
    // Without a matrix, the first match in this order is the fastest.
    let mut by_speed: Vec<_> = instance.grid().resources().collect();
    let speed = |&resource: &_| instance.spec(resource).mips * instance.spec(resource).actual_speed;
    by_speed.sort_by(|a, b| speed(b).total_cmp(&speed(a)));
    let rivals = if instance.workload().matrix().is_some() { usize::MAX } else { 1 };
    let shortest_s = |id| {
        let need = Need::of(instance, id);
        let matches = by_speed.iter().filter(|&&resource| need.matches(resource));
        matches.take(rivals).map(|&resource| instance.true_run_time(id, resource)).fold(f64::NAN, f64::min)
    };
    let slowdowns: Vec<_> =
        measured().map(|a| ((a.finish_s - ready_s(a)) / shortest_s(a.task).max(10.0)).max(1.0)).collect();
    let flows: Vec<_> = measured().map(|a| a.finish_s - ready_s(a)).collect();
    let due_s = |attempt: &Outcome| Some(submit_s(attempt) + instance.grid().task(attempt.task).deadline_s?);
    let delays: Vec<_> = measured().filter_map(|a| Some((a.finish_s - due_s(a)?, a.finish_s))).collect();
    let tardiness =
        delays.iter().map(|&(late_s, at_s)| if late_s > rounding_error(at_s) { late_s } else { 0.0 });
    let mut by_user: BTreeMap<_, Vec<f64>> = BTreeMap::new();
    for (attempt, &slowdown) in measured().zip(&slowdowns).filter(|_| instance.grid().user_count() > 0) {
        by_user.entry(instance.grid().task(attempt.task).user).or_default().push(slowdown);
    }
    let user_means: Vec<_> = by_user.values().map(|slowdowns| mean(slowdowns)).collect();
    let user_squares: Vec<_> = user_means.iter().map(|mean| mean * mean).collect();
    [
        (Metric::Makespan, makespan_s(instance, history)),
        (Metric::MeanWait, mean(&waits)),
        (Metric::MaxWait, waits.iter().copied().fold(f64::NAN, f64::max)),
        (Metric::MeanFlow, mean(&flows)),
        (Metric::P95Flow, percentile(0.95, flows)),
        (Metric::P99Wait, percentile(0.99, waits)),
        (Metric::MeanTardiness, mean(&Vec::from_iter(tardiness))),
        (Metric::UserFairness, mean(&user_means) * mean(&user_means) / mean(&user_squares)),
        (Metric::MeanBoundedSlowdown, mean(&slowdowns)),
    ]
}

fn workflows(
    instance: &Instance,
    run: &Run,
    history: &History,
    dependencies: &Dependencies,
) -> [(Metric, f64); 3] {
    let (workload, metrics) =
        (instance.workload(), [Metric::MeanWorkflow, Metric::Transferred, Metric::LostParents]);
    if workload.graph().is_none() {
        return metrics.map(|metric| (metric, f64::NAN));
    }
    let mut members: BTreeMap<_, Vec<TaskId>> = BTreeMap::new();
    instance.tasks().for_each(|task| members.entry(workload.workflow(task)).or_default().push(task));
    let duration_s = |tasks: &Vec<TaskId>| {
        let submit_s = Some(workload.task(tasks[0]).submit_s).filter(|&at_s| at_s >= history.warmup_s)?;
        let later = |last_s: f64, &task| Some(last_s.max(dependencies.completion(task)?.finish_s));
        Some(tasks.iter().try_fold(submit_s, later)? - submit_s)
    };
    let moved_mb = history.attempts.iter().map(|a| dependencies.moved_mb(a.task, a.resource));
    let orphans = instance.tasks().filter(|&task| {
        run.tasks[task.index()].state() == TaskState::Failed
            && dependencies.late_parent(task, f64::INFINITY).is_some()
    });
    // A planner's task can be lost on its own account before its ancestor is, and a stopped run counts no cause.
    let reported = run.metrics.get(Metric::LostParents).filter(|_| history.plans_ahead || run.stopped);
    [
        (Metric::MeanWorkflow, mean(&Vec::from_iter(members.values().filter_map(duration_s)))),
        (Metric::Transferred, moved_mb.sum()),
        (Metric::LostParents, (orphans.count() as f64).min(reported.unwrap_or(f64::INFINITY))),
    ]
}

fn usage(instance: &Instance, history: &History, bill: &Bill) -> [(Metric, f64); 8] {
    let grid = instance.grid();
    let core_s = |attempt: &Outcome| attempt.run_time_s * f64::from(grid.task(attempt.task).cores);
    let failures = || history.attempts.iter().filter(|attempt| !attempt.succeeded);
    let mut useful = vec![0.0; grid.resource_count()];
    history.attempts.iter().filter(|a| a.succeeded).for_each(|a| useful[a.resource.index()] += core_s(a));
    let cores: Vec<_> = grid.resources().map(|resource| f64::from(grid.resource(resource).cores)).collect();
    let shares: Vec<_> = useful.iter().zip(&cores).map(|(useful, cores)| useful / cores).collect();
    let mean_share = mean(&shares);
    let squares: Vec<_> = shares.iter().map(|share| (share - mean_share) * (share - mean_share)).collect();
    let (specs, makespan_s) = (instance.platform().resources(), makespan_s(instance, history));
    // A resource that has none of it, or no limit, does not count.
    let use_of = |asked: fn(Task) -> f64, each: fn(&ResourceSpec) -> f64| {
        let counted =
            history.attempts.iter().filter(|a| a.succeeded && each(instance.spec(a.resource)) > 0.0);
        let all: f64 = specs.iter().map(|spec| f64::from(spec.nodes) * each(spec)).sum();
        counted.map(|a| a.run_time_s * asked(grid.task(a.task))).sum::<f64>() / all / makespan_s
    };
    let has_energy = specs.iter().any(|spec| spec.idle_w.is_some()) && !makespan_s.is_nan();
    let paid = history.attempts.iter().map(|a| core_s(a) / 3600.0 * grid.resource(a.resource).price);
    [
        (Metric::GpuUtilization, use_of(|task| task.gpus.into(), |spec| spec.gpus.into())),
        (Metric::MemoryUtilization, use_of(|task| task.memory_mb, |spec| spec.memory_mb.unwrap_or(0.0))),
        (Metric::Energy, if has_energy { bill.joules / 3.6e6 } else { f64::NAN }),
        (Metric::FailedAttempts, failures().count() as f64),
        (Metric::WastedCoreSeconds, failures().map(core_s).sum()),
        (Metric::Cost, paid.sum::<f64>() + bill.rent),
        (Metric::Utilization, mean(&useful) / mean(&cores) / makespan_s),
        (Metric::Imbalance, mean(&squares).sqrt() / mean_share),
    ]
}

/// From the first submit to the last completion. It ends at minus infinity if there was none.
pub(super) fn span(instance: &Instance, history: &History) -> [f64; 2] {
    let submits = instance.tasks().map(|id| instance.grid().task(id).submit_s);
    let finishes = history.attempts.iter().filter(|a| a.succeeded).map(|a| a.finish_s);
    [submits.fold(f64::INFINITY, f64::min), finishes.fold(f64::NEG_INFINITY, f64::max)]
}

fn makespan_s(instance: &Instance, history: &History) -> f64 {
    let [first_s, last_s] = span(instance, history);
    if last_s.is_finite() { last_s - first_s } else { f64::NAN }
}

fn percentile(share: f64, mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    let rank = share * (values.len() as f64 - 1.0);
    let at = |rank: f64| values.get(rank as usize).copied().unwrap_or(f64::NAN);
    at(rank.floor()) * (1.0 - rank.fract()) + at(rank.ceil()) * rank.fract()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
