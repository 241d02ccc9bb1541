//! What users write in the experiment file.

use std::path::Path;

use formic_inputs::{ResourcesSpec, WorkloadSpec};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_bad_workload_is_refused_at_its_key() {
    for (fields, key, part) in [
        (json!({"work_m": 1}), "work_m", "did you mean `work_mi`?"),
        (json!({"type": "synthetik"}), "type", "did you mean `synthetic`?"),
        (json!({"count": 1_000_000_000_000_u64}), "count", "from 1 to 5e7"),
        (json!({"count": 2.5}), "count", "whole number"),
        (json!({"work_mi": -1}), "work_mi", "from 0 to 1e15"),
        (json!({"work_mi": "fast"}), "work_mi", "the text `fast`"),
        (json!({"work_mi": [1, 2]}), "work_mi", "{choice: [...]}"),
        (json!({"work_mi": {"unifrom": [1, 2]}}), "work_mi.unifrom", "did you mean `uniform`?"),
        (json!({"work_mi": {"uniform": [-1, 2]}}), "work_mi.uniform.0", "`work_mi` must be"),
        (json!({"work_mi": {"uniform": [3, 2]}}), "work_mi.uniform", "backwards"),
        (json!({"work_mi": {"choice": []}}), "work_mi.choice", "at least 1"),
        (json!({"work_mi": {"normal": [-100, 1]}}), "work_mi.normal", "under 1%"),
        (json!({"work_mi": {"normal": [-1, 0]}}), "work_mi.normal", "under 1%"),
        (json!({"work_mi": {"normal": [5, -1]}}), "work_mi.normal.1", "`sd` must be"),
        (json!({"work_mi": {"lognormal": [5000, 1]}}), "work_mi.lognormal", "logarithm"),
        (json!({"cores": {"uniform": [1, 2.5]}}), "cores.uniform.1", "whole number"),
        (json!({"count": 1000, "interarrival_s": 1e14}), "interarrival_s", "from 0 to 1e12"),
        (json!({"class": {"zipf": [0, 1]}}), "class.zipf.0", "from 1 to"),
    ] {
        assert_eq!(refused(synthetic(fields), part).key.join("."), format!("workload.{key}"));
    }
    refused(synthetic(json!({"work_mi": null})), "lacks `work_mi`");
}

#[test]
fn bad_resources_are_refused_at_their_key() {
    for (entry, key, part) in [
        (json!({"mips": -5}), "mips", "but is -5"),
        (json!({"core": 2}), "core", "did you mean `cores`?"),
        (json!({"count": 1e12}), "count", "from 0 to 1000000"),
        (json!({"mtbf_s": 5}), "mtbf_s", "needs `mttr_s`"),
        (json!({"outages": [[5, 2]]}), "outages.0", "end after they begin"),
        (json!({"outages": [1, 2]}), "outages.0", "[[from_s, to_s], ...]"),
        (json!({"join_s": 5, "leave_s": 5}), "leave_s", "after `join_s`"),
        (
            json!({"join_s": {"uniform": [0, 100]}, "leave_s": {"uniform": [99, 500]}}),
            "leave_s",
            "as late as 100",
        ),
        (json!({"id": "lab", "count": 3}), "id", "duplicate resource id `lab-2`"),
        (json!({"file": "more.csv", "cores": 2}), "cores", "beside `file`"),
        (json!({"file": "absent.csv"}), "file", "no such file"),
    ] {
        let error = refused(resources(json!([{"id": "lab-2"}, entry])), part);
        assert_eq!(error.key.join("."), format!("resources.1.{key}"));
    }
    refused(resources(json!([{"count": 600_000}, {"count": 600_000}])), "at most 1000000 resources");
    refused(resources(json!({"count": 0})), "no resources");
    refused(resources(Value::Null), "`resources` is missing");
}

