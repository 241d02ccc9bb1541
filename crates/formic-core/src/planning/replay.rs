//! How a schedule would run on the experiment's own network.
//!
//! This follows the engine and `space-shared` event by event, since the order of two ends in one instant decides
//! whose data gets a link first.

use rustc_hash::FxHashMap;

use super::{Booking, PerTask, Schedule};
use crate::collections::{PerResource, Timeline};
use crate::model::{Link, NetworkType};
use crate::time::later;
use crate::{BuildPlan, Flows, Forecast, Grid, Plan, ResourceId, Room, Round, TaskId};

/// On the `max-min` network, only the last this many standing placements compete for links. Flows are slow to follow,
/// and an overloaded stream has thousands in each round.
const MOST_COMPETING: usize = 256;

/// Tells how the schedules of one round would run if all estimates were true, with transfers that get in each
/// other's way and nodes that have to wake.
///
/// Of transfers that are already under way, it knows only for how long they keep each resource's link busy. On
/// the `max-min` network, data for all but the last 256 standing placements takes as long as on an idle route.
#[derive(Clone, Debug)]
pub struct Replay {
    /// What is already running. Absent if a schedule's own times are the answer.
    plans: Option<PerResource<Plan>>,
}

impl Replay {
    /// A replay for `schedule`, which is of this `round`, and for its clones.
    pub fn new(schedule: &Schedule, round: &Round) -> Self {
        let sleeps = round.resources().any(|resource| round.energy(resource).sleeps());
        let is_foreseen = round.network() == Some(NetworkType::Ideal) && round.has_root() && !sleeps;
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
    /// Parents and flows.
    awaited: u32,
    /// Whether its data would be sent as flows.
    competes: bool,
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
    /// Only on the `max-min` network. Each has the position of the entry that waits for it.
    flows: Option<Flows<Option<usize>>>,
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
            flows: (grid.network() == Some(NetworkType::MaxMin)).then(|| Flows::new(grid.topology().clone())),
            due: grid.resources().collect(),
        };
        for flows in run.flows.iter_mut().filter(|_| grid.has_root()) {
            for resource in grid.resources() {
                let link = plans[resource].link();
                let backlog_mb = (link.free_s - run.now_s) / link.sending_time(1.0);
                if backlog_mb > 0.0 && backlog_mb.is_finite() {
                    flows.send(None, resource, backlog_mb, None, run.now_s);
                }
            }
        }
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
        let position = self.entries.len();
        let is_awaited = |parent| grid.output_of(parent).is_none() && schedule.output(parent).is_some();
        let awaited = grid.parents(task).iter().filter(|edge| is_awaited(edge.task)).count() as u32;
        match self.booked.get(task) {
            Some(_) => self.booked[task] = Some(position),
            None => _ = self.standing.insert(task, position),
        }
        let times = Forecast { start_s: f64::INFINITY, finish_s: f64::INFINITY };
        let competes =
            self.booked.get(task).is_some() || self.standing.len() + MOST_COMPETING > problem.standing.len();
        self.entries.push(Entry { booking, next: None, awaited, competes, arrival_s: self.now_s, times });
        if problem.destinations.get(&task).is_some_and(|&(to, _)| to == resource) {
            // When it will be there is not known, but that is no sooner than on an idle link.
            let output = |parent| grid.output_of(parent).and_then(|_| schedule.output(parent));
            self.entries[position].arrival_s = problem.ready_time(task, resource, output);
        } else {
            grid.transfers(task, resource).for_each(|(from, size_mb)| self.send(from, size_mb, position));
        }
    }

    /// Sends data `from` a resource, or input, to the entry at `position`.
    fn send(&mut self, from: Option<ResourceId>, size_mb: f64, position: usize) {
        let (grid, entry) = (self.grid, &mut self.entries[position]);
        let to = entry.booking.resource;
        let link = &mut self.resources[to].link;
        let seconds = from.map_or(link.transfer_time(size_mb), |from| grid.edge_time(size_mb, from, to));
        let network = grid.network().filter(|_| from.is_some() || grid.has_root());
        match (network, &mut self.flows) {
            (None, _) => entry.arrival_s = later(entry.arrival_s, link.send(seconds, self.now_s)),
            (_, Some(flows)) if entry.competes && seconds > 0.0 && seconds.is_finite() => {
                flows.send(from, to, size_mb, Some(position), self.now_s);
                entry.awaited += 1;
            }
            _ => entry.arrival_s = later(entry.arrival_s, self.now_s + seconds),
        }
    }

    fn count_down(&mut self, position: usize) {
        let entry = &mut self.entries[position];
        entry.awaited -= 1;
        let to = entry.booking.resource;
        self.due.extend((self.resources[to].first == Some(position)).then_some(to));
    }

    fn position(&self, task: TaskId) -> Option<usize> {
        self.booked.get(task).map_or_else(|| self.standing.get(&task).copied(), |&position| position)
    }

    fn finish(mut self, times: &mut PerTask<Forecast>) {
        let mut arrived = Vec::new();
        while self.now_s < f64::INFINITY {
            while let Some((_, event)) = self.events.pop_until(self.now_s) {
                self.handle(event);
            }
            self.due.sort_unstable();
            self.due.dedup();
            (0..self.due.len()).for_each(|index| self.dispatch_what_can_go(self.due[index]));
            self.due.clear();
            self.now_s = self.events.next_time();
            if let Some(flows) = &mut self.flows
                && flows.next_time() < self.now_s
            {
                self.now_s = flows.next_time();
                flows.step(|position, _| arrived.extend(position));
                arrived.drain(..).for_each(|position| self.count_down(position));
            }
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

    fn send_output(&mut self, task: TaskId, from: ResourceId) {
        for edge in self.grid.children(task) {
            if let Some(position) = self.position(edge.task) {
                self.send(Some(from), edge.data_mb, position);
                self.count_down(position);
            }
        }
    }

    fn dispatch_what_can_go(&mut self, resource: ResourceId) {
        let state = &mut self.resources[resource];
        while let Some(position) = state.first.filter(|_| !state.is_waiting) {
            let entry = &mut self.entries[position];
            let (task, nodes) = (entry.booking.task, entry.booking.nodes.as_deref());
            let room = self.grid.room_on(task, resource);
            if entry.awaited > 0 || !state.free.holds(room) {
                return;
            }
            entry.times = state.plan.enqueue_task(self.grid, task, nodes, later(entry.arrival_s, self.now_s));
            (state.free, state.first) = (state.free - room, entry.next);
            // The next may go while this one's nodes wake.
            let placed_s = state.plan.profile().start_s();
            state.is_waiting = placed_s > self.now_s;
            match state.is_waiting {
                true => self.events.push(placed_s, Event::Start(position)),
                false => self.events.push(entry.times.finish_s, Event::End(task, resource)),
            }
        }
    }
}
