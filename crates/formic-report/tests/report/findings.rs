//! Who is called the best, and with how much certainty.

use formic_engine::Metric;
use formic_experiment::analysis::Results;
use serde_json::json;

use crate::support::{add_scenario, assert_says, results, words};

const FAST: &[f64] = &[98.0, 100.0, 102.0];
const CLOSE: &[f64] = &[103.0, 99.0, 101.0];
const SLOW: &[f64] = &[197.0, 201.0, 202.0];

#[test]
fn the_best_is_marked_and_its_lead_is_qualified() {
    let text = words(&results(&[("slow", SLOW), ("fast", FAST), ("close", CLOSE)]));
    // The margin is 4.303 * 2 / sqrt(3).
    assert_says(
        &text,
        &["fast 100 ± 5 * 100%", "fast has the best mean.", "Significantly worse: slow (+100%)."],
    );
    assert_says(
        &text,
        &["Not significantly different: close (+1.0%).", "every tested pair differs significantly"],
    );
}

#[test]
fn holm_can_take_significance_away() {
    // Differences of 4, 5 and 7 give p = 0.026, which is doubled as the second of three.
    let (a, b) = (("a", FAST), ("b", &[102.0, 105.0, 109.0][..]));
    assert_says(&words(&results(&[a, b])), &["Significantly worse: b"]);
    assert_says(
        &words(&results(&[a, b, ("c", &[150.0, 100.0, 300.0])])),
        &["Not significantly different: b"],
    );
}

#[test]
fn one_replication_or_copies_claim_nothing() {
    for (n, warning) in
        [(1, "One replication gives no intervals"), (30, "Every replication gave the same figures")]
    {
        let results = results(&[("a", &[100.1; 30][..n]), ("b", &[200.7; 30][..n])]);
        let text = words(&results);
        assert_says(&text, &[warning]);
        assert!(!text.contains('±') && !text.to_lowercase().contains("significant"), "{text}");
        assert!(results.comparisons().all(|row| row.p_value.is_none() && row.ci_low.is_none()));
    }
}

#[test]
fn a_pipeline_that_drops_a_task_never_wins() {
    let mut results = results(&[("quitter", FAST), ("steady", SLOW)]);
    results.runs[0].metrics.set(Metric::Completed, 9.0);
    results.runs[0].metrics.set(Metric::Failed, 1.0);
    let text = words(&results);
    assert_says(
        &text,
        &["quitter ! 100 ± 5 100%", "steady 200 ± 7 *", "quitter completes fewer tasks (9.67 against 10.00)"],
    );
}

/// Two pipelines of 1000 tasks a run, of which the faster loses these many in its three runs.
fn with_losses(results: &mut Results, lost: [f64; 3]) {
    add_scenario(results, vec![json!(results.scenarios.len())], &[("hasty", FAST), ("steady", SLOW)]);
    for row in results.runs.iter_mut().rev().take(6) {
        row.metrics.set(Metric::Tasks, 1000.0);
        row.metrics
            .set(Metric::Completed, 1000.0 - if row.pipeline == 0 { lost[row.replication] } else { 0.0 });
    }
}

#[test]
fn only_a_shortfall_above_one_task_in_a_thousand_unranks() {
    for (lost, is_ranked) in [([1.0, 0.0, 0.0], true), ([0.0, 3.0, 0.0], true), ([1.0, 1.0, 2.0], false)] {
        let mut results = Results::default();
        with_losses(&mut results, lost);
        let winner = if is_ranked { "hasty" } else { "steady" };
        let count: f64 = lost.iter().sum();
        assert_says(
            &words(&results),
            &[&format!("{winner} has the best mean"), &format!("hasty lost {count} of 3000")],
        );
        let row = results.comparisons().next().unwrap();
        assert_eq!((row.a_ranked, row.b_ranked), (is_ranked, true));
        assert_eq!((row.a_lost_share, row.b_lost_share), (Some(count / 3000.0), Some(0.0)));
    }
}

#[test]
fn wins_over_a_sweep_follow_the_same_rule() {
    let mut results = Results { swept_paths: vec!["seed".to_owned()], ..Results::default() };
    for lost in [0.0, 1.0, 3.0, 4.0, 900.0] {
        with_losses(&mut results, [lost, 0.0, 0.0]);
    }
    let parts = [
        "the best mean of those ranked goes to hasty in 3 (",
        "and steady in 2.",
        "hasty completes fewer tasks in 2 of 5 scenarios (first in Seed = 3)",
    ];
    assert_says(&words(&results), &parts);
}

#[test]
fn a_lead_that_cannot_be_tested_is_not_called_insignificant() {
    let (steady, behind) = (("steady", &[100.0; 3][..]), ("behind", &[140.0; 3][..]));
    for pipelines in [&[steady, behind][..], &[steady, behind, ("noisy", SLOW)]] {
        let mut results = Results { swept_paths: vec!["seed".to_owned()], ..Results::default() };
        (0..5).for_each(|seed| add_scenario(&mut results, vec![json!(seed)], pipelines));
        assert_says(&words(&results), &["goes to steady in 5 (no test is possible in 5)."]);
    }
    assert_says(&words(&results(&[steady, behind])), &["so no test is possible: behind (+40.0%)"]);
}

