//! Which command starts when.

use std::collections::HashMap;

use super::*;

#[test]
fn slots_are_never_oversubscribed_whatever_the_strategy() {
    let widths = ["1", "3", "2", "1", "1", "2", "3", "1", "2", "1", "1", "1"];
    let commands = widths.map(|cores| {
        format!("echo $FORMIC_RESOURCE {cores} >> log; sleep 0.03; echo $FORMIC_RESOURCE -{cores} >> log")
    });
    let tasks: Vec<_> = widths.iter().zip(&commands).map(|(cores, command)| [*cores, command]).collect();
    let tasks: Vec<_> = tasks.iter().map(|task| &task[..]).collect();
    for allocation in ["ant-colony", "random", "min-min", "easy-backfill"] {
        let settings = format!(
            "resources: [{{id: 2, cores: 2}}, {{id: 3, cores: 3}}]\npipelines: {{p: {{allocation: {allocation}}}}}"
        );
        let folder = project(&settings, "cores,command", &tasks);
        folder.formic(&EXEC).ok();
        let (log, mut held) = (folder.read("log"), HashMap::<i32, i32>::new());
        for (slots, change) in log.lines().map(|line| line.split_once(' ').unwrap()) {
            let slots = slots.parse().unwrap();
            *held.entry(slots).or_default() += change.parse::<i32>().unwrap();
            assert!(held[&slots] <= slots, "{allocation}:\n{log}");
        }
        assert_eq!(log.lines().count(), 2 * widths.len());
    }
}

#[test]
fn by_default_no_slot_idles_while_work_waits() {
    let folder = Folder::new();
    // Each command ends only when all six run at once.
    let command = "touch on/$FORMIC_TASK; while [ $(ls on | wc -l) -lt 7 ]; do sleep 0.05; done";
    folder.write("on/seed", "").write(
        "e.yaml",
        format!(
            "resources: [{{count: 4}}, {{cores: 2, mips: 9000}}]\n\
             workload: {{type: synthetic, count: 6, timeout_s: 60, command: '{command}'}}"
        ),
    );
    folder.formic(&EXEC).ok();
}

#[test]
fn priorities_decide_the_order_of_starts_even_for_a_late_arrival() {
    let note = "echo $FORMIC_TASK >> order";
    // The signal arrives after the urgent task, and on a resource of its own.
    let first = format!("{note}; {}", until_exists("arrived"));
    let tasks: [&[&str]; 5] = [
        &["low", "0", "-1", "", note],
        &["middle", "0", "1", "", note],
        &["high", "0", "5", "", &first],
        &["urgent", "0.2", "9", "", note],
        &["signal", "0.3", "0", "other", "touch arrived"],
    ];
    let folder = project("resources: [{}, {class: other}]", "id,submit_s,priority,class,command", &tasks);
    let began = Instant::now();
    folder.formic(&EXEC).ok();
    assert!(began.elapsed() >= Duration::from_millis(300));
    assert_eq!(folder.read("order"), "high\nurgent\nmiddle\nlow\n");
    assert!(schedule(&folder, "start_s")[4].parse::<f64>().unwrap() >= 0.3);
}

#[test]
fn a_strategy_places_real_tasks_as_it_does_simulated_ones() {
    let folder = Folder::new();
    folder.write(
        "e.yaml",
        "resources: [{mips: 500}, {cores: 2}, {mips: 3000}]\n\
         workload: {type: synthetic, count: 15, work_mi: {uniform: [100, 900]}, command: 'true'}\n\
         pipelines: {default: {allocation: min-min}}",
    );
    folder.formic(&EXEC).ok();
    folder.formic(&["run", "e.yaml", "--tasks", "--out", "simulated"]).ok();
    assert_eq!(schedule(&folder, "resource"), folder.column("simulated/tasks/s0-default-r0.csv", "resource"));
}

#[test]
fn a_search_that_misses_is_repeated_although_no_command_is() {
    let folder = Folder::new();
    folder.write(
        "e.yaml",
        "resources: [{count: 11}, {class: rare}]\n\
         workload: {type: synthetic, count: 8, class: rare, command: 'true'}\n\
         scheduler: {lookup_retry_s: 0.0001}\n\
         pipelines: {default: {discovery: {type: random-walk, ttl: 1}}}",
    );
    folder.formic(&EXEC).ok();
    assert_ne!(metrics(&folder, ["failed_lookups"]), ["0"]);

    folder.formic(&["run", "results/e-exec/replay.yaml", "--out", "replay"]).ok();
    assert_eq!(rows(&folder.read("replay/runs.csv"))[0]["completed"], "8");
}

#[test]
fn an_outage_of_the_index_only_delays_a_command() {
    let settings = "resources: {}\nscheduler: {lookup_retry_s: 0.01}\n\
                    pipelines: {default: {discovery: {type: central, outages: [[0, 0.1]]}}}";
    let folder = project(settings, "command", &[&["true"]]);
    folder.formic(&EXEC).ok();
    assert_ne!(metrics(&folder, ["failed_lookups"]), ["0"]);
}
