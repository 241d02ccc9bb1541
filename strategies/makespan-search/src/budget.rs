//! How long a search goes on. A step is about one look at one possible move.

/// The steps of `effort: 1` in a round of [`FULL_ROUND`] tasks.
const FULL_STEPS: f64 = 3.6e8;
/// Steps grow with the square of the tasks up to here, so that small rounds are cheap, then in proportion.
const FULL_ROUND: f64 = 512.0;
/// Larger rounds get no more steps: with many tasks for each resource, little is left to gain.
const LARGEST_ROUND: f64 = 4096.0;
/// A small round alone deserves the moment that finds its optimum, which a stream of them cannot afford.
/// So the first gets this many times its steps, up to a limit, the second half as many, and so on.
const RAISE: f64 = 50.0;
const MOST_RAISED_STEPS: f64 = 3e7;
/// A search ends once it is within this fraction of a lower bound.
const CLOSE_ENOUGH: f64 = 1e-6;
/// Makespans that differ by less than this fraction may differ by rounding alone.
const ROUNDING: f64 = 1e-10;

/// The steps for a round of `tasks` tasks, which is the `nth` of its run to have more than one.
pub fn steps(effort: f64, tasks: usize, nth: u64) -> u64 {
    let size = (tasks as f64).min(LARGEST_ROUND) / FULL_ROUND;
    let steps = FULL_STEPS * size * size.min(1.0);
    let raised = (steps * RAISE).min(MOST_RAISED_STEPS) / nth as f64;
    (effort * steps.max(raised)) as u64
}

/// Whether a makespan is as good as proven least. Both times count from the start of the round.
pub fn meets(makespan_s: f64, bound_s: f64) -> bool {
    makespan_s <= bound_s * (1.0 + CLOSE_ENOUGH)
}

/// Whether one makespan is shorter than another by more than rounding.
pub fn is_shorter(makespan_s: f64, other_s: f64) -> bool {
    makespan_s < other_s * (1.0 - ROUNDING)
}
