//! From a document to an experiment: every scenario is built, and so checked, before anything runs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use formic_engine::{LowerBound, Pipeline};
use formic_inputs::{Inputs, NetworkSpec, PlatformSource, WorkloadSource};
use formic_messages::{InputError, Node, Result};
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::error::FileError;
use super::limits::{Held, check_size};
use super::pipelines::{self, Pipelines};
use super::settings::{SETTINGS, Settings};
use super::sweep::Sweep;
use super::written::File;
use super::yaml::Document;
use super::{Evaluation, Experiment, LoadOptions, Mode, Scenario, keys};

impl Experiment {
    /// Loads a file for simulation.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::load_with(path, &LoadOptions::default())
    }

    /// Loads a file with another seed, or for running real commands.
    pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self, FileError> {
        Ok(open(path.as_ref(), options)?.0)
    }

    /// Loads the text of a file for simulation. Its paths are relative to `folder`.
    pub fn from_yaml(text: &str, folder: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::from_yaml_with(text, folder, &LoadOptions::default())
    }

    /// The same with another seed, or for running real commands.
    pub fn from_yaml_with(
        text: &str,
        folder: impl AsRef<Path>,
        options: &LoadOptions,
    ) -> Result<Self, FileError> {
        Ok(read(text, folder.as_ref(), options)?.0)
    }
}

pub(super) fn read(
    text: &str,
    folder: &Path,
    options: &LoadOptions,
) -> Result<(Experiment, File, Document), FileError> {
    let document = Document::new("<experiment>".to_owned(), text)?;
    let (experiment, file) = resolve(&document, "experiment", folder, options)?;
    Ok((experiment, file, document))
}

pub(super) fn open(path: &Path, options: &LoadOptions) -> Result<(Experiment, File, Document), FileError> {
    let (document, stem) = (Document::open(path)?, path.file_stem().unwrap_or_default().to_string_lossy());
    let (experiment, file) = resolve(&document, &stem, path.parent().unwrap_or(Path::new("")), options)?;
    Ok((experiment, file, document))
}

fn resolve(
    document: &Document,
    default_name: &str,
    folder: &Path,
    options: &LoadOptions,
) -> Result<(Experiment, File), FileError> {
    let refuse = |error| document.error(error);
    let file = File::read(document.value()?, folder, *options).map_err(refuse)?;
    let (mut builder, mut scenarios, mut resolved) = (Builder::default(), Vec::new(), Vec::new());
    for index in 0..file.sweep.scenario_count {
        let (scenario, filled) = builder.scenario(&file, index).map_err(|error| {
            let (error, note) = file.sweep.trace(error, &file.top, index);
            refuse(error).in_scenario(note, builder.needs_exec || builder.pipelines.needs_exec)
        })?;
        match scenarios.first() {
            None => check_size(&scenario, file.sweep.scenario_count).map_err(refuse)?,
            Some(first) => check_same_pipelines(first, &scenario).map_err(refuse)?,
        }
        scenarios.push(scenario);
        resolved.push(filled);
    }
    check_effect(&file, &resolved).map_err(refuse)?;
    replicate_windows(&file, &mut scenarios, &mut resolved).map_err(refuse)?;
    let evaluation = Evaluation::read(&Node::top(&file.top), &file.sweep, &scenarios).map_err(refuse)?;
    scenarios
        .iter_mut()
        .for_each(|scenario| scenario.breakdowns = evaluation.breakdown.clone().unwrap_or_default());

    let name = scenarios[0].settings.name.as_deref().unwrap_or(default_name).to_owned();
    let inputs = builder.into_inputs();
    let notes: IndexSet<&str> = inputs.iter().flat_map(|inputs| inputs.notes()).collect();
    let files = inputs.iter().flat_map(|inputs| inputs.files());
    let experiment = Experiment {
        resolved: resolved_file(&name, &file.sweep, &evaluation, &scenarios, resolved),
        notes: notes.into_iter().map(str::to_owned).chain(pipelines::replacements()).collect(),
        warnings: OnceLock::new(),
        input_hashes: files.map(|file| (file.name.clone(), file.blake3.clone())).collect(),
        swept_paths: file.sweep.axes.iter().map(|axis| axis.path.clone()).collect(),
        folder: file.folder.clone(),
        standalone: file.standalone(&name),
        has_tune: file.top.get("tune").is_some(),
        name,
        scenarios,
    };
    Ok((experiment, file))
}

