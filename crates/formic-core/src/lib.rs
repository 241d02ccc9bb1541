//! The model, the four traits and registration: all that a formic strategy depends on.
//!
//! A task passes through one component of each kind:
//!
//! | Trait | Decides |
//! | --- | --- |
//! | [`ResourceDiscovery`] | which resources the task gets to know of, and what finding them cost |
//! | [`TaskQueue`] | the order in which waiting tasks are offered |
//! | [`AllocationStrategy`] | which candidate gets the task, or that it waits |
//! | [`Dispatcher`] | how the task is carried out, and when it ends |
//!
//! A whole plugin:
//!
//! ```
//! use formic_core::prelude::*;
//!
//! /// Sends each task to the candidate with the least unfinished work.
//! #[derive(Clone, Serialize, Deserialize, JsonSchema)]
//! struct LeastWork {}
//!
//! impl AllocationStrategy for LeastWork {
//!     fn allocate(&mut self, round: &mut Round) {
//!         while let Some(task) = round.next_task() {
//!             if let Some(best) = round.candidates(task).lowest(|r| round.load(r).work_mi) {
//!                 round.assign(task, best);
//!             }
//!         }
//!     }
//! }
//!
//! register!(allocation, "least-work", LeastWork);
//! # assert!(formic_core::registry::catalogue().unwrap().iter().any(|entry| entry.name == "least-work"));
//! ```

mod candidates;
pub mod collections;
mod context;
mod event;
mod features;
mod frontier;
pub mod host;
mod kind;
pub mod model;
mod network;
mod nodes;
pub mod param;
mod plan;
pub mod planning;
mod plugin;
mod profile;
pub mod registry;
mod rng;
mod round;
pub mod search;
mod series;
pub mod speed;
mod time;
mod traits;
mod transfers;
mod trial;
mod view;

pub use candidates::Candidates;
pub use context::{Context, Site};
pub use event::{Event, Outcome, Reason};
pub use features::{Feature, Features};
pub use formic_messages::InputError;
pub use kind::Kind;
pub use model::{Grid, Resource, ResourceId, Room, Task, TaskId};
pub use network::{Arrival, FlowId, Flows, Network};
pub use nodes::{FreeRoom, NodeRange, Placement, PlacementRule};
pub use plan::{BuildPlan, Forecast, Moment, Plan, Release};
pub use plugin::Plugin;
pub use profile::{Profile, Slot};
pub use rand;
pub use rng::Rng;
#[doc(hidden)]
pub use rng::{Seed, Stream};
pub use round::{Placed, Round};
pub use traits::{
    AllocationStrategy, Answer, Backlog, Dispatcher, Found, ResourceDiscovery, TaskQueue, Traffic,
};
pub use transfers::Transfer;
pub use view::{Load, Running, View};

/// Everything that a strategy file needs, in one `use`.
pub mod prelude {
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    pub use crate::collections::{PerResource, RankedTasks, Score, Timeline};
    pub use crate::model::{
        ClassId, Demand, Edge, Energy, KeyId, Link, NetworkType, Share, UserId, WorkflowId,
    };
    pub use crate::param::{Count, Fraction, NonNegative, Positive};
    pub use crate::search::{Evaluator, HeldTasks};
    pub use crate::speed::{FinishTimes as _, RunTimeRow as _};
    pub use crate::{
        AllocationStrategy, Answer, Backlog, BuildPlan, Candidates, Context, Dispatcher, Event, Feature,
        Features, Forecast, Found, FreeRoom, Grid, Load, Moment, Outcome, Placed, Placement, PlacementRule,
        Plan, Plugin, Profile, Reason, Release, Resource, ResourceDiscovery, ResourceId, Rng, Room, Round,
        Running, Site, Slot, Task, TaskId, TaskQueue, Traffic, Transfer, View, register,
    };
}

#[doc(hidden)]
pub mod __private {
    pub use {inventory, schemars, typetag};
}
