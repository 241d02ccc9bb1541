//! The arrangements of means in tables.

use formic_engine::Metric;
use formic_experiment::analysis::nearly_equal;
use formic_messages::counted;
use itertools::Itertools;

use super::Report;
use super::stats::{Case, ScenarioStats};
use super::verdict::Evidence;
use crate::metrics::{DISCOVERY, title};
use crate::number::{Precision, p_value};
use crate::table::{Cell, FLAGGED, Table};
use crate::text::capitalized;
use crate::wording::{Note, Wording};

const GAP: &str = "gap";
/// Stands among the pipelines for what a log records.
const RECORDED: &str = "recorded";

impl Report<'_> {
    /// A row for each pipeline, and a column for each of `metrics`.
    pub fn by_pipeline(&self, stats: &ScenarioStats, metrics: &[Metric]) -> Table {
        let labels = Table::with_labels(self.wording.heading("pipeline"), stats.cases().map(Case::name_cell));
        let mut table =
            self.with_metrics(labels, &stats.cases().collect_vec(), metrics, |metric| stats.cells(metric));
        if metrics.iter().any(|&metric| stats.recorded_cell(metric).is_some()) {
            let cells = metrics.iter().flat_map(|&metric| {
                let cell = stats.recorded_cell(metric).unwrap_or_else(Cell::absent);
                std::iter::once(cell).chain((metric == Metric::Makespan).then(Cell::absent))
            });
            table.rows.push(std::iter::once(recorded_name(&stats.names()).into()).chain(cells).collect());
            table.notes.insert(Note::Recorded);
        }
        let topic = self.topic(metrics);
        let caption = format!("{} by pipeline{}: {}", capitalized(topic), stats.place(), extent([stats]));
        table.described(
            stats.table_name(topic),
            caption,
            &[Note::Intervals, Note::BestInColumn, Note::Flagged],
        )
    }

    /// A row for each scenario of a single pipeline, and a column for each of `metrics`.
    pub(super) fn lone_pipeline(&self, scenarios: &[&ScenarioStats], metrics: &[Metric]) -> Table {
        let cases = scenarios.iter().map(|stats| stats.case(0)).collect_vec();
        let mut table = self.with_metrics(self.scenario_labels(scenarios), &cases, metrics, |metric| {
            let precision = Precision::of(cases.iter().filter_map(|case| case.mean(metric)));
            cases.iter().map(|case| case.cell(metric, precision)).collect()
        });
        for &metric in metrics {
            let heading = match self.wording {
                Wording::Terminal => format!("{RECORDED} {}", metric.name()),
                Wording::Prose => format!("{}, {RECORDED}", title(metric)),
            };
            add_recorded(&mut table, heading, scenarios, metric);
        }
        let (topic, extent) = (self.topic(metrics), extent(scenarios.iter().copied()));
        let caption =
            format!("{} of the pipeline {} by scenario: {extent}", capitalized(topic), cases[0].name());
        table.described(topic.to_owned(), caption, &[Note::Intervals])
    }

    /// A table for each headline metric and for the gap, with a row for each scenario and a column for each pipeline.
    pub(super) fn by_scenario(&self, scenarios: &[&ScenarioStats]) -> Vec<Table> {
        let names = scenarios.iter().flat_map(|stats| stats.names()).unique().collect_vec();
        let filled = |cells: &dyn Fn(&ScenarioStats) -> Vec<Cell>| {
            let mut table = self.scenario_labels(scenarios);
            table.header.extend(names.iter().cloned());
            for (row, stats) in table.rows.iter_mut().zip(scenarios) {
                let (own_names, cells) = (stats.names(), cells(stats));
                row.extend(names.iter().map(|name| match own_names.iter().position(|own| own == name) {
                    Some(pipeline) if stats.flags[pipeline].is_some() => {
                        Cell { mark: Some(FLAGGED), ..cells[pipeline].clone() }
                    }
                    Some(pipeline) => cells[pipeline].clone(),
                    None => Cell::absent(),
                }));
            }
            table
        };
        let described = |table: Table, name: &str, quantity: &str| {
            let caption =
                format!("{quantity} by scenario and pipeline: {}", extent(scenarios.iter().copied()));
            let table = Table { title: Some(name.to_owned()), ..table };
            table.described(name.to_owned(), caption, &[Note::Intervals, Note::BestInRow, Note::Flagged])
        };
        let completed =
            Some(&Metric::Completed).filter(|metric| self.metrics.tables.concat().contains(metric));
        let mut tables = Vec::new();
        for &metric in self.metrics.headline.iter().chain(completed).unique() {
            let mut means = filled(&|stats| stats.cells(metric));
            add_recorded(&mut means, recorded_name(&names), scenarios, metric);
            tables.push(described(means, metric.name(), &title(metric)));
            if metric == Metric::Makespan {
                let mut gaps = filled(&|stats| stats.cases().map(Case::gap_cell).collect());
                gaps.notes.insert(Note::Gap);
                tables.push(described(gaps, GAP, "Gap of the makespan"));
            }
        }
        tables
    }

    fn scenario_labels(&self, scenarios: &[&ScenarioStats]) -> Table {
        let row = |stats: &&ScenarioStats| {
            let values = self.labels.values(&stats.runs.info.values).into_iter();
            values.map(|value| Cell { scenario: stats.position, ..value.into() }).collect()
        };
        let header = self.labels.quantities();
        Table { labels: header.len(), header, rows: scenarios.iter().map(row).collect(), ..Table::default() }
    }

    /// Adds a column of `cells` for each metric, and the gap after the makespan. `cases` are the table's rows.
    fn with_metrics(
        &self,
        mut table: Table,
        cases: &[Case],
        metrics: &[Metric],
        cells: impl Fn(Metric) -> Vec<Cell>,
    ) -> Table {
        for &metric in metrics {
            table.add_column(self.wording.metric(metric), cells(metric));
            if metric == Metric::Makespan {
                let gaps = cases.iter().map(|case| case.gap_cell()).collect_vec();
                // Real commands have no lower bound.
                table.notes.extend(gaps.iter().any(|gap| !gap.is_absent()).then_some(Note::Gap));
                table.add_column(self.wording.heading(GAP), gaps);
            }
        }
        table
    }

    /// What one of the [shown lists](crate::metrics::ShownMetrics::tables) of metrics is about.
    fn topic(&self, metrics: &[Metric]) -> &'static str {
        match metrics[0] {
            _ if metrics == self.metrics.tables[0] => "main metrics",
            Metric::Own(_) => "components' own metrics",
            first if DISCOVERY.contains(&first) => "cost of discovery",
            _ => "losses and costs",
        }
    }
}

