//! The expected ends of a shared server's jobs, with sums over all that end later.
//!
//! A forecast is defined by sums that run from the last job to the first, so a new job changes how all those before
//! it are rounded. *Rough* sums, added chunk by chunk, are quick to keep up, and lie within a known error of them.

/// A chunk that grows to this length is halved.
const LONGEST_CHUNK: usize = 64;

/// Jobs by end and then by width, in chunks that are never empty.
#[derive(Debug, Default)]
pub(super) struct ExpectedEnds {
    chunks: Vec<Chunk>,
    /// In so many of the last chunks, the exact moments are up to date.
    exact_chunks: usize,
}

#[derive(Debug)]
struct Chunk {
    jobs: Vec<Job>,
    /// Of its last job, and over its own jobs. These copies spare a search the look into each chunk.
    last: (f64, f64),
    own: Sums,
    /// Over all later chunks.
    behind: Sums,
}

#[derive(Clone, Copy, Debug)]
struct Job {
    end_s: f64,
    width: f64,
    /// Over this job and the rest of its chunk.
    in_chunk: Sums,
    /// Over this job and all later ones.
    exact_moment: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Sums {
    /// Widths are whole, so their sum is exact in any order.
    width: f64,
    /// Of width times end.
    moment: f64,
}

impl Sums {
    fn plus(self, other: Self) -> Self {
        Self { width: self.width + other.width, moment: self.moment + other.moment }
    }
}

impl Job {
    fn key(&self) -> (f64, f64) {
        (self.end_s, self.width)
    }

    fn sums(&self) -> Sums {
        Sums { width: self.width, moment: self.width * self.end_s }
    }
}

impl Chunk {
    fn new(jobs: Vec<Job>) -> Self {
        let mut chunk = Self { jobs, last: (0.0, 0.0), own: Sums::default(), behind: Sums::default() };
        chunk.sum_before(chunk.jobs.len());
        chunk
    }

    fn sum_before(&mut self, position: usize) {
        let rest = self.jobs.get(position).map_or_else(Sums::default, |job| job.in_chunk);
        self.own = self.jobs[..position].iter_mut().rfold(rest, |sums, job| {
            job.in_chunk = sums.plus(job.sums());
            job.in_chunk
        });
        self.last = self.jobs.last().map_or(self.last, Job::key);
    }
}

impl ExpectedEnds {
    pub fn insert(&mut self, end_s: f64, width: u32) {
        let job = Job { end_s, width: width.into(), in_chunk: Sums::default(), exact_moment: 0.0 };
        if self.chunks.is_empty() {
            self.chunks.push(Chunk::new(Vec::new()));
        }
        let (mut at, position) = self.begin_change(job.key());
        let chunk = &mut self.chunks[at];
        chunk.jobs.insert(position, job);
        if chunk.jobs.len() < LONGEST_CHUNK {
            chunk.sum_before(position + 1);
        } else {
            let second_half = Chunk::new(chunk.jobs.split_off(LONGEST_CHUNK / 2));
            chunk.sum_before(LONGEST_CHUNK / 2);
            at += 1;
            self.chunks.insert(at, second_half);
        }
        self.sum_before(at + 1);
    }

    /// Takes out a job that was inserted with the same arguments.
    pub fn remove(&mut self, end_s: f64, width: u32) {
        let (at, position) = self.begin_change((end_s, width.into()));
        self.chunks[at].jobs.remove(position);
        let len = self.chunks[at].jobs.len();
        if self.chunks.get(at + 1).is_some_and(|next| len + next.jobs.len() < LONGEST_CHUNK / 2) {
            let next = self.chunks.remove(at + 1);
            self.exact_chunks = self.exact_chunks.min(self.chunks.len() - at - 1);
            self.chunks[at].jobs.extend(&next.jobs);
            self.chunks[at].sum_before(len + next.jobs.len());
        } else if len == 0 {
            self.chunks.remove(at);
        } else {
            self.chunks[at].sum_before(position);
        }
        self.sum_before(self.chunks.len().min(at + 1));
    }

    /// The chunk and the position in it at which a job with this key belongs.
    fn begin_change(&mut self, key: (f64, f64)) -> (usize, usize) {
        let at = self.chunks.partition_point(|chunk| chunk.last < key).min(self.chunks.len() - 1);
        self.exact_chunks = self.exact_chunks.min(self.chunks.len() - at - 1);
        (at, self.chunks[at].jobs.partition_point(|job| job.key() < key))
    }

