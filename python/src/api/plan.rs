//! The expected future of a resource.

use formic::core::{self, BuildPlan};
use pyo3::prelude::*;

use super::{Demand, Placement, Resource, Room, Task, View, attributes};
use crate::errors::unless_panicking;

/// When a task is expected to hold its cores.
#[pyclass(frozen, module = "formic")]
pub struct Forecast(pub core::Forecast);

attributes! {
    Forecast, forecast {
        /// When it would get them.
        start_s: f64 = forecast.0.start_s,
        /// When it would end.
        finish_s: f64 = forecast.0.finish_s,
    }

    #[new]
    fn new(start_s: f64, finish_s: f64) -> Self {
        Self(core::Forecast { start_s, finish_s })
    }
}

/// The tasks that wait on a resource, for their input or for cores.
#[pyclass(frozen, module = "formic")]
pub struct Backlog(pub core::Backlog);

attributes! {
    Backlog, backlog {
        /// How many there are.
        tasks: usize = backlog.0.tasks,
        /// The next time at which one may start although no attempt has ended, as when input arrives.
        review_s: Option<f64> = backlog.0.review_s,
    }

    #[new]
    #[pyo3(signature = (tasks, review_s = None))]
    fn new(tasks: usize, review_s: Option<f64>) -> Self {
        Self(core::Backlog { tasks, review_s })
    }
}

/// The expected future of one resource, whose link and cores serve tasks strictly in turn.
#[pyclass(module = "formic")]
pub struct Plan(pub Box<core::Plan>);

#[pymethods]
impl Plan {
    /// The plan of a resource that has nothing to do at `now_s`.
    #[staticmethod]
    fn idle(view: &View, resource: &Resource, now_s: f64) -> PyResult<Self> {
        view.0.view(|view, _| Self(core::Plan::idle(view, resource.id, now_s).into()))
    }

    /// When `task` would start and finish if it were appended.
    fn forecast(&self, view: &View, task: &Task) -> PyResult<Forecast> {
        view.0.view(|view, _| Forecast(self.0.forecast(view, task.id)))
    }

    /// Puts `task` after everything in the plan.
    fn append(&mut self, view: &View, task: &Task) -> PyResult<Forecast> {
        view.0.view(|view, _| Forecast(self.0.append(view, task.id)))
    }

    /// Marks `room` as held from `start_s` until `until_s`, whether it fits or not.
    fn hold(&mut self, room: &Room, start_s: f64, until_s: f64) -> PyResult<()> {
        unless_panicking(|| self.0.hold(room.0, start_s, until_s))
    }

    /// Holds `room` for `seconds`, from the first moment after `ready_s` at which it is free.
    fn enqueue(&mut self, room: &Room, ready_s: f64, seconds: f64) -> PyResult<Forecast> {
        unless_panicking(|| Forecast(self.0.enqueue(room.0, ready_s, seconds)))
    }

    /// Marks the link as busy until `until_s`.
    fn book_link(&mut self, until_s: f64) {
        self.0.book_link(until_s);
    }

    /// The earliest time at which `room` is free, after every task in the plan has started.
    fn earliest(&self, room: &Room) -> f64 {
        self.0.earliest(room.0)
    }

    /// When everything in the plan will have ended.
    fn end_time(&self) -> f64 {
        self.0.end_time()
    }

    /// A plan that can be changed apart from this one.
    fn copy(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A span of time, and the room that is held in it.
#[pyclass(frozen, module = "formic")]
pub struct Slot(core::Slot);

attributes! {
    Slot, slot {
        /// When it begins.
        from_s: f64 = slot.0.from_s,
        /// When it ends.
        until_s: f64 = slot.0.until_s,
        /// What is held.
        placement: Placement = Placement(slot.0.placement.clone()),
    }
}

/// The free room of one resource over time.
#[pyclass(module = "formic")]
pub struct Profile(pub core::Profile);

#[pymethods]
impl Profile {
    /// The earliest slot from `from_s` on in which `demand` fits for `seconds`, also between bookings.
    fn earliest_slot(&self, demand: &Demand, from_s: f64, seconds: f64) -> PyResult<Option<Slot>> {
        unless_panicking(|| self.0.earliest_slot(&demand.0, from_s, seconds).map(Slot))
    }

    /// Books `slot`, whether it is free or not.
    fn reserve(&mut self, slot: &Slot) -> PyResult<()> {
        unless_panicking(|| self.0.reserve(&slot.0))
    }

    /// Takes back what `reserve` booked.
    fn cancel(&mut self, slot: &Slot) -> PyResult<()> {
        unless_panicking(|| self.0.cancel(&slot.0))
    }

    /// Like `earliest_slot` for a room, which knows no nodes. It is infinite if the resource is too small.
    fn earliest_gap(&self, room: &Room, from_s: f64, seconds: f64) -> f64 {
        self.0.earliest_gap(room.0, from_s, seconds)
    }

    /// Takes `room` from `from_s` until `until_s`, whether it is free or not.
    fn book(&mut self, room: &Room, from_s: f64, until_s: f64) -> PyResult<()> {
        unless_panicking(|| self.0.book(room.0, from_s, until_s))
    }

    /// Takes back a booking that was made with the same arguments.
    fn release(&mut self, room: &Room, from_s: f64, until_s: f64) -> PyResult<()> {
        unless_panicking(|| self.0.release(room.0, from_s, until_s))
    }

    /// The room that is free at `time_s`.
    fn free_at(&self, time_s: f64) -> Room {
        Room(self.0.free_at(time_s))
    }

    /// The earliest time at which anything new can begin.
    fn start_s(&self) -> f64 {
        self.0.start_s()
    }

    /// When all bookings will have ended.
    fn end_time(&self) -> f64 {
        self.0.end_time()
    }

    /// A profile that can be changed apart from this one.
    fn copy(&self) -> Self {
        Self(self.0.clone())
    }
}
