//! A resource's free room over time.

mod node_steps;
mod reservations;
mod slots;
mod steps;

use std::collections::VecDeque;
use std::sync::Arc;

pub use self::reservations::Reservations;
pub use self::slots::Slot;
pub(crate) use self::steps::Steps;

use crate::Room;
use crate::nodes::NodeProfile;
use crate::time::later;

/// The free room of one resource over time. Nothing new can begin before its [`start_s`](Self::start_s).
///
/// ```
/// # use formic_core::prelude::*;
/// let cores = |count| Room::new(count, 0.0);
/// let mut profile = Profile::new(cores(4), 0.0);
/// profile.book(cores(3), 0.0, 10.0);
/// profile.book(cores(4), 15.0, 20.0);
/// assert_eq!(profile.earliest_gap(cores(2), 0.0, 5.0), 10.0);
/// assert_eq!(profile.earliest_gap(cores(2), 0.0, 6.0), 20.0);
/// profile.release(cores(4), 15.0, 20.0);
/// assert_eq!(profile.earliest_gap(cores(2), 0.0, 6.0), 10.0);
/// ```
///
/// Methods that take a [`Room`] count the resource as a whole. Those that deal in [`Slot`]s also know its nodes.
/// `T` is for those who need to know whose booking ends when.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile<T = ()> {
    start_s: f64,
    /// Before any of the changes, some of which may lie before the start.
    free: Room,
    /// By time, and at one time the ends of bookings before the beginnings of others.
    changes: VecDeque<Change<T>>,
    /// No more than this many of the changes begin a booking.
    beginnings: usize,
    /// Kept only where it matters which nodes are free.
    nodes: Option<Arc<NodeProfile>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Change<T> {
    at_s: f64,
    /// Negative where a booking begins.
    room: Room,
    tag: T,
}

impl Profile {
    /// Takes `room` from `from_s` until `until_s`, whether it is free or not.
    #[inline]
    pub fn book(&mut self, room: Room, from_s: f64, until_s: f64) {
        self.book_for((), room, from_s, until_s);
    }

    /// Takes back a booking that was made with the same arguments, unless it is over and forgotten.
    pub fn release(&mut self, room: Room, from_s: f64, until_s: f64) {
        if from_s < until_s && self.remove(until_s, room) {
            if self.beginnings > 0 && self.remove(from_s, -room) {
                self.beginnings -= 1;
            } else {
                self.free += room;
            }
        }
    }

    fn remove(&mut self, at_s: f64, room: Room) -> bool {
        let first = self.changes.partition_point(|change| change.at_s < at_s);
        let mut tied = self.changes.range(first..).take_while(|change| change.at_s == at_s);
        tied.position(|change| change.room == room).and_then(|at| self.changes.remove(first + at)).is_some()
    }

    /// Books `room` in turn: for `seconds`, from the first gap after `ready_s`, before which nothing else can
    /// then begin. Gives that time.
    #[inline]
    pub fn enqueue(&mut self, room: Room, ready_s: f64, seconds: f64) -> f64 {
        self.advance(ready_s);
        if self.beginnings > 0 {
            self.start_s = self.earliest_gap(room, ready_s, seconds);
        }
        // What lies before the new start is folded in, so that a long line costs little for each task.
        while !self.free.holds(room)
            && let Some(change) = self.changes.pop_front()
        {
            self.free += change.room;
            self.beginnings -= usize::from(change.room.cores < 0);
            self.advance(change.at_s);
        }
        self.book(room, self.start_s, self.start_s + seconds);
        self.start_s
    }
}

impl<T: Copy> Profile<T> {
    /// A resource that has `room` free from `start_s` on.
    pub fn new(room: Room, start_s: f64) -> Self {
        Self { start_s, free: room, changes: VecDeque::new(), beginnings: 0, nodes: None }
    }

    /// The earliest time at which anything new can begin.
    #[inline]
    pub fn start_s(&self) -> f64 {
        self.start_s
    }

    /// Lets nothing new begin before `time_s`.
    #[inline]
    pub fn advance(&mut self, time_s: f64) {
        self.start_s = later(self.start_s, time_s);
    }

    /// The earliest time from `from_s` on at which `room` is free for `seconds`, also between bookings.
    /// Infinite if the resource is too small.
    #[inline]
    pub fn earliest_gap(&self, room: Room, from_s: f64, seconds: f64) -> f64 {
        self.find_gap(room, from_s, seconds).0
    }

    /// The earliest time at which `room` is free, and at least how much is free then.
    #[inline]
    pub fn next_free(&self, room: Room) -> (f64, Room) {
        self.find_gap(room, self.start_s, 0.0)
    }

    #[inline(always)]
    fn find_gap(&self, room: Room, from_s: f64, seconds: f64) -> (f64, Room) {
        let (mut start_s, mut free, mut beginnings) =
            (later(self.start_s, from_s), self.free, self.beginnings);
        for change in &self.changes {
            if !free.holds(room) {
                start_s = later(start_s, change.at_s);
            } else if beginnings == 0 || (change.at_s > start_s && change.at_s >= start_s + seconds) {
                break;
            }
            free += change.room;
            beginnings -= usize::from(change.room.cores < 0);
        }
        (if free.holds(room) { start_s } else { f64::INFINITY }, free)
    }

