//! The cases that both engines run, as plain data.

use formic::core::model::{ResourceSpec, TaskSpec};
use formic::core::{Seed, Stream};
use formic::engine::Scheduler;
use formic::prelude::*;

use crate::plain_nodes::{PLACEMENTS, add_nodes};
use crate::support::random_workflows;

#[derive(Clone, Debug)]
pub struct Setup {
    pub seed: u64,
    pub resources: Vec<ResourceSpec>,
    /// In order of submission.
    pub tasks: Vec<TaskSpec<'static>>,
    /// Each parent with its child and their data.
    pub edges: Vec<(u32, u32, f64)>,
    /// The first task of each workflow; none if the tasks are independent.
    pub first_rows: Vec<usize>,
    pub is_ideal: bool,
    pub scheduler: Scheduler,
    pub queue: &'static str,
    /// Whether the queue keeps quiet about its fixed order, which changes how the real engine parks.
    pub hides_fixed_order: bool,
    pub discovery: Discovery,
    pub allocation: &'static str,
    pub dispatcher: &'static str,
    pub placement: &'static str,
    pub warmup_s: f64,
}

/// A discovery whose answers follow from the task and the number of its lookup, so that a lookup too many or
/// too few shows in the schedule.
#[derive(Clone, Copy, Debug)]
pub struct Discovery {
    pub seed: u64,
    /// The chance that a match is left out of an answer.
    pub omits: f64,
    /// The chance that a lookup finds nothing.
    pub fails: f64,
    /// What it then says: `nothing`, `missed` or `unavailable`.
    pub cause: &'static str,
    pub max_delay_s: usize,
}

impl Discovery {
    pub fn answer(&self, task: usize, lookup: u64, matches_up: &[usize], now_s: f64) -> Answer {
        let rng = &mut Seed::from(self.seed).rng_for(Stream::Platform, (task as u64) << 32 | lookup);
        let (hops, delay_s) = (rng.below(4) as u32, rng.below(self.max_delay_s + 1) as f64);
        let found = match (rng.chance(self.fails), self.cause) {
            (true, "missed") => Found::Missed,
            (true, "unavailable") => Found::Unavailable { until_s: now_s + 1000.0 },
            (true, _) => Found::Nothing,
            (false, _) if self.omits == 0.0 => Found::Everything,
            (false, _) => {
                let kept = matches_up.iter().filter(|_| !rng.chance(self.omits));
                Found::These(kept.map(|&index| ResourceId::new(index)).collect())
            }
        };
        Answer { found, hops, messages: u64::from(hops) + 1, delay_s }
    }
}

fn one_of<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    rng.pick(choices).unwrap()
}

impl Setup {
    /// Each seed switches other features on. All times are multiples of a power of two, so ties are common and exact.
    pub fn generated(seed: u64, dispatcher: &'static str) -> Self {
        let rng = &mut Seed::from(seed).rng(Stream::Workload);
        let [classes, keys, widths, disks, links, outages, churn, breakdowns, failures, wrong] =
            std::array::from_fn(|_| rng.chance(0.4));
        let whole = |rng: &mut Rng, below: usize| rng.below(below) as f64;
        let class = |rng: &mut Rng| if classes { one_of(rng, &["a", "a", "b"]) } else { "a" };
        let key = |rng: &mut Rng| one_of(rng, &[None, Some("x"), Some("y")]).filter(|_| keys);

        let resources = Vec::from_iter((0..1 + rng.below(5)).map(|_| {
            let span = |rng: &mut Rng| {
                let from_s = whole(rng, 30);
                [from_s, from_s + 1.0 + whole(rng, 8)]
            };
            let join_s = if churn && rng.chance(0.4) { whole(rng, 15) } else { 0.0 };
            let breaks = breakdowns && rng.chance(0.5);
            ResourceSpec {
                cores: one_of(rng, &[1, 1, 2, 3, 4]),
                mips: one_of(rng, &[500.0, 1000.0, 2000.0]),
                actual_speed: if wrong { one_of(rng, &[0.5, 1.0, 2.0]) } else { 1.0 },
                bandwidth_mbps: one_of(rng, &[None, Some(8.0), Some(16.0)]),
                latency_s: whole(rng, 2),
                disk_mb: (disks && rng.chance(0.8)).then(|| 3.0 + whole(rng, 6)),
                price: whole(rng, 4),
                class: class(rng).to_owned(),
                key: key(rng).map(str::to_owned),
                outages: (0..if outages { rng.below(4) } else { 0 }).map(|_| span(rng)).collect(),
                join_s,
                leave_s: (churn && rng.chance(0.4)).then(|| join_s + 1.0 + whole(rng, 30)),
                mtbf_s: breaks.then_some(400.0),
                mttr_s: breaks.then_some(5.0),
                task_failure_probability: if failures {
                    one_of(rng, &[0.0, 0.2, 0.2, 0.5, 0.5, 1.0])
                } else {
                    0.0
                },
                ..ResourceSpec::default()
            }
        }));

        let (mut submit_s, gaps) = (whole(rng, 4), one_of(rng, &[1, 2, 2, 4]));
        let tasks = Vec::from_iter((0..1 + rng.below(25)).map(|_| {
            submit_s += whole(rng, gaps);
            TaskSpec {
                submit_s,
                work_mi: 1000.0 * whole(rng, 8),
                estimate_mi: wrong.then(|| 1000.0 * whole(rng, 8)),
                cores: if widths { one_of(rng, &[1, 1, 2, 3]) } else { 1 },
                input_mb: if links && rng.chance(0.6) { 1.0 + whole(rng, 4) } else { 0.0 },
                disk_mb: if disks { whole(rng, 6) } else { 0.0 },
                priority: rng.below(3) as i64,
                deadline_s: rng.chance(0.4).then(|| 1.0 + whole(rng, 20)),
                class: Some(class(rng)),
                key: key(rng),
                ..TaskSpec::default()
            }
        }));

        let scheduler = Scheduler {
            interval_s: NonNegative::new(one_of(rng, &[0.0, 0.0, 0.0, 1.0, 4.0])),
            batch: rng.chance(0.3).then(|| Count::new(1 + rng.below(3))),
            backlog: rng.chance(0.4).then(|| Count::new(1 + rng.below(2))),
            hold_back: Some(rng.chance(0.3)),
            retries: rng.chance(0.4).then(|| rng.below(4) as u32),
            lookup_retry_s: Positive::new(one_of(rng, &[0.5, 1.0])),
            ..Scheduler::default()
        };
        let cause = one_of(rng, &["nothing", "missed", "unavailable"]);
        let fails = one_of(rng, &[0.0, 0.0, 0.0, 0.2, 0.2, if cause == "nothing" { 0.99 } else { 0.7 }]);
        let (omits, max_delay_s) = (one_of(rng, &[0.0, 0.4]), one_of(rng, &[0, 0, 3]));
        Self {
            seed,
            resources,
            tasks,
            edges: Vec::new(),
            first_rows: Vec::new(),
            is_ideal: false,
            scheduler,
            queue: one_of(rng, &["fifo", "priority", "shortest-first", "earliest-deadline"]),
            hides_fixed_order: rng.chance(0.3),
            discovery: Discovery { seed, omits, fails, cause, max_delay_s },
            allocation: one_of(rng, &["round-robin", "met", "fcfs", "last-first"]),
            dispatcher,
            placement: "first",
            warmup_s: one_of(rng, &[0.0, 0.0, 5.0]),
        }
    }

