//! The file as it was written, from which each scenario's values are read.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use formic_engine::Scheduler;
use formic_inputs::{NetworkSpec, PlatformSource, ResourcesSpec, WorkloadSource, WorkloadSpec};
use formic_messages::{InputError, Node, Result};
use serde_json::{Value, json};

use super::error::explain;
use super::pipelines::{self, DEFAULT_PIPELINE};
use super::sweep::{Axis, Sweep};
use super::{LoadOptions, keys, settings};

/// The file's top-level map and its sweep, with what it is loaded for.
pub struct File {
    pub top: Value,
    pub sweep: Sweep,
    /// Where its paths start.
    pub folder: PathBuf,
    pub options: LoadOptions,
}

impl File {
    pub fn read(content: Value, folder: &Path, options: LoadOptions) -> Result<Self> {
        let mut top = settings::top_level(content)?;
        if top.get("pipelines").is_none() {
            top["pipelines"] = json!({DEFAULT_PIPELINE: {}});
        }
        pipelines::by_name(&Node::section("pipelines", &top["pipelines"]))?;
        let folder = folder.join(Node::top(&top).optional("input_folder", Node::text)?.unwrap_or_default());
        let sweep = Sweep::read(&top, &folder)?;
        if let Some(axis) = sweep.axes.iter().find(|axis| axis.section() == "seed" && options.seed.is_some())
        {
            let error = InputError::new("`--seed` would replace every seed of this sweep");
            return Err(axis.place(error).remedy("leave out `--seed`, or this path"));
        }
        Ok(Self { top, sweep, folder, options })
    }

    /// The same experiment, for a file of any name, without `input_folder`, `tune` and patterns.
    pub fn standalone(&self, name: &str) -> Value {
        let mut top = json!({"name": name});
        for key in keys::of(&self.top).filter(|key| !["name", "input_folder", "tune"].contains(key)) {
            top[key] = if key == "sweep" { self.sweep.to_value() } else { self.top[key].clone() };
        }
        if let Some(seed) = self.options.seed {
            top["seed"] = seed.into();
        }
        top
    }

    /// Whether `axis` sweeps a key of `scheduler` that every pipeline gives itself.
    pub fn is_overridden_everywhere(&self, axis: &Axis) -> bool {
        let steps: Vec<_> = axis.path.split('.').map(str::to_owned).collect();
        let pipelines = &self.top["pipelines"];
        axis.section() == "scheduler"
            && steps.len() == 2
            && keys::of(pipelines).all(|name| keys::follow(&pipelines[name], &steps).is_some())
    }

    /// Hands `read` the map of these top-level keys, with their values in one scenario.
    pub fn with_keys<T>(
        &self,
        keys: &[&str],
        scenario: usize,
        read: impl FnOnce(&mut Value) -> Result<T>,
    ) -> Result<T> {
        let mut written = self.sweep.apply(&self.top, keys, scenario)?;
        read(&mut written).map_err(|error| explain(error, &written))
    }

    /// The `scheduler` that a scenario's pipelines inherit.
    pub fn scheduler(&self, scenario: usize) -> Result<Scheduler> {
        self.with_keys(&["scheduler"], scenario, |written| {
            pipelines::scheduler(&Node::top(written), pipelines::default_scheduler(self.options.mode))
        })
    }

    /// A scenario's workload, and its spec with every default filled in.
    pub fn workload(&self, scenario: usize) -> Result<(WorkloadSource, Rc<Value>)> {
        self.with_keys(&["workload"], scenario, |written| {
            keys::lowercase_all(written)?;
            let spec = WorkloadSpec::from_value(written.get("workload").ok_or_else(|| {
                let remedy = "add one, such as `workload: {type: synthetic, count: 100, work_mi: 5000}`";
                InputError::new("the file has no `workload`").remedy(remedy).under("workload")
            })?)?;
            Ok((spec.load(&self.folder)?, json!(spec).into()))
        })
    }

    /// Likewise its resources, if it has any.
    pub fn resources(&self, scenario: usize) -> Result<(Option<PlatformSource>, Rc<Value>)> {
        self.with_keys(&["resources"], scenario, |written| {
            keys::lowercase_all(written)?;
            let spec = written.get("resources").map(ResourcesSpec::from_value).transpose()?;
            Ok((spec.as_ref().map(|spec| spec.load(&self.folder)).transpose()?, json!(spec).into()))
        })
    }

    /// Likewise its network. One that says nothing is filled in as null.
    pub fn network(&self, scenario: usize) -> Result<(Rc<NetworkSpec>, Rc<Value>)> {
        self.with_keys(&["network"], scenario, |written| {
            keys::lowercase_all(written)?;
            let spec = NetworkSpec::from_value(&written["network"])?;
            let filled = json!((!spec.is_empty()).then_some(&spec));
            Ok((spec.into(), filled.into()))
        })
    }
}
