//! Tasks and resources: what users declare, and the part of it that strategies may see.
//!
//! A [`Platform`] and a [`Workload`] hold everything, hidden fields included. An [`Instance`] joins
//! them, and its [`Grid`] is the advertised part.

mod column;
mod demand;
mod energy;
mod graph;
mod grid;
mod ids;
mod instance;
mod link;
mod names;
mod platform;
mod resource;
mod resource_spec;
mod room;
pub mod rules;
mod share;
mod task;
mod task_names;
mod task_spec;
mod topology;
pub(crate) mod workload;
mod zones;

pub use column::Column;
pub use demand::Demand;
pub(crate) use demand::fewest_nodes;
pub use energy::Energy;
pub use graph::{Cycle, Dependency, Edge, Graph};
pub use grid::{Grid, TaskLabel};
pub use ids::{ClassId, KeyId, ResourceId, TaskId, UserId, WorkflowId};
pub use instance::Instance;
pub use link::Link;
pub use platform::{NetworkType, Platform};
pub use resource::Resource;
pub use resource_spec::ResourceSpec;
pub use room::{Room, RoomRanks};
pub use rules::{DuplicateId, FieldError};
pub use share::Share;
pub use task::Task;
pub use task_spec::{JobEnd, TaskSpec};
pub use topology::{Channel, Topology};
pub use workload::{OnNodes, RunTimeMatrix, Workload, WorkloadBuilder};
pub use zones::{MAX_ZONE_DEPTH, ZoneError, ZoneSpec};

/// The class of a task or resource that names none.
pub const DEFAULT_CLASS: &str = "compute";
/// The speed of a resource that states none, at which a log's seconds become work.
pub const DEFAULT_MIPS: f64 = 1000.0;
