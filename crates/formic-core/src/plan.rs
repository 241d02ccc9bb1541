//! The expected future of one resource.

use crate::model::Link;
use crate::nodes::Wanted;
use crate::{Grid, Placement, Profile, ResourceId, Room, Slot, TaskId, View};

/// When a task is expected to hold its cores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forecast {
    /// When it would get them.
    pub start_s: f64,
    /// When it would end.
    pub finish_s: f64,
}

impl Forecast {
    /// Its start or its finish.
    #[inline]
    pub fn time_of(self, moment: Moment) -> f64 {
        match moment {
            Moment::Start => self.start_s,
            Moment::Finish => self.finish_s,
        }
    }
}

/// One of the two times in a [`Forecast`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// When the task would get its cores.
    Start,
    /// When it would end.
    Finish,
}

/// Room that is expected to come free.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Release {
    /// When.
    pub at_s: f64,
    /// How much.
    pub room: Room,
}

/// The expected future of one resource, whose link and cores serve tasks strictly in turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    resource: ResourceId,
    now_s: f64,
    link: Link,
    profile: Profile,
}

impl Plan {
    /// When `task` would start and finish if it were appended.
    #[inline]
    pub fn forecast(&self, grid: &Grid, task: TaskId) -> Forecast {
        self.forecast_from(grid, task, self.ready_time(grid, task))
    }

    /// The same if its input and data were there at `ready_s`.
    #[inline]
    pub fn forecast_from(&self, grid: &Grid, task: TaskId, ready_s: f64) -> Forecast {
        let start_s = match self.profile.knows_nodes() {
            true => self.start_on_nodes(grid, task, ready_s),
            false => self.profile.earliest_gap(grid.room_on(task, self.resource), ready_s, 0.0),
        };
        Forecast { start_s, finish_s: start_s + grid.run_time(task, self.resource) }
    }

    /// Puts `task` after everything in the plan, even if it has no input and could overtake a transfer.
    #[inline]
    pub fn append(&mut self, grid: &Grid, task: TaskId) -> Forecast {
        let ready_s = self.link.send(grid.transfer_time_over(&self.link, task, self.resource), self.now_s);
        self.enqueue_task(grid, task, None, ready_s)
    }

    fn start_on_nodes(&self, grid: &Grid, task: TaskId, ready_s: f64) -> f64 {
        let turn = self.profile.turn(Wanted::Any(&grid.demand(task, self.resource)), ready_s);
        turn.map_or(f64::INFINITY, |(.., start_s)| start_s)
    }

    fn enqueue_on_nodes(&mut self, wanted: Wanted, ready_s: f64, seconds: f64) -> Forecast {
        let Some((from_s, placement, start_s)) = self.profile.turn(wanted, ready_s) else {
            return Forecast { start_s: f64::INFINITY, finish_s: f64::INFINITY };
        };
        self.profile.forget_until(from_s);
        self.profile.reserve(&Slot { from_s, until_s: start_s + seconds, placement });
        Forecast { start_s, finish_s: start_s + seconds }
    }

    /// Whether it tells the resource's nodes apart, so that totals of room may promise too much.
    #[inline]
    pub fn knows_nodes(&self) -> bool {
        self.profile.knows_nodes()
    }

    /// Appends `tasks` as if they were assigned together, so that those whose transfers end first go first. Gives
    /// each one's position in `tasks` with its forecast, in the order in which they would start.
    #[inline]
    pub fn append_all(mut self, grid: &Grid, tasks: &[TaskId]) -> impl Iterator<Item = (usize, Forecast)> {
        let (link, resource) = (self.link, self.resource);
        let transfer_s = move |position: usize| grid.transfer_time_over(&link, tasks[position], resource);
        // Transfers that take turns end in the order given, which needs no sorting.
        let (in_turn, ideal) = if link.is_ideal { (0, tasks.len()) } else { (tasks.len(), 0) };
        let mut by_arrival = Vec::from_iter(0..ideal);
        by_arrival.sort_by_cached_key(|&position| transfer_s(position).to_bits());
        let direct = (0..in_turn).filter(move |&position| transfer_s(position) == 0.0);
        let sent = (0..in_turn).filter(move |&position| transfer_s(position) > 0.0);
        direct
            .chain(sent)
            .chain(by_arrival)
            .map(move |position| (position, self.append(grid, tasks[position])))
    }

    /// When the input and data of `task` would have arrived.
    #[inline]
    pub fn ready_time(&self, grid: &Grid, task: TaskId) -> f64 {
        self.link.ready_time(grid.transfer_time_over(&self.link, task, self.resource), self.now_s)
    }

    /// The earliest time at which `room` is free, after every task in the plan has started.
    /// Infinite if the resource is too small.
    #[inline]
    pub fn earliest(&self, room: Room) -> f64 {
        self.profile.next_free(room).0
    }

    /// The room that is free at `time_s`, once every task in the plan has started.
    #[inline]
    pub fn free_at(&self, time_s: f64) -> Room {
        self.profile.free_at(time_s)
    }

