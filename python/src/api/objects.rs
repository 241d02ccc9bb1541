//! From the engine's ids to the objects that stand for them.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use formic::core::{self, Grid, ResourceId, TaskId, model};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{PyClass, PyClassInitializer};

use super::{Candidates, Edge, Resource, Task};

/// The objects that one component in one run gets again and again.
pub struct Cache {
    /// For names and resources. It knows no tasks.
    grid: Arc<Grid>,
    resources: Box<[OnceCell<Py<Resource>>]>,
    latest_candidates: RefCell<Option<(core::Candidates, Py<Candidates>)>>,
}

impl Cache {
    pub fn new(grid: &Grid) -> Self {
        let resources = grid.resources().map(|_| OnceCell::new()).collect();
        Self { grid: Arc::new(grid.clone()), resources, latest_candidates: RefCell::default() }
    }
}

#[derive(Clone, Copy)]
pub struct Objects<'r> {
    pub py: Python<'r>,
    pub cache: &'r Cache,
}

impl Objects<'_> {
    pub fn make<T: PyClass>(self, value: impl Into<PyClassInitializer<T>>) -> Py<T> {
        Py::new(self.py, value).expect("Python has memory left")
    }

    /// `grid` must be the run's own.
    pub fn task(self, grid: &Grid, id: TaskId) -> Py<Task> {
        self.make(Task {
            id,
            fields: grid.task(id),
            label: grid.task_label(id),
            grid: self.cache.grid.clone(),
        })
    }

    pub fn tasks(self, grid: &Grid, ids: impl IntoIterator<Item = TaskId>) -> Vec<Py<Task>> {
        ids.into_iter().map(|id| self.task(grid, id)).collect()
    }

    pub fn edge(self, grid: &Grid, inner: model::Edge) -> Edge {
        Edge { inner, task: self.task(grid, inner.task) }
    }

    pub fn resource(self, id: ResourceId) -> Py<Resource> {
        let fresh = || self.make(Resource { id, grid: self.cache.grid.clone() });
        self.cache.resources[id.index()].get_or_init(fresh).clone_ref(self.py)
    }

    pub fn candidates(self, set: core::Candidates) -> Py<Candidates> {
        let mut latest = self.cache.latest_candidates.borrow_mut();
        let (_, object) = match &mut *latest {
            Some(known) if known.0.id() == set.id() => known,
            latest => {
                let members = PyTuple::new(self.py, set.iter().map(|&id| self.resource(id)));
                let members = members.expect("Python has memory left").unbind();
                let object = self.make(Candidates { ids: set.to_vec(), members });
                latest.insert((set, object))
            }
        };
        object.clone_ref(self.py)
    }
}
