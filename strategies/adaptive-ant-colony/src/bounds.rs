//! A lower bound on the cost of each offer, in flat arrays that vectorize.
//!
//! The bound leaves out overruns, held tasks and the toll on links. Few resources have a bound below the best cost,
//! and only their offers need working out.

use formic_core::collections::{later, position_of_lowest};
use formic_core::prelude::*;

use crate::request::Request;

pub(crate) struct LowerBounds {
    s_per_mi: PerResource<f64>,
    s_per_mb: PerResource<f64>,
    latency_s: PerResource<f64>,
    handicap: PerResource<f64>,
    core_free_s: PerResource<f64>,
    link_free_s: PerResource<f64>,
    measured: Vec<f64>,
}

impl LowerBounds {
    pub fn new(grid: &Grid) -> Self {
        let zeros = PerResource::new(grid, |_| 0.0);
        Self {
            s_per_mi: PerResource::new(grid, |resource| 1.0 / grid.resource(resource).mips),
            s_per_mb: PerResource::new(grid, |resource| grid.resource(resource).link().sending_time(1.0)),
            latency_s: PerResource::new(grid, |resource| grid.resource(resource).latency_s),
            handicap: zeros.clone(),
            core_free_s: zeros.clone(),
            link_free_s: zeros,
            measured: Vec::new(),
        }
    }

    #[inline]
    pub fn set(&mut self, resource: ResourceId, handicap: f64, core_free_s: f64, link_free_s: f64) {
        self.handicap[resource] = handicap;
        self.core_free_s[resource] = core_free_s;
        self.link_free_s[resource] = link_free_s;
    }

    /// Works out the bound of each candidate, and names the one with the lowest.
    pub fn measure(&mut self, request: &Request, candidates: &[ResourceId]) -> Option<ResourceId> {
        let span = candidates.first()?.index()..candidates.last()?.index() + 1;
        let (now_s, input_mb, len) = (request.now_s, request.fields.input_mb, span.len());
        let (work, s_per_work) =
            request.run_times.map_or((request.fields.estimate_mi, &*self.s_per_mi), |row| (1.0, row));
        let uses_link = f64::from(u8::from(input_mb > 0.0));
        // Data may take up a wait for cores, which then bears no toll.
        let cores_from_s = if request.fields.data_mb > 0.0 { f64::INFINITY } else { now_s };
        // Slices of one known length spare the loop its bounds checks.
        let (s_per_work, s_per_mb) =
            (&s_per_work[span.start..][..len], &(*self.s_per_mb)[span.start..][..len]);
        let (latency_s, handicap) =
            (&(*self.latency_s)[span.start..][..len], &(*self.handicap)[span.start..][..len]);
        let core_free_s = &(*self.core_free_s)[span.start..][..len];
        let link_free_s = &(*self.link_free_s)[span.start..][..len];
        let bound = |at: usize| {
            let transfer_s = uses_link * latency_s[at] + input_mb * s_per_mb[at];
            let wait_s = later(
                uses_link * later(link_free_s[at] - now_s, 0.0),
                core_free_s[at] - cores_from_s - transfer_s,
            );
            transfer_s + request.with_toll(wait_s) + work * s_per_work[at] * handicap[at]
        };

        self.measured.resize(candidates.len(), 0.0);
        if len == candidates.len() {
            for (at, bound_s) in (0..len).zip(&mut self.measured[..len]) {
                *bound_s = bound(at);
            }
        } else {
            for (resource, bound_s) in candidates.iter().zip(&mut self.measured) {
                *bound_s = bound(resource.index() - span.start);
            }
        }
        position_of_lowest(&self.measured).map(|position| candidates[position])
    }

    /// The bounds of the last [`measure`](Self::measure), by candidate.
    #[inline]
    pub fn measured(&self) -> &[f64] {
        &self.measured
    }
}
