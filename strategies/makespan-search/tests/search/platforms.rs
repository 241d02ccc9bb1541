//! Run times from work and speed, with cores, links, matching and faults.

use formic_core::model::{Instance, Platform, ResourceSpec, TaskSpec, WorkloadBuilder};
use formic_core::{AllocationStrategy, Plugin};
use formic_engine::{Metric, Pipeline};
use serde_json::{Value, json};

use crate::support::{declared, gap, makespan, min_min, run, scheduled, search};

/// Tasks of these seconds of work and seconds of transfer, on like resources.
fn by_hand(resources: usize, cores: u32, tasks: &[(f64, f64)]) -> Instance {
    let mut builder = WorkloadBuilder::default();
    for &(run_s, input_mb) in tasks {
        builder.push(&TaskSpec { work_mi: 1000.0 * run_s, input_mb, ..TaskSpec::default() }).unwrap();
    }
    let resource = ResourceSpec { cores, bandwidth_mbps: Some(8.0), ..ResourceSpec::default() };
    Instance::new(Platform::new(vec![resource; resources]).unwrap(), builder.finish().unwrap()).unwrap()
}

/// Resources and tasks that differ in everything that a plan knows of.
fn varied(seed: u64, tasks: u64, interarrival_s: f64, faults: Value) -> Instance {
    let mut small = json!({
        "id": "small", "count": 5, "cores": {"choice": [1, 2, 4]}, "mips": {"uniform": [300, 1500]},
        "bandwidth_mbps": {"uniform": [20, 200]}, "latency_s": 0.1, "disk_mb": {"uniform": [50, 300]},
    });
    small.as_object_mut().unwrap().extend(faults.as_object().unwrap().clone());
    let workload = json!({
        "type": "synthetic", "count": tasks, "interarrival_s": interarrival_s,
        "work_mi": {"exponential": 8000}, "cores": {"choice": [1, 1, 2, 4]},
        "input_mb": {"choice": [0, 5, 40]}, "disk_mb": {"uniform": [0, 100]},
    });
    declared(Some(json!([small, {"id": "large", "cores": 4}])), workload, seed)
}

#[test]
fn it_finds_the_split_that_longest_first_misses() {
    // 3 + 3 against 2 + 2 + 2, whether the two lanes are resources or the cores of one.
    let tasks = [3.0, 3.0, 2.0, 2.0, 2.0].map(|run_s| (run_s, 0.0));
    for instance in [by_hand(2, 1, &tasks), by_hand(1, 2, &tasks)] {
        assert_eq!(makespan(&instance, &min_min()), 7.0);
        assert_eq!(makespan(&instance, &search(1.0)), 6.0);
    }
}

#[test]
fn transfers_overlap_runs_as_in_johnsons_rule() {
    // The link needs 22 s in all, and the shortest run, of 2 s, can come last.
    let instance = by_hand(1, 1, &[(6.0, 3.0), (2.0, 5.0), (2.0, 1.0), (6.0, 6.0), (5.0, 7.0)]);
    assert_eq!(makespan(&instance, &search(1.0)), 24.0);
}

#[test]
fn it_is_never_worse_than_min_min() {
    for seed in 0..150 {
        let instance = varied(seed, 1 + seed % 50, 0.0, json!({}));
        let greedy = makespan(&instance, &min_min());
        for effort in [0.0, 0.3] {
            assert!(makespan(&instance, &search(effort)) <= greedy, "seed {seed}, effort {effort}");
        }
    }
}

#[test]
fn a_batch_on_a_mixed_platform_ends_near_the_bound() {
    let resources = json!({"count": 8, "cores": {"choice": [2, 4, 8]}, "mips": {"uniform": [400, 1000]}});
    let workload = json!({"type": "synthetic", "count": 200, "work_mi": {"uniform": [2000, 50000]}});
    let instance = declared(Some(resources), workload, 1);
    assert!(gap(&instance, &min_min()) > 0.05);
    assert!(gap(&instance, &search(0.5)) < 0.005);
}

#[test]
fn held_tasks_leave_a_resource_that_is_slower_than_advertised() {
    let resources = json!([{"id": "sound"}, {"id": "slow", "actual_speed": 0.1}]);
    let instance = declared(Some(resources), json!({"type": "synthetic", "count": 40, "work_mi": 1000}), 1);
    assert_eq!(makespan(&instance, &search(1.0)), 200.0);
    // The slow resource still ends the task that it runs and the one in its backlog.
    assert!(makespan(&instance, &scheduled(search(1.0), json!({"backlog": 1}))) <= 50.0);
}

#[test]
fn every_task_completes_under_faults_and_any_scheduler() {
    let faults = json!({"mtbf_s": 60, "mttr_s": 10, "task_failure_probability": 0.1, "actual_speed": 0.7});
    let schedulers = [
        json!({"backlog": 1}),
        json!({"backlog": 2, "batch": 7}),
        json!({"interval_s": 5}),
        json!({"interval_s": 3, "backlog": 1}),
    ];
    for (seed, scheduler) in (0..96).zip(schedulers.iter().cycle()) {
        let instance = varied(seed, 60, [0.0, 0.5, 2.0][seed as usize % 3], faults.clone());
        let results = [json!(null), json!(2)][seed as usize / 12 % 2].clone();
        let pipeline = Pipeline {
            discovery: Plugin::from_value(&json!({"type": "central", "results": results})).unwrap(),
            dispatcher: Plugin::named(["space-shared", "time-shared"][seed as usize / 48]).unwrap(),
            ..scheduled(search(0.1), scheduler.clone())
        };
        assert_eq!(run(&instance, &pipeline).metrics.get(Metric::Completed), Some(60.0), "seed {seed}");
    }
}

#[test]
fn an_effort_that_would_never_end_is_refused() {
    let value = json!({"type": "makespan-search", "effort": 1e9});
    let error = Plugin::<dyn AllocationStrategy>::from_value(&value).unwrap_err();
    assert!(error.to_string().starts_with("effort: must be a number from 0 to 10000"), "{error}");
}

#[test]
fn it_keeps_the_contract_of_an_allocation_strategy() {
    formic_testkit::check("{type: makespan-search, effort: 0.002}");
}
