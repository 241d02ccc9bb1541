//! Arguments that several verbs take.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use formic_experiment::folder::Export;
use formic_experiment::run::RunOptions;
use formic_experiment::{Experiment, LoadOptions, Mode};
use formic_report::Format;

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct ExperimentArgs {
    /// The experiment file
    pub file: PathBuf,
    /// Use this seed instead of the file's
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl ExperimentArgs {
    pub fn load(&self, mode: Mode) -> Result<Experiment, Failure> {
        Experiment::load_with(&self.file, &LoadOptions { seed: self.seed, mode }).map_err(Failure::input)
    }
}

/// What every verb takes that simulates an experiment into a folder.
#[derive(clap::Args)]
pub struct JobArgs {
    /// The result folder [default: results/NAME-FINGERPRINT]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The most runs to make at once [default: one for each core]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=RunOptions::MAX_THREADS))]
    pub threads: Option<usize>,
    #[command(flatten)]
    pub experiment: ExperimentArgs,
    #[command(flatten)]
    pub format: FormatArg,
    /// Use --out although it holds something else; only files that formic wrote are replaced
    #[arg(long)]
    pub force: bool,
    /// Write each run's schedule to tasks/RUN.csv
    #[arg(long)]
    pub tasks: bool,
    /// Write each run's schedule to jobs/RUN.csv in Batsim's layout, which evalys reads
    #[arg(long)]
    pub batsim: bool,
    /// Write the series that each run's components record to curves/RUN.csv
    #[arg(long)]
    pub curves: bool,
    /// Write each run to timeline/RUN.json in the Trace Event format, which Perfetto's viewer reads
    #[arg(long)]
    pub perfetto: bool,
    /// Add the time spent in each component to timings.csv, and the allocation's to the tables (slower)
    #[arg(long)]
    pub time_components: bool,
    /// Check every schedule with the independent auditor (slower)
    #[arg(long)]
    pub audit: bool,
}

impl JobArgs {
    pub fn options(&self) -> RunOptions {
        let exports = [
            (self.tasks, Export::Tasks),
            (self.batsim, Export::Batsim),
            (self.curves, Export::Curves),
            (self.perfetto, Export::Perfetto),
        ];
        RunOptions {
            threads: self.threads.and_then(NonZeroUsize::new),
            shard: None,
            audit: self.audit,
            time_components: self.time_components,
            exports: exports
                .into_iter()
                .filter_map(|(is_wanted, export)| is_wanted.then_some(export))
                .collect(),
            force: self.force,
        }
    }
}

/// The `--format` option.
#[derive(clap::Args)]
pub struct FormatArg {
    /// How to print the summary
    #[arg(long, default_value = "table", value_parser = one_of(Format::NAMED))]
    pub format: Format,
}

/// Parses the name of one of `choices`.
pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    let chosen =
        move |name: String| choices.into_iter().find(|choice| choice.0 == name).map(|choice| choice.1);
    PossibleValuesParser::new(choices.map(|choice| choice.0))
        .map(move |name| chosen(name).expect("clap has checked it"))
}
