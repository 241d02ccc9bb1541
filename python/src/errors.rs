//! formic's errors as Python's exceptions, and Python's exceptions on their way through a run.

use std::cell::RefCell;

use formic::engine::{catch_panic, unwind};
use formic::{Error, Failure};
use pyo3::prelude::*;

pyo3::import_exception!(formic._errors, InputError);
pyo3::import_exception!(formic._errors, RunError);

/// An exception, and the line that reports it as the end of a run.
pub struct Raised {
    pub error: PyErr,
    pub message: String,
}

thread_local! {
    /// The exception for which Rust code on this thread is returning or unwinding.
    static IN_FLIGHT: RefCell<Option<Raised>> = const { RefCell::new(None) };
}

impl Raised {
    /// Keeps the exception for [`take`](Self::take), and gives the error that stands for it meanwhile.
    pub fn keep(self) -> Error {
        let message = self.message.clone();
        IN_FLIGHT.set(Some(self));
        Error::Stopped(message)
    }

    /// Keeps the exception, and leaves the run.
    pub fn unwind(self) -> ! {
        unwind(self.keep().to_string())
    }

    pub fn take() -> Option<Self> {
        IN_FLIGHT.take()
    }

    /// The exception that `message` stands for, if any.
    pub fn behind(message: &str) -> Option<Self> {
        Self::take().filter(|raised| raised.message == message)
    }

    /// The exception, with a note of where in the experiment it was raised.
    pub fn noted(self, py: Python, run: Option<&str>) -> PyErr {
        let run = run.map_or(String::new(), |run| format!("in the run {run}, "));
        // Python 3.10 has no notes.
        _ = self.error.value(py).call_method1("add_note", (format!("formic: {run}{}", self.message),));
        self.error
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self { message: error.to_string(), error }
    }
}

pub fn input(message: impl ToString) -> PyErr {
    InputError::new_err(message.to_string())
}

/// The exception for a failure of the command.
pub fn exception(failure: impl Into<Failure>) -> PyErr {
    let Failure { message, status } = failure.into();
    match Raised::behind(&message) {
        Some(raised) => raised.error,
        None if status == 2 => InputError::new_err(message),
        None => RunError::new_err(message),
    }
}

/// Does `work`, in which a component may raise an exception, or the engine refuse what one has done.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, String>) -> PyResult<T> {
    catch_panic(work).map_err(|message| exception(Failure::broke(message)))
}

/// The same for work that can only panic.
pub fn unless_panicking<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    guarded(|| Ok(work()))
}
