//! What a [planner](crate::AllocationStrategy::plans_ahead) works with.
//!
//! A [`Schedule`] holds a round's tasks and the room that is left for them. A planner books each task in it, parents
//! first, and then commits it:
//!
//! ```
//! use formic_core::planning::Schedule;
//! use formic_core::prelude::*;
//!
//! /// Of the tasks whose parents are booked, books the longest where it ends first.
//! struct LongestFirst;
//!
//! impl AllocationStrategy for LongestFirst {
//!     fn plans_ahead(&self) -> bool {
//!         true
//!     }
//!
//!     fn allocate(&mut self, round: &mut Round) {
//!         let mut schedule = Schedule::new(round);
//!         for task in schedule.by_rank(|task| schedule.mean_run_time(task)) {
//!             schedule.book(schedule.earliest_finish(task));
//!         }
//!         schedule.commit(round);
//!     }
//! }
//! ```

mod booking;
mod commit;
mod last_plan;
mod per_task;
mod problem;
mod ranks;
mod replay;
mod schedule;
mod standing;
mod timetable;

pub use booking::Booking;
pub(crate) use last_plan::LastPlan;
pub use per_task::PerTask;
pub use replay::Replay;
pub use schedule::Schedule;
