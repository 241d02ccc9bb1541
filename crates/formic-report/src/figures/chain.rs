//! The chain of tasks and transfers that set the makespan of workflows.

use formic_engine::Metric::Makespan;
use itertools::Itertools;

use super::drawing::{Axis, Key, Mark, Paint, Panel, Plot};
use super::parts::stacked;
use super::ranking::HALF_BAR;
use super::runs::{DrawnRun, Runs, resource_label};
use crate::comparison::{Case, ScenarioStats};
use crate::digest::ChainStep;
use crate::metrics::title;
use crate::text::shorten;

/// A longer chain has several steps in each row.
const MAX_ROWS: usize = 40;
const KINDS: [(&str, Paint); 5] = [
    ("Before the chain's first task arrived", Paint::INK),
    ("Other waiting, such as for the link or a retry", Paint::IDLE),
    ("Transfer", Paint::TRANSFER),
    ("Run whose output the next task needs", Paint::RUNNING),
    ("Run on cores that the next task needs", Paint::INK.thinned(0.62)),
];

fn parts(step: &ChainStep) -> [f64; 5] {
    [0.0, step.wait_s, step.transfer_s, step.run_s, step.hold_s]
}

/// The parts of every pipeline's chain, and then the chains of the best and the worst.
pub fn all(stats: &ScenarioStats, runs: &Runs) -> Vec<Plot> {
    let Some(shown) = runs.shown(|digest| !digest.chain.is_empty()) else { return Vec::new() };
    let sums = |case: Case| {
        let digest = &runs.all.iter().find(|run| run.pipeline == case.pipeline)?.digest;
        let mut sums = std::array::from_fn(|kind| digest.chain.iter().map(|step| parts(step)[kind]).sum());
        sums[0] = digest.chain.first()?.from_s - digest.gantt.from_s;
        Some(sums)
    };
    let caption = "What the makespan consists of, along the chain of tasks that ends last.".to_owned();
    let bars = stacked(stats, "chain", caption, &title(Makespan), KINDS, sums);
    let mut plots = Vec::from_iter(bars.map(|plot| plot.with_keys(runs.notes([]))));

    let ends = [shown.runs[0], shown.runs[shown.runs.len() - 1]];
    for &run in &shown.runs {
        // The two on the page share an axis, which a chain that is not on it must not stretch.
        let is_end = ends.iter().any(|end| end.pipeline == run.pipeline);
        let x = if is_end { axis(&ends) } else { axis(&[run]) };
        plots.push(
            plot(run, &x).with_keys(runs.notes([run])).aside_if(!is_end, "From the middle of the ranking"),
        );
    }
    plots
}

fn axis(runs: &[&DrawnRun]) -> Axis {
    let steps = || runs.iter().flat_map(|run| &run.digest.chain);
    let end_s = steps().map(|step| step.from_s + parts(step).iter().sum::<f64>()).fold(0.0, f64::max);
    Axis::time(steps().map(|step| step.from_s).fold(end_s, f64::min), end_s)
}

fn plot(run: &DrawnRun, x: &Axis) -> Plot {
    let chain = &run.digest.chain;
    let (per_row, mut marks) = (chain.len().div_ceil(MAX_ROWS), Vec::new());
    for (position, step) in chain.iter().enumerate() {
        let (row, mut from_s) = ((position / per_row) as f64, step.from_s);
        for (part_s, (_, paint)) in parts(step).into_iter().zip(KINDS).filter(|(part_s, _)| *part_s > 0.0) {
            let block = Mark::Block((from_s, row - HALF_BAR), (from_s + part_s, row + HALF_BAR), paint);
            let is_one_run = step.tasks == 1 && paint == Paint::RUNNING;
            marks.push(if is_one_run {
                block.named(shorten(&resource_label(&step.resource), 20))
            } else {
                block
            });
            from_s += part_s;
        }
    }
    let tasks = |row: &[ChainStep]| row.iter().map(|step| step.tasks).sum::<usize>();
    let label = |row: &[ChainStep]| match tasks(row) {
        1 => shorten(&row[0].task, 22),
        tasks => format!("{} and {} more", shorten(&row[0].task, 14), tasks - 1),
    };
    let occurs = |&kind: &usize| chain.iter().any(|step| parts(step)[kind] > 0.0);
    let keys =
        (0..KINDS.len()).filter(occurs).map(|kind| Key::block(KINDS[kind].1, KINDS[kind].0)).collect_vec();
    let mut caption = format!("The chain of tasks that ends last under {}.", run.name.trim_end_matches(" !"));
    if tasks(&chain[..per_row]) == 1 {
        caption += " Each row is a task, and any name in a bar is its resource.";
    } else {
        caption += &format!(" Each row has up to {} tasks that follow each other.", tasks(&chain[..per_row]));
    }
    if chain[0].tasks > 1 {
        caption += &format!(
            " The parts of every {} are added up by kind, and so are not in their order.",
            chain[0].tasks
        );
    }
    let panel = Panel::new(&run.name, x, &Axis::rows(chain.chunks(per_row).map(label)), marks);
    Plot::new(&format!("chain-{}", run.name), caption, vec![panel]).with_keys(keys)
}
