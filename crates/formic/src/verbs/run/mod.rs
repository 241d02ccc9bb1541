//! `formic run`: from an experiment file to a result folder and a comparison.

mod args;
mod slurm;

use std::path::PathBuf;

use formic_experiment::Mode;
use formic_experiment::folder::check_rerun;

pub use self::args::Args;
use crate::conclusion::conclude;
use crate::experiment::run::Job;
use crate::failure::Failure;
use crate::output;
use crate::plan::plan;
use crate::progress::with_progress;

pub fn run(args: Args, plugins: &[PathBuf]) -> Result<(), Failure> {
    slurm::check_options(&args.sbatch_options)?;
    let experiment = args.job.experiment.load(Mode::Simulate)?;
    check_rerun(&args.job.experiment.file, &experiment)?;
    output::note(plan(&experiment, Mode::Simulate));
    output::remarks(experiment.notes(), &experiment.warnings());
    let job = Job::new(&experiment, args.options());
    let mut folder = job.claim(args.job.out.as_deref())?;
    let results = if args.slurm && job.runs_left(&folder)?.any() {
        slurm::run(&args, plugins, &experiment, &mut folder)?
    } else {
        with_progress("runs", |progress| job.run_in(&folder, progress))?
    };
    // The report needs neither, and those of a long sweep are large.
    drop(job);
    drop(experiment);
    conclude(&mut folder, &results, args.job.format.format)
}
