//! The event loop, resource monitor, faults and metrics of formic.
//!
//! [`simulate`] takes one [`Pipeline`] through one [`Instance`](formic_core::model::Instance), as a
//! [`Simulation`] does round by round, and [`audit`] checks the result without trusting the loop. Nothing here reads a file or names a strategy.

mod audit;
mod engine;
mod error;
mod faults;
mod lower_bound;
mod metrics;
mod monitor;
mod observer;
mod panics;
mod pipeline;
mod run;
pub mod trace;

pub use audit::{Violation, audit};
pub use engine::{Simulation, measure, simulate};
pub use error::RunError;
pub use lower_bound::LowerBound;
pub use metrics::{Breakdown, Goal, Metric, Metrics, TaskGroup, Waits};
pub use observer::{Observer, Step};
pub use panics::{catch_panic, unwind};
pub use pipeline::{Options, Pipeline, Scheduler};
pub use run::{Downtime, History, HistorySink, Run, TaskRecord, TaskState};
