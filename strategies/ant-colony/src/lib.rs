//! The load-balanced ant colony for formic.
//!
//! Each resource has four pheromone *trails* (link, cpu, disk, price), whose weighted sum is its
//! *level*. Its level at the start is *eta*, the paper's measure of its capacity. A task is drawn to
//! a candidate with probability proportional to `level^alpha * eta^beta`.

mod colony;
mod config;
mod masked_draw;
mod roulette;
mod trails;

pub use config::{AntColony, Thresholds, Weights};

formic_core::shipped!();
