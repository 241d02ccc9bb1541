//! Ejection chains: a task moves, the machine that it overloads passes another on, and so forth.
//!
//! This is the inner loop. It works on weighted times in single precision, and only proposes: records
//! are judged on the exact times.

use formic_core::Rng;

/// The most moves in a chain.
const LONGEST: usize = 8;
/// In choosing how to go on, overload at the far end counts this much, since the next move may clear it.
const OPTIMISM: f32 = 0.3;
/// A chain ends when clearing its last overload for free would still leave it this many temperatures short.
const PATIENCE: f32 = 2.0;
/// The steps that a move costs besides its looks at exits.
const STEPS_PER_MOVE: u64 = 12;

/// A possible move of a task off its machine.
#[derive(Clone, Copy)]
pub struct Exit {
    pub task: u32,
    pub to: u32,
    /// The load that leaves its machine, and the load that reaches the other.
    pub relief: f32,
    pub burden: f32,
    /// The change in cost.
    pub change: f32,
}

/// A machine's load above the target, negative if it has room, and the price of a unit of it.
#[derive(Clone, Copy, Default)]
pub struct Pressure {
    pub excess: f32,
    pub penalty: f32,
}

pub struct Chain {
    temperature: f64,
    surcharge: f32,
    moves: Vec<Exit>,
    /// The excesses from before the moves that are being tried.
    undo: Vec<(usize, f32)>,
}

impl Chain {
    pub fn new(temperature: f64, surcharge: f64) -> Self {
        Self { temperature, surcharge: surcharge as f32, moves: Vec::new(), undo: Vec::new() }
    }

    /// The moves of the last chain grown, or none if it was refused.
    pub fn accepted(&self) -> &[Exit] {
        &self.moves
    }

    /// Starts with a random exit of `from` and goes on greedily. The best ending seen is accepted or
    /// refused by Metropolis's rule. Leaves `pressures` as they were, and gives the steps taken.
    pub fn grow(
        &mut self,
        mut from: usize,
        exits: &[Vec<Exit>],
        pressures: &mut [Pressure],
        rng: &mut Rng,
    ) -> u64 {
        self.moves.clear();
        let mut steps = STEPS_PER_MOVE;
        let Some(mut exit) = rng.pick(&exits[from]) else { return steps };
        let mut to_beat = rng.exponential(self.temperature) as f32;
        let (mut change, mut ending) = (0.0, None);
        loop {
            let to = exit.to as usize;
            let (source, mut target) = (pressures[from], pressures[to]);
            // The change so far, as if the machine just reached were not overloaded at all.
            let open = change + exit.change + self.extra(source, -exit.relief) - self.penalty(target, 0.0);
            target.excess += exit.burden;
            change = open + self.penalty(target, 0.0);
            if change < to_beat {
                (to_beat, ending) = (change, Some((self.moves.len(), exit)));
            }
            let is_hopeless = open > to_beat + PATIENCE * self.temperature as f32;
            if is_hopeless || target.excess <= 0.0 || self.moves.len() + 1 == LONGEST {
                break;
            }
            self.moves.push(exit);
            self.undo.extend([(from, source.excess), (to, pressures[to].excess)]);
            pressures[from].excess -= exit.relief;
            pressures[to] = target;

            steps += STEPS_PER_MOVE + exits[to].len() as u64;
            let (mut to_close, mut to_lead, mut next) = (to_beat - open, f32::MAX, None);
            for exit in &exits[to] {
                let near = exit.change + self.penalty(target, -exit.relief);
                let far = self.extra(pressures[exit.to as usize], exit.burden);
                if near + far < to_close && self.is_new(exit) {
                    to_close = near + far;
                    (to_beat, ending) = (open + to_close, Some((self.moves.len(), *exit)));
                }
                if near + OPTIMISM * far < to_lead {
                    (to_lead, next) = (near + OPTIMISM * far, Some(exit));
                }
            }
            let Some(&next) = next.filter(|next| self.is_new(next)) else { break };
            (from, exit) = (to, next);
        }
        self.undo.drain(..).rev().for_each(|(machine, excess)| pressures[machine].excess = excess);
        self.moves.truncate(ending.map_or(0, |(length, _)| length));
        self.moves.extend(ending.map(|(_, exit)| exit));
        steps
    }

    /// Whether the task of `exit` has not yet moved in this chain.
    fn is_new(&self, exit: &Exit) -> bool {
        self.moves.iter().all(|earlier| earlier.task != exit.task)
    }

    /// The penalty of a machine with `load` added.
    #[inline]
    fn penalty(&self, machine: Pressure, load: f32) -> f32 {
        let excess = machine.excess + load;
        machine.penalty * if excess > 0.0 { excess + self.surcharge } else { 0.0 }
    }

    /// What adding `load` does to the penalty of a machine.
    #[inline]
    fn extra(&self, machine: Pressure, load: f32) -> f32 {
        self.penalty(machine, load) - self.penalty(machine, 0.0)
    }
}
