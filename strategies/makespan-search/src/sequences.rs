//! The search for any platform: annealing over the order of tasks on each machine.
//!
//! With several cores or a link, a machine's end is no sum, so each trial replays the machines that it changes.
//! A trial passes if the later of those ends is no later than before, give or take the temperature.

use formic_core::prelude::*;
use formic_core::search::{Batch, between};
use rustc_hash::FxHashMap;

use crate::budget::{is_shorter, meets};
use crate::schedule::Schedule;

/// The range of a cycle's first temperature, as a fraction of the mean time between ends on a machine.
const HEAT: [f64; 2] = [3e-3, 2.0];
/// A cycle's steps for each pair of tasks, unless that leaves too few cycles. The first has no heat.
const STEPS_PER_PAIR: u64 = 300;
const FEWEST_CYCLES: u64 = 6;
/// The share of trials that start from a machine that stands in the way of a record.
const FOCUS: f64 = 0.5;
/// The steps that a trial costs, and each task that it replays.
const STEPS_PER_TRIAL: u64 = 30;
const STEPS_PER_REPLAY: u64 = 4;

/// The shortest schedule that `steps` lead to from `start`. None ends before `bound`.
pub fn search(batch: &Batch, start: Schedule, bound: f64, steps: u64, rng: &mut Rng) -> Schedule {
    let mut annealing = Annealing::new(batch, start);
    let used_machines = annealing.schedule.iter().filter(|tasks| !tasks.is_empty()).count();
    let spacing = annealing.record * used_machines as f64 / batch.tasks().len() as f64;
    let length = (STEPS_PER_PAIR * (batch.tasks().len() as u64).pow(2)).min(steps.div_ceil(FEWEST_CYCLES));
    let mut heat = 0.0;
    while annealing.steps < steps && !meets(annealing.record, bound) {
        let end = steps.min(annealing.steps + length);
        while annealing.steps < end && !meets(annealing.record, bound) {
            let left = (end - annealing.steps) as f64 / length as f64;
            annealing.try_move(rng.exponential(heat * left * left * left), rng);
        }
        annealing.return_to_record();
        heat = spacing * between(HEAT, rng.unit());
    }
    annealing.schedule
}

struct Annealing<'a> {
    batch: &'a Batch<'a>,
    schedule: Schedule,
    ends: Vec<f64>,
    record: f64,
    /// The machines that differ from the record's schedule, as they were there.
    saved: FxHashMap<usize, (Vec<TaskId>, f64)>,
    /// Every machine that ends no sooner than the record, among some that did a while ago, and their count.
    late: Vec<usize>,
    late_count: usize,
    /// The tasks of the two machines on trial.
    trial: [Vec<TaskId>; 2],
    steps: u64,
}

impl<'a> Annealing<'a> {
    fn new(batch: &'a Batch<'a>, schedule: Schedule) -> Self {
        let ends = schedule.iter().enumerate().map(|(machine, tasks)| batch.end(machine, tasks)).collect();
        let (saved, late, trial) = Default::default();
        let mut annealing =
            Self { batch, schedule, ends, record: 0.0, saved, late, late_count: 0, trial, steps: 0 };
        annealing.set_record();
        annealing
    }

    /// Moves a task within its machine or to another, or swaps two, unless that loses more than `allowance`.
    fn try_move(&mut self, allowance: f64, rng: &mut Rng) {
        self.steps += STEPS_PER_TRIAL;
        let from = if rng.chance(FOCUS) { self.late_machine(rng) } else { rng.below(self.schedule.len()) };
        if self.schedule[from].is_empty() {
            return;
        }
        let position = rng.below(self.schedule[from].len());
        let task = self.schedule[from][position];
        let to = self
            .batch
            .machine_of(rng.pick(self.batch.candidates(task)).expect("a task's machine is a candidate"));

        let [source, target] = &mut self.trial;
        source.clone_from(&self.schedule[from]);
        source.remove(position);
        target.clone_from(if from == to { source } else { &self.schedule[to] });
        let place = rng.below(target.len() + 1);
        let may_swap = |&other: &TaskId| self.batch.candidates(other).has(self.batch.machines()[from]);
        if from != to && rng.chance(0.7) && target.get(place).is_some_and(may_swap) {
            source.insert(position, std::mem::replace(&mut target[place], task));
        } else {
            target.insert(place, task);
        }

        let limit = self.ends[from].max(self.ends[to]) + allowance;
        let Some(target_end) = self.trial_end(1, to, limit) else { return };
        if from != to {
            let Some(source_end) = self.trial_end(0, from, limit) else { return };
            self.adopt(0, from, source_end);
        }
        self.adopt(1, to, target_end);
        if self.late_count == 0 {
            self.set_record();
        }
    }

    fn late_machine(&mut self, rng: &mut Rng) -> usize {
        loop {
            let position = rng.below(self.late.len());
            if self.is_late(self.late[position]) {
                return self.late[position];
            }
            self.late.swap_remove(position);
        }
    }

    fn is_late(&self, machine: usize) -> bool {
        !is_shorter(self.ends[machine], self.record)
    }

    /// When one side of the trial would end on `machine`, unless that is after `limit`.
    fn trial_end(&mut self, side: usize, machine: usize, limit: f64) -> Option<f64> {
        let (tasks, copied) = (&self.trial[side], self.batch.plan(machine).releases().size_hint().0);
        self.steps += STEPS_PER_REPLAY * tasks.len() as u64 + copied as u64 / 4;
        self.batch
            .replay(machine, tasks)
            .try_fold(0.0, |end, finish| (finish <= limit).then(|| finish.max(end)))
    }

    fn adopt(&mut self, side: usize, machine: usize, end: f64) {
        let was_late = self.is_late(machine);
        self.saved.entry(machine).or_insert_with(|| (self.schedule[machine].clone(), self.ends[machine]));
        std::mem::swap(&mut self.schedule[machine], &mut self.trial[side]);
        self.ends[machine] = end;
        self.late_count = self.late_count + usize::from(self.is_late(machine)) - usize::from(was_late);
        if self.is_late(machine) && !was_late {
            self.late.push(machine);
        }
    }

    fn set_record(&mut self) {
        self.saved.clear();
        self.record = self.ends.iter().copied().fold(0.0, f64::max);
        self.late = (0..self.ends.len()).filter(|&machine| self.is_late(machine)).collect();
        self.late_count = self.late.len();
        self.steps += self.ends.len() as u64;
    }

    /// Undoes what a cycle did since the record, unless it is as good.
    fn return_to_record(&mut self) {
        if self.ends.iter().any(|&end| end > self.record) {
            for (machine, (tasks, end)) in self.saved.drain() {
                (self.schedule[machine], self.ends[machine]) = (tasks, end);
            }
        }
        self.set_record();
    }
}
