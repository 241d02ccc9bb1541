//! What the policies for clusters promise, whatever the nodes, links and faults.

use formic::core::model::{ResourceSpec, TaskSpec};
use formic::core::registry::catalogue;
use formic::core::{Kind, Seed, Stream};
use formic::engine::{Options, Run, Scheduler, Simulation, TaskState};
use formic::prelude::*;
use serde_json::json;

use crate::support::*;

const DEFERRING: [&str; 5] = ["easy-backfill", "sjbf", "first-fit", "best-fit", "least-allocated"];

/// True estimates, no faults, and a round after every change.
fn predictable(seed: u64) -> Case {
    let case = if seed.is_multiple_of(5) { Case::generated(seed) } else { Case::on_nodes(seed) };
    case.scheduler(|scheduler| *scheduler = Scheduler::default()).edited(|resources, tasks| {
        resources.truncate(3);
        for spec in resources {
            (spec.mtbf_s, spec.mttr_s, spec.task_failure_probability, spec.actual_speed) =
                (None, None, 0.0, 1.0);
        }
        tasks.truncate(40);
        tasks.retain(|task| task.resource.is_none());
        tasks.iter_mut().for_each(|task| (task.work_mi, task.estimate_mi) = (task.work_mi + 500.0, None));
    })
}

/// The earliest time for which a plan has ever promised room to the first waiting task must hold.
fn assert_reservations_hold(case: &Case, seed: u64) {
    let mut simulation = Simulation::new(&case.instance, &case.pipeline, 1.into(), Options::default());
    let mut promised_s = vec![f64::INFINITY; case.instance.tasks().len()];
    // The order of a `fifo` queue.
    let mut arrivals = Vec::new();
    while simulation.next_round().is_some() {
        let is_new = |task: &TaskId| simulation.state(*task) == TaskState::Queued && !arrivals.contains(task);
        arrivals.extend(Vec::from_iter(case.instance.tasks().filter(is_new)));
        for is_before in [true, false] {
            let waits =
                |&task: &TaskId| matches!(simulation.state(task), TaskState::Queued | TaskState::Offered);
            if let Some(first) = arrivals.iter().copied().find(waits) {
                let (round, at_s) = (simulation.round().unwrap(), &mut promised_s[first.index()]);
                let room_s = |on| round.plan(on).profile().first_fit(&round.demand(first, on)).unwrap().0;
                let expected_s = round.matches(first).into_iter().map(room_s).fold(f64::INFINITY, f64::min);
                *at_s = at_s.min(expected_s);
                assert!(
                    expected_s <= *at_s + 1e-9,
                    "seed {seed}: {first:?} is put off from {at_s} to {expected_s}"
                );
                assert!(is_before || round.now() < *at_s, "seed {seed}: {first:?} still waits at {at_s}");
            }
            if is_before {
                simulation.allocate();
            }
        }
    }
    simulation.finish().unwrap();
}

#[test]
fn easy_backfill_never_delays_a_reservation() {
    for seed in 0..2500 {
        let case = if seed < 1500 { predictable(seed) } else { predictable(seed).with_workflows(seed) };
        assert_reservations_hold(&case.with_policy(DEFERRING[seed as usize % 2]), seed);
    }
}

/// The second task reserves three cores at 10 s. The third leaves them free, but would hold the link until 20 s.
#[test]
fn a_backfilled_task_does_not_keep_the_link_from_a_reservation() {
    let resource = ResourceSpec { bandwidth_mbps: Some(8.0), ..cores(4) };
    let tasks = [wide(0.0, 10.0, 2), input(1.0, wide(0.0, 5.0, 3)), input(20.0, task(0.0, 1.0))];
    for policy in ["easy-backfill", "conservative-backfill"] {
        assert_eq!(
            starts(&Case::new(std::slice::from_ref(&resource), &tasks).with(policy).run())[1],
            11.0,
            "{policy}"
        );
    }
}

