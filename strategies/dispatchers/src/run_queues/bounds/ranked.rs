//! The order in which candidates win.

use formic_core::prelude::*;

/// A time that is not negative, and the resource that breaks ties. Such a time sorts as its bits do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::run_queues) struct Ranked(u128);

impl Ranked {
    /// No other is lower.
    pub const FIRST: Self = Self(0);
    /// Every finite time is lower.
    pub const NEVER: Self = Self::new(f64::INFINITY, ResourceId::new(0));

    #[inline(always)]
    pub const fn new(time_s: f64, resource: ResourceId) -> Self {
        Self((time_s.abs().to_bits() as u128) << 64 | resource.index() as u128)
    }

    #[inline(always)]
    pub fn time_s(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    #[inline(always)]
    pub fn resource(self) -> ResourceId {
        ResourceId::new(self.0 as usize)
    }

    /// The lowest that is higher.
    #[inline(always)]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}
