//! The resources of one class, or of one class and key.

use std::collections::VecDeque;

use formic_core::model::RoomRanks;
use formic_core::{Grid, Resource, ResourceId, Room, Task};
use rustc_hash::{FxHashMap, FxHashSet};

use super::class_bits::ClassBits;
use super::status::Status;

/// A group that has missed more changes than this rebuilds its lists.
const REMEMBERED_CHANGES: usize = 256;

pub(super) struct ResourceClass {
    pub members: Vec<ResourceId>,
    pub bits: Option<Box<ClassBits>>,
    /// The members by true speed, the fastest first, once that has been asked for.
    pub by_speed: Vec<ResourceId>,
    /// The room that every member has, and the group of the tasks that need no more.
    least: Room,
    small_tasks: Option<u32>,
    /// Among the members that have one node, if there are any.
    ranks: RoomRanks,
    has_single_nodes: bool,
    /// One member for each kind of those that have several nodes.
    kinds: Vec<Resource>,
    /// The group of other tasks by what decides their matches; `None` if they fit no member.
    groups: FxHashMap<Fit, Option<u32>>,
    pub parked_groups: Vec<usize>,
    pub change_count: u64,
    recent_changes: VecDeque<ResourceId>,
}

/// Tasks of one class that are alike in this have the same matches.
#[derive(PartialEq, Eq, Hash)]
enum Fit {
    Named(ResourceId),
    /// Its rank, and whether it fits each of the `kinds`.
    Sized(Option<[u32; Room::DIMENSIONS]>, Vec<bool>),
}

impl ResourceClass {
    pub fn new(members: Vec<ResourceId>, grid: &Grid) -> Self {
        let (resources, mut seen) =
            (members.iter().map(|&member| grid.resource(member)), FxHashSet::default());
        let singles =
            resources.clone().filter(|resource| resource.nodes == 1).map(|resource| resource.room());
        let is_new_kind = |kind: &Resource| {
            kind.nodes > 1 && seen.insert((kind.nodes, kind.room().amounts().map(f64::to_bits)))
        };
        let least = -resources.clone().map(|resource| -resource.room()).reduce(Room::max).unwrap_or_default();
        Self {
            bits: ClassBits::new(&members, least, grid),
            by_speed: Vec::new(),
            kinds: resources.clone().filter(is_new_kind).collect(),
            has_single_nodes: singles.clone().next().is_some(),
            least,
            small_tasks: None,
            ranks: RoomRanks::new(singles),
            groups: FxHashMap::default(),
            members,
            parked_groups: Vec::new(),
            change_count: 0,
            recent_changes: VecDeque::new(),
        }
    }

    /// The group of tasks like this one, which is `fresh` for the first. `None` if they fit no member.
    #[inline]
    pub fn group_for(&mut self, task: &Task, fresh: u32, grid: &Grid) -> Option<u32> {
        let is_plain = task.resource.is_none()
            && (task.takes_cores_anywhere() || self.kinds.is_empty() && task.nodes <= Some(1));
        if is_plain && self.least.holds(task.room()) {
            return Some(*self.small_tasks.get_or_insert(fresh));
        }
        let fit = match task.resource {
            Some(named) => {
                self.members.binary_search(&named).ok().filter(|_| grid.resource(named).matches(task))?;
                Fit::Named(named)
            }
            None => {
                // A task that needs several nodes fits no member that has one, whatever its rank.
                let ranks =
                    (task.nodes <= Some(1) && self.has_single_nodes).then(|| self.ranks.of(task.room()));
                Fit::Sized(ranks, self.kinds.iter().map(|kind| kind.is_large_enough(task)).collect())
            }
        };
        let fits = || self.members.iter().any(|&member| grid.resource(member).matches(task));
        *self.groups.entry(fit).or_insert_with(|| (task.resource.is_some() || fits()).then_some(fresh))
    }

    pub fn note_change(&mut self, resource: ResourceId, before: Status, after: Status) {
        self.bits.iter_mut().for_each(|bits| bits.note_change(resource, before, after));
        if self.recent_changes.len() == REMEMBERED_CHANGES {
            self.recent_changes.pop_front();
        }
        self.recent_changes.push_back(resource);
        self.change_count += 1;
    }

    /// The resources that have changed since `change_count` had this value, if they are still known.
    pub fn changes_since(&self, count: u64) -> Option<impl Iterator<Item = ResourceId>> {
        let missed = usize::try_from(self.change_count.checked_sub(count)?).ok()?;
        Some(self.recent_changes.range(self.recent_changes.len().checked_sub(missed)?..).copied())
    }
}
