//! Annealing in cycles, on cost plus a penalty for ending after a target just below the record.
//!
//! A cycle starts with a light penalty, under which tasks drift back to their cheapest machines, and
//! raises it until overload is squeezed out. Amounts of cost are measured in *gaps*: the weighted
//! distance from the record to the bound, for each machine.

use formic_core::Rng;
use formic_core::search::between;

use super::Matrix;
use super::chain::{Chain, Exit, Pressure};
use super::prices::Prices;
use crate::budget::{is_shorter, meets};

/// The price of a unit of overload at the start and the end of a cycle.
const PENALTY: [f64; 2] = [0.14, 6.0];
/// The temperature, in gaps.
const TEMPERATURE: f64 = 0.16;
/// Any overload counts as this many gaps more, since a record needs every machine to be free of it.
const SURCHARGE: f64 = 0.6;
/// The range of the largest regret that a cycle allows, in gaps.
const REACH: [f64; 2] = [1.0, 3.0];
/// A cycle draws about this many detours for each machine, if more are in reach.
const DETOURS_PER_MACHINE: f64 = 60.0;
/// Every other cycle blurs costs by up to this many gaps, so that it falls into a different valley.
const BLUR: f64 = 0.12;
/// How far the target lies from the record toward the bound.
const AMBITION: f64 = 0.01;
/// The share of chains that start from an overloaded machine.
const FOCUS: f64 = 0.3;
/// The chains between two updates of the penalties, and the share of its blame that a machine keeps.
const CHAINS_PER_UPDATE: usize = 100;
const MEMORY: f32 = 0.985;

/// A machine that a task may use in this cycle.
#[derive(Clone, Copy)]
struct Place {
    machine: usize,
    cost: f32,
    blurred_cost: f32,
}

pub struct Annealing<'a> {
    matrix: &'a Matrix,
    homes: Vec<usize>,
    /// When each machine would end, and how many of the tasks it has.
    ends: Vec<f64>,
    counts: Vec<usize>,
    places: Vec<Vec<Place>>,
    /// For each machine, every move that takes a task off it.
    exits: Vec<Vec<Exit>>,
    pressures: Vec<Pressure>,
    overloaded: Vec<usize>,
    /// How often each machine has been overloaded of late. Its share of the penalty follows this.
    blame: Vec<f32>,
    pub record: f64,
    pub record_homes: Option<Vec<usize>>,
    pub steps: u64,
}

impl<'a> Annealing<'a> {
    pub fn new(matrix: &'a Matrix, homes: Vec<usize>, record: f64) -> Self {
        let machines = matrix.machines();
        let (mut ends, mut counts) = (matrix.busy.clone(), vec![0; machines]);
        for (task, &home) in homes.iter().enumerate() {
            ends[home] += matrix.time(task, home);
            counts[home] += 1;
        }
        let mut annealing = Self {
            matrix,
            places: vec![Vec::new(); homes.len()],
            homes,
            ends,
            counts,
            exits: vec![Vec::new(); machines],
            pressures: vec![Pressure::default(); machines],
            overloaded: Vec::new(),
            blame: vec![1.0; machines],
            record,
            record_homes: None,
            steps: 0,
        };
        annealing.note_record();
        annealing
    }

    /// Runs one cycle of about `length` steps.
    pub fn anneal(&mut self, prices: &Prices, length: u64, rng: &mut Rng) {
        let machines = self.matrix.machines();
        let gap = (self.record - prices.bound) * prices.weights.iter().sum::<f64>() / machines as f64;
        self.choose_places(prices, gap, rng);
        self.measure(prices);
        let (start, mut chain) = (self.steps, Chain::new(gap * TEMPERATURE, gap * SURCHARGE));
        while self.steps - start < length {
            self.set_penalties(between(PENALTY, (self.steps - start) as f64 / length as f64));
            for _ in 0..CHAINS_PER_UPDATE {
                let focus = if rng.chance(FOCUS) { rng.pick(&self.overloaded) } else { None };
                let machine = focus.unwrap_or_else(|| rng.below(machines));
                self.steps += chain.grow(machine, &self.exits, &mut self.pressures, rng);
                if !chain.accepted().is_empty() {
                    chain.accepted().iter().for_each(|exit| self.take(exit));
                    if self.note_record() && meets(self.record, prices.bound) {
                        return;
                    }
                    self.measure(prices);
                }
            }
        }
    }

