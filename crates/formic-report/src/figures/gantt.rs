//! Gantt charts: what each resource did when. All pipelines' charts have the same axes and rows.

use formic_experiment::folder::NumberedCores;
use itertools::Itertools;

use super::drawing::{Axis, Key, Mark, Paint, Panel, Plot, Point, Style, duration};
use super::runs::{DrawnRun, Runs, resource_label};
use crate::digest::{Gantt, GanttRow, Span};
use crate::text::{MAX_NAME, shorten, shorten_all};

/// The first pipelines of the file have a chart even if the page does not show it.
const FIRST_PIPELINES: usize = 16;
/// Charts in which no row is ever used this much look empty.
const IDLE_PERCENT: u8 = 20;
/// In pixels: all rows together, and one with bars in it.
const LEAST_HEIGHT: f64 = 110.0;
const BAR_ROW_HEIGHT: f64 = 26.0;
/// Within a row, from its middle: the top and the bottom, and where the strip of the link begins.
const TOP: f64 = -0.42;
const BOTTOM: f64 = 0.44;
const LINK_TOP: f64 = 0.2;
const DOWN: Paint = Paint::INK.thinned(0.64);
/// A diamond in ink.
const LAST: Style = Style(38);

/// What the charts of one comparison share.
struct Frame {
    x: Axis,
    /// The longest of their steps, unless they all show single attempts.
    step_s: Option<f64>,
    has_links: bool,
}

/// If the charts `differ` little, the page shows only those of the best and the worst pipeline.
pub fn all(runs: &Runs, differ: bool) -> Vec<Plot> {
    let Some(shown) = runs.shown(|digest| end_s(&digest.gantt).is_some()) else { return Vec::new() };
    let is_shown = |run: &DrawnRun| shown.runs.iter().any(|shown| shown.pipeline == run.pipeline);
    let drawn = runs.all.iter().filter(|run| is_shown(run) || run.pipeline < FIRST_PIPELINES);
    let drawn = drawn.filter(|run| end_s(&run.digest.gantt).is_some()).collect_vec();
    let charts = || drawn.iter().map(|run| &run.digest.gantt);
    let from_s = charts().map(|gantt| {
        gantt.step_s.map_or(gantt.spans.first().map_or(0.0, |span| span.start_s), |_| gantt.from_s)
    });
    let frame = Frame {
        x: Axis::time(from_s.fold(f64::MAX, f64::min), charts().filter_map(end_s).fold(0.0, f64::max)),
        step_s: (charts().filter_map(|gantt| gantt.step_s).reduce(f64::max))
            .filter(|_| charts().any(|gantt| gantt.spans.is_empty())),
        has_links: charts().flat_map(|gantt| &gantt.rows).any(|row| !row.link.is_empty()),
    };
    let mut tracks =
        charts().flat_map(|gantt| &gantt.rows).flat_map(|row| [&row.run, &row.failed, &row.link, &row.down]);
    let is_idle =
        frame.step_s.is_some() && tracks.all(|steps| steps.iter().all(|&percent| percent < IDLE_PERCENT));
    let (mut plots, mut seen) = (Vec::new(), Vec::new());
    for run in drawn {
        let plot = plot(run, &frame).with_keys(runs.notes([run]));
        let is_end = run.is_extreme
            || [shown.runs[0], shown.runs[shown.runs.len() - 1]]
                .iter()
                .any(|end| end.pipeline == run.pipeline);
        let plot = plot
            .aside_if(!is_shown(run), "From the middle of the ranking")
            .aside_if(!is_end && seen.contains(&&run.digest.gantt), "The same as a schedule above")
            .aside_if(!is_end && !differ, "From the middle of the ranking")
            .aside_if(is_idle, "The grid is nearly idle");
        seen.extend(plot.aside.is_none().then_some(&run.digest.gantt));
        plots.push(plot);
    }
    plots[0].caption += &shown.others;
    plots
}

fn end_s(gantt: &Gantt) -> Option<f64> {
    let rows = gantt.rows.iter().filter_map(|row| row.end_s);
    rows.chain(gantt.spans.iter().map(|span| span.finish_s)).reduce(f64::max)
}

