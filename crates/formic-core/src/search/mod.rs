//! What a search over whole mappings is built on.
//!
//! | Piece | Job |
//! | --- | --- |
//! | [`Evaluator`] | the makespan of one mapping after another |
//! | [`Batch`] | the tasks and plans behind it, for a search that also reorders tasks |
//! | [`Bounds`] | whether a search can gain anything on a mapping |
//! | [`HeldTasks`] | making the assignments, also under `backlog` |

mod batch;
mod bounds;
mod evaluator;
mod held;

pub use batch::Batch;
pub use bounds::Bounds;
pub use evaluator::Evaluator;
pub use held::HeldTasks;

/// The number that lies `fraction` of the way through a range on a logarithmic scale, such as a falling temperature.
#[inline]
pub fn between([from, to]: [f64; 2], fraction: f64) -> f64 {
    from * libm::pow(to / from, fraction)
}
