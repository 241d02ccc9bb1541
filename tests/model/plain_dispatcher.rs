//! `space-shared` and its cached forecasts, against a version that works everything out afresh.

use formic::core::{Plugin, Seed, Stream};
use formic::engine::{Options, Simulation};
use formic::prelude::*;

use crate::plain_nodes::{ByNode, by_node, idle, less, place};
use crate::support::*;

#[derive(Clone, Copy)]
struct Job {
    task: TaskId,
    resource: ResourceId,
    ready_s: f64,
    span: Option<(f64, f64)>,
}

#[derive(Default)]
struct Plain {
    /// In order of readiness, then of assignment.
    jobs: Vec<Job>,
    clock_s: f64,
}

impl Plain {
    fn on(&self, resource: ResourceId) -> impl Iterator<Item = Job> {
        self.jobs.iter().copied().filter(move |job| job.resource == resource)
    }

    fn ready_time(&self, task: TaskId, resource: ResourceId, view: &View) -> f64 {
        let link_free_s = self.on(resource).map(|job| job.ready_s).fold(view.now(), f64::max);
        let transfer_s = view.transfer_time(task, resource);
        transfer_s + if transfer_s > 0.0 && view.network().is_none() { link_free_s } else { view.now() }
    }

    fn start_what_fits(&mut self, resource: ResourceId, site: &Site) {
        let running = self.on(resource).filter(|job| job.span.is_some());
        let mut free =
            running.fold(site.resource(resource).room(), |free, job| free - site.task(job.task).room());
        for job in self.jobs.iter_mut().filter(|job| job.resource == resource && job.span.is_none()) {
            if job.ready_s > self.clock_s || !free.holds(site.task(job.task).room()) {
                return;
            }
            free -= site.task(job.task).room();
            job.span = Some((self.clock_s, self.clock_s + site.true_run_time(job.task, resource)));
        }
    }
}

impl Dispatcher for Plain {
    fn dispatch(&mut self, task: TaskId, resource: ResourceId, site: &mut Site) {
        self.jobs.push(Job { task, resource, ready_s: self.ready_time(task, resource, site), span: None });
        self.jobs.sort_by_key(|job| Score(job.ready_s));
        self.clock_s = site.now();
        self.start_what_fits(resource, site);
    }

    fn next_outcome(&mut self, until_s: f64, site: &mut Site) -> Option<Outcome> {
        loop {
            let due =
                |job: &Job| job.span.map(|span| span.1).or(Some(job.ready_s).filter(|&s| s > self.clock_s));
            self.clock_s = self.jobs.iter().filter_map(due).reduce(f64::min).filter(|&s| s <= until_s)?;
            let ended = self.jobs.iter().position(|job| job.span.is_some_and(|span| span.1 == self.clock_s));
            let ended = ended.map(|index| self.jobs.remove(index));
            site.resources().for_each(|resource| self.start_what_fits(resource, site));
            if let Some(Job { task, resource, span: Some((start_s, finish_s)), .. }) = ended {
                return Some(Outcome::success(task, resource, start_s, finish_s));
            }
        }
    }

    fn cancel(&mut self, resource: ResourceId, site: &mut Site) -> Vec<Outcome> {
        let cancelled = self.jobs.extract_if(.., |job| job.resource == resource);
        cancelled
            .map(|job| {
                Outcome::failure(job.task, resource, job.span.map(|span| span.0), site.now())
                    .with_transfer(site.transfer_time(job.task, resource), job.ready_s)
            })
            .collect()
    }

    fn forecast(&mut self, task: TaskId, resource: ResourceId, view: &View) -> Forecast {
        let own = Job { task, resource, ready_s: self.ready_time(task, resource, view), span: None };
        let ahead = self.on(resource).filter(|job| job.ready_s <= own.ready_s);
        let (running, waiting): (Vec<_>, Vec<_>) = ahead.chain([own]).partition(|job| job.span.is_some());
        let held = |job: &Job, start_s: f64| {
            (start_s + view.run_time(job.task, resource), view.task(job.task).room())
        };
        let mut ends: Vec<_> = running.iter().map(|job| held(job, job.span.unwrap().0)).collect();
        let mut start_s = view.now();
        for job in &waiting {
            let earliest_s = start_s.max(job.ready_s);
            let fits = |&time_s: &f64| {
                let free = ends
                    .iter()
                    .filter(|end| end.0 > time_s)
                    .fold(view.resource(resource).room(), |free, end| free - end.1);
                free.holds(view.task(job.task).room())
            };
            start_s = ends
                .iter()
                .map(|end| end.0.max(earliest_s))
                .chain([earliest_s])
                .filter(fits)
                .reduce(f64::min)
                .unwrap();
            ends.push(held(job, start_s));
        }
        Forecast { start_s, finish_s: held(&own, start_s).0 }
    }

