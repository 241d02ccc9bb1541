//! The rules about a dispatcher's forecasts.

use std::sync::{Arc, Mutex};

use formic_core::prelude::*;
use formic_engine::{Options, Step};

use crate::Case;
use crate::rule::{Breach, Rule, difference};
use crate::secrets::secretly_slower;
use crate::subject::partner;

pub fn verify(case: &Case) -> Result<(), Breach> {
    // The probe imitates `random`, so this variant replays what the probe saw.
    let mut case = case.clone();
    case.pipeline.allocation = partner("random");
    let slower = secretly_slower(case.clone());
    let notes = probe(&case).map_err(|breach| breach.shown_in(&case))?;
    let slower_notes = probe(&slower).map_err(|breach| breach.shown_in(&slower))?;
    compare(&notes, &slower_notes).map_err(|breach| breach.shown_in(&case))
}

/// Each forecast of an assignment must come true, once all that could upset it is taken out of the case.
pub fn come_true(case: &Case) -> Result<(), Breach> {
    let (mut case, has_input) = (case.clone(), case.tasks.iter().any(|task| task.input_mb > 0.0));
    // A strategy may name other nodes than the dispatcher would have picked.
    case.pipeline.allocation = partner("random");
    case.remove_data_and_network();
    for task in &mut case.tasks {
        (task.work_mi, task.estimate_mi) = (task.work_mi.max(1.0), None);
        task.input_mb = task.input_mb.max(f64::from(has_input));
    }
    for spec in &mut case.resources {
        (spec.actual_speed, spec.task_failure_probability, spec.outages) = (1.0, 0.0, Vec::new());
        (spec.mtbf_s, spec.mttr_s, spec.leave_s) = (None, None, None);
    }
    let (instance, mut forecasts) = (case.instance(), Vec::new());
    let mut observer = |step: &Step, _: &View| {
        if let Step::Assigned { task, forecast, .. } = *step {
            forecasts.push((task, forecast));
        }
    };
    let run = case.simulate(&instance, Options { observer: Some(&mut observer), ..Options::default() });
    let run = run.map_err(|cause| Rule::Runs.broken(cause).shown_in(&case))?;
    for (task, Forecast { start_s, finish_s }) in forecasts {
        let record = run.tasks[task.index()];
        let [from_s, to_s] = [record.start_s(), record.finish_s()].map(|time_s| time_s.unwrap_or(f64::NAN));
        if !(is_near(start_s, from_s) && is_near(finish_s, to_s)) {
            let name = instance.grid().task_name(task);
            let cause = format!(
                "task `{name}` ran from {from_s} to {to_s} s, but its forecast was {start_s} to {finish_s} s"
            );
            return Err(Rule::Forecasts.broken(cause).shown_in(&case));
        }
    }
    Ok(())
}

fn compare(notes: &Notes, slower_notes: &Notes) -> Result<(), Breach> {
    let mut pairs = notes.before_any_outcome.iter().zip(&slower_notes.before_any_outcome);
    match pairs.find(|(a, b)| !(is_near(a.times_s[0], b.times_s[0]) && is_near(a.times_s[1], b.times_s[1]))) {
        None => Ok(()),
        Some((a, b)) => {
            let (what, [from_s, to_s], [slow_from_s, slow_to_s]) = (&a.what, a.times_s, b.times_s);
            Err(Rule::KeepsSecrets.broken(format!(
                "{what} is {from_s} to {to_s} s, but {slow_from_s} to {slow_to_s} s if only the hidden \
                 `work_mi` and `actual_speed` change"
            )))
        }
    }
}

