//! The placements of earlier rounds: booked afresh, or taken over from the last plan.

use super::Booking;
use super::problem::Problem;
use super::timetable::Timetable;
use crate::collections::PerResource;
use crate::time::later;
use crate::{Placed, Round};

/// How many placements count as the last, for each new task and each resource.
const WINDOW: usize = 16;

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
