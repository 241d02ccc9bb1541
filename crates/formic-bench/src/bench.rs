//! A scratch folder in which to run formic, and the table that is printed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::inputs;
use crate::measure::{Cost, least_of, measure};
use crate::peers::{self, Figures};

pub const EXPERIMENT: &str = "experiment.yaml";
pub const OUT: &str = "out";

pub struct Bench {
    pub formic: PathBuf,
    folder: TempDir,
    only: Vec<String>,
    pub repeats: u32,
    /// The simcore peer on the reference workload, whose CPU time is P.
    pub peer: Cost,
    pub missed: usize,
}

impl Bench {
    pub fn new(formic: PathBuf, only: Vec<String>, repeats: u32) -> Result<Self> {
        let folder = TempDir::new()?;
        let reference = folder.path().join("reference");
        inputs::grid(&reference, 100, 1_000_000)?;
        let peer = peers::simcore(&reference, repeats)?;
        println!("P is {:.3} s.\n", peer.cpu_s);
        Ok(Self { formic, folder, only, repeats, peer, missed: 0 })
    }

    pub fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|part| name.contains(part))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Times `formic run` on one thread, reading and writing included.
    pub fn run(&self, experiment: &str, options: &[&str]) -> Result<Cost> {
        self.formic(experiment, &[&["run", EXPERIMENT, "--threads", "1"], options].concat())
    }

    /// Writes the experiment file, and removes the result folder, so that nothing is resumed.
    pub fn prepare(&self, experiment: &str) -> Result<()> {
        if self.path(OUT).exists() {
            fs::remove_dir_all(self.path(OUT))?;
        }
        Ok(fs::write(self.path(EXPERIMENT), experiment)?)
    }

    /// Times the command.
    pub fn formic(&self, experiment: &str, arguments: &[&str]) -> Result<Cost> {
        least_of(self.repeats, || {
            self.prepare(experiment)?;
            measure(Command::new(&self.formic).args(arguments).args(["--out", OUT]).current_dir(&self.folder))
        })
    }

    /// Times the same job through the library.
    pub fn library(&self, experiment: &str) -> Result<Cost> {
        fs::write(self.path(EXPERIMENT), experiment)?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--library").arg(self.path(EXPERIMENT));
        least_of(self.repeats, || measure(&mut command))
    }

    /// The figures of the first run that the command last wrote.
    pub fn figures(&self) -> Result<Figures> {
        let mut runs = csv::Reader::from_path(self.path(OUT).join("runs.csv"))?;
        Ok(runs.deserialize().next().context("runs.csv is empty")??)
    }

    /// The table of tasks of the one run that the command last wrote with `--tasks`.
    pub fn schedule(&self) -> Result<PathBuf> {
        Ok(fs::read_dir(self.path(OUT).join("tasks"))?
            .next()
            .context("no table of tasks was written")??
            .path())
    }

    pub fn in_p(&self, cost: &Cost) -> f64 {
        cost.cpu_s / self.peer.cpu_s
    }
}
