//! The links of a platform, and those that lie between two resources.

use std::fmt::Debug;

use super::{Link, ResourceId};
use crate::time::earlier;

/// One direction of a link, or both if they have one capacity between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// What reports call it.
    pub name: String,
    /// Its capacity; infinite if unlimited.
    pub bandwidth_mbps: f64,
    /// The time that it adds to each transfer.
    pub latency_s: f64,
    /// Whether transfers divide its capacity among them. Otherwise each may have all of it.
    pub is_shared: bool,
}

impl Channel {
    /// Whether transfers can slow each other down on it.
    #[inline]
    pub fn is_contended(&self) -> bool {
        self.is_shared && self.bandwidth_mbps < f64::INFINITY
    }
}

/// The channels of a platform, and the routes over them.
pub trait Topology: Debug + Send + Sync {
    /// All its channels.
    fn channels(&self) -> &[Channel];

    /// Calls `visit` with the position of each channel that data crosses `from` one resource `to` another, or from
    /// the root. False if there is no such route.
    fn walk(&self, from: Option<ResourceId>, to: ResourceId, visit: &mut dyn FnMut(usize)) -> bool;

    /// Walks a route, and gives it as one idle link: the sum of its latencies, and the least of its bandwidths.
    fn trace(&self, from: Option<ResourceId>, to: ResourceId, visit: &mut dyn FnMut(usize)) -> Link {
        let (channels, mut route) = (self.channels(), Link::UNLIMITED);
        let exists = self.walk(from, to, &mut |channel| {
            route = route.through(&channels[channel]);
            visit(channel);
        });
        if exists { route } else { Link::MISSING }
    }

    /// That link alone.
    fn route(&self, from: Option<ResourceId>, to: ResourceId) -> Link {
        self.trace(from, to, &mut |_| {})
    }
}

impl Link {
    /// The route that also crosses `channel`.
    #[inline]
    fn through(self, channel: &Channel) -> Self {
        let bandwidth_mbps = earlier(self.bandwidth_mbps, channel.bandwidth_mbps);
        Self { latency_s: self.latency_s + channel.latency_s, bandwidth_mbps, ..self }
    }
}
