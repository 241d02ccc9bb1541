//! Random cases.
//!
//! Each case turns on only some aspects, because a fault often hides when all are on at once. Values
//! come from short lists, so that ties and simultaneous events are common.

use formic_core::model::{Dependency, NetworkType, ResourceSpec, TaskSpec, ZoneSpec};
use formic_core::param::{Count, NonNegative};
use formic_core::{Rng, Seed, Stream};
use formic_engine::Scheduler;

use crate::{Case, Subject};

const QUEUES: &[&str] =
    &["fifo", "priority", "shortest-first", "fair-share", "dominant-share", "multifactor"];
const DISCOVERIES: &[&str] = &[
    "central",
    "central",
    "{type: central, hop_latency_s: 0.25}",
    "{type: central, results: 2}",
    "{type: central, refresh_s: 5}",
    "{type: central, outages: [[0, 2], [6, 9]]}",
];
const ALLOCATIONS: &[&str] = &["round-robin", "random", "mct", "min-min", "fcfs", "easy-backfill"];
const DISPATCHERS: &[&str] = &["space-shared", "space-shared", "time-shared"];
const CLUSTER_ALLOCATIONS: &[&str] = &["conservative-backfill", "best-fit", "first-fit"];
const PLANNER: &str = "heft";
const PLACEMENTS: &[&str] =
    &["{type: space-shared, placement: tightest}", "{type: space-shared, placement: emptiest}"];

const CLASSES: &[&str] = &["compute", "compute", "gpu", "storage"];
const KEYS: &[&str] = &["linux", "bsd"];
const USERS: &[&str] = &["physics", "physics", "biology", "maths"];

/// The most resources and tasks of a case.
#[derive(Clone, Copy, Debug)]
pub enum Size {
    UpTo {
        resources: usize,
        tasks: usize,
    },
    /// Exactly so many, and every task is offered in one round.
    Burst {
        resources: usize,
        tasks: usize,
    },
}

/// What a case has beyond independent tasks on plain resources.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extras {
    None,
    Nodes,
    /// Dependencies, often with the ideal network, and sometimes with nodes.
    Workflow,
}

/// The case with this number. The same arguments always give the same case.
pub fn case(subject: &Subject, seed: u64, number: u64, size: Size, extras: Extras) -> Case {
    let mut draws = Draws(Seed { experiment: seed, replication: number }.rng(Stream::Workload));
    let (resources, tasks, is_burst) = match size {
        Size::UpTo { resources, tasks } => (1 + draws.0.below(resources), 1 + draws.0.below(tasks), false),
        Size::Burst { resources, tasks } => (resources, tasks, true),
    };
    let aspects = Aspects::draw(&mut draws, is_burst);
    let mut resources = Vec::from_iter((0..resources).map(|_| aspects.resource(&mut draws)));
    let mut submit_s = aspects.start_s;
    let mut next_task = |_| {
        submit_s += draws.vary(aspects.staggered, 0.0, &[0.0, 0.0, 0.1, 0.5, 1.0, 1.0, 2.0, 15.0]);
        TaskSpec { submit_s, ..aspects.task(&mut draws) }
    };
    let mut tasks = Vec::from_iter((0..tasks).map(&mut next_task));
    let mut partners = [
        draws.pick(QUEUES),
        if is_burst { "central" } else { draws.pick(DISCOVERIES) },
        draws.pick(ALLOCATIONS),
        draws.pick(DISPATCHERS),
    ];
    let scheduler = if is_burst { Scheduler::default() } else { scheduler(&mut draws) };
    if extras == Extras::Nodes || (extras == Extras::Workflow && draws.0.chance(0.25)) {
        add_nodes(&mut resources, &mut tasks, is_burst, &mut draws);
        partners[2] = draws.sometimes(0.25, CLUSTER_ALLOCATIONS).unwrap_or(partners[2]);
        partners[3] = draws.sometimes(0.4, PLACEMENTS).unwrap_or(partners[3]);
    }
    let pipeline = subject.with_partners(partners, scheduler);
    let seed = draws.0.below(1000) as u64;
    let mut case =
        Case { seed, resources, tasks, edges: Vec::new(), network: None, zones: Vec::new(), pipeline };
    let [queue, discovery, allocation, dispatcher] = partners;
    if extras == Extras::Workflow {
        add_workflow(&mut case, &mut draws);
        if draws.0.chance(0.3) {
            case.pipeline = subject.with_partners([queue, discovery, PLANNER, dispatcher], scheduler);
        }
    }
    if case.lacks_order() {
        case.pipeline = subject.with_partners([queue, discovery, allocation, DISPATCHERS[0]], scheduler);
    }
    case
}

