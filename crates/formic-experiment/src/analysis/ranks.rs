//! Pipelines compared across instances.

use std::io::{self, Write};

use formic_engine::{Goal, Metric};
use indexmap::IndexMap;
use itertools::Itertools;
// Correctly rounded: which differences of logarithms tie depends on their last bits, and must be as in NumPy.
use pxfm::f_log as log;
use serde_json::Value;

use super::pairs::{Pairs, holm};
use super::rank_tests::{friedman, ranks, wilcoxon};
use super::{CsvWriter, Flag, Results, SIGNIFICANCE, ScenarioRuns, nearly_equal};
use crate::file::Evaluation;

/// The scenarios that differ only in the file's `instances`.
#[derive(Clone, Debug)]
pub struct InstanceGroup<'a> {
    /// Its other swept values, or `default`.
    pub label: String,
    /// The instances, at least two.
    pub instances: Vec<ScenarioRuns<'a>>,
    /// For each instance, why each pipeline is not ranked, unless it is.
    flags: Vec<Vec<Option<Flag>>>,
}

/// The pipelines of a group, ranked on one metric. Those whose runs never have the metric are left out, and so is an
/// instance in which any other lacks it.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// The number of instances.
    pub instances: usize,
    /// In pipeline order.
    pub ranks: Vec<Rank>,
    /// From Friedman's test, which needs three pipelines that are not always tied.
    pub friedman_p: Option<f64>,
    /// What the means were multiplied by.
    sign: f64,
    /// By instance and position in `ranks`: the means, signed so that less is better. That of a flagged
    /// pipeline is infinite, so that losing tasks cannot pay.
    scores: Vec<Vec<f64>>,
}

/// How one pipeline does across the instances.
#[derive(Clone, Debug)]
pub struct Rank {
    /// Its position in each scenario.
    pub pipeline: usize,
    /// The mean of its ranks, from 1.
    pub mean_rank: f64,
    /// Its mean over the best mean, in each instance where that ratio means something.
    pub ratios: Vec<f64>,
    /// The geometric mean of those, if every instance has one.
    pub mean_ratio: Option<f64>,
    /// The instances in which no pipeline is better.
    pub wins: usize,
    /// The instances in which it is ranked last because of its flag.
    pub flagged: usize,
}

/// Wilcoxon's signed-rank test of two pipelines.
#[derive(Clone, Copy, Debug)]
pub struct PairTest {
    /// The position of the earlier pipeline in each scenario.
    pub a: usize,
    /// That of the later one.
    pub b: usize,
    /// Absent if they are equal in every instance.
    pub p_value: Option<f64>,
    /// The same after Holm's correction over the ranking's pairs.
    pub p_holm: Option<f64>,
}

impl PairTest {
    /// Whether the corrected p-value is under [`SIGNIFICANCE`].
    pub fn is_significant(&self) -> bool {
        self.p_holm.is_some_and(|p| p < SIGNIFICANCE)
    }
}

impl Results {
    /// The groups of instances; none unless the sweep has several instances.
    pub fn instance_groups(&self) -> Vec<InstanceGroup<'_>> {
        let is_shared = |path: &&String| !Evaluation::is_instance(&self.experiment, path);
        if self.swept_paths.iter().all(|path| is_shared(&path)) {
            return Vec::new();
        }
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for (info, runs) in self.scenarios.iter().zip(self.by_scenario()) {
            let shared = self.swept_paths.iter().zip(&info.values).filter(|(path, _)| is_shared(path));
            let parts = shared.map(|(path, value)| match value {
                Value::String(text) => format!("{path}={text}"),
                number => format!("{path}={number}"),
            });
            groups.entry(parts.collect_vec()).or_default().push(runs);
        }
        let groups =
            groups.into_iter().filter(|(_, instances)| instances.len() > 1).map(|(parts, instances)| {
                let label = if parts.is_empty() { "default".to_owned() } else { parts.join(", ") };
                InstanceGroup { label, flags: instances.iter().map(ScenarioRuns::flags).collect(), instances }
            });
        groups.collect()
    }

    /// Writes `ranks.csv` and `rank_tests.csv`.
    pub(crate) fn write_ranks(
        &self,
        groups: &[InstanceGroup],
        [ranks, tests]: [impl Write; 2],
    ) -> io::Result<()> {
        let header = "group,metric,pipeline,instances,mean_rank,mean_ratio,wins,friedman_p";
        let mut ranks = CsvWriter::new(ranks, header.split(','))?;
        let mut tests = CsvWriter::new(tests, "group,metric,a,b,p_value,p_holm".split(','))?;
        for (group, metric) in groups.iter().cartesian_product(self.metrics()) {
            let Some(ranking) = group.ranking(metric) else { continue };
            let name = |pipeline| group.instances[0].name(pipeline);
            for rank in &ranking.ranks {
                ranks
                    .text(&group.label)
                    .text(metric.name())
                    .text(name(rank.pipeline))
                    .count(ranking.instances);
                ranks.number(rank.mean_rank).number(rank.mean_ratio).count(rank.wins);
                ranks.number(ranking.friedman_p).end_row()?;
            }
            for test in ranking.tests() {
                tests.text(&group.label).text(metric.name()).text(name(test.a)).text(name(test.b));
                tests.number(test.p_value).number(test.p_holm).end_row()?;
            }
        }
        ranks.finish().and(tests.finish())
    }
}

