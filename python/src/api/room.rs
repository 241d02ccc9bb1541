//! Amounts of capacity, and where they are held.

use formic::core::{self, model};
use pyo3::prelude::*;

use super::attributes;

/// An amount of capacity: what a task holds, or what a resource has free. Rooms can be added and subtracted.
#[pyclass(frozen, eq, module = "formic")]
#[derive(PartialEq)]
pub struct Room(pub core::Room);

attributes! {
    Room, room {
        /// A number of cores. It is negative on a resource that has been given more than it can start at once.
        cores: i64 = room.0.cores,
        /// A number of GPUs.
        gpus: i64 = room.0.gpus,
        /// An amount of memory. It may be infinite.
        memory_mb: f64 = room.0.memory_kb / 1e3,
        /// An amount of disk. It may be infinite.
        disk_mb: f64 = room.0.disk_bytes / 1e6,
    }

    #[new]
    #[pyo3(signature = (cores = 0, *, gpus = 0, memory_mb = 0.0, disk_mb = 0.0))]
    fn new(cores: u32, gpus: u32, memory_mb: f64, disk_mb: f64) -> Self {
        Self(core::Room::new(cores, disk_mb).with(memory_mb, gpus))
    }

    /// Whether `need` fits into it.
    fn holds(&self, need: &Self) -> bool {
        self.0.holds(need.0)
    }

    /// The mean share of `whole` that it takes, over the dimensions that `whole` has a limited amount of.
    fn mean_share(&self, whole: &Self) -> f64 {
        self.0.mean_share(whole.0)
    }

    /// The largest share of `whole` that it takes in any dimension.
    fn dominant_share(&self, whole: &Self) -> f64 {
        self.0.dominant_share(whole.0)
    }

    fn __add__(&self, other: &Self) -> Self {
        Self(self.0 + other.0)
    }

    fn __sub__(&self, other: &Self) -> Self {
        Self(self.0 - other.0)
    }
}

/// What a resource has been given and has not yet returned, whether started or not.
#[pyclass(frozen, module = "formic")]
pub struct Load(pub Box<core::Load>);

attributes! {
    Load, load {
        /// Whether the resource is up.
        is_up: bool = load.0.is_up,
        /// The number of tasks.
        tasks: u32 = load.0.tasks,
        /// The room that they hold, or will.
        room: Room = Room(load.0.room),
        /// Their estimated work, over all their cores.
        work_mi: f64 = load.0.work_mi,
    }
}

/// What a task would hold on one resource, and on how many nodes.
#[pyclass(frozen, module = "formic")]
pub struct Demand(pub model::Demand);

attributes! {
    Demand, demand {
        /// All of it together.
        room: Room = Room(demand.0.room),
        /// The number of nodes that must each give a share; None if any cores will do.
        nodes: Option<u32> = demand.0.shares.map(|(nodes, _)| nodes),
    }
}

/// Where on a resource a task holds its room.
#[pyclass(frozen, module = "formic")]
pub struct Placement(pub core::Placement);

attributes! {
    Placement, placement {
        /// All that it holds.
        room: Room = Room(placement.0.room()),
        /// The numbers of its nodes; none where nodes are not told apart.
        nodes: Vec<u32> = placement.0.nodes().collect(),
    }
}
