//! `--perfetto`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::run::{project, run_into};
use crate::support::Folder;

fn events(folder: &Folder, run: &str) -> Vec<Value> {
    let mut file: Value = serde_json::from_str(&folder.read(&format!("out/timeline/{run}.json"))).unwrap();
    serde_json::from_value(file["traceEvents"].take()).unwrap()
}

/// These fields of each event of the given phase.
fn fields(events: &[Value], phase: &str, pointers: &[&str]) -> Value {
    let of = |event: &Value| Value::from_iter(pointers.iter().map(|pointer| json!(event.pointer(pointer))));
    events.iter().filter(|event| event["ph"] == phase).map(of).collect()
}

#[test]
fn a_schedule_worked_by_hand_has_its_attempts_transfers_and_outage_at_any_time() {
    for t in [0_i64, 1_700_000_000] {
        // The link carries 1 MB a second. The outage finds `a` running and `b` on the link.
        let folder = Folder::new();
        folder.write(
            "t.csv",
            format!("id,submit_s,work_mi,input_mb,user\na\"é,{t},4000,1,ann\nb,{t},1500,3,\n"),
        );
        let (from, to) = (t + 2, t + 10);
        let experiment = format!(
            "resources: {{id: hub, cores: 2, bandwidth_mbps: 8, outages: [[{from}, {to}]]}}\n\
            workload: {{type: csv, path: t.csv}}\npipelines: {{p: {{allocation: mct, discovery: central}}}}"
        );
        folder.write("e.yaml", experiment).formic(&run_into("out", &["--perfetto"])).ok();
        let (events, at) = (events(&folder, "s0-p-r0"), |time_s: i64| (t + time_s) * 1_000_000);

        let pointers =
            ["/name", "/ts", "/dur", "/tid", "/args/attempt", "/args/outcome", "/args/wait_s", "/args/user"];
        let attempts = json!([
            ["a\"é", at(1), 1_000_000, 2, 1, "resource down", 1.0, "ann"],
            ["a\"é", at(11), 4_000_000, 2, 2, "completed", 11.0, "ann"],
            ["b", at(14), 1_500_000, 3, 2, "completed", 14.0, null],
            ["b", at(1), 1_000_000, 4, 1, "resource down", null, null],
        ]);
        assert_eq!(fields(&events, "X", &pointers), attempts);
        assert_eq!(fields(&events, "i", &["/ts"]), json!([[at(2)]]));
        let spans = |times: [i64; 5]| {
            let names = ["transfer", "transfer", "transfer", "transfer", "outage"];
            Value::from_iter(names.into_iter().zip(times).map(|(name, time_s)| json!([name, at(time_s)])))
        };
        assert_eq!(fields(&events, "b", &["/name", "/ts"]), spans([0, 1, 10, 11, 2]));
        assert_eq!(fields(&events, "e", &["/name", "/ts"]), spans([1, 2, 11, 14, 10]));
        assert_eq!(fields(&events, "b", &["/id2"]), fields(&events, "e", &["/id2"]));
        assert_eq!(
            fields(&events, "M", &["/tid", "/args/name"]),
            json!([[2, "lane"], [3, "lane"], [4, "cut off before running"], [1, "hub"]])
        );
    }
}

#[test]
fn times_beyond_any_clock_lose_no_event() {
    let folder = Folder::new();
    let experiment = "resources: {mips: 1e-9, actual_speed: 1e-9}\n\
        workload: {type: synthetic, count: 3, work_mi: 1e15}";
    folder.write("e.yaml", experiment).formic(&run_into("out", &["--perfetto"])).ok();
    assert_eq!(fields(&events(&folder, "s0-default-r0"), "X", &["/args/attempt"]), json!([[1], [1], [1]]));
}

#[test]
fn each_attempt_is_one_complete_event_and_none_overlap_on_a_thread() {
    let folder = project();
    let experiment =
        folder.read("e.yaml").replace("cores: 2,", "cores: 2, mtbf_s: 30, mttr_s: 3, bandwidth_mbps: 20,");
    let experiment = experiment.replace("count: 20,", "count: 20, input_mb: {exponential: 2},");
    folder.write(
        "e.yaml",
        experiment.replace("allocation: random", "allocation: random, dispatcher: time-shared"),
    );
    folder.formic(&run_into("out", &[])).ok();
    let without = folder.read("out/journal.jsonl");
    folder.formic(&run_into("out", &["--perfetto", "--tasks"])).ok();
    assert_eq!(folder.read("out/journal.jsonl"), without);

    for run in folder.rows("out/runs.csv") {
        let (mut attempts, mut threads) = (BTreeMap::new(), BTreeMap::new());
        let events = events(&folder, &run["run"]);
        for event in events.iter().filter(|event| event["ph"] == "X") {
            let [pid, tid, ts, dur] = ["pid", "tid", "ts", "dur"].map(|key| event[key].as_u64().unwrap());
            let (process, free) = threads.insert(tid, (pid, ts + dur)).unwrap_or((pid, 0));
            assert!(process == pid && free <= ts, "{event}");
            *attempts.entry(event["name"].as_str().unwrap()).or_insert(0) += 1;
        }
        for task in folder.rows(&format!("out/tasks/{}.csv", run["run"])) {
            assert_eq!(attempts[task["task"].as_str()].to_string(), task["attempts"]);
        }
    }
}

#[test]
fn exec_writes_one_and_keeps_it_up_to_date() {
    let folder = Folder::new();
    folder
        .write("e.yaml", "resources: {id: here}\nworkload: {type: csv, path: tasks.csv}\npipelines: {p: {}}");
    folder.write("tasks.csv", "id,work_mi,command\nearly,1,true\n");
    folder.formic(&["exec", "e.yaml", "--out", "out", "--perfetto"]).ok();
    assert!(folder.read("out/timeline/s0-p-r0.json").contains("early"));
    folder.write("tasks.csv", "id,work_mi,command\nearly,1,true\nlater,1,true\n");
    folder.formic(&["exec", "e.yaml", "--out", "out"]).ok();
    assert!(folder.read("out/timeline/s0-p-r0.json").contains("later"));
}
