//! Tasks that wait for their parents, and the data between them, worked by hand.

use formic::core::model::{ResourceSpec, TaskSpec};
use formic::engine::Metric::*;
use formic::engine::trace::{Entry, Tracer};
use formic::engine::{Options, Run, Simulation, TaskState, audit, simulate};
use formic::prelude::*;

use crate::support::*;

const DISPATCHERS: [&str; 2] = ["space-shared", "time-shared"];

/// One core behind a link of so many megabytes a second.
pub fn link(mb_per_s: f64, latency_s: f64) -> ResourceSpec {
    ResourceSpec { bandwidth_mbps: Some(8.0 * mb_per_s), latency_s, ..cores(1) }
}

/// A task that is there from the start, and names its resource.
pub fn at(resource: &'static str, seconds: f64) -> TaskSpec<'static> {
    TaskSpec { resource: Some(resource), ..task(0.0, seconds) }
}

pub fn states(run: &Run) -> Vec<&'static str> {
    run.tasks.iter().map(|record| record.state().name()).collect()
}

/// The case under each dispatcher, without a `network` and then on the ideal one.
fn variants(case: &Case) -> [Case; 4] {
    let [space, time] = DISPATCHERS.map(|name| case.clone().with(name));
    [space.clone(), time.clone(), space.on_ideal_network(), time.on_ideal_network()]
}

/// The third task is ready at 3 s. Alone, its input takes 1 + 1 s, and the second task's data 1 + 3 s.
fn join(first_mb_per_s: f64) -> Case {
    let resources = [link(first_mb_per_s, 0.5), link(4.0, 0.0), link(2.0, 1.0)];
    Case::new(&resources, &[at("0", 2.0), at("1", 3.0), input(2.0, at("2", 1.0))])
        .joined(&[(0, 2, 4.0), (1, 2, 6.0)])
}

/// Alone, the first task's data takes 1.5 + 4 s. A shared link is busy from 4 s, with 12 MB in all.
#[test]
fn transfers_take_turns_share_the_link_or_leave_each_other_alone() {
    assert_close(variants(&join(1.0)).map(|case| starts(&case.run())[2]), [14.5, 10.0, 8.5, 8.5]);
}

#[test]
fn a_shared_link_carries_data_no_faster_than_its_sender() {
    assert_close(variants(&join(0.25)).map(|case| starts(&case.run())[2]), [26.5, 20.5, 20.5, 20.5]);
}

#[test]
fn figures_count_from_ready_and_the_bound_is_the_critical_path() {
    let metrics = [MaxWait, MeanFlow, MeanBoundedSlowdown, MeanWorkflow, Transferred, LowerBound];
    assert_close(figures(&join(1.0).run(), metrics), [11.5, 17.5 / 3.0, 3.25 / 3.0, 15.5, 12.0, 4.0]);
}

#[test]
fn an_edge_costs_nothing_within_a_resource_or_without_data() {
    let tasks = [at("0", 2.0), at("0", 1.0), at("1", 1.0)];
    let case = Case::new(&[link(1.0, 5.0), link(1.0, 5.0)], &tasks).joined(&[(0, 1, 9.0), (1, 2, 0.0)]);
    for run in variants(&case).map(|case| case.run()) {
        assert_eq!((starts(&run), figures(&run, [Transferred])), (vec![0.0, 2.0, 3.0], [0.0]));
    }
}

#[test]
fn on_the_ideal_network_tasks_start_in_the_order_of_arrival() {
    let case = Case::new(&[link(1.0, 0.0)], &[input(5.0, task(0.0, 10.0)), input(2.0, task(0.0, 10.0))]);
    assert_eq!(starts(&case.run()), [5.0, 15.0]);
    let run = case.on_ideal_network().run();
    assert_eq!(starts(&run), [12.0, 2.0]);
    assert_eq!([MeanWorkflow, Transferred, LostParents].map(|metric| run.metrics.get(metric)), [None; 3]);
}

#[test]
fn the_bound_has_no_term_for_an_ideal_link() {
    let case = Case::new(&[ResourceSpec { cores: 4, ..link(1.0, 0.0) }], &[input(5.0, task(0.0, 1.0)); 4]);
    assert_eq!(figures(&case.run(), [LowerBound, Makespan]), [20.0, 21.0]);
    assert_eq!(figures(&case.on_ideal_network().run(), [LowerBound, Makespan]), [1.0, 6.0]);
}

#[test]
fn a_task_is_looked_up_when_it_becomes_ready() {
    let run =
        Case::new(&[cores(2)], &[task(0.0, 3.0); 2]).joined(&[(0, 1, 0.0)]).looking_up_in(|_| 2.0).run();
    assert_eq!((starts(&run), figures(&run, [Lookups, MeanWait])), (vec![2.0, 7.0], [2.0, 2.0]));
}

