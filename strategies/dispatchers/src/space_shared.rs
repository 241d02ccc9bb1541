//! The `space-shared` dispatcher.

use formic_core::collections::Calendar;
use formic_core::model::Column;
use formic_core::prelude::*;

use crate::{Executor, InTurn, RunQueues};

/// Gives each task cores of its own. A link carries one transfer at a time, in order of assignment,
/// and tasks start strictly in the order in which their input arrived.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SpaceShared {
    /// How a task's nodes are picked among those with room.
    pub placement: PlacementRule,
}

register!(dispatcher, "space-shared", SpaceShared => |config, context| {
    InTurn::new(Clock::default(), config.placement, context)
});

/// What is due at some time. Entries outlive a cancellation, and are checked when they come up.
#[derive(Clone, Copy)]
enum Due {
    /// The task in this slot ends.
    End(u32),
    /// Input arrives on this resource.
    Input(ResourceId),
    /// Tasks that wait on this resource may be able to start.
    Turn(ResourceId),
}

/// Runs tasks in simulated time.
#[derive(Default)]
struct Clock {
    timeline: Calendar<Due>,
    /// By resource, the arrival of input for which the timeline has an entry.
    awaited_s: Column<f64>,
    /// If no task can overtake one in transit, a task may take free
    /// cores before its input has arrived and start when it does, which saves an event.
    reserves_ahead: Option<bool>,
    /// Whether a task has got its room, and the engine wants to hear of that at once.
    has_news: bool,
}

impl Clock {
    /// Works through what is due, up to the first end of a task.
    #[inline(never)]
    fn run_until(&mut self, mut until_s: f64, queues: &mut RunQueues, site: &mut Site) -> Option<Outcome> {
        loop {
            if queues.has_flows() {
                until_s = self.follow_flows(until_s, queues, site);
            }
            match self.timeline.pop_until(until_s)? {
                (time_s, Due::Input(resource))
                    if queues.has_nodes() && self.timeline.next_time() == time_s =>
                {
                    self.start_after_other_ends(resource, time_s);
                }
                (time_s, Due::Input(resource) | Due::Turn(resource)) => {
                    self.has_news = false;
                    queues.start_what_fits(resource, time_s, self, site);
                    until_s = if self.has_news { time_s } else { until_s };
                }
                (time_s, Due::End(slot)) if queues.finish_of(slot) == Some(time_s) => {
                    return Some(queues.end(slot, time_s, self, site));
                }
                _ => {}
            }
        }
    }

    /// Takes the network's steps that come before all else, and gives the time up to which the run may go on.
    #[cold]
    fn follow_flows(&mut self, mut until_s: f64, queues: &mut RunQueues, site: &mut Site) -> f64 {
        while let step_s = queues.next_step_time()
            && step_s <= until_s
            && step_s < self.timeline.next_time()
        {
            self.has_news = false;
            until_s = if queues.step(step_s, self, site) || self.has_news { step_s } else { until_s };
        }
        until_s
    }
}

impl Executor for Clock {
    const TRANSFERS_INPUT: bool = true;

    #[inline(always)]
    fn may_start(&mut self, resource: ResourceId, ready_s: f64, now_s: f64, site: &Site) -> bool {
        let may_start =
            ready_s <= now_s || *self.reserves_ahead.get_or_insert_with(|| site.transfers_end_in_order());
        if !may_start && self.awaited_s.get(resource.index()) != ready_s {
            self.awaited_s.set(resource.index(), ready_s);
            self.timeline.push(ready_s, Due::Input(resource));
        }
        may_start
    }

    #[inline(always)]
    fn start(&mut self, slot: u32, task: TaskId, resource: ResourceId, start_s: f64, site: &mut Site) -> f64 {
        let finish_s = start_s + site.true_run_time(task, resource);
        self.timeline.push(finish_s, Due::End(slot));
        self.has_news |= site.report_start(task, resource, start_s);
        finish_s
    }

    #[inline(always)]
    fn next_outcome(&mut self, until_s: f64, queues: &mut RunQueues, site: &mut Site) -> Option<Outcome> {
        // Half of all calls find nothing due, and that needs no stack frame.
        let is_any_due = self.timeline.next_time() <= until_s || queues.has_flows();
        if is_any_due { self.run_until(until_s, queues, site) } else { None }
    }

    fn cancel(&mut self, resource: ResourceId) {
        self.awaited_s.set(resource.index(), 0.0);
    }

    fn reserve_nothing_ahead(&mut self) {
        self.reserves_ahead = Some(false);
    }

    fn start_after_other_ends(&mut self, resource: ResourceId, now_s: f64) -> bool {
        self.timeline.push(now_s, Due::Turn(resource));
        true
    }
}
