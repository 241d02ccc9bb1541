//! Write, compare and trust task-scheduling strategies for compute grids.
//!
//! This crate is the `formic` command as a library, linked with every shipped strategy. A binary that
//! calls [`main`] is the whole command plus whatever strategies its own crates register:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     formic::main()
//! }
//! ```

// The linker silently drops a strategy crate that nothing names, so each is named below.
#![cfg_attr(not(test), deny(unused_crate_dependencies))]

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use formic_adaptive_ant_colony as _;
use formic_adaptive_backfill as _;
use formic_ant_colony as _;
use formic_baselines as _;
use formic_dispatchers as _;
use formic_grdarr as _;
use formic_lookup as _;
use formic_makespan_search as _;
use formic_planners as _;
use formic_queues as _;
use formic_workflow_search as _;

mod arguments;
mod catalogue;
mod conclusion;
mod examples;
pub mod experiment;
mod failure;
mod library;
mod output;
mod plan;
mod plugins;
mod progress;
mod trace;
mod verbs;

pub use catalogue::takes as describe_values;
pub use conclusion::check_none_broke;
pub use failure::Failure;
pub use formic_core::{self as core, prelude};
pub use formic_engine as engine;
pub use formic_experiment::analysis::Results;
pub use formic_experiment::folder::{Error, Export, load};
pub use formic_experiment::run::RunOptions;
pub use formic_experiment::{Experiment, Tuning};
pub use formic_inputs as inputs;
pub use formic_report as report;
pub use library::{merge_into, run, run_into, tune_into};
/// The command's `#[global_allocator]`. Its large pages speed up big runs.
pub use mimalloc::MiMalloc as Allocator;
pub use trace::Trace;

/// Runs the command on this process's arguments.
///
/// The exit status is 0, 2 for bad input or usage, and 1 for a run that broke.
pub fn main() -> ExitCode {
    main_with(std::env::args_os()).into()
}

/// The same for these arguments, the first of which is the program's name.
pub fn main_with(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    verbs::CommandLine::parse_from(arguments).run().map_or_else(output::failure, |()| 0)
}
