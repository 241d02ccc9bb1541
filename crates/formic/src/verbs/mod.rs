//! The command line: each verb that does more than print has a module, with its `Args` and a `run`.

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::arguments::JobArgs;
use crate::failure::Failure;
use crate::{catalogue, output, plugins};

mod check;
#[cfg(unix)]
mod exec;
mod init;
mod merge;
mod new;
mod report;
mod run;
mod trace;
mod tune;

/// Write, compare and trust task-scheduling strategies for compute grids
#[derive(Parser)]
#[command(name = "formic", version, arg_required_else_help = true)]
#[command(after_help = "To begin: formic init && formic run experiment.yaml")]
pub struct CommandLine {
    /// Load a Python file of components; may be given several times
    #[arg(long, global = true, value_name = "FILE.py", help_heading = "Python", display_order = 100)]
    plugin: Vec<PathBuf>,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Write an example experiment.yaml, and the files that it needs
    Init(init::Args),
    /// Validate an experiment and its inputs, and say what would run
    Check(check::Args),
    /// Run an experiment, write its results and print the comparison
    Run(run::Args),
    /// Search for the best parameters, and compare the winners on runs that the search never saw
    Tune(JobArgs),
    /// Draw the report of a result folder again, and print its summary
    Report(report::Args),
    /// Join the shards of an experiment
    Merge(merge::Args),
    /// Run the tasks' real commands on this machine; no other verb does
    #[cfg(unix)]
    Exec(exec::Args),
    /// Show the rounds, candidates, decisions and outcomes of one run
    Trace(trace::Args),
    /// Write a small strategy in Rust or Python, with its tests and an experiment
    New(new::Args),
    /// List the components and the types of workload
    List {
        /// Print a Markdown page, with every parameter
        #[arg(long)]
        markdown: bool,
    },
    /// Show one component or type of workload, with its parameters
    Describe {
        /// A component or a type of workload, as `formic list` names it
        name: String,
    },
    /// Print the JSON Schema of the experiment file
    Schema,
    /// Print a completion script for a shell
    Completions {
        /// The shell that will read the script
        shell: Shell,
    },
}

impl CommandLine {
    pub fn run(self) -> Result<(), Failure> {
        plugins::load(&self.plugin)?;
        self.verb.run(&self.plugin).map_err(|failure| plugins::advise(failure, &self.plugin))
    }
}

impl Verb {
    fn run(self, plugins: &[PathBuf]) -> Result<(), Failure> {
        formic_core::registry::catalogue().map_err(Failure::input)?;
        let offers = || formic_experiment::offers().map_err(Failure::input);
        match self {
            Self::Init(args) => init::run(args),
            Self::Check(args) => check::run(args),
            Self::Run(args) => run::run(args, plugins),
            Self::Tune(args) => tune::run(args),
            Self::Report(args) => report::run(args),
            Self::Merge(args) => merge::run(args),
            #[cfg(unix)]
            Self::Exec(args) => exec::run(args),
            Self::Trace(args) => trace::run(args),
            Self::New(args) => new::run(args),
            Self::List { markdown: true } => output::result(catalogue::markdown(&offers()?)),
            Self::List { markdown: false } => output::result(catalogue::list(&offers()?)),
            Self::Describe { name } => {
                output::result(catalogue::describe(&offers()?, &name).map_err(Failure::input)?)
            }
            Self::Schema => {
                output::result(format_args!("{:#}\n", formic_experiment::schema().map_err(Failure::input)?))
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut CommandLine::command(), "formic", &mut script);
                output::result(String::from_utf8_lossy(&script))
            }
        }
    }
}
