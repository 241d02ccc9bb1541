//! The rule that hidden facts change nothing before they have shown themselves.

use formic_core::model::{Dependency, TaskSpec};
use formic_engine::Options;
use formic_engine::trace::{Entry, Event, Tracer};

use crate::rule::{Breach, MANY_REPEATS};
use crate::{Case, Rule};

/// Larger cases show nothing more, and are slow to trace.
const MOST_TASKS: usize = 100;

pub fn verify(case: &Case) -> Result<(), Breach> {
    let Some(last) = case.tasks.last().filter(|_| case.tasks.len() <= MOST_TASKS) else { return Ok(()) };
    let from_s = case.tasks[case.tasks.len() / 2].submit_s.midpoint(last.submit_s) + 0.75;
    let is_outcome =
        |entry: &Entry| matches!(entry.event, Event::Completed { .. } | Event::AttemptFailed { .. });
    compare(case, &secretly_slower(case.clone()), "hidden `work_mi` and `actual_speed`", is_outcome)?;
    let is_later = |entry: &Entry| entry.time_s >= from_s - 1e-6;
    compare(case, &with_other_faults(case.clone(), from_s).cut_down(), "later outages", is_later)?;
    compare(case, &with_other_arrivals(case.clone(), from_s).cut_down(), "later arrivals", is_later)
}

/// The two traces must agree until an entry in either one `reveals` the difference.
fn compare(case: &Case, variant: &Case, what: &str, reveals: impl Fn(&Entry) -> bool) -> Result<(), Breach> {
    let trace = |case: &Case| {
        let (mut lines, mut is_revealed) = (Vec::new(), false);
        let mut tracer = Tracer::new(|entry: &Entry| {
            is_revealed |= reveals(entry);
            lines.extend((!is_revealed).then(|| entry.to_string()));
        });
        // A run that breaks is a matter for another rule; its trace so far still counts.
        _ = case.simulate(&case.instance(), Options { observer: Some(&mut tracer), ..Options::default() });
        lines
    };
    let (first, second) = (trace(case), trace(variant));
    let is_chance = || (0..MANY_REPEATS).any(|_| trace(case) != first || trace(variant) != second);
    match first.iter().zip(&second).find(|(a, b)| a != b).filter(|_| !is_chance()) {
        Some((a, b)) => Err(Rule::KeepsSecrets.broken(format!("if only {what} change,\n{a}\nbecomes\n{b}"))),
        None => Ok(()),
    }
}

pub fn secretly_slower(mut case: Case) -> Case {
    for task in &mut case.tasks {
        task.estimate_mi.get_or_insert(task.work_mi);
        task.work_mi += 700.0;
    }
    case.resources.iter_mut().for_each(|resource| resource.actual_speed /= 2.0);
    case
}

fn with_other_faults(mut case: Case, from_s: f64) -> Case {
    for resource in case.resources.iter_mut().step_by(2) {
        resource.outages.retain(|outage| outage[0] < from_s);
        resource.outages.push([from_s, from_s + 5.0]);
    }
    case
}

/// Classes, keys and users stay, since their numbers follow from the whole workload. So does whether a task has
/// input or an edge has data, on which the order of the outcomes within one instant may depend. An edge counts as
/// arriving with its child.
fn with_other_arrivals(mut case: Case, from_s: f64) -> Case {
    let added = case.tasks.len() as u32;
    case.tasks.extend([TaskSpec { submit_s: from_s, ..case.tasks[0] }; 3]);
    if let Some(data_mb) = case.edges.iter().map(|edge| edge.data_mb).reduce(f64::max) {
        case.edges.extend((0..added).step_by(2).map(|from| Dependency {
            from,
            to: added + from % 3,
            data_mb,
        }));
    }
    for edge in case.edges.iter_mut().filter(|edge| case.tasks[edge.to as usize].submit_s >= from_s) {
        edge.data_mb *= 2.0;
    }
    for task in case.tasks.iter_mut().filter(|task| task.submit_s >= from_s) {
        (task.submit_s, task.estimate_mi) = (task.submit_s + 1.0, Some(task.work_mi + 3000.0));
        (task.priority, task.cores, task.input_mb) = (task.priority + 1, 1, 2.0 * task.input_mb);
        (task.memory_mb, task.gpus, task.nodes, task.exclusive) = (0.0, 0, None, !task.exclusive);
        task.work_mi += 700.0;
    }
    case
}

#[cfg(test)]
mod tests {
    use formic_core::model::ResourceSpec;

    use super::*;

    #[test]
    fn the_order_of_two_ends_at_one_instant_is_no_secret() {
        let resource = ResourceSpec { bandwidth_mbps: Some(8.0), ..ResourceSpec::default() };
        let task =
            |submit_s, work_mi, input_mb| TaskSpec { submit_s, work_mi, input_mb, ..TaskSpec::default() };
        let tasks = [task(0.0, 1000.0, 2.0), task(0.0, 2000.0, 1.0), task(20.0, 1000.0, 1.0)];
        let breach = verify(&Case::new("round-robin", vec![resource; 2], tasks)).err();
        assert_eq!(breach.map(|breach| breach.cause), None);
    }
}
