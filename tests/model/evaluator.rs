//! The evaluator of whole mappings, against the resources' plans.

use std::sync::mpsc::channel;

use formic::core::model::{ResourceSpec, TaskSpec};
use formic::core::{Seed, Stream};
use formic::prelude::*;

use crate::support::*;

/// One-core resources that are still busy when later rounds come. Some tasks are many times longer than others.
fn serial(seed: u64) -> Case {
    let rng = &mut Seed::from(seed).rng(Stream::Workload);
    let mut case = if seed.is_multiple_of(2) {
        let (machines, tasks) = (1 + rng.below(30), 1 + rng.below(70));
        let time = |_| rng.unit() * rng.pick(&[0.0, 1.0, 1.0, 10.0, 1e12]).unwrap();
        Case::matrix(machines, (0..machines * tasks).map(time).collect())
    } else {
        let resources = vec![cores(1); 1 + rng.below(6)];
        let task = |_| TaskSpec { estimate_mi: Some(9000.0 * rng.unit()), ..task(20.0 * rng.unit(), 5.0) };
        Case::new(&resources, &Vec::from_iter((0..90).map(task)))
    };
    case.pipeline.scheduler.interval_s = NonNegative::new(6.0);
    case
}

fn let_sleep(spec: &mut ResourceSpec) {
    (spec.sleep_after_s, spec.wake_s) = (Some(1.0), 3.0);
}

/// Compares a random walk over mappings in every round, and counts the rounds that were additive or not.
fn compare(case: Case, counts: &mut [usize; 2]) {
    let (sender, receiver) = channel();
    let case = case.allocating(move |round| {
        let tasks = round.all_tasks();
        let mut evaluator = Evaluator::new(round, &tasks);
        let pick = |task, rng: &mut Rng, evaluator: &Evaluator| rng.pick(evaluator.candidates(task)).unwrap();
        let mut mapping = Vec::from_iter(tasks.iter().map(|&task| pick(task, round.rng(), &evaluator)));
        for share in [0.0, 0.0, 0.05, 1.0, 0.3].repeat(4) {
            for (resource, &task) in mapping.iter_mut().zip(&tasks) {
                if round.rng().chance(share) {
                    *resource = pick(task, round.rng(), &evaluator);
                }
            }
            let forecasts = round.evaluate(&evaluator.assignments(&mapping));
            let end_s = forecasts.iter().map(|forecast| forecast.finish_s).fold(round.now(), f64::max);
            let (found_s, expected_s) = (evaluator.makespan(&mapping), end_s - round.now());
            let tolerance_s = if evaluator.is_additive() { 1e-13 * end_s } else { 0.0 };
            assert!((found_s - expected_s).abs() <= tolerance_s, "{found_s} is not {expected_s}");
        }
        sender.send(evaluator.is_additive()).unwrap();
        for (task, resource) in evaluator.assignments(&mapping) {
            if round.candidates(task).has(resource) {
                round.assign(task, resource);
            }
        }
    });
    case.run();
    receiver.try_iter().for_each(|is_additive| counts[usize::from(is_additive)] += 1);
}

#[test]
fn a_makespan_is_that_of_the_plans() {
    let mut counts = [0; 2];
    for seed in 0..200 {
        let dispatcher = if seed % 3 == 0 { "time-shared" } else { "space-shared" };
        compare(Case::generated(seed).with(dispatcher), &mut counts);
        compare(serial(seed).with(dispatcher), &mut counts);
        compare(Case::on_nodes(seed), &mut counts);
        compare(Case::generated(seed).with(dispatcher).with_workflows(seed), &mut counts);
        if seed % 2 == 1 {
            compare(
                serial(seed).edited(|resources, _| resources.iter_mut().for_each(let_sleep)),
                &mut counts,
            );
        }
    }
    assert!(counts.iter().all(|&rounds| rounds > 400), "{counts:?}");
}

#[test]
fn a_makespan_does_not_depend_on_the_mappings_before_it() {
    let rng = &mut Seed::from(1).rng(Stream::Workload);
    let case = Case::matrix(4, (0..4 * 50).map(|_| 1000.0 * rng.unit()).collect()).allocating(|round| {
        let tasks = round.all_tasks();
        let (mut evaluator, mut mapping) = (Evaluator::new(round, &tasks), vec![ResourceId::new(0); 50]);
        for _ in 0..5000 {
            mapping[round.rng().below(50)] = ResourceId::new(round.rng().below(4));
            assert_eq!(evaluator.makespan(&mapping), Evaluator::new(round, &tasks).makespan(&mapping));
        }
        evaluator.assignments(&mapping).into_iter().for_each(|(task, resource)| round.assign(task, resource));
    });
    case.run();
}

#[test]
fn earlier_work_counts_only_where_it_delays_a_task() {
    // At 1 s the first resource has 99 s of work left, and the second none.
    let case = Case::new(&[cores(1), cores(1)], &[task(0.0, 100.0), task(1.0, 2.0), task(1.0, 3.0)]);
    let case = case.allocating(|round| {
        let (tasks, [busy, idle]) = (round.all_tasks(), [0, 1].map(ResourceId::new));
        if tasks.len() == 2 {
            let mut evaluator = Evaluator::new(round, &tasks);
            let mappings = [[idle, idle], [busy, idle], [busy, busy], [idle, idle]];
            assert_eq!(mappings.map(|mapping| evaluator.makespan(&mapping)), [5.0, 101.0, 104.0, 5.0]);
        }
        tasks.iter().for_each(|&task| round.assign(task, if tasks.len() == 2 { idle } else { busy }));
    });
    assert_eq!(finishes(&case.run()), [100.0, 3.0, 6.0]);
}
