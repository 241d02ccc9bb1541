//! A stream of workflows: how many there are, when they arrive, and what their tasks are called.

use std::fmt::{Display, Write};

use formic_core::model::rules::{MAX_EDGES, MAX_TASKS};
use formic_core::model::{Dependency, TaskSpec, Workload, WorkloadBuilder};
use formic_core::{Seed, TaskId};
use formic_messages::{InputError, Node, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::distribution::Distribution;
use super::tasks::{Arrivals, no_gap, read_gaps};
use crate::fields::read_count;
use crate::formats::edges::dependencies_of;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Copies {
    /// The number of workflows. With several, each id starts with its workflow's number, as in `0/merge`.
    #[schemars(range(min = 1, max = MAX_TASKS), default = "one")]
    pub copies: usize,
    /// The time from one workflow's arrival to the next. The first arrives at 0.
    #[schemars(default = "no_gap")]
    interarrival_s: Distribution,
}

fn one() -> usize {
    1
}

impl Copies {
    pub const KEYS: &[&str] = &["copies", "interarrival_s"];

    pub fn read(node: &Node) -> Result<Self> {
        let copies = node.optional("copies", |node| read_count(node, 1, MAX_TASKS))?.unwrap_or_else(one);
        Ok(Self { copies, interarrival_s: read_gaps(node, copies)? })
    }

    /// Refuses a stream that is too large, if each workflow has so many tasks and edges.
    pub fn check_size(&self, tasks: usize, edges: usize) -> Result<()> {
        for (each, limit, noun) in [(tasks, MAX_TASKS, "tasks"), (edges, MAX_EDGES, "edges")] {
            let all = each.saturating_mul(self.copies);
            if all > limit {
                let error = InputError::new(format!("this makes {all} {noun}, over the limit of {limit}"));
                return Err(error.remedy("use fewer or smaller workflows").under("workload"));
            }
        }
        Ok(())
    }

    /// What the user should know of a key that does nothing. It is no error, since a sweep of `copies` may begin at 1.
    pub fn note(&self) -> Option<String> {
        let note =
            "there is only one workflow, so `interarrival_s` has no effect; give `copies` for a stream";
        (self.copies == 1 && self.interarrival_s != no_gap()).then(|| note.to_owned())
    }

    /// Whether two replications can differ.
    pub fn is_random(&self) -> bool {
        self.copies > 1 && self.interarrival_s.is_random()
    }

    pub(super) fn arrivals(&self, seed: Seed) -> Arrivals<'_> {
        Arrivals::new(&self.interarrival_s, self.copies, seed)
    }

    /// Adds the id that the task `name` has in one copy.
    pub(super) fn write_id(&self, id: &mut String, copy: usize, name: impl Display) {
        let written = if self.copies > 1 { write!(id, "{copy}/{name}") } else { write!(id, "{name}") };
        written.expect("a string takes any text");
    }

    /// Joins tasks that make workflows of equal size, in the order of their rows.
    pub(super) fn join(&self, tasks: Workload, dependencies: Vec<Dependency>) -> Workload {
        let first_rows = Vec::from_iter((0..tasks.len()).step_by(tasks.len() / self.copies));
        tasks.with_dependencies(dependencies, &first_rows).expect("no workflow has a cycle")
    }

    /// The stream of a workflow whose tasks all arrive at 0.
    pub fn of(&self, workflow: &Workload, seed: Seed) -> Workload {
        let (mut builder, mut id, mut arrivals) =
            (WorkloadBuilder::default(), String::new(), self.arrivals(seed));
        let edges = Vec::from_iter(dependencies_of(workflow));
        let mut dependencies = Vec::with_capacity(self.copies * edges.len());
        for copy in 0..self.copies {
            let (submit_s, first_row) = (arrivals.at(copy), builder.len() as u32);
            for task in (0..workflow.len()).map(TaskId::new) {
                id.clear();
                self.write_id(&mut id, copy, workflow.name(task));
                let spec = TaskSpec { id: Some(&id), submit_s, ..workflow.spec(task) };
                builder.push(&spec).expect("the task has been checked");
            }
            let moved = |&edge: &Dependency| Dependency {
                from: first_row + edge.from,
                to: first_row + edge.to,
                ..edge
            };
            dependencies.extend(edges.iter().map(moved));
        }
        self.join(builder.finish().expect("the copies' numbers differ"), dependencies)
    }
}
