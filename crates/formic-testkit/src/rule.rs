//! The rules of the contract, and how a breach shows.

use formic_core::model::Instance;
use formic_engine::Run;

use crate::Case;

/// Hash order may agree by luck, more often the smaller the case. This many runs make that rare.
pub(crate) const MANY_REPEATS: usize = 24;

/// A part of the contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// The run ends without a panic, an illegal decision, or a task that is lost or left waiting.
    Runs,
    /// Every call returns.
    Returns,
    /// The schedule passes [`formic_engine::audit`].
    Audit,
    /// A task completes if its parents do, and all its matches are reliable.
    Completes,
    /// The same seed gives the same result.
    Repeats,
    /// A dispatcher's forecasts are possible, agree with each other, and change nothing. With
    /// [`exact_forecasts`](crate::Check::exact_forecasts), they also come true.
    Forecasts,
    /// True work, true speed, future faults and later arrivals change no earlier decision or forecast.
    KeepsSecrets,
}

/// A broken rule, and how it showed.
#[derive(Clone, Debug)]
pub(crate) struct Breach {
    pub rule: Rule,
    pub cause: String,
    /// The case in which it showed, if that is not quite the one that was verified.
    pub variant: Option<Box<Case>>,
}

impl Breach {
    pub fn shown_in(self, variant: &Case) -> Self {
        Self { variant: Some(variant.clone().into()), ..self }
    }
}

impl Rule {
    pub(crate) fn broken(self, cause: impl ToString) -> Breach {
        Breach { rule: self, cause: cause.to_string(), variant: None }
    }
}

/// The first thing in which two runs of `instance` differ.
pub(crate) fn difference(instance: &Instance, a: &Run, b: &Run) -> Option<String> {
    let grid = instance.grid();
    if let Some(task) = instance.tasks().find(|task| a.tasks[task.index()] != b.tasks[task.index()]) {
        let [a, b] = [a, b].map(|run| {
            let record = run.tasks[task.index()];
            match record.resource().zip(record.finish_s()) {
                Some((resource, finish_s)) => {
                    format!("on `{}` at {finish_s} s", grid.resource_name(resource))
                }
                None => "unassigned".to_owned(),
            }
        });
        return Some(format!("task `{}` ended {a} in one, and {b} in the other", grid.task_name(task)));
    }
    if let Some(task) = instance.tasks().find(|&task| a.placement(task) != b.placement(task)) {
        return Some(format!("task `{}` did not get the same nodes", grid.task_name(task)));
    }
    let bits = |run: &Run, metric| run.metrics.get(metric).map(f64::to_bits);
    if let Some(metric) = a
        .metrics
        .iter()
        .map(|(metric, _)| metric)
        .chain(b.metrics.own())
        .find(|&metric| bits(a, metric) != bits(b, metric))
    {
        return Some(format!("`{}` is not the same", metric.name()));
    }
    (a.series != b.series).then(|| "the recorded series are not the same".to_owned())
}
