//! The rules about each task and its attempts.

use formic_core::Outcome;
use formic_core::model::Instance;

use super::dependencies::Dependencies;
use super::needs::Need;
use super::violation::{Violation, at_most, require};
use crate::{History, Run, TaskState};

pub(super) fn check(
    instance: &Instance,
    run: &Run,
    history: &History,
    dependencies: &Dependencies,
) -> Result<(), Violation> {
    let grid = instance.grid();
    require!(
        run.tasks.len() == grid.task_count(),
        "{} of {} tasks have a record",
        run.tasks.len(),
        grid.task_count()
    );
    let mut attempts: Vec<(u32, Option<&Outcome>)> = vec![(0, None); grid.task_count()];
    for attempt in &history.attempts {
        let (count, previous) = &mut attempts[attempt.task.index()];
        check_attempt(instance, attempt, *previous, dependencies, history.shares_cores)?;
        (*count, *previous) = (*count + 1, Some(attempt));
    }
    let mut unmatched = Vec::new();
    for ((id, record), (count, last)) in instance.tasks().zip(&run.tasks).zip(attempts) {
        let name = || grid.task_name(id);
        let recorded = (record.attempts(), record.resource(), record.start_s(), record.finish_s());
        let attempted =
            (count, last.map(|a| a.resource), last.and_then(|a| a.start_s), last.map(|a| a.finish_s));
        require!(recorded == attempted, "the record of task `{}` is not that of its last attempt", name());
        require!(
            history.retries.is_none_or(|retries| count <= retries + 1),
            "task `{}` was tried {count} times",
            name()
        );
        let (state, succeeded) = (record.state(), last.is_some_and(|attempt| attempt.succeeded));
        require!(
            (state == TaskState::Completed) == succeeded,
            "task `{}` is wrongly {}",
            name(),
            state.name()
        );
        if count == 0 && !run.stopped {
            unmatched.push((id, state == TaskState::Rejected));
        }
    }
    // Tasks that ask for the same share one pass over the platform.
    let demand = |id| Need::of(instance, id).key();
    unmatched.sort_by_cached_key(|&(id, rejected)| (demand(id), rejected));
    unmatched.dedup_by_key(|&mut (id, rejected)| (demand(id), rejected));
    for (id, rejected) in unmatched {
        let need = Need::of(instance, id);
        let has_match = grid.resources().any(|resource| need.matches(resource));
        let verdict = if rejected {
            "rejected although a resource matches"
        } else {
            "not rejected although none matches"
        };
        require!(rejected != has_match, "task `{}` was {verdict}", grid.task_name(id));
    }
    Ok(())
}

fn check_attempt(
    instance: &Instance,
    attempt: &Outcome,
    previous: Option<&Outcome>,
    dependencies: &Dependencies,
    shares_cores: bool,
) -> Result<(), Violation> {
    let grid = instance.grid();
    let (task, need) = (grid.task(attempt.task), Need::of(instance, attempt.task));
    let subject =
        || format!("task `{}` on `{}`", grid.task_name(attempt.task), grid.resource_name(attempt.resource));
    require!(need.matches(attempt.resource), "{} does not match the resource", subject());
    require!(previous.is_none_or(|previous| !previous.succeeded), "{} ran after it had completed", subject());
    let free_s = previous.map_or(task.submit_s, |previous| previous.finish_s);
    require!(free_s <= attempt.finish_s, "{} ended before it could be assigned", subject());
    if let Some(parent) = dependencies.late_parent(attempt.task, attempt.start_s.unwrap_or(attempt.finish_s))
    {
        let parent = grid.task_name(parent);
        return Err(Violation(format!("{} began before its parent `{parent}` had completed", subject())));
    }
    let Some(start_s) = attempt.start_s else { return Ok(()) };

    let ready_s = dependencies.arrival_s(attempt.task, attempt.resource, free_s);
    require!(
        at_most(ready_s, start_s),
        "{} started at {start_s}, but was not there until {ready_s}",
        subject()
    );
    let (finish_s, served_until_s) = (attempt.finish_s, start_s + attempt.run_time_s);
    let is_consistent =
        at_most(served_until_s, finish_s) && (shares_cores || at_most(finish_s, served_until_s));
    require!(is_consistent, "{} reports a run time that does not fit its start and finish", subject());
    let needs_s = instance.true_run_time(attempt.task, attempt.resource);
    require!(
        !attempt.succeeded || at_most(start_s + needs_s, served_until_s),
        "{} completed after {} s of the {needs_s} s that it needs",
        subject(),
        attempt.run_time_s
    );
    Ok(())
}