    fn sum_before(&mut self, at: usize) {
        let rest = self.chunks.get(at).map_or_else(Sums::default, |chunk| chunk.behind.plus(chunk.own));
        self.chunks[..at].iter_mut().rfold(rest, |sums, chunk| {
            chunk.behind = sums;
            sums.plus(chunk.own)
        });
    }

    /// The last end up to which the jobs are together wider than `width`.
    pub fn wider_until(&self, width: f64) -> Option<f64> {
        let count = self.chunks.partition_point(|chunk| chunk.behind.width + chunk.own.width > width);
        let Chunk { jobs, behind, .. } = self.chunks[..count].last()?;
        Some(jobs[jobs.partition_point(|job| behind.width + job.in_chunk.width > width) - 1].end_s)
    }

    /// The sum of width times remaining service at `virtual_s`. If it `is_exact`, it needs [`sum_exactly`] first.
    ///
    /// [`sum_exactly`]: Self::sum_exactly
    pub fn work_left(&self, virtual_s: f64, is_exact: bool) -> f64 {
        let at = self.chunks.partition_point(|chunk| chunk.last.0 <= virtual_s);
        let Some(Chunk { jobs, behind, .. }) = self.chunks.get(at) else { return 0.0 };
        let job = &jobs[jobs.partition_point(|job| job.end_s <= virtual_s)];
        let Sums { width, moment } = behind.plus(job.in_chunk);
        (if is_exact { job.exact_moment } else { moment }) - width * virtual_s
    }

    /// More than the rough difference of two [`work_left`](Self::work_left) can be off by.
    pub fn rough_error(&self) -> f64 {
        match &self.chunks[..] {
            [] | [_] => 0.0,
            [first, ..] => {
                let additions = (self.chunks.len() * LONGEST_CHUNK) as f64;
                4.0 * additions * f64::EPSILON * (first.own.moment + first.behind.moment)
            }
        }
    }

    pub fn sum_exactly(&mut self) {
        let at = self.chunks.len() - self.exact_chunks;
        let mut moment = self.chunks.get(at).map_or(0.0, |chunk| chunk.jobs[0].exact_moment);
        for chunk in self.chunks[..at].iter_mut().rev() {
            for job in chunk.jobs.iter_mut().rev() {
                moment += job.sums().moment;
                job.exact_moment = moment;
            }
        }
        self.exact_chunks = self.chunks.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Seed, Stream};

    #[test]
    fn the_sums_are_those_of_a_sorted_list() {
        for seed in 0..12 {
            let rng = &mut Seed::from(seed).rng(Stream::Workload);
            let time = |rng: &mut crate::Rng| {
                0.1 * if seed % 3 == 0 { rng.below(9) as f64 } else { 9.0 * rng.unit() }
            };
            let (mut ends, mut list) = (ExpectedEnds::default(), Vec::<(f64, u32)>::new());
            for step in 0..2400 {
                // It grows to several chunks and shrinks to none, twice.
                if list.is_empty() || rng.chance(if step % 1200 < 550 { 0.8 } else { 0.2 }) {
                    let job = (time(rng), 1 + rng.below(3) as u32);
                    list.insert(list.partition_point(|&other| other < job), job);
                    ends.insert(job.0, job.1);
                } else {
                    let (end_s, width) = list.remove(if seed % 2 == 0 { 0 } else { rng.below(list.len()) });
                    ends.remove(end_s, width);
                }
                let (at_s, limit) = (time(rng), rng.below(300) as f64);
                let (mut width, mut moment, mut work_left, mut wider_until) = (0.0, 0.0, 0.0, None);
                for &(end_s, own) in list.iter().rev() {
                    (width, moment) = (width + f64::from(own), moment + f64::from(own) * end_s);
                    work_left = if end_s > at_s { moment - width * at_s } else { work_left };
                    wider_until = wider_until.or((width > limit).then_some(end_s));
                }
                assert_eq!(ends.wider_until(limit), wider_until, "seed {seed}");
                assert!(
                    (ends.work_left(at_s, false) - work_left).abs() <= ends.rough_error() / 2.0,
                    "seed {seed}"
                );
                if rng.chance(0.3) {
                    ends.sum_exactly();
                    assert_eq!(ends.work_left(at_s, true), work_left, "seed {seed}");
                }
            }
        }
    }
}
