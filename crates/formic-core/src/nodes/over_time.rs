//! What each node has free over time.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use super::{NodeRange, Nodes, Placement, Wanted};
use crate::time::later;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NodeProfile {
    /// Before any of the changes.
    pub free: Nodes,
    /// By time, and at one time the ends of bookings before the beginnings of others.
    changes: VecDeque<Change>,
    beginnings: usize,
    /// A booking that should have ended before this is expected to end now.
    pub present_s: f64,
}

#[derive(Clone, Debug, PartialEq)]
struct Change {
    at_s: f64,
    begins: bool,
    ranges: Arc<[NodeRange]>,
}

impl Change {
    #[inline]
    fn apply(&self, nodes: &mut Nodes, present_s: f64) {
        let at_s = later(self.at_s, present_s);
        if self.begins { nodes.take(&self.ranges, at_s) } else { nodes.give_back(&self.ranges, at_s) }
    }
}

impl NodeProfile {
    pub fn new(free: Nodes) -> Self {
        Self { free, changes: VecDeque::new(), beginnings: 0, present_s: 0.0 }
    }

    /// Books the nodes of `placement`. One that `has_begun` takes them at once.
    pub fn book(&mut self, placement: &Placement, from_s: f64, until_s: f64, has_begun: bool) {
        let Some(ranges) = &placement.ranges else { return };
        if has_begun {
            self.free.take(ranges, from_s);
        } else {
            self.insert(from_s, true, ranges);
        }
        self.insert(until_s, false, ranges);
    }

    fn insert(&mut self, at_s: f64, begins: bool, ranges: &Arc<[NodeRange]>) {
        let position = self.changes.partition_point(|change| (change.at_s, change.begins) <= (at_s, begins));
        self.changes.insert(position, Change { at_s, begins, ranges: ranges.clone() });
        self.beginnings += usize::from(begins);
    }

    /// Takes back a booking at `now_s`, unless it is over and forgotten.
    pub fn release(&mut self, placement: &Placement, from_s: f64, until_s: f64, now_s: f64) {
        let Some(ranges) = &placement.ranges else { return };
        if self.remove(until_s, false, ranges) && !self.remove(from_s, true, ranges) {
            self.free.give_back(ranges, now_s);
        }
    }

    fn remove(&mut self, at_s: f64, begins: bool, ranges: &Arc<[NodeRange]>) -> bool {
        let first = self.changes.partition_point(|change| (change.at_s, change.begins) < (at_s, begins));
        let mut tied =
            self.changes.range(first..).take_while(|change| (change.at_s, change.begins) == (at_s, begins));
        let found =
            tied.position(|change| change.ranges == *ranges).and_then(|at| self.changes.remove(first + at));
        self.beginnings -= usize::from(begins && found.is_some());
        found.is_some()
    }

    /// Folds in the changes up to `time_s`.
    pub fn forget_until(&mut self, time_s: f64) {
        while let Some(change) = self.changes.pop_front_if(|change| change.at_s <= time_s) {
            change.apply(&mut self.free, self.present_s);
            self.beginnings -= usize::from(change.begins);
        }
    }

    /// The first time at which nodes have room for `seconds`, with them, and with what all nodes have free then.
    /// `in_all` gives the first time from its argument on at which the resource as a whole has room for so long.
    pub fn first_gap(
        &self,
        wanted: Wanted,
        seconds: f64,
        in_all: impl Fn(f64) -> f64,
    ) -> Option<(f64, Placement, Cow<'_, Nodes>)> {
        let (mut free, mut next, mut time_s) = (Cow::Borrowed(&self.free), 0, in_all(0.0));
        while time_s < f64::INFINITY {
            while let Some(change) = self.changes.get(next).filter(|change| change.at_s <= time_s) {
                change.apply(free.to_mut(), self.present_s);
                next += 1;
            }
            let fits = match wanted {
                Wanted::Any(demand) => free.admit(demand),
                Wanted::Named(placement) => free.holds(placement.ranges()),
            };
            if fits && let Some(placement) = self.least(&free, next, time_s + seconds).find(wanted, time_s) {
                let gap_s = if self.beginnings > 0 { in_all(time_s) } else { time_s };
                if gap_s <= time_s {
                    return Some((time_s, placement, free));
                }
                time_s = gap_s;
                continue;
            }
            time_s = self.changes.range(next..).find(|change| !change.begins)?.at_s;
        }
        None
    }

    /// What each node has free throughout, if it has `free` before the change `next`.
    fn least<'a>(&self, free: &'a Nodes, next: usize, until_s: f64) -> Cow<'a, Nodes> {
        let changes = self.changes.range(next..).take_while(|change| change.at_s < until_s);
        if self.beginnings == 0 || !changes.clone().any(|change| change.begins) {
            return Cow::Borrowed(free);
        }
        let (mut least, mut present) = (free.clone(), free.free.clone());
        for (change, range) in
            changes.flat_map(|change| change.ranges.iter().map(move |range| (change, range)))
        {
            for node in range.indices() {
                present[node] =
                    if change.begins { present[node] - range.share } else { present[node] + range.share };
                least.free[node] = least.free[node].min(present[node]);
            }
        }
        least.refresh();
        Cow::Owned(least)
    }
}
