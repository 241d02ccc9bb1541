//! The words in which tables name their metrics and explain their signs.

use formic_engine::Metric;

use crate::labels::Quantity;
use crate::metrics::title;
use crate::text::capitalized;

/// Whom a comparison is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wording {
    /// The user at a terminal, who types the metrics' identifiers. One key follows all tables.
    Terminal,
    /// Any reader. Each table has its own caption and key.
    Prose,
}

impl Wording {
    /// A metric above a column.
    pub fn metric(self, metric: Metric) -> String {
        if self == Self::Terminal { metric.name().to_owned() } else { title(metric) }
    }

    /// A metric at the start of a finding.
    pub fn subject(self, metric: Metric) -> String {
        let name = metric.name();
        if self == Self::Terminal { name.to_owned() } else { Quantity::of_key(name).without_unit() }
    }

    /// Any other words above a column.
    pub fn heading(self, words: &str) -> String {
        if self == Self::Terminal { words.to_owned() } else { capitalized(&words.replace('_', " ")) }
    }
}

/// One entry of a table's key. Keys have them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    Intervals,
    Differences,
    BestInColumn,
    BestInRow,
    BestRank,
    Flagged,
    LastWhereFlagged,
    Gap,
    Recorded,
    OtherArrivals,
    PairedTests,
    Ranks,
    RankTests,
    Absent,
}

impl Note {
    /// The sentence, unless such a reader needs none.
    pub fn text(self, wording: Wording) -> Option<&'static str> {
        let is_terminal = wording == Wording::Terminal;
        Some(match self {
            Self::BestInColumn | Self::BestInRow | Self::BestRank if is_terminal => "* marks the best mean.",
            Self::Flagged | Self::LastWhereFlagged if is_terminal => "! flags a pipeline that is not ranked.",
            Self::Gap if is_terminal => "The gap is how far makespan_s lies above lower_bound_s.",
            Self::Absent if is_terminal => return None,
            Self::Intervals => "Means ± 95% confidence intervals.",
            Self::Differences => "Mean differences ± 95% confidence intervals.",
            Self::BestInColumn => "* marks the best mean in its column.",
            Self::BestInRow => "* marks the best mean in its row.",
            Self::BestRank => "* marks the best mean rank.",
            Self::Flagged => "! flags a pipeline that is not ranked, since it loses tasks or lacks runs.",
            Self::LastWhereFlagged => {
                "! flags a pipeline that comes last where it loses tasks or lacks runs."
            }
            Self::Gap => "The gap is how far the mean makespan lies above its lower bound.",
            Self::Recorded => "The recorded figures are the log's own for the same jobs, and are not ranked.",
            Self::OtherArrivals => {
                "† marks those under other conditions: the jobs came at the log's own times, while the pipelines \
                met them scaled or resampled."
            }
            Self::PairedTests => "Tests are paired t-tests at 5%, with Holm's correction.",
            Self::Ranks => {
                "Across instances, pipelines are ranked by their means in each, and win where none is better. The \
                mean ratio is the geometric mean of a pipeline's figure over the instance's best, and p is from \
                Wilcoxon's signed-rank test, with Holm's correction over all pairs."
            }
            Self::RankTests => {
                "p is from Wilcoxon's signed-rank test over the instances, before and after Holm's correction over \
                all pairs."
            }
            Self::Absent => "A dash stands for a figure that does not apply.",
        })
    }
}
