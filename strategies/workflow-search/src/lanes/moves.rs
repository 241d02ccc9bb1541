//! Moves at the cut, and which of them are accepted.
//!
//! A move exchanges two *blocks*, each a few tasks that follow each other on a lane. One may be empty, and both may be
//! on one lane. The makespan itself would say too little, since most moves leave it alone. So each lane is charged
//! exponentially for the longest path through its block, and Metropolis's rule is applied to the sum.

use formic_core::collections::later;
use formic_core::prelude::*;
use formic_core::rand::Rng as _;

use super::sweep::Sweep;

const MOST_IN_BLOCK: usize = 8;
/// How many units a block has, by three random bits. A unit is a task, or a chain that is tied together.
const UNITS: [usize; 8] = [1, 1, 1, 1, 1, 2, 2, 3];
/// One move in this many takes nothing back, and one in this many goes to the lane of a random task.
const ONE_WAY: u64 = 5;
const TO_BUSY_LANE: u64 = 4;
const TRIES: usize = 16;
/// A task that is shorter than this many times the softness and not critical is tried only in every fourth sweep.
const SHORT: f64 = 2.0;
const STEPS_TO_DRAW: u64 = 8;

#[derive(Clone, Copy)]
pub struct Heat {
    /// The charge for a path doubles with each this many seconds.
    pub softness_s: f64,
    /// The temperature, as a share of the charge for a critical path.
    pub temperature: f64,
    /// A second of any transfer is charged like this many seconds of a critical path, since it holds up others.
    pub price: f64,
}

#[derive(Clone, Copy)]
struct Block {
    tasks: [u32; 2 * MOST_IN_BLOCK],
    len: usize,
    /// The task after it.
    next: u32,
}

impl Block {
    #[inline(always)]
    fn tasks(&self) -> &[u32] {
        &self.tasks[..self.len]
    }

    #[inline(always)]
    fn push(&mut self, task: u32) {
        self.tasks[self.len] = task;
        self.len += 1;
    }
}

/// Two to the power of `x`, with straight lines between whole numbers. It is the same on every machine.
#[inline(always)]
fn exp2(x: f64) -> f64 {
    f64::from_bits(((x.clamp(-500.0, 500.0) + 1023.0) * (1u64 << 52) as f64) as i64 as u64)
}

/// The inverse of [`exp2`].
#[inline(always)]
fn log2(x: f64) -> f64 {
    x.to_bits() as i64 as f64 / (1u64 << 52) as f64 - 1023.0
}

