//! When each task on one resource is expected to run, at the learnt speed.
//!
//! The dispatcher's forecast rests on advertised speeds, which are the very thing in doubt.

use std::collections::VecDeque;

use formic_core::prelude::*;

/// A plan for up to this many tasks is redone after each outcome. A longer one is redone after as
/// many outcomes as keep the work for each at this level.
const REPLAN_STEPS: usize = 16;
/// Running tasks keep their expected ends until the learnt speed has moved by this share.
const RETIME_CHANGE: f64 = 0.1;

#[derive(Clone, Copy)]
struct Job {
    task: TaskId,
    advertised_s: f64,
    /// When its input arrives, until it starts.
    start_s: f64,
}

pub(crate) struct Timetable {
    resource: ResourceId,
    whole: Room,
    stretch: f64,
    /// The stretch at which all running tasks were last timed.
    timed_stretch: f64,
    pub link: Link,
    running: Profile<Job>,
    waiting: VecDeque<(Job, Room)>,
    /// The future with the waiting tasks, and the outcomes since it was made. Absent if none wait.
    plan: Option<(Profile, usize)>,
}

impl Timetable {
    pub fn new(resource: ResourceId, grid: &Grid) -> Self {
        let (whole, link) = (grid.resource(resource).room(), grid.resource(resource).link());
        let (running, waiting) = (Profile::new(whole, 0.0), VecDeque::new());
        Self { resource, whole, stretch: 1.0, timed_stretch: 1.0, link, running, waiting, plan: None }
    }

    pub fn set_stretch(&mut self, stretch: f64, now_s: f64) {
        self.stretch = stretch;
        if (stretch - self.timed_stretch).abs() > RETIME_CHANGE * self.timed_stretch {
            self.timed_stretch = stretch;
            let running = std::mem::replace(&mut self.running, Profile::new(self.whole, 0.0));
            running.changes().for_each(|(_, room, job)| self.start(job, room, 0.0));
            self.replan(now_s);
        }
    }

    pub fn assign(&mut self, task: TaskId, view: &View) {
        let (fields, now_s) = (view.task(task), view.now());
        let advertised_s = view.run_time(task, self.resource);
        let start_s = self.link.send(view.transfer_time(task, self.resource), now_s);
        let (job, room) = (Job { task, advertised_s, start_s }, fields.room());
        if self.free().holds(room) {
            return self.start(job, room, now_s);
        }
        self.waiting.push_back((job, room));
        match &mut self.plan {
            Some((plan, _)) => _ = plan.enqueue(room, start_s, advertised_s * self.stretch),
            None => self.replan(now_s),
        }
    }

    pub fn end(&mut self, task: TaskId, now_s: f64) {
        // It has not run here if the dispatcher follows another order, or shares cores.
        if !self.running.release_where(|job| job.task == task) {
            self.waiting.iter().position(|(job, _)| job.task == task).map(|at| self.waiting.remove(at));
        }
        while let Some((job, room)) = self.waiting.pop_front_if(|next| self.running.free().holds(next.1)) {
            self.start(job, room, now_s);
        }
        if let Some((_, outcomes)) = &mut self.plan {
            *outcomes += 1;
            let tasks = self.running.changes().len() + self.waiting.len();
            if self.waiting.is_empty() || *outcomes * REPLAN_STEPS >= tasks {
                self.replan(now_s);
            }
        }
    }

    fn start(&mut self, job: Job, room: Room, now_s: f64) {
        let start_s = job.start_s.max(now_s);
        self.running.book_for(Job { start_s, ..job }, room, 0.0, start_s + job.advertised_s * self.stretch);
    }

    fn replan(&mut self, now_s: f64) {
        self.plan = (!self.waiting.is_empty()).then(|| {
            let mut plan = Profile::new(self.whole, now_s);
            for (end_s, room, job) in self.running.changes() {
                plan.advance(job.start_s);
                plan.book(room, job.start_s, end_s);
            }
            for &(job, room) in &self.waiting {
                plan.enqueue(room, job.start_s, job.advertised_s * self.stretch);
            }
            (plan, 0)
        });
    }

    /// The room that a new task could have at once.
    pub fn free(&self) -> Room {
        if self.waiting.is_empty() { self.running.free() } else { Room::ZERO }
    }

    /// When a new task is expected to get `room`, and room that it would then find.
    pub fn next_free(&self, room: Room) -> (f64, Room) {
        self.plan.as_ref().map_or_else(|| self.running.next_free(room), |(plan, _)| plan.next_free(room))
    }

    /// When the first running task is expected to end, and its advertised run time.
    pub fn first_due(&self) -> Option<(f64, f64)> {
        self.running.changes().next().map(|(end_s, _, job)| (end_s, job.advertised_s))
    }
}
