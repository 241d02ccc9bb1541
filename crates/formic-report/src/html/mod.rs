//! The report's page.

mod layouts;
mod summary;

use std::collections::BTreeMap;

use askama::Template;
use formic_experiment::analysis::{ALLOCATION_TIME, Provenance, visible_text};
use formic_experiment::folder::RERUN;
use itertools::Itertools;
use serde_json::Value;

pub use self::summary::summary;
use crate::comparison::instances::{self, Standings};
use crate::comparison::{self, Document, Report, ScenarioStats, Section};
use crate::figures::Chapter;
use crate::metrics::occurs;
use crate::table::{Cell, Table};
use crate::text::shorten;

/// The most scenarios in a table, and the most cells in all such tables.
const MAX_ROWS: usize = 200;
const MAX_CELLS: usize = 8000;
/// With more pipelines than this, the tables of all metrics and all pairs are left to the CSV files.
const MAX_PIPELINES: usize = 16;
/// So are the pairs on any further headline metrics.
const MAX_PAIRED_METRICS: usize = 4;
const MAX_NOTES: usize = 20;
const MAX_NOTE_LENGTH: usize = 1000;
const MAX_INPUTS: usize = 100;
const MAX_EXPERIMENT_BYTES: usize = 100_000;
/// The page stays under 5 MB: figures that would take it past this are only linked.
const MAX_PAGE_BYTES: usize = 4_800_000;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report<'a>,
    document: Document,
    notes: Vec<String>,
    warnings: Vec<String>,
    broken: Vec<String>,
    chapters: &'a [Chapter],
    /// Figures with a higher number are only linked.
    last_inline: usize,
    /// Whether the tables are too large to be written once for each width.
    has_one_layout: bool,
    /// The own comparisons of scenarios that the document has as rows, by their positions.
    scenarios: BTreeMap<usize, Section>,
    appendix: Vec<(String, Vec<Table>)>,
    provenance: &'a Provenance,
}

/// The page. `damaged` counts the digests that could not be read.
pub fn page(report: &Report, chapters: &[Chapter], damaged: usize) -> String {
    let results = report.results;
    let columns = (report.pipeline_count() + results.swept_paths.len()) * (report.metrics.headline.len() + 2);
    let broken = results.broken.iter().sorted_by_key(|run| (run.scenario, run.pipeline, run.replication));
    let mut warnings = results.experiment_warnings();
    if damaged > 0 {
        warnings.push(format!("The figures leave out damaged digests in journal.jsonl: {damaged}."));
    }
    let document = report.document((MAX_CELLS / columns.max(1)).clamp(2, MAX_ROWS));
    let mut page = Page {
        report,
        scenarios: own_sections(report, &document),
        document,
        notes: bounded(results.notes.iter().cloned()),
        warnings: bounded(warnings.into_iter()),
        broken: bounded(broken.map(|run| format!("{}: {}", run.run, run.message.replace('\n', " ")))),
        chapters,
        last_inline: usize::MAX,
        has_one_layout: false,
        appendix: appendix(report),
        provenance: &results.provenance,
    };
    let html = page.to_string();
    let mut excess = html.len().saturating_sub(MAX_PAGE_BYTES);
    if excess == 0 {
        return html;
    }
    for figure in chapters.iter().flat_map(|chapter| &chapter.figures).rev() {
        if excess > 0 {
            page.last_inline = figure.number - 1;
        }
        excess = excess.saturating_sub(figure.svg.len() + figure.wide_svg.len());
    }
    page.has_one_layout = excess > 0;
    page.to_string()
}

