//! What a planner works with.

use std::collections::HashMap;

use formic::core::TaskId;
use formic::core::planning::{self, Replay};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};

use super::{Candidates, Edge, Forecast, Objects, Resource, Round, Task, attributes};
use crate::call::{Call, Handle, Lent};

/// Where and when a task is expected to run.
#[pyclass(frozen, unsendable, module = "formic")]
pub struct Booking {
    inner: planning::Booking,
    task: Py<Task>,
    resource: Py<Resource>,
}

attributes! {
    Booking, booking {
        /// The task.
        task: &Py<Task> = &booking.task,
        /// Where it runs.
        resource: &Py<Resource> = &booking.resource,
        /// When it starts.
        start_s: f64 = booking.inner.start_s,
        /// When it ends.
        finish_s: f64 = booking.inner.finish_s,
    }
}

/// A round's tasks, and the bookings that a planner has made for them. Without `tasks`, it takes all that the round
/// has to offer. Nothing is placed until `commit`, and it is good only during its round.
#[pyclass(frozen, module = "formic")]
pub struct Schedule {
    handle: Handle,
    /// Its place among the schedules of that call.
    key: usize,
}

impl Drop for Schedule {
    fn drop(&mut self) {
        _ = self.handle.call(|call| call.schedules.try_remove(self.key).map(drop));
    }
}

/// `rule[key]` if it is a mapping, and otherwise `rule(key)`.
fn apply<'py>(rule: &Bound<'py, PyAny>, key: impl IntoPyObject<'py>) -> PyResult<f64> {
    let value: f64 =
        if rule.is_instance_of::<PyMapping>() { rule.get_item(key) } else { rule.call1((key,)) }?
            .extract()?;
    if value.is_nan() { Err(PyValueError::new_err("a rank or a time must not be NaN")) } else { Ok(value) }
}

impl Schedule {
    fn with<T>(&self, work: impl FnOnce(&mut planning::Schedule, Objects) -> T) -> PyResult<T> {
        self.handle.call(|call| Some(work(&mut call.schedules[self.key], call.objects)))
    }

    fn slot(&self, find: impl FnOnce(&planning::Schedule) -> planning::Booking) -> PyResult<Booking> {
        self.with(|schedule, objects| wrap(find(schedule), schedule, objects))
    }

    /// The `rule` for each task. Python's code runs first, since it may ask the schedule.
    fn per_task(&self, rule: &Bound<PyAny>) -> PyResult<HashMap<TaskId, f64>> {
        self.tasks()?.into_iter().map(|task| Ok((task.get().id, apply(rule, task)?))).collect()
    }
}

fn wrap(inner: planning::Booking, schedule: &planning::Schedule, objects: Objects) -> Booking {
    Booking {
        task: objects.task(schedule.grid(), inner.task),
        resource: objects.resource(inner.resource),
        inner,
    }
}

#[pymethods]
impl Schedule {
    #[new]
    #[pyo3(signature = (round, tasks = None))]
    fn new(round: &Round, tasks: Option<Vec<Py<Task>>>) -> PyResult<Self> {
        let key = round.0.call(|Call { lent, schedules, .. }| {
            let Lent::Round(round) = lent else { return None };
            let tasks = tasks
                .map_or_else(|| round.all_tasks(), |tasks| tasks.iter().map(|task| task.get().id).collect());
            Some(schedules.insert(planning::Schedule::of(round, &tasks)))
        })?;
        Ok(Self { handle: round.0, key })
    }

    /// The tasks to plan, each after its parents.
    fn tasks(&self) -> PyResult<Vec<Py<Task>>> {
        self.with(|schedule, objects| objects.tasks(schedule.grid(), schedule.tasks().iter().copied()))
    }

    /// The resources that may take `task`. There is at least one.
    fn candidates(&self, task: &Task) -> PyResult<Py<Candidates>> {
        self.with(|schedule, objects| objects.candidates(schedule.candidates(task.id).clone()))
    }

    /// The edges from the parents of `task` that are among the tasks to plan.
    fn parents(&self, task: &Task) -> PyResult<Vec<Edge>> {
        self.with(|schedule, objects| {
            schedule.parents(task.id).map(|edge| objects.edge(schedule.grid(), edge)).collect()
        })
    }

    /// The edges to the children of `task` that are among the tasks to plan.
    fn children(&self, task: &Task) -> PyResult<Vec<Edge>> {
        self.with(|schedule, objects| {
            schedule.children(task.id).map(|edge| objects.edge(schedule.grid(), edge)).collect()
        })
    }

    /// The mean of the run times of `task` on its candidates.
    fn mean_run_time(&self, task: &Task) -> PyResult<f64> {
        self.with(|schedule, _| schedule.mean_run_time(task.id))
    }

    /// The mean time that the data of `edge` takes between two different resources.
    fn mean_edge_time(&self, edge: &Edge) -> PyResult<f64> {
        self.with(|schedule, _| schedule.mean_edge_time(edge.inner))
    }

