//! A case as the files that `formic run` reads.

use formic_core::Plugin;
use formic_core::model::{ResourceSpec, TaskSpec, ZoneSpec};
use formic_core::registry::Role;
use formic_engine::Scheduler;
use serde_json::{Map, Value, json};

use crate::Case;

pub const EXPERIMENT_FILE: &str = "experiment.yaml";
const TASKS_FILE: &str = "tasks.csv";
const EDGES_FILE: &str = "edges.csv";

/// The named fields of an item, as a map.
macro_rules! fields {
    ($item:expr; $($field:ident)+) => {
        Map::from_iter([$((stringify!($field).to_owned(), json!($item.$field))),+])
    };
}

fn resource_fields(resource: &ResourceSpec) -> Map<String, Value> {
    fields!(resource; id nodes cores memory_mb gpus mips bandwidth_mbps latency_s zone disk_mb price idle_w busy_w
        sleep_w sleep_after_s wake_s node_price billing_s class key actual_speed task_failure_probability mtbf_s mttr_s outages
        join_s leave_s)
}

fn task_fields(task: &TaskSpec) -> Map<String, Value> {
    fields!(task; id submit_s work_mi estimate_mi cores memory_mb gpus nodes exclusive input_mb disk_mb
        priority deadline_s user class key resource)
}

/// The name and the text of each file.
pub fn files(case: &Case) -> Vec<(&'static str, String)> {
    let mut files = vec![(EXPERIMENT_FILE, experiment(case)), (TASKS_FILE, tasks(case))];
    files.extend((!case.edges.is_empty()).then(|| (EDGES_FILE, edges(case))));
    files
}

/// The experiment file, which leaves out whatever is at its default.
fn experiment(case: &Case) -> String {
    let pipeline = &case.pipeline;
    let scheduler =
        |scheduler: Scheduler| fields!(scheduler; interval_s batch backlog hold_back retries lookup_retry_s);
    let mut text = format!("seed: {}\n{}", case.seed, resources(case));
    let edges = if case.edges.is_empty() { String::new() } else { format!(", edges: {EDGES_FILE}") };
    text += &format!("workload: {{type: csv, path: {TASKS_FILE}{edges}}}\n");
    if pipeline.scheduler != Scheduler::default() {
        let changed = changed(scheduler(pipeline.scheduler), &scheduler(Scheduler::default()));
        text += &format!("scheduler: {}\n", flow(&changed.into()));
    }
    let (queue, discovery) = (component(&pipeline.queue), component(&pipeline.discovery));
    let (allocation, dispatcher) = (component(&pipeline.allocation), component(&pipeline.dispatcher));
    text + &format!(
        "pipelines:\n  replay:\n    queue: {queue}\n    discovery: {discovery}\n    \
         allocation: {allocation}\n    dispatcher: {dispatcher}\n"
    )
}

/// The `network` and `resources` keys of the experiment file.
pub fn resources(case: &Case) -> String {
    let usual = resource_fields(&ResourceSpec::default());
    let line = |(position, resource): (usize, &ResourceSpec)| {
        let id = Some(resource.id.clone().unwrap_or_else(|| position.to_string()));
        let fields = resource_fields(&ResourceSpec { id, ..resource.clone() });
        format!("  - {}\n", flow(&changed(fields, &usual).into()))
    };
    let zone = |zone: &ZoneSpec| fields!(zone; id bandwidth_mbps latency_s zone);
    let zones =
        Vec::from_iter(case.zones.iter().map(|spec| changed(zone(spec), &zone(&ZoneSpec::default()))));
    let mut network = Map::from_iter(case.network.map(|network| ("type".to_owned(), json!(network))));
    network.extend((!zones.is_empty()).then(|| ("zones".to_owned(), json!(zones))));
    let network = (!network.is_empty()).then(|| format!("network: {}\n", flow(&network.into())));
    network.unwrap_or_default()
        + "resources:\n"
        + &case.resources.iter().enumerate().map(line).collect::<String>()
}

/// The table of tasks, without the columns that are all at their default.
fn tasks(case: &Case) -> String {
    let rows: Vec<_> = case.tasks.iter().map(task_fields).collect();
    let usual = task_fields(&TaskSpec::default());
    let is_needed = |name: &&str| *name == "work_mi" || rows.iter().any(|row| row[*name] != usual[*name]);
    let columns: Vec<_> = usual.keys().map(String::as_str).filter(is_needed).collect();
    let cell = |value: &Value| if value.is_null() { String::new() } else { flow(value) };
    let line = |row: &Map<_, _>| columns.iter().map(|&name| cell(&row[name])).collect::<Vec<_>>().join(",");
    std::iter::once(columns.join(",")).chain(rows.iter().map(line)).map(|line| line + "\n").collect()
}

fn edges(case: &Case) -> String {
    let id = |row: u32| case.tasks[row as usize].id.map_or(row.to_string(), str::to_owned);
    let lines = case.edges.iter().map(|edge| format!("{},{},{}\n", id(edge.from), id(edge.to), edge.data_mb));
    "from,to,data_mb\n".to_owned() + &lines.collect::<String>()
}

fn component<T: Role + ?Sized>(plugin: &Plugin<T>) -> String {
    let usual = Plugin::<T>::named(plugin.name()).map(|usual| usual.parameters().clone()).unwrap_or_default();
    let mut fields = changed(plugin.parameters().clone(), &usual);
    if fields.is_empty() {
        return flow(&plugin.name().into());
    }
    fields.shift_insert(0, "type".to_owned(), plugin.name().into());
    flow(&fields.into())
}

fn changed(mut fields: Map<String, Value>, usual: &Map<String, Value>) -> Map<String, Value> {
    fields.retain(|name, value| usual.get(name) != Some(value));
    fields
}

/// YAML on one line, which the YAML library does not write.
fn flow(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    let is_word = |text: &str| {
        text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
            && serde_yaml::from_str::<Value>(text).is_ok_and(|read| read == text)
    };
    match value {
        Value::Array(items) => format!("[{}]", join(items.iter().map(flow).collect())),
        Value::Object(map) => {
            let entry =
                |(key, value): (&String, _)| format!("{}: {}", flow(&key.as_str().into()), flow(value));
            format!("{{{}}}", join(map.iter().map(entry).collect()))
        }
        Value::String(text) if is_word(text) => text.clone(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        other => other.to_string(),
    }
}
