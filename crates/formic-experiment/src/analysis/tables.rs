//! The rows of `summary.csv` and `comparisons.csv`.

use std::borrow::Cow;
use std::io::{self, Write};

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::{CsvWriter, Results, ScenarioInfo, ScenarioRuns};

/// One pipeline's mean of one metric in one scenario.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SummaryRow<'a> {
    /// The scenario's label.
    pub scenario: &'a str,
    /// The pipeline's name.
    pub pipeline: &'a str,
    /// The metric's name.
    pub metric: &'static str,
    /// The runs to which the metric applies.
    pub n: usize,
    /// Their mean.
    pub mean: Option<f64>,
    /// Their sample standard deviation.
    pub sd: Option<f64>,
    /// The low end of the mean's 95% interval.
    pub ci_low: Option<f64>,
    /// Its high end.
    pub ci_high: Option<f64>,
    /// Whether the pipeline can be called the best: it has no [`Flag`](super::Flag).
    pub ranked: bool,
    /// The share of its tasks that did not complete, which its times leave out.
    pub lost_share: Option<f64>,
    /// The scenario's value for each swept path.
    #[serde(flatten)]
    pub swept: IndexMap<&'a str, &'a Value>,
}

/// Two pipelines compared on one metric in one scenario.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ComparisonRow<'a> {
    /// The scenario's label.
    pub scenario: Cow<'a, str>,
    /// The metric's name.
    pub metric: &'static str,
    /// The earlier pipeline.
    pub a: Cow<'a, str>,
    /// The later pipeline.
    pub b: Cow<'a, str>,
    /// The mean of `a - b` over the replications that both have.
    pub mean_difference: Option<f64>,
    /// The low end of its 95% interval.
    pub ci_low: Option<f64>,
    /// Its high end.
    pub ci_high: Option<f64>,
    /// From the two-sided paired t-test.
    pub p_value: Option<f64>,
    /// The same after Holm's correction over the pairs of this scenario and metric.
    pub p_holm: Option<f64>,
    /// [`SummaryRow::ranked`] of `a`.
    pub a_ranked: bool,
    /// The same of `b`.
    pub b_ranked: bool,
    /// [`SummaryRow::lost_share`] of `a`.
    pub a_lost_share: Option<f64>,
    /// The same of `b`.
    pub b_lost_share: Option<f64>,
}

