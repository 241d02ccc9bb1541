//! Sorting by time without comparing, after Brown's calendar queue (1988).

use std::hint::cold_path;

use super::timeline::{Entry, Timeline};
use crate::time::earlier;

/// With days this short, few items find theirs taken, and the next item is mostly within one word of `taken`.
const DAYS_PER_ITEM: usize = 8;
/// The least that the ring reaches ahead, as a multiple of the mean wait of an item.
const REACH: usize = 2;
const MAX_DAYS: usize = 1 << 19;
/// The days are fitted to the pace of events whenever the items have turned over this often.
const TURNOVERS: u64 = 256;
const WORD: usize = u64::BITS as usize;

/// A [`Timeline`] for the one stream of events that most of a run goes through. It gives the same order, mostly in
/// constant time, and takes some 600 bytes for each item.
///
/// Time is cut into equal *days*, and a ring has room for one item on each of the days that come next. A timeline
/// has the items whose day was taken or out of reach.
#[derive(Clone, Debug)]
pub struct Calendar<T> {
    next_s: f64,
    ring: Ring<T>,
    others: Timeline<T>,
    /// The items that have come out since the days were fitted, and the time of that.
    passed: u64,
    fitted_s: f64,
    /// How many must pass before the next fitting.
    period: u64,
}

impl<T> Default for Calendar<T> {
    fn default() -> Self {
        let (ring, others) = (Ring::new(0, 0.0, 0.0), Timeline::default());
        Self { next_s: f64::INFINITY, ring, others, passed: 0, fitted_s: 0.0, period: TURNOVERS }
    }
}

impl<T> Calendar<T> {
    /// Like [`Timeline::push`].
    #[inline(always)]
    pub fn push(&mut self, time_s: f64, item: T) {
        let entry = self.others.entry(time_s, item);
        self.next_s = earlier(self.next_s, entry.time_s());
        match self.ring.free_day(time_s) {
            Some(day) => self.ring.insert(day, entry),
            None => {
                cold_path();
                self.others.insert(entry);
            }
        }
    }

    /// Like [`Timeline::next_time`].
    #[inline]
    pub fn next_time(&self) -> f64 {
        self.next_s
    }

    /// Like [`Timeline::pop_until`].
    #[inline(always)]
    pub fn pop_until(&mut self, until_s: f64) -> Option<(f64, T)> {
        let time_s = Some(self.next_s).filter(|&time_s| time_s <= until_s)?;
        // The earlier entry is the greater.
        let item = if self.ring.first() > self.others.first() {
            self.ring.pop()?.item
        } else {
            cold_path();
            self.ring.advance(time_s);
            self.others.pop_until(time_s)?.1
        };
        self.next_s =
            earlier(self.ring.first().map_or(f64::INFINITY, Entry::time_s), self.others.next_time());
        self.passed += 1;
        if self.passed == self.period {
            self.fit_days(time_s);
        }
        Some((time_s, item))
    }

    #[cold]
    fn fit_days(&mut self, now_s: f64) {
        while let Some(entry) = self.ring.pop() {
            self.others.insert(entry);
        }
        let (count, per_s) = (self.others.len(), self.passed as f64 / (now_s - self.fitted_s));
        self.ring =
            if now_s > self.fitted_s { Ring::new(count, per_s, now_s) } else { Ring::new(0, 0.0, now_s) };
        (self.passed, self.fitted_s) = (0, now_s);
        // Early fittings come sooner, while the number of items settles. Each is paid for by as many that pass.
        self.period = (2 * self.period).clamp(count as u64, TURNOVERS * count.max(WORD) as u64);
    }
}

/// Days are counted from time 0, and their number is a power of two.
#[derive(Clone, Debug)]
struct Ring<T> {
    days: Vec<Option<Entry<T>>>,
    /// A bit for each day that has an entry.
    taken: Vec<u64>,
    len: usize,
    days_per_s: f64,
    /// Every entry lies less than one turn of the ring from this day on.
    today: usize,
    first_day: usize,
}

impl<T> Ring<T> {
    /// An empty ring for about `count` entries at a time, of which `per_s` come due each second.
    fn new(count: usize, per_s: f64, now_s: f64) -> Self {
        let words = (count * DAYS_PER_ITEM * REACH).min(MAX_DAYS).div_ceil(WORD);
        let words = if words > 0 { words.next_power_of_two() } else { 0 };
        let mut ring = Self {
            days: std::iter::repeat_with(|| None).take(words * WORD).collect(),
            taken: vec![0; words],
            len: 0,
            days_per_s: per_s * DAYS_PER_ITEM as f64,
            today: 0,
            first_day: usize::MAX,
        };
        ring.advance(now_s);
        ring
    }

