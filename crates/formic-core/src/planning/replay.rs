//! How a schedule would run on the experiment's own network.
//!
//! This follows the engine and `space-shared` event by event, since the order of two ends in one instant decides
//! whose data gets a link first.

use rustc_hash::FxHashMap;

use super::{Booking, PerTask, Schedule};
use crate::collections::{PerResource, Timeline};
use crate::model::{Link, NetworkType};
use crate::time::later;
use crate::{BuildPlan, Forecast, Grid, Plan, ResourceId, Room, Round, TaskId};

/// Tells how the schedules of one round would run if all estimates were true, with transfers that get in each
/// other's way and nodes that have to wake.
#[derive(Clone, Debug)]
pub struct Replay {
    /// What is already running. Absent if a schedule's own times are the answer.
    plans: Option<PerResource<Plan>>,
}

impl Replay {
    /// A replay for `schedule`, which is of this `round`, and for its clones.
    pub fn new(schedule: &Schedule, round: &Round) -> Self {
        let sleeps = round.resources().any(|resource| round.energy(resource).sleeps());
        let is_foreseen = round.network() == Some(NetworkType::Ideal) && !sleeps;
        let is_needed = !is_foreseen && !schedule.problem.goes_on_from_last_plan;
        Self { plans: is_needed.then(|| PerResource::new(round, |resource| round.plan(resource))) }
    }

    /// Whether a run can differ from its schedule.
    pub fn may_differ(&self) -> bool {
        self.plans.is_some()
    }

    /// The start and finish of each task if `schedule` were committed; infinite for one that is not booked.
    pub fn times(&self, schedule: &Schedule) -> PerTask<Forecast> {
        let mut times = schedule.per_task(|_| Forecast { start_s: f64::INFINITY, finish_s: f64::INFINITY });
        match &self.plans {
            Some(plans) => Run::new(schedule, plans).finish(&mut times),
            None => {
                for &Booking { task, start_s, finish_s, .. } in schedule.bookings() {
                    times[task] = Forecast { start_s, finish_s };
                }
            }
        }
        times
    }
}

#[derive(Clone, Copy)]
enum Event {
    /// The entry at this position starts.
    Start(usize),
    /// A task ends, and gives back its room if it is an entry.
    End(TaskId, ResourceId),
    /// A task that was already running gives back this room.
    Release(ResourceId, Room),
}

/// A placement, and what it waits for.
struct Entry<'s> {
    booking: &'s Booking,
    /// The position of the next on its resource.
    next: Option<usize>,
    unfinished_parents: u32,
    arrival_s: f64,
    times: Forecast,
}

struct ResourceState {
    plan: Plan,
    link: Link,
    free: Room,
    /// The position of the first entry that has yet to be dispatched.
    first: Option<usize>,
    /// Whether one has been dispatched and has yet to start.
    is_waiting: bool,
}

struct Run<'s> {
    grid: &'s Grid,
    now_s: f64,
    /// In the order of placing.
    entries: Vec<Entry<'s>>,
    booked: PerTask<Option<usize>>,
    standing: FxHashMap<TaskId, usize>,
    resources: PerResource<ResourceState>,
    events: Timeline<Event>,
    /// The resources whose first entry may be able to go.
    due: Vec<ResourceId>,
}

impl<'s> Run<'s> {
    fn new(schedule: &'s Schedule, plans: &PerResource<Plan>) -> Self {
        let (grid, problem) = (schedule.grid(), &*schedule.problem);
        let state = |resource: ResourceId| {
            let plan = plans[resource].clone();
            ResourceState { link: plan.link(), free: plan.free(), plan, first: None, is_waiting: false }
        };
        let mut run = Self {
            grid,
            now_s: problem.now_s,
            entries: Vec::with_capacity(problem.standing.len() + schedule.bookings.len()),
            booked: schedule.per_task(|_| None),
            standing: FxHashMap::default(),
            resources: PerResource::new(grid, state),
            events: Timeline::default(),
            due: grid.resources().collect(),
        };
        let (_, order) = schedule.order_of_placing();
        order.into_iter().for_each(|booking| run.place(booking, schedule));
        for (position, entry) in run.entries.iter_mut().enumerate().rev() {
            entry.next = run.resources[entry.booking.resource].first.replace(position);
        }
        for resource in grid.resources() {
            plans[resource]
                .releases()
                .for_each(|end| run.events.push(end.at_s, Event::Release(resource, end.room)));
        }
        let is_running = |task| grid.output_of(task).is_none() && !run.standing.contains_key(&task);
        let mut running = Vec::from_iter(problem.outputs.iter().filter(|&(&task, _)| is_running(task)));
        running.sort_unstable_by_key(|&(&task, _)| task);
        for (&task, &(resource, finish_s)) in running {
            run.events.push(finish_s, Event::End(task, resource));
        }
        run
    }

