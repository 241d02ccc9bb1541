//! The present state of a run, which the engine writes and components read.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use derive_more::Deref;

use crate::nodes::{Holding, Nodes, Occupancy};
use crate::series::SeriesRecorder;
use crate::transfers::ReportedTransfers;
use crate::{Candidates, FreeRoom, Grid, Kind, Placement, ResourceId, Room, TaskId};

/// What a resource has been given and has not yet returned, whether started or not.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(align(64))]
pub struct Load {
    /// Whether the resource is up.
    pub is_up: bool,
    /// The number of tasks.
    pub tasks: u32,
    /// The room that they hold, or will.
    pub room: Room,
    /// Their estimated work, over all their cores.
    pub work_mi: f64,
}

impl Load {
    /// A resource that is up and has nothing to do.
    pub const IDLE: Self = Self { is_up: true, tasks: 0, room: Room::ZERO, work_mi: 0.0 };
}

/// A task that has its cores.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Running {
    /// The task.
    pub task: TaskId,
    /// When it got them.
    pub start_s: f64,
}

/// The engine's true knowledge of which resources match a task.
pub trait Matching {
    /// See [`View::matches`].
    fn matches(&self, task: TaskId) -> Candidates;
}

/// Where components' notes go, at the moment they are made.
pub trait NoteSink {
    /// Whether notes about this task, or about none, are wanted.
    fn wants(&self, task: Option<TaskId>) -> bool;

    /// Takes a note from the component of this kind.
    fn take(&self, kind: Kind, task: Option<TaskId>, text: String, view: &View);

    /// Hears that the dispatcher has given a task its nodes.
    fn placed(&self, holding: Holding, view: &View);
}

/// What a component asks of the engine.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// Send it [`Event::Wake`](crate::Event::Wake) at this time.
    Wake(f64),
    /// Send it [`Event::Started`](crate::Event::Started) from now on.
    FollowStarts,
    /// Announce that this task starts there and then.
    Start(TaskId, ResourceId, f64),
    /// A task has got nodes there and then, and will start once they are awake.
    Waking(ResourceId, f64),
    /// Data has arrived there and then, at a time that the dispatcher could not foresee.
    Arrival(ResourceId, f64),
    /// Give the run a metric of this name.
    Metric(&'static str, f64),
    /// End the run early, and keep what has finished.
    Stop,
    /// End the run with this error.
    Fail(String),
}

/// When each task starts, as far as that is known, and whether components have heard of it.
type Starts = BTreeMap<(ResourceId, TaskId), (f64, bool)>;

/// The present state of the grid, read-only. All the methods of [`Grid`] are available on it.
#[derive(Deref)]
pub struct View<'a> {
    #[deref]
    pub(crate) grid: Grid,
    pub(crate) now: Cell<f64>,
    pub(crate) loads: Vec<Cell<Load>>,
    pub(crate) matching: Rc<dyn Matching + 'a>,
    /// Kept only once a component follows starts.
    pub(crate) starts: OnceCell<RefCell<Starts>>,
    /// Whether the engine limits each resource's backlog.
    pub(crate) watches_backlog: Cell<bool>,
    /// Whether the dispatcher is looking just past the present, for what only rounding has put there.
    pub(crate) is_rounding: Cell<bool>,
    pub(crate) transfers: ReportedTransfers,
    /// Kept only if the dispatcher places tasks on nodes, and some resource needs that.
    pub(crate) occupancy: OnceCell<RefCell<Occupancy>>,
    pub(crate) requests: RefCell<Vec<(Kind, Request)>>,
    pub(crate) recorder: Option<RefCell<SeriesRecorder>>,
    pub(crate) notes: Option<Rc<dyn NoteSink + 'a>>,
}

