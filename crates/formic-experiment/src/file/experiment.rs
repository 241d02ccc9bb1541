//! An experiment that has been read and checked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use formic_core::Seed;
use formic_core::model::Instance;
use formic_engine::{Breakdown, Options, Pipeline};
use formic_inputs::Inputs;
use formic_messages::spelling;
use indexmap::IndexMap;
use serde_json::Value;

use super::settings::Settings;

/// An experiment file with its sweep expanded, its input files read, and everything checked.
#[derive(Clone, Debug)]
pub struct Experiment {
    pub(super) name: String,
    pub(super) folder: PathBuf,
    pub(super) swept_paths: Vec<String>,
    /// Never empty.
    pub(super) scenarios: Vec<Scenario>,
    pub(super) notes: Vec<String>,
    pub(super) warnings: OnceLock<Vec<String>>,
    pub(super) input_hashes: BTreeMap<String, String>,
    pub(super) resolved: Value,
    pub(super) standalone: Value,
    pub(super) has_tune: bool,
}

impl Experiment {
    /// The file's `name`, or else its file name without the extension. It may hold any character.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The seed. If `seed` is swept, that of the first scenario.
    pub fn seed(&self) -> u64 {
        self.scenarios[0].settings.seed
    }

    /// How many times each pipeline runs each scenario.
    pub fn replications(&self) -> u64 {
        *self.scenarios[0].settings.replications as u64
    }

    /// The keys of `sweep`, as written.
    pub fn swept_paths(&self) -> &[String] {
        &self.swept_paths
    }

    /// Every combination of swept values, with the last path varying fastest; one if there is no sweep.
    pub fn scenarios(&self) -> &[Scenario] {
        &self.scenarios
    }

    /// The scenario with this label, or this number from 0; by default the first.
    pub fn find_scenario(&self, wanted: Option<&str>) -> Result<&Scenario, String> {
        let (scenarios, wanted) = (self.scenarios(), wanted.unwrap_or("0"));
        let by_label = scenarios.iter().find(|scenario| scenario.label() == wanted);
        by_label.or_else(|| scenarios.get(wanted.parse::<usize>().ok()?)).ok_or_else(|| {
            format!(
                "there is no scenario `{wanted}`; give a number from 0 to {}, or a label such as `{}`",
                scenarios.len() - 1,
                scenarios[0].label()
            )
        })
    }

    /// The pipelines' names, which are the same in every scenario.
    pub fn pipeline_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.scenarios[0].pipelines.keys().map(String::as_str)
    }

    /// Scenarios times pipelines times replications.
    pub fn run_count(&self) -> u64 {
        (self.scenarios.len() * self.pipeline_names().len()) as u64 * self.replications()
    }

    /// Whether the file has a `tune`, which only [`Tuning`](crate::Tuning) reads.
    pub fn has_tune(&self) -> bool {
        self.has_tune
    }

    /// What the readers of the input files left out or changed.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The BLAKE3 hash of each input file, in hexadecimal, by its path as written.
    pub fn input_hashes(&self) -> &BTreeMap<String, String> {
        &self.input_hashes
    }

    /// The experiment with every default filled in, and paths as written.
    ///
    /// The top level has the values of the first scenario. With a sweep, `scenarios` lists each one's label
    /// and the top-level keys in which it differs from the first.
    pub fn resolved(&self) -> &Value {
        &self.resolved
    }

    /// The file's own values, without the folder of its inputs, as a file that makes the same runs under any name.
    pub(crate) fn standalone(&self) -> &Value {
        &self.standalone
    }

    /// The folder to which the file's paths are relative, if any of them is.
    pub(crate) fn input_folder(&self) -> Option<&Path> {
        self.input_hashes.keys().any(|path| Path::new(path).is_relative()).then(|| self.folder())
    }

    /// The folder to which the file's paths are relative.
    pub fn folder(&self) -> &Path {
        if self.folder.as_os_str().is_empty() { Path::new(".") } else { &self.folder }
    }
}

/// One combination of swept values.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(super) label: String,
    pub(super) values: Vec<String>,
    pub(super) settings: Settings,
    pub(super) inputs: Arc<Inputs>,
    pub(super) pipelines: Arc<IndexMap<String, Pipeline>>,
    pub(super) breakdowns: Vec<Breakdown>,
    /// The first replication's instance, if it has been drawn ahead of its run.
    pub(super) first_instance: Arc<Mutex<Option<Instance>>>,
}

impl Scenario {
    /// `path=value, path=value`, or `default` without a sweep.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its value for each swept path: text as it is, anything else as JSON.
    pub fn values(&self) -> &[String] {
        &self.values
    }

    /// The pipelines by name, in the order of the file.
    pub fn pipelines(&self) -> &IndexMap<String, Pipeline> {
        &self.pipelines
    }

    /// The pipeline of this name, with its name; by default the first.
    pub fn find_pipeline(&self, wanted: Option<&str>) -> Result<(&String, &Pipeline), String> {
        wanted.map_or(self.pipelines.first(), |name| self.pipelines.get_key_value(name)).ok_or_else(|| {
            let wanted = wanted.unwrap_or_default();
            let advice = spelling::advice(wanted, self.pipelines.keys().map(String::as_str));
            format!("there is no pipeline `{wanted}`; {advice}")
        })
    }

    /// The seed of one replication, counted from 0.
    pub fn seed(&self, replication: u64) -> Seed {
        Seed { experiment: self.settings.seed, replication }
    }

    /// The engine's options, with the file's `warmup_s`, `lower_bound` and `breakdown`.
    pub fn options<'a>(&self) -> Options<'a> {
        Options {
            warmup_s: *self.settings.warmup_s,
            lower_bound: self.settings.lower_bound,
            breakdowns: self.breakdowns.clone(),
            ..Options::default()
        }
    }

    /// The platform and workload that every pipeline meets in one replication.
    pub fn instance(&self, replication: u64) -> Instance {
        let kept = (replication == 0).then(|| self.first_instance.lock().ok()?.take()).flatten();
        kept.unwrap_or_else(|| self.inputs.instance(self.seed(replication)))
    }

    /// Saves the next caller of `instance(0)` from drawing it again.
    pub(super) fn keep_first_instance(&self, instance: Instance) {
        if let Ok(mut kept) = self.first_instance.lock() {
            *kept = Some(instance);
        }
    }

    /// How many whole windows its log has, if each replication replays one.
    pub fn window_count(&self) -> Option<usize> {
        self.inputs.window_count()
    }

    /// Whether each replication deals its log's weeks afresh.
    pub fn is_resampled(&self) -> bool {
        self.inputs.is_resampled()
    }

    /// Whether every replication has as many tasks as the first.
    pub fn same_task_count(&self) -> bool {
        self.inputs.same_task_count()
    }

    /// How many tasks the first replication has.
    pub fn task_count(&self) -> usize {
        self.inputs.task_count()
    }

    /// Whether its tasks are those of workflows.
    pub fn has_workflows(&self) -> bool {
        self.inputs.has_workflows()
    }

    /// Whether it has a `network.type` or zones.
    pub fn has_network(&self) -> bool {
        self.inputs.has_network()
    }

    /// How many resources each run has.
    pub fn resource_count(&self) -> usize {
        self.inputs.resource_count()
    }

    /// Whether every replication has the same platform and workload.
    pub fn is_fixed(&self) -> bool {
        self.inputs.is_fixed()
    }
}
