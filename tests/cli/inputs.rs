//! Workloads and platforms from other tools' files, from end to end.

use formic_tests::data;

use crate::support::Folder;

/// The cell of the only run under a column of `runs.csv`.
fn metric(folder: &Folder, name: &str) -> String {
    folder.column("out/runs.csv", name).remove(0)
}

#[test]
fn a_log_runs_on_its_own_machine_and_what_was_left_out_is_shown() {
    let folder = Folder::new();
    let jobs =
        ["1 0 0 10 2", "2 0 0 -1 2", "3 1 0 5 1"].map(|start| format!("{start}{}\n", " -1".repeat(13)));
    folder.write("log.swf", format!("; MaxProcs: 2\n{}", jobs.concat()));
    folder.write(
        "e.yaml",
        "name: log\nworkload: {type: swf, path: log.swf}\npipelines: {a: {allocation: fcfs}}\n",
    );
    let output = folder.formic(&["run", "e.yaml", "--out", "out"]);
    assert!(output.stderr.contains("log.swf: left out 1 job without a positive run time"), "{output:?}");
    assert_eq!(metric(&folder, "makespan_s").parse(), Ok(15.0));
}

#[test]
fn a_batsim_workload_meets_a_platform_as_in_batsim_and_another_workload_does_not() {
    let folder = Folder::new();
    let hosts = ["master_host", "a", "b", "c"].map(|id| format!("<host id='{id}' speed='250Mf' core='2'/>"));
    folder.write("p.xml", format!("<platform><zone id='z'>{}</zone></platform>", hosts.concat()));
    folder.write(
        "jobs.json",
        r#"{"jobs": [{"id": 1, "subtime": 0, "res": 3, "profile": "p"}, {"id": 2, "subtime": 0, "res": 1, "profile": "p"}],
            "profiles": {"p": {"type": "delay", "delay": 7}}}"#,
    );
    folder.write("lengths.txt", "1000\n".repeat(8));
    let workloads = "[{type: batsim, path: jobs.json}, {type: csv, path: lengths.txt}]";
    folder.write(
        "e.yaml",
        format!("resources: {{file: p.xml}}\npipelines: {{a: {{allocation: mct}}}}\nsweep: {{workload: {workloads}}}\n"),
    );
    folder.formic(&["run", "e.yaml", "--out", "out"]).ok();
    // The wide job fills the three compute hosts, and the other waits. Eight cores each take 1000 / 250 s.
    assert_eq!(folder.column("out/runs.csv", "makespan_s"), ["14", "4"]);
}

#[test]
fn classes_that_differ_in_case_are_refused_at_their_place() {
    let folder = Folder::new();
    folder.write("tasks.csv", "work_mi,class\n5,big\n");
    folder.write(
        "e.yaml",
        "workload: {type: csv, path: tasks.csv}\nresources:\n  - {class: big}\n  - {class: Big}\n",
    );
    folder.formic(&["run", "e.yaml"]).refused(&["`Big` differs only in letter case from `big`", "e.yaml:4"]);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn every_job_of_batsims_example_completes_on_its_cluster() {
    let folder = Folder::new();
    std::fs::copy(data("batsim/example_workload_hpc_seed1_jobs250.json"), folder.path("jobs.json")).unwrap();
    std::fs::copy(data("simgrid/cluster512.xml"), folder.path("cluster.xml")).unwrap();
    let inputs = "resources: {file: cluster.xml}\nworkload: {type: batsim, path: jobs.json}";
    folder.write(
        "e.yaml",
        format!("name: batsim\n{inputs}\npipelines: {{a: {{allocation: easy-backfill}}}}\n"),
    );
    folder.formic(&["run", "e.yaml", "--out", "out"]).ok();
    assert_eq!([metric(&folder, "tasks"), metric(&folder, "completed")], ["250", "250"]);
}
