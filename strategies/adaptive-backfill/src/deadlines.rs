//! The guard against starvation: by when each waiting task should start.

use formic_core::prelude::*;

use crate::job::Job;

/// A task's *age* is its wait, plus this share of the limit if it is as wide as the grid, which is slow to empty.
const WIDTH: f64 = 0.35;
/// The age at which a task is overdue, as a share of the limit.
const OVERDUE: f64 = 0.6;

/// The deadlines of one pass.
pub struct Deadlines {
    /// How many tasks lie between the front of the queue and the last that is overdue.
    pub overdue: usize,
    limit_s: f64,
    /// The tasks that are wider than all before them. Room for these is mostly room for any of the others.
    widest: Vec<Guarded>,
}

struct Guarded {
    position: usize,
    task: TaskId,
    /// When its age was 0.
    born_s: f64,
    outlook: Option<Outlook>,
}

/// The resource on which a task can start soonest.
struct Outlook {
    resource: ResourceId,
    profile: Profile,
    /// When the task first fits there, and all that is free then.
    first_fit: (f64, FreeRoom),
}

impl Deadlines {
    /// For `jobs` in queue order, none of which should wait longer than `limit_s`.
    pub fn new(jobs: &[Job], limit_s: f64, now_s: f64) -> Self {
        let (mut overdue, mut widest, mut share) = (0, Vec::new(), 0.0);
        for (position, job) in jobs.iter().enumerate() {
            let born_s = job.since_s - WIDTH * job.share * limit_s;
            if now_s - born_s >= OVERDUE * limit_s {
                overdue = position + 1;
            }
            if job.share > share {
                share = job.share;
                widest.push(Guarded { position, task: job.task, born_s, outlook: None });
            }
        }
        Self { overdue, limit_s, widest }
    }

    /// Whether the task at `position` may hold `place` until `finish_s`. It must leave room for each one before it
    /// at an age between [`OVERDUE`] and the limit, by its `shortness`.
    pub fn allow(
        &mut self,
        position: usize,
        shortness: f64,
        (resource, placement): (ResourceId, &Placement),
        finish_s: f64,
        round: &Round,
    ) -> bool {
        let age_s = self.limit_s * (OVERDUE + (1.0 - OVERDUE) * shortness);
        self.widest.iter_mut().take_while(|guarded| guarded.position < position).all(|guarded| {
            let deadline_s = guarded.born_s + age_s;
            finish_s <= deadline_s
                || guarded.room_from(deadline_s, resource, round).is_none_or(|(at_s, mut free)| {
                    free.take(placement);
                    finish_s <= at_s || free.holds(&round.demand(guarded.task, resource))
                })
        })
    }

    pub fn note_start(&mut self, position: usize, resource: ResourceId) {
        self.widest.retain(|guarded| guarded.position != position);
        for guarded in &mut self.widest {
            guarded.outlook.take_if(|outlook| outlook.resource == resource);
        }
    }
}

impl Guarded {
    /// If it waits for `resource`: the first time from `from_s` on at which it fits, and all that is free then.
    fn room_from(&mut self, from_s: f64, resource: ResourceId, round: &Round) -> Option<(f64, FreeRoom)> {
        if self.outlook.is_none() {
            let resource = round.earliest_start(self.task)?;
            let profile = round.plan(resource).profile().clone();
            let first_fit = profile.first_fit(&round.demand(self.task, resource))?;
            self.outlook = Some(Outlook { resource, profile, first_fit });
        }
        let outlook = self.outlook.as_ref().filter(|outlook| outlook.resource == resource)?;
        if from_s <= outlook.first_fit.0 {
            return Some(outlook.first_fit.clone());
        }
        let mut profile = outlook.profile.clone();
        profile.advance(from_s);
        profile.first_fit(&round.demand(self.task, resource))
    }
}
