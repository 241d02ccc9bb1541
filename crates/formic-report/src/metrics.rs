//! Which metrics an experiment is about.

use formic_core::Kind;
use formic_engine::Metric::{self, *};
use formic_experiment::analysis::{ALLOCATION_TIME, Results};

use crate::labels::Quantity;

/// What a lookup costs, in the order in which it is shown.
pub const DISCOVERY: [Metric; 6] =
    [MeanHops, Messages, UpkeepMessages, BusiestNodeShare, MeanLookup, FailedLookups];

/// The most metrics of components' own in a table, and in the headline.
const MAX_OWN: usize = 12;
const MAX_OWN_HEADLINES: usize = 4;

/// The metrics worth a reader's time in one experiment.
#[derive(Clone, Debug)]
pub struct ShownMetrics {
    /// One list for each table: the schedule, what went wrong or cost money, discovery, and components' own.
    pub tables: Vec<Vec<Metric>>,
    /// Those that are put into words and drawn.
    pub headline: Vec<Metric>,
}

impl ShownMetrics {
    pub fn of(results: &Results) -> Self {
        let occurs = |&metric: &Metric| occurs(results, metric);
        let compares_discovery = compares(results, Kind::Discovery);
        let workload = &results.experiment["workload"];
        let is_log = matches!(workload["type"].as_str(), Some("swf" | "sacct" | "batsim"))
            || !workload["window_s"].is_null();
        // A log's makespan is set by its last arrivals, whatever the policy.
        let (mut headline, further) = match is_log {
            true => {
                (vec![MeanWait, MeanBoundedSlowdown, MaxWait], vec![UserFairness, Utilization, Imbalance])
            }
            // Flow would favour delaying parents, since it counts from when a task is ready.
            false if has_workflows(results) => {
                // That of a single workflow is the makespan again.
                let is_stream = results.runs.iter().any(|row| {
                    row.metrics
                        .get(MeanWorkflow)
                        .is_some_and(|mean_s| Some(mean_s) != row.metrics.get(Makespan))
                });
                (
                    [Makespan].into_iter().chain(is_stream.then_some(MeanWorkflow)).collect(),
                    vec![Transferred, Utilization],
                )
            }
            false => (vec![Makespan, MeanFlow], vec![MeanWait, Utilization, Imbalance]),
        };
        let is_telling = |metric: &Metric| occurs(metric) || matches!(metric, MeanWait | Utilization);
        let mut schedule =
            Vec::from_iter(headline.iter().copied().chain(further.into_iter().filter(is_telling)));

        let mut losses: Vec<_> = [Rejected, Failed].into_iter().filter(occurs).collect();
        if !losses.is_empty() {
            losses.insert(0, Completed);
        }
        losses.extend(
            [FailedAttempts, WastedCoreSeconds, DeadlineMisses, MeanTardiness].into_iter().filter(occurs),
        );
        // Cost alone is not worth a table of its own.
        if losses.is_empty() { &mut schedule } else { &mut losses }.extend(Some(Cost).filter(occurs));
        schedule.extend([GpuUtilization, MemoryUtilization, Energy].into_iter().filter(occurs));

        let shows_discovery = compares_discovery || [MeanLookup, FailedLookups].iter().any(occurs);
        let lookups = DISCOVERY.into_iter().filter(|metric| shows_discovery && occurs(metric)).collect();

        let optional = [
            (occurs(&Energy), Energy),
            (occurs(&DeadlineMisses), DeadlineMisses),
            (occurs(&WastedCoreSeconds), WastedCoreSeconds),
            (compares_discovery && occurs(&MeanHops), MeanHops),
            (compares_discovery, Messages),
        ];
        headline.extend(optional.into_iter().filter_map(|(applies, metric)| applies.then_some(metric)));
        let own = Vec::from_iter(results.metrics().into_iter().skip(Metric::ALL.len()).take(MAX_OWN));
        headline.extend(own.iter().take(MAX_OWN_HEADLINES));

        let mut tables = vec![schedule, losses, lookups, own];
        if let Some(chosen) = results.chosen_metrics() {
            tables.iter_mut().for_each(|table| table.retain(|metric| !chosen.contains(metric)));
            (tables[0], headline) = (chosen.clone(), chosen);
        }
        if occurs(&ALLOCATION_TIME) {
            tables[0].push(ALLOCATION_TIME);
            headline.push(ALLOCATION_TIME);
        }
        tables.retain(|table| !table.is_empty());
        Self { tables, headline }
    }
}

/// Whether the experiment has two components of this kind, or one with two sets of parameters.
pub fn compares(results: &Results, kind: Kind) -> bool {
    let pipelines = results.scenarios.iter().flat_map(|scenario| &scenario.pipelines);
    let mut components = pipelines.map(|pipeline| &pipeline.settings[kind.name()]);
    components.next().is_some_and(|first| components.any(|other| other != first))
}

/// Whether the tasks are those of workflows. A run of real commands may have only one of these metrics.
pub fn has_workflows(results: &Results) -> bool {
    let metrics = [Transferred, MeanWorkflow, LostParents];
    results.runs.iter().any(|row| metrics.iter().any(|&metric| row.metrics.get(metric).is_some()))
}

/// Whether `metric` is above 0 in any run.
pub fn occurs(results: &Results, metric: Metric) -> bool {
    results.runs.iter().any(|row| row.metrics.get(metric).is_some_and(|value| value > 0.0))
}

/// A metric's name on an axis: `mean_flow_s` is "Mean flow time (s)".
pub fn title(metric: Metric) -> String {
    Quantity::of_key(metric.name()).title()
}

/// What the first place is called: formic does not know whether less of a component's own metric is better.
pub fn first_place(metric: Metric) -> &'static str {
    if metric.goal().is_some() { "best" } else { "lowest" }
}
