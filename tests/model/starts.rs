//! When components hear of starts and ends, in the corners.

use std::sync::mpsc::{Sender, channel};

use formic::core::model::{ResourceSpec, TaskSpec};
use formic::prelude::*;

use crate::support::*;

/// Deals tasks out in turn, and passes on what it hears. It follows starts from its first round.
struct Listener(Sender<(f64, Event)>);

impl AllocationStrategy for Listener {
    fn allocate(&mut self, round: &mut Round) {
        round.follow_starts();
        while let Some(task) = round.next_task() {
            let candidates = round.candidates(task);
            round.assign(task, candidates[task.index() % candidates.len()]);
        }
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        _ = self.0.send((context.now(), *event));
    }
}

/// The time and task of each event that `pick` finds a task in.
fn heard(mut case: Case, pick: fn(Event) -> Option<TaskId>) -> Vec<(f64, usize)> {
    let (sender, receiver) = channel();
    case.pipeline.allocation =
        Plugin::<dyn AllocationStrategy>::new("listener", move |_| Box::new(Listener(sender.clone())));
    case.run();
    receiver.try_iter().filter_map(|(time_s, event)| Some((time_s, pick(event)?.index()))).collect()
}

fn linked(count: u32) -> ResourceSpec {
    ResourceSpec { bandwidth_mbps: Some(8.0), ..cores(count) }
}

#[test]
fn a_task_that_is_cancelled_and_then_due_at_the_same_time_starts_once() {
    // The second task's input is due at 3 + 7 s: behind the first task's, and again after the outage.
    let resource = ResourceSpec { outages: vec![[2.0, 3.0]], ..linked(2) };
    let tasks = [input(3.0, task(0.0, 1.0)), TaskSpec { priority: 1, ..input(7.0, task(1.0, 1.0)) }];
    let started = |event| if let Event::Started { task, .. } = event { Some(task) } else { None };
    assert_eq!(heard(Case::new(&[resource], &tasks).with("priority"), started), [(10.0, 1), (13.0, 0)]);
}

#[test]
fn ends_of_one_instant_on_shared_cores_come_in_the_order_of_earlier_releases() {
    // Strategies that learn depend on this order. The transfer that ends at 1 s puts its resource last.
    let tasks = [input(1.0, task(0.0, 9.0)), task(0.0, 9.0), task(0.0, 4.0), task(0.0, 4.0)];
    let ended = |event| if let Event::Ended(outcome) = event { Some(outcome.task) } else { None };
    let case = Case::new(&[linked(2), linked(2)], &tasks).with("time-shared");
    assert_eq!(heard(case, ended), [(4.0, 3), (4.0, 2), (9.0, 1), (10.0, 0)]);
}

#[test]
fn a_component_that_follows_no_tasks_hears_all_else() {
    struct Index(bool, Sender<Event>);
    impl ResourceDiscovery for Index {
        fn lookup(&mut self, _: TaskId, _: &mut Context) -> Answer {
            Answer::new(Found::Everything)
        }

        fn on_event(&mut self, event: &Event, _: &mut Context) {
            _ = self.1.send(*event);
        }

        fn follows_tasks(&self) -> bool {
            self.0
        }
    }
    let heard = |follows| {
        let mut case =
            Case::new(&[ResourceSpec { outages: vec![[2.0, 3.0]], ..cores(1) }], &[task(0.0, 5.0)]);
        let (sender, receiver) = channel();
        case.pipeline.discovery =
            Plugin::<dyn ResourceDiscovery>::new("index", move |_| Box::new(Index(follows, sender.clone())));
        case.run();
        Vec::from_iter(receiver.try_iter())
    };
    assert_eq!(heard(false), [Event::Down(ResourceId::new(0)), Event::Up(ResourceId::new(0))]);
    // Also two assignments and their outcomes.
    assert_eq!(heard(true).len(), 6);
}

/// Reports no starts, and runs every task for as long as the last one really takes.
struct Peeking(Timeline<Outcome>);

impl Dispatcher for Peeking {
    fn dispatch(&mut self, task: TaskId, resource: ResourceId, site: &mut Site) {
        let finish_s = site.now() + site.true_run_time(TaskId::new(site.task_count() - 1), resource);
        self.0.push(finish_s, Outcome::success(task, resource, site.now(), finish_s));
    }

    fn next_outcome(&mut self, until_s: f64, _: &mut Site) -> Option<Outcome> {
        self.0.pop_until(until_s).map(|(_, outcome)| outcome)
    }

    fn cancel(&mut self, resource: ResourceId, site: &mut Site) -> Vec<Outcome> {
        self.0.cancel(resource, site.now())
    }
}

fn peeking(tasks: &[TaskSpec]) -> Case {
    let mut case = Case::new(&[cores(1)], tasks);
    case.pipeline.dispatcher =
        Plugin::<dyn Dispatcher>::new("peeking", |_| Box::new(Peeking(Timeline::default())));
    case
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "task number 1, which has not been submitted")]
fn a_dispatcher_cannot_read_the_true_work_of_a_later_task() {
    peeking(&[task(0.0, 1.0), task(5.0, 1.0)]).run();
}

#[test]
fn following_starts_within_a_proposal_needs_a_dispatcher_that_reports_them() {
    let case = peeking(&[task(0.0, 1.0)]).allocating(|round| {
        let tasks = round.all_tasks();
        let mapping = round.propose(&mut Listener(channel().0), &tasks);
        mapping.into_iter().for_each(|(task, resource)| round.assign(task, resource));
    });
    assert!(case.error().contains("does not report starts"));
}
