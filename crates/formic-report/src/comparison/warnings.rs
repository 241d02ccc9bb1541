//! What a reader must know before trusting the means. A cause is named only where a metric counts it.

use formic_core::Kind;
use formic_engine::Metric;
use formic_experiment::analysis::{Flag, Results, visible_text};
use formic_messages::spelling;
use itertools::Itertools;
use serde_json::Value;

use super::stats::{Case, ScenarioStats};
use crate::metrics::{compares, has_workflows};
use crate::number::{Precision, percent};
use crate::text::{grouped, list, shorten};

/// One way to lose a task.
struct LossCause {
    /// What counts the tasks that were lost so.
    metric: Option<Metric>,
    what: &'static str,
    remedy: &'static str,
    /// The remedy where `scheduler.retries` is set, if that differs.
    with_retries: Option<&'static str>,
}

const LOSSES: [LossCause; 6] = [
    LossCause {
        metric: Some(Metric::Rejected),
        what: "Tasks were rejected because no resource matches them, by its class, key, id, size or nodes",
        remedy: "Add such a resource, or change what they ask for.",
        with_retries: None,
    },
    LossCause {
        metric: Some(Metric::OutOfRetries),
        what: "Tasks failed because they ran out of retries",
        remedy: "Make attempts fail less often, with a lower task_failure_probability or longer up times, or \
            allow more with a high scheduler.retries.",
        with_retries: Some("Raise scheduler.retries, or make attempts fail less often."),
    },
    LossCause {
        metric: Some(Metric::OutOfResources),
        what: "Tasks failed because every resource that matches them had left for good",
        remedy: "Give such a resource a later leave_s, or none.",
        with_retries: None,
    },
    LossCause {
        metric: Some(Metric::Undiscovered),
        what: "Tasks failed because the discovery never reached a match that was up",
        remedy: "Let it search further.",
        with_retries: Some("Let it search further, or raise scheduler.retries."),
    },
    LossCause {
        metric: Some(Metric::LostParents),
        what: "Tasks failed because a task that they depend on was rejected or failed",
        remedy: "Mend the cause of that loss.",
        with_retries: None,
    },
    LossCause {
        metric: None,
        what: "Tasks did not complete, for a cause that these results do not record",
        remedy: "Run the experiment again; if tasks then run out of retries, raise scheduler.retries.",
        with_retries: None,
    },
];

/// Under this mean size, nine rounds in ten held one task.
const ALMOST_ALWAYS_ONE: f64 = 1.1;
/// A queue holds few of the waiting tasks if this many wait for each one in it.
const WAITING_PER_QUEUED: f64 = 4.0;
/// The most characters of a scenario's label in a sentence.
const MAX_LABEL: usize = 80;

/// The warnings about `scenarios`, a list for each topic.
pub fn of(results: &Results, scenarios: &[ScenarioStats]) -> [Vec<String>; 5] {
    let [warm_up, queues] =
        [warm_up(results, scenarios), short_queues(results, scenarios)].map(Vec::from_iter);
    [losses(results, scenarios), flags(scenarios), warm_up, queues, absent_metrics(results)]
}

/// Names the file's `metrics` that no run has, which may be misspelt.
fn absent_metrics(results: &Results) -> Vec<String> {
    let is_absent = |metric: &Metric| results.runs.iter().all(|run| run.metrics.get(*metric).is_none());
    let absent =
        results.chosen_metrics().into_iter().flatten().filter(|_| !results.runs.is_empty()).filter(is_absent);
    let sentences = absent.map(|metric| {
        let (name, known) = (visible_text(metric.name()), results.metrics());
        let nearest =
            spelling::nearest(&name, known.iter().map(|known| known.name())).filter(|&near| near != name);
        let advice = nearest.map_or(String::new(), |nearest| format!(" Did you mean {nearest}?"));
        format!("No run has a figure for {name}, which metrics names.{advice}")
    });
    sentences.collect()
}

/// A setting under the pipeline's `scheduler`.
fn scheduler<'a>(case: Case<'a>, key: &str) -> &'a Value {
    &case.stats.runs.info.pipelines[case.pipeline].settings["scheduler"][key]
}

fn cases<'a>(scenarios: &'a [ScenarioStats], applies: impl Fn(Case) -> bool) -> Vec<Case<'a>> {
    scenarios.iter().flat_map(ScenarioStats::cases).filter(|&case| applies(case)).collect()
}

