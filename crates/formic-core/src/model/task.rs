//! What strategies see of a task.

use super::{ClassId, KeyId, ResourceId, Room, UserId};

/// What is advertised of a task.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Task {
    /// When it arrived.
    pub submit_s: f64,
    /// The expected work for each of its cores.
    pub estimate_mi: f64,
    /// The cores that it holds, all on one resource.
    pub cores: u32,
    /// The memory that it holds, over all its nodes.
    pub memory_mb: f64,
    /// Likewise its GPUs.
    pub gpus: u32,
    /// The number of nodes that it must have, each with an equal share, if it says.
    pub nodes: Option<u32>,
    /// Whether it holds its nodes whole.
    pub exclusive: bool,
    /// The input to transfer before it starts.
    pub input_mb: f64,
    /// All that its parents send it. Only what lies on other resources has to be transferred.
    pub data_mb: f64,
    /// The disk that it holds while it runs.
    pub disk_mb: f64,
    /// Higher goes first.
    pub priority: i64,
    /// The time allowed, counted from `submit_s`.
    pub deadline_s: Option<f64>,
    /// Its owner.
    pub user: Option<UserId>,
    /// The class of resource that it needs.
    pub class: ClassId,
    /// The key that the resource must have, if any.
    pub key: Option<KeyId>,
    /// The only resource that matches, if it names one.
    pub resource: Option<ResourceId>,
}

impl Task {
    /// The room that it asks for. It may [hold more](super::Grid::room_on), where shares are rounded up.
    #[inline]
    pub fn room(&self) -> Room {
        Room::new(self.cores, self.disk_mb).with(self.memory_mb, self.gpus)
    }

    /// Whether it asks a resource's nodes for cores alone, and so can take them wherever they are free.
    #[inline]
    pub fn takes_cores_anywhere(&self) -> bool {
        self.nodes.is_none() && !self.exclusive && self.memory_mb == 0.0 && self.gpus == 0
    }

    /// Whether anything may have to reach its resource before it starts.
    #[inline]
    pub fn has_transfers(&self) -> bool {
        self.input_mb > 0.0 || self.data_mb > 0.0
    }

    /// Whether it asks for the same room, nodes and input as `other`, and neither has data that lies nearer to
    /// some resources, so that only their lengths tell them apart.
    #[inline]
    pub fn differs_in_length_only(&self, other: &Task) -> bool {
        self.room() == other.room()
            && (self.nodes, self.exclusive) == (other.nodes, other.exclusive)
            && self.input_mb == other.input_mb
            && (self.data_mb, other.data_mb) == (0.0, 0.0)
    }

    /// The time by which it should finish; infinite without a deadline.
    #[inline]
    pub fn due_s(&self) -> f64 {
        self.deadline_s.map_or(f64::INFINITY, |deadline_s| self.submit_s + deadline_s)
    }
}
