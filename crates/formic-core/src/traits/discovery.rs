use crate::{Candidates, Context, Event, TaskId};

/// Decides which resources a task gets to know of, and what finding them cost.
pub trait ResourceDiscovery {
    /// Looks for resources that match `task`, on the grid of this instant.
    ///
    /// A task is looked up when it arrives, after a failed attempt or lookup, and again, without
    /// the delay, when its answer has gone out of date.
    fn lookup(&mut self, task: TaskId, context: &mut Context) -> Answer;

    /// The costs that belong to no one lookup. Called once, when the run ends.
    #[expect(unused_variables)]
    fn traffic(&mut self, context: &mut Context) -> Traffic {
        Traffic::default()
    }

    /// Hears of assignments, outcomes, joins, leaves and wake-ups.
    #[inline]
    #[expect(unused_variables)]
    fn on_event(&mut self, event: &Event, context: &mut Context) {}

    /// Whether it needs [`Event::Assigned`] and [`Event::Ended`]. It is asked once. Saying no is optional, and saves a little time.
    fn follows_tasks(&self) -> bool {
        true
    }
}

/// The resources that a lookup found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Found {
    /// None. If a match is up, the lookup has failed. It is repeated, but not for ever.
    #[default]
    Nothing,
    /// None, by chance: some repeat will reach a match. Only a limit on `retries` ends the repeats.
    Missed,
    /// None, because the directory is down or out of date. The lookup is repeated for as long as that lasts.
    Unavailable {
        /// When that will be over, or at least worth another look.
        until_s: f64,
    },
    /// These, each of which must match the task. Any that are down are hidden from strategies.
    These(Candidates),
    /// Every match that is up, which needs no list.
    Everything,
}

/// What one lookup found, and what it cost.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// The resources.
    pub found: Found,
    /// The hops from the node where the lookup entered to the node that answered.
    pub hops: u32,
    /// The messages sent, request and replies included.
    pub messages: u64,
    /// The seconds until the answer returns and the task enters the queue.
    pub delay_s: f64,
}

impl Answer {
    /// An answer that took no time and no messages.
    #[inline]
    pub fn new(found: impl Into<Found>) -> Self {
        Self { found: found.into(), hops: 0, messages: 0, delay_s: 0.0 }
    }
}

impl From<Candidates> for Found {
    fn from(candidates: Candidates) -> Self {
        Self::These(candidates)
    }
}

/// A discovery's costs over a whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traffic {
    /// The messages spent on keeping the directory.
    pub upkeep_messages: u64,
    /// The number of lookups that touched the most touched node, if the discovery has nodes.
    pub busiest_node_lookups: Option<u64>,
}
