//! The part of a log that a replication replays: a period, one of its windows, or its weeks dealt afresh.
//!
//! All of it works on a loaded workload, so it is the same for every format. All checks are made at load.

mod excerpt;
mod replay;
mod spans;
mod weeks;

use std::ops::Range;
use std::sync::Arc;

use formic_core::TaskId;
use formic_core::model::Workload;
use formic_core::model::rules::{AMOUNT, RATE};
use formic_messages::{InputError, Node, Result, counted};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::excerpt::Excerpt;
pub(crate) use self::replay::Replay;
use self::spans::{Period, Spans};
use self::weeks::{WEEK_S, Weeks};
use crate::fields::Domain;
use crate::source::Tasks;
use crate::text::InputFile;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Resampling {
    Weeks,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Slicing {
    /// Takes only the jobs submitted from this time on, counted from the first submit.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1e15))]
    from_s: Option<f64>,
    /// Takes only the jobs submitted before this time, counted from the first submit.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1e15))]
    to_s: Option<f64>,
    /// Cuts the log into windows of this length. Each replication replays one, from time 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-9, max = 1e15))]
    window_s: Option<f64>,
    /// With `weeks`, each replication shuffles every user's weeks.
    #[serde(skip_serializing_if = "Option::is_none")]
    resample: Option<Resampling>,
}

/// What a reader would do by itself, but must leave until the log has been sliced.
#[derive(Clone, Copy)]
pub(crate) struct Deferred {
    pub first: Option<usize>,
    pub arrival_scale: f64,
}

impl Deferred {
    pub const NOTHING: Self = Self { first: None, arrival_scale: 1.0 };
}

impl Slicing {
    pub const KEYS: &[&str] = &["from_s", "to_s", "window_s", "resample"];

    pub fn read(node: &Node) -> Result<Self> {
        let seconds = |key, range| node.optional(key, |node| Domain::real(range).read(node));
        let slicing = Self {
            from_s: seconds("from_s", AMOUNT)?,
            to_s: seconds("to_s", AMOUNT)?,
            window_s: seconds("window_s", RATE)?,
            resample: node.optional("resample", |node| node.word(&["weeks"]))?.map(|_| Resampling::Weeks),
        };
        let from_s = slicing.from_s.unwrap_or(0.0);
        if let Some(to_s) = slicing.to_s.filter(|&to_s| to_s <= from_s) {
            let error = InputError::must_be("to_s", &format!("after `from_s`, which is {from_s}"), to_s);
            return Err(node.place(error.remedy("count both from the log's first submit").under("to_s")));
        }
        Ok(slicing)
    }

    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    pub fn has_period(&self) -> bool {
        self.from_s.is_some() || self.to_s.is_some()
    }

    pub fn excerpt<'a>(&self, file: &'a InputFile) -> Excerpt<'a> {
        Excerpt { file, times_s: self.times_s(), window_s: self.window_s }
    }

    fn times_s(&self) -> Range<f64> {
        self.from_s.unwrap_or(0.0)..self.to_s.unwrap_or(f64::INFINITY)
    }

    /// Slices a log. Errors are placed below `workload`.
    pub fn apply(&self, log: Arc<Workload>, deferred: Deferred, notes: &mut Vec<String>) -> Result<Tasks> {
        if log.graph().is_some() {
            let given = [self.from_s.is_some(), self.to_s.is_some(), self.window_s.is_some(), true];
            let (key, _) = Self::KEYS.iter().zip(given).find(|&(_, given)| given).expect("the last is true");
            let cause = format!("`{key}` takes a part of the tasks, which would break their dependencies");
            return Err(InputError::new(cause).remedy("leave it out: a workflow runs whole").under(key));
        }
        let (jobs, period) = self.jobs_in_period(&log, deferred.first, notes)?;
        let submit_s = |job| log.task(job).submit_s;
        let latest_s = jobs.iter().copied().map(submit_s).fold(0.0, f64::max);
        if latest_s * deferred.arrival_scale > AMOUNT.high {
            let cause = format!("`arrival_scale` moves the last submit past {:e} s", AMOUNT.high);
            return Err(InputError::new(cause).remedy("lower it").under("arrival_scale"));
        }
        let scaled = |scale| log.select(jobs.iter().map(|&job| (job, submit_s(job) * scale))).into();
        if self.window_s.is_none() && self.resample.is_none() {
            return Ok(Tasks::Fixed(scaled(deferred.arrival_scale)));
        }
        let log = if jobs.len() == log.len() { log.clone() } else { scaled(1.0) };
        let windows = self.window_s.map(|window_s| windows(&log, &period, window_s, notes));
        let weeks = self.resample.map(|Resampling::Weeks| weeks(&log, &period, notes));
        Ok(Tasks::Replayed(Replay {
            windows: windows.transpose().map_err(|error| error.under("window_s"))?,
            weeks: weeks.transpose().map_err(|error| error.under("resample"))?,
            arrival_scale: deferred.arrival_scale,
            log,
        }))
    }

    /// The jobs that `from_s`, `to_s` and then `first` leave, in the order of the file.
    fn jobs_in_period(
        &self,
        log: &Workload,
        first: Option<usize>,
        notes: &mut Vec<String>,
    ) -> Result<(Vec<TaskId>, Period)> {
        let origin_s = log.task(TaskId::new(0)).submit_s;
        let elapsed_s = |job| log.task(job).submit_s - origin_s;
        let (from_s, last_s) = (self.from_s.unwrap_or(0.0), elapsed_s(TaskId::new(log.len() - 1)));
        let mut period = Period { origin_s, from_s, to_s: self.to_s, last_s };
        let times = self.times_s();
        let mut jobs: Vec<_> = log.tasks().filter(|&job| times.contains(&elapsed_s(job))).collect();
        if jobs.is_empty() {
            let until = self.to_s.map_or("on".to_owned(), |to_s| format!("to {to_s} s"));
            let error = InputError::new(format!("no job was submitted from {from_s} s {until}"));
            let remedy = format!("count from the log's first submit; its last comes {last_s} s after that");
            return Err(error.remedy(remedy).under("from_s"));
        } else if jobs.len() < log.len() {
            notes.push(format!(
                "left out {} outside `from_s` and `to_s`",
                counted(log.len() - jobs.len(), "job")
            ));
        }
        jobs.sort_by_key(|&job| log.row(job));
        match first {
            Some(first) if first < jobs.len() => {
                jobs.truncate(first);
                (period.to_s, period.last_s) =
                    (None, jobs.iter().copied().map(elapsed_s).fold(0.0, f64::max));
            }
            Some(first) if first > jobs.len() => {
                notes.push(format!("`first` asks for {first} jobs, but that period has only {}", jobs.len()));
            }
            _ => {}
        }
        Ok((jobs, period))
    }
}

