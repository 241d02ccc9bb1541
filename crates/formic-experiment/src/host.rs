//! What changes when formic is a library inside another program, such as the Python interpreter.
//!
//! The *host* brings [components](formic_core::registry::load) whose code is not in formic's build, and whose runs
//! cannot share a process. It also has to hear of Ctrl-C while runs are being made.

use std::ffi::OsString;
use std::fs::File;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, panic, thread};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::folder::Error;
use crate::run::parallel::{STACK_BYTES, thread_count};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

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

    /// A hash of the code of those components.
    fn code(&self, settings: &[&Value]) -> Result<String, Error>;

    /// Calls `work` for each number below `count`, in up to `processes` copies of this process, and `done` here
    /// with each answer as it comes. Each copy takes its numbers in rising order.
    fn spread(
        &self,
        count: usize,
        processes: usize,
        work: &dyn Fn(usize) -> Vec<u8>,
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
pub(crate) fn needed_by<'a>(settings: impl IntoIterator<Item = &'a Value>) -> Option<&'static dyn Host> {
    get().filter(|host| settings.into_iter().any(|settings| host.is_needed(settings)))
}

/// A hash of the host's code that `settings` lead to, if any.
pub(crate) fn code(settings: &[&Value]) -> Result<Option<String>, Error> {
    needed_by(settings.iter().copied()).map(|host| host.code(settings)).transpose()
}

/// [`Host::spread`] for `items`, with as many processes as there would be `threads`.
pub(crate) fn spread<I, T: Serialize + DeserializeOwned>(
    host: &dyn Host,
    items: &[I],
    threads: Option<NonZeroUsize>,
    work: impl Fn(&I) -> Result<T, Error>,
    mut done: impl FnMut(T) -> Result<(), Error>,
) -> Result<(), Error> {
    let answer = |index: usize| {
        let answer = work(&items[index]).map_err(|error| error.to_string());
        serde_json::to_vec(&answer).expect("a record is plain data")
    };
    let mut missing = items.len();
    let mut receive = |bytes: &[u8]| {
        missing -= 1;
        let answer: Result<T, String> = serde_json::from_slice(bytes).expect("this build has written it");
        done(answer.map_err(Error::Stopped)?)
    };
    host.spread(items.len(), thread_count(threads).min(items.len()), &answer, &mut receive)?;
    if missing == 0 { Ok(()) } else { Err(Error::Stopped(format!("{missing} of the runs gave no answer"))) }
}

/// Set when the host's user has asked to stop.
#[derive(Default)]
pub(crate) struct Interrupt(pub AtomicBool);

impl Interrupt {
    /// Keeps a run that was cut short from being taken for a result.
    pub fn check(&self) -> Result<(), Error> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Stopped("interrupted".to_owned())) } else { Ok(()) }
    }

    /// Does `work`. With a host, that is on another thread, while this one listens.
    pub fn watch<T: Send>(&self, work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
        let Some(host) = get() else { return work() };
        thread::scope(|scope| {
            let (working, ended) = mpsc::channel::<()>();
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _dropped_at_the_end = working;
                work()
            });
            let worker = worker.map_err(|error| Error::Refused(format!("cannot start a thread: {error}")))?;
            let mut asked = Ok(());
            while asked.is_ok() && ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                asked = host.check_interrupt();
            }
            self.0.store(asked.is_err(), Ordering::Relaxed);
            asked.and(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
        })
    }
}
