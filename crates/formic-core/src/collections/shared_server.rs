use slab::Slab;

use super::Timeline;
use super::expected_ends::ExpectedEnds;

/// Processor sharing: a link or a set of cores that serves all its jobs at once, each at the same pace.
///
/// *Virtual time* is the service that a job present throughout would have had. A job ends when virtual time
/// reaches the value noted as it began, so a change of pace touches no job. Forecasts use expected ends alone.
#[derive(Debug)]
pub struct SharedServer<T> {
    capacity: f64,
    /// The total width of the jobs being served.
    asked: f64,
    virtual_s: f64,
    updated_s: f64,
    jobs: Slab<Job<T>>,
    /// The jobs being served, by the virtual time at which they really end.
    ends: Timeline<usize>,
    /// Kept only from the first forecast on.
    expected_ends: Option<ExpectedEnds>,
}

#[derive(Debug)]
struct Job<T> {
    item: T,
    width: u32,
    /// In virtual time.
    expected_end_s: f64,
    /// In real and in virtual time.
    start: Option<(f64, f64)>,
}

impl<T: Copy> SharedServer<T> {
    /// An idle server that slows down once its jobs are together wider than `capacity`.
    pub fn new(capacity: u32) -> Self {
        let (jobs, ends, expected_ends) = Default::default();
        Self {
            capacity: capacity.into(),
            asked: 0.0,
            virtual_s: 0.0,
            updated_s: 0.0,
            jobs,
            ends,
            expected_ends,
        }
    }

    /// The real seconds that a second of service takes at present.
    fn stretch(&self) -> f64 {
        (self.asked / self.capacity).max(1.0)
    }

    fn virtual_time(&self, now_s: f64) -> f64 {
        if self.ends.is_empty() {
            return self.virtual_s;
        }
        // An end that rounding put just past an outage may have been taken ahead of time.
        (self.virtual_s + (now_s - self.updated_s).max(0.0) / self.stretch()).min(self.ends.next_time())
    }

    /// Whether it has no job, begun or not.
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// The number of jobs that have not begun.
    pub fn pending(&self) -> usize {
        self.jobs.len() - self.ends.len()
    }

    /// Announces a job, which forecasts count from now on, and gives its slot.
    pub fn expect(&mut self, item: T, width: u32, expected_s: f64, now_s: f64) -> usize {
        let expected_end_s = self.virtual_time(now_s) + expected_s;
        self.expected_ends.iter_mut().for_each(|ends| ends.insert(expected_end_s, width));
        self.jobs.insert(Job { item, width, expected_end_s, start: None })
    }

    /// What the job in `slot` was announced with.
    pub fn item(&self, slot: usize) -> T {
        self.jobs[slot].item
    }

    /// Begins to serve the job in `slot`, which really needs `seconds`.
    pub fn begin(&mut self, slot: usize, seconds: f64, expected_s: f64, now_s: f64) {
        (self.virtual_s, self.updated_s) = (self.virtual_time(now_s), now_s.max(self.updated_s));
        let job = &mut self.jobs[slot];
        let expected_end_s = self.virtual_s + expected_s;
        if let Some(ends) = self.expected_ends.as_mut().filter(|_| expected_end_s != job.expected_end_s) {
            ends.insert(expected_end_s, job.width);
            ends.remove(job.expected_end_s, job.width);
        }
        (job.start, job.expected_end_s) = (Some((now_s, self.virtual_s)), expected_end_s);
        self.asked += f64::from(job.width);
        self.ends.push(self.virtual_s + seconds, slot);
    }

    /// When the next job ends; infinite if none is being served.
    pub fn next_end(&self) -> f64 {
        self.updated_s + (self.ends.next_time() - self.virtual_s) * self.stretch()
    }

