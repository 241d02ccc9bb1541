//! A model in which transfers get in each other's way, at a small part of the cost of a replay.
//!
//! Under `max-min`, each channel divides its capacity equally among its transfers, whatever happens on other channels.
//! A transfer has arrived once each channel on its route has carried it. That needs no rates to be solved for, and
//! is exact where transfers meet on one channel only.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use formic_core::collections::later;
use formic_core::prelude::*;

use crate::graph::Arc;
use crate::model::Model;
use crate::refine::{Evaluator, Solution};

const STEPS_PER_TASK: u64 = 5;
const STEPS_PER_HOP: u64 = 7;
const NONE: u32 = u32::MAX;

/// A time and a task in one number, for heaps that give the earliest first. The bits of a float that is not negative
/// sort as it does, and a [`Model`] has fewer tasks than these last bits can tell apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Due(Reverse<u64>);

impl Due {
    const TASK: u64 = (1 << 24) - 1;

    fn new(time_s: f64, task: u32) -> Self {
        Self(Reverse(time_s.to_bits() & !Self::TASK | u64::from(task)))
    }

    fn time_s(self) -> f64 {
        f64::from_bits(self.0.0 & !Self::TASK)
    }

    fn task(self) -> u32 {
        (self.0.0 & Self::TASK) as u32
    }
}

#[derive(Clone, Default)]
struct Channel {
    s_per_mb: f64,
    /// Each transfer's receiver, by what will have been `served` when it ends.
    transfers: BinaryHeap<Due>,
    /// The seconds of the whole channel that a transfer present throughout would have had by `since_s`.
    served_s: f64,
    since_s: f64,
    /// Its place among those that are busy.
    place: usize,
}

impl Channel {
    fn next_end(&self) -> f64 {
        let left_s = self.transfers.peek().map_or(f64::INFINITY, |first| first.time_s() - self.served_s);
        self.since_s + later(left_s, 0.0) * self.transfers.len() as f64
    }
}

#[derive(Clone, Copy, Default)]
struct Waiting {
    ready_s: f64,
    column: u32,
    /// The next task on its resource.
    next: u32,
    /// Parents, and transfers on each of their channels.
    awaited: u32,
}

pub struct Links<'m> {
    model: &'m Model<'m>,
    /// Whether channels are shared fairly. Otherwise transfers take turns on their receiver's link.
    is_fair: bool,
    /// The channels of each route, by its sender's column and then its receiver's.
    starts: Vec<u32>,
    hops: Vec<u32>,
    /// By resource.
    columns: Vec<u32>,
    first_lanes: Vec<usize>,
    channels: Vec<Channel>,
    tasks: Vec<Waiting>,
    /// By column, its first task that has not started, and the start of the one before.
    fronts: Vec<(u32, f64)>,
    lane_ends_s: Vec<f64>,
    ends: BinaryHeap<Due>,
    /// The channels that have transfers, each after its next end.
    busy: Vec<(f64, u32)>,
    /// By column, when its link is free, if transfers take turns.
    free_s: Vec<f64>,
    traffic_s: f64,
    steps: u64,
}

impl<'m> Links<'m> {
    /// `None` on the `ideal` network.
    pub fn new(model: &'m Model, grid: &Grid) -> Option<Self> {
        let is_fair = match grid.network() {
            Some(NetworkType::Ideal) => return None,
            network => network.is_some(),
        };
        let (resources, topology) = (&model.resources, grid.topology());
        let (mut starts, mut hops) = (vec![0], Vec::new());
        for &from in resources.iter() {
            for &to in resources.iter() {
                if from != to && is_fair {
                    topology.walk(Some(from), to, &mut |position| {
                        hops.extend(topology.channels()[position].is_contended().then_some(position as u32));
                    });
                }
                starts.push(hops.len() as u32);
            }
        }
        let used = &topology.channels()[..hops.iter().max().map_or(0, |&last| last as usize + 1)];
        let channels =
            used.iter().map(|link| Channel { s_per_mb: 8.0 / link.bandwidth_mbps, ..Channel::default() });
        let first_lane = |column| model.columns.partition_point(|&other| (other as usize) < column);
        Some(Self {
            model,
            is_fair,
            starts,
            hops,
            columns: grid.resources().map(|on| resources.position(on).map_or(NONE, |at| at as u32)).collect(),
            first_lanes: (0..=resources.len()).map(first_lane).collect(),
            channels: channels.collect(),
            tasks: vec![Waiting::default(); model.graph.tasks.len()],
            fronts: vec![(NONE, 0.0); resources.len()],
            lane_ends_s: vec![0.0; model.columns.len()],
            ends: BinaryHeap::new(),
            busy: Vec::new(),
            free_s: vec![0.0; resources.len()],
            traffic_s: 0.0,
            steps: 0,
        })
    }

