//! Resources as users declare them, hidden fields included.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rules::{AMOUNT, CORES, GPUS, MAX_CORES, NODES, PROBABILITY, RATE};
use super::zones::ZoneTree;
use super::{DEFAULT_CLASS, DEFAULT_MIPS, DuplicateId, FieldError, Link, Topology, ZoneError, ZoneSpec};

/// One resource. The default is a reliable single core of 1000 MIPS.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceSpec {
    /// Its unique name; by default its position.
    pub id: Option<String>,
    /// The number of its nodes, which are alike.
    pub nodes: u32,
    /// The cores of each node.
    pub cores: u32,
    /// The memory of each node; unlimited if absent.
    pub memory_mb: Option<f64>,
    /// The GPUs of each node.
    pub gpus: u32,
    /// The advertised speed of each core.
    pub mips: f64,
    /// The speed of its link; unlimited if absent.
    pub bandwidth_mbps: Option<f64>,
    /// The time added to each transfer.
    pub latency_s: f64,
    /// The zone to which its link leads; by default the root.
    pub zone: Option<String>,
    /// Its disk; unlimited if absent.
    pub disk_mb: Option<f64>,
    /// The price of a core-hour.
    pub price: f64,
    /// The power that a node draws when it is awake and idle.
    pub idle_w: Option<f64>,
    /// The same when all its cores are held, or while it wakes.
    pub busy_w: Option<f64>,
    /// The same while it sleeps.
    pub sleep_w: f64,
    /// How long a node is idle before it sleeps; never if absent. Such nodes begin asleep.
    pub sleep_after_s: Option<f64>,
    /// How long a node takes to wake.
    pub wake_s: f64,
    /// The price of an hour in which a node is awake or waking.
    pub node_price: f64,
    /// Each such spell is rounded up to a multiple of this, unless it is 0.
    pub billing_s: f64,
    /// What discovery matches on.
    pub class: String,
    /// What discovery matches on, for tasks that name a key.
    pub key: Option<String>,
    /// Hidden: the true speed, as a multiple of `mips`.
    pub actual_speed: f64,
    /// Hidden: the chance that an attempt runs to its end and then fails.
    pub task_failure_probability: f64,
    /// Hidden: the mean time that it stays up.
    pub mtbf_s: Option<f64>,
    /// Hidden: the mean time that it stays down.
    pub mttr_s: Option<f64>,
    /// Hidden: spans `[from_s, to_s]` in which it is down. They may overlap.
    pub outages: Vec<[f64; 2]>,
    /// Hidden: when it joins the grid.
    pub join_s: f64,
    /// Hidden: when it leaves for good.
    pub leave_s: Option<f64>,
    /// Arguments put in front of each real command that runs here.
    pub launcher: Vec<String>,
}

impl Default for ResourceSpec {
    fn default() -> Self {
        Self {
            id: None,
            nodes: 1,
            cores: 1,
            memory_mb: None,
            gpus: 0,
            mips: DEFAULT_MIPS,
            bandwidth_mbps: None,
            latency_s: 0.0,
            zone: None,
            disk_mb: None,
            price: 0.0,
            idle_w: None,
            busy_w: None,
            sleep_w: 0.0,
            sleep_after_s: None,
            wake_s: 0.0,
            node_price: 0.0,
            billing_s: 0.0,
            class: DEFAULT_CLASS.to_owned(),
            key: None,
            actual_speed: 1.0,
            task_failure_probability: 0.0,
            mtbf_s: None,
            mttr_s: None,
            outages: Vec::new(),
            join_s: 0.0,
            leave_s: None,
            launcher: Vec::new(),
        }
    }
}

