//! What the engine does with a planner's placements: worked by hand, and under a planner that acts at random.

use std::collections::VecDeque;
use std::sync::mpsc::channel;

use formic::core::model::{ResourceSpec, TaskSpec};
use formic::engine::Metric::*;
use formic::engine::{Options, Run, Step, TaskState, audit};
use formic::prelude::*;
use serde_json::json;

use crate::support::*;
use crate::workflows::{at, in_order, link, states};

/// A run in which each task goes to its last candidate, with the time and the tasks of every round that had any.
fn rounds(case: Case) -> (Run, Vec<(f64, Vec<usize>)>) {
    let (sender, receiver) = channel();
    let case = case.planning(move |round| {
        let tasks = round.all_tasks();
        sender.send((round.now(), Vec::from_iter(tasks.iter().map(|task| task.index())))).unwrap();
        tasks.into_iter().for_each(|task| round.assign(task, *round.candidates(task).last().unwrap()));
    });
    (case.run(), receiver.try_iter().filter(|(_, tasks)| !tasks.is_empty()).collect())
}

fn chain(resources: &[ResourceSpec]) -> Case {
    Case::new(resources, &[task(0.0, 2.0); 3]).joined(&[(0, 1, 0.0), (1, 2, 0.0)])
}

#[test]
fn the_order_holds_and_the_times_slip() {
    let overrunning = TaskSpec { estimate_mi: Some(1000.0), ..at("0", 10.0) };
    let resources = [link(1.0, 0.0), ResourceSpec { cores: 2, ..link(1.0, 0.0) }];
    let case = Case::new(&resources, &[overrunning, at("1", 1.0), at("1", 5.0), at("1", 1.0)])
        .joined(&[(0, 1, 2.0)]);
    assert_eq!(starts(&case.run()), [0.0, 12.0, 0.0, 0.0]);
    assert_eq!(starts(&case.planning(in_order).run()), [0.0, 12.0, 12.0, 13.0]);
}

/// In turn, the input has the link until 3 s, and the first parent's data until 8 s.
#[test]
fn input_is_sent_at_once_and_data_as_soon_as_its_parent_ends() {
    let start_s = |second_s, is_ideal| {
        let tasks = [at("0", 1.0), at("1", second_s), input(3.0, at("2", 1.0))];
        let case = Case::new(&vec![link(1.0, 0.0); 3], &tasks).joined(&[(0, 2, 5.0), (1, 2, 1.0)]);
        starts(&if is_ideal { case.on_ideal_network() } else { case }.planning(in_order).run())[2]
    };
    assert_eq!([start_s(10.0, false), start_s(2.0, false), start_s(2.0, true)], [11.0, 9.0, 6.0]);
}

#[test]
fn a_parent_on_the_same_resource_does_not_hide_the_transfer_before_it() {
    let case =
        Case::new(&[link(1.0, 0.0)], &[task(0.0, 5.0), input(2.0, task(0.0, 1.0))]).joined(&[(0, 1, 1.0)]);
    let history = case.planning(in_order).run().history.unwrap();
    assert_eq!(history.transfers, [None, Some(Transfer { sent_s: 0.0, arrived_s: 2.0 })]);
}

/// The first task gets its node at 2 s, when its input is there, and so does the second.
#[test]
fn a_task_does_not_wait_for_the_one_before_it_to_wake_its_node() {
    let sleepy = ResourceSpec { nodes: 2, sleep_after_s: Some(1.0), wake_s: 5.0, ..link(1.0, 0.0) };
    let case = Case::new(&[sleepy], &[input(2.0, task(0.0, 9.0)), task(0.0, 9.0)]);
    assert_eq!(starts(&case.planning(in_order).run()), [7.0, 7.0]);
}

#[test]
fn what_has_not_begun_is_planned_again_after_a_join_an_outage_or_a_failure() {
    let (run, offers) = rounds(chain(&[cores(1), ResourceSpec { join_s: 1.0, mips: 2000.0, ..cores(1) }]));
    assert_eq!(
        (offers, finishes(&run)),
        (vec![(0.0, vec![0, 1, 2]), (1.0, vec![1, 2])], vec![2.0, 3.0, 4.0])
    );

    let (run, offers) = rounds(chain(&[cores(1), ResourceSpec { outages: vec![[3.0, 99.0]], ..cores(1) }]));
    assert_eq!(
        (offers, finishes(&run)),
        (vec![(0.0, vec![0, 1, 2]), (3.0, vec![1, 2])], vec![2.0, 5.0, 7.0])
    );

    let failing = chain(&[ResourceSpec { task_failure_probability: 1.0, ..cores(1) }]);
    let (run, offers) = rounds(failing.scheduler(|scheduler| scheduler.retries = Some(1)));
    assert_eq!((offers, states(&run)), (vec![(0.0, vec![0, 1, 2]), (2.0, vec![0, 1, 2])], vec!["failed"; 3]));
}

