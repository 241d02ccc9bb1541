//! `makespan-search`: an allocation strategy that searches for the shortest schedule of each round.
//!
//! It starts from the best of `min-min` and a few greedy schedules. If run times come from a matrix, it
//! anneals over ejection chains, guided by the linear relaxation. On any other platform it anneals over
//! the order of tasks on each resource, judged by the dispatcher's plans.

mod budget;
mod greedy;
mod matrix;
mod schedule;
mod search;
mod sequences;
mod shared_links;

use formic_core::param::Effort;
use formic_core::prelude::*;

/// Searches for the assignment that ends a round's tasks soonest.
///
/// Made for batches. It weighs neither queue order nor deadlines. A batch that is all offered in one round,
/// with true estimates, on a sound grid under `space-shared` and without `backlog` or the `max-min` network, ends
/// no later than under `min-min`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MakespanSearch {
    /// How long to search. It counts steps and not seconds, so results repeat. At 1, a round of 512
    /// tasks takes about a second, and smaller rounds far less.
    pub effort: Effort,
    #[serde(skip)]
    held: HeldTasks,
    /// The rounds so far that had several tasks to plan.
    #[serde(skip)]
    batches: u64,
}

impl Default for MakespanSearch {
    fn default() -> Self {
        Self { effort: Effort::new(1.0), held: HeldTasks::default(), batches: 0 }
    }
}

impl AllocationStrategy for MakespanSearch {
    fn allocate(&mut self, round: &mut Round) {
        self.held.allocate(round, |round, tasks| {
            self.batches += 1;
            let steps = budget::steps(*self.effort, tasks.len(), self.batches);
            shared_links::allow_for(search::plan(round, tasks, steps), round)
        });
    }
}

register!(allocation, "makespan-search", MakespanSearch);

formic_core::shipped!();
