//! `curves.csv`: the series of the runs that the report draws.

use formic_core::host::Series;
use formic_experiment::analysis::Results;
use formic_experiment::folder::write_curves;
use itertools::Itertools;
use serde::Deserialize;

/// The table's name, relative to the result folder.
pub const CURVES: &str = "curves.csv";

/// The text of `curves.csv`, unless no component has recorded anything.
pub fn table(results: &Results) -> Option<String> {
    #[derive(Deserialize)]
    struct Recorded {
        series: Vec<Series>,
    }
    let runs = results.digests.iter().filter_map(|saved| {
        let place = (saved.scenario, saved.pipeline, 0);
        let run = results.runs.iter().find(|run| (run.scenario, run.pipeline, run.replication) == place)?;
        let Recorded { series } = serde_json::from_str(saved.json.get()).ok()?;
        (!series.is_empty()).then_some((run.run.as_str(), series))
    });
    let (runs, mut table) = (runs.collect_vec(), Vec::new());
    write_curves(&mut table, runs.iter().map(|(name, series)| (*name, &series[..])))
        .expect("memory can be written to");
    String::from_utf8(table).ok().filter(|_| !runs.is_empty())
}
