//! How long a set of tasks waited.

use formic_core::collections::later;
use formic_core::model::{DEFAULT_MIPS, Instance};
use serde::{Deserialize, Serialize};

use super::Metric;
use crate::{TaskRecord, TaskState};

/// Shorter tasks count as this long, so that they do not dominate the slowdown.
const SLOWDOWN_FLOOR_S: f64 = 10.0;

/// The waits and slowdowns of some tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Waits {
    tasks: u64,
    total_wait_s: f64,
    max_wait_s: f64,
    total_slowdown: f64,
}

impl Waits {
    /// The metrics that [`get`](Self::get) knows.
    pub const METRICS: [Metric; 3] = [Metric::MeanWait, Metric::MaxWait, Metric::MeanBoundedSlowdown];

    /// One task, which takes `shortest_s` on its fastest match.
    #[inline]
    pub(super) fn of_task(wait_s: f64, flow_s: f64, shortest_s: f64) -> Self {
        let slowdown = (flow_s / shortest_s.max(SLOWDOWN_FLOOR_S)).max(1.0);
        Self { tasks: 1, total_wait_s: wait_s, max_wait_s: wait_s, total_slowdown: slowdown }
    }

    /// What a log records of the tasks that a run measures: all from `warmup_s` on, but for the rejected ones.
    pub fn recorded(instance: &Instance, records: &[TaskRecord], warmup_s: f64) -> Option<Self> {
        let workload = Some(instance.workload()).filter(|workload| workload.has_recorded_waits())?;
        let mut waits = Self::default();
        for (task, record) in instance.tasks().zip(records) {
            let is_measured =
                record.state() != TaskState::Rejected && workload.task(task).submit_s >= warmup_s;
            if let Some(wait_s) = workload.recorded_wait_s(task).filter(|_| is_measured) {
                let run_s = workload.work_mi(task) / DEFAULT_MIPS;
                waits.add(Self::of_task(wait_s, wait_s + run_s, run_s));
            }
        }
        (waits.tasks > 0).then_some(waits)
    }

    /// Adds the tasks of `other`.
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.tasks += other.tasks;
        self.total_wait_s += other.total_wait_s;
        self.max_wait_s = later(self.max_wait_s, other.max_wait_s);
        self.total_slowdown += other.total_slowdown;
    }

    /// The number of tasks.
    pub fn tasks(&self) -> u64 {
        self.tasks
    }

    /// The value of one of [`METRICS`](Self::METRICS), if there are any tasks.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        match metric {
            _ if self.tasks == 0 => None,
            Metric::MeanWait => Some(self.total_wait_s / self.tasks as f64),
            Metric::MaxWait => Some(self.max_wait_s),
            Metric::MeanBoundedSlowdown => Some(self.total_slowdown / self.tasks as f64),
            _ => None,
        }
    }
}