impl Results {
    /// A row for each scenario, pipeline and metric.
    pub fn summary(&self) -> impl Iterator<Item = SummaryRow<'_>> {
        let names = (self.scenarios.iter())
            .flat_map(|info| info.pipelines.iter().map(move |pipeline| (info, &*pipeline.name)));
        // Variants come in the order of their scenarios, so the names fit either way.
        let metrics = self.metrics();
        let figures = self.compared().into_iter().flat_map(move |runs| {
            let estimates = |pipeline| {
                Vec::from_iter(metrics.iter().map(|&metric| (metric, runs.estimate(pipeline, metric))))
            };
            Vec::from_iter(completeness(&runs).into_iter().zip(runs.pipelines().map(estimates)))
        });
        names.zip(figures).flat_map(move |((info, pipeline), ((ranked, lost_share), estimates))| {
            estimates.into_iter().map(move |(metric, estimate)| {
                let (ci_low, ci_high) = estimate.interval().unzip();
                SummaryRow {
                    scenario: &info.label,
                    pipeline,
                    metric: metric.name(),
                    n: estimate.n,
                    mean: estimate.mean,
                    sd: estimate.sd,
                    ci_low,
                    ci_high,
                    ranked,
                    lost_share,
                    swept: self.swept_paths.iter().map(String::as_str).zip(&info.values).collect(),
                }
            })
        })
    }

    /// A row for each metric and pair of pipelines, in each set of runs that is [`compared`](Self::compared).
    /// Of over [`MAX_FULLY_PAIRED`](super::MAX_FULLY_PAIRED) pipelines, only the pairs with the best one have rows.
    pub fn comparisons(&self) -> impl Iterator<Item = ComparisonRow<'_>> {
        let metrics = self.metrics();
        self.compared().into_iter().flat_map(move |runs| {
            let completeness = completeness(&runs);
            metrics.clone().into_iter().flat_map(move |metric| {
                let rows = runs.comparisons(metric).into_iter().map(|pair| {
                    let (ci_low, ci_high) = pair.difference.interval.unzip();
                    let ((a_ranked, a_lost_share), (b_ranked, b_lost_share)) =
                        (completeness[pair.a], completeness[pair.b]);
                    ComparisonRow {
                        scenario: text_of(&runs.info, |info| &info.label),
                        metric: metric.name(),
                        a: text_of(&runs.info, |info| &info.pipelines[pair.a].name),
                        b: text_of(&runs.info, |info| &info.pipelines[pair.b].name),
                        mean_difference: pair.difference.mean,
                        ci_low,
                        ci_high,
                        p_value: pair.difference.p_value,
                        p_holm: pair.p_holm,
                        a_ranked,
                        b_ranked,
                        a_lost_share,
                        b_lost_share,
                    }
                });
                rows.collect::<Vec<_>>()
            })
        })
    }

    /// Writes `summary.csv`.
    pub fn write_summary_csv(&self, out: impl Write) -> io::Result<()> {
        let header = "scenario,pipeline,metric,n,mean,sd,ci_low,ci_high,ranked,lost_share";
        let mut cells =
            CsvWriter::new(out, header.split(',').chain(self.swept_paths.iter().map(String::as_str)))?;
        for row in self.summary() {
            cells.text(row.scenario).text(row.pipeline).text(row.metric).count(row.n);
            cells.number(row.mean).number(row.sd).number(row.ci_low).number(row.ci_high);
            cells.truth(row.ranked).number(row.lost_share);
            row.swept.values().fold(&mut cells, |cells, value| cells.value(value)).end_row()?;
        }
        cells.finish()
    }

    /// Writes `comparisons.csv`.
    pub fn write_comparisons_csv(&self, out: impl Write) -> io::Result<()> {
        let header = "scenario,metric,a,b,mean_difference,ci_low,ci_high,p_value,p_holm,\
            a_ranked,b_ranked,a_lost_share,b_lost_share";
        let mut cells = CsvWriter::new(out, header.split(','))?;
        for row in self.comparisons() {
            cells.text(&row.scenario).text(row.metric).text(&row.a).text(&row.b);
            cells.number(row.mean_difference).number(row.ci_low).number(row.ci_high);
            cells.number(row.p_value).number(row.p_holm).truth(row.a_ranked).truth(row.b_ranked);
            cells.number(row.a_lost_share).number(row.b_lost_share).end_row()?;
        }
        cells.finish()
    }

    /// The tables that only some experiments have, by file name; without contents if this one has none.
    pub fn optional_tables(&self) -> io::Result<[(&'static str, Vec<u8>); 4]> {
        let [mut ranks, mut tests, mut groups, mut recorded] = [const { Vec::new() }; 4];
        let instance_groups = self.instance_groups();
        if !instance_groups.is_empty() {
            self.write_ranks(&instance_groups, [&mut ranks, &mut tests])?;
        }
        if self.runs.iter().any(|run| !run.groups.is_empty()) {
            self.write_groups(&mut groups)?;
        }
        if self.runs.iter().any(|run| run.recorded.is_some()) {
            self.write_recorded(&mut recorded)?;
        }
        Ok([
            ("ranks.csv", ranks),
            ("rank_tests.csv", tests),
            ("groups.csv", groups),
            ("recorded.csv", recorded),
        ])
    }
}

/// For each pipeline, whether it is ranked and the share of its tasks that it lost.
fn completeness(runs: &ScenarioRuns) -> Vec<(bool, Option<f64>)> {
    runs.pipelines()
        .zip(runs.flags())
        .map(|(pipeline, flag)| (flag.is_none(), runs.lost_share(pipeline)))
        .collect()
}

fn text_of<'a>(info: &Cow<'a, ScenarioInfo>, part: impl Fn(&ScenarioInfo) -> &String) -> Cow<'a, str> {
    match info {
        Cow::Borrowed(info) => part(info).into(),
        Cow::Owned(info) => part(info).clone().into(),
    }
}