/// Where in a sweep the cases are, of which there must be one; nothing for a single scenario.
fn place(scenarios: &[ScenarioStats], cases: &[Case]) -> String {
    let first = shorten(&cases[0].stats.label, MAX_LABEL);
    match (cases.chunk_by(|a, b| std::ptr::eq(a.stats, b.stats)).count(), scenarios.len()) {
        (_, 1) => String::new(),
        (count, total) if count == total => format!(" in all {total} scenarios"),
        (1, total) => format!(" in 1 of {total} scenarios ({first})"),
        (count, total) => format!(" in {count} of {total} scenarios (first in {first})"),
    }
}

/// The pipelines of the cases, of which there must be one.
fn who(cases: &[Case]) -> String {
    let names = cases.iter().map(|case| case.name()).unique().collect_vec();
    let are_all = names.len() > 1 && names.len() == cases[0].stats.flags.len();
    if are_all { "every pipeline".to_owned() } else { list(names) }
}

/// A sentence for each cause of lost tasks.
fn losses(results: &Results, scenarios: &[ScenarioStats]) -> Vec<String> {
    let mut sentences: Vec<_> = LOSSES.iter().filter_map(|cause| loss(results, scenarios, cause)).collect();
    if let Some(last) = sentences.last_mut() {
        *last += match cases(scenarios, |case| case.total(Metric::Completed) > 0.0).is_empty() {
            true => " No task completed.",
            false => " The times are those of the completed tasks.",
        };
    }
    sentences
}

fn loss(results: &Results, scenarios: &[ScenarioStats], cause: &LossCause) -> Option<String> {
    let count = |case: Case| match cause.metric {
        Some(metric) => case.total(metric),
        None => {
            let explained: f64 = LOSSES.iter().filter_map(|cause| Some(case.total(cause.metric?))).sum();
            case.total(Metric::Tasks) - case.total(Metric::Completed) - explained
        }
    };
    let cases = cases(scenarios, |case| count(case) > 0.0);
    let sums = grouped(cases.iter().map(|&case| (case.name(), case))).into_iter().map(|(name, cases)| {
        let tasks: f64 = cases.iter().map(|case| case.total(Metric::Tasks)).sum();
        (name, cases.into_iter().map(count).sum::<f64>(), tasks)
    });
    let mut sums = sums.sorted_by(|a, b| (b.1 / b.2).total_cmp(&(a.1 / a.2))).collect_vec();
    let &(_, lost, tasks) = sums.first()?;
    if sums.iter().all(|sum| (sum.1, sum.2) == (lost, tasks)) {
        let each = if sums.len() > 1 && sums.len() < cases[0].stats.flags.len() { " each" } else { "" };
        sums = vec![(who(&cases) + each, lost, tasks)];
    }
    let amounts = sums
        .iter()
        .map(|(name, lost, tasks)| format!("{name} lost {lost} of {tasks} ({})", percent(lost / tasks)));
    let extent =
        if cases.iter().any(|case| case.stats.replications > 1) { " over all replications" } else { "" };
    let has_limit = cases.iter().any(|&case| !scheduler(case, "retries").is_null());
    let remedy = match cause.metric {
        // An `exec` that was interrupted, or that broke, leaves tasks that no metric counts.
        None if results.is_exec => "The same `formic exec` command runs only those.",
        _ => cause.with_retries.filter(|_| has_limit).unwrap_or(cause.remedy),
    };
    Some(format!("{}{}: {}{extent}. {remedy}", cause.what, place(scenarios, &cases), list(amounts)))
}

