//! `network`: how fast transfers go.

use formic_core::model::NetworkType;
use formic_messages::{Node, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::keys;

/// How fast transfers go.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Network {
    /// Without it, the dispatcher has its own rule for the link of the receiving resource.
    #[serde(rename = "type")]
    #[schemars(with = "Option<NetworkType>")]
    pub kind: NetworkType,
}

impl Network {
    /// Reads the `network` of a top-level map. One that says nothing is none.
    pub fn read(written: &mut Value) -> Result<Option<Self>> {
        let Some(node) = Node::top(written).get("network") else { return Ok(None) };
        let own = keys::lowercased(&node, "network: {type: ideal}")?;
        let node = node.with(&own);
        if let Some(zones) = node.get("zones") {
            let error = zones.error("this release has no `zones`");
            return Err(
                error.remedy("remove them, and give each resource its `bandwidth_mbps` and `latency_s`")
            );
        }
        node.allow_keys(&["type"])?;
        node.optional("type", |kind| {
            if kind.text()?.eq_ignore_ascii_case("max-min") {
                let error = kind.error("this release has no `max-min` network");
                return Err(error.remedy("use `ideal`, or leave `network` out for the dispatcher's own rule"));
            }
            kind.word(&["ideal"]).map(|_| Self { kind: NetworkType::Ideal })
        })
    }
}
