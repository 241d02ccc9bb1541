//! The `network` of an experiment file.

use formic_core::model::rules::{AMOUNT, RATE};
use formic_core::model::{NetworkType, Platform, ZoneError, ZoneSpec};
use formic_messages::{InputError, Node, Result, quoted, spelling};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::fields::{Domain, Holds};
use crate::generate::{Scalar, read_label};
use crate::letter_case::NameList;

/// How fast transfers go, and the links that resources share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NetworkSpec {
    /// Without it, the dispatcher has its own rule for the link of the receiving resource.
    #[serde(rename = "type")]
    pub(crate) kind: Option<NetworkType>,
    /// Groups of resources behind one link, such as racks or sites. A resource names its own in `zone`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Option<Vec<Zone>>")]
    zones: Vec<Zone>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Zone {
    /// A unique name.
    #[schemars(with = "Scalar")]
    id: String,
    /// The speed of the zone's uplink, in each direction; by default unlimited.
    bandwidth_mbps: Option<f64>,
    /// The time that the uplink adds to each transfer; by default none.
    #[schemars(with = "Option<f64>")]
    latency_s: f64,
    /// The zone around this one; by default the root.
    #[schemars(with = "Option<Scalar>")]
    zone: Option<String>,
}

impl Zone {
    fn read(node: &Node) -> Result<Self> {
        node.allow_keys(&["id", "bandwidth_mbps", "latency_s", "zone"])?;
        let name = |node: &Node| read_label(node, Holds::Name(None));
        Ok(Self {
            id: name(&node.required("id", "each zone a name")?)?,
            bandwidth_mbps: node.optional("bandwidth_mbps", |node| Domain::real(RATE).read(node))?,
            latency_s: node.optional("latency_s", |node| Domain::real(AMOUNT).read(node))?.unwrap_or(0.0),
            zone: node.optional("zone", name)?,
        })
    }
}

impl NetworkSpec {
    /// Checks the value of an experiment's `network` key.
    pub fn from_value(value: &Value) -> Result<Self> {
        let node = Node::section("network", value);
        if node.entries("network: {type: max-min}")?.is_empty() {
            return Ok(Self::default());
        }
        node.allow_keys(&["type", "zones"])?;
        let kind =
            node.optional("type", |kind| kind.with(&kind.word(&["ideal", "max-min"])?.into()).parse())?;
        let spec =
            Self { kind, zones: node.optional("zones", |zones| zones.list(Zone::read))?.unwrap_or_default() };
        spec.check_tree()?;
        Ok(spec)
    }

    /// Whether it says nothing, as if the file had no `network`.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn has_zones(&self) -> bool {
        !self.zones.is_empty()
    }

    fn ids(&self) -> impl Iterator<Item = &str> {
        self.zones.iter().map(|zone| zone.id.as_str())
    }

    fn check_tree(&self) -> Result<()> {
        let place = |index: usize, field| InputError::at(&["network", "zones", &index.to_string(), field]);
        let ids = FxHashSet::from_iter(self.ids());
        for (index, zone) in self.zones.iter().enumerate() {
            if let Some(parent) = zone.zone.as_deref().filter(|parent| !ids.contains(parent)) {
                return Err(self.unknown(parent, place(index, "zone")));
            }
        }
        let no_resources = Platform::new(Vec::new()).expect("there are no ids");
        no_resources.with_zones(self.zone_specs()).map(drop).map_err(|error| {
            let (ZoneError::Zone(index, error) | ZoneError::Resource(index, error)) = error;
            let found = place(index, error.field).because(&error);
            match error.field {
                "zone" => found.remedy("leave `zone` out of the outermost zone, which then lies in the root"),
                _ => found,
            }
        })
    }

    /// Refuses resources that can be in a zone which is not declared.
    pub(crate) fn check_resources(&self, names: &[NameList]) -> Result<()> {
        let ids = FxHashSet::from_iter(self.ids());
        for list in names.iter().filter(|list| list.field == "zone") {
            if let Some(index) = list.names.iter().position(|name| !ids.contains(name.as_str())) {
                return Err(self.unknown(&list.names[index], list.place_of(index)));
            }
        }
        Ok(())
    }

    fn unknown(&self, name: &str, place: InputError) -> InputError {
        let remedy = match spelling::nearest(name, self.ids()) {
            Some(id) => format!("did you mean {}?", quoted(id)),
            None if self.has_zones() => "add it there, or leave `zone` out".to_owned(),
            None => "declare it, as in `network: {zones: [{id: NAME, bandwidth_mbps: 1000}]}`".to_owned(),
        };
        place.because(format!("there is no zone {} in `network.zones`", quoted(name))).remedy(remedy)
    }

    fn zone_specs(&self) -> Vec<ZoneSpec> {
        let spec =
            |Zone { id, bandwidth_mbps, latency_s, zone }| ZoneSpec { id, bandwidth_mbps, latency_s, zone };
        self.zones.iter().cloned().map(spec).collect()
    }

    /// Puts a platform whose [resources were checked](Self::check_resources) on this network.
    pub(crate) fn apply(&self, platform: Platform) -> Platform {
        platform
            .with_network(self.kind)
            .with_zones(self.zone_specs())
            .expect("the zones were checked at load")
    }
}
