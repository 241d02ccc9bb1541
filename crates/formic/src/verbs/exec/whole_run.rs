//! One run that covers every `exec` so far, measured as a simulation is.

use std::collections::HashMap;

use formic_core::model::Instance;
use formic_core::prelude::*;
use formic_engine::{LowerBound, Metric, Options, Run, measure};

use super::history::History;
use super::setup::Setup;

/// What the record cannot tell. These come from the latest `exec` alone.
const LIVE_METRICS: [Metric; 12] = [
    Metric::OutOfRetries,
    Metric::OutOfResources,
    Metric::Undiscovered,
    Metric::LostParents,
    Metric::MeanRoundSize,
    Metric::Lookups,
    Metric::FailedLookups,
    Metric::MeanHops,
    Metric::MeanLookup,
    Metric::Messages,
    Metric::UpkeepMessages,
    Metric::BusiestNodeShare,
];

pub fn whole_run(setup: &Setup, history: &History, live: Option<&Run>) -> Run {
    let (attempts, mut workload) = (attempts(setup, history), setup.instance.workload().clone());
    for attempt in &attempts {
        workload.set_work_mi(attempt.task, attempt.run_time_s * setup.instance.true_mips(attempt.resource));
    }
    let measured = Instance::new(setup.instance.platform().clone(), workload).expect("only work has changed");
    let options = Options { lower_bound: LowerBound::Simple, keep_history: true, ..setup.scenario.options() };
    let mut run = measure(&measured, &attempts, options);
    // Real commands can beat any bound.
    run.metrics.set(Metric::LowerBound, None);
    run.metrics.set(Metric::Transferred, None);
    for metric in LIVE_METRICS.into_iter().chain(live.iter().flat_map(|live| live.metrics.own())) {
        run.metrics.set(metric, live.and_then(|live| live.metrics.get(metric)));
    }
    run
}

/// All attempts by their end. One whose resource has since been removed or shrunk counts for the first match.
fn attempts(setup: &Setup, history: &History) -> Vec<Outcome> {
    let (grid, mut outcomes) = (setup.instance.grid(), Vec::new());
    let resources: HashMap<_, _> = grid.resources().map(|id| (grid.resource_name(id), id)).collect();
    let graph = setup.instance.workload().graph();
    let parents_first =
        graph.map_or_else(|| setup.instance.tasks().collect(), |graph| graph.topological_order().to_vec());
    let mut ends_s = vec![0.0; parents_first.len()];
    for task in parents_first {
        let parents_s = grid.parents(task).iter().map(|parent| ends_s[parent.task.index()]);
        let mut free_s = parents_s.fold(grid.task(task).submit_s, f64::max);
        for attempt in history.attempts(task) {
            let mut choices =
                resources.get(attempt.resource.as_str()).copied().into_iter().chain(grid.resources());
            let Some(resource) = choices.find(|&r| grid.resource(r).matches(&grid.task(task))) else {
                continue;
            };
            // Its `submit_s` may have been raised since it ran, or a parent's.
            let delay_s = (free_s - attempt.start_s).max(0.0);
            let ran =
                Outcome::success(task, resource, attempt.start_s.max(free_s), attempt.finish_s + delay_s);
            outcomes.push(Outcome { succeeded: attempt.completed, ..ran });
            (free_s, ends_s[task.index()]) = (ran.finish_s, ran.finish_s);
            if attempt.completed {
                break;
            }
        }
    }
    outcomes.sort_by_key(|outcome| Score(outcome.finish_s));
    outcomes
}
