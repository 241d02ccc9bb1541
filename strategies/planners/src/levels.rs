//! The pair of a ready task and a resource with the highest dynamic level, without a look at all pairs.
//!
//! A task starts at the later of the arrival of its data and the time at which its resource has room. Tasks that
//! need the same room on a resource share the second. Among those whose data is there by then, and among the others,
//! the order of levels is therefore fixed. Bookings only lower levels, so those that were too low before are not
//! worked out again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use formic_core::planning::{PerTask, Schedule};
use formic_core::prelude::*;

/// A level, and the task that has it. Ties go to the earlier task.
type Entry = (Score, Reverse<TaskId>);

pub struct Levels {
    lines: PerResource<Vec<Line>>,
    unbooked_parents: PerTask<usize>,
    /// The ready tasks that are in no line yet.
    newly_ready: Vec<TaskId>,
    last_taken: Option<(TaskId, ResourceId)>,
}

/// The ready tasks that have one demand on one resource, with some that have been booked since.
struct Line {
    demand: Demand,
    /// Any task with that demand.
    sample: TaskId,
    /// `None` after a booking on its resource.
    free_s: Option<f64>,
    /// What [`highest`](Self::highest) last gave, unless a task has joined since.
    last_highest: Option<Entry>,
    /// By level less the arrival of their data, which comes with them.
    awaiting_data: BinaryHeap<(Entry, Score)>,
    /// By level.
    awaiting_room: BinaryHeap<Entry>,
}

impl Levels {
    pub fn new(schedule: &Schedule) -> Self {
        let unbooked_parents = schedule.per_task(|task| schedule.parents(task).count());
        let newly_ready =
            schedule.tasks().iter().copied().filter(|&task| unbooked_parents[task] == 0).collect();
        let lines = PerResource::new(schedule.grid(), |_| Vec::new());
        Self { lines, unbooked_parents, newly_ready, last_taken: None }
    }

    /// The pair with the highest `level` less start. The caller books it before the next call.
    pub fn take_highest(
        &mut self,
        schedule: &Schedule,
        level: impl Fn(TaskId, ResourceId) -> f64,
    ) -> Option<(TaskId, ResourceId)> {
        let (booked, on) = self.last_taken.unzip();
        on.inspect(|&on| self.lines[on].iter_mut().for_each(|line| line.free_s = None));
        while let Some(task) = self.newly_ready.pop() {
            schedule.candidates(task).iter().for_each(|&on| self.add(schedule, task, on, level(task, on)));
        }
        let mut best = None::<(Entry, _)>;
        for resource in schedule.grid().resources() {
            self.lines[resource].retain_mut(|line| {
                let is_too_low = |((level, Reverse(task)), ((best, _), _)): (Entry, (Entry, _))| {
                    level < best && Some(task) != booked
                };
                if !line.last_highest.zip(best).is_some_and(is_too_low) {
                    line.last_highest = line.highest(schedule, resource, |task| level(task, resource));
                    best = best.max(line.last_highest.map(|entry| (entry, Reverse(resource))));
                }
                line.last_highest.is_some()
            });
        }
        let ((_, Reverse(task)), Reverse(resource)) = best?;
        for child in schedule.children(task) {
            self.unbooked_parents[child.task] -= 1;
            self.newly_ready.extend((self.unbooked_parents[child.task] == 0).then_some(child.task));
        }
        self.last_taken = Some((task, resource));
        self.last_taken
    }

    fn add(&mut self, schedule: &Schedule, task: TaskId, resource: ResourceId, level: f64) {
        let (lines, demand) = (&mut self.lines[resource], schedule.grid().demand(task, resource));
        let position = lines.iter().position(|line| line.demand == demand).unwrap_or_else(|| {
            let (free_s, last_highest, awaiting_data, awaiting_room) = Default::default();
            lines.push(Line { demand, sample: task, free_s, last_highest, awaiting_data, awaiting_room });
            lines.len() - 1
        });
        let (line, ready_s) = (&mut lines[position], schedule.ready_time(task, resource));
        line.last_highest = None;
        if ready_s > line.free_time(schedule, resource) {
            line.awaiting_data.push(((Score(level - ready_s), Reverse(task)), Score(ready_s)));
        } else {
            line.awaiting_room.push((Score(level), Reverse(task)));
        }
    }
}

impl Line {
    fn free_time(&mut self, schedule: &Schedule, resource: ResourceId) -> f64 {
        *self.free_s.get_or_insert_with(|| schedule.free_time(self.sample, resource))
    }

    fn highest(
        &mut self,
        schedule: &Schedule,
        resource: ResourceId,
        level: impl Fn(TaskId) -> f64,
    ) -> Option<Entry> {
        let free_s = self.free_time(schedule, resource);
        let is_booked = |task| schedule.output(task).is_some();
        while let Some(&((_, Reverse(task)), Score(ready_s))) = self.awaiting_data.peek()
            && (is_booked(task) || ready_s <= free_s)
        {
            self.awaiting_data.pop();
            self.awaiting_room.extend((!is_booked(task)).then(|| (Score(level(task)), Reverse(task))));
        }
        while self.awaiting_room.peek().is_some_and(|&(_, Reverse(task))| is_booked(task)) {
            self.awaiting_room.pop();
        }
        let with_room = self.awaiting_room.peek().map(|&(Score(level), task)| (Score(level - free_s), task));
        with_room.max(self.awaiting_data.peek().map(|&(entry, _)| entry))
    }
}
