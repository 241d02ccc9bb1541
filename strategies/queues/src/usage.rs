//! Each user's past use, which fades with time.

use formic_core::prelude::*;

use crate::by_user::owner;

/// Slurm's default half-life, and its default greatest age.
pub const WEEK_S: Positive = Positive::new(604_800.0);

/// Charges are scaled up as time passes, instead of all accounts being scaled down, until they have
/// doubled this often.
const MAX_DOUBLINGS: f64 = 512.0;

/// Work over all the cores that a task holds, charged by the estimate when a task is assigned and corrected when its attempt ends.
pub struct Usage {
    half_life_s: f64,
    /// The time at which a charge counts at face value.
    epoch_s: f64,
    used: Vec<f64>,
    total: f64,
    /// When each task's present attempt was charged.
    charged_s: Vec<f64>,
}

impl Usage {
    pub fn new(half_life_s: Positive, grid: &Grid) -> Self {
        Self {
            half_life_s: *half_life_s,
            epoch_s: 0.0,
            used: vec![0.0; grid.user_count() + 1],
            total: 0.0,
            charged_s: vec![0.0; grid.task_count()],
        }
    }

    /// The use of an [`owner`], in a unit that is the same for all of them.
    pub fn of(&self, owner: usize) -> f64 {
        self.used[owner]
    }

    /// The same as a share of everyone's use.
    pub fn share_of(&self, owner: usize) -> f64 {
        if self.total > 0.0 { self.used[owner] / self.total } else { 0.0 }
    }

    /// To be called with every event. Gives the owners whose figures it has changed.
    pub fn follow(&mut self, event: &Event, view: &View) -> std::ops::Range<usize> {
        match *event {
            Event::Assigned { task, resource } => {
                let is_rescaled = view.now() - self.epoch_s > MAX_DOUBLINGS * self.half_life_s;
                if is_rescaled {
                    self.move_epoch(view.now());
                }
                self.charged_s[task.index()] = view.now();
                let owner = self.charge(task, resource, view.task(task).estimate_mi, view);
                if is_rescaled { 0..self.used.len() } else { owner..owner + 1 }
            }
            Event::Ended(Outcome { task, resource, run_time_s, .. }) => {
                let held_mi = run_time_s * view.resource(resource).mips;
                let owner = self.charge(task, resource, held_mi - view.task(task).estimate_mi, view);
                owner..owner + 1
            }
            _ => 0..0,
        }
    }

    fn weight_at(&self, time_s: f64) -> f64 {
        libm::exp2((time_s - self.epoch_s) / self.half_life_s)
    }

    fn charge(&mut self, task: TaskId, resource: ResourceId, mi_per_core: f64, grid: &Grid) -> usize {
        let cores = grid.room_on(task, resource).cores as f64;
        let amount = mi_per_core * cores * self.weight_at(self.charged_s[task.index()]);
        let owner = owner(task, grid);
        let amount = amount.max(-self.used[owner]);
        self.used[owner] += amount;
        self.total += amount;
        owner
    }

    fn move_epoch(&mut self, now_s: f64) {
        let growth = self.weight_at(now_s);
        self.used.iter_mut().for_each(|used| *used /= growth);
        self.total = self.used.iter().sum();
        self.epoch_s = now_s;
    }
}
