//! Annealing in which the whole schedule is evaluated after every move.

use formic_core::collections::later;
use formic_core::planning::Schedule;
use formic_core::prelude::*;
use formic_core::search::between;

use crate::clusters::Clustering;
use crate::graph::{Arc, Arcs, Graph};
use crate::mapping::Mapping;

/// At the start and at the end, as shares of the makespan divided by the number of tasks.
const TEMPERATURE: [f64; 2] = [0.2, 0.01];
const LONGEST_CHAIN: usize = 8;
/// The chances that a move takes a cluster instead of a chain, that it takes something back, and that it exchanges
/// all that two resources have from some time on.
const CLUSTER: f64 = 0.3;
const SWAP: f64 = 0.4;
const TAILS: f64 = 0.04;
/// Few moves gain that add this share of a mean edge to the data sent, so most of those are dropped untried.
const MORE_DATA: f64 = 0.25;
const DROPPED: f64 = 0.75;

/// A way to tell how a solution would run.
pub trait Evaluator {
    /// Sets its `times`, counted from the start of the round. Gives the steps that it took.
    fn evaluate(&mut self, solution: &mut Solution) -> u64;

    /// Whether no better solution is to be had.
    fn is_content(&self) -> bool {
        false
    }
}

#[derive(Clone)]
pub struct Solution {
    /// Parents first.
    pub order: Vec<u32>,
    /// By task.
    pub resources: Vec<ResourceId>,
    pub times: Vec<Forecast>,
    /// The seconds of transfers for each resource, if the evaluator counts them.
    pub traffic_s: f64,
}

impl Solution {
    pub fn new(graph: &Graph, mapping: &Mapping) -> Self {
        let order = Vec::from_iter(mapping.iter().map(|&(task, _)| graph.number(task)));
        let mut resources = vec![ResourceId::new(0); order.len()];
        order.iter().zip(mapping).for_each(|(&task, &(_, on))| resources[task as usize] = on);
        Self {
            times: vec![Forecast { start_s: 0.0, finish_s: 0.0 }; order.len()],
            order,
            resources,
            traffic_s: 0.0,
        }
    }

    pub fn mapping(&self, graph: &Graph) -> Mapping {
        self.order.iter().map(|&task| (graph.tasks[task as usize], self.resources[task as usize])).collect()
    }

    pub fn makespan(&self) -> f64 {
        self.times.iter().map(|times| times.finish_s).fold(0.0, later)
    }

    /// Most moves leave the makespan alone, so the mean finish and the traffic count too, with this `weight`.
    fn cost(&self, weight: f64) -> f64 {
        let mean_s = self.times.iter().map(|times| times.finish_s).sum::<f64>() / self.times.len() as f64;
        self.makespan() + weight * (mean_s + self.traffic_s)
    }
}

pub struct Refiner<'s, 'a> {
    schedule: &'s Schedule<'a>,
    graph: &'s Graph,
    clusterings: &'s [Clustering],
    present: Solution,
    /// By task, its place in the order and the task before it on its resource.
    positions: Vec<(usize, Option<u32>)>,
    /// The last task to end, the one that it seems to have waited for, and so on.
    critical: Vec<u32>,
    last_tasks: PerResource<Option<u32>>,
    mean_edge_mb: f64,
}

impl<'s, 'a> Refiner<'s, 'a> {
    pub fn new(
        schedule: &'s Schedule<'a>,
        graph: &'s Graph,
        clusterings: &'s [Clustering],
        mapping: &Mapping,
    ) -> Self {
        let (present, positions) = (Solution::new(graph, mapping), vec![(0, None); mapping.len()]);
        let last_tasks = PerResource::new(schedule.grid(), |_| None);
        Self {
            schedule,
            graph,
            clusterings,
            present,
            positions,
            critical: Vec::new(),
            last_tasks,
            mean_edge_mb: graph.parents.mean_mb(),
        }
    }

