//! Means over a swept number.

use formic_engine::Metric;
use formic_experiment::analysis::path_endings;
use itertools::Itertools;

use super::choice::{MAX_ROWS, naming};
use super::drawing::{Axis, Key, Mark, Paint, Panel, Pen, Plot, Style};
use super::ranking::INTERVAL;
use super::sweep_lines;
use crate::comparison::{Case, Report, ScenarioStats};
use crate::metrics::title;
use crate::text::{grouped, shorten, shorten_all, thin};

const MAX_PANELS: usize = 6;
const MAX_POINTS: usize = 100;
/// A line with more points than this has markers on only this many.
const MAX_MARKERS: usize = 8;
const MAX_LABEL: usize = 100;
const MAX_BANDS: usize = 4;
const BAND: f64 = 0.16;

/// The swept values, rising, each with a case for every line.
type Table<'a> = Vec<(f64, Vec<Case<'a>>)>;

/// `values` are those of `path`, rising.
pub fn over(report: &Report, path: usize, values: &[f64], metric: Metric) -> Option<Plot> {
    let others =
        |stats: &ScenarioStats| report.labels.settings(&stats.runs.info.values, |other| other != path);
    let slices = grouped(report.scenarios.iter().map(|stats| (others(stats), stats)));
    // A lone pipeline leaves the lines free to stand for the other swept values.
    let (names, panels, cut) = if report.pipeline_count() == 1 && slices.len() > 1 {
        let names = slices.iter().map(|slice| &slice.0).collect_vec();
        let lines = slices.iter().flat_map(|slice| &slice.1).copied();
        (shorten_all(&names, MAX_LABEL), vec![(String::new(), table(lines, path))], String::new())
    } else {
        let panel = |(title, scenarios): &(String, Vec<_>)| {
            (shorten(title, MAX_LABEL), table(scenarios.iter().copied(), path))
        };
        let cut = format!(
            " Shown are {MAX_PANELS} of the {} combinations of the other swept values.",
            slices.len()
        );
        let cut = if slices.len() > MAX_PANELS { cut } else { String::new() };
        (report.scenarios[0].short_names(), thin(&slices, MAX_PANELS).map(panel).collect(), cut)
    };
    let contests = panels.iter().flat_map(|(_, table)| table).map(|(_, cases)| cases.clone()).collect_vec();
    let (mut drawn, mut grey) = sweep_lines::choose(&contests, metric);
    [&mut drawn, &mut grey].into_iter().for_each(|lines| lines.retain(|&line| line < names.len()));

    let quantity = shorten(&report.labels.quantities()[path], MAX_LABEL);
    let (x, y) = (
        Axis::swept(&quantity, values),
        sweep_lines::metric_axis(contests.iter().flatten().copied(), metric)?,
    );
    // Many bands would be one smear.
    let has_all_bands = drawn.len() <= MAX_BANDS;
    let has_band = |line: &usize| has_all_bands || [drawn.first(), drawn.last()].contains(&Some(line));
    let interval =
        if has_all_bands { INTERVAL.to_owned() } else { format!("{INTERVAL} of the first and the last") };
    let panel = |(title, table): &(String, Table)| {
        let means = |&line: &usize| points(table, line, metric).map(|(x, [mean, ..], _)| (x, mean)).collect();
        let behind = thin(&grey, MAX_ROWS).map(|line| Mark::Line(means(line), Pen::FAINT));
        let marks = drawn.iter().rev().flat_map(|&line| marks(table, line, metric, has_band(&line)));
        Panel::new(title, &x, &y, behind.chain(marks.sorted_by_key(|mark| !matches!(mark, Mark::Area(..)))))
    };
    let caption = format!("{} against {quantity}.{cut}", title(metric))
        + &naming(
            "Thin and without markers, from the middle of the ranking",
            grey.iter().map(|&line| &names[line]),
        );
    let name = format!("{}-over-{}", metric.name(), path_endings(&report.results.swept_paths)[path]);
    let cases = contests.iter().flat_map(|cases| drawn.iter().filter_map(|&line| cases.get(line).copied()));
    let keys = (drawn.iter().map(|&line| Key::curve(Style(line), &names[line])))
        .chain((!grey.is_empty()).then(|| Key::line(Pen::FAINT, format!("The other {}", grey.len()))))
        .chain(sweep_lines::keys(cases, metric, Key::block(Paint::INK.thinned(BAND), interval)));
    let plot = Plot::new(&name, caption, panels.iter().map(panel).collect()).with_keys(keys);
    Some(Plot { panel_width: if panels.len().is_multiple_of(3) { 220.0 } else { plot.panel_width }, ..plot })
}

fn table<'a>(scenarios: impl Iterator<Item = &'a ScenarioStats<'a>>, path: usize) -> Table<'a> {
    let by_value = grouped(scenarios.map(|stats| (&stats.runs.info.values[path], stats)));
    let row = |(value, scenarios): (&serde_json::Value, Vec<&'a ScenarioStats<'a>>)| {
        Some((value.as_f64()?, scenarios.into_iter().flat_map(ScenarioStats::cases).collect()))
    };
    let rows: Table =
        by_value.into_iter().filter_map(row).sorted_by(|a: &(f64, _), b| a.0.total_cmp(&b.0)).collect();
    thin(&rows, MAX_POINTS).cloned().collect()
}

/// Each swept value with the line's estimate, and whether it is flagged.
fn points(table: &Table, line: usize, metric: Metric) -> impl Iterator<Item = (f64, [f64; 3], bool)> {
    table.iter().filter_map(move |(x, cases)| {
        let case = cases.get(line)?;
        Some((*x, case.estimate(metric)?, case.flag().is_some()))
    })
}

fn marks(table: &Table, line: usize, metric: Metric, has_band: bool) -> Vec<Mark> {
    let (points, style) = (points(table, line, metric).collect_vec(), Style(line));
    let edge = |part: usize| points.iter().map(move |(x, estimate, _)| (*x, estimate[part]));
    let mut marks = vec![Mark::Line(edge(0).collect(), style.pen())];
    if has_band && edge(1).ne(edge(2)) {
        marks.push(Mark::Area(edge(1).chain(edge(2).rev()).collect(), style.paint().thinned(BAND)));
    }
    let stride = points.len().div_ceil(MAX_MARKERS).max(1);
    for (index, &(x, [mean, ..], is_flagged)) in points.iter().enumerate() {
        let is_marked = is_flagged || (index + line).is_multiple_of(stride);
        marks.extend(is_marked.then_some(Mark::Marker((x, mean), style, is_flagged)));
    }
    marks
}
