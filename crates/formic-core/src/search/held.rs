//! Carrying out a mapping, over several rounds if need be.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::collections::Score;
use crate::{Forecast, ResourceId, Round, TaskId};

/// A task's place in the plan.
#[derive(Clone, Copy, Debug)]
struct Planned {
    turn: u64,
    task: TaskId,
    resource: ResourceId,
}

/// The tasks that wait for room on their planned resource. A strategy that searches keeps one as its state.
///
/// Under `backlog` a resource takes only a few of its tasks at a time, and later rounds show only the resources
/// that have room, so searching again would be both slow and blind. The mapping is kept instead, and a task
/// departs from it when another resource would end it sooner.
#[derive(Clone, Debug, Default)]
pub struct HeldTasks {
    /// Those of this round, in turn.
    offered: Vec<Planned>,
    /// All the others.
    placements: FxHashMap<TaskId, Planned>,
    turns: u64,
}

impl HeldTasks {
    /// Does all of a round's work. If several tasks have no place yet, `search` is asked for a mapping of them,
    /// and must assign nothing itself. A lone task goes where it ends first.
    pub fn allocate(
        &mut self,
        round: &mut Round,
        search: impl FnOnce(&mut Round, &[TaskId]) -> Vec<(TaskId, ResourceId)>,
    ) {
        let offered = round.all_tasks();
        let unplanned = self.resume(round, offered);
        let assignments = match unplanned[..] {
            [] => Vec::new(),
            [task] => Vec::from_iter(round.earliest_finish(task).map(|resource| (task, resource))),
            _ => search(round, &unplanned),
        };
        self.carry_out(round, assignments);
    }

    /// Assigns the planned tasks that now have room, and gives those that need a plan and have a candidate.
    fn resume(&mut self, round: &mut Round, mut offered: Vec<TaskId>) -> Vec<TaskId> {
        if self.placements.is_empty() {
            return offered;
        }
        // A resource that is neither a candidate nor busy will not become one by waiting.
        let holds = |&Planned { task, resource, .. }: &Planned| {
            round.is_up(resource) && (round.load(resource).tasks > 0 || round.candidates(task).has(resource))
        };
        let mut planned = Vec::new();
        offered.retain(|task| {
            let placement = self.placements.remove(task).filter(holds);
            planned.extend(placement);
            placement.is_none()
        });
        planned.sort_unstable_by_key(|placement| placement.turn);
        planned.into_iter().for_each(|placement| self.present(round, placement));
        offered.retain(|&task| !round.candidates(task).is_empty());
        offered
    }

    /// Makes the `assignments` that have room, and holds the rest.
    fn carry_out(&mut self, round: &mut Round, assignments: Vec<(TaskId, ResourceId)>) {
        for (task, resource) in assignments {
            self.turns += 1;
            self.present(round, Planned { turn: self.turns, task, resource });
        }
        if self.offered.iter().any(|placement| !round.candidates(placement.task).is_empty()) {
            self.divert(round);
        }
        self.placements.extend(self.offered.drain(..).map(|placement| (placement.task, placement)));
    }

    fn present(&mut self, round: &mut Round, placement: Planned) {
        if round.candidates(placement.task).has(placement.resource) {
            round.assign(placement.task, placement.resource);
        } else {
            self.offered.push(placement);
        }
    }

    /// Gives resources that have run out of planned tasks those that they would end sooner, latest first.
    fn divert(&mut self, round: &mut Round) {
        let planned: Vec<_> =
            self.offered.iter().map(|placement| (placement.task, placement.resource)).collect();
        let mut placements: Vec<_> = self.offered.drain(..).zip(round.evaluate(&planned)).collect();
        placements.sort_by_key(|(_, forecast)| Reverse(Score(forecast.finish_s)));
        for (placement, Forecast { finish_s, .. }) in placements {
            match round.earliest_finish(placement.task) {
                Some(other) if round.finish_time(placement.task, other) < finish_s => {
                    round.assign(placement.task, other)
                }
                _ => self.offered.push(placement),
            }
        }
    }
}
