//! The targets of the Python package, as `python3` has it installed.

use std::process::Command;

use anyhow::Result;

use crate::bench::{Bench, EXPERIMENT, OUT};
use crate::inputs::{experiment, plain};
use crate::measure::{Cost, least_of, measure};
use crate::targets::{kth_log, on_grid, p, times};

const MCT: &str = "Python: reference workload, `mct` written in Python";
const SIMPY: &str = "Python: SimPy on the reference workload, `mct`";
const RUN: &str = "Python: `formic.run` on the reference workload, against the command";

pub fn script(name: &str) -> String {
    format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn can_import(module: &str) -> bool {
    let is_there = measure(Command::new("python3").args(["-c", &format!("import {module}")])).is_ok();
    if !is_there {
        eprintln!("Skipped a row for Python: `python3` cannot import {module}.");
    }
    is_there
}

fn python(bench: &Bench, experiment: &str, arguments: &[&str]) -> Result<Cost> {
    bench.prepare(experiment)?;
    measure(Command::new("python3").args(arguments).current_dir(bench.path("")))
}

pub fn run(bench: &mut Bench) -> Result<()> {
    if (bench.wants(MCT) || bench.wants(SIMPY)) && can_import("formic._native") {
        let (plugin, mct) = (script("python/mct.py"), on_grid("reference", &plain("python-mct")));
        let arguments = ["-m", "formic", "--plugin", &plugin, "run", EXPERIMENT, "--out", OUT];
        let cost = least_of(bench.repeats, || python(bench, &mct, &arguments))?;
        bench.report(MCT, bench.in_p(&cost), &cost, p(5.0));
        if bench.wants(SIMPY) && can_import("simpy") {
            let figures = bench.figures()?;
            let arguments = [&script("peers/simpy_mct.py"), "reference/resources.csv", "reference/tasks.csv"];
            let peer = python(bench, "", &arguments)?;
            figures.check(&peer, 1e-9)?;
            println!("| {SIMPY} | {:.2} P | {:.0} MB | |", bench.in_p(&peer), peer.peak_mb);
        }
    }

    let (log, path) = kth_log(bench)?;
    let name = format!("Python: an episode with 32 rows over {log}");
    if bench.wants(&name) && can_import("formic._native") {
        let replay = experiment("", &format!("{{type: swf, path: {path:?}}}"), &plain("fcfs"), "");
        let cost =
            least_of(bench.repeats, || python(bench, &replay, &[&script("python/episode.py"), EXPERIMENT]))?;
        bench.report(&name, bench.in_p(&cost), &cost, p(1.5));
    }

    if bench.wants(RUN) && can_import("formic._native") {
        let reference = on_grid("reference", &plain("round-robin"));
        let call = least_of(bench.repeats, || {
            let cost = python(bench, &reference, &[&script("python/run.py"), EXPERIMENT, OUT])?;
            Ok(Cost { cpu_s: cost.stdout.trim().parse()?, ..cost })
        })?;
        bench.report(RUN, call.cpu_s / bench.run(&reference, &[])?.cpu_s, &call, times(1.05));
    }
    Ok(())
}
