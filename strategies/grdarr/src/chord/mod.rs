//! Chord (Stoica et al., 2001), with Zave's corrections to its upkeep (2017).
//!
//! The ring always has 2^64 positions; a smaller one is scaled up to that. Nodes are numbered in order of
//! position, and each is alive or not. A node acts on its own tables and on what it hears from the nodes
//! that it contacts, which includes that one is dead.

mod pending;
mod repair;
mod rows;
#[cfg(test)]
mod tests;
mod upkeep;

use std::collections::BTreeSet;

use pending::Repairs;
use rows::Rows;

/// A ring whose nodes can fail and join again.
#[derive(Clone, Debug)]
pub(crate) struct Ring {
    positions: Vec<u64>,
    is_alive: Vec<bool>,
    predecessors: Vec<Option<u32>>,
    /// Nearest first.
    successors: Rows,
    /// Entry j is the first node at or after this one plus [`reach`]`(j)`, so the longest finger is first.
    /// Rows stop at the first entry that is too short to pass any position, as all further ones equal it.
    fingers: Rows,
    repairs: Repairs,
    messages: u64,
}

/// What a lookup does next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// It moves to this node.
    Hop(usize),
    /// It tries this node, which is dead.
    TimeOut(usize),
}

/// Where a lookup ended. With stale tables, these may be the wrong nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Route {
    /// The last node before the key.
    pub predecessor: usize,
    /// The first node at or after the key.
    pub owner: usize,
}

/// How far ahead of its node the finger of this level starts.
fn reach(level: usize) -> u64 {
    1 << (63 - level)
}

impl Ring {
    /// A ring in which every table is right. `positions` are sorted and distinct.
    pub fn settled(positions: Vec<u64>, successor_count: usize, is_alive: impl Fn(usize) -> bool) -> Self {
        let count = positions.len();
        let is_alive: Vec<_> = (0..count).map(is_alive).collect();
        let live: Vec<_> = (0..count as u32).filter(|&node| is_alive[node as usize]).collect();
        let gaps = (0..count).map(|node| positions[(node + 1) % count].wrapping_sub(positions[node]));
        let levels = gaps.filter(|&gap| gap > 0).min().map_or(0, |gap| gap.leading_zeros() as usize + 1);
        let mut predecessors = vec![None; count];
        let (mut successors, mut fingers) = (Rows::new(count, successor_count), Rows::new(count, levels));
        let at = |rank: usize| live[rank % live.len()];
        // Fingers of one level move round the ring as their nodes do, so each search goes on from the last.
        let mut finger_ranks = vec![0; levels];
        for (rank, node) in live.iter().map(|&node| node as usize).enumerate() {
            predecessors[node] = (live.len() > 1).then(|| at(rank + live.len() - 1));
            successors[node].iter_mut().zip(1..live.len()).for_each(|(next, ahead)| *next = at(rank + ahead));
            let distance = |rank| positions[at(rank) as usize].wrapping_sub(positions[node]);
            for (level, far) in finger_ranks.iter_mut().enumerate() {
                let end = rank + live.len();
                *far = ((*far).max(rank + 1)..end).find(|&far| distance(far) >= reach(level)).unwrap_or(end);
                fingers[node][level] = at(*far);
            }
        }
        let mut repairs = Repairs::new(BTreeSet::from_iter(live), count);
        (0..count).for_each(|node| repairs.count_fingers(node, &fingers[node]));
        Self { positions, is_alive, predecessors, successors, fingers, repairs, messages: 0 }
    }

    /// The messages spent on joins and repairs.
    pub fn messages(&self) -> u64 {
        self.messages
    }

    pub fn position(&self, node: usize) -> u64 {
        self.positions[node]
    }

    pub fn live_nodes(&self) -> Vec<usize> {
        (0..self.positions.len()).filter(|&node| self.is_alive[node]).collect()
    }

    /// The node that `node` takes to be the one before it.
    pub fn predecessor(&self, node: usize) -> Option<usize> {
        self.predecessors[node].map(|earlier| earlier as usize)
    }

    /// The nodes that `node` takes to be the next, nearest first.
    pub fn successors(&self, node: usize) -> Vec<usize> {
        self.successors[node].iter().map(|&next| next as usize).filter(|&next| next != node).collect()
    }

    /// Entries 1 to `bits` of the finger table of `node`, as Chord numbers them on a ring of 2^`bits` positions.
    pub fn finger_table(&self, node: usize, bits: usize) -> impl Iterator<Item = usize> {
        let fingers = &self.fingers[node];
        let entry =
            move |level| fingers.get(level).or(fingers.last()).map_or(node, |&finger| finger as usize);
        (0..bits).rev().map(entry)
    }

    /// Looks `key` up from the live node `from`, and tells `step` of each move.
    #[inline]
    pub fn route(&self, from: usize, key: u64, mut step: impl FnMut(Step)) -> Route {
        let mut node = from;
        let mut limit = key.wrapping_sub(self.positions[node]);
        if limit == 0 {
            return Route { predecessor: node, owner: node };
        }
        while let Some((distance, next)) = self.closest_preceding(node, limit) {
            if self.is_alive[next] {
                step(Step::Hop(next));
                (node, limit) = (next, key.wrapping_sub(self.positions[next]));
            } else {
                step(Step::TimeOut(next));
                limit = distance;
            }
        }
        Route { predecessor: node, owner: self.first_live_from(node, key, step) }
    }

    /// The farthest node that `node` knows of less than `limit` ahead, with its distance.
    #[inline(always)]
    fn closest_preceding(&self, node: usize, limit: u64) -> Option<(u64, usize)> {
        let (successors, fingers) = (&self.successors[node], &self.fingers[node]);
        let preceding = |&other: &u32| {
            let distance = self.distance(node, other as usize);
            (0 < distance && distance < limit).then_some((distance, other as usize))
        };
        // The successors come first, so that both rows are being fetched before any branch can be mistaken.
        let successor = successors.iter().rev().find_map(preceding).unwrap_or_default();
        let finger =
            fingers.iter().skip(limit.leading_zeros() as usize).find_map(preceding).unwrap_or_default();
        Some(if finger.0 > successor.0 { finger } else { successor }).filter(|&(distance, _)| distance > 0)
    }

    /// The first live node at or after `key` that `node` can find, or else `node` itself.
    ///
    /// It tries its successors, then its fingers. From the first that answers it follows predecessors
    /// back, since a node may have joined that its tables lack.
    #[inline]
    fn first_live_from(&self, node: usize, key: u64, mut step: impl FnMut(Step)) -> usize {
        let (successors, fingers) = (&self.successors[node], &self.fingers[node]);
        let past_key = |other: usize| self.positions[other].wrapping_sub(key);
        let (mut owner, mut untried) = (node, 0);
        for other in successors.iter().chain(fingers.iter().rev()).map(|&other| other as usize) {
            if (untried..past_key(node)).contains(&past_key(other)) {
                if self.is_alive[other] {
                    owner = other;
                    step(Step::Hop(owner));
                    break;
                }
                step(Step::TimeOut(other));
                untried = past_key(other) + 1;
            }
        }
        while let Some(earlier) = self.predecessor(owner)
            && past_key(earlier) < past_key(owner)
            && self.is_alive[earlier]
        {
            owner = earlier;
            step(Step::Hop(owner));
        }
        owner
    }

    fn first_successor(&self, node: usize) -> Option<usize> {
        Some(self.successors[node][0] as usize).filter(|&next| next != node)
    }

    #[inline]
    fn distance(&self, from: usize, to: usize) -> u64 {
        self.positions[to].wrapping_sub(self.positions[from])
    }
}
