//! What is said of real runs: warnings with their causes, and the same conclusions in the files.

use crate::support::{Folder, words};

/// Runs an experiment into `out`, and gives the table with each run of white space as one space.
fn run(yaml: &str) -> (Folder, String) {
    let folder = Folder::new();
    let table = words(&folder.write("e.yaml", yaml).formic(&["run", "e.yaml", "--out", "out"]).ok());
    (folder, table)
}

/// The cells of the first line of a file that starts with `start`.
#[track_caller]
fn row(folder: &Folder, file: &str, start: &str) -> Vec<String> {
    let text = folder.read(file);
    let line = text.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("{text}"));
    line.split(',').map(str::to_owned).collect()
}

/// Dealt in turn and never retried, every second task is lost on the resource that fails them all.
const LOSSY: &str = "
resources: [{}, {task_failure_probability: 1}]
workload: {type: synthetic, count: 10, work_mi: 1000}
";

#[test]
fn every_format_and_verb_warns_of_lost_tasks() {
    let pipelines = "pipelines: {once: {allocation: round-robin, scheduler: {retries: 0}}, \
                     again: {allocation: round-robin}}";
    let (folder, _) = run(&format!("{LOSSY}{pipelines}"));
    folder.formic(&["run", "e.yaml", "--out", "part", "--shard", "0/1"]).ok();
    let warning = "ran out of retries: once lost 5 of 10 (50.0%). Raise scheduler.retries";
    for verb in
        [&["run", "e.yaml", "--out", "out"][..], &["report", "out"], &["merge", "part", "--out", "all"]]
    {
        for format in ["table", "csv", "json", "markdown", "latex"] {
            let output = folder.formic(&[verb, &["--format", format]].concat());
            assert_eq!(output.stderr.contains(warning), format != "table", "{verb:?} {format}: {output:?}");
            match (format, output.ok()) {
                ("csv", text) => assert_eq!(text, folder.read("out/summary.csv")),
                ("json", text) => {
                    let rows: serde_json::Value = serde_json::from_str(&text).unwrap();
                    assert!(rows[0]["ranked"] == false && rows[0]["lost_share"] == 0.5);
                }
                (_, text) => assert!(words(&text.replace('\\', "")).contains(warning), "{text}"),
            }
        }
    }
    assert!(folder.read("out/report.html").contains(warning));
    assert_eq!(row(&folder, "out/summary.csv", "default,once,makespan_s")[8..], ["false", "0.5"]);
    assert_eq!(row(&folder, "out/summary.csv", "default,again,makespan_s")[8..], ["true", "0"]);
    assert_eq!(row(&folder, "out/comparisons.csv", "default,makespan_s")[9..], ["false", "true", "0.5", "0"]);
}

#[test]
fn each_loss_gets_its_own_cause_and_no_other() {
    let workload = "workload: {type: synthetic, count: 4, interarrival_s: 10, work_mi: 1000";
    let short_search =
        "pipelines: {p: {discovery: {type: flooding, ttl: 1, degree: 2}, scheduler: {retries: 0}}}";
    for (yaml, warning) in [
        (
            format!("resources: {{task_failure_probability: 1}}\n{workload}}}"),
            "(100%). Make attempts fail less often",
        ),
        (format!("resources: {{leave_s: 15}}\n{workload}}}"), "left for good: default lost 2 of 4 (50.0%)."),
        (format!("resources: {{}}\n{workload}, cores: 2}}"), "size or nodes: default lost 4 of 4 (100%)."),
        (
            format!("resources: [{{count: 500}}, {{class: gpu}}]\n{workload}, class: gpu}}\n{short_search}"),
            "never reached a match that was up: p lost",
        ),
    ] {
        let (_, table) = run(&yaml);
        assert!(table.contains(warning) && table.matches("Warning:").count() == 1, "{table}");
    }
}

