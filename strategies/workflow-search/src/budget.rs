//! How long a search goes on. A step is about one look at one edge.

/// The steps of `effort: 1` for one large workflow.
const FULL_STEPS: f64 = 1.5e8;
/// A run's first search gets all of them from this many tasks on. The second gets half of that, and so on.
const FULL_FIRST_ROUND: f64 = 100.0;
/// Any search gets all of them for this many tasks that have not been planned before.
const FULL_LATER_ROUND: f64 = 2000.0;

/// The steps for a round of `tasks` tasks, of which some are `new`. It is the `nth` of its run to have several.
pub fn steps(effort: f64, tasks: usize, new: usize, nth: u64) -> u64 {
    let share = |tasks: usize, full: f64| (tasks as f64 / full).min(1.0);
    let (early, later) = (share(tasks, FULL_FIRST_ROUND), share(new, FULL_LATER_ROUND));
    (effort * FULL_STEPS * (early * early / nth as f64).max(later * later)) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thousand_small_workflows_or_new_plans_cost_as_much_as_a_few_large_ones() {
        let total = |tasks, new| (1..=1000).map(|nth| steps(1.0, tasks, new, nth)).sum::<u64>();
        let large = steps(1.0, 5000, 5000, 1);
        assert!(total(30, 30) < large && total(5000, 0) < 8 * large);
        assert_eq!(total(5000, 5000), 1000 * large);
    }
}