fn plot(run: &DrawnRun, frame: &Frame) -> Plot {
    let gantt = &run.digest.gantt;
    let step_s = frame.step_s.filter(|_| gantt.step_s.is_some());
    let least = if step_s.is_none() && gantt.rows.len() <= 16 {
        BAR_ROW_HEIGHT
    } else {
        20.0 * f64::from(frame.has_links)
    };
    let names = gantt.rows.iter().map(|row| resource_label(&row.name)).collect_vec();
    let y = Axis::rows(shorten_all(&names, 20)).with_row_height(least.max(LEAST_HEIGHT / names.len() as f64));
    let floor = if frame.has_links { LINK_TOP - 0.05 } else { BOTTOM };
    let mut marks = Vec::new();
    for index in 0..gantt.rows.len() {
        let (row, end_s) = (index as f64, end_s(gantt).unwrap_or(0.0));
        marks.push(Mark::Block((gantt.from_s, row + TOP), (end_s, row + floor), Paint::INK.thinned(0.05)));
        match step_s {
            Some(step_s) => marks.extend(areas(gantt, index, step_s, floor, y.row_height.unwrap_or(1.0))),
            None => marks.extend(bars(gantt, index, floor)),
        }
    }
    let any = |track: fn(&GanttRow) -> &Vec<u8>| gantt.rows.iter().any(|row| !track(row).is_empty());
    let running = if step_s.is_some() {
        "Running, as a share of the cores"
    } else {
        "A task, as high as the cores that it asks for"
    };
    let keys = [
        (true, Key::block(Paint::RUNNING, running)),
        (gantt.sampled_tasks.is_some(), Key::note("A thin line marks the end of a row's last task")),
        (any(|row| &row.failed), Key::block(Paint::FAILED, "Attempts that failed")),
        (any(|row| &row.link), Key::block(Paint::TRANSFER, "Link carrying input")),
        (any(|row| &row.down), Key::block(DOWN, "Down or absent")),
    ];
    let mut keys = keys.into_iter().filter_map(|(applies, key)| applies.then_some(key)).collect_vec();
    for (mark, key) in run.warmup().into_iter().chain(last_task(gantt, floor)) {
        marks.push(mark);
        keys.push(key);
    }
    keys.extend(gantt.cut_s.map(|_| Key::note(format!("Only the first {} tasks", gantt.spans.len()))));
    let caption = format!("The schedule of {}.{}", run.name.trim_end_matches(" !"), limits(run, step_s));
    let name = format!("gantt-{}", run.name);
    Plot::new(&name, caption, vec![Panel::new(&run.name, &frame.x, &y, marks)]).with_keys(keys)
}

/// What the caption says of the detail that the chart lacks.
fn limits(run: &DrawnRun, step_s: Option<f64>) -> String {
    let (gantt, count) = (&run.digest.gantt, run.digest.resource_count);
    let mut text = String::new();
    if let Some(step_s) = step_s {
        text += &format!(" Heights are the shares in use, in steps of {}.", duration(step_s));
        text.extend((gantt.rows.len() < count).then_some(" Each row is a group of resources."));
        text.extend(
            gantt.sampled_tasks.map(|tasks| format!(" Runs and transfers are estimated from {tasks} tasks.")),
        );
    } else if gantt.cut_s.is_some() || gantt.rows.len() < count {
        let (tasks, rows) = (gantt.spans.len(), gantt.rows.len());
        text += &format!(
            " formic 0.1 kept only {tasks} tasks on {rows} of {count} resources; run it again for all."
        );
    }
    text
}

fn last_task(gantt: &Gantt, floor: f64) -> Option<(Mark, Key)> {
    let lasts = gantt.rows.iter().filter_map(|row| row.last.as_ref());
    let (span, resource) = lasts.max_by(|a, b| a.0.finish_s.total_cmp(&b.0.finish_s))?;
    let [task, resource] = [&span.task, &resource_label(resource)].map(|name| shorten(name, MAX_NAME));
    let words = format!(
        "Last to end: task {task} on {resource}, after running {}",
        duration(span.finish_s - span.start_s)
    );
    let at = (span.finish_s, f64::from(span.row) + (TOP + floor) / 2.0);
    Some((Mark::Marker(at, LAST, false), Key::marker(LAST, words)))
}

