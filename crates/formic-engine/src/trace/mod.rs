//! A readable record of one run: its rounds, candidates, decisions and outcomes.
//!
//! Give a [`Tracer`] to [`simulate`](crate::simulate) as its observer, and it hands each [`Entry`] to a
//! function of yours, at once. It keeps nothing, so a trace can be of any length.

mod entry;
mod text;

use formic_core::collections::Score;
use formic_core::{Forecast, Found, Grid, ResourceId, TaskId, View};

pub use self::entry::{Candidate, Choice, Entry, Event, TaskFields};
pub use self::text::Number;
use crate::{Observer, Step};

/// How many candidates a decision lists unless told otherwise.
pub const DEFAULT_CANDIDATES: usize = 5;

/// Turns the steps of a run into entries.
pub struct Tracer<F> {
    emit: F,
    only: Option<TaskId>,
    /// Whether that task has arrived and not ended.
    is_present: bool,
    most_candidates: usize,
    has_notes: bool,
    rounds: u64,
    /// The size of a round that has not been reported, because no traced task has been in it yet.
    unreported_round: Option<usize>,
    forecasts: Vec<(ResourceId, Forecast)>,
}

impl<F: FnMut(&Entry)> Tracer<F> {
    /// A tracer of every task, which calls `emit` for each entry.
    pub fn new(emit: F) -> Self {
        Self {
            emit,
            only: None,
            is_present: false,
            most_candidates: DEFAULT_CANDIDATES,
            has_notes: false,
            rounds: 0,
            unreported_round: None,
            forecasts: Vec::new(),
        }
    }

    /// Narrows the trace to one task, the rounds that offer it, and its matches' ups and downs.
    #[must_use]
    pub fn only(self, task: Option<TaskId>) -> Self {
        Self { only: task, ..self }
    }

    /// Lists at most this many candidates for each decision.
    #[must_use]
    pub fn candidates(self, most: usize) -> Self {
        Self { most_candidates: most, ..self }
    }

    /// Whether to include components' [notes](formic_core::Context::note), which are otherwise left out.
    #[must_use]
    pub fn notes(self, has_notes: bool) -> Self {
        Self { has_notes, ..self }
    }

    /// Whether `step` belongs to the story of `wanted`.
    fn follow(&mut self, wanted: TaskId, step: &Step, view: &View) -> bool {
        let (task, is_over) = match *step {
            Step::Up(resource) | Step::Down(resource) => {
                return self.is_present && view.resource(resource).matches(&view.task(wanted));
            }
            Step::Round { .. } => return false,
            Step::Note { task, .. } => return task == Some(wanted),
            Step::Placed(ref holding) => (holding.task, false),
            Step::Ended(outcome) => (outcome.task, outcome.succeeded),
            Step::Rejected(task) | Step::Abandoned(task) => (task, true),
            Step::Arrived(task)
            | Step::Parked(task)
            | Step::Blocked(task)
            | Step::Ready(task)
            | Step::Revoked(task)
            | Step::Planned { task, .. }
            | Step::LeftWaiting(task)
            | Step::LookedUp { task, .. }
            | Step::Offered { task, .. }
            | Step::Forecasts { task, .. }
            | Step::Assigned { task, .. } => (task, false),
        };
        if task == wanted {
            self.is_present = !is_over;
        }
        task == wanted
    }

