//! The placements of earlier rounds.
//!
//! Their times are worked out afresh in each round, which on an overloaded grid would cost the square of a stream's
//! length. So that work is rationed. A round that cannot pay for it keeps the times of the last plan, and looks for
//! gaps only among the last placements of that plan.

use super::Booking;
use super::problem::Problem;
use super::timetable::Timetable;
use crate::collections::PerResource;
use crate::model::Column;
use crate::time::later;
use crate::{Placed, Round};

/// How many standing placements a run may read, to begin with and for each task that it plans.
const FIRST_ALLOWANCE: usize = 1 << 21;
const ALLOWANCE_PER_TASK: usize = 16;
/// How many placements count as the last, for each new task and each resource.
const WINDOW: usize = 16;

/// What one round's plan leaves to the next.
#[derive(Debug, Default)]
pub(crate) struct LastPlan {
    /// Its timetables, and the placements that it could have moved, in the order in which they were made.
    plan: Option<(PerResource<Timetable>, Vec<Booking>)>,
    /// By task.
    finishes_s: Column<f64>,
    tasks_planned: usize,
    placements_read: usize,
}

impl LastPlan {
    pub(super) fn keep(&mut self, timetables: PerResource<Timetable>, placed: Vec<Booking>) {
        placed.iter().for_each(|booking| self.finishes_s.set(booking.task.index(), booking.finish_s));
        self.plan = Some((timetables, placed));
    }

    /// The plan to go on from, if reading `standing` placements for the sake of `new` tasks is too much.
    fn resume(&mut self, standing: usize, new: usize) -> Option<(PerResource<Timetable>, Vec<Booking>)> {
        self.tasks_planned += new;
        let allowance = FIRST_ALLOWANCE + ALLOWANCE_PER_TASK * self.tasks_planned;
        let is_too_much = standing > allowance.saturating_sub(self.placements_read);
        let plan = self.plan.take().filter(|_| is_too_much);
        self.placements_read += if plan.is_some() { 0 } else { standing };
        plan
    }
}

/// The room that is left for the tasks of `problem`, which learns what stands and where their inputs come from.
pub(super) fn settle(problem: &mut Problem, round: &mut Round) -> PerResource<Timetable> {
    let (standing, new) = (round.host.placement_count(), problem.tasks.len());
    let resumed = round.plans_ahead().then(|| round.context.state.last_plan.resume(standing, new)).flatten();
    let timetables = match resumed {
        Some((timetables, placed)) => go_on(timetables, placed, problem, round),
        None => book_afresh(problem, round),
    };
    let as_last_planned = |parent| {
        let (resource, _) = round.destination(parent)?;
        Some((resource, round.context.state.last_plan.finishes_s.get(parent.index())))
    };
    for index in 0..new {
        let output = |parent| round.expected_output(parent).or_else(|| as_last_planned(parent));
        problem.learn_inputs(problem.tasks[index], output, round);
    }
    timetables
}

fn book_afresh(problem: &mut Problem, round: &Round) -> PerResource<Timetable> {
    let (grid, lends) = (problem.grid, problem.has_task_of_no_length());
    let mut timetables = PerResource::new(grid, |on| Timetable::new(on, round.profile(on), lends));
    for Placed { task, resource, nodes } in round.placements() {
        problem.learn_inputs(task, |parent| round.expected_output(parent), round);
        let ready_s = problem.ready_time(task, resource, |parent| problem.outputs.get(&parent).copied());
        let booking = timetables[resource].append(grid, task, nodes.as_ref(), ready_s);
        let booking = booking.expect("a task is placed where it fits");
        timetables[resource].book(grid, &booking);
        problem.has_named_nodes |= nodes.is_none() && booking.nodes.is_some();
        problem.outputs.insert(task, (resource, booking.finish_s));
        problem.standing.push(booking);
    }
    timetables
}

fn go_on(
    mut timetables: PerResource<Timetable>,
    placed: Vec<Booking>,
    problem: &mut Problem,
    round: &Round,
) -> PerResource<Timetable> {
    let first = placed.len().saturating_sub(WINDOW * (problem.tasks.len() + round.resource_count()));
    let mut floors_s = PerResource::new(round, |_| problem.now_s);
    for (position, booking) in placed.into_iter().enumerate() {
        if position >= first && round.destination(booking.task).is_some() {
            problem.standing.push(booking);
        } else {
            floors_s[booking.resource] = later(floors_s[booking.resource], booking.start_s);
        }
    }
    round.resources().for_each(|resource| timetables[resource].forget_until(floors_s[resource]));
    problem.goes_on_from_last_plan = true;
    timetables
}
