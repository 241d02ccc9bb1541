//! Which figures there are.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! metrics {
    ($($(#[doc = $doc:literal])+ $variant:ident = $name:literal,)+) => {
        /// One figure of a run. Wait, flow and slowdown are over the completed tasks after the warm-up,
        /// and count from when a task is *ready*: submitted, with all its parents completed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Metric {
            $($(#[doc = $doc])+ $variant,)+
            /// One that a component has [set](formic_core::Context::set_metric) under this name.
            Own(&'static str),
        }

        impl Metric {
            /// All of formic's own metrics, in the order of the columns of result files.
            pub const ALL: [Self; [$($name),+].len()] = [$(Self::$variant),+];

            /// Its name in result files.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                    Self::Own(name) => name,
                }
            }

            /// Its position in [`ALL`](Self::ALL).
            #[inline]
            const fn position(self) -> Option<usize> {
                enum Position { $($variant,)+ }
                match self {
                    $(Self::$variant => Some(Position::$variant as usize),)+
                    Self::Own(_) => None,
                }
            }
        }
    };
}

metrics! {
    /// The number of tasks.
    Tasks = "tasks",
    /// Tasks that succeeded.
    Completed = "completed",
    /// Tasks that no resource of the platform matches.
    Rejected = "rejected",
    /// Tasks that had a match, and did not complete.
    Failed = "failed",
    /// Attempts that failed, or were cancelled after their transfer or run had begun.
    FailedAttempts = "failed_attempts",
    /// Tasks with a deadline that completed late, or never.
    DeadlineMisses = "deadline_misses",
    /// From the first submit to the last completion.
    Makespan = "makespan_s",
    /// A makespan that no schedule of the completed tasks can beat.
    LowerBound = "lower_bound_s",
    /// The mean time from ready to start.
    MeanWait = "mean_wait_s",
    /// The longest time from ready to start.
    MaxWait = "max_wait_s",
    /// The mean time from ready to finish.
    MeanFlow = "mean_flow_s",
    /// The 95th percentile of the time from ready to finish, interpolated linearly.
    P95Flow = "p95_flow_s",
    /// The mean of max(1, flow / max(run time on the fastest match, 10 s)).
    MeanBoundedSlowdown = "mean_bounded_slowdown",
    /// Useful core-seconds, as a share of all cores over the makespan.
    Utilization = "utilization",
    /// The population coefficient of variation of utilization across resources.
    Imbalance = "imbalance",
    /// The price of the core-hours of all attempts, and the rent of nodes up to the last completion.
    Cost = "cost",
    /// The core-seconds of failed attempts.
    WastedCoreSeconds = "wasted_core_s",
    /// The mean number of tasks waiting, over the rounds that had any.
    MeanRoundSize = "mean_round_size",
    /// Lookups, repeats and renewals included.
    Lookups = "lookups",
    /// Lookups that found nothing although a match was up.
    FailedLookups = "failed_lookups",
    /// The mean hops from the node where a lookup enters to the node that answers.
    MeanHops = "mean_hops",
    /// The mean time that a lookup takes.
    MeanLookup = "mean_lookup_s",
    /// Messages sent for lookups, requests and replies included.
    Messages = "messages",
    /// Messages sent to keep the directory.
    UpkeepMessages = "upkeep_messages",
    /// The share of lookups that touched the most touched node.
    BusiestNodeShare = "busiest_node_share",
    /// Tasks that ended `failed` because their attempts kept failing.
    OutOfRetries = "out_of_retries",
    /// Tasks that ended `failed` because all their matches had left for good.
    OutOfResources = "out_of_resources",
    /// Tasks that ended `failed` because their lookups kept finding nothing.
    Undiscovered = "undiscovered",
    /// The 99th percentile of the time from ready to start, interpolated linearly.
    P99Wait = "p99_wait_s",
    /// The mean time by which tasks with a deadline finished after it; 0 for each that was on time.
    MeanTardiness = "mean_tardiness_s",
    /// Jain's index over the users' mean bounded slowdowns: 1 if all are equal.
    UserFairness = "user_fairness",
    /// Useful GPU-seconds, as a share of all GPUs over the makespan.
    GpuUtilization = "gpu_utilization",
    /// The same for memory, on the resources that have a limited amount.
    MemoryUtilization = "memory_utilization",
    /// What the nodes drew from the first submit to the last completion.
    Energy = "energy_kwh",
    /// The mean time from a workflow's first submit to its last finish, over those that completed whole.
    MeanWorkflow = "mean_workflow_s",
    /// The input, and the data from other resources, of all attempts at the tasks of workflows.
    Transferred = "transferred_mb",
    /// Tasks of workflows that ended `failed` because an ancestor was rejected or ended `failed`.
    LostParents = "lost_parents",
}

/// Which values of a metric are the better ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    /// The lower.
    Minimize,
    /// The higher.
    Maximize,
}

