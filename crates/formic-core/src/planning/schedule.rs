//! Finding and booking slots.

use std::rc::Rc;

use super::problem::Problem;
use super::timetable::Timetable;
use super::{Booking, PerTask, standing};
use crate::collections::PerResource;
use crate::model::{Edge, Link};
use crate::time::later;
use crate::{Candidates, Grid, ResourceId, Round, TaskId};

const FITS: &str = "a task can only be booked on one of its candidates";

/// A round's tasks, and the bookings that have been made for them. Nothing is placed until
/// [`commit`](Self::commit), so a clone is a way to try things out.
///
/// It begins with what is running, and with the placements of earlier rounds on their resources and in their
/// order. Its times are those of the `ideal` network, where transfers leave each other alone, and of nodes that are
/// awake.
///
/// # Panics
/// If it is asked for a slot before the task's parents are booked.
#[derive(Clone, Debug)]
pub struct Schedule<'a> {
    pub(super) problem: Rc<Problem<'a>>,
    pub(super) timetables: PerResource<Timetable>,
    pub(super) bookings: Vec<Booking>,
    /// The resource and the finish of each task that is booked.
    outputs: PerTask<Option<(ResourceId, f64)>>,
}

impl<'a> Schedule<'a> {
    /// Takes all the tasks that `round` has to offer.
    pub fn new(round: &mut Round<'a>) -> Self {
        let tasks = round.all_tasks();
        Self::of(round, &tasks)
    }

    /// A schedule for these `tasks`, which have been offered or [revoked](Round::revoke) in this round.
    pub fn of(round: &mut Round<'a>, tasks: &[TaskId]) -> Self {
        let mut problem = Problem::new(round, tasks);
        problem.tasks = problem.by_rank(tasks, |_| 0.0);
        let timetables = standing::settle(&mut problem, round);
        let outputs = problem.candidates.with(|_| None);
        Self { problem: problem.into(), timetables, bookings: Vec::new(), outputs }
    }

