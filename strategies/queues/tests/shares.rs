//! `dominant-share` and `multifactor`, against values worked by hand and a plain definition.

use std::collections::BTreeSet;

use formic_core::model::{ResourceSpec, TaskSpec};
use formic_core::prelude::*;
use formic_core::{Seed, Stream};
use formic_queues as _;
use formic_testkit::Case;

fn task(user: &'static str, submit_s: f64, seconds: f64) -> TaskSpec<'static> {
    TaskSpec { user: Some(user), submit_s, work_mi: 1000.0 * seconds, ..TaskSpec::default() }
}

fn cores(cores: u32) -> ResourceSpec {
    ResourceSpec { cores, ..ResourceSpec::default() }
}

fn starts(case: &Case) -> Vec<f64> {
    case.run().tasks.iter().map(|record| record.start_s().unwrap()).collect()
}

fn under_fcfs(queue: &str, resource: ResourceSpec, tasks: &[TaskSpec<'static>]) -> Vec<f64> {
    starts(&Case::new(&*format!("{{queue: {queue}, allocation: fcfs}}"), [resource], tasks.to_vec()))
}

/// Ghodsi et al. (2011): of 9 CPUs and 18 GB, A gets three tasks of (1, 4) and B two of (3, 1).
#[test]
fn dominant_shares_are_equal_in_the_example_of_the_paper() {
    let a = TaskSpec { memory_mb: 4000.0, ..task("a", 0.0, 10.0) };
    let b = TaskSpec { cores: 3, memory_mb: 1000.0, ..task("b", 0.0, 10.0) };
    let machine = ResourceSpec { memory_mb: Some(18_000.0), ..cores(9) };
    let starts = under_fcfs("dominant-share", machine, &[vec![a; 6], vec![b; 4]].concat());
    assert_eq!(starts, [0.0, 0.0, 0.0, 10.0, 10.0, 10.0, 0.0, 0.0, 10.0, 10.0]);
}

#[test]
fn a_dominant_share_counts_gpus_and_forgets_what_has_ended() {
    let machine = ResourceSpec { gpus: 1, ..cores(4) };
    let tasks = [
        TaskSpec { gpus: 1, ..task("a", 0.0, 20.0) },
        TaskSpec { cores: 2, ..task("b", 0.0, 100.0) },
        task("c", 0.0, 10.0),
        task("a", 1.0, 50.0),
        task("b", 1.0, 50.0),
        task("b", 1.0, 50.0),
    ];
    assert_eq!(under_fcfs("dominant-share", machine, &tasks)[3..], [20.0, 10.0, 60.0]);
}

#[test]
fn age_outweighs_priority_until_it_stops_growing() {
    // When the core comes free, the sums are 10 * 99 / max_age_s and 4 + 10 * 10 / max_age_s.
    let tasks =
        [task("a", 0.0, 100.0), task("a", 1.0, 1.0), TaskSpec { priority: 7, ..task("a", 90.0, 1.0) }];
    for (max_age_s, expected) in [(220, [100.0, 101.0]), (225, [101.0, 100.0]), (16, [101.0, 100.0])] {
        let queue =
            format!("{{type: multifactor, age_weight: 10, priority_weight: 4, max_age_s: {max_age_s}}}");
        assert_eq!(under_fcfs(&queue, cores(1), &tasks)[1..], expected, "{max_age_s}");
    }
}

#[test]
fn large_tasks_go_first_unless_small_ones_are_favored() {
    let tasks = [3, 4, 2].map(|cores| TaskSpec { cores, ..task("a", 0.0, 1.0) });
    assert_eq!(under_fcfs("multifactor", cores(4), &tasks), [1.0, 0.0, 2.0]);
    assert_eq!(under_fcfs("{type: multifactor, favor_small: true}", cores(4), &tasks), [1.0, 2.0, 0.0]);
}

#[test]
fn the_sole_user_so_far_of_two_has_a_fair_share_factor_of_a_quarter() {
    let tasks = [task("a", 0.0, 10.0), TaskSpec { priority: 1, ..task("a", 1.0, 1.0) }, task("b", 1.0, 1.0)];
    for (weight, expected) in [(74, [11.0, 10.0]), (76, [10.0, 11.0])] {
        let queue = format!("{{type: multifactor, fair_share_weight: 100, priority_weight: {weight}}}");
        assert_eq!(under_fcfs(&queue, cores(1), &tasks)[1..], expected, "{weight}");
    }
}

#[test]
fn an_exclusive_task_is_charged_for_the_cores_that_it_holds() {
    // The first user holds 4 cores for 10 s, and the second 2.
    let tasks = [
        TaskSpec { exclusive: true, ..task("a", 0.0, 10.0) },
        TaskSpec { cores: 2, ..task("b", 10.0, 10.0) },
        TaskSpec { cores: 4, ..task("a", 11.0, 1.0) },
        TaskSpec { cores: 4, ..task("b", 11.0, 1.0) },
    ];
    for queue in ["multifactor", "fair-share"] {
        assert_eq!(under_fcfs(queue, cores(4), &tasks)[2..], [21.0, 20.0], "{queue}");
    }
}

/// Works out every sum for every pop. It is for 8 cores and true estimates.
#[derive(Default)]
struct PlainMultifactor {
    waiting: Vec<TaskId>,
    seen: Vec<Task>,
    assigned: Vec<(Task, f64)>,
}

impl TaskQueue for PlainMultifactor {
    fn push(&mut self, task: TaskId, context: &mut Context) {
        self.seen.push(context.task(task));
        self.waiting.push(task);
    }

    fn put_back(&mut self, task: TaskId, _: &mut Context) {
        self.waiting.push(task);
    }

    fn pop(&mut self, context: &mut Context) -> Option<TaskId> {
        let users = self.seen.iter().map(|task| task.user).collect::<BTreeSet<_>>().len() as f64;
        let highest = self.seen.iter().map(|task| task.priority).fold(1, i64::max) as f64;
        let used = |&(task, at_s): &(Task, f64)| {
            task.estimate_mi * f64::from(task.cores) * ((at_s - context.now()) / 50.0).exp2()
        };
        let total = self.assigned.iter().map(used).sum::<f64>().max(1e-300);
        let sum = |task: Task| {
            let own: f64 = self.assigned.iter().filter(|past| past.0.user == task.user).map(used).sum();
            5000.0 * ((context.now() - task.submit_s) / 40.0).min(1.0)
                + 500.0 * f64::from(task.cores) / 8.0
                + 2000.0 * (-own / total * users).exp2()
                + 4000.0 * task.priority as f64 / highest
        };
        let first =
            self.waiting.iter().copied().min_by_key(|&task| (Score(-sum(context.task(task))), task))?;
        self.waiting.retain(|&task| task != first);
        Some(first)
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        if let Event::Assigned { task, .. } = *event {
            self.assigned.push((context.task(task), context.now()));
        }
    }
}

#[test]
fn multifactor_and_its_lines_follow_the_plain_definition() {
    for seed in 0..60 {
        let (rng, mut now_s) = (&mut Seed::from(seed).rng(Stream::Workload), 0.0);
        let tasks = (0..60).map(|_| {
            now_s += 4.0 * rng.unit();
            let (cores, priority) = (1 + 2 * rng.below(3) as u32, rng.pick(&[0, 0, 0, 2, 7]).unwrap());
            TaskSpec {
                cores,
                priority,
                ..task(rng.pick(&["a", "b", "c"]).unwrap(), now_s, 20.0 * rng.unit())
            }
        });
        let queue = "{type: multifactor, age_weight: 5000, max_age_s: 40, half_life_s: 50}";
        let fast = Case::new(&*format!("{{queue: {queue}, allocation: easy-backfill}}"), [cores(8)], tasks);
        let mut plain = fast.clone();
        plain.pipeline.queue =
            Plugin::<dyn TaskQueue>::new("plain", |_| Box::new(PlainMultifactor::default()));
        assert_eq!(starts(&fast), starts(&plain), "seed {seed}");
    }
}