fn scheduler(draws: &mut Draws) -> Scheduler {
    let usual = Scheduler::default();
    Scheduler {
        interval_s: NonNegative::new(draws.pick(&[0.0, 0.0, 0.0, 0.3, 1.0, 10.0])),
        batch: draws.sometimes(0.25, &[1, 2, 5]).map(Count::new),
        backlog: draws.sometimes(0.3, &[1, 1, 3]).map(Count::new),
        retries: draws.sometimes(0.2, &[0, 1, 3]),
        ..usual
    }
}

struct Aspects {
    start_s: f64,
    staggered: bool,
    speeds: bool,
    cores: bool,
    disk: bool,
    input: bool,
    classes: bool,
    keys: bool,
    urgency: bool,
    zero_work: bool,
    uneven_work: bool,
    wrong_estimates: bool,
    outages: bool,
    churn: bool,
    breakdowns: bool,
    failures: bool,
}

impl Aspects {
    fn draw(draws: &mut Draws, is_burst: bool) -> Self {
        let start_s = draws.sometimes(0.15, &[0.7, 3.0, 1000.0]).unwrap_or(0.0);
        let mut on = |probability| draws.0.chance(probability);
        let is_faulty = !is_burst && on(0.6);
        Self {
            start_s,
            staggered: !is_burst && on(0.7),
            speeds: on(0.7),
            cores: on(0.6),
            disk: on(0.3),
            input: on(0.4),
            classes: !is_burst && on(0.3),
            keys: on(0.2),
            urgency: on(0.5),
            zero_work: on(0.25),
            uneven_work: on(0.4),
            wrong_estimates: on(0.4),
            outages: is_faulty && on(0.6),
            churn: is_faulty && on(0.4),
            breakdowns: is_faulty && on(0.3),
            failures: is_faulty && on(0.4),
        }
    }

    fn resource(&self, draws: &mut Draws) -> ResourceSpec {
        let usual = ResourceSpec::default();
        let outages = (0..draws.vary(self.outages, 0, &[0, 1, 1, 3]))
            .map(|_| {
                let from_s = self.start_s + draws.pick(&[0.0, 0.5, 1.0, 2.0, 4.0, 7.0, 12.0, 20.0]);
                [from_s, from_s + draws.pick(&[0.1, 1.0, 3.0, 10.0, 40.0])]
            })
            .collect();
        let join_s = draws.maybe(self.churn, &[1.0, 2.0, 10.0]).map_or(0.0, |late_s| self.start_s + late_s);
        let mtbf_s = draws.maybe(self.breakdowns, &[10.0, 40.0]);
        ResourceSpec {
            cores: draws.vary(self.cores, 1, &[1, 2, 3, 4, 8]),
            mips: draws.vary(self.speeds, usual.mips, &[500.0, 700.0, 1000.0, 2000.0, 4000.0]),
            price: draws.vary(self.speeds, 0.0, &[0.0, 1.0, 5.0]),
            bandwidth_mbps: draws.maybe(self.input, &[8.0, 80.0, 100.0]),
            latency_s: draws.vary(self.input, 0.0, &[0.0, 0.0, 0.1, 1.0]),
            disk_mb: draws.maybe(self.disk, &[0.0, 100.0, 100.0, 250.0]),
            class: draws.vary(self.classes, CLASSES[0], CLASSES).to_owned(),
            key: draws.maybe(self.keys, KEYS).map(str::to_owned),
            actual_speed: draws.vary(self.wrong_estimates, 1.0, &[1.0, 1.0, 0.5, 1.5]),
            task_failure_probability: draws.vary(self.failures, 0.0, &[0.0, 0.0, 0.2, 0.2, 0.5, 0.5, 1.0]),
            mtbf_s,
            mttr_s: mtbf_s.map(|_| draws.pick(&[1.0, 10.0])),
            outages,
            join_s,
            leave_s: draws
                .maybe(self.churn, &[1.0, 4.0, 30.0])
                .map(|stay_s| join_s.max(self.start_s) + stay_s),
            ..usual
        }
    }