    /// Goes on for about this many `steps`, and gives the shortest mapping that it has met. A `warmth` below 1 lowers
    /// both the temperature and the weight of all but the makespan.
    pub fn run(mut self, evaluator: &mut impl Evaluator, steps: u64, warmth: f64, rng: &mut Rng) -> Mapping {
        let mut spent = evaluator.evaluate(&mut self.present);
        self.settle();
        let (mut best, mut next) = (self.present.clone(), self.present.clone());
        let (mut best_s, mut cost_s) = (self.present.makespan(), self.present.cost(warmth));
        while spent < steps && !evaluator.is_content() {
            next.order.copy_from_slice(&self.present.order);
            next.resources.copy_from_slice(&self.present.resources);
            spent += 20 + next.order.len() as u64 / 8;
            if !self.change(&mut next, rng) || (self.sends_more(&next) && rng.chance(DROPPED)) {
                continue;
            }
            spent += evaluator.evaluate(&mut next);
            let (makespan_s, next_s) = (next.makespan(), next.cost(warmth));
            if makespan_s < best_s {
                (best_s, best) = (makespan_s, next.clone());
            }
            let temperature = warmth * between(TEMPERATURE, spent as f64 / steps as f64);
            if next_s <= cost_s + rng.exponential(temperature * best_s / next.order.len() as f64) {
                std::mem::swap(&mut self.present, &mut next);
                cost_s = next_s;
                self.settle();
                spent += 3 * next.order.len() as u64;
            }
        }
        best.mapping(self.graph)
    }

    /// Sorts the present order by start, so that a task that moves lands among those that run at its time.
    fn settle(&mut self) {
        let Solution { order, resources, times, .. } = &mut self.present;
        order.sort_by_key(|&task| times[task as usize].start_s.to_bits());
        resources.iter().for_each(|&on| self.last_tasks[on] = None);
        for (position, &task) in order.iter().enumerate() {
            self.positions[task as usize] =
                (position, self.last_tasks[resources[task as usize]].replace(task));
        }
        let finish = |&task: &u32| times[task as usize].finish_s.to_bits();
        let awaited = |&task: &u32| {
            let start_s = times[task as usize].start_s;
            let before = self.positions[task as usize].1;
            let parent = self.graph.parents.of(task).iter().map(|arc| arc.task).max_by_key(finish);
            before.filter(|&before| times[before as usize].finish_s >= start_s).or(parent).or(before)
        };
        self.critical.clear();
        self.critical.extend(std::iter::successors(order.iter().copied().max_by_key(finish), awaited));
    }

