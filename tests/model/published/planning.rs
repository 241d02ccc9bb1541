//! The planners on recorded workflows, with 16 related and 8 unrelated machines.

use formic::engine::Metric::Makespan;

use super::{Row, load, rows};
use crate::support::*;

fn workflow(row: &Row, network: &str) -> Case {
    let name = &row["instance"];
    let machines = if name.ends_with("-related") { 16 } else { 8 };
    let workload = format!("{{type: etc, path: planning/{name}.matrix, edges: planning/{name}.edges.csv}}");
    load(&format!("{network}\nresources: {{count: {machines}, bandwidth_mbps: 8}}\nworkload: {workload}"))
        .unwrap()
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn the_list_rules_match_the_reference() {
    for row in rows("planning/reference.csv") {
        let case = workflow(&row, "network: {type: ideal}");
        for rule in ["heft", "cpop", "peft"] {
            let [makespan] = figures(&case.clone().with(rule).run(), [Makespan]);
            let expected: f64 = row[rule].parse().unwrap();
            assert!((makespan - expected).abs() <= 1e-6, "{rule} on {}: {makespan}", row["instance"]);
        }
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn a_tenth_of_the_default_effort_comes_near_the_makespans_of_a_full_search() {
    for (kind, most) in [("-related", 0.91), ("-unrelated", 0.85)] {
        let rows = rows("planning/reference.csv").into_iter().filter(|row| row["instance"].ends_with(kind));
        let shares = Vec::from_iter(rows.map(|row| {
            let run = workflow(&row, "network: {type: ideal}").searching(0.1).run();
            figures(&run, [Makespan])[0] / row["heft"].parse::<f64>().unwrap()
        }));
        assert_eq!(shares.len(), 12);
        let mean = shares.iter().product::<f64>().powf(1.0 / 12.0);
        assert!(mean <= most, "{kind}: {mean}");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn on_shared_links_heft_matches_the_reference_and_the_search_takes_far_less() {
    for (kind, most) in [("-related", 0.38), ("-unrelated", 0.34)] {
        let rows = rows("planning/reference.csv").into_iter().filter(|row| row["instance"].ends_with(kind));
        let shares = Vec::from_iter(rows.map(|row| {
            let case = workflow(&row, "network: {type: max-min}");
            let [heft_s] = figures(&case.clone().with("heft").run(), [Makespan]);
            let expected: f64 = row["heft_max_min"].parse().unwrap();
            assert!((heft_s - expected).abs() <= 1e-6, "{}: {heft_s}", row["instance"]);
            figures(&case.searching(1.0).run(), [Makespan])[0] / heft_s
        }));
        assert_eq!(shares.len(), 12);
        let mean = shares.iter().product::<f64>().powf(1.0 / 12.0);
        assert!(mean <= most, "{kind}: {mean}");
    }
}
