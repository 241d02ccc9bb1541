//! A weighted draw among candidates that does not visit them all.

use std::ops::RangeInclusive;

use formic_core::prelude::*;
use formic_core::speed::{MemberBits, ResourceBits, SetId};
use wide::f64x2;

use crate::masked_draw;

/// Smaller sets are quicker to walk.
const SMALLEST_TREE: usize = 17;
/// The changes that are remembered. A tree that has missed more is built again.
const LOG_LENGTH: usize = 1024;
/// A set of bits gets a tree once it has come up soon again so many more times than not.
const REGULAR: u8 = 8;
/// Past this many nodes in all, the trees are dropped and built again on demand.
const MAX_NODES: usize = 1 << 24;

/// A weight for each resource, and a tree of partial sums for each large set of candidates.
pub(crate) struct Roulette {
    /// By resource, and filled up to whole words of bits.
    weights: Vec<f64>,
    /// The resources whose weights changed last, as a ring.
    log: Vec<ResourceId>,
    changes: usize,
    /// By the set's group.
    trees: Vec<SumTree>,
    nodes: usize,
    /// The group and set of the last draw from a tree. That tree is mended at once, since the next draw is likely
    /// to wait for it.
    last: Option<(usize, Candidates)>,
    /// By group, for the sets that are kept as bits.
    visits: Vec<Visits>,
    scratch: Vec<f64>,
}

/// When a group last came up, with which set, and how regularly.
#[derive(Clone, Copy, Default)]
struct Visits {
    set: SetId,
    changes: usize,
    score: u8,
}

#[derive(Default)]
struct SumTree {
    set: Option<SetId>,
    seen_changes: usize,
    /// The root is at 1, and the leaves fill the second half.
    sums: Vec<f64>,
}

impl Roulette {
    /// Weights in this range can be summed over any platform.
    pub const WEIGHTS: RangeInclusive<f64> = 1e-300..=1e300;

    pub fn new(grid: &Grid) -> Self {
        let log = vec![ResourceId::default(); LOG_LENGTH];
        let weights = vec![1.0; grid.resource_count().next_multiple_of(ResourceBits::WORD)];
        let (trees, visits, scratch) = Default::default();
        Self { weights, log, changes: 0, trees, nodes: 0, last: None, visits, scratch }
    }

    #[inline]
    pub fn set(&mut self, resource: ResourceId, weight: f64) {
        self.weights[resource.index()] = weight;
        self.log[self.changes % LOG_LENGTH] = resource;
        self.changes += 1;
        if let Some((group, candidates)) = &self.last {
            self.trees[*group].set(candidates, resource, weight);
        }
    }

    /// The probability that a spin among `candidates` gives `resource`.
    pub fn probability(&self, resource: ResourceId, candidates: &[ResourceId]) -> f64 {
        self.weights[resource.index()]
            / candidates.iter().map(|&other| self.weights[other.index()]).sum::<f64>()
    }

    /// The candidate whose stretch holds the point at `unit` of the way along all their weights.
    #[inline]
    pub fn spin(&mut self, candidates: &Candidates, unit: f64) -> ResourceId {
        let position = match candidates.id().group().filter(|_| candidates.len() >= SMALLEST_TREE) {
            Some(group) => {
                if let Some(bits) = candidates.bits()
                    && !self.is_regular(group, candidates.id(), bits)
                    && let Some(drawn) = masked_draw::draw(bits, &self.weights, unit, &mut self.scratch)
                {
                    return drawn;
                }
                if self.last.as_ref().is_none_or(|(_, last)| last.id() != candidates.id()) {
                    self.turn_to(group, candidates);
                }
                self.trees[group].find(unit)
            }
            None => self.walk(candidates, unit),
        };
        // Rounding can carry the point just past the end.
        candidates[position.min(candidates.len() - 1)]
    }

    /// Whether the set comes up so often that mending its tree is quicker than going through its bits.
    #[inline]
    fn is_regular(&mut self, group: usize, set: SetId, bits: &ResourceBits) -> bool {
        if group >= self.visits.len() {
            self.visits.resize(group + 1, Visits::default());
        }
        let last = self.visits[group];
        let is_soon = last.set == set && self.changes - last.changes <= bits.words().len();
        let score = if is_soon { (last.score + 1).min(2 * REGULAR) } else { last.score.saturating_sub(1) };
        self.visits[group] = Visits { set, changes: self.changes, score };
        score >= REGULAR
    }

    #[inline]
    fn walk(&self, candidates: &[ResourceId], unit: f64) -> usize {
        let weights = || candidates.iter().map(|&resource| self.weights[resource.index()]);
        let point = unit * weights().sum::<f64>();
        weights()
            .fold((0.0, 0), |(sum, passed), weight| {
                (sum + weight, passed + usize::from(sum + weight <= point))
            })
            .1
    }

    /// Brings the tree of `candidates` up to date, and keeps it so.
    fn turn_to(&mut self, group: usize, candidates: &Candidates) {
        if let Some((left, _)) = self.last.replace((group, candidates.clone())) {
            self.trees[left].seen_changes = self.changes;
        }
        let is_worth_mending = |tree: &SumTree| {
            tree.set == Some(candidates.id())
                && self.changes - tree.seen_changes <= LOG_LENGTH.min(candidates.len() / 2)
        };
        if !self.trees.get(group).is_some_and(is_worth_mending) {
            self.rebuild(group, candidates);
        }
        let tree = &mut self.trees[group];
        for resource in (tree.seen_changes..self.changes).map(|change| self.log[change % LOG_LENGTH]) {
            tree.set(candidates, resource, self.weights[resource.index()]);
        }
    }

