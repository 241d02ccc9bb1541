use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::model::Column;
use crate::{Outcome, ResourceId};

/// Things that are due at known times. They come out earliest first, and in order of addition on a tie.
#[derive(Clone, Debug)]
pub struct Timeline<T> {
    entries: BinaryHeap<Entry<T>>,
    added: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Entry<T> {
    /// The bits of a float that is not negative sort as it does, and integers compare faster.
    time_bits: u64,
    serial: u64,
    pub item: T,
}

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self { entries: BinaryHeap::new(), added: 0 }
    }
}

impl<T> Timeline<T> {
    /// Adds `item`, due at `time_s`.
    ///
    /// # Panics
    /// If the time is negative or NaN.
    #[inline(always)]
    pub fn push(&mut self, time_s: f64, item: T) {
        let entry = self.entry(time_s, item);
        self.insert(entry);
    }

    /// An entry that goes after all earlier ones of its time.
    #[inline(always)]
    pub(super) fn entry(&mut self, time_s: f64, item: T) -> Entry<T> {
        assert!(time_s >= 0.0, "a time must not be negative or NaN");
        self.added += 1;
        Entry { time_bits: (time_s + 0.0).to_bits(), serial: self.added, item }
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, entry: Entry<T>) {
        self.entries.push(entry);
    }

    #[inline]
    pub(super) fn first(&self) -> Option<&Entry<T>> {
        self.entries.peek()
    }

    /// When the earliest item is due; infinite if there is none.
    #[inline]
    pub fn next_time(&self) -> f64 {
        self.first().map_or(f64::INFINITY, Entry::time_s)
    }

    /// Removes the earliest item, with its time, if it is due at or before `until_s`.
    #[inline]
    pub fn pop_until(&mut self, until_s: f64) -> Option<(f64, T)> {
        let time_s = Some(self.first()?.time_s()).filter(|&time_s| time_s <= until_s)?;
        self.entries.pop().map(|entry| (time_s, entry.item))
    }

    /// Removes the items that pass `test`, and returns them in the order in which they were due.
    pub fn remove_where(&mut self, mut test: impl FnMut(&T) -> bool) -> Vec<T> {
        let (mut removed, kept): (Vec<_>, Vec<_>) = self.entries.drain().partition(|entry| test(&entry.item));
        self.entries = kept.into();
        removed.sort_unstable_by_key(Entry::key);
        removed.into_iter().map(|entry| entry.item).collect()
    }

    /// Removes all items.
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

impl Timeline<Outcome> {
    /// Removes the outcomes that were due on `resource`, and returns each as a failure at `now_s`: all that
    /// [`Dispatcher::cancel`](crate::Dispatcher::cancel) needs if tasks have their cores to themselves.
    pub fn cancel(&mut self, resource: ResourceId, now_s: f64) -> Vec<Outcome> {
        let cut_short = |planned: Outcome| {
            let start_s = planned.start_s.filter(|&start_s| start_s <= now_s);
            Outcome::failure(planned.task, resource, start_s, now_s)
        };
        self.remove_where(|planned| planned.resource == resource).into_iter().map(cut_short).collect()
    }
}

/// When something next happens on each resource, where those times keep moving.
///
/// An alarm is only ever moved to an earlier time. One that rings too early is set again by whoever hears it.
#[derive(Clone, Debug)]
pub struct Alarms {
    times_s: Column<f64>,
    /// Entries at other times than those above are stale.
    timeline: Timeline<ResourceId>,
}

impl Default for Alarms {
    fn default() -> Self {
        Self { times_s: Column::new(f64::INFINITY), timeline: Timeline::default() }
    }
}

impl Alarms {
    /// Makes the alarm of `resource` ring no later than `time_s`.
    #[inline]
    pub fn set(&mut self, resource: ResourceId, time_s: f64) {
        if time_s < self.times_s.get(resource.index()) {
            self.times_s.set(resource.index(), time_s);
            self.timeline.push(time_s, resource);
        }
    }

    /// Clears the first alarm that rings by `until_s`, and gives its time and resource.
    #[inline]
    pub fn pop_until(&mut self, until_s: f64) -> Option<(f64, ResourceId)> {
        let (time_s, resource) = std::iter::from_fn(|| self.timeline.pop_until(until_s))
            .find(|&(time_s, resource)| time_s == self.times_s.get(resource.index()))?;
        self.times_s.set(resource.index(), f64::INFINITY);
        Some((time_s, resource))
    }
}

impl<T> Entry<T> {
    #[inline]
    pub fn time_s(&self) -> f64 {
        f64::from_bits(self.time_bits)
    }

    #[inline]
    fn key(&self) -> u128 {
        u128::from(self.time_bits) << 64 | u128::from(self.serial)
    }
}

impl<T> Ord for Entry<T> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.key().cmp(&self.key())
    }
}

impl<T> PartialOrd for Entry<T> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    #[inline]
    fn le(&self, other: &Self) -> bool {
        other.key() <= self.key()
    }
}

impl<T> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl<T> Eq for Entry<T> {}
