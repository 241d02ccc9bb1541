//! The programs that formic is measured against.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::measure::{Cost, least_of, measure};

/// The two figures that every peer prints.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Figures {
    makespan_s: f64,
    mean_flow_s: f64,
}

impl Figures {
    /// Fails unless the peer's output is the same to within `tolerance`, relatively.
    pub fn check(self, peer: &Cost, tolerance: f64) -> Result<()> {
        let (makespan_s, mean_flow_s) =
            peer.stdout.trim().split_once(' ').context("the peer printed no answer")?;
        let pairs = [(self.makespan_s, makespan_s.parse::<f64>()?), (self.mean_flow_s, mean_flow_s.parse()?)];
        let agree = pairs.iter().all(|(ours, theirs)| (ours - theirs).abs() <= tolerance * theirs);
        ensure!(agree, "formic gives {self:?}, but the peer {}", peer.stdout);
        Ok(())
    }
}

const GRID_FILES: [&str; 2] = ["resources.csv", "tasks.csv"];

pub fn simcore(grid: &Path, repeats: u32) -> Result<Cost> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name("simcore-peer"));
    command.args(GRID_FILES.map(|file| grid.join(file)));
    least_of(repeats, || measure(&mut command))
}

/// Builds one of the programs on SimGrid, and times it on two files of `folder`. `None` unless SimGrid is installed.
fn on_simgrid(source: &str, folder: &Path, files: [&str; 2]) -> Result<Option<Cost>> {
    let Ok(flags) = measure(Command::new("pkg-config").args(["--cflags", "--libs", "simgrid"])) else {
        return Ok(None);
    };
    let (source, program) =
        (format!("{}/peers/{source}", env!("CARGO_MANIFEST_DIR")), folder.join("simgrid-peer"));
    measure(
        Command::new("c++")
            .args(["-O3", "-std=c++17", &source, "-o"])
            .arg(&program)
            .args(flags.stdout.split_whitespace()),
    )?;
    let plain_network =
        ["model:CM02", "crosstraffic:0", "TCP-gamma:0"].map(|option| format!("--cfg=network/{option}"));
    measure(Command::new(program).args(files.map(|file| folder.join(file))).args(plain_network)).map(Some)
}

pub fn simgrid(grid: &Path) -> Result<Option<Cost>> {
    on_simgrid("simgrid.cpp", grid, GRID_FILES)
}

pub fn simgrid_flows(folder: &Path) -> Result<Option<Cost>> {
    on_simgrid("simgrid_flows.cpp", folder, ["platform.xml", "flows.csv"])
}

/// `None` unless GNU parallel is installed.
pub fn gnu_parallel(folder: &Path, commands: usize) -> Result<Option<Cost>> {
    if measure(Command::new("parallel").arg("--version")).is_err() {
        return Ok(None);
    }
    std::fs::write(folder.join("commands.txt"), "true\n".repeat(commands))?;
    let arguments = ["--will-cite", "--jobs", "2", "--joblog", "joblog.txt", "--arg-file", "commands.txt"];
    measure(Command::new("parallel").args(arguments).current_dir(folder)).map(Some)
}
