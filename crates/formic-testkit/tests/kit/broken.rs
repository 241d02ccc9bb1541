//! Components with one deliberate flaw each. They are registered, so that experiment files can replay them.

use std::collections::{HashSet, VecDeque};

use formic_core::prelude::*;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Flaw {
    None,
    Loses,
    Starves,
    HashOrder,
    Oversubscribes,
    Panics,
    Hangs,
    Dithers,
    Peeks,
    Backdates,
    CountsAhead,
    IgnoresInput,
    DeclinesInput,
    SpansNoNodes,
    IgnoresData,
    Plans,
    PlansChildrenFirst,
}

fn any_of<T: Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Option<T> {
    items.into_iter().collect::<HashSet<_>>().into_iter().next()
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Queue {
    flaw: Flaw,
    #[serde(skip)]
    waiting: VecDeque<TaskId>,
}

impl TaskQueue for Queue {
    fn push(&mut self, task: TaskId, _: &mut Context) {
        match self.flaw {
            Flaw::Loses if self.waiting.len() == 3 => {}
            Flaw::Oversubscribes => self.waiting.extend([task, task]),
            _ => self.waiting.push_back(task),
        }
    }

    fn pop(&mut self, context: &mut Context) -> Option<TaskId> {
        let position = match self.flaw {
            Flaw::Starves => self.waiting.iter().position(|&task| context.task(task).priority >= 0)?,
            Flaw::HashOrder => any_of(0..self.waiting.len())?,
            Flaw::CountsAhead => context.task_count() % self.waiting.len(),
            _ => 0,
        };
        self.waiting.remove(position)
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Discovery {
    flaw: Flaw,
}

impl ResourceDiscovery for Discovery {
    fn lookup(&mut self, task: TaskId, context: &mut Context) -> Answer {
        let (matches, class) = (context.matches(task), context.task(task).class);
        match self.flaw {
            Flaw::Loses if task.index() == 2 => Answer { delay_s: f64::INFINITY, ..Answer::new(matches) },
            Flaw::Starves if context.task(task).key.is_some() => Answer::new(Found::Nothing),
            Flaw::HashOrder => Answer::new(Candidates::from_iter(any_of(matches))),
            Flaw::Oversubscribes => {
                let of_any_size =
                    context.resources().filter(|&resource| context.resource(resource).class == class);
                Answer::new(Candidates::from_iter(of_any_size))
            }
            Flaw::CountsAhead => Answer { hops: context.task_count() as u32, ..Answer::new(matches) },
            _ => Answer::new(matches),
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Allocation {
    flaw: Flaw,
    #[serde(skip)]
    seen: Vec<TaskId>,
}

impl AllocationStrategy for Allocation {
    fn allocate(&mut self, round: &mut Round) {
        let mut tasks = round.all_tasks();
        if self.flaw == Flaw::PlansChildrenFirst {
            tasks.reverse();
        }
        // Under `backlog`, a resource may fill up after these were read.
        let early: Vec<_> = tasks.iter().map(|&task| round.candidates(task)).collect();
        for (task, early) in tasks.into_iter().zip(early) {
            let (candidates, is_wide) = (round.candidates(task), round.task(task).cores > 1);
            let chosen = match self.flaw {
                Flaw::Loses if self.seen.contains(&task) => None,
                Flaw::Starves | Flaw::Dithers if is_wide => None,
                Flaw::SpansNoNodes => candidates
                    .find(|resource| round.task(task).gpus <= round.resource(resource).node().gpus as u32),
                Flaw::HashOrder => any_of(candidates),
                Flaw::Oversubscribes => early.first().copied(),
                Flaw::Panics if is_wide => panic!("a wide task"),
                Flaw::Hangs => loop {
                    std::thread::park();
                },
                Flaw::CountsAhead => candidates.iter().copied().cycle().nth(round.task_count()),
                _ => candidates.first().copied(),
            };
            if let Some(resource) = chosen {
                self.seen.push(task);
                round.assign(task, resource);
            } else if self.flaw == Flaw::Dithers {
                let later_s = round.now() + 1.0;
                return round.wake_at(later_s);
            }
        }
    }

    fn plans_ahead(&self) -> bool {
        matches!(self.flaw, Flaw::Plans | Flaw::PlansChildrenFirst)
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Serial {
    flaw: Flaw,
}

/// Runs one task at a time on each resource.
struct Bookings {
    flaw: Flaw,
    free_from_s: PerResource<f64>,
    endings: Timeline<Outcome>,
}

impl Dispatcher for Bookings {
    fn dispatch(&mut self, task: TaskId, resource: ResourceId, site: &mut Site) {
        let turn_s = match self.flaw {
            Flaw::Oversubscribes => site.now(),
            Flaw::HashOrder => self.free_from_s[resource].max(site.now()) + f64::from(any_of(0..9).unwrap()),
            Flaw::CountsAhead => self.free_from_s[resource].max(site.now()) + site.task_count() as f64 / 8.0,
            _ => self.free_from_s[resource].max(site.now()),
        };
        let start_s = match self.flaw {
            Flaw::IgnoresInput | Flaw::DeclinesInput => turn_s,
            Flaw::IgnoresData => {
                turn_s + site.resource(resource).link().transfer_time(site.task(task).input_mb)
            }
            _ => turn_s + site.transfer_time(task, resource),
        };
        let finish_s = start_s + site.true_run_time(task, resource);
        self.free_from_s[resource] = finish_s;
        if self.flaw != Flaw::Starves || site.task(task).cores == 1 {
            self.endings.push(finish_s, Outcome::success(task, resource, start_s, finish_s));
        }
    }

    fn next_outcome(&mut self, until_s: f64, _: &mut Site) -> Option<Outcome> {
        self.endings.pop_until(until_s).map(|(_, outcome)| outcome)
    }

    fn cancel(&mut self, resource: ResourceId, site: &mut Site) -> Vec<Outcome> {
        self.free_from_s[resource] = site.now();
        let mut failures = self.endings.cancel(resource, site.now());
        failures.retain(|failure| self.flaw != Flaw::Loses || failure.start_s.is_some());
        failures
    }

    fn features(&self) -> Features {
        let usual = Features::default();
        match self.flaw {
            Flaw::DeclinesInput => usual.without(Feature::Input),
            Flaw::IgnoresData => usual.with(Feature::Network),
            _ => usual,
        }
    }

    fn forecast(&mut self, task: TaskId, resource: ResourceId, view: &View) -> Forecast {
        let turn_s = match self.flaw {
            Flaw::Peeks => self.free_from_s[resource].max(view.now()),
            Flaw::Backdates => 0.0,
            _ => view.now(),
        };
        let start_s = turn_s + view.transfer_time(task, resource);
        Forecast { start_s, finish_s: start_s + view.run_time(task, resource) }
    }
}

register!(queue, "broken", Queue);
register!(discovery, "broken", Discovery);
register!(allocation, "broken", Allocation);
register!(dispatcher, "broken", Serial => |config: &Serial, context: &mut Context| Bookings {
    flaw: config.flaw,
    free_from_s: PerResource::new(context, |_| 0.0),
    endings: Timeline::default(),
});
