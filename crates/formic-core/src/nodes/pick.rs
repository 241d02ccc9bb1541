//! Choosing a task's nodes.

use std::cmp::Reverse;
use std::ops::ControlFlow::{self, Break, Continue};

use super::{NodeRange, Nodes, Placement, PlacementRule};
use crate::Room;
use crate::collections::Score;
use crate::model::{Demand, Share};

/// Any nodes that meet a demand, or the very ones that a strategy has named.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    Any(&'a Demand),
    Named(&'a Placement),
}

impl Wanted<'_> {
    #[inline]
    pub fn room(self) -> Room {
        match self {
            Self::Any(demand) => demand.room,
            Self::Named(placement) => placement.room,
        }
    }
}

/// A choice by a [`PlacementRule`], among the nodes that are offered to it.
pub(crate) struct Picking<'a> {
    demand: &'a Demand,
    rule: PlacementRule,
    whole: Share,
    /// Nodes or, where any will do, cores.
    lacking: i64,
    ranges: Vec<NodeRange>,
    /// Where fullness counts: that of each node, whether it is asleep, its number and its free cores.
    ranked: Vec<(Score, bool, u32, i32)>,
}

impl Picking<'_> {
    /// Takes note of a node that has room, and says whether those so far will do.
    #[inline(always)]
    pub fn offer(&mut self, node: usize, free: Share, is_asleep: bool) -> ControlFlow<()> {
        let sign = match self.rule {
            PlacementRule::First => return self.take(node as u32, free.cores),
            PlacementRule::Tightest => 1.0,
            PlacementRule::Emptiest => -1.0,
        };
        let emptiness = free.times(1).mean_share(self.whole.times(1));
        self.ranked.push((Score(sign * emptiness), is_asleep, node as u32, free.cores));
        Continue(())
    }

    #[inline(always)]
    fn take(&mut self, node: u32, free_cores: i32) -> ControlFlow<()> {
        let cores = i64::from(free_cores).min(self.lacking);
        let (share, units) = match self.demand.shares {
            Some((_, share)) => (share, 1),
            None => (Share { cores: cores as i32, ..Share::ONE_CORE }, cores),
        };
        NodeRange::push(&mut self.ranges, node, share);
        self.lacking -= units;
        if self.lacking == 0 { Break(()) } else { Continue(()) }
    }

    /// The chosen nodes, if enough were offered. Under `First` none are ranked, since they were taken as they came.
    pub fn finish(mut self) -> Option<Placement> {
        let mut ranked = std::mem::take(&mut self.ranked);
        if (self.lacking as usize) < ranked.len() {
            ranked.select_nth_unstable(self.lacking as usize);
            ranked.truncate(self.lacking as usize);
        }
        ranked.sort_unstable();
        _ = ranked.into_iter().try_for_each(|(.., node, cores)| self.take(node, cores));
        (self.lacking == 0).then(|| {
            self.ranges.sort_unstable_by_key(|range| range.first);
            Placement { room: self.demand.room, ranges: Some(self.ranges.into()) }
        })
    }
}

impl Nodes {
    /// The nodes that a task would get at `now_s`, if enough have room.
    #[inline]
    pub fn find(&self, wanted: Wanted, now_s: f64) -> Option<Placement> {
        match wanted {
            Wanted::Any(demand) => self.pick(demand, now_s),
            Wanted::Named(placement) => self.holds(placement.ranges()).then(|| placement.clone()),
        }
    }

    /// Whether [`find`](Self::find) would succeed.
    #[inline]
    pub fn admit(&self, demand: &Demand) -> bool {
        let (mut lacking, share) = Self::units(demand);
        let count = |node: usize| {
            lacking -= if demand.shares.is_some() { 1 } else { self.free[node].cores.into() };
            if lacking <= 0 { Break(()) } else { Continue(()) }
        };
        self.with_room(share, count).is_break()
    }

    /// How many nodes or, where any will do, cores a demand needs; and the least that a node must have free.
    #[inline]
    pub fn units(demand: &Demand) -> (i64, Share) {
        demand.shares.map_or((demand.room.cores, Share::ONE_CORE), |(nodes, share)| (nodes.into(), share))
    }

    /// A choice for `demand` among nodes like these, by their rule.
    #[inline]
    pub fn picking<'a>(&self, demand: &'a Demand) -> Picking<'a> {
        let (lacking, ranges) = (Self::units(demand).0, Vec::with_capacity(32));
        Picking { demand, rule: self.rule, whole: self.whole, lacking, ranges, ranked: Vec::new() }
    }

    fn pick(&self, demand: &Demand, now_s: f64) -> Option<Placement> {
        let (mut picking, least) = (self.picking(demand), Self::units(demand).1);
        let mut offer = |node: usize| picking.offer(node, self.free[node], self.is_asleep(node, now_s));
        _ = match self.rule {
            PlacementRule::First if self.sleeps() => [false, true].into_iter().try_for_each(|asleep| {
                self.with_room(least, |node| {
                    if self.is_asleep(node, now_s) == asleep { offer(node) } else { Continue(()) }
                })
            }),
            _ => self.with_room(least, offer),
        };
        picking.finish()
    }

    /// What of these nodes `demand` can keep until the moment of `later`, and still leave `count` nodes there
    /// with the `reserved` share. `None` if there are not so many anyway.
    pub(super) fn beside(
        &self,
        demand: &Demand,
        later: &Self,
        (count, reserved): (u32, Share),
    ) -> Option<Self> {
        let mut kept = self.clone();
        kept.free.iter_mut().zip(&later.free).for_each(|(now, &then)| *now = now.min(then));
        let beside = |kept: &Self, node: usize| kept.free[node].min(later.free[node] - reserved);
        let worth = |free: Share| demand.shares.map_or(free.cores, |(_, share)| free.holds(share).into());
        let mut eligible = Vec::new();
        _ = later.with_room(reserved, |node| {
            eligible.push((worth(kept.free[node]) - worth(beside(&kept, node)), Reverse(node)));
            Continue(())
        });
        // The reservation takes the nodes at which the demand loses least.
        eligible.get(count as usize - 1)?;
        eligible.select_nth_unstable(count as usize - 1);
        for &(_, Reverse(node)) in &eligible[..count as usize] {
            kept.free[node] = beside(&kept, node);
        }
        kept.refresh();
        Some(kept)
    }

    /// `demand` on exactly these `nodes`. Where any cores will do, it takes those that are free first.
    pub(super) fn spread(&self, demand: &Demand, nodes: &[u32]) -> Option<Placement> {
        let mut shares = Vec::from_iter(nodes.iter().map(|&node| (node, Self::units(demand).1)));
        shares.sort_unstable_by_key(|&(node, _)| node);
        let is_distinct = shares.windows(2).all(|pair| pair[0].0 < pair[1].0);
        shares.last().filter(|last| is_distinct && (last.0 as usize) < self.free.len())?;
        let mut lacking = Self::units(demand).0 - shares.len() as i64;
        for is_free in [true, false].into_iter().filter(|_| demand.shares.is_none()) {
            for (node, share) in &mut shares {
                let most = if is_free { self.free[*node as usize].cores } else { self.whole.cores };
                let more = i64::from(most - share.cores).min(lacking).max(0);
                (share.cores, lacking) = (share.cores + more as i32, lacking - more);
            }
        }
        let mut ranges = Vec::new();
        shares.into_iter().for_each(|(node, share)| NodeRange::push(&mut ranges, node, share));
        (lacking == 0).then(|| Placement { room: demand.room, ranges: Some(ranges.into()) })
    }
}
