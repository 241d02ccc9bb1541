//! Workloads and platforms whose files have been read.

mod loaded;
mod platform;
mod set_aside;
mod tasks;
mod workload;

pub(crate) use loaded::{LoadedTasks, refuse};
pub use platform::PlatformSource;
pub(crate) use platform::{LazyPlatform, LoadedResources, OtherReadings, Resources};
pub(crate) use set_aside::SetAside;
pub(crate) use tasks::Tasks;
pub use workload::WorkloadSource;
