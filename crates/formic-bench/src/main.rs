//! Times formic beside other simulators, on inputs that it builds itself, and prints ratios.
//!
//! P is the CPU time of the simcore peer on the reference workload, measured in the same run.

mod bench;
mod corners;
mod flows;
mod inputs;
mod measure;
mod peers;
mod python;
mod studies;
mod survey;
mod targets;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};
use clap::Parser;

use crate::bench::Bench;

/// Times formic beside other simulators. Exits with 1 if a target is missed or the answers differ.
#[derive(Parser)]
struct Arguments {
    /// Run only the rows whose name contains one of these
    only: Vec<String>,
    /// Instead of the targets, time every component and reader at two sizes, ten times apart
    #[arg(long)]
    survey: bool,
    /// How often to run each program; the fastest counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Time this executable instead of building one
    #[arg(long, value_name = "PATH")]
    formic: Option<PathBuf>,
    /// Run an experiment through the library; this is how the benchmark times it
    #[arg(long, hide = true)]
    library: Option<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    if let Some(file) = arguments.library {
        ensure!(formic::run(&formic::Experiment::load(file)?)?.broken.is_empty(), "a run broke");
        return Ok(ExitCode::SUCCESS);
    }
    let formic = match arguments.formic {
        Some(path) => path.canonicalize()?,
        None => build()?,
    };
    let mut bench = Bench::new(formic, arguments.only, arguments.repeats)?;
    if arguments.survey {
        survey::run(&bench)?;
    } else {
        targets::run(&mut bench)?;
        corners::run(&mut bench)?;
    }
    Ok(ExitCode::from(u8::from(bench.missed > 0)))
}

/// Builds the command and the simcore peer beside this executable.
fn build() -> Result<PathBuf> {
    ensure!(!cfg!(debug_assertions), "speed is measured on the release build: add --release");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--release", "-p", "formic", "-p", "formic-bench"])
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    ensure!(cargo.status()?.success(), "the build failed");
    Ok(std::env::current_exe()?.with_file_name("formic"))
}
