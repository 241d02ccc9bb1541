//! What an outage costs a task, and when a task is given up.

use formic::core::model::{ResourceSpec, TaskSpec};
use formic::core::registry::catalogue;
use formic::core::{Kind, Plugin, Seed, Stream};
use formic::engine::Metric::*;
use formic::engine::{Options, Run, TaskState};
use formic::prelude::*;

use crate::support::*;

/// One core behind a link of a megabyte a second, down in these spans.
fn down_in(outages: &[[f64; 2]]) -> ResourceSpec {
    ResourceSpec { bandwidth_mbps: Some(8.0), outages: outages.to_vec(), ..cores(1) }
}

fn flaky(mtbf_s: f64) -> ResourceSpec {
    ResourceSpec { mtbf_s: Some(mtbf_s), mttr_s: Some(1.0), ..down_in(&[]) }
}

fn attempts(run: &Run) -> Vec<u32> {
    run.tasks.iter().map(|record| record.attempts()).collect()
}

#[test]
fn only_a_task_whose_transfer_or_run_had_begun_has_made_an_attempt() {
    // At 5 the first runs, the second waits for the core, the third is on the link and the fourth waits for it.
    let tasks = [task(0.0, 8.0), task(0.0, 1.0), input(7.0, task(0.0, 1.0)), input(1.0, task(0.0, 1.0))];
    let case = Case::new(&[down_in(&[[5.0, 6.0]])], &tasks);
    let run = case.run();
    assert_eq!(attempts(&run), [2, 1, 2, 1]);
    assert_close(figures(&run, [Completed, FailedAttempts, WastedCoreSeconds]), [4.0, 2.0, 5.0]);

    let run = case.scheduler(|s| s.retries = Some(0)).run();
    assert_close(figures(&run, [Completed, Failed, OutOfRetries]), [2.0, 2.0, 2.0]);
    assert_close(finishes(&run), [5.0, 7.0, 5.0, 8.0]);
}

#[test]
fn a_task_whose_turn_comes_as_the_resource_goes_down_has_not_begun() {
    // 0.7 + 0.1 rounds to just under 0.8.
    for (first_s, down_s) in [(1.0, 1.1), (0.7, 0.8)] {
        let tasks = [task(0.0, first_s), task(0.0, 0.1), task(0.0, 1.0)];
        let run = Case::new(&[down_in(&[[down_s, 2.0]])], &tasks).scheduler(|s| s.retries = Some(0)).run();
        assert_close(finishes(&run), [first_s, down_s, 3.0]);
    }
}

#[test]
fn input_that_is_sent_as_the_resource_goes_down_has_not_begun() {
    // It arrives one step of rounding before the outage, is sent again at 2, and takes a second to send.
    let tasks = [task(0.0, 0.5), input(1.0, task(0.7 + 0.1, 1.0))];
    for dispatcher in ["space-shared", "time-shared"] {
        let case = Case::new(&[down_in(&[[0.8, 2.0]])], &tasks).with(dispatcher);
        assert_close(finishes(&case.scheduler(|s| s.retries = Some(0)).run()), [0.5, 4.0]);
    }
}

#[test]
fn an_outage_elsewhere_does_not_make_an_attempt_of_a_turn_that_has_just_come() {
    let unused = ResourceSpec { class: "other".into(), ..down_in(&[[0.7 + 0.1, 2.0]]) };
    let tasks = [task(0.0, 0.5), input(1.0, task(0.8f64.next_down().next_down(), 1.0))];
    for dispatcher in ["space-shared", "time-shared"] {
        let case = Case::new(&[down_in(&[[0.8, 2.0]]), unused.clone()], &tasks).with(dispatcher);
        assert_close(finishes(&case.scheduler(|s| s.retries = Some(0)).run()), [0.5, 4.0]);
    }
}