/// With true estimates and no waking to allow for, no slot ever moves.
#[test]
fn under_conservative_backfill_later_tasks_change_no_start() {
    for seed in 0..500 {
        let case = predictable(seed).with("conservative-backfill").edited(|resources, _| {
            for spec in resources {
                // Among thirds of a second, rounding decides whether a task just fits a gap.
                spec.mips = if spec.mips == 1500.0 { 1000.0 } else { spec.mips };
                (spec.bandwidth_mbps, spec.wake_s) = (spec.bandwidth_mbps.filter(|&mbps| mbps != 24.0), 0.0);
            }
        });
        let (all, half) = (case.run(), case.edited(|_, tasks| tasks.truncate(tasks.len() / 2)).run());
        for (task, (all, half)) in all.tasks.iter().zip(&half.tasks).enumerate() {
            let [all_s, half_s] = [all, half].map(|record| record.start_s().unwrap_or(0.0));
            assert!(
                (all_s - half_s).abs() < 1e-6,
                "seed {seed}: task {task} starts at {all_s}, not {half_s}"
            );
        }
    }
}

fn queues() -> Vec<&'static str> {
    catalogue().unwrap().iter().filter(|entry| entry.kind == Kind::Queue).map(|entry| entry.name).collect()
}

/// Users, priorities, outages and partial answers, on top of what is generated, under one of the shipped queues.
fn troubled(seed: u64) -> Case {
    let (rng, queues) = (&mut Seed::from(seed).rng(Stream::Outages), queues());
    let case = Case::on_nodes(seed).edited(|resources, tasks| {
        let sleeps = rng.chance(0.3);
        for spec in resources {
            let from_s = rng.below(40) as f64;
            spec.outages.extend(rng.chance(0.4).then_some([from_s, from_s + 7.0]));
            spec.leave_s = rng.chance(0.1).then_some(30.0);
            spec.sleep_after_s = spec.sleep_after_s.filter(|_| sleeps);
        }
        for task in tasks {
            (task.user, task.priority) = (rng.pick(&["a", "b", "c"]), rng.below(3) as i64);
            task.deadline_s = rng.chance(0.5).then(|| rng.below(50) as f64);
        }
    });
    let discoveries = [
        json!("central"),
        json!({"type": "central", "results": 2}),
        json!({"type": "central", "refresh_s": 5, "hop_latency_s": 0.5}),
        json!("random-walk"),
    ];
    case.with(queues[rng.below(queues.len())]).discovering(discoveries[rng.below(4)].clone())
}

fn assert_deferring_changes_nothing(case: Case, seed: u64) {
    let nodes = |run: &Run| {
        Vec::from_iter((0..run.tasks.len()).map(|task| run.placement(TaskId::new(task)).cloned()))
    };
    let case = case.with_policy(DEFERRING[seed as usize % 5]);
    let (fast, plain) = (case.run(), case.clone().hiding_fixed_order().run());
    assert!(fast.tasks == plain.tasks && nodes(&fast) == nodes(&plain), "seed {seed}: {:?}", case.pipeline);
}

#[test]
fn deferring_tasks_changes_no_decision() {
    for seed in 0..2200 {
        let case = troubled(seed).scheduler(|scheduler| (scheduler.batch, scheduler.backlog) = (None, None));
        assert_deferring_changes_nothing(if seed < 1500 { case } else { case.with_workflows(seed) }, seed);
    }
}

/// The short task would get the last core of a node that is still waking, and end after the reservation. Once another
/// has taken that core, the long one gets a node that is awake.
#[test]
fn a_longer_task_may_backfill_where_a_shorter_one_would_wait_for_its_node() {
    let cluster = ResourceSpec { nodes: 2, sleep_after_s: Some(1.0), wake_s: 50.0, ..cores(4) };
    let ranked = |priority, task| TaskSpec { priority, ..task };
    let tasks = [
        wide(0.0, 1.0, 4),
        wide(0.0, 100.0, 2),
        TaskSpec { nodes: Some(1), ..wide(60.0, 5.0, 3) },
        ranked(9, wide(61.0, 10.0, 8)),
        ranked(3, task(62.0, 45.0)),
        ranked(1, task(62.0, 50.0)),
        ranked(2, task(63.0, 5.0)),
    ];
    let run = Case::new(&[cluster], &tasks).with("priority").with("easy-backfill").run();
    assert_eq!(starts(&run)[5], 63.0);
}

