//! What one process costs.

use std::fmt;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Debug)]
pub struct Cost {
    /// User and system time together.
    pub cpu_s: f64,
    pub wall_s: f64,
    pub peak_mb: f64,
    pub stdout: String,
}

/// The error of a program that did not succeed.
#[derive(Debug)]
pub struct Failure {
    command: String,
    pub code: Option<i32>,
    pub stderr: String,
    pub cpu_s: f64,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} failed:\n{}", self.command, self.stderr)
    }
}

/// Runs a program to its end, which must be a success.
pub fn measure(command: &mut Command) -> Result<Cost> {
    let mut errors = tempfile::NamedTempFile::new()?;
    command.stdout(Stdio::piped()).stderr(errors.reopen()?);
    let began = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let stdout = std::io::read_to_string(child.stdout.take().context("no pipe")?)?;
    let ended = child.wait4()?;
    let wall_s = began.elapsed().as_secs_f64();
    let mut stderr = String::new();
    errors.read_to_string(&mut stderr)?;
    let cpu_s = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
    ensure!(
        ended.status.success(),
        Failure { command: format!("{command:?}"), code: ended.status.code(), stderr, cpu_s }
    );
    Ok(Cost { cpu_s, wall_s, peak_mb: ended.rusage.maxrss as f64 / 1e6, stdout })
}

/// The least of each cost over several runs, since interference only ever adds. Long runs are steady
/// enough without repeats.
pub fn least_of(repeats: u32, mut run: impl FnMut() -> Result<Cost>) -> Result<Cost> {
    const ENOUGH_S: f64 = 6.0;
    let (began, mut least) = (Instant::now(), run()?);
    for _ in (1..repeats).take_while(|_| began.elapsed().as_secs_f64() < ENOUGH_S) {
        let cost = run()?;
        least = Cost { cpu_s: least.cpu_s.min(cost.cpu_s), wall_s: least.wall_s.min(cost.wall_s), ..cost };
    }
    Ok(least)
}
