//! Results of extreme shapes still give a readable table and a small page.

use formic_core::host::{Line, Series};
use formic_experiment::analysis::{Results, SavedDigest};
use formic_report::digest::RunDigest;
use formic_report::{Format, files, summary};
use serde_json::json;

use crate::support::{add_scenario, assert_says, results, words};

fn assert_fits(results: &Results) -> String {
    let table = summary(results, Format::Table);
    assert!(table.lines().all(|line| line.chars().count() <= 100), "{table}");
    let mut files = files(results);
    for (path, svg) in files.iter().filter(|(path, _)| path.ends_with(".svg")) {
        roxmltree::Document::parse(svg).unwrap_or_else(|error| panic!("{path}: {error}"));
        assert_eq!(files.iter().filter(|(other, _)| other == path).count(), 1, "{path}");
    }
    let (_, page) = files.swap_remove(0);
    assert!(page.len() < 5_000_000, "{}", page.len());
    page
}

#[test]
fn nothing_at_all() {
    for results in [Results::default(), results(&[("a", &[]), ("b", &[])])] {
        assert_fits(&results);
        assert_says(&words(&results), &["No run has a result."]);
    }
}

#[test]
fn figures_from_tiny_to_huge_under_long_names() {
    let long = "a very long name ".repeat(20);
    assert_fits(&results(&[
        (&long, &[0.0, 0.0]),
        (&"x".repeat(300), &[1e-300, 2e-300]),
        ("c", &[1e30, 3e30]),
    ]));
}

#[test]
fn a_thousand_scenarios_of_many_pipelines() {
    let names: Vec<_> = (0..15).map(|index| format!("pipeline-{index}")).collect();
    let swept_paths = ["workload.count", "scheduler.batch", "workload.path"].map(String::from).into();
    let mut results = Results { swept_paths, ..Results::default() };
    for scenario in 0..1000 {
        let makespans: Vec<_> = (0..15).map(|index| [f64::from(60 + scenario + index), 70.0]).collect();
        let pipelines: Vec<_> =
            names.iter().zip(&makespans).map(|(name, values)| (&name[..], &values[..])).collect();
        let values =
            vec![json!(scenario / 10), json!(scenario % 5), json!(["a", "b"][scenario as usize % 2])];
        add_scenario(&mut results, values, &pipelines);
    }
    assert_fits(&results);
    assert_says(&words(&results), &["40 of 1000 scenarios"]);
}

#[test]
fn tables_too_large_to_repeat_for_each_width_are_written_once() {
    let names: Vec<_> = (0..100).map(|index| format!("{index} {}", "long name ".repeat(60))).collect();
    let pipelines: Vec<_> = names.iter().map(|name| (&name[..], &[60.0][..])).collect();
    let metrics = Vec::from_iter(formic_engine::Metric::ALL.iter().take(16));
    let swept_paths = vec!["seed".to_owned()];
    let mut results = Results { swept_paths, experiment: json!({"metrics": metrics}), ..Results::default() };
    (0..4).for_each(|seed| add_scenario(&mut results, vec![json!(seed)], &pipelines));
    let (_, page) = files(&results).swap_remove(0);
    assert!(page.len() < 5_000_000, "{}", page.len());
    assert_eq!(page.matches("class=\"layout ").count(), page.matches("at0 at1 at2 at3").count());
}

#[test]
fn figures_that_would_overfill_the_page_are_linked() {
    let mut results = results(&[("a", &[60.0][..]); 6]);
    let points: Vec<_> = (0..512).map(|step| (f64::from(step), f64::from(step % 150))).collect();
    let lines = (0..8).map(|index| Line { resource: Some(index.to_string()), points: points.clone() });
    let series: Vec<_> = (0..20)
        .map(|index| Series {
            steps: None,
            name: "?".repeat(index),
            lines: lines.clone().collect(),
            first_values: Vec::new(),
        })
        .collect();
    let detail = RunDigest { flow_s: vec![1.0], series, ..RunDigest::default() };
    let json = serde_json::value::to_raw_value(&detail).unwrap();
    results.digests =
        (0..6).map(|pipeline| SavedDigest { scenario: 0, pipeline, json: json.clone() }).collect();
    results.experiment = json!({"resources": vec![json!({"cores": 1, "mips": 1000}); 100_000]});
    assert_says(
        &assert_fits(&results),
        &["Left out to keep this page small.", "The rest is in manifest.json."],
    );
}

#[test]
fn a_damaged_digest_costs_only_its_own_figures_and_is_named() {
    let mut results = results(&[("a", &[60.0])]);
    let json = serde_json::value::to_raw_value(&json!({"flow_s": "fast"})).unwrap();
    results.digests.push(SavedDigest { scenario: 0, pipeline: 0, json });
    assert_says(&assert_fits(&results), &["damaged digests in journal.jsonl: 1.", "figures/ranking.svg"]);
}

#[test]
fn over_a_hundred_pipelines_keep_only_their_pairs_with_the_best() {
    let of = |count: usize| {
        // The pipeline `p7` is the quickest.
        let makespans =
            Vec::from_iter((0..count).map(|p| [3.0, 5.0, 4.0].map(|x| x * (1 + p.abs_diff(7)) as f64)));
        let names = Vec::from_iter((0..count).map(|p| format!("p{p}")));
        results(&Vec::from_iter(names.iter().zip(&makespans).map(|(name, own)| (name.as_str(), &own[..]))))
    };
    assert_eq!(of(100).comparisons().filter(|row| row.metric == "makespan_s").count(), 4950);

    let many = of(101);
    let rows = Vec::from_iter(many.comparisons().filter(|row| row.metric == "makespan_s"));
    assert!(rows.len() == 100 && rows.iter().all(|row| row.a == "p7" || row.b == "p7"));
    let all = many.by_scenario()[0].comparisons(formic_engine::Metric::Makespan);
    let first = all.iter().find(|pair| (pair.a, pair.b) == (0, 7)).unwrap();
    assert_eq!((rows[0].mean_difference, rows[0].p_holm), (Some(28.0), first.p_holm));
}
