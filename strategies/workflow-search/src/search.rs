//! The stages of the search, and their shares of its steps.

use formic_core::prelude::*;

use crate::clusters::{Clustering, MOST_CLUSTERINGS};
use crate::incumbent::Incumbent;
use crate::lanes::Annealer;
use crate::links::Links;
use crate::mapping::{self, Mapping};
use crate::model::Model;
use crate::refine::{Evaluator, Refiner, Solution};

/// Short searches that each begin this far along the cooling. Below 0 is hotter than a long search ever gets.
const PROBES: [f64; 6] = [0.0, -0.2, -0.4, 0.0, -0.3, -0.7];
const PROBE_SHARE: f64 = 0.05;
/// The long search and the last polish: their shares, and the stretches of the cooling that they cover.
const FINISH: [(f64, [f64; 2]); 2] = [(0.65, [0.2, 1.1]), (0.05, [0.9, 1.6])];
/// The lanes are trusted if a replay comes within this fraction of what they have promised.
const TRUST: f64 = 0.002;

/// Where transfers meet, lanes are tried with transfers that take this many times as long, and have this price.
const CONGESTIONS: [(f64, f64); 4] = [(1.0, 0.5), (2.0, 0.1), (2.0, 1.0), (4.0, 0.3)];
/// The rounds of a race between starts: how many take part, and the share of each.
const RACE: [(usize, f64); 2] = [(4, 0.05), (2, 0.08)];
/// The searches on links that follow it: their shares, and their [warmth](Refiner::run).
const AFTER_RACE: [(f64, f64); 3] = [(0.12, 1.0), (0.11, 0.3), (0.1, 0.1)];
const WARMTH_ON_REPLAYS: f64 = 0.2;

/// Gives `incumbent` better schedules, for about this many `steps`.
pub fn improve(incumbent: &mut Incumbent, steps: u64, rng: &mut Rng) {
    if incumbent.is_content() || steps < incumbent.steps {
        return;
    }
    let model = Model::new(incumbent.graph, incumbent.empty, incumbent.now_s, steps / 4);
    let steps_left = steps - model.as_ref().map_or(0, Model::cost);
    let mut search = Search { incumbent, rng, clusterings: Vec::new(), steps, steps_left };
    if let Some(model) = &model {
        if search.on_lanes(model, PROBE_SHARE, [PROBES[0], 1.1], 0.0) {
            PROBES[1..].iter().for_each(|&from| _ = search.on_lanes(model, PROBE_SHARE, [from, 1.1], 0.0));
            FINISH.iter().for_each(|&(share, cooling)| _ = search.on_lanes(model, share, cooling, 0.0));
            return;
        }
        if let Some(mut links) = Links::new(model, search.incumbent.empty.grid()) {
            search.with_contention(model, &mut links);
        }
    }
    search.on_replays();
}

struct Search<'i, 's, 'a> {
    incumbent: &'i mut Incumbent<'s, 'a>,
    rng: &'i mut Rng,
    clusterings: Vec<Clustering>,
    steps: u64,
    steps_left: u64,
}

impl Search<'_, '_, '_> {
    /// Races the best that lanes can find against starts from clusters, and goes on with the winner.
    fn with_contention(&mut self, model: &Model, links: &mut Links) {
        self.on_congested_lanes(model, 0.03, 0.0);
        let mut starts = vec![self.best()];
        starts.extend(self.cluster_starts(links, model.resources.len()));
        for (count, share) in RACE {
            let runs = starts.iter().take(count).filter_map(|start| self.on_links(links, start, share, 1.0));
            let mut found = Vec::from_iter(runs);
            found.sort_by_key(|&(makespan_s, _)| Score(makespan_s));
            starts = found.into_iter().map(|(_, mapping)| mapping).collect();
        }
        self.on_congested_lanes(model, 0.015, 0.2);
        for (share, warmth) in AFTER_RACE {
            self.on_links(links, &self.best(), share, warmth);
        }
    }

    fn best(&self) -> Mapping {
        mapping::of(&self.incumbent.best)
    }

    /// The steps for a stage that is to have this `share`, unless they are fewer than replaying its result takes.
    fn take(&mut self, share: f64) -> Option<u64> {
        let steps = self.steps_left.min((self.steps as f64 * share) as u64);
        if steps < self.incumbent.steps || self.incumbent.is_content() {
            return None;
        }
        self.steps_left -= steps;
        Some(steps)
    }

    /// Has `found` replayed, and gives its makespan.
    fn replay(&mut self, found: &Mapping) -> f64 {
        let mut solution = Solution::new(self.incumbent.graph, found);
        self.steps_left = self.steps_left.saturating_sub(self.incumbent.evaluate(&mut solution));
        solution.makespan()
    }

    /// Anneals from the best schedule. Says whether `model` has foreseen the makespan of what it found.
    fn on_lanes(&mut self, model: &Model, share: f64, cooling: [f64; 2], price: f64) -> bool {
        let Some(steps) = self.take(share) else { return false };
        let (found, promised_s) = Annealer::new(model, &self.best()).run(steps, cooling, price, self.rng);
        (self.replay(&found) - promised_s).abs() <= TRUST * promised_s
    }

    fn on_congested_lanes(&mut self, model: &Model, share: f64, from: f64) {
        for (stretch, price) in CONGESTIONS {
            self.on_lanes(&model.stretched(stretch), share, [from, 1.1], price);
        }
    }

    /// A mapping for each clustering, the most promising first; none if they would take more steps than are left.
    fn cluster_starts(&mut self, links: &mut Links, resources: usize) -> Vec<Mapping> {
        let Incumbent { empty, graph, steps, .. } = *self.incumbent;
        let each = 2 * (steps + (graph.tasks.len() * resources) as u64);
        if self.incumbent.is_content() || each * MOST_CLUSTERINGS as u64 > self.steps_left {
            return Vec::new();
        }
        self.clusterings = Clustering::all(empty, graph, resources);
        let rank = empty.upward_ranks(|task| empty.mean_run_time(task), |edge| empty.mean_edge_time(edge));
        let order = empty.by_rank(|task| rank[task]);
        let mut starts = Vec::from_iter(self.clusterings.iter().map(|clustering| {
            let mut solution = Solution::new(graph, &clustering.mapping(empty, graph, &order));
            self.steps_left = self.steps_left.saturating_sub(each + links.evaluate(&mut solution));
            solution
        }));
        starts.sort_by_cached_key(|solution| Score(solution.makespan()));
        starts.iter().map(|solution| solution.mapping(graph)).collect()
    }

    /// Anneals from `start`. Gives what it found, after its real makespan.
    fn on_links(
        &mut self,
        links: &mut Links,
        start: &Mapping,
        share: f64,
        warmth: f64,
    ) -> Option<(f64, Mapping)> {
        let steps = self.take(share)?;
        let refiner = Refiner::new(self.incumbent.empty, self.incumbent.graph, &self.clusterings, start);
        let found = refiner.run(links, steps, warmth, self.rng);
        Some((self.replay(&found), found))
    }

    fn on_replays(&mut self) {
        let Some(steps) = self.take(1.0) else { return };
        let refiner =
            Refiner::new(self.incumbent.empty, self.incumbent.graph, &self.clusterings, &self.best());
        refiner.run(self.incumbent, steps, WARMTH_ON_REPLAYS, self.rng);
    }
}
