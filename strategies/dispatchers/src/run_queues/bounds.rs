//! Times that a task's forecasts cannot be before, from flat arrays that vectorize.
//!
//! For most tasks on most resources the bound is the forecast itself, so few forecasts need working out.

use std::ops::Range;

use formic_core::collections::later;
use formic_core::prelude::*;

/// A bound that is no longer exact is lowered by this much, which is more than rounding can move a forecast.
const MARGIN: f64 = 1.0 - 1e-9;
/// Candidates that are no further apart are measured in one go, with the resources between them.
const WIDEST_GAP: usize = 8;

/// Each array is by resource. Assignments and overruns can only put its times off, so they stay bounds.
#[derive(Default)]
pub(super) struct Bounds {
    /// When a core is next free, after all that is assigned and arrives by `link_free_s`.
    core_free_s: Vec<f64>,
    /// The same for a task that overtakes all those in transit.
    overtaking_s: Vec<f64>,
    /// Nothing waits for an ideal link, so there it may be the end of any transfer.
    link_free_s: Vec<f64>,
    latency_s: Vec<f64>,
    bandwidth_mbps: Vec<f64>,
    mips: Vec<f64>,
    /// For the rule by which links carry transfers.
    rule: Link,
    scratch: Vec<f64>,
}

impl Bounds {
    pub fn new(grid: &Grid) -> Self {
        let column =
            |field: fn(Resource) -> f64| grid.resources().map(|id| field(grid.resource(id))).collect();
        Self {
            core_free_s: column(|_| 0.0),
            overtaking_s: column(|_| 0.0),
            link_free_s: column(|_| 0.0),
            latency_s: column(|resource| resource.latency_s),
            bandwidth_mbps: column(|resource| resource.bandwidth_mbps),
            mips: column(|resource| resource.mips),
            rule: grid.resource(ResourceId::new(0)).link(),
            scratch: Vec::new(),
        }
    }

    #[inline]
    pub fn set(&mut self, resource: ResourceId, core_free_s: f64, link: &Link) {
        (self.core_free_s[resource.index()], self.link_free_s[resource.index()]) = (core_free_s, link.free_s);
    }

    #[inline]
    pub fn set_overtaking(&mut self, resource: ResourceId, core_free_s: f64, link: &Link) {
        self.overtaking_s[resource.index()] = core_free_s * MARGIN;
        if !link.is_ideal {
            self.link_free_s[resource.index()] = link.free_s;
        }
    }

    /// For an ideal link: a task that is ready no sooner than `arrival_s` gets no core before `core_free_s`.
    #[inline]
    pub fn set_behind(&mut self, resource: ResourceId, arrival_s: f64, core_free_s: f64) {
        self.core_free_s[resource.index()] = core_free_s * MARGIN;
        self.link_free_s[resource.index()] = arrival_s;
    }

    /// A task that ends early brings all that follows forward by at most as much.
    #[inline]
    pub fn bring_forward(&mut self, resource: ResourceId, seconds: f64) {
        for times_s in [&mut self.core_free_s, &mut self.overtaking_s] {
            times_s[resource.index()] = times_s[resource.index()] * MARGIN - seconds;
        }
    }

    pub fn clear(&mut self, resource: ResourceId) {
        for times_s in [&mut self.core_free_s, &mut self.overtaking_s, &mut self.link_free_s] {
            times_s[resource.index()] = 0.0;
        }
    }

    /// The bound of `moment` for a task that would be ready at `ready_s`, however many others it overtakes.
    pub fn after(
        &self,
        ready_s: f64,
        moment: Moment,
        task: TaskId,
        resource: ResourceId,
        grid: &Grid,
    ) -> f64 {
        let start_s = later(ready_s, self.overtaking_s[resource.index()]);
        Forecast { start_s, finish_s: start_s + grid.run_time(task, resource) }.time_of(moment)
    }

    /// Fills `times` with the bound of `moment` on each of the `candidates`, of which there is at least one.
    pub fn measure(
        &mut self,
        moment: Moment,
        task: TaskId,
        candidates: &[ResourceId],
        times: &mut Vec<f64>,
        view: &View,
    ) {
        let span = |run: &[ResourceId]| run[0].index()..run[run.len() - 1].index() + 1;
        if span(candidates).len() == candidates.len() {
            return self.measure_span(moment, task, span(candidates), times, view);
        }
        let mut scratch = std::mem::take(&mut self.scratch);
        times.clear();
        for run in candidates.chunk_by(|a, b| b.index() - a.index() <= WIDEST_GAP) {
            self.measure_span(moment, task, span(run), &mut scratch, view);
            times.extend(run.iter().map(|resource| scratch[resource.index() - run[0].index()]));
        }
        self.scratch = scratch;
    }

    fn measure_span(
        &self,
        moment: Moment,
        task: TaskId,
        span: Range<usize>,
        times: &mut Vec<f64>,
        view: &View,
    ) {
        let (fields, now_s, len) = (view.task(task), view.now(), span.len());
        times.resize(len, 0.0);
        // Slices of one known length spare the loops their bounds checks.
        let times = &mut times[..len];
        let [core_free_s, overtaking_s, link_free_s, latency_s, bandwidth_mbps, mips] = [
            &self.core_free_s,
            &self.overtaking_s,
            &self.link_free_s,
            &self.latency_s,
            &self.bandwidth_mbps,
            &self.mips,
        ]
        .map(|column| &column[span.start..]);
        let (latency_s, bandwidth_mbps, link_free_s) =
            (&latency_s[..len], &bandwidth_mbps[..len], &link_free_s[..len]);
        let (core_free_s, overtaking_s, rule) = (&core_free_s[..len], &overtaking_s[..len], self.rule);
        let link = |at: usize| {
            let mut link = rule;
            (link.latency_s, link.bandwidth_mbps, link.free_s) =
                (latency_s[at], bandwidth_mbps[at], link_free_s[at]);
            link
        };

        (0..len).for_each(|at| times[at] = link(at).transfer_time(fields.input_mb));
        if !view.has_routes() {
            for (from, data_mb) in view.data_of(task) {
                let (sender, own) = (view.resource(from).link(), from.index().wrapping_sub(span.start));
                let unchanged_s = times.get(own).copied();
                let edge_s = |at| link(at).route_from(&sender).transfer_time(data_mb);
                (0..len).for_each(|at| times[at] = rule.together(times[at], edge_s(at)));
                unchanged_s.inspect(|&unchanged_s| times[own] = unchanged_s);
            }
        } else if fields.data_mb > 0.0 {
            (0..len).for_each(|at| times[at] = view.transfer_time(task, ResourceId::new(span.start + at)));
        }
        for at in 0..len {
            let (ready_s, in_turn_s, ahead_s) =
                (link(at).ready_time(times[at], now_s), core_free_s[at], overtaking_s[at]);
            times[at] =
                later(ready_s, if ready_s < link_free_s[at] { ahead_s } else { later(ahead_s, in_turn_s) });
        }
        match (moment, view.run_time_row(task)) {
            (Moment::Start, _) => {}
            (Moment::Finish, Some(row)) => {
                times.iter_mut().zip(&row[span]).for_each(|(time, run_s)| *time += run_s)
            }
            (Moment::Finish, None) => {
                times.iter_mut().zip(mips).for_each(|(time, mips)| *time += fields.estimate_mi / mips)
            }
        }
    }
}
