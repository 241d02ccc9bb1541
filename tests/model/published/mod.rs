//! Public benchmarks, against results computed elsewhere.

mod clusters;
mod networks;
mod planning;
mod readers;
mod results;
mod search;
mod slicing;
mod workflow_files;

use std::collections::BTreeMap;

use formic::Experiment;
use formic_tests::data;

use crate::support::Case;

type Row = BTreeMap<String, String>;

/// The rows of a reference table, by column name.
fn rows(table: &str) -> Vec<Row> {
    let rows: Vec<Row> =
        csv::Reader::from_path(data(table)).unwrap().deserialize().map(Result::unwrap).collect();
    assert!(!rows.is_empty(), "{table} is empty");
    rows
}

/// The case that these lines of an experiment file give, with paths from the data folder.
fn load(inputs: &str) -> Result<Case, String> {
    let text = format!("name: x\n{inputs}\npipelines: {{p: {{queue: fifo, discovery: central}}}}");
    let experiment = Experiment::from_yaml(&text, data("")).map_err(|error| error.to_string())?;
    Ok(Case::of(&experiment, "p", 0))
}

fn matrix(row: &Row) -> Case {
    load(&format!("workload: {{type: etc, path: {}, machines: {}}}", row["file"], row["machines"])).unwrap()
}

fn log(row: &Row) -> Case {
    load(&format!("workload: {{type: swf, path: {}}}", row["file"])).unwrap()
}
