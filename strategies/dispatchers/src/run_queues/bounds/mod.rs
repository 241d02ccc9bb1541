//! Times that a task's forecasts cannot be before.
//!
//! For most tasks on most resources the bound is the forecast itself, so few forecasts need working out. The
//! bounds lie in trees (`tree`), so that few of them need working out either (`search`).

mod ranked;
mod search;
mod tree;

use formic_core::collections::later;
use formic_core::prelude::*;
use formic_core::speed::SetId;

pub(super) use self::ranked::Ranked;
use self::search::Search;
use self::tree::{Lanes, Times, Trees};
use super::query::Query;

/// A bound that is no longer exact is lowered by this much, which is more than rounding can move a forecast.
const MARGIN: f64 = 1.0 - 1e-9;
/// Each number of cores up to this has trees of its own. Wider tasks use those of the power of two below.
const EXACT_WIDTHS: u32 = 8;
/// Once a search meets so many resources on average that lack something other than cores, other needs get trees too.
const SHORTAGES: u64 = 32;
/// A task uses the trees of a smaller need if that is this share of its own, or there are this many already.
const CLOSE_SHARE: f64 = 0.85;
const MAX_NEEDS: usize = 32;
/// The trees are arranged for the first task, and again for the mean of this many.
const TYPICAL_AFTER: u64 = 256;

#[derive(Default)]
pub(super) struct Bounds {
    by_need: Vec<Trees>,
    by_class: Vec<Vec<ResourceId>>,
    /// The number of tasks so far, and for the first few the sums of their data and of the work that has counted.
    asked: u64,
    sum_mb: f64,
    sum_mi: f64,
    /// See [`SHORTAGES`].
    shortages: u64,
    tells_needs_apart: bool,
    /// Resources that were found to be down are never free, until a new set of candidates shows them up.
    down: Vec<ResourceId>,
    last_candidates: SetId,
    /// See [`Search`].
    data: Vec<(ResourceId, Link, f64)>,
    measured: Vec<(u64, Lanes)>,
}

/// A task's candidates, and the tree that holds them.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    query: &'a Query<'a>,
    moment: Moment,
    candidates: &'a Candidates,
    trees: usize,
    /// The resources in the tree.
    len: usize,
}

impl Scope<'_> {
    /// Whether the candidates are so few of the tree's resources that it is quicker to go through them.
    pub fn is_sparse(&self) -> bool {
        self.candidates.len() * tree::LANES < self.len
    }

    /// How often it pays to search for the lowest bound, before all that are left are gathered and sorted.
    pub fn searches(&self) -> usize {
        if self.len <= tree::SMALL_TREE { 3 } else { 8 }
    }
}