    fn place(&mut self, booking: &'s Booking, schedule: &Schedule) {
        let (grid, problem, &Booking { task, resource, .. }) = (self.grid, &schedule.problem, booking);
        let link = &mut self.resources[resource].link;
        let arrival_s = match problem.destinations.get(&task) {
            // When it will be there is not known, but that is no sooner than on an idle link.
            Some(&(to, _)) if to == resource => problem
                .ready_time(task, to, |parent| grid.output_of(parent).and_then(|_| schedule.output(parent))),
            _ => link.send(grid.transfer_time(task, resource), self.now_s),
        };
        let is_awaited = |parent| grid.output_of(parent).is_none() && schedule.output(parent).is_some();
        let unfinished_parents =
            grid.parents(task).iter().filter(|edge| is_awaited(edge.task)).count() as u32;
        match self.booked.get(task) {
            Some(_) => self.booked[task] = Some(self.entries.len()),
            None => _ = self.standing.insert(task, self.entries.len()),
        }
        let times = Forecast { start_s: f64::INFINITY, finish_s: f64::INFINITY };
        self.entries.push(Entry { booking, next: None, unfinished_parents, arrival_s, times });
    }

    fn position(&self, task: TaskId) -> Option<usize> {
        self.booked.get(task).map_or_else(|| self.standing.get(&task).copied(), |&position| position)
    }

    fn finish(mut self, times: &mut PerTask<Forecast>) {
        while self.now_s < f64::INFINITY {
            while let Some((_, event)) = self.events.pop_until(self.now_s) {
                self.handle(event);
            }
            self.due.sort_unstable();
            self.due.dedup();
            (0..self.due.len()).for_each(|index| self.dispatch_what_can_go(self.due[index]));
            self.due.clear();
            self.now_s = self.events.next_time();
        }
        for entry in self.entries.iter().filter(|entry| self.booked.get(entry.booking.task).is_some()) {
            times[entry.booking.task] = entry.times;
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Start(position) => {
                let Entry { booking: &Booking { task, resource, .. }, times, .. } = self.entries[position];
                self.events.push(times.finish_s, Event::End(task, resource));
                self.resources[resource].is_waiting = false;
                self.due.push(resource);
            }
            Event::End(task, resource) => {
                if self.position(task).is_some() {
                    self.handle(Event::Release(resource, self.grid.room_on(task, resource)));
                }
                self.send_output(task, resource);
            }
            Event::Release(resource, room) => {
                self.resources[resource].free += room;
                self.due.push(resource);
            }
        }
    }

    /// The network's part: when the data of a task that ends now reaches each of its children.
    fn send_output(&mut self, task: TaskId, from: ResourceId) {
        for edge in self.grid.children(task) {
            let Some(position) = self.position(edge.task) else { continue };
            let child = &mut self.entries[position];
            let to = child.booking.resource;
            let arrival_s =
                self.resources[to].link.send(self.grid.edge_time(edge.data_mb, from, to), self.now_s);
            child.arrival_s = later(child.arrival_s, arrival_s);
            child.unfinished_parents -= 1;
            self.due.extend((self.resources[to].first == Some(position)).then_some(to));
        }
    }

    fn dispatch_what_can_go(&mut self, resource: ResourceId) {
        let state = &mut self.resources[resource];
        while let Some(position) = state.first.filter(|_| !state.is_waiting) {
            let entry = &mut self.entries[position];
            let (task, nodes) = (entry.booking.task, entry.booking.nodes.as_deref());
            let room = self.grid.room_on(task, resource);
            if entry.unfinished_parents > 0 || !state.free.holds(room) {
                return;
            }
            entry.times = state.plan.enqueue_task(self.grid, task, nodes, later(entry.arrival_s, self.now_s));
            (state.free, state.first) = (state.free - room, entry.next);
            state.is_waiting = entry.times.start_s > self.now_s;
            match state.is_waiting {
                true => self.events.push(entry.times.start_s, Event::Start(position)),
                false => self.events.push(entry.times.finish_s, Event::End(task, resource)),
            }
        }
    }
}
