//! Loads specs and files, and lays instances out for comparison.

use std::fmt::Debug;
use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use formic_core::Seed;
use formic_core::model::{Instance, ResourceId, ResourceSpec, Task};
use formic_inputs::{InputError, Inputs, NetworkSpec, ResourcesSpec, WorkloadSpec};
use serde_json::{Value, json};
use tempfile::TempDir;

pub type Loaded = Result<Inputs, InputError>;

/// Loads both specs from `base`. Null resources are none.
pub fn load_in(base: &Path, workload: &Value, resources: &Value) -> Loaded {
    let platform =
        (!resources.is_null()).then(|| ResourcesSpec::from_value(resources)?.load(base)).transpose()?;
    Inputs::new(WorkloadSpec::from_value(workload)?.load(base)?, platform)
}

/// Loads both specs beside one file.
pub fn load_beside(name: &str, content: impl AsRef<[u8]>, workload: &Value, resources: &Value) -> Loaded {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    load_in(folder.path(), workload, resources)
}

/// Likewise, on a `network`.
pub fn on_network(
    name: &str,
    content: impl AsRef<[u8]>,
    workload: &Value,
    resources: &Value,
    network: &Value,
) -> Loaded {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    let platform = (!resources.is_null()).then(|| ResourcesSpec::from_value(resources)?.load(folder.path()));
    let workload = WorkloadSpec::from_value(workload)?.load(folder.path())?;
    Inputs::on_network(workload, platform.transpose()?, NetworkSpec::from_value(network)?)
}

pub fn resource(instance: &Instance, id: &str) -> ResourceId {
    ResourceId::new(
        instance.platform().resources().iter().position(|spec| spec.id.as_deref() == Some(id)).unwrap(),
    )
}

/// The channels between two resources in alphabetical order, or `none`.
pub fn route(instance: &Instance, from: &str, to: &str) -> String {
    let (topology, mut names) = (instance.platform().topology(), Vec::new());
    let mut visit = |channel: usize| names.push(topology.channels()[channel].name.as_str());
    let exists = topology.walk(Some(resource(instance, from)), resource(instance, to), &mut visit);
    names.sort_unstable();
    if exists { names.join(", ") } else { "none".to_owned() }
}

pub fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn one_task() -> Value {
    json!({"type": "synthetic", "count": 1, "work_mi": 1})
}

/// A synthetic workload with these fields, on one resource.
pub fn synthetic(fields: Value) -> Loaded {
    load_in(Path::new("."), &merged(one_task(), fields), &json!({}))
}

pub fn resources(entries: Value) -> Loaded {
    load_in(Path::new("."), &one_task(), &entries)
}

/// The workload in a file of this type, on its own platform if it is a matrix.
pub fn workload_with(kind: &str, content: impl AsRef<[u8]>, options: Value) -> Loaded {
    let resources = if kind == "etc" { Value::Null } else { json!({}) };
    load_beside("input", content, &merged(json!({"type": kind, "path": "input"}), options), &resources)
}

pub fn workload(kind: &str, content: impl AsRef<[u8]>) -> Loaded {
    workload_with(kind, content, json!({}))
}

pub fn platform(name: &str, content: impl AsRef<[u8]>) -> Loaded {
    load_beside(name, content, &one_task(), &json!({"file": name}))
}

pub fn first(inputs: &Inputs) -> Instance {
    inputs.instance(1.into())
}

pub fn replication(inputs: &Inputs, replication: u64) -> Instance {
    inputs.instance(Seed { experiment: 1, replication })
}

pub fn specs(inputs: &Inputs) -> Vec<ResourceSpec> {
    first(inputs).platform().resources().to_vec()
}

pub fn column<T>(instance: &Instance, field: impl Fn(Task) -> T) -> Vec<T> {
    instance.tasks().map(|task| field(instance.workload().task(task))).collect()
}

/// Each task as `id submit_s work_mi/estimate_mi xcores user`.
pub fn rows(inputs: &Inputs) -> Vec<String> {
    let instance = first(inputs);
    let tasks = instance.workload();
    let row = |id| {
        let Task { submit_s, estimate_mi, cores, user, .. } = tasks.task(id);
        let user = user.map_or("-", |user| instance.grid().user_name(user));
        format!("{} {submit_s} {}/{estimate_mi} x{cores} {user}", tasks.name(id), tasks.work_mi(id))
    };
    instance.tasks().map(row).collect()
}

pub fn notes(inputs: &Inputs) -> Vec<&str> {
    inputs.notes().map(|note| note.split_once(": ").map_or(note, |(_, note)| note)).collect()
}

/// Asserts an error whose message holds `part`.
#[track_caller]
pub fn refused<T: Debug>(result: Result<T, InputError>, part: &str) -> InputError {
    let Err(error) = result else { panic!("accepted, but `{part}` was expected") };
    assert!(error.to_string().contains(part), "`{part}` is not in: {error}");
    error
}

/// Asserts an error on this line of a file.
#[track_caller]
pub fn refused_on(result: Loaded, line: u64, part: &str) {
    let error = refused(result, part);
    assert_eq!((error.file.is_some(), error.line), (true, Some(line)), "{error}");
}

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// What each task asks for, as `cores on nodes, memory MB, gpus GPUs`.
pub fn needs(inputs: &Inputs) -> Vec<String> {
    column(&first(inputs), |task| {
        let nodes = task.nodes.map_or(String::new(), |nodes| format!(" on {nodes}"));
        format!("{}{nodes}, {} MB, {} GPUs", task.cores, task.memory_mb, task.gpus)
    })
}

/// Each edge as `parent>child data_mb`, parent by parent.
pub fn edges(instance: &Instance) -> Vec<String> {
    let tasks = instance.workload();
    let edges = tasks.graph().expect("a workflow").edges();
    edges.map(|(from, to)| format!("{}>{} {}", tasks.name(from), tasks.name(to.task), to.data_mb)).collect()
}
