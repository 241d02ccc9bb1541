//! The `synthetic` workload, and what it shares with generated workflows.

use formic_core::model::rules::{AMOUNT, MAX_TASKS, Range};
use formic_core::model::{Workload, WorkloadBuilder};
use formic_core::{Seed, Stream};
use formic_messages::{Node, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::columns::Columns;
use super::distribution::{Distribution, Draws};
use super::{Factors, GAPS_PART, write_numbered};
use crate::fields::{Domain, Field, TaskField, assumed_work_mi, read_count};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Synthetic {
    /// The number of tasks.
    #[schemars(range(min = 1, max = MAX_TASKS))]
    pub count: usize,
    /// The time from one arrival to the next. The first task arrives at 0.
    #[schemars(default = "no_gap")]
    interarrival_s: Distribution,
    #[serde(flatten)]
    pub columns: Columns<TaskField>,
}

pub(super) fn no_gap() -> Distribution {
    Distribution::Constant(0.0)
}

/// The gaps with which the last of `count` arrivals is still within the range of times.
fn gaps(count: usize) -> Domain {
    Domain::real(Range { low: 0.0, high: (AMOUNT.high / count as f64).floor() })
}

/// Reads the `interarrival_s` of so many arrivals.
pub(super) fn read_gaps(node: &Node, count: usize) -> Result<Distribution> {
    Ok(node.optional("interarrival_s", |node| Distribution::read(node, gaps(count)))?.unwrap_or_else(no_gap))
}

/// The times of one replication's arrivals, of which the first is 0.
pub(super) struct Arrivals<'a> {
    gaps: Draws<'a>,
    clock_s: f64,
}

impl<'a> Arrivals<'a> {
    pub fn new(interarrival_s: &'a Distribution, count: usize, seed: Seed) -> Self {
        Self {
            gaps: Draws::new(interarrival_s, gaps(count), seed.rng_for(Stream::Workload, GAPS_PART)),
            clock_s: 0.0,
        }
    }

    /// The arrival at `index`, which counts up from 0.
    #[inline]
    pub fn at(&mut self, index: usize) -> f64 {
        let arrival_s = self.clock_s.min(AMOUNT.high);
        self.clock_s += self.gaps.at(index);
        arrival_s
    }
}

/// Reads the `count` and the fields of generated tasks, from a workload that also has these `keys`.
pub(super) fn read_columns(node: &Node, keys: &[&'static str]) -> Result<(usize, Columns<TaskField>)> {
    node.allow_keys(&Columns::<TaskField>::keys(&[&["type", "count"], keys, Factors::KEYS].concat()))?;
    let count = read_count(&node.required("count", "the number of tasks")?, 1, MAX_TASKS)?;
    let columns = Columns::read(node)?;
    if !columns.has(TaskField::Command) {
        node.required("work_mi", "the work of a task, in million instructions")?;
    }
    Ok((count, columns))
}

/// Draws `count` tasks. For each row in turn, `arrive` gives its arrival, and writes any id into an empty text.
#[inline]
pub(super) fn draw_tasks(
    columns: &Columns<TaskField>,
    count: usize,
    seed: Seed,
    mut arrive: impl FnMut(usize, &mut String) -> f64,
) -> Workload {
    let mut sampler = columns.sampler(|position| seed.rng_for(Stream::Workload, position));
    let (mut builder, mut id) = (WorkloadBuilder::with_capacity(count), String::new());
    for index in 0..count {
        id.clear();
        let mut row = TaskField::blank();
        sampler.fill(&mut row, index);
        let task = &mut row.task;
        task.submit_s = (task.submit_s + arrive(index, &mut id)).min(AMOUNT.high);
        task.id = (!id.is_empty()).then_some(&id);
        if task.work_mi.is_nan() {
            task.work_mi = assumed_work_mi(task);
        }
        builder.push(task).expect("every draw lies in its field's range");
    }
    builder.finish().expect("numbered ids differ")
}

impl Synthetic {
    pub fn read(node: &Node) -> Result<Self> {
        let (count, columns) = read_columns(node, &["interarrival_s"])?;
        Ok(Self { count, interarrival_s: read_gaps(node, count)?, columns })
    }

    /// Whether two replications can differ.
    pub fn is_random(&self) -> bool {
        self.interarrival_s.is_random() || self.columns.is_random()
    }

    pub fn draw(&self, seed: Seed) -> Workload {
        let (mut arrivals, stem) = (Arrivals::new(&self.interarrival_s, self.count, seed), self.columns.id());
        draw_tasks(&self.columns, self.count, seed, |index, id| {
            if let Some(stem) = stem {
                write_numbered(id, stem, index);
            }
            arrivals.at(index)
        })
    }
}
