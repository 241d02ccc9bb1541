use formic_core::prelude::*;

use crate::earliest_pair::assign_earliest_first;
use crate::two_best::assign_plainly;

/// Finds each task's best finish time, assigns the task with the smallest, and repeats.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct MinMin {}

impl AllocationStrategy for MinMin {
    fn allocate(&mut self, round: &mut Round) {
        let Some(first) = round.next_task() else { return };
        let mut tasks = round.all_tasks();
        if tasks.is_empty() {
            return round.earliest_finish(first).into_iter().for_each(|best| round.assign(first, best));
        }
        tasks.insert(0, first);
        if round.features().has(Feature::IndependentForecasts) {
            assign_earliest_first(&tasks, round);
        } else {
            assign_plainly(tasks, round, |best_s, _| -best_s);
        }
    }
}

register!(allocation, "min-min", MinMin);
