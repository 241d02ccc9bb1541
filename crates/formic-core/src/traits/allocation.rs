use crate::{Context, Event, Round};

/// Decides which candidate gets each task, or that it waits.
///
/// A task may be left waiting, but not for ever: a strategy that waits for a time, rather than for an
/// outcome, must ask for it with [`Context::wake_at`].
pub trait AllocationStrategy {
    /// Takes tasks from `round` and assigns those that should go now.
    fn allocate(&mut self, round: &mut Round);

    /// Whether it is a *planner*. It is asked once.
    ///
    /// A planner is offered tasks as soon as they are submitted, parents before children, and not only once they
    /// are ready. Its assignments are *placements*: each resource starts its tasks in the order in which they were
    /// placed there, and data is sent as soon as it exists. A task must be placed after its parents. After a
    /// failure, or when a resource comes or goes, all placements are taken back and their tasks offered again.
    /// `batch`, `backlog` and `hold_back` do not apply.
    fn plans_ahead(&self) -> bool {
        false
    }

    /// Hears of outcomes, joins, leaves and wake-ups.
    #[inline]
    #[expect(unused_variables)]
    fn on_event(&mut self, event: &Event, context: &mut Context) {}

    /// Whether it needs [`Event::Ended`]. It is asked once. Saying no is optional, and saves a little time.
    fn follows_tasks(&self) -> bool {
        true
    }
}
