//! Input files, drawn from a fixed seed.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use formic::core::{Rng, Seed, Stream};

pub fn write(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<File>, &mut Rng) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    fill(&mut out, &mut Seed::from(1).rng(Stream::Workload))?;
    out.flush()
}

pub fn between(rng: &mut Rng, low: usize, high: usize) -> usize {
    low + rng.below(high - low + 1)
}

/// The reference workload: `resources.csv` and `tasks.csv`.
pub fn grid(folder: &Path, resources: usize, tasks: usize) -> io::Result<()> {
    /// Of the smallest resource, which gets as many tasks as any other.
    const LOAD: f64 = 0.7;
    fs::create_dir_all(folder)?;
    write(&folder.join("resources.csv"), |out, rng| {
        writeln!(out, "id,cores,mips,bandwidth_mbps,latency_s")?;
        (0..resources).try_for_each(|number| {
            let (cores, mips, mbps) =
                (2 << rng.below(3), between(rng, 400, 1000), [100, 200, 1000][rng.below(3)]);
            writeln!(out, "r{number},{cores},{mips},{mbps},{}", between(rng, 1, 20) as f64 / 1000.0)
        })
    })?;
    write(&folder.join("tasks.csv"), |out, rng| {
        let (mut now_s, gap_s) = (0.0, 6000.0 / (LOAD * resources as f64 * 2.0 * 400.0));
        writeln!(out, "id,submit_s,work_mi,input_mb")?;
        (0..tasks).try_for_each(|number| {
            now_s += rng.exponential(gap_s);
            writeln!(out, "{number},{now_s:.6},{},{}", between(rng, 2000, 10000), between(rng, 10, 100))
        })
    })
}

/// An inconsistent matrix of high task and machine heterogeneity, by the range-based method.
pub fn matrix(path: &Path, tasks: usize, machines: usize) -> io::Result<()> {
    write(path, |out, rng| {
        writeln!(out, "{tasks} {machines}")?;
        (0..tasks).try_for_each(|_| {
            let size = 1.0 + 2999.0 * rng.unit();
            (0..machines).try_for_each(|_| writeln!(out, "{:.2}", size * (1.0 + 999.0 * rng.unit())))
        })
    })
}

/// The cores of the machine that [`log`] keeps about 70% busy.
pub const LOG_CORES: usize = 128;

/// A job log in the format that the file's extension names: `swf`, `sacct` or `batsim`.
pub fn log(path: &Path, jobs: usize) -> io::Result<()> {
    let format = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    write(path, |out, rng| {
        match format {
            "swf" => writeln!(out, "; MaxProcs: {LOG_CORES}")?,
            "sacct" => writeln!(out, "JobID|User|Submit|ElapsedRaw|TimelimitRaw|NCPUS|State")?,
            _ => write!(out, r#"{{"nb_res": {LOG_CORES}, "jobs": ["#)?,
        }
        let mut now_s = 0;
        for id in 1..=jobs {
            now_s += rng.exponential(360.0) as usize;
            let (cores, minutes, user) = (1 << rng.below(7), between(rng, 1, 59), rng.below(200));
            let (run_s, limit_s) = (60 * minutes, 60 * minutes * between(rng, 1, 4));
            match format {
                "swf" => writeln!(
                    out,
                    "{id} {now_s} -1 {run_s} {cores} -1 -1 {cores} {limit_s} -1 1 {user} 1 -1 -1 -1 -1 -1"
                )?,
                "sacct" => writeln!(
                    out,
                    "{id}|u{user}|{}|{run_s}|{}|{cores}|COMPLETED",
                    1_000_000_000 + now_s,
                    limit_s / 60
                )?,
                _ => {
                    let comma = if id < jobs { "," } else { "" };
                    let job =
                        format!(r#""id": {id}, "subtime": {now_s}, "walltime": {limit_s}, "res": {cores}"#);
                    writeln!(out, r#"{{{job}, "profile": "{minutes}"}}{comma}"#)?;
                }
            }
        }
        if format == "batsim" {
            let profiles = (1..60)
                .map(|minutes| format!(r#""{minutes}": {{"type": "delay", "delay": {}}}"#, 60 * minutes));
            writeln!(out, r#"], "profiles": {{{}}}}}"#, profiles.collect::<Vec<_>>().join(", "))?;
        }
        Ok(())
    })
}

/// The text of an experiment with one pipeline. `rest` is further top-level keys.
pub fn experiment(resources: &str, workload: &str, pipeline: &str, rest: &str) -> String {
    let resources = if resources.is_empty() { String::new() } else { format!("resources: {resources}\n") };
    format!("{resources}workload: {workload}\npipelines: {{timed: {{{pipeline}}}}}\n{rest}\n")
}

/// Resources like those of the reference workload, with further `fields`.
pub fn generated_resources(count: usize, fields: &str) -> String {
    let link = "bandwidth_mbps: {choice: [100, 200, 1000]}, latency_s: 0.01";
    format!(
        "{{count: {count}, cores: {{choice: [2, 4, 8]}}, mips: {{uniform: [400, 1000]}}, {link}, {fields}}}"
    )
}

/// Tasks like those of the reference workload, with further `fields`.
pub fn generated_tasks(count: usize, gap_s: f64, fields: &str) -> String {
    let arrivals =
        if gap_s > 0.0 { format!("interarrival_s: {{exponential: {gap_s}}},") } else { String::new() };
    let sizes = "work_mi: {uniform: [2000, 10000]}, input_mb: {uniform: [10, 100]}";
    format!("{{type: synthetic, count: {count}, {arrivals} {sizes}, {fields}}}")
}

/// A pipeline that adds as little as possible to the allocation rule.
pub fn plain(allocation: &str) -> String {
    format!("queue: fifo, discovery: central, allocation: {allocation}")
}
