//! Tasks with the same matches, and their shared candidate lists.

use formic_core::collections::PerResource;
use formic_core::host::mark_group;
use formic_core::{Candidates, Grid, ResourceId, Task, TaskId};

use super::class::ResourceClass;
use super::status::Status;
use crate::faults::Presence;

const UNLISTED: u64 = u64::MAX;

/// The fields that every lookup reads come first, and share a cache line.
#[repr(C, align(64))]
pub(crate) struct Group {
    /// The change count of the whole grid when the lists were last known to be right.
    pub(super) checked_at: u64,
    up: Candidates,
    /// Kept apart from `up` only under a backlog limit.
    open: Option<Candidates>,
    last_return: u32,
    up_count: u32,
    pub(super) class: usize,
    /// The class's change count when the lists were last mended.
    seen_changes: u64,
    index: usize,
    pub(super) parked: Vec<TaskId>,
    /// Stands for all the group's tasks.
    example: Task,
    /// A match that has not left for good, so that others need checking only when this one leaves.
    first_remaining: Option<ResourceId>,
}

impl Group {
    pub(super) fn new(index: usize, class: usize, example: Task, tracks_backlog: bool) -> Self {
        Self {
            index,
            class,
            parked: Vec::new(),
            example,
            checked_at: UNLISTED,
            seen_changes: UNLISTED,
            up: Candidates::default(),
            open: tracks_backlog.then(Candidates::default),
            last_return: 0,
            up_count: 0,
            first_remaining: None,
        }
    }

    /// The matches that are up.
    #[inline]
    pub fn up(&self) -> &Candidates {
        &self.up
    }

    /// The length of [`up`](Self::up), without fetching the list.
    #[inline]
    pub fn up_count(&self) -> usize {
        self.up_count as usize
    }

    /// The matches that can take a task.
    #[inline]
    pub fn open(&self) -> &Candidates {
        self.open.as_ref().unwrap_or(&self.up)
    }

    #[inline]
    pub fn has_open(&self) -> bool {
        self.open.as_ref().map_or(self.up_count > 0, |open| !open.is_empty())
    }

    /// Changes whenever a match comes up.
    #[inline]
    pub fn last_return(&self) -> u32 {
        self.last_return
    }

    /// Whether every match has left for good.
    pub fn is_gone(&self) -> bool {
        self.first_remaining.is_none()
    }

    pub(super) fn includes(&self, resource: ResourceId, grid: &Grid) -> bool {
        grid.resource(resource).matches(&self.example)
    }

    #[inline]
    pub(super) fn lags(&self, class: &ResourceClass) -> bool {
        self.seen_changes != class.change_count
    }

    pub(super) fn is_listed(&self) -> bool {
        self.seen_changes != UNLISTED
    }

    pub(super) fn drop_lists(&mut self) {
        (self.checked_at, self.seen_changes) = (UNLISTED, UNLISTED);
        self.up = Candidates::default();
        self.open = self.open.take().map(|_| Candidates::default());
    }

    pub(super) fn catch_up(&mut self, class: &ResourceClass, statuses: &PerResource<Status>, grid: &Grid) {
        let example = self.example;
        let is_match = |resource: &ResourceId| grid.resource(*resource).matches(&example);
        let matches = || class.members.iter().copied().filter(is_match);
        if let Some(changed) = class.changes_since(self.seen_changes) {
            for resource in changed.filter(is_match) {
                let status = statuses[resource];
                self.up.set(resource, status.is_up());
                self.open.iter_mut().for_each(|open| open.set(resource, status.is_open()));
                self.last_return = self.last_return.max(status.came_up);
            }
        } else if let Some(bits) = class.bits.as_ref().filter(|_| example.resource.is_none()) {
            let matches = bits.holding(example.room(), grid);
            self.last_return = bits.last_return(&matches);
            self.open = self.open.take().map(|_| matches.clone().and(&bits.open).into());
            self.up = matches.and(&bits.up).into();
            self.first_remaining = class.members.first().copied();
        } else {
            self.up = matches().filter(|&resource| statuses[resource].is_up()).collect();
            self.open = self.open.take().map(|_| self.up.filter(|resource| statuses[resource].is_open()));
            self.last_return = matches().map(|resource| statuses[resource].came_up).max().unwrap_or(0);
            self.first_remaining = class.members.first().copied();
        }
        // Nothing before it can have come back, so the search goes on from there.
        self.first_remaining = self.first_remaining.and_then(|last| {
            let rest = &class.members[class.members.partition_point(|&member| member < last)..];
            rest.iter().copied().filter(is_match).find(|&member| statuses[member].presence != Presence::Gone)
        });
        self.seen_changes = class.change_count;
        self.up_count = self.up.len() as u32;
        for (offset, list) in std::iter::once(&mut self.up).chain(&mut self.open).enumerate() {
            mark_group(list, 2 * self.index + offset);
        }
    }
}
