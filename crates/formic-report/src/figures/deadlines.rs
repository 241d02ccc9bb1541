//! How many tasks end after their deadline, and by how much.

use itertools::Itertools;

use super::drawing::{Axis, Mark, Panel, Plot};
use super::runs::{DrawnRun, Runs};
use super::times::rising_share;

pub fn plot(runs: &Runs) -> Option<Plot> {
    let shown = runs.compared(|digest| digest.late_share.is_some())?;
    let all = shown.runs.iter().flat_map(|run| &run.digest.lateness_s).copied().collect_vec();
    let percent = |run: &DrawnRun| 100.0 * run.digest.late_share.unwrap_or(0.0);
    let curve = |run: &&DrawnRun| {
        let rising = rising_share(&run.digest.lateness_s, run.digest.lateness_s.len());
        let falling =
            rising.into_iter().map(|(late_s, share)| (late_s, percent(run) * (1.0 - share / 100.0)));
        Mark::curve([(0.0, percent(run))].into_iter().chain(falling).collect(), run.style)
    };
    let x = Axis::from_zero("Time past the deadline (s)", [all.into_iter().reduce(f64::max)?]);
    let y = Axis::from_zero("Tasks later than that (%)", shown.runs.iter().map(|run| percent(run)));
    let panel = Panel::new("", &x, &y, shown.runs.iter().rev().flat_map(curve));
    let mut caption = "How late tasks end, of those that have a deadline and completed.".to_owned();
    let note = " Tasks of the warm-up are left out, although the count of deadline misses has them.";
    caption.extend(shown.runs[0].warmup().map(|_| note));
    Some(shown.plot("lateness", caption, vec![panel], shown.curve_keys()))
}
