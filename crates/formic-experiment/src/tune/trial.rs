//! One run that tuning makes.

use formic_engine::{LowerBound, Metric, Options, Pipeline};
use serde::{Deserialize, Serialize};

use crate::Scenario;
use crate::run::interrupt::Interrupt;

/// What all the candidates of a race meet alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Block {
    pub scenario: usize,
    pub replication: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    /// A position among the tuned pipelines.
    pub pipeline: usize,
    /// Counted within the pipeline; 0 is the present setting.
    pub candidate: usize,
    pub block: Block,
    /// Of the tuned metric.
    pub value: Option<f64>,
    pub tasks: f64,
    pub completed: f64,
    /// Why the run broke, if it did.
    pub error: Option<String>,
}

impl Trial {
    pub fn key(&self) -> (usize, usize, Block) {
        (self.pipeline, self.candidate, self.block)
    }

    /// Makes the run, and fills in its figures.
    pub fn run(
        self,
        scenario: &Scenario,
        pipeline: &Pipeline,
        metric: Metric,
        interrupt: &Interrupt,
    ) -> Self {
        let instance = &scenario.instance(self.block.replication);
        let options = Options {
            lower_bound: LowerBound::Simple,
            warmup_s: scenario.options().warmup_s,
            interrupt: Some(&interrupt.0),
            ..Options::default()
        };
        let run = formic_engine::catch_panic(|| {
            formic_engine::simulate(instance, pipeline, scenario.seed(self.block.replication), options)
                .map_err(|error| error.to_string())
        });
        let get = |metric| run.as_ref().ok().and_then(|run| run.metrics.get(metric));
        let (tasks, completed) = (instance.workload().len() as f64, get(Metric::Completed).unwrap_or(0.0));
        Self { value: get(metric), tasks, completed, error: run.err(), ..self }
    }
}
