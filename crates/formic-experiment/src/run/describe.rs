//! An experiment's manifest and fingerprint.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::sync::OnceLock;
use std::{env, io, ptr};

use formic_engine::Pipeline;
use itertools::Itertools;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Number, Value, json};
use xxhash_rust::xxh3::Xxh3Default;

use crate::analysis::{PipelineInfo, ScenarioInfo};
use crate::folder::{Error, FORMAT_VERSION, InputHash, Manifest, real};
use crate::{Experiment, Scenario, host};

/// The manifest, without a fingerprint.
pub(crate) fn manifest(experiment: &Experiment) -> Manifest {
    let mut known = HashMap::new();
    let scenario = |scenario: &Scenario| {
        let describe =
            || Vec::from_iter(scenario.pipelines().iter().map(|(name, one)| PipelineInfo::new(name, one)));
        ScenarioInfo {
            label: scenario.label().to_owned(),
            values: scenario.values().iter().map(|cell| swept_value(cell)).collect(),
            // Scenarios with the same pipelines share them, and so share their descriptions.
            pipelines: known.entry(ptr::from_ref(scenario.pipelines())).or_insert_with(describe).clone(),
        }
    };
    Manifest {
        format_version: FORMAT_VERSION,
        formic_version: env!("CARGO_PKG_VERSION").to_owned(),
        name: experiment.name().to_owned(),
        fingerprint: String::new(),
        basis: None,
        code: BTreeMap::new(),
        shard: None,
        runs: experiment.run_count() as usize,
        experiment: indented(experiment.resolved()),
        experiment_file: Some(
            serde_yaml::to_string(experiment.standalone()).expect("the values came from YAML"),
        ),
        input_folder: experiment.input_folder().map(|folder| real(folder).to_string_lossy().into_owned()),
        inputs: (experiment.input_hashes().iter())
            .map(|(path, hash)| InputHash { path: path.clone(), blake3: hash.clone() })
            .collect(),
        notes: experiment.notes().to_vec(),
        warnings: experiment.warnings(),
        swept_paths: experiment.swept_paths().to_vec(),
        scenarios: experiment.scenarios().iter().map(scenario).collect(),
        journal_checksums: true,
        files: Default::default(),
    }
}

/// `value` laid out as a field of `manifest.json`.
fn indented(value: &Value) -> Box<RawValue> {
    RawValue::from_string(format!("{value:#}").replace('\n', "\n  ")).expect("a value prints as JSON")
}

/// A number if the cell prints as one, so that the report can draw curves over it.
fn swept_value(cell: &str) -> Value {
    // The names `1.1` and `1.10` must stay apart.
    let number = cell.parse::<Number>().ok().filter(|number| number.to_string() == cell);
    number.map_or_else(|| cell.into(), Value::Number)
}

/// The manifest for one run of one pipeline in the experiment's first scenario, for
/// [`save_one_run`](super::save_one_run). The caller's `fingerprint` decides which folders count as its own.
pub fn describe_one_run(
    experiment: &Experiment,
    name: &str,
    pipeline: &Pipeline,
    fingerprint: &str,
) -> Manifest {
    let mut manifest = Manifest { fingerprint: fingerprint.to_owned(), ..manifest(experiment) };
    let mut resolved = experiment.resolved().clone();
    resolved["replications"] = 1.into();
    resolved["pipelines"] = json!({name: pipeline});
    (manifest.experiment, manifest.runs) = (indented(&resolved), 1);
    manifest.scenarios.truncate(1);
    manifest.scenarios[0].pipelines = vec![PipelineInfo::new(name, pipeline)];
    manifest
}

/// Covers all that a result can depend on: the resolved experiment, its inputs and the strategies' code.
pub(crate) fn fingerprint(manifest: &Manifest) -> Result<String, Error> {
    hash_with_code(&(&manifest.experiment, &manifest.scenarios, &manifest.inputs, &manifest.code))
}

/// See [`Manifest::code`].
pub(crate) fn hosted_code(manifest: &Manifest) -> Result<BTreeMap<String, String>, Error> {
    let mut code = BTreeMap::new();
    for (position, pipeline) in manifest.scenarios[0].pipelines.iter().enumerate() {
        let settings = manifest.scenarios.iter().map(|scenario| &*scenario.pipelines[position].settings);
        let settings = settings.unique_by(|&settings| ptr::from_ref(settings)).collect_vec();
        if let Some(host) = host::needed_by(settings.iter().copied()) {
            code.insert(pipeline.name.clone(), host.code(&settings, None)?);
        }
    }
    Ok(code)
}

/// See [`Manifest::basis`].
pub(super) fn basis(experiment: &Experiment) -> Result<String, Error> {
    // The shared `scheduler` acts only through the pipelines.
    const LEFT_OUT: [&str; 6] =
        ["pipelines", "scheduler", "replications", "metrics", "instances", "scenarios"];
    let resolved = experiment.resolved();
    let parts = std::iter::once(resolved).chain(resolved["scenarios"].as_array().into_iter().flatten());
    let kept =
        parts.filter_map(Value::as_object).flatten().filter(|(key, _)| !LEFT_OUT.contains(&key.as_str()));
    hash_with_code(&(Vec::from_iter(kept), experiment.input_hashes()))
}

/// A short hash of `covered` and of formic's build: the running executable, or the library that a host has loaded.
pub(crate) fn hash_with_code(covered: &impl Serialize) -> Result<String, Error> {
    static EXECUTABLE: OnceLock<io::Result<u128>> = OnceLock::new();
    let hash_executable = || {
        let file = host::get().map_or_else(|| File::open(env::current_exe()?), |host| host.build())?;
        // Every run pays for this, and two builds need only be told apart, so the hash is the quickest one.
        let mut hasher = Xxh3Default::new();
        io::copy(&mut io::BufReader::with_capacity(1 << 16, file), &mut hasher)?;
        Ok(hasher.digest128())
    };
    let executable = EXECUTABLE.get_or_init(hash_executable).as_ref().map_err(|error| {
        Error::Refused(format!("cannot read formic's own executable, which the fingerprint covers: {error}"))
    })?;
    let mut hasher = io::BufWriter::with_capacity(1 << 16, blake3::Hasher::new());
    serde_json::to_writer(&mut hasher, &(covered, executable.to_le_bytes()))
        .expect("it is made of JSON values");
    Ok(hasher.into_inner().expect("a hasher takes all").finalize().to_hex()[..16].to_owned())
}
