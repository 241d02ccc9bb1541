//! The command, as a user meets it. Each module covers a verb or a topic.

mod catalogue;
mod chain;
mod check;
mod conclusions;
mod discovery;
mod docs;
#[cfg(unix)]
mod exec;
mod figures;
mod file;
mod growth;
mod init;
mod inputs;
mod instances;
mod journal;
mod library;
mod logs;
mod merge;
mod networks;
mod new;
mod node_files;
mod page;
mod papers;
mod release_0_1;
mod report;
mod rerun;
mod run;
mod slurm;
mod support;
mod timeline;
mod trace;
mod tune;
mod usage;
mod waits;
mod workflow_files;
mod workspace;