    /// The advertised tasks and resources.
    pub fn grid(&self) -> &'a Grid {
        self.problem.grid
    }

    /// The tasks to plan, each after its parents.
    pub fn tasks(&self) -> &[TaskId] {
        &self.problem.tasks
    }

    /// A table that has `value` for each of them.
    pub fn per_task<T>(&self, value: impl FnMut(TaskId) -> T) -> PerTask<T> {
        self.outputs.with(value)
    }

    /// The resources that may take `task`. There is at least one.
    #[inline]
    pub fn candidates(&self, task: TaskId) -> &Candidates {
        &self.problem.candidates[task]
    }

    /// The parents of `task` that are among the tasks to plan.
    #[inline]
    pub fn parents(&self, task: TaskId) -> impl Iterator<Item = Edge> {
        self.grid().parents(task).iter().copied().filter(|edge| self.outputs.get(edge.task).is_some())
    }

    /// The children of `task` that are among the tasks to plan.
    #[inline]
    pub fn children(&self, task: TaskId) -> impl Iterator<Item = Edge> {
        self.grid().children(task).iter().copied().filter(|edge| self.outputs.get(edge.task).is_some())
    }

    /// Where and when a task ends, if it is booked, or is a parent that is not among the tasks to plan.
    #[inline]
    pub fn output(&self, task: TaskId) -> Option<(ResourceId, f64)> {
        self.outputs.get(task).map_or_else(|| self.problem.outputs.get(&task).copied(), |&output| output)
    }

    #[inline]
    fn parent_output(&self, parent: TaskId) -> Option<(ResourceId, f64)> {
        assert!(self.outputs.get(parent) != Some(&None), "a task's parents must be booked before it");
        self.output(parent)
    }

    /// When the input of `task` and the data of all its parents would be on `resource`.
    pub fn ready_time(&self, task: TaskId, resource: ResourceId) -> f64 {
        self.problem.ready_time(task, resource, |parent| self.parent_output(parent))
    }

    /// The same for what no booking can change: its input, and the data of parents that are not to be planned.
    pub fn release_time(&self, task: TaskId, resource: ResourceId) -> f64 {
        self.problem.ready_time(task, resource, |parent| self.problem.outputs.get(&parent).copied())
    }

    /// The [`ready_time`](Self::ready_time) behind `link` if all had yet to be sent there, with the sender of the last to arrive.
    fn remote_ready_time(&self, task: TaskId, link: Link) -> (f64, Option<ResourceId>) {
        let (grid, now_s) = (self.grid(), self.problem.now_s);
        let mut last = (now_s + link.transfer_time(grid.task(task).input_mb), None);
        for edge in grid.parents(task) {
            if let Some((from, finish_s)) = self.parent_output(edge.task) {
                let route = link.route_from(&grid.resource(from).link());
                let arrival_s = later(finish_s, now_s) + route.transfer_time(edge.data_mb);
                last = if arrival_s > last.0 { (arrival_s, Some(from)) } else { last };
            }
        }
        last
    }

    /// The earliest slot for `task` on `resource`, which may lie in a gap between bookings.
    pub fn earliest_slot(&self, task: TaskId, resource: ResourceId) -> Booking {
        let (ready_s, seconds) = (self.ready_time(task, resource), self.grid().run_time(task, resource));
        self.timetables[resource].insert(self.grid(), task, ready_s, seconds, |_| false).expect(FITS)
    }

    /// The earliest slot in which `task` starts after all that is booked on `resource`.
    pub fn last_slot(&self, task: TaskId, resource: ResourceId) -> Booking {
        self.timetables[resource]
            .append(self.grid(), task, None, self.ready_time(task, resource))
            .expect(FITS)
    }

    /// When `resource` has room for `task` after all that is booked there has started, whatever its parents do.
    pub fn free_time(&self, task: TaskId, resource: ResourceId) -> f64 {
        self.timetables[resource].append(self.grid(), task, None, self.problem.now_s).expect(FITS).start_s
    }

    /// Of the candidates' earliest slots, the one that ends first; on a tie, that of the earlier resource.
    pub fn earliest_finish(&self, task: TaskId) -> Booking {
        self.lowest_finish(task, |_| 0.0)
    }

    /// The same if each resource's finish counts as later by its `penalty_s`.
    pub fn lowest_finish(&self, task: TaskId, penalty_s: impl Fn(ResourceId) -> f64) -> Booking {
        let grid = self.grid();
        let destination = self.problem.destinations.get(&task).map(|&(resource, _)| resource);
        // Resources with like links have the data at one time, but for those that have the last of it already.
        let (mut link, mut remote_s, mut last_sender) = (None, 0.0, None);
        let (mut best, mut best_s) = (None, f64::NAN);
        let output = |parent| self.parent_output(parent);
        let finishes_s = grid.parents(task).iter().filter_map(|edge| Some(output(edge.task)?.1));
        let parents_end_s = finishes_s.fold(self.problem.now_s, later);
        for &resource in self.candidates(task).iter() {
            let (seconds, penalty_s) = (grid.run_time(task, resource), penalty_s(resource));
            let is_too_late = |start_s: f64| start_s + seconds + penalty_s >= best_s;
            if is_too_late(parents_end_s) {
                continue;
            }
            let own_link = grid.resource(resource).link();
            if link != Some(own_link) && !grid.has_routes() {
                (link, (remote_s, last_sender)) = (Some(own_link), self.remote_ready_time(task, own_link));
            }
            let in_time = |start_s| (!is_too_late(start_s)).then_some(start_s);
            let is_near = grid.has_routes() || last_sender == Some(resource) || destination == Some(resource);
            let ready_s = match is_near {
                // A route can be slow to follow, so none is once the resource is out of the question.
                true => self
                    .problem
                    .arrivals(task, resource, output)
                    .try_fold(parents_end_s, |last_s, arrival_s| in_time(later(last_s, arrival_s))),
                false => in_time(remote_s),
            };
            if let Some(ready_s) = ready_s
                && let Some(slot) =
                    self.timetables[resource].insert(grid, task, ready_s, seconds, is_too_late)
            {
                (best_s, best) = (slot.finish_s + penalty_s, Some(slot));
            }
        }
        best.expect(FITS)
    }

    /// Books a slot that has been found since the last booking on its resource.
    ///
    /// # Panics
    /// If its task is booked already.
    pub fn book(&mut self, booking: Booking) {
        let earlier = self.outputs[booking.task].replace((booking.resource, booking.finish_s));
        assert!(earlier.is_none(), "a task can be booked only once");
        self.timetables[booking.resource].book(self.problem.grid, &booking);
        self.bookings.push(booking);
    }

    /// The bookings, in the order in which they were made.
    pub fn bookings(&self) -> &[Booking] {
        &self.bookings
    }

    /// When the last of them ends; the present if there are none.
    pub fn finish_time(&self) -> f64 {
        self.bookings.iter().map(|booking| booking.finish_s).fold(self.problem.now_s, later)
    }

    /// The placements of earlier rounds that it works around, with the times that they are now expected to have.
    pub fn standing(&self) -> &[Booking] {
        &self.problem.standing
    }
}