#[test]
fn shared_cores_take_a_task_after_an_end_that_rounding_put_past_an_outage() {
    // The input arrives at 0.1 + 0.2, just after the outage elsewhere, at which the second task comes.
    let unused = ResourceSpec { class: "other".into(), ..down_in(&[[0.3, 2.0]]) };
    let tasks = [input(0.2, task(0.1, 1.0)), task(0.3, 0.0)];
    let case = Case::new(&[down_in(&[]), unused], &tasks).with("time-shared");
    assert_close(finishes(&case.run()), [1.3, 0.3]);
}

#[test]
fn an_end_at_the_very_limit_of_rounding_after_an_outage_stops_no_run() {
    for (seconds, latency_s) in [(10.0, 1e-9), (1e4, 1e-6), (5e5, 5e-5), (1e6, 1e-4)] {
        let unused = ResourceSpec { class: "other".into(), ..down_in(&[[seconds, 2.0 * seconds]]) };
        let case =
            Case::new(&[ResourceSpec { latency_s, ..cores(1) }, unused], &[input(1.0, task(0.0, seconds))]);
        assert_close(finishes(&case.run()), [seconds]);
    }
}

#[test]
fn no_round_falls_between_an_outage_and_an_outcome_that_rounding_puts_before_it() {
    let tasks = [task(0.0, 0.7), task(0.0, 0.1), input(1.0, task(0.0, 1.0))];
    for dispatcher in ["space-shared", "time-shared"] {
        let case = Case::new(&[down_in(&[[0.8, 2.0]])], &tasks).with("fcfs").with(dispatcher);
        assert_close(finishes(&case.scheduler(|s| s.retries = Some(0)).run()), [0.7, 0.8, 4.0]);
    }
}

#[test]
fn input_that_arrives_as_the_resource_goes_down_is_sent_again() {
    // 0.1 + 0.2 rounds to just over 0.3.
    let resource = ResourceSpec { latency_s: 0.1, ..down_in(&[[0.3, 1.0]]) };
    for dispatcher in ["space-shared", "time-shared"] {
        let case = Case::new(std::slice::from_ref(&resource), &[input(0.2, task(0.0, 1.0))]);
        assert_close(finishes(&case.with(dispatcher).run()), [2.3]);
    }
}

#[test]
fn rounding_that_builds_up_loses_no_task_and_excuses_no_real_delay() {
    for (first_s, count, seconds) in [(1.6e9, 600, 0.2), (0.0, 90_000, 0.1)] {
        let leaving = ResourceSpec { leave_s: Some(first_s + (count as f64 * seconds).round()), ..cores(1) };
        let run = Case::new(&[leaving], &vec![task(first_s, seconds); count]).run();
        assert_close(figures(&run, [Completed]), [count as f64]);
    }
    let late = TaskSpec { deadline_s: Some(1.0), ..task(1.6e9, 1.001) };
    assert_close(figures(&Case::new(&[cores(1)], &[late]).run(), [DeadlineMisses]), [1.0]);
}

#[test]
fn a_task_outlasts_any_number_of_listed_outages() {
    let outages =
        Vec::from_iter((1..=300).map(|period| [10.0 * f64::from(period) - 1.0, 10.0 * f64::from(period)]));
    let run = Case::new(&[down_in(&outages)], &[task(0.0, 20.0)]).run();
    assert_eq!((finishes(&run), attempts(&run)), (vec![3020.0], vec![301]));
}

#[test]
fn many_tasks_that_no_up_time_holds_are_given_up_together() {
    let run = Case::new(&[flaky(20.0)], &[task(0.0, 1e4); 200]).run();
    assert_close(figures(&run, [OutOfRetries, FailedAttempts]), [200.0, 1001.0]);
}

