//! The tasks that hold room, on all resources.

use formic_core::prelude::*;
use slab::Slab;

#[derive(Clone, Copy, Debug)]
pub(super) struct Started {
    pub task: TaskId,
    pub resource: ResourceId,
    /// When it had its input and its room. Lies ahead for a task that has reserved its cores.
    pub placed_s: f64,
    /// The same, or later by the time that its nodes take to wake.
    pub start_s: f64,
    pub finish_s: f64,
}

/// The first slot of one resource's tasks.
#[derive(Clone, Copy, Debug)]
pub(super) struct List(u32);

const END: u32 = u32::MAX;

impl List {
    pub const EMPTY: Self = Self(END);
}

/// One store with a linked list for each resource. It stays in the processor's cache on a large grid,
/// which a store for each resource does not.
#[derive(Default)]
pub(super) struct StartedTasks {
    slots: Slab<Slot>,
}

struct Slot {
    started: Started,
    previous: u32,
    next: u32,
}

impl StartedTasks {
    /// The slot of the next task to be inserted.
    #[inline]
    pub fn next_slot(&self) -> u32 {
        self.slots.vacant_key() as u32
    }

    #[inline(always)]
    pub fn insert(&mut self, list: &mut List, started: Started) {
        let slot = self.slots.insert(Slot { started, previous: END, next: list.0 }) as u32;
        if let Some(next) = self.slots.get_mut(list.0 as usize) {
            next.previous = slot;
        }
        list.0 = slot;
    }

    #[inline]
    pub fn get(&self, slot: u32) -> Option<&Started> {
        self.slots.get(slot as usize).map(|slot| &slot.started)
    }

    #[inline]
    pub fn remove(&mut self, list: &mut List, slot: u32) -> Started {
        let Slot { started, previous, next } = self.slots.remove(slot as usize);
        *self.slots.get_mut(previous as usize).map_or(&mut list.0, |previous| &mut previous.next) = next;
        if let Some(next) = self.slots.get_mut(next as usize) {
            next.previous = previous;
        }
        started
    }

    pub fn pop(&mut self, list: &mut List) -> Option<Started> {
        let first = list.0;
        (first != END).then(|| self.remove(list, first))
    }

    pub fn iter(&self, list: List) -> impl Iterator<Item = &Started> {
        let slot = |slot: u32| self.slots.get(slot as usize);
        std::iter::successors(slot(list.0), move |last| slot(last.next)).map(|slot| &slot.started)
    }
}
