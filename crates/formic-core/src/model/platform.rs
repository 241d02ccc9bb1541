//! All resources of a run as users declare them, with the network between them.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::zones::ZoneTree;
use super::{DuplicateId, ResourceSpec, Topology, ZoneError, ZoneSpec};

/// How fast transfers go. Without one, the dispatcher has its own rule for the receiving link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NetworkType {
    /// Each has the least bandwidth on its route, whatever else is under way.
    Ideal,
    /// Each has its max-min fair share of all the links that it crosses.
    MaxMin,
}

/// The resources of a grid, in order, each with an id of its own.
#[derive(Clone, Debug)]
pub struct Platform {
    resources: Vec<ResourceSpec>,
    network: Option<NetworkType>,
    zones: Vec<ZoneSpec>,
    /// Without zones or routes of its own, it is made only if it is asked for.
    topology: OnceLock<Arc<dyn Topology>>,
    has_root: bool,
}

/// Routes of its own are not compared.
impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        (&self.resources, self.network, &self.zones, self.has_root)
            == (&other.resources, other.network, &other.zones, other.has_root)
    }
}

impl Platform {
    /// Gathers resources, and names each that has no id by its position.
    ///
    /// # Panics
    /// If a resource fails [`ResourceSpec::check`], which a reader calls where it knows the line.
    pub fn new(mut resources: Vec<ResourceSpec>) -> Result<Self, DuplicateId> {
        let mut rows = FxHashMap::with_capacity_and_hasher(resources.len(), Default::default());
        for (row, resource) in resources.iter_mut().enumerate() {
            if let Err(error) = resource.check() {
                panic!("resource {row}: {error}");
            }
            let id = resource.id.get_or_insert_with(|| row.to_string()).as_str();
            if let Some(first_row) = rows.insert(id, row) {
                return Err(DuplicateId { id: id.to_owned(), first_row, second_row: row });
            }
        }
        Ok(Self { resources, network: None, zones: Vec::new(), topology: OnceLock::new(), has_root: true })
    }

    /// The same resources on this `network`.
    #[must_use]
    pub fn with_network(self, network: Option<NetworkType>) -> Self {
        Self { network, ..self }
    }

    /// The same resources in these `zones`, among which must be every zone that a resource names.
    pub fn with_zones(self, zones: Vec<ZoneSpec>) -> Result<Self, ZoneError> {
        if zones.is_empty() && self.resources.iter().all(|resource| resource.zone.is_none()) {
            return Ok(self);
        }
        let tree: Arc<dyn Topology> = Arc::new(ZoneTree::new(&self.resources, &zones)?);
        Ok(Self { zones, topology: tree.into(), has_root: true, ..self })
    }

    /// The same resources with links and routes between them that have no root, as in a SimGrid platform. Input
    /// then crosses a resource's own link by the dispatcher's rule, whatever the [`network`](Self::network).
    #[must_use]
    pub fn with_routes(self, routes: Arc<dyn Topology>) -> Self {
        Self { zones: Vec::new(), topology: routes.into(), has_root: false, ..self }
    }

    /// The zones, if it has any.
    pub fn zones(&self) -> &[ZoneSpec] {
        &self.zones
    }

    /// Whether input comes from a root, over the channels of the [`topology`](Self::topology).
    #[inline]
    pub fn has_root(&self) -> bool {
        self.has_root
    }

    /// Whether a route can be anything else than the links of its two resources.
    #[inline]
    pub fn has_routes(&self) -> bool {
        !self.has_root || !self.zones.is_empty()
    }

    /// Its channels, and the routes over them.
    ///
    /// # Panics
    /// If a resource names a zone, and [`with_zones`](Self::with_zones) has not been called.
    pub fn topology(&self) -> &Arc<dyn Topology> {
        let star = || ZoneTree::new(&self.resources, &[]).unwrap_or_else(|error| panic!("{error}"));
        self.topology.get_or_init(|| Arc::new(star()))
    }

    /// How fast transfers go, if that is not left to the dispatcher.
    pub fn network(&self) -> Option<NetworkType> {
        self.network
    }

    /// The resources. Every one has its `id` filled in.
    #[inline]
    pub fn resources(&self) -> &[ResourceSpec] {
        &self.resources
    }
}
