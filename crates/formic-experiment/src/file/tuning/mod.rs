//! `tune`: which parameters to search, and the pipelines that their values make.

mod held_out;
mod parameter;
mod tuned;

use std::path::Path;

use formic_engine::{Goal, Metric, Pipeline};
use formic_messages::{InputError, Node, Result};
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

pub use self::held_out::Draw;
use self::held_out::HeldOut;
pub use self::parameter::{Domain, Parameter};
use super::pipelines::Pipelines;
use super::sweep::Axis;
use super::sweep::path::{self, comparable, overlap};
use super::written::File;
use super::{Experiment, FileError, LoadOptions, evaluation, keys, resolve};

const EXAMPLE: &str = "tune: {metric: mean_flow_s, budget: 400, parameters: \
    {pipelines.NAME.allocation.alpha: {uniform: [0, 4]}}}";
const MIN_BUDGET: usize = 10;
const MAX_BUDGET: usize = 1_000_000;
const MAX_PARAMETERS: usize = 100;

/// A value for each parameter of a pipeline, or none for the pipeline as the file has it.
pub type Setting = Option<Vec<Value>>;

/// An experiment with its `tune`, read and checked.
pub struct Tuning {
    pub(crate) experiment: Experiment,
    file: File,
    pub(crate) metric: Metric,
    pub(crate) goal: Goal,
    /// The runs for each tuned pipeline.
    pub(crate) budget: usize,
    pub(crate) pipelines: Vec<TunedPipeline>,
    pub(crate) held_out: HeldOut,
}

/// A pipeline that has parameters.
pub struct TunedPipeline {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

impl Tuning {
    /// Loads a file that must have a `tune`. `seed` replaces the file's.
    pub fn load(path: impl AsRef<Path>, seed: Option<u64>) -> Result<Self, FileError> {
        let (experiment, file, document) =
            resolve::open(path.as_ref(), &LoadOptions { seed, ..Default::default() })?;
        Self::read(experiment, file).map_err(|error| document.error(error))
    }

    /// The same for the text of a file, whose paths are relative to `folder`.
    pub fn from_yaml(text: &str, folder: impl AsRef<Path>, seed: Option<u64>) -> Result<Self, FileError> {
        let (experiment, file, document) =
            resolve::read(text, folder.as_ref(), &LoadOptions { seed, ..Default::default() })?;
        Self::read(experiment, file).map_err(|error| document.error(error))
    }

    /// The experiment with its present settings.
    pub fn experiment(&self) -> &Experiment {
        &self.experiment
    }

    /// What will be tuned, and what is held out, in two lines.
    pub fn plan(&self) -> String {
        let goal = if self.goal == Goal::Minimize { "lowest" } else { "highest" };
        let (metric, names) = (self.metric.name(), self.pipelines.iter().map(|tuned| &tuned.name).join(", "));
        let each = if self.pipelines.len() > 1 { " each" } else { "" };
        let held_out = self.held_out.describe(&self.file.sweep);
        format!("Tuning {names} for the {goal} {metric}, in {} runs{each}.\n{held_out}", self.budget)
    }

    /// A warning if tuning meets tasks that the reported runs have.
    pub fn warning(&self) -> Option<String> {
        let warning = "tuning and the reported runs share tasks, so the winners may suit these alone; \
            sweep several files as instances, or cut a log into windows with `window_s` and no `resample`";
        self.held_out.shares_tasks.then(|| warning.to_owned())
    }

    /// The runs that tuning makes, over all tuned pipelines.
    pub(crate) fn trial_count(&self) -> usize {
        self.budget * self.pipelines.len()
    }

    /// The `tune` of the file.
    pub(crate) fn written(&self) -> &Value {
        &self.file.top["tune"]
    }

