//! Generated runs, with faults, limits and wrong estimates, on every kind of network.

use formic::core::model::NetworkType;
use formic::core::{Seed, Stream};

use super::*;

/// A generated case in zones or on listed routes, which is `max-min` more often than not.
fn routed(seed: u64) -> Case {
    let rng = &mut Seed::from(seed).rng(Stream::Workload);
    let case = if rng.chance(0.2) { Case::on_nodes(seed) } else { Case::generated(seed) };
    let case = if rng.chance(0.7) { case.with_workflows(seed) } else { case };
    let network =
        rng.pick(&[None, Some(NetworkType::Ideal), Some(NetworkType::MaxMin), Some(NetworkType::MaxMin)]);
    let case = case.on_platform(|platform| platform.with_network(network.unwrap()));
    with_random_routes(case, rng)
}

/// Assigns the pair of task and candidate that `choose` picks from each task's best, asking for every forecast anew.
fn plainly(case: Case, choose: fn(&[(TaskId, ResourceId, f64)]) -> usize) -> Case {
    case.allocating(move |round| {
        let mut tasks = round.all_tasks();
        loop {
            let best = |&task: &TaskId| {
                let resource = round.candidates(task).lowest(|r| round.forecast(task, r).finish_s)?;
                Some((task, resource, round.forecast(task, resource).finish_s))
            };
            let bests = Vec::from_iter(tasks.iter().filter_map(best));
            let Some(&(task, resource, _)) = bests.get(choose(&bests)) else { return };
            round.assign(task, resource);
            tasks.retain(|&other| other != task);
        }
    })
}

#[test]
fn rules_that_read_forecasts_follow_their_plain_definitions() {
    type Choose = fn(&[(TaskId, ResourceId, f64)]) -> usize;
    let rules: [(&str, Choose); 3] = [
        ("mct", |_| 0),
        ("min-min", |bests| (0..bests.len()).min_by_key(|&at| Score(bests[at].2)).unwrap_or(0)),
        ("max-min", |bests| (0..bests.len()).min_by_key(|&at| Score(-bests[at].2)).unwrap_or(0)),
    ];
    for seed in 0..600 {
        let (name, choose) = rules[seed as usize % 3];
        let case = routed(seed).scheduler(|scheduler| (scheduler.backlog, scheduler.batch) = (None, None));
        let case = if seed % 4 == 0 && can_share(&case) { case.with("time-shared") } else { case };
        assert!(
            case.clone().with_policy(name).run().tasks == plainly(case, choose).run().tasks,
            "seed {seed}"
        );
    }
}

#[test]
fn a_forecast_is_the_same_however_often_and_after_whichever_others_it_is_asked_for() {
    for seed in 0..300 {
        // All tasks on one resource make more flows than a forecast looks at.
        let case = routed(seed).allocating(move |round| {
            let tasks = round.all_tasks();
            for (at, &task) in tasks.iter().enumerate() {
                let candidates = round.candidates(task);
                let ask =
                    |task| Vec::from_iter(round.candidates(task).iter().map(|&on| round.forecast(task, on)));
                let first = ask(task);
                assert_eq!(ask(task), first, "seed {seed}");
                tasks[at..].iter().rev().take(2).for_each(|&other| _ = ask(other));
                assert_eq!(ask(task), first, "seed {seed}");
                if !candidates.is_empty() {
                    round.assign(task, candidates[if seed % 2 == 0 { 0 } else { at % candidates.len() }]);
                }
            }
        });
        case.run();
    }
}

fn can_share(case: &Case) -> bool {
    case.instance.workload().all_take_cores_anywhere()
        && case.instance.platform().resources().iter().all(|spec| spec.sleep_after_s.is_none())
}

#[test]
fn every_allocation_passes_the_audit() {
    let catalogue = formic::core::registry::catalogue().unwrap();
    let names = Vec::from_iter(catalogue.iter().filter(|entry| entry.kind == formic::core::Kind::Allocation));
    for seed in 0..1200 {
        let case = routed(seed).with_policy(names[seed as usize % names.len()].name);
        let run =
            case.try_run(seed.into(), Default::default()).unwrap_or_else(|error| panic!("{seed}: {error}"));
        assert_eq!(
            formic::engine::audit(&case.instance, &run).map_err(|e| e.to_string()),
            Ok(()),
            "seed {seed}"
        );
    }
}