/// What the figures of these scenarios are of.
fn extent<'a>(scenarios: impl IntoIterator<Item = &'a ScenarioStats<'a>>) -> String {
    match scenarios.into_iter().map(|stats| stats.replications).max().unwrap_or(0) {
        0 | 1 => "one replication".to_owned(),
        count => format!("means of {}", counted(count, "replication")),
    }
}

fn recorded_name(pipelines: &[String]) -> String {
    let is_taken = pipelines.iter().any(|name| name == RECORDED);
    if is_taken { format!("{RECORDED} in the log") } else { RECORDED.to_owned() }
}

/// Adds a column with what each scenario's log records for `metric`, if any does.
fn add_recorded(table: &mut Table, heading: String, scenarios: &[&ScenarioStats], metric: Metric) {
    let cells = scenarios.iter().map(|stats| stats.recorded_cell(metric)).collect_vec();
    if cells.iter().any(Option::is_some) {
        table.add_column(heading, cells.into_iter().map(|cell| cell.unwrap_or_else(Cell::absent)));
        table.notes.insert(Note::Recorded);
    }
}

/// A row for each of `metrics`, and a column for each pipeline.
pub fn by_metric(stats: &ScenarioStats, metrics: &[Metric]) -> Table {
    let row = |&metric: &Metric| std::iter::once(title(metric).into()).chain(stats.cells(metric)).collect();
    let names = stats.cases().map(|case| case.name_cell().marked());
    let header = std::iter::once("Metric".to_owned()).chain(names).collect();
    let table = Table { labels: 1, header, rows: metrics.iter().map(row).collect(), ..Table::default() };
    let caption = format!("Every metric by pipeline{}: {}", stats.place(), extent([stats]));
    table.described(stats.table_name("metrics"), caption, &[Note::Intervals, Note::BestInRow, Note::Flagged])
}

/// A row for each pair of pipelines that was compared, with the test of their difference in `metric`.
pub fn pairs(stats: &ScenarioStats, metric: Metric) -> Table {
    let comparisons = stats.runs.comparisons(metric);
    let precision = stats.precision(metric);
    let rows = comparisons.iter().filter_map(|pair| {
        let mean = pair.difference.mean?;
        let margin = pair.difference.interval.map(|(_, high)| precision.write_margin(high - mean, mean));
        let is_level = stats.mean(pair.a, metric).is_some_and(|own| nearly_equal(own, own - mean));
        let finding = match Evidence::of(pair) {
            Evidence::Significant => "yes",
            Evidence::NotSignificant => "no",
            _ if is_level => "equal",
            Evidence::Constant | Evidence::TooFewRuns => "no test",
        };
        let p = |p: Option<f64>| p.map_or_else(Cell::absent, |p| p_value(p).into());
        Some(vec![
            stats.case(pair.a).name_cell(),
            stats.case(pair.b).name_cell(),
            Cell { margin, ..precision.write(if is_level { 0.0 } else { mean }).into() },
            p(pair.difference.p_value),
            p(pair.p_holm),
            finding.to_owned().into(),
        ])
    });
    let header = ["A", "B", "A − B", "p", "p (Holm)", "Significant"].map(String::from).into();
    let table = Table { labels: 2, header, rows: rows.collect(), ..Table::default() };
    let caption = format!("{}: the difference between pipelines A and B{}", title(metric), stats.place());
    let notes = [Note::Differences, Note::Flagged, Note::PairedTests];
    table.described(stats.table_name(&format!("{} pairs", metric.name())), caption, &notes)
}
