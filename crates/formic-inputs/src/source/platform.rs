//! A loaded platform.

use std::sync::{Arc, LazyLock};

use formic_core::Seed;
use formic_core::model::{Platform, Topology};
use formic_messages::Result;

use crate::dimensions::Stated;
use crate::generate::PlatformGenerator;
use crate::letter_case::NameList;
use crate::text::Provenance;

#[derive(Debug)]
pub(crate) enum Resources {
    Fixed(Arc<Platform>),
    Drawn(PlatformGenerator),
}

/// What the entries of `resources` make.
#[derive(Debug)]
pub(crate) struct LoadedResources {
    pub resources: Resources,
    /// Their classes, keys and zones.
    pub names: Vec<NameList>,
    pub stated: Stated,
    pub provenance: Provenance,
    /// Those of a SimGrid platform, if they were asked for.
    pub routes: Option<Arc<dyn Topology>>,
    /// With a SimGrid platform among them.
    pub other_readings: Option<OtherReadings>,
}

/// What a SimGrid platform is to some experiments.
#[derive(Debug)]
pub(crate) struct OtherReadings {
    /// To one with Batsim's workload.
    pub for_batsim: LazyPlatform,
    /// To one with a `network.type`.
    pub with_routes: LazyPlatform,
}

/// A platform that is loaded when it is first needed.
pub(crate) type LazyPlatform =
    LazyLock<Result<PlatformSource>, Box<dyn FnOnce() -> Result<PlatformSource> + Send>>;

/// A loaded platform. Clones share it.
#[derive(Clone, Debug)]
pub struct PlatformSource(pub(crate) Arc<LoadedResources>);

impl PlatformSource {
    /// The number of resources, which is the same in every replication.
    pub fn resource_count(&self) -> usize {
        match &self.0.resources {
            Resources::Fixed(platform) => platform.resources().len(),
            Resources::Drawn(generator) => generator.count,
        }
    }

    /// Whether every replication gets the same resources. Their faults are drawn later, by the engine.
    pub(crate) fn is_fixed(&self) -> bool {
        matches!(self.0.resources, Resources::Fixed(_))
    }

    /// The resources of one replication.
    pub(crate) fn platform(&self, seed: Seed) -> Arc<Platform> {
        match &self.0.resources {
            Resources::Fixed(platform) => platform.clone(),
            Resources::Drawn(generator) => generator.draw(seed).expect("ids were checked at load").into(),
        }
    }
}
