//! The `layered` workload: random graphs in which each task has its parents in the layer before its own.

use std::sync::Arc;

use formic_core::model::rules::{AMOUNT, MAX_TASKS, PROBABILITY, Range};
use formic_core::model::{Dependency, Link, Platform, ResourceId, Workload};
use formic_core::{Seed, Stream};
use formic_messages::{InputError, Node, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::columns::Columns;
use super::distribution::{Distribution, Draws};
use super::tasks::{draw_tasks, read_columns};
use super::{Copies, DATA_PART, PARENTS_PART};
use crate::fields::{Domain, TaskField, read_count};

/// How many parents a task has if no `density` is given.
const DEFAULT_PARENTS: f64 = 3.0;
const RATIO: Domain = Domain::real(Range { low: 0.0, high: 1e6 });
const DATA: Domain = Domain::real(AMOUNT);
const BITS_PER_BYTE: f64 = 8.0;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Layered {
    /// The number of tasks in each workflow.
    #[schemars(range(min = 1, max = MAX_TASKS))]
    count: usize,
    /// The number of tasks in a layer; by default the root of `count`. The last layer has the rest.
    #[schemars(with = "Option<usize>", range(min = 1, max = MAX_TASKS))]
    width: usize,
    /// The share of the layer before that a task has as parents; by default what gives it three. It has at least one.
    #[schemars(with = "Option<f64>", range(min = 0, max = 1))]
    density: f64,
    /// An edge's mean transfer time over a task's mean run time, on the experiment's resources.
    #[schemars(range(min = 0, max = 1e6))]
    ccr: Option<f64>,
    /// The data of each edge. With `ccr` it only weighs the edges. Without either, they carry none.
    data_mb: Option<Distribution>,
    #[serde(flatten)]
    copies: Copies,
    #[serde(flatten)]
    pub columns: Columns<TaskField>,
}

impl Layered {
    pub fn read(node: &Node) -> Result<Self> {
        let (count, columns) =
            read_columns(node, &[&["width", "density", "ccr", "data_mb"], Copies::KEYS].concat())?;
        let width = node.optional("width", |node| read_count(node, 1, MAX_TASKS))?.unwrap_or(count.isqrt());
        let density = node.optional("density", |node| Domain::real(PROBABILITY).read(node))?;
        let layered = Self {
            count,
            width,
            density: density.unwrap_or((DEFAULT_PARENTS / width as f64).min(1.0)),
            ccr: node.optional("ccr", |node| RATIO.read(node))?,
            data_mb: node.optional("data_mb", |node| Distribution::read(node, DATA))?,
            copies: Copies::read(node)?,
            columns,
        };
        layered.copies.check_size(count, layered.most_edges())?;
        Ok(layered)
    }

    pub fn task_count(&self) -> usize {
        self.count * self.copies.copies
    }

    /// What the user should know of keys that do nothing.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let is_weightless = self.data_mb.as_ref().is_some_and(|data_mb| data_mb.highest(DATA) == 0.0);
        let note = "`data_mb` gives every edge a weight of 0, so `ccr` has no effect; leave `data_mb` out";
        let of_ccr = (is_weightless && self.ccr.is_some_and(|ccr| ccr > 0.0)).then(|| note.to_owned());
        self.copies.note().into_iter().chain(of_ccr)
    }

    fn mean_parents(&self) -> f64 {
        (self.density * self.width as f64).max(1.0)
    }

    /// In one workflow.
    fn most_edges(&self) -> usize {
        self.count.saturating_sub(self.width).saturating_mul(self.mean_parents().ceil() as usize)
    }

    /// Refuses a `ccr` that no amount of data could reach, since transfers between resources take no time.
    pub fn check_links(&self, platform: impl FnOnce() -> Arc<Platform>) -> Result<()> {
        let has_no_limit =
            |platform: &Platform| platform.resources().len() > 1 && seconds_per_mb(platform) == 0.0;
        if self.ccr.is_some_and(|ccr| ccr > 0.0) && has_no_limit(&platform()) {
            let error = InputError::new(
                "`ccr` asks for transfers that take time, but no resource has a `bandwidth_mbps`",
            );
            return Err(error
                .remedy("give the resources one, or leave `ccr` out")
                .within(&["workload", "ccr"]));
        }
        Ok(())
    }

    pub fn draw(&self, platform: &Platform, seed: Seed) -> Workload {
        let (mut arrivals, mut arrival_s, stem) = (self.copies.arrivals(seed), 0.0, self.columns.id());
        let tasks = draw_tasks(&self.columns, self.task_count(), seed, |row, id| {
            let (copy, index) = (row / self.count, row % self.count);
            if index == 0 {
                arrival_s = arrivals.at(copy);
            }
            match stem {
                Some(stem) => self.copies.write_id(id, copy, format_args!("{stem}-{index}")),
                None if self.copies.copies > 1 => self.copies.write_id(id, copy, index),
                None => {}
            }
            arrival_s
        });
        let mut edges = self.draw_edges(seed);
        if let Some(ccr) = self.ccr {
            scale_data(&mut edges, ccr * mean_run_s(&tasks, platform) / seconds_per_mb(platform));
        }
        self.copies.join(tasks, edges)
    }

    fn draw_edges(&self, seed: Seed) -> Vec<Dependency> {
        let weights =
            if self.ccr.is_some() { Distribution::Uniform([0.0, 1.0]) } else { Distribution::Constant(0.0) };
        let sizes = self.data_mb.as_ref().unwrap_or(&weights);
        let mut sizes = Draws::new(sizes, DATA, seed.rng_for(Stream::Workload, DATA_PART));
        let (mut rng, width, mean) =
            (seed.rng_for(Stream::Workload, PARENTS_PART), self.width, self.mean_parents());
        let mut edges = Vec::with_capacity(self.copies.copies * self.most_edges());
        // The start of a shuffle picks distinct parents, in time that does not grow with the width.
        let mut positions = Vec::from_iter(0..width.min(self.count) as u32);
        for first_row in (0..self.task_count()).step_by(self.count) {
            for index in width..self.count {
                let (layer_before, to) =
                    ((first_row + (index / width - 1) * width) as u32, (first_row + index) as u32);
                for picked in 0..mean as usize + usize::from(rng.unit() < mean.fract()) {
                    positions.swap(picked, picked + rng.below(width - picked));
                    let data_mb = sizes.at(edges.len());
                    edges.push(Dependency { from: layer_before + positions[picked], to, data_mb });
                }
            }
        }
        edges
    }
}

