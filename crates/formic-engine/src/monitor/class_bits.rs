//! The members of a large class as bits, from which a group's lists follow without a look at each member.
//!
//! Tasks of many sizes form thousands of groups, each with thousands of matches.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use formic_core::speed::ResourceBits;
use formic_core::{Grid, ResourceId, Room};

use super::status::Status;

/// A smaller class is quick enough to go through.
const FEWEST_MEMBERS: usize = 256;
/// The sets that are kept for each dimension of capacity.
const THRESHOLDS: usize = 128;

pub(super) struct ClassBits {
    all: ResourceBits,
    pub up: ResourceBits,
    pub open: ResourceBits,
    /// The members that have come back, by their last return.
    returns: BTreeSet<(u32, ResourceId)>,
    least: Room,
    by_amount: [OnceCell<ByAmount>; Room::DIMENSIONS],
}

/// The members by what they have in one dimension, the most first.
struct ByAmount {
    members: Vec<(f64, ResourceId)>,
    /// The first `stride` members, the first two strides, and so on, beginning with none.
    leading: Vec<ResourceBits>,
    stride: usize,
}

impl ClassBits {
    /// `None` unless bits pay, and room alone tells which `members` match. All have at `least` that room.
    pub fn new(members: &[ResourceId], least: Room, grid: &Grid) -> Option<Box<Self>> {
        let pays = members.len() >= FEWEST_MEMBERS.max(grid.resource_count() / ResourceBits::WORD);
        (pays && members.iter().all(|&member| grid.resource(member).nodes == 1)).then(|| {
            let mut all = ResourceBits::none(grid.resource_count());
            members.iter().for_each(|&member| all.set(member, true));
            let (returns, by_amount) = Default::default();
            Box::new(Self { up: all.clone(), open: all.clone(), all, returns, least, by_amount })
        })
    }

    pub fn note_change(&mut self, resource: ResourceId, before: Status, after: Status) {
        self.up.set(resource, after.is_up());
        self.open.set(resource, after.is_open());
        if before.came_up != after.came_up {
            self.returns.remove(&(before.came_up, resource));
            self.returns.insert((after.came_up, resource));
        }
    }

    /// The members that hold `need`.
    pub fn holding(&self, need: Room, grid: &Grid) -> ResourceBits {
        let mut holding = self.all.clone();
        for (dimension, (need, least)) in need.amounts().into_iter().zip(self.least.amounts()).enumerate() {
            if need > least {
                let sorted =
                    self.by_amount[dimension].get_or_init(|| ByAmount::new(&self.all, dimension, grid));
                holding = sorted.at_least(need).and(&holding);
            }
        }
        holding
    }

    /// The number of the latest return among `matches`; 0 if there has been none.
    pub fn last_return(&self, matches: &ResourceBits) -> u32 {
        self.returns.iter().rfind(|&&(_, member)| matches.has(member)).map_or(0, |&(number, _)| number)
    }
}

impl ByAmount {
    fn new(all: &ResourceBits, dimension: usize, grid: &Grid) -> Self {
        let with_amount = |member| (grid.resource(member).room().amounts()[dimension], member);
        let mut members = Vec::from_iter(all.to_vec().into_iter().map(with_amount));
        members.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let (stride, mut bits) =
            (members.len().div_ceil(THRESHOLDS), ResourceBits::none(grid.resource_count()));
        let mut leading = vec![bits.clone()];
        for more in members.chunks_exact(stride) {
            more.iter().for_each(|&(_, member)| bits.set(member, true));
            leading.push(bits.clone());
        }
        Self { members, leading, stride }
    }

    fn at_least(&self, need: f64) -> ResourceBits {
        let count = self.members.partition_point(|&(amount, _)| amount >= need);
        let mut bits = self.leading[count / self.stride].clone();
        self.members[count - count % self.stride..count]
            .iter()
            .for_each(|&(_, member)| bits.set(member, true));
        bits
    }
}