    fn choice<'a>(&mut self, grid: &'a Grid) -> Choice<'a> {
        let (candidate_count, most) = (self.forecasts.len(), self.most_candidates);
        let rank = |&(resource, forecast): &(ResourceId, Forecast)| (Score(forecast.finish_s), resource);
        if most < candidate_count {
            self.forecasts.select_nth_unstable_by_key(most, rank);
            self.forecasts.truncate(most);
        }
        self.forecasts.sort_unstable_by_key(rank);
        let listed = self.forecasts.drain(..).map(|(resource, forecast)| candidate(grid, resource, forecast));
        Choice { candidate_count, candidates: listed.collect() }
    }

    fn describe<'a>(&mut self, step: &'a Step, view: &'a View) -> Option<Event<'a>> {
        let grid = view.grid();
        let name = |task| grid.task_name(task);
        Some(match *step {
            Step::Arrived(task) => Event::Arrived { task: name(task), fields: fields(grid, task) },
            Step::Rejected(task) => Event::Rejected { task: name(task) },
            Step::Blocked(task) => {
                let awaited =
                    grid.parents(task).iter().filter(|parent| grid.output_of(parent.task).is_none());
                Event::Blocked {
                    task: name(task),
                    parents: awaited.map(|parent| name(parent.task)).collect(),
                }
            }
            Step::Ready(task) => Event::Ready { task: name(task) },
            Step::Planned { task, resource } => {
                Event::Planned { task: name(task), resource: grid.resource_name(resource) }
            }
            Step::Revoked(task) => Event::Revoked { task: name(task) },
            Step::LookedUp { task, ref answer, .. } => {
                let matches = view.matches(task);
                let found = match &answer.found {
                    Found::These(found) => found.iter().filter(|&&resource| matches.has(resource)).count(),
                    Found::Everything => matches.len(),
                    _ => 0,
                };
                let (hops, messages, delay_s) = (answer.hops, answer.messages, answer.delay_s);
                Event::LookedUp { task: name(task), found, matches: matches.len(), hops, messages, delay_s }
            }
            Step::Round { waiting } => Event::Round { round: self.rounds, waiting },
            Step::Offered { task, ref candidates } => {
                Event::Offered { task: name(task), candidate_count: candidates.len() }
            }
            Step::Parked(task) => Event::Parked { task: name(task) },
            Step::Forecasts { ref forecasts, .. } => {
                self.forecasts.clone_from(forecasts);
                return None;
            }
            Step::Assigned { task, resource, forecast } => {
                let chosen = candidate(grid, resource, forecast);
                Event::Assigned { task: name(task), chosen, choice: self.choice(grid) }
            }
            Step::LeftWaiting(task) => Event::LeftWaiting { task: name(task), choice: self.choice(grid) },
            Step::Placed(ref holding) => Event::Placed {
                task: name(holding.task),
                resource: grid.resource_name(holding.resource),
                node_list: holding.placement.to_string(),
                awake_s: holding.start_s,
            },
            Step::Ended(outcome) => {
                let (task, resource) = (name(outcome.task), grid.resource_name(outcome.resource));
                if outcome.succeeded {
                    Event::Completed { task, resource, start_s: outcome.start_s }
                } else if outcome.began {
                    Event::AttemptFailed { task, resource, start_s: outcome.start_s }
                } else {
                    Event::Returned { task, resource }
                }
            }
            Step::Abandoned(task) => Event::Abandoned { task: name(task) },
            Step::Up(resource) => Event::Up { resource: grid.resource_name(resource) },
            Step::Down(resource) => Event::Down { resource: grid.resource_name(resource) },
            Step::Note { kind, task, ref text } => {
                Event::Note { task: task.map(name), component: kind.name(), text }
            }
        })
    }
}

impl<F: FnMut(&Entry)> Observer for Tracer<F> {
    fn observe(&mut self, step: &Step, view: &View) {
        if let Step::Round { waiting } = *step {
            self.rounds += 1;
            self.unreported_round = self.only.and(Some(waiting));
        }
        if self.only.is_some_and(|wanted| !self.follow(wanted, step, view)) {
            return;
        }
        let time_s = if let Step::Placed(holding) = step { holding.from_s } else { view.now() };
        let is_in_round = matches!(step, Step::Offered { .. } | Step::Parked(_));
        if let Some(waiting) = self.unreported_round.take_if(|_| is_in_round) {
            (self.emit)(&Entry { time_s, event: Event::Round { round: self.rounds, waiting } });
        }
        if let Some(event) = self.describe(step, view) {
            (self.emit)(&Entry { time_s, event });
        }
    }

    fn wants_forecasts(&self, task: TaskId) -> bool {
        self.only.is_none_or(|wanted| wanted == task)
    }

    fn wants_notes(&self, task: Option<TaskId>) -> bool {
        self.has_notes && self.only.is_none_or(|wanted| Some(wanted) == task)
    }
}

fn candidate(grid: &Grid, resource: ResourceId, forecast: Forecast) -> Candidate<'_> {
    Candidate {
        resource: grid.resource_name(resource),
        expected_start_s: forecast.start_s,
        expected_finish_s: forecast.finish_s,
    }
}

fn fields(grid: &Grid, id: TaskId) -> TaskFields<'_> {
    let task = grid.task(id);
    TaskFields {
        estimate_mi: task.estimate_mi,
        cores: task.cores,
        memory_mb: task.memory_mb,
        gpus: task.gpus,
        nodes: task.nodes,
        exclusive: task.exclusive,
        input_mb: task.input_mb,
        data_mb: Some(task.data_mb).filter(|&data_mb| data_mb > 0.0),
        disk_mb: task.disk_mb,
        priority: task.priority,
        deadline_s: task.deadline_s,
        user: task.user.map(|user| grid.user_name(user)),
        class: grid.class_name(task.class),
        key: task.key.map(|key| grid.key_name(key)),
        resource: grid.named_resource(id),
    }
}