    fn task(&self, draws: &mut Draws) -> TaskSpec<'static> {
        let work_mi = draws.pick(&[500.0, 1000.0, 1000.0, 2000.0, 4000.0, 10_000.0])
            * draws.vary(self.zero_work, 1.0, &[0.0, 1.0, 1.0])
            + if self.uneven_work { draws.0.below(2) as f64 * draws.0.below(1000) as f64 } else { 0.0 };
        TaskSpec {
            work_mi,
            estimate_mi: draws.maybe(self.wrong_estimates, &[0.0, 500.0, 2000.0, 20_000.0]),
            cores: draws.vary(self.cores, 1, &[1, 1, 1, 1, 2, 2, 3, 4, 8, 64]),
            input_mb: draws.vary(self.input, 0.0, &[0.0, 1.0, 10.0]),
            disk_mb: draws.vary(self.disk, 0.0, &[0.0, 0.1, 50.0, 60.0, 100.0]),
            priority: draws.vary(self.urgency, 0, &[0, 0, -1, 1, 5]),
            deadline_s: draws.maybe(self.urgency, &[0.0, 5.0, 30.0]),
            user: draws.maybe(self.urgency, USERS),
            class: draws.maybe(self.classes, CLASSES),
            key: draws.maybe(self.keys, KEYS),
            ..TaskSpec::default()
        }
    }
}

/// Gives resources an inside, and tasks what they ask of it.
fn add_nodes(resources: &mut [ResourceSpec], tasks: &mut [TaskSpec], is_burst: bool, draws: &mut Draws) {
    let [nodes, memory, gpus, spread, exclusive, named, power, rent, sleep] =
        [0.8, 0.5, 0.4, 0.4, 0.3, 0.2, 0.4, 0.3, 0.4].map(|probability| draws.0.chance(probability));
    for spec in resources.iter_mut() {
        spec.nodes = draws.vary(nodes, 1, &[1, 2, 2, 3, 4, 10]);
        spec.memory_mb = draws.maybe(memory, &[0.0, 100.0, 100.0, 100.0, 250.0]);
        spec.gpus = draws.vary(gpus, 0, &[0, 1, 2, 4]);
        spec.idle_w = draws.maybe(power, &[0.0, 95.0, 400.0]);
        spec.busy_w = spec.idle_w.map(|_| 400.0);
        spec.node_price = draws.vary(rent, 0.0, &[0.0, 3.6, 100.0]);
        spec.billing_s = draws.vary(spec.node_price > 0.0, 0.0, &[0.0, 1.0, 60.0]);
        // Forecasts are slow where nodes sleep, and a huge round needs many.
        spec.sleep_after_s = draws.maybe(sleep && !is_burst, &[0.0, 0.5, 1.0, 10.0]);
        spec.wake_s = draws.vary(spec.sleep_after_s.is_some(), 0.0, &[0.0, 0.5, 1.0, 3.0]);
        spec.sleep_w = draws.vary(spec.sleep_after_s.and(spec.idle_w).is_some(), 0.0, &[0.0, 10.0]);
    }
    let ids = &["0", "1", "2"][..resources.len().min(3)];
    for task in tasks {
        task.memory_mb = draws.vary(memory, 0.0, &[0.0, 0.1, 40.0, 50.0, 60.0, 100.0, 220.0]);
        task.gpus = draws.vary(gpus, 0, &[0, 0, 0, 1, 1, 2, 3]);
        task.nodes = draws.maybe(spread, &[1, 1, 2, 2, 3]);
        task.exclusive = draws.vary(exclusive, false, &[false, false, true]);
        task.resource = draws.maybe(named, ids);
    }
}

