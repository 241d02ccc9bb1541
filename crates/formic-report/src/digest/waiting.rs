//! What tasks did between their arrival and the start of the attempt that completed.

use std::collections::BTreeMap;

use formic_core::{Outcome, TaskId, Transfer};
use serde::{Deserialize, Serialize};

/// Sums over a sample of the completed tasks after the warm-up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WaitParts {
    /// Their waits, of which the rest are parts.
    pub total_s: f64,
    /// In attempts that failed.
    pub failed_s: f64,
    /// In the transfer of their input.
    pub transfer_s: f64,
    /// From the arrival of their input to their start.
    pub for_cores_s: f64,
}

#[derive(Default)]
pub(super) struct WaitRecorder {
    pub parts: WaitParts,
    /// Of the tasks that have yet to complete.
    failed_s: BTreeMap<TaskId, f64>,
}

impl WaitRecorder {
    pub fn attempt(&mut self, outcome: &Outcome, transfer: Option<Transfer>, ready_s: f64) {
        let start_s = outcome.start_s.unwrap_or(outcome.finish_s);
        let Transfer { sent_s, arrived_s } =
            transfer.unwrap_or(Transfer { sent_s: start_s, arrived_s: start_s });
        // A planner's data may be sent before the task is ready.
        let (sent_s, arrived_s) = (sent_s.max(ready_s), arrived_s.max(ready_s));
        if outcome.succeeded {
            self.parts.total_s += start_s - ready_s;
            self.parts.failed_s += self.failed_s.remove(&outcome.task).unwrap_or(0.0);
            self.parts.transfer_s += arrived_s - sent_s;
            self.parts.for_cores_s += start_s - arrived_s;
        } else {
            *self.failed_s.entry(outcome.task).or_default() += outcome.finish_s - sent_s;
        }
    }
}
