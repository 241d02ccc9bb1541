use formic_core::model::Column;
use formic_core::prelude::*;

/// Offers tasks in the order in which they entered the queue. A retried task goes to the back.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Fifo {
    #[serde(skip)]
    waiting: RankedTasks<u64>,
    #[serde(skip)]
    tickets_given: u64,
    /// Each task's ticket less its index, which takes no memory while tasks enter in task order.
    #[serde(skip)]
    offsets: Column<u64>,
}

impl TaskQueue for Fifo {
    fn push(&mut self, task: TaskId, _: &mut Context) {
        self.offsets.set(task.index(), self.tickets_given.wrapping_sub(task.index() as u64));
        self.waiting.push(task, self.tickets_given);
        self.tickets_given += 1;
    }

    fn pop(&mut self, _: &mut Context) -> Option<TaskId> {
        self.waiting.pop()
    }

    fn put_back(&mut self, task: TaskId, _: &mut Context) {
        self.waiting.push(task, self.offsets.get(task.index()).wrapping_add(task.index() as u64));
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

register!(queue, "fifo", Fifo);