    /// Moves to [`next_end`](Self::next_end), and gives the job that ends then, with its start.
    pub fn end_next(&mut self) -> Option<(T, f64)> {
        let end_s = self.next_end();
        let (virtual_s, slot) = self.ends.pop_until(f64::INFINITY)?;
        let job = self.jobs.remove(slot);
        self.expected_ends.iter_mut().for_each(|ends| ends.remove(job.expected_end_s, job.width));
        (self.virtual_s, self.updated_s) = (virtual_s, end_s);
        self.asked -= f64::from(job.width);
        Some((job.item, job.start?.0))
    }

    /// Drops all jobs and starts virtual time afresh, which keeps rounding errors from building up.
    pub fn clear(&mut self) {
        self.expected_ends = None;
        self.jobs.clear();
        self.ends.clear();
        (self.asked, self.virtual_s) = (0.0, 0.0);
    }

    /// Each job with its start, if it has begun, and the service that it has had.
    pub fn progress(&self, now_s: f64) -> impl Iterator<Item = (T, Option<f64>, f64)> {
        let virtual_s = self.virtual_time(now_s);
        let served_s = move |job: &Job<T>| job.start.map_or(0.0, |(_, began_s)| virtual_s - began_s);
        self.jobs.iter().map(move |(_, job)| (job.item, job.start.map(|(start_s, _)| start_s), served_s(job)))
    }

    /// Each job with the service that it is still expected to need.
    pub fn remaining(&self, now_s: f64) -> impl Iterator<Item = (T, f64)> {
        let virtual_s = self.virtual_time(now_s);
        self.jobs.iter().map(move |(_, job)| (job.item, (job.expected_end_s - virtual_s).max(0.0)))
    }

    /// The real seconds that `seconds` of service would take from now on, if nobody else came.
    pub fn forecast(&mut self, seconds: f64, width: u32, now_s: f64) -> f64 {
        self.expected_ends().sum_exactly();
        self.forecasts(seconds, width, now_s, true)[0]
    }

    /// The least and the most that the [`forecast`](Self::forecast) can be. They differ only by rounding, and among
    /// thousands of jobs they are far quicker to tell.
    pub fn forecast_range(&mut self, seconds: f64, width: u32, now_s: f64) -> [f64; 2] {
        self.forecasts(seconds, width, now_s, false)
    }

    #[inline]
    fn forecasts(&mut self, seconds: f64, width: u32, now_s: f64, is_exact: bool) -> [f64; 2] {
        let (capacity, width, virtual_s) = (self.capacity, f64::from(width), self.virtual_time(now_s));
        let ends = self.expected_ends();
        let Some(crowded_until_s) = ends.wider_until(capacity - width) else { return [seconds; 2] };
        // While it is crowded the server is fully used, so time is the work done over its capacity.
        let slowed_s = (crowded_until_s - virtual_s).clamp(0.0, seconds);
        let others = ends.work_left(virtual_s, is_exact) - ends.work_left(virtual_s + slowed_s, is_exact);
        let error = if is_exact { 0.0 } else { ends.rough_error() };
        [others - error, others + error]
            .map(|others| ((others + width * slowed_s) / capacity).max(slowed_s) + (seconds - slowed_s))
    }

    #[inline]
    fn expected_ends(&mut self) -> &mut ExpectedEnds {
        self.expected_ends.get_or_insert_with(|| {
            let mut ends = ExpectedEnds::default();
            self.jobs.iter().for_each(|(_, job)| ends.insert(job.expected_end_s, job.width));
            ends
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newcomer_speeds_up_as_others_end() {
        let mut server = SharedServer::new(2);
        for (seconds, width) in [(1.0, 2), (3.0, 2), (9.0, 1)] {
            let slot = server.expect((), width, seconds, 0.0);
            server.begin(slot, seconds, seconds, 0.0);
        }
        // One second of service among 6 cores' worth on 2, two among 4, and two at full speed.
        assert_eq!(server.forecast(5.0, 1, 0.0), 3.0 + 4.0 + 2.0);
        assert_eq!((server.next_end(), server.end_next()), (2.5, Some(((), 0.0))));
        assert_eq!(server.forecast(0.5, 1, 4.0), 1.0);
        assert_eq!(SharedServer::<()>::new(1).forecast(4.0, 1, 7.0), 4.0);
    }
}
