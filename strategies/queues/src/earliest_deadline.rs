use formic_core::prelude::*;

/// Offers the task that is due soonest first. Tasks without a deadline come last, in task order.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct EarliestDeadline {
    #[serde(skip)]
    waiting: RankedTasks<Score>,
}

impl TaskQueue for EarliestDeadline {
    fn push(&mut self, task: TaskId, context: &mut Context) {
        self.waiting.push(task, Score(context.task(task).due_s()));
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

register!(queue, "earliest-deadline", EarliestDeadline);
