//! Conformance checks and snapshot helpers for authors of formic strategies.
//!
//! [`check`] holds a component to its trait's contract on generated grids, and [`snapshot!`] pins its
//! decisions on one small grid. A [`Case`] is a grid of your own, for values worked out by hand.
//!
//! ```
//! formic_testkit::check("mct");
//! formic_testkit::check("{type: central, hop_latency_s: 0.1}");
//! ```

// The partners of the component under test. The linker drops a crate that nothing names.
use formic_baselines as _;
use formic_dispatchers as _;
use formic_lookup as _;
use formic_planners as _;
use formic_queues as _;

mod case;
mod check;
mod contract;
mod failure;
mod forecasts;
mod generate;
mod replay;
mod rule;
mod samples;
mod secrets;
mod shrink;
mod snapshot;
mod subject;

pub use case::Case;
pub use check::{Check, check};
pub use failure::Failure;
pub use insta;
pub use rule::Rule;
pub use snapshot::{decisions, decisions_with_notes, try_decisions};
pub use subject::Subject;
