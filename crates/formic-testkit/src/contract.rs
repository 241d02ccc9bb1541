//! Holding one case to the rules.

use formic_core::model::Instance;
use formic_engine::{Options, Run, TaskState, audit};

use crate::rule::{Breach, difference};
use crate::{Case, Rule, forecasts, secrets};

/// Which rules apply, and how hard to look.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contract {
    pub must_complete: bool,
    pub makes_forecasts: bool,
    pub has_exact_forecasts: bool,
    /// How many further runs must equal the first.
    pub repeats: usize,
}

impl Contract {
    pub fn verify(self, case: &Case) -> Result<(), Breach> {
        let instance = case.instance();
        let simulate =
            || case.simulate(&instance, Options::default()).map_err(|cause| Rule::Runs.broken(cause));
        let run = simulate()?;
        audit(&instance, &run).map_err(|violation| Rule::Audit.broken(violation))?;
        if self.must_complete {
            completes(case, &instance, &run)?;
        }
        for _ in 0..self.repeats {
            if let Some(difference) = difference(&instance, &run, &simulate()?) {
                return Err(Rule::Repeats.broken(format!("two runs with one seed differ: {difference}")));
            }
        }
        if self.makes_forecasts {
            forecasts::verify(case)?;
        }
        if self.has_exact_forecasts {
            forecasts::come_true(case)?;
        }
        secrets::verify(case)
    }
}

fn completes(case: &Case, instance: &Instance, run: &Run) -> Result<(), Breach> {
    // With few retries, a lookup that only went wrong for a while may use them up.
    if case.pipeline.scheduler.retries.is_some() {
        return Ok(());
    }
    let grid = instance.grid();
    for (task, record) in instance.tasks().zip(&run.tasks) {
        let may_fail = |resource| {
            let spec = instance.spec(resource);
            grid.resource(resource).matches(&grid.task(task))
                && (spec.is_intermittent() || spec.task_failure_probability > 0.0)
        };
        let was_ready = || run.ready_s(instance, task).is_some();
        if record.state() == TaskState::Failed && was_ready() && !grid.resources().any(may_fail) {
            let how = match record.attempts() {
                _ if run.stopped => "a component stopped the run".to_owned(),
                0 => "no lookup found one".to_owned(),
                attempts => format!("the dispatcher failed {attempts} attempts"),
            };
            let name = grid.task_name(task);
            return Err(Rule::Completes
                .broken(format!("task `{name}` ended `failed` although its matches never fail: {how}")));
        }
    }
    Ok(())
}
