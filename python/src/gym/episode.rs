//! A run that an agent steps.

use formic::core::model::Instance;
use formic::core::{AllocationStrategy, Plugin, Round};
use formic::engine::{Goal, Metric, Metrics, Pipeline, Simulation};
use formic::experiment::Scenario;
use formic_messages::spelling;
use numpy::{PyArray1, PyArray2};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::Rows;
use crate::errors::{self, guarded};
use crate::experiment::{Source, remark};

type Observation<'py> = Bound<'py, PyArray2<f32>>;

/// Stands in for the pipeline's allocation strategy, whose rounds the agent has.
struct Agent;

impl AllocationStrategy for Agent {
    fn allocate(&mut self, _: &mut Round) {}
}

/// One pipeline in one scenario, and the run of it that is under way.
#[pyclass(unsendable, module = "formic._native")]
pub struct Episode {
    scenario: Scenario,
    pipeline: Pipeline,
    metric: Metric,
    rows: Rows,
    /// Absent before the first reset, after the last step, and once the run has broken.
    simulation: Option<Box<Simulation<'static>>>,
    /// Kept if every replication has the same.
    instance: Option<Instance>,
    /// The part of the metric that rewards have stood for so far.
    rewarded: f64,
    metrics: Option<Box<Metrics>>,
}

/// Lets time pass until a row is valid or the run is over. `is_in_round` says whether the present round goes on.
fn advance(simulation: &mut Simulation, rows: &mut Rows, mut is_in_round: bool) {
    loop {
        if let Some(mut round) = simulation.round() {
            if is_in_round && rows.find(&mut round) {
                return;
            }
            round.rest();
        }
        rows.clear();
        if simulation.next_round().is_none() {
            return;
        }
        is_in_round = true;
    }
}

impl Episode {
    fn observe<'py>(&mut self, py: Python<'py>) -> PyResult<Observation<'py>> {
        let round = self.simulation.as_mut().and_then(|simulation| simulation.round());
        let values = guarded(|| Ok(round.map(|round| self.rows.values(&round))))?;
        self.rows.padded(py, &values.unwrap_or_default())
    }

    /// Measures a run that is over, and gives the chosen metric.
    fn finish(&mut self, simulation: Simulation) -> PyResult<f64> {
        let metrics = guarded(|| simulation.finish().map_err(|error| error.to_string()))?.metrics;
        let value = self.metrics.insert(metrics.into()).get(self.metric);
        value.ok_or_else(|| {
            errors::input(format_args!(
                "this run has no `{}` to give rewards for; choose another metric",
                self.metric.name()
            ))
        })
    }
}

#[pymethods]
impl Episode {
    #[new]
    fn new(
        source: Source,
        scenario: Option<&str>,
        pipeline: Option<&str>,
        metric: &str,
        rows: &Rows,
    ) -> PyResult<Self> {
        let aims = || Metric::ALL.into_iter().filter(|metric| metric.goal().is_some());
        let metric = aims().find(|known| known.name() == metric).ok_or_else(|| {
            let advice = spelling::advice(metric, aims().map(Metric::name));
            errors::input(format_args!("`{metric}` is no metric to give rewards for; {advice}"))
        })?;
        let experiment = source.load()?;
        remark(&experiment, None)?;
        let scenario = experiment.find_scenario(scenario).map_err(errors::input)?.clone();
        let (_, pipeline) = scenario.find_pipeline(pipeline).map_err(errors::input)?;
        let allocation = Plugin::<dyn AllocationStrategy>::new("agent", |_| Box::new(Agent));
        let pipeline = Pipeline { allocation, ..pipeline.clone() };
        Ok(Self {
            scenario,
            pipeline,
            metric,
            rows: rows.clone(),
            simulation: None,
            instance: None,
            rewarded: 0.0,
            metrics: None,
        })
    }

    /// How many different replications there are, if they are the windows of a log.
    #[getter]
    fn windows(&self) -> Option<usize> {
        self.scenario.window_count().filter(|_| !self.scenario.is_resampled())
    }

    /// Begins this replication, and gives its first observation.
    #[pyo3(signature = (replication) -> "numpy.typing.NDArray[numpy.float32]")]
    fn reset<'py>(&mut self, py: Python<'py>, replication: u64) -> PyResult<Observation<'py>> {
        (self.simulation, self.metrics, self.rewarded) = (None, None, 0.0);
        self.simulation = Some(guarded(|| {
            let instance = self.instance.clone().unwrap_or_else(|| self.scenario.instance(replication));
            let (seed, options) = (self.scenario.seed(replication), self.scenario.options());
            let mut simulation = Box::new(Simulation::new(&instance, &self.pipeline, seed, options));
            self.instance = self.scenario.is_fixed().then_some(instance);
            advance(&mut simulation, &mut self.rows, false);
            Ok(simulation)
        })?);
        self.observe(py)
    }

    /// Gives the observation, the reward, whether the run is over, and whether the action was invalid.
    #[pyo3(signature = (action) -> "tuple[numpy.typing.NDArray[numpy.float32], float, bool, bool]")]
    fn step<'py>(&mut self, py: Python<'py>, action: i64) -> PyResult<(Observation<'py>, f64, bool, bool)> {
        let action = self.rows.check(action)?;
        let mut simulation = self
            .simulation
            .take()
            .ok_or_else(|| PyRuntimeError::new_err("no episode is under way; call `reset`"))?;
        let was_invalid = guarded(|| {
            let acted = simulation.round().map(|mut round| self.rows.act(action, &mut round));
            acted.iter().for_each(|acted| advance(&mut simulation, &mut self.rows, !acted.has_waited));
            Ok(acted.is_some_and(|acted| acted.was_invalid))
        })?;
        let is_over = simulation.round().is_none();
        let so_far = if is_over {
            self.finish(*simulation)?
        } else {
            self.simulation.insert(simulation).accrued(self.metric).unwrap_or(0.0)
        };
        let growth = so_far - std::mem::replace(&mut self.rewarded, so_far);
        let reward = if self.metric.goal() == Some(Goal::Maximize) { growth } else { 0.0 - growth };
        Ok((self.observe(py)?, reward, is_over, was_invalid))
    }

    /// Which actions are valid.
    #[pyo3(signature = () -> "numpy.typing.NDArray[numpy.bool_]")]
    fn mask<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        self.rows.mask(py)
    }

    /// The time of the run that is under way.
    fn now(&self) -> Option<f64> {
        self.simulation.as_ref().map(|simulation| simulation.view().now())
    }

    /// The ids of the task and the resource in each row.
    fn pairs(&self) -> Vec<(String, String)> {
        let Some(view) = self.simulation.as_ref().map(|simulation| simulation.view()) else {
            return Vec::new();
        };
        let rows = self.rows.rows.iter();
        rows.map(|row| (view.task_name(row.task).into_owned(), view.resource_name(row.resource).to_owned()))
            .collect()
    }

    /// The metrics that apply to the run that has ended.
    #[pyo3(signature = () -> "dict[str, float]")]
    fn metrics<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (by_name, metrics) = (PyDict::new(py), self.metrics.iter().flat_map(|metrics| metrics.iter()));
        metrics
            .filter_map(|(metric, value)| Some((metric.name(), value?)))
            .try_for_each(|(name, value)| by_name.set_item(name, value))?;
        Ok(by_name)
    }
}
