//! The loop, in parts that each have one job.
//!
//! | Part | Job |
//! | --- | --- |
//! | `simulation` | lets time pass, and orders what happens within an instant |
//! | `steps` | takes a task from one part to the next, and checks each decision |
//! | `gate` | keeps tasks back until their parents have completed |
//! | `lookups` | asks the discovery, and keeps its answers |
//! | `waiting` | the queue, and the tasks that are parked outside it |
//! | `rounds` | when rounds run, and what the present one has offered |
//! | `offers`, `orders` | what a planner is offered, and each resource's order of its placements |
//! | `attempts` | hands tasks to the dispatcher, and checks what comes back |
//! | `checks` | ends a run that is stuck, or that needs what the dispatcher does not model |
//! | `shared` | what all of those use: the view, the monitor, `tasks`, timers, the `recorder` and `progress` |
//!
//! What a plain run never calls is marked cold, however often other runs do. That keeps the plain path in one piece,
//! and costs the others a jump.

mod attempts;
mod checks;
mod gate;
mod lookups;
mod offers;
mod orders;
mod progress;
mod recorder;
mod retries;
mod rounds;
mod shared;
mod simulation;
mod steps;
mod tasks;
mod ticks;
mod waiting;

pub use recorder::measure;
pub use simulation::{Simulation, simulate};