#[test]
fn the_variants_of_a_lone_pipeline_are_ranked_and_tested_in_the_files_too() {
    let (folder, table) = run("
replications: 6
resources: [{mips: 300}, {mips: 3000}]
workload: {type: synthetic, count: 40, work_mi: {exponential: 5000}}
sweep: {Pipelines.default.allocation: [round-robin, mct]}");
    assert!(table.contains("mct has the best mean. Significantly worse: round-robin"), "{table}");
    let test =
        row(&folder, "out/comparisons.csv", "Pipelines.default.allocation=*,makespan_s,round-robin,mct,");
    assert!(test[4].parse::<f64>().unwrap() > 0.0 && test[8].parse::<f64>().unwrap() < 0.05, "{test:?}");
    assert!(folder.read("out/report.html").contains("Every pair of variants"));

    // As in a folder from a release that did not write these tests.
    let comparisons = folder.read("out/comparisons.csv");
    folder.write("out/comparisons.csv", "scenario,metric,a,b\n").formic(&["report", "out"]).ok();
    assert_eq!(folder.read("out/comparisons.csv"), comparisons);

    let (folder, table) = run(&format!(
        "{LOSSY}pipelines: {{p: {{allocation: round-robin}}}}\nsweep: {{scheduler.retries: [0, 50]}}"
    ));
    assert!(table.contains("Retries = 0 completes fewer tasks"), "{table}");
    assert_eq!(
        row(&folder, "out/summary.csv", "scheduler.retries=0,p,makespan_s")[8..],
        ["false", "0.5", "0"]
    );
}

#[test]
fn queues_that_had_nothing_to_order_are_said_to() {
    let experiment = |gap_s: f64, more: &str| {
        let workload = format!(
            "{{type: synthetic, count: 60, interarrival_s: {gap_s}, work_mi: {{uniform: [1000, 9000]}}}}"
        );
        run(&format!("resources: {{}}\nworkload: {workload}\n{more}")).1
    };
    let queues = "pipelines: {a: {queue: fifo}, b: {queue: shortest-first}}\n";
    for layout in [queues, "sweep: {pipelines.*.queue: [fifo, shortest-first]}"] {
        let table = experiment(1.0, layout);
        assert!(
            table.contains("hardly ever held two tasks") && table.contains("set scheduler.backlog: 1"),
            "{table}"
        );
    }
    let light = experiment(10.0, queues);
    assert!(light.contains("raise the load") && !light.contains("backlog"), "{light}");
    for quiet in [&format!("{queues}scheduler: {{backlog: 1}}"), "pipelines: {a: {}, b: {allocation: mct}}"] {
        assert!(!experiment(1.0, quiet).contains("Warning"));
    }
}

#[test]
fn identical_schedules_get_no_guessed_cause() {
    let (_, table) = run("
resources: {count: 3}
workload: {type: synthetic, count: 30, interarrival_s: 0.5, work_mi: {exponential: 4000}}
pipelines: {a: {allocation: olb}, b: {allocation: mct}}");
    assert!(table.contains("a and b made identical schedules. The gap is"), "{table}");
}

#[test]
fn a_warm_up_that_leaves_out_every_task_is_the_reason_for_the_dashes() {
    let base = "resources: {}\nworkload: {type: synthetic, count: 5, interarrival_s: 10, work_mi: 1000}\n";
    let (_, table) = run(&format!("{base}warmup_s: 41"));
    assert!(table.contains("none was submitted at or after warmup_s (41)"), "{table}");
    assert!(!run(&format!("{base}warmup_s: 40")).1.contains("Warning"));
    let (_, table) = run(&format!("{base}sweep: {{warmup_s: [0, 40, 41]}}"));
    assert!(
        table.contains("every completed task of default in 1 of 3 scenarios (Warm-up = 41 s)"),
        "{table}"
    );
}

#[test]
fn queues_are_judged_by_where_tasks_wait() {
    let table = |tasks: String, more: &str| {
        let yaml = "resources: {}\nworkload: {type: csv, path: t.csv}\n\
                    pipelines: {a: {queue: fifo}, b: {queue: shortest-first}}\n";
        let folder = Folder::new();
        folder.write("t.csv", format!("submit_s,work_mi\n{tasks}")).write("e.yaml", format!("{yaml}{more}"));
        words(&folder.formic(&["run", "e.yaml"]).ok())
    };
    // Three at a time, and twice what the resource can do: they pile up there, out of the queue's reach.
    let threes = || (0..100).map(|i| format!("{0},18000\n{0},1000\n{0},1000\n", i * 10)).collect();
    let text = table(threes(), "");
    assert!(text.contains("held few of the waiting tasks (mean_round_size is at most 3.00)"), "{text}");
    assert!(text.contains("set scheduler.backlog: 1"), "{text}");
    assert!(!table(threes(), "scheduler: {backlog: 1}").contains("Warning"));
    // All in one round, which the queue orders whole.
    assert!(!table((1..100).map(|i| format!("0,{i}000\n")).collect(), "").contains("Warning"));
}

#[test]
fn queues_before_shared_cores_get_a_remedy_that_works() {
    let yaml = "
resources: {}
workload: {type: synthetic, count: 50, interarrival_s: 0.1, work_mi: {exponential: 5000}}
pipelines: {a: {queue: fifo, dispatcher: time-shared}, b: {queue: shortest-first, dispatcher: time-shared}}
";
    assert!(run(yaml).1.contains("gather in it, set scheduler.interval_s"));
    assert!(!run(&format!("{yaml}scheduler: {{interval_s: 1}}")).1.contains("Warning"));
}

#[test]
fn pipelines_that_lose_alike_are_said_to_lose_that_many_each() {
    let once = "{allocation: round-robin, scheduler: {retries: 0}}";
    let (_, table) =
        run(&format!("{LOSSY}pipelines: {{a: {once}, b: {once}, c: {{allocation: round-robin}}}}"));
    assert!(table.contains("a and b each lost 5 of 10"), "{table}");
}

#[test]
fn a_folder_without_recorded_warnings_still_warns_of_a_misleading_name() {
    let (folder, _) = run(&format!("{LOSSY}pipelines: {{olb: {{queue: fifo}}}}"));
    let warning = "the allocation of the pipeline `olb` is `ant-colony`";
    assert_eq!(folder.formic(&["report", "out"]).stderr.matches(warning).count(), 1);

    let mut manifest: serde_json::Value = serde_json::from_str(&folder.read("out/manifest.json")).unwrap();
    manifest.as_object_mut().unwrap().remove("warnings").unwrap();
    folder.write("out/manifest.json", manifest.to_string());
    assert!(folder.formic(&["report", "out"]).stderr.contains(warning));
    assert!(folder.read("out/report.html").contains(warning));
}

#[cfg(unix)]
#[test]
fn a_read_only_folder_gives_its_summary() {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    let (folder, _) = run(LOSSY);
    let root = folder.path("");
    let chmod =
        |mode| assert!(Command::new("chmod").args(["-R", mode]).arg(&root).status().unwrap().success());
    // Permissions do not bind the superuser, and another user may be unable to reach the build folder.
    assert!(
        Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_formic-under-test"))
            .arg(&root)
            .status()
            .unwrap()
            .success()
    );
    let mut report = Command::new(root.join("formic-under-test"));
    if root.metadata().unwrap().uid() == 0 {
        report.uid(65534);
    }
    chmod("a=rX");
    let output = report.args(["report", "out", "--format", "csv"]).current_dir(&root).output().unwrap();
    chmod("u+w");
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stderr).contains("is read-only"),
        "{output:?}"
    );
    assert_eq!(output.stdout, folder.read("out/summary.csv").as_bytes());
}
