//! Trying out assignments, and calling one strategy from another.

use formic::core::model::{ResourceSpec, TaskSpec};
use formic::prelude::*;

use crate::support::*;

/// Assigns what another strategy proposes.
struct Proposing(Plugin<dyn AllocationStrategy>);

impl AllocationStrategy for Proposing {
    fn allocate(&mut self, round: &mut Round) {
        let (tasks, mut other) = (round.all_tasks(), self.0.build(round));
        let loads = |round: &Round| Vec::from_iter(round.resources().map(|resource| round.load(resource)));
        let before = loads(round);
        let mapping = round.propose(other.as_mut(), &tasks);
        assert_eq!(loads(round), before);
        mapping.into_iter().for_each(|(task, resource)| round.assign(task, resource));
    }
}

/// One batch with true estimates on a sound grid, where plans are exact.
fn batch(seed: u64) -> Case {
    let rng = &mut formic::core::Seed::from(seed).rng(formic::core::Stream::Workload);
    let resource = |_| ResourceSpec {
        mips: 500.0 + 1000.0 * rng.unit(),
        bandwidth_mbps: Some(8.0),
        disk_mb: Some(10.0),
        ..cores(2 + rng.below(3) as u32)
    };
    let resources = Vec::from_iter((0..4).map(resource));
    let task = |_| TaskSpec {
        disk_mb: 6.0 * rng.unit(),
        ..input(
            rng.pick(&[0.0, 0.0, 1.0, 3.0]).unwrap(),
            wide(0.0, 9.0 * rng.unit(), 1 + rng.below(2) as u32),
        )
    };
    Case::new(&resources, &Vec::from_iter((0..25).map(task)))
}

#[test]
fn a_proposal_is_what_the_strategy_would_have_done() {
    for (seed, name) in (0..300).zip(["min-min", "sufferage", "mct", "olb", "fcfs"].into_iter().cycle()) {
        let mut proposing = if seed < 200 { batch(seed) } else { batch(seed).on_ideal_network() };
        let direct = proposing.clone().with(name);
        let other = direct.pipeline.allocation.clone();
        proposing.pipeline.allocation =
            Plugin::<dyn AllocationStrategy>::new("proposing", move |_| Box::new(Proposing(other.clone())));
        assert!(proposing.run().tasks == direct.run().tasks, "{name}, seed {seed}");
    }
}

#[test]
fn a_proposal_allows_for_nodes_and_sleep() {
    for (seed, name) in (0..300).zip(["min-min", "fcfs", "first-fit"].into_iter().cycle()) {
        let case = Case::on_nodes(seed).scheduler(|scheduler| *scheduler = Default::default());
        let direct = case.with(name).edited(|_, tasks| {
            tasks.iter_mut().for_each(|task| (task.input_mb, task.work_mi) = (0.0, task.work_mi + 500.0));
        });
        let (mut proposing, other) = (direct.clone(), direct.pipeline.allocation.clone());
        proposing.pipeline.allocation =
            Plugin::<dyn AllocationStrategy>::new("proposing", move |_| Box::new(Proposing(other.clone())));
        assert!(proposing.run().tasks == direct.run().tasks, "{name}, seed {seed}");
    }
}

#[test]
fn the_evaluation_of_a_mapping_is_how_it_then_runs() {
    for seed in 0..300 {
        let (sender, receiver) = std::sync::mpsc::channel();
        let case = if seed < 200 { batch(seed) } else { batch(seed).on_ideal_network() };
        let case = case.allocating(move |round| {
            let tasks = round.all_tasks();
            let mapping =
                Vec::from_iter(tasks.into_iter().map(|task| (task, ResourceId::new(round.rng().below(4)))));
            sender.send(round.evaluate(&mapping)).unwrap();
            mapping.into_iter().for_each(|(task, resource)| round.assign(task, resource));
        });
        let (run, forecasts) = (case.run(), receiver.recv().unwrap());
        assert_eq!(
            starts(&run),
            Vec::from_iter(forecasts.iter().map(|forecast| forecast.start_s)),
            "seed {seed}"
        );
        assert_eq!(finishes(&run), Vec::from_iter(forecasts.iter().map(|forecast| forecast.finish_s)));
    }
}

/// `space-shared`, with forecasts in which each resource's tasks also delay the next resource.
struct Coupled(Box<dyn Dispatcher>);

impl Dispatcher for Coupled {
    fn dispatch(&mut self, task: TaskId, resource: ResourceId, site: &mut Site) {
        self.0.dispatch(task, resource, site);
    }

    fn next_outcome(&mut self, until_s: f64, site: &mut Site) -> Option<Outcome> {
        self.0.next_outcome(until_s, site)
    }

    fn cancel(&mut self, resource: ResourceId, site: &mut Site) -> Vec<Outcome> {
        self.0.cancel(resource, site)
    }

    fn forecast(&mut self, task: TaskId, resource: ResourceId, view: &View) -> Forecast {
        let neighbours = f64::from(view.load(ResourceId::new((resource.index() + 1) % 4)).tasks);
        let alone = self.0.forecast(task, resource, view);
        Forecast { finish_s: alone.finish_s + 3.0 * neighbours * view.task(task).input_mb, ..alone }
    }

    fn features(&self) -> Features {
        Features::default().without(Feature::IndependentForecasts)
    }
}

#[test]
fn batch_rules_follow_their_definition_where_forecasts_depend_on_each_other() {
    type Urgency = fn(&[f64]) -> f64;
    let rules: [(_, Urgency); 3] = [
        ("min-min", |times| -times[0]),
        ("max-min", |times| times[0]),
        ("sufferage", |times| times[1] - times[0]),
    ];
    for (seed, (name, urgency)) in (0..90).zip(rules.into_iter().cycle()) {
        let mut case = batch(seed);
        let inner = case.pipeline.dispatcher.clone();
        case.pipeline.dispatcher =
            Plugin::<dyn Dispatcher>::new("coupled", move |context| Box::new(Coupled(inner.build(context))));
        let by_definition = case.clone().allocating(move |round| {
            let mut tasks = round.all_tasks();
            while let Some(&next) = tasks.iter().min_by_key(|&&task| {
                let mut times =
                    Vec::from_iter(round.resources().map(|resource| round.finish_time(task, resource)));
                times.sort_by(f64::total_cmp);
                Score(-urgency(&times))
            }) {
                tasks.retain(|&task| task != next);
                let best = round.candidates(next).lowest(|resource| round.finish_time(next, resource));
                round.assign(next, best.unwrap());
            }
        });
        assert!(case.with(name).run().tasks == by_definition.run().tasks, "{name}, seed {seed}");
    }
}
