//! A planner's placements, from which each resource's tasks go to the dispatcher one by one.
//!
//! A task goes once it is ready, it fits, and the one before it has its room. So the dispatcher never has a line
//! to keep, and all that has not gone can be taken back.

use std::collections::VecDeque;

use formic_core::model::{Column, Edge};
use formic_core::{Kind, Placed, Placement, ResourceId, TaskId};
use rustc_hash::FxHashMap;

use super::gate::parents;
use super::shared::Component;
use super::steps::Engine;
use crate::{Step, TaskState};

#[derive(Default)]
pub(super) struct Orders {
    /// By resource.
    orders: Vec<Order>,
    /// The tasks in the order in which they were placed, with some that have gone since.
    sequence: VecDeque<TaskId>,
    nodes: FxHashMap<TaskId, Placement>,
    /// Where each task's data is being sent, and since when.
    destinations: Column<Option<(ResourceId, f64)>>,
    /// The resources whose next task may be able to go.
    due: Vec<ResourceId>,
    /// Whether all placements are to be taken back in this instant.
    pub are_void: bool,
}

#[derive(Clone, Default)]
struct Order {
    tasks: VecDeque<TaskId>,
    last_gone: Option<TaskId>,
}

impl Orders {
    pub fn new(resources: usize) -> Self {
        Self { orders: vec![Order::default(); resources], ..Self::default() }
    }

    pub fn review(&mut self, resource: ResourceId) {
        if self.orders.get(resource.index()).is_some_and(|order| !order.tasks.is_empty()) {
            self.due.push(resource);
        }
    }
}

impl Engine<'_> {
    /// Appends an offered task to the order of one of its candidates.
    #[cold]
    pub fn append_to_order(&mut self, task: TaskId, resource: ResourceId, named: Option<&Placement>) {
        let is_ahead = |&parent: &TaskId| {
            matches!(
                self.run.tasks.state(parent),
                TaskState::Completed | TaskState::Assigned | TaskState::Planned
            )
        };
        let late_parent = parents(task, &self.run).find(|parent| !is_ahead(parent));
        if let Some(parent) = late_parent {
            let (task, parent) = (self.run.describe(task), self.run.describe(parent));
            let cause = format!("placed {task} before its parent, {parent}; place parents first");
            return self.run.blame(Kind::Allocation, cause);
        }
        self.run.tasks.set(task, TaskState::Planned);
        self.run.observe(|| Step::Planned { task, resource });
        if self.destination_of(task).is_none_or(|(known, _)| known != resource) {
            self.orders.destinations.set(task.index(), Some((resource, self.run.view.now())));
            self.send_ahead(task, resource, None);
        }
        let Orders { orders, sequence, nodes, due, .. } = &mut self.orders;
        due.extend(orders[resource.index()].tasks.is_empty().then_some(resource));
        orders[resource.index()].tasks.push_back(task);
        sequence.push_back(task);
        nodes.extend(named.map(|named| (task, named.clone())));
    }

    /// Data is lost with an outage of the resource that it was sent to.
    pub fn destination_of(&self, task: TaskId) -> Option<(ResourceId, f64)> {
        self.orders.destinations.get(task.index()).filter(|&(resource, since_s)| {
            self.run.view.is_up(resource) && self.attempts.up_since_s.get(resource.index()) <= since_s
        })
    }

    /// Sends the data of a parent that has just completed to where `child` has been placed, if anywhere.
    pub fn forward(&mut self, parent: TaskId, child: Edge) {
        let Some((resource, _)) = self.destination_of(child.task) else { return };
        if child.data_mb > 0.0 && self.run.tasks.state(child.task) != TaskState::Failed {
            let mut edge = child;
            edge.task = parent;
            self.send_ahead(child.task, resource, Some(edge));
        }
        if self.orders.orders[resource.index()].tasks.front() == Some(&child.task) {
            self.orders.due.push(resource);
        }
    }

    fn send_ahead(&mut self, task: TaskId, resource: ResourceId, edge: Option<Edge>) {
        let Component { inner, state } = self.attempts.dispatcher.get_mut();
        inner.send_ahead(task, resource, edge, &mut state.site(&self.run.view, &self.run.instance));
    }

    /// Hands the dispatcher all that can go.
    #[cold]
    pub fn follow_orders(&mut self) {
        let mut due = std::mem::take(&mut self.orders.due);
        due.sort_unstable();
        due.dedup();
        for resource in due.drain(..) {
            while let Some(task) = self.next_to_go(resource) {
                self.orders.destinations.set(task.index(), None);
                let named = self.orders.nodes.remove(&task);
                self.dispatch(task, resource, named.as_ref());
            }
        }
        self.orders.due = due;
        while self
            .orders
            .sequence
            .pop_front_if(|task| self.run.tasks.state(*task) != TaskState::Planned)
            .is_some()
        {}
    }

    fn next_to_go(&mut self, resource: ResourceId) -> Option<TaskId> {
        let (Order { tasks, last_gone }, run) = (&mut self.orders.orders[resource.index()], &self.run);
        let lacks_room = |last: TaskId| {
            run.tasks.record(last).is_some_and(|r| r.state == TaskState::Assigned && r.resource == resource)
                && run.view.start_of(last, resource).is_none()
        };
        let is_open = run.halt.is_none() && !last_gone.is_some_and(lacks_room);
        let task = tasks.pop_front_if(|&mut next| {
            is_open && self.gate.is_ready(next) && run.view.fits_now(next, resource)
        })?;
        *last_gone = Some(task);
        Some(task)
    }

    /// The placements that stand, from this position in the sequence on.
    pub fn standing_placements(&self, from: usize) -> Vec<Placed> {
        let Orders { sequence, destinations, nodes, .. } = &self.orders;
        let placed = |&task: &TaskId| {
            let (resource, _) = destinations.get(task.index())?;
            Some(Placed { task, resource, nodes: nodes.get(&task).cloned() })
        };
        sequence.range(from..).filter_map(placed).collect()
    }

    /// Takes back all placements, or that of `first` and all made since, and puts their tasks in this `state`.
    pub fn take_back(&mut self, first: Option<TaskId>, state: TaskState) -> Vec<Placed> {
        let from = first.and_then(|first| self.orders.sequence.iter().rposition(|&task| task == first));
        let placements = self.standing_placements(from.unwrap_or(0));
        for &Placed { task, resource, .. } in &placements {
            self.orders.orders[resource.index()].tasks.pop_back();
            self.orders.nodes.remove(&task);
            self.run.tasks.set(task, state);
            self.run.observe(|| Step::Revoked(task));
        }
        self.orders.sequence.truncate(from.unwrap_or(0));
        placements
    }
}
