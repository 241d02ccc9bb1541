//! `workflow-search`: a planner that searches for the shortest schedule on the experiment's own network.
//!
//! It starts from the best of the four list rules. It then anneals on a quick model in which transfers never meet,
//! and where that proves wrong, on a model that books links and on replays of whole schedules. Only a replay decides
//! which schedule is kept.

mod budget;
mod clusters;
mod graph;
mod incumbent;
mod lanes;
mod links;
mod mapping;
mod model;
mod refine;
mod search;

use formic_core::model::Column;
use formic_core::param::Effort;
use formic_core::planning::Schedule;
use formic_core::prelude::*;
use formic_planners::Heft;

use crate::graph::Graph;
use crate::incumbent::Incumbent;

/// Plans workflows ahead, and searches for the schedule that ends them soonest on the experiment's own network.
///
/// A workflow that is all offered in one round, with true estimates and on a sound grid, ends no later than under
/// `heft`, `cpop`, `peft` or `dls`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorkflowSearch {
    /// How long to search. It counts steps and not seconds, so results repeat. At 1, a workflow of 100 tasks or
    /// more takes under a second, and smaller ones and later rounds far less.
    pub effort: Effort,
    /// By task, the resource and the start that it was last given.
    #[serde(skip)]
    planned: Column<Option<(ResourceId, f64)>>,
    /// The rounds so far that had several tasks to plan.
    #[serde(skip)]
    searches: u64,
}

impl Default for WorkflowSearch {
    fn default() -> Self {
        Self { effort: Effort::new(1.0), planned: Column::default(), searches: 0 }
    }
}

impl AllocationStrategy for WorkflowSearch {
    fn plans_ahead(&self) -> bool {
        true
    }

    fn allocate(&mut self, round: &mut Round) {
        let mut schedule = Schedule::new(round);
        if let tasks @ [_, _, ..] = schedule.tasks() {
            let earlier = |task: TaskId| self.planned.get(task.index());
            let new = tasks.iter().filter(|&&task| earlier(task).is_none()).count();
            self.searches += 1;
            let steps = budget::steps(*self.effort, tasks.len(), new, self.searches);
            let graph = Graph::new(&schedule);
            let mut incumbent = Incumbent::new(&schedule, &graph, round);
            if new < tasks.len() {
                incumbent.consider(mapping::as_before(&schedule, earlier));
            }
            search::improve(&mut incumbent, steps, round.rng());
            schedule = incumbent.best;
        } else {
            Heft::plan(&mut schedule);
        }
        for booking in schedule.bookings() {
            self.planned.set(booking.task.index(), Some((booking.resource, booking.start_s)));
        }
        schedule.commit(round);
    }
}

register!(allocation, "workflow-search", WorkflowSearch);

formic_core::shipped!();
