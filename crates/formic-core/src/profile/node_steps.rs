//! What each node has free over time, node by node, so that a search can leave most of them alone.

use std::ops::ControlFlow::Continue;

use super::{Profile, Slot, Steps};
use crate::collections::position_of_lowest;
use crate::model::{Demand, Share};
use crate::nodes::Nodes;
use crate::time::{earlier, later};
use crate::{Placement, Room};

#[derive(Clone, Debug)]
pub(super) struct NodeSteps {
    steps: Vec<Steps>,
    /// An upper bound on what is free now. A node's entry is renewed when a slot that has begun comes or goes on it.
    present: Nodes,
    bounds: Bounds,
    scratch: Vec<f64>,
}

/// What the last search has found out. It holds for any that asks for as much, for as long, and from no earlier.
#[derive(Clone, Debug)]
struct Bounds {
    share: Share,
    seconds: f64,
    from_s: f64,
    /// By node, a time before which no such slot can begin on it.
    starts_s: Vec<f64>,
}

impl Bounds {
    /// Whether a slot can begin on `node` at `time_s`. Its bound rises to the first time from then on that one can.
    #[inline(always)]
    fn is_free_at(&mut self, node: usize, time_s: f64, steps: &[Steps]) -> bool {
        let start_s = &mut self.starts_s[node];
        if *start_s <= time_s {
            let found_s = steps[node].earliest(self.share.times(1), time_s, self.seconds, |_| false);
            *start_s = found_s.unwrap_or(f64::INFINITY);
        }
        *start_s == time_s
    }
}

impl NodeSteps {
    pub fn new(idle: Nodes, now_s: f64) -> Self {
        let (count, steps) = (idle.len(), Steps::new(&Profile::new(idle.whole().times(1), now_s)));
        let bounds =
            Bounds { share: Share::ONE_CORE, seconds: 0.0, from_s: now_s, starts_s: vec![now_s; count] };
        Self { steps: vec![steps; count], present: idle, bounds, scratch: Vec::new() }
    }

    /// The nodes that `demand` would get for `seconds` from the present on, if they are enough.
    pub fn place_now(&mut self, demand: &Demand, now_s: f64, seconds: f64) -> Option<Placement> {
        let (mut picking, share) = (self.present.picking(demand), Nodes::units(demand).1);
        let is_known = self.knows(share, now_s, seconds);
        _ = self.present.with_room(share, |node| {
            let may_be_free = !is_known || self.bounds.starts_s[node] <= now_s;
            match may_be_free.then(|| least(&self.steps[node], now_s, seconds)) {
                Some(free) if free.holds(share) => picking.offer(node, free, false),
                _ => Continue(()),
            }
        });
        picking.finish()
    }

    fn knows(&self, share: Share, from_s: f64, seconds: f64) -> bool {
        share.holds(self.bounds.share) && from_s >= self.bounds.from_s && seconds >= self.bounds.seconds
    }

    /// The first time from `from_s` on, and `before_s`, at which enough nodes have their shares free for `seconds`.
    /// Where any cores will do, a node counts if it has one core free, so those nodes may still have too few.
    pub fn earliest(&mut self, demand: &Demand, from_s: f64, seconds: f64, before_s: f64) -> Option<f64> {
        let fewest = || (demand.room.cores as u32).div_ceil(self.present.whole().cores as u32).max(1);
        let (count, share) = demand.shares.unwrap_or_else(|| (fewest(), Share::ONE_CORE));
        if !self.knows(share, from_s, seconds) {
            self.bounds.starts_s.fill(from_s);
        }
        (self.bounds.share, self.bounds.seconds, self.bounds.from_s) = (share, seconds, from_s);
        let (rank, mut time_s) = (count as usize - 1, from_s);
        loop {
            time_s = Some(later(time_s, self.lowest_bound(rank)?)).filter(|&time_s| time_s < before_s)?;
            // Several nodes must be free together, so the search passes over times at which too few are.
            self.bounds.from_s = if count > 1 { time_s } else { from_s };
            let mut free =
                (0..self.steps.len()).filter(|&node| self.bounds.is_free_at(node, time_s, &self.steps));
            if free.nth(rank).is_some() {
                return Some(time_s);
            }
        }
    }

    fn lowest_bound(&mut self, rank: usize) -> Option<f64> {
        let starts_s = &self.bounds.starts_s;
        if rank == 0 {
            return position_of_lowest(starts_s).map(|node| starts_s[node]);
        }
        self.scratch.clone_from(starts_s);
        (rank < self.scratch.len()).then(|| *self.scratch.select_nth_unstable_by(rank, f64::total_cmp).1)
    }

    /// Like [`place_now`](Self::place_now), at the time that [`earliest`](Self::earliest) has just given.
    pub fn place(&mut self, demand: &Demand, time_s: f64) -> Option<Placement> {
        let (mut picking, seconds) = (self.present.picking(demand), self.bounds.seconds);
        let mut free =
            (0..self.steps.len()).filter(|&node| self.bounds.is_free_at(node, time_s, &self.steps));
        _ = free.try_for_each(|node| picking.offer(node, least(&self.steps[node], time_s, seconds), false));
        picking.finish()
    }

    /// When what any node has free next changes after `time_s`; infinite if it never does.
    pub fn next_change(&self, time_s: f64) -> f64 {
        self.steps.iter().map(|steps| steps.next_change(time_s)).fold(f64::INFINITY, earlier)
    }

    pub fn reserve(&mut self, slot: &Slot, now_s: f64) {
        self.book(slot, now_s, |room| room);
    }

    pub fn cancel(&mut self, slot: &Slot, now_s: f64) {
        self.book(slot, now_s, |room| -room);
        // A gap that was not there before overlaps the slot.
        let Bounds { starts_s, seconds, .. } = &mut self.bounds;
        for node in slot.placement.nodes().map(|node| node as usize) {
            starts_s[node] = earlier(starts_s[node], (slot.from_s - *seconds).next_down());
        }
    }

    #[inline]
    fn book(&mut self, slot: &Slot, now_s: f64, taken: impl Fn(Room) -> Room) {
        let from_s = later(slot.from_s, now_s);
        for range in slot.placement.ranges() {
            for steps in &mut self.steps[range.indices()] {
                steps.forget_until(now_s);
                if from_s < slot.until_s {
                    steps.book(taken(range.share.times(1)), from_s, slot.until_s);
                }
            }
            if from_s == now_s {
                self.present.set(range.indices(), |node| least(&self.steps[node], now_s, 0.0));
            }
        }
    }

    pub fn clear(&mut self, now_s: f64) {
        self.present = self.present.vacated();
        self.steps.iter_mut().for_each(|steps| steps.reset(self.present.whole().times(1), now_s));
        self.bounds.starts_s.fill(now_s);
    }
}

/// What a node has free throughout, for `seconds` from `from_s` on.
fn least(node: &Steps, from_s: f64, seconds: f64) -> Share {
    let (first, others) = node.free_during(from_s, seconds);
    others.fold(Share::of(first, 1), |least, free| least.min(Share::of(free, 1)))
}
