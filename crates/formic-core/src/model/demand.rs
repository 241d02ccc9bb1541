//! What a task needs of the nodes of one resource, and so whether the two match.

use super::{Resource, Room, Share, Task};

/// What a task would hold on one resource.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Demand {
    /// All of it together.
    pub room: Room,
    /// The number of nodes that must each give a share, and that share. Absent if any cores will do.
    pub shares: Option<(u32, Share)>,
}

impl From<Room> for Demand {
    /// A demand for this room, wherever its cores are free.
    #[inline]
    fn from(room: Room) -> Self {
        Self { room, shares: None }
    }
}

impl Resource {
    /// What `task` would hold here. It means something only if the resource [matches](Self::matches).
    #[inline]
    pub fn demand(&self, task: &Task) -> Demand {
        let asked = task.room();
        if task.takes_cores_anywhere() {
            return asked.into();
        }
        let node = self.node();
        let nodes = task.nodes.unwrap_or_else(|| fewest_nodes(asked, node));
        let mut share = Share::of(asked, nodes);
        if task.exclusive {
            let memory_kb = if node.memory_kb < f64::INFINITY { node.memory_kb } else { 0.0 };
            share = share.max(Share { memory_kb, ..node });
        }
        Demand {
            room: Room { disk_bytes: asked.disk_bytes, ..share.times(nodes) },
            shares: Some((nodes, share)),
        }
    }

    /// Whether it could ever run `task`: class and any key are equal, the task names no other resource, and it
    /// fits when all nodes are idle.
    #[inline]
    pub fn matches(&self, task: &Task) -> bool {
        self.class == task.class
            && task.key.is_none_or(|key| self.key == Some(key))
            && task.resource.is_none_or(|named| named == self.id)
            && self.is_large_enough(task)
    }

    /// Whether `task` fits when all nodes are idle.
    #[inline]
    pub fn is_large_enough(&self, task: &Task) -> bool {
        self.room().holds(task.room()) && (task.takes_cores_anywhere() || self.has_nodes_for(task))
    }

    /// Whether its nodes could take `task` if all were idle, given that its room could.
    #[inline(never)]
    fn has_nodes_for(&self, task: &Task) -> bool {
        self.demand(task).shares.is_none_or(|(nodes, share)| nodes <= self.nodes && self.node().holds(share))
    }
}

/// The fewest idle nodes that hold `room`.
pub(crate) fn fewest_nodes(room: Room, node: Share) -> u32 {
    if node.holds(Share::of(room, 1)) {
        return 1;
    }
    let count = |asked: i64, each: i32| (asked as u32).div_ceil(each.max(1) as u32);
    let for_memory =
        if room.memory_kb > node.memory_kb { (room.memory_kb / node.memory_kb).ceil() as u32 } else { 1 };
    count(room.cores, node.cores).max(count(room.gpus, node.gpus)).max(for_memory)
}