#[test]
fn a_parent_may_be_submitted_after_its_child_or_complete_before_it() {
    let tasks = [task(0.0, 1.0), task(5.0, 2.0), task(20.0, 1.0)];
    let case = Case::new(&[cores(2)], &tasks).joined(&[(1, 0, 0.0), (0, 2, 0.0)]);
    for run in [case.run(), case.planning(in_order).run()] {
        assert_eq!((starts(&run), figures(&run, [MaxWait, LowerBound])), (vec![7.0, 5.0, 20.0], [0.0, 21.0]));
    }
}

/// The sender is down from 2 s, and the receiver from 4 to 5 s.
#[test]
fn outputs_outlive_outages_and_every_attempt_fetches_them() {
    let down = |from_s, to_s| ResourceSpec { outages: vec![[from_s, to_s]], ..link(1.0, 0.0) };
    let case =
        Case::new(&[down(2.0, 99.0), down(4.0, 5.0)], &[at("0", 1.0), at("1", 2.0)]).joined(&[(0, 1, 2.0)]);
    for run in variants(&case).map(|case| case.run()) {
        assert_eq!(starts(&run), [0.0, 7.0]);
        assert_eq!(figures(&run, [Transferred, WastedCoreSeconds, MaxWait]), [4.0, 1.0, 6.0]);
    }
}

/// Nothing matches task 0, and task 3 always fails. Tasks 6 and 7 come after those losses.
#[test]
fn the_descendants_of_a_lost_task_end_failed() {
    let (plain, unreliable) = (at("0", 1.0), ResourceSpec { task_failure_probability: 1.0, ..cores(1) });
    let late = TaskSpec { submit_s: 9.0, ..plain };
    let tasks = [wide(0.0, 1.0, 9), plain, plain, at("1", 1.0), plain, plain, late, late];
    let case = Case::new(&[cores(1), unreliable], &tasks)
        .joined(&[(0, 1, 0.0), (2, 3, 0.0), (3, 4, 0.0), (4, 6, 0.0), (6, 5, 0.0), (2, 7, 0.0)])
        .scheduler(|scheduler| scheduler.retries = Some(1));
    for run in [case.run(), case.planning(in_order).run()] {
        let expected =
            ["rejected", "failed", "completed", "failed", "failed", "failed", "failed", "completed"];
        assert_eq!(states(&run), expected);
        assert_eq!(figures(&run, [LostParents, OutOfRetries, FailedAttempts]), [4.0, 1.0, 2.0]);
        assert_eq!(run.metrics.get(MeanWorkflow), None);
    }
}

/// The workflows take 2 s from 0, 5 s from 10 and 1 s from 30. The one from 20 s loses a task.
#[test]
fn the_mean_is_over_whole_workflows_after_the_warm_up() {
    let tasks = [0.0, 1.0, 10.0, 14.0, 20.0].map(|submit_s| task(submit_s, 1.0));
    let case = Case::new(&[cores(1)], &[&tasks[..], &[wide(20.0, 1.0, 2), task(30.0, 1.0)]].concat())
        .workflows(&[(0, 1, 0.0)], &[0, 2, 4, 6]);
    let mean_s = |warmup_s| {
        figures(&case.run_with(1.into(), Options { warmup_s, ..Options::default() }), [MeanWorkflow])[0]
    };
    assert_close([0.0, 0.5, 10.0, 11.0].map(mean_s), [8.0 / 3.0, 3.0, 3.0, 1.0]);
}

#[test]
fn a_dispatcher_that_declares_no_network_runs_dependencies_without_data() {
    let case = || Case::new(&[cores(2)], &[task(0.0, 1.0); 2]).declaring_no_more_than_the_default();
    assert_eq!(starts(&case().joined(&[(0, 1, 0.0)]).run()), [0.0, 1.0]);
    assert!(case().joined(&[(0, 1, 1.0)]).error().contains("`old` does not model edges with `data_mb`"));
    assert!(case().on_ideal_network().error().contains("`old` does not model the settings of `network`"));
}

