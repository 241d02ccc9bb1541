//! `formic._native`: what the Python package needs of the Rust crates.
//!
//! The doc comments of what is exported become Python's docstrings and the text of the type stubs.

use pyo3::prelude::*;

mod api;
mod call;
mod component;
mod errors;
mod experiment;
mod gym;
mod host;
mod kit;
mod results;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The compiled part of formic. The package `formic` exports what is meant for users.
#[pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::api::{
        Answer, Arrival, Backlog, Booking, Candidates, Context, Demand, Edge, Energy, Event, Feature,
        Forecast, Found, Load, Network, Outcome, Placement, PlacementRule, Plan, Profile, Reason, Resource,
        Rng, Room, Round, Running, Schedule, Site, Slot, Task, Timeline, Traffic, Transfer, View,
    };
    #[pymodule_export]
    use crate::component::{describe_values, load_component};
    #[pymodule_export]
    use crate::experiment::{run, trace_run, tune};
    #[pymodule_export]
    use crate::gym::{Episode, Rows, columns};
    #[pymodule_export]
    use crate::host::{install, main, work};
    #[pymodule_export]
    use crate::kit::{check, trace_sample};
    #[pymodule_export]
    use crate::results::{Results, load, merge};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MAX_THREADS: u64 = formic::RunOptions::MAX_THREADS;
}
