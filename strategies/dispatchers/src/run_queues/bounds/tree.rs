//! The resources of each class as a wide tree, in which a node has the best of each field below it.

use formic_core::collections::{earlier, later};
use formic_core::prelude::*;

/// The nodes that are measured in one go.
pub(super) const LANES: usize = 16;
pub(super) type Lanes = [f64; LANES];

/// In a tree of up to so many resources, the top block keeps the times that it began with. They are bounds too, and
/// measuring a few more leaves is quicker than keeping them up.
pub(super) const SMALL_TREE: usize = LANES * LANES;

/// A block's number times [`LANES`], plus a lane.
type Node = u32;
const NO_NODE: Node = Node::MAX;

/// What is known of one resource. Assignments and overruns can only put these times off, so they stay bounds.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Times {
    /// When the room is next free, after all that is assigned and arrives by `link_free_s`.
    pub core_free_s: f64,
    /// The same for a task that overtakes all those in transit. It is never the later of the two.
    pub overtaking_s: f64,
    /// Nothing waits for an ideal link, so there it may be the end of any transfer.
    pub link_free_s: f64,
}

impl Times {
    pub const NEVER: Self =
        Self { core_free_s: f64::INFINITY, overtaking_s: f64::INFINITY, link_free_s: f64::INFINITY };

    /// The time before which a task that is ready at `ready_s` gets no room.
    #[inline(always)]
    pub fn cores_for(self, ready_s: f64) -> f64 {
        if ready_s < self.link_free_s { self.overtaking_s } else { self.core_free_s }
    }
}

/// Sibling nodes, field by field and in the order of their `first` resources. Unused lanes are never free.
#[repr(C, align(64))]
pub(super) struct Block {
    core_free_s: Lanes,
    overtaking_s: Lanes,
    link_free_s: Lanes,
    pub latency_s: Lanes,
    pub bandwidth_mbps: Lanes,
    pub mips: Lanes,
    /// The earliest declared resource below each node, which wins ties.
    pub first: [ResourceId; LANES],
    /// The block below each node.
    pub children: [u32; LANES],
    parent: Node,
    pub len: usize,
    /// Whether its nodes are single resources.
    pub is_leaf: bool,
    /// In the top block of a small tree, the lane with the resource that suits a typical task best.
    pub favourite: Option<u8>,
    /// Whether the node above follows its times.
    is_summed_up: bool,
}

impl Block {
    #[inline(always)]
    pub fn times(&self, lane: usize) -> Times {
        Times {
            core_free_s: self.core_free_s[lane],
            overtaking_s: self.overtaking_s[lane],
            link_free_s: self.link_free_s[lane],
        }
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, times: Times) {
        self.core_free_s[lane] = times.core_free_s;
        self.overtaking_s[lane] = times.overtaking_s;
        self.link_free_s[lane] = times.link_free_s;
    }

    /// The times of its parent. No task is ready before `now_s`, so none overtakes what has arrived by then.
    #[inline(always)]
    fn summary(&self, now_s: f64) -> Times {
        let ready_s = if self.is_leaf { now_s } else { f64::NEG_INFINITY };
        Times {
            core_free_s: lowest(&self.core_free_s),
            overtaking_s: lowest(&lanes(|lane| self.times(lane).cores_for(ready_s))),
            link_free_s: lowest(&self.link_free_s),
        }
    }
}

#[inline(always)]
pub(super) fn lanes(value: impl Fn(usize) -> f64) -> Lanes {
    let mut values = [0.0; LANES];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

/// Folding by halves, not from left to right, lets this vectorize.
#[inline(always)]
pub(super) fn lowest(values: &Lanes) -> f64 {
    let mut values = *values;
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            values[lane] = earlier(values[lane], values[lane + half]);
        }
    }
    values[0]
}

/// The top block of one class, and the number of resources below it.
#[derive(Clone, Copy)]
pub(super) struct Root {
    pub block: usize,
    pub len: usize,
    /// The least latency and the most bandwidth of any.
    pub best_link: Link,
}

/// The trees for tasks that hold at least `need`.
pub(super) struct Trees {
    pub need: Room,
    pub blocks: Vec<Block>,
    /// By class, once it has been searched.
    pub roots: Vec<Option<Root>>,
    leaves: PerResource<Node>,
}

impl Trees {
    pub fn new(need: Room, grid: &Grid) -> Self {
        let leaves = PerResource::new(grid, |_| NO_NODE);
        Self { need, blocks: Vec::new(), roots: vec![None; grid.class_count()], leaves }
    }

    /// Adds a tree of `members`, of which nothing is known yet. Those that are alike in both `costs` lie together.
    pub fn add(
        &mut self,
        members: &mut [ResourceId],
        costs: &impl Fn(Resource) -> [f64; 2],
        grid: &Grid,
    ) -> Root {
        arrange(members, &|resource| costs(grid.resource(resource)));
        let block = self.add_block(members, grid);
        if members.len() > SMALL_TREE {
            self.blocks[block + 1..].iter_mut().for_each(|below| below.is_summed_up = true);
        } else {
            let best = members.iter().min_by_key(|&&id| (Score(costs(grid.resource(id)).iter().sum()), id));
            self.blocks[block].favourite =
                best.and_then(|&best| self.lane_of(best, block)).map(|lane| lane as u8);
        }
        Root { block, len: members.len(), best_link: best_link(members, grid) }
    }