/// Most tasks need several nodes, of one shape or of two, and in half the cases those sleep.
#[test]
fn deferring_tasks_that_span_nodes_changes_no_decision() {
    for seed in 0..400 {
        let rng = &mut Seed::from(seed).rng(Stream::Workload);
        let (sleeps, shapes) = (rng.chance(0.5), &[(4, 100.0), (6, 60.0)][..1 + rng.below(2)]);
        let resources = Vec::from_iter(shapes.iter().map(|&(count, memory_mb)| ResourceSpec {
            nodes: 6,
            memory_mb: Some(memory_mb),
            sleep_after_s: sleeps.then_some(1.0),
            wake_s: if sleeps { 4.0 } else { 0.0 },
            ..cores(count)
        }));
        let tasks = Vec::from_iter((0..60).map(|index| TaskSpec {
            memory_mb: rng.pick(&[0.0, 50.0, 90.0, 110.0, 150.0]).unwrap(),
            nodes: rng.chance(0.1).then_some(3),
            exclusive: rng.chance(0.1),
            ..wide(f64::from(index / 4), 1.0 + rng.below(12) as f64, rng.pick(&[1, 3, 4, 5, 8, 12]).unwrap())
        }));
        assert_deferring_changes_nothing(Case::new(&resources, &tasks), seed);
    }
}

#[test]
fn deferring_tasks_under_a_limit_changes_no_decision() {
    for seed in 0..1000 {
        let case = troubled(seed).scheduler(|scheduler| {
            scheduler.batch = None;
            scheduler.backlog = (seed % 3 > 0).then(|| Count::new(seed as usize % 3));
            scheduler.hold_back = Some(seed % 3 == 0);
        });
        let steady = |spec: &mut ResourceSpec| {
            (spec.mtbf_s, spec.mttr_s, spec.leave_s, spec.outages) = (None, None, None, Vec::new());
        };
        let case = case.edited(|resources, _| resources.iter_mut().filter(|_| seed < 700).for_each(steady));
        assert_deferring_changes_nothing(case, seed);
    }
}

#[test]
fn every_run_ends_whatever_goes_wrong() {
    for seed in 0..700 {
        for policy in ["conservative-backfill", DEFERRING[seed as usize % 5]] {
            let case = troubled(seed).with_policy(policy);
            let run = case
                .try_run(1.into(), Options::default())
                .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            formic::engine::audit(&case.instance, &run)
                .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            let some_leave = case.instance.platform().resources().iter().any(|spec| spec.leave_s.is_some());
            let may_fail = some_leave || case.pipeline.discovery.name() != "central";
            assert!(
                may_fail || run.tasks.iter().all(|task| task.state() != TaskState::Failed),
                "seed {seed}"
            );
        }
    }
}

/// The input of the first task arrives just as the second one ends, and frees the lowest node.
#[test]
fn ends_come_before_input_that_arrives_in_the_same_instant() {
    let resource = ResourceSpec { nodes: 2, bandwidth_mbps: Some(8.0), ..cores(1) };
    let run = Case::new(&[resource], &[input(5.0, task(0.0, 1.0)), task(0.0, 5.0)]).run();
    assert_eq!(run.placement(TaskId::new(0)).unwrap().to_string(), "0");
}

#[test]
fn every_task_whose_nodes_were_waking_has_made_an_attempt() {
    let sleepy = ResourceSpec { nodes: 2, sleep_after_s: Some(1.0), wake_s: 5.0, ..cores(1) };
    let run = Case::new(&[ResourceSpec { outages: vec![[2.0, 3.0]], ..sleepy }], &[task(0.0, 1.0); 2]).run();
    assert_eq!((starts(&run), run.tasks[0].attempts(), run.tasks[1].attempts()), (vec![8.0; 2], 2, 2));
}

/// The auditor sees to it that no node is given out twice.
#[test]
fn a_strategy_may_name_nodes_that_are_busy() {
    for seed in 0..200 {
        let case = Case::on_nodes(seed).allocating(|round| {
            while let Some(task) = round.next_task() {
                let resource = round.earliest_finish(task).unwrap();
                let nodes =
                    Vec::from_iter((0..round.resource(resource).nodes).filter(|_| round.rng().chance(0.5)));
                let Some(placement) = round.placement_on(task, resource, &nodes) else {
                    round.assign(task, resource);
                    continue;
                };
                round.assign_on(task, resource, &placement);
                assert!(round.placement_of(task).is_none_or(|given| given.nodes().eq(nodes)));
            }
        });
        case.run();
    }
}
