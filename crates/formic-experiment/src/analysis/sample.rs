//! The runs of one scenario, as samples to estimate from and to compare.

use std::borrow::Cow;

use formic_engine::{Goal, Metric};
use itertools::Itertools;

use super::pairs::{Pairs, holm};
use super::{Difference, Estimate, Results, RunRow, SIGNIFICANCE, ScenarioInfo, nearly_equal};

/// A pipeline stays ranked although it trails the best by up to this share of the tasks.
const TOLERATED_SHORTFALL: f64 = 0.001;

/// Whether completing `shortfall` fewer of these `tasks` than another makes a pipeline's means misleading.
pub(crate) fn trails(shortfall: f64, tasks: f64) -> bool {
    shortfall > TOLERATED_SHORTFALL * tasks && !nearly_equal(shortfall, TOLERATED_SHORTFALL * tasks)
}

/// The runs of one scenario, by pipeline.
#[derive(Clone, Debug)]
pub struct ScenarioRuns<'a> {
    /// The scenario.
    pub info: Cow<'a, ScenarioInfo>,
    runs: Vec<Vec<&'a RunRow>>,
}

/// Why a pipeline is not ranked: its means leave out work that the others did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    /// Some of its runs have no result.
    FewerRuns,
    /// Another pipeline completes more of the same tasks, by over 0.1% of them.
    FewerTasks,
}

/// Two pipelines compared on one metric.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comparison {
    /// The position of the earlier pipeline.
    pub a: usize,
    /// The position of the later pipeline.
    pub b: usize,
    /// `a - b`.
    pub difference: Difference,
    /// The p-value after Holm's correction over the scenario's pairs.
    pub p_holm: Option<f64>,
}

impl Comparison {
    /// Whether the corrected p-value is under [`SIGNIFICANCE`].
    pub fn is_significant(&self) -> bool {
        self.p_holm.is_some_and(|p| p < SIGNIFICANCE)
    }
}

impl Results {
    /// The runs, sorted into their scenarios.
    ///
    /// # Panics
    /// If a run names a scenario or a pipeline that is not there.
    pub fn by_scenario(&self) -> Vec<ScenarioRuns<'_>> {
        let mut runs: Vec<_> =
            self.scenarios.iter().map(|info| vec![Vec::new(); info.pipelines.len()]).collect();
        for row in &self.runs {
            runs[row.scenario][row.pipeline].push(row);
        }
        self.scenarios
            .iter()
            .map(Cow::Borrowed)
            .zip(runs)
            .map(|(info, runs)| ScenarioRuns::new(info, runs))
            .collect()
    }
}

impl<'a> ScenarioRuns<'a> {
    pub(super) fn new(info: Cow<'a, ScenarioInfo>, mut runs: Vec<Vec<&'a RunRow>>) -> Self {
        runs.iter_mut().for_each(|runs| runs.sort_by_key(|row| row.replication));
        Self { info, runs }
    }

    /// The positions of the pipelines.
    pub fn pipelines(&self) -> std::ops::Range<usize> {
        0..self.runs.len()
    }

    /// The name of a pipeline.
    pub fn name(&self, pipeline: usize) -> &str {
        &self.info.pipelines[pipeline].name
    }

    /// The runs of a pipeline, in order of replication.
    pub fn runs(&self, pipeline: usize) -> &[&'a RunRow] {
        &self.runs[pipeline]
    }

    /// The values of `metric` of two pipelines, in the replications in which both have one.
    fn paired(&self, a: usize, b: usize, metric: Metric) -> impl Iterator<Item = (f64, f64)> {
        let rows = self.runs[a].iter().merge_join_by(&self.runs[b], |a, b| a.replication.cmp(&b.replication));
        rows.filter_map(|rows| rows.both())
            .filter_map(move |(a, b)| a.metrics.get(metric).zip(b.metrics.get(metric)))
    }

    fn values(&self, pipeline: usize, metric: Metric) -> impl Iterator<Item = f64> {
        self.runs[pipeline].iter().filter_map(move |row| row.metrics.get(metric))
    }

    /// A pipeline's mean of `metric`, over the runs to which it applies.
    pub fn estimate(&self, pipeline: usize, metric: Metric) -> Estimate {
        Estimate::of(&self.values(pipeline, metric).collect_vec())
    }

    /// The sum of `metric` over a pipeline's runs.
    pub fn total(&self, pipeline: usize, metric: Metric) -> f64 {
        self.values(pipeline, metric).fold(0.0, |sum, value| sum + value)
    }

    /// The share of a pipeline's tasks, over all its runs, that did not complete.
    pub fn lost_share(&self, pipeline: usize) -> Option<f64> {
        let tasks = self.total(pipeline, Metric::Tasks);
        (tasks > 0.0).then(|| (tasks - self.total(pipeline, Metric::Completed)) / tasks)
    }

    /// The most runs that any pipeline has.
    pub fn replications(&self) -> usize {
        self.runs.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// For each pipeline, why it is not ranked, unless it is.
    pub fn flags(&self) -> Vec<Option<Flag>> {
        let replications = self.replications();
        let is_whole = |&pipeline: &usize| self.runs[pipeline].len() == replications.max(1);
        let completed = |pipeline| self.total(pipeline, Metric::Completed);
        let most = self.pipelines().filter(is_whole).map(completed).fold(0.0, f64::max);
        let flags = self.pipelines().map(|pipeline| {
            let trails = trails(most - completed(pipeline), self.total(pipeline, Metric::Tasks));
            if is_whole(&pipeline) { trails.then_some(Flag::FewerTasks) } else { Some(Flag::FewerRuns) }
        });
        flags.collect()
    }

    /// The pipelines that have a mean of `metric`, best first and those with `flags` last. Without a goal, the lowest
    /// is first.
    pub fn ranking(&self, metric: Metric, flags: &[Option<Flag>]) -> Vec<(usize, f64)> {
        let sign = metric.goal().map_or(1.0, Goal::sign);
        let mut means =
            self.pipelines().filter_map(|p| Some((p, self.estimate(p, metric).mean?))).collect_vec();
        means.sort_by(|a, b| {
            let by_flag = flags[a.0].is_some().cmp(&flags[b.0].is_some());
            by_flag.then((sign * a.1).total_cmp(&(sign * b.1)))
        });
        means
    }

    /// Every pair of pipelines compared on `metric`, in pipeline order; of more than
    /// [`MAX_FULLY_PAIRED`](super::MAX_FULLY_PAIRED), each with the first of the [`ranking`](Self::ranking).
    pub fn comparisons(&self, metric: Metric) -> Vec<Comparison> {
        let ranked =
            || self.ranking(metric, &self.flags()).into_iter().map(|(pipeline, _)| pipeline).collect();
        let Pairs { tested, untested } = Pairs::of(self.runs.len(), ranked);
        let mut values = Vec::new();
        let compare = |(a, b)| {
            values.clear();
            values.extend(self.paired(a, b, metric));
            Comparison { a, b, difference: Difference::of(&values), p_holm: None }
        };
        let pairs = tested.into_iter().map(compare).collect_vec();
        let corrected = holm(&pairs.iter().map(|pair| pair.difference.p_value).collect_vec(), untested);
        pairs.into_iter().zip(corrected).map(|(pair, p_holm)| Comparison { p_holm, ..pair }).collect()
    }
}
