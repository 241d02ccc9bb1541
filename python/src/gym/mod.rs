//! The native part of `formic.gym`.

mod episode;
mod observation;
mod rows;

pub use episode::Episode;
pub use observation::columns;
pub use rows::Rows;
