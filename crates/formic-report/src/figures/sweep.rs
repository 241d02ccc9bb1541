//! Which figures a whole sweep gets.

use formic_engine::Metric;
use itertools::Itertools;

use super::choice::{ALIKE, Contrast};
use super::drawing::Plot;
use super::{sweep_curves, sweep_rows};
use crate::comparison::Report;

const MAX_PATHS: usize = 3;

/// For each of `metrics`, the telling ones first: curves over each path with numbers for values, or else a row
/// for each scenario.
pub fn all(report: &Report, metrics: &[Metric]) -> Vec<Plot> {
    let values = |path: usize| {
        let values = report.results.scenarios.iter().map(|scenario| scenario.values[path].as_f64());
        let values =
            values.collect::<Option<Vec<_>>>()?.into_iter().sorted_by(f64::total_cmp).dedup().collect_vec();
        (values.len() > 1).then_some((path, values))
    };
    let paths = (0..report.results.swept_paths.len()).filter_map(values);
    let paths =
        paths.sorted_by_key(|(_, values)| std::cmp::Reverse(values.len())).take(MAX_PATHS).collect_vec();
    // How far the pipelines lie apart at most, and how far all means do.
    let contrast = |&metric: &Metric| {
        let cases = report.scenarios.iter().flat_map(|stats| stats.cases());
        let among = report.scenarios.iter().map(|stats| Contrast::among(stats, metric)).min();
        (among.unwrap_or(Contrast::None), Contrast::of(cases.filter_map(|case| case.mean(metric))))
    };
    let (mut plots, are_chosen) = (Vec::new(), report.results.chosen_metrics().is_some());
    for metric in
        metrics.iter().copied().sorted_by_cached_key(|metric| (!are_chosen).then(|| contrast(metric)))
    {
        let mut own = Vec::from_iter(sweep_rows::overall(report, metric));
        own.extend(
            paths.iter().filter_map(|(path, values)| sweep_curves::over(report, *path, values, metric)),
        );
        if paths.is_empty() && report.variants.is_none() && report.scenarios.len() > 1 {
            own.extend(sweep_rows::by_scenario(report, metric));
        }
        let is_flat = contrast(&metric).1 == Contrast::None && !are_chosen;
        let reason = if report.pipeline_count() > 1 { ALIKE } else { "The scenarios hardly differ" };
        plots.extend(own.into_iter().map(|plot| plot.aside_if(is_flat, reason)));
    }
    plots
}
