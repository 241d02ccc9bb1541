//! The shipped planners, and the schedule that they are built on.

mod by_hand;
mod plain;
mod plans;
mod search;

use formic::core::model::{Instance, WorkloadBuilder};
use formic::core::{Seed, Stream};
use formic::engine::Metric::Makespan;
use formic::prelude::*;

use crate::support::*;

const LIST_RULES: [&str; 4] = ["heft", "cpop", "peft", "dls"];
const IDEAL: Option<NetworkType> = Some(NetworkType::Ideal);
const MAX_MIN: Option<NetworkType> = Some(NetworkType::MaxMin);

/// The tasks of `case`, joined by `edges` with their megabytes, on this `network`.
fn joined(case: Case, edges: &[(usize, usize, f64)], network: Option<NetworkType>) -> Case {
    let case = case.joined(&Vec::from_iter(edges.iter().map(|&(from, to, mb)| (from as u32, to as u32, mb))));
    case.on_platform(|platform| platform.with_network(network))
}

/// Machines of one core, between which a megabyte takes a second.
fn on_matrix(machines: usize, seconds: Vec<f64>, edges: &[(usize, usize, f64)]) -> Case {
    use formic::core::model::{Platform, ResourceSpec, RunTimeMatrix};
    let mut builder = WorkloadBuilder::default();
    seconds.chunks(machines).for_each(|row| builder.push(&task(0.0, row[0])).unwrap());
    let workload = builder.finish_with_matrix(RunTimeMatrix { machines, seconds }).unwrap();
    let platform =
        Platform::new(vec![ResourceSpec { bandwidth_mbps: Some(8.0), ..cores(1) }; machines]).unwrap();
    let case = Case { instance: Instance::new(platform, workload).unwrap(), ..Case::new(&[cores(1)], &[]) };
    joined(case, edges, IDEAL)
}

/// The examples of Topcuoglu et al. (2002) and of Arabnejad and Barbosa (2014), which share their graph.
fn published_examples() -> [Case; 2] {
    let parents = [1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 9];
    let children = [2, 3, 4, 5, 6, 8, 9, 7, 8, 9, 9, 8, 10, 10, 10];
    let example = |machines: [[u8; 10]; 3], data_mb: [u8; 15]| {
        let seconds = (0..10).flat_map(|task| machines.map(|times| f64::from(times[task])));
        let edges = Vec::from_iter((0..15).map(|at| (parents[at] - 1, children[at] - 1, data_mb[at].into())));
        on_matrix(3, seconds.collect(), &edges)
    };
    [
        example(
            [
                [14, 13, 11, 13, 12, 13, 7, 5, 18, 21],
                [16, 19, 13, 8, 13, 16, 15, 11, 12, 7],
                [9, 18, 19, 17, 10, 9, 11, 14, 20, 16],
            ],
            [18, 12, 9, 11, 14, 19, 16, 23, 27, 23, 13, 15, 17, 11, 13],
        ),
        example(
            [
                [22, 22, 32, 7, 29, 26, 14, 29, 15, 13],
                [21, 18, 27, 10, 27, 17, 25, 23, 21, 16],
                [36, 18, 43, 4, 35, 24, 30, 36, 8, 33],
            ],
            [17, 31, 29, 13, 7, 3, 30, 16, 11, 7, 57, 5, 9, 42, 7],
        ),
    ]
}

/// Edges among `count` tasks that do not follow task order. Whole numbers make ties common.
fn random_edges(count: usize, rng: &mut Rng) -> Vec<(usize, usize, f64)> {
    let (reach, most) = (1 + rng.below(20), rng.below(4));
    let depths = Vec::from_iter((0..count).map(|task| task + rng.below(4)));
    let mut edges = Vec::new();
    for child in 1..count {
        for _ in 0..rng.below(most + 1) {
            let other = child - 1 - rng.below(reach.min(child));
            let (from, to) = if depths[other] <= depths[child] { (other, child) } else { (child, other) };
            edges.push((from, to, rng.below(8) as f64));
        }
    }
    edges
}

/// A generated case in which nothing fails or sleeps and all estimates are true, with some tasks of no length.
fn foreseeable(seed: u64, network: Option<NetworkType>, is_batch: bool) -> Case {
    let rng = &mut Seed::from(seed).rng(Stream::Platform);
    let case = if seed.is_multiple_of(3) { Case::on_nodes(seed) } else { Case::generated(seed) };
    let (no_length, one_core) = (rng.pick(&[0.0, 0.3]).unwrap(), seed % 3 == 1 && rng.chance(0.7));
    let case = case.edited(|resources, tasks| {
        for resource in resources {
            (resource.actual_speed, resource.task_failure_probability) = (1.0, 0.0);
            (resource.mtbf_s, resource.mttr_s, resource.sleep_after_s, resource.wake_s) =
                (None, None, None, 0.0);
            resource.cores = if one_core { 1 } else { resource.cores };
        }
        tasks.push(task(0.0, 1.0));
        for task in tasks {
            task.estimate_mi = None;
            task.work_mi *= f64::from(!rng.chance(no_length));
            task.submit_s *= f64::from(!is_batch);
            task.cores = if one_core { 1 } else { task.cores };
        }
    });
    let edges = random_edges(case.instance.workload().len(), rng);
    joined(case, &edges, network)
}

/// A [`foreseeable`] batch, every other time in zones or on listed routes.
fn routed_batch(seed: u64, network: Option<NetworkType>) -> Case {
    let case = foreseeable(seed / 2, network, true);
    let rng = &mut Seed::from(seed).rng(Stream::Workload);
    if seed.is_multiple_of(2) { case } else { crate::networks::with_random_routes(case, rng) }
}

fn makespan(case: &Case) -> f64 {
    figures(&case.run(), [Makespan])[0]
}
