//! The comparison across instances.

use formic_engine::Metric;
use formic_experiment::analysis::{InstanceGroup, PairTest, Rank, Ranking, SIGNIFICANCE, visible_text};
use itertools::Itertools;

use super::Section;
use crate::metrics::title;
use crate::number::p_value;
use crate::table::{BEST, Cell, FLAGGED, Table};
use crate::text::list;
use crate::wording::{Note, Wording};

/// The pipelines of one group, ranked on one metric and tested.
pub struct Standings<'a> {
    pub group: &'a InstanceGroup<'a>,
    pub metric: Metric,
    /// With its ranks sorted, the best first.
    pub ranking: Ranking,
    tests: Vec<PairTest>,
}

impl<'a> Standings<'a> {
    /// For each of `metrics` on which at least two pipelines can be ranked.
    pub fn all(group: &'a InstanceGroup<'a>, metrics: &[Metric]) -> Vec<Self> {
        let standings = metrics.iter().filter_map(|&metric| {
            let mut ranking = group.ranking(metric).filter(|ranking| ranking.ranks.len() > 1)?;
            let tests = ranking.tests();
            ranking.ranks.sort_by(|a, b| a.mean_rank.total_cmp(&b.mean_rank));
            Some(Self { group, metric, ranking, tests })
        });
        standings.collect()
    }

    pub fn name(&self, pipeline: usize) -> String {
        visible_text(self.group.instances[0].name(pipeline)).into_owned()
    }

    /// The test of two pipelines, unless they are one.
    fn test(&self, a: usize, b: usize) -> Option<&PairTest> {
        let position = self.tests.binary_search_by_key(&(a.min(b), a.max(b)), |test| (test.a, test.b));
        position.ok().map(|position| &self.tests[position])
    }

    /// Whether the corrected test tells two pipelines apart.
    pub fn differ(&self, a: &Rank, b: &Rank) -> bool {
        self.test(a.pipeline, b.pipeline).is_some_and(PairTest::is_significant)
    }

    /// How many pipelines share the first mean rank.
    fn leader_count(&self) -> usize {
        let ranks = &self.ranking.ranks;
        ranks.iter().take_while(|rank| rank.mean_rank == ranks[0].mean_rank).count()
    }

    fn table(&self, wording: Wording) -> Table {
        let ranks = &self.ranking.ranks;
        let label = |rank: &Rank| Cell {
            mark: (rank.flagged > 0).then_some(FLAGGED),
            ..self.name(rank.pipeline).into()
        };
        let mut table = Table::with_labels(wording.heading("pipeline"), ranks.iter().map(label));
        let leaders =
            Some(self.leader_count()).filter(|&count| count < ranks.len() && self.metric.goal().is_some());
        let mean_rank = |(place, rank): (usize, &Rank)| Cell {
            mark: (Some(place) < leaders).then_some(BEST),
            ..format!("{:.2}", rank.mean_rank).into()
        };
        table.add_column(wording.heading("mean rank"), ranks.iter().enumerate().map(mean_rank));
        let ratio =
            |rank: &Rank| rank.mean_ratio.map_or_else(Cell::absent, |ratio| format!("{ratio:.3}").into());
        table.add_column(wording.heading("mean ratio"), ranks.iter().map(ratio));
        table.add_column(wording.heading("wins"), ranks.iter().map(|rank| rank.wins.to_string().into()));
        let p =
            |rank: &Rank| p_cell(self.test(ranks[0].pipeline, rank.pipeline).and_then(|test| test.p_holm));
        table.add_column("p against the first", ranks.iter().map(p));
        table.title = Some(format!("{} across {} instances", self.metric.name(), self.ranking.instances));
        self.described(table, "ranks", &[Note::BestRank, Note::LastWhereFlagged, Note::Ranks])
    }

    fn described(&self, table: Table, topic: &str, notes: &[Note]) -> Table {
        let (count, place) = (self.ranking.instances, place(self.group));
        let caption =
            format!("{}: the pipelines' {topic} across {count} instances{place}", title(self.metric));
        table.described(format!("{} {topic}{place}", self.metric.name()), caption, notes)
    }

    /// A row for each pair of pipelines.
    pub fn pairs(&self) -> Table {
        let row = |test: &PairTest| {
            vec![
                self.name(test.a).into(),
                self.name(test.b).into(),
                p_cell(test.p_value),
                p_cell(test.p_holm),
            ]
        };
        let header = ["A", "B", "p", "p (Holm)"].map(String::from).into();
        let rows = self.tests.iter().map(row).collect();
        self.described(
            Table { labels: 2, header, rows, ..Table::default() },
            "pairwise tests",
            &[Note::RankTests],
        )
    }

    fn verdict(&self, wording: Wording) -> String {
        let (ranks, metric) = (&self.ranking.ranks, wording.subject(self.metric));
        let tested = self.tests.iter().filter(|test| test.p_value.is_some()).count();
        if tested == 0 {
            return format!("{metric}: all pipelines are level in every instance.");
        }
        let names = |ranks: &[&Rank]| list(ranks.iter().map(|rank| self.name(rank.pipeline)));
        let leaders = ranks[..self.leader_count()].iter().collect_vec();
        let verb = if leaders.len() == 1 { "has" } else { "share" };
        let place = if self.metric.goal().is_some() {
            "best mean rank"
        } else {
            "first mean rank, counted from the lowest"
        };
        let mut words = format!("{metric}: {} {verb} the {place}", names(&leaders));
        words.extend(self.ranking.friedman_p.map(|p| format!(" (Friedman's p: {})", p_value(p))));
        words += ".";
        // The least p-value is that of winning every instance.
        if libm::ldexp(
            (tested + self.ranking.untested_pairs()) as f64,
            1 - self.ranking.instances.min(1000) as i32,
        ) >= SIGNIFICANCE
            && !self.tests.iter().any(PairTest::is_significant)
        {
            return words + " There are too few instances to tell any pair apart.";
        }
        let (apart, alike): (Vec<_>, Vec<_>) =
            ranks[1..].iter().partition(|rank| self.differ(&ranks[0], rank));
        for (opening, rivals) in [("Significantly", apart), ("Not significantly", alike)] {
            if !rivals.is_empty() {
                words += &format!(
                    " {opening} different from {}: {}.",
                    self.name(ranks[0].pipeline),
                    names(&rivals)
                );
            }
        }
        words
    }
}

fn p_cell(p: Option<f64>) -> Cell {
    p.map_or_else(Cell::absent, |p| p_value(p).into())
}

/// The group's label, unless it is the only one there can be.
pub fn place(group: &InstanceGroup) -> String {
    if group.label == "default" { String::new() } else { format!(", {}", visible_text(&group.label)) }
}

/// What is said of one group, unless it has nothing to rank.
pub fn section(group: &InstanceGroup, metrics: &[Metric], wording: Wording) -> Option<Section> {
    let all = Standings::all(group, metrics);
    let flagged = all.first()?.ranking.ranks.iter().filter(|rank| rank.flagged > 0);
    let flagged = list(flagged.map(|rank| format!("{} in {}", all[0].name(rank.pipeline), rank.flagged)));
    let warning = format!(
        "A pipeline comes last in the instances in which it lacks runs or loses more tasks: {flagged}."
    );
    Some(Section {
        heading: Some(format!("Across instances{}", place(group))),
        tables: all.iter().map(|standings| standings.table(wording)).collect(),
        warnings: Vec::from_iter((!flagged.is_empty()).then_some(warning)),
        findings: all.iter().map(|standings| standings.verdict(wording)).collect(),
    })
}
