//! `runs.csv` and `timings.csv`: a row for each finished run.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use super::{Manifest, Records, RunRecord, Timing};
use crate::analysis::{CsvWriter, Results, RunRow, ScenarioInfo};

pub(super) const RUNS: &str = "runs.csv";
pub(super) const TIMINGS: &str = "timings.csv";

const IDENTITY: [&str; 4] = ["run", "scenario", "pipeline", "replication"];
const TIMES: [&str; 5] = ["wall_s", "queue_s", "discovery_s", "allocation_s", "dispatcher_s"];

fn identify(cells: &mut CsvWriter<impl Write>, scenarios: &[ScenarioInfo], row: &RunRow) {
    let scenario = &scenarios[row.scenario];
    cells
        .text(&row.run)
        .text(&scenario.label)
        .text(&scenario.pipelines[row.pipeline].name)
        .count(row.replication);
}

impl Results {
    /// Writes `runs.csv`.
    pub fn write_runs_csv(&self, out: impl Write) -> io::Result<()> {
        let (swept, metrics) = (self.swept_paths.iter().map(String::as_str), self.metrics());
        let names = metrics.iter().map(|metric| metric.name());
        let mut cells = CsvWriter::new(out, IDENTITY.into_iter().chain(swept).chain(names))?;
        for run in &self.runs {
            identify(&mut cells, &self.scenarios, run);
            for value in &self.scenarios[run.scenario].values {
                cells.value(value);
            }
            for &metric in &metrics {
                cells.number(run.metrics.get(metric));
            }
            cells.end_row()?;
        }
        cells.finish()
    }
}

pub(super) fn write_timings(out: impl Write, manifest: &Manifest, records: &Records) -> io::Result<()> {
    let mut cells = CsvWriter::new(out, IDENTITY.into_iter().chain(TIMES))?;
    for run in records.values().filter_map(RunRecord::finished) {
        identify(&mut cells, &manifest.scenarios, &run.row);
        cells.number(run.timing.map(|timing| timing.wall_s));
        for component in 0..4 {
            cells.number(run.timing.and_then(|timing| Some(timing.components_s?[component])));
        }
        cells.end_row()?;
    }
    cells.finish()
}

/// Gives back the timings that a closed journal leaves to `timings.csv`. No result depends on them, so
/// what cannot be read stays empty.
pub(super) fn restore_timings(root: &Path, records: &mut Records) {
    let Ok(reader) = csv::Reader::from_path(root.join(TIMINGS)) else { return };
    let timing = |row: csv::StringRecord| {
        let seconds = |column: usize| row.get(IDENTITY.len() + column)?.parse().ok();
        let components_s = (|| Some([seconds(1)?, seconds(2)?, seconds(3)?, seconds(4)?]))();
        Some((row.get(0)?.to_owned(), Timing { wall_s: seconds(0)?, components_s }))
    };
    let timings: HashMap<_, _> = reader.into_records().map_while(Result::ok).filter_map(timing).collect();
    for run in records.values_mut().filter_map(RunRecord::finished_mut) {
        run.timing = run.timing.or_else(|| timings.get(&run.row.run).copied());
    }
}