#[test]
fn the_auditor_finds_what_starts_before_its_parents_or_their_data() {
    let case =
        |edges| Case::new(&[link(1.0, 0.5), link(2.0, 0.5)], &[at("0", 2.0), at("1", 1.0)]).joined(edges);
    let verdict = |made_for: &Case, judged_as: &Case| {
        audit(&judged_as.instance, &made_for.run()).unwrap_err().to_string()
    };
    let (apart, bare, loaded) = (case(&[]), case(&[(0, 1, 0.0)]), case(&[(0, 1, 3.0)]));
    assert!(verdict(&apart, &bare).contains("began before its parent `0` had completed"));
    assert!(verdict(&bare, &loaded).contains("started at 2, but was not there until 6"));
    assert!(verdict(&loaded, &bare).contains("transferred_mb"));
    assert!(verdict(&bare, &apart).contains("mean_wait_s"));
    for metric in [MeanWorkflow, LostParents] {
        let mut run = loaded.run();
        run.metrics.set(metric, 1.0);
        assert!(audit(&loaded.instance, &run).unwrap_err().to_string().contains(metric.name()));
    }
    let planned = join(1.0).on_ideal_network().planning(in_order);
    let mut run = planned.run();
    run.history.as_mut().unwrap().plans_ahead = false;
    assert!(
        audit(&planned.instance, &run).unwrap_err().to_string().contains("7.5, but was not there until 8.5")
    );
}

/// From 1 to 11 s, a slow sender holds up a link that has no limit of its own. The colony checks its bounds.
#[test]
fn input_that_takes_no_time_does_not_wait_for_the_link() {
    let late = input(1.0, TaskSpec { submit_s: 2.0, ..at("1", 1.0) });
    let case =
        Case::new(&[link(1.0, 0.0), cores(2)], &[at("0", 1.0), at("1", 1.0), late]).joined(&[(0, 1, 10.0)]);
    for allocation in ["mct", "adaptive-ant-colony"] {
        assert_eq!(starts(&case.clone().with(allocation).run()), [0.0, 11.0, 2.0]);
    }
}

#[test]
fn a_run_that_is_stopped_passes_the_audit() {
    for seed in 0..300 {
        let case = Case::generated(seed).with_workflows(seed);
        let Case { instance, pipeline } = if seed % 2 == 0 { case } else { case.planning(in_order) };
        let options = Options { keep_history: true, ..Options::default() };
        let mut simulation = Simulation::new(&instance, &pipeline, seed.into(), options);
        for _ in 0..seed % 13 {
            simulation.next_round();
            simulation.allocate();
        }
        assert_eq!(audit(&instance, &simulation.finish().unwrap()), Ok(()), "seed {seed}");
    }
}

#[test]
fn a_trace_shows_the_wait_for_parents_and_a_planner_at_work() {
    let trace = |case: Case| {
        let mut lines = Vec::new();
        let mut tracer = Tracer::new(|entry: &Entry| lines.push(entry.to_string()));
        case.run_with(1.into(), Options { observer: Some(&mut tracer), ..Options::default() });
        lines.join(" ").split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let resources = [cores(1), ResourceSpec { join_s: 1.0, ..cores(1) }];
    let case = Case::new(&resources, &[at("0", 2.0); 2]).joined(&[(0, 1, 3.0)]);
    let (plain, planned) = (trace(case.clone()), trace(case.planning(in_order)));
    for words in ["data 3 MB", "0 blocked 1: waits for 0", "2 ready 1 2 looked up 1"] {
        assert!(plain.contains(words), "{words}: {plain}");
    }
    for words in
        ["0 planned 1 on 0", "1 revoked 1", "1 planned 1 on 0", "2 ready 1 2 assigned 1 to 0 (2..4) 4"]
    {
        assert!(planned.contains(words), "{words}: {planned}");
    }
}

/// Work that grew with the square of the length would not end. The chain runs against the order of the tasks.
#[test]
fn a_chain_of_a_million_tasks_completes_or_is_lost() {
    const LENGTH: u32 = 1_000_000;
    let edges = Vec::from_iter((1..LENGTH).map(|row| (row, row - 1, 1.0)));
    let tasks = vec![task(0.0, 1.0); LENGTH as usize];
    for (task_failure_probability, state) in [(0.0, TaskState::Completed), (1.0, TaskState::Failed)] {
        let case = Case::new(&[ResourceSpec { task_failure_probability, ..cores(1) }], &tasks)
            .joined(&edges)
            .scheduler(|scheduler| scheduler.retries = Some(0));
        for Case { instance, pipeline } in [case.clone(), case.planning(in_order)] {
            let run = simulate(&instance, &pipeline, 1.into(), Options::default()).unwrap();
            assert!(run.tasks.iter().all(|record| record.state() == state));
            let (metric, expected) = match state {
                TaskState::Completed => (LowerBound, LENGTH),
                _ => (LostParents, LENGTH - 1),
            };
            assert_eq!(figures(&run, [metric]), [f64::from(expected)]);
        }
    }
}

/// A planner's whole round: each task goes to its first candidate.
pub fn in_order(round: &mut Round) {
    while let Some(task) = round.next_task() {
        round.assign(task, round.candidates(task)[0]);
    }
}
