//! A run against its plan.

use std::sync::{Arc, Mutex};

use formic::core::planning::{Replay, Schedule};
use formic::engine::TaskState;

use super::*;

/// Swaps in a planner that books with this function.
pub fn planning(case: Case, plan: impl Fn(&mut Schedule) + Clone + Send + Sync + 'static) -> Case {
    case.planning(move |round| {
        let mut schedule = Schedule::new(round);
        plan(&mut schedule);
        schedule.commit(round);
    })
}

pub fn by_length(schedule: &mut Schedule) {
    for task in schedule.by_rank(|task| schedule.mean_run_time(task)) {
        schedule.book(schedule.earliest_finish(task));
    }
}

/// Books in any order, and in any of the ways that a schedule offers.
pub fn at_random(schedule: &mut Schedule, seed: u64) {
    let rng = &mut Seed::from(seed).rng(Stream::Platform);
    for task in schedule.by_rank(|_| rng.unit()) {
        let slots = schedule.candidates(task).iter().map(|&resource| schedule.earliest_slot(task, resource));
        let first = slots.min_by_key(|slot| Score(slot.finish_s)).unwrap();
        assert_eq!(schedule.earliest_finish(task), first, "seed {seed}");
        let resource = rng.pick(schedule.candidates(task)).unwrap();
        schedule.book(match rng.below(5) {
            0 => schedule.last_slot(task, resource),
            1 | 2 => schedule.earliest_slot(task, resource),
            _ => first,
        });
    }
}

/// Checks that each task of `case` runs as a replay foresees in the round that plans it. Gives their number.
#[track_caller]
fn assert_foreseen(case: Case, seed: u64, plan: fn(&mut Schedule, u64)) -> usize {
    let foreseen = Arc::new(Mutex::new(Vec::new()));
    let log = foreseen.clone();
    let case = case.planning(move |round| {
        let mut schedule = Schedule::new(round);
        plan(&mut schedule, seed);
        let times = Replay::new(&schedule, round).times(&schedule);
        log.lock().unwrap().extend(schedule.tasks().iter().map(|&task| (task, times[task])));
        schedule.commit(round);
    });
    let (run, foreseen) = (case.run(), foreseen.lock().unwrap());
    for &(task, times) in foreseen.iter() {
        let record = &run.tasks[task.index()];
        assert_eq!(record.state(), TaskState::Completed, "seed {seed}");
        let real = [record.start_s().unwrap(), record.finish_s().unwrap()];
        let agree = (real[0] - times.start_s).abs().max((real[1] - times.finish_s).abs()) < 1e-9;
        assert!(agree, "seed {seed}: {task:?} ran {real:?}, not {times:?}");
    }
    foreseen.len()
}

#[test]
fn with_true_estimates_on_the_ideal_network_the_run_equals_the_plan() {
    let tasks = (0..900).map(|seed| assert_foreseen(foreseeable(seed, IDEAL, false), seed, at_random));
    assert!(tasks.sum::<usize>() > 10_000);
}

#[test]
fn a_batch_runs_as_its_replay_on_every_network() {
    for network in [None, IDEAL, MAX_MIN] {
        let tasks = (0..1800).map(|seed| assert_foreseen(routed_batch(seed, network), seed, at_random));
        assert!(tasks.sum::<usize>() > 20_000);
    }
}

#[test]
fn a_replay_lets_nodes_wake_side_by_side() {
    use formic::core::model::ResourceSpec;
    let asleep = ResourceSpec { nodes: 3, sleep_after_s: Some(1.0), wake_s: 5.0, ..cores(1) };
    for network in [None, IDEAL, MAX_MIN] {
        let case =
            joined(Case::new(std::slice::from_ref(&asleep), &[task(0.0, 10.0); 4]), &[(0, 3, 1.0)], network);
        assert_eq!(assert_foreseen(case, 0, |schedule, _| by_length(schedule)), 4);
    }
}

#[test]
fn an_overloaded_stream_still_fills_gaps_and_runs_as_planned() {
    // A pair is a narrow task and then one that takes both cores. The next pair's narrow task fits beside the first.
    let pair = |at| [task(f64::from(at) / 4096.0, 1.0), wide(f64::from(at) / 4096.0, 1.0, 2)];
    let edges = Vec::from_iter((0..3000).map(|at| (2 * at, 2 * at + 1, 0.0)));
    let case = joined(Case::new(&[cores(2)], &Vec::from_iter((0..3000).flat_map(pair))), &edges, IDEAL);
    assert_close([makespan(&case.clone().with("heft"))], [4501.0]);
    assert_eq!(assert_foreseen(case, 0, at_random), 6000);
}

#[test]
fn the_list_rules_pass_the_audit_with_faults_wrong_estimates_and_any_discovery() {
    for seed in 0..400 {
        let rng = &mut Seed::from(seed).rng(Stream::Platform);
        let case = if rng.chance(0.3) { Case::on_nodes(seed) } else { Case::generated(seed) };
        if case.instance.workload().is_empty() {
            continue;
        }
        let edges = random_edges(case.instance.workload().len(), rng);
        let case = joined(case, &edges, IDEAL.filter(|_| rng.chance(0.5)));
        let discovery = rng.pick(&["central", "flooding", "random-walk"]).unwrap();
        let run = case.with(discovery).with(rng.pick(&LIST_RULES).unwrap()).run();
        assert!(!run.stopped, "seed {seed}");
    }
}
