//! What a dispatcher declares.

use std::collections::HashSet;

use formic::core::{self, Features};
use pyo3::prelude::*;

macro_rules! features {
    ($($(#[doc = $doc:literal])+ $name:ident,)+) => {
        /// Something that a dispatcher may or may not model. Its `features` are a set of these.
        #[pyclass(frozen, eq, hash, from_py_object, module = "formic")]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Feature {
            $($(#[doc = $doc])+ $name,)+
        }

        const ALL: &[(Feature, core::Feature)] = &[$((Feature::$name, core::Feature::$name)),+];
    };
}

features! {
    /// Tasks with input to transfer.
    Input,
    /// Tasks of several cores.
    MultiCore,
    /// Tasks that need disk.
    Disk,
    /// Resources that go down or leave.
    Outages,
    /// An assignment changes the forecasts of its own resource only.
    IndependentForecasts,
    /// Every start is reported.
    Starts,
    /// Tasks with `memory_mb`, `gpus`, `nodes` or `exclusive`, and nodes that sleep.
    Nodes,
    /// Edges that carry data, zones, routes and the `ideal` network.
    Network,
    /// The order of a planner.
    Order,
    /// The `max-min` network.
    MaxMin,
}

impl Feature {
    pub fn set_of(features: Features) -> HashSet<Self> {
        ALL.iter().filter(|(_, feature)| features.has(*feature)).map(|(own, _)| *own).collect()
    }

    pub fn read_all(set: &Bound<PyAny>) -> PyResult<Features> {
        let given =
            set.try_iter()?.map(|feature| Ok(feature?.extract()?)).collect::<PyResult<Vec<Self>>>()?;
        let include = |all: Features, &(own, feature): &(Self, _)| match given.contains(&own) {
            true => all.with(feature),
            false => all.without(feature),
        };
        Ok(ALL.iter().fold(Features::default(), include))
    }
}

#[pymethods]
impl Feature {
    /// Those of a dispatcher that declares none.
    #[staticmethod]
    fn defaults() -> HashSet<Self> {
        Self::set_of(Features::default())
    }
}

/// How a dispatcher picks among the nodes that have room.
#[pyclass(frozen, eq, hash, from_py_object, module = "formic")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PlacementRule {
    /// The lowest numbers, awake nodes before sleeping ones.
    First,
    /// The fullest.
    Tightest,
    /// The emptiest.
    Emptiest,
}

impl From<PlacementRule> for core::PlacementRule {
    fn from(rule: PlacementRule) -> Self {
        match rule {
            PlacementRule::First => Self::First,
            PlacementRule::Tightest => Self::Tightest,
            PlacementRule::Emptiest => Self::Emptiest,
        }
    }
}