/// A bar for each attempt, transfer and outage of a row.
fn bars(gantt: &Gantt, index: usize, floor: f64) -> Vec<Mark> {
    let (row, spans) = (index as f64, gantt.spans.iter().filter(|span| usize::from(span.row) == index));
    let outages = gantt.outages.iter().filter(|outage| usize::from(outage.0) == index);
    let mut marks = outages
        .map(|&(_, from_s, to_s)| Mark::Block((from_s, row + TOP), (to_s, row + floor), DOWN))
        .collect_vec();
    // Time sharing runs more tasks than there are cores, and each gets a lane of its own.
    let mut cores = NumberedCores::new(0..u64::MAX);
    let placed = spans.map(|span| (span, cores.take(span.cores, span.start_s, span.finish_s))).collect_vec();
    let ends = placed.iter().flat_map(|(_, pieces)| pieces).map(|&(_, end)| end);
    let lanes = ends.fold(gantt.rows[index].cores.into(), u64::max) as f64;
    let y = |lane: u64| row + floor + (TOP - floor) * lane as f64 / lanes;
    for (&Span { ref task, start_s, finish_s, transfer_s, failed, .. }, pieces) in placed {
        let named = |mark: Mark| if task.is_empty() { mark } else { mark.named(shorten(task, MAX_NAME)) };
        let paint = if failed { Paint::FAILED } else { Paint::RUNNING };
        let block = |(first, end)| Mark::Block((start_s, y(first)), (finish_s, y(end)), paint);
        marks.extend(pieces.into_iter().map(block).map(named));
        let link = |[sent_s, end_s]: [f64; 2]| {
            Mark::Block((sent_s, row + LINK_TOP), (end_s, row + BOTTOM), Paint::TRANSFER)
        };
        marks.extend(transfer_s.map(link).map(named));
    }
    marks
}

/// The shares of a row that were in use, in steps of `step_s`. The row is `pixels` high.
fn areas(gantt: &Gantt, index: usize, step_s: f64, floor: f64, pixels: f64) -> Vec<Mark> {
    let (data, row, joined) = (&gantt.rows[index], index as f64, step_s / gantt.step_s.unwrap_or(step_s));
    let row_end_s = data.end_s.unwrap_or(gantt.from_s);
    let area = |tracks: &[&Vec<u8>], [base, full]: [f64; 2], end_s: f64, paint| {
        let mut shares: Vec<f64> = Vec::new();
        for (step, &percent) in tracks.iter().flat_map(|track| track.iter().enumerate()) {
            let step = (step as f64 / joined) as usize;
            shares.resize(shares.len().max(step + 1), 0.0);
            shares[step] += f64::from(percent) / 100.0 / joined;
        }
        let mut points: Vec<Point> = vec![(gantt.from_s, row + base)];
        for (step, share) in shares.into_iter().enumerate() {
            let [from_s, to_s] = [step, step + 1].map(|step| end_s.min(gantt.from_s + step as f64 * step_s));
            // The last step ends early, and so holds its amount in less time. Any use at all must show.
            let least = if share > 0.0 { 0.8 / pixels / (full - base).abs() } else { 0.0 };
            let y = row + base + (full - base) * (share * step_s / (to_s - from_s)).max(least).min(1.0);
            if points[points.len() - 1].1 == y && step > 0 {
                points.pop();
            } else {
                points.push((from_s, y));
            }
            points.push((to_s, y));
        }
        points.push((points[points.len() - 1].0, row + base));
        (!tracks[0].is_empty()).then_some(Mark::Area(points, paint))
    };
    let areas = [
        area(&[&data.down], [TOP, floor], end_s(gantt).unwrap_or(0.0), DOWN),
        area(&[&data.failed, &data.run], [floor, TOP], row_end_s, Paint::FAILED),
        area(&[&data.run], [floor, TOP], row_end_s, Paint::RUNNING),
        area(&[&data.link], [BOTTOM, LINK_TOP], row_end_s, Paint::TRANSFER),
    ];
    // A sample may miss the task that ends last in a row, so its end is drawn anyway.
    let last = data.last.as_ref().filter(|_| gantt.sampled_tasks.is_some()).map(|(span, _)| {
        Mark::Line(vec![(span.finish_s, row + TOP), (span.finish_s, row + floor)], Paint::RUNNING.pen())
    });
    areas.into_iter().chain([last]).flatten().collect()
}
