//! The choices that an agent has in a round, for an episode and for a trained policy alike.

use formic::core::collections::Score;
use formic::core::{self, ResourceId, TaskId};
use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::observation::{self, COLUMNS};
use crate::{api, errors};

const MAX_ROWS: i64 = 100_000;

#[derive(Clone, Copy)]
pub struct Row {
    pub task: TaskId,
    pub resource: ResourceId,
    fits: bool,
}

/// What an action came to.
pub struct Acted {
    pub has_waited: bool,
    pub was_invalid: bool,
}

/// Up to `rows` pairs of a task and a resource. With `decide` as "task" they are the first tasks, each where it would
/// finish first, and with "resource" the first task on its candidates.
#[pyclass(module = "formic._native")]
#[derive(Clone)]
pub struct Rows {
    chooses_task: bool,
    limit: usize,
    /// The tasks that this round has offered, and that still wait.
    offered: Vec<TaskId>,
    pub rows: Vec<Row>,
    may_wait: bool,
    /// Where a task was last seen to be assigned, which saves most searches for one.
    busy: ResourceId,
}

impl Rows {
    /// Forgets the last round.
    pub fn clear(&mut self) {
        self.offered.clear();
        self.rows.clear();
        self.may_wait = true;
    }

    /// Works out the rows, and says whether any is valid.
    pub fn find(&mut self, round: &mut core::Round) -> bool {
        // Under `backlog`, an assignment can take the last candidate of another task.
        self.offered.retain(|&task| !round.candidates(task).is_empty());
        let wanted = if self.chooses_task { self.limit } else { 1 };
        self.offered.extend(std::iter::from_fn(|| round.next_task()).take(wanted - self.offered.len()));

        let row = |task, resource| Row { task, resource, fits: round.fits_now(task, resource) };
        self.rows.clear();
        if self.chooses_task {
            self.rows.extend(
                self.offered.iter().filter_map(|&task| Some(row(task, round.earliest_finish(task)?))),
            );
        } else if let Some(&task) = self.offered.first() {
            self.rows.extend(round.candidates(task).iter().map(|&resource| row(task, resource)));
            if self.rows.len() > self.limit {
                self.rows.sort_by_cached_key(|row| (!row.fits, Score(round.finish_time(task, row.resource))));
                self.rows.truncate(self.limit);
                self.rows.sort_by_key(|row| row.resource);
            }
        }

        // Later arrivals are hidden from strategies, so only a task that has yet to end counts as due.
        let is_busy = |&resource: &ResourceId| round.load(resource).tasks > 0;
        let busy = std::iter::once(self.busy).chain(round.resources()).find(is_busy);
        (self.may_wait, self.busy) = (busy.is_some(), busy.unwrap_or(self.busy));
        self.rows.iter().any(|row| row.fits)
    }

    fn is_valid(&self, action: usize) -> bool {
        if action == self.limit { self.may_wait } else { self.rows.get(action).is_some_and(|row| row.fits) }
    }

    pub fn check(&self, action: i64) -> PyResult<usize> {
        usize::try_from(action).ok().filter(|&action| action <= self.limit).ok_or_else(|| {
            PyValueError::new_err(format!("an action must be from 0 to {}, but is {action}", self.limit))
        })
    }

    /// Takes `action` or, if that is not valid, the first that is.
    pub fn act(&mut self, action: usize, round: &mut core::Round) -> Acted {
        let was_invalid = !self.is_valid(action);
        let action = if was_invalid { self.rows.iter().position(|row| row.fits) } else { Some(action) };
        let row = action.and_then(|action| self.rows.get(action));
        if let Some(&Row { task, resource, .. }) = row
            && let Some(placement) = round.placement_now(task, resource)
        {
            round.assign_on(task, resource, &placement);
        }
        Acted { has_waited: row.is_none(), was_invalid }
    }

    /// The values of the observation, row after row, without the padding.
    pub fn values(&self, round: &core::Round) -> Vec<[f32; COLUMNS.len()]> {
        self.rows.iter().map(|row| observation::row(round, row.task, row.resource, row.fits)).collect()
    }

    pub fn padded<'py>(
        &self,
        py: Python<'py>,
        values: &[[f32; COLUMNS.len()]],
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (array, values) =
            (PyArray2::zeros(py, [self.limit, COLUMNS.len()], false), values.as_flattened());
        array.readwrite().as_slice_mut()?[..values.len()].copy_from_slice(values);
        Ok(array)
    }

    pub fn mask<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        PyArray1::from_slice(py, &Vec::from_iter((0..=self.limit).map(|action| self.is_valid(action))))
    }
}

#[pymethods]
impl Rows {
    #[new]
    fn new(decide: &str, rows: i64) -> PyResult<Self> {
        if !["task", "resource"].contains(&decide) {
            return Err(errors::input(format_args!(
                "`decide` must be \"task\" or \"resource\", but is {decide:?}"
            )));
        } else if !(1..=MAX_ROWS).contains(&rows) {
            return Err(errors::input(format_args!("`rows` must be from 1 to {MAX_ROWS}, but is {rows}")));
        }
        let (offered, busy) = Default::default();
        Ok(Self {
            chooses_task: decide == "task",
            limit: rows as usize,
            offered,
            rows: Vec::new(),
            may_wait: true,
            busy,
        })
    }

    /// Lets `policy`, which gets an observation and a mask, decide for as long as a row is valid and it does not wait.
    fn allocate(&mut self, round: &api::Round, policy: &Bound<PyAny>) -> PyResult<()> {
        let (py, handle) = (policy.py(), round.0);
        self.clear();
        while let Some(values) = handle.round(|round, _| self.find(round).then(|| self.values(round)))? {
            let action = self.check(policy.call1((self.padded(py, &values)?, self.mask(py)))?.extract()?)?;
            if handle.round(|round, _| self.act(action, round))?.has_waited {
                break;
            }
        }
        handle.round(|round, _| round.rest())
    }
}
