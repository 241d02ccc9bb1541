//! The rule of the `max-min` network: no channel carries more than its capacity.
//!
//! Each transfer has a window, from when it could begin to send until its task had all its data. A channel can carry
//! its transfers within their windows if and only if it does so when it always serves the one that is due first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use formic_core::collections::Score;
use formic_core::model::{Channel, Instance, NetworkType};
use formic_core::{Grid, TaskId};

use super::dependencies::Dependencies;
use super::violation::{Violation, at_most, require};
use crate::History;

#[derive(Clone, Copy)]
struct Window {
    from_s: f64,
    to_s: f64,
    size_mb: f64,
    task: TaskId,
}

pub(super) fn check(
    instance: &Instance,
    history: &History,
    dependencies: &Dependencies,
) -> Result<(), Violation> {
    let platform = instance.platform();
    if platform.network() != Some(NetworkType::MaxMin) {
        return Ok(());
    }
    let topology = platform.topology();
    let mut windows = vec![Vec::new(); topology.channels().len()];
    for (attempt, transfer) in history.attempts_with_transfers() {
        let (Some(start_s), task, to) = (attempt.start_s, attempt.task, attempt.resource) else { continue };
        // What was sent ahead may serve several attempts, and without a root the last transfer may have had to wait.
        if history.plans_ahead && !attempt.succeeded {
            continue;
        }
        let fields = instance.workload().task(task);
        let sent_together = transfer.filter(|_| !history.plans_ahead && platform.has_root());
        let sent_s = sent_together.map_or(fields.submit_s, |transfer| transfer.sent_s);
        let to_s = transfer.map_or(start_s, |transfer| transfer.arrived_s);
        let input = platform.has_root().then_some((None, sent_s, fields.input_mb));
        let data = (dependencies.sources(task).filter(|(parent, _)| parent.resource != to))
            .map(|(parent, data_mb)| (Some(parent.resource), sent_s.max(parent.finish_s), data_mb));
        for (from, sent_s, size_mb) in data.chain(input).filter(|&(.., size_mb)| size_mb > 0.0) {
            let window = Window { from_s: sent_s + topology.route(from, to).latency_s, to_s, size_mb, task };
            topology.walk(from, to, &mut |channel| windows[channel].push(window));
        }
    }
    (topology.channels().iter().zip(windows))
        .filter(|(channel, _)| channel.is_contended())
        .try_for_each(|(channel, windows)| check_channel(channel, windows, instance.grid()))
}

fn check_channel(channel: &Channel, mut windows: Vec<Window>, grid: &Grid) -> Result<(), Violation> {
    windows.sort_by_key(|window| Score(window.from_s));
    let mut left_s =
        Vec::from_iter(windows.iter().map(|window| window.size_mb * 8.0 / channel.bandwidth_mbps));
    let mut open = BinaryHeap::new();
    for (position, window) in windows.iter().enumerate() {
        open.push(Reverse((Score(window.to_s), position)));
        let until_s = windows.get(position + 1).map_or(f64::INFINITY, |next| next.from_s);
        // Summed apart from the clock, whose size would make each step round.
        let mut served_s = 0.0;
        while let Some(&Reverse((Score(due_s), first))) = open.peek() {
            let spare_s = until_s - window.from_s - served_s;
            if left_s[first] > spare_s {
                left_s[first] -= spare_s;
                break;
            }
            served_s += left_s[first];
            require!(
                at_most(window.from_s + served_s, due_s),
                "the link {} carried more than its {} Mbit/s: task `{}` had its data at {due_s}, when that and \
                 other transfers needed until {}",
                channel.name,
                channel.bandwidth_mbps,
                grid.task_name(windows[first].task),
                window.from_s + served_s
            );
            open.pop();
        }
    }
    Ok(())
}
