//! `formic exec`: runs the tasks' real commands through one pipeline.

mod history;
mod location;
mod pairing;
mod progress;
mod replay;
mod setup;
mod whole_run;

use std::path::{Path, PathBuf};
use std::time::Instant;

use formic_core::model::Instance;
use formic_engine::{Metric, Options, Pipeline, Run, TaskState, catch_panic, simulate};
use formic_experiment::Mode;
use formic_experiment::folder::Export;
use formic_experiment::run::save_one_run;
use formic_process::record::{self, Record};
use formic_process::{Settings, logs};
use formic_report::digest::RunDigest;

use self::history::History;
use self::location::Location;
use self::progress::ProgressDisplay;
use self::setup::Setup;
use crate::arguments::{ExperimentArgs, FormatArg};
use crate::conclusion::conclude;
use crate::failure::Failure;
use crate::output;

const AGAIN: &str = "the same command runs only those";

#[derive(clap::Args)]
pub struct Args {
    /// The pipeline to use, if the file has several
    #[arg(long, value_name = "NAME")]
    pipeline: Option<String>,
    /// The result folder, whose record says which commands to skip [default: results/NAME-exec beside FILE]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    experiment: ExperimentArgs,
    #[command(flatten)]
    format: FormatArg,
    /// Use --out although it holds something else; completed commands are still skipped
    #[arg(long)]
    force: bool,
    /// Write the attempts to timeline/RUN.json in the Trace Event format, which Perfetto's viewer reads
    #[arg(long)]
    perfetto: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    formic_process::reset_signals();
    let file = location::without_alias(&args.experiment.file);
    let experiment = ExperimentArgs { file, ..args.experiment }.load(Mode::Exec)?;
    let mut setup = Setup::new(&experiment, args.pipeline.as_deref())?;
    let mut folder = Location::new(&setup, &args.experiment.file).claim(args.out, args.force)?;
    folder.reserve(replay::file_names(&setup))?;
    let out = folder.path().to_owned();

    let record = take_over(&out)?;
    if setup.numbered {
        setup.instance = History::of(&setup, &record).with_recorded_ids();
    }
    let earlier = History::of(&setup, &record);
    let remaining = earlier.remaining();
    let (total, skipped) = (setup.instance.workload().len(), earlier.completed());
    check_readable(&record, &out, skipped < total)?;
    drop(record);
    if skipped > 0 {
        output::note(format_args!("Resuming: skipped {skipped} of {total} tasks, which already completed."));
    }
    if earlier.outdated > 0 {
        let tasks = formic_messages::counted(earlier.outdated, "completed task");
        output::note(format_args!("{tasks} will run again, to replace results that are out of date."));
    }
    let began = Instant::now();
    let live = (skipped < total).then(|| run_commands(&setup, &remaining, &out, earlier.end_s())).transpose();

    let history = History::of(&setup, &Record::read(&out).map_err(Failure::broke)?);
    let unfinished = total - history.completed();
    let finished_live = live.as_ref().ok().and_then(Option::as_ref);
    let mut save = || {
        let mut run = whole_run::whole_run(&setup, &history, finished_live);
        if let Some(live) = finished_live.filter(|_| earlier.end_s() == 0.0) {
            run.series.clone_from(&live.series);
        }
        let wall_s = began.elapsed().as_secs_f64();
        // The timeline of an earlier `exec` must not fall behind the record.
        let has_timeline =
            folder.manifest().files.iter().any(|name| name.starts_with(Export::Perfetto.folder()));
        let timeline = (args.perfetto || has_timeline).then_some(Export::Perfetto);
        let exports = Vec::from_iter([Export::Tasks].into_iter().chain(timeline));
        let results = save_one_run::<RunDigest>(&mut folder, &setup.instance, &run, wall_s, &exports)?;
        folder.write_files(&replay::files(&setup, &run))?;
        conclude(&mut folder, &results, args.format.format)
    };
    let saved = save();
    if saved.is_ok() && unfinished < total {
        let path = out.join(replay::EXPERIMENT);
        output::note(format_args!("To simulate the measured times: formic run {}", path.display()));
    }
    // On a full disk both fail, and the user must still learn how far the commands came.
    let ran = match live {
        Ok(live) => live.map_or(Ok(()), |live| check_all_completed(&live, unfinished, total)),
        Err(cause) => Err(Failure::broke(format_args!(
            "{cause}\nStopped with {unfinished} of {total} tasks left; {AGAIN}"
        ))),
    };
    match (saved, ran) {
        (Err(unsaved), Err(failure)) => {
            output::failure(unsaved);
            Err(failure)
        }
        (saved, ran) => saved.and(ran),
    }
}

/// Reads the record, and waits for any command that outlived an earlier `exec`.
fn take_over(out: &Path) -> Result<Record, Failure> {
    let record = Record::read(out).map_err(Failure::broke)?;
    for log in logs::of_orphans(out, &record).map_err(Failure::broke)? {
        output::note(format_args!(
            "Waiting for a command that an earlier `exec` left running; it has {} open.",
            log.display()
        ));
        logs::wait_until_closed(&log).map_err(Failure::broke)?;
    }
    Ok(record)
}

/// A line that cannot be read may be the only sign that one of the remaining commands has completed.
fn check_readable(record: &Record, out: &Path, would_run: bool) -> Result<(), Failure> {
    let [first, others @ ..] = &record.damaged_lines[..] else { return Ok(()) };
    let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    let problem = format!("cannot read line {first}{others} of {}", out.join(record::FILE_NAME).display());
    if would_run {
        return Err(Failure::input(format_args!(
            "nothing was run: {problem}; make each line one attempt in UTF-8 JSON again, or delete the lines \
             whose commands may run again"
        )));
    }
    output::note(format_args!("warning: {problem}; the results count only the other lines"));
    Ok(())
}

fn run_commands(setup: &Setup, tasks: &Instance, out: &Path, resumed_at_s: f64) -> Result<Run, String> {
    let mut progress = ProgressDisplay::new(tasks.workload().len());
    let settings = Settings {
        working_folder: setup.experiment.folder().to_owned(),
        result_folder: out.to_owned(),
        resumed_at_s,
        numbered: setup.numbered,
        on_end: Box::new(progress.failure_reporter(out)),
    };
    let dispatcher =
        formic_process::dispatcher(tasks, setup.gpus.clone(), settings).map_err(|error| error.to_string())?;
    let mut pipeline = Pipeline { dispatcher, ..setup.pipeline.clone() };
    pipeline.scheduler.always_repeats_misses = true;
    let options = Options { record_series: true, observer: Some(&mut progress), ..Options::default() };
    catch_panic(|| simulate(tasks, &pipeline, setup.seed(), options).map_err(|error| error.to_string()))
}

fn check_all_completed(live: &Run, unfinished: usize, total: usize) -> Result<(), Failure> {
    let never_ready = match live.metrics.get(Metric::LostParents) {
        Some(count @ 1.0..) => format!(", {count} of them without running, for want of a parent"),
        _ => String::new(),
    };
    let rejected = live.tasks.iter().filter(|task| task.state() == TaskState::Rejected).count();
    Err(Failure::broke(match (live.stopped, unfinished, rejected) {
        (true, ..) => format!("interrupted with {unfinished} of {total} tasks left; {AGAIN}"),
        (_, 0, _) => return Ok(()),
        (_, _, 0) => format!("{unfinished} of {total} tasks failed{never_ready}; {AGAIN}"),
        _ => format!(
            "{} of {total} tasks failed{never_ready}, and {rejected} matched no resource; {AGAIN}",
            unfinished - rejected
        ),
    }))
}
