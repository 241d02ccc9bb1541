//! A resource's free room as a step function, which a long plan can search from any time on.

use crate::time::later;
use crate::{Profile, Room};

/// Each step lasts until the next, and the last for ever. A task of no length is a step of no length, which
/// only a booking across that instant has to fit. Equal neighbours are merged, so a full stretch is one step.
#[derive(Clone, Debug)]
pub(crate) struct Steps(Vec<Step>);

#[derive(Clone, Copy, Debug)]
struct Step {
    from_s: f64,
    free: Room,
}

impl Steps {
    pub fn new(profile: &Profile) -> Self {
        let mut steps = vec![Step { from_s: profile.start_s(), free: profile.free() }];
        for (from_s, room, ()) in profile.changes() {
            let last = steps.last_mut().expect("there is a first step");
            let free = last.free + room;
            if from_s <= last.from_s { last.free = free } else { steps.push(Step { from_s, free }) }
        }
        Self(steps)
    }

    /// The step that goes on after `time_s`, which is not before the first.
    #[inline]
    fn position(&self, time_s: f64) -> usize {
        match self.0.last() {
            Some(last) if last.from_s <= time_s => self.0.len() - 1,
            _ => self.0.partition_point(|step| step.from_s <= time_s) - 1,
        }
    }

    /// The earliest time from `from_s` on at which `room` is free for `seconds`. It gives up at a time that
    /// `is_too_late`.
    #[inline]
    pub fn earliest(
        &self,
        room: Room,
        from_s: f64,
        seconds: f64,
        is_too_late: impl Fn(f64) -> bool,
    ) -> Option<f64> {
        let mut start_s = later(from_s, self.0[0].from_s);
        for pair in self.0[self.position(start_s)..].windows(2) {
            let until_s = pair[1].from_s;
            if !pair[0].free.holds(room) {
                start_s = until_s;
                if is_too_late(start_s) {
                    return None;
                }
            } else if until_s > start_s && until_s >= start_s + seconds {
                return (!is_too_late(start_s)).then_some(start_s);
            }
        }
        (self.0.last()?.free.holds(room) && !is_too_late(start_s)).then_some(start_s)
    }

    /// What is free at `from_s`, and after each change within `seconds` of it.
    pub fn free_during(&self, from_s: f64, seconds: f64) -> (Room, impl Iterator<Item = Room>) {
        let steps = &self.0[self.position(from_s)..];
        let others = steps[1..].iter().take_while(move |step| step.from_s < from_s + seconds);
        (steps[0].free, others.map(|step| step.free))
    }

    /// When the first step after `time_s` begins; infinite if none does.
    pub fn next_change(&self, time_s: f64) -> f64 {
        self.0.get(self.position(time_s) + 1).map_or(f64::INFINITY, |step| step.from_s)
    }

    /// Has `free` for ever, from `from_s` on.
    pub fn reset(&mut self, free: Room, from_s: f64) {
        self.0.clear();
        self.0.push(Step { from_s, free });
    }

    /// Takes `room`. A task of no length that finds none free has borrowed it, and takes nothing.
    pub fn book(&mut self, room: Room, from_s: f64, until_s: f64) {
        let first = self.split(from_s);
        let mut end = first + 1;
        if until_s > from_s {
            end = self.split(until_s);
            end -= self.0[..end].iter().rev().take_while(|step| step.from_s == until_s).count();
        } else if self.0[first].free.holds(room) {
            self.0.insert(first, self.0[first]);
        } else {
            return self.merge(first);
        }
        self.0[first..end].iter_mut().for_each(|step| step.free -= room);
        self.merge(end);
        self.merge(first);
    }

    /// Makes a step begin at `time_s`, and gives its position.
    fn split(&mut self, time_s: f64) -> usize {
        let position = self.position(time_s);
        if self.0[position].from_s == time_s {
            return position;
        }
        self.0.insert(position + 1, Step { from_s: time_s, ..self.0[position] });
        position + 1
    }

    fn merge(&mut self, position: usize) {
        if position > 0 && self.0[position - 1].free == self.0[position].free {
            self.0.remove(position);
        }
    }

    /// Lets nothing new begin before `time_s`.
    pub fn forget_until(&mut self, time_s: f64) {
        if time_s > self.0[0].from_s {
            self.0.drain(..self.position(time_s));
            self.0[0].from_s = time_s;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Seed, Stream};

    #[test]
    fn gaps_are_those_of_a_table_of_seconds_and_instants() {
        for seed in 0..300 {
            let mut rng = Seed::from(seed).rng(Stream::Workload);
            let whole = Room::new(1 + rng.below(4) as u32, 6.0);
            let mut steps = Steps::new(&Profile::new(whole, 0.0));
            // What is free in each second, and what each task of no length leaves to those that cross it.
            let (mut table, mut instants) = ([whole; 400], Vec::<(usize, Room)>::new());
            for _ in 0..40 {
                let room = Room::new(1 + rng.below(whole.cores as usize) as u32, rng.below(4) as f64);
                let (from, seconds) = (rng.below(40), rng.below(5));
                let crosses = |start, at| start < at && at < start + seconds;
                let fits = |&start: &usize| {
                    table[start..start + seconds.max(1)].iter().all(|free| free.holds(room))
                        && instants.iter().all(|&(at, left)| !crosses(start, at) || left.holds(room))
                };
                let start = (from..).find(fits).unwrap();
                let found = steps.earliest(room, from as f64, seconds as f64, |_| false);
                assert_eq!(found, Some(start as f64), "seed {seed}");
                steps.book(room, start as f64, (start + seconds) as f64);
                table[start..start + seconds].iter_mut().for_each(|free| *free -= room);
                instants.iter_mut().filter(|(at, _)| crosses(start, *at)).for_each(|(_, left)| *left -= room);
                instants.extend((seconds == 0).then(|| (start, table[start] - room)));
            }
        }
    }
}
