//! The column `after`, and tables of `edges`.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::*;

pub const TASKS: &str = "id,work_mi,submit_s\na,1000,9\nb,2000,0\nsum,3000,0\nd,4000,0\n";
pub const EDGES: &str = "from,to,data_mb\na,b,1.5\nb,d,\nd,sum,2\n";
pub const AFTER: &str = "id,work_mi,after\nlast,1,b  a\na,1,\nb,1,a a\n";
const MATRIX: &str = "3 2\n1 2\n3 4\n5 6\n";

pub fn with_edges(kind: &str, tasks: &str, edges: impl AsRef<[u8]>, options: Value) -> Loaded {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("tasks"), tasks).unwrap();
    std::fs::write(folder.path().join("edges"), edges).unwrap();
    let workload = merged(json!({"type": kind, "path": "tasks", "edges": "edges"}), options);
    load_in(folder.path(), &workload, &json!({"count": 2}))
}

fn table(edges: &str) -> Loaded {
    with_edges("csv", TASKS, edges, json!({}))
}

#[test]
fn a_table_with_edges_is_one_workflow_and_both_files_are_hashed() {
    let inputs = table(EDGES).unwrap();
    assert_eq!(edges(&first(&inputs)), ["b>d 0", "d>sum 2", "a>b 1.5"]);
    assert_eq!(first(&inputs).workload().workflow_count(), 1);
    assert_eq!(Vec::from_iter(inputs.files().map(|file| &file.name)), ["tasks", "edges"]);
    assert!(edges(&first(&table("from,to\n").unwrap())).is_empty());
}

#[test]
fn edges_as_a_spreadsheet_saves_them_are_the_same() {
    let saved = "\u{feff}My edges\r\n\r\nTo;From;Data (MB)\r\n\"b\"; a ;1,5\r\n;;\r\nd;b;\r\nsum;d;2\r\n";
    assert_eq!(edges(&first(&table(saved).unwrap())), edges(&first(&table(EDGES).unwrap())));
}

#[test]
fn the_tasks_of_a_matrix_count_from_zero() {
    let options = json!({"ignore_columns": ["file"]});
    let inputs = with_edges("etc", MATRIX, "from,to,file\n2,0,x\n0,1,y\n", options).unwrap();
    assert_eq!(edges(&first(&inputs)), ["0>1 0", "2>0 0"]);
    refused_on(with_edges("etc", MATRIX, "from,to\n1,2\n2,3\n", json!({})), 3, "numbered from 0 to 2");
}

#[test]
fn after_names_parents_above_or_below_and_joins_with_edges() {
    assert_eq!(edges(&first(&workload("csv", AFTER).unwrap())), ["a>last 0", "a>b 0", "b>last 0"]);
    assert_eq!(
        edges(&first(&workload("csv", "work_mi,after\n1,\n1,0\n1,1.0\n").unwrap())),
        ["0>1 0", "1>2 0"]
    );
    let inputs = with_edges("csv", AFTER, "from,to,data_mb\na,b,2\na,b,3\n", json!({})).unwrap();
    assert_eq!(edges(&first(&inputs)), ["a>last 0", "a>b 5", "b>last 0"]);
    assert_eq!(notes(&inputs), ["added the data of 2 repeated edges to the first between the same tasks"]);
    assert!(first(&workload("csv", TASKS).unwrap()).workload().graph().is_none());
    refused(synthetic(json!({"after": "0"})), "unknown key `after`");
}

#[test]
fn unknown_ids_and_cycles_are_refused_on_their_line() {
    refused_on(
        table("from,to\na,b\nb,summ\n"),
        3,
        "`to` names `summ`, which is no task's id; did you mean `sum`?",
    );
    refused_on(table("from,to\na,b\n,d\n"), 3, "`from` is empty");
    refused_on(table("from,data_mb\na,1\n"), 1, "needs the columns `from` and `to`");
    refused_on(table("from,to,data_mb\na,b,-1\n"), 2, "`data_mb` must be");
    refused_on(table("from,to\nd,a\na,b\n\nb,d\nd,sum\n"), 5, "cycle: `a` -> `b` -> `d` -> `a`; remove one");
    assert_eq!(refused(table("from,to\na,a\n"), "`a` -> `a`").key, ["workload", "edges"]);
    refused_on(with_edges("csv", AFTER, "from,to\nlast,a\n", json!({})), 2, "cycle");
    refused_on(workload("csv", "id,work_mi,after\na,1,b\nb,1,a\nc,1,a\n"), 3, "`a` -> `b` -> `a`");
    refused_on(workload("csv", "id,work_mi,after\na,1,\nb,1,a;c\nc,1,\n"), 3, "separate ids by spaces");
}

#[test]
fn a_workflow_is_not_sliced() {
    for (key, value) in
        [("from_s", json!(1)), ("to_s", json!(5)), ("window_s", json!(2)), ("resample", json!("weeks"))]
    {
        let options = json!({key: value});
        for loaded in [with_edges("csv", TASKS, EDGES, options.clone()), workload_with("csv", AFTER, options)]
        {
            assert_eq!(refused(loaded, "would break their dependencies").key, ["workload", key]);
        }
    }
}

#[test]
fn a_deadline_allows_for_the_chain_of_parents() {
    // The chain a, b, d, sum can end at 10, 12, 16 and 19 s, and only `a` is submitted at 9.
    let inputs = with_edges("csv", TASKS, EDGES, json!({"deadline_factor": 2})).unwrap();
    assert_eq!(column(&first(&inputs), |task| task.deadline_s), [24.0, 38.0, 32.0, 2.0].map(Some));
}

#[test]
fn factors_keep_the_graph() {
    let factors = json!({"estimate_factor": {"uniform": [1, 2]}, "deadline_factor": 3});
    let inputs = with_edges("etc", MATRIX, "from,to,data_mb\n0,2,7\n", factors).unwrap();
    let instance = first(&inputs);
    assert_eq!(edges(&instance), ["0>2 7"]);
    assert_eq!(column(&instance, |task| task.deadline_s), [3.0, 9.0, 18.0].map(Some));
}

#[test]
fn a_last_task_with_parents_may_be_called_total() {
    let table = |after| format!("id,work_mi,after\na,1,\nb,1,\ntotal,2,{after}\n");
    let load = |after| with_edges("csv", &table(after), "from,to\n", json!({}));
    assert_eq!(edges(&first(&load("a b").unwrap())), ["a>total 0", "b>total 0"]);
    refused_on(load(""), 4, "looks like a total");
    let counted = "id,work_mi,after\n1,1,\n2,1,1\nTotal,2,1\n";
    refused_on(with_edges("csv", counted, "from,to\n", json!({})), 4, "looks like a total");
}
