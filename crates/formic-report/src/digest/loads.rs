//! What each resource could do, and did.

use formic_core::ResourceId;
use formic_core::model::Instance;
use formic_engine::{Run, TaskRecord, TaskState};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::text::thin;

/// The most resources that are kept of those that did work, and of those that did none.
const MAX_BUSY: usize = 200;
const MAX_IDLE: usize = 10;

/// What one resource could do, and did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ResourceLoad {
    /// Its id. formic 0.1 kept none.
    pub name: String,
    /// The number of resources that did more work for their capacity, or as much and come before it.
    pub rank: usize,
    /// Its cores times their true speed, times the share of the run for which it was up.
    pub capacity_mips: f64,
    /// The work of the tasks that it completed.
    pub work_mi: f64,
}

/// What one resource completed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompletedWork {
    /// Its id.
    pub resource: String,
    /// The number of tasks.
    pub tasks: usize,
    /// Their work.
    pub work_mi: f64,
}

/// The loads from the highest to the lowest, evenly thinned, and the mean over all resources.
pub(super) fn of(
    instance: &Instance,
    run: &Run,
    up_share: impl Fn(ResourceId) -> f64,
) -> (Vec<ResourceLoad>, ResourceLoad) {
    let load = |resource| {
        let cores = f64::from(instance.spec(resource).total_cores());
        (
            resource,
            cores * instance.true_mips(resource) * up_share(resource),
            work_mi(instance, run, resource),
        )
    };
    let mut all = instance.grid().resources().map(load).collect_vec();
    let count = all.len() as f64;
    let mean = ResourceLoad {
        capacity_mips: all.iter().map(|load| load.1).sum::<f64>() / count,
        work_mi: all.iter().map(|load| load.2).sum::<f64>() / count,
        ..ResourceLoad::default()
    };
    let busy_s =
        |&(_, capacity_mips, work_mi): &(_, f64, f64)| work_mi / capacity_mips.max(f64::MIN_POSITIVE);
    all.sort_by(|a, b| busy_s(b).total_cmp(&busy_s(a)));
    let ranks = (0..all.len()).collect_vec();
    let (busy, idle) = ranks.split_at(all.partition_point(|load| load.2 > 0.0));
    let kept = thin(busy, MAX_BUSY).chain(thin(idle, MAX_IDLE.max(MAX_BUSY.saturating_sub(busy.len()))));
    let named = kept.map(|&rank| {
        let (resource, capacity_mips, work_mi) = all[rank];
        ResourceLoad {
            name: instance.grid().resource_name(resource).to_owned(),
            rank,
            capacity_mips,
            work_mi,
        }
    });
    (named.collect(), mean)
}

/// For the resources of which the run's series keep first values.
pub(super) fn completed(instance: &Instance, run: &Run) -> Vec<CompletedWork> {
    let Some(count @ 1..) = run.series.iter().map(|series| series.first_values.len()).max() else {
        return Vec::new();
    };
    let mut tasks = vec![0; instance.grid().resource_count()];
    let completed = run.tasks.iter().filter(|record| record.state() == TaskState::Completed);
    completed.filter_map(TaskRecord::resource).for_each(|resource| tasks[resource.index()] += 1);
    let row = |resource: ResourceId| CompletedWork {
        resource: instance.grid().resource_name(resource).to_owned(),
        tasks: tasks[resource.index()],
        work_mi: work_mi(instance, run, resource),
    };
    instance.grid().resources().take(count).map(row).collect()
}

fn work_mi(instance: &Instance, run: &Run, resource: ResourceId) -> f64 {
    run.busy_core_s[resource.index()] * instance.true_mips(resource)
}
