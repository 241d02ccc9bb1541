//! Telling a run that is stuck from one that only waits.

/// The rounds and offers that the allocation strategy may let pass on an idle grid, and the most that one
/// round counts for.
const MAX_REFUSALS: u64 = 2_000_000;
const MAX_REFUSALS_A_ROUND: u64 = 10_000;
/// The timers that may fire to no task's benefit.
const MAX_TIMERS: u64 = 50_000_000;
/// The breakdowns, repairs and offers that a run may wait through: some minutes' worth.
const MAX_WAITS: u64 = 2_000_000_000;

/// What has happened since a task last arrived, was assigned or ended.
#[derive(Default)]
pub(super) struct Progress {
    timers: u64,
    waits: u64,
    refusals: u64,
    /// The latest time for which the allocation strategy has asked to be woken.
    awaited_s: f64,
    /// The mean rate of breakdowns and repairs.
    pub changes_per_s: f64,
}

impl Progress {
    #[inline]
    pub fn made(&mut self) {
        (self.timers, self.waits, self.refusals) = (0, 0, 0);
    }

    pub fn strategy_awaits(&mut self, time_s: f64) {
        self.awaited_s = self.awaited_s.max(if time_s.is_finite() { time_s } else { 0.0 });
    }

    /// Notes a round that placed nothing on an idle grid. A strategy that awaits a time is not at fault.
    pub fn round_was_fruitless(&mut self, offered: usize, now_s: f64) {
        let weight = MAX_REFUSALS_A_ROUND.min(1 + offered as u64);
        self.waits += weight;
        self.refusals += if self.awaited_s > now_s { 0 } else { weight };
    }

    /// Notes that time has passed without an outcome, and says whether the run may be stuck.
    #[inline]
    pub fn time_passed(&mut self, until_a_fault: bool) -> bool {
        self.waits += u64::from(until_a_fault);
        self.timers += u64::from(!until_a_fault);
        self.steps() > MAX_REFUSALS
    }

    pub fn steps(&self) -> u64 {
        self.timers + self.waits
    }

    pub fn strategy_refuses(&self) -> bool {
        self.refusals > MAX_REFUSALS
    }

    /// Whether `wait_s` spans more breakdowns than a run may wait through.
    pub fn is_too_long(&self, wait_s: f64) -> bool {
        wait_s * self.changes_per_s > MAX_WAITS as f64
    }

    /// A run that is known to need `wait_s` more is given up early if that is too long.
    pub fn is_stuck(&self, wait_s: f64) -> bool {
        self.timers > MAX_TIMERS || self.waits > if self.is_too_long(wait_s) { MAX_TIMERS } else { MAX_WAITS }
    }
}
