//! The real engine, against a naive one that follows `docs/model.md` with no parking, sharing or caching.
//!
//! The two have only the random draws in common. Where they disagree, the page says which is wrong. The naive one
//! leaves out forecasts, and the limits that take a hundred breakdowns or a hundred lookups of an index that is down.

mod case;
mod dispatchers;
mod engine;
mod metrics;
mod nodes;

use formic::core::model::ResourceSpec;
use formic::engine::{Metric, Options, Run, audit};
use formic::prelude::*;

use self::case::{Discovery, Setup};
use self::engine::Engine;
use crate::plain_nodes::by_node;
use crate::support::*;

/// A [`Discovery`] in the real engine, with the number of lookups of each task.
struct Counting(Discovery, Vec<u64>);

impl ResourceDiscovery for Counting {
    fn lookup(&mut self, task: TaskId, context: &mut Context) -> Answer {
        let up = Vec::from_iter(context.matches(task).iter().map(|resource| resource.index()));
        self.1[task.index()] += 1;
        self.0.answer(task.index(), self.1[task.index()] - 1, &up, context.now())
    }
}

/// Takes all tasks before it assigns any, as batch rules do. The last goes first, to the fewest tasks.
fn last_first(round: &mut Round) {
    for task in round.all_tasks().into_iter().rev() {
        if let Some(resource) = round.candidates(task).lowest(|r| f64::from(round.load(r).tasks)) {
            round.assign(task, resource);
        }
    }
}

fn real_case(setup: &Setup) -> Case {
    let case = Case::new(&setup.resources, &setup.tasks).with(setup.queue).with(setup.dispatcher);
    let case =
        if setup.first_rows.is_empty() { case } else { case.workflows(&setup.edges, &setup.first_rows) };
    let case = if setup.is_ideal { case.on_ideal_network() } else { case };
    let case = if setup.dispatcher == "space-shared" { case.placing(setup.placement) } else { case };
    let mut case = match setup.allocation {
        "last-first" => case.allocating(last_first),
        shipped => case.with(shipped),
    };
    let (pipeline, discovery, tasks) = (&mut case.pipeline, setup.discovery, setup.tasks.len());
    pipeline.scheduler = setup.scheduler;
    pipeline.discovery = Plugin::<dyn ResourceDiscovery>::new("counting", move |_| {
        Box::new(Counting(discovery, vec![0; tasks]))
    });
    if setup.hides_fixed_order { case.hiding_fixed_order() } else { case }
}

fn agree(a: Option<f64>, b: Option<f64>) -> bool {
    a.zip(b).map_or(a == b, |(a, b)| (a - b).abs() <= 1e-9 * b.abs().max(1.0))
}

/// All that the real engine does differently, a line for each task and metric.
fn differences(naive: &Engine) -> Vec<String> {
    let setup = naive.setup;
    let options = Options { warmup_s: setup.warmup_s, ..Options::default() };
    let case = real_case(setup);
    let real: Run = match case.try_run(setup.seed.into(), options) {
        Ok(run) => run,
        Err(error) => return vec![error.to_string()],
    };
    let mut lines = Vec::from_iter(audit(&case.instance, &real).err().map(|violation| violation.to_string()));
    for (index, (record, task)) in real.tasks.iter().zip(&naive.tasks).enumerate() {
        let last = task.attempts.last();
        let is = (Some(record.state()), record.attempts() as usize, record.resource().map(ResourceId::index));
        let should = (task.end(), task.attempts.len(), last.map(|attempt| attempt.resource));
        let times = [record.start_s(), record.finish_s()];
        let expected = [last.and_then(|attempt| attempt.start_s), last.map(|attempt| attempt.finish_s)];
        if is != should || !agree(times[0], expected[0]) || !agree(times[1], expected[1]) {
            lines.push(format!("task {index} is {is:?} {times:?}, not {should:?} {expected:?}"));
        } else if let Some((placement, last)) = real.placement(TaskId::new(index)).zip(last)
            && Some(by_node(placement, &setup.resources[last.resource])) != last.held
        {
            lines.push(format!("task {index} is on the nodes {placement}, not {:?}", last.held));
        }
    }
    for (metric, expected) in metrics::metrics(naive) {
        if !agree(real.metrics.get(metric), expected) {
            lines.push(format!("{} is {:?}, not {expected:?}", metric.name(), real.metrics.get(metric)));
        }
    }
    lines
}

fn compare(setup: &Setup) -> Vec<String> {
    let naive = Engine::run(setup);
    if naive.machines.iter().any(|machine| machine.has_rounded) {
        // Where shares are rounded, each engine may break a tie its own way.
        return differences(&Engine::run(&setup.clone().without_ties()));
    }
    differences(&naive)
}

/// Compares the engines on generated cases, and shrinks the first on which they differ.
fn hold_to_the_naive_engine(setups: impl Iterator<Item = Setup>) {
    for mut setup in setups {
        if !compare(&setup).is_empty() {
            while let Some(simpler) = setup.simpler().into_iter().find(|setup| !compare(setup).is_empty()) {
                setup = simpler;
            }
            panic!("{}\nin {setup:?}", compare(&setup).join("\n"));
        }
    }
}

#[test]
fn the_engines_agree_under_space_sharing() {
    hold_to_the_naive_engine((0..3000).map(|seed| Setup::generated(seed, "space-shared")));
}

#[test]
fn the_engines_agree_under_time_sharing() {
    hold_to_the_naive_engine((0..3000).map(|seed| Setup::generated(seed, "time-shared")));
}

#[test]
fn the_engines_agree_on_nodes_sleep_energy_and_rent() {
    let dispatcher = |seed| if seed % 8 == 0 { "time-shared" } else { "space-shared" };
    hold_to_the_naive_engine((0..2000).map(|seed| Setup::generated(seed, dispatcher(seed)).with_nodes()));
}

#[test]
fn the_engines_agree_on_workflows_and_the_ideal_network() {
    hold_to_the_naive_engine((0..4000).map(|seed| {
        let setup = Setup::generated(seed, if seed % 2 == 0 { "time-shared" } else { "space-shared" });
        if seed % 5 == 0 { setup.with_nodes() } else { setup }.with_workflows()
    }));
}

/// The first task fills the resource when it joins. The second is renewed then, and again after the outage.
/// A resource of another class, which neither task can use, changes nothing.
#[test]
fn an_answer_is_not_renewed_while_all_matches_are_full() {
    let own = ResourceSpec { join_s: 1.0, outages: vec![[2.0, 3.0]], ..cores(1) };
    let other = ResourceSpec { class: "other".to_owned(), ..cores(1) };
    let lookups = |resources: &[ResourceSpec]| {
        let case = Case::new(resources, &[task(0.0, 1.0); 2]).scheduler(|s| s.hold_back = Some(true));
        figures(&case.run(), [Metric::Lookups])
    };
    assert_eq!([lookups(std::slice::from_ref(&own)), lookups(&[own, other])], [[4.0]; 2]);
}

/// The first task has no work, and ends at 1 s. The second would get the link just as the resource goes down.
#[test]
fn a_transfer_that_has_had_no_time_is_no_attempt() {
    let resource = ResourceSpec { latency_s: 1.0, outages: vec![[1.0, 2.0]], ..cores(1) };
    let case = Case::new(&[resource], &[input(1.0, task(0.0, 0.0)), input(1.0, task(0.0, 1.0))]);
    assert_eq!(figures(&case.run(), [Metric::FailedAttempts]), [0.0]);
}