#[test]
fn an_outage_loses_what_was_sent_ahead() {
    let receiver = ResourceSpec { outages: vec![[6.0, 8.0]], ..link(1.0, 0.0) };
    let case =
        Case::new(&[cores(1), receiver], &[at("0", 10.0), input(4.0, at("1", 1.0))]).joined(&[(0, 1, 0.0)]);
    let case = case.planning(|round| {
        if round.now() == 8.0 {
            assert_eq!(round.start_time(TaskId::new(1), ResourceId::new(1)), 12.0);
        }
        in_order(round);
    });
    let run = case.run();
    assert_eq!((starts(&run), figures(&run, [FailedAttempts])), (vec![0.0, 12.0], [0.0]));
}

#[test]
fn a_task_is_not_offered_until_its_ancestors_can_be_placed() {
    let tasks = [at("1", 1.0), at("0", 1.0), at("0", 1.0), at("0", 1.0)];
    let case = Case::new(&[cores(1), ResourceSpec { join_s: 5.0, ..cores(1) }], &tasks);
    let (run, offers) = rounds(case.joined(&[(0, 2, 0.0), (2, 1, 0.0)]));
    assert_eq!(
        (offers, starts(&run)),
        (vec![(0.0, vec![3]), (5.0, vec![0, 2, 1])], vec![5.0, 7.0, 6.0, 0.0])
    );
}

/// The link would carry the inputs of tasks 1 and 2 until 10 s and 14 s. At 2 s, task 1 moves to a new resource.
#[test]
fn a_task_that_moves_gives_up_its_turn_on_the_link() {
    let resources = [link(1.0, 0.0), ResourceSpec { join_s: 2.0, ..link(1.0, 0.0) }];
    let tasks = [at("0", 3.0), input(10.0, task(0.0, 1.0)), input(4.0, at("0", 1.0))];
    let case = Case::new(&resources, &tasks);
    assert_eq!(starts(&rounds(case.clone()).0), [0.0, 12.0, 6.0]);
    assert_eq!(starts(&rounds(case.on_max_min_network()).0), [0.0, 12.0, 5.0]);
}

/// Task 1 is placed on resource 1, where its input is at 4 s. At 8 s it is revoked, and placed on `second`.
#[test]
fn a_revoked_task_keeps_its_data_only_on_the_same_resource() {
    let start_s = |second: usize| {
        let tasks = [at("0", 10.0), input(4.0, task(0.0, 1.0)), TaskSpec { submit_s: 8.0, ..at("0", 1.0) }];
        let case =
            Case::new(&vec![link(1.0, 0.0); 3], &tasks).joined(&[(0, 1, 0.0)]).planning(move |round| {
                let (tasks, [parent, child]) = (round.all_tasks(), [0, 1].map(TaskId::new));
                let [home, first, other] = [0, 1, 2].map(ResourceId::new);
                round.assign(tasks[0], home);
                if round.now() == 0.0 {
                    return round.assign(child, first);
                }
                assert_eq!(
                    Vec::from_iter(round.placements().iter().map(|placed| placed.task)),
                    [child, tasks[0]]
                );
                assert_eq!((round.revoke().len(), round.placements()), (2, vec![]));
                assert_eq!(round.expected_output(parent), Some((home, 10.0)));
                assert_eq!(round.destination(child), Some((first, 0.0)));
                assert_eq!([first, other].map(|resource| round.start_time(child, resource)), [8.0, 12.0]);
                round.assign(child, ResourceId::new(second));
                round.assign(tasks[0], home);
            });
        starts(&case.run())[1]
    };
    assert_eq!([1, 2].map(start_s), [10.0, 12.0]);
}

#[test]
fn lookups_of_different_lengths_give_one_round() {
    let (run, offers) = rounds(chain(&[cores(1)]).looking_up_in(|task| [1.0, 3.0, 0.0][task.index()]));
    assert_eq!((offers, starts(&run)), (vec![(3.0, vec![0, 1, 2])], vec![3.0, 5.0, 7.0]));
}

/// The child's lookups find nothing, at 0, 1, 3 s and so on. Its parent is lost at 2 s, when its resource leaves.
#[test]
fn a_task_whose_parent_is_lost_is_looked_up_no_more() {
    struct FirstOnly;
    impl ResourceDiscovery for FirstOnly {
        fn lookup(&mut self, task: TaskId, _: &mut Context) -> Answer {
            Answer::new(if task.index() == 0 { Found::Everything } else { Found::Nothing })
        }
    }
    let resources = [ResourceSpec { leave_s: Some(2.0), ..cores(1) }, cores(1)];
    let mut case =
        Case::new(&resources, &[at("0", 9.0), at("1", 1.0)]).joined(&[(0, 1, 0.0)]).planning(in_order);
    case.pipeline.discovery = Plugin::<dyn ResourceDiscovery>::new("first-only", |_| Box::new(FirstOnly));
    assert_eq!(figures(&case.run(), [LostParents, Undiscovered, FailedLookups]), [1.0, 0.0, 2.0]);
}