impl ResourceSpec {
    /// Finds the first field that breaks its rule.
    pub fn check(&self) -> Result<(), FieldError> {
        self.check_nodes()?;
        RATE.check("mips", self.mips)?;
        RATE.check_given("bandwidth_mbps", self.bandwidth_mbps)?;
        AMOUNT.check("latency_s", self.latency_s)?;
        AMOUNT.check_given("disk_mb", self.disk_mb)?;
        AMOUNT.check("price", self.price)?;
        RATE.check("actual_speed", self.actual_speed)?;
        PROBABILITY.check("task_failure_probability", self.task_failure_probability)?;
        RATE.check_given("mtbf_s", self.mtbf_s)?;
        RATE.check_given("mttr_s", self.mttr_s)?;
        AMOUNT.check("join_s", self.join_s)?;
        AMOUNT.check_given("leave_s", self.leave_s)?;
        match (self.mtbf_s, self.mttr_s) {
            (Some(_), None) => {
                return Err(FieldError::new("mtbf_s", "needs `mttr_s` too: give both or neither"));
            }
            (None, Some(_)) => {
                return Err(FieldError::new("mttr_s", "needs `mtbf_s` too: give both or neither"));
            }
            _ => {}
        }
        if self.leave_s.is_some_and(|leave_s| leave_s <= self.join_s) {
            return Err(FieldError::new(
                "leave_s",
                format!("must be after `join_s`, which is {}", self.join_s),
            ));
        }
        self.outages.iter().try_for_each(|&[from_s, to_s]| {
            AMOUNT.check("outages", from_s)?;
            AMOUNT.check("outages", to_s)?;
            if from_s >= to_s {
                let problem = format!("must each end after they begin, but one is [{from_s}, {to_s}]");
                return Err(FieldError::new("outages", problem));
            }
            Ok(())
        })
    }

    fn check_nodes(&self) -> Result<(), FieldError> {
        NODES.check("nodes", self.nodes.into())?;
        CORES.check("cores", self.cores.into())?;
        GPUS.check("gpus", self.gpus.into())?;
        let optional = [("memory_mb", self.memory_mb), ("idle_w", self.idle_w), ("busy_w", self.busy_w)];
        let plain = [("sleep_w", self.sleep_w), ("wake_s", self.wake_s), ("node_price", self.node_price)];
        optional.into_iter().try_for_each(|(field, value)| AMOUNT.check_given(field, value))?;
        plain.into_iter().try_for_each(|(field, value)| AMOUNT.check(field, value))?;
        AMOUNT.check_given("sleep_after_s", self.sleep_after_s)?;
        AMOUNT.check("billing_s", self.billing_s)?;
        if u64::from(self.nodes) * u64::from(self.cores.max(self.gpus)) > MAX_CORES.into() {
            return Err(FieldError::new(
                "nodes",
                format!("may have at most {MAX_CORES} cores or GPUs in all"),
            ));
        }
        match (self.idle_w, self.busy_w) {
            (Some(_), None) => Err(FieldError::new("idle_w", "needs `busy_w` too: give both or neither")),
            (None, Some(_)) => Err(FieldError::new("busy_w", "needs `idle_w` too: give both or neither")),
            (None, None) if self.sleep_w > 0.0 => {
                Err(FieldError::new("sleep_w", "needs `idle_w` and `busy_w` too"))
            }
            (Some(idle_w), Some(busy_w)) if busy_w < idle_w => {
                Err(FieldError::new("busy_w", format!("must be at least `idle_w`, which is {idle_w}")))
            }
            _ => Ok(()),
        }
    }

    /// The cores of all its nodes.
    pub fn total_cores(&self) -> u32 {
        self.nodes * self.cores
    }

    /// Its own link, idle.
    pub fn link(&self) -> Link {
        let bandwidth_mbps = self.bandwidth_mbps.unwrap_or(f64::INFINITY);
        Link { latency_s: self.latency_s, bandwidth_mbps, ..Link::UNLIMITED }
    }

    /// Whether it is ever absent or down.
    pub fn is_intermittent(&self) -> bool {
        self.join_s > 0.0 || self.leave_s.is_some() || self.mtbf_s.is_some() || !self.outages.is_empty()
    }
}

