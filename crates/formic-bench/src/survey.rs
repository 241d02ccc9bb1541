//! Every component, reader and verb at two sizes, to show any whose cost grows too fast.

mod cases;
mod files;

use std::ffi::OsStr;
use std::process::Command;

use anyhow::Result;

use self::cases::Case;
use crate::bench::{Bench, EXPERIMENT, OUT};
use crate::measure::{Failure, least_of, measure};
use crate::python::{can_import, script};

/// A row goes up through these, and shows the last two that it reaches.
const SIZES: [usize; 4] = [100, 1000, 10_000, 100_000];
/// Work that takes this long is not tried at a larger size, once there are two to compare.
const ENOUGH_P: f64 = 0.5;
/// A process is stopped after this much CPU time, which is more than [`STEEP`] times [`ENOUGH_P`].
const LIMIT_P: f64 = 10.0;
/// The library and Python are timed at the largest size at which the command takes less than this.
const QUICK_P: f64 = 1.0;
/// Growth above this is marked.
const STEEP: f64 = 15.0;

/// How a job ended.
enum Timing {
    Took(f64),
    Stopped(f64),
    /// With the first line of the error.
    Failed(String),
}

struct Survey<'a> {
    bench: &'a Bench,
    has_python: bool,
    /// The growth and the row of each case that is marked.
    steep: Vec<(f64, String)>,
}

pub fn run(bench: &Bench) -> Result<()> {
    const HEADER: &str = "| Work | Size | At a tenth | At that size | Growth | Library | Python |\n\
                          | --- | --- | --- | --- | --- | --- | --- |";
    let mut survey = Survey { bench, has_python: can_import("formic._native"), steep: Vec::new() };
    println!(
        "The library and Python are against the command, at the largest size under {QUICK_P} P.\n\n{HEADER}"
    );
    for case in cases::all()? {
        if bench.wants(&case.name) && (survey.has_python || !case.needs_plugins) {
            println!("{}", survey.row(&case)?);
        }
    }
    survey.steep.sort_by(|a, b| b.0.total_cmp(&a.0));
    println!("\nThese grow more than {STEEP} times, the worst first.\n\n{HEADER}");
    survey.steep.iter().for_each(|(_, row)| println!("{row}"));
    Ok(())
}

impl Survey<'_> {
    fn row(&mut self, case: &Case) -> Result<String> {
        let (mut times, mut is_stopped, mut error) = (Vec::new(), false, String::new());
        for size in SIZES {
            match self.command(case, size)? {
                Timing::Took(p) => times.push((size, p)),
                Timing::Stopped(p) => {
                    is_stopped = true;
                    times.push((size, p));
                }
                // A small size may be refused for being small, as a log of under two weeks is.
                Timing::Failed(message) => {
                    error = message;
                    times.clear();
                }
            }
            if is_stopped || matches!(times[..], [.., _, (_, p)] if p > ENOUGH_P) {
                break;
            }
        }
        let (name, over) = (&case.name, if is_stopped { "over " } else { "" });
        let (small, size, large) = match times[..] {
            [] => return Ok(format!("| {name} | | | {error} | | | |")),
            [(size, p)] => return Ok(format!("| {name} | {size} | | {over}{p:.2} P | | | |")),
            [.., (_, small), (size, large)] => (small, size, large),
        };
        let others = match times.iter().rfind(|(_, p)| *p < QUICK_P) {
            Some(&(size, p)) if case.calls.is_empty() && !case.needs_plugins => self.others(case, size, p)?,
            _ => "|".into(),
        };
        let growth = large / small;
        let mark = if growth > STEEP { "**" } else { "" };
        let row = format!(
            "| {name} | {size} | {small:.2} P | {over}{large:.2} P | {mark}{over}{growth:.1} x{mark} | {others} |"
        );
        if growth > STEEP {
            self.steep.push((growth, row.clone()));
        }
        Ok(row)
    }

    fn command(&self, case: &Case, size: usize) -> Result<Timing> {
        let [mct, components] = ["python/mct.py", "python/components.py"].map(script);
        let (program, leading): (&OsStr, &[&str]) = if case.needs_plugins {
            ("python3".as_ref(), &["-m", "formic", "--plugin", &mct, "--plugin", &components])
        } else {
            (self.bench.formic.as_ref(), &[])
        };
        let plain = [format!("run {EXPERIMENT} --threads 1 --out {OUT}")];
        let calls = if case.calls.is_empty() { &plain } else { &case.calls[..] };
        let calls = calls.iter().map(|call| leading.iter().copied().chain(call.split(' ')).collect());
        self.time(&(case.make)(&self.bench.path(""), size)?, program, &calls.collect::<Vec<_>>())
    }

    /// The cells of the library and of Python, against the command's `p`. Python's includes its start.
    fn others(&self, case: &Case, size: usize, p: f64) -> Result<String> {
        let text = (case.make)(&self.bench.path(""), size)?;
        let cell = |program: &OsStr, arguments| -> Result<String> {
            Ok(match self.time(&text, program, &[arguments])? {
                Timing::Took(other) => format!("{:.1} x", other / p),
                Timing::Stopped(other) => format!("over {:.1} x", other / p),
                Timing::Failed(message) => message,
            })
        };
        let library = cell(std::env::current_exe()?.as_ref(), vec!["--library", EXPERIMENT])?;
        let run = script("python/run.py");
        let python = self.has_python.then(|| cell("python3".as_ref(), vec![&run, EXPERIMENT, OUT]));
        Ok(format!("{library} | {}", python.transpose()?.unwrap_or_default()))
    }

    /// Makes each of the calls, and times the last.
    fn time(&self, experiment: &str, program: &OsStr, calls: &[Vec<&str>]) -> Result<Timing> {
        let (bench, p_s) = (self.bench, self.bench.peer.cpu_s);
        let limit_s = (LIMIT_P * p_s).ceil();
        let limited = format!(r#"ulimit -t {limit_s} && exec "$0" "$@""#);
        let cost = least_of(bench.repeats, || {
            bench.prepare(experiment)?;
            let costs = calls.iter().map(|call| {
                measure(
                    Command::new("sh")
                        .args(["-c", &limited])
                        .arg(program)
                        .args(call)
                        .current_dir(bench.path("")),
                )
            });
            Ok(costs.collect::<Result<Vec<_>>>()?.remove(calls.len() - 1))
        });
        Ok(match cost.map_err(anyhow::Error::downcast::<Failure>) {
            Ok(cost) => Timing::Took(bench.in_p(&cost)),
            Err(Ok(failure)) if failure.cpu_s > 0.9 * limit_s => Timing::Stopped(limit_s / p_s),
            Err(Ok(Failure { stderr, code, .. })) => {
                let line =
                    stderr.lines().find_map(|line| line.strip_prefix("error: ")).or(stderr.lines().last());
                let word = if code == Some(2) { "refused" } else { "failed" };
                Timing::Failed(format!("{word}: {}", line.unwrap_or_default()))
            }
            Err(Err(error)) => return Err(error),
        })
    }
}