    fn read(experiment: Experiment, file: File) -> Result<Self> {
        let missing =
            || InputError::new("the file has no `tune`").remedy(format!("add one, such as `{EXAMPLE}`"));
        let written = keys::lowercased(&Node::top(&file.top).get("tune").ok_or_else(missing)?, EXAMPLE)?;
        let node = Node::section("tune", &written);
        node.allow_keys(&["metric", "goal", "budget", "parameters"])?;
        let metric =
            evaluation::metric(&node.required("metric", "the metric to improve")?, experiment.scenarios())?;
        let goal = node.optional("goal", |goal| {
            Ok(if goal.word(&["minimize", "maximize"])? == "minimize" {
                Goal::Minimize
            } else {
                Goal::Maximize
            })
        })?;
        let goal = goal.or(metric.goal()).ok_or_else(|| {
            let error =
                node.error(format!("formic cannot know which values of `{}` are better", metric.name()));
            error.remedy("add `goal: minimize` or `goal: maximize`")
        })?;
        let budget = node.required("budget", "the runs for each tuned pipeline")?;
        let runs = budget.number()?;
        if runs.fract() != 0.0 || !(MIN_BUDGET..=MAX_BUDGET).contains(&(runs as usize)) {
            return Err(budget.expected(&format!("a whole number from {MIN_BUDGET} to {MAX_BUDGET}")));
        }
        let held_out = HeldOut::new(&experiment, &file.sweep);
        let mut tuning =
            Self { experiment, file, metric, goal, budget: runs as usize, pipelines: Vec::new(), held_out };
        tuning.pipelines = tuning.read_parameters(&node.required("parameters", "the paths to tune")?)?;
        Ok(tuning)
    }

    fn read_parameters(&self, section: &Node) -> Result<Vec<TunedPipeline>> {
        let entries = section.entries("parameters: {pipelines.NAME.allocation.alpha: {uniform: [0, 4]}}")?;
        if !(1..=MAX_PARAMETERS).contains(&entries.len()) {
            return Err(section.error(format!("`parameters` must have from 1 to {MAX_PARAMETERS} paths")));
        }
        let mut by_pipeline: IndexMap<_, Vec<Parameter>> =
            self.experiment.pipeline_names().map(|name| (name, Vec::new())).collect();
        for (path, written) in entries {
            let node = section.entry(path, written);
            for steps in path::targets(path, &self.file.top).map_err(|error| node.place(error))? {
                self.check_place(&node, &steps)?;
                let others = &mut by_pipeline[steps[1].as_str()];
                if let Some(other) = others.iter().find(|other| overlap(&other.steps, &steps)) {
                    let error = node.error(format!("`{path}` sets a value that `{}` sets too", other.path));
                    return Err(error.remedy("keep one of the two"));
                }
                others.push(self.parameter(&node, steps)?);
            }
        }
        let tuned = by_pipeline.into_iter().filter(|(_, parameters)| !parameters.is_empty());
        Ok(tuned.map(|(name, parameters)| TunedPipeline { name: name.to_owned(), parameters }).collect())
    }

    fn check_place(&self, node: &Node, steps: &[String]) -> Result<()> {
        let (path, mut axes) = (node.name, self.file.sweep.axes.iter());
        // A pipeline inherits each key of the shared `scheduler` that it does not give itself.
        let is_inherited = keys::follow(&self.file.top, steps).is_none();
        let reaches = |swept: &Vec<String>| {
            overlap(swept, steps) || (is_inherited && comparable(swept) == comparable(&steps[2..]))
        };
        let sweeps = |axis: &&Axis| axis.targets.iter().any(reaches);
        if steps[0] != "pipelines" || steps.len() < 3 {
            let remedy = match steps[0].as_str() {
                "scheduler" => format!("write `pipelines.NAME.{path}`, with `*` as NAME for all pipelines"),
                _ => "start with `pipelines.NAME.`, and use `sweep` for the rest".to_owned(),
            };
            Err(node.error(format!("`{path}` is no part of a pipeline, and cannot be tuned")).remedy(remedy))
        } else if let Some(axis) = axes.find(sweeps) {
            let error = node.error(format!("`{path}` is tuned, and `{}` sweeps it", axis.path));
            Err(error.remedy("keep one of the two"))
        } else {
            Ok(())
        }
    }

