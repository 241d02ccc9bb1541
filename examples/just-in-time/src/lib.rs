//! The `just-in-time` allocation strategy: a worked example of a crate outside formic.

use formic_core::prelude::*;

/// Sends each task to the cheapest candidate that meets its deadline, or else to the one that is least late.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JustInTime {
    /// The share of each deadline to keep in hand, in case estimates are low.
    margin: Fraction,
}

impl Default for JustInTime {
    fn default() -> Self {
        Self { margin: Fraction::new(0.2) }
    }
}

impl AllocationStrategy for JustInTime {
    fn allocate(&mut self, round: &mut Round) {
        while let Some(task) = round.next_task() {
            let fields = round.task(task);
            let aim_s = fields.due_s() - *self.margin * fields.deadline_s.unwrap_or(0.0);
            let in_time =
                round.candidates(task).filter(|resource| round.finish_time(task, resource) <= aim_s);
            let cheapest =
                in_time.lowest(|resource| round.resource(resource).price * round.run_time(task, resource));
            round.record("on time", if cheapest.is_some() { 1.0 } else { 0.0 });
            if let Some(resource) = cheapest.or_else(|| round.earliest_finish(task)) {
                round.assign(task, resource);
            }
        }
    }
}

register!(allocation, "just-in-time", JustInTime);

/// Compiles and runs the code in formic's guide, with nothing that an outside crate would lack.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/writing-a-strategy.md")]
#[doc = include_str!("../../../docs/rust-reference.md")]
struct Guide;
