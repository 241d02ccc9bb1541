//! Sweep after sweep, ever colder.

use formic_core::prelude::*;
use formic_core::search::between;

use super::moves::Heat;
use super::sweep::{Node, State, Sweep};
use crate::mapping::Mapping;
use crate::model::Model;

/// From 0 to 1 of the cooling: the softness as a share of the makespan, and the temperature.
const SOFTNESS: [f64; 2] = [0.02, 0.001];
const TEMPERATURE: [f64; 2] = [0.3, 0.05];
/// Where tasks are short beside the makespan, the softness is a share of this many typical run times instead.
const RUN_TIMES: f64 = 15.0;
/// A search with fewer sweeps than this could not recover from its heat, and so begins colder.
const FEWEST_SWEEPS: f64 = 200.0;
const STEPS_PER_TASK: f64 = 150.0;
/// The share of sweeps in which chains move as a whole.
const TIED: f64 = 0.85;

pub struct Annealer<'m>(Sweep<'m>);

impl<'m> Annealer<'m> {
    /// Begins with `mapping`, in which each task takes the lane of its resource that is free first.
    pub fn new(model: &'m Model, mapping: &Mapping) -> Self {
        let (mut nodes, mut order) = (vec![Node::default(); mapping.len() + 1], Vec::new());
        let mut ends_s = vec![0.0f64; model.columns.len()];
        for &(task, resource) in mapping {
            let task = model.graph.number(task);
            let column = model.resources.position(resource).expect("a candidate has a column") as u32;
            let first = model.columns.partition_point(|&other| other < column);
            let lanes = (first..ends_s.len()).take_while(|&lane| model.columns[lane] == column);
            let lane = lanes.min_by_key(|&lane| Score(ends_s[lane])).expect("a resource has a lane");
            let (cell, routes) = (model.cell(task, column), model.routes(column));
            let arrivals = model.graph.parents.of(task).iter().map(|arc| {
                let parent = &nodes[arc.task as usize];
                parent.path_s + routes[parent.column as usize].time(arc)
            });
            ends_s[lane] = arrivals.fold(ends_s[lane].max(cell.release_s), f64::max) + cell.seconds;
            let node = &mut nodes[task as usize];
            (node.lane, node.column, node.path_s) = (lane as u32, column, ends_s[lane]);
            order.push(task);
        }
        order.reverse();
        let makespan_s = ends_s.into_iter().fold(0.0, f64::max);
        Self(Sweep::new(model, State { nodes, order, is_forward: false, makespan_s }))
    }

    /// Goes through this stretch of the cooling. Gives the best mapping that it has met, and its makespan. If transfers
    /// have a [`price`](Heat::price), the makespan is not all that counts, and it gives the last.
    pub fn run(self, steps: u64, [from, to]: [f64; 2], price: f64, rng: &mut Rng) -> (Mapping, f64) {
        let Self(mut sweep) = self;
        let (model, mut best) = (sweep.model, sweep.state.clone());
        let sweeps = steps as f64 / (STEPS_PER_TASK * model.graph.tasks.len() as f64);
        let from = to + (from - to) * (sweeps / FEWEST_SWEEPS).sqrt().min(1.0);
        while sweep.steps < steps && best.makespan_s > 0.0 {
            let progress = from + (to - from) * sweep.steps as f64 / steps as f64;
            let scale_s = (RUN_TIMES * model.typical_s).clamp(best.makespan_s / 1e3, best.makespan_s);
            let heat = Heat {
                softness_s: scale_s * between(SOFTNESS, progress),
                temperature: between(TEMPERATURE, progress),
                price,
            };
            sweep.run(Some(heat), rng.chance(TIED), rng);
            if price > 0.0 || sweep.state.makespan_s < best.makespan_s {
                best.clone_from(&sweep.state);
            }
        }

        // A forward sweep gives the starts.
        sweep.state = best;
        (0..if sweep.state.is_forward { 1 } else { 2 }).for_each(|_| sweep.run(None, false, rng));
        let mut order = std::mem::take(&mut sweep.swept);
        order.sort_by_key(|&task| Score(sweep.node(task).start_s));
        let place =
            |task: u32| (model.graph.tasks[task as usize], model.resources[sweep.node(task).column as usize]);
        (order.into_iter().map(place).collect(), sweep.state.makespan_s)
    }
}