    /// The same case with nodes, power and rent.
    pub fn with_nodes(mut self) -> Self {
        let rng = &mut Seed::from(self.seed).rng(Stream::Outages);
        add_nodes(&mut self.resources, &mut self.tasks, self.dispatcher == "space-shared", rng);
        Self { placement: one_of(rng, &PLACEMENTS), ..self }
    }

    /// The same tasks as workflows, half the time on the ideal network.
    pub fn with_workflows(self) -> Self {
        let rng = &mut Seed::from(self.seed).rng(Stream::TaskFailures);
        let (edges, first_rows) = random_workflows(self.tasks.len(), rng);
        Self { edges, first_rows, is_ideal: rng.chance(0.5), ..self }
    }

    /// The parents of a task, each with its data.
    pub fn parents(&self, task: usize) -> impl Iterator<Item = (usize, f64)> {
        self.edges.iter().filter(move |edge| edge.1 as usize == task).map(|edge| (edge.0 as usize, edge.2))
    }

    fn remove_task(&mut self, task: usize) {
        self.tasks.remove(task);
        self.edges.retain(|&(from, to, _)| from != task as u32 && to != task as u32);
        for row in self.edges.iter_mut().flat_map(|(from, to, _)| [from, to]) {
            *row -= u32::from(*row > task as u32);
        }
        self.first_rows.iter_mut().for_each(|row| *row -= usize::from(*row > task));
    }

    /// The same case with sizes that are not round, so that no two tasks end together by coincidence.
    pub fn without_ties(mut self) -> Self {
        let rng = &mut Seed::from(self.seed).rng(Stream::Platform);
        for task in &mut self.tasks {
            task.work_mi *= 1.0 + rng.unit() / 8.0;
            task.input_mb *= 1.0 + rng.unit() / 8.0;
        }
        self.edges.iter_mut().for_each(|edge| edge.2 *= 1.0 + rng.unit() / 8.0);
        // Over a hundred attempts on shared cores, a rounding error would grow past any tolerance.
        for spec in &mut self.resources {
            spec.task_failure_probability = spec.task_failure_probability.min(0.5);
        }
        self
    }

    /// Every case that has one task, edge, resource or feature less.
    pub fn simpler(&self) -> Vec<Self> {
        let changed = |change: &dyn Fn(&mut Self)| {
            let mut setup = self.clone();
            change(&mut setup);
            setup
        };
        let mut all = Vec::from_iter((0..self.tasks.len()).rev().map(|i| changed(&|s| s.remove_task(i))));
        all.extend((0..self.edges.len()).map(|i| changed(&|s| _ = s.edges.remove(i))));
        if self.resources.len() > 1 {
            all.extend((0..self.resources.len()).map(|i| changed(&|s| _ = s.resources.remove(i))));
        }
        let features: [fn(&mut Self); 12] = [
            |s| s.is_ideal = false,
            |s| s.scheduler.interval_s = NonNegative::new(0.0),
            |s| s.scheduler.batch = None,
            |s| s.scheduler.backlog = None,
            |s| s.scheduler.hold_back = None,
            |s| s.discovery.omits = 0.0,
            |s| s.discovery.fails = 0.0,
            |s| s.discovery.max_delay_s = 0,
            |s| s.tasks.iter_mut().for_each(|task| task.input_mb = 0.0),
            |s| s.resources.iter_mut().for_each(|spec| spec.outages.clear()),
            |s| s.resources.iter_mut().for_each(|spec| (spec.mtbf_s, spec.mttr_s) = (None, None)),
            |s| s.resources.iter_mut().for_each(|spec| spec.task_failure_probability = 0.0),
        ];
        let text = format!("{self:?}");
        all.extend(features.iter().map(|off| changed(off)).filter(|setup| format!("{setup:?}") != text));
        all
    }
}
