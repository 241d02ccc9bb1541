//! What one node has, or gives to a task.

use derive_more::{Add, AddAssign, Sub, SubAssign};

use super::Room;

/// An amount of what each node has to itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Add, AddAssign, Sub, SubAssign)]
#[non_exhaustive]
pub struct Share {
    /// A number of cores.
    pub cores: i32,
    /// A number of GPUs.
    pub gpus: i32,
    /// Whole thousandths of a megabyte. May be infinite.
    pub memory_kb: f64,
}

impl Share {
    pub(crate) const ONE_CORE: Self = Self { cores: 1, gpus: 0, memory_kb: 0.0 };

    /// What each of `nodes` nodes gives towards `room`.
    #[inline]
    pub(crate) fn of(room: Room, nodes: u32) -> Self {
        if nodes == 1 {
            return Self { cores: room.cores as i32, gpus: room.gpus as i32, memory_kb: room.memory_kb };
        }
        let part = |amount: i64| (amount as u32).div_ceil(nodes) as i32;
        let memory_kb = (room.memory_kb / f64::from(nodes)) as i64 as f64;
        Self { cores: part(room.cores), gpus: part(room.gpus), memory_kb }
    }

    /// Whether `need` fits into it.
    #[inline]
    pub fn holds(self, need: Self) -> bool {
        (need.cores <= self.cores) & (need.gpus <= self.gpus) & (need.memory_kb <= self.memory_kb)
    }

    #[inline]
    pub(crate) fn min(self, other: Self) -> Self {
        let memory_kb = crate::time::earlier(self.memory_kb, other.memory_kb);
        Self { cores: self.cores.min(other.cores), gpus: self.gpus.min(other.gpus), memory_kb }
    }

    #[inline]
    pub(crate) fn max(self, other: Self) -> Self {
        let memory_kb = crate::time::later(self.memory_kb, other.memory_kb);
        Self { cores: self.cores.max(other.cores), gpus: self.gpus.max(other.gpus), memory_kb }
    }

    /// The room of `nodes` such shares.
    #[inline]
    pub(crate) fn times(self, nodes: u32) -> Room {
        let (cores, gpus) =
            (i64::from(self.cores) * i64::from(nodes), i64::from(self.gpus) * i64::from(nodes));
        Room { cores, gpus, memory_kb: self.memory_kb * f64::from(nodes), ..Room::ZERO }
    }
}
