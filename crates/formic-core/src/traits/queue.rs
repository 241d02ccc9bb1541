use crate::{Context, Event, Grid, TaskId};

/// Decides the order in which waiting tasks are offered.
///
/// A round pops only as many tasks as the allocation strategy looks at, and puts back those that it
/// leaves. [`RankedTasks`](crate::collections::RankedTasks) does the work for any order given by a key.
pub trait TaskQueue {
    /// Takes in a task that has been looked up, after its arrival or a failure.
    fn push(&mut self, task: TaskId, context: &mut Context);

    /// Gives up the task that goes next. Every task that went in must come out, once.
    fn pop(&mut self, context: &mut Context) -> Option<TaskId>;

    /// Takes back a popped task that is still waiting, so that it keeps its place. A round returns
    /// its tasks last first. A queue whose order follows from the tasks alone needs only `push`.
    #[inline]
    fn put_back(&mut self, task: TaskId, context: &mut Context) {
        self.push(task, context);
    }

    /// Whether two waiting tasks keep their order whatever happens. Saying so is optional; it lets the
    /// engine pass over a long line of tasks that cannot be placed without popping each one every time.
    fn has_fixed_order(&self) -> bool {
        false
    }

    /// A number that `task` shares with other tasks only if they keep their order whatever happens, and in
    /// whichever order they are put back. Giving one is optional; it lets a backfiller's
    /// [`Frontier`](crate::speed::Frontier) leave most of a long queue alone.
    #[expect(unused_variables)]
    fn line(&self, task: TaskId, grid: &Grid) -> Option<u64> {
        None
    }

    /// Hears of assignments, outcomes, joins, leaves and wake-ups.
    #[inline]
    #[expect(unused_variables)]
    fn on_event(&mut self, event: &Event, context: &mut Context) {}

    /// Whether it needs [`Event::Assigned`] and [`Event::Ended`]. It is asked once. Saying no is optional, and saves a little time.
    fn follows_tasks(&self) -> bool {
        true
    }
}