impl Bounds {
    /// Gets ready to search for one task, which has candidates. `unknown` hears of each resource whose bounds begin
    /// afresh.
    #[inline(always)]
    pub fn scope<'a>(
        &mut self,
        query: &'a Query,
        moment: Moment,
        candidates: &'a Candidates,
        unknown: impl FnMut(ResourceId),
    ) -> Scope<'a> {
        let view = query.view;
        self.asked += 1;
        if self.asked <= TYPICAL_AFTER {
            self.count(query, moment);
        }
        let is_new_set = std::mem::replace(&mut self.last_candidates, candidates.id()) != candidates.id();
        if is_new_set && !self.down.is_empty() {
            self.recall_those_up(view);
        }
        if query.has_data {
            self.data.clear();
            self.data
                .extend(view.data_of(query.task).map(|(from, mb)| (from, view.resource(from).link(), mb)));
        }
        let trees = self.trees_for(query);
        let len = match &self.by_need[trees].roots[query.class.index()] {
            Some(root) => root.len,
            None => self.add_tree(trees, query.class, unknown, view),
        };
        Scope { query, moment, candidates, trees, len }
    }

    #[inline(always)]
    fn trees_for(&mut self, query: &Query) -> usize {
        let cores = query.cores;
        let width = Room::new(if cores <= EXACT_WIDTHS { cores } else { 1 << cores.ilog2() }, 0.0);
        let trees = self.by_need.iter().position(|trees| trees.need == width);
        let trees = trees.unwrap_or_else(|| self.add_trees(width, query.view));
        if self.tells_needs_apart && !query.needs_cores_only {
            self.closest_trees(trees, query)
        } else {
            trees
        }
    }

    /// Among the trees for the same number of cores as those at `plain`, or new ones if none is close.
    #[inline(never)]
    fn closest_trees(&mut self, plain: usize, query: &Query) -> usize {
        let mut need = query.view.task(query.task).room();
        need.cores = self.by_need[plain].need.cores;
        let lower = (0..)
            .zip(&self.by_need)
            .filter(|(_, trees)| trees.need.cores == need.cores && need.holds(trees.need));
        match lower.map(|(at, trees)| (Score(trees.need.mean_share(need)), at)).max() {
            Some((share, at)) if share.0 >= CLOSE_SHARE || self.by_need.len() >= MAX_NEEDS => at,
            _ => self.add_trees(need, query.view),
        }
    }

    #[cold]
    fn add_trees(&mut self, need: Room, grid: &Grid) -> usize {
        self.by_need.push(Trees::new(need, grid));
        self.by_need.len() - 1
    }

    /// Takes note of a forecast in which the task has its cores, and waits for something else.
    pub fn note_shortage(&mut self) {
        self.shortages += 1;
        self.tells_needs_apart |= self.shortages > SHORTAGES * (self.asked + TYPICAL_AFTER);
    }

    #[inline(never)]
    fn recall_those_up(&mut self, view: &View) {
        for resource in Vec::from_iter(self.down.extract_if(.., |&mut resource| view.is_up(resource))) {
            self.clear(resource, view.now());
        }
    }

    #[cold]
    fn count(&mut self, query: &Query, moment: Moment) {
        let work_counts = moment == Moment::Finish && query.run_times.is_none();
        self.sum_mb += query.input_mb + query.view.task(query.task).data_mb;
        self.sum_mi += if work_counts { query.estimate_mi } else { 0.0 };
        if self.asked == TYPICAL_AFTER {
            self.by_need.clear();
        }
    }

    /// Gives the number of resources in it.
    #[cold]
    fn add_tree(
        &mut self,
        trees: usize,
        class: ClassId,
        unknown: impl FnMut(ResourceId),
        grid: &Grid,
    ) -> usize {
        if self.by_class.is_empty() {
            self.by_class.resize(grid.class_count(), Vec::new());
            grid.resources().for_each(|id| self.by_class[grid.resource(id).class.index()].push(id));
        }
        let (trees, count) = (&mut self.by_need[trees], self.asked.min(TYPICAL_AFTER) as f64);
        let mut members = self.by_class[class.index()].clone();
        members.retain(|&member| grid.resource(member).room().holds(trees.need));
        members.iter().copied().for_each(unknown);
        let (input_mb, work_mi) = (self.sum_mb / count, self.sum_mi / count);
        let costs = |resource: Resource| [work_mi / resource.mips, resource.link().transfer_time(input_mb)];
        let root = trees.add(&mut members, &costs, grid);
        self.measured.resize(self.measured.len().max(trees.blocks.len()), Default::default());
        trees.roots[class.index()].insert(root).len
    }

    /// The lowest bound of a candidate from `floor` up to `limit`, or else `limit`. Given `all`, it puts
    /// every such bound there instead.
    #[inline(always)]
    pub fn search(
        &mut self,
        scope: &Scope,
        floor: Ranked,
        limit: Ranked,
        all: Option<&mut Vec<Ranked>>,
    ) -> Ranked {
        let (Scope { query, moment, candidates, trees, .. }, known_down) = (*scope, self.down.len());
        let root = self.by_need[trees].roots[query.class.index()].as_ref().expect("a scope has a tree");
        let mut search = Search {
            trees: &self.by_need[trees],
            query,
            moment,
            work_mi: if moment == Moment::Finish { query.estimate_mi } else { 0.0 },
            rule: &root.best_link,
            data: &self.data,
            candidates: Some(candidates).filter(|candidates| candidates.len() < root.len),
            floor,
            limit,
            all,
            measured: &mut self.measured,
            number: self.asked,
            down: &mut self.down,
        };
        search.run(root);
        let lowest = search.limit;
        for at in known_down..self.down.len() {
            self.change(self.down[at], query.now_s, |times, _| *times = Times::NEVER);
        }
        lowest
    }

    /// The bound for a task that would be ready at `ready_s`. Unless the arrivals of the others `are_known`, it may
    /// overtake any of them.
    #[inline]
    pub fn after(&self, scope: &Scope, resource: ResourceId, ready_s: f64, are_known: bool) -> Ranked {
        let times = self.by_need[scope.trees].times(resource);
        let start_s = later(ready_s, if are_known { times.cores_for(ready_s) } else { times.overtaking_s });
        Ranked::new(scope.query.starting(start_s, resource).time_of(scope.moment), resource)
    }

    #[inline(always)]
    fn change(&mut self, resource: ResourceId, now_s: f64, change: impl Fn(&mut Times, Room)) {
        for trees in &mut self.by_need {
            let need = trees.need;
            trees.change(resource, now_s, |times| change(times, need));
        }
    }

    /// `free_s` gives a time before which some room is not free, after all that is assigned.
    #[inline(always)]
    pub fn set(&mut self, resource: ResourceId, free_s: impl Fn(Room) -> f64, link: &Link, now_s: f64) {
        self.change(resource, now_s, |times, need| {
            let (overtaking_s, core_free_s) =
                (times.cores_for(now_s), later(times.core_free_s, free_s(need)));
            *times = Times { core_free_s, overtaking_s, link_free_s: link.free_s };
        });
    }

    #[inline]
    pub fn set_overtaking(&mut self, resource: ResourceId, core_free_s: f64, link: &Link, now_s: f64) {
        self.change(resource, now_s, |times, _| {
            times.overtaking_s = later(times.overtaking_s, core_free_s * MARGIN);
            times.link_free_s = if link.is_ideal { times.link_free_s } else { link.free_s };
        });
    }

    /// For an ideal link: a task that is ready no sooner than `arrival_s` gets no core before `core_free_s`.
    #[inline]
    pub fn set_behind(&mut self, resource: ResourceId, arrival_s: f64, core_free_s: f64, now_s: f64) {
        self.change(resource, now_s, |times, _| {
            (times.core_free_s, times.link_free_s) = (core_free_s * MARGIN, arrival_s);
        });
    }

    /// A task that ends early brings all that follows forward by at most as much.
    #[inline]
    pub fn bring_forward(&mut self, resource: ResourceId, seconds: f64, now_s: f64) {
        self.change(resource, now_s, |times, _| {
            times.core_free_s = times.core_free_s * MARGIN - seconds;
            times.overtaking_s = times.overtaking_s * MARGIN - seconds;
        });
    }

    pub fn clear(&mut self, resource: ResourceId, now_s: f64) {
        self.change(resource, now_s, |times, _| *times = Times::default());
    }
}
