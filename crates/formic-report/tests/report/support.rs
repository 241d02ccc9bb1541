//! Results without a simulation.

use formic_engine::{Metric, Metrics};
use formic_experiment::analysis::{PipelineInfo, Results, RunRow, ScenarioInfo};
use formic_report::Format;
use serde_json::{Value, json};

/// One scenario in which each pipeline has the given makespans, completes 10 tasks and has its own schedule.
pub fn results(pipelines: &[(&str, &[f64])]) -> Results {
    let mut results = Results { name: "test".to_owned(), ..Results::default() };
    add_scenario(&mut results, Vec::new(), pipelines);
    results
}

pub fn add_scenario(results: &mut Results, values: Vec<Value>, pipelines: &[(&str, &[f64])]) {
    let scenario = results.scenarios.len();
    let settings = json!({"queue": {"type": "fifo"}, "allocation": {"type": "mct"}, "scheduler": {}});
    let infos = pipelines
        .iter()
        .map(|(name, _)| PipelineInfo { name: name.to_string(), settings: settings.clone().into() });
    let label = values.iter().map(Value::to_string).collect();
    results.scenarios.push(ScenarioInfo { label, values, pipelines: infos.collect() });
    for (pipeline, (_, makespans)) in pipelines.iter().enumerate() {
        for (replication, &makespan_s) in makespans.iter().enumerate() {
            let mut metrics = Metrics::default();
            metrics.set(Metric::Makespan, makespan_s);
            metrics.set(Metric::LowerBound, 50.0);
            metrics.set(Metric::Tasks, 10.0);
            metrics.set(Metric::Completed, 10.0);
            let schedule_hash = results.runs.len() as u64;
            results.runs.push(RunRow {
                run: String::new(),
                scenario,
                pipeline,
                replication,
                metrics,
                schedule_hash,
                ..RunRow::default()
            });
        }
    }
}

/// The terminal's summary, with each run of white space as one space.
pub fn words(results: &Results) -> String {
    formic_report::summary(results, Format::Table).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
