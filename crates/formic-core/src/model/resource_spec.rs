//! One resource as a user declares it, hidden fields included, and the checks of its fields.

use super::rules::{AMOUNT, CORES, GPUS, MAX_CORES, NODES, PROBABILITY, RATE};
use super::{DEFAULT_CLASS, DEFAULT_MIPS, FieldError, Link};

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