/// The pipelines with a flag, and why they have it.
fn flags(scenarios: &[ScenarioStats]) -> Vec<String> {
    let compared = cases(scenarios, |case| case.stats.replications > 0).into_iter();
    let flagged = compared.filter_map(|case| Some(((case.name(), case.flag()?), case)));
    let by_extent = grouped(flagged).into_iter().map(|((name, flag), cases)| {
        let Case { stats, pipeline } = cases[0];
        let extent = match flag {
            _ if scenarios.len() > 1 => place(scenarios, &cases),
            Flag::FewerRuns => {
                format!(" ({} of {})", stats.runs.runs(pipeline).len(), stats.replications)
            }
            Flag::FewerTasks => {
                let completed = stats.mean(pipeline, Metric::Completed).unwrap_or(0.0);
                let most = stats.ranking(Metric::Completed)[0].1;
                let precision = Precision::of([completed, most].into_iter()).separating(completed, most);
                format!(" ({} against {})", precision.write(completed), precision.write(most))
            }
        };
        ((flag, extent), name)
    });
    let sentences = grouped(by_extent).into_iter().map(|((flag, extent), names)| {
        let [has, completes, its, it_is] = match names.len() {
            1 => ["has", "completes", "Its", "it is"],
            _ => ["have", "complete", "Their", "they are"],
        };
        let (what, why) = match flag {
            Flag::FewerRuns => (format!("{has} results for fewer replications"), "runs"),
            Flag::FewerTasks => (format!("{completes} fewer tasks"), "tasks"),
        };
        format!(
            "{} {what}{extent}. {its} means leave out the missing {why}, so {it_is} not ranked.",
            list(names)
        )
    });
    sentences.collect()
}

/// Says why runs that completed tasks have no flow time.
fn warm_up(results: &Results, scenarios: &[ScenarioStats]) -> Option<String> {
    let is_swept = results.swept_paths.iter().any(|path| path.eq_ignore_ascii_case("warmup_s"));
    let value = match results.experiment["warmup_s"].as_f64()? {
        _ if is_swept => String::new(),
        0.0 => return None,
        warmup_s => format!(" ({warmup_s})"),
    };
    let unmeasured = |case: Case| {
        let runs = case.stats.runs.runs(case.pipeline).iter().map(|row| &row.metrics);
        runs.filter(|run| run.get(Metric::Completed) > Some(0.0) && run.get(Metric::MeanFlow).is_none())
            .count()
    };
    let cases = cases(scenarios, |case| unmeasured(case) > 0);
    let runs: usize = cases.iter().map(|case| case.stats.runs.runs(case.pipeline).len()).sum();
    let (extent, subject) = match cases.iter().map(|&case| unmeasured(case)).sum() {
        0 => return None,
        count if count == runs => (String::new(), "there are"),
        count => (format!("{count} of {runs} runs of "), "those runs have"),
    };
    Some(format!(
        "The warm-up left out every completed task of {extent}{}{}: none was submitted at or after \
        warmup_s{value}. So {subject} no wait, flow or slowdown figures. Lower warmup_s.",
        who(&cases),
        place(scenarios, &cases),
    ))
}

/// Says so if queues are compared that seldom had the waiting tasks together.
fn short_queues(results: &Results, scenarios: &[ScenarioStats]) -> Option<String> {
    if !compares(results, Kind::Queue) {
        return None;
    }
    let size = |case: Case| case.mean(Metric::MeanRoundSize).unwrap_or(f64::INFINITY);
    // By Little's law, the mean number of tasks that wait, in the queue or elsewhere.
    let waiting = |case: Case| {
        let [tasks, wait_s, makespan_s] =
            [Metric::Completed, Metric::MeanWait, Metric::Makespan].map(|m| case.mean(m));
        Some(tasks? * wait_s? / makespan_s?)
    };
    let cases = cases(scenarios, |case| {
        let wait_elsewhere = waiting(case) >= Some(WAITING_PER_QUEUED * size(case));
        size(case) < ALMOST_ALWAYS_ONE || (wait_elsewhere && scheduler(case, "backlog") != 1)
    });
    let largest = cases.iter().map(|&case| size(case)).reduce(f64::max)?;
    let can_hold_back =
        cases.iter().any(|&case| scheduler(case, "backlog") != 1 && case.mean(Metric::MeanWait) != Some(0.0));
    let held = match largest < ALMOST_ALWAYS_ONE {
        true => "hardly ever held two tasks",
        false => "held few of the waiting tasks",
    };
    let remedy = match can_hold_back {
        true => "set scheduler.backlog: 1",
        false => "set scheduler.interval_s or, unless cores are shared, raise the load",
    };
    // Results do not record which strategies plan ahead.
    let but = if has_workflows(results) {
        " That does not help a planner, which takes all tasks at once."
    } else {
        ""
    };
    Some(format!(
        "In {}, the queue {held}{} (mean_round_size is at most {largest:.2}), and it orders only what it holds. \
        To let tasks gather in it, {remedy}.{but}",
        who(&cases),
        place(scenarios, &cases),
    ))
}
