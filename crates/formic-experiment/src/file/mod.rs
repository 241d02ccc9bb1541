//! The experiment file: from YAML to an [`Experiment`] that is ready to run.

mod error;
mod evaluation;
mod experiment;
mod keys;
mod limits;
mod options;
mod pipelines;
mod resolve;
mod resource_tree;
mod schema;
mod settings;
mod sweep;
mod tuning;
mod unmatched;
mod warnings;
mod written;
mod yaml;

pub use error::FileError;
pub(crate) use evaluation::Evaluation;
pub use experiment::{Experiment, Scenario};
pub use options::{LoadOptions, Mode};
pub(crate) use pipelines::name_warning;
pub use schema::{Offer, offers, schema};
pub use tuning::Tuning;
pub(crate) use tuning::{Domain, Draw, Parameter, Setting, TunedPipeline};
