//! How large an experiment may be as a whole.

use formic_messages::{InputError, Result};

use super::Scenario;

pub const MAX_RUNS: u64 = 10_000_000;
/// Scenarios times pipelines: the rows of the comparison.
const MAX_ROWS: usize = 100_000;
/// What all scenarios together keep in memory from loading to the end.
const MAX_HELD_RESOURCES: usize = 3_000_000;
const MAX_HELD_ENTRIES: usize = 300_000;
const MAX_HELD_TASKS: usize = 100_000_000;
const MAX_HELD_EDGES: usize = 200_000_000;

/// Checks the number of runs, given the first scenario and the number of all.
pub fn check_size(first: &Scenario, scenarios: usize) -> Result<()> {
    let rows = scenarios * first.pipelines.len();
    let runs = rows as u64 * *first.settings.replications as u64;
    let (cause, key) = if rows > MAX_ROWS {
        (format!("scenarios times pipelines make {rows}, over the limit of {MAX_ROWS}"), "sweep")
    } else if runs > MAX_RUNS {
        (format!("the experiment has {runs} runs, over the limit of {MAX_RUNS}"), "replications")
    } else {
        return Ok(());
    };
    Err(InputError::new(cause).remedy("make it smaller, or split it into several files").under(key))
}

/// What has been loaded so far.
#[derive(Default)]
pub struct Held {
    pub resources: usize,
    pub entries: usize,
    pub tasks: usize,
    pub edges: usize,
}

impl Held {
    pub fn check(&self) -> Result<()> {
        let amounts = [
            (self.resources, MAX_HELD_RESOURCES, "resources", "resources"),
            (self.entries, MAX_HELD_ENTRIES, "entries of `resources`", "resources"),
            (self.tasks, MAX_HELD_TASKS, "tasks from files", "workload"),
            (self.edges, MAX_HELD_EDGES, "edges from files", "workload"),
        ];
        let Some((_, limit, what, key)) = amounts.into_iter().find(|(held, limit, ..)| held > limit) else {
            return Ok(());
        };
        let cause = format!("the scenarios together are over the limit of {limit} {what}");
        Err(InputError::new(cause)
            .remedy("make the experiment smaller, or split it into several files")
            .under(key))
    }
}