/// Makes `mean_mb` the mean data of the edges, or leaves them none if nothing can.
fn scale_data(edges: &mut [Dependency], mean_mb: f64) {
    let factor = mean_mb * edges.len() as f64 / edges.iter().map(|edge| edge.data_mb).sum::<f64>();
    let factor = if factor.is_finite() { factor } else { 0.0 };
    edges.iter_mut().for_each(|edge| edge.data_mb = (edge.data_mb * factor).min(AMOUNT.high));
}

/// Over all tasks and resources, at the advertised speeds.
fn mean_run_s(tasks: &Workload, platform: &Platform) -> f64 {
    let resources = platform.resources();
    let mean_work_mi = tasks.tasks().map(|task| tasks.work_mi(task)).sum::<f64>() / tasks.len() as f64;
    mean_work_mi * resources.iter().map(|resource| 1.0 / resource.mips).sum::<f64>() / resources.len() as f64
}

/// The mean over all pairs of different resources, at the least bandwidth between the two.
fn seconds_per_mb(platform: &Platform) -> f64 {
    if platform.has_routes() {
        return seconds_per_mb_on_routes(platform);
    }
    let bandwidths = platform.resources().iter().map(|resource| resource.bandwidth_mbps);
    let mut times_s = Vec::from_iter(bandwidths.map(|mbps| mbps.map_or(0.0, |mbps| BITS_PER_BYTE / mbps)));
    times_s.sort_by(f64::total_cmp);
    // Each link is the slower one in a pair with any before it.
    let sum_s: f64 = times_s.iter().enumerate().map(|(faster, time_s)| faster as f64 * time_s).sum();
    sum_s / (times_s.len() * times_s.len().saturating_sub(1) / 2).max(1) as f64
}

/// Likewise for the pairs that have a route. Of many resources, a sample that is always the same stands for all.
fn seconds_per_mb_on_routes(platform: &Platform) -> f64 {
    const SAMPLED: usize = 500;
    let (count, topology) = (platform.resources().len(), platform.topology());
    let (mut sample, mut rng) =
        (Vec::from_iter((0..count).map(ResourceId::new)), Seed::from(0).rng(Stream::Platform));
    for picked in 0..count.min(SAMPLED) {
        sample.swap(picked, picked + rng.below(count - picked));
    }
    sample.truncate(SAMPLED);
    let (mut sum_s, mut pairs) = (0.0, 0);
    for &from in &sample {
        for &to in sample.iter().filter(|&&to| to != from) {
            let route = topology.route(Some(from), to);
            if route != Link::MISSING {
                (sum_s, pairs) = (sum_s + BITS_PER_BYTE / route.bandwidth_mbps, pairs + 1);
            }
        }
    }
    sum_s / f64::from(pairs.max(1))
}
