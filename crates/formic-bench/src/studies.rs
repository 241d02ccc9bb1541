//! Experiments whose size lies in their scenarios or pipelines, and not in their runs.

use anyhow::Result;
use itertools::Itertools;
use walkdir::WalkDir;

use crate::bench::{Bench, OUT};

const SMALL: &str =
    "resources: {count: 4}\nworkload: {type: synthetic, count: 20, work_mi: {uniform: [1000, 9000]}}";

fn study(replications: usize, pipelines: usize, sweep: &str) -> String {
    let pipeline = |number| format!("p{number}: {{allocation: {{type: ant-colony, alpha: {number}e-2}}}}");
    let pipelines = (0..pipelines).map(pipeline).join(", ");
    format!("{SMALL}\nreplications: {replications}\npipelines: {{{pipelines}}}\nsweep: {{{sweep}}}\n")
}

pub fn run(bench: &mut Bench) -> Result<()> {
    let name = "10 pipelines in 10,000 scenarios";
    if bench.wants(name) {
        let (speeds, counts) = ((1000..1100).join(", "), (5..105).join(", "));
        let sweep = format!("resources.mips: [{speeds}], workload.count: [{counts}]");
        let cost = bench.run(&study(1, 10, &sweep), &[])?;
        bench.report_size(name, cost.peak_mb, "MB", &cost, 500.0);
    }
    let name = "500 pipelines in 4 scenarios";
    if bench.wants(name) {
        let cost = bench.run(&study(3, 500, "seed: [1, 2, 3, 4]"), &[])?;
        let sizes = WalkDir::new(bench.path(OUT)).into_iter().map(|entry| Ok(entry?.metadata()?.len()));
        bench.report_size(name, sizes.sum::<Result<u64>>()? as f64 / 1e6, "MB on disk", &cost, 100.0);
    }
    Ok(())
}