#[test]
fn what_holds_for_several_winners_is_said_once() {
    let verdict = |scenarios: &[[&[f64]; 2]]| {
        let mut results = Results { swept_paths: vec!["seed".to_owned()], ..Results::default() };
        for (seed, [a, b]) in scenarios.iter().enumerate() {
            add_scenario(&mut results, vec![json!(seed)], &[("a", a), ("b", b)]);
        }
        words(&results)
    };
    let (low, high) = (&[100.0; 3][..], &[140.0; 3][..]);
    let untested = verdict(&[[low, high], [low, high], [low, high], [high, low], [high, low]]);
    assert_says(&untested, &["goes to a in 3 and b in 2; no test is possible in 5 of these."]);
    let sure = verdict(&[[FAST, SLOW], [FAST, SLOW], [FAST, SLOW], [SLOW, FAST], [SLOW, FAST]]);
    assert_says(&sure, &["goes to a in 3 and b in 2; each is significantly ahead of all the rest there."]);
    let mixed = verdict(&[[FAST, SLOW], [low, high], [low, high], [high, low], [high, low]]);
    assert_says(
        &mixed,
        &["a in 3 (significantly ahead of all the rest in 1) and b in 2; no test is possible in 4 of"],
    );
}

#[test]
fn a_metric_of_one_replication_is_not_said_to_repeat() {
    let mut results = results(&[("a", FAST), ("b", SLOW)]);
    results.runs[1..3].iter_mut().for_each(|row| row.metrics.set(Metric::Makespan, None));
    assert_says(&words(&results), &["Behind, with too few figures for a test: b"]);
}

#[test]
fn a_loss_that_no_metric_explains_gets_no_cause() {
    let mut results = results(&[("a", FAST)]);
    results.runs[0].metrics.set(Metric::Completed, 5.0);
    results.runs[0].metrics.set(Metric::Failed, 5.0);
    assert_says(&words(&results), &["do not record: a lost 5 of 30"]);
    assert!(!words(&results).contains("because"));
    results.runs[0].metrics.set(Metric::OutOfRetries, 2.0);
    assert_says(&words(&results), &["ran out of retries: a lost 2 of 30", "do not record: a lost 3 of 30"]);
}

#[test]
fn a_pipeline_with_broken_runs_never_wins_and_pairs_by_replication() {
    let mut results = results(&[("fragile", FAST), ("steady", SLOW)]);
    results.runs.remove(0);
    results.runs.reverse();
    assert_says(
        &words(&results),
        &["steady 200 ± 7 *", "fragile has results for fewer replications (2 of 3)"],
    );
    let row = results.comparisons().find(|row| row.metric == "makespan_s").unwrap();
    assert_eq!(row.mean_difference, Some(-100.5));
}

#[test]
fn a_tie_of_all_has_no_winner() {
    let text = words(&results(&[("a", FAST), ("b", FAST)]));
    assert_says(&text, &["all pipelines have the same mean"]);
    assert!(!text.contains('*') && !text.contains("identical"), "{text}");
}

#[test]
fn schedules_are_identical_only_if_they_are_in_every_replication() {
    let mut results = results(&[("a", FAST), ("b", FAST), ("c", FAST)]);
    std::sync::Arc::make_mut(&mut results.scenarios[0].pipelines[1].settings)["allocation"]["type"] =
        json!("min-min");
    for row in &mut results.runs[..8] {
        row.schedule_hash = row.replication as u64;
        row.metrics.set(Metric::MeanRoundSize, 1.0);
    }
    let text = words(&results);
    assert_says(&text, &[". a and b made identical schedules. Means"]);
    std::sync::Arc::make_mut(&mut results.scenarios[0].pipelines[1].settings)["allocation"]["type"] =
        json!("mct");
    assert_says(&words(&results), &["a and b made identical schedules. Their settings are the same."]);
}

#[test]
fn a_long_sweep_counts_wins() {
    let mut results = Results { swept_paths: vec!["workload.count".to_owned()], ..Results::default() };
    for (count, (a, b)) in
        [(FAST, SLOW), (FAST, SLOW), (FAST, CLOSE), (SLOW, FAST), (FAST, FAST)].into_iter().enumerate()
    {
        add_scenario(&mut results, vec![json!(count)], &[("a", a), ("b", b)]);
    }
    let tally = "a in 3 (significantly ahead of all the rest in 2) and b in 1 (significantly ahead of all the rest in 1)";
    assert_says(&words(&results), &["3 200 ± 7 100 ± 5 *", tally]);
}

#[test]
fn variants_of_a_lone_pipeline_are_compared_only_on_the_same_tasks() {
    for (path, is_compared) in [("pipelines.p.allocation", true), ("workload.path", false)] {
        let mut results = Results { swept_paths: vec![path.to_owned()], ..Results::default() };
        add_scenario(&mut results, vec![json!("x")], &[("p", SLOW)]);
        add_scenario(&mut results, vec![json!("y")], &[("p", FAST)]);
        assert_eq!(words(&results).contains("y has the best mean. Significantly worse: x"), is_compared);
    }
}

#[test]
fn the_ranking_explains_the_lower_bound_only_if_it_draws_one() {
    let explains = |results: &Results| formic_report::files(results)[0].1.contains(">Lower bound<");
    let mut results = results(&[("fast", FAST)]);
    assert!(explains(&results));
    results.runs.iter_mut().for_each(|run| run.metrics.set(Metric::LowerBound, None));
    assert!(!explains(&results));
}