impl Goal {
    /// What to multiply a value by so that less is better.
    pub fn sign(self) -> f64 {
        if self == Self::Minimize { 1.0 } else { -1.0 }
    }
}

/// Columns that stand beside the metrics in result files.
const OTHER_COLUMNS: &str = "run scenario pipeline replication seed warmup_s lower_bound resources workload \
    scheduler pipelines gap allocation_s";
const MAX_NAME_BYTES: usize = 60;

impl Metric {
    /// The one of [`ALL`](Self::ALL) that has this name in result files.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|metric| metric.name() == name)
    }

    /// Likewise, or else a component's own metric of this name.
    pub fn named(name: &str) -> Self {
        // Each distinct name is kept for good, so that a metric can be copied.
        static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        Self::from_name(name).unwrap_or_else(|| {
            let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
            let name = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
            names.insert(name);
            Self::Own(name)
        })
    }

    /// Says why a component cannot give a metric this name, if so.
    pub fn check_own_name(name: &str) -> Result<(), String> {
        let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
        if Self::from_name(name).is_some() || OTHER_COLUMNS.split(' ').any(|column| column == name) {
            Err("result files already have a column of that name".to_owned())
        } else if name.len() <= MAX_NAME_BYTES
            && name.starts_with(char::is_alphabetic)
            && name.bytes().all(is_allowed)
        {
            Ok(())
        } else {
            Err(format!(
                "a name has up to {MAX_NAME_BYTES} lower-case letters, digits and `_`, a letter first"
            ))
        }
    }

    /// Which values are better; nothing for one that only describes the run, or that a component has set.
    pub fn goal(self) -> Option<Goal> {
        match self {
            Self::Completed
            | Self::Utilization
            | Self::UserFairness
            | Self::GpuUtilization
            | Self::MemoryUtilization => Some(Goal::Maximize),
            Self::Tasks | Self::LowerBound | Self::MeanRoundSize | Self::Lookups | Self::Own(_) => None,
            _ => Some(Goal::Minimize),
        }
    }
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A value for each [`Metric`] that applies.
///
/// It is stored as a map by name, so results outlive changes to the list.
#[derive(Clone, Debug)]
pub struct Metrics {
    /// NaN where one does not apply. Options would double what a long sweep keeps for each run.
    known: [f64; Metric::ALL.len()],
    own: BTreeMap<&'static str, f64>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self { known: [f64::NAN; _], own: BTreeMap::new() }
    }
}

impl PartialEq for Metrics {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Metrics {
    /// The value of `metric`, unless it does not apply, like a mean over no tasks.
    #[inline]
    pub fn get(&self, metric: Metric) -> Option<f64> {
        match metric.position() {
            Some(position) => Some(self.known[position]).filter(|value| !value.is_nan()),
            None => self.own.get(metric.name()).copied(),
        }
    }

    /// Sets the value of `metric`. One that is not finite does not apply.
    pub fn set(&mut self, metric: Metric, value: impl Into<Option<f64>>) {
        match (metric.position(), value.into().filter(|value| value.is_finite())) {
            (Some(position), value) => self.known[position] = value.unwrap_or(f64::NAN),
            (None, Some(value)) => _ = self.own.insert(metric.name(), value),
            (None, None) => _ = self.own.remove(metric.name()),
        }
    }

    /// Every metric with its value, in column order: components' own come last, by name.
    pub fn iter(&self) -> impl Iterator<Item = (Metric, Option<f64>)> {
        Metric::ALL.into_iter().chain(self.own()).map(|metric| (metric, self.get(metric)))
    }

    /// The metrics that components have set.
    pub fn own(&self) -> impl Iterator<Item = Metric> {
        self.own.keys().map(|name| Metric::Own(name))
    }
}

impl Serialize for Metrics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Metrics {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut metrics = Self::default();
        for (name, value) in BTreeMap::<String, Option<f64>>::deserialize(deserializer)? {
            metrics.set(Metric::named(&name), value);
        }
        Ok(metrics)
    }
}
