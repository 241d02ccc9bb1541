//! The tasks that hold room, on all resources.

use formic_core::prelude::*;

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

/// The slot at both ends of every list. It takes writes that mean nothing, which is quicker than avoiding them.
const END: u32 = 0;

impl List {
    pub const EMPTY: Self = Self(END);
}

/// One store with a linked list for each resource, and one of free slots. It stays in the processor's cache on a
/// large grid, which a store for each resource does not.
pub(super) struct StartedTasks {
    slots: Vec<Slot>,
    /// Never empty.
    free: List,
}

#[derive(Clone, Copy)]
struct Slot {
    started: Started,
    previous: u32,
    next: u32,
}

impl Slot {
    /// No task finishes at NaN, which so marks a free slot.
    const FREE: Self = {
        let (task, resource) = (TaskId::new(0), ResourceId::new(0));
        let started = Started { task, resource, placed_s: 0.0, start_s: 0.0, finish_s: f64::NAN };
        Self { started, previous: END, next: END }
    };
}

impl Default for StartedTasks {
    fn default() -> Self {
        Self { slots: vec![Slot::FREE; 2], free: List(1) }
    }
}

impl StartedTasks {
    /// The slot of the next task to be inserted.
    #[inline]
    pub fn next_slot(&self) -> u32 {
        self.free.0
    }

    #[inline(always)]
    pub fn insert(&mut self, list: &mut List, started: Started) -> &Started {
        let slot = self.free.0;
        self.free.0 = self.slots[slot as usize].next;
        if self.free.0 == END {
            self.free.0 = self.slots.len() as u32;
            self.slots.push(Slot::FREE);
        }
        self.slots[list.0 as usize].previous = slot;
        self.slots[slot as usize] =
            Slot { started, previous: END, next: std::mem::replace(&mut list.0, slot) };
        &self.slots[slot as usize].started
    }

    #[inline]
    pub fn get(&self, slot: u32) -> Option<&Started> {
        self.slots.get(slot as usize).map(|slot| &slot.started).filter(|started| !started.finish_s.is_nan())
    }

    #[inline(always)]
    pub fn remove(&mut self, list: &mut List, slot: u32) -> Started {
        let freed = Slot { next: std::mem::replace(&mut self.free.0, slot), ..Slot::FREE };
        let Slot { started, previous, next } = std::mem::replace(&mut self.slots[slot as usize], freed);
        self.slots[previous as usize].next = next;
        self.slots[next as usize].previous = previous;
        list.0 = std::hint::select_unpredictable(previous == END, next, list.0);
        started
    }

    pub fn pop(&mut self, list: &mut List) -> Option<Started> {
        let first = list.0;
        (first != END).then(|| self.remove(list, first))
    }

    pub fn iter(&self, list: List) -> impl Iterator<Item = &Started> {
        let slot = |slot: u32| self.slots.get(slot as usize).filter(|_| slot != END);
        std::iter::successors(slot(list.0), move |last| slot(last.next)).map(|slot| &slot.started)
    }
}