/// How fast transfers go. Without one, the dispatcher has its own rule for the receiving link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NetworkType {
    /// Each has the least bandwidth on its route, whatever else is under way.
    Ideal,
    /// Each has its max-min fair share of all the links that it crosses.
    MaxMin,
}

/// The resources of a grid, in order, each with an id of its own.
#[derive(Clone, Debug)]
pub struct Platform {
    resources: Vec<ResourceSpec>,
    network: Option<NetworkType>,
    zones: Vec<ZoneSpec>,
    /// Without zones or routes of its own, it is made only if it is asked for.
    topology: OnceLock<Arc<dyn Topology>>,
    has_root: bool,
}

/// Routes of its own are not compared.
impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        (&self.resources, self.network, &self.zones, self.has_root)
            == (&other.resources, other.network, &other.zones, other.has_root)
    }
}

impl Platform {
    /// Gathers resources, and names each that has no id by its position.
    ///
    /// # Panics
    /// If a resource fails [`ResourceSpec::check`], which a reader calls where it knows the line.
    pub fn new(mut resources: Vec<ResourceSpec>) -> Result<Self, DuplicateId> {
        let mut rows = FxHashMap::with_capacity_and_hasher(resources.len(), Default::default());
        for (row, resource) in resources.iter_mut().enumerate() {
            if let Err(error) = resource.check() {
                panic!("resource {row}: {error}");
            }
            let id = resource.id.get_or_insert_with(|| row.to_string()).as_str();
            if let Some(first_row) = rows.insert(id, row) {
                return Err(DuplicateId { id: id.to_owned(), first_row, second_row: row });
            }
        }
        Ok(Self { resources, network: None, zones: Vec::new(), topology: OnceLock::new(), has_root: true })
    }

    /// The same resources on this `network`.
    #[must_use]
    pub fn with_network(self, network: Option<NetworkType>) -> Self {
        Self { network, ..self }
    }

    /// The same resources in these `zones`, among which must be every zone that a resource names.
    pub fn with_zones(self, zones: Vec<ZoneSpec>) -> Result<Self, ZoneError> {
        if zones.is_empty() && self.resources.iter().all(|resource| resource.zone.is_none()) {
            return Ok(self);
        }
        let tree: Arc<dyn Topology> = Arc::new(ZoneTree::new(&self.resources, &zones)?);
        Ok(Self { zones, topology: tree.into(), has_root: true, ..self })
    }

    /// The same resources with links and routes between them that have no root, as in a SimGrid platform. Input
    /// then crosses a resource's own link by the dispatcher's rule, whatever the [`network`](Self::network).
    #[must_use]
    pub fn with_routes(self, routes: Arc<dyn Topology>) -> Self {
        Self { zones: Vec::new(), topology: routes.into(), has_root: false, ..self }
    }

    /// The zones, if it has any.
    pub fn zones(&self) -> &[ZoneSpec] {
        &self.zones
    }

    /// Whether input comes from a root, over the channels of the [`topology`](Self::topology).
    #[inline]
    pub fn has_root(&self) -> bool {
        self.has_root
    }

    /// Whether a route can be anything else than the links of its two resources.
    #[inline]
    pub fn has_routes(&self) -> bool {
        !self.has_root || !self.zones.is_empty()
    }

    /// Its channels, and the routes over them.
    ///
    /// # Panics
    /// If a resource names a zone, and [`with_zones`](Self::with_zones) has not been called.
    pub fn topology(&self) -> &Arc<dyn Topology> {
        let star = || ZoneTree::new(&self.resources, &[]).unwrap_or_else(|error| panic!("{error}"));
        self.topology.get_or_init(|| Arc::new(star()))
    }

    /// How fast transfers go, if that is not left to the dispatcher.
    pub fn network(&self) -> Option<NetworkType> {
        self.network
    }

    /// The resources. Every one has its `id` filled in.
    #[inline]
    pub fn resources(&self) -> &[ResourceSpec] {
        &self.resources
    }
}
