//! Generators and readers, through the crate's public interface.

mod clusters;
mod damage;
mod dependencies;
mod factors;
mod generated;
mod layered;
mod letter_case;
mod limits;
mod log_needs;
mod logs;
mod matrices;
mod sacct;
mod simgrid;
mod simgrid_routes;
mod slicing;
mod specs;
mod support;
mod tables;
mod waits;
mod workflow_files;
mod zones;
