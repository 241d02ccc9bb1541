//! One task as a user declares it, and the checks of its fields.

use super::FieldError;
use super::rules::{AMOUNT, CORES, GPUS, NODES, RATE};

/// One task, on its way into a [`WorkloadBuilder`](super::WorkloadBuilder). The default is one core and no
/// work, at time 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaskSpec<'a> {
    /// Its unique name; by default its position.
    pub id: Option<&'a str>,
    /// When it arrives.
    pub submit_s: f64,
    /// Hidden: the work for each of its cores.
    pub work_mi: f64,
    /// What strategies see of the work; by default the work itself.
    pub estimate_mi: Option<f64>,
    /// The cores that it holds, all on one resource.
    pub cores: u32,
    /// The memory that it holds, over all its nodes.
    pub memory_mb: f64,
    /// Likewise its GPUs.
    pub gpus: u32,
    /// The number of nodes that it must have, each with an equal share.
    pub nodes: Option<u32>,
    /// Whether it holds its nodes whole.
    pub exclusive: bool,
    /// The input to transfer before it starts.
    pub input_mb: f64,
    /// The disk that it holds while it runs.
    pub disk_mb: f64,
    /// Higher goes first.
    pub priority: i64,
    /// The time allowed, counted from `submit_s`.
    pub deadline_s: Option<f64>,
    /// Its owner.
    pub user: Option<&'a str>,
    /// The class of resource that it needs; by default [`DEFAULT_CLASS`](super::DEFAULT_CLASS).
    pub class: Option<&'a str>,
    /// The key that the resource must have; by default any.
    pub key: Option<&'a str>,
    /// The id of the only resource that matches; by default any.
    pub resource: Option<&'a str>,
    /// The shell command that it stands for in a real run.
    pub command: Option<&'a str>,
    /// How long one attempt at that command may take.
    pub timeout_s: Option<f64>,
    /// Hidden: how its job ends according to a log.
    pub job_end: JobEnd,
    /// Hidden: how long its job waited on the real machine, according to a log.
    pub recorded_wait_s: Option<f64>,
}

/// How a log's job ends once its work is done. Only exports tell these apart: the task completes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JobEnd {
    /// Within its requested time.
    Success,
    /// Within its requested time, with a code other than 0.
    Failure,
    /// It is stopped at its requested time.
    WalltimeReached,
}

impl Default for TaskSpec<'_> {
    #[inline(always)]
    fn default() -> Self {
        Self {
            id: None,
            submit_s: 0.0,
            work_mi: 0.0,
            estimate_mi: None,
            cores: 1,
            memory_mb: 0.0,
            gpus: 0,
            nodes: None,
            exclusive: false,
            input_mb: 0.0,
            disk_mb: 0.0,
            priority: 0,
            deadline_s: None,
            user: None,
            class: None,
            key: None,
            resource: None,
            command: None,
            timeout_s: None,
            job_end: JobEnd::Success,
            recorded_wait_s: None,
        }
    }
}

impl TaskSpec<'_> {
    #[inline(always)]
    pub(super) fn check(&self) -> Result<(), FieldError> {
        AMOUNT.check("submit_s", self.submit_s)?;
        AMOUNT.check("work_mi", self.work_mi)?;
        AMOUNT.check_given("estimate_mi", self.estimate_mi)?;
        AMOUNT.check("input_mb", self.input_mb)
    }

    /// Whether the fields that [`check`](Self::check) leaves out have their defaults, as they mostly do.
    #[inline(always)]
    pub(super) fn is_plain(&self) -> bool {
        (self.cores, self.gpus, self.nodes, self.exclusive) == (1, 0, None, false)
            && (self.priority, self.job_end) == (0, JobEnd::Success)
            && (self.disk_mb, self.memory_mb) == (0.0, 0.0)
            && matches!((self.deadline_s, self.recorded_wait_s, self.timeout_s), (None, None, None))
            && matches!((self.user, self.class, self.key), (None, None, None))
            && matches!((self.resource, self.command), (None, None))
    }

    pub(super) fn check_the_rest(&self) -> Result<(), FieldError> {
        CORES.check("cores", self.cores.into())?;
        AMOUNT.check("memory_mb", self.memory_mb)?;
        GPUS.check("gpus", self.gpus.into())?;
        NODES.check_given("nodes", self.nodes.map(f64::from))?;
        AMOUNT.check("disk_mb", self.disk_mb)?;
        AMOUNT.check_given("deadline_s", self.deadline_s)?;
        AMOUNT.check_given("recorded_wait_s", self.recorded_wait_s)?;
        RATE.check_given("timeout_s", self.timeout_s)
    }
}
