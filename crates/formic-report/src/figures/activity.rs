//! The tasks under way over time, and their GPUs.

use itertools::Itertools;

use super::drawing::{Axis, Key, Mark, Panel, Pen, Plot, Point};
use super::runs::{DrawnRun, Runs, Shown};
use crate::digest::{Activity, RunDigest};

/// So many of a digest's steps are drawn as one, which keeps the lines apart.
const JOINED_STEPS: usize = 2;

/// The area under a curve is the sum of the waits if the experiment is `about_waits`, and else of the flow times.
pub fn plot(runs: &Runs, about_waits: bool) -> Option<Plot> {
    let shown = runs.compared(|digest| !digest.activity.is_empty())?;
    let (label, sum) =
        if about_waits { ("Tasks waiting", "waits") } else { ("Tasks waiting or running", "flow times") };
    let count = |step: &Activity| step.waiting + if about_waits { 0.0 } else { step.running };
    let panel = panel(&shown, label, |digest| &digest.activity, count, None)?;
    let caption =
        format!("{label}, of those that completed. The area under a curve is the sum of their {sum}.");
    let mut steps = shown.runs.iter().flat_map(|run| &run.digest.activity);
    let plot = over_time(&shown, "activity", caption, vec![panel]);
    Some(plot.aside_if(steps.all(|step| step.waiting < 1.0), "Hardly a task waits"))
}

/// Shows GPUs that stand unused although tasks wait for some, as when nodes are too broken up.
pub fn gpus(runs: &Runs) -> Option<Plot> {
    let shown = runs.compared(|digest| digest.gpus.is_some())?;
    let total = shown.runs[0].digest.gpus.as_ref()?.total;
    let steps: Steps = |digest| digest.gpus.as_ref().map_or(&[], |gpus| &gpus.activity);
    let panels = vec![
        panel(&shown, "GPUs in use", steps, |step| step.running, Some(total))?,
        panel(&shown, "GPUs waited for", steps, |step| step.waiting, None)?,
    ];
    let caption = "The GPUs that running tasks use, and that waiting ones ask for. Only attempts that completed count as use.";
    let plot = over_time(&shown, "gpus", caption.to_owned(), panels);
    Some(plot.with_keys([Key::line(Pen::GUIDE, "All GPUs")]))
}

type Steps = fn(&RunDigest) -> &[Activity];

/// A curve of `value` for each run, and a line at its `limit`.
fn panel(
    shown: &Shown,
    label: &str,
    steps: Steps,
    value: impl Fn(&Activity) -> f64,
    limit: Option<f64>,
) -> Option<Panel> {
    let point = |steps: &[Activity]| -> Point {
        let mean = |of: &dyn Fn(&Activity) -> f64| steps.iter().map(of).sum::<f64>() / steps.len() as f64;
        (mean(&|step| step.time_s), mean(&value))
    };
    let line = |run: &&DrawnRun| steps(&run.digest).chunks(JOINED_STEPS).map(point).collect_vec();
    let lines = shown.runs.iter().map(line).collect_vec();
    let (from_s, to_s) = lines.iter().flatten().map(|point| point.0).minmax().into_option()?;
    let from_s = from_s.min(shown.runs[0].digest.gantt.from_s);
    let y = Axis::from_zero(label, lines.iter().flatten().map(|point| point.1).chain(limit));
    let curves = shown.runs.iter().zip(lines).rev().flat_map(|(run, line)| Mark::curve(line, run.style));
    let limit = limit.map(|limit| Mark::Line(vec![(from_s, limit), (to_s, limit)], Pen::GUIDE));
    let warmup = shown.runs[0].warmup().map(|(rule, _)| rule);
    Some(Panel::new("", &Axis::time(from_s, to_s), &y, curves.chain(warmup).chain(limit)))
}

fn over_time(shown: &Shown, name: &str, mut caption: String, panels: Vec<Panel>) -> Plot {
    let RunDigest { gantt, sampled_tasks, task_count, .. } = &shown.runs[0].digest;
    // formic 0.1, which kept no steps, had one sample for everything.
    let is_estimate = gantt.step_s.map_or(sampled_tasks < task_count, |_| gantt.sampled_tasks.is_some());
    caption.extend(is_estimate.then_some(" Estimated from a sample."));
    shown
        .plot(name, caption, panels, shown.curve_keys())
        .with_keys(shown.runs[0].warmup().map(|(_, key)| key))
}
