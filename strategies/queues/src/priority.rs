use std::cmp::Reverse;

use formic_core::prelude::*;

/// Offers tasks of higher `priority` first, then the earlier deadline, then task order.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Priority {
    #[serde(skip)]
    waiting: RankedTasks<(Reverse<i64>, Score)>,
}

impl TaskQueue for Priority {
    fn push(&mut self, task: TaskId, context: &mut Context) {
        let fields = context.task(task);
        self.waiting.push(task, (Reverse(fields.priority), Score(fields.due_s())));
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

register!(queue, "priority", Priority);
