//! Every dimension of capacity, counted together. No other part of the scheduler names the dimensions.

use derive_more::{Add, AddAssign, Neg, Sub, SubAssign};

/// An amount of capacity: what a task holds, or what a resource has free.
///
/// Free room is negative on a resource that has been given more than it can start at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Add, AddAssign, Sub, SubAssign, Neg)]
#[non_exhaustive]
pub struct Room {
    /// A number of cores.
    pub cores: i64,
    /// A number of GPUs.
    pub gpus: i64,
    /// Whole bytes, so that adding and taking away again leaves no rounding error. May be infinite.
    pub disk_bytes: f64,
    /// Whole thousandths of a megabyte, for the same reason. May be infinite.
    pub memory_kb: f64,
}

impl Room {
    /// The number of its [`amounts`](Self::amounts).
    pub const DIMENSIONS: usize = 4;
    /// Nothing.
    pub const ZERO: Self = Self { cores: 0, gpus: 0, disk_bytes: 0.0, memory_kb: 0.0 };
    /// The least that any task holds.
    pub const ONE_CORE: Self = Self { cores: 1, ..Self::ZERO };

    /// The room of `cores` cores and `disk_mb` megabytes.
    #[inline]
    pub fn new(cores: u32, disk_mb: f64) -> Self {
        // Past 2^52 a float has no fraction, so this rounds without a library call.
        const WHOLE: f64 = (1u64 << 52) as f64;
        Self { cores: cores.into(), disk_bytes: disk_mb * 1e6 + WHOLE - WHOLE, ..Self::ZERO }
    }

    /// The same with this much memory, and this many GPUs.
    #[inline]
    #[must_use]
    pub fn with(self, memory_mb: f64, gpus: u32) -> Self {
        // Rounding down lets shares that add up to the whole fit it.
        let whole_kb = (memory_mb * 1e3 + 1e-3) as i64 as f64;
        Self {
            gpus: gpus.into(),
            memory_kb: if memory_mb < f64::INFINITY { whole_kb } else { memory_mb },
            ..self
        }
    }

    /// Whether `need` fits into this room.
    #[inline]
    #[expect(
        clippy::neg_cmp_op_on_partial_ord,
        reason = "an unlimited amount less all of it is NaN, and unlimited"
    )]
    pub fn holds(self, need: Room) -> bool {
        need.cores <= self.cores
            && (!(need.disk_bytes > self.disk_bytes) || need.disk_bytes == 0.0)
            && need.gpus <= self.gpus
            && !(need.memory_kb > self.memory_kb)
    }

    /// The larger amount in each dimension.
    #[inline]
    #[must_use]
    pub fn max(self, other: Room) -> Self {
        Self {
            cores: self.cores.max(other.cores),
            gpus: self.gpus.max(other.gpus),
            memory_kb: self.memory_kb.max(other.memory_kb),
            disk_bytes: self.disk_bytes.max(other.disk_bytes),
        }
    }

    /// The room of `count` tasks that each hold this much.
    #[inline]
    #[must_use]
    pub fn times(self, count: u32) -> Self {
        Self {
            cores: self.cores * i64::from(count),
            gpus: self.gpus * i64::from(count),
            memory_kb: self.memory_kb * f64::from(count),
            disk_bytes: self.disk_bytes * f64::from(count),
        }
    }

    /// That many of its cores, with their share of all else, rounded down. There must be at least one.
    #[inline]
    #[must_use]
    pub fn share_of_cores(self, cores: i64) -> Self {
        // A little less, so that rounding cannot promise what is not there.
        let share = cores as f64 / self.cores as f64 * (1.0 - 1e-9);
        let (disk_bytes, memory_kb) = ((self.disk_bytes * share).floor(), (self.memory_kb * share).floor());
        Self { cores, gpus: self.gpus * cores / self.cores, disk_bytes, memory_kb }
    }

    /// Its amount in each dimension, cores first, for code that treats them all alike.
    #[inline]
    pub fn amounts(self) -> [f64; Self::DIMENSIONS] {
        [self.cores as f64, self.disk_bytes, self.memory_kb, self.gpus as f64]
    }

    /// The mean share of `whole` that it takes, over the dimensions that `whole` has a limited amount of.
    #[inline]
    pub fn mean_share(self, whole: Room) -> f64 {
        let pairs = self.amounts().into_iter().zip(whole.amounts());
        let shares = pairs
            .filter(|&(_, whole)| whole > 0.0 && whole < f64::INFINITY)
            .map(|(part, whole)| part / whole);
        let (sum, count) = shares.fold((0.0, 0.0), |(sum, count), share| (sum + share, count + 1.0));
        sum / count
    }

    /// The largest share of `whole` that it takes in any dimension.
    #[inline]
    pub fn dominant_share(self, whole: Room) -> f64 {
        self.amounts().into_iter().zip(whole.amounts()).map(|(part, whole)| part / whole).fold(0.0, f64::max)
    }
}

/// The distinct amounts that some rooms offer in each dimension. Needs of one *rank* fit the same rooms.
#[derive(Clone, Debug)]
pub struct RoomRanks([Vec<f64>; Room::DIMENSIONS]);

impl RoomRanks {
    /// The ranks among `offers`.
    pub fn new(offers: impl Iterator<Item = Room> + Clone) -> Self {
        Self(std::array::from_fn(|dimension| {
            let mut amounts: Vec<_> = offers.clone().map(|offer| offer.amounts()[dimension]).collect();
            amounts.sort_unstable_by(f64::total_cmp);
            amounts.dedup();
            amounts
        }))
    }

    /// How many amounts are too small for `room` in each dimension. An offer holds a need unless one of its
    /// ranks is lower.
    #[inline]
    pub fn of(&self, room: Room) -> [u32; Room::DIMENSIONS] {
        let amounts = room.amounts();
        std::array::from_fn(|at| self.0[at].partition_point(|&offered| offered < amounts[at]) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_sizes_add_up_exactly() {
        assert!((Room::new(2, 0.3) - Room::new(1, 0.1)).holds(Room::new(1, 0.2)));
        assert!(!Room::new(2, 0.3).holds(Room::new(1, 0.300_001)));
        assert!(Room::new(1, f64::INFINITY).holds(Room::new(1, 1e15)));
    }

    #[test]
    fn a_share_never_exceeds_that_of_its_cores() {
        let share = Room::new(4, 100.0).with(f64::INFINITY, 3).share_of_cores(2);
        assert!(share.holds(Room::new(2, 49.99).with(1e9, 1)));
        assert!(!share.holds(Room::new(1, 50.01)) && !share.holds(Room::ONE_CORE.with(0.0, 2)));
    }

    #[test]
    fn unlimited_amounts_outlast_a_booking_of_the_whole_resource() {
        let whole = Room::new(2, f64::INFINITY).with(f64::INFINITY, 0);
        let (booked, need) = (whole - whole, Room::new(1, 5.0).with(5.0, 0));
        assert!(!booked.holds(need) && (booked + whole).holds(need));
    }
}
