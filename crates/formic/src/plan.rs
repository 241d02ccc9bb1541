//! What an experiment will run, as `formic check` and `formic run` say it.

use formic_core::Kind;
use formic_experiment::{Experiment, Mode, Scenario};
use formic_messages::counted;
use itertools::Itertools;

use crate::output::columns;

/// Scenarios past this many are counted and not listed.
pub const LISTED_SCENARIOS: usize = 24;

/// The number of runs, the size of each scenario and the components of each pipeline.
pub fn plan(experiment: &Experiment, mode: Mode) -> String {
    let (name, scenarios) = (experiment.name(), experiment.scenarios());
    let headline = match mode {
        Mode::Simulate => format!(
            "{name}: {} x {} x {} = {}",
            counted(scenarios.len(), "scenario"),
            counted(experiment.pipeline_names().len(), "pipeline"),
            counted(experiment.replications() as usize, "replication"),
            counted(experiment.run_count() as usize, "run"),
        ),
        Mode::Exec => format!("{name}: real commands for `formic exec`; it cannot be simulated"),
    };

    let scenario_row = |scenario: &Scenario| {
        let tasks = counted(scenario.task_count(), "task");
        let resources = counted(scenario.resource_count(), "resource");
        let draw = match scenario.window_count() {
            Some(windows) => format!(" in the first of {}", counted(windows, "window")),
            None if scenario.same_task_count() => String::new(),
            None => " in the first replication".to_owned(),
        };
        (
            scenario.label().to_owned(),
            format!("{tasks} on {resources}{draw}, seed {}", scenario.seed(0).experiment),
        )
    };
    let mut scenario_rows: Vec<_> = scenarios.iter().take(LISTED_SCENARIOS).map(scenario_row).collect();
    if scenarios.len() > LISTED_SCENARIOS {
        scenario_rows.push((format!("and {} more", scenarios.len() - LISTED_SCENARIOS), String::new()));
    }

    let pipeline_row = |name: &str| {
        // A sweep may give a pipeline several components of one kind.
        let components = |kind| match (mode, kind) {
            (Mode::Exec, Kind::Dispatcher) => "process".to_owned(),
            _ => {
                scenarios.iter().map(|scenario| scenario.pipelines()[name].name_of(kind)).unique().join(" | ")
            }
        };
        (name.to_owned(), Kind::ALL.map(components).join(", "))
    };
    let pipeline_rows: Vec<_> = experiment.pipeline_names().map(pipeline_row).collect();
    format!(
        "{headline}\n\nScenarios\n{}\nPipelines (queue, discovery, allocation, dispatcher)\n{}",
        columns(&scenario_rows, "  "),
        columns(&pipeline_rows, "  ")
    )
}
