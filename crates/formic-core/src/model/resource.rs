//! What strategies see of a resource.

use super::{ClassId, KeyId, Link, ResourceId, ResourceSpec, Room, Share, Task};

/// What is advertised of a resource. Amounts are those of all its nodes together.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
// What matching and forecasts read comes first, and shares a cache line.
#[repr(C, align(64))]
pub struct Resource {
    /// The number of cores.
    pub cores: u32,
    /// The number of GPUs.
    pub gpus: u32,
    /// The advertised speed of each core.
    pub mips: f64,
    /// The speed of its link, or that of a slower one between its zone and the root; infinite if unlimited.
    pub bandwidth_mbps: f64,
    /// The time added to each transfer from the root.
    pub latency_s: f64,
    /// Its disk; infinite if unlimited.
    pub disk_mb: f64,
    memory_kb: f64,
    /// What discovery matches on.
    pub class: ClassId,
    /// What discovery matches on, for tasks that name a key.
    pub key: Option<KeyId>,
    /// The number of its nodes, which are alike.
    pub nodes: u32,
    /// Its memory; infinite if unlimited.
    pub memory_mb: f64,
    /// The price of a core-hour.
    pub price: f64,
    node: Share,
    pub(super) id: ResourceId,
    is_link_ideal: bool,
}

impl Resource {
    pub(super) fn new(
        id: ResourceId,
        spec: &ResourceSpec,
        class: ClassId,
        key: Option<KeyId>,
        link: Link,
    ) -> Self {
        let node_mb = spec.memory_mb.unwrap_or(f64::INFINITY);
        let memory_kb = Room::ZERO.with(node_mb, 0).memory_kb;
        Self {
            cores: spec.total_cores(),
            gpus: spec.nodes * spec.gpus,
            mips: spec.mips,
            bandwidth_mbps: link.bandwidth_mbps,
            latency_s: link.latency_s,
            disk_mb: spec.disk_mb.unwrap_or(f64::INFINITY),
            memory_kb: memory_kb * f64::from(spec.nodes),
            is_link_ideal: link.is_ideal,
            class,
            key,
            nodes: spec.nodes,
            memory_mb: node_mb * f64::from(spec.nodes),
            price: spec.price,
            node: Share { cores: spec.cores as i32, gpus: spec.gpus as i32, memory_kb },
            id,
        }
    }

    /// All its room.
    #[inline]
    pub fn room(&self) -> Room {
        Room { gpus: self.gpus.into(), memory_kb: self.memory_kb, ..Room::new(self.cores, self.disk_mb) }
    }

    /// What each of its nodes has.
    #[inline]
    pub fn node(&self) -> Share {
        self.node
    }

    /// The route of its input, as one idle link.
    #[inline]
    pub fn link(&self) -> Link {
        Link {
            latency_s: self.latency_s,
            bandwidth_mbps: self.bandwidth_mbps,
            free_s: 0.0,
            is_ideal: self.is_link_ideal,
        }
    }

    /// The seconds that the input of `task` takes over this link when it is idle.
    #[inline]
    pub fn transfer_time(&self, task: &Task) -> f64 {
        self.link().transfer_time(task.input_mb)
    }
}