    fn features(&self) -> Features {
        Features::default().with(Feature::Network)
    }

    fn backlog(&mut self, resource: ResourceId, view: &View) -> Backlog {
        let waiting = || self.on(resource).filter(|job| job.span.is_none());
        Backlog {
            tasks: waiting().count(),
            review_s: waiting().map(|job| job.ready_s).find(|&s| s > view.now()),
        }
    }
}

#[test]
fn both_give_the_same_schedule_under_rules_that_read_forecasts() {
    for seed in 0..2500 {
        let fast = Case::generated(seed).with(["mct", "olb", "min-min", "round-robin"][seed as usize % 4]);
        let fast = if seed < 1500 { fast } else { fast.with_workflows(seed) };
        let mut plain = fast.clone();
        plain.pipeline.dispatcher = Plugin::<dyn Dispatcher>::new("plain", |_| Box::<Plain>::default());
        assert!(fast.run().tasks == plain.run().tasks, "seed {seed}");
    }
}

/// More resources than are searched one by one, and a class whose members lie near each other or far apart.
#[test]
fn the_earliest_of_many_scattered_resources_is_that_of_the_plain_forecasts() {
    for seed in 0..400 {
        let rng = &mut Seed::from(seed).rng(Stream::Platform);
        let fast =
            Case::generated(seed).with(["mct", "olb"][seed as usize % 2]).edited(|resources, tasks| {
                *resources = resources.iter().cycle().take(40).cloned().collect();
                let share = rng.pick(&[0.08, 0.2, 0.6]).unwrap();
                for spec in resources {
                    spec.id = None;
                    spec.class = if rng.chance(share) { "gpu" } else { "compute" }.to_owned();
                }
                tasks.extend_from_within(..);
                tasks.sort_by_key(|task| Score(task.submit_s));
                tasks.iter_mut().for_each(|task| task.class = rng.chance(0.7).then_some("gpu"));
            });
        let fast = if seed % 3 == 0 { fast } else { fast.with_workflows(seed) };
        let mut plain = fast.clone();
        plain.pipeline.dispatcher = Plugin::<dyn Dispatcher>::new("plain", |_| Box::<Plain>::default());
        assert!(fast.run().tasks == plain.run().tasks, "seed {seed}");
    }
}

/// A task's stay on its nodes, as it is expected: when it gets them, starts and ends.
type Stay = ([f64; 3], ByNode);

/// The forecast for the last of the `waiting` tasks, each with the time at which its input is there. `stays` has
/// all that ever had nodes on the resource, in the order in which they got them.
fn forecast_on_nodes(
    case: &Case,
    resource: ResourceId,
    mut stays: Vec<(TaskId, Stay)>,
    waiting: &[(TaskId, f64)],
    mut now_s: f64,
) -> f64 {
    let (spec, workload) = (case.instance.spec(resource), case.instance.workload());
    let rule = case.pipeline.dispatcher.parameters()["placement"].as_str().unwrap();
    for &(id, ready_s) in waiting {
        // When the node's present spell began, unless it sleeps.
        let woken_s = |node: usize, at_s: f64| {
            let (mut woken_s, mut idle_s) = (f64::NAN, f64::NEG_INFINITY);
            let sleeps =
                |idle_s: f64, at_s| at_s > idle_s && spec.sleep_after_s.is_some_and(|s| at_s >= idle_s + s);
            for (_, ([from_s, _, until_s], _)) in stays.iter().filter(|(_, (_, held))| held[node][0] > 0.0) {
                (woken_s, idle_s) =
                    (if sleeps(idle_s, *from_s) { *from_s } else { woken_s }, idle_s.max(*until_s));
            }
            (!sleeps(idle_s, at_s)).then_some(woken_s)
        };
        let (task, earliest_s) = (workload.spec(id), now_s.max(ready_s));
        let place_at = |at_s: f64| {
            let running = || stays.iter().filter(move |(_, (times, _))| times[2] > at_s);
            let disk_mb = running().map(|&(id, _)| workload.task(id).disk_mb).sum::<f64>() + task.disk_mb;
            let free = running().map(|(_, (_, held))| held).fold(idle(spec), less);
            let held = place(&task, spec, &free, rule, |node| woken_s(node, at_s).is_none())?;
            spec.disk_mb.is_none_or(|has_mb| disk_mb <= has_mb).then_some((at_s, held))
        };
        let mut times =
            Vec::from_iter(stays.iter().map(|(_, (times, _))| times[2]).filter(|&s| s > earliest_s));
        times.sort_by(f64::total_cmp);
        let (from_s, held) = std::iter::once(earliest_s).chain(times).find_map(place_at).unwrap();
        let nodes = (0..held.len()).filter(|&node| held[node][0] > 0.0);
        let start_s =
            nodes.map(|node| woken_s(node, from_s).unwrap_or(from_s) + spec.wake_s).fold(from_s, f64::max);
        stays.push((id, ([from_s, start_s, start_s + case.instance.grid().run_time(id, resource)], held)));
        now_s = from_s;
    }
    stays.last().unwrap().1.0[1]
}

