//! What is booked on one resource.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Booking;
use crate::collections::Score;
use crate::nodes::Wanted;
use crate::profile::Steps;
use crate::time::later;
use crate::{Grid, Placement, Profile, ResourceId, Room, Slot, TaskId};

/// A search among nodes reads every change before its slot, so the older half is forgotten at this many.
const MOST_CHANGES_ON_NODES: usize = 2048;

#[derive(Clone, Debug)]
pub(super) struct Timetable {
    resource: ResourceId,
    free: Free,
    /// The latest [`Booking::turn`].
    last_turn: (Score, bool),
    /// On nodes, a copy that has forgotten all before that turn, so that a search after it need not read that.
    tail: OnceCell<Box<Profile>>,
    /// What bookings take at each time. A task of no length may borrow it in the instant before they do, and so
    /// needs no gap. Kept only if there is such a task.
    beginnings: Option<BTreeMap<Score, Room>>,
}

#[derive(Clone, Debug)]
enum Free {
    InAll(Steps),
    /// A task of no length holds its nodes until the next number after its start.
    OnNodes(Box<Profile>),
}

impl Timetable {
    pub fn new(resource: ResourceId, profile: Profile, lends: bool) -> Self {
        let last_turn = (Score(profile.start_s()), false);
        let free = match profile.knows_nodes() {
            true => Free::OnNodes(profile.into()),
            false => Free::InAll(Steps::new(&profile)),
        };
        Self { resource, free, last_turn, tail: OnceCell::new(), beginnings: lends.then(BTreeMap::new) }
    }

    fn booking(&self, task: TaskId, start_s: f64, seconds: f64, nodes: Option<Placement>) -> Booking {
        Booking {
            task,
            resource: self.resource,
            start_s,
            finish_s: start_s + seconds,
            nodes: nodes.map(Rc::new),
        }
    }

    /// The earliest booking from `ready_s` on, also between others, unless its start `is_too_late`.
    #[inline(always)]
    pub fn insert(
        &self,
        grid: &Grid,
        task: TaskId,
        ready_s: f64,
        seconds: f64,
        is_too_late: impl Fn(f64) -> bool,
    ) -> Option<Booking> {
        let (start_s, nodes) = match &self.free {
            Free::InAll(steps) => {
                let room = grid.room_on(task, self.resource);
                let in_gap_s = steps.earliest(room, ready_s, seconds, &is_too_late);
                match &self.beginnings {
                    Some(beginnings) if seconds == 0.0 => {
                        let is_sooner =
                            |at_s| !is_too_late(at_s) && in_gap_s.is_none_or(|gap_s| at_s < gap_s);
                        let mut sooner =
                            beginnings.range(Score(ready_s)..).take_while(|(at, _)| is_sooner(at.0));
                        (sooner.find(|(_, taken)| taken.holds(room)).map(|(at, _)| at.0).or(in_gap_s)?, None)
                    }
                    _ => (in_gap_s?, None),
                }
            }
            Free::OnNodes(profile) => {
                let slot = profile.earliest_slot(&grid.demand(task, self.resource), ready_s, seconds);
                slot.filter(|slot| !is_too_late(slot.from_s))
                    .map(|slot| (slot.from_s, Some(slot.placement)))?
            }
        };
        Some(self.booking(task, start_s, seconds, nodes))
    }

    /// The earliest booking from `ready_s` on whose turn comes after all others, on the `named` nodes or on any.
    pub fn append(
        &self,
        grid: &Grid,
        task: TaskId,
        named: Option<&Placement>,
        ready_s: f64,
    ) -> Option<Booking> {
        let (seconds, (Score(last_s), last_has_length)) =
            (grid.run_time(task, self.resource), self.last_turn);
        let would_go_first = last_has_length && last_s + seconds == last_s;
        let from_s = later(ready_s, if would_go_first { last_s.next_up() } else { last_s });
        let demand = grid.demand(task, self.resource);
        let (start_s, nodes) = match &self.free {
            Free::InAll(steps) => (steps.earliest(demand.room, from_s, seconds, |_| false)?, None),
            Free::OnNodes(profile) => {
                let tail = self.tail.get_or_init(|| {
                    let mut tail = profile.clone();
                    tail.forget_until(last_s);
                    tail
                });
                let wanted = named.map_or(Wanted::Any(&demand), Wanted::Named);
                let (start_s, nodes, _) = tail.turn(wanted, later(from_s, profile.start_s()))?;
                (start_s, Some(nodes))
            }
        };
        Some(self.booking(task, start_s, seconds, nodes))
    }

    pub fn book(&mut self, grid: &Grid, booking: &Booking) {
        let (room, &Booking { start_s, finish_s, .. }) = (grid.room_on(booking.task, self.resource), booking);
        self.last_turn = self.last_turn.max(booking.turn());
        match &mut self.free {
            Free::InAll(steps) => {
                steps.book(room, start_s, finish_s);
                if let Some(beginnings) = self.beginnings.as_mut().filter(|_| finish_s > start_s) {
                    *beginnings.entry(Score(start_s)).or_default() += room;
                }
            }
            Free::OnNodes(profile) => {
                let placement = booking.nodes.as_deref().cloned().unwrap_or(room.into());
                let slot = Slot { from_s: start_s, until_s: later(finish_s, start_s.next_up()), placement };
                profile.reserve(&slot);
                // Only a booking that comes last moves the tail on. One in a gap has it made afresh.
                match self.tail.get_mut() {
                    Some(tail) if start_s >= tail.start_s() => {
                        tail.forget_until(start_s);
                        tail.reserve(&slot);
                    }
                    _ => self.tail = OnceCell::new(),
                }
                if profile.changes().len() > MOST_CHANGES_ON_NODES {
                    let older = profile.changes().take(MOST_CHANGES_ON_NODES / 2);
                    let last_start = older.filter(|(_, room, ())| room.cores < 0).last();
                    last_start.inspect(|(start_s, ..)| profile.forget_until(start_s.next_up()));
                }
            }
        }
    }

    /// Lets nothing new begin before `time_s`, or before what begins then.
    pub fn forget_until(&mut self, time_s: f64) {
        if let Some(beginnings) = &mut self.beginnings {
            *beginnings = beginnings.split_off(&Score(time_s.next_up()));
        }
        match &mut self.free {
            Free::InAll(steps) => steps.forget_until(time_s),
            Free::OnNodes(profile) => profile.forget_until(time_s),
        }
    }
}
