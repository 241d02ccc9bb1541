//! Why one run went as it did.

use formic_core::TaskId;
use formic_core::model::Instance;
use formic_engine::trace::{DEFAULT_CANDIDATES, Entry, Tracer};
use formic_engine::{LowerBound, Options};
use formic_experiment::Experiment;

use crate::failure::Failure;

/// Which run to trace, and what to show of it.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Trace {
    /// The pipeline to trace [default: the first]
    #[arg(long, value_name = "NAME")]
    pub pipeline: Option<String>,
    /// The scenario of a sweep, by its label or its number from 0 [default: the first]
    #[arg(long, value_name = "LABEL_OR_N")]
    pub scenario: Option<String>,
    /// The replication, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub replication: u64,
    /// Show only what concerns the task with this id
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// The most candidates to list for each decision, earliest finish first
    #[arg(long, value_name = "N", default_value_t = DEFAULT_CANDIDATES)]
    pub candidates: usize,
    /// Leave out the notes that components add
    #[arg(long)]
    pub no_notes: bool,
}

impl Trace {
    /// Makes the run. `announce` hears which one it is, and then `print` gets each line.
    pub fn run(
        &self,
        experiment: &Experiment,
        announce: impl FnOnce(String),
        print: impl FnMut(&Entry),
    ) -> Result<(), Failure> {
        let scenario = experiment.find_scenario(self.scenario.as_deref()).map_err(Failure::input)?;
        let (name, pipeline) = scenario.find_pipeline(self.pipeline.as_deref()).map_err(Failure::input)?;
        let (replication, last) = (self.replication, experiment.replications() - 1);
        if replication > last {
            return Err(Failure::input(format_args!(
                "there is no replication {replication}; this experiment's are numbered from 0 to {last}"
            )));
        }
        let instance = scenario.instance(replication);
        let task = self.task.as_deref().map(|id| find_task(&instance, id)).transpose()?;
        announce(format!("pipeline `{name}`, scenario `{}`, replication {replication}", scenario.label()));

        let mut tracer = Tracer::new(print).only(task).candidates(self.candidates).notes(!self.no_notes);
        let options =
            Options { observer: Some(&mut tracer), lower_bound: LowerBound::Simple, ..scenario.options() };
        let run = formic_engine::catch_panic(|| {
            formic_engine::simulate(&instance, pipeline, scenario.seed(replication), options)
                .map_err(|error| error.to_string())
        });
        run.map(drop).map_err(Failure::broke)
    }
}

fn find_task(instance: &Instance, id: &str) -> Result<TaskId, Failure> {
    let name = |task| instance.grid().task_name(task);
    instance.tasks().find(|&task| name(task) == id).ok_or_else(|| {
        let examples: Vec<_> = instance.tasks().take(3).map(name).collect();
        Failure::input(format_args!(
            "there is no task `{id}`; the ids begin with `{}`",
            examples.join("`, `")
        ))
    })
}
