//! What is kept of one run that has ended.

use std::path::Path;

use formic_core::Outcome;
use formic_core::model::Instance;
use formic_engine::{HistorySink, Run, TaskState, Waits};
use serde::Serialize;
use serde_json::value::to_raw_value;

use crate::analysis::{Results, RunRow};
use crate::folder::{Error, Export, Finished, Records, ResultFolder, RunKey, RunNames, RunRecord, Timing};

/// What a report keeps of a run besides its metrics. It is taken while the schedule is in memory, and the
/// journal holds it as JSON, so that the report can be drawn again from the folder alone.
pub trait Digest: Serialize {
    /// What follows a run that is to be digested.
    type Recorder: HistorySink;

    /// Whether to digest this scenario. Its first replication then is, in every pipeline, since nobody knows
    /// yet which will be the best. The [variants](Results::variants) of a lone pipeline all are.
    fn is_wanted(scenario: usize, scenario_count: usize) -> bool;

    /// A recorder for a run of `instance`.
    fn recorder(instance: &Instance, warmup_s: f64) -> Self::Recorder;

    /// Digests `run`, which `recorder` has followed.
    fn of(run: &Run, recorder: Self::Recorder) -> Self;

    /// A hash of where and when every task ran, to tell whether two runs made the same schedule. Every run
    /// gets one.
    fn schedule_hash(run: &Run) -> u64;
}

pub(super) fn finished<D: Digest>(
    key: RunKey,
    name: &str,
    instance: &Instance,
    run: &Run,
    warmup_s: f64,
    timing: Timing,
    recorder: Option<D::Recorder>,
) -> Finished {
    let RunKey { scenario, pipeline, replication } = key;
    let (metrics, schedule_hash) = (run.metrics.clone(), D::schedule_hash(run));
    let (groups, recorded) = (run.groups.clone(), Waits::recorded(instance, &run.tasks, warmup_s));
    Finished {
        row: RunRow {
            run: name.to_owned(),
            scenario,
            pipeline,
            replication,
            metrics,
            schedule_hash,
            groups,
            recorded,
        },
        audited: false,
        timing: Some(timing),
        digest: recorder.map(|recorder| to_raw_value(&D::of(run, recorder)).expect("a digest is plain data")),
    }
}

/// Writes the usual tables, and `exports`, for a run that was made elsewhere and took `wall_s` seconds.
///
/// The folder's manifest must come from [`describe_one_run`](super::describe_one_run). The run replaces any
/// that was saved before, and files that formic did not write stay as they are.
pub fn save_one_run<D: Digest>(
    folder: &mut ResultFolder,
    instance: &Instance,
    run: &Run,
    wall_s: f64,
    exports: &[Export],
) -> Result<Results, Error> {
    let name = RunNames::of_all(&folder.manifest().scenarios)[0][0].get(0);
    let files: Vec<_> = exports.iter().map(|export| export.file_name(&name)).collect();
    // An earlier call may have saved the run under another pipeline's name.
    folder.remove_stale(|old| {
        files.iter().any(|new| new != old && Path::new(new).parent() == Path::new(old).parent())
    })?;
    folder.reserve(files)?;
    folder.export(exports, &name, instance, run)?;
    let key = RunKey { scenario: 0, pipeline: 0, replication: 0 };
    let warmup_s = run.history.as_ref().map_or(0.0, |history| history.warmup_s);
    let (mut recorder, timing) = (D::recorder(instance, warmup_s), Timing { wall_s, components_s: None });
    replay(instance, run, &mut recorder);
    let finished = finished::<D>(key, &name, instance, run, warmup_s, timing, Some(recorder));
    folder.finish(Records::from([(key, RunRecord::Finished(Box::new(finished)))]))
}

/// Hands `sink` the attempts of a run that is over. Without a history, only those that completed are known.
fn replay(instance: &Instance, run: &Run, sink: &mut impl HistorySink) {
    let sample = sink.sample();
    if let Some(history) = &run.history {
        let attempts = history.attempts_with_transfers();
        for (attempt, transfer) in attempts.filter(|(a, _)| sample.contains(a.task) || !a.succeeded) {
            sink.attempt(attempt, transfer.filter(|_| sample.contains(attempt.task)));
        }
        return;
    }
    for (task, record) in instance.tasks().zip(&run.tasks).filter(|&(task, _)| sample.contains(task)) {
        if let (TaskState::Completed, Some(resource), Some(start_s), Some(finish_s)) =
            (record.state(), record.resource(), record.start_s(), record.finish_s())
        {
            sink.attempt(&Outcome::success(task, resource, start_s, finish_s), None);
        }
    }
}
