//! The policies for clusters make the decisions of their definitions, node by node.
//!
//! The reference is a small simulator of its own, without input, disk, sleep or faults.

use formic::core::model::{ResourceSpec, TaskSpec};
use formic::engine::{Run, Scheduler};
use formic::prelude::*;

use crate::plain_nodes::*;
use crate::support::*;

#[derive(Clone, Debug, PartialEq)]
struct Booking {
    task: usize,
    resource: usize,
    from_s: f64,
    /// By the estimate.
    until_s: f64,
    held: ByNode,
}

struct Reference<'a> {
    case: &'a Case,
    resources: Vec<ResourceSpec>,
    tasks: Vec<TaskSpec<'a>>,
    /// Is asked only which nodes a backfilled task got, since any that leave the reservation intact will do.
    real: &'a Run,
    now_s: f64,
    waiting: Vec<usize>,
    running: Vec<Booking>,
    reserved: Vec<Booking>,
    started: Vec<Booking>,
}

impl Reference<'_> {
    fn matches(&self, task: usize) -> impl Iterator<Item = usize> {
        let task = &self.tasks[task];
        (0..self.resources.len()).filter(move |&resource| {
            let spec = &self.resources[resource];
            task.resource.is_none_or(|id| id == resource.to_string()) && fits(task, spec, &idle(spec))
        })
    }

    /// What is expected to be free at `time_s`, or what is free now.
    fn free(&self, resource: usize, time_s: Option<f64>) -> ByNode {
        let all = self.running.iter().chain(&self.reserved).filter(|booking| booking.resource == resource);
        let then = all.filter(|booking| {
            time_s.is_none_or(|time_s| (booking.from_s..booking.until_s).contains(&time_s))
        });
        then.map(|booking| &booking.held).fold(idle(&self.resources[resource]), less)
    }

    fn book(&self, task: usize, resource: usize, from_s: f64, free: &[Amounts]) -> Option<Booking> {
        let rule = self.case.pipeline.dispatcher.parameters()["placement"].as_str().unwrap();
        let held = place(&self.tasks[task], &self.resources[resource], free, rule, |_| false)?;
        let until_s = from_s + self.tasks[task].estimate_mi.unwrap() / self.resources[resource].mips;
        Some(Booking { task, resource, from_s, until_s, held })
    }

    /// Wherever the task fits now.
    fn options(&self, task: usize) -> Vec<Booking> {
        self.matches(task).filter_map(|on| self.book(task, on, self.now_s, &self.free(on, None))).collect()
    }

    fn earliest_slot(&self, task: usize) -> Booking {
        let mut times =
            Vec::from_iter(self.running.iter().chain(&self.reserved).map(|booking| booking.until_s));
        times.retain(|&time_s| time_s > self.now_s);
        times.sort_by(f64::total_cmp);
        let slot = |from_s: f64, on: usize| {
            let free = self.free(on, Some(from_s));
            let span = from_s..self.book(task, on, from_s, &free)?.until_s;
            let starts =
                self.reserved.iter().map(|booking| booking.from_s).filter(|start_s| span.contains(start_s));
            let least =
                starts.fold(free, |least, time_s| combine(&least, &self.free(on, Some(time_s)), f64::min));
            self.book(task, on, from_s, &least)
        };
        let mut times = std::iter::once(self.now_s).chain(times);
        times.find_map(|from_s| self.matches(task).find_map(|on| slot(from_s, on))).unwrap()
    }

    fn start(&mut self, booking: Booking) {
        self.waiting.retain(|&task| task != booking.task);
        self.started.push(booking.clone());
        self.running.push(booking);
    }

    fn fcfs(&mut self) {
        while let Some(booking) = self.waiting.first().and_then(|&task| self.options(task).into_iter().next())
        {
            self.start(booking);
        }
    }

    fn pack(&mut self, sign: f64) {
        for task in self.waiting.clone() {
            let fullness = |option: &Booking| {
                let on =
                    self.running.iter().chain([option]).filter(|other| other.resource == option.resource);
                let held = Vec::from_iter(on.map(|booking| total(&booking.held)));
                mean_share(&total(&held), &total(&idle(&self.resources[option.resource])))
            };
            let best =
                self.options(task).into_iter().min_by_key(|option| Score(sign * fullness(option) + 0.0));
            best.into_iter().for_each(|booking| self.start(booking));
        }
    }

    /// Whether `option` can stand beside the reservation. It then has the nodes on which it does.
    fn keeps(&self, reservation: &Booking, option: &mut Booking) -> bool {
        if option.resource != reservation.resource || option.until_s <= reservation.from_s {
            return true;
        }
        let (task, spec) = (&self.tasks[option.task], &self.resources[option.resource]);
        let (now, then) =
            (self.free(option.resource, None), self.free(option.resource, Some(reservation.from_s)));
        let is_intact = |held: &ByNode| fits(&self.tasks[reservation.task], spec, &less(then.clone(), held));
        // Every way to put a number of the task's cores, or its share, on each node.
        let (count, unit) = shares(task, spec).unwrap_or((task.cores as usize, [1.0, 0.0, 0.0]));
        let most = if shares(task, spec).is_some() { 1 } else { count };
        let ways = now.iter().fold(vec![(0, Vec::new())], |ways: Vec<(usize, ByNode)>, free| {
            let grown = ways.iter().flat_map(|(taken, held)| {
                let amounts =
                    (0..=most.min(count - taken)).map(|units| (units, unit.map(|each| each * units as f64)));
                amounts
                    .filter(|(_, share)| holds(free, share))
                    .map(move |(units, share)| (taken + units, [&held[..], &[share]].concat()))
            });
            grown.collect()
        });
        let real = self
            .real
            .placement(TaskId::new(option.task))
            .filter(|real| real.nodes().all(|node| node < spec.nodes));
        let real = real.map(|placement| by_node(placement, spec));
        let harmless = ways.into_iter().filter(|(taken, held)| *taken == count && is_intact(held));
        harmless
            .max_by_key(|(_, held)| Some(held) == real.as_ref())
            .map(|(_, held)| option.held = held)
            .is_some()
    }

    fn easy_backfill(&mut self, is_shortest_first: bool) {
        self.fcfs();
        let Some((&first, others)) = self.waiting.split_first() else { return };
        let (reservation, mut others) = (self.earliest_slot(first), others.to_vec());
        others.sort_by_key(|&task| is_shortest_first.then(|| Score(self.tasks[task].estimate_mi.unwrap())));
        for task in others {
            let mut options = self.options(task).into_iter();
            let chosen =
                options.find_map(|mut option| self.keeps(&reservation, &mut option).then_some(option));
            chosen.into_iter().for_each(|booking| self.start(booking));
        }
    }

    fn conservative_backfill(&mut self, have_tasks_ended: bool) {
        for task in self.waiting.clone() {
            self.reserved.retain(|booking| booking.task != task || !have_tasks_ended);
            if self.reserved.iter().all(|booking| booking.task != task) {
                self.reserved.push(self.earliest_slot(task));
            }
        }
        let due = Vec::from_iter(self.reserved.extract_if(.., |booking| booking.from_s == self.now_s));
        due.into_iter().for_each(|booking| self.start(booking));
    }

    fn run(mut self, policy: &str) -> Vec<Booking> {
        let mut arrived = 0;
        while self.now_s.is_finite() {
            let (tasks, resources) = (self.tasks.clone(), self.resources.clone());
            let end_s = |run: &Booking| run.from_s + tasks[run.task].work_mi / resources[run.resource].mips;
            let have_tasks_ended = self.running.extract_if(.., |run| end_s(run) <= self.now_s).count() > 0;
            while tasks.get(arrived).is_some_and(|task| task.submit_s <= self.now_s) {
                let has_match = self.matches(arrived).next().is_some();
                self.waiting.extend(has_match.then_some(arrived));
                arrived += 1;
            }
            // A task that nothing matches leads to no round.
            if have_tasks_ended
                || self.waiting.iter().any(|&task| tasks[task].submit_s == self.now_s)
                || !self.reserved.is_empty()
            {
                match policy {
                    "fcfs" => self.fcfs(),
                    "first-fit" => self.pack(0.0),
                    "best-fit" => self.pack(-1.0),
                    "least-allocated" => self.pack(1.0),
                    "conservative-backfill" => self.conservative_backfill(have_tasks_ended),
                    _ => self.easy_backfill(policy == "sjbf"),
                }
            }
            let times =
                self.running.iter().map(end_s).chain(self.reserved.iter().map(|booking| booking.from_s));
            self.now_s =
                times.chain(tasks.get(arrived).map(|task| task.submit_s)).fold(f64::INFINITY, f64::min);
        }
        self.started
    }
}

