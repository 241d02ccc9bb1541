//! Finding the lowest bounds in a tree, without a look below the nodes that are already too late.

use formic_core::collections::later;
use formic_core::prelude::*;

use super::ranked::Ranked;
use super::tree::{Block, LANES, Lanes, Root, Trees, lanes, lowest};
use crate::run_queues::query::Query;

/// The search is compiled for three kinds of task, since the first two need half the instructions. One has nothing to
/// transfer; one has input alone, which takes its turn on every link. Neither has a row of run times.
const DIRECT: u8 = 0;
const IN_TURN: u8 = 1;
const ANY: u8 = 2;

/// One search for the candidates whose bounds are at least `floor` and less than `limit`.
pub(super) struct Search<'a> {
    pub trees: &'a Trees,
    pub query: &'a Query<'a>,
    pub moment: Moment,
    /// The work that counts toward that moment.
    pub work_mi: f64,
    /// The tree's [`best_link`](Root::best_link), which also has the rule by which links carry transfers.
    pub rule: &'a Link,
    /// Where the data of each parent lies, with the link there and its size.
    pub data: &'a [(ResourceId, Link, f64)],
    /// `None` if all in the tree are candidates.
    pub candidates: Option<&'a Candidates>,
    pub floor: Ranked,
    pub limit: Ranked,
    /// Takes all that are found. Without it, `limit` falls to the lowest.
    pub all: Option<&'a mut Vec<Ranked>>,
    /// By block, the number of the last task that was slow to measure there, and its bounds. They serve its
    /// further searches, since trying a candidate only raises them.
    pub measured: &'a mut [(u64, Lanes)],
    pub number: u64,
    /// Takes the resources on the way that are down.
    pub down: &'a mut Vec<ResourceId>,
}

/// Looks through the block numbered `at`.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1"))]
fn descend<const KIND: u8>(search: &mut Search, at: usize) {
    let blocks = &search.trees.blocks[..];
    let block = &blocks[at];
    if block.is_leaf {
        return search.read_leaf::<KIND>(block, at);
    }
    let times = search.bounds::<KIND>(block, at, false);
    // The most promising node goes first, so that the limit soon rules out the others.
    let mut lane = match block.favourite {
        // Known beforehand, it can be measured while its parent still is.
        Some(lane) => usize::from(lane) % LANES,
        None => first_lane(lanes_up_to(&times, lowest(&times))),
    };
    let mut left = u64::MAX;
    loop {
        if Ranked::new(times[lane], block.first[lane]) < search.limit {
            match block.children[lane] as usize {
                child if blocks[child].is_leaf => search.read_leaf::<KIND>(&blocks[child], child),
                child => descend::<KIND>(search, child),
            }
        }
        left &= !bit(lane) & lanes_up_to(&times, search.limit.time_s());
        if left == 0 {
            return;
        }
        lane = first_lane(left);
    }
}

/// Bit 0 is left out, or the compiler would treat its lane apart from the others.
#[inline(always)]
fn bit(lane: usize) -> u64 {
    2 << lane
}

#[inline(always)]
fn first_lane(bits: u64) -> usize {
    (bits >> 1).trailing_zeros() as usize % LANES
}

#[inline(always)]
fn lanes_up_to(times: &Lanes, limit_s: f64) -> u64 {
    let mut bits = 0;
    for (lane, &time_s) in times.iter().enumerate() {
        bits |= u64::from(time_s <= limit_s).wrapping_neg() & bit(lane);
    }
    bits
}