    /// Reads a parameter's domain, and tries it on the pipeline, which also shows if it takes whole numbers only.
    fn parameter(&self, node: &Node, steps: Vec<String>) -> Result<Parameter> {
        let present = json!(self.experiment.scenarios()[0].pipelines()[&steps[1]]);
        let present = keys::follow(&present, &steps[2..]).cloned().unwrap_or_default();
        let mut domain = Domain::read(node)?;
        let attempt = |value: &Value| self.check(&steps[1], &[(&steps, value)]);
        for value in domain.extremes() {
            attempt(&value).map_err(|error| node.place(InputError { key: Vec::new(), ..error }))?;
        }
        if let Domain::Range { low, high, is_whole, .. } = &mut domain {
            *is_whole = low.fract() == 0.0 && high.fract() == 0.0 && attempt(&(*low + 0.5).into()).is_err();
        }
        Ok(Parameter { path: node.name.to_owned(), steps, domain, present })
    }

    /// Whether a setting makes a pipeline in every scenario. Values that are each allowed may not go together.
    pub(crate) fn allows(&self, tuned: &TunedPipeline, setting: &Setting) -> bool {
        self.check(&tuned.name, &tuned.changes(setting)).is_ok()
    }

    /// A tuned pipeline with a setting that is [allowed](Self::allows).
    pub(crate) fn pipeline(&self, tuned: &TunedPipeline, setting: &Setting, scenario: usize) -> Pipeline {
        self.build(&tuned.name, &tuned.changes(setting), scenario).expect("the setting was checked")
    }

    fn check(&self, name: &str, changes: &[Change]) -> Result<()> {
        let sweep = &self.file.sweep;
        let mut distinct = (0..sweep.scenario_count)
            .filter(|&index| sweep.first_alike(index, &["scheduler", "pipelines"]) == index);
        distinct.try_for_each(|scenario| self.build(name, changes, scenario).map(drop))
    }

    fn build(&self, name: &str, changes: &[Change], scenario: usize) -> Result<Pipeline> {
        let scheduler = self.file.scheduler(scenario)?;
        self.file.with_keys(&["pipelines"], scenario, |written| {
            let section = &mut written["pipelines"];
            *section = json!({name: section[name].take()});
            changes.iter().try_for_each(|&(steps, value)| path::set(section, steps, value.clone()))?;
            let node = Node::section("pipelines", section);
            Ok(Pipelines::default().read(&node, scheduler, self.file.options.mode)?[0].clone())
        })
    }
}

/// A place in the file, and its new value.
type Change<'a> = (&'a [String], &'a Value);

impl TunedPipeline {
    fn changes<'a>(&'a self, setting: &'a Setting) -> Vec<Change<'a>> {
        self.parameters.iter().map(|parameter| &parameter.steps[..]).zip(setting.iter().flatten()).collect()
    }

    /// The value that each parameter has under `setting`.
    pub fn values(&self, setting: &Setting) -> Vec<Value> {
        setting
            .clone()
            .unwrap_or_else(|| self.parameters.iter().map(|parameter| parameter.present.clone()).collect())
    }
}

pub(super) fn schema() -> Value {
    let range = json!({"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2});
    let domain = json!({
        "type": "object",
        "properties": {"uniform": range, "loguniform": range, "choice": {"type": "array", "minItems": 1}},
        "additionalProperties": false,
        "minProperties": 1,
        "maxProperties": 1,
    });
    json!({
        "description": "What `formic tune` searches. The other commands ignore it.",
        "type": "object",
        "properties": {
            "metric": {"description": "The metric to improve.", "type": "string"},
            "goal": {"description": "Needed for a component's own metric.", "enum": ["minimize", "maximize"]},
            "budget": {
                "description": "The runs for each tuned pipeline.",
                "type": "integer",
                "minimum": MIN_BUDGET,
                "maximum": MAX_BUDGET,
            },
            "parameters": {
                "description": "Dotted paths into pipelines, each with the values that it may take.",
                "type": "object",
                "additionalProperties": domain,
            },
        },
        "required": ["metric", "budget", "parameters"],
        "additionalProperties": false,
    })
}