    /// Gives each task its cheapest machine, its present one, and the detours that are in reach.
    fn choose_places(&mut self, prices: &Prices, gap: f64, rng: &mut Rng) {
        let reach = gap * between(REACH, rng.unit());
        let blur = if rng.chance(0.5) { gap * BLUR * rng.unit() } else { 0.0 };
        let detours = &prices.detours[..prices.detours.partition_point(|detour| detour.regret < reach)];
        let share = DETOURS_PER_MACHINE * self.matrix.machines() as f64 / detours.len() as f64;
        let drawn: Vec<_> =
            detours.iter().filter(|_| rng.chance(share)).map(|d| (d.task, d.machine)).collect();
        let others = (prices.homes.iter().copied().enumerate().chain(drawn)).filter(|&(task, machine)| {
            machine != self.homes[task] && self.matrix.fits(task, machine, self.record)
        });

        self.places.iter_mut().for_each(Vec::clear);
        for (task, machine) in self.homes.iter().copied().enumerate().chain(others) {
            let cost = self.matrix.time(task, machine) * prices.weights[machine];
            let blurred_cost = (cost - rng.exponential(blur * cost.sqrt())) as f32;
            self.places[task].push(Place { machine, cost: cost as f32, blurred_cost });
        }
        self.exits.iter_mut().for_each(Vec::clear);
        (0..self.homes.len()).for_each(|task| self.open_exits(task));
        self.steps += (16 * self.homes.len() + 4 * detours.len()) as u64;
    }

    fn open_exits(&mut self, task: usize) {
        let (home, places) = (self.homes[task], &self.places[task]);
        let here = places.iter().find(|place| place.machine == home).expect("a task is at one of its places");
        self.exits[home].extend(places.iter().filter(|there| there.machine != home).map(|there| Exit {
            task: task as u32,
            to: there.machine as u32,
            relief: here.cost,
            burden: there.cost,
            change: there.blurred_cost - here.blurred_cost,
        }));
    }

    fn take(&mut self, exit: &Exit) {
        let (task, to) = (exit.task as usize, exit.to as usize);
        let from = std::mem::replace(&mut self.homes[task], to);
        self.steps += self.exits[from].len() as u64 + 16;
        self.exits[from].retain(|other| other.task != exit.task);
        self.open_exits(task);
        self.ends[from] -= self.matrix.time(task, from);
        self.ends[to] += self.matrix.time(task, to);
        self.counts[from] -= 1;
        self.counts[to] += 1;
    }

    /// Keeps the present schedule if it beats the record.
    fn note_record(&mut self) -> bool {
        let ends =
            || self.ends.iter().zip(&self.counts).filter(|&(_, &count)| count > 0).map(|(&end, _)| end);
        let is_record = ends().all(|end| is_shorter(end, self.record));
        if is_record {
            self.record = ends().fold(0.0, f64::max);
            self.record_homes.get_or_insert_default().clone_from(&self.homes);
            self.steps += self.homes.len() as u64 / 8;
        }
        is_record
    }

    /// Works out each machine's overload. Work from earlier rounds is no overload, however long.
    fn measure(&mut self, prices: &Prices) {
        let target = self.record - AMBITION * (self.record - prices.bound);
        self.overloaded.clear();
        for (machine, pressure) in self.pressures.iter_mut().enumerate() {
            let late = self.ends[machine] - target.max(self.matrix.busy[machine]);
            let late = if self.counts[machine] > 0 { late } else { late.min(0.0) };
            pressure.excess = (late * prices.weights[machine]) as f32;
            if pressure.excess > 0.0 {
                self.overloaded.push(machine);
            }
        }
        self.steps += self.pressures.len() as u64;
    }

    fn set_penalties(&mut self, mean: f64) {
        self.blame.iter_mut().for_each(|blame| *blame = 1.0 + (*blame - 1.0) * MEMORY);
        self.overloaded.iter().for_each(|&machine| self.blame[machine] += 1.0);
        let scale = mean as f32 * self.blame.len() as f32 / self.blame.iter().sum::<f32>();
        for (pressure, blame) in self.pressures.iter_mut().zip(&self.blame) {
            pressure.penalty = blame * scale;
        }
    }
}