    /// Makes one move in a copy of the present solution. False if it has changed nothing.
    fn change(&self, next: &mut Solution, rng: &mut Rng) -> bool {
        let (Solution { order, resources, .. }, Graph { tasks, parents, children }) =
            (&self.present, self.graph);
        let pool = if rng.chance(0.5) { &self.critical } else { order };
        let task = rng.pick(pool).expect("there are tasks");
        let (position, home) = (self.positions[task as usize].0, resources[task as usize]);
        let relative = |task: u32, rng: &mut Rng| {
            let (parents, children) = (parents.of(task), children.of(task));
            let at = rng.below((parents.len() + children.len()).max(1));
            parents.iter().chain(children).nth(at).map_or(task, |arc| arc.task)
        };
        let target = match rng.below(10) {
            0..2 => home,
            2..5 => resources[relative(task, rng) as usize],
            5 => resources[relative(relative(task, rng), rng) as usize],
            _ => rng.pick(self.schedule.candidates(tasks[task as usize])).expect("there is a candidate"),
        };
        if target != home {
            if rng.chance(TAILS) {
                self.exchange_tails(next, if rng.chance(0.5) { 0 } else { position }, [home, target]);
                return true;
            }
            let clustering = (!self.clusterings.is_empty() && rng.chance(CLUSTER))
                .then(|| &self.clusterings[rng.below(self.clusterings.len())]);
            let mut shift = |task, target, rng: &mut Rng| match clustering {
                Some(clustering) => {
                    let at_home = |&&other: &&u32| resources[other as usize] == resources[task as usize];
                    clustering
                        .around(task)
                        .iter()
                        .filter(at_home)
                        .for_each(|&task| self.put(next, task, target));
                }
                None => self.move_chain(next, task, target, rng),
            };
            shift(task, target, rng);
            if rng.chance(SWAP) {
                let from = if rng.chance(0.5) {
                    position.saturating_sub(rng.below(32))
                } else {
                    rng.below(order.len())
                };
                let other = order[from..].iter().find(|&&other| resources[other as usize] == target);
                other.inspect(|&&other| shift(other, home, rng));
            }
            if rng.chance(0.8) {
                return true;
            }
        }
        let position_of = |arc: &Arc| self.positions[arc.task as usize].0;
        let first = parents.of(task).iter().map(|arc| position_of(arc) + 1).max().unwrap_or(0);
        let end = children.of(task).iter().map(position_of).min().unwrap_or(order.len());
        let new = first + rng.below(end - first);
        next.order.remove(position);
        next.order.insert(new, task);
        let mut passed = order[position.min(new)..=position.max(new)].iter();
        target != home || passed.any(|&other| other != task && resources[other as usize] == home)
    }

    /// Whether `next` has clearly more data between resources than the present solution.
    fn sends_more(&self, next: &Solution) -> bool {
        let (old, new, mut more_mb) = (&self.present.resources, &next.resources, 0.0);
        for task in (0..old.len()).filter(|&task| old[task] != new[task]) {
            let stays = |arc: &&Arc| old[arc.task as usize] == new[arc.task as usize];
            let (parents, children) =
                (self.graph.parents.of(task as u32), self.graph.children.of(task as u32));
            for arc in parents.iter().chain(children.iter().filter(stays)) {
                let is_remote =
                    |resources: &[ResourceId]| f64::from(resources[task] != resources[arc.task as usize]);
                more_mb += arc.data_mb * (is_remote(new) - is_remote(old));
            }
        }
        more_mb > MORE_DATA * self.mean_edge_mb
    }

    fn put(&self, next: &mut Solution, task: u32, target: ResourceId) {
        if self.schedule.candidates(self.graph.tasks[task as usize]).has(target) {
            next.resources[task as usize] = target;
        }
    }

    /// Lets two resources exchange all their tasks from `position` on, which keeps together what shares data.
    fn exchange_tails(&self, next: &mut Solution, position: usize, pair: [ResourceId; 2]) {
        for &task in &self.present.order[position..] {
            if let Some(side) = pair.iter().position(|&on| on == self.present.resources[task as usize]) {
                self.put(next, task, pair[1 - side]);
            }
        }
    }

    /// Moves `task` to `target`, often with the ancestors and descendants that exchange most data with it at home.
    fn move_chain(&self, next: &mut Solution, task: u32, target: ResourceId, rng: &mut Rng) {
        let resources = &self.present.resources;
        let heaviest = |arcs: &Arcs, from: u32| {
            arcs.of(from)
                .iter()
                .map(|arc| arc.task)
                .rfind(|&to| resources[to as usize] == resources[task as usize])
        };
        let Graph { parents, children, .. } = self.graph;
        let is_alone = rng.chance(0.3);
        for (ahead, back) in [(parents, children), (children, parents)] {
            let (length, stops_at_forks) =
                (if is_alone { 1 } else { 1 + rng.below(LONGEST_CHAIN) }, rng.chance(0.7));
            let follow =
                |&from: &u32| heaviest(ahead, from).filter(|&to| !stops_at_forks || back.of(to).len() <= 2);
            std::iter::successors(Some(task), follow)
                .take(length)
                .for_each(|task| self.put(next, task, target));
        }
    }
}
