//! `instances`, `metrics` and `breakdown`: how the runs are to be compared.

use formic_core::{Kind, registry};
use formic_engine::{Breakdown, Metric};
use formic_messages::{Node, Result, spelling};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::Scenario;
use super::sweep::Sweep;
use super::sweep::path::{comparable, targets};

/// The swept paths that are instances, unless the file names others.
const DEFAULT_INSTANCES: [&str; 2] = ["workload", "workload.path"];
const MAX_HEADLINE_METRICS: usize = 16;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Evaluation {
    /// The swept paths across which pipelines are ranked. By default `workload` and `workload.path`, where swept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instances: Option<Vec<String>>,
    /// The headline metrics, in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<String>>")]
    pub metrics: Option<Vec<Metric>>,
    /// What to divide the tasks by, for `groups.csv`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub breakdown: Option<Vec<Breakdown>>,
}

impl Evaluation {
    pub fn read(top: &Node, sweep: &Sweep, scenarios: &[Scenario]) -> Result<Self> {
        let instances = list(top, "instances", |node| instance(node, top, sweep))?;
        let metrics = list(top, "metrics", |node| metric(node, scenarios))?;
        if let Some(count) =
            metrics.as_ref().map(Vec::len).filter(|count| !(1..=MAX_HEADLINE_METRICS).contains(count))
        {
            let error =
                top.error(format!("`metrics` must name from 1 to {MAX_HEADLINE_METRICS}, but names {count}"));
            return Err(error
                .remedy("name those that lead the tables; summary.csv has all")
                .under("metrics"));
        }
        let breakdown = list(top, "breakdown", |node| {
            let name = node.word(&Breakdown::ALL.map(Breakdown::name))?;
            Ok(Breakdown::ALL.into_iter().find(|by| by.name() == name).expect("the word is one of them"))
        })?;
        Ok(Self { instances, metrics, breakdown })
    }

    /// Whether a swept path is one of the instances of a [resolved](super::Experiment::resolved) experiment.
    pub fn is_instance(experiment: &Value, path: &str) -> bool {
        let is_default = || DEFAULT_INSTANCES.iter().any(|default| path.eq_ignore_ascii_case(default));
        let named = experiment["instances"].as_array();
        named.map_or_else(is_default, |instances| instances.iter().any(|instance| instance == path))
    }
}

/// A list without repeats, or one item alone.
fn list<T: Clone + Eq + std::hash::Hash>(
    top: &Node,
    key: &'static str,
    read: impl Fn(&Node) -> Result<T>,
) -> Result<Option<Vec<T>>> {
    top.optional(key, |node| {
        let items = if node.value.is_string() { vec![read(node)?] } else { node.list(&read)? };
        Ok(items.into_iter().unique().collect())
    })
}

/// The swept path that `node` names, as `sweep` spells it.
fn instance(node: &Node, top: &Node, sweep: &Sweep) -> Result<String> {
    let path = node.text()?;
    let places = |targets: &[Vec<String>]| Vec::from_iter(targets.iter().map(|steps| comparable(steps)));
    let wanted = targets(&path, top.value).map(|targets| places(&targets)).unwrap_or_default();
    let axis = sweep.axes.iter().find(|axis| places(&axis.targets) == wanted).ok_or_else(|| {
        node.error(format!("`{path}` is not swept, so it makes no instances")).remedy(match sweep.axes[..] {
            [] => "add it to `sweep`, with its values".to_owned(),
            _ => spelling::advice(&path, sweep.axes.iter().map(|axis| axis.path.as_str())),
        })
    })?;
    Ok(axis.path.clone())
}

/// One of formic's metrics or, if a pipeline has a user's component, any name that it could set.
pub fn metric(node: &Node, scenarios: &[Scenario]) -> Result<Metric> {
    let name = node.text()?.to_ascii_lowercase();
    let has_own_component = || {
        let own = registry::catalogue().unwrap_or_default().into_iter().filter(|entry| !entry.is_shipped());
        let pipelines = scenarios.iter().flat_map(|scenario| scenario.pipelines.values());
        own.map(|entry| (entry.kind, entry.name)).any(|(kind, name): (Kind, &str)| {
            pipelines.clone().any(|pipeline| pipeline.name_of(kind) == name)
        })
    };
    if Metric::from_name(&name).is_some() || (Metric::check_own_name(&name).is_ok() && has_own_component()) {
        return Ok(Metric::named(&name));
    }
    Err(node
        .error(format!("unknown metric `{name}`"))
        .remedy(spelling::advice(&name, Metric::ALL.map(Metric::name))))
}
