//! The readers on published workflows.

use formic::core::model::Workload;

use super::readers::files;
use super::{load, rows};

/// The columns of the reference, in seconds and bytes.
fn figures(tasks: &Workload) -> [(&str, f64); 5] {
    let (graph, run_s) = (tasks.graph().unwrap(), |task| tasks.work_mi(task) / 1000.0);
    let mut finish_s = vec![0.0; tasks.len()];
    for &task in graph.topological_order() {
        let ready_s = graph.parents(task).iter().map(|edge| finish_s[edge.task.index()]).fold(0.0, f64::max);
        finish_s[task.index()] = ready_s + run_s(task);
    }
    [
        ("tasks", tasks.len() as f64),
        ("edges", graph.edge_count() as f64),
        ("work_s", tasks.tasks().map(run_s).sum()),
        ("edge_bytes", graph.edges().map(|(_, edge)| (edge.data_mb * 1e6).round()).sum()),
        ("critical_path_s", finish_s.into_iter().fold(0.0, f64::max)),
    ]
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn every_workflow_has_its_reference_figures_or_loads_or_has_a_cycle() {
    let (reference, mut compared, mut cyclic) = (rows("workflows/reference.csv"), 0, Vec::new());
    let folders = files("workflows").into_iter().filter(|name| !name.ends_with(".csv"));
    for file in folders.flat_map(|folder| files(&folder)) {
        let case = match load(&format!("resources: {{}}\nworkload: {{type: workflow, path: {file}}}")) {
            Ok(case) => case,
            Err(error) => {
                assert!(error.contains("form a cycle"), "{error}");
                cyclic.push(file);
                continue;
            }
        };
        if let Some(row) = reference.iter().find(|row| file.ends_with(&row["file"])) {
            for (column, found) in figures(case.instance.workload()) {
                let expected: f64 = row[column].parse().unwrap();
                assert!((found - expected).abs() <= 1e-6, "{file}: {column} is {found}, not {expected}");
            }
            compared += 1;
        }
    }
    assert_eq!(compared, reference.len());
    cyclic.sort();
    assert_eq!(cyclic, ["workflows/dax/simple_dax_with_cycle.xml", "workflows/dot/dag_with_cycle.dot"]);
}
