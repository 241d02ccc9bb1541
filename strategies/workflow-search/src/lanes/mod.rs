//! Annealing on a model that is quick to change.
//!
//! A *lane* is one core, and runs its tasks one after another. With a lane for each task and an order on each lane,
//! the makespan is the longest path through the edges and the lanes.
//!
//! A *sweep* takes the tasks in an order that respects both, and so moves a *cut* through the graph:
//!
//! ```text
//!                 swept: longest paths from the start  |  unswept: longest paths to the end, from the last sweep
//!     lane 0      ---[    ]--[  ]------[       ]-------|--[  a  ][ b ]-----[      ]---
//!     lane 1      -[       ][     ]--[   ]-------------|-[    c    ]--[  ]--[   ]-----
//! ```
//!
//! Tasks just after the cut whose parents are all swept, such as `a`, `b` and `c`, can change places without changing
//! either side. So the longest path through them after a move follows from their own edges alone, and a sweep tries
//! several moves for each task at a few times the cost of one evaluation. The next sweep runs backward, on the
//! mirror image, where the two sides have changed roles.

mod annealer;
mod moves;
mod sweep;

pub use annealer::Annealer;
