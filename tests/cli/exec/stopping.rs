//! Timeouts, signals, and what is left after them.

use std::fs::File;

use super::background::*;
use super::*;

#[test]
fn a_signal_stops_whole_groups_and_keeps_what_finished() {
    for signal in ["INT", "TERM", "HUP", "QUIT", "USR1", "USR2", "ALRM", "XCPU", "KILL"] {
        let (note, slow) = ("echo $FORMIC_TASK >> ran", lingering("true"));
        // The witness can be recorded only once formic has finished starting the slow one.
        let witness = until_exists("started");
        let tasks: [&[&str]; 4] =
            [&["a", "", note], &["slow", "", &slow], &["z", "", note], &["witness", "other", &witness]];
        let folder = project("resources: [{}, {class: other}]", "id,class,command", &tasks);
        let exec = Background::start(&folder);
        let pipe = pipe(&folder);
        wait_until(|| attempts(&folder).len() == 2);
        exec.signal(signal);
        let output = exec.finish();
        assert_all_died(pipe);
        if signal != "KILL" {
            assert_failed(&output, &["interrupted with 2 of 4 tasks left"]);
            assert_eq!(schedule(&folder, "state"), ["completed", "failed", "failed", "completed"]);
            assert_eq!(schedule(&folder, "attempts"), ["1", "1", "0", "1"]);
        }

        let output = folder.formic(&EXEC);
        assert!(output.stderr.contains("skipped 2 of 4"), "{signal}: {}", output.stderr);
        output.ok();
        assert_eq!(folder.read("ran"), "a\nz\n");
    }
}

#[test]
fn a_command_may_tidy_up_but_not_pass_for_completed_or_stay() {
    let tidy = "trap 'exit 0' TERM; (trap 'touch tidied; exit' TERM; touch ready; sleep 100 & wait) & wait";
    let deaf = lingering("trap '' TERM");
    let folder = project("resources: {cores: 2}\nscheduler: {retries: 5}", "command", &[&[tidy], &[&deaf]]);
    let exec = Background::start(&folder);
    let pipe = pipe(&folder);
    wait_until(|| folder.path("ready").exists());
    exec.signal("TERM");
    assert_failed(&exec.finish(), &["2 of 2 tasks left"]);
    assert_all_died(pipe);
    assert!(folder.path("tidied").exists());
    assert_eq!(schedule(&folder, "attempts"), ["1", "1"]);
}

#[test]
fn a_command_that_ended_just_before_the_signal_is_recorded() {
    let command = format!("mkfifo pipe; exec 3<>pipe; touch started; {}", until_exists("go"));
    let folder = project("resources: {}", "submit_s,command", &[&["0", &command], &["1e9", "true"]]);
    let exec = Background::start(&folder);
    let pipe = pipe(&folder);
    // Suspended, formic meets the command's end and the signal together.
    exec.signal("STOP");
    folder.write("go", "");
    assert_all_died(pipe);
    exec.signal("TERM");
    exec.signal("CONT");
    assert_failed(&exec.finish(), &["1 of 2 tasks left"]);
    assert_eq!(schedule(&folder, "state"), ["completed", "failed"]);
}

#[test]
fn a_timeout_is_a_failed_attempt_that_frees_its_slot() {
    let tasks: [&[&str]; 2] = [&["slow", "0.2", "sleep 100 & wait"], &["quick", "1e9", "true"]];
    let folder = project("resources: {}\nscheduler: {retries: 1}", "id,timeout_s,command", &tasks);
    assert_failed(&folder.formic(&EXEC), &["`slow`", "ran past its `timeout_s`", "1 of 2 tasks failed"]);
    assert_eq!(schedule(&folder, "attempts"), ["2", "1"]);
    assert!((0.4..100.0).contains(&metrics(&folder, ["wasted_core_s"])[0].parse::<f64>().unwrap()));
    let log = File::open(folder.path(OUT).join("logs/slow.1.log")).unwrap();
    wait_until(|| log.try_lock_shared().is_ok());
}

#[test]
fn a_command_that_the_terminal_suspends_fails_and_does_not_hang() {
    let folder = project("resources: {}", "command", &[&["kill -s TTIN 0"]]);
    assert_failed(&Background::start(&folder).finish(), &["asked for the terminal"]);
}

