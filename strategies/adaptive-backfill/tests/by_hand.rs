//! Behaviours that can be worked out by hand, and the promise of the reservation on generated clusters.

use std::sync::{Arc, Mutex};

use formic_adaptive_backfill as _;
use formic_baselines::Reservation;
use formic_core::model::{ResourceSpec, TaskSpec};
use formic_core::prelude::*;
use formic_core::{Seed, Stream};
use formic_testkit::Case;

type Spec = TaskSpec<'static>;

fn task(submit_s: f64, seconds: f64, cores: u32) -> Spec {
    Spec { submit_s, work_mi: 1000.0 * seconds, cores, ..Spec::default() }
}

/// One core, asked for an hour.
fn of(user: &'static str, submit_s: f64, seconds: f64) -> Spec {
    Spec { user: Some(user), estimate_mi: Some(3_600_000.0), ..task(submit_s, seconds, 1) }
}

fn cores(cores: u32) -> ResourceSpec {
    ResourceSpec { cores, ..ResourceSpec::default() }
}

fn starts(case: &Case) -> Vec<f64> {
    case.run().tasks.iter().map(|record| record.start_s().unwrap()).collect()
}

/// The starts of `tasks`, whose times count from after a first task has waited 100,000 s.
fn after_a_long_wait(subject: &str, width: u32, tasks: &[Spec]) -> Vec<f64> {
    let opening = [1e5, 1.0].map(|seconds| Spec { user: Some("early"), ..task(0.0, seconds, width) });
    let later = tasks.iter().map(|task| Spec { submit_s: task.submit_s + 2e5, ..*task });
    let case = Case::new(subject, [cores(width)], opening.into_iter().chain(later));
    starts(&case)[2..].iter().map(|start_s| start_s - 2e5).collect()
}

#[test]
fn a_short_task_goes_first_once_a_task_has_had_to_wait_long() {
    let tasks = [task(0.0, 100.0, 1), task(1.0, 5000.0, 1), task(2.0, 10.0, 1)];
    assert_eq!(starts(&Case::new("adaptive-backfill", [cores(1)], tasks)), [0.0, 100.0, 5100.0]);
    assert_eq!(after_a_long_wait("adaptive-backfill", 1, &tasks), [0.0, 110.0, 100.0]);
    assert_eq!(
        after_a_long_wait("{type: adaptive-backfill, wait_factor: 0}", 1, &tasks),
        [0.0, 100.0, 5100.0]
    );
}

#[test]
fn of_two_equal_requests_the_one_whose_user_ends_early_goes_first() {
    for (quick, slow) in [("a", "b"), ("b", "a")] {
        let past = [of(quick, 0.0, 5.0), of(slow, 10.0, 3600.0), task(4000.0, 100.0, 1)];
        let tasks = [&past[..], &[of(slow, 4001.0, 50.0), of(quick, 4002.0, 50.0)]].concat();
        assert_eq!(after_a_long_wait("adaptive-backfill", 1, &tasks)[3..], [4150.0, 4100.0]);
    }
}

#[test]
fn a_higher_priority_beats_a_better_score_under_either_queue() {
    let tasks = [task(0.0, 100.0, 1), task(1.0, 10.0, 1), Spec { priority: 1, ..task(2.0, 5000.0, 1) }];
    for queue in ["fifo", "priority"] {
        let subject = format!("{{queue: {queue}, allocation: adaptive-backfill}}");
        assert_eq!(after_a_long_wait(&subject, 1, &tasks), [0.0, 5100.0, 100.0], "{queue}");
    }
}

#[test]
fn a_stream_of_short_tasks_delays_a_long_one_by_no_more_than_the_longest_wait_so_far() {
    let stream = (0..3000).map(|index| task(f64::from(index) * 100.0, 200.0, 1));
    let tasks: Vec<_> = [task(150.0, 1e6, 2)].into_iter().chain(stream).collect();
    let starts = after_a_long_wait("adaptive-backfill", 2, &tasks);
    assert!((1e4..1e5).contains(&starts[2]), "{}", starts[2]);
}

#[test]
fn a_short_task_may_pass_an_overdue_one_but_a_long_one_may_not() {
    // The wide task is overdue from about 25,000 s on, and its age reaches the limit at 65,000 s.
    for (seconds, expected) in [(20.0, [40_010.0, 39_990.0]), (20_000.0, [40_000.0, 40_100.0])] {
        let tasks = [task(0.0, 40_000.0, 1), task(1.0, 100.0, 2), task(39_990.0, seconds, 1)];
        assert_eq!(after_a_long_wait("adaptive-backfill", 2, &tasks)[1..], expected, "{seconds}");
    }
}

