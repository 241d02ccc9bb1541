//! The lines that a figure of a sweep draws, with their axis and keys.

use formic_engine::Metric;
use itertools::Itertools;

use super::choice;
use super::drawing::{Axis, Key};
use crate::comparison::Case;
use crate::metrics::title;

/// The lines to draw and the others, each in order of merit. In each of `contests`, all lines have a case.
///
/// A line's merit is its mean place between a contest's best mean and its worst. The lines that win and that lose
/// most often are drawn too.
pub fn choose(contests: &[Vec<Case>], metric: Metric) -> (Vec<usize>, Vec<usize>) {
    let count = contests.iter().map(Vec::len).max().unwrap_or(0);
    let sign = metric.goal().map_or(1.0, |goal| goal.sign());
    let (mut scores, mut wins, mut losses) = (vec![0.0; count], vec![0; count], vec![0; count]);
    for cases in contests {
        let value = |case: &Case| Some(sign * case.mean(metric).filter(|_| case.flag().is_none())?);
        let (best, worst) = cases.iter().filter_map(value).minmax().into_option().unwrap_or_default();
        for (line, case) in cases.iter().enumerate() {
            let place =
                value(case).map_or(1.0, |value| (value - best) / (worst - best).max(f64::MIN_POSITIVE));
            scores[line] += place;
            wins[line] += usize::from(place == 0.0);
            losses[line] += usize::from(place == 1.0);
        }
    }
    let order = (0..count).sorted_by(|&a, &b| scores[a].total_cmp(&scores[b])).collect_vec();
    let most = |counts: &[usize]| order.iter().position_min_by_key(|&&line| std::cmp::Reverse(counts[line]));
    let scores = order.iter().map(|&line| scores[line]).collect_vec();
    let taken = choice::lines(&scores, most(&wins).into_iter().chain(most(&losses)));
    let (drawn, others): (Vec<_>, Vec<_>) = (0..count).partition(|position| taken.contains(position));
    [drawn, others].map(|positions| positions.into_iter().map(|position| order[position]).collect()).into()
}

/// An axis for the means and intervals of `cases`, unless they have none.
pub fn metric_axis<'a>(cases: impl Iterator<Item = Case<'a>>, metric: Metric) -> Option<Axis> {
    let estimates = cases.filter_map(|case| case.estimate(metric)).collect_vec();
    let means = estimates.iter().map(|estimate| estimate[0]).collect_vec();
    (!means.is_empty()).then(|| Axis::fitting(title(metric), &means, estimates.concat()))
}

/// The keys that `cases` need: `interval` if they have any, and that for flags.
pub fn keys<'a>(cases: impl Iterator<Item = Case<'a>> + Clone, metric: Metric, interval: Key) -> Vec<Key> {
    let has_intervals =
        cases.clone().any(|case| case.estimate(metric).is_some_and(|[_, low, high]| low < high));
    let has_flags = cases.clone().any(|case| case.flag().is_some());
    has_intervals.then_some(interval).into_iter().chain(has_flags.then(Key::flagged)).collect()
}
