//! The conformance check and decision snapshots.

use std::path::PathBuf;
use std::time::Duration;

use formic_testkit::{Check, Rule, Subject};
use pyo3::prelude::*;

use crate::errors::{self, guarded};

pyo3::import_exception!(formic._errors, CheckError);

fn subject(text: &str) -> PyResult<Subject> {
    Subject::parse(text, "If it is in Python, import its module first.").map_err(errors::input)
}

/// The keywords of `formic.check`.
#[derive(FromPyObject)]
pub struct Settings {
    cases: usize,
    seed: u64,
    huge_rounds: bool,
    allow_failed_tasks: bool,
    exact_forecasts: bool,
    patience_s: f64,
    /// Where a failed case is saved, and the command that replays it.
    replays: PathBuf,
    command: String,
}

/// Raises a `CheckError` unless the components that `text` names keep their contracts.
#[pyfunction]
pub fn check(py: Python, text: &str, settings: Settings) -> PyResult<()> {
    let patience = Duration::try_from_secs_f64(settings.patience_s).map_err(errors::input)?;
    let mut check = Check::new(subject(text)?).cases(settings.cases).seed(settings.seed).patience(patience);
    if !settings.huge_rounds {
        check = check.without_huge_rounds();
    }
    if settings.allow_failed_tasks {
        check = check.allow_failed_tasks();
    }
    if settings.exact_forecasts {
        check = check.exact_forecasts();
    }
    let Err(failure) = py.detach(|| check.run()) else { return Ok(()) };
    let advice = failure.save(&settings.replays, &settings.command);
    let advice = advice.unwrap_or_else(|error| format!("The files were not saved: {error}"));
    let error = CheckError::new_err(format!("{failure}\n{advice}"));
    // The check has a thread of its own, so an exception is had by running the case once more on this one.
    if failure.rule == Rule::Runs {
        _ = formic::engine::catch_panic(|| Ok(failure.case.run()));
        error.set_cause(py, errors::Raised::take().map(|raised| raised.error));
    }
    Err(error)
}

/// The decisions of the components that `text` names, on the kit's small grid for their kind.
#[pyfunction]
pub fn trace_sample(text: &str, notes: bool) -> PyResult<String> {
    let subject = subject(text)?;
    guarded(|| formic_testkit::try_decisions(&subject, notes).map(|text| text + "\n"))
}