/// The whole windows, each of which must have a job.
fn windows(log: &Workload, period: &Period, window_s: f64, notes: &mut Vec<String>) -> Result<Spans> {
    let windows = period.cut(window_s);
    if windows.count == 0 {
        let cause = format!("the jobs taken cover {} s, which is less than one window", windows.covered_s);
        return Err(
            InputError::new(cause).remedy("shorten `window_s`, or leave it out to replay all at once")
        );
    }
    let mut busy: Vec<_> = log.tasks().map(|job| windows.index_of(log.task(job).submit_s)).collect();
    busy.retain(|&window| window < windows.count);
    let left_out = log.len() - busy.len();
    busy.dedup();
    if busy.len() as u64 != windows.count {
        return Err(empty_window(&windows, &busy));
    }
    let rest = format!(", and left out {} after the last", counted(left_out, "job"));
    let rest = if left_out > 0 { &rest } else { "" };
    notes.push(format!("cut {} of {window_s} s{rest}", counted(busy.len(), "whole window")));
    Ok(windows)
}

/// Names the first window that is not among the `busy` ones, and the longest stretch without such a gap.
fn empty_window(windows: &Spans, busy: &[u64]) -> InputError {
    let empty = busy.iter().zip(0..).take_while(|&(&window, position)| window == position).count() as u64;
    let [from_s, to_s] = [empty, empty + 1].map(|window| windows.start_s(window));
    let cause = format!("window {empty}, from {from_s} s to {to_s} s, has no job, so it cannot be replayed");
    let stretches = busy.chunk_by(|&window, &next| next == window + 1);
    InputError::new(cause).remedy(match stretches.rev().max_by_key(|stretch| stretch.len()) {
        Some(&[first, .., last]) => format!(
            "lengthen `window_s`, or take the {} windows of `from_s: {}` and `to_s: {}`",
            last - first + 1,
            windows.start_s(first),
            windows.start_s(last + 1)
        ),
        _ => "lengthen `window_s`".to_owned(),
    })
}

fn weeks(log: &Workload, period: &Period, notes: &mut Vec<String>) -> Result<Weeks> {
    let spans = period.cut(WEEK_S);
    if spans.count < 2 {
        let cause = format!(
            "`resample: weeks` needs two whole weeks to shuffle, but the jobs taken cover {} s",
            spans.covered_s
        );
        return Err(
            InputError::new(cause).remedy(format!("use at least {} s, or leave it out", 2.0 * WEEK_S))
        );
    }
    let unowned = log.tasks().filter(|&job| log.task(job).user.is_none()).count();
    if unowned > 0 {
        notes.push(format!(
            "`resample` moves {} without a user as if they had one user",
            counted(unowned, "job")
        ));
    }
    Ok(Weeks::new(log, spans))
}