#[test]
fn a_record_keeps_the_last_attempt_and_not_the_last_assignment() {
    let leaving = |leave_s| ResourceSpec { leave_s: Some(leave_s), ..cores(1) };
    let run = Case::new(&[leaving(1.0), leaving(2.0)], &[task(0.0, 5.0); 2]).run();
    assert_eq!((run.tasks[0].resource(), attempts(&run)), (Some(ResourceId::new(0)), vec![1, 1]));
    assert_close(figures(&run, [Failed, OutOfResources, OutOfRetries]), [2.0, 2.0, 0.0]);
}

#[test]
fn tasks_that_end_as_their_resource_leaves_complete_despite_rounding() {
    let leaving = |count, leave_s| ResourceSpec { leave_s: Some(leave_s), ..cores(count) };
    let shared = |leave_s| Case::new(&[leaving(3, leave_s)], &[task(0.0, 54.0); 7]).with("time-shared");
    let in_turn = |leave_s| Case::new(&[leaving(1, leave_s)], &[task(0.0, 0.1); 3]);
    assert_eq!(figures(&shared(126.0).run(), [Completed, Makespan]), [7.0, 126.0]);
    assert_eq!(figures(&in_turn(0.3).run(), [Completed, Makespan]), [3.0, 0.3]);
    assert_eq!(figures(&shared(126.0 - 1e-6).run(), [Completed]), [0.0]);
    assert_eq!(figures(&in_turn(0.3 - 1e-9).run(), [Completed]), [2.0]);
}

#[test]
fn a_task_that_no_up_time_holds_is_given_up_and_those_behind_it_complete() {
    for hopeless in [task(0.0, 1e4), input(1e4, task(0.0, 1.0))] {
        let tasks = [hopeless, hopeless, input(0.1, task(0.0, 1.0))];
        let run = Case::new(&[flaky(20.0)], &tasks).with("priority").run();
        assert_eq!(run.tasks[2].state(), TaskState::Completed);
        assert_eq!(run.tasks[0].attempts(), 101);
        assert_close(figures(&run, [Failed, OutOfRetries]), [2.0, 2.0]);
    }
}

#[test]
fn runs_end_where_the_dispatcher_keeps_tasks_from_ever_fitting() {
    let crowded = Case::new(&[flaky(20.0)], &[task(0.0, 5.0); 200]).with("time-shared");
    assert_close(figures(&crowded.run(), [OutOfRetries]), [200.0]);

    /// Adds these seconds before each run, and to it.
    struct Slow(Timeline<Outcome>, [f64; 2]);
    impl Dispatcher for Slow {
        fn dispatch(&mut self, task: TaskId, resource: ResourceId, site: &mut Site) {
            let start_s = site.now() + self.1[0];
            let finish_s = start_s + 5.0 + self.1[1];
            self.0.push(finish_s, Outcome::success(task, resource, start_s, finish_s));
        }

        fn next_outcome(&mut self, until_s: f64, _: &mut Site) -> Option<Outcome> {
            self.0.pop_until(until_s).map(|(_, outcome)| outcome)
        }

        fn cancel(&mut self, resource: ResourceId, site: &mut Site) -> Vec<Outcome> {
            self.0.cancel(resource, site.now())
        }
    }
    for delays_s in [[1e4, 0.0], [0.0, 1e4]] {
        let mut case = Case::new(&[ResourceSpec { cores: 3, ..flaky(20.0) }], &[task(0.0, 5.0); 3]);
        case.pipeline.dispatcher =
            Plugin::<dyn Dispatcher>::new("slow", move |_| Box::new(Slow(Timeline::default(), delays_s)));
        assert_close(figures(&case.run(), [OutOfRetries]), [3.0]);
    }
}

#[test]
fn a_task_that_always_fails_by_itself_is_given_up_between_outages() {
    let doomed = ResourceSpec { task_failure_probability: 1.0, ..flaky(20.0) };
    let run = Case::new(&[doomed], &[task(0.0, 2.0)]).run();
    let own = run.history.as_ref().unwrap().attempts.iter().filter(|a| a.run_time_s > 2.0 - 1e-9);
    assert_eq!((run.tasks[0].state(), own.count()), (TaskState::Failed, 101));
}