impl Sweep<'_> {
    /// One whole sweep, which moves nothing unless it has `heat`.
    pub fn run(&mut self, heat: Option<Heat>, ties_chains: bool, rng: &mut Rng) {
        self.begin(ties_chains, rng);
        for turn in 0..self.state.order.len() {
            let task = self.state.order[turn];
            if !self.node(task).is_swept && !heat.is_some_and(|heat| self.try_moves(task, heat, rng)) {
                let block = self.block(task, 1);
                self.take(block.tasks(), self.node(task).lane, block.next);
            }
        }
        self.end();
    }

    /// Up to this many `units` from `first` on, for as long as their parents are swept or among them.
    #[inline(always)]
    fn block(&self, first: u32, mut units: usize) -> Block {
        let mut block = Block { tasks: [0; _], len: 0, next: first };
        while units > 0 && block.len < MOST_IN_BLOCK && (block.next as usize) < self.state.order.len() {
            let (node, parents) = (self.node(block.next), self.parents.of(block.next));
            let missing = node.unswept_parents as usize;
            let inside = || parents.iter().filter(|arc| block.tasks().contains(&arc.task)).count();
            if missing > 0 && (missing > block.len || inside() < missing) {
                break;
            }
            block.push(block.next);
            (block.next, units) = (node.next, units - usize::from(!node.is_tied));
        }
        block
    }

    /// The longest path that crosses the cut on `lane`, or into one of its `tasks`.
    #[inline(always)]
    fn present_path(&self, tasks: &[u32], lane: u32) -> f64 {
        let on_lane = &self.lanes[lane as usize];
        let mut path_s = on_lane.end_s + self.node(on_lane.front).path_s;
        for &task in tasks {
            path_s =
                later(path_s, self.ready_time(task, self.node(task).column, 0.0) + self.node(task).path_s);
        }
        path_s
    }

    /// No more than the path through `block` on `lane`, found without a look at any edge.
    #[inline(always)]
    fn least_path(&self, block: &Block, lane: u32, next: u32) -> f64 {
        let column = self.model.columns[lane as usize];
        let seconds = block.tasks().iter().map(|&task| self.model.cell(task, column).seconds).sum::<f64>();
        self.lanes[lane as usize].end_s + seconds + self.node(next).path_s
    }

    /// How much longer the transfers of `block` would take in all if it changed places with `other`, on `lane`.
    #[inline(always)]
    fn more_traffic(&mut self, block: &Block, lane: u32, other: &Block) -> f64 {
        let (there, mut more_s) = (self.model.routes(self.model.columns[lane as usize]), 0.0);
        for &task in block.tasks() {
            let here = self.model.routes(self.node(task).column);
            for arcs in [self.parents.of(task), self.children.of(task)] {
                for arc in arcs {
                    if !block.tasks().contains(&arc.task) && !other.tasks().contains(&arc.task) {
                        let column = self.node(arc.task).column as usize;
                        more_s += there[column].time(arc) - here[column].time(arc);
                    }
                }
                self.steps += arcs.len() as u64;
            }
        }
        more_s
    }

    /// Tries moves of `task`, which is first on its lane. Says whether one was accepted, and its tasks swept.
    #[inline]
    fn try_moves(&mut self, task: u32, heat: Heat, rng: &mut Rng) -> bool {
        let (home, makespan_s, per_s) = (self.node(task).lane, self.state.makespan_s, 1.0 / heat.softness_s);
        let charge = |path_s: f64| exp2((path_s - makespan_s) * per_s);
        let path_s = self.present_path(&[task], home);
        let is_short = self.model.cell(task, self.node(task).column).seconds < SHORT * heat.softness_s;
        if is_short && path_s < makespan_s - 0.01 * heat.softness_s && !rng.next_u32().is_multiple_of(4) {
            return false;
        }
        for _ in 0..TRIES {
            self.steps += STEPS_TO_DRAW;
            // One draw serves the whole move.
            let mut bits = rng.next_u64();
            let mut below = |count: u64| {
                let product = u128::from(bits) * u128::from(count);
                bits = product as u64;
                (product >> 64) as usize
            };
            let lane = match below(TO_BUSY_LANE) {
                0 => self.state.nodes[below(self.state.order.len() as u64)].lane,
                _ => below(self.lanes.len() as u64) as u32,
            };
            let (ours, their_units) = (self.block(task, UNITS[below(8)]), UNITS[below(8)]);
            let allowance = -heat.temperature * log2((below(1 << 16) + 1) as f64 / 65536.0);
            if lane == home {
                let mut both = self.block(ours.next, their_units);
                if both.len == 0 {
                    continue;
                }
                ours.tasks().iter().for_each(|&task| both.push(task));
                let limit = charge(self.present_path(both.tasks(), home)) + allowance;
                if charge(self.path_through(both.tasks(), home, both.next)) <= limit {
                    self.take(both.tasks(), home, both.next);
                    return true;
                }
                continue;
            }
            let theirs = self
                .block(self.lanes[lane as usize].front, if below(ONE_WAY) == 0 { 0 } else { their_units });
            let our_path_s = later(path_s, self.present_path(&ours.tasks()[1..], home));
            let mut limit = charge(our_path_s) + charge(self.present_path(theirs.tasks(), lane)) + allowance;
            if heat.price > 0.0 {
                let more_s =
                    self.more_traffic(&ours, lane, &theirs) + self.more_traffic(&theirs, home, &ours);
                limit -= heat.price * more_s * per_s;
            }
            let least_s =
                [self.least_path(&theirs, home, ours.next), self.least_path(&ours, lane, theirs.next)];
            let least_here = charge(least_s[0]);
            // Charges have a ceiling, so they alone would not keep a task on its candidates.
            if least_here + charge(least_s[1]) > limit || least_s.contains(&f64::INFINITY) {
                continue;
            }
            let there = charge(self.path_through(ours.tasks(), lane, theirs.next));
            if there + least_here <= limit
                && there + charge(self.path_through(theirs.tasks(), home, ours.next)) <= limit
            {
                self.take(ours.tasks(), lane, theirs.next);
                self.take(theirs.tasks(), home, ours.next);
                return true;
            }
        }
        false
    }
}
