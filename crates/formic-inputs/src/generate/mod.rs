//! Tasks and resources that are drawn for each replication.
//!
//! Every field draws from a stream of its own, so changing one field leaves the others' values alone.
//! All checks are made when the spec is read: drawing cannot fail.

mod columns;
mod copies;
mod distribution;
mod factors;
mod generator;
mod labels;
mod layered;
mod resources;
mod tasks;

pub(crate) use copies::Copies;
pub(crate) use factors::Factors;
pub(crate) use generator::Generator;
pub(crate) use labels::{Scalar, read_label};
pub(crate) use layered::Layered;
pub(crate) use resources::{Group, GroupsSize, LoadedEntry, PlatformGenerator};
pub(crate) use tasks::Synthetic;

// The parts of the workload's stream that belong to no field. Those of the fields count up from 0.
const GAPS_PART: u64 = u64::MAX;
const ESTIMATES_PART: u64 = u64::MAX - 1;
const DEADLINES_PART: u64 = u64::MAX - 2;
pub(crate) const WEEKS_PART: u64 = u64::MAX - 3;
const PARENTS_PART: u64 = u64::MAX - 4;
const DATA_PART: u64 = u64::MAX - 5;

/// Writes `stem-number` over `id`.
fn write_numbered(id: &mut String, stem: &str, number: usize) {
    use std::fmt::Write;
    id.clear();
    write!(id, "{stem}-{number}").expect("a string takes any text");
}
