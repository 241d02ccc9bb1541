//! Differences between pipelines, put into words.

use formic_engine::Metric;
use formic_experiment::analysis::Comparison;
use formic_messages::counted;
use itertools::Itertools;

use super::ScenarioStats;
use crate::metrics::first_place;
use crate::number::{percent, rounded};
use crate::text::{grouped, list};
use crate::wording::Wording;

/// More pairs than this are counted, not named.
const MAX_NAMED_PAIRS: usize = 3;

/// What the replications say of the difference between two pipelines, from the strongest to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Evidence {
    Significant,
    /// The same difference in every replication, which allows no test.
    Constant,
    /// Fewer than two replications have a figure for both.
    TooFewRuns,
    NotSignificant,
}

impl Evidence {
    pub fn of(comparison: &Comparison) -> Self {
        match comparison.p_holm {
            None if comparison.difference.n < 2 => Self::TooFewRuns,
            None => Self::Constant,
            Some(_) if comparison.is_significant() => Self::Significant,
            Some(_) => Self::NotSignificant,
        }
    }
}

/// The best pipelines on one metric, and how the others stand to them.
struct Lead {
    leaders: Vec<usize>,
    /// The other pipelines without a flag, best first, with their means.
    rivals: Vec<(usize, f64, Evidence)>,
    /// The pairs of rivals that were tested.
    other_pairs: Vec<Comparison>,
}

impl Lead {
    fn of(stats: &ScenarioStats, metric: Metric) -> Self {
        let leaders = stats.leaders(metric);
        let is_rival = |pipeline: usize| stats.flags[pipeline].is_none() && !leaders.contains(&pipeline);
        let mut comparisons = stats.runs.comparisons(metric);
        let mut evidence: Vec<Option<Evidence>> = vec![None; stats.flags.len()];
        for comparison in &comparisons {
            for (leader, rival) in [(comparison.a, comparison.b), (comparison.b, comparison.a)] {
                if leaders.contains(&leader) && is_rival(rival) {
                    // Leaders that only share a mean may differ in evidence: the weakest counts.
                    evidence[rival] = evidence[rival].max(Some(Evidence::of(comparison)));
                }
            }
        }
        let ranking = stats.ranking(metric).into_iter();
        let rivals =
            ranking.filter_map(|(pipeline, mean)| Some((pipeline, mean, evidence[pipeline]?))).collect();
        comparisons.retain(|pair| is_rival(pair.a) && is_rival(pair.b));
        Self { leaders, rivals, other_pairs: comparisons }
    }

    /// The weakest evidence for the lead, if there is a rival.
    fn evidence(&self) -> Option<Evidence> {
        self.rivals.iter().map(|rival| rival.2).max()
    }
}

/// Which pipelines are best on `metric`, and how sure that is.
pub fn of_scenario(stats: &ScenarioStats, metric: Metric, wording: Wording) -> Option<String> {
    if stats.flags.len() < 2 || stats.ranking(metric).len() < if metric.goal().is_some() { 1 } else { 2 } {
        return None;
    }
    let lead = Lead::of(stats, metric);
    let Some(best) = lead.leaders.first().and_then(|&leader| stats.mean(leader, metric)) else {
        let is_level = stats.flags.iter().all(Option::is_none);
        return is_level.then(|| format!("{}: all pipelines have the same mean.", wording.subject(metric)));
    };
    let leaders = list(lead.leaders.iter().map(|&leader| stats.name(leader)));
    let verb = if lead.leaders.len() == 1 { "has" } else { "share" };
    let among = if stats.flags.iter().any(Option::is_some) { " of those ranked" } else { "" };
    let mut words =
        format!("{}: {leaders} {verb} the {} mean{among}.", wording.subject(metric), first_place(metric));

    let rivals = lead.rivals.iter().map(|&(rival, mean, evidence)| {
        let (sign, distance) = (if mean < best { "-" } else { "+" }, (mean - best).abs());
        let distance = if best == 0.0 { rounded(distance) } else { percent(distance / best.abs()) };
        let sign = if distance.starts_with('<') { "" } else { sign };
        (evidence, format!("{} ({sign}{distance})", stats.name(rival)))
    });
    for (evidence, rivals) in grouped(rivals).into_iter().sorted_by_key(|group| group.0) {
        let opening = match evidence {
            Evidence::Significant if metric.goal().is_none() => "Significantly higher",
            Evidence::Significant => "Significantly worse",
            Evidence::NotSignificant => "Not significantly different",
            Evidence::Constant => "Behind by the same amount each time, so no test is possible",
            Evidence::TooFewRuns if stats.replications < 2 => "Behind in this one replication",
            Evidence::TooFewRuns => "Behind, with too few figures for a test",
        };
        words += &format!(" {opening}: {}.", list(rivals));
    }
    Some(words + &other_pairs(stats, &lead.other_pairs).unwrap_or_default())
}