    /// When everything in the plan will have ended.
    #[inline]
    pub fn end_time(&self) -> f64 {
        self.profile.end_time()
    }

    pub(crate) fn link(&self) -> Link {
        self.link
    }

    /// Its free room over time, from the moment when every task in the plan has started.
    #[inline]
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The room that is left once the last task in the plan has started, before any release.
    #[inline]
    pub fn free(&self) -> Room {
        self.profile.free()
    }

    /// When the rest comes free, earliest first. A task that overruns its estimate ends now.
    pub fn releases(&self) -> impl Iterator<Item = Release> {
        self.profile.changes().map(|(at_s, room, ())| Release { at_s: at_s.max(self.now_s), room })
    }
}

/// The methods with which a dispatcher builds a [`Plan`] and keeps it current.
pub trait BuildPlan {
    /// The plan of a resource that has nothing to do at `now_s`.
    fn idle(grid: &Grid, resource: ResourceId, now_s: f64) -> Self;

    /// The same at present, which also tells the resource's nodes apart if that matters, and knows which sleep.
    fn idle_with_nodes(view: &View, resource: ResourceId) -> Self;

    /// Moves the present to `now_s`, so that nothing new is expected to happen before it.
    fn advance(&mut self, now_s: f64);

    /// Marks the link as busy until `until_s`.
    fn book_link(&mut self, until_s: f64);

    /// Marks `room` as held from `start_s` until `until_s`, whether it fits or not.
    fn hold(&mut self, room: Room, start_s: f64, until_s: f64);

    /// Takes back a [`hold`](Self::hold), if it is still in the plan.
    fn release(&mut self, room: Room, until_s: f64);

    /// Holds `room` for `seconds`, from the first moment after `ready_s` at which it is free.
    fn enqueue(&mut self, room: Room, ready_s: f64, seconds: f64) -> Forecast;

    /// Like [`hold`](Self::hold), on the slot's nodes.
    fn hold_slot(&mut self, slot: &Slot);

    /// Takes back a [`hold_slot`](Self::hold_slot) whose task has ended at `now_s`.
    fn release_slot(&mut self, slot: &Slot, now_s: f64);

    /// Like [`advance`](Self::advance), for a plan of running tasks alone: those that are overdue end now.
    fn advance_running(&mut self, now_s: f64);

    /// Like [`enqueue`](Self::enqueue), for what `task` holds, on the `named` nodes or else on any.
    fn enqueue_task(
        &mut self,
        grid: &Grid,
        task: TaskId,
        named: Option<&Placement>,
        ready_s: f64,
    ) -> Forecast;
}

impl BuildPlan for Plan {
    fn idle(grid: &Grid, resource: ResourceId, now_s: f64) -> Self {
        let advertised = grid.resource(resource);
        Self { resource, now_s, link: advertised.link(), profile: Profile::new(advertised.room(), now_s) }
    }

    fn idle_with_nodes(view: &View, resource: ResourceId) -> Self {
        let plan = Self::idle(view, resource, view.now());
        match view.nodes_if_they_matter(resource) {
            Some(nodes) => Self { profile: plan.profile.with_nodes(nodes), ..plan },
            None => plan,
        }
    }

    #[inline]
    fn hold_slot(&mut self, slot: &Slot) {
        self.profile.advance(slot.from_s);
        self.profile.reserve(slot);
    }

    #[inline]
    fn release_slot(&mut self, slot: &Slot, now_s: f64) {
        self.profile.cancel_at(&Slot { from_s: f64::NEG_INFINITY, ..slot.clone() }, now_s);
    }

    #[inline]
    fn advance_running(&mut self, now_s: f64) {
        self.advance(now_s);
        self.profile.delay_overdue(now_s);
    }

    #[inline]
    fn enqueue_task(
        &mut self,
        grid: &Grid,
        task: TaskId,
        named: Option<&Placement>,
        ready_s: f64,
    ) -> Forecast {
        let seconds = grid.run_time(task, self.resource);
        if !self.profile.knows_nodes() {
            return self.enqueue(grid.room_on(task, self.resource), ready_s, seconds);
        }
        let demand = grid.demand(task, self.resource);
        self.enqueue_on_nodes(named.map_or(Wanted::Any(&demand), Wanted::Named), ready_s, seconds)
    }

    #[inline]
    fn advance(&mut self, now_s: f64) {
        self.now_s = now_s;
        self.profile.advance(now_s);
    }

    #[inline]
    fn book_link(&mut self, until_s: f64) {
        self.link.free_s = self.link.free_s.max(until_s);
    }

    #[inline]
    fn hold(&mut self, room: Room, start_s: f64, until_s: f64) {
        self.profile.advance(start_s);
        self.profile.book(room, start_s, until_s);
    }

    fn release(&mut self, room: Room, until_s: f64) {
        self.profile.release(room, f64::NEG_INFINITY, until_s);
    }

    #[inline]
    fn enqueue(&mut self, room: Room, ready_s: f64, seconds: f64) -> Forecast {
        let start_s = self.profile.enqueue(room, ready_s, seconds);
        Forecast { start_s, finish_s: start_s + seconds }
    }
}
