//! Published examples, and cases worked by hand.

use formic::core::Plugin;
use formic::core::model::{ResourceSpec, TaskSpec};
use formic::engine::Metric::Completed;

use super::*;

#[test]
fn the_published_examples_have_their_published_makespans() {
    let [topcuoglu, arabnejad] = published_examples();
    assert_eq!(
        ["heft", "cpop", "dls"].map(|rule| makespan(&topcuoglu.clone().with(rule))),
        [80.0, 86.0, 91.0]
    );
    assert_eq!(["peft", "heft"].map(|rule| makespan(&arabnejad.clone().with(rule))), [122.0, 133.0]);
}

#[test]
fn a_new_task_fills_a_gap_between_placements_that_stand() {
    // The second task waits for the other core until 10, and its child then takes both.
    let tasks = [task(0.0, 10.0), wide(0.0, 5.0, 2), task(1.0, 9.0), task(2.0, 9.0)];
    let case = joined(Case::new(&[cores(2)], &tasks), &[(0, 1, 0.0)], IDEAL);
    assert_close(starts(&case.with("heft").run()), [0.0, 10.0, 1.0, 15.0]);
}

#[test]
fn a_gap_that_has_closed_is_not_filled() {
    // The first task overruns, so at 12 the wide one is expected to start at once.
    let slow = TaskSpec { estimate_mi: Some(10_000.0), ..task(0.0, 30.0) };
    let case =
        joined(Case::new(&[cores(2)], &[slow, wide(0.0, 5.0, 2), task(12.0, 1.0)]), &[(0, 1, 0.0)], IDEAL);
    assert_close(starts(&case.with("heft").run()), [0.0, 30.0, 35.0]);
}

#[test]
fn nothing_is_booked_across_a_task_of_no_length_unless_there_is_room_for_both() {
    let on = |resource, task| TaskSpec { resource: Some(resource), ..task };
    let tasks =
        [on("0", task(0.0, 5.0)), on("1", task(0.0, 0.0)), on("0", task(0.0, 20.0)), on("1", task(0.0, 8.0))];
    for (count, start_s) in [(1, 5.0), (2, 0.0)] {
        let case = joined(Case::new(&[cores(1), cores(count)], &tasks), &[(0, 1, 0.0), (1, 2, 0.0)], IDEAL);
        assert_close(starts(&case.with("heft").run()), [0.0, 5.0, 5.0, start_s]);
    }
}

#[test]
fn the_mean_transfer_time_is_over_pairs_of_different_resources() {
    let link = |mbps, latency_s| ResourceSpec { bandwidth_mbps: Some(mbps), latency_s, ..cores(1) };
    let case = Case::new(&[link(8.0, 3.0), link(32.0, 0.0), link(16.0, 0.0)], &[task(0.0, 1.0); 2]);
    let case = joined(case, &[(0, 1, 6.0)], IDEAL);
    plans::planning(case, |schedule| {
        let edge = schedule.children(TaskId::new(0)).next().unwrap();
        assert_close([schedule.mean_edge_time(edge)], [(9.0 + 9.0 + 3.0) / 3.0]);
        plans::by_length(schedule);
    })
    .run();
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let edges = Vec::from_iter((1..50_000).map(|child| (child - 1, child, 1.0)));
    let case = joined(Case::new(&[cores(2), cores(2)], &vec![task(0.0, 1.0); 50_000]), &edges, IDEAL);
    LIST_RULES.iter().for_each(|rule| assert_eq!(makespan(&case.clone().with(rule)), 50_000.0, "{rule}"));
}

#[test]
fn an_overloaded_stream_of_two_chains_leaves_no_core_idle() {
    let tasks = Vec::from_iter((0..4000).map(|at| task(f64::from(at) / 1024.0, 1.0)));
    let edges = Vec::from_iter((2..4000).map(|child| (child - 2, child, 0.0)));
    let case = joined(Case::new(&[cores(1), cores(1)], &tasks), &edges, IDEAL);
    assert_close([makespan(&case.with("heft"))], [2000.0 + 1.0 / 1024.0]);
}

#[test]
fn a_planner_also_serves_a_strategy_that_does_not_plan_ahead() {
    let build = |rule, round: &mut Round| Plugin::<dyn AllocationStrategy>::named(rule).unwrap().build(round);
    let case = Case::new(&[cores(1), cores(1)], &[1.0, 1.0, 1.0, 1.0, 4.0].map(|seconds| task(0.0, seconds)));
    for rule in LIST_RULES {
        let direct = case.clone().allocating(move |round| build(rule, round).allocate(round));
        let proposed = case.clone().allocating(move |round| {
            let (tasks, mut planner) = (round.all_tasks(), build(rule, round));
            let mapping = round.propose(planner.as_mut(), &tasks);
            mapping.into_iter().for_each(|(task, resource)| round.assign(task, resource));
        });
        assert_eq!(
            [makespan(&direct), makespan(&proposed)],
            [makespan(&case.clone().with(rule)); 2],
            "{rule}"
        );
        let limited = direct.scheduler(|scheduler| scheduler.backlog = Some(Count::new(1)));
        assert_eq!(figures(&limited.run(), [Completed]), [5.0], "{rule}");
    }
}
