//! The `synthetic` workload.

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

fn no_gap() -> Distribution {
    Distribution::Constant(0.0)
}

/// The gaps with which the last of `count` tasks still arrives within the range of times.
fn gaps(count: usize) -> Domain {
    Domain::real(Range { low: 0.0, high: (AMOUNT.high / count as f64).floor() })
}

impl Synthetic {
    pub fn read(node: &Node) -> Result<Self> {
        node.allow_keys(&Columns::<TaskField>::keys(
            &[&["type", "count", "interarrival_s"], Factors::KEYS].concat(),
        ))?;
        let count = read_count(&node.required("count", "the number of tasks")?, 1, MAX_TASKS)?;
        let interarrival_s = node.optional("interarrival_s", |node| Distribution::read(node, gaps(count)))?;
        let columns = Columns::read(node)?;
        if !columns.has(TaskField::Command) {
            node.required("work_mi", "the work of a task, in million instructions")?;
        }
        Ok(Self { count, interarrival_s: interarrival_s.unwrap_or_else(no_gap), columns })
    }

    /// Whether two replications can differ.
    pub fn is_random(&self) -> bool {
        self.interarrival_s.is_random() || self.columns.is_random()
    }

    pub fn draw(&self, seed: Seed) -> Workload {
        let mut sampler = self.columns.sampler(|position| seed.rng_for(Stream::Workload, position));
        let mut gaps =
            Draws::new(&self.interarrival_s, gaps(self.count), seed.rng_for(Stream::Workload, GAPS_PART));
        let (mut builder, mut id, mut clock_s) = (WorkloadBuilder::default(), String::new(), 0.0);
        let stem = self.columns.id();
        for index in 0..self.count {
            let mut row = TaskField::blank();
            sampler.fill(&mut row, index);
            let task = &mut row.task;
            task.submit_s = (task.submit_s + clock_s).min(AMOUNT.high);
            clock_s += gaps.at(index);
            if task.work_mi.is_nan() {
                task.work_mi = assumed_work_mi(task);
            }
            if let Some(stem) = stem {
                write_numbered(&mut id, stem, index);
                task.id = Some(&id);
            }
            builder.push(task).expect("every draw lies in its field's range");
        }
        builder.finish().expect("numbered ids differ")
    }
}
