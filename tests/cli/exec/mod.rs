//! `exec`, with real processes. Tests and commands meet through files, so a loaded machine only slows them.

mod after;
mod background;
mod commands;
mod files;
mod full_disk;
mod gpus;
mod location;
mod rows;
mod scheduling;
mod signals;
mod stopping;

use std::fs;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Folder, Output, rows, wait_until};

const EXEC: [&str; 2] = ["exec", "e.yaml"];
const OUT: &str = "results/e-exec";

/// An experiment with these `settings`, whose tasks are `rows` under `header`.
fn project(settings: &str, header: &str, rows: &[&[&str]]) -> Folder {
    let folder = Folder::new();
    folder.write("e.yaml", format!("workload: {{type: csv, path: tasks.csv}}\n{settings}"));
    write_tasks(&folder, header, rows);
    folder
}

fn write_tasks(folder: &Folder, header: &str, rows: &[&[&str]]) {
    let mut table = csv::Writer::from_writer(format!("{header}\n").into_bytes());
    rows.iter().for_each(|row| table.write_record(*row).unwrap());
    folder.write("tasks.csv", table.into_inner().unwrap());
}

/// A command that waits for a file, or for the end of a test that failed.
fn until_exists(name: &str) -> String {
    format!("while [ ! -e {name} ] && [ -e e.yaml ]; do sleep 0.05; done")
}

/// Asserts exit status 1 and a message that holds each of `parts`.
#[track_caller]
fn assert_failed(output: &Output, parts: &[&str]) {
    assert_eq!(output.status, Some(1), "{}", output.stderr);
    for part in parts {
        assert!(output.stderr.contains(part), "`{part}` is not in:\n{}", output.stderr);
    }
}

fn result_file(folder: &Folder, name: &str) -> String {
    folder.read(&format!("{OUT}/{name}"))
}

/// One column of the schedule, in task order.
fn schedule(folder: &Folder, column: &str) -> Vec<String> {
    folder.column(&format!("{OUT}/tasks/s0-default-r0.csv"), column)
}

fn metrics<const N: usize>(folder: &Folder, names: [&str; N]) -> [String; N] {
    let run = rows(&result_file(folder, "runs.csv")).remove(0);
    names.map(|name| run[name].clone())
}

fn attempts(folder: &Folder) -> Vec<Value> {
    let record = fs::read_to_string(folder.path(OUT).join("attempts.jsonl")).unwrap_or_default();
    record.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}
