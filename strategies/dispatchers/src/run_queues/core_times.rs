//! When each core of a resource comes free, as jobs take them in turn.

use formic_core::collections::{earlier, later};

/// The times that are worked on in one go.
const LANES: usize = 4;
/// Fewer jobs do not repay dealing the times into rows.
const SHORTEST_RUN: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Job {
    pub ready_s: f64,
    pub run_s: f64,
    pub cores: usize,
}

/// A job takes the `k` earliest times, and leaves its end `k` times over. So the new time in each place is
/// `min(times[i + k], max(times[i], end))`, which needs no search and no branch.
#[derive(Default)]
pub(super) struct CoreTimes {
    /// Earliest first. Infinite times fill the first half up to a multiple of twice [`LANES`], and all the second.
    free_s: Vec<f64>,
    last_start_s: f64,
}

impl CoreTimes {
    /// Begins again at `from_s`, with the busy cores free at the sorted `ends_s`.
    pub fn reset(&mut self, cores: u32, ends_s: &[f64], from_s: f64) {
        self.free_s.clear();
        self.free_s.resize(cores as usize - ends_s.len(), 0.0);
        self.free_s.extend_from_slice(ends_s);
        self.free_s.resize(2 * (cores as usize).next_multiple_of(2 * LANES), f64::INFINITY);
        self.last_start_s = from_s;
    }

    /// When this many `cores`, which the resource has, are free after every job has started.
    #[inline]
    pub fn earliest(&self, cores: usize) -> f64 {
        later(self.last_start_s, self.free_s[cores - 1])
    }

    /// How many are free at `time_s`.
    #[inline]
    pub fn free_at(&self, time_s: f64) -> usize {
        let is_free = |free_s: &f64| *free_s <= time_s;
        // On a busy resource they are few, and counting is quicker than a search.
        match self.free_s[..2 * LANES].iter().filter(|free_s| is_free(free_s)).count() {
            few if few < 2 * LANES => few,
            _ => self.free_s[..self.free_s.len() / 2].partition_point(is_free),
        }
    }

    #[inline(always)]
    pub fn enqueue(&mut self, job: Job) {
        self.last_start_s = later(job.ready_s, self.earliest(job.cores));
        let end_s = self.last_start_s + job.run_s;
        for chunk in 0..self.free_s.len() / (4 * LANES) {
            let times = &mut self.free_s[chunk * 2 * LANES..];
            let read = |from: usize| *times[from..].first_chunk::<{ 2 * LANES }>().expect("there is padding");
            let merged = merge(read(0), read(job.cores), end_s);
            times[..2 * LANES].copy_from_slice(&merged);
        }
    }

    pub fn enqueue_all(&mut self, mut jobs: &[Job]) {
        while !jobs.is_empty() {
            let has_run = jobs.get(..SHORTEST_RUN).is_some_and(|run| run.iter().all(|job| job.cores == 1));
            let done = if has_run { enqueue_narrow(self, jobs) } else { enqueue_some(self, jobs) };
            jobs = &jobs[done..];
        }
    }
}

#[inline(always)]
fn merge<const N: usize>(mut times_s: [f64; N], behind_s: [f64; N], end_s: f64) -> [f64; N] {
    for lane in 0..N {
        times_s[lane] = earlier(behind_s[lane], later(times_s[lane], end_s));
    }
    times_s
}

/// Enqueues the first few jobs, and says how many.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn enqueue_some(times: &mut CoreTimes, jobs: &[Job]) -> usize {
    let some = &jobs[..jobs.len().min(SHORTEST_RUN)];
    for &job in some {
        times.enqueue(job);
    }
    some.len()
}

/// The same for all up to the first that needs several cores. The times are dealt into rows like cards, so that
/// those one place behind a row are simply the next row. Reading them shifted would stall the processor.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn enqueue_narrow(times: &mut CoreTimes, jobs: &[Job]) -> usize {
    let count = times.free_s.len() / (2 * LANES);
    let place = |row: usize, lane: usize| lane * count + row;
    let deal = |row| std::array::from_fn(|lane| times.free_s[place(row, lane)]);
    let mut rows: Vec<[f64; LANES]> = (0..count).map(deal).collect();
    let (mut start_s, mut first_s, mut done) = (times.last_start_s, rows[0][0], 0);
    while let Some(&Job { ready_s, run_s, cores: 1 }) = jobs.get(done) {
        start_s = later(later(start_s, ready_s), first_s);
        let (end_s, mut row) = (start_s + run_s, rows[0]);
        first_s = earlier(rows[1][0], end_s);
        let wrapped = [row[1], row[2], row[3], f64::INFINITY];
        for at in 1..count {
            let next = rows[at];
            (rows[at - 1], row) = (merge(row, next, end_s), next);
        }
        rows[count - 1] = merge(row, wrapped, end_s);
        done += 1;
    }
    for (at, row) in rows.into_iter().enumerate() {
        (0..LANES).for_each(|lane| times.free_s[place(at, lane)] = row[lane]);
    }
    times.last_start_s = start_s;
    done
}

#[cfg(test)]
mod tests {
    use formic_core::prelude::*;
    use formic_core::{Seed, Stream};

    use super::*;

    #[test]
    fn the_times_are_those_of_a_profile() {
        for seed in 0..400 {
            let rng = &mut Seed::from(seed).rng(Stream::Workload);
            let (cores, wide_share) = (1 + rng.below(70), rng.pick(&[0.0, 0.03, 0.5]).unwrap());
            let number = |rng: &mut Rng| if seed % 2 == 0 { rng.below(9) as f64 } else { 9.0 * rng.unit() };
            let room = |cores: usize| Room::new(cores as u32, 0.0);
            let mut ends_s = Vec::from_iter((0..rng.below(cores + 1)).map(|_| number(rng)));
            ends_s.sort_by(f64::total_cmp);
            let (mut times, mut profile) = (CoreTimes::default(), Profile::new(room(cores), 3.0));
            times.reset(cores as u32, &ends_s, 3.0);
            ends_s.iter().for_each(|&end_s| profile.book(room(1), 0.0, end_s));
            for _ in 0..4 {
                let jobs = Vec::from_iter((0..rng.below(90)).map(|_| Job {
                    ready_s: if rng.chance(0.05) { profile.start_s() + number(rng) } else { 0.0 },
                    run_s: number(rng),
                    cores: if rng.chance(wide_share) { 1 + rng.below(cores) } else { 1 },
                }));
                times.enqueue_all(&jobs);
                jobs.iter().for_each(|job| _ = profile.enqueue(room(job.cores), job.ready_s, job.run_s));
                for width in 1..=cores {
                    let free_s = times.earliest(width);
                    assert_eq!(free_s, profile.next_free(room(width)).0, "seed {seed}");
                    assert_eq!(room(times.free_at(free_s)), profile.free_at(free_s), "seed {seed}");
                }
            }
        }
    }
}
