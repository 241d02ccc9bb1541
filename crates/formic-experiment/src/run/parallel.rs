//! Deals runs to threads or a host's processes, so that the pipelines of a replication share one instance.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};
use std::thread;

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::folder::{Error, RunKey};
use crate::host::Host;

/// What a process's main thread gets, so that a strategy that works on one thread works on many.
pub(super) const STACK_BYTES: usize = 8 << 20;

/// As many as are asked for, or else one for each core.
pub(crate) fn thread_count(asked: Option<NonZeroUsize>) -> usize {
    asked.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from)
}

pub(crate) fn pool(threads: usize) -> Result<rayon::ThreadPool, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(|error| Error::Refused(format!("cannot start {threads} threads: {error}")))
}

/// Calls `work` for each run, in no fixed order, until one call fails. The runs of one scenario and
/// replication get the same cell, which is dropped after the last of them.
pub(super) fn map<Shared: Send + Sync, T: Send>(
    mut keys: Vec<RunKey>,
    threads: Option<NonZeroUsize>,
    work: impl Fn(RunKey, &OnceLock<Shared>) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let threads = thread_count(threads).min(keys.len());
    keys.sort_by_key(group_of);

    // A thread takes a whole group, so that none waits for another's instance. Near the end, or when
    // groups are few, it takes single runs, so that none is idle.
    let groups: Vec<_> = keys.chunk_by(|a, b| group_of(a) == group_of(b)).collect();
    let whole_groups = groups.len().saturating_sub(2 * threads);
    let batches = groups.into_iter().enumerate().flat_map(|(index, group)| {
        let shared = Arc::new(OnceLock::new());
        group
            .chunks(if index < whole_groups { group.len() } else { 1 })
            .map(move |batch| (batch, shared.clone()))
    });
    let run_batch = |(batch, shared): (&[RunKey], Arc<OnceLock<Shared>>)| -> Result<Vec<T>, Error> {
        batch.iter().map(|&key| work(key, &shared)).collect()
    };

    let done: Result<Vec<_>, _> = if threads <= 1 {
        batches.map(run_batch).collect()
    } else {
        pool(threads)?.install(|| batches.par_bridge().map(run_batch).collect())
    };
    Ok(done?.into_iter().flatten().collect())
}

/// Like [`map`], in the processes of a `host`, and with `done` called in this one.
pub(super) fn map_in_processes<Shared, T: Serialize + DeserializeOwned>(
    host: &dyn Host,
    mut keys: Vec<RunKey>,
    threads: Option<NonZeroUsize>,
    name: impl Fn(RunKey) -> String,
    work: impl Fn(RunKey, &OnceLock<Shared>) -> Result<T, Error>,
    done: impl FnMut(T) -> Result<(), Error>,
) -> Result<(), Error> {
    keys.sort_by_key(group_of);
    let latest = RefCell::new((None, OnceLock::new()));
    let work = |key: &RunKey| {
        let mut latest = latest.borrow_mut();
        if latest.0 != Some(group_of(key)) {
            *latest = (Some(group_of(key)), OnceLock::new());
        }
        work(*key, &latest.1)
    };
    spread(host, &keys, threads, |&key| Some(name(key)), work, done)
}

/// [`Host::spread`] for `items`, with as many processes as there would be `threads`.
pub(crate) fn spread<I, T: Serialize + DeserializeOwned>(
    host: &dyn Host,
    items: &[I],
    threads: Option<NonZeroUsize>,
    name: impl Fn(&I) -> Option<String>,
    work: impl Fn(&I) -> Result<T, Error>,
    mut done: impl FnMut(T) -> Result<(), Error>,
) -> Result<(), Error> {
    let answer = |index: usize| {
        let answer = work(&items[index]).map_err(|error| error.to_string());
        (name(&items[index]), serde_json::to_vec(&answer).expect("a record is plain data"))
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

fn group_of(key: &RunKey) -> (usize, usize) {
    (key.scenario, key.replication)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn each_run_is_made_once_and_each_instance_too() {
        let key = |n: usize| RunKey { scenario: n / 60, pipeline: n / 20 % 3, replication: n % 20 };
        let keys: Vec<_> = (0..120).map(key).collect();
        for threads in [1, 3] {
            let instances = AtomicUsize::new(0);
            let work = |key: RunKey, shared: &OnceLock<_>| {
                let group = shared.get_or_init(|| {
                    instances.fetch_add(1, Ordering::Relaxed);
                    (key.scenario, key.replication)
                });
                assert_eq!(*group, (key.scenario, key.replication));
                Ok(key)
            };
            let mut made = map(keys.clone(), NonZeroUsize::new(threads), work).unwrap();
            made.sort();
            assert_eq!((made, instances.into_inner()), (keys.clone(), 40));
        }
    }
}