/// A busy cluster with times that are exact. Only the lengths of tasks may be misjudged.
fn busy(seed: u64, may_overrun: bool) -> Case {
    let case = Case::on_nodes(seed).scheduler(|scheduler| *scheduler = Scheduler::default());
    case.edited(|resources, tasks| {
        for (spec, mips) in resources.iter_mut().zip([1000.0, 2000.0, 500.0, 1000.0]) {
            let ResourceSpec { nodes, memory_mb, gpus, .. } = *spec;
            *spec = ResourceSpec { nodes, memory_mb, gpus, mips, ..cores(spec.cores) };
        }
        tasks.truncate(40);
        for task in tasks {
            let whole = |work_mi: f64| 1000.0 * (1.0 + (work_mi / 1000.0).round());
            let (work_mi, estimate_mi) = (whole(task.work_mi), whole(task.estimate_mi.unwrap()));
            task.estimate_mi = Some(if may_overrun { estimate_mi } else { estimate_mi.max(work_mi) });
            (task.work_mi, task.submit_s) = (work_mi, (task.submit_s / 2.0).round());
            (task.input_mb, task.disk_mb, task.class) = (0.0, 0.0, None);
        }
    })
}

/// With `is_pooled`, the reference takes each resource for one large node.
fn compare(case: Case, policy: &str, is_pooled: bool, seed: u64) {
    let case = &case.with_policy(policy);
    let (real, mut resources) = (&case.run(), case.instance.platform().resources().to_vec());
    for spec in resources.iter_mut().filter(|_| is_pooled) {
        (spec.nodes, spec.cores) = (1, spec.nodes * spec.cores);
    }
    let (now_s, waiting, running, reserved, started) = Default::default();
    let reference =
        Reference { case, resources, tasks: case.tasks(), real, now_s, waiting, running, reserved, started };
    let started = reference.run(policy);
    for booking in &started {
        let (record, resource) = (real.tasks[booking.task], ResourceId::new(booking.resource));
        let is = (record.resource(), record.start_s());
        assert_eq!(is, (Some(resource), Some(booking.from_s)), "{policy}, seed {seed}, {booking:?}");
        if let Some(placement) = real.placement(TaskId::new(booking.task)).filter(|_| !is_pooled) {
            assert_eq!(
                by_node(placement, case.instance.spec(resource)),
                booking.held,
                "{policy}, seed {seed}, {booking:?}"
            );
        }
    }
    assert_eq!(started.len(), real.history.as_ref().unwrap().attempts.len(), "{policy}, seed {seed}");
}

