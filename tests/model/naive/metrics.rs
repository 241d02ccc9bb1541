//! The metrics of a naive run, by their definitions.

use formic::engine::Metric::{self, *};

use super::engine::{Attempt, Engine, Phase};

fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values = Vec::from_iter(values);
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn p95(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let place = 0.95 * values.len().checked_sub(1)? as f64;
    let (below, above) = (values[place as usize], values[place.ceil() as usize]);
    Some(below + place.fract() * (above - below))
}

/// All but the lower bound, the size of rounds, the use of memory and GPUs, and the traffic that a discovery counts itself.
pub fn metrics(run: &Engine) -> Vec<(Metric, Option<f64>)> {
    let (specs, resources) = (&run.setup.tasks, &run.setup.resources);
    let count = |number: usize| Some(number as f64);
    let ended = |phase: Phase| run.tasks.iter().filter(|task| task.phase == phase).count();
    let causes = [OutOfRetries, OutOfResources, Undiscovered, LostParents];

    let attempts = || run.tasks.iter().flat_map(|task| &task.attempts);
    let core_s =
        |counts: &dyn Fn(&Attempt) -> bool| attempts().filter(|a| counts(a)).map(|a| a.core_s).sum::<f64>();
    let success = |task: usize| run.tasks[task].success();
    let is_late = |&task: &usize| {
        let flow_s = success(task).map_or(f64::INFINITY, |attempt| attempt.finish_s - specs[task].submit_s);
        specs[task].deadline_s.is_some_and(|deadline_s| flow_s > deadline_s)
    };
    let last_s = attempts().filter(|a| a.succeeded).map(|a| a.finish_s).reduce(f64::max);
    let makespan_s = last_s.map(|last_s| last_s - specs[0].submit_s);

    let (mut waits, mut flows, mut slowdowns) = (Vec::new(), Vec::new(), Vec::new());
    for (task, spec) in specs.iter().enumerate().filter(|(_, spec)| spec.submit_s >= run.setup.warmup_s) {
        if let Some(attempt) = success(task) {
            let run_times =
                run.matches(task).into_iter().map(|resource| run.machines[resource].run_time(spec));
            let ready_s = run.ready_s(task).unwrap();
            let flow_s = attempt.finish_s - ready_s;
            waits.push(attempt.start_s.unwrap() - ready_s);
            flows.push(flow_s);
            slowdowns.push((flow_s / run_times.fold(f64::INFINITY, f64::min).max(10.0)).max(1.0));
        }
    }

    let cores = |resource: usize| f64::from(resources[resource].nodes * resources[resource].cores);
    let all_cores: f64 = (0..resources.len()).map(cores).sum();
    let busy =
        Vec::from_iter((0..resources.len()).map(|r| core_s(&|a| a.succeeded && a.resource == r) / cores(r)));
    let imbalance = mean(busy.clone())
        .filter(|&mean_s| mean_s > 0.0)
        .map(|mean_s| mean(busy.iter().map(|busy_s| (busy_s - mean_s).powi(2))).unwrap().sqrt() / mean_s);

    let nodes =
        || run.machines.iter().flat_map(|machine| machine.nodes.iter().map(|node| (node, &machine.spec)));
    let rent: f64 = nodes().map(|(node, spec)| node.rent(spec, last_s.unwrap_or(0.0))).sum();
    let kwh = last_s.map(|last_s| nodes().map(|(node, _)| node.joules(last_s)).sum::<f64>() / 3.6e6);

    let first_rows = &run.setup.first_rows;
    let workflows_s = first_rows.iter().enumerate().filter_map(|(position, &first)| {
        let mut tasks = first..first_rows.get(position + 1).copied().unwrap_or(specs.len());
        let submit_s = specs[tasks.clone().next()?].submit_s;
        let last_s = tasks.try_fold(submit_s, |last_s, task| Some(success(task)?.finish_s.max(last_s)))?;
        (submit_s >= run.setup.warmup_s).then_some(last_s - submit_s)
    });

    let mut all = vec![
        (MeanWorkflow, mean(workflows_s)),
        (Transferred, Some(attempts().map(|attempt| attempt.moved_mb).sum())),
        (Energy, kwh.filter(|_| resources.iter().any(|spec| spec.idle_w.is_some()))),
        (Tasks, count(specs.len())),
        (Completed, count(ended(Phase::Completed))),
        (Rejected, count(ended(Phase::Rejected))),
        (Failed, count(causes.map(|cause| ended(Phase::Failed(cause))).iter().sum())),
        (FailedAttempts, count(attempts().filter(|attempt| !attempt.succeeded).count())),
        (DeadlineMisses, count((0..specs.len()).filter(is_late).count())),
        (Makespan, makespan_s),
        (MeanWait, mean(waits.clone())),
        (MaxWait, waits.into_iter().reduce(f64::max)),
        (MeanFlow, mean(flows.clone())),
        (P95Flow, p95(flows)),
        (MeanBoundedSlowdown, mean(slowdowns)),
        (Utilization, makespan_s.filter(|&s| s > 0.0).map(|s| core_s(&|a| a.succeeded) / (all_cores * s))),
        (Imbalance, imbalance),
        (Cost, Some(attempts().map(|a| resources[a.resource].price * a.core_s / 3600.0).sum::<f64>() + rent)),
        (WastedCoreSeconds, Some(core_s(&|attempt| !attempt.succeeded))),
        (Lookups, count(run.lookups.len())),
        (FailedLookups, count(run.lookups.iter().filter(|lookup| lookup.failed).count())),
        (MeanHops, mean(run.lookups.iter().map(|lookup| f64::from(lookup.hops)))),
        (MeanLookup, mean(run.lookups.iter().map(|lookup| lookup.seconds))),
        (Messages, Some(run.lookups.iter().map(|lookup| lookup.messages as f64).sum())),
    ];
    all.extend(causes.map(|cause| (cause, count(ended(Phase::Failed(cause))))));
    for (_, value) in all.iter_mut().filter(|(metric, _)| matches!(metric, Transferred | LostParents)) {
        *value = value.filter(|_| !first_rows.is_empty());
    }
    all
}
