//! What to run, and what to keep of it.

use std::sync::atomic::AtomicBool;

use formic_core::param::{Between, Count, NonNegative, Positive};
use formic_core::{AllocationStrategy, Dispatcher, Kind, Plugin, ResourceDiscovery, TaskQueue};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{Breakdown, HistorySink, LowerBound, Observer};

const MAX_RETRIES: u32 = 1_000_000;
const SHORTEST_INTERVAL_S: f64 = 1e-6;
const LONGEST_INTERVAL_S: f64 = 1e15;

/// One component of each kind, and the settings of the loop that joins them.
#[derive(Clone, Debug, Serialize)]
pub struct Pipeline {
    /// The order in which waiting tasks are offered.
    pub queue: Plugin<dyn TaskQueue>,
    /// Which resources a task gets to know of.
    pub discovery: Plugin<dyn ResourceDiscovery>,
    /// Which candidate gets each task.
    pub allocation: Plugin<dyn AllocationStrategy>,
    /// How assigned tasks are carried out.
    pub dispatcher: Plugin<dyn Dispatcher>,
    /// When rounds run, and how failures are retried.
    pub scheduler: Scheduler,
}

impl Pipeline {
    /// The name of its component of this kind.
    pub fn name_of(&self, kind: Kind) -> &str {
        match kind {
            Kind::Queue => self.queue.name(),
            Kind::Discovery => self.discovery.name(),
            Kind::Allocation => self.allocation.name(),
            Kind::Dispatcher => self.dispatcher.name(),
        }
    }
}

/// When rounds run, how much they offer, and how failures are retried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Scheduler {
    /// The seconds between rounds. With 0, a round runs whenever something changes.
    #[serde(deserialize_with = "interval")]
    pub interval_s: NonNegative,
    /// The most tasks that one round offers. Unlimited by default.
    pub batch: Option<Count>,
    /// A resource takes no more tasks while this many assigned ones have not started. Unlimited by default.
    pub backlog: Option<Count>,
    /// Whether a resource takes no more tasks while its cores are all asked for, so that tasks wait in the queue.
    /// Off by default, except under `formic exec` with the default allocation.
    pub hold_back: Option<bool>,
    /// The most further attempts at a task, and repeats of a search that misses. By default a task is given
    /// up only once it has failed by itself, or met up times too short for it, about a hundred times.
    #[serde(deserialize_with = "retries")]
    #[schemars(range(max = MAX_RETRIES))]
    pub retries: Option<u32>,
    /// The seconds before a failed lookup is repeated. It doubles each time, up to 64 times this.
    pub lookup_retry_s: Positive,
    /// Keeps `retries` from ending a search that misses by chance, where it is about repeating real commands.
    #[serde(skip)]
    pub always_repeats_misses: bool,
}

impl Default for Scheduler {
    fn default() -> Self {
        Self {
            interval_s: NonNegative::new(0.0),
            batch: None,
            backlog: None,
            hold_back: None,
            retries: None,
            lookup_retry_s: Positive::new(1.0),
            always_repeats_misses: false,
        }
    }
}

impl Scheduler {
    /// Whether a resource that is up can be too full to take a task.
    #[inline]
    pub(crate) fn limits_resources(&self) -> bool {
        self.backlog.is_some() || self.hold_back == Some(true)
    }
}

fn interval<'de, D: Deserializer<'de>>(deserializer: D) -> Result<NonNegative, D::Error> {
    let seconds = NonNegative::deserialize(deserializer)?;
    if *seconds == 0.0 || (SHORTEST_INTERVAL_S..=LONGEST_INTERVAL_S).contains(&*seconds) {
        return Ok(seconds);
    }
    Err(de::Error::custom(format_args!(
        "must be 0, or from {SHORTEST_INTERVAL_S:e} to {LONGEST_INTERVAL_S:e}, but is {:e}",
        *seconds
    )))
}

fn retries<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    Ok(Option::<Between<0, { MAX_RETRIES as usize }>>::deserialize(deserializer)?.map(|count| *count as u32))
}

/// What to measure and keep in a run. None of it changes the schedule.
#[derive(Default)]
pub struct Options<'a> {
    /// Tasks submitted before this time are left out of the wait, flow and slowdown figures.
    pub warmup_s: f64,
    /// How `lower_bound_s` is worked out.
    pub lower_bound: LowerBound,
    /// What to divide the tasks by, for [`Run::groups`](crate::Run::groups).
    pub breakdowns: Vec<Breakdown>,
    /// Whether to keep the series that components record.
    pub record_series: bool,
    /// Whether to keep the nodes of each task, for [`Run::placement`](crate::Run::placement).
    pub keep_placements: bool,
    /// Whether to keep every attempt and downtime, which [`audit`](crate::audit) needs.
    pub keep_history: bool,
    /// Is handed failed attempts, downtimes and a sample of the other attempts.
    pub history_sink: Option<&'a mut dyn HistorySink>,
    /// Is told of each step as it happens.
    pub observer: Option<&'a mut dyn Observer>,
    /// Once another thread sets this, [`simulate`](crate::simulate) stops the run after the present round.
    pub interrupt: Option<&'a AtomicBool>,
}