    fn rebuild(&mut self, group: usize, candidates: &Candidates) {
        if self.nodes > MAX_NODES {
            (self.trees, self.nodes) = (Vec::new(), 0);
        }
        self.trees.resize_with(self.trees.len().max(group + 1), SumTree::default);
        let (tree, leaves) = (&mut self.trees[group], candidates.len().next_power_of_two());
        self.nodes += (2 * leaves).saturating_sub(tree.sums.capacity());
        (tree.set, tree.seen_changes) = (Some(candidates.id()), self.changes);
        tree.sums.resize(leaves, 0.0);
        tree.sums.extend(candidates.iter().map(|&resource| self.weights[resource.index()]));
        tree.sums.resize(2 * leaves, 0.0);
        for node in (1..leaves).rev() {
            tree.sums[node] = tree.sums[2 * node] + tree.sums[2 * node + 1];
        }
    }
}

impl SumTree {
    /// Sums are redone from their parts, never adjusted, so no error builds up.
    #[inline]
    fn set(&mut self, candidates: &Candidates, resource: ResourceId, weight: f64) {
        let Ok(position) = candidates.position(resource) else { return };
        let (mut node, mut sum) = (self.sums.len() / 2 + position, weight);
        while node > 0 {
            self.sums[node] = sum;
            sum += self.sums[node ^ 1];
            node /= 2;
        }
    }

    /// Each step is a coin toss, which is too costly to branch on. Vectors are used for their masks alone.
    #[inline(never)]
    fn find(&self, unit: f64) -> usize {
        let sum_at = |node: usize| f64x2::splat(self.sums[node & (self.sums.len() - 1)]);
        let (leaves, mut node) = (self.sums.len() / 2, 1);
        let (mut point, mut left) = (unit * sum_at(1), sum_at(2));
        while node < leaves {
            let goes_right = left.simd_le(point);
            point -= left & goes_right;
            // Both are fetched before it is known which is needed.
            left = goes_right.select(sum_at(4 * node + 2), sum_at(4 * node));
            node = 2 * node + (goes_right.to_bitmask() & 1) as usize;
        }
        node - leaves
    }
}

#[cfg(test)]
mod tests {
    use formic_core::host::mark_group;
    use formic_core::model::{Instance, Platform, ResourceSpec, WorkloadBuilder};
    use formic_core::{Seed, Stream};

    use super::*;

    #[test]
    fn the_trees_choose_as_a_plain_walk_does() {
        let platform = Platform::new(vec![ResourceSpec::default(); 300]).unwrap();
        let instance = Instance::new(platform, WorkloadBuilder::default().finish().unwrap()).unwrap();
        let (mut roulette, mut rng) = (Roulette::new(instance.grid()), Seed::from(1).rng(Stream::Workload));
        let mut sets = vec![Candidates::default(); 3];
        for _ in 0..20_000 {
            let group = rng.below(3) * usize::from(rng.chance(0.2));
            if sets[group].is_empty() || rng.chance(0.01) {
                let share = 0.05 + rng.unit();
                sets[group] = instance.grid().resources().filter(|_| rng.chance(share)).collect();
                mark_group(&mut sets[group], group);
            }
            roulette.set(ResourceId::new(rng.below(300)), 1e-3 + rng.exponential(1.0).powi(6));
            let (set, unit) = (&sets[group], rng.unit());
            let mut left = unit * set.iter().map(|&resource| roulette.weights[resource.index()]).sum::<f64>();
            let plain = set.find(|resource| {
                left -= roulette.weights[resource.index()];
                left < 0.0
            });
            assert_eq!(Some(roulette.spin(set, unit)), plain);
        }
    }

    /// Half the points lie at the very end of a stretch, where the order of the sums decides.
    #[test]
    fn a_set_of_bits_gives_the_draws_of_its_list() {
        let platform = Platform::new(vec![ResourceSpec::default(); 300]).unwrap();
        let instance = Instance::new(platform, WorkloadBuilder::default().finish().unwrap()).unwrap();
        let (mut roulette, mut rng) = (Roulette::new(instance.grid()), Seed::from(2).rng(Stream::Workload));
        let mut direct = 0;
        for _ in 0..3000 {
            roulette.set(ResourceId::new(rng.below(300)), 1e-3 + rng.exponential(1.0).powi(6));
            let (mut bits, share, from) = (ResourceBits::none(300), 0.3 + rng.unit(), rng.below(150));
            (from..300).for_each(|at| bits.set(ResourceId::new(at), rng.chance(share)));
            let [mut listed, mut set] = [Candidates::from_iter(bits.to_vec()), bits.clone().into()];
            mark_group(&mut listed, 0);
            mark_group(&mut set, 1);
            let sum = |count| {
                listed[..count].iter().map(|id: &ResourceId| roulette.weights[id.index()]).sum::<f64>()
            };
            let unit =
                if rng.chance(0.5) { rng.unit() } else { sum(rng.below(listed.len())) / sum(listed.len()) };
            assert_eq!(roulette.spin(&set, unit), roulette.spin(&listed, unit));
            direct +=
                usize::from(masked_draw::draw(&bits, &roulette.weights, unit, &mut Vec::new()).is_some());
        }
        assert!((1400..1600).contains(&direct), "{direct} draws needed no tree");
    }
}
