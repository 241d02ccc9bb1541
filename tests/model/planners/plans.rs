//! A run against its plan.

use std::sync::{Arc, Mutex};

use formic::core::Plugin;
use formic::core::planning::Schedule;
use formic::engine::TaskState;

use super::*;

/// Swaps in a planner that books with this function.
pub fn planning(mut case: Case, plan: impl Fn(&mut Schedule) + Clone + Send + Sync + 'static) -> Case {
    struct Own<F>(F);
    impl<F: Fn(&mut Schedule)> AllocationStrategy for Own<F> {
        fn plans_ahead(&self) -> bool {
            true
        }

        fn allocate(&mut self, round: &mut Round) {
            let mut schedule = Schedule::new(round);
            self.0(&mut schedule);
            schedule.commit(round);
        }
    }
    case.pipeline.allocation =
        Plugin::<dyn AllocationStrategy>::new("own", move |_| Box::new(Own(plan.clone())));
    case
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

#[test]
fn with_true_estimates_on_the_ideal_network_the_run_equals_the_plan() {
    let mut compared = 0;
    for seed in 0..900 {
        let planned = Arc::new(Mutex::new(Vec::new()));
        let log = planned.clone();
        let run = planning(foreseeable(seed, IDEAL, false), move |schedule| {
            at_random(schedule, seed);
            let times = schedule.bookings().iter().map(|slot| (slot.task, [slot.start_s, slot.finish_s]));
            log.lock().unwrap().extend(times);
        })
        .run();
        for &(task, times) in planned.lock().unwrap().iter() {
            let record = &run.tasks[task.index()];
            assert_eq!(record.state(), TaskState::Completed, "seed {seed}");
            let real = [record.start_s().unwrap(), record.finish_s().unwrap()];
            let agree = real.iter().zip(times).all(|(real, planned)| (real - planned).abs() < 1e-9);
            assert!(agree, "seed {seed}: {task:?} ran {real:?}, not {times:?}");
            compared += 1;
        }
    }
    assert!(compared > 10_000, "{compared}");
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
