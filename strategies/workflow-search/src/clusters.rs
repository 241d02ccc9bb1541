//! Groups of tasks that exchange much data for their work, and so are best kept on one resource.
//!
//! No series of small moves brings such a group together or elsewhere, since each on the way adds transfers.

use std::cmp::Reverse;

use formic_core::planning::Schedule;
use formic_core::prelude::*;

use crate::graph::Graph;
use crate::mapping::{self, Mapping};

/// The most work that a cluster may have, as a multiple of an equal share for each resource.
const MOST_WORK: [f64; 3] = [0.7, 1.5, 4.0];
/// Two clusters merge if the data between them takes this many times as long as the smaller one runs.
const THRESHOLDS: [f64; 7] = [3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003];
pub const MOST_CLUSTERINGS: usize = MOST_WORK.len() * THRESHOLDS.len();

/// A division of the tasks into clusters, each of which is known by one of its tasks.
#[derive(PartialEq)]
pub struct Clustering {
    /// By task.
    clusters: Vec<u32>,
    /// By cluster.
    members: Vec<Vec<u32>>,
}

impl Clustering {
    /// Different ones, from fine to coarse, for tasks that have this many `resources`.
    pub fn all(schedule: &Schedule, graph: &Graph, resources: usize) -> Vec<Self> {
        let work_s = Vec::from_iter(graph.tasks.iter().map(|&task| schedule.mean_run_time(task)));
        let edges = Vec::from_iter((0..).zip(&graph.tasks).flat_map(|(number, &task)| {
            schedule
                .parents(task)
                .map(move |edge| ([graph.number(edge.task), number], schedule.mean_edge_time(edge)))
        }));
        let (share_s, mut all) = (work_s.iter().sum::<f64>() / resources as f64, Vec::new());
        for most in MOST_WORK {
            let mut merger = Merger {
                leaders: (0..work_s.len() as u32).collect(),
                work_s: work_s.clone(),
                edges: edges.clone(),
            };
            for threshold in THRESHOLDS {
                if merger.merge(threshold, most * share_s) {
                    let clustering = merger.clustering();
                    all.extend((!all.contains(&clustering)).then_some(clustering));
                }
            }
        }
        all
    }

    /// All the tasks in the cluster of `task`.
    pub fn around(&self, task: u32) -> &[u32] {
        &self.members[self.clusters[task as usize] as usize]
    }

    /// Gives each cluster, the largest first, the resource whose load it leaves lowest, and books tasks in `order`.
    pub fn mapping(&self, empty: &Schedule, graph: &Graph, order: &[TaskId]) -> Mapping {
        let grid = empty.grid();
        let tasks = |cluster: usize| self.members[cluster].iter().map(|&task| graph.tasks[task as usize]);
        let mut clusters = Vec::from_iter((0..self.members.len()).filter(|&at| !self.members[at].is_empty()));
        clusters
            .sort_by_cached_key(|&at| Reverse(Score(tasks(at).map(|task| empty.mean_run_time(task)).sum())));
        let (mut loads_s, mut homes) = (PerResource::new(grid, |_| 0.0), vec![None; self.members.len()]);
        for cluster in clusters {
            let load_s = |on: ResourceId| {
                let core_s = |task| match empty.candidates(task).has(on) {
                    true => grid.run_time(task, on) * f64::from(grid.task(task).cores),
                    false => empty.mean_run_time(task),
                };
                loads_s[on] + tasks(cluster).map(core_s).sum::<f64>() / f64::from(grid.resource(on).cores)
            };
            let candidates = empty.candidates(graph.tasks[cluster]).iter();
            if let Some((Score(load_s), home)) = candidates.map(|&on| (Score(load_s(on)), on)).min() {
                (loads_s[home], homes[cluster]) = (load_s, Some(home));
            }
        }
        let mut schedule = empty.clone();
        for &task in order {
            let home = homes[self.clusters[graph.number(task) as usize] as usize];
            schedule.book(mapping::slot_at_home(&schedule, task, home));
        }
        mapping::of(&schedule)
    }
}

/// Disjoint sets of tasks, with the seconds of work in each and of transfers between them.
struct Merger {
    leaders: Vec<u32>,
    work_s: Vec<f64>,
    edges: Vec<([u32; 2], f64)>,
}

impl Merger {
    fn find(&mut self, mut task: u32) -> u32 {
        while self.leaders[task as usize] != task {
            self.leaders[task as usize] = self.leaders[self.leaders[task as usize] as usize];
            task = self.leaders[task as usize];
        }
        task
    }

    /// Merges the pairs that pass `threshold`, the closest first. Says whether there were any.
    fn merge(&mut self, threshold: f64, most_s: f64) -> bool {
        let mut edges = std::mem::take(&mut self.edges);
        edges.retain_mut(|(ends, seconds)| {
            *ends = ends.map(|end| self.find(end));
            ends.sort_unstable();
            ends[0] != ends[1] && *seconds > 0.0
        });
        edges.sort_by_key(|&(ends, _)| ends);
        let total = |same: &[([u32; 2], f64)]| (same[0].0, same.iter().map(|edge| edge.1).sum::<f64>());
        edges = edges.chunk_by(|a, b| a.0 == b.0).map(total).collect();
        let closeness = |work_s: &[f64], [a, b]: [u32; 2], seconds: f64| {
            seconds / work_s[a as usize].min(work_s[b as usize])
        };
        edges.sort_by_cached_key(|&(ends, seconds)| Reverse(Score(closeness(&self.work_s, ends, seconds))));
        let mut has_merged = false;
        for &(ends, seconds) in &edges {
            let [a, b] = ends.map(|end| self.find(end));
            let work_s = self.work_s[a as usize] + self.work_s[b as usize];
            if a != b && work_s <= most_s && closeness(&self.work_s, [a, b], seconds) >= threshold {
                (self.leaders[a.max(b) as usize], self.work_s[a.min(b) as usize]) = (a.min(b), work_s);
                has_merged = true;
            }
        }
        self.edges = edges;
        has_merged
    }

    fn clustering(&mut self) -> Clustering {
        let clusters = Vec::from_iter((0..self.leaders.len() as u32).map(|task| self.find(task)));
        let mut members = vec![Vec::new(); clusters.len()];
        (0..).zip(&clusters).for_each(|(task, &cluster)| members[cluster as usize].push(task));
        Clustering { clusters, members }
    }
}
