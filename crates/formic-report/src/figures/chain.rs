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

const KINDS: [(&str, Paint); 5] = [
    ("Before its first task arrived", Paint::INK),
    ("Waiting, as for the link or a retry", Paint::IDLE),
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

    let steps = || shown.runs.iter().flat_map(|run| &run.digest.chain);
    let end_s = steps().map(|step| step.from_s + parts(step).iter().sum::<f64>()).fold(0.0, f64::max);
    let x = Axis::time(steps().map(|step| step.from_s).fold(end_s, f64::min), end_s);
    for (position, run) in shown.runs.iter().enumerate() {
        let is_end = position == 0 || position + 1 == shown.runs.len();
        plots.push(
            plot(run, &x).with_keys(runs.notes([*run])).aside_if(!is_end, "From the middle of the ranking"),
        );
    }
    plots
}

fn plot(run: &DrawnRun, x: &Axis) -> Plot {
    let chain = &run.digest.chain;
    let mut marks = Vec::new();
    for (row, step) in chain.iter().enumerate() {
        let (row, mut from_s) = (row as f64, step.from_s);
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
    let label = |step: &ChainStep| match step.tasks {
        1 => shorten(&step.task, 22),
        tasks => format!("{} +{}", shorten(&step.task, 18), tasks - 1),
    };
    let occurs = |&kind: &usize| chain.iter().any(|step| parts(step)[kind] > 0.0);
    let keys =
        (0..KINDS.len()).filter(occurs).map(|kind| Key::block(KINDS[kind].1, KINDS[kind].0)).collect_vec();
    let mut caption = format!("The chain of tasks that ends last under {}.", run.name.trim_end_matches(" !"));
    if chain[0].tasks > 1 {
        caption += &format!(" Each row adds up to {} tasks that follow each other.", chain[0].tasks);
    }
    let panel = Panel::new(&run.name, x, &Axis::rows(chain.iter().map(label)), marks);
    Plot::new(&format!("chain-{}", run.name), caption, vec![panel]).with_keys(keys)
}
