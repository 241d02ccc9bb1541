//! All that is kept of an experiment once its runs have ended.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use formic_core::Kind;
use formic_engine::{Metric, Metrics, Pipeline, TaskGroup, Waits};
use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::file::name_warning;

/// The wall time of the allocation strategy, with `--time-components`. Of the CSV files, only `timings.csv` has it.
pub const ALLOCATION_TIME: Metric = Metric::Own("allocation_s");

/// The outcome of an experiment: all that tables and the report are made from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Results {
    /// The experiment's name.
    pub name: String,
    /// The experiment with every default filled in.
    pub experiment: Value,
    /// The dotted paths under `sweep`.
    pub swept_paths: Vec<String>,
    /// Every combination of swept values; one without a sweep.
    pub scenarios: Vec<ScenarioInfo>,
    /// What the readers of input files cut or left out.
    pub notes: Vec<String>,
    /// What `formic check` warned of. [`experiment_warnings`](Self::experiment_warnings) completes it.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The runs that ended, in any order.
    pub runs: Vec<RunRow>,
    /// The runs that broke.
    pub broken: Vec<BrokenRun>,
    /// The [digests](crate::run::Digest) of the runs that the report draws.
    pub digests: Vec<SavedDigest>,
    /// Whether `formic exec` measured real commands, instead of simulating.
    #[serde(default)]
    pub is_exec: bool,
    /// What it takes to make the runs again.
    #[serde(default)]
    pub provenance: Provenance,
}

/// What made a set of results.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The release that made the runs.
    pub formic_version: String,
    /// That of their folder; empty without one.
    pub fingerprint: String,
    /// The input files.
    pub inputs: Vec<InputHash>,
    /// The text of an experiment file that makes the same runs, if it lies where the paths of the inputs start.
    pub experiment_file: Option<String>,
    /// Whether that text was rebuilt from the manifest, since formic 0.1 kept none.
    pub is_rebuilt: bool,
    /// Whether the runs are those that `formic tune` reports.
    pub is_tuned: bool,
}

/// An input file and the hash of its bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputHash {
    /// The path as the experiment file gives it.
    pub path: String,
    /// The BLAKE3 hash, in hexadecimal.
    pub blake3: String,
}

impl Results {
    /// formic's metrics, and then those that components have set in any run.
    pub fn metrics(&self) -> Vec<Metric> {
        let own: BTreeSet<_> = self.runs.iter().flat_map(|run| run.metrics.own()).collect();
        Metric::ALL.into_iter().chain(own).filter(|&metric| metric != ALLOCATION_TIME).collect()
    }

    /// The file's `metrics`, if it has any.
    pub fn chosen_metrics(&self) -> Option<Vec<Metric>> {
        Some(
            self.experiment["metrics"]
                .as_array()?
                .iter()
                .filter_map(Value::as_str)
                .map(Metric::named)
                .collect(),
        )
    }

    /// The recorded `warnings`, and those of misleading pipeline names, which formic 0.1 did not record.
    pub fn experiment_warnings(&self) -> Vec<String> {
        let pipelines = || self.scenarios.iter().flat_map(|scenario| &scenario.pipelines);
        let misnamed = pipelines().map(|pipeline| &pipeline.name).unique().filter_map(|name| {
            let own = || pipelines().filter(|pipeline| pipeline.name == *name);
            name_warning(name, |kind| own().map(|pipeline| pipeline.component(kind)).collect())
        });
        misnamed.chain(self.warnings.iter().cloned()).unique().collect()
    }
}

/// One combination of swept values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScenarioInfo {
    /// Its name in the `scenario` column.
    pub label: String,
    /// A value for each of [`Results::swept_paths`].
    pub values: Vec<Value>,
    /// The pipelines, as the swept values leave them.
    pub pipelines: Vec<PipelineInfo>,
}

/// Reads scenarios so that equal settings share their memory, as they do when an experiment is run.
pub(crate) fn read_scenarios<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<ScenarioInfo>, D::Error> {
    #[derive(Deserialize)]
    struct Scenario<'a> {
        label: String,
        values: Vec<Value>,
        #[serde(borrow)]
        pipelines: Vec<Pipeline<'a>>,
    }
    #[derive(Deserialize)]
    struct Pipeline<'a> {
        name: String,
        #[serde(borrow)]
        settings: &'a RawValue,
    }
    let mut known = HashMap::new();
    let mut share = |Pipeline { name, settings }: Pipeline<'de>| {
        let settings = match known.entry(settings.get()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(serde_json::from_str(settings.get()).map_err(de::Error::custom)?)
            }
        };
        Ok(PipelineInfo { name, settings: Arc::clone(settings) })
    };
    let scenario = |Scenario { label, values, pipelines }| {
        Ok(ScenarioInfo { label, values, pipelines: pipelines.into_iter().map(&mut share).try_collect()? })
    };
    Vec::<Scenario>::deserialize(deserializer)?.into_iter().map(scenario).collect()
}

/// A pipeline's name and make-up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PipelineInfo {
    /// The user's name for it.
    pub name: String,
    /// Its four components and its `scheduler`, as in an experiment file. A long sweep has the same in many scenarios.
    pub settings: Arc<Value>,
}

impl PipelineInfo {
    /// Describes `pipeline`.
    pub fn new(name: &str, pipeline: &Pipeline) -> Self {
        let settings = serde_json::to_value(pipeline).expect("a pipeline is made of JSON values");
        Self { name: name.to_owned(), settings: settings.into() }
    }

    /// The name of one of its components.
    pub fn component(&self, kind: Kind) -> &str {
        self.settings[kind.name()]["type"].as_str().unwrap_or_default()
    }
}

/// One run that ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunRow {
    /// Its name, which is safe as a file name.
    pub run: String,
    /// A position in [`Results::scenarios`].
    pub scenario: usize,
    /// A position in that scenario's [`pipelines`](ScenarioInfo::pipelines).
    pub pipeline: usize,
    /// Its replication, from 0.
    pub replication: usize,
    /// What was measured.
    #[serde(serialize_with = "those_that_apply")]
    pub metrics: Metrics,
    /// From [`Digest::schedule_hash`](crate::run::Digest::schedule_hash).
    pub schedule_hash: u64,
    /// The groups of each of the file's `breakdown`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<TaskGroup>,
    /// What the log records of the same jobs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded: Option<Waits>,
}

/// One run that gave no result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BrokenRun {
    /// Its name.
    pub run: String,
    /// A position in [`Results::scenarios`].
    pub scenario: usize,
    /// A position in that scenario's [`pipelines`](ScenarioInfo::pipelines).
    pub pipeline: usize,
    /// Its replication, from 0.
    pub replication: usize,
    /// The error or panic.
    pub message: String,
}

/// The digest of one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedDigest {
    /// A position in [`Results::scenarios`].
    pub scenario: usize,
    /// A position in that scenario's [`pipelines`](ScenarioInfo::pipelines).
    pub pipeline: usize,
    /// The digest, which only the report can read.
    pub json: Box<RawValue>,
}

fn those_that_apply<S: Serializer>(metrics: &Metrics, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(metrics.iter().filter_map(|(metric, value)| Some((metric.name(), value?))))
}