    #[inline]
    fn day_of(&self, time_s: f64) -> usize {
        // Signed, so that a day plus a turn of the ring cannot overflow.
        (time_s * self.days_per_s) as isize as usize
    }

    #[inline]
    fn slot_of(&self, day: usize) -> usize {
        day & self.days.len().wrapping_sub(1)
    }

    /// Moves on to `time_s`, before which there must be no entry.
    #[inline]
    fn advance(&mut self, time_s: f64) {
        self.today = self.today.max(self.day_of(time_s));
    }

    /// The day of `time_s`, unless it is taken or out of reach.
    #[inline]
    fn free_day(&self, time_s: f64) -> Option<usize> {
        let day = Some(self.day_of(time_s)).filter(|day| day.wrapping_sub(self.today) < self.days.len())?;
        (self.taken[self.slot_of(day) / WORD] >> (day % WORD) & 1 == 0).then_some(day)
    }

    #[inline(always)]
    fn insert(&mut self, day: usize, entry: Entry<T>) {
        let slot = self.slot_of(day);
        self.taken[slot / WORD] |= 1 << (day % WORD);
        self.days[slot] = Some(entry);
        (self.len, self.first_day) = (self.len + 1, self.first_day.min(day));
    }

    #[inline]
    fn first(&self) -> Option<&Entry<T>> {
        self.days.get(self.slot_of(self.first_day))?.as_ref()
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Entry<T>> {
        let (day, slot) = (self.first_day, self.slot_of(self.first_day));
        let entry = self.days.get_mut(slot)?.take()?;
        self.taken[slot / WORD] &= !(1 << (day % WORD));
        (self.len, self.today) = (self.len - 1, day);
        self.first_day = if self.len == 0 { usize::MAX } else { self.next_taken(day) };
        Some(entry)
    }

    /// The first day from `day` on that has an entry. There must be one.
    #[inline]
    fn next_taken(&self, mut day: usize) -> usize {
        let word = |day| u128::from(self.taken[self.slot_of(day) / WORD]);
        loop {
            match ((word(day + WORD) << WORD | word(day)) >> (day % WORD)) as u64 {
                0 => day += WORD,
                bits => return day + bits.trailing_zeros() as usize,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Rng, Seed, Stream};

    #[test]
    fn items_come_out_as_from_a_timeline() {
        let waits: [fn(&mut Rng) -> f64; 6] = [
            |rng| 50.0 * rng.unit(),
            |rng| rng.below(40) as f64,
            |rng| rng.exponential(2.0).powi(6),
            |rng| if rng.chance(0.01) { f64::INFINITY } else { rng.exponential(1e-3) },
            |rng| 30.0 * rng.unit() - 10.0,
            |_| 0.0,
        ];
        let mut from_ring = 0;
        for seed in 0..24 {
            let mut rng = Seed::from(seed).rng(Stream::Workload);
            let (mut calendar, mut timeline) = (Calendar::default(), Timeline::default());
            let mut now_s = [0.0, 1.7e9, 1e15][seed as usize % 3];
            for phase in 0..6 {
                let (wait, gap_s) =
                    (rng.pick(&waits).unwrap(), rng.pick(&[0.0, 1e-4, 0.25, 1.0, 30.0]).unwrap());
                for item in 0..2000 {
                    let time_s = f64::max(now_s + wait(&mut rng), 0.0);
                    calendar.push(time_s, (phase, item));
                    timeline.push(time_s, (phase, item));
                    now_s += gap_s * rng.below(3) as f64;
                    let until_s = if (phase, item) == (5, 1999) { f64::INFINITY } else { now_s };
                    while let Some(expected) = timeline.pop_until(until_s) {
                        let in_ring = calendar.ring.len;
                        assert_eq!(calendar.pop_until(until_s), Some(expected), "seed {seed}");
                        from_ring += usize::from(calendar.ring.len < in_ring);
                    }
                    assert_eq!(calendar.pop_until(until_s), None, "seed {seed}");
                    assert_eq!(calendar.next_time(), timeline.next_time(), "seed {seed}");
                }
            }
        }
        assert!(from_ring > 20_000, "only {from_ring} items went through the ring");
    }
}