#[test]
fn fcfs_and_the_packing_rules() {
    for seed in 0..300 {
        for policy in ["fcfs", "first-fit", "best-fit", "least-allocated"] {
            compare(busy(seed, true), policy, false, seed);
        }
    }
}

/// Enough nodes for every level of the structures that search them.
#[test]
fn on_a_hundred_nodes() {
    for seed in 0..12 {
        let case = busy(seed, true).edited(|resources, tasks| {
            resources.truncate(1);
            resources[0].nodes = 100;
            tasks.iter_mut().for_each(|task| (task.cores, task.resource) = (task.cores.min(6), None));
            *tasks = tasks.repeat(10);
        });
        compare(case, "fcfs", false, seed);
    }
}

/// Enough resources for those that are alike to be scored once.
#[test]
fn packing_on_a_hundred_resources() {
    for seed in 0..12 {
        let case = busy(seed, true).edited(|resources, tasks| {
            let unnamed = resources.iter().map(|spec| ResourceSpec { id: None, ..spec.clone() });
            *resources = unnamed.cycle().take(100).collect();
            tasks.iter_mut().for_each(|task| task.resource = None);
            *tasks = tasks.repeat(4);
        });
        compare(case, ["best-fit", "least-allocated"][seed as usize % 2], false, seed);
    }
}

#[test]
fn easy_backfill_in_both_orders() {
    for seed in 0..500 {
        ["easy-backfill", "sjbf"]
            .into_iter()
            .for_each(|policy| compare(busy(seed, true), policy, false, seed));
    }
}

#[test]
fn conservative_backfill() {
    for seed in 0..300 {
        // Under the other rules, a task that cannot move may or may not pick its nodes again.
        let case = busy(seed, false).placing("first");
        let is_pooled = case.instance.workload().all_take_cores_anywhere();
        // It names nodes once a task needs particular ones, so the first does.
        let case = case.edited(|_, tasks| {
            tasks.extend((!is_pooled).then_some(TaskSpec { nodes: Some(1), ..task(0.0, 1.0) }));
            let count = tasks.len();
            tasks.rotate_right(usize::from(!is_pooled).min(count));
        });
        compare(case, "conservative-backfill", is_pooled, seed);
    }
}
