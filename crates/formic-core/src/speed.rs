//! What exists only to make strategies faster. Each gives the same answers as asking one by one.

pub use crate::candidates::SetId;
pub use crate::collections::resource_bits::ResourceBits;
pub use crate::frontier::Frontier;
pub use crate::profile::Reservations;
use crate::{Candidates, Grid, ResourceId, Round, TaskId};

/// Many forecasts in one call.
pub trait FinishTimes {
    /// Fills `times` with the finish time of `task` on each of `resources`.
    fn finish_times(&self, task: TaskId, resources: &[ResourceId], times: &mut Vec<f64>);
}

impl FinishTimes for Round<'_> {
    #[inline]
    fn finish_times(&self, task: TaskId, resources: &[ResourceId], times: &mut Vec<f64>) {
        times.resize(resources.len(), 0.0);
        self.host.finish_times(task, resources, times);
    }
}

/// The members of a large set, without the cost of listing them.
pub trait MemberBits {
    /// The members as bits, if the set is kept that way.
    fn bits(&self) -> Option<&ResourceBits>;
}

impl MemberBits for Candidates {
    #[inline]
    fn bits(&self) -> Option<&ResourceBits> {
        self.as_bits()
    }
}

/// Many run times in one call.
pub trait RunTimeRow {
    /// The run times of `task` by resource, if the workload tabulates them instead of giving work.
    fn run_time_row(&self, task: TaskId) -> Option<&[f64]>;
}

impl RunTimeRow for Grid {
    #[inline]
    fn run_time_row(&self, task: TaskId) -> Option<&[f64]> {
        self.matrix_row(task)
    }
}