    /// The room that is free at `time_s`, which is not before the start.
    #[inline]
    pub fn free_at(&self, time_s: f64) -> Room {
        let past = self.changes.iter().take_while(|change| change.at_s <= time_s);
        past.fold(self.free, |free, change| free + change.room)
    }

    /// When all bookings will have ended.
    #[inline]
    pub fn end_time(&self) -> f64 {
        self.changes.back().map_or(self.start_s, |last| later(last.at_s, self.start_s))
    }

    /// The room that is free before any of the [`changes`](Self::changes).
    #[inline]
    pub fn free(&self) -> Room {
        self.free
    }

    /// When room comes free, or is taken if it is negative, and for whom; earliest first.
    #[inline]
    pub fn changes(&self) -> impl ExactSizeIterator<Item = (f64, Room, T)> {
        self.changes.iter().map(|change| (change.at_s, change.room, change.tag))
    }

    /// Like [`book`](Profile::book), on behalf of `tag`.
    #[inline(always)]
    pub fn book_for(&mut self, tag: T, room: Room, from_s: f64, until_s: f64) {
        if from_s <= self.start_s {
            self.free -= room;
        } else if from_s < until_s {
            let position = self.changes.partition_point(|change| change.at_s <= from_s);
            self.changes.insert(position, Change { at_s: from_s, room: -room, tag });
            self.beginnings += 1;
        } else {
            return;
        }
        if self.changes.back().is_none_or(|last| last.at_s < until_s) {
            return self.changes.push_back(Change { at_s: until_s, room, tag });
        }
        let mut position = self.changes.partition_point(|change| change.at_s <= until_s);
        let begins_then =
            |change: &&Change<T>| change.at_s == until_s && change.room.max(Room::ZERO) != change.room;
        if self.beginnings > 0 {
            position -= self.changes.range(..position).rev().take_while(begins_then).count();
        }
        self.changes.insert(position, Change { at_s: until_s, room, tag });
    }

    /// Takes back the first booking whose tag passes `test`. None may begin after the start.
    #[inline]
    pub fn release_where(&mut self, test: impl Fn(T) -> bool) -> bool {
        let position = self.changes.iter().position(|change| test(change.tag));
        position.and_then(|at| self.changes.remove(at)).map(|end| self.free += end.room).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Seed, Stream};

    #[test]
    fn an_unlimited_disk_is_still_there_after_a_booking_of_the_whole_resource() {
        let whole = Room::new(4, f64::INFINITY);
        let mut profile = Profile::new(whole, 0.0);
        profile.book(whole, 5.0, 10.0);
        assert_eq!(profile.earliest_gap(Room::new(1, 1.0), 0.0, 6.0), 10.0);
    }

    #[test]
    fn bookings_of_disk_alone_may_follow_each_other() {
        let (mut profile, half) = (Profile::new(Room::new(1, 10.0), 0.0), Room::new(0, 5.0));
        profile.book(half, 10.0, 20.0);
        profile.book(half, 0.0, 10.0);
        assert_eq!(profile.earliest_gap(Room::new(1, 5.0), 0.0, 15.0), 0.0);
    }

    #[test]
    fn gaps_are_those_of_a_table_of_seconds() {
        for seed in 0..300 {
            let mut rng = Seed::from(seed).rng(Stream::Workload);
            let (whole, mut first) = (Room::new(6, 6.0), 0);
            let (mut profile, mut table, mut booked) = (Profile::new(whole, 0.0), [whole; 600], Vec::new());
            for _ in 0..40 {
                let room = Room::new(1 + rng.below(4) as u32, rng.below(5) as f64);
                let (from, seconds) = (rng.below(60), 1 + rng.below(9));
                let fits = |&start: &usize| table[start..start + seconds].iter().all(|free| free.holds(room));
                let start = (from.max(first)..).find(fits).unwrap();
                assert_eq!(
                    profile.earliest_gap(room, from as f64, seconds as f64),
                    start as f64,
                    "seed {seed}"
                );
                if rng.chance(0.1) {
                    first = start;
                    assert_eq!(
                        profile.enqueue(room, from as f64, seconds as f64),
                        start as f64,
                        "seed {seed}"
                    );
                } else {
                    profile.book(room, start as f64, (start + seconds) as f64);
                }
                booked.push((room, start, start + seconds));
                table[start..start + seconds].iter_mut().for_each(|free| *free -= room);
                if rng.chance(0.3) {
                    let (room, from, until) = booked.swap_remove(rng.below(booked.len()));
                    profile.release(room, from as f64, until as f64);
                    table[from..until].iter_mut().for_each(|free| *free += room);
                }
                assert_eq!(profile.free_at((first + from) as f64), table[first + from], "seed {seed}");
            }
        }
    }
}
