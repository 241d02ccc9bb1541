//! Why a verb failed, and the exit status that says so.

use std::fmt::Display;
use std::io;

use formic_experiment::folder::Error;

/// An error message for the user, with its exit status.
#[derive(Debug)]
pub struct Failure {
    /// What went wrong, and what to do.
    pub message: String,
    /// 2 for bad input, and otherwise 1.
    pub status: u8,
}

impl Failure {
    /// Bad input or usage: exit status 2.
    pub fn input(message: impl Display) -> Self {
        Self { message: message.to_string(), status: 2 }
    }

    /// Work that broke although its input was good: exit status 1.
    pub fn broke(message: impl Display) -> Self {
        Self { message: message.to_string(), status: 1 }
    }

    /// For `map_err`: the system failed at `action`, as in "write FILE".
    pub fn cannot(action: impl Display) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::broke(format_args!("cannot {action}: {error}"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(_) => Self::input(error),
            _ => Self::broke(error),
        }
    }
}
