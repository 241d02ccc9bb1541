//! Estimates and deadlines as multiples of the truth, for any type of workload.

use std::cmp::Reverse;
use std::sync::Arc;

use formic_core::model::rules::{AMOUNT, Range};
use formic_core::model::{Instance, Platform, RoomRanks, Workload};
use formic_core::prelude::Score;
use formic_core::{Seed, Stream};
use formic_messages::{Node, Result};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::distribution::{Distribution, Draws};
use super::{DEADLINES_PART, ESTIMATES_PART};
use crate::fields::{Domain, TaskField};

const FACTOR: Domain = Domain::real(Range { low: 0.0, high: 1e6 });

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Factors {
    /// Makes each task's estimate this many times its true work. 1 gives exact estimates.
    #[serde(skip_serializing_if = "Option::is_none")]
    estimate_factor: Option<Distribution>,
    /// Makes each task's deadline this many times its true run time on its fastest match.
    #[serde(skip_serializing_if = "Option::is_none")]
    deadline_factor: Option<Distribution>,
}

impl Factors {
    pub const KEYS: &[&str] = &["estimate_factor", "deadline_factor"];

    pub fn read(node: &Node) -> Result<Self> {
        let factor = |key| node.optional(key, |node| Distribution::read(node, FACTOR));
        Ok(Self { estimate_factor: factor("estimate_factor")?, deadline_factor: factor("deadline_factor")? })
    }

    /// The keys that are given, each with the field that it sets.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, TaskField)> {
        let estimate = self.estimate_factor.as_ref().map(|_| ("estimate_factor", TaskField::Estimate));
        let deadline = self.deadline_factor.as_ref().map(|_| ("deadline_factor", TaskField::Deadline));
        estimate.into_iter().chain(deadline)
    }

    /// Whether two replications can differ.
    pub fn is_random(&self) -> bool {
        self.estimate_factor.iter().chain(&self.deadline_factor).any(Distribution::is_random)
    }

    /// The workload with the factors of one replication. It must suit the platform.
    pub fn apply(&self, mut workload: Arc<Workload>, platform: &Arc<Platform>, seed: Seed) -> Arc<Workload> {
        if let Some(factor) = &self.estimate_factor {
            let factors = draw(factor, &workload, seed, ESTIMATES_PART);
            Arc::make_mut(&mut workload).estimate_by(&factors);
        }
        if let Some(factor) = &self.deadline_factor {
            let factors = draw(factor, &workload, seed, DEADLINES_PART);
            let mut times_s =
                shortest_run_times(&Instance::new(platform.clone(), workload.clone()).expect("they suit"));
            add_waits_for_parents(&workload, &mut times_s);
            let workload = Arc::make_mut(&mut workload);
            for ((task, factor), run_s) in workload.tasks().zip(factors).zip(times_s) {
                workload.set_deadline_s(task, run_s.map(|run_s| (factor * run_s).min(AMOUNT.high)));
            }
        }
        workload
    }
}

/// A factor for each task, in task order. They are drawn row by row, like any generated field.
fn draw(factor: &Distribution, workload: &Workload, seed: Seed, part: u64) -> Vec<f64> {
    let mut draws = Draws::new(factor, FACTOR, seed.rng_for(Stream::Workload, part));
    let by_row: Vec<_> = (0..workload.len()).map(|row| draws.at(row)).collect();
    workload.tasks().map(|task| by_row[workload.row(task)]).collect()
}

/// Adds to each run time how long the task must at least wait for its parents, since deadlines count from the submit.
fn add_waits_for_parents(workload: &Workload, times_s: &mut [Option<f64>]) {
    let Some(graph) = workload.graph() else { return };
    let submit_s = |task| workload.task(task).submit_s;
    for &task in graph.topological_order() {
        let wait_s = graph.parents(task).iter().try_fold(0.0, |wait_s: f64, parent| {
            Some(wait_s.max(submit_s(parent.task) - submit_s(task) + times_s[parent.task.index()]?))
        });
        times_s[task.index()] = times_s[task.index()].zip(wait_s).map(|(run_s, wait_s)| wait_s + run_s);
    }
}

/// Each task's true run time on its fastest match, if it has a match.
fn shortest_run_times(instance: &Instance) -> Vec<Option<f64>> {
    let grid = instance.grid();
    let mut classes = FxHashMap::<_, Vec<_>>::default();
    for id in grid.resources() {
        let resource = grid.resource(id);
        for key in [None].into_iter().chain(resource.key.map(Some)) {
            classes.entry((resource.class, key)).or_default().push(id);
        }
    }
    for resources in classes.values_mut() {
        resources.sort_by_key(|&id| Reverse(Score(instance.true_mips(id))));
    }
    let ranks = RoomRanks::new(grid.resources().map(|id| grid.resource(id).room()));
    let mut fastest = FxHashMap::default();
    let shortest_s = |id| {
        let task = grid.task(id);
        if let Some(named) = task.resource {
            let matches = named.index() < grid.resource_count() && grid.resource(named).matches(&task);
            return matches.then(|| instance.true_run_time(id, named));
        }
        let class = (task.class, task.key);
        let matches =
            || classes.get(&class).into_iter().flatten().filter(|&&r| grid.resource(r).matches(&task));
        if instance.workload().matrix().is_some() {
            return matches().map(|&r| instance.true_run_time(id, r)).reduce(f64::min);
        }
        // Totals decide, unless the task says over how many nodes they are shared.
        let shares = task.nodes.map(|nodes| (nodes, task.cores, task.gpus, task.memory_mb.to_bits()));
        let fastest = fastest
            .entry((class, ranks.of(task.room()), shares))
            .or_insert_with(|| matches().next().copied());
        fastest.map(|resource| instance.true_run_time(id, resource))
    };
    instance.tasks().map(shortest_s).collect()
}
