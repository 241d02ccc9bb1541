//! Stops runs in Rust when the user of a host asks for that, as with Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use super::parallel::STACK_BYTES;
use crate::folder::Error;
use crate::host;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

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
        let Some(host) = host::get() else { return work() };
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