impl Page<'_> {
    fn layouts(&self, table: &Table) -> Vec<layouts::Layout> {
        layouts::of(table, self.has_one_layout)
    }

    /// The scenario that a label leads to, if the page has its own comparison.
    fn target(&self, label: &Cell) -> Option<usize> {
        label.scenario.filter(|scenario| self.scenarios.contains_key(scenario))
    }

    /// The main table of the scenario that a chapter draws, if there is a sweep.
    fn table_of(&self, chapter: &Chapter) -> Option<Table> {
        let stats = &self.report.scenarios[chapter.scenario?];
        Some(self.report.by_pipeline(stats, &self.report.metrics.tables[0]))
    }

    /// The command that makes the runs again, in the page's folder.
    fn command(&self) -> String {
        match (self.report.results.is_exec, occurs(self.report.results, ALLOCATION_TIME)) {
            (true, _) => "formic run replay.yaml".to_owned(),
            (_, true) => format!("formic run {RERUN} --time-components"),
            _ => format!("formic run {RERUN}"),
        }
    }

    /// The experiment file, if the page can show exactly that: a part of it could run, and give other results.
    fn experiment(&self) -> Option<&str> {
        let is_shown = |text: &&str| {
            text.len() <= MAX_EXPERIMENT_BYTES && text.split('\n').all(|line| visible_text(line) == line)
        };
        self.provenance.experiment_file.as_deref().filter(is_shown)
    }

    /// The first scenario's values, with every default filled in.
    fn settings(&self) -> String {
        let entries = self.report.results.experiment.as_object().into_iter().flatten();
        let entries = entries.filter(|(key, _)| !["sweep", "scenarios", "instances"].contains(&key.as_str()));
        let settings: indexmap::IndexMap<&String, &Value> = entries.collect();
        // A buffer of fixed size also stops the work on an experiment that lists 100,000 resources.
        let mut buffer = vec![0; MAX_EXPERIMENT_BYTES];
        let mut rest = &mut buffer[..];
        let is_whole = serde_yaml::to_writer(&mut rest, &settings).is_ok();
        let length = MAX_EXPERIMENT_BYTES - rest.len();
        let text = String::from_utf8_lossy(&buffer[..length]);
        let mut lines: Vec<_> = text.lines().map(visible_text).collect();
        if !is_whole {
            lines.pop();
            lines.push("# The rest is in manifest.json.".into());
        }
        lines.join("\n")
    }
}

fn bounded(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let rest = lines.len().saturating_sub(MAX_NOTES);
    let shown = lines.take(MAX_NOTES).map(|line| shorten(&line, MAX_NOTE_LENGTH));
    shown.chain((rest > 0).then(|| format!("And {rest} more."))).collect()
}

/// A comparison for each scenario that is a row of the document's tables; if that is too much, for the drawn ones.
fn own_sections(report: &Report, document: &Document) -> BTreeMap<usize, Section> {
    let rows = document.sections.iter().flat_map(|section| &section.tables).flat_map(|table| &table.rows);
    let mut positions = rows.filter_map(|row| row[0].scenario).unique().collect_vec();
    // The row of a lone pipeline says it all.
    let Some(&first) = positions.first().filter(|_| report.pipeline_count() > 1) else {
        return BTreeMap::new();
    };
    let section = |position: usize| report.section(&report.scenarios[position]);
    let cells: usize = section(first).tables.iter().map(|table| table.rows.len() * table.header.len()).sum();
    if cells * positions.len() > MAX_CELLS {
        positions = report.drawn_scenarios().map(|(position, _)| position).take(MAX_CELLS / cells).collect();
    }
    positions.into_iter().map(|position| (position, section(position))).collect()
}

fn appendix(report: &Report) -> Vec<(String, Vec<Table>)> {
    let is_small = |stats: &&ScenarioStats| stats.flags.len() <= MAX_PIPELINES;
    let paired = &report.metrics.headline[..report.metrics.headline.len().min(MAX_PAIRED_METRICS)];
    let pairs = |stats| paired.iter().map(|&metric| comparison::pairs(stats, metric)).collect();
    let variants = report.variants.as_ref().filter(is_small);
    let mut parts =
        Vec::from_iter(variants.map(|variants| ("Every pair of variants".to_owned(), pairs(variants))));
    for group in report.drawn_groups().filter(|_| report.pipeline_count() <= MAX_PIPELINES) {
        let pairs = Standings::all(group, paired).iter().map(Standings::pairs).collect_vec();
        let heading = format!("Every pair of pipelines across instances{}", instances::place(group));
        parts.extend((!pairs.is_empty()).then_some((heading, pairs)));
    }
    let metrics = report.results.metrics();
    for stats in report.drawn_scenarios().map(|(_, stats)| stats).filter(is_small) {
        parts.push((format!("Every metric{}", stats.place()), vec![comparison::by_metric(stats, &metrics)]));
        if stats.flags.len() > 1 {
            parts.push((format!("Every pair of pipelines{}", stats.place()), pairs(stats)));
        } else if report.is_condensed() {
            let groups = Some(report.breakdown(stats)).filter(|tables| !tables.is_empty());
            parts.extend(groups.map(|tables| (format!("Groups of tasks{}", stats.place()), tables)));
        }
    }
    parts
}
