//! The engine's side of what components are lent. Strategies need nothing from here.

use std::cell::{Cell, RefCell};
use std::hint::cold_path;
use std::rc::Rc;

use derive_more::Deref;

pub use crate::candidates::{mark_group, prefetch_set};
pub use crate::collections::large_pages::prefer_large_pages;
pub use crate::context::ComponentState;
use crate::model::Instance;
pub use crate::model::workload::Command;
pub use crate::nodes::{Holding, Spell};
pub use crate::rng::{Seed, Stream};
pub use crate::round::{RoundHost, Rules};
pub use crate::series::{Line, Series};
use crate::time::later;
use crate::transfers::ReportedTransfers;
pub use crate::transfers::TaskSample;
pub use crate::view::{Matching, NoteSink, Request};
use crate::{Kind, Load, Outcome, Placement, ResourceId, Room, TaskId, Transfer, View};

/// The right to change a [`View`]. Clones share it.
#[derive(Clone, Deref)]
#[deref(forward)]
pub struct ViewWriter<'a>(Rc<View<'a>>);

impl<'a> ViewWriter<'a> {
    /// An idle grid just before the first submit, with every resource up. Series are kept only if `recording`,
    /// and transfers only of the tasks in `sample`.
    pub fn new(
        instance: &Instance,
        matching: Rc<dyn Matching>,
        recording: bool,
        sample: TaskSample,
        notes: Option<Rc<dyn NoteSink + 'a>>,
    ) -> Self {
        let grid = instance.grid().at_start();
        Self(Rc::new(View {
            now: Cell::new(instance.workload().task(TaskId::new(0)).submit_s),
            loads: vec![Cell::new(Load::IDLE); grid.resource_count()],
            grid,
            matching,
            starts: Default::default(),
            watches_backlog: Cell::new(false),
            is_rounding: Cell::new(false),
            transfers: ReportedTransfers::of(sample),
            occupancy: Default::default(),
            requests: RefCell::default(),
            recorder: recording.then(RefCell::default),
            notes,
        }))
    }

    /// Asks for a [`Request::Arrival`] whenever the dispatcher reports one.
    pub fn watch_backlog(&self) {
        self.watches_backlog.set(true);
    }

    /// While this is on, nodes are taken and freed as of now, whatever time the dispatcher gives.
    pub fn set_rounding(&self, is_on: bool) {
        self.is_rounding.set(is_on);
    }

    /// Sets the time.
    #[inline]
    pub fn set_now(&self, now_s: f64) {
        self.now.set(now_s);
    }

    /// Lets components read `task` and all before it.
    #[inline]
    pub fn submit(&self, task: TaskId) {
        self.set_submitted(task.index() + 1);
    }

    /// Notes that a task of a workflow has completed on `resource`.
    pub fn leave_output(&self, task: TaskId, resource: ResourceId) {
        self.set_output(task, resource);
    }

    /// Sets whether `resource` is up.
    pub fn set_up(&self, resource: ResourceId, is_up: bool) {
        self.loads[resource.index()].update(|load| Load { is_up, ..load });
    }

    /// Adds `task` to the load of `resource`, with the nodes that its strategy has `named`.
    #[inline(always)]
    pub fn assign(&self, task: TaskId, resource: ResourceId, named: Option<&Placement>) {
        self.add_load(task, resource);
        if let Some(occupancy) = self.occupancy.get() {
            cold_path();
            occupancy.borrow_mut().assign(task, resource, named);
        }
    }

    /// Whether `placement` is one way to give `task` what it needs on `resource`.
    pub fn suits(&self, placement: &Placement, task: TaskId, resource: ResourceId) -> bool {
        placement.meets(&self.demand(task, resource), &self.resource(resource))
    }

    /// Whether the dispatcher places tasks on nodes, and some resource needs that.
    #[inline]
    pub fn keeps_nodes(&self) -> bool {
        self.occupancy.get().is_some()
    }

    /// Frees the nodes of a task that is about to be [taken off](Self::unassign), and says which it held.
    pub fn leave_nodes(&self, task: TaskId, resource: ResourceId) -> Option<Holding> {
        self.occupancy.get()?.borrow_mut().unassign(task, resource, self.now())
    }

    /// Ends the spells of the nodes of `resource`, which has no tasks. Those that sleep will come back asleep.
    pub fn switch_off(&self, resource: ResourceId) {
        self.occupancy.get().inspect(|occupancy| occupancy.borrow_mut().switch_off(resource, self.now()));
    }

    /// Hands over the spells of sleeping nodes that have ended.
    pub fn take_spells(&self) -> Vec<Spell> {
        self.occupancy
            .get()
            .map_or_else(Vec::new, |occupancy| std::mem::take(&mut occupancy.borrow_mut().spells))
    }

    /// Takes `task` off `resource`.
    #[inline(always)]
    pub fn unassign(&self, task: TaskId, resource: ResourceId) {
        let (cell, (room, work_mi)) = (&self.loads[resource.index()], self.load_of(task, resource));
        let Load { is_up, tasks, room: all_room, work_mi: all_mi } = cell.get();
        let room = all_room - room;
        // Rounding must not leave anything on a resource that has no tasks. A mask needs no branch to guess that,
        // unless the compiler sees through it.
        let mask = std::hint::black_box(u64::from(tasks > 1).wrapping_neg());
        let [disk_bytes, memory_kb, work_mi] =
            [room.disk_bytes, room.memory_kb, later(0.0, all_mi - work_mi)]
                .map(|left| f64::from_bits(left.to_bits() & mask));
        cell.set(Load { is_up, tasks: tasks - 1, room: Room { disk_bytes, memory_kb, ..room }, work_mi });
        if let Some(starts) = self.starts.get() {
            cold_path();
            starts.borrow_mut().remove(&(resource, task));
        }
    }

    /// Marks this start as announced. False if it was already, or if the task has been cancelled since.
    pub fn announce_start(&self, task: TaskId, resource: ResourceId, start_s: f64) -> bool {
        let Some(mut starts) = self.starts.get().map(RefCell::borrow_mut) else { return false };
        let start = starts.get_mut(&(resource, task)).filter(|start| **start == (start_s, false));
        start.map(|start| start.1 = true).is_some()
    }

    /// Hands over the transfer that the dispatcher has reported for the attempt that ends in `outcome`.
    pub fn take_transfer(&self, outcome: &Outcome) -> Option<Transfer> {
        self.transfers.take(outcome)
    }

    /// What components have asked of the engine since it last looked.
    #[inline]
    pub fn requests(&self) -> &RefCell<Vec<(Kind, Request)>> {
        &self.requests
    }

    /// Hands over what components have recorded.
    pub fn take_series(&self) -> Vec<Series> {
        self.recorder.as_ref().map_or_else(Vec::new, |recorder| recorder.take().finish(self))
    }
}
