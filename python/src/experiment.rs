//! Running, tuning and tracing an experiment.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use formic::experiment::folder::check_rerun;
use formic::experiment::run::Job;
use formic::experiment::{LoadOptions, Mode};
use formic::{Experiment, Export, RunOptions, Trace, Tuning};
use pyo3::prelude::*;

use crate::errors::{self, Raised};
use crate::results::Results;

/// A `formic._experiment.Source`: the path of a file, or else the JSON of a dict.
#[derive(FromPyObject)]
pub struct Source {
    path: Option<PathBuf>,
    json: String,
    seed: Option<u64>,
}

impl Source {
    /// A dict as a file would have it, which is how errors then quote it.
    fn yaml(&self) -> PyResult<String> {
        let value: serde_json::Value = serde_json::from_str(&self.json).map_err(errors::input)?;
        serde_yaml::to_string(&value).map_err(errors::input)
    }

    pub fn load(&self) -> PyResult<Experiment> {
        let options = LoadOptions { seed: self.seed, mode: Mode::Simulate };
        let Some(path) = &self.path else {
            return Experiment::from_yaml_with(&self.yaml()?, "", &options).map_err(errors::input);
        };
        let experiment = Experiment::load_with(path, &options).map_err(errors::input)?;
        check_rerun(path, &experiment).map_err(errors::exception)?;
        Ok(experiment)
    }

    fn load_tuning(&self) -> PyResult<Tuning> {
        let tuning = match &self.path {
            Some(path) => Tuning::load(path, self.seed),
            None => Tuning::from_yaml(&self.yaml()?, "", self.seed),
        };
        tuning.map_err(errors::input)
    }
}

/// A `formic._running.Options`.
#[derive(FromPyObject)]
pub struct Options {
    threads: Option<NonZeroUsize>,
    shard: Option<String>,
    audit: bool,
    time_components: bool,
    force: bool,
    /// The options that ask for a file for each run.
    exports: Vec<String>,
}

impl Options {
    fn to_core(&self) -> PyResult<RunOptions> {
        let Self { threads, audit, time_components, force, .. } = *self;
        let shard = self.shard.as_deref().map(str::parse).transpose().map_err(errors::input)?;
        let is_wanted = |export: &Export| self.exports.iter().any(|name| name == export.option());
        let exports = Export::ALL.into_iter().filter(is_wanted).collect();
        Ok(RunOptions { threads, shard, audit, time_components, exports, force })
    }
}

/// Gives the user what the readers have left out, and what `formic check` warns of.
pub fn remark(experiment: &Experiment, more: Option<String>) -> PyResult<()> {
    let warnings = Vec::from_iter(experiment.warnings().into_iter().chain(more));
    Python::attach(|py| {
        py.import("formic._errors")?.call_method1("remark", (experiment.notes(), warnings)).map(drop)
    })
}

/// Runs an experiment, into the folder `out` if there is one.
#[pyfunction]
pub fn run(py: Python, source: Source, out: Option<PathBuf>, options: Options) -> PyResult<Results> {
    let options = options.to_core()?;
    py.detach(|| {
        let experiment = source.load()?;
        remark(&experiment, None)?;
        let results = match out {
            Some(out) => formic::run_into(&experiment, out, options),
            None => Job::new(&experiment, options).run(|_| {}),
        };
        results.map(Results).map_err(errors::exception)
    })
}

/// Tunes an experiment. It also gives, for each tuned pipeline, its parameters' paths with the JSON of their values.
#[pyfunction]
#[expect(clippy::type_complexity)]
pub fn tune(
    py: Python,
    source: Source,
    out: PathBuf,
    options: Options,
) -> PyResult<(Results, Vec<(String, Vec<(String, String)>)>)> {
    let options = options.to_core()?;
    py.detach(|| {
        let tuning = source.load_tuning()?;
        remark(tuning.experiment(), tuning.warning())?;
        let (tuned, results) = formic::tune_into(&tuning, out, options).map_err(errors::exception)?;
        let winners = tuned.winners.into_iter().map(|winner| {
            (
                winner.pipeline,
                winner.values.into_iter().map(|(path, value)| (path, value.to_string())).collect(),
            )
        });
        Ok((Results(results), winners.collect()))
    })
}

/// The text of `formic trace`.
#[pyfunction]
#[expect(clippy::too_many_arguments)]
pub fn trace_run(
    py: Python,
    source: Source,
    pipeline: Option<String>,
    scenario: Option<String>,
    replication: u64,
    task: Option<String>,
    candidates: Option<usize>,
    notes: bool,
) -> PyResult<String> {
    let (experiment, mut text) = (py.detach(|| source.load())?, String::new());
    let candidates = candidates.unwrap_or(formic::engine::trace::DEFAULT_CANDIDATES);
    let trace = Trace { pipeline, scenario, replication, task, candidates, no_notes: !notes };
    let print = |entry: &formic::engine::trace::Entry| {
        py.check_signals().unwrap_or_else(|interrupt| Raised::from(interrupt).unwind());
        _ = writeln!(text, "{entry}");
    };
    trace.run(&experiment, drop, print).map_err(errors::exception)?;
    Ok(text)
}
