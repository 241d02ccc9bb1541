//! The results of each example: its main figures, and a digest of all the others.

use std::fmt::Write;
use std::path::Path;

use formic::Results;
use formic::engine::Metric::{self, *};
use formic::experiment::analysis::RunRow;
use formic::report::{Format, summary};

use crate::support::example;

const SHOWN: [Metric; 6] = [Makespan, MeanFlow, MeanWait, Utilization, FailedAttempts, Messages];

/// A sweep that would take more rows than this is shown as means over all its scenarios.
const MAX_ROWS: usize = 24;

fn results(name: &str) -> Results {
    let mut results = formic::run(&example(name)).unwrap();
    assert!(results.broken.is_empty() && !results.runs.is_empty(), "{:?}", results.broken);
    results.runs.sort_by_key(|run| (run.scenario, run.pipeline, run.replication));
    results
}

/// Covers each run's schedule and every figure that applies to it, to the last bit.
fn digest(runs: &[RunRow]) -> String {
    let mut hasher = blake3::Hasher::new();
    for run in runs {
        hasher.update(run.run.as_bytes()).update(&run.schedule_hash.to_le_bytes());
        for (metric, value) in run.metrics.iter().filter_map(|(metric, value)| Some((metric, value?))) {
            hasher.update(metric.name().as_bytes()).update(&value.to_le_bytes());
        }
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

fn means<'a>(runs: impl Iterator<Item = &'a RunRow> + Clone) -> String {
    String::from_iter(SHOWN.map(|metric| {
        let values = Vec::from_iter(runs.clone().filter_map(|run| run.metrics.get(metric)));
        format!("{:>16.3}", values.iter().sum::<f64>() / values.len() as f64)
    }))
}

fn figures(results: &Results) -> String {
    let (runs, scenarios) = (&results.runs, &results.scenarios);
    let mut text =
        format!("runs: {}, scenarios: {}, digest: {}\n\n", runs.len(), scenarios.len(), digest(runs));
    let titles = String::from_iter(SHOWN.map(|metric| format!("{:>16}", metric.name())));
    writeln!(text, "{:20}{titles}", "mean of").unwrap();
    let is_pooled = scenarios.len() * scenarios[0].pipelines.len() > MAX_ROWS;
    for (index, scenario) in scenarios.iter().enumerate().take(if is_pooled { 1 } else { usize::MAX }) {
        if scenarios.len() > 1 {
            writeln!(text, "[{}]", if is_pooled { "all scenarios" } else { &scenario.label }).unwrap();
        }
        for (position, pipeline) in scenario.pipelines.iter().enumerate() {
            let own =
                runs.iter().filter(|run| run.pipeline == position && (is_pooled || run.scenario == index));
            writeln!(text, "{:20}{}", pipeline.name, means(own)).unwrap();
        }
    }
    text
}

/// A test for each example, whose file has hyphens for the underscores.
macro_rules! examples {
    ($($name:ident,)+) => {
        const TESTED: &[&str] = &[$(stringify!($name)),+];
        $(
            #[test]
            fn $name() {
                let text = figures(&results(&stringify!($name).replace('_', "-")));
                insta::with_settings!({omit_expression => true}, { insta::assert_snapshot!(text) });
            }
        )+
    };
}

examples! {
    adaptive,
    adaptive_deceptive,
    adaptive_honest,
    adaptive_unseen,
    batch,
    capacity,
    commands,
    discovery,
    discovery_churn,
    discovery_outage,
    discovery_regions,
    discovery_saturation,
    discovery_size,
    elastic,
    gpus,
    instances,
    log,
    paper,
    paper_fields,
    paper_ring,
    planners,
    priorities,
    shared_links,
    staggered,
    steps,
    tuning,
    unreliable,
    windows,
    workflow_stream,
}

#[test]
fn every_example_has_a_test() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let experiments =
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml"));
    let mut names =
        Vec::from_iter(experiments.map(|path| path.file_stem().unwrap().to_str().unwrap().replace('-', "_")));
    names.sort();
    assert_eq!(names, TESTED, "list each example in `examples!`, in order");
}

/// `docs/report.md` quotes from this.
#[test]
fn what_the_first_example_prints() {
    insta::assert_snapshot!(summary(&results("paper"), Format::Table));
}
