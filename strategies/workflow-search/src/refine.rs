//! Annealing in which every move is booked and replayed. It is slow, and right for any platform and network.

use formic_core::planning::{PerTask, Schedule};
use formic_core::prelude::*;

use crate::budget::between;
use crate::judge::Judge;
use crate::mapping::{self, Mapping};

/// The steps that booking and replaying cost, for each task, edge and resource.
const STEPS: [usize; 3] = [50, 10, 50];
/// As shares of the makespan, at the start and at the end.
const TEMPERATURE: [f64; 2] = [0.003, 0.0002];
/// The weight of the mean finish beside the makespan. It rewards moves that do not shorten every critical path.
const MEAN_WEIGHT: f64 = 0.5;
const LONGEST_CHAIN: usize = 8;

/// Gives `judge` the schedules that it meets in about this many `steps`.
pub fn anneal(judge: &mut Judge, steps: u64, rng: &mut Rng) {
    let empty = judge.empty;
    let tasks = empty.tasks().iter().copied().chain(empty.standing().iter().map(|booking| booking.task));
    let sizes = tasks.map(|task| STEPS[0] + STEPS[1] * empty.grid().parents(task).len());
    let moves = steps / (sizes.sum::<usize>() + STEPS[2] * empty.grid().resource_count()) as u64;
    if moves < 2 {
        return;
    }
    // A schedule's gaps are not where a run's are if transfers meet, but only gaps lead past standing placements.
    let fills_gaps = !judge.replay.may_differ() || !empty.standing().is_empty();
    let first = mapping::of(&judge.best);
    let mut present = Solution::new(judge, first, fills_gaps);
    for done in 1..moves {
        if judge.is_content() {
            break;
        }
        let temperature_s = judge.best_s * between(TEMPERATURE, done as f64 / moves as f64);
        let next = Solution::new(judge, present.neighbour(empty, rng), fills_gaps);
        if next.cost_s <= present.cost_s + rng.exponential(temperature_s) {
            present = next;
        }
    }
}

struct Solution {
    mapping: Mapping,
    positions: PerTask<usize>,
    times: PerTask<Forecast>,
    cost_s: f64,
}

impl Solution {
    fn new(judge: &mut Judge, mut mapping: Mapping, fills_gaps: bool) -> Self {
        let (makespan_s, times) = judge.consider(mapping::book(judge.empty, &mapping, fills_gaps));
        let total_s = times.values().iter().map(|times| times.finish_s - judge.now_s).sum::<f64>();
        let cost_s = makespan_s + MEAN_WEIGHT * total_s / mapping.len() as f64;
        // A task that moves then lands among those that run at its time.
        mapping.sort_by_key(|&(task, _)| Score(times[task].start_s));
        let mut positions = judge.empty.per_task(|_| 0);
        mapping.iter().enumerate().for_each(|(position, &(task, _))| positions[task] = position);
        Self { mapping, positions, times, cost_s }
    }

    fn resource(&self, task: TaskId) -> ResourceId {
        self.mapping[self.positions[task]].1
    }

    /// The last task to end, the one that it seems to have waited for, and so on.
    fn critical_tasks(&self, schedule: &Schedule) -> Vec<TaskId> {
        let finish = |&task: &TaskId| Score(self.times[task].finish_s);
        let last = self.mapping.iter().map(|&(task, _)| task).max_by_key(finish);
        let awaited = |&task: &TaskId| {
            let (earlier, resource) = (&self.mapping[..self.positions[task]], self.resource(task));
            let before = earlier.iter().rfind(|&&(_, on)| on == resource).map(|&(task, _)| task);
            schedule.parents(task).map(|edge| edge.task).chain(before).max_by_key(finish)
        };
        std::iter::successors(last, awaited).collect()
    }

    fn neighbour(&self, schedule: &Schedule, rng: &mut Rng) -> Mapping {
        let (mut mapping, count) = (self.mapping.clone(), self.mapping.len());
        let critical = rng.chance(0.5).then(|| rng.pick(&self.critical_tasks(schedule))).flatten();
        let task = critical.unwrap_or_else(|| mapping[rng.below(count)].0);
        let (position, home) = (self.positions[task], self.resource(task));
        let relatives = schedule.parents(task).chain(schedule.children(task));
        let mut targets =
            Vec::from_iter(relatives.map(|edge| self.resource(edge.task)).filter(|&on| on != home));
        if targets.is_empty() || rng.chance(0.5) {
            targets = schedule.candidates(task).to_vec();
        }
        let target = rng.pick(&targets).filter(|&target| target != home && rng.chance(0.8));

        if let Some(target) = target {
            self.move_chain(&mut mapping, task, target, schedule, rng);
            let on_target = mapping.iter().zip(&self.mapping).filter(|(_, (_, on))| *on == target);
            let others = Vec::from_iter(on_target.map(|(&(other, _), _)| other));
            if let Some(other) = rng.pick(&others).filter(|_| rng.chance(0.3)) {
                self.move_chain(&mut mapping, other, home, schedule, rng);
            }
        }
        if target.is_none() || rng.chance(0.3) {
            let first = schedule.parents(task).map(|edge| self.positions[edge.task] + 1).max().unwrap_or(0);
            let end = schedule.children(task).map(|edge| self.positions[edge.task]).min().unwrap_or(count);
            let moved = mapping.remove(position);
            mapping.insert(first + rng.below(end - first), moved);
        }
        mapping
    }

    /// Moves `task` to `target`, often with the ancestors and descendants that exchange most data with it at home.
    fn move_chain(
        &self,
        mapping: &mut Mapping,
        task: TaskId,
        target: ResourceId,
        schedule: &Schedule,
        rng: &mut Rng,
    ) {
        let heaviest = |edges: &mut dyn Iterator<Item = Edge>| {
            let at_home = edges.filter(|edge| self.resource(edge.task) == self.resource(task));
            at_home.max_by_key(|edge| Score(edge.data_mb)).map(|edge| edge.task)
        };
        let mut length = || if rng.chance(0.4) { 1 } else { 1 + rng.below(LONGEST_CHAIN) };
        let up =
            std::iter::successors(Some(task), |&task| heaviest(&mut schedule.parents(task))).take(length());
        let down =
            std::iter::successors(Some(task), |&task| heaviest(&mut schedule.children(task))).take(length());
        for task in up.chain(down).filter(|&task| schedule.candidates(task).has(target)) {
            mapping[self.positions[task]].1 = target;
        }
    }
}