#[test]
fn the_limits_of_the_scheduler_do_not_apply() {
    let (_, offers) = rounds(Case::new(&[cores(1)], &[task(0.0, 1.0); 4]).scheduler(|scheduler| {
        let one = Some(Count::new(1));
        (scheduler.batch, scheduler.backlog, scheduler.hold_back) = (one, one, Some(true));
    }));
    assert_eq!(offers, [(0.0, vec![0, 1, 2, 3])]);
}

#[test]
fn a_dispatcher_without_order_and_a_child_before_its_parent_are_refused() {
    let case = chain(&[cores(1)]).planning(in_order);
    let error = case.clone().with("time-shared").error();
    assert!(error.contains("`time-shared` cannot keep the order that the planner `own` gives"), "{error}");
    assert!(
        case.clone().declaring_no_more_than_the_default().error().contains("`old` cannot keep the order")
    );
    let backward = case.planning(|round| {
        round.all_tasks().into_iter().rev().for_each(|task| round.assign(task, ResourceId::new(0)));
    });
    assert!(backward.error().contains("placed task `2` before its parent, task `1`"));
}

/// Revokes, places, names nodes and leaves tasks waiting as chance has it.
fn at_random(round: &mut Round) {
    let mut tasks = Vec::new();
    for _ in 0..1 + round.rng().below(2) {
        let revoked = if round.rng().chance(0.3) { round.revoke() } else { Vec::new() };
        tasks.extend(revoked.iter().map(|placed| placed.task).chain(round.all_tasks()));
        while !tasks.is_empty() && round.rng().chance(0.95) {
            let is_free = |&task: &TaskId| round.parents(task).iter().all(|edge| !tasks.contains(&edge.task));
            let free = Vec::from_iter(tasks.iter().copied().filter(is_free));
            let task = round.rng().pick(&free).unwrap();
            let candidates = round.candidates(task);
            let resource = round.rng().pick(&candidates).unwrap();
            assert!(round.finish_time(task, resource).is_finite());
            let nodes =
                Vec::from_iter((0..round.resource(resource).nodes).filter(|_| round.rng().chance(0.5)));
            match round.placement_on(task, resource, &nodes) {
                Some(placement) => round.assign_on(task, resource, &placement),
                None => round.assign(task, resource),
            }
            tasks.retain(|&other| other != task);
        }
    }
    if !tasks.is_empty() {
        let later_s = round.now() + 1.0;
        round.wake_at(later_s);
    }
}

/// A task's stay with the dispatcher.
struct Stay {
    task: TaskId,
    planned_s: f64,
    /// Since when its data has been sent there.
    sent_s: f64,
    outcome: Option<Outcome>,
}

/// An audited run, with each resource's stays. They must come in the order of its placements.
fn stays(case: &Case, seed: u64) -> (Run, Vec<Vec<Stay>>) {
    let resources = case.instance.grid().resources();
    let mut stays = Vec::from_iter(resources.clone().map(|_| Vec::<Stay>::new()));
    let mut orders = Vec::from_iter(resources.map(|_| VecDeque::new()));
    let mut destinations = vec![None::<(ResourceId, f64)>; case.instance.tasks().len()];
    let mut observer = |step: &Step, view: &View| match *step {
        Step::Planned { task, resource } => {
            let kept = destinations[task.index()].filter(|&(known, _)| known == resource);
            let (_, sent_s) = *destinations[task.index()].insert(kept.unwrap_or((resource, view.now())));
            orders[resource.index()].push_back(Stay { task, planned_s: view.now(), sent_s, outcome: None });
        }
        Step::Revoked(task) => orders.iter_mut().for_each(|order| order.retain(|stay| stay.task != task)),
        Step::Down(resource) => destinations.iter_mut().for_each(|to| _ = to.take_if(|to| to.0 == resource)),
        Step::Assigned { task, resource, .. } => {
            let stay = orders[resource.index()].pop_front().filter(|stay| stay.task == task);
            stays[resource.index()]
                .push(stay.unwrap_or_else(|| panic!("seed {seed}: {task:?} is out of turn")));
            destinations[task.index()] = None;
        }
        Step::Ended(outcome) => {
            let stay = stays[outcome.resource.index()].iter_mut().rfind(|stay| stay.task == outcome.task);
            stay.unwrap().outcome = Some(outcome);
        }
        _ => {}
    };
    let run = case.try_run(seed.into(), Options { observer: Some(&mut observer), ..Options::default() });
    let run = run.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    audit(&case.instance, &run).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    (run, stays)
}

