//! Parking tasks behind one another changes no schedule.

use crate::support::*;

#[test]
fn a_queue_of_fixed_order_gives_the_same_schedule_whether_it_says_so_or_not() {
    for seed in 0..1600 {
        let queue = ["fifo", "shortest-first"][seed as usize % 2];
        let fast = Case::generated(seed).with(queue).with(["mct", "fcfs", "min-min"][seed as usize % 3]);
        let fast = if seed < 1200 { fast } else { fast.with_workflows(seed) };
        let plain = fast.clone().hiding_fixed_order();
        assert!(fast.run().tasks == plain.run().tasks, "seed {seed}");
    }
}
