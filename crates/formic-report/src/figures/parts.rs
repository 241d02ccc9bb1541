//! What a pipeline's flow time and its messages consist of.

use formic_engine::Metric::*;
use itertools::Itertools;

use super::choice::{self, ALIKE, Contrast};
use super::drawing::{Axis, Key, Mark, Paint, Panel, Plot};
use super::ranking::HALF_BAR;
use super::runs::{Runs, WHEN_READY};
use crate::comparison::{Case, ScenarioStats};
use crate::metrics::title;
use crate::number::Precision;

/// A part below this share of the longest bar cannot be seen, and gets no key.
const VISIBLE: f64 = 0.002;

pub fn of_flow(stats: &ScenarioStats, runs: &Runs) -> Option<Plot> {
    let parts = |case: Case| {
        let (flow_s, wait_s) = (case.mean(MeanFlow)?, case.mean(MeanWait)?);
        let digest = runs.all.iter().find(|run| run.pipeline == case.pipeline).map(|run| &run.digest);
        let sums = digest.map(|digest| digest.wait_parts).unwrap_or_default();
        let [failed_s, transfer_s, for_cores_s] = [sums.failed_s, sums.transfer_s, sums.for_cores_s]
            .map(|part_s| if part_s > 0.0 { wait_s * part_s / sums.total_s } else { 0.0 });
        let queue_s = (wait_s - failed_s - transfer_s - for_cores_s).max(0.0);
        // The metrics of lookups cover all tasks, and so fit only if the waits do too.
        let covers_all = digest.is_some_and(|digest| digest.warmup_s == Some(0.0))
            && case.total(Completed) == case.total(Tasks);
        let lookup_s = case.mean(MeanLookup).filter(|_| covers_all).unwrap_or(0.0);
        let lookup_s = queue_s.min(lookup_s * case.total(Lookups) / case.total(Tasks));
        Some([lookup_s, queue_s - lookup_s, failed_s, transfer_s, for_cores_s, flow_s - wait_s])
    };
    let has_transfers = runs.all.iter().any(|run| run.digest.wait_parts.transfer_s > 0.0);
    let has_failures = runs.all.iter().any(|run| run.digest.wait_parts.failed_s > 0.0);
    let mut queue = "Queue".to_owned();
    queue.extend(
        stats.cases().any(|case| case.total(FailedLookups) > 0.0).then_some(" and pauses between lookups"),
    );
    queue.extend(has_transfers.then_some(", up to its turn on the link"));
    let kinds = [
        ("Lookup", Paint::INK),
        (&queue[..], Paint::IDLE),
        ("Failed attempts", Paint::FAILED),
        ("Transfer", Paint::TRANSFER),
        ("Queue for cores, with its input there", Paint::INK.thinned(0.62)),
        ("Run", Paint::RUNNING),
    ];
    let mut caption = "Where a task's time goes, from its arrival to its end.".to_owned();
    caption.extend(runs.all.iter().any(|run| !run.digest.chain.is_empty()).then_some(WHEN_READY));
    if (has_transfers || has_failures) && stats.replications > 1 {
        caption += " Wait and run are the means of all replications; the wait is divided as in the first.";
    }
    stacked(stats, "time", caption, &title(MeanFlow), kinds, parts)
}

pub fn of_messages(stats: &ScenarioStats) -> Option<Plot> {
    let kinds = [("For lookups", Paint::RUNNING), ("For the directory's upkeep", Paint::TRANSFER)];
    let parts = |case: Case| Some([case.mean(Messages)?, case.mean(UpkeepMessages)?]);
    stats.cases().find(|case| case.total(UpkeepMessages) > 0.0)?;
    stacked(stats, "messages", "All that discovery sends.".to_owned(), "Messages of both kinds", kinds, parts)
}

/// A bar for each pipeline, the shortest first and flagged ones last.
pub fn stacked<const N: usize>(
    stats: &ScenarioStats,
    name: &str,
    caption: String,
    label: &str,
    kinds: [(&str, Paint); N],
    parts: impl Fn(Case) -> Option<[f64; N]>,
) -> Option<Plot> {
    let bars =
        stats.cases().filter_map(|case| parts(case).map(|parts| (case, parts, parts.iter().sum::<f64>())));
    let (bars, middle) = choice::rows(
        bars.sorted_by(|a, b| a.0.flag().is_some().cmp(&b.0.flag().is_some()).then(a.2.total_cmp(&b.2)))
            .collect(),
    );
    let (longest, precision) =
        (bars.iter().map(|bar| bar.2).reduce(f64::max)?, Precision::of(bars.iter().map(|bar| bar.2)));
    let is_visible = |kind: usize| bars.iter().any(|bar| bar.1[kind] > VISIBLE * longest);
    let mut marks = Vec::new();
    for (row, (_, parts, total)) in bars.iter().enumerate() {
        let (row, mut from) = (row as f64, 0.0);
        for (kind, part) in parts.iter().enumerate() {
            let block = Mark::Block((from, row - HALF_BAR), (from + part, row + HALF_BAR), kinds[kind].1);
            marks.extend((*part > 0.0 && is_visible(kind)).then_some(block));
            from += part;
        }
        marks.push(Mark::Label((*total, row), precision.write(*total)));
    }
    let names = stats.short_names();
    let rows = Axis::rows(bars.iter().map(|bar| bar.0.label(names[bar.0.pipeline].clone()).marked()));
    let panel = Panel::new("", &Axis::from_zero(label, [longest]), &rows, marks);
    let keys = (0..N).filter(|&kind| is_visible(kind)).map(|kind| Key::block(kinds[kind].1, kinds[kind].0));
    let flag = bars.iter().any(|bar| bar.0.flag().is_some()).then(Key::flag);
    let caption = caption + &choice::left_out(middle.iter().map(|bar| bar.0.name()));
    let are_alike = (0..N)
        .all(|kind| !is_visible(kind) || Contrast::of(bars.iter().map(|bar| bar.1[kind])) == Contrast::None);
    Some(
        Plot::new(name, caption, vec![panel])
            .with_keys(keys.chain(flag))
            .aside_if(are_alike && bars.len() > 1, ALIKE),
    )
}
