//! What an allocation strategy works with.

use std::collections::HashSet;

use formic::core::speed::FinishTimes;
use formic::core::{self, AllocationStrategy, Plugin, ResourceId};
use numpy::{Element, PyArray1};
use pyo3::prelude::*;

use super::{Candidates, Context, Feature, Forecast, Placement, Plan, Profile, Resource, Task};
use crate::call::Handle;
use crate::errors;

type Assignment = (Py<Task>, Py<Resource>);

/// One scheduling round. Iterating over it gives the waiting tasks in queue order, and every answer takes the
/// assignments made so far into account. It is good only during the call that was given it.
#[pyclass(frozen, extends = Context, module = "formic")]
pub struct Round(pub Handle);

impl Round {
    /// A fresh array with a value for each candidate of `task`.
    fn each<'py, T: Element>(
        &self,
        py: Python<'py>,
        task: &Task,
        value: impl Fn(&core::Round, ResourceId) -> T,
    ) -> PyResult<Bound<'py, PyArray1<T>>> {
        let values = self
            .0
            .round(|round, _| Vec::from_iter(round.candidates(task.id).iter().map(|&id| value(round, id))))?;
        Ok(PyArray1::from_slice(py, &values))
    }
}

#[pymethods]
impl Round {
    fn __iter__(this: Bound<Self>) -> Bound<Self> {
        this
    }

    fn __next__(&self) -> PyResult<Option<Py<Task>>> {
        self.next_task()
    }

    /// The next waiting task, which has at least one candidate. A task that is not assigned keeps its place.
    fn next_task(&self) -> PyResult<Option<Py<Task>>> {
        self.0.round(|round, objects| round.next_task().map(|task| objects.task(round, task)))
    }

    /// All the tasks that `next_task` would still give.
    fn all_tasks(&self) -> PyResult<Vec<Py<Task>>> {
        self.0.round(|round, objects| objects.tasks(round.grid(), round.all_tasks()))
    }

    /// The number of unassigned tasks in the queue, offered yet or not.
    fn waiting(&self) -> PyResult<usize> {
        self.0.round(|round, _| round.waiting())
    }

    /// The resources that may take `task` now. There are none unless it has been offered and is still unassigned.
    fn candidates(&self, task: &Task) -> PyResult<Py<Candidates>> {
        self.0.round(|round, objects| objects.candidates(round.candidates(task.id)))
    }

    /// Gives `task` to `resource`, which must be one of its candidates.
    fn assign(&self, task: &Task, resource: &Resource) -> PyResult<()> {
        self.0.round(|round, _| round.assign(task.id, resource.id))
    }

    /// Like `assign`, on the nodes of `placement`, for which the task waits if they lack room.
    fn assign_on(&self, task: &Task, resource: &Resource, placement: &Placement) -> PyResult<()> {
        self.0.round(|round, _| round.assign_on(task.id, resource.id, &placement.0))
    }

    /// Says that time alone will not change this strategy's mind, so that timed rounds can be skipped.
    fn rest(&self) -> PyResult<()> {
        self.0.round(|round, _| round.rest())
    }

    /// The candidate with the lowest finish time; on a tie, the earlier resource. None if `task` has no candidate.
    #[pyo3(signature = (task) -> "Resource | typing.Any")]
    fn earliest_finish(&self, task: &Task) -> PyResult<Option<Py<Resource>>> {
        self.0.round(|round, objects| round.earliest_finish(task.id).map(|id| objects.resource(id)))
    }

    /// The candidate with the lowest start time; on a tie, the earlier resource. None if `task` has no candidate.
    #[pyo3(signature = (task) -> "Resource | typing.Any")]
    fn earliest_start(&self, task: &Task) -> PyResult<Option<Py<Resource>>> {
        self.0.round(|round, objects| round.earliest_start(task.id).map(|id| objects.resource(id)))
    }

    /// When `task` would start and finish on `resource`, after all that is already assigned there.
    fn forecast(&self, task: &Task, resource: &Resource) -> PyResult<Forecast> {
        self.0.round(|round, _| Forecast(round.forecast(task.id, resource.id)))
    }

    /// The start of the forecast.
    fn start_time(&self, task: &Task, resource: &Resource) -> PyResult<f64> {
        self.0.round(|round, _| round.start_time(task.id, resource.id))
    }

    /// The finish of the forecast, transfer included.
    fn finish_time(&self, task: &Task, resource: &Resource) -> PyResult<f64> {
        self.0.round(|round, _| round.finish_time(task.id, resource.id))
    }