/// Joins the tasks by edges, and gives resources the links to carry their data.
fn add_workflow(case: &mut Case, draws: &mut Draws) {
    let [data, zoned, shuffled, narrow] = [0.8, 0.3, 0.3, 0.5].map(|probability| draws.0.chance(probability));
    // Edges lead forward in this order. If it is not that of the tasks, parents are submitted after their children.
    let mut rows = Vec::new();
    for row in 0..case.tasks.len() {
        rows.insert(if shuffled { draws.0.below(row + 1) } else { row }, row as u32);
    }
    for position in 1..rows.len() {
        for _ in 0..draws.pick(&[0, 0, 1, 1, 2, 3]) {
            let from = rows[position - 1 - draws.0.below(if narrow { position.min(3) } else { position })];
            let (to, data_mb) = (rows[position], draws.vary(data, 0.0, &[0.0, 1.0, 1.0, 4.0, 10.0]));
            let is_new = case.edges.iter().all(|edge| (edge.from, edge.to) != (from, to));
            case.edges.extend(is_new.then_some(Dependency { from, to, data_mb }));
        }
    }
    for spec in case.resources.iter_mut().filter(|_| data) {
        spec.bandwidth_mbps = draws.sometimes(0.8, &[8.0, 8.0, 80.0, 100.0]);
        spec.latency_s = draws.pick(&[0.0, 0.0, 0.1, 1.0]);
    }
    // A task that nothing matches takes all its descendants with it, which would leave little to test.
    let instance = case.instance();
    for (task, spec) in instance.tasks().zip(&mut case.tasks) {
        let grid = instance.grid();
        let has_match = grid.resources().any(|resource| grid.resource(resource).matches(&grid.task(task)));
        if !has_match && draws.0.chance(0.9) {
            let TaskSpec { submit_s, work_mi, estimate_mi, input_mb, .. } = *spec;
            let class = CLASSES.iter().copied().find(|&class| class == case.resources[0].class);
            *spec = TaskSpec { submit_s, work_mi, estimate_mi, input_mb, class, ..TaskSpec::default() };
        }
    }
    case.network = draws.sometimes(0.6, &[NetworkType::Ideal, NetworkType::MaxMin]);
    if zoned {
        add_zones(case, draws);
    }
}

/// Puts resources at the root, in a site, in a rack of that site, or in another site.
fn add_zones(case: &mut Case, draws: &mut Draws) {
    for (id, around) in [("site", None), ("rack", Some("site")), ("far", None)] {
        case.zones.push(ZoneSpec {
            id: id.to_owned(),
            bandwidth_mbps: draws.sometimes(0.8, &[4.0, 8.0, 80.0]),
            latency_s: draws.pick(&[0.0, 0.0, 0.5]),
            zone: around.map(str::to_owned),
        });
    }
    for spec in &mut case.resources {
        spec.zone = draws.sometimes(0.8, &["site", "rack", "rack", "far"]).map(str::to_owned);
    }
}

struct Draws(Rng);

impl Draws {
    fn pick<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.0.below(values.len())]
    }

    fn sometimes<T: Copy>(&mut self, probability: f64, values: &[T]) -> Option<T> {
        self.0.chance(probability).then(|| self.pick(values))
    }

    /// One of `values` if the aspect is on, and otherwise `usual`.
    fn vary<T: Copy>(&mut self, is_on: bool, usual: T, values: &[T]) -> T {
        if is_on { self.pick(values) } else { usual }
    }

    /// Nothing if the aspect is off, and often nothing if it is on.
    fn maybe<T: Copy>(&mut self, is_on: bool, values: &[T]) -> Option<T> {
        self.sometimes(if is_on { 0.6 } else { 0.0 }, values)
    }
}
