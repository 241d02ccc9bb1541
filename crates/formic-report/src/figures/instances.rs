//! Figures across instances: mean ranks, and performance profiles.

use formic_engine::Goal;
use formic_experiment::analysis::{MAX_FULLY_PAIRED, Rank};
use itertools::Itertools;

use super::choice;
use super::drawing::{Axis, Key, Mark, Paint, Panel, Pen, Plot, Style};
use super::times::rising_share;
use crate::comparison::instances::Standings;
use crate::labels::Quantity;
use crate::metrics::first_place;
use crate::text::{MAX_NAME, shorten_all};

pub fn all(standings: &Standings) -> impl Iterator<Item = Plot> {
    let ranking = &standings.ranking;
    let are_level = ranking.ranks.iter().all(|rank| rank.wins == ranking.instances);
    let plots =
        std::iter::once(mean_ranks(standings).aside_if(are_level, choice::ALIKE)).chain(profile(standings));
    let are_few = ranking.instances < 3;
    plots.map(move |plot| plot.aside_if(are_few, "Too few instances"))
}

fn names(standings: &Standings, ranks: &[Rank]) -> Vec<String> {
    shorten_all(&ranks.iter().map(|rank| standings.name(rank.pipeline)).collect_vec(), MAX_NAME)
}

/// The longest stretches of `ranks` in which no two pipelines differ significantly, as first and last position.
fn alike(standings: &Standings, ranks: &[Rank]) -> Vec<(usize, usize)> {
    let mut stretches: Vec<(usize, usize)> = Vec::new();
    for first in 0..ranks.len() {
        let joins =
            |&last: &usize| ranks[first..last].iter().all(|other| !standings.differ(other, &ranks[last]));
        let last = (first + 1..ranks.len()).take_while(joins).last();
        stretches.extend(
            last.filter(|&last| stretches.last().is_none_or(|known| known.1 < last))
                .map(|last| (first, last)),
        );
    }
    stretches
}

fn mean_ranks(standings: &Standings) -> Plot {
    let (metric, count) = (standings.metric, standings.ranking.ranks.len() as f64);
    let (ranks, middle) = choice::rows(standings.ranking.ranks.clone());
    // A bar speaks for every pair that it joins.
    let has_all_pairs = standings.ranking.ranks.len() <= MAX_FULLY_PAIRED;
    let stretches = if has_all_pairs { alike(standings, &ranks) } else { Vec::new() };
    let gap = 0.035 * (count - 1.0);
    let quantity = Quantity::of_key(metric.name()).without_unit();
    let label = format!("{quantity}: mean rank, where 1 is the {}", first_place(metric));
    let mut x = Axis::linear(label, [1.0 - gap * (stretches.len() + 1) as f64, count]);
    x.ticks.retain(|tick| tick.0 >= 1.0 && tick.0 <= count);
    let mut marks = Vec::new();
    for (row, rank) in ranks.iter().enumerate() {
        let point = (rank.mean_rank, row as f64);
        marks.push(Mark::Line(vec![(1.0, point.1), point], Pen::FAINT));
        marks.push(Mark::Marker(point, Style(rank.pipeline), rank.flagged > 0));
        marks.push(Mark::Label(point, format!("{:.2}", rank.mean_rank)));
    }
    let bar = Pen { width: 2.5, ..Paint::INK.pen() };
    for (index, &(first, last)) in stretches.iter().rev().enumerate() {
        let x = 1.0 - gap * (index + 1) as f64;
        marks.push(Mark::Line(vec![(x, first as f64 - 0.25), (x, last as f64 + 0.25)], bar));
    }
    let instances = standings.ranking.instances;
    let tests = "Wilcoxon's test at 5%, with Holm's correction";
    let key = match stretches.is_empty() {
        _ if !has_all_pairs => Key::note("Each pipeline is tested only against the first, in rank_tests.csv"),
        true => Key::note(format!("All neighbours differ significantly ({tests})")),
        false => Key::line(bar, format!("Joins pipelines that cannot be told apart ({tests})")),
    };
    let caption = format!("{quantity}: the pipelines' mean ranks across {instances} instances.")
        + &choice::left_out(names(standings, &middle));
    let panel = Panel::new("", &x, &Axis::rows(names(standings, &ranks)), marks);
    let flag = ranks.iter().any(|rank| rank.flagged > 0).then(Key::flagged);
    Plot::new(&format!("ranks-{}", metric.name()), caption, vec![panel]).with_keys([key]).with_keys(flag)
}

/// After Dolan and Moré (2002).
fn profile(standings: &Standings) -> Option<Plot> {
    let (metric, ranks) = (standings.metric, &standings.ranking.ranks);
    let taken = choice::lines(&ranks.iter().map(|rank| rank.mean_rank).collect_vec(), []);
    let factor = |&ratio: &f64| if metric.goal() == Some(Goal::Maximize) { 1.0 / ratio } else { ratio };
    let factors =
        |&line: &usize| ranks[line].ratios.iter().map(factor).sorted_by(f64::total_cmp).collect_vec();
    let widest = taken.iter().flat_map(factors).reduce(f64::max).filter(|&widest| widest > 1.0)?;
    let quantity = Quantity::of_key(metric.name()).without_unit();
    let label = format!("{quantity}: factor from the {}", first_place(metric));
    let x = if widest > 6.0 { Axis::log(label, [1.0, widest]) } else { Axis::linear(label, [1.0, widest]) };
    let curve = |line: &usize| {
        let mut points = rising_share(&factors(line), standings.ranking.instances);
        points.extend(points.last().map(|last| (f64::MAX, last.1)));
        Mark::curve(points, Style(ranks[*line].pipeline))
    };
    let y = Axis::from_zero("Instances within that factor (%)", [100.0]);
    let panel = Panel::new("", &x, &y, taken.iter().rev().flat_map(curve));
    let names = names(standings, ranks);
    let caption = format!(
        "{quantity}: performance profile, the share of the instances in which a pipeline is within a factor of the {}.{}{}",
        first_place(metric),
        if metric.goal().is_some() { " Higher and further left is better." } else { "" },
        choice::left_out((0..ranks.len()).filter(|line| !taken.contains(line)).map(|line| &names[line]))
    );
    let keys = taken.iter().map(|&line| Key::curve(Style(ranks[line].pipeline), &names[line]));
    Some(Plot::new(&format!("profile-{}", metric.name()), caption, vec![panel]).with_keys(keys))
}
