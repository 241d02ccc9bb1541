//! What a planner is offered: every waiting task whose ancestors can all be placed, parents before children.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use formic_core::TaskId;
use formic_core::model::Column;

use super::gate::{has_lost_parent, parents};
use super::shared::Timer;
use super::steps::Engine;
use crate::metrics::Loss;
use crate::{Step, TaskState};

#[derive(Default)]
pub(super) struct Offers {
    /// The tasks that are to join the queue in this instant, and the longest that one of their lookups takes.
    joining: Vec<TaskId>,
    delay_s: f64,
    /// Tasks that were taken from the queue while an ancestor could not be placed.
    held: Vec<TaskId>,
    /// What the present round has yet to give out, once it has been asked.
    pub rest: Option<VecDeque<TaskId>>,
    /// A position plus 1, for the tasks that are being sorted.
    positions: Column<u32>,
}

impl Offers {
    /// Tasks that come together reach the queue together, or a planner would see a workflow piece by piece.
    #[cold]
    pub fn join(&mut self, task: TaskId, delay_s: f64) {
        self.joining.push(task);
        self.delay_s = self.delay_s.max(delay_s);
    }
}

impl Engine<'_> {
    /// Sends the tasks that have [joined](Offers::join) on their way to the queue.
    pub fn send_to_queue(&mut self) {
        let Self { offers, waiting, run, .. } = self;
        let delay_s = std::mem::take(&mut offers.delay_s);
        offers.joining.sort_unstable();
        for task in offers.joining.drain(..) {
            match delay_s {
                0.0 => waiting.push(task, run),
                _ => run.timers.push(run.view.now() + delay_s, Timer::Answer(task)),
            }
        }
    }

    #[cold]
    pub fn next_to_plan(&mut self) -> Option<TaskId> {
        if self.offers.rest.is_none() {
            let tasks = self.pop_all();
            self.offers.rest = Some(self.sort(&tasks));
        }
        let rest = self.offers.rest.as_mut().filter(|_| self.run.halt.is_none())?;
        let task = std::iter::from_fn(|| rest.pop_front())
            .find(|&task| self.run.tasks.state(task) == TaskState::Offered)?;
        self.show_offer(task);
        Some(task)
    }

    /// Empties the queue, and gives the tasks that have a candidate.
    fn pop_all(&mut self) -> Vec<TaskId> {
        self.offers.held.retain(|&task| self.run.tasks.state(task) == TaskState::Blocked);
        self.waiting.put_back(&mut self.offers.held, &mut self.run);
        let mut tasks = Vec::new();
        while self.waiting.can_pop(&self.run)
            && let Some(task) = self.waiting.pop(&mut self.run)
        {
            if has_lost_parent(task, &self.run) {
                self.waiting.release_those_behind(task, &mut self.run);
                self.run.abandon(task, Loss::LostParent);
            } else if self.lookups.plain_candidates(task, &self.run.monitor).is_some()
                || self.renew_or_park(task)
            {
                self.waiting.release_those_behind(task, &mut self.run);
                // Until it is sorted, the loss of an ancestor must reach it.
                self.run.tasks.set(task, TaskState::Blocked);
                tasks.push(task);
            }
        }
        tasks.retain(|&task| self.run.tasks.state(task) == TaskState::Blocked);
        tasks
    }

    /// Always takes the first in the queue of the tasks whose parents have been taken, and holds those never reached.
    fn sort(&mut self, tasks: &[TaskId]) -> VecDeque<TaskId> {
        let Self { offers, run, rounds, .. } = self;
        (1..).zip(tasks).for_each(|(position, task)| offers.positions.set(task.index(), position));
        let is_ahead = |parent| {
            let state = run.tasks.state(parent);
            matches!(
                state,
                TaskState::Completed | TaskState::Assigned | TaskState::Planned | TaskState::Offered
            )
        };
        let mut missing =
            Vec::from_iter(tasks.iter().map(|&task| parents(task, run).filter(|&p| !is_ahead(p)).count()));
        let mut next = BinaryHeap::from_iter((0..tasks.len()).filter(|&at| missing[at] == 0).map(Reverse));
        let mut sorted = VecDeque::with_capacity(tasks.len());
        while let Some(Reverse(position)) = next.pop() {
            sorted.push_back(tasks[position]);
            for child in run.view.children(tasks[position]) {
                if let Some(position) = (offers.positions.get(child.task.index()) as usize).checked_sub(1) {
                    missing[position] -= 1;
                    next.extend((missing[position] == 0).then_some(Reverse(position)));
                }
            }
        }
        for (&task, missing) in tasks.iter().zip(missing) {
            offers.positions.set(task.index(), 0);
            if missing == 0 {
                run.tasks.set(task, TaskState::Offered);
                rounds.offer(task);
            } else {
                offers.held.push(task);
                run.observe(|| Step::Blocked(task));
            }
        }
        sorted
    }
}
