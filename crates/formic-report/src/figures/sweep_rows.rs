//! A sweep in rows: one for each pipeline, or one for each scenario.

use formic_engine::{Goal, Metric};
use itertools::Itertools;

use super::choice::{self, Contrast, MAX_LINES, MAX_ROWS};
use super::drawing::{Axis, Key, Mark, Paint, Panel, Plot, Style};
use super::ranking::INTERVAL;
use super::sweep_lines;
use crate::comparison::{Report, ScenarioStats};
use crate::labels::Quantity;
use crate::metrics::{first_place, title};
use crate::text::{shorten_all, thin};

/// A sweep of more scenarios than this is summed up.
const FEW_SCENARIOS: usize = 6;
/// In pixels, for each pipeline within a scenario's row.
const LANE_HEIGHT: f64 = 5.0;

/// Each pipeline's means as multiples of the best, where curves alone would not show who is ahead.
pub fn overall(report: &Report, metric: Metric) -> Option<Plot> {
    let (count, scenarios) = (report.pipeline_count(), &report.scenarios);
    let is_crowded = scenarios.len() > if count > MAX_LINES { 1 } else { FEW_SCENARIOS };
    let differ = scenarios.iter().any(|stats| Contrast::among(stats, metric) < Contrast::None);
    let bests: Vec<f64> = scenarios.iter().map(|stats| best(stats, metric)).collect::<Option<_>>()?;
    if !(is_crowded && differ && report.instance_groups.is_empty()) {
        return None;
    }
    let row = |pipeline: usize| {
        let ratio = |(stats, best): (&ScenarioStats, &f64)| {
            let case = stats.cases().nth(pipeline)?;
            Some((case.mean(metric)? / best, case.flag().is_some()))
        };
        let ratios = scenarios.iter().zip(&bests).filter_map(ratio).collect_vec();
        let mean =
            libm::exp(ratios.iter().map(|ratio| libm::log(ratio.0)).sum::<f64>() / ratios.len() as f64);
        (mean > 0.0).then(|| (pipeline, mean, ratios.iter().any(|ratio| ratio.1), ratios))
    };
    let sign = metric.goal().map_or(1.0, Goal::sign);
    let rows = (0..count)
        .filter_map(row)
        .sorted_by(|a, b| a.2.cmp(&b.2).then((sign * a.1).total_cmp(&(sign * b.1))));
    let ((rows, middle), names) = (choice::rows(rows.collect()), scenarios[0].short_names());
    let mut marks = Vec::new();
    for (row, (pipeline, mean, _, ratios)) in rows.iter().enumerate() {
        let (row, dots) = (row as f64, ratios.iter().sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec());
        marks.extend(thin(&dots, MAX_ROWS).map(|dot| Mark::Marker((dot.0, row), Style(*pipeline), dot.1)));
        marks.push(Mark::Line(vec![(*mean, row - 0.45), (*mean, row + 0.45)], Paint::INK.pen()));
        marks.push(Mark::Label((dots[dots.len() - 1].0, row), format!("{mean:.2}")));
    }
    let x = ratio_axis(metric, rows.iter().flat_map(|row| &row.3).map(|ratio| ratio.0));
    let panel = Panel::new("", &x, &Axis::rows(rows.iter().map(|row| names[row.0].clone())), marks);
    let caption =
        format!("{} in all {} scenarios, {} first.", title(metric), scenarios.len(), first_place(metric))
            + &choice::left_out(middle.iter().map(|row| &names[row.0]));
    let keys = [Key::note("Each marker is a scenario; the stroke and the figure are their geometric mean")];
    let flag = rows.iter().any(|row| row.2).then(Key::flagged);
    Some(
        Plot::new(&format!("{}-overall", metric.name()), caption, vec![panel])
            .with_keys(flag)
            .with_keys(keys),
    )
}

pub fn by_scenario(report: &Report, metric: Metric) -> Option<Plot> {
    let shown = thin(&report.scenarios, MAX_ROWS).collect_vec();
    let contests = shown.iter().map(|stats| stats.cases().collect_vec()).collect_vec();
    let ((drawn, others), names) = (sweep_lines::choose(&contests, metric), shown[0].short_names());
    // Scenarios of different sizes would squeeze the pipelines of each into one spot.
    let bests = shown.iter().map(|stats| best(stats, metric)).collect::<Option<Vec<_>>>();
    let bests =
        bests.filter(|bests| drawn.len() > 1 && bests.iter().any(|a| bests.iter().any(|b| *a > 4.0 * b)));
    let (mut marks, mut ends) = (Vec::new(), Vec::new());
    for (row, cases) in contests.iter().enumerate() {
        let (unit, row) = (bests.as_ref().map_or(1.0, |bests| bests[row]), row as f64);
        marks.push(Mark::Block((f64::MIN, row - 0.45), (f64::MAX, row + 0.45), Paint::INK.thinned(0.05)));
        for (lane, &case) in drawn.iter().filter_map(|&line| cases.get(line)).enumerate() {
            let Some([mean, low, high]) = case.estimate(metric).map(|all| all.map(|end| end / unit)) else {
                continue;
            };
            let (y, style) =
                (row + 0.7 * ((lane as f64 + 0.5) / drawn.len() as f64 - 0.5), Style(case.pipeline));
            marks.extend((low < high).then_some(Mark::Whisker(low, high, y, style.paint())));
            marks.push(Mark::Marker((mean, y), style, case.flag().is_some()));
            ends.extend([mean, high, low.max(mean / 2.0)]);
        }
    }
    let cases = contests.iter().flat_map(|cases| drawn.iter().filter_map(|&line| cases.get(line).copied()));
    let x = match bests {
        Some(_) => ratio_axis(metric, ends.into_iter()),
        None => sweep_lines::metric_axis(cases.clone(), metric)?,
    };
    let labels =
        shown.iter().map(|stats| report.labels.values(&stats.runs.info.values).join(" / ")).collect_vec();
    let y = Axis::rows(shorten_all(&labels, 100)).with_row_height(LANE_HEIGHT * drawn.len() as f64);
    let mut caption = format!("{} by scenario.", title(metric));
    if shown.len() < report.scenarios.len() {
        caption += &format!(" Shown are {} of {} scenarios.", shown.len(), report.scenarios.len());
    }
    caption += &choice::left_out(others.iter().map(|&line| &names[line]));
    let keys = (drawn.iter().map(|&line| Key::marker(Style(line), &names[line])))
        .chain(sweep_lines::keys(cases, metric, Key::whisker(INTERVAL)))
        .chain([Key::note(format!("Rows: {}", report.labels.quantities().join(" / ")))]);
    Some(Plot::new(metric.name(), caption, vec![Panel::new("", &x, &y, marks)]).with_keys(keys))
}

/// The first mean of the ranking, if others can be divided by it.
fn best(stats: &ScenarioStats, metric: Metric) -> Option<f64> {
    stats.ranking(metric).first().map(|first| first.1).filter(|&mean| mean > 0.0)
}

/// An axis for means as multiples of the best.
fn ratio_axis(metric: Metric, ratios: impl Iterator<Item = f64>) -> Axis {
    let label = format!(
        "{}, as a multiple of the {}",
        Quantity::of_key(metric.name()).without_unit(),
        first_place(metric)
    );
    let (low, high) = ratios.chain([1.0]).minmax().into_option().unwrap_or_default();
    if low > 0.0 && high / low > 6.0 {
        Axis::log(label, [low, high])
    } else {
        Axis::linear(label, [low, high])
    }
}
