//! The interpreter as formic's host.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use formic::Error;
use formic::core::registry;
use formic::experiment::host::{self, Host, Work};
use formic_messages::spelling;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use scoped_tls_hkt::scoped_thread_local;
use serde_json::Value;

use crate::errors::{self, Raised};

/// Under the command, an exception breaks its run and the others go on, as after a panic in Rust.
static IS_COMMAND: AtomicBool = AtomicBool::new(false);

// A forked process continues on the stack of this thread, and so still has what this points to.
scoped_thread_local!(static WORK: for<'a> &'a Work<'a>);

struct Interpreter {
    library: PathBuf,
    /// When that file had last been changed as it was imported.
    modified: SystemTime,
    executable: OsString,
}

/// Makes Python formic's host. `library` is the file of this module, and `executable` the interpreter.
#[pyfunction]
pub fn install(library: PathBuf, executable: OsString) -> PyResult<()> {
    host::install(Interpreter { modified: library.metadata()?.modified()?, library, executable });
    Ok(())
}

/// Runs the command, and gives its exit status.
#[pyfunction]
pub fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    IS_COMMAND.store(true, Ordering::Relaxed);
    let status = py.detach(|| formic::main_with(arguments));
    // One without a traceback is formic's own, and has been printed.
    Raised::take()
        .filter(|raised| raised.error.traceback(py).is_some())
        .inspect(|raised| raised.error.display(py));
    status
}

/// Makes one of the runs that are being spread over processes. It gives the record, and under the command the
/// traceback of a run that raised an exception.
#[pyfunction]
pub fn work(py: Python<'_>, index: usize) -> PyResult<(Bound<'_, PyBytes>, Option<String>)> {
    if !WORK.is_set() {
        return Err(errors::input("no runs are being made"));
    }
    Raised::take();
    let (run, record) = WORK.with(|work| work(index));
    let traceback = match Raised::take() {
        None => None,
        Some(raised) if IS_COMMAND.load(Ordering::Relaxed) => {
            Some(py.import("formic._errors")?.call_method1("traceback_of", (raised.error,))?.extract()?)
        }
        Some(raised) => return Err(raised.noted(py, run.as_deref())),
    };
    Ok((PyBytes::new(py, &record), traceback))
}

/// Tells `found` of each name in `value` that is one of `names`, with the map that has it as its `type`, if any.
fn find_components<'a>(
    value: &'a Value,
    names: &[&'static str],
    found: &mut impl FnMut(&'static str, &'a Value),
) {
    let known = |name: &Value| spelling::find(name.as_str()?, names.iter().copied());
    if let Some(name) = known(value.get("type").unwrap_or(value)) {
        found(name, value);
    }
    let fields = value.as_object().into_iter().flatten().filter(|(key, _)| *key != "type");
    for inner in fields.map(|(_, inner)| inner).chain(value.as_array().into_iter().flatten()) {
        find_components(inner, names, found);
    }
}

fn loaded_names() -> Vec<&'static str> {
    registry::loaded().into_iter().map(|entry| entry.name).collect()
}

/// Calls Python, and keeps an exception for when the job has returned.
fn in_python<T>(work: impl FnOnce(Python) -> PyResult<T>) -> Result<T, Error> {
    Python::attach(|py| work(py).map_err(|error| Raised::from(error).keep()))
}

impl Host for Interpreter {
    fn build(&self) -> io::Result<File> {
        let file = File::open(&self.library)?;
        if file.metadata()?.modified()? == self.modified {
            Ok(file)
        } else {
            Err(io::Error::other("it has been replaced since it was imported; restart Python"))
        }
    }

    fn command(&self) -> Vec<OsString> {
        vec![self.executable.clone(), "-m".into(), "formic".into()]
    }

    fn load(&self, file: &Path) -> Result<(), String> {
        Python::attach(|py| {
            let loaded =
                py.import("formic._plugins").and_then(|plugins| plugins.call_method1("load", (file,)));
            loaded.map(drop).map_err(|error| error.value(py).to_string())
        })
    }

    fn is_needed(&self, settings: &Value) -> bool {
        let (names, mut is_needed) = (loaded_names(), false);
        if !names.is_empty() {
            find_components(settings, &names, &mut |_, _| is_needed = true);
        }
        is_needed
    }

    fn code(&self, pipelines: &[&Value], tune: Option<&Value>) -> Result<String, Error> {
        let (names, mut used) = (loaded_names(), BTreeSet::new());
        for settings in pipelines.iter().copied().chain(tune) {
            find_components(settings, &names, &mut |name, written| {
                _ = used.insert((name, written.to_string()))
            });
        }
        let arguments = (Vec::from_iter(used), tune.unwrap_or(&Value::Null).to_string());
        in_python(|py| py.import("formic._fingerprint")?.call_method1("fingerprint", arguments)?.extract())
    }

    fn spread(
        &self,
        count: usize,
        processes: usize,
        run: &Work,
        done: &mut dyn FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        static HAS_SHOWN_TRACEBACK: AtomicBool = AtomicBool::new(false);
        in_python(|py| {
            let arguments = (wrap_pyfunction!(work, py)?, count, processes);
            let answers = py.import("formic._workers")?.call_method1("spread", arguments)?;
            let mut receive_all = || {
                for answer in answers.try_iter()? {
                    let (answer, exception): (Bound<PyAny>, Option<Bound<PyAny>>) = answer?.extract()?;
                    if let Some(exception) = exception {
                        answers.call_method0("close")?;
                        return Err(PyErr::from_value(exception));
                    }
                    let (record, traceback): (Bound<PyBytes>, Option<String>) = answer.extract()?;
                    if let Some(text) =
                        traceback.filter(|_| !HAS_SHOWN_TRACEBACK.swap(true, Ordering::Relaxed))
                    {
                        eprint!("{text}");
                    }
                    if let Err(error) = done(record.as_bytes()) {
                        return answers.call_method0("close").map(|_| Err(error));
                    }
                }
                Ok(Ok(()))
            };
            WORK.set(run, &mut receive_all)
        })?
    }

    fn check_interrupt(&self) -> Result<(), Error> {
        in_python(|py| py.check_signals())
    }
}
