//! What each node of a resource has free, in a tree that finds those with room.

use std::ops::{ControlFlow, Range};

use super::{NodeRange, PlacementRule};
use crate::model::{Energy, Share};
use crate::time::later;
use crate::{Grid, ResourceId};

/// A leaf of the tree covers this many nodes, which are quicker to scan than to descend into.
const BLOCK: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Nodes {
    pub(super) free: Vec<Share>,
    /// A bit for each node, set if it has a free core.
    open: Vec<u64>,
    /// The most of each dimension on such a node below. The root is at 1, and the blocks fill the second half.
    /// It is empty if no task asks for more than cores, since those bits then do as well.
    most: Vec<Share>,
    pub(super) whole: Share,
    pub(super) rule: PlacementRule,
    pub(super) sleep: Option<Sleep>,
}

/// Nothing happens when a node falls asleep: it follows from the time at which it is asked about.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sleep {
    after_s: f64,
    wake_s: f64,
    pub spells: Vec<Awake>,
}

/// A node's latest spell of being awake.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Awake {
    /// When it began to wake.
    pub from_s: f64,
    /// When it falls asleep; infinite while it is held.
    pub until_s: f64,
}

impl Awake {
    pub const NEVER: Self = Self { from_s: f64::NEG_INFINITY, until_s: f64::NEG_INFINITY };
}

impl Nodes {
    /// Idle nodes. If `energy` says that they sleep, they begin asleep.
    pub fn idle(grid: &Grid, resource: ResourceId, energy: Option<Energy>, rule: PlacementRule) -> Self {
        let (count, whole) = (grid.resource(resource).nodes as usize, grid.resource(resource).node());
        let sleep = energy.filter(Energy::sleeps).map(|Energy { sleep_after_s, wake_s, .. }| Sleep {
            after_s: sleep_after_s,
            wake_s,
            spells: vec![Awake::NEVER; count],
        });
        let leaves =
            if grid.all_take_cores_anywhere() { 0 } else { count.div_ceil(BLOCK).next_power_of_two() };
        let (open, most) = (vec![0; count.div_ceil(64)], vec![Share::default(); 2 * leaves]);
        let mut nodes = Self { free: vec![whole; count], open, most, whole, rule, sleep };
        nodes.refresh();
        nodes
    }

    /// The same nodes with nothing taken. Those that were held stay awake.
    pub fn vacated(&self) -> Self {
        let mut nodes = Self { free: vec![self.whole; self.free.len()], ..self.clone() };
        nodes.refresh();
        nodes
    }

    pub fn len(&self) -> usize {
        self.free.len()
    }

    /// What each has when it is idle.
    pub fn whole(&self) -> Share {
        self.whole
    }

    pub fn sleeps(&self) -> bool {
        self.sleep.is_some()
    }

    #[inline]
    pub(super) fn is_asleep(&self, node: usize, now_s: f64) -> bool {
        self.sleep.as_ref().is_some_and(|sleep| now_s >= sleep.spells[node].until_s)
    }

    /// When `node` is awake, if it is wanted at `now_s`.
    pub(super) fn awake_time(&self, node: usize, now_s: f64) -> f64 {
        let Some(sleep) = &self.sleep else { return now_s };
        later(
            now_s,
            if self.is_asleep(node, now_s) { now_s } else { sleep.spells[node].from_s } + sleep.wake_s,
        )
    }

    /// When a task can start that gets these nodes at `now_s`.
    #[inline]
    pub fn start_time(&self, ranges: &[NodeRange], now_s: f64) -> f64 {
        let nodes = ranges.iter().filter(|_| self.sleeps()).flat_map(NodeRange::indices);
        nodes.map(|node| self.awake_time(node, now_s)).fold(now_s, later)
    }

    #[inline]
    pub fn holds(&self, ranges: &[NodeRange]) -> bool {
        ranges.iter().all(|range| self.free[range.indices()].iter().all(|free| free.holds(range.share)))
    }