    fn add_block(&mut self, members: &[ResourceId], grid: &Grid) -> usize {
        let mut parts = Vec::from_iter(members.chunks(part_size(members.len())));
        parts.sort_by_cached_key(|part| part.iter().min());
        let (at, never) = (self.blocks.len(), [f64::INFINITY; LANES]);
        let is_leaf = members.len() <= LANES;
        self.blocks.push(Block {
            core_free_s: never,
            overtaking_s: never,
            link_free_s: never,
            latency_s: [0.0; LANES],
            bandwidth_mbps: [1.0; LANES],
            mips: [1.0; LANES],
            first: [ResourceId::new(NO_NODE as usize); LANES],
            children: [0; LANES],
            parent: NO_NODE,
            len: parts.len(),
            is_leaf,
            favourite: None,
            is_summed_up: false,
        });
        for (lane, part) in parts.into_iter().enumerate() {
            let node = (at * LANES + lane) as Node;
            if is_leaf {
                self.leaves[part[0]] = node;
            } else {
                let child = self.add_block(part, grid);
                (self.blocks[child].parent, self.blocks[at].children[lane]) = (node, child as u32);
            }
            let (block, link) = (&mut self.blocks[at], best_link(part, grid));
            block.set(lane, Times::default());
            (block.latency_s[lane], block.bandwidth_mbps[lane]) = (link.latency_s, link.bandwidth_mbps);
            block.mips[lane] = part.iter().map(|&id| grid.resource(id).mips).fold(0.0, later);
            block.first[lane] = part.iter().fold(part[0], |first, &other| first.min(other));
        }
        at
    }

    #[inline]
    pub fn times(&self, resource: ResourceId) -> Times {
        let (block, lane) = split(self.leaves[resource]);
        self.blocks.get(block).map_or_else(Times::default, |block| block.times(lane))
    }

    /// Changes the times of `resource`, if it is in a tree, and of the nodes above it.
    #[inline(always)]
    pub fn change(&mut self, resource: ResourceId, now_s: f64, change: impl FnOnce(&mut Times)) {
        let (node, mut times) = (self.leaves[resource], self.times(resource));
        if node != NO_NODE {
            change(&mut times);
            times.core_free_s = later(times.core_free_s, times.overtaking_s);
            let (at, lane) = split(node);
            self.blocks[at].set(lane, times);
            if self.blocks[at].is_summed_up {
                sum_up(&mut self.blocks, at, now_s);
            }
        }
    }

    /// The lane of `block` below which `resource` lies.
    #[inline]
    pub fn lane_of(&self, resource: ResourceId, block: usize) -> Option<usize> {
        let mut node = self.leaves[resource];
        // A block is added before those below it.
        while node != NO_NODE && split(node).0 > block {
            node = self.blocks[split(node).0].parent;
        }
        (split(node).0 == block).then_some(split(node).1)
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn sum_up(blocks: &mut [Block], mut at: usize, now_s: f64) {
    while blocks[at].is_summed_up {
        let ((parent, lane), times) = (split(blocks[at].parent), blocks[at].summary(now_s));
        blocks[parent].set(lane, times);
        at = parent;
    }
}

fn best_link(members: &[ResourceId], grid: &Grid) -> Link {
    let mut best = grid.resource(members[0]).link();
    for link in members.iter().map(|&member| grid.resource(member).link()) {
        best.latency_s = earlier(best.latency_s, link.latency_s);
        best.bandwidth_mbps = later(best.bandwidth_mbps, link.bandwidth_mbps);
    }
    best
}

#[inline(always)]
fn split(node: Node) -> (usize, usize) {
    (node as usize / LANES, node as usize % LANES)
}

/// The number of resources below each full node of a block that has `len` in all.
fn part_size(len: usize) -> usize {
    LANES.pow((len.max(2) - 1).ilog(LANES))
}

/// Halves `members` by whichever cost varies more, and so on, always between two nodes.
fn arrange(members: &mut [ResourceId], costs: &impl Fn(ResourceId) -> [f64; 2]) {
    if members.len() <= LANES {
        return;
    }
    let spread = |which: usize| {
        let all = || members.iter().map(|&resource| costs(resource)[which]);
        all().fold(0.0, later) - all().fold(f64::INFINITY, earlier)
    };
    let (which, size) = (usize::from(spread(1) > spread(0)), part_size(members.len()));
    members.sort_by_cached_key(|&resource| {
        let costs = costs(resource);
        (Score(costs[which]), Score(costs[1 - which]), resource)
    });
    let (low, high) = members.split_at_mut(members.len().div_ceil(size) / 2 * size);
    arrange(low, costs);
    arrange(high, costs);
}