#[test]
fn a_spec_is_written_with_its_defaults_and_reads_back_the_same() {
    let workloads = [
        json!({"type": "synthetic", "count": 3, "work_mi": {"weibull": [2, 9]}, "user": {"zipf": [5, 1.1]},
               "class": {"cycle": 4}, "key": {"choice": ["a", 7]}, "id": "job"}),
        json!({"type": "csv", "path": "t.csv", "decimal": "comma"}),
        json!({"type": "etc", "path": "m"}),
        json!({"type": "SWF", "path": "log", "first": 5}),
        json!({"type": "batsim", "path": "log", "from_s": 1, "to_s": 9, "window_s": 2, "resample": "Weeks",
               "estimate_factor": 2, "deadline_factor": {"uniform": [1, 3]}}),
        json!({"type": "sacct", "path": "log", "columns": ["JobID"], "timezone": "Asia/Tokyo"}),
    ];
    for value in &workloads {
        let spec = WorkloadSpec::from_value(value).unwrap();
        assert_eq!(WorkloadSpec::from_value(&json!(spec)).unwrap(), spec);
    }
    let written = |index: usize| json!(WorkloadSpec::from_value(&workloads[index]).unwrap());
    assert_eq!(written(3), json!({"type": "swf", "path": "log", "first": 5, "arrival_scale": 1.0}));
    assert_eq!((&written(0)["cores"], &written(3)["arrival_scale"]), (&json!(1.0), &json!(1.0)));

    let spec = ResourcesSpec::from_value(
        &json!([{"id": 7, "launcher": ["ssh", "a"]}, {"file": "g.xml", "wake_s": 5}]),
    )
    .unwrap();
    assert_eq!(ResourcesSpec::from_value(&json!(spec)).unwrap(), spec);
    assert_eq!((&json!(spec)[0]["mips"], &json!(spec)[0]["class"]), (&json!(1000.0), &json!("compute")));
}

#[test]
fn the_schema_describes_every_key_that_a_spec_is_written_with() {
    let schema = schemars::schema_for!(WorkloadSpec).to_value();
    for kind in schema["oneOf"].as_array().unwrap() {
        let name = &kind["properties"]["type"]["const"];
        let is_generated = name == "synthetic" || name == "layered";
        let value =
            merged(if is_generated { one_task() } else { json!({"path": "x"}) }, json!({"type": name}));
        let mut more = json!({"estimate_factor": 1, "deadline_factor": 1});
        if name == "csv" || name == "etc" {
            more = merged(more, json!({"edges": "x", "decimal": "comma"}));
        }
        if !is_generated && name != "etc" && name != "workflow" {
            more = merged(more, json!({"from_s": 0, "to_s": 1, "window_s": 1, "resample": "weeks"}));
        }
        let written = json!(WorkloadSpec::from_value(&merged(value, more)).unwrap());
        for key in written.as_object().unwrap().keys().filter(|&key| key != "type") {
            assert!(kind["properties"][key]["description"].is_string(), "{name} {key}");
        }
        assert_eq!(kind["additionalProperties"], false);
    }
}

#[test]
fn a_missing_file_gets_its_neighbours_name() {
    let result = load_beside("tasks.csv", "", &json!({"type": "csv", "path": "task.csv"}), &json!({}));
    assert_eq!(refused(result, "did you mean `tasks.csv`?").key, ["workload", "path"]);
    refused(load_in(Path::new("."), &json!({"type": "csv", "path": "."}), &json!({})), "cannot be read");
}

#[test]
fn a_file_is_hashed_whole_as_stored() {
    let log = "1 0 0 5 1 -1 -1 1 9 -1 1 1 1 1 1 1 1 1\n".repeat(20_000);
    for content in [log.clone().into_bytes(), gzip(&log)] {
        let inputs = workload_with("swf", &content, json!({"first": 1})).unwrap();
        let hashes: Vec<_> = inputs.files().map(|file| (file.name.as_str(), file.blake3.clone())).collect();
        assert_eq!(hashes, [("input", blake3::hash(&content).to_string())]);
    }
}
