//! The figures of a run.

mod breakdown;
mod energy;
mod names;
mod percentile;
mod tally;
mod waits;
mod workflows;

pub use breakdown::{Breakdown, TaskGroup};
pub use names::{Goal, Metric, Metrics};
pub(crate) use tally::{Loss, Tally};
pub use waits::Waits;