/// Outages, joins and leaves on top of what is generated, under one of several queues and discoveries.
fn troubled(case: Case, seed: u64) -> Case {
    let rng = &mut formic::core::Seed::from(seed).rng(formic::core::Stream::Outages);
    let case = case.edited(|resources, _| {
        for spec in resources.iter_mut().filter(|_| !seed.is_multiple_of(3)) {
            let from_s = rng.below(40) as f64;
            spec.outages.extend(rng.chance(0.4).then_some([from_s, from_s + 7.0]));
            (spec.join_s, spec.leave_s) =
                (rng.pick(&[0.0, 0.0, 5.0]).unwrap(), rng.chance(0.1).then_some(30.0));
        }
    });
    let discoveries = [
        json!("central"),
        json!({"type": "central", "results": 2, "outages": [[3, 9]]}),
        json!({"type": "central", "refresh_s": 5, "hop_latency_s": 0.5}),
        json!("random-walk"),
    ];
    let case = case.discovering(discoveries[rng.below(4)].clone()).with_workflows(seed).planning(at_random);
    case.with(rng.pick(&["fifo", "shortest-first", "fair-share", "multifactor"]).unwrap())
        .scheduler(|scheduler| scheduler.retries = rng.chance(0.2).then_some(1))
}

#[test]
fn every_planned_run_ends_in_order_and_accounts_for_its_losses() {
    for seed in 0..1000 {
        let case = troubled(if seed % 4 == 0 { Case::generated(seed) } else { Case::on_nodes(seed) }, seed);
        let (run, stays) = stays(&case, seed);
        let causes: f64 = [OutOfRetries, OutOfResources, Undiscovered, LostParents]
            .iter()
            .flat_map(|&cause| run.metrics.get(cause))
            .sum();
        assert_eq!(figures(&run, [Failed]), [causes], "seed {seed}");
        let specs = case.instance.platform().resources();
        let is_safe = case.pipeline.scheduler.retries.is_none()
            && case.pipeline.discovery.name() == "central"
            && specs.iter().all(|spec| spec.leave_s.is_none());
        for task in
            case.instance.tasks().filter(|&task| is_safe && run.ready_s(&case.instance, task).is_some())
        {
            assert_ne!(run.tasks[task.index()].state(), TaskState::Failed, "seed {seed}");
        }
        for (stays, _) in stays.iter().zip(specs).filter(|(_, spec)| spec.wake_s == 0.0) {
            assert!(stays.iter().filter_map(|stay| stay.outcome?.start_s).is_sorted(), "seed {seed}");
        }
    }
}

#[test]
fn on_the_ideal_network_each_task_starts_as_soon_as_its_turn_its_data_and_its_room_allow() {
    for seed in 0..700 {
        let case = troubled(Case::generated(seed), seed).on_ideal_network();
        let ((run, stays), grid) = (stays(&case, seed), case.instance.grid());
        for (resource, stays) in grid.resources().zip(stays) {
            let mut before: Vec<Outcome> = Vec::new();
            for Stay { task, planned_s, sent_s, outcome } in stays {
                let arrivals_s = grid.parents(task).iter().map(|edge| {
                    let parent = run.tasks[edge.task.index()];
                    parent.finish_s().unwrap().max(sent_s)
                        + grid.edge_time(edge.data_mb, parent.resource().unwrap(), resource)
                });
                let input_s = sent_s + grid.resource(resource).link().transfer_time(grid.task(task).input_mb);
                let turn_s = before.last().map_or(0.0, |last| last.start_s.unwrap_or(last.finish_s));
                let from_s = arrivals_s.chain([input_s, turn_s]).fold(planned_s, f64::max);
                let fits = |&time_s: &f64| {
                    let held = before
                        .iter()
                        .filter(|other| other.finish_s > time_s)
                        .map(|other| grid.task(other.task).room());
                    held.fold(grid.resource(resource).room(), |free, held| free - held)
                        .holds(grid.task(task).room())
                };
                let times = before.iter().map(|other| other.finish_s.max(from_s)).chain([from_s]);
                let (expected_s, outcome) =
                    (times.filter(fits).fold(f64::INFINITY, f64::min), outcome.unwrap());
                let start_s = outcome.start_s.unwrap_or(outcome.finish_s.max(expected_s));
                assert!(
                    (start_s - expected_s).abs() < 1e-9,
                    "seed {seed}: {outcome:?} should start at {expected_s}"
                );
                before.push(outcome);
            }
        }
    }
}
