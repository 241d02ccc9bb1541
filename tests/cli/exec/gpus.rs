//! Memory and GPUs as slots, and the devices that a command is told of.

use super::*;

const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";
const TELL: &str =
    "echo \"${CUDA_VISIBLE_DEVICES-unset}|${FORMIC_GPUS-unset}|${FORMIC_NODES-unset}\" > $FORMIC_TASK";

fn exec(folder: &Folder, inherited: Option<&str>) -> Output {
    Output::of(folder.command(&EXEC).env_remove(VARIABLE).envs(inherited.map(|list| (VARIABLE, list))))
}

fn told<const N: usize>(folder: &Folder, tasks: [&str; N]) -> [String; N] {
    tasks.map(|task| folder.read(task).trim_end().to_owned())
}

#[test]
fn commands_that_run_together_have_different_gpus_and_later_ones_those_that_came_free() {
    let held = format!("{TELL}; {}", until_exists("d"));
    let tasks: [&[&str]; 5] = [
        &["a", "1", "left", &held],
        &["b", "2", "left", TELL],
        &["c", "1", "right", &held],
        &["d", "2", "left", TELL],
        &["e", "0", "right", TELL],
    ];
    let resources = "resources: [{id: left, cores: 4, gpus: 3}, {id: right, cores: 2, gpus: 1}]";
    for (inherited, expected) in [
        (None, ["0|0|unset", "1,2|1,2|unset", "3|0|unset", "1,2|1,2|unset", "||unset"]),
        (
            Some("7, 4,4,GPU-ab,2,0"),
            ["7|0|unset", "4,GPU-ab|1,2|unset", "2|0|unset", "4,GPU-ab|1,2|unset", "||unset"],
        ),
    ] {
        let folder = project(resources, "id,gpus,resource,command", &tasks);
        exec(&folder, inherited).ok();
        assert_eq!(told(&folder, ["a", "b", "c", "d", "e"]), expected);
    }
}

#[test]
fn a_task_has_the_gpus_of_its_own_nodes() {
    let held = format!("{TELL}; {}", until_exists("c"));
    let tasks: [&[&str]; 3] = [
        &["a", "2", "2", "2", "", &held],
        &["b", "1", "", "0", "true", &held],
        &["c", "1", "", "1", "", TELL],
    ];
    let folder =
        project("resources: {nodes: 3, cores: 2, gpus: 2}", "id,cores,nodes,gpus,exclusive,command", &tasks);
    exec(&folder, None).ok();
    assert_eq!(told(&folder, ["a", "b", "c"]), ["0,2|0,2|0-1", "4,5|4,5|2", "1|1|0"]);
}

#[test]
fn without_declared_gpus_the_environment_is_left_alone() {
    for (inherited, expected) in [(None, "unset|unset|unset"), (Some("3,1"), "3,1|unset|unset")] {
        let folder = project("resources: {}", "id,command", &[&["a", TELL]]);
        exec(&folder, inherited).ok();
        assert_eq!(told(&folder, ["a"]), [expected]);
    }
}

#[test]
fn what_cannot_be_real_is_refused_before_anything_runs() {
    for (resources, inherited, part) in [
        ("{gpus: 2}", Some("5"), "add up to 2, but CUDA_VISIBLE_DEVICES gives formic 1"),
        ("{gpus: 1}", Some(""), "gives formic 0"),
        ("{gpus: 2}", Some("0,-1,1"), "gives formic 1"),
        ("{gpus: 1000000000}", None, "at most 10000"),
        ("{id: pool, sleep_after_s: 60}", None, "`pool` has `sleep_after_s`"),
    ] {
        let folder = project(&format!("resources: {resources}"), "id,command", &[&["a", TELL]]);
        exec(&folder, inherited).refused(&[part]);
        assert!(!folder.path("a").exists() && !folder.path(OUT).exists());
    }
}

#[test]
fn memory_is_a_slot_and_the_replay_keeps_every_need() {
    let alone = "mkdir busy && sleep 0.1 && rmdir busy";
    let tasks: [&[&str]; 2] =
        [&["a", "60", "1", "1", "false", "r", alone], &["b", "60", "0", "", "false", "", alone]];
    let resources = "resources: {id: r, cores: 4, memory_mb: 100, gpus: 1, idle_w: 5, busy_w: 9, wake_s: 2}";
    let folder = project(resources, "id,memory_mb,gpus,nodes,exclusive,resource,command", &tasks);
    exec(&folder, None).ok();
    let kept = rows(&result_file(&folder, "workload.csv"));
    for name in ["memory_mb", "gpus", "nodes", "exclusive", "resource"] {
        assert!(kept.iter().map(|row| &row[name]).eq(folder.rows("tasks.csv").iter().map(|row| &row[name])));
    }
    let resource = &rows(&result_file(&folder, "resources.csv"))[0];
    let fields = ["nodes", "memory_mb", "gpus", "idle_w", "busy_w", "wake_s"];
    assert_eq!(fields.map(|name| resource[name].as_str()), ["1", "100", "1", "5", "9", "2"]);
    folder.formic(&["run", &format!("{OUT}/replay.yaml"), "--out", "replay", "--audit"]).ok();
    assert!(folder.rows("replay/runs.csv")[0]["max_wait_s"].parse::<f64>().unwrap() >= 0.1);
}
