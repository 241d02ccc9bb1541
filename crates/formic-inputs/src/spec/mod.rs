//! The `workload`, `resources` and `network` of an experiment file, checked but not yet loaded.
//!
//! They are read key by key and not by serde, whose tagged enums forget where a value came from.

mod network;
mod provisioning;
mod resources;
mod workload;

pub use network::NetworkSpec;
pub use resources::ResourcesSpec;
pub use workload::WorkloadSpec;
