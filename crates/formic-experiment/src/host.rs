//! What changes when formic is a library inside another program, such as the Python interpreter.
//!
//! The *host* brings [components](formic_core::registry::load) whose code is not in formic's build, and whose runs
//! cannot share a process. It also has to hear of Ctrl-C while runs are being made.

use std::borrow::Borrow;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::OnceLock;

use serde_json::Value;

use crate::folder::Error;

/// Makes the run of this number. It gives the run's name, if it has one, and the answer to pass on.
pub type Work<'a> = dyn Fn(usize) -> (Option<String>, Vec<u8>) + 'a;

/// The program that has loaded formic.
pub trait Host: Sync {
    /// The file that holds formic's code, which fingerprints cover instead of the executable.
    fn build(&self) -> io::Result<File>;

    /// The words with which another machine starts the `formic` command.
    fn command(&self) -> Vec<OsString>;

    /// Loads a file of components, for `--plugin`.
    fn load(&self, file: &Path) -> Result<(), String>;

    /// Whether `settings`, which is any part of an experiment, may lead to one of the host's components.
    fn is_needed(&self, settings: &Value) -> bool;

    /// A hash of the code that the settings of `pipelines` and a file's `tune` lead to, and of the files that tuning
    /// may try.
    fn code(&self, pipelines: &[&Value], tune: Option<&Value>) -> Result<String, Error>;

    /// Calls `work` for each number below `count`, in up to `processes` copies of this process, and `done` here
    /// with each answer as it comes. Each copy takes its numbers in rising order.
    fn spread(
        &self,
        count: usize,
        processes: usize,
        work: &Work,
        done: &mut dyn FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error>;

    /// Fails if the user has asked to stop. The thread that has called formic asks this while others work.
    fn check_interrupt(&self) -> Result<(), Error>;
}

static HOST: OnceLock<Box<dyn Host + Send>> = OnceLock::new();

/// Makes `host` that of this process, unless it has one.
pub fn install(host: impl Host + Send + 'static) {
    _ = HOST.set(Box::new(host));
}

/// The host, if formic has one.
pub fn get() -> Option<&'static dyn Host> {
    HOST.get().map(|host| &**host as _)
}

/// The host, if `settings` need it.
pub(crate) fn needed_by(settings: impl IntoIterator<Item: Borrow<Value>>) -> Option<&'static dyn Host> {
    get().filter(|host| settings.into_iter().any(|settings| host.is_needed(settings.borrow())))
}