    /// Starts the first tasks of `column`, for as long as they await nothing.
    #[inline]
    fn start_tasks(&mut self, column: u32, times: &mut [Forecast]) {
        let (mut task, mut start_s) = self.fronts[column as usize];
        let lanes = self.first_lanes[column as usize]..self.first_lanes[column as usize + 1];
        let ends_s = &mut self.lane_ends_s[lanes];
        while let Some(waiting) = self.tasks.get(task as usize).filter(|next| next.awaited == 0) {
            let end_s =
                ends_s.iter_mut().reduce(|a, b| if *b < *a { b } else { a }).expect("there is a lane");
            let cell = self.model.cell(task, column);
            start_s = later(later(start_s, *end_s), later(waiting.ready_s, cell.release_s));
            *end_s = start_s + cell.seconds;
            times[task as usize] = Forecast { start_s, finish_s: *end_s };
            self.ends.push(Due::new(*end_s, task));
            task = waiting.next;
        }
        self.fronts[column as usize] = (task, start_s);
    }

    #[inline(always)]
    fn count_down(&mut self, task: u32, ready_s: f64, times: &mut [Forecast]) {
        let waiting = &mut self.tasks[task as usize];
        (waiting.ready_s, waiting.awaited) = (later(waiting.ready_s, ready_s), waiting.awaited - 1);
        let column = waiting.column;
        if waiting.awaited == 0 && self.fronts[column as usize].0 == task {
            self.start_tasks(column, times);
        }
    }

    /// Sends the data of `task`, which ends at `now_s`.
    #[inline]
    fn send_output(&mut self, task: u32, now_s: f64, times: &mut [Forecast]) {
        let (model, from) = (self.model, self.tasks[task as usize].column as usize);
        for arc in model.graph.children.of(task) {
            let to = self.tasks[arc.task as usize].column;
            let seconds = model.routes(to)[from].time(arc);
            let mut arrival_s = now_s + seconds;
            if seconds > 0.0 && self.is_fair {
                let route = from * self.fronts.len() + to as usize;
                for at in self.starts[route]..self.starts[route + 1] {
                    self.add_transfer(self.hops[at as usize], arc, now_s);
                }
            } else if seconds > 0.0 {
                arrival_s = later(self.free_s[to as usize], now_s) + seconds;
                self.free_s[to as usize] = arrival_s;
            }
            self.count_down(arc.task, arrival_s, times);
            (self.traffic_s, self.steps) = (self.traffic_s + seconds, self.steps + 1);
        }
    }

    #[inline(always)]
    fn add_transfer(&mut self, hop: u32, arc: &Arc, now_s: f64) {
        let channel = &mut self.channels[hop as usize];
        if channel.transfers.is_empty() {
            (channel.served_s, channel.place) = (0.0, self.busy.len());
            self.busy.push((0.0, hop));
        } else if now_s > channel.since_s {
            channel.served_s += (now_s - channel.since_s) / channel.transfers.len() as f64;
        }
        channel.since_s = now_s;
        channel.transfers.push(Due::new(channel.served_s + arc.data_mb * channel.s_per_mb, arc.task));
        self.busy[channel.place].0 = channel.next_end();
        self.tasks[arc.task as usize].awaited += 1;
        self.steps += STEPS_PER_HOP;
    }

    /// Ends the first transfer of the busy channel at `place`.
    #[inline]
    fn end_transfer(&mut self, place: usize, times: &mut [Forecast]) {
        let (now_s, number) = self.busy[place];
        let channel = &mut self.channels[number as usize];
        let first = channel.transfers.pop().expect("a busy channel has a transfer");
        (channel.served_s, channel.since_s) = (first.time_s(), now_s);
        if channel.transfers.is_empty() {
            self.busy.swap_remove(place);
            self.busy.get(place).inspect(|&&(_, moved)| self.channels[moved as usize].place = place);
        } else {
            self.busy[place].0 = channel.next_end();
        }
        self.count_down(first.task(), now_s, times);
    }
}

impl Evaluator for Links<'_> {
    fn evaluate(&mut self, solution: &mut Solution) -> u64 {
        let (graph, Solution { order, resources, times, traffic_s }) = (self.model.graph, solution);
        self.free_s.fill(0.0);
        self.fronts.fill((NONE, 0.0));
        self.lane_ends_s.fill(0.0);
        for &task in order.iter().rev() {
            let column = self.columns[resources[task as usize].index()];
            let next = std::mem::replace(&mut self.fronts[column as usize].0, task);
            let awaited = graph.parents.of(task).len() as u32;
            self.tasks[task as usize] = Waiting { ready_s: 0.0, column, next, awaited };
        }
        self.steps = STEPS_PER_TASK * order.len() as u64 + self.lane_ends_s.len() as u64;
        (0..self.fronts.len()).for_each(|column| self.start_tasks(column as u32, times));
        loop {
            let (mut first_s, mut first) = (self.ends.peek().map_or(f64::INFINITY, |end| end.time_s()), None);
            for (place, &(end_s, _)) in self.busy.iter().enumerate() {
                (first_s, first) = if end_s < first_s { (end_s, Some(place)) } else { (first_s, first) };
            }
            self.steps += self.busy.len() as u64 / 6;
            match first {
                Some(place) => self.end_transfer(place, times),
                None => match self.ends.pop() {
                    // A rounded end could let a child start before a parent of no length.
                    Some(end) => self.send_output(end.task(), times[end.task() as usize].finish_s, times),
                    None => break,
                },
            }
        }
        *traffic_s = std::mem::take(&mut self.traffic_s) / self.fronts.len() as f64;
        self.steps
    }
}