    /// The `finish_time` on each candidate.
    #[pyo3(signature = (task) -> "numpy.typing.NDArray[numpy.float64]")]
    fn finish_times<'py>(&self, py: Python<'py>, task: &Task) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let mut times = Vec::new();
        self.0.round(|round, _| round.finish_times(task.id, &round.candidates(task.id), &mut times))?;
        Ok(PyArray1::from_slice(py, &times))
    }

    /// The `start_time` on each candidate.
    #[pyo3(signature = (task) -> "numpy.typing.NDArray[numpy.float64]")]
    fn start_times<'py>(&self, py: Python<'py>, task: &Task) -> PyResult<Bound<'py, PyArray1<f64>>> {
        self.each(py, task, |round, resource| round.start_time(task.id, resource))
    }

    /// The `run_time` on each candidate.
    #[pyo3(signature = (task) -> "numpy.typing.NDArray[numpy.float64]")]
    fn run_times<'py>(&self, py: Python<'py>, task: &Task) -> PyResult<Bound<'py, PyArray1<f64>>> {
        self.each(py, task, |round, resource| round.run_time(task.id, resource))
    }

    /// The `transfer_time` to each candidate.
    #[pyo3(signature = (task) -> "numpy.typing.NDArray[numpy.float64]")]
    fn transfer_times<'py>(&self, py: Python<'py>, task: &Task) -> PyResult<Bound<'py, PyArray1<f64>>> {
        self.each(py, task, |round, resource| round.transfer_time(task.id, resource))
    }

    /// The `price` of each candidate.
    #[pyo3(signature = (task) -> "numpy.typing.NDArray[numpy.float64]")]
    fn prices<'py>(&self, py: Python<'py>, task: &Task) -> PyResult<Bound<'py, PyArray1<f64>>> {
        self.each(py, task, |round, resource| round.resource(resource).price)
    }

    /// The unfinished work on each candidate: the `work_mi` of its `load`.
    #[pyo3(signature = (task) -> "numpy.typing.NDArray[numpy.float64]")]
    fn loads_mi<'py>(&self, py: Python<'py>, task: &Task) -> PyResult<Bound<'py, PyArray1<f64>>> {
        self.each(py, task, |round, resource| round.load(resource).work_mi)
    }

    /// The `free` cores of each candidate.
    #[pyo3(signature = (task) -> "numpy.typing.NDArray[numpy.int64]")]
    fn free_cores<'py>(&self, py: Python<'py>, task: &Task) -> PyResult<Bound<'py, PyArray1<i64>>> {
        self.each(py, task, |round, resource| round.free(resource).cores)
    }

    /// Whether `task` `fits_now` on each candidate.
    #[pyo3(signature = (task) -> "numpy.typing.NDArray[numpy.bool_]")]
    fn fits<'py>(&self, py: Python<'py>, task: &Task) -> PyResult<Bound<'py, PyArray1<bool>>> {
        self.each(py, task, |round, resource| round.fits_now(task.id, resource))
    }

    /// A copy of the expected future of `resource`. Appending tasks to it tries out assignments.
    fn plan(&self, resource: &Resource) -> PyResult<Plan> {
        self.0.round(|round, _| Plan(round.plan(resource.id).into()))
    }

    /// A copy of the free room of `resource` over time, on which to book reservations.
    fn profile(&self, resource: &Resource) -> PyResult<Profile> {
        self.0.round(|round, _| Profile(round.profile(resource.id)))
    }

    /// The forecast of each assignment in `mapping`, if all were made now and in that order. It assigns nothing.
    fn evaluate(&self, mapping: Vec<Assignment>) -> PyResult<Vec<Forecast>> {
        let mapping =
            Vec::from_iter(mapping.iter().map(|(task, resource)| (task.get().id, resource.get().id)));
        self.0.round(|round, _| round.evaluate(&mapping).into_iter().map(Forecast).collect())
    }

    /// The assignments that another strategy would make of these offered `tasks`. It assigns nothing. `strategy` is
    /// a name, or YAML such as "{type: genetic, effort: 0.1}".
    fn propose(&self, strategy: &str, tasks: Vec<Py<Task>>) -> PyResult<Vec<Assignment>> {
        let written = serde_yaml::from_str(strategy).map_err(errors::input)?;
        let plugin = Plugin::<dyn AllocationStrategy>::from_value(&written).map_err(errors::input)?;
        let tasks = Vec::from_iter(tasks.iter().map(|task| task.get().id));
        self.0.round(|round, objects| {
            let mut strategy = plugin.build(round);
            let mapping = round.propose(strategy.as_mut(), &tasks).into_iter();
            mapping.map(|(task, resource)| (objects.task(round, task), objects.resource(resource))).collect()
        })
    }

    /// A planner's placements that stand, in the order in which they were made.
    fn placements(&self) -> PyResult<Vec<Assignment>> {
        self.0.round(|round, objects| {
            let placements = round.placements().into_iter();
            placements
                .map(|placed| (objects.task(round, placed.task), objects.resource(placed.resource)))
                .collect()
        })
    }

    /// Takes back all `placements`, and gives them. Their tasks count as offered in this round.
    fn revoke(&self) -> PyResult<Vec<Assignment>> {
        let placements = self.placements()?;
        self.0.round(|round, _| round.revoke()).map(|_| placements)
    }

    /// Where and when a task has completed or, in a planner's round, is expected to now that it has its room.
    fn expected_output(&self, task: &Task) -> PyResult<Option<(Py<Resource>, f64)>> {
        self.0.round(|round, objects| {
            round.expected_output(task.id).map(|(id, time_s)| (objects.resource(id), time_s))
        })
    }

    /// Whether assignments in this round are a planner's placements.
    fn plans_ahead(&self) -> PyResult<bool> {
        self.0.round(|round, _| round.plans_ahead())
    }

    /// The seconds between rounds; 0 if a round follows every change.
    fn interval_s(&self) -> PyResult<f64> {
        self.0.round(|round, _| round.interval_s())
    }

    /// Whether the dispatcher starts tasks at once and lets them slow each other down.
    fn shares_cores(&self) -> PyResult<bool> {
        self.0.round(|round, _| round.shares_cores())
    }

    /// What the dispatcher models.
    fn features(&self) -> PyResult<HashSet<Feature>> {
        self.0.round(|round, _| Feature::set_of(round.features()))
    }
}
