//! What a dispatcher can model.

/// Something that a dispatcher may or may not model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Tasks with input to transfer.
    Input,
    /// Tasks of several cores.
    MultiCore,
    /// Tasks that need disk.
    Disk,
    /// Resources that go down or leave.
    Outages,
    /// An assignment changes the forecasts of its own resource only, and of two tasks that differ only in
    /// length, the shorter finishes no later.
    IndependentForecasts,
    /// Every start is [reported](crate::Site::report_start).
    Starts,
    /// Tasks with `memory_mb`, `gpus`, `nodes` or `exclusive`, and nodes that sleep; see
    /// [`place_on_nodes`](crate::Context::place_on_nodes).
    Nodes,
    /// Edges that carry data, zones, routes and the `ideal` network, all as [`Network`](crate::Network) does it.
    /// Dependencies without data need nothing of a dispatcher.
    Network,
    /// The order of a strategy that [plans ahead](crate::AllocationStrategy::plans_ahead). Tasks have their room
    /// to themselves, starts are reported, and data can be [sent ahead](crate::Dispatcher::send_ahead).
    Order,
    /// The `max-min` network, on which arrivals are known only [step by step](crate::Network::step), and are
    /// [reported](crate::Site::report_arrival).
    MaxMin,
}

/// The [`Feature`]s of a dispatcher. The default has those before `Starts`, and will never gain another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features(u32);

impl Default for Features {
    fn default() -> Self {
        Self((1 << Feature::Starts as u32) - 1)
    }
}

impl Features {
    /// These and `feature`.
    #[must_use]
    pub fn with(self, feature: Feature) -> Self {
        Self(self.0 | 1 << feature as u32)
    }

    /// These but for `feature`.
    #[must_use]
    pub fn without(self, feature: Feature) -> Self {
        Self(self.0 & !(1 << feature as u32))
    }

    /// Whether `feature` is among them.
    pub fn has(self, feature: Feature) -> bool {
        self.with(feature) == self
    }
}