#[test]
fn a_failed_run_does_not_count_as_waiting() {
    // The first task runs again from 10,001 s. Had it waited that long, the last would pass the third.
    let machine = ResourceSpec { outages: vec![[10_000.0, 10_001.0]], ..cores(1) };
    let tasks =
        [task(0.0, 20_000.0, 1), task(40_000.0, 100.0, 1), task(40_001.0, 500.0, 1), task(40_002.0, 10.0, 1)];
    let starts = starts(&Case::new("adaptive-backfill", [machine], tasks));
    assert_eq!(starts, [10_001.0, 40_000.0, 40_100.0, 40_600.0]);
}

#[test]
fn cores_that_are_free_in_all_are_not_taken_from_the_node_that_is_reserved() {
    let on_one_node = |task| Spec { nodes: Some(1), ..task };
    // The first node empties at 100. The last task fits only there, although 5 cores are free by then.
    let tasks =
        [task(0.0, 100.0, 2), task(0.0, 900.0, 3), task(1.0, 10.0, 4), task(2.0, 500.0, 2)].map(on_one_node);
    let case = Case::new("adaptive-backfill", [ResourceSpec { nodes: 2, ..cores(4) }], tasks);
    assert_eq!(starts(&case), [0.0, 0.0, 100.0, 110.0]);
}

#[test]
fn tasks_far_back_in_a_long_queue_are_found() {
    let stuck = std::iter::repeat_n(task(0.0, 1000.0, 2), 5000);
    let tasks = stuck.chain([task(2_000_500.0, 10.0, 1)]);
    let start_s = starts(&Case::new("adaptive-backfill", [cores(3)], tasks))[5000];
    assert!((2_000_500.0..=2_000_500.0 * 1.005).contains(&start_s), "{start_s}");
}

/// The first waiting task after a round, the time of that round, and when the task is expected to fit.
type Promise = (TaskId, f64, f64);

struct Watched(Box<dyn AllocationStrategy>, Arc<Mutex<Vec<Promise>>>);

impl AllocationStrategy for Watched {
    fn allocate(&mut self, round: &mut Round) {
        self.0.allocate(round);
        let first = (0..round.task_count()).map(TaskId::new).find(|&task| !round.candidates(task).is_empty());
        self.1
            .lock()
            .unwrap()
            .extend(first.map(|task| (task, round.now(), Reservation::new(task, round).unwrap().at_s())));
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        self.0.on_event(event, context);
    }
}

/// The submit times, starts and promises of a busy cluster with fragmented nodes and true estimates.
fn on_fragmented_nodes(subject: &str, seed: u64) -> (Vec<f64>, Vec<f64>, Vec<Promise>) {
    let (rng, mut now_s) = (&mut Seed::from(seed).rng(Stream::Workload), 0.0);
    let cluster = ResourceSpec { nodes: 4, memory_mb: Some(8.0), ..cores(4) };
    let tasks = Vec::from_iter((0..60).map(|_| {
        now_s += rng.below(20) as f64;
        let nodes = 1 + rng.below(3) as u32;
        let spread = task(now_s, 1.0 + rng.below(100) as f64, nodes * (1 + rng.below(4) as u32));
        Spec { nodes: Some(nodes), memory_mb: f64::from(nodes) * rng.below(7) as f64, ..spread }
    }));
    let submits = tasks.iter().map(|task| task.submit_s).collect();
    let mut case = Case::new(subject, vec![cluster; 1 + seed as usize % 2], tasks);
    let (inner, promises) = (case.pipeline.allocation.clone(), Arc::<Mutex<Vec<_>>>::default());
    let shared = promises.clone();
    case.pipeline.allocation = Plugin::<dyn AllocationStrategy>::new("watched", move |context| {
        Box::new(Watched(inner.build(context), shared.clone()))
    });
    (submits, starts(&case), promises.lock().unwrap().clone())
}

#[test]
fn with_true_estimates_no_task_delays_a_reservation_on_fragmented_nodes() {
    for seed in 0..100 {
        let (_, starts, promises) = on_fragmented_nodes("{type: adaptive-backfill, wait_factor: 0}", seed);
        assert!(!promises.is_empty(), "seed {seed}");
        for (task, _, at_s) in promises {
            assert!(starts[task.index()] <= at_s, "seed {seed}: {task:?} was promised {at_s}");
        }
    }
}

#[test]
fn by_default_a_task_at_the_limit_is_delayed_by_at_most_a_hundredth_of_its_wait() {
    let mut checked = 0;
    for seed in 0..300 {
        let (submits, starts, promises) = on_fragmented_nodes("adaptive-backfill", seed);
        for (task, now_s, at_s) in promises {
            let wait_until = |task: usize, time_s: f64| starts[task].min(time_s) - submits[task];
            let task = task.index();
            if (0..task).all(|earlier| wait_until(earlier, now_s) <= wait_until(task, now_s)) {
                checked += 1;
                assert!(starts[task] <= at_s + 0.01 * wait_until(task, f64::MAX), "seed {seed}: task {task}");
            }
        }
    }
    assert!(checked > 1000, "{checked}");
}
