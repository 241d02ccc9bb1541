//! The arguments of `formic run`.

use std::ffi::OsString;
use std::num::NonZeroUsize;

use clap::builder::RangedU64ValueParser;
use formic_experiment::run::{RunOptions, Shard};

use crate::arguments::JobArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub job: JobArgs,

    /// Make only part I of N, counted from 0, for `formic merge`
    #[arg(long, value_name = "I/N", conflicts_with = "slurm", help_heading = "Running on many machines")]
    pub shard: Option<Shard>,
    /// Submit shards as a Slurm job array, wait for them, and merge them
    #[arg(long, help_heading = "Running on many machines")]
    pub slurm: bool,
    /// The number of jobs in the array
    #[arg(
        long,
        value_name = "N",
        default_value_t = 8,
        requires = "slurm",
        help_heading = "Running on many machines"
    )]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=Shard::MAX_COUNT as u64))]
    pub shards: usize,
    /// The most jobs of the array to run at once [default: no limit]
    #[arg(long, value_name = "N", requires = "slurm", help_heading = "Running on many machines")]
    pub max_jobs: Option<NonZeroUsize>,
    /// Options for sbatch, such as --partition=short --time=30
    #[arg(
        last = true,
        value_name = "SBATCH_OPTION",
        requires = "slurm",
        help_heading = "Running on many machines"
    )]
    pub sbatch_options: Vec<OsString>,
}

impl Args {
    pub fn options(&self) -> RunOptions {
        RunOptions { shard: self.shard, ..self.job.options() }
    }
}