fn probe(case: &Case) -> Result<Notes, Breach> {
    let instance = case.instance();
    let unasked = case.simulate(&instance, Options::default()).map_err(|cause| Rule::Runs.broken(cause))?;

    let notes = Arc::new(Mutex::new(Notes::default()));
    let (mut case, shared) = (case.clone(), notes.clone());
    case.pipeline.allocation = Plugin::<dyn AllocationStrategy>::new("random", move |_| {
        Box::new(Probe { notes: Notes::default(), shared: shared.clone(), has_seen_an_outcome: false })
    });
    let asked =
        case.simulate(&instance, Options::default()).map_err(|cause| Rule::Forecasts.broken(cause))?;
    let notes = std::mem::take(&mut *notes.lock().expect("nothing panics with the lock"));
    let change = || {
        difference(&instance, &asked, &unasked)
            .map(|how| format!("asking for forecasts changes the run: {how}"))
    };
    notes.first_fault.clone().or_else(change).map_or(Ok(notes), |fault| Err(Rule::Forecasts.broken(fault)))
}

#[derive(Default)]
struct Notes {
    /// Until an attempt ends, nothing can have given the truth away.
    before_any_outcome: Vec<Expectation>,
    first_fault: Option<String>,
}

struct Expectation {
    what: String,
    times_s: [f64; 2],
}

/// Assigns as `random` does, after asking the dispatcher everything about each candidate.
struct Probe {
    notes: Notes,
    shared: Arc<Mutex<Notes>>,
    has_seen_an_outcome: bool,
}

impl Probe {
    fn ask(&mut self, task: TaskId, resource: ResourceId, listed_finish_s: f64, round: &Round) {
        let Forecast { start_s, finish_s } = round.forecast(task, resource);
        let plan = round.plan(resource);
        let (room_s, end_s) = (plan.earliest(round.task(task).room()), plan.end_time());
        let name = |what: &str| {
            let (task, resource) = (round.task_name(task), round.resource_name(resource));
            format!("at {} s, the {what} for task `{task}` on `{resource}`", round.now())
        };
        // Whether transfers wait for each other is up to the dispatcher.
        let input_s = round.resource(resource).link().transfer_time(round.task(task).input_mb);
        let edges_s = round.data_of(task).map(|(from, data_mb)| round.edge_time(data_mb, from, resource));
        let faults = [
            (start_s.is_finite() && finish_s.is_finite(), "which is not finite"),
            (
                is_at_most(round.now() + edges_s.fold(input_s, f64::max), start_s),
                "which starts before the task, its input and its data can be there",
            ),
            (
                is_at_most(start_s + round.run_time(task, resource), finish_s),
                "which is shorter than the estimated run time",
            ),
            (is_near(finish_s, listed_finish_s), "but `finish_times` disagrees"),
            (room_s.is_finite() && end_s.is_finite(), "but in the `plan` the resource never comes free"),
        ];
        if let Some((_, fault)) = faults.iter().find(|(holds, _)| !holds) {
            let fault = || format!("{} is {start_s} to {finish_s} s, {fault}", name("forecast"));
            self.notes.first_fault.get_or_insert_with(fault);
        }
        if !self.has_seen_an_outcome {
            self.notes.before_any_outcome.extend([
                Expectation { what: name("forecast"), times_s: [start_s, finish_s] },
                Expectation { what: name("plan"), times_s: [room_s, end_s] },
            ]);
        }
    }
}

impl AllocationStrategy for Probe {
    fn allocate(&mut self, round: &mut Round) {
        let mut finishes_s = Vec::new();
        while let Some(task) = round.next_task() {
            let candidates = round.candidates(task);
            round.finish_times(task, &candidates, &mut finishes_s);
            for (&resource, &finish_s) in candidates.iter().zip(&finishes_s) {
                self.ask(task, resource, finish_s, round);
            }
            if let Some(chosen) = round.rng().pick(&candidates) {
                round.assign(task, chosen);
            }
        }
    }

    fn on_event(&mut self, event: &Event, _: &mut Context) {
        self.has_seen_an_outcome |= matches!(event, Event::Ended(_));
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        *self.shared.lock().expect("nothing panics with the lock") = std::mem::take(&mut self.notes);
    }
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs()).max(1.0)
}

fn is_at_most(a: f64, b: f64) -> bool {
    a <= b || is_near(a, b)
}
