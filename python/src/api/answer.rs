//! What a discovery returns.

use formic::core::{self, ResourceId};
use pyo3::prelude::*;

use super::{Candidates, Resource, attributes};

/// What a lookup found, where that is no list of resources.
#[pyclass(frozen, module = "formic")]
pub struct Found(Finding);

/// `core::Found`, in a form that can go from thread to thread.
#[derive(Clone)]
enum Finding {
    Nothing,
    Missed,
    Unavailable(f64),
    These(Vec<ResourceId>),
    Everything,
}

#[pymethods]
impl Found {
    /// Every match that is up.
    #[classattr]
    #[pyo3(name = "Everything")]
    fn everything() -> Self {
        Self(Finding::Everything)
    }

    /// None. If a match is up, the lookup has failed. It is repeated, but not for ever.
    #[classattr]
    #[pyo3(name = "Nothing")]
    fn nothing() -> Self {
        Self(Finding::Nothing)
    }

    /// None, by chance: some repeat will reach a match.
    #[classattr]
    #[pyo3(name = "Missed")]
    fn missed() -> Self {
        Self(Finding::Missed)
    }

    /// None, because the directory is down or out of date until `until_s`.
    #[staticmethod]
    #[pyo3(name = "Unavailable")]
    fn unavailable(until_s: f64) -> Self {
        Self(Finding::Unavailable(until_s))
    }
}

/// What one lookup found, and what it cost. `found` is any resources that match the task, or a `Found`.
#[pyclass(frozen, module = "formic")]
pub struct Answer {
    found: Finding,
    hops: u32,
    messages: u64,
    delay_s: f64,
}

impl Answer {
    pub fn to_core(&self) -> core::Answer {
        let found = match &self.found {
            Finding::Nothing => core::Found::Nothing,
            Finding::Missed => core::Found::Missed,
            &Finding::Unavailable(until_s) => core::Found::Unavailable { until_s },
            Finding::These(resources) => core::Found::These(resources.iter().copied().collect()),
            Finding::Everything => core::Found::Everything,
        };
        core::Answer { found, hops: self.hops, messages: self.messages, delay_s: self.delay_s }
    }
}

attributes! {
    Answer, answer {
        /// The hops from the node where the lookup entered to the node that answered.
        hops: u32 = answer.hops,
        /// The messages sent, request and replies included.
        messages: u64 = answer.messages,
        /// The seconds until the answer returns and the task enters the queue.
        delay_s: f64 = answer.delay_s,
    }

    #[new]
    #[pyo3(signature = (found: "Found | collections.abc.Iterable[Resource]", hops = 0, messages = 0, delay_s = 0.0))]
    fn new(found: &Bound<PyAny>, hops: u32, messages: u64, delay_s: f64) -> PyResult<Self> {
        let found = if let Ok(found) = found.cast::<Found>() {
            found.get().0.clone()
        } else if let Ok(candidates) = found.cast::<Candidates>() {
            Finding::These(candidates.get().ids.clone())
        } else {
            let ids = found.try_iter()?.map(|resource| Ok(resource?.cast::<Resource>()?.get().id));
            Finding::These(ids.collect::<PyResult<_>>()?)
        };
        Ok(Self { found, hops, messages, delay_s })
    }
}

/// A discovery's costs over a whole run.
#[pyclass(frozen, module = "formic")]
pub struct Traffic(pub core::Traffic);

attributes! {
    Traffic, traffic {
        /// The messages spent on keeping the directory.
        upkeep_messages: u64 = traffic.0.upkeep_messages,
        /// The number of lookups that touched the most touched node, if the discovery has nodes.
        busiest_node_lookups: Option<u64> = traffic.0.busiest_node_lookups,
    }

    #[new]
    #[pyo3(signature = (upkeep_messages = 0, busiest_node_lookups = None))]
    fn new(upkeep_messages: u64, busiest_node_lookups: Option<u64>) -> Self {
        Self(core::Traffic { upkeep_messages, busiest_node_lookups })
    }
}