/// Names whichever are fewer, the significant pairs or the rest.
fn other_pairs(stats: &ScenarioStats, pairs: &[Comparison]) -> Option<String> {
    let tested = pairs.iter().filter(|pair| pair.p_holm.is_some());
    let (sure, unsure): (Vec<_>, Vec<_>) = tested.partition(|pair| pair.is_significant());
    let named = |pairs: &[&Comparison]| {
        list(pairs.iter().map(|pair| format!("{} vs {}", stats.name(pair.a), stats.name(pair.b))))
    };
    Some(match (sure.len(), unsure.len()) {
        (0, 0) => return None,
        (0, _) => " Among the rest, no tested pair differs significantly.".to_owned(),
        (_, 0) => " Among the rest, every tested pair differs significantly.".to_owned(),
        (yes, no) if yes.min(no) > MAX_NAMED_PAIRS => {
            format!(" Among the rest, {yes} of {} tested pairs differ significantly.", yes + no)
        }
        (yes, no) if yes <= no => {
            format!(" Among the rest, tested pairs differ significantly only for {}.", named(&sure))
        }
        _ => format!(" Among the rest, tested pairs differ significantly except {}.", named(&unsure)),
    })
}

/// How often each pipeline is best on `metric` over a sweep.
pub fn of_sweep(scenarios: &[ScenarioStats], metric: Metric, wording: Wording) -> Option<String> {
    let wins = scenarios.iter().filter_map(|stats| {
        let lead = Lead::of(stats, metric);
        let names = list(lead.leaders.iter().map(|&leader| stats.name(leader)));
        let winner = if lead.leaders.len() > 1 { format!("a tie of {names}") } else { names };
        (!lead.leaders.is_empty()).then(|| (winner, lead.evidence()))
    });
    let mut wins = grouped(wins);
    wins.sort_by_key(|(_, wins)| std::cmp::Reverse(wins.len()));
    let all = wins.iter().flat_map(|(_, wins)| wins).copied().collect_vec();
    let is_untested =
        |win: &&Option<Evidence>| matches!(win, Some(Evidence::Constant | Evidence::TooFewRuns));
    let untested = Some(all.iter().filter(is_untested).count()).filter(|&count| count > 0);
    let mut untested = untested.map(|count| format!("no test is possible in {count}"));
    // What holds for several winners is said once, after them all.
    let shared = match all.iter().all_equal_value() {
        _ if wins.len() == 1 => None,
        Ok(Some(Evidence::Significant)) => {
            Some("each is significantly ahead of all the rest there".to_owned())
        }
        Ok(Some(Evidence::NotSignificant)) => {
            Some("none is ever significantly ahead of all the rest".to_owned())
        }
        _ => untested.take().map(|words| words + " of these"),
    };
    let is_said = shared.is_some() && all.iter().all_equal();
    let tally = |(winner, own): &(String, Vec<Option<Evidence>>)| {
        let sure = significance(own).filter(|_| !is_said).iter().chain(&untested).join("; ");
        format!("{winner} in {}{}", own.len(), if sure.is_empty() { sure } else { format!(" ({sure})") })
    };
    let tallies = std::iter::once(list(wins.iter().map(tally))).chain(shared).join("; ");
    let total = counted(scenarios.len(), "scenario");
    let has_flags = scenarios.iter().flat_map(|stats| &stats.flags).any(Option::is_some);
    let among = if has_flags { " of those ranked" } else { "" };
    let (name, first) = (wording.subject(metric), first_place(metric));
    (!wins.is_empty()).then(|| format!("{name}: of {total}, the {first} mean{among} goes to {tallies}."))
}

/// How many of one pipeline's `wins` are significant, if any was tested.
fn significance(wins: &[Option<Evidence>]) -> Option<String> {
    let count = |level| wins.iter().filter(|&&win| win == Some(level)).count();
    match (count(Evidence::Significant), count(Evidence::NotSignificant)) {
        (0, 0) => None,
        (0, all) if all == wins.len() => Some("never significantly ahead of all the rest".to_owned()),
        (0, some) => Some(format!("not significantly ahead of all the rest in {some}")),
        (decided, _) => Some(format!("significantly ahead of all the rest in {decided}")),
    }
}