    /// For each task, the length of the longest path that begins with it, if tasks and edges take these times. By
    /// default they take their mean times, as in HEFT.
    #[pyo3(signature = (
        task_s: "collections.abc.Callable[[Task], float] | None" = None,
        edge_s: "collections.abc.Callable[[Edge], float] | None" = None
    ) -> "dict[Task, float]")]
    fn upward_ranks<'py>(
        &self,
        py: Python<'py>,
        task_s: Option<&Bound<PyAny>>,
        edge_s: Option<&Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (tasks, task_s) = (self.tasks()?, task_s.map(|rule| self.per_task(rule)).transpose()?);
        let mut edges = HashMap::new();
        for (task, rule) in tasks.iter().filter_map(|task| Some((task, edge_s?))) {
            for edge in self.children(task.get())? {
                edges.insert((edge.inner.task, edge.inner.data_mb.to_bits()), apply(rule, edge)?);
            }
        }
        let ranks = self.with(|schedule, _| {
            schedule.upward_ranks(
                |task| task_s.as_ref().map_or_else(|| schedule.mean_run_time(task), |times| times[&task]),
                |edge| {
                    edges
                        .get(&(edge.task, edge.data_mb.to_bits()))
                        .copied()
                        .unwrap_or_else(|| schedule.mean_edge_time(edge))
                },
            )
        })?;
        let by_task = PyDict::new(py);
        tasks.iter().try_for_each(|task| by_task.set_item(task, ranks[task.get().id]))?;
        Ok(by_task)
    }

    /// All tasks, in the order that always takes the one of highest `rank` among those whose parents have been taken.
    #[pyo3(signature = (rank: "collections.abc.Mapping[Task, float] | collections.abc.Callable[[Task], float]"))]
    fn by_rank(&self, rank: &Bound<PyAny>) -> PyResult<Vec<Py<Task>>> {
        let ranks = self.per_task(rank)?;
        self.with(|schedule, objects| objects.tasks(schedule.grid(), schedule.by_rank(|task| ranks[&task])))
    }

    /// Of the candidates' earliest slots, the one that ends first. The task's parents must be booked.
    fn earliest_finish(&self, task: &Task) -> PyResult<Booking> {
        self.slot(|schedule| schedule.earliest_finish(task.id))
    }

    /// The same if each resource's finish counts as later by its `penalty_s`.
    #[pyo3(signature = (task, penalty_s: "collections.abc.Callable[[Resource], float]"))]
    fn lowest_finish(&self, task: &Task, penalty_s: &Bound<PyAny>) -> PyResult<Booking> {
        let candidates = self.candidates(task)?;
        let Candidates { ids, members } = candidates.get();
        let penalties = ids
            .iter()
            .zip(members.bind(penalty_s.py()))
            .map(|(&id, member)| Ok((id, apply(penalty_s, member)?)));
        let penalties = penalties.collect::<PyResult<HashMap<_, _>>>()?;
        self.slot(|schedule| schedule.lowest_finish(task.id, |resource| penalties[&resource]))
    }

    /// The earliest slot for `task` on `resource`, which may lie in a gap between bookings.
    fn earliest_slot(&self, task: &Task, resource: &Resource) -> PyResult<Booking> {
        self.slot(|schedule| schedule.earliest_slot(task.id, resource.id))
    }

    /// The earliest slot in which `task` starts after all that is booked on `resource`.
    fn last_slot(&self, task: &Task, resource: &Resource) -> PyResult<Booking> {
        self.slot(|schedule| schedule.last_slot(task.id, resource.id))
    }

    /// When the input of `task` and the data of all its parents would be on `resource`.
    fn ready_time(&self, task: &Task, resource: &Resource) -> PyResult<f64> {
        self.with(|schedule, _| schedule.ready_time(task.id, resource.id))
    }

    /// Where and when a task ends, if it is booked, or is a parent that is not among the tasks to plan.
    fn output(&self, task: &Task) -> PyResult<Option<(Py<Resource>, f64)>> {
        self.with(|schedule, objects| {
            schedule.output(task.id).map(|(id, time_s)| (objects.resource(id), time_s))
        })
    }

    /// Books a slot that has been found since the last booking on its resource.
    fn book(&self, booking: &Booking) -> PyResult<()> {
        self.with(|schedule, _| schedule.book(booking.inner.clone()))
    }

    /// The bookings, in the order in which they were made.
    fn bookings(&self) -> PyResult<Vec<Booking>> {
        self.with(|schedule, objects| {
            schedule.bookings().iter().map(|one| wrap(one.clone(), schedule, objects)).collect()
        })
    }

    /// When the last of them ends, on the `ideal` network.
    fn finish_time(&self) -> PyResult<f64> {
        self.with(|schedule, _| schedule.finish_time())
    }

    /// The start and finish of each task on the experiment's own network; infinite for one that is not booked.
    #[pyo3(signature = () -> "dict[Task, Forecast]")]
    fn replay<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let times = self.handle.call(|Call { lent, schedules, .. }| {
            let Lent::Round(round) = lent else { return None };
            Some(Replay::new(&schedules[self.key], round).times(&schedules[self.key]))
        })?;
        let by_task = PyDict::new(py);
        self.tasks()?.iter().try_for_each(|task| by_task.set_item(task, Forecast(times[task.get().id])))?;
        Ok(by_task)
    }

    /// A schedule on which to try things out apart from this one.
    fn copy(&self) -> PyResult<Self> {
        let key =
            self.handle.call(|Call { schedules, .. }| Some(schedules.insert(schedules[self.key].clone())))?;
        Ok(Self { handle: self.handle, key })
    }

    /// Places the booked tasks in the order of their starts. Any others go on waiting.
    fn commit(&self, round: &Round) -> PyResult<()> {
        round.0.call(|Call { handle, lent, schedules, .. }| match lent {
            Lent::Round(round) if *handle == self.handle => {
                schedules[self.key].clone().commit(round);
                Some(())
            }
            _ => None,
        })
    }
}
