//! Flows on SimGrid's own platforms, against its finish times under plain max-min sharing.

use std::fs;

use formic_tests::data;

use super::{load, rows};
use crate::support::*;

#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn flows_end_when_they_do_in_simgrid() {
    let files = fs::read_dir(data("networks")).unwrap().map(|file| file.unwrap().file_name());
    let names =
        Vec::from_iter(files.filter_map(|file| Some(file.to_str()?.strip_suffix(".flows.csv")?.to_owned())));
    assert!(names.len() >= 9, "{names:?}");
    for name in names {
        // Each flow is an edge between two tasks without work.
        let flows = rows(&format!("networks/{name}.flows.csv"));
        let (mut tasks, mut edges) =
            ("id,submit_s,work_mi,resource\n".to_owned(), "from,to,data_mb\n".to_owned());
        for (number, flow) in flows.iter().enumerate() {
            let [start_s, from, to, bytes] =
                ["start_s", "source", "destination", "bytes"].map(|key| &flow[key]);
            tasks += &format!("send-{number},{start_s},0,{from}\nget-{number},{start_s},0,{to}\n");
            edges += &format!("send-{number},get-{number},{bytes}e-6\n");
        }
        let folder = tempfile::TempDir::new().unwrap();
        let [tasks, edges] = [("tasks.csv", tasks), ("edges.csv", edges)].map(|(name, text)| {
            fs::write(folder.path().join(name), text).unwrap();
            folder.path().join(name)
        });
        let case = load(&format!(
            "resources: {{file: networks/{name}.xml, split: true}}\nnetwork: {{type: max-min}}\n\
             workload: {{type: csv, path: {tasks:?}, edges: {edges:?}}}"
        ));
        let case = case.unwrap().with("round-robin");
        for dispatcher in ["space-shared", "time-shared"] {
            let finishes = finishes(&case.clone().with(dispatcher).run());
            assert_eq!(finishes.len(), 2 * flows.len());
            for (task, finish_s) in case.instance.tasks().zip(finishes) {
                let id = case.instance.workload().name(task);
                let Some(number) = id.strip_prefix("get-") else { continue };
                let expected_s: f64 = flows[number.parse::<usize>().unwrap()]["finish_s"].parse().unwrap();
                assert!(
                    (finish_s - expected_s).abs() <= 1e-6,
                    "{name}, {dispatcher}, {id}: {finish_s}, not {expected_s}"
                );
            }
        }
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn a_topology_without_routes_is_refused_only_where_they_are_needed() {
    for (name, cause) in [("cluster_fat_tree", "fat tree"), ("cluster_torus", "torus")] {
        let inputs = format!(
            "resources: {{file: networks/{name}.xml, split: true}}\nworkload: {{type: synthetic, count: 1, work_mi: 1}}"
        );
        assert!(load(&inputs).is_ok());
        assert!(
            load(&format!("{inputs}\nnetwork: {{type: ideal}}")).is_err_and(|error| error.contains(cause))
        );
    }
}
