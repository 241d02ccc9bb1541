//! Dependencies and `network` in an experiment file.

use serde_json::Value;

use crate::support::{Folder, assert_says};

/// Each task fits one resource only, so both edges cross the same link at once, and each needs it for 2 s.
fn folder(more: &str) -> Folder {
    let folder = Folder::new();
    folder.write("t.csv", "id,work_mi,resource\na,1000,0\nb,1000,1\nc,1000,1\n");
    folder.write("edges.csv", "from,to,data_mb\na,b,2\na,c,2\n");
    let yaml = "resources: {count: 2, cores: 2, bandwidth_mbps: 8}\n\
                workload: {type: csv, path: t.csv, edges: edges.csv}\n\
                pipelines: {p: {discovery: central, allocation: mct}}\n";
    folder.write("e.yaml", format!("{yaml}{more}"));
    folder
}

#[test]
fn check_tells_of_workflows_edges_and_data() {
    let folder = folder("");
    let said = folder.formic(&["check", "e.yaml"]).ok();
    assert!(said.ends_with("\nWorkflows\n  default  1 workflow with 2 edges and 4.0 MB of data\n"), "{said}");
    folder.write("l.yaml", "resources: {}\nworkload: {type: layered, count: 9, work_mi: 1, copies: 2}");
    let said = folder.formic(&["check", "l.yaml"]).ok();
    assert_says(&said, &["18 tasks", "2 workflows with 36 edges and no data in the first replication"]);
}

#[test]
fn a_swept_network_reaches_the_runs() {
    for sweep in ["network: [null, {Type: Ideal}]", "network.type: [null, ideal]"] {
        let folder = folder(&format!("sweep: {{{sweep}}}"));
        folder.formic(&["run", "e.yaml", "--out", "out"]).ok();
        let makespans =
            folder.rows("out/runs.csv").into_iter().map(|row| row["makespan_s"].parse::<f64>().unwrap());
        assert_eq!(Vec::from_iter(makespans), [6.0, 4.0]);
    }
}

#[test]
fn the_edges_are_an_input_and_an_absent_network_leaves_no_trace() {
    let folder = folder("");
    folder.formic(&["run", "e.yaml", "--out", "out"]).ok();
    let manifest: Value = serde_json::from_str(&folder.read("out/manifest.json")).unwrap();
    assert_eq!(manifest["inputs"][0]["path"], "edges.csv");
    assert_eq!(manifest["experiment"].get("network"), None);
    folder.formic(&["run", "out/rerun.yaml", "--out", "again"]).ok();
    assert_eq!(folder.read("again/runs.csv"), folder.read("out/runs.csv"));
}

#[test]
fn only_a_stream_has_a_column_for_its_workflows_and_advice_on_queues_excepts_planners() {
    let folder = Folder::new();
    let run = |copies: usize| {
        let workload =
            format!("{{type: layered, count: 4, work_mi: 9000, copies: {copies}, interarrival_s: 2}}");
        let pipelines = "{a: {allocation: heft}, b: {allocation: heft, queue: fifo}}";
        folder.write(
            "e.yaml",
            format!("resources: {{count: 2}}\nworkload: {workload}\npipelines: {pipelines}"),
        );
        folder.formic(&["run", "e.yaml"]).ok()
    };
    let single = run(1);
    assert!(!single.contains("mean_workflow_s") && !single.contains("mean_flow_s"), "{single}");
    assert_says(&run(30), &["mean_workflow_s", "does not help a planner"]);
}
