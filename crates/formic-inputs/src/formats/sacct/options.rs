//! The keys that only a workload of the type `sacct` has.

use formic_messages::{Node, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::clock::Clock;
use super::priority::PrioritySpec;
use crate::formats::log::ClassSource;

/// What an export cannot say for itself, and what to make of its columns.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub(crate) struct ExportOptions {
    /// The names given to `--format`, in order, for an export without a header.
    #[schemars(length(min = 1))]
    pub(super) columns: Option<Vec<String>>,
    /// The time zone in which `sacct` ran, such as `Europe/Berlin`, for times that state no offset.
    pub(super) timezone: Option<String>,
    /// `partition` makes a job's partition its class.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) class: Option<ClassSource>,
    /// The priority of a job by its QOS, as in `{qos: {high: 10}}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) priority: Option<PrioritySpec>,
}

impl ExportOptions {
    pub const KEYS: &[&str] = &["columns", "timezone", "class", "priority"];

    pub fn read(node: &Node) -> Result<Self> {
        let timezone = |node: &Node| {
            let name = node.text()?;
            Clock::new(Some(&name)).map_err(|error| node.place(error))?;
            Ok(name)
        };
        Ok(Self {
            columns: node.optional("columns", |node| node.filled_list(Node::text))?,
            timezone: node.optional("timezone", timezone)?,
            class: ClassSource::read(node)?,
            priority: node.optional("priority", PrioritySpec::read)?,
        })
    }
}
