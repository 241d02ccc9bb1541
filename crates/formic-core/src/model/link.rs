//! The rule for a link that carries one transfer at a time, or all at once at full speed.

use crate::time::{earlier, later};

/// A resource's link, with the transfers that it is expected to carry. A task that has none skips it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The time added to each transfer.
    pub latency_s: f64,
    /// Its speed; infinite if unlimited.
    pub bandwidth_mbps: f64,
    /// When it will have carried all that it has been given.
    pub free_s: f64,
    /// Whether transfers leave each other alone, as on the `ideal` network. Otherwise they take turns.
    pub is_ideal: bool,
}

impl Link {
    /// One that takes no time.
    pub const UNLIMITED: Self =
        Self { latency_s: 0.0, bandwidth_mbps: f64::INFINITY, free_s: 0.0, is_ideal: false };

    /// A route that does not exist. It takes longer than any run, and yet a time that plans can add to.
    pub const MISSING: Self = Self { latency_s: 1e15, ..Self::UNLIMITED };

    /// The seconds for which `size_mb` needs the whole link, latency aside.
    #[inline]
    pub fn sending_time(&self, size_mb: f64) -> f64 {
        size_mb * 8.0 / self.bandwidth_mbps
    }

    /// The seconds that `size_mb` takes once it has the link.
    #[inline]
    pub fn transfer_time(&self, size_mb: f64) -> f64 {
        if size_mb > 0.0 { self.latency_s + self.sending_time(size_mb) } else { 0.0 }
    }

    /// The route from the resource behind `sender` to this one by way of the root: both latencies, and the lower
    /// bandwidth. See [`Grid::route`](crate::Grid::route) for any platform.
    #[inline]
    #[must_use]
    pub fn route_from(&self, sender: &Self) -> Self {
        let bandwidth_mbps = earlier(self.bandwidth_mbps, sender.bandwidth_mbps);
        Self { latency_s: sender.latency_s + self.latency_s, bandwidth_mbps, ..*self }
    }

    /// The seconds that two transfers take if they are sent together.
    #[inline]
    pub fn together(&self, one_s: f64, other_s: f64) -> f64 {
        if self.is_ideal { later(one_s, other_s) } else { one_s + other_s }
    }

    /// When transfers that take `transfer_s` would get the link, if they were sent at `now_s`.
    #[inline]
    pub fn turn(&self, transfer_s: f64, now_s: f64) -> f64 {
        if transfer_s > 0.0 && !self.is_ideal { later(now_s, self.free_s) } else { now_s }
    }

    /// When they would have arrived. If that is before [`free_s`](Self::free_s), they overtake others.
    #[inline]
    pub fn ready_time(&self, transfer_s: f64, now_s: f64) -> f64 {
        self.turn(transfer_s, now_s) + transfer_s
    }

    /// Sends them at `now_s`, and gives their [`ready_time`](Self::ready_time).
    #[inline]
    pub fn send(&mut self, transfer_s: f64, now_s: f64) -> f64 {
        let ready_s = self.ready_time(transfer_s, now_s);
        self.free_s = later(self.free_s, ready_s);
        ready_s
    }
}
