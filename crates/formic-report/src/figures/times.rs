//! Distributions of the tasks' times: over all of them, and by group.

use itertools::Itertools;

use super::drawing::{Axis, Key, Mark, Paint, Panel, Plot, Point};
use super::runs::{DrawnRun, Runs};
use crate::digest::{Group, RunDigest};
use crate::text::shorten_all;

const FLOW: &str = "Flow time (s)";
const WAIT: &str = "Wait (s)";
const HALF_BOX: f64 = 0.32;

pub fn flow(runs: &Runs) -> Option<Plot> {
    cumulative(runs, "flow", FLOW, "end", |digest| &digest.flow_s)
}

pub fn flow_by_group(runs: &Runs) -> impl Iterator<Item = Plot> {
    let by_priority =
        boxes(runs, "flow-by-priority", FLOW, "Flow time by priority", |digest| &digest.by_priority);
    by_priority
        .into_iter()
        .chain(boxes(runs, "flow-by-user", FLOW, "Flow time by user", |digest| &digest.by_user))
}

pub fn waits(runs: &Runs) -> impl Iterator<Item = Plot> {
    let by_cores = boxes(runs, "wait-by-cores", WAIT, "Waits by the cores needed", |digest| &digest.by_cores);
    let by_gpus = boxes(runs, "wait-by-gpus", WAIT, "Waits by the GPUs needed", |digest| &digest.by_gpus);
    cumulative(runs, "wait", WAIT, "start", |digest| &digest.wait_s)
        .into_iter()
        .chain(by_gpus)
        .chain(by_cores)
}

/// The steps by which the share of `sorted` values rises to 100%.
pub fn rising_share(sorted: &[f64], total: usize) -> Vec<Point> {
    let percent = |count: usize| 100.0 * count as f64 / total as f64;
    let (mut points, mut below) = (Vec::new(), 0);
    for (count, &at) in sorted.iter().dedup_with_count() {
        // Steps too small to see are drawn as a smooth line.
        points.extend((percent(count) > 1.0 && at > 0.0).then(|| (at, percent(below))));
        below += count;
        points.push((at, percent(below)));
    }
    points
}

fn cumulative(
    runs: &Runs,
    name: &str,
    label: &str,
    what: &str,
    times: fn(&RunDigest) -> &Vec<f64>,
) -> Option<Plot> {
    let shown = runs.compared(|digest| !times(digest).is_empty())?;
    let all = || shown.runs.iter().map(|run| times(&run.digest));
    // A few very short times do not call for a log scale, but those of 0 need their place on one.
    let typical = all().flat_map(|times| {
        let zeros = times.partition_point(|&time_s| time_s <= 0.0);
        times[..zeros].iter().chain(&times[zeros + (times.len() - zeros) / 10..])
    });
    let x = Axis::fitting(label, &typical.copied().collect_vec(), all().flatten().copied());
    let curve =
        |run: &&DrawnRun| Mark::curve(rising_share(times(&run.digest), times(&run.digest).len()), run.style);
    let marks = shown.runs.iter().rev().flat_map(curve);
    let panel = Panel::new("", &x, &Axis::from_zero("Completed tasks (%)", [100.0]), marks);
    let caption = format!(
        "The share of tasks that {what} within a given time of their arrival. Further left is better.{}",
        shown.tasks()
    );
    Some(shown.plot(name, caption, vec![panel], shown.curve_keys()))
}

fn boxes(
    runs: &Runs,
    name: &str,
    label: &str,
    what: &str,
    groups: fn(&RunDigest) -> &Vec<Group>,
) -> Option<Plot> {
    let shown = runs.compared(|digest| groups(digest).iter().any(|group| group.percentiles_s.is_some()))?;
    let all = shown.runs.iter().flat_map(|run| groups(&run.digest)).filter_map(|group| group.percentiles_s);
    let x = Axis::fitting(label, &all.flatten().collect_vec(), []);
    let panel = |run: &&DrawnRun| {
        let marks = groups(&run.digest).iter().enumerate().flat_map(|(row, group)| {
            let (row, paint) = (row as f64, run.style.paint());
            let Some([low, first, median, third, high]) = group.percentiles_s else {
                return vec![Mark::Label((0.0, row), "none completed".to_owned())];
            };
            let (top, bottom) = (row - HALF_BOX, row + HALF_BOX);
            vec![
                Mark::Whisker(low, high, row, paint),
                Mark::Block((first, top), (third, bottom), run.style.tint()),
                Mark::Outline((first, top), (third, bottom), paint),
                Mark::Line(vec![(median, top), (median, bottom)], Paint::INK.pen()),
            ]
        });
        let labels = groups(&run.digest).iter().map(|group| &group.label).collect_vec();
        Panel::new(&run.name, &x, &Axis::rows(shorten_all(&labels, 20)), marks)
    };
    let keys = vec![Key::outline("Quartiles, with the median"), Key::whisker("5th to 95th percentile")];
    let caption = format!("{what}.{}", shown.tasks());
    Some(shown.plot(name, caption, shown.runs.iter().map(panel).collect(), keys))
}
