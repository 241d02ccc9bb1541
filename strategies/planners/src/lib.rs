//! The classic list rules for workflows: `heft`, `cpop`, `peft` and `dls`.
//!
//! Each has a method `plan` that books all tasks of a [`Schedule`](formic_core::planning::Schedule), so that another
//! planner can start from it.

mod cpop;
mod dls;
mod heft;
mod levels;
mod peft;

pub use cpop::Cpop;
pub use dls::Dls;
pub use heft::Heft;
pub use peft::Peft;

formic_core::shipped!();
