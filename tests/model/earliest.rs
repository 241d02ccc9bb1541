//! The dispatchers' searches for the earliest candidate, against asking about each one.
//!
//! The two are separate runs, because asking brings up to date all that a search relies on.

use formic::core::model::{ResourceSpec, TaskSpec, ZoneSpec};
use formic::core::{Seed, Stream};
use formic::prelude::*;

use crate::support::*;

/// Round numbers make ties common; each seed switches other features on.
fn grid(seed: u64, resources: usize, tasks: usize, load: f64) -> Case {
    let rng = &mut Seed::from(seed).rng(Stream::Workload);
    let [faults, classes, widths, disks, wrong, links, ties, alike]: [bool; 8] =
        std::array::from_fn(|_| rng.chance(0.4));
    let (input_share, most_cores) = (rng.pick(&[0.0, 0.5, 1.0]).unwrap(), rng.pick(&[2, 4, 24]).unwrap());
    let number =
        |rng: &mut Rng, high: f64| if ties { (rng.unit() * high).round() } else { rng.unit() * high };
    let class = |rng: &mut Rng| if classes && rng.chance(0.3) { "gpu" } else { "compute" };
    let specs = Vec::from_iter((0..resources).map(|_| ResourceSpec {
        mips: if alike { 1000.0 } else { 500.0 + 500.0 * number(rng, 3.0) },
        bandwidth_mbps: (links && rng.chance(0.95)).then(|| 8.0 + 24.0 * number(rng, 3.0)),
        latency_s: if links { number(rng, 1.0) / 4.0 } else { 0.0 },
        disk_mb: disks.then(|| 5.0 + number(rng, 30.0)),
        class: class(rng).to_owned(),
        key: (classes && rng.chance(0.04)).then(|| "rare".to_owned()),
        actual_speed: if wrong { rng.pick(&[0.5, 1.0, 2.0]).unwrap() } else { 1.0 },
        mtbf_s: faults.then_some(200.0),
        mttr_s: faults.then_some(10.0),
        ..cores(if alike { most_cores } else { 1 + rng.below(most_cores as usize) as u32 })
    }));
    let (mut now_s, gap_s) = (0.0, 10.0 / load / specs.iter().map(|spec| f64::from(spec.cores)).sum::<f64>());
    let tasks = Vec::from_iter((0..tasks).map(|_| {
        now_s += rng.unit() * gap_s.max(20.0 / tasks as f64);
        TaskSpec {
            estimate_mi: (wrong && rng.chance(0.7)).then(|| 1000.0 * number(rng, 12.0)),
            cores: if widths && rng.chance(0.3) { 1 + rng.below(most_cores as usize) as u32 } else { 1 },
            input_mb: if rng.chance(input_share) { 1.0 + number(rng, 3.0) } else { 0.0 },
            disk_mb: if disks { number(rng, 6.0) } else { 0.0 },
            class: Some(class(rng)),
            key: (classes && rng.chance(0.1)).then_some("rare"),
            ..task(if ties { now_s.round() } else { now_s }, number(rng, 10.0))
        }
    }));
    Case::new(&specs, &tasks)
        .scheduler(|scheduler| scheduler.backlog = rng.chance(0.15).then(|| Count::new(2)))
}

#[track_caller]
fn assert_same_as_lowest(case: Case, seed: u64, forecast: fn(&Round, TaskId, ResourceId) -> Forecast) {
    let (rule, moment) =
        if seed.is_multiple_of(5) { ("olb", Moment::Start) } else { ("mct", Moment::Finish) };
    let plain = case.clone().allocating(move |round| {
        while let Some(task) = round.next_task() {
            let best =
                round.candidates(task).lowest(|resource| forecast(round, task, resource).time_of(moment));
            round.assign(task, best.unwrap());
        }
    });
    assert!(case.with(rule).run().tasks == plain.run().tasks, "seed {seed}");
}

