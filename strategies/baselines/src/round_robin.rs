use formic_core::prelude::*;

/// Sends each task to the next candidate in resource order after the last one chosen.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RoundRobin {
    #[serde(skip)]
    next: ResourceId,
}

impl AllocationStrategy for RoundRobin {
    fn allocate(&mut self, round: &mut Round) {
        while let Some(task) = round.next_task() {
            let candidates = round.candidates(task);
            let (Ok(position) | Err(position)) = candidates.position(self.next);
            let chosen = *candidates.get(position).unwrap_or(&candidates[0]);
            self.next = ResourceId::new(chosen.index() + 1);
            round.assign(task, chosen);
        }
    }

    fn follows_tasks(&self) -> bool {
        false
    }
}

register!(allocation, "round-robin", RoundRobin);