impl View<'_> {
    /// The time, in seconds. A run begins at its first submit.
    #[inline]
    pub fn now(&self) -> f64 {
        self.now.get()
    }

    /// The advertised tasks and resources.
    #[inline]
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// What `resource` has been given and has not yet returned.
    #[inline]
    pub fn load(&self, resource: ResourceId) -> Load {
        self.loads[resource.index()].get()
    }

    /// Whether `resource` is in the grid and working.
    #[inline]
    pub fn is_up(&self, resource: ResourceId) -> bool {
        self.load(resource).is_up
    }

    /// The room of `resource` that no assigned task asks for.
    #[inline]
    pub fn free(&self, resource: ResourceId) -> Room {
        self.resource(resource).room() - self.load(resource).room
    }

    /// The same, node by node.
    #[inline]
    pub fn free_room(&self, resource: ResourceId) -> FreeRoom {
        let free = FreeRoom { room: self.free(resource), nodes: None, time_s: self.now() };
        match self.occupancy.get() {
            Some(occupancy) => occupancy.borrow().beside_waiting(self, resource, free),
            None => free,
        }
    }

    /// Whether `task` fits beside everything that is already assigned to `resource`, on the nodes that it leaves.
    #[inline]
    pub fn fits_now(&self, task: TaskId, resource: ResourceId) -> bool {
        self.free(resource).holds(self.room_on(task, resource))
            && (self.occupancy.get().is_none()
                || self.free_room(resource).holds(&self.demand(task, resource)))
    }

    /// Where on `resource` the dispatcher would put `task`, if it [fits now](Self::fits_now).
    #[inline]
    pub fn placement_now(&self, task: TaskId, resource: ResourceId) -> Option<Placement> {
        let room = Some(self.room_on(task, resource)).filter(|&room| self.free(resource).holds(room))?;
        match self.occupancy.get() {
            Some(_) => self.free_room(resource).place(&self.demand(task, resource)),
            None => Some(room.into()),
        }
    }

    /// The placement of `task` on exactly these `nodes` of `resource`, free or not, if they can hold it. A task
    /// that takes cores anywhere has at least one on each, and takes free ones first.
    pub fn placement_on(&self, task: TaskId, resource: ResourceId, nodes: &[u32]) -> Option<Placement> {
        let demand = self.demand(task, resource);
        match self
            .occupancy
            .get()
            .map(RefCell::borrow)
            .filter(|occupancy| occupancy.nodes(resource).is_some())
        {
            Some(occupancy) => occupancy.spread(&demand, resource, nodes),
            None => (nodes == [0]).then(|| demand.room.into()),
        }
    }

    /// The nodes that an assigned task holds or, until it has them, those that its strategy has named.
    #[inline]
    pub fn placement_of(&self, task: TaskId) -> Option<Placement> {
        let occupancy = self.occupancy.get()?.borrow();
        occupancy.holdings.get(&task).map(|holding| &holding.placement).or(occupancy.named(task)).cloned()
    }

    /// The nodes of `resource` with nothing taken, unless totals alone give the same forecasts.
    pub(crate) fn nodes_if_they_matter(&self, resource: ResourceId) -> Option<Nodes> {
        let occupancy = self.occupancy.get()?.borrow();
        let matter = |nodes: &&_| Nodes::sleeps(nodes) || !self.all_take_cores_anywhere();
        occupancy.nodes(resource).map(AsRef::as_ref).filter(matter).map(Nodes::vacated)
    }

    /// Every resource that is up and [matches](crate::Resource::matches) `task`: what a perfect
    /// discovery would find. Like tasks share the set, so this is cheap.
    #[inline]
    pub fn matches(&self, task: TaskId) -> Candidates {
        self.matching.matches(self.known(task))
    }

    /// The tasks that have their cores on `resource`, in task order.
    ///
    /// # Panics
    /// Unless a component [follows starts](crate::Context::follow_starts).
    pub fn running(&self, resource: ResourceId) -> Vec<Running> {
        let starts = self.starts.get().expect("`running` needs an earlier call of `follow_starts`").borrow();
        let here = starts.range((resource, TaskId::new(0))..).take_while(|((on, _), _)| *on == resource);
        here.map(|(&(_, task), &(start_s, _))| Running { task, start_s })
            .filter(|r| r.start_s <= self.now())
            .collect()
    }

    /// When an assigned task has started or will, if the dispatcher has said so to a component that follows starts.
    pub fn start_of(&self, task: TaskId, resource: ResourceId) -> Option<f64> {
        self.starts.get()?.borrow().get(&(resource, task)).map(|&(start_s, _)| start_s)
    }

    #[inline(always)]
    pub(crate) fn add_load(&self, task: TaskId, resource: ResourceId) {
        let (cell, (room, work_mi)) = (&self.loads[resource.index()], self.load_of(task, resource));
        let mut load = cell.get();
        load.tasks += 1;
        load.room += room;
        load.work_mi += work_mi;
        cell.set(load);
    }

    /// The room and the work that `task` adds to the load of `resource`.
    #[inline(always)]
    pub(crate) fn load_of(&self, task: TaskId, resource: ResourceId) -> (Room, f64) {
        if self.all_hold_one_core {
            return (Room::ONE_CORE, self.task(task).estimate_mi);
        }
        // This keeps the reading of further fields off the path above.
        std::hint::cold_path();
        (self.room_on(task, resource), self.task(task).estimate_mi * f64::from(self.task(task).cores))
    }
}
