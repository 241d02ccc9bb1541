//! `formic check`: validates an experiment, and says what would run.

use std::path::PathBuf;

use formic_core::model::Instance;
use formic_experiment::{Experiment, LoadOptions, Mode, Scenario, Tuning};
use formic_messages::counted;
use serde_json::json;

use crate::failure::Failure;
use crate::output;
use crate::plan::{LISTED_SCENARIOS, plan};

#[derive(clap::Args)]
pub struct Args {
    /// The experiment file
    file: PathBuf,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let (experiment, mode) = load(&args)?;
    let (mut plan, mut warnings) = (plan(&experiment, mode), experiment.warnings());
    let (mut workflows, mut networks) = (Vec::new(), Vec::new());
    let listed = experiment.scenarios().iter().take(LISTED_SCENARIOS);
    for scenario in listed.filter(|scenario| scenario.has_workflows() || scenario.has_network()) {
        let (instance, row) = (scenario.instance(0), |words| (scenario.label().to_owned(), words));
        workflows.extend(describe_workflows(scenario, &instance).map(row));
        networks.extend(scenario.has_network().then(|| row(describe_network(&instance))));
    }
    for (title, rows) in [("Workflows", workflows), ("Network", networks)] {
        if !rows.is_empty() {
            plan += &format!("\n{title}\n{}", output::columns(&rows, "  "));
        }
    }
    if experiment.has_tune() && mode == Mode::Simulate {
        let tuning = Tuning::load(&args.file, None).map_err(Failure::input)?;
        plan += &format!("\nWith `formic tune`\n  {}\n", tuning.plan().replace('\n', "\n  "));
        warnings.extend(tuning.warning());
    }
    output::result(output::printable(&plan))?;
    output::remarks(experiment.notes(), &warnings);
    Ok(())
}

/// The size of the workflows in a scenario's first `instance`, if it has any.
fn describe_workflows(scenario: &Scenario, instance: &Instance) -> Option<String> {
    let (workload, graph) = (instance.workload(), instance.workload().graph()?);
    let data = match graph.edges().map(|(_, edge)| edge.data_mb).sum() {
        0.0 => "no data".to_owned(),
        data_mb @ ..0.1 => format!("{data_mb:.1e} MB of data"),
        data_mb => format!("{data_mb:.1} MB of data"),
    };
    let (workflows, edges) =
        (counted(workload.workflow_count(), "workflow"), counted(graph.edge_count(), "edge"));
    let draw = if scenario.is_fixed() { "" } else { " in the first replication" };
    Some(format!("{workflows} with {edges} and {data}{draw}"))
}

fn describe_network(instance: &Instance) -> String {
    let platform = instance.platform();
    let kind = json!(platform.network());
    let links = match platform.zones().len() {
        0 if platform.has_root() => String::new(),
        0 => format!(
            ", with the platform's own routes over {}",
            counted(platform.topology().channels().len(), "link")
        ),
        zones => format!(", with {}", counted(zones, "zone")),
    };
    format!("{}{links}", kind.as_str().unwrap_or("the dispatcher's rule"))
}

/// A file that cannot be simulated is still good if it has a command for every task.
fn load(args: &Args) -> Result<(Experiment, Mode), Failure> {
    let load = |mode| {
        Experiment::load_with(&args.file, &LoadOptions { seed: None, mode }).map(|loaded| (loaded, mode))
    };
    load(Mode::Simulate)
        .or_else(|error| if error.is_only_for_exec() { load(Mode::Exec) } else { Err(error) })
        .map_err(Failure::input)
}
