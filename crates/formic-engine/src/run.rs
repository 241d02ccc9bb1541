//! What a run leaves behind.

use formic_core::host::{Holding, Series, TaskSample};
use formic_core::model::Instance;
use formic_core::{Outcome, Placement, ResourceId, TaskId, Transfer};

use crate::{Metrics, TaskGroup};

/// A finished run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// What became of each task, in task order.
    pub tasks: Vec<TaskRecord>,
    /// The figures.
    pub metrics: Metrics,
    /// The groups of each of [`Options::breakdowns`](crate::Options::breakdowns), in order.
    pub groups: Vec<TaskGroup>,
    /// The core-seconds that each resource spent on completed tasks.
    pub busy_core_s: Vec<f64>,
    /// The power, and what components recorded, with [`Options::record_series`](crate::Options::record_series).
    pub series: Vec<Series>,
    /// Every attempt and downtime, with [`Options::keep_history`](crate::Options::keep_history).
    pub history: Option<History>,
    /// Whether a component ended the run early.
    pub stopped: bool,
    pub(crate) placements: Vec<Option<Placement>>,
}

impl Run {
    /// When a task was ready: submitted, with all its parents completed. `instance` is that of the run.
    #[inline]
    pub fn ready_s(&self, instance: &Instance, task: TaskId) -> Option<f64> {
        let parents = instance.workload().graph().map_or(&[][..], |graph| graph.parents(task));
        parents.iter().try_fold(instance.workload().task(task).submit_s, |ready_s, parent| {
            let record = Some(self.tasks[parent.task.index()]).filter(|r| r.state == TaskState::Completed)?;
            Some(ready_s.max(record.finish_s()?))
        })
    }

    /// The nodes of a task's last attempt, with [`Options::keep_placements`](crate::Options::keep_placements).
    /// There are none on a resource of one node that never sleeps, or if the dispatcher tells no nodes apart.
    pub fn placement(&self, task: TaskId) -> Option<&Placement> {
        self.placements.get(task.index())?.as_ref()
    }
}

/// The full record of a run, for the auditor and the timeline.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct History {
    /// Every attempt, in the order in which they ended.
    pub attempts: Vec<Outcome>,
    /// For each of the `attempts`, its transfer. There is none without input, or if the dispatcher
    /// [reports](formic_core::Site::report_transfer) none.
    pub transfers: Vec<Option<Transfer>>,
    /// Every time that a task had nodes, in the order in which those times ended.
    pub holdings: Vec<Holding>,
    /// Every span in which a resource was down or absent.
    pub downtimes: Vec<Downtime>,
    /// Whether the dispatcher lets running tasks share cores.
    pub shares_cores: bool,
    /// Whether the allocation strategy is a planner, whose tasks are sent data before they are ready.
    pub plans_ahead: bool,
    /// The limit on further attempts at a failed task, if there was one.
    pub retries: Option<u32>,
    /// The warm-up that the metrics used.
    pub warmup_s: f64,
}

impl History {
    /// Every attempt with its transfer.
    pub fn attempts_with_transfers(&self) -> impl Iterator<Item = (&Outcome, Option<Transfer>)> {
        self.attempts.iter().zip(self.transfers.iter().copied())
    }
}

/// Is handed a run's history as it comes about, and keeps what it likes. Unlike a [`History`], it need not
/// grow with the run.
pub trait HistorySink {
    /// The tasks that it wants to hear all of. It is asked once.
    fn sample(&self) -> TaskSample;

    /// Takes an attempt of a task in the sample, or one of another task that failed, without its transfer.
    fn attempt(&mut self, outcome: &Outcome, transfer: Option<Transfer>);

    /// Hears that `resource` has come up or gone down. Each is up until it is said not to be.
    fn set_up(&mut self, resource: ResourceId, is_up: bool, time_s: f64);
}

/// A span in which a resource could not be used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Downtime {
    /// The resource.
    pub resource: ResourceId,
    /// When it went down.
    pub from_s: f64,
    /// When it came back; infinite if that was not before the run ended.
    pub to_s: f64,
}

/// Where a task is on its way. When a run is over, every task is in one of the last three states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TaskState {
    /// It has not arrived yet.
    Unsubmitted,
    /// It waits for its parents: to complete or, under a planner, until they can all be placed.
    Blocked,
    /// The answer to its lookup is on its way.
    LookingUp,
    /// Its lookup has failed, and will be repeated.
    LookupFailed,
    /// It is in the queue.
    Queued,
    /// It is kept out of the queue until one of its matches can take it.
    Parked,
    /// The allocation strategy has taken it from the queue in this round.
    Offered,
    /// A planner has placed it, and its turn has not come.
    Planned,
    /// The dispatcher has it.
    Assigned,
    /// It has just left its resource unfinished, and is about to be looked up again.
    Retrying,
    /// An attempt succeeded.
    Completed,
    /// No resource of the platform matches it.
    Rejected,
    /// It was given up, or the run was stopped.
    Failed,
}

impl TaskState {
    /// Its name in result files.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::Rejected => "rejected",
            Self::Failed => "failed",
            _ => "unfinished",
        }
    }
}

/// What became of one task. Resource and times are those of its last attempt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaskRecord {
    start_s: f64,
    finish_s: f64,
    pub(crate) resource: ResourceId,
    /// Three bytes, which keep the record at 24.
    attempts: [u8; 3],
    pub(crate) state: TaskState,
}

const NEVER: f64 = -1.0;

impl TaskRecord {
    pub(crate) const FRESH: Self = Self {
        start_s: NEVER,
        finish_s: NEVER,
        resource: ResourceId::new(0),
        attempts: [0; 3],
        state: TaskState::LookingUp,
    };

    /// How it ended.
    #[inline]
    pub fn state(&self) -> TaskState {
        self.state
    }

    /// Where its last attempt was made, if there was one.
    #[inline]
    pub fn resource(&self) -> Option<ResourceId> {
        (self.attempts != [0; 3]).then_some(self.resource)
    }

    /// When its last attempt got its cores, if it did.
    #[inline]
    pub fn start_s(&self) -> Option<f64> {
        (self.start_s != NEVER).then_some(self.start_s)
    }

    /// When its last attempt ended, if there was one.
    #[inline]
    pub fn finish_s(&self) -> Option<f64> {
        (self.finish_s != NEVER).then_some(self.finish_s)
    }

    /// Its start and finish, if it completed.
    #[inline]
    pub fn completed_span(&self) -> Option<(f64, f64)> {
        (self.state == TaskState::Completed).then_some((self.start_s, self.finish_s))
    }

    /// How often its transfer or run began.
    #[inline]
    pub fn attempts(&self) -> u32 {
        let [low, middle, high] = self.attempts;
        u32::from_le_bytes([low, middle, high, 0])
    }

    #[inline]
    pub(crate) fn end_attempt(&mut self, outcome: &Outcome) {
        let [low, middle, high, _] = (self.attempts() + 1).min(0xff_ffff).to_le_bytes();
        self.attempts = [low, middle, high];
        self.start_s = outcome.start_s.unwrap_or(NEVER);
        self.finish_s = outcome.finish_s;
        self.resource = outcome.resource;
    }
}