impl Search<'_> {
    #[inline(always)]
    pub fn run(&mut self, root: &Root) {
        let is_plain = !self.query.has_data && self.query.run_times.is_none();
        if is_plain && self.query.input_mb == 0.0 {
            descend::<DIRECT>(self, root.block)
        } else if is_plain && !self.rule.is_ideal && self.rule.transfer_time(self.query.input_mb) > 0.0 {
            descend::<IN_TURN>(self, root.block)
        } else {
            descend::<ANY>(self, root.block)
        }
    }

    #[inline(always)]
    fn read_leaf<const KIND: u8>(&mut self, block: &Block, at: usize) {
        let times = self.bounds::<KIND>(block, at, true);
        let lowest_s = lowest(&times);
        if lowest_s > self.limit.time_s() {
            return;
        }
        let found = Ranked::new(lowest_s, block.first[first_lane(lanes_up_to(&times, lowest_s))]);
        if self.all.is_none() && found >= self.floor && self.is_candidate(found.resource()) {
            self.limit = self.limit.min(found);
        } else {
            self.read_each(block, times, lanes_up_to(&times, self.limit.time_s()));
        }
    }

    #[inline(never)]
    fn read_each(&mut self, block: &Block, times: Lanes, mut left: u64) {
        while left != 0 {
            let (lane, resource) = (first_lane(left), block.first[first_lane(left)]);
            let found = Ranked::new(times[lane], resource);
            left &= !bit(lane);
            if !(self.floor..self.limit).contains(&found) {
                continue;
            } else if !self.is_candidate(resource) {
                self.down.extend((!self.query.view.is_up(resource)).then_some(resource));
            } else if let Some(all) = &mut self.all {
                all.push(found);
            } else {
                self.limit = found;
            }
        }
    }

    #[inline(always)]
    fn is_candidate(&self, resource: ResourceId) -> bool {
        let Some(candidates) = self.candidates else { return true };
        candidates.has(resource)
    }

    #[inline(always)]
    fn bounds<const KIND: u8>(&mut self, block: &Block, at: usize, is_leaf: bool) -> Lanes {
        if KIND != ANY {
            return self.measure::<KIND>(block, at, is_leaf);
        } else if self.measured[at].0 != self.number {
            self.measured[at] = (self.number, self.measure::<KIND>(block, at, is_leaf));
        }
        self.measured[at].1
    }

    /// The bound of each node. It takes the steps of a forecast, and rounding keeps their order, so that the
    /// bound of a resource is mostly its very forecast, and a tie needs no closer look.
    #[inline(always)]
    fn measure<const KIND: u8>(&self, block: &Block, at: usize, is_leaf: bool) -> Lanes {
        let Query { input_mb, now_s, run_times, .. } = *self.query;
        // Below a node, some link may be busy for any length of time.
        let overtaking = |lane: usize, ready_s: f64| {
            let times = block.times(lane);
            later(ready_s, if is_leaf { times.cores_for(ready_s) } else { times.overtaking_s })
        };
        let in_turn = |lane: usize, transfer_s: f64| {
            let times = block.times(lane);
            later(later(now_s, times.link_free_s) + transfer_s, times.core_free_s)
        };
        let starts_s = match KIND {
            DIRECT => lanes(|lane| overtaking(lane, now_s)),
            IN_TURN => lanes(|lane| {
                in_turn(lane, block.latency_s[lane] + self.link(block, lane).sending_time(input_mb))
            }),
            _ => {
                let transfers_s = self.transfer_times(block, at);
                let skipping = lanes(|lane| overtaking(lane, now_s + transfers_s[lane]));
                match self.rule.is_ideal {
                    true => skipping,
                    false => {
                        let waiting = lanes(|lane| in_turn(lane, transfers_s[lane]));
                        lanes(|lane| if transfers_s[lane] > 0.0 { waiting[lane] } else { skipping[lane] })
                    }
                }
            }
        };
        match run_times.filter(|_| KIND == ANY) {
            None => lanes(|lane| starts_s[lane] + self.work_mi / block.mips[lane]),
            Some(row) if is_leaf && self.moment == Moment::Finish => {
                lanes(|lane| starts_s[lane] + row.get(block.first[lane].index()).unwrap_or(&0.0))
            }
            Some(_) => starts_s,
        }
    }

    #[inline(always)]
    fn transfer_times(&self, block: &Block, at: usize) -> Lanes {
        let Query { task, input_mb, has_data, view, .. } = *self.query;
        let mut all_s = [0.0; LANES];
        if input_mb > 0.0 {
            all_s = lanes(|lane| self.link(block, lane).transfer_time(input_mb));
        }
        if has_data && !view.has_routes() {
            for &(from, sender, data_mb) in self.data {
                let own = self.trees.lane_of(from, at).unwrap_or(LANES) as f64;
                let edges_s = lanes(|lane| self.link(block, lane).route_from(&sender).transfer_time(data_mb));
                let edge_s = |lane: usize| if lane as f64 == own { 0.0 } else { edges_s[lane] };
                all_s = lanes(|lane| self.rule.together(all_s[lane], edge_s(lane)));
            }
        } else if has_data && block.is_leaf {
            (0..block.len).for_each(|lane| all_s[lane] = view.transfer_time(task, block.first[lane]));
        }
        all_s
    }

    #[inline(always)]
    fn link(&self, block: &Block, lane: usize) -> Link {
        let mut link = *self.rule;
        (link.latency_s, link.bandwidth_mbps) = (block.latency_s[lane], block.bandwidth_mbps[lane]);
        link
    }
}