/// Gives an experiment on windows a replication for each, unless it asks for fewer.
fn replicate_windows(file: &File, scenarios: &mut [Scenario], filled: &mut [Filled]) -> Result<()> {
    let fewest = |counts: fn(&Scenario) -> bool| {
        let counted = scenarios.iter().filter(|scenario| counts(scenario));
        counted
            .filter_map(|scenario| Some((scenario.window_count()?, scenario.label())))
            .min_by_key(|fewest| fewest.0)
    };
    if file.top.get("replications").is_some() {
        // A resampled log has new windows for every replication.
        let short = fewest(|scenario| !scenario.is_resampled());
        let Some((windows, label)) = short.filter(|short| short.0 < *scenarios[0].settings.replications)
        else {
            return Ok(());
        };
        let place = if scenarios.len() > 1 { format!(" in the scenario {label}") } else { String::new() };
        let cause = format!("each replication replays one window, and the log has only {windows}{place}");
        let remedy = "leave out `replications`, shorten `window_s`, or add `resample: weeks`";
        return Err(InputError::new(cause).remedy(remedy).under("replications"));
    }
    let Some((windows, _)) = fewest(|_| true) else { return Ok(()) };
    let count = Rc::new(Value::from(windows));
    for (scenario, filled) in scenarios.iter_mut().zip(filled) {
        scenario.settings.replications = Node::section("replications", &count).parse()?;
        filled["replications"] = count.clone();
    }
    check_size(&scenarios[0], scenarios.len())
}

/// A scenario's top-level keys with every default filled in. Equal ones are mostly the same allocation.
type Filled = IndexMap<&'static str, Rc<Value>>;

/// What has been read from a section, and its filled value, by the first scenario that has it.
type Known<T> = BTreeMap<usize, (T, Rc<Value>)>;

/// Builds scenarios, reading what they share once.
#[derive(Default)]
struct Builder {
    workloads: Known<WorkloadSource>,
    platforms: Known<Option<PlatformSource>>,
    networks: Known<Rc<NetworkSpec>>,
    inputs: BTreeMap<[usize; 3], Arc<Inputs>>,
    pipeline_sets: Known<Arc<IndexMap<String, Pipeline>>>,
    pipelines: Pipelines,
    held: Held,
    /// Whether a workload was refused whose tasks all have commands, but not all have work.
    needs_exec: bool,
}

impl Builder {
    fn scenario(&mut self, file: &File, index: usize) -> Result<(Scenario, Filled)> {
        let (first_alike, mode) = (|keys| file.sweep.first_alike(index, keys), file.options.mode);
        let mut settings = file.with_keys(&SETTINGS, index, Settings::read)?;
        settings.seed = file.options.seed.unwrap_or(settings.seed);

        let network = once(&mut self.networks, first_alike(&["network"]), || file.network(index))?;

        // Input files come last, since they are the slowest to check.
        let scheduler = file.scheduler(index)?;
        let pipelines = once(&mut self.pipeline_sets, first_alike(&["scheduler", "pipelines"]), || {
            let pipelines = file.with_keys(&["pipelines"], index, |written| {
                self.pipelines.read(&Node::section("pipelines", &written["pipelines"]), scheduler, mode)
            })?;
            let filled = json!(pipelines).into();
            Ok((Arc::new(pipelines), filled))
        })?;
        let platform = once(&mut self.platforms, first_alike(&["resources"]), || {
            file.resources(index).inspect(|(source, filled)| {
                self.held.resources += source.as_ref().map_or(0, PlatformSource::resource_count);
                self.held.entries += filled.as_array().map_or(1, Vec::len);
            })
        })?;
        let workload = once(&mut self.workloads, first_alike(&["workload"]), || {
            file.workload(index).inspect(|(source, _)| {
                self.held.tasks += source.held_tasks();
                self.held.edges += source.held_edges();
            })
        })?;
        self.held.check()?;
        // The simple bound puts every task on its own fastest machine, which says little of a matrix.
        if workload.1["type"] == "etc" && file.sweep.apply(&file.top, &["lower_bound"], index)? == json!({}) {
            settings.lower_bound = LowerBound::Lp;
        }
        let inputs = once(
            &mut self.inputs,
            [first_alike(&["workload"]), first_alike(&["resources"]), first_alike(&["network"])],
            || {
                let inputs = Inputs::on_network(workload.0, platform.0, Rc::unwrap_or_clone(network.0))?;
                match mode {
                    Mode::Simulate => inputs
                        .require_work()
                        .inspect_err(|_| self.needs_exec = inputs.require_commands().is_ok())?,
                    Mode::Exec => inputs.require_commands()?,
                }
                Ok(Arc::new(inputs))
            },
        )?;

        let plain = json!(settings);
        let mut filled: Filled = SETTINGS.into_iter().map(|key| (key, Rc::new(plain[key].clone()))).collect();
        filled.extend([
            ("resources", platform.1),
            ("network", network.1),
            ("workload", workload.1),
            ("scheduler", Rc::new(json!(scheduler))),
            ("pipelines", pipelines.1),
        ]);
        let scenario = Scenario {
            label: file.sweep.label(index),
            values: file.sweep.cells(index),
            settings,
            inputs,
            pipelines: pipelines.0,
            breakdowns: Vec::new(),
            first_instance: Arc::default(),
        };
        Ok((scenario, filled))
    }

