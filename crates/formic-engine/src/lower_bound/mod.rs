//! A makespan that no schedule of the completed tasks can beat.

mod amounts;
mod critical_path;
mod linear;

use formic_core::TaskId;
use formic_core::collections::later;
use formic_core::model::{Instance, Workload};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::amounts::{DIMENSIONS, asked, offered};
use crate::monitor::Monitor;

/// How `lower_bound_s` is worked out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LowerBound {
    /// From the longest task or chain of tasks, and from the work and input that are still to come at each arrival.
    #[default]
    Simple,
    /// The higher of that and the linear relaxation, in which a task may be split among its matches.
    Lp,
}

/// What the resources of one class can do at best, and what is asked of them from some arrival on.
#[derive(Clone, Copy, Default)]
struct Class {
    fastest_mips: f64,
    /// Speed times the cores, GPUs and memory that it has.
    total_mips: [f64; DIMENSIONS],
    total_mbps: f64,
    /// Work times what is held meanwhile.
    work_mi: [f64; DIMENSIONS],
    input_mb: f64,
}

pub(crate) fn lower_bound(
    instance: &Instance,
    monitor: &Monitor,
    is_completed: impl Fn(TaskId) -> bool,
    method: LowerBound,
) -> f64 {
    let completed = || instance.tasks().filter(|&id| is_completed(id));
    let shortest_s = |id| is_completed(id).then(|| monitor.shortest_run_time(id, instance));
    let chain_s =
        critical_path::earliest_end(instance, shortest_s) - instance.workload().task(TaskId::new(0)).submit_s;
    let bound_s = simple(instance, instance.workload(), completed()).max(chain_s);
    match method {
        LowerBound::Simple => bound_s,
        LowerBound::Lp => bound_s.max(linear::bound(instance, completed())),
    }
}

/// The instance's `workload` is an argument of its own, so that the compiler knows it not to change.
#[inline(never)]
fn simple(
    instance: &Instance,
    workload: &Workload,
    completed: impl DoubleEndedIterator<Item = TaskId>,
) -> f64 {
    let grid = instance.grid();
    // With a matrix, a task's work is its shortest time, and every core does one second of it a second.
    let has_matrix = workload.matrix().is_some();
    let mut classes = vec![Class::default(); grid.class_count()];
    for id in grid.resources() {
        let resource = grid.resource(id);
        let mips = if has_matrix { 1.0 } else { instance.true_mips(id) };
        let class = &mut classes[resource.class.index()];
        class.fastest_mips = class.fastest_mips.max(mips);
        class.total_mips.iter_mut().zip(offered(&resource)).for_each(|(total, has)| *total += mips * has);
        // An ideal link carries any number of transfers at full speed.
        let own_mbps = instance.spec(id).link().bandwidth_mbps;
        class.total_mbps += if resource.link().is_ideal { f64::INFINITY } else { own_mbps };
    }
    let first_submit_s = instance.tasks().next().map_or(0.0, |first| grid.task(first).submit_s);
    let (mut bound_s, has_cores_only) = (0.0f64, workload.all_take_cores_anywhere());
    let any_names_its_resource = workload.resource_names().next().is_some();
    for id in completed.rev() {
        let task = workload.task(id);
        let work_mi = if has_matrix {
            grid.resources()
                .map(|resource| instance.true_run_time(id, resource))
                .fold(f64::INFINITY, f64::min)
        } else {
            workload.work_mi(id)
        };
        let class = if any_names_its_resource { grid.task(id).class } else { task.class };
        let class = &mut classes[class.index()];
        let mut hold = |at: usize, amount: f64| {
            class.work_mi[at] += work_mi * amount;
            class.work_mi[at] / class.total_mips[at]
        };
        let room_s = match has_cores_only {
            true => hold(0, task.cores.into()),
            false => {
                (0..).zip(asked(&grid.task(id))).map(|(at, amount)| hold(at, amount)).fold(0.0, f64::max)
            }
        };
        class.input_mb += task.input_mb;
        let needs_s = [work_mi / class.fastest_mips, room_s, class.input_mb * 8.0 / class.total_mbps];
        bound_s = later(bound_s, task.submit_s - first_submit_s + needs_s.into_iter().fold(0.0, later));
    }
    bound_s
}
