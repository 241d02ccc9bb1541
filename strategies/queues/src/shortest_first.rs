use formic_core::prelude::*;

/// Offers the task with the smallest estimate first.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ShortestFirst {
    #[serde(skip)]
    waiting: RankedTasks<Score>,
}

impl TaskQueue for ShortestFirst {
    fn push(&mut self, task: TaskId, context: &mut Context) {
        self.waiting.push(task, Score(context.task(task).estimate_mi));
    }

    fn pop(&mut self, _: &mut Context) -> Option<TaskId> {
        self.waiting.pop()
    }

    fn follows_tasks(&self) -> bool {
        false
    }

    fn has_fixed_order(&self) -> bool {
        true
    }

    fn line(&self, _: TaskId, _: &Grid) -> Option<u64> {
        Some(0)
    }
}

register!(queue, "shortest-first", ShortestFirst);
