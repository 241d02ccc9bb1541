//! The waits of groups of tasks, and those that a log records.

use std::collections::BTreeMap;
use std::io::{self, Write};

use formic_engine::{Breakdown, Metric, Waits};
use itertools::Itertools;

use super::{CsvWriter, Estimate, Results, RunRow, ScenarioRuns};

/// One group of a breakdown, with the tasks of all replications together.
#[derive(Clone, Debug)]
pub struct PooledGroup<'a> {
    /// Which group it is.
    pub label: &'a str,
    /// How its tasks fared under each pipeline.
    pub waits: Vec<Waits>,
}

impl<'a> ScenarioRuns<'a> {
    /// The groups of one breakdown, in order.
    pub fn groups(&self, by: Breakdown) -> Vec<PooledGroup<'a>> {
        let mut pooled = BTreeMap::new();
        for pipeline in self.pipelines() {
            for group in
                self.runs(pipeline).iter().flat_map(|&run| &run.groups).filter(|group| group.by == by)
            {
                let waits = pooled.entry((group.order, group.label.as_str()));
                waits.or_insert_with(|| vec![Waits::default(); self.pipelines().len()])[pipeline]
                    .add(group.waits);
            }
        }
        pooled.into_iter().map(|((_, label), waits)| PooledGroup { label, waits }).collect()
    }

    /// What the log records, by replication. Every pipeline's run has the same.
    fn recorded_waits(&self) -> BTreeMap<usize, Waits> {
        let runs = self.pipelines().flat_map(|pipeline| self.runs(pipeline));
        runs.filter_map(|run| Some((run.replication, run.recorded?))).collect()
    }

    /// The mean over the replications of what the log records for `metric`.
    pub fn recorded(&self, metric: Metric) -> Estimate {
        Estimate::of(&self.recorded_waits().values().filter_map(|waits| waits.get(metric)).collect_vec())
    }
}

impl Results {
    /// The breakdowns that the runs have, in the order of the file.
    pub fn breakdowns(&self) -> Vec<Breakdown> {
        self.runs.iter().flat_map(|run| &run.groups).map(|group| group.by).dedup().unique().collect()
    }

    /// Writes `groups.csv`.
    pub(crate) fn write_groups(&self, out: impl Write) -> io::Result<()> {
        let mut cells = CsvWriter::new(out, with_wait_columns(&["run", "by", "group", "tasks"]))?;
        for RunRow { run, groups, .. } in &self.runs {
            for group in groups {
                cells.text(run).text(group.by.name()).text(&group.label).count(group.waits.tasks());
                end_with_waits(&mut cells, &group.waits)?;
            }
        }
        cells.finish()
    }

    /// Writes `recorded.csv`.
    pub(crate) fn write_recorded(&self, out: impl Write) -> io::Result<()> {
        let mut cells = CsvWriter::new(out, with_wait_columns(&["scenario", "replication"]))?;
        for runs in self.by_scenario() {
            for (replication, waits) in runs.recorded_waits() {
                end_with_waits(cells.text(&runs.info.label).count(replication), &waits)?;
            }
        }
        cells.finish()
    }
}

fn with_wait_columns(first: &[&'static str]) -> impl Iterator<Item = &'static str> {
    first.iter().copied().chain(Waits::METRICS.map(Metric::name))
}

fn end_with_waits(cells: &mut CsvWriter<impl Write>, waits: &Waits) -> io::Result<()> {
    Waits::METRICS.into_iter().fold(cells, |cells, metric| cells.number(waits.get(metric))).end_row()
}
