//! Windows of logs, estimates and deadlines, from end to end.

use crate::support::Folder;

#[test]
fn each_window_starts_on_an_empty_machine() {
    let folder = Folder::new();
    folder.write("t.csv", "submit_s,work_mi\n5,500000\n15,1000\n105,20000\n110,1000\n205,1000\n");
    folder
        .write("e.yaml", "replications: 2\nresources: {}\nworkload: {type: csv, path: t.csv, window_s: 100}");
    folder.formic(&["run", "e.yaml", "--out", "out", "--audit"]).ok();
    assert_eq!(folder.column("out/runs.csv", "max_wait_s"), ["490", "15"]);
}

#[test]
fn a_strategy_decides_by_a_matrix_of_estimates_and_meets_the_true_times() {
    let folder = Folder::new();
    folder.write("m.txt", "2 2\n4 9\n4 7\n");
    folder.write(
        "e.yaml",
        "workload: {type: etc, path: m.txt, deadline_factor: 1.9}\npipelines: {p: {allocation: mct}}\n\
         sweep: {workload.estimate_factor: [null, {cycle: [0.5, 1]}]}",
    );
    folder.formic(&["run", "e.yaml", "--out", "out", "--audit"]).ok();
    // Believing the first machine free at 2, the second task queues there and ends at 8, past its 7.6.
    assert_eq!(folder.column("out/runs.csv", "makespan_s"), ["7", "8"]);
    assert_eq!(folder.column("out/runs.csv", "deadline_misses"), ["0", "1"]);
}

#[test]
fn the_schedule_has_every_field_of_a_task_under_the_names_of_the_input() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        "submit_s,work_mi,estimate_mi,cores,input_mb,disk_mb,priority,deadline_s,user,class,key,command,timeout_s\n\
         1,2.5,3,4,5,6,-7,8,ann,gpu,k,\"echo \"\"a,b\"\"\",9\n",
    );
    folder.write("e.yaml", "resources: {cores: 4, class: gpu, key: k}\nworkload: {type: csv, path: t.csv}");
    folder.formic(&["run", "e.yaml", "--out", "out", "--tasks"]).ok();
    for name in folder.read("t.csv").lines().next().unwrap().split(',') {
        assert_eq!(folder.column("out/tasks/s0-default-r0.csv", name), folder.column("t.csv", name));
    }
}

#[test]
#[cfg(unix)]
fn exec_runs_a_period_of_a_table_and_refuses_windows() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        "submit_s,command\n0,true\n0.01,echo $FORMIC_TASK >> ran\n0.02,echo $FORMIC_TASK >> ran\n",
    );
    let exec = |keys: &str| {
        folder.write("e.yaml", format!("resources: {{}}\nworkload: {{type: csv, path: t.csv, {keys}}}"));
        folder.formic(&["exec", "e.yaml", "--out", "out"])
    };
    exec("window_s: 0.01").refused(&["e.yaml:2", "`window_s` makes replications", "`from_s` and `to_s`"]);
    exec("from_s: 0.015").ok();
    assert_eq!(folder.read("ran"), "2\n");
    exec("from_s: 0.005").ok();
    assert_eq!(folder.read("ran"), "2\n1\n");
}
