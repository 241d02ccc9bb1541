//! Why results could not be made, kept or read.

use std::io;
use std::path::{Path, PathBuf};

/// A fault of the whole job. A run that breaks is no such fault: it is listed in the results.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request cannot be met. The message gives the cause and the remedy.
    #[error("{0}")]
    Refused(String),
    /// The [host](crate::host) has ended the job, as after Ctrl-C, or one of its processes has failed.
    #[error("{0}")]
    Stopped(String),
    /// The system failed, as when a disk is full.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// On which file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
}

impl Error {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    /// Refuses `path`, of which `problem` is said.
    pub(crate) fn about(path: &Path, problem: impl std::fmt::Display) -> Self {
        Self::Refused(format!("{} {problem}", path.display()))
    }

    /// Blames the request, for a failure that comes from a path that the user gave.
    pub(crate) fn refusal(self) -> Self {
        Self::Refused(self.to_string())
    }
}
