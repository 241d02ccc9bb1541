//! Who is ahead in one scenario, and who may not be.

use formic_engine::Metric;
use formic_experiment::analysis::{Estimate, Flag, ScenarioRuns, nearly_equal, visible_text};
use serde_json::Value;

use crate::labels::SweepLabels;
use crate::number::{Precision, percent};
use crate::table::{BEST, Cell, FLAGGED, OTHER_ARRIVALS};
use crate::text::{MAX_NAME, shorten_all};

/// One scenario's runs, with each pipeline's flag.
#[derive(Clone, Debug)]
pub struct ScenarioStats<'a> {
    pub runs: ScenarioRuns<'a>,
    /// Its swept values with their quantities; empty without a sweep.
    pub label: String,
    /// Among the experiment's scenarios, unless it stands for all as variants.
    pub position: Option<usize>,
    /// Whether its log's jobs arrive at other times than the log records.
    changes_arrivals: bool,
    pub flags: Vec<Option<Flag>>,
    /// The most runs that any pipeline has.
    pub replications: usize,
}

impl<'a> ScenarioStats<'a> {
    pub fn of(
        runs: ScenarioRuns<'a>,
        position: Option<usize>,
        labels: &SweepLabels,
        experiment: &Value,
    ) -> Self {
        let own_workload = position.and_then(|position| experiment["scenarios"][position].get("workload"));
        let workload = own_workload.unwrap_or(&experiment["workload"]);
        Self {
            label: labels.settings(&runs.info.values, |_| true),
            position,
            changes_arrivals: workload["arrival_scale"].as_f64().is_some_and(|scale| scale != 1.0)
                || !workload["resample"].is_null(),
            flags: runs.flags(),
            replications: runs.replications(),
            runs,
        }
    }

    /// The words that say in a caption which scenario it is, if there is a sweep.
    pub fn place(&self) -> String {
        if self.label.is_empty() { String::new() } else { format!(", with {}", self.label) }
    }

    /// The name of its table on `topic`.
    pub fn table_name(&self, topic: &str) -> String {
        let position = self.position.filter(|_| !self.label.is_empty());
        position.map_or_else(|| topic.to_owned(), |position| format!("s{position} {topic}"))
    }

    pub fn name(&self, pipeline: usize) -> String {
        visible_text(self.runs.name(pipeline)).into_owned()
    }

    pub fn names(&self) -> Vec<String> {
        self.runs.pipelines().map(|pipeline| self.name(pipeline)).collect()
    }

    /// The names for a figure.
    pub fn short_names(&self) -> Vec<String> {
        shorten_all(&self.names(), MAX_NAME)
    }

    pub fn case(&self, pipeline: usize) -> Case<'_> {
        Case { stats: self, pipeline }
    }

    pub fn cases(&self) -> impl Iterator<Item = Case<'_>> {
        self.runs.pipelines().map(|pipeline| self.case(pipeline))
    }

    pub fn mean(&self, pipeline: usize, metric: Metric) -> Option<f64> {
        self.runs.estimate(pipeline, metric).mean
    }

    /// The pipelines that have a mean, best first and flagged ones last. Without a goal, the lowest is first.
    pub fn ranking(&self, metric: Metric) -> Vec<(usize, f64)> {
        self.runs.ranking(metric, &self.flags)
    }

    /// The pipelines that share the first place in the [ranking](Self::ranking); none if all do.
    pub fn leaders(&self, metric: Metric) -> Vec<usize> {
        let mut ranking = self.ranking(metric);
        ranking.retain(|&(pipeline, _)| self.flags[pipeline].is_none());
        let tied = ranking.iter().take_while(|(_, mean)| nearly_equal(*mean, ranking[0].1));
        let leaders: Vec<_> = tied.map(|&(pipeline, _)| pipeline).collect();
        if leaders.len() == self.flags.len() { Vec::new() } else { leaders }
    }

    /// The decimals for a metric's means: enough to see that the best is better than the next.
    pub fn precision(&self, metric: Metric) -> Precision {
        let ranking = self.ranking(metric);
        let means = || ranking.iter().map(|&(_, mean)| mean);
        let next = means().find(|&mean| !nearly_equal(mean, ranking[0].1));
        let usual = Precision::of(means());
        next.map_or(usual, |next| usual.separating(ranking[0].1, next))
    }

    /// Every pipeline's mean with its margin, and the best marked.
    pub fn cells(&self, metric: Metric) -> Vec<Cell> {
        let precision = self.precision(metric);
        let mut cells: Vec<_> = self.cases().map(|case| case.cell(metric, precision)).collect();
        for leader in self.leaders(metric).into_iter().filter(|_| metric.goal().is_some()) {
            cells[leader].mark = Some(BEST);
        }
        cells
    }

    /// What the log records for `metric`, if anything.
    pub fn recorded_cell(&self, metric: Metric) -> Option<Cell> {
        let estimate = self.runs.recorded(metric);
        let mark = self.changes_arrivals.then_some(OTHER_ARRIVALS);
        estimate.mean.map(|_| Cell { mark, ..cell(estimate, self.precision(metric)) })
    }
}

/// The mean, and half the width of its interval if the values vary.
fn mean_and_margin(estimate: Estimate) -> Option<(f64, Option<f64>)> {
    Some((estimate.mean?, estimate.margin().filter(|_| estimate.varies())))
}

fn cell(estimate: Estimate, precision: Precision) -> Cell {
    mean_and_margin(estimate).map_or_else(Cell::absent, |(mean, margin)| Cell {
        margin: margin.map(|margin| precision.write_margin(margin, mean)),
        ..precision.write(mean).into()
    })
}

/// One pipeline in one scenario.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub stats: &'a ScenarioStats<'a>,
    pub pipeline: usize,
}

impl Case<'_> {
    pub fn name(self) -> String {
        self.stats.name(self.pipeline)
    }

    pub fn name_cell(self) -> Cell {
        self.label(self.name())
    }

    pub fn flag(self) -> Option<Flag> {
        self.stats.flags[self.pipeline]
    }

    pub fn total(self, metric: Metric) -> f64 {
        self.stats.runs.total(self.pipeline, metric)
    }

    pub fn mean(self, metric: Metric) -> Option<f64> {
        self.stats.mean(self.pipeline, metric)
    }

    /// The mean with the ends of its interval, which are the mean itself where there is none.
    pub fn estimate(self, metric: Metric) -> Option<[f64; 3]> {
        let (mean, margin) = mean_and_margin(self.stats.runs.estimate(self.pipeline, metric))?;
        Some(margin.map_or([mean; 3], |margin| [mean, mean - margin, mean + margin]))
    }

    pub fn cell(self, metric: Metric, precision: Precision) -> Cell {
        cell(self.stats.runs.estimate(self.pipeline, metric), precision)
    }

    /// `text`, with a mark if the pipeline is not ranked.
    pub fn label(self, text: String) -> Cell {
        Cell { mark: self.flag().map(|_| FLAGGED), ..text.into() }
    }

    /// How far the mean makespan lies above the mean lower bound.
    pub fn gap_cell(self) -> Cell {
        match self.mean(Metric::Makespan).zip(self.mean(Metric::LowerBound)) {
            Some((makespan, bound)) if nearly_equal(makespan, bound) => "0%".to_owned().into(),
            Some((makespan, bound)) if bound > 0.0 => percent(makespan / bound - 1.0).into(),
            _ => Cell::absent(),
        }
    }
}
