//! A dispatcher's outcomes to come.

use std::collections::HashMap;

use formic::core::{self, TaskId, collections};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::{Outcome, Resource};

/// Outcomes that are yet to come. They leave in the order of their `finish_s`, and of addition on a tie.
#[pyclass(module = "formic")]
#[derive(Default)]
pub struct Timeline {
    outcomes: collections::Timeline<core::Outcome>,
    objects: HashMap<TaskId, Py<Outcome>>,
}

#[pymethods]
impl Timeline {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Adds the outcome of a task that has none here.
    fn push(&mut self, outcome: Py<Outcome>) -> PyResult<()> {
        let inner = outcome.get().inner;
        if inner.finish_s.is_nan() || inner.finish_s < 0.0 {
            return Err(PyValueError::new_err(format!("an outcome cannot finish at {} s", inner.finish_s)));
        } else if self.objects.contains_key(&inner.task) {
            return Err(PyValueError::new_err("this task already has an outcome to come"));
        }
        self.objects.insert(inner.task, outcome);
        self.outcomes.push(inner.finish_s, inner);
        Ok(())
    }

    /// When the earliest is due; infinite if there is none.
    fn next_time(&self) -> f64 {
        self.outcomes.next_time()
    }

    /// Removes the earliest, if it is due at or before `until_s`.
    fn pop_until(&mut self, until_s: f64) -> Option<Py<Outcome>> {
        self.objects.remove(&self.outcomes.pop_until(until_s)?.1.task)
    }

    /// Removes those of `resource`, and returns each as a failure at `now_s`.
    fn cancel(&mut self, py: Python, resource: &Resource, now_s: f64) -> Vec<Outcome> {
        let failures = self.outcomes.cancel(resource.id, now_s).into_iter();
        failures
            .filter_map(|failure| Some(self.objects.remove(&failure.task)?.get().with(py, failure)))
            .collect()
    }

    fn __len__(&self) -> usize {
        self.outcomes.len()
    }
}
