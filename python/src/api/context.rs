//! What components act through.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::{PlacementRule, Resource, Task, Transfer, View};
use crate::call::Handle;

/// Far more than the metrics and series that one run can keep.
const MAX_NAMES: usize = 100_000;

/// A component's handle on the run. It is good only during the call that was given it.
#[pyclass(frozen, subclass, extends = View, module = "formic")]
pub struct Context(pub Handle);

/// The engine takes the names of metrics and series as constants, so each distinct one is kept for good.
fn constant(name: &str) -> PyResult<&'static str> {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(name) = names.get(name) {
        return Ok(name);
    } else if names.len() == MAX_NAMES {
        return Err(PyValueError::new_err(format!(
            "metrics and series may have {MAX_NAMES} different names"
        )));
    }
    let name: &str = name.to_owned().leak();
    names.insert(name);
    Ok(name)
}

#[pymethods]
impl Context {
    /// This component's own random stream. Any other source of chance would make runs unrepeatable.
    fn rng(&self) -> PyResult<Rng> {
        self.0.call(|call| Some(Rng(call.owner)))
    }

    /// Asks for an `Event.Wake` at `time_s`. A round follows the waking of a queue or an allocation strategy.
    fn wake_at(&self, time_s: f64) -> PyResult<()> {
        self.0.context(|context| context.wake_at(time_s))
    }

    /// Asks for `Event.Started`, and for `running` to be kept. Call it in `setup`.
    fn follow_starts(&self) -> PyResult<()> {
        self.0.context(|context| context.follow_starts())
    }

    /// For a dispatcher, in `setup`: has formic keep track of nodes, which it then asks for with `Site.take_nodes`.
    fn place_on_nodes(&self, rule: PlacementRule) -> PyResult<bool> {
        self.0.context(|context| context.place_on_nodes(rule.into()))
    }

    /// Gives the run a metric of this component's own. The last value counts.
    fn set_metric(&self, name: &str, value: f64) -> PyResult<()> {
        let name = constant(name)?;
        self.0.context(|context| context.set_metric(name, value))
    }

    /// Adds a point to the series `name`, which the report plots over time.
    fn record(&self, name: &str, value: f64) -> PyResult<()> {
        let name = constant(name)?;
        self.0.context(|context| context.record(name, value))
    }

    /// Adds a point to the line of `resource` in the series `name`.
    fn record_for(&self, name: &str, resource: &Resource, value: f64) -> PyResult<()> {
        let name = constant(name)?;
        self.0.context(|context| context.record_for(name, resource.id, value))
    }

    /// Adds a point to the series `name`, which runs over the component's own `steps`, such as "generation".
    fn record_over(&self, name: &str, steps: &str, step: f64, value: f64) -> PyResult<()> {
        let (name, steps) = (constant(name)?, constant(steps)?);
        self.0.context(|context| context.record_over(name, steps, step, value))
    }

    /// Adds a line to the trace, about a task or about None.
    fn note(&self, task: Option<&Task>, text: &str) -> PyResult<()> {
        self.0.context(|context| context.note(task.map(|task| task.id), || text.to_owned()))
    }

    /// Whether a note about `task` would be shown. No decision may depend on it.
    fn is_traced(&self, task: Option<&Task>) -> PyResult<bool> {
        self.0.context(|context| context.is_traced(task.map(|task| task.id)))
    }

    /// Ends the run early. Assigned tasks are cancelled, and all unfinished ones end `failed`.
    fn stop(&self) -> PyResult<()> {
        self.0.context(|context| context.stop())
    }

    /// Ends the run with an error that names this component.
    fn fail(&self, cause: &str) -> PyResult<()> {
        self.0.context(|context| context.fail(cause))
    }
}

/// A component's seeded random stream. The component may keep it for the whole run.
#[pyclass(frozen, module = "formic")]
pub struct Rng(Handle);

#[pymethods]
impl Rng {
    /// A uniform number from 0 to below 1.
    fn unit(&self) -> PyResult<f64> {
        self.0.context(|context| context.rng().unit())
    }

    /// A uniform whole number from 0 to below `count`.
    fn below(&self, count: usize) -> PyResult<usize> {
        if count == 0 {
            return Err(PyValueError::new_err("there is nothing to choose from"));
        }
        self.0.context(|context| context.rng().below(count))
    }

    /// True with this probability.
    fn chance(&self, probability: f64) -> PyResult<bool> {
        self.0.context(|context| context.rng().chance(probability))
    }

    /// A uniformly chosen item of a sequence, which must not be empty.
    #[pyo3(signature = (items) -> "typing.Any")]
    fn pick<'py>(&self, items: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        items.get_item(self.below(items.len()?)?)
    }

    /// An exponentially distributed number with this mean.
    fn exponential(&self, mean: f64) -> PyResult<f64> {
        self.0.context(|context| context.rng().exponential(mean))
    }
}

/// The dispatcher's `Context`. It alone knows how long tasks really take.
#[pyclass(frozen, extends = Context, module = "formic")]
pub struct Site(pub Handle);

#[pymethods]
impl Site {
    /// The seconds for which `task` really holds its cores on `resource`, with nothing in its way.
    fn true_run_time(&self, task: &Task, resource: &Resource) -> PyResult<f64> {
        self.0.site(|site| site.true_run_time(task.id, resource.id))
    }

    /// Reports that `task` gets its cores at `start_s`, now or later. If it gives true, `next_outcome` must return
    /// before it goes past that time.
    fn report_start(&self, task: &Task, resource: &Resource, start_s: f64) -> PyResult<bool> {
        self.0.site(|site| site.report_start(task.id, resource.id, start_s))
    }

    /// Reports when the input of `task` crosses the link, for the report's figures and the timeline.
    fn report_transfer(&self, task: &Task, transfer: &Transfer) -> PyResult<()> {
        self.0.site(|site| site.report_transfer(task.id, || transfer.0))
    }

    /// Reports that a task's data has reached `resource` at `time_s`. If it gives true, `next_outcome` must return
    /// before it goes past that time.
    fn report_arrival(&self, resource: &Resource, time_s: f64) -> PyResult<bool> {
        self.0.site(|site| site.report_arrival(resource.id, time_s))
    }

    /// Gives `task` its nodes at `now_s`, and says when they are all awake; None if they lack room.
    fn take_nodes(&self, task: &Task, resource: &Resource, now_s: f64) -> PyResult<Option<f64>> {
        self.0.site(|site| site.take_nodes(task.id, resource.id, now_s))
    }

    /// Frees the nodes of `task` at `now_s`. Its outcome does so too, once the engine has it.
    fn free_nodes(&self, task: &Task, now_s: f64) -> PyResult<()> {
        self.0.site(|site| site.free_nodes(task.id, now_s))
    }
}
