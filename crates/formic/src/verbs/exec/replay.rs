//! The measured times as a workload, and an experiment that simulates them.

use std::borrow::Cow;

use formic_core::model::{ResourceSpec, TaskSpec};
use formic_engine::{Pipeline, Run, TaskState};
use formic_experiment::analysis::spreadsheet_text;
use serde_json::{Map, Value, json};

use super::setup::Setup;

const WORKLOAD: &str = "workload.csv";
const RESOURCES: &str = "resources.csv";
pub const EXPERIMENT: &str = "replay.yaml";
const EDGES: &str = "edges.csv";

pub fn file_names(setup: &Setup) -> Vec<String> {
    let edges = setup.instance.workload().graph().map(|_| EDGES);
    [WORKLOAD, RESOURCES, EXPERIMENT].into_iter().chain(edges).map(String::from).collect()
}

pub fn files(setup: &Setup, run: &Run) -> Vec<(String, Vec<u8>)> {
    let contents =
        [workload(setup, run), resources(setup), experiment(setup).into_bytes(), edges(setup, run)];
    file_names(setup).into_iter().zip(contents).collect()
}

/// The name of a column, and its cell for a row.
type Column<Row> = (&'static str, fn(&Row) -> String);

/// Columns that are named after the fields that they hold, each with the way to write it.
macro_rules! columns {
    ($($field:ident: $write:ident),*) => {
        &[$((stringify!($field), |row| $write(&row.$field))),*]
    };
}

/// The completed tasks. Their input is left out, since any time that it took is in the measured work.
fn workload(setup: &Setup, run: &Run) -> Vec<u8> {
    let (grid, workload) = (setup.instance.grid(), setup.instance.workload());
    let names: Vec<_> = workload.tasks().map(|id| workload.name(id)).collect();
    let rows = workload.tasks().zip(&run.tasks).filter_map(|(id, record)| {
        let resource = record.resource().filter(|_| record.state() == TaskState::Completed)?;
        let work_mi = (record.finish_s()? - record.start_s()?) * grid.resource(resource).mips;
        Some(TaskSpec { id: Some(&names[id.index()]), work_mi, ..workload.spec(id) })
    });
    // In one of the first two columns, an id such as `total` would be taken for a spreadsheet's sum.
    let columns: &[Column<TaskSpec>] = columns! {
        submit_s: plain, work_mi: plain, id: text, estimate_mi: optional, cores: plain, disk_mb: plain,
        priority: plain, deadline_s: optional, user: text, class: text, key: text, memory_mb: plain, gpus: plain,
        nodes: optional, exclusive: plain, resource: text
    };
    table(columns, rows)
}

/// The dependencies among the completed tasks, without data for the same reason.
fn edges(setup: &Setup, run: &Run) -> Vec<u8> {
    let workload = setup.instance.workload();
    let all = workload
        .graph()
        .into_iter()
        .flat_map(|graph| graph.edges())
        .map(|(parent, child)| [parent, child.task]);
    let completed =
        all.filter(|ends| ends.iter().all(|task| run.tasks[task.index()].state() == TaskState::Completed));
    let columns: &[Column<[Cow<str>; 2]>] = &[("from", |ends| name(&ends[0])), ("to", |ends| name(&ends[1]))];
    table(columns, completed.map(|ends| ends.map(|task| workload.name(task))))
}

fn resources(setup: &Setup) -> Vec<u8> {
    let columns: &[Column<&ResourceSpec>] = columns! {
        cores: plain, mips: plain, id: text, bandwidth_mbps: optional, disk_mb: optional, price: plain,
        class: name, key: text, nodes: plain, memory_mb: optional, gpus: plain, idle_w: optional,
        busy_w: optional, sleep_w: plain, wake_s: plain, node_price: plain, billing_s: plain
    };
    table(columns, setup.instance.platform().resources().iter())
}

fn experiment(setup: &Setup) -> String {
    let simulated = |(name, declared): (&String, &Pipeline)| {
        let mut pipeline = json!(if name == setup.pipeline_name { &setup.pipeline } else { declared });
        pipeline["dispatcher"] = "space-shared".into();
        // No attempt fails here, so a limit that was meant for commands could only end searches early.
        pipeline["scheduler"]["retries"] = Value::Null;
        (name.clone(), pipeline)
    };
    let pipelines: Map<String, Value> = setup.scenario.pipelines().iter().map(simulated).collect();
    let mut experiment = json!({
        "name": format!("{}-replay", setup.experiment.name()),
        "seed": setup.seed().experiment,
        "warmup_s": setup.scenario.options().warmup_s,
        "resources": {"file": RESOURCES},
        "workload": {"type": "csv", "path": WORKLOAD},
        "pipelines": pipelines,
    });
    if setup.instance.workload().graph().is_some() {
        experiment["workload"]["edges"] = EDGES.into();
    }
    let yaml = serde_yaml::to_string(&experiment).expect("any JSON value is YAML");
    format!(
        "# Simulates the measured times. `formic exec` writes this file anew, so add pipelines to a copy.\n{yaml}"
    )
}

fn plain(value: &impl ToString) -> String {
    value.to_string()
}

fn optional(value: &Option<impl ToString>) -> String {
    value.as_ref().map(plain).unwrap_or_default()
}

fn name(value: &impl AsRef<str>) -> String {
    spreadsheet_text(value.as_ref()).into_owned()
}

fn text(value: &Option<impl AsRef<str>>) -> String {
    value.as_ref().map(name).unwrap_or_default()
}

fn table<Row>(columns: &[Column<Row>], rows: impl Iterator<Item = Row>) -> Vec<u8> {
    let header = columns.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(",");
    // Some spreadsheets split at semicolons and tabs, so all text is quoted.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(format!("{header}\n").into_bytes());
    for row in rows {
        writer.write_record(columns.iter().map(|(_, cell)| cell(&row))).expect("memory takes any row");
    }
    writer.into_inner().expect("memory needs no flush")
}
