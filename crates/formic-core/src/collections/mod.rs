//! Small data structures that components keep needing.

mod calendar;
mod expected_ends;
pub(crate) mod large_pages;
mod lowest;
mod per_resource;
mod ranked;
pub(crate) mod resource_bits;
mod score;
mod shared_server;
mod timeline;

pub use calendar::Calendar;
pub use lowest::position_of_lowest;
pub use per_resource::PerResource;
pub use ranked::RankedTasks;
pub use score::Score;
pub use shared_server::SharedServer;
pub use timeline::{Alarms, Timeline};

pub use crate::time::{earlier, later, rounding_error};