    /// Each distinct combination of workload, resources and network.
    fn into_inputs(self) -> Vec<Arc<Inputs>> {
        self.inputs.into_values().collect()
    }
}

fn once<K: Ord, T: Clone>(known: &mut BTreeMap<K, T>, key: K, read: impl FnOnce() -> Result<T>) -> Result<T> {
    Ok(match known.entry(key) {
        Entry::Occupied(entry) => entry.get().clone(),
        Entry::Vacant(entry) => entry.insert(read()?).clone(),
    })
}

fn check_same_pipelines(first: &Scenario, other: &Scenario) -> Result<()> {
    if first.pipelines.keys().eq(other.pipelines.keys()) {
        return Ok(());
    }
    let error = InputError::new("this sweep gives scenarios different pipelines, which cannot be compared");
    Err(error.remedy("use the same names in the same order in each").within(&["sweep", "pipelines"]))
}

/// Refuses a swept path whose values all make the same runs.
fn check_effect(file: &File, scenarios: &[Filled]) -> Result<()> {
    // The shared `scheduler` acts only through the pipelines, which may override it.
    let differ =
        |a: &Filled, b: &Filled| a.iter().any(|(key, value)| *key != "scheduler" && !same(value, &b[key]));
    for axis in &file.sweep.axes {
        let mut later = (0..scenarios.len()).filter(|&scenario| axis.position(scenario) > 0);
        let has_effect = match axis.values.len() {
            1 => !file.is_overridden_everywhere(axis),
            _ => later.any(|scenario| differ(&scenarios[scenario], &scenarios[scenario - axis.stride])),
        };
        if !has_effect {
            let remedy = match axis.section() {
                "scheduler" => {
                    "a pipeline's own `scheduler` overrides it; remove the key there, or sweep that one"
                }
                _ => "its values mean the same, or another path replaces them; change them, or remove it",
            };
            let error = InputError::new(format!("sweeping `{}` has no effect", axis.path));
            return Err(axis.place(error).remedy(remedy));
        }
    }
    Ok(())
}

fn same(a: &Rc<Value>, b: &Rc<Value>) -> bool {
    Rc::ptr_eq(a, b) || a == b
}

fn resolved_file(
    name: &str,
    sweep: &Sweep,
    evaluation: &Evaluation,
    scenarios: &[Scenario],
    filled: Vec<Filled>,
) -> Value {
    // A long list of resources is large enough to be worth moving.
    let entry = |(key, value): (&str, Rc<Value>)| (key.to_owned(), Rc::unwrap_or_clone(value));
    let first = filled[0].clone();
    let differences = |(scenario, own): (&Scenario, Filled)| -> Value {
        let changed = own.into_iter().filter(|(key, value)| !same(value, &first[*key])).map(entry);
        [("label".to_owned(), scenario.label().into())].into_iter().chain(changed).collect()
    };
    let differences = scenarios.iter().zip(filled).map(differences).collect();
    // The name comes first even if the file has none, so that writing it out leaves the fingerprint alone.
    let mut first = first;
    first["name"] = Rc::new(name.into());
    let mut file: Value = first.into_iter().filter(|(_, value)| !value.is_null()).map(entry).collect();
    let evaluation = json!(evaluation);
    keys::of(&evaluation).for_each(|key| file[key] = evaluation[key].clone());
    if !sweep.axes.is_empty() {
        file["sweep"] = sweep.to_value();
        file["scenarios"] = differences;
    }
    file
}