#[test]
fn a_signal_ends_the_wait_for_a_late_arrival() {
    let folder = project("resources: {}", "submit_s,command", &[&["0", "true"], &["1e9", "touch early"]]);
    let exec = Background::start(&folder);
    wait_until(|| attempts(&folder).len() == 1);
    exec.signal("INT");
    assert_failed(&exec.finish(), &["1 of 2 tasks left"]);
    assert!(!folder.path("early").exists());
}

#[test]
fn neither_a_hangup_under_nohup_nor_a_second_exec_disturbs_a_run() {
    let command = format!("echo once >> started; {}", until_exists("go"));
    let folder = project("resources: {}", "command", &[&[&command]]);
    let mut nohup = shell(&folder, "trap '' HUP; exec \"$0\" exec e.yaml");
    nohup.arg(env!("CARGO_BIN_EXE_formic-under-test"));
    let exec = Background::start_as(nohup, &folder);
    wait_until(|| folder.path("started").exists());
    exec.signal("HUP");
    folder.formic(&EXEC).refused(&["in use by another formic"]);
    folder.write("go", "");
    exec.finish().ok();
    assert_eq!(folder.read("started"), "once\n");
}

/// Ways to leave the process group, each of which leaves another trace of where the process came from.
#[cfg(target_os = "linux")]
const ESCAPES: [&str; 4] = [
    "timeout 100 sh stray",
    "(setsid sh stray > /dev/null 2>&1 &)",
    "(setsid env -i /bin/sh stray &)",
    "setsid env -i /bin/sh stray > /dev/null 2>&1",
];

#[cfg(target_os = "linux")]
#[test]
fn a_process_that_leaves_its_group_is_stopped_with_the_rest() {
    let cases = ESCAPES.map(|escape| ("TERM", escape)).into_iter();
    for (signal, escape) in cases.chain([("KILL", ESCAPES[0]), ("KILL", ESCAPES[1])]) {
        let folder = project("resources: {}", "command", &[&[&format!("{escape}; sleep 100")]]);
        folder.write("stray", lingering("trap '' TERM"));
        let exec = Background::start(&folder);
        let pipe = pipe(&folder);
        exec.signal(signal);
        exec.finish();
        assert_all_died(pipe);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_timeout_reaches_a_process_that_left_its_group_and_spares_other_commands() {
    let server = format!("(setsid sh -c '{}; touch served' > /dev/null 2>&1 &)", until_exists("go"));
    let slow = "timeout 100 sh -c 'touch started; sleep 100'; true";
    // On a loaded machine, a short timeout may come before the stray has started.
    for timeout_s in ["0.5", "5", "30"] {
        let folder =
            project("resources: {}", "id,timeout_s,command", &[&["a", "", &server], &["b", timeout_s, slow]]);
        assert_failed(&folder.formic(&EXEC), &["ran past its `timeout_s`"]);
        if folder.path("started").exists() {
            let log = File::open(folder.path(OUT).join("logs/b.1.log")).unwrap();
            wait_until(|| log.try_lock_shared().is_ok());
            folder.write("go", "");
            return wait_until(|| folder.path("served").exists());
        }
    }
    panic!("the command never started");
}

#[cfg(target_os = "linux")]
#[test]
fn a_repeat_waits_for_an_orphan_that_the_watchdog_cannot_know() {
    let inner = format!("echo start >> ran; {}; echo end >> ran", until_exists("go"));
    let command = format!("setsid env -i /bin/sh -c '{inner}' > /dev/null 2>&1; true");
    let folder = project("resources: {}", "command", &[&[&command]]);
    let first = Background::start(&folder);
    wait_until(|| folder.path("ran").exists());
    first.signal("KILL");
    first.finish();

    let second = Background::start(&folder);
    wait_until(|| folder.read("stderr").contains("Waiting for a command"));
    folder.write("go", "");
    second.finish().ok();
    assert_eq!(folder.read("ran"), "start\nend\nstart\nend\n");
}

#[test]
fn the_summary_of_an_interrupted_run_gives_only_advice_that_can_help() {
    let folder = project("resources: {}", "command", &[&["true"], &["touch ready; sleep 100"], &["true"]]);
    let exec = Background::start(&folder);
    wait_until(|| folder.path("ready").exists());
    exec.signal("TERM");
    let summary = crate::support::words(&exec.finish().stdout);
    assert!(summary.contains("The same `formic exec` command runs only those."), "{summary}");
    for words in ["retries", "replications", "The gap"] {
        assert!(!summary.contains(words), "{summary}");
    }
}
