//! The present state of a run.

use formic::core;
use pyo3::prelude::*;

use super::{Candidates, Demand, Edge, Energy, Load, Placement, Resource, Room, Task, attributes};
use crate::call::Handle;

/// The present state of the grid, read-only. It is good only during the call that was given it.
#[pyclass(frozen, subclass, module = "formic")]
pub struct View(pub Handle);

#[pymethods]
impl View {
    /// The time, in seconds. A run begins at its first submit.
    fn now(&self) -> PyResult<f64> {
        self.0.view(|view, _| view.now())
    }

    /// Every resource in order, whether up or not.
    fn resources(&self) -> PyResult<Vec<Py<Resource>>> {
        self.0.view(|view, objects| view.resources().map(|id| objects.resource(id)).collect())
    }

    /// The number of resources, whether up or not.
    fn resource_count(&self) -> PyResult<usize> {
        self.0.view(|view, _| view.resource_count())
    }

    /// The number of tasks in the whole run, for sizing tables. No decision may depend on it.
    fn task_count(&self) -> PyResult<usize> {
        self.0.view(|view, _| view.task_count())
    }

    /// The room of all resources together, whether up or not.
    fn total_room(&self) -> PyResult<Room> {
        self.0.view(|view, _| Room(view.total_room()))
    }

    /// Every resource that is up and could run `task`: what a perfect discovery would find.
    fn matches(&self, task: &Task) -> PyResult<Py<Candidates>> {
        self.0.view(|view, objects| objects.candidates(view.matches(task.id)))
    }

    /// What `resource` has been given and has not yet returned.
    fn load(&self, resource: &Resource) -> PyResult<Load> {
        self.0.view(|view, _| Load(view.load(resource.id).into()))
    }

    /// Whether `resource` is in the grid and working.
    fn is_up(&self, resource: &Resource) -> PyResult<bool> {
        self.0.view(|view, _| view.is_up(resource.id))
    }

    /// The room of `resource` that no assigned task asks for.
    fn free(&self, resource: &Resource) -> PyResult<Room> {
        self.0.view(|view, _| Room(view.free(resource.id)))
    }

    /// Whether `task` fits beside everything that is already assigned to `resource`.
    fn fits_now(&self, task: &Task, resource: &Resource) -> PyResult<bool> {
        self.0.view(|view, _| view.fits_now(task.id, resource.id))
    }

    /// Whether the very nodes of `placement` have its room free now.
    fn holds_placement(&self, resource: &Resource, placement: &Placement) -> PyResult<bool> {
        self.0.view(|view, _| view.free_room(resource.id).holds_placement(&placement.0))
    }

    /// The tasks that have their cores on `resource`. A component must have called `follow_starts`.
    fn running(&self, resource: &Resource) -> PyResult<Vec<Running>> {
        self.0.view(|view, objects| {
            let wrap =
                |core::Running { task, start_s, .. }| Running { task: objects.task(view, task), start_s };
            view.running(resource.id).into_iter().map(wrap).collect()
        })
    }

    /// The expected seconds for which `task` holds its cores on `resource`, with nothing in its way.
    fn run_time(&self, task: &Task, resource: &Resource) -> PyResult<f64> {
        self.0.view(|view, _| view.run_time(task.id, resource.id))
    }

    /// The seconds that the input of `task`, and the data of its completed parents, take over idle links.
    fn transfer_time(&self, task: &Task, resource: &Resource) -> PyResult<f64> {
        self.0.view(|view, _| view.transfer_time(task.id, resource.id))
    }

    /// The seconds that an edge's data takes between two resources, with nothing in its way.
    fn edge_time(&self, data_mb: f64, sender: &Resource, receiver: &Resource) -> PyResult<f64> {
        self.0.view(|view, _| view.edge_time(data_mb, sender.id, receiver.id))
    }

    /// The room that `task` would hold on `resource`, with its nodes' shares rounded up.
    fn room_on(&self, task: &Task, resource: &Resource) -> PyResult<Room> {
        self.0.view(|view, _| Room(view.room_on(task.id, resource.id)))
    }

    /// What `task` would hold on `resource`, for a `Profile` to find a slot for.
    fn demand(&self, task: &Task, resource: &Resource) -> PyResult<Demand> {
        self.0.view(|view, _| Demand(view.demand(task.id, resource.id)))
    }

    /// Where on `resource` the dispatcher would put `task`, if it fits now.
    fn placement_now(&self, task: &Task, resource: &Resource) -> PyResult<Option<Placement>> {
        self.0.view(|view, _| view.placement_now(task.id, resource.id).map(Placement))
    }

    /// The placement of `task` on exactly these `nodes` of `resource`, free or not, if they can hold it.
    fn placement_on(&self, task: &Task, resource: &Resource, nodes: Vec<u32>) -> PyResult<Option<Placement>> {
        self.0.view(|view, _| view.placement_on(task.id, resource.id, &nodes).map(Placement))
    }

    /// The power, sleep and rent of the nodes of `resource`.
    fn energy(&self, resource: &Resource) -> PyResult<Energy> {
        self.0.view(|view, _| Energy(view.energy(resource.id)))
    }

    /// The edges from the submitted tasks that `task` waits for.
    fn parents(&self, task: &Task) -> PyResult<Vec<Edge>> {
        self.0.view(|view, objects| {
            view.parents(task.id).iter().map(|&edge| objects.edge(view, edge)).collect()
        })
    }

    /// The edges to the submitted tasks that wait for `task`.
    fn children(&self, task: &Task) -> PyResult<Vec<Edge>> {
        self.0.view(|view, objects| {
            view.children(task.id).iter().map(|&edge| objects.edge(view, edge)).collect()
        })
    }

    /// Where a task of a workflow has completed, and so where its output lies.
    fn output_of(&self, task: &Task) -> PyResult<Option<Py<Resource>>> {
        self.0.view(|view, objects| view.output_of(task.id).map(|id| objects.resource(id)))
    }

    /// The number of the workflow of `task`, if it has one.
    fn workflow(&self, task: &Task) -> PyResult<Option<usize>> {
        self.0.view(|view, _| view.workflow(task.id).map(|workflow| workflow.index()))
    }
}

/// A task that has its cores.
#[pyclass(frozen, module = "formic")]
pub struct Running {
    task: Py<Task>,
    start_s: f64,
}

attributes! {
    Running, running {
        /// The task.
        task: &Py<Task> = &running.task,
        /// When it got them.
        start_s: f64 = running.start_s,
    }
}
