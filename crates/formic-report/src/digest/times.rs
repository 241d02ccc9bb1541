//! How flow times, waits and lateness are distributed, over all tasks and by group.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use formic_core::collections::rounding_error;
use formic_core::model::UserId;
use formic_core::{Grid, Task};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Sampled;

const MAX_GROUPS: usize = 6;
const RANKS: usize = 200;

/// The times of one group of tasks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// Who is in it, as in "priority 2 to 5" or "user ann".
    pub label: String,
    /// The 5th, 25th, 50th, 75th and 95th percentile; absent if none of its tasks completed.
    pub percentiles_s: Option<[f64; 5]>,
}

/// Gives one of a task's times, if it has that.
type Time = fn(&Sampled) -> Option<f64>;

pub(super) const FLOW: Time = |(task, span)| Some((*span)?.1 - task.submit_s);
pub(super) const WAIT: Time = |(task, span)| Some((*span)?.0 - task.submit_s);

/// How late the late tasks were, at evenly spaced ranks, and their share of the completed ones with a deadline.
pub(super) fn lateness(tasks: impl Iterator<Item = Sampled>) -> (Vec<f64>, Option<f64>) {
    let (mut with_deadline, mut late_s) = (0_usize, Vec::new());
    for (task, span) in tasks {
        if let Some((_, finish_s)) = span.filter(|_| task.deadline_s.is_some()) {
            with_deadline += 1;
            late_s.extend(Some(finish_s - task.due_s()).filter(|&by_s| by_s > rounding_error(task.due_s())));
        }
    }
    let share = (with_deadline > 0).then(|| late_s.len() as f64 / with_deadline as f64);
    (ranked(late_s.into_iter()), share)
}

/// The times at evenly spaced ranks, rising.
pub(super) fn ranked(times: impl Iterator<Item = f64>) -> Vec<f64> {
    let times = sorted(times);
    let steps = times.len().min(RANKS);
    (1..=steps).map(|step| at_rank(&times, step, steps)).collect()
}

pub(super) fn flow_by_priority(sample: &[Sampled]) -> Vec<Group> {
    let mut groups = in_bands(sample, FLOW, |task| task.priority, |band| format!("priority {band}"));
    groups.reverse();
    groups
}

pub(super) fn wait_by_cores(sample: &[Sampled]) -> Vec<Group> {
    let label = |band: &str| if band == "1" { "1 core".to_owned() } else { format!("{band} cores") };
    in_bands(sample, WAIT, |task| task.cores.into(), label)
}

pub(super) fn wait_by_gpus(sample: &[Sampled]) -> Vec<Group> {
    let label = |band: &str| if band == "1" { "1 GPU".to_owned() } else { format!("{band} GPUs") };
    in_bands(sample, WAIT, |task| task.gpus.into(), label)
}

pub(super) fn flow_by_user(sample: &[Sampled], grid: &Grid) -> Vec<Group> {
    let mut counts: BTreeMap<Option<UserId>, usize> = BTreeMap::new();
    for (task, _) in sample {
        *counts.entry(task.user).or_default() += 1;
    }
    if counts.len() < 2 {
        return Vec::new();
    }
    let users = counts.keys().copied().sorted_by_key(|user| Reverse(counts[user])).collect_vec();
    let named = if users.len() > MAX_GROUPS { &users[..MAX_GROUPS - 1] } else { &users[..] };
    let name = |user: Option<UserId>| {
        user.map_or("no user".to_owned(), |user| format!("user {}", grid.user_name(user)))
    };
    let mut groups: Vec<_> =
        named.iter().map(|&user| group(name(user), sample, FLOW, |task| task.user == user)).collect();
    if named.len() < users.len() {
        groups.push(group("other users".to_owned(), sample, FLOW, |task| !named.contains(&task.user)));
    }
    groups
}

/// Groups by rising `level`, unless all tasks have the same.
fn in_bands(
    sample: &[Sampled],
    time: Time,
    level: fn(&Task) -> i64,
    label: fn(&str) -> String,
) -> Vec<Group> {
    let levels = sample.iter().map(|(task, _)| level(task)).dedup().sorted_unstable().dedup().collect_vec();
    if levels.len() < 2 {
        return Vec::new();
    }
    let bands = levels.chunks(levels.len().div_ceil(MAX_GROUPS)).map(|band| {
        let (low, high) = (band[0], band[band.len() - 1]);
        let band = if low == high { low.to_string() } else { format!("{low} to {high}") };
        group(label(&band), sample, time, |task| (low..=high).contains(&level(task)))
    });
    bands.collect()
}

fn group(label: String, sample: &[Sampled], time: Time, belongs: impl Fn(&Task) -> bool) -> Group {
    let times = sorted(sample.iter().filter(|(task, _)| belongs(task)).filter_map(time));
    let percentiles_s =
        (!times.is_empty()).then(|| [5, 25, 50, 75, 95].map(|rank| at_rank(&times, rank, 100)));
    Group { label, percentiles_s }
}

fn sorted(times: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut times = times.collect_vec();
    // None is negative, so their bits are in their order, and are quicker to compare.
    times.sort_unstable_by_key(|time_s| time_s.to_bits());
    times
}

/// The least value that `step` in `steps` of `sorted` do not exceed.
fn at_rank<T: Copy>(sorted: &[T], step: usize, steps: usize) -> T {
    sorted[(sorted.len() * step).div_ceil(steps) - 1]
}
