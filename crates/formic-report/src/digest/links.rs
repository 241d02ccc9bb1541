//! The links that carried most for their capacity.

use formic_core::model::{Instance, Link, NetworkType};
use formic_core::{ResourceId, TaskId};
use formic_engine::{Metric, Run, TaskState};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

const MAX_LINKS: usize = 8;

/// What the data of a run's completed tasks asked of its links.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkLoads {
    /// From the highest load down.
    pub busiest: Vec<LinkLoad>,
    /// The number of links that carried any data, and have a capacity that transfers could divide.
    pub used: usize,
    /// Whether the network held each link to its capacity.
    pub is_max_min: bool,
    /// Whether completed tasks had input that crossed no link of the routes.
    pub omits_input: bool,
}

/// One direction of a link, or both if they have one capacity.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkLoad {
    /// What the platform calls it.
    pub name: String,
    /// The data whose route crosses it.
    pub data_mb: f64,
    /// That data over what the link can carry within the makespan.
    pub load: f64,
}

/// None unless the experiment has a `network`, and data crossed it.
pub(super) fn of(instance: &Instance, run: &Run) -> Option<LinkLoads> {
    let (platform, workload) = (instance.platform(), instance.workload());
    if platform.network().is_none() && !platform.has_routes() {
        return None;
    }
    let makespan_s = run.metrics.get(Metric::Makespan).filter(|&makespan_s| makespan_s > 0.0)?;
    let (topology, mut omits_input) = (platform.topology(), false);
    let mut carried_mb = vec![0.0; topology.channels().len()];
    let mut carry = |from: Option<ResourceId>, to, data_mb: f64| {
        if data_mb > 0.0 && from != Some(to) {
            topology.walk(from, to, &mut |channel| carried_mb[channel] += data_mb);
        }
    };
    let completed_on = |task: TaskId| {
        let record = &run.tasks[task.index()];
        record.resource().filter(|_| record.state() == TaskState::Completed)
    };
    for (task, resource) in instance.tasks().filter_map(|task| Some((task, completed_on(task)?))) {
        let input_mb = workload.task(task).input_mb;
        if platform.has_root() {
            carry(None, resource, input_mb);
        } else {
            omits_input |= input_mb > 0.0;
        }
        for edge in workload.graph().into_iter().flat_map(|graph| graph.parents(task)) {
            carry(completed_on(edge.task), resource, edge.data_mb);
        }
    }
    let loads = (topology.channels().iter().zip(carried_mb))
        .filter(|(channel, data_mb)| *data_mb > 0.0 && channel.is_contended())
        .map(|(channel, data_mb)| {
            let mut link = Link::UNLIMITED;
            link.bandwidth_mbps = channel.bandwidth_mbps;
            (channel, data_mb, link.sending_time(data_mb) / makespan_s)
        })
        .sorted_by(|a, b| b.2.total_cmp(&a.2));
    let used = loads.len();
    let named = loads.take(MAX_LINKS).map(|(channel, data_mb, load)| LinkLoad {
        name: channel.name.clone(),
        data_mb,
        load,
    });
    let is_max_min = platform.network() == Some(NetworkType::MaxMin);
    (used > 0).then(|| LinkLoads { busiest: named.collect(), used, is_max_min, omits_input })
}
