//! The classic allocation rules and metaheuristics for formic, against which new strategies are measured.

mod alike;
mod conservative_backfill;
mod earliest_pair;
mod easy_backfill;
mod fcfs;
mod free_cores;
mod genetic;
mod max_min;
mod mct;
mod met;
mod min_min;
mod olb;
mod packing;
mod particle_swarm;
mod random;
mod reservation;
mod round_robin;
mod search;
mod sufferage;
mod two_best;

pub use conservative_backfill::ConservativeBackfill;
pub use easy_backfill::{BackfillOrder, EasyBackfill};
pub use fcfs::Fcfs;
pub use free_cores::FreeCores;
pub use genetic::Genetic;
pub use max_min::MaxMin;
pub use mct::Mct;
pub use met::Met;
pub use min_min::MinMin;
pub use olb::Olb;
pub use packing::{BestFit, FirstFit, LeastAllocated};
pub use particle_swarm::ParticleSwarm;
pub use random::Random;
pub use reservation::Reservation;
pub use round_robin::RoundRobin;
pub use sufferage::Sufferage;

formic_core::shipped!();
