//! From a formic experiment file to runs, statistics and result files.

pub mod analysis;
mod file;
pub mod folder;
pub mod host;
pub mod run;
pub mod tune;

pub use file::{Experiment, FileError, LoadOptions, Mode, Offer, Scenario, Tuning, offers, schema};
