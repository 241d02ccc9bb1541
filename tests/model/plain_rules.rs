//! The shipped allocation rules make exactly the decisions of their plain definitions, ties included.

use formic::core::model::TaskSpec;
use formic::prelude::*;

use crate::support::*;

/// Repeatedly assigns the task with the lowest `rank(best, second_best)` to its best candidate.
fn in_rank_order(round: &mut Round, rank: fn(f64, f64) -> f64) {
    let mut tasks = round.all_tasks();
    loop {
        let options = tasks.iter().enumerate().filter_map(|(place, &task)| {
            let mut times: Vec<_> =
                round.candidates(task).into_iter().map(|r| (Score(round.finish_time(task, r)), r)).collect();
            times.sort();
            let (best, second) = (times.first()?, times.get(1).map_or(f64::INFINITY, |second| second.0.0));
            Some((Score(rank(best.0.0, second)), place, best.1))
        });
        let Some((_, place, resource)) = options.min() else { return };
        round.assign(tasks.remove(place), resource);
    }
}

fn in_turn(round: &mut Round, time: fn(Forecast) -> f64) {
    while let Some(task) = round.next_task() {
        let best = round.candidates(task).into_iter().min_by_key(|&r| Score(time(round.forecast(task, r))));
        round.assign(task, best.unwrap());
    }
}

fn fcfs(round: &mut Round) -> Option<TaskId> {
    loop {
        let task = round.next_task()?;
        let Some(resource) = round.candidates(task).find(|r| round.fits_now(task, r)) else {
            return Some(task);
        };
        round.assign(task, resource);
    }
}

fn easy_backfill(round: &mut Round) {
    let Some(blocked) = fcfs(round) else { return };
    let need = round.task(blocked).room();
    let reserved = round.candidates(blocked).lowest(|r| round.plan(r).earliest(need)).unwrap();
    let at_s = round.plan(reserved).earliest(need);
    let mut spare = round.plan(reserved).free_at(at_s) - need;
    while let Some(task) = round.next_task() {
        let is_harmless = |r| r != reserved || round.finish_time(task, r) <= at_s;
        let room = round.task(task).room();
        let is_spare = |r| spare.holds(room) && round.plan(r).ready_time(round, task) <= at_s;
        let chosen =
            round.candidates(task).find(|r| round.fits_now(task, r) && (is_harmless(r) || is_spare(r)));
        if let Some(resource) = chosen {
            if !is_harmless(resource) {
                spare -= room;
            }
            round.assign(task, resource);
        }
    }
}

type Rule = (&'static str, fn(&mut Round));

const RULES: [Rule; 7] = [
    ("min-min", |round| in_rank_order(round, |best, _| best)),
    ("max-min", |round| in_rank_order(round, |best, _| -best)),
    ("sufferage", |round| in_rank_order(round, |best, second| -(second - best))),
    ("mct", |round| in_turn(round, |forecast| forecast.finish_s)),
    ("olb", |round| in_turn(round, |forecast| forecast.start_s)),
    ("fcfs", |round| _ = fcfs(round)),
    ("easy-backfill", easy_backfill),
];

#[test]
fn on_generated_grids() {
    for seed in 0..800 {
        let case = Case::generated(seed).with(if seed % 4 == 0 { "time-shared" } else { "space-shared" });
        let case = if seed < 400 { case } else { case.with_workflows(seed) };
        for (name, plain) in RULES {
            assert!(
                case.clone().with(name).run().tasks == case.clone().allocating(plain).run().tasks,
                "{name}, seed {seed}"
            );
        }
    }
}

/// `plain_policies` has the rules that name nodes.
#[test]
fn on_generated_nodes() {
    for seed in 0..500 {
        let case = Case::on_nodes(seed);
        let case = if seed < 300 { case } else { case.with_workflows(seed) };
        for &(name, plain) in &RULES[..5] {
            assert!(
                case.clone().with(name).run().tasks == case.clone().allocating(plain).run().tasks,
                "{name}, seed {seed}"
            );
        }
    }
}

#[test]
fn where_rounding_ties_tasks_of_different_length() {
    let lengths = (0..200).map(|index| 1.0 + f64::from(index * 37 % 101) * 1e-9);
    let tasks: Vec<TaskSpec> = lengths.map(|seconds| task(1e9, seconds)).collect();
    let case = Case::new(&[cores(1), cores(2), cores(1)], &tasks);
    for (name, plain) in RULES {
        assert!(case.clone().with(name).run().tasks == case.clone().allocating(plain).run().tasks, "{name}");
    }
}
