//! The links that a dispatcher sends over.

use formic::core;
use pyo3::prelude::*;

use super::{Edge, Resource, Task, View, attributes};
use crate::errors::unless_panicking;

/// The time that an attempt's input spends on the link.
#[pyclass(frozen, module = "formic")]
pub struct Transfer(pub core::Transfer);

attributes! {
    Transfer, transfer {
        /// When it gets the link, after any wait for its turn.
        sent_s: f64 = transfer.0.sent_s,
        /// When it arrives; infinite if only a `Network.step` will tell.
        arrived_s: f64 = transfer.0.arrived_s,
    }

    #[new]
    fn new(sent_s: f64, arrived_s: f64) -> Self {
        Self(core::Transfer { sent_s, arrived_s })
    }
}

/// All that was sent under one tag has reached its resource.
#[pyclass(frozen, module = "formic")]
pub struct Arrival(core::Arrival);

attributes! {
    Arrival, arrival {
        /// The sender's tag.
        tag: usize = arrival.0.tag,
        /// The last of its transfers.
        last: Transfer = Transfer(arrival.0.last),
    }
}

/// The links of all resources, which carry input and data as they do for the shipped dispatchers.
#[pyclass(unsendable, module = "formic")]
pub struct Network(Box<core::Network>);

#[pymethods]
impl Network {
    /// Links that follow the experiment's `network`, and otherwise carry one transfer at a time.
    #[staticmethod]
    fn in_turn(view: &View) -> PyResult<Self> {
        view.0.view(|view, _| Self(core::Network::in_turn(view).into()))
    }

    /// Sends the input and data of `task`, unless they have been sent ahead, and gives the last of its transfers.
    fn send(&mut self, task: &Task, resource: &Resource, tag: usize, view: &View) -> PyResult<Transfer> {
        view.0.view(|view, _| Transfer(self.0.send(task.id, resource.id, tag, view)))
    }

    /// Does the job of a dispatcher's `send_ahead`.
    fn send_ahead(
        &mut self,
        task: &Task,
        resource: &Resource,
        edge: Option<&Edge>,
        view: &View,
    ) -> PyResult<()> {
        view.0.view(|view, _| self.0.send_ahead(task.id, resource.id, edge.map(|edge| edge.inner), view))
    }

    /// When the next `step` of the `max-min` network is due; infinite if none is.
    fn next_time(&mut self) -> f64 {
        self.0.next_time()
    }

    /// Takes the step that is due at `next_time`. Most bring no arrival.
    fn step(&mut self) -> PyResult<Option<Arrival>> {
        unless_panicking(|| self.0.step().map(Arrival))
    }

    /// Drops every transfer to `resource`.
    fn cancel(&mut self, resource: &Resource, now_s: f64) -> PyResult<()> {
        unless_panicking(|| self.0.cancel(resource.id, now_s))
    }

    /// When the input and data of `task` are expected to be on `resource`, if they are sent now.
    fn ready_time(&self, task: &Task, resource: &Resource, view: &View) -> PyResult<f64> {
        view.0.view(|view, _| self.0.ready_time(task.id, resource.id, view))
    }
}