impl InstanceGroup<'_> {
    /// The ranking on `metric`, unless no instance has it. Without a [goal](Metric::goal), the lowest is first.
    pub fn ranking(&self, metric: Metric) -> Option<Ranking> {
        let sign = metric.goal().map_or(1.0, Goal::sign);
        let means =
            |runs: &ScenarioRuns| runs.pipelines().map(|p| runs.estimate(p, metric).mean).collect_vec();
        let means = self.instances.iter().map(means).collect_vec();
        let never_ran = |p| self.instances.iter().all(|runs| runs.runs(p).is_empty());
        let takes_part = |&p: &usize| never_ran(p) || means.iter().any(|row| row[p].is_some());
        let pipelines = self.instances[0].pipelines().filter(takes_part).collect_vec();
        // Losing tasks cannot flatter the metrics that count them.
        let counts_losses = matches!(metric, Metric::Completed | Metric::Failed);
        let is_last =
            |flag: Option<Flag>| flag == Some(Flag::FewerRuns) || (flag.is_some() && !counts_losses);
        let scores = means.iter().zip(&self.flags).filter_map(|(means, flags)| {
            let score = |&p: &usize| {
                if is_last(flags[p]) { Some(f64::INFINITY) } else { Some(sign * means[p]? + 0.0) }
            };
            let scores: Vec<f64> = pipelines.iter().map(score).collect::<Option<_>>()?;
            scores.iter().any(|score| score.is_finite()).then(|| without_rounding(scores))
        });
        let scores = scores.collect_vec();
        let instances = Some(scores.len()).filter(|&count| count > 0)?;
        let places = scores.iter().map(|row| ranks(row).0).collect_vec();
        let best = scores.iter().map(|row| row.iter().copied().fold(f64::INFINITY, f64::min)).collect_vec();
        let rank = |(column, &pipeline): (usize, &usize)| {
            let own = || scores.iter().map(|row| row[column]).zip(&best);
            let ratios = own().map(|(own, &best)| if own == best { 1.0 } else { own / best });
            let is_ratio =
                |(ratio, (own, _)): &(f64, (f64, _))| ratio.is_finite() && *ratio > 0.0 && sign * own >= 0.0;
            let ratios = ratios.zip(own()).filter(is_ratio).map(|(ratio, _)| ratio).collect_vec();
            let mean_log = ratios.iter().map(|&ratio| log(ratio)).sum::<f64>() / instances as f64;
            Rank {
                pipeline,
                mean_rank: places.iter().map(|row| row[column]).sum::<f64>() / instances as f64,
                mean_ratio: (ratios.len() == instances).then(|| libm::exp(mean_log)),
                ratios,
                wins: own().filter(|&(own, &best)| own == best).count(),
                flagged: own().filter(|(own, _)| own.is_infinite()).count(),
            }
        };
        let ranks = pipelines.iter().enumerate().map(rank).collect();
        Some(Ranking { instances, ranks, friedman_p: friedman(&scores), sign, scores })
    }
}

/// Makes the scores that differ only by rounding equal.
fn without_rounding(mut scores: Vec<f64>) -> Vec<f64> {
    let order = (0..scores.len()).sorted_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    for (lower, higher) in order.tuple_windows() {
        if scores[higher].is_finite() && nearly_equal(scores[lower], scores[higher]) {
            scores[higher] = scores[lower];
        }
    }
    scores
}

impl Ranking {
    fn pairs(&self) -> Pairs {
        let by_mean_rank =
            |&a: &usize, &b: &usize| self.ranks[a].mean_rank.total_cmp(&self.ranks[b].mean_rank);
        Pairs::of(self.ranks.len(), || (0..self.ranks.len()).sorted_by(by_mean_rank).collect())
    }

    /// How many pairs [`tests`](Self::tests) leaves out, which still count in its correction.
    pub fn untested_pairs(&self) -> usize {
        self.pairs().untested
    }

    /// Every pair of pipelines, tested on the logarithms of their means; on the means if any is not above 0. Of more
    /// than [`MAX_FULLY_PAIRED`](super::MAX_FULLY_PAIRED), each is paired only with the first of the best mean rank.
    pub fn tests(&self) -> Vec<PairTest> {
        let test = |(a, b): (usize, usize)| {
            let mut finite =
                self.scores.iter().flat_map(|row| [row[a], row[b]]).filter(|score| score.is_finite());
            let takes_logs = finite.all(|score| self.sign * score > 0.0);
            let scaled = |score: f64| {
                if takes_logs && score.is_finite() { self.sign * log(score.abs()) } else { score }
            };
            let difference =
                |row: &Vec<f64>| if row[a] == row[b] { 0.0 } else { scaled(row[a]) - scaled(row[b]) };
            let p_value = wilcoxon(&self.scores.iter().map(difference).collect_vec());
            PairTest { a: self.ranks[a].pipeline, b: self.ranks[b].pipeline, p_value, p_holm: None }
        };
        let Pairs { tested, untested } = self.pairs();
        let tests = tested.into_iter().map(test).collect_vec();
        let corrected = holm(&tests.iter().map(|test| test.p_value).collect_vec(), untested);
        tests.into_iter().zip(corrected).map(|(test, p_holm)| PairTest { p_holm, ..test }).collect()
    }
}