    /// Takes these shares at `now_s`, whether they are free or not, and wakes their nodes.
    pub fn take(&mut self, ranges: &[NodeRange], now_s: f64) {
        for range in ranges {
            for node in range.indices() {
                self.free[node] -= range.share;
                self.note_whether_open(node);
            }
            for spell in self.sleep.iter_mut().flat_map(|sleep| &mut sleep.spells[range.indices()]) {
                let from_s = if now_s >= spell.until_s { now_s } else { spell.from_s };
                *spell = Awake { from_s, until_s: f64::INFINITY };
            }
        }
        let in_tree = if self.most.is_empty() { &[] } else { ranges };
        for near in in_tree.chunk_by(|a, b| b.first as usize / BLOCK <= a.indices().end / BLOCK) {
            self.refresh_tree(near[0].first as usize..near[near.len() - 1].indices().end);
        }
    }

    pub fn give_back(&mut self, ranges: &[NodeRange], now_s: f64) {
        for (node, share) in ranges.iter().flat_map(|range| range.indices().map(|node| (node, range.share))) {
            self.free[node] += share;
            self.note_whether_open(node);
            let (free, mut at) = (self.free[node], self.most.len() / 2 + node / BLOCK);
            // Room only grows, so no other node need be looked at.
            while at > 0 && free.cores > 0 && self.most.get(at).is_some_and(|most| !most.holds(free)) {
                self.most[at] = self.most[at].max(free);
                at /= 2;
            }
            if let Some(sleep) = self.sleep.as_mut().filter(|_| free.cores == self.whole.cores) {
                // A node that is handed on in the same instant has not been idle at all.
                sleep.spells[node].until_s = later(now_s + sleep.after_s, now_s.next_up());
            }
        }
    }

    #[inline]
    fn note_whether_open(&mut self, node: usize) {
        let word = &mut self.open[node / 64];
        *word = *word & !(1 << (node % 64)) | u64::from(self.free[node].cores > 0) << (node % 64);
    }

    /// Sets what these `nodes` have free.
    pub fn set(&mut self, nodes: Range<usize>, free: impl Fn(usize) -> Share) {
        nodes.clone().for_each(|node| self.free[node] = free(node));
        self.refresh_some(nodes);
    }

    /// To be called once `free` has been written to.
    pub(super) fn refresh(&mut self) {
        self.refresh_some(0..self.len());
    }

    fn refresh_some(&mut self, nodes: Range<usize>) {
        nodes.clone().for_each(|node| self.note_whether_open(node));
        if !self.most.is_empty() {
            self.refresh_tree(nodes);
        }
    }

    fn refresh_tree(&mut self, nodes: Range<usize>) {
        let leaves = self.most.len() / 2;
        let (mut first, mut last) = (leaves + nodes.start / BLOCK, leaves + (nodes.end - 1) / BLOCK);
        let mut has_changed = false;
        for leaf in first..last + 1 {
            // What is left on a node without a core is of use to nobody, and would only mislead a search.
            let usable = self.free[self.block(leaf)]
                .iter()
                .map(|&free| if free.cores > 0 { free } else { Share::default() });
            let most = usable.fold(Share::default(), Share::max);
            has_changed |= std::mem::replace(&mut self.most[leaf], most) != most;
        }
        while has_changed && first > 1 {
            (first, last, has_changed) = (first / 2, last / 2, false);
            for parent in first..last + 1 {
                let most = self.most[2 * parent].max(self.most[2 * parent + 1]);
                has_changed |= std::mem::replace(&mut self.most[parent], most) != most;
            }
        }
    }

    #[inline]
    fn block(&self, leaf: usize) -> Range<usize> {
        let first = (leaf - self.most.len() / 2) * BLOCK;
        first..(first + BLOCK).min(self.free.len())
    }

    /// Visits the nodes that have `share` free, which has a core, from the lowest number up.
    #[inline]
    pub fn with_room(
        &self,
        share: Share,
        mut visit: impl FnMut(usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if self.most.is_empty() || share == Share::ONE_CORE {
            for (index, mut word) in self.open.iter().copied().enumerate() {
                while word != 0 {
                    let node = 64 * index + word.trailing_zeros() as usize;
                    word &= word - 1;
                    if self.free[node].holds(share) {
                        visit(node)?;
                    }
                }
            }
            return ControlFlow::Continue(());
        }
        let (leaves, mut at) = (self.most.len() / 2, 1);
        loop {
            if self.most[at].holds(share) {
                if at < leaves {
                    at *= 2;
                    continue;
                }
                self.block(at).filter(|&node| self.free[node].holds(share)).try_for_each(&mut visit)?;
            }
            at = (at + 1) >> (at + 1).trailing_zeros();
            if at == 1 {
                return ControlFlow::Continue(());
            }
        }
    }
}
