//! Transfers between random pairs of 100 hosts, of which a few hundred are under way at any time.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::inputs::{between, experiment, plain, write};
use crate::measure::Cost;

const HOSTS: usize = 100;
const RACK_HOSTS: usize = 10;

/// Every host has a full-duplex link of 125 MB/s.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Star,
    /// Ten racks, each with an uplink of 500 MB/s.
    Tree,
}

impl Shape {
    pub fn name(self) -> &'static str {
        if self == Self::Star { "star" } else { "tree" }
    }

    /// That loads the links of a star to 64%, and the uplinks of a tree to 95%.
    fn flows_per_s(self) -> f64 {
        if self == Self::Star { 80.0 } else { 52.0 }
    }
}

/// Writes `platform.xml` and `flows.csv`, and the same flows as pairs of tasks without work. Gives the experiment
/// that runs those.
pub fn generate(folder: &Path, shape: Shape, count: usize) -> io::Result<String> {
    fs::create_dir_all(folder)?;
    write(&folder.join("platform.xml"), |out, _| platform(out, shape))?;
    let table = |name: &str, header: &str, row: fn(usize, f64, [usize; 2], usize) -> String| {
        // Each file is drawn from the same seed.
        write(&folder.join(name), |out, rng| {
            writeln!(out, "{header}")?;
            let mut now_s = 0.0;
            (0..count).try_for_each(|flow| {
                now_s += rng.exponential(1.0 / shape.flows_per_s());
                let from = rng.below(HOSTS);
                let ends = [from, (from + between(rng, 1, HOSTS - 1)) % HOSTS];
                writeln!(out, "{}", row(flow, now_s, ends, between(rng, 1_000_000, 199_000_000)))
            })
        })
    };
    table("flows.csv", "start_s,source,destination,bytes", |_, start_s, [from, to], bytes| {
        format!("{start_s:.6},h{from},h{to},{bytes}")
    })?;
    table("tasks.csv", "id,submit_s,work_mi,resource", |flow, start_s, [from, to], _| {
        format!("send-{flow},{start_s:.6},0,h{from}\nget-{flow},{start_s:.6},0,h{to}")
    })?;
    table("edges.csv", "from,to,data_mb", |flow, _, _, bytes| {
        format!("send-{flow},get-{flow},{}", bytes as f64 / 1e6)
    })?;
    let [platform, tasks, edges] = ["platform.xml", "tasks.csv", "edges.csv"].map(|name| folder.join(name));
    let workload = format!("{{type: csv, path: {tasks:?}, edges: {edges:?}}}");
    Ok(experiment(
        &format!("{{file: {platform:?}}}"),
        &workload,
        &plain("round-robin"),
        "network: {type: max-min}",
    ))
}

/// One zone that lists the route of every pair.
fn platform(out: &mut impl Write, shape: Shape) -> io::Result<()> {
    writeln!(out, "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>")?;
    writeln!(out, "<platform version='4.1'><zone id='all' routing='Full'>")?;
    (0..HOSTS).try_for_each(|host| writeln!(out, "<host id='h{host}' speed='1Gf'/>"))?;
    let racks = if shape == Shape::Tree { HOSTS / RACK_HOSTS } else { 0 };
    for (stem, count, sizes) in [
        ("l", HOSTS, "bandwidth='125MBps' latency='50us'"),
        ("u", racks, "bandwidth='500MBps' latency='100us'"),
    ] {
        (0..count).try_for_each(|at| {
            writeln!(out, "<link id='{stem}{at}' {sizes} sharing_policy='SPLITDUPLEX'/>")
        })?;
    }
    let across = |stem, from, to| {
        format!("<link_ctn id='{stem}{from}' direction='UP'/><link_ctn id='{stem}{to}' direction='DOWN'/>")
    };
    for (from, to) in (0..HOSTS).flat_map(|from| (from + 1..HOSTS).map(move |to| (from, to))) {
        let [from_rack, to_rack] = [from, to].map(|host| host / RACK_HOSTS);
        let uplinks =
            if racks > 0 && from_rack != to_rack { across("u", from_rack, to_rack) } else { String::new() };
        writeln!(out, "<route src='h{from}' dst='h{to}'>{}{uplinks}</route>", across("l", from, to))?;
    }
    writeln!(out, "</zone></platform>")
}

/// Fails unless every flow in formic's `schedule` ends within 1e-6 s of when the peer says.
pub fn check(schedule: &Path, peer: &Cost) -> Result<()> {
    #[derive(Deserialize)]
    struct Row {
        task: String,
        finish_s: f64,
    }
    let mut rows: Vec<Row> = csv::Reader::from_path(schedule)?.deserialize().collect::<Result<_, _>>()?;
    rows.retain(|row| row.task.starts_with("get-"));
    ensure!(rows.len() == peer.stdout.lines().count(), "formic and the peer differ in their number of flows");
    for (Row { task, finish_s }, theirs) in rows.iter().zip(peer.stdout.lines()) {
        let agrees = (finish_s - theirs.parse::<f64>()?).abs() <= 1e-6;
        ensure!(agrees, "formic ends {task} at {finish_s}, but the peer at {theirs}");
    }
    Ok(())
}
