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

#[test]
fn undoing_an_edit_runs_the_old_command_and_its_descendants_again() {
    let folder = project("resources: {}", "command", &[]);
    for (word, attempts_so_far) in [("old", 2), ("new", 4), ("old", 6), ("old", 6)] {
        write_tasks(
            &folder,
            "id,after,command",
            &[&["a", "", &format!("printf {word} > f")], &["b", "a", "cp f g"]],
        );
        folder.formic(&EXEC).ok();
        assert_eq!((folder.read("g").as_str(), attempts(&folder).len()), (word, attempts_so_far));
    }
}

#[test]
fn a_row_that_is_out_of_date_keeps_its_number() {
    let folder = project("resources: {}", "command", &[]);
    let [a, b, p, q] = ["a", "b", "p", "q"].map(|name| format!("printf {name}$FORMIC_TASK >> ran"));
    let exec = |rows: &[&[&str]]| {
        write_tasks(&folder, "after,command", rows);
        folder.write("ran", "");
        folder.formic(&EXEC).ok();
        folder.read("ran")
    };
    assert_eq!(exec(&[&["", &a], &["0", &b]]), "a0b1");
    assert_eq!(exec(&[&["", &p], &["0", &a], &["1", &b]]), "p2a0b1");
    assert_eq!(exec(&[&["", &q], &["", &p], &["1", &a], &["2", &b]]), "q3");
}

#[test]
fn the_chain_follows_the_commands_that_held_the_only_slot() {
    let rows: [&[&str]; 3] = [&["a", "", "sleep 0.1"], &["b", "", "sleep 0.1"], &["c", "a", "sleep 0.1"]];
    let folder = project("resources: {}", "id,after,command", &rows);
    folder.formic(&EXEC).ok();
    let figure = result_file(&folder, "figures/chain-default.svg");
    assert!([">a<", ">b<", ">c<"].iter().all(|row| figure.contains(row)), "{figure}");
}