/// Every task takes at most 12 s with its transfer, and the median up time is longer. There is work for
/// several hundred up times, and now and then a task that can never complete stands in the way.
fn often_down(seed: u64) -> Case {
    let rng = &mut Seed::from(seed).rng(Stream::Workload);
    let is_periodic = rng.chance(0.4);
    let resources: Vec<_> = (0..1 + rng.below(2))
        .map(|index| {
            let span = |period: usize| [13.0, 14.0].map(|s| s + 14.0 * period as f64 + 7.0 * index as f64);
            if is_periodic { down_in(&Vec::from_iter((0..600).map(span))) } else { flaky(18.0) }
        })
        .collect();
    let inputs_mb = rng.pick(&[&[0.0][..], &[0.01], &[0.0, 0.0, 0.0, 4.0], &[0.5, 4.0]]).unwrap();
    let (gap_s, hopeless_share) = (rng.pick(&[0.0, 3.0]).unwrap(), rng.pick(&[0.0, 0.01]).unwrap());
    let tasks: Vec<_> = (0..300)
        .map(|index| {
            let seconds = if rng.chance(hopeless_share) { 1e3 } else { 4.0 + 4.0 * rng.unit() };
            let task = input(rng.pick(inputs_mb).unwrap(), task(gap_s * f64::from(index), seconds));
            TaskSpec { priority: rng.below(3) as i64, ..task }
        })
        .collect();
    Case::new(&resources, &tasks)
        .with(rng.pick(&["fifo", "priority", "shortest-first"]).unwrap())
        .with("grdarr")
}

#[test]
fn outages_alone_lose_no_task_that_most_up_times_hold() {
    let entries = catalogue().unwrap();
    let allocations = entries.iter().filter(|entry| entry.kind == Kind::Allocation);
    for (index, entry) in (0..).zip(allocations) {
        for seed in 6 * index..6 * index + 6 {
            let mut case = often_down(seed).with(entry.name);
            if let Ok(quick) = Plugin::from_value(&serde_json::json!({"type": entry.name, "effort": 0})) {
                case.pipeline.allocation = quick;
            }
            let run = case.run_with(seed.into(), Options::default());
            for (task, record) in case.instance.tasks().zip(&run.tasks) {
                let fits = case.instance.workload().work_mi(task) <= 8000.0;
                assert!(!fits || record.state() == TaskState::Completed, "{}, seed {seed}", entry.name);
            }
        }
    }
}

#[test]
fn random_breakdowns_begin_at_the_first_submit() {
    let downtimes = |first_s: f64| {
        let run = Case::new(&[flaky(20.0)], &[task(first_s, 1.0), task(first_s + 100.0, 1.0)]).run();
        Vec::from_iter(run.history.unwrap().downtimes.iter().map(|span| (span.from_s - first_s).round()))
    };
    assert!(!downtimes(0.0).is_empty());
    assert_eq!(downtimes(1.6e9), downtimes(0.0));
}

/// The first task ends 0.1 ms after another resource goes down, and so counts as ending then.
#[test]
fn nodes_change_hands_at_the_outage_to_which_an_end_is_rounded() {
    const NOW_S: f64 = 1.7e9;
    let pair = ResourceSpec { nodes: 2, idle_w: Some(1e5), busy_w: Some(9e5), ..cores(1) };
    let other = ResourceSpec { class: "other".into(), outages: vec![[NOW_S + 4.0, NOW_S + 5.0]], ..cores(1) };
    let tasks = [wide(NOW_S, 4.0001, 2), wide(NOW_S, 1.0, 2)];
    for allocation in ["round-robin", "fcfs"] {
        let run = Case::new(&[pair.clone(), other.clone()], &tasks).with(allocation).run();
        assert_eq!(finishes(&run), [NOW_S + 4.0, NOW_S + 5.0], "{allocation}");
    }
}
