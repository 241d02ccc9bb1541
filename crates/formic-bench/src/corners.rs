//! Ordinary experiments that are slow unless each task looks only at what has changed.

use std::io::Write;

use anyhow::Result;

use crate::bench::Bench;
use crate::inputs::{self, between, experiment};
use crate::targets::{p, times};

const MIPS: &str = "mips: {uniform: [500, 1500]}";
const WORK: &str = "work_mi: {uniform: [2000, 18000]}";

pub fn run(bench: &mut Bench) -> Result<()> {
    at_two_sizes(bench, "`mct`, 100,000 tasks that overload `time-shared`", |tenths| {
        let (count, gap_s) = (10_000 * tenths, 1.0 / 12.0);
        experiment(
            &format!("{{count: 10, cores: 4, {MIPS}}}"),
            &format!("{{type: synthetic, count: {count}, {WORK}, interarrival_s: {{exponential: {gap_s}}}}}"),
            "allocation: mct, dispatcher: time-shared",
            "",
        )
    })?;
    let what = "50,000 tasks on 10,000 disks of all sizes";
    at_two_sizes(bench, &format!("Default pipeline, {what}"), |tenths| on_disks(tenths, ""))?;
    bench.row(&format!("`mct`, {what}"), &on_disks(10, "allocation: mct"), &[], p(6.0))?;
    at_two_sizes(bench, "`first-fit`, 100,000 tasks that overload a `backlog` of 2", |tenths| {
        let (resources, tasks) =
            (inputs::generated_resources(100, ""), inputs::generated_tasks(10_000 * tenths, 0.01, ""));
        experiment(&resources, &tasks, "allocation: first-fit", "scheduler: {backlog: 2}")
    })?;
    overloaded_log(bench)
}

/// `of` gives the experiment at so many tenths of its size.
fn at_two_sizes(bench: &mut Bench, name: &str, of: impl Fn(usize) -> String) -> Result<()> {
    if bench.wants(name) {
        let (small, large) = (bench.run(&of(1), &[])?, bench.run(&of(10), &[])?);
        bench.report(name, bench.in_p(&large), &large, p(3.0));
        bench.report(&format!("{name}, against a tenth"), large.cpu_s / small.cpu_s, &large, times(15.0));
    }
    Ok(())
}

fn on_disks(tenths: usize, pipeline: &str) -> String {
    let (resources, tasks, gap_s) = (1000 * tenths, 5000 * tenths, 1.0 / (240 * tenths) as f64);
    let fields =
        format!("{WORK}, interarrival_s: {{exponential: {gap_s}}}, disk_mb: {{uniform: [10, 5000]}}");
    experiment(
        &format!("{{count: {resources}, cores: 4, {MIPS}, disk_mb: {{uniform: [1000, 9000]}}}}"),
        &format!("{{type: synthetic, count: {tasks}, {fields}}}"),
        pipeline,
        "",
    )
}

/// As in the log of a grid: one-core jobs, most of them short, that ask for several times what they use. They are
/// two and a half times as much as the cores can do, so each early end moves thousands that wait.
fn overloaded_log(bench: &mut Bench) -> Result<()> {
    let name = "`mct`, a log of 190,000 jobs that overloads 20 resources";
    if bench.wants(name) {
        inputs::write(&bench.path("grid.swf"), |out, rng| {
            let mut now_s = 0.0;
            (1..=190_000).try_for_each(|id| {
                now_s += rng.exponential(5.0);
                let mean_s = if rng.chance(0.25) { 30_000.0 } else { 300.0 };
                let run_s = 1 + rng.exponential(mean_s) as usize;
                let limit_s = 60 * (run_s * between(rng, 1, 12)).div_ceil(60);
                writeln!(out, "{id} {now_s:.0} -1 {run_s} 1 -1 -1 1 {limit_s} -1 1 1 1 -1 -1 -1 -1 -1")
            })
        })?;
        let replay =
            experiment("{count: 20, cores: 30}", "{type: swf, path: grid.swf}", "allocation: mct", "");
        bench.row(name, &replay, &[], p(6.0))?;
    }
    Ok(())
}