#[test]
fn trees_of_any_depth_give_the_lowest_forecast() {
    for seed in 0..180 {
        let case = grid(seed, [17, 60, 300][seed as usize % 3], 500, 1.2);
        let case = match seed % 7 {
            0 => case.with_workflows(seed),
            1 => case.on_ideal_network(),
            2 if seed % 3 == 0 => case.on_max_min_network(),
            _ => case,
        };
        assert_same_as_lowest(case, seed, |round, task, resource| round.forecast(task, resource));
    }
}

/// So many free cores lack disk or memory that those needs get trees of their own.
#[test]
fn trees_give_the_lowest_forecast_where_cores_are_to_spare() {
    for seed in 0..16 {
        let rng = &mut Seed::from(seed).rng(Stream::Platform);
        let case = grid(seed, 200, 1500, 3.0).edited(|resources, tasks| {
            for spec in resources {
                (spec.cores, spec.disk_mb, spec.memory_mb) = (24, Some(9.0 + 9.0 * rng.unit()), Some(40.0));
            }
            for task in tasks {
                (task.disk_mb, task.memory_mb) = (12.0 * rng.unit(), (seed % 2) as f64 * 30.0 * rng.unit());
            }
        });
        assert_same_as_lowest(case, seed, |round, task, resource| round.forecast(task, resource));
    }
}

/// Forecasts for one instant are kept while input is sent to other resources, unless a link is shared with those.
#[test]
fn a_zone_that_limits_nothing_changes_no_forecast_of_flows() {
    for seed in 0..40 {
        let case = grid(seed, 8, 300, 2.0).with("mct").edited(|resources, tasks| {
            resources
                .iter_mut()
                .for_each(|spec| spec.bandwidth_mbps = Some(spec.bandwidth_mbps.unwrap_or(40.0)));
            tasks.iter_mut().for_each(|task| task.submit_s = (task.submit_s / 20.0).floor() * 20.0);
        });
        let zones = vec![ZoneSpec { id: "empty".to_owned(), ..ZoneSpec::default() }];
        let zoned = case.clone().on_platform(|platform| platform.with_zones(zones).unwrap());
        assert!(
            case.on_max_min_network().run().tasks == zoned.on_max_min_network().run().tasks,
            "seed {seed}"
        );
    }
}

#[test]
fn trees_give_the_lowest_forecast_for_a_matrix() {
    for seed in 0..10 {
        let (rng, machines) = (&mut Seed::from(seed).rng(Stream::Workload), 5 + 30 * seed as usize);
        let case = Case::matrix(machines, (0..machines * 300).map(|_| 1.0 + rng.below(50) as f64).collect());
        assert_same_as_lowest(case, seed, |round, task, resource| round.forecast(task, resource));
    }
}

/// A plan puts a task last, so none may overtake.
#[test]
fn long_queues_are_forecast_as_in_the_general_plan() {
    for seed in 0..100 {
        let case = grid(seed, 3, 400, 3.0).edited(|_, tasks| {
            tasks.iter_mut().for_each(|task| task.input_mb = (seed % 2) as f64 * (task.input_mb + 0.5) / 8.0);
        });
        assert_same_as_lowest(case, seed, |round, task, resource| round.plan(resource).forecast(round, task));
    }
}

#[test]
fn crowded_time_shared_resources_give_the_lowest_forecast() {
    for seed in 0..120 {
        let (resources, load) = if seed % 4 == 0 { (30, 0.8) } else { (3, 6.0) };
        let case = grid(seed, resources, 600, load).with("time-shared").edited(|resources, _| {
            resources.iter_mut().for_each(|spec| spec.mtbf_s = spec.mtbf_s.map(|seconds| 20.0 * seconds));
        });
        let case = if seed % 7 == 0 { case.with_workflows(seed) } else { case };
        assert_same_as_lowest(case, seed, |round, task, resource| round.forecast(task, resource));
    }
}
