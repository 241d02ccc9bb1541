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

/// The makespans of `count` pipelines in three replications or instances. The pipeline `p7` is the quickest.
fn with_many<T>(count: usize, make: impl FnOnce(&[(&str, &[f64])]) -> T) -> T {
    let makespans = |p: usize| [300.0, 301.0, 302.0].map(|x| x * (1 + p.abs_diff(7)) as f64);
    let pipelines = Vec::from_iter((0..count).map(|p| (format!("p{p}"), makespans(p))));
    make(&Vec::from_iter(pipelines.iter().map(|(name, own)| (name.as_str(), &own[..]))))
}

#[test]
fn over_a_hundred_pipelines_are_each_tested_against_the_best() {
    let hundred = with_many(100, results);
    assert_eq!(hundred.comparisons().filter(|row| row.metric == "makespan_s").count(), 4950);
    assert_says(&words(&hundred), &["Among the rest"]);

    let many = with_many(101, results);
    let rows = Vec::from_iter(many.comparisons().filter(|row| row.metric == "makespan_s"));
    assert!(rows.len() == 100 && rows.iter().all(|row| row.a == "p7" || row.b == "p7"));
    assert_eq!(rows[0].mean_difference, Some(7.0 * 301.0));
    // Every t is 301 √3, on two degrees of freedom, and there are 5050 pairs.
    let p = 1.0 - (271_803.0_f64 / 271_805.0).sqrt();
    assert!(rows.iter().all(|row| (row.p_holm.unwrap() / (5050.0 * p) - 1.0).abs() < 1e-6));
    assert_says(&words(&many), &["p7 has the best mean. Significantly worse: p6"]);
    assert!(!words(&many).contains("Among the rest"));
}

#[test]
fn over_a_hundred_pipelines_are_tested_against_the_best_across_instances_too() {
    let mut many = Results { swept_paths: vec!["workload".to_owned()], ..Results::default() };
    for instance in 0..20 {
        with_many(101, |pipelines| add_scenario(&mut many, vec![json!(instance)], pipelines));
    }
    let tests = many.instance_groups()[0].ranking(formic_engine::Metric::Makespan).unwrap().tests();
    assert!(tests.len() == 100 && tests.iter().all(|test| test.a == 7 || test.b == 7));
    assert!(tests.iter().all(|test| test.p_holm == test.p_value.map(|p| 5050.0 * p)));
    let page = assert_fits(&many);
    assert!(page.contains("against the first, in rank_tests.csv") && !page.contains("cannot be told apart"));
}
