use formic_core::prelude::*;

/// Sends each task to a uniformly random candidate.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Random {}

impl AllocationStrategy for Random {
    fn allocate(&mut self, round: &mut Round) {
        while let Some(task) = round.next_task() {
            let candidates = round.candidates(task);
            if let Some(chosen) = round.rng().pick(&candidates) {
                round.assign(task, chosen);
            }
        }
    }

    fn follows_tasks(&self) -> bool {
        false
    }
}

register!(allocation, "random", Random);
