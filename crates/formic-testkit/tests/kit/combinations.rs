//! The auditor over random platforms, workloads and faults, for every combination of shipped components.

use formic_core::Kind;
use formic_core::registry::catalogue;
use formic_testkit::Check;

/// As YAML. A search is cut short, since there are hundreds of combinations.
fn shipped(kind: Kind) -> Vec<String> {
    let entries = catalogue().unwrap().into_iter();
    let entries = entries.filter(|entry| entry.kind == kind && entry.module.starts_with("formic_"));
    let yaml = |name| match name {
        "makespan-search" | "workflow-search" => format!("{kind}: {{type: {name}, effort: 0.01}}"),
        "genetic" | "particle-swarm" => format!("{kind}: {{type: {name}, evaluations: 300}}"),
        _ => format!("{kind}: {name}"),
    };
    entries.map(|entry| yaml(entry.name)).collect()
}

#[test]
fn every_combination_keeps_the_contract() {
    let pipelines = Kind::ALL.into_iter().fold(vec![String::new()], |pipelines, kind| {
        let components = shipped(kind);
        pipelines.iter().flat_map(|rest| components.iter().map(move |one| format!("{rest}{one}\n"))).collect()
    });
    assert!(pipelines.len() >= 5 * 4 * 12 * 2, "the bundle is not linked");
    for (seed, pipeline) in (0..).zip(&pipelines) {
        if let Err(failure) = Check::new(&**pipeline).seed(seed).cases(3).without_huge_rounds().run() {
            // A planner and shared cores are the one pair that is refused.
            assert!(failure.cause.contains("`time-shared` cannot keep the order"), "{failure}");
        }
    }
}
