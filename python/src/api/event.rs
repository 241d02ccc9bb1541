//! What components hear of.

use formic::core::{self, Grid};
use pyo3::prelude::*;

use super::{Objects, Resource, Task, attributes};

/// Something that has just happened. The state that a component sees already includes it.
#[pyclass(frozen, module = "formic")]
pub enum Event {
    /// A task was assigned. Only the queue and the discovery hear this.
    Assigned { task: Py<Task>, resource: Py<Resource> },
    /// A task got its cores. Only components that follow starts hear this.
    Started { task: Py<Task>, resource: Py<Resource> },
    /// A task left its resource. After a failure, it is looked up again or abandoned.
    Ended { outcome: Py<Outcome> },
    /// A task ended `failed`, and will not be seen again.
    Abandoned { task: Py<Task> },
    /// A resource joined the grid or came back.
    Up { resource: Py<Resource> },
    /// A resource left or went down. Its tasks then end as failures, one event each.
    Down { resource: Py<Resource> },
    /// A time has come for which this component called `wake_at`.
    Wake {},
}

impl Event {
    pub fn new(event: &core::Event, grid: &Grid, objects: Objects) -> Self {
        let (task, resource) = (|id| objects.task(grid, id), |id| objects.resource(id));
        match *event {
            core::Event::Assigned { task: id, resource: on } => {
                Self::Assigned { task: task(id), resource: resource(on) }
            }
            core::Event::Started { task: id, resource: on } => {
                Self::Started { task: task(id), resource: resource(on) }
            }
            core::Event::Ended(inner) => {
                let outcome = Outcome { inner, task: task(inner.task), resource: resource(inner.resource) };
                Self::Ended { outcome: objects.make(outcome) }
            }
            core::Event::Abandoned(id) => Self::Abandoned { task: task(id) },
            core::Event::Up(id) => Self::Up { resource: resource(id) },
            core::Event::Down(id) => Self::Down { resource: resource(id) },
            core::Event::Wake => Self::Wake {},
            _ => unreachable!("a new kind of event needs a class"),
        }
    }
}

/// Why a task left its resource.
#[pyclass(frozen, eq, hash, module = "formic")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reason {
    /// It did its work.
    Completed,
    /// It ran, and failed by itself.
    Failed,
    /// Its resource went down or left.
    ResourceDown,
    /// A component stopped the run.
    Stopped,
}

/// How one attempt at a task ended.
#[pyclass(frozen, module = "formic")]
pub struct Outcome {
    pub inner: core::Outcome,
    pub task: Py<Task>,
    pub resource: Py<Resource>,
}

impl Outcome {
    /// Another outcome of the same task on the same resource.
    pub fn with(&self, py: Python, inner: core::Outcome) -> Self {
        Self { inner, task: self.task.clone_ref(py), resource: self.resource.clone_ref(py) }
    }
}

attributes! {
    Outcome, outcome {
        /// The task.
        task: &Py<Task> = &outcome.task,
        /// Where it was assigned.
        resource: &Py<Resource> = &outcome.resource,
        /// When it got its cores; None if it was cancelled before that.
        start_s: Option<f64> = outcome.inner.start_s,
        /// When the attempt ended.
        finish_s: f64 = outcome.inner.finish_s,
        /// The seconds for which it had its cores to itself.
        run_time_s: f64 = outcome.inner.run_time_s,
        /// Whether the task is done.
        succeeded: bool = outcome.inner.succeeded,
        /// Whether its transfer or its run had begun.
        began: bool = outcome.inner.began,
        /// Why it ended. The engine fills this in.
        reason: Reason = match outcome.inner.reason {
            core::Reason::Completed => Reason::Completed,
            core::Reason::ResourceDown => Reason::ResourceDown,
            core::Reason::Stopped => Reason::Stopped,
            _ => Reason::Failed,
        },
    }

    /// An attempt that ran from `start_s` to `finish_s` and did its work.
    #[staticmethod]
    fn success(task: Py<Task>, resource: Py<Resource>, start_s: f64, finish_s: f64) -> Self {
        Self { inner: core::Outcome::success(task.get().id, resource.get().id, start_s, finish_s), task, resource }
    }

    /// An attempt that failed or was cancelled at `finish_s`.
    #[staticmethod]
    fn failure(task: Py<Task>, resource: Py<Resource>, start_s: Option<f64>, finish_s: f64) -> Self {
        Self { inner: core::Outcome::failure(task.get().id, resource.get().id, start_s, finish_s), task, resource }
    }

    /// The same, of a task whose input took `transfer_s`, and arrived or was due at `ready_s`.
    fn with_transfer(&self, py: Python, transfer_s: f64, ready_s: f64) -> Self {
        self.with(py, self.inner.with_transfer(transfer_s, ready_s))
    }

    /// The same, of a task that shared its cores and had the worth of `run_time_s` alone on them.
    fn with_run_time(&self, py: Python, run_time_s: f64) -> Self {
        self.with(py, core::Outcome { run_time_s, ..self.inner })
    }
}