/// What the dispatcher knew at each moment is read from the history of a first run.
#[test]
fn forecasts_on_nodes_are_those_worked_out_afresh() {
    for seed in 0..900 {
        let mut case = Case::on_nodes(seed).with("mct").edited(|resources, tasks| {
            for spec in resources {
                (spec.mtbf_s, spec.mttr_s, spec.task_failure_probability) = (None, None, 0.0);
                spec.nodes = spec.nodes.max(2);
            }
            tasks.truncate(30);
            for task in tasks {
                (task.work_mi, task.estimate_mi) =
                    (task.work_mi + 500.0, task.estimate_mi.map(|mi| mi + 500.0));
            }
        });
        case.pipeline.scheduler.batch = None;
        let case = if seed < 600 { case } else { case.with_workflows(seed) };
        let (holdings, grid) = (case.run().history.unwrap().holdings, case.instance.grid());
        let mut simulation = Simulation::new(&case.instance, &case.pipeline, 1.into(), Options::default());
        let mut assigned: Vec<(TaskId, ResourceId, f64)> = Vec::new();
        while let Some(mut round) = simulation.next_round() {
            while let Some(task) = round.next_task() {
                let (best, now_s) = (round.earliest_finish(task).unwrap(), round.now());
                let mut starts = Vec::new();
                for resource in round.candidates(task) {
                    let here = || assigned.iter().filter(|job| job.1 == resource);
                    let link_s = here().map(|job| job.2).fold(now_s, f64::max);
                    let transfer_s = round.transfer_time(task, resource);
                    let ready_s = transfer_s
                        + if transfer_s > 0.0 && grid.network().is_none() { link_s } else { now_s };
                    let (mut stays, mut waiting) = (Vec::new(), Vec::new());
                    for &(id, _, other_ready_s) in here() {
                        let held = holdings.iter().find(|holding| holding.task == id).unwrap();
                        let expected_s = (held.start_s + grid.run_time(id, resource)).max(now_s);
                        let times = [
                            held.from_s,
                            held.start_s,
                            if held.until_s <= now_s { held.until_s } else { expected_s },
                        ];
                        if held.from_s <= now_s {
                            stays.push((id, (times, by_node(&held.placement, case.instance.spec(resource)))));
                        } else if other_ready_s <= ready_s {
                            waiting.push((id, other_ready_s));
                        }
                    }
                    stays.sort_by_key(|(_, (times, _))| Score(times[0]));
                    waiting.push((task, ready_s));
                    waiting.sort_by_key(|job| Score(job.1));
                    let start_s = forecast_on_nodes(&case, resource, stays, &waiting, now_s);
                    assert_eq!(
                        round.start_time(task, resource),
                        start_s,
                        "seed {seed}, {task:?} on {resource:?}"
                    );
                    starts.push((Score(start_s + grid.run_time(task, resource)), resource, Score(ready_s)));
                }
                let (_, resource, ready) = starts.into_iter().min().unwrap();
                assert_eq!(best, resource, "seed {seed}, {task:?}");
                assigned.push((task, best, ready.0));
                round.assign(task, best);
            }
        }
    }
}
