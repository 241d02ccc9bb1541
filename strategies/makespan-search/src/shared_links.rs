//! The search plans each resource by itself, and so cannot see a link of the `max-min` network that several share.

use std::cmp::Reverse;

use formic_core::collections::later;
use formic_core::prelude::*;
use rustc_hash::FxHashMap;

type Mapping = Vec<(TaskId, ResourceId)>;

/// Keeps `mapping` unless some link cannot carry its data in time, and a greedy one that books links ends sooner.
pub fn allow_for(mapping: Mapping, round: &Round) -> Mapping {
    if round.network() != Some(NetworkType::MaxMin) {
        return mapping;
    }
    let mut channels = Channels::default();
    mapping.iter().for_each(|&(task, resource)| channels.book(task, resource, round));
    let carried_s = round.now() + channels.busy_s.values().copied().fold(0.0, later);
    if round.evaluate(&mapping).iter().any(|forecast| forecast.finish_s >= carried_s) {
        return mapping;
    }
    let (other, end_s) = longest_first(&mapping, round);
    if end_s < carried_s { other } else { mapping }
}

/// Gives each task of `mapping` the resource on which it ends first. Also gives the last end.
fn longest_first(mapping: &Mapping, round: &Round) -> (Mapping, f64) {
    let (mut mapping, mut channels, mut plans) = (mapping.clone(), Channels::default(), FxHashMap::default());
    mapping.sort_by_key(|&(task, _)| (Reverse(Score(round.task(task).estimate_mi)), task));
    let mut end_s = round.now();
    for (task, resource) in &mut mapping {
        let mut offer = |on: ResourceId| {
            let plan: &Plan = plans.entry(on).or_insert_with(|| round.plan(on));
            let ready_s =
                later(plan.ready_time(round, *task), round.now() + channels.seconds(*task, on, round));
            (Score(plan.forecast_from(round, *task, ready_s).finish_s), on, Score(ready_s))
        };
        let best = round.candidates(*task).iter().map(|&on| offer(on)).min();
        let (Score(finish_s), on, Score(ready_s)) = best.expect("a mapped task has a candidate");
        plans.entry(on).and_modify(|plan| _ = plan.enqueue_task(round, *task, None, ready_s));
        channels.book(*task, on, round);
        (*resource, end_s) = (on, later(end_s, finish_s));
    }
    (mapping, end_s)
}

/// For how long each channel is needed by what has been booked.
#[derive(Default)]
struct Channels {
    busy_s: FxHashMap<usize, f64>,
}

impl Channels {
    /// How soon the transfers of `task` could have reached `resource`, behind those.
    fn seconds(&self, task: TaskId, resource: ResourceId, grid: &Grid) -> f64 {
        let mut seconds = 0.0;
        crossings(task, resource, grid, |channel, own_s| {
            seconds = later(seconds, self.busy_s.get(&channel).unwrap_or(&0.0) + own_s);
        });
        seconds
    }

    fn book(&mut self, task: TaskId, resource: ResourceId, grid: &Grid) {
        crossings(task, resource, grid, |channel, own_s| *self.busy_s.entry(channel).or_default() += own_s);
    }
}

/// Calls `visit` with each contended channel that a transfer of `task` crosses, and the seconds that it needs of it.
fn crossings(task: TaskId, resource: ResourceId, grid: &Grid, mut visit: impl FnMut(usize, f64)) {
    let topology = grid.topology();
    for (from, size_mb) in
        grid.transfers(task, resource).filter(|(from, _)| from.is_some() || grid.has_root())
    {
        topology.walk(from, resource, &mut |index| {
            if let channel = &topology.channels()[index]
                && channel.is_contended()
            {
                visit(index, size_mb * 8.0 / channel.bandwidth_mbps);
            }
        });
    }
}
