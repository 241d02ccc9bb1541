//! The top level of the file.

use formic_core::param::{Count, NonNegative};
use formic_engine::LowerBound;
use formic_messages::{InputError, Node, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{keys, pipelines};

/// The top-level keys that hold single values.
pub const SETTINGS: [&str; 5] = ["name", "seed", "replications", "warmup_s", "lower_bound"];
/// The top-level keys that hold maps or lists.
pub const SECTIONS: [&str; 6] = ["resources", "network", "workload", "scheduler", "pipelines", "sweep"];
/// The top-level keys that are about all scenarios together.
pub const OVERALL: [&str; 5] = ["instances", "metrics", "breakdown", "tune", "input_folder"];
/// Top-level keys that start with this are ignored: a place to define anchors.
pub const IGNORED_PREFIX: &str = "x-";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// Names the result folder and the report. By default, the file's name without its extension.
    pub name: Option<String>,
    /// Every random draw follows from this number and the replication.
    pub seed: u64,
    /// How many times each pipeline runs each scenario, with fresh random draws. By default 1, or one for
    /// each window of a log.
    pub replications: Count,
    /// Tasks submitted before this time are left out of the wait, flow and slowdown figures.
    pub warmup_s: NonNegative,
    /// How `lower_bound_s` is computed. By default `lp` for a matrix of run times, and otherwise `simple`.
    pub lower_bound: LowerBound,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            name: None,
            seed: 1,
            replications: Count::new(1),
            warmup_s: NonNegative::default(),
            lower_bound: LowerBound::default(),
        }
    }
}

impl Settings {
    pub fn read(written: &mut Value) -> Result<Self> {
        if let Some(Value::String(bound)) = written.get_mut("lower_bound") {
            bound.make_ascii_lowercase();
        }
        let settings: Self = Node::top(written).parse()?;
        Ok(Self { name: settings.name.filter(|name| !name.trim().is_empty()), ..settings })
    }
}

/// The file's top-level map, with its keys checked and in lower case.
pub fn top_level(mut content: Value) -> Result<Value> {
    if content.is_null() {
        return Err(
            InputError::new("the file is empty").remedy("`formic init` writes an example to start from")
        );
    }
    Node::top(&content).entries("workload: {type: csv, path: tasks.csv}")?;
    keys::respell(&mut content, str::to_ascii_lowercase)?;
    if let Value::Object(entries) = &mut content {
        entries.retain(|key, _| !key.starts_with(IGNORED_PREFIX));
    }
    Node::top(&content)
        .allow_keys(&[&SETTINGS[..], &SECTIONS, &OVERALL].concat())
        .map_err(pipelines::misplaced)?;
    Ok(content)
}
