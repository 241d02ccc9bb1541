//! A backfiller for formic that learns which jobs are short, and keeps the longest wait near EASY's.
//!
//! Each round looks at the queue (`depth`) and predicts from past runs what each task's waiting costs
//! (`predictor`, `job`). It starts the best tasks, reserves for the first that has to wait, and backfills (`pass`).
//! The longest wait so far says how long a task may be passed, which gives each a deadline (`deadlines`).

mod backfiller;
mod deadlines;
mod depth;
mod job;
mod pass;
mod predictor;

pub use backfiller::AdaptiveBackfill;

formic_core::shipped!();
