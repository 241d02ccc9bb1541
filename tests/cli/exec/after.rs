//! Commands that wait for others.

use super::*;

/// Runs a diamond whose tasks log their ids, and gives the output with that log.
fn exec_diamond(folder: &Folder, top: &str, left: &str) -> (Output, String) {
    let [top, left, plain] =
        [top, left, "true"].map(|first| format!("{first} && printf $FORMIC_TASK >> ran"));
    let rows: [&[&str]; 5] = [
        &["d", "b c", &plain],
        &["b", "a", &left],
        &["c", "a", &plain],
        &["a", "", &top],
        &["e", "", &plain],
    ];
    write_tasks(folder, "id,after,command", &rows);
    folder.write("ran", "");
    (folder.formic(&EXEC), folder.read("ran"))
}

#[test]
fn a_command_starts_after_its_parents_also_across_a_resumption() {
    for allocation in ["mct", "heft"] {
        let settings = format!("resources: {{}}\npipelines: {{default: {{allocation: {allocation}}}}}");
        let folder = project(&settings, "command", &[]);
        let (output, ran) = exec_diamond(&folder, "true", "false");
        assert_failed(&output, &["2 of 5 tasks failed, 1 of them without running"]);
        assert_eq!((ran.replace('e', ""), ran.len()), ("ac".to_owned(), 3));
        let (output, ran) = exec_diamond(&folder, "true", "true");
        output.ok();
        assert_eq!(ran, "bd");
        assert_eq!(schedule(&folder, "ready_s")[0], schedule(&folder, "finish_s")[1]);
        assert_eq!(result_file(&folder, "edges.csv").lines().count(), 5);
    }
}

#[test]
fn the_descendants_of_a_changed_command_run_again_and_no_others() {
    let folder = project("resources: {}", "command", &[]);
    exec_diamond(&folder, "true", "true").0.ok();
    let (output, ran) = exec_diamond(&folder, "true", ":");
    assert!(output.stderr.contains("1 completed task will run again"), "{}", output.stderr);
    assert_eq!(ran, "bd");
    // The old completions of the others must not count once the top has completed again.
    let (output, ran) = exec_diamond(&folder, ":", "false");
    assert_failed(&output, &["2 of 5 tasks failed"]);
    assert_eq!(ran, "ac");
    assert_eq!(exec_diamond(&folder, ":", "true").1, "bd");
    assert_eq!(exec_diamond(&folder, ":", "true").1, "");
    assert_eq!(metrics(&folder, ["completed"]), ["5"]);
}

#[test]
fn the_replay_keeps_the_dependencies() {
    let rows: [&[&str]; 2] = [&["first", "", "sleep 0.2"], &["=second", "first", "sleep 0.2"]];
    let folder = project("resources: {cores: 2}", "id,after,command", &rows);
    folder.formic(&EXEC).ok();
    folder.formic(&["run", &format!("{OUT}/replay.yaml"), "--out", "replayed"]).ok();
    let makespan_s: f64 = super::rows(&folder.read("replayed/runs.csv"))[0]["makespan_s"].parse().unwrap();
    let work_mi: f64 = super::rows(&result_file(&folder, "workload.csv"))
        .iter()
        .map(|row| row["work_mi"].parse::<f64>().unwrap())
        .sum();
    assert!((makespan_s - work_mi / 1000.0).abs() < 1e-9, "{makespan_s}");
}

#[test]
fn the_example_counts_the_multiples_of_fifteen() {
    let folder = Folder::new();
    folder.formic(&["init", "steps"]).ok();
    folder.formic(&["exec", "experiment.yaml"]).ok();
    assert_eq!(folder.read("results/steps/common").trim(), "60000");
}
