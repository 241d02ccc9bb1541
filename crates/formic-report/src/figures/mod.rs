//! The report's figures, and their order. Each is a file that returns a [`Plot`], and a line below.

mod activity;
mod chain;
mod chapter;
mod choice;
mod deadlines;
mod drawing;
mod first_values;
mod gantt;
mod instances;
mod links;
mod load;
mod parts;
mod ranking;
mod runs;
mod series;
mod sweep;
mod sweep_curves;
mod sweep_lines;
mod sweep_rows;
mod times;

use formic_core::Kind;
use formic_engine::Metric::{self, *};
use itertools::Itertools;

pub use self::chapter::Chapter;
use self::choice::{ALIKE, Contrast, telling_first, tells};
use self::drawing::Plot;
use self::runs::Runs;
use crate::comparison::instances::{Standings, place};
use crate::comparison::{Report, ScenarioStats};
use crate::metrics::{DISCOVERY, compares, occurs};

/// The folder of the report's figures, relative to the result folder.
pub const FIGURES: &str = "figures";

/// Draws what holds for the whole sweep, and then the scenarios that have digests. Also counts the digests
/// that cannot be read.
pub fn draw(report: &Report) -> (Vec<Chapter>, usize) {
    let (results, headline) = (report.results, &report.metrics.headline);
    let (mut chapters, mut damaged) = (Vec::new(), 0);
    for (index, group) in report.drawn_groups().enumerate() {
        let plots = Standings::all(group, headline).iter().flat_map(instances::all).collect();
        let prefix = if index == 0 { "instances-".to_owned() } else { format!("instances-{index}-") };
        let heading = format!("Across instances{}", place(group).replacen(',', ":", 1));
        chapters.push(Chapter::new(heading, &prefix, place(group).trim_start_matches(", "), plots));
    }

    let compares_discovery = compares(results, Kind::Discovery) && results.chosen_metrics().is_none();
    let costs = DISCOVERY.into_iter().filter(|&metric| compares_discovery && occurs(results, metric));
    let mut plots = sweep::all(report, &headline.iter().copied().chain(costs).unique().collect_vec());
    if let Some(variants) = &report.variants {
        let saved = results.digests.iter().map(|saved| (saved.scenario, saved));
        let runs = Runs::read(results, variants, &leading(report, variants), saved);
        damaged += runs.damaged;
        plots.extend(comparison(report, variants, &runs));
    }
    chapters.push(Chapter::new("Across the sweep".to_owned(), "sweep-", "", plots));

    for (index, stats) in report.drawn_scenarios().filter(|_| report.variants.is_none()) {
        let saved = results.digests.iter().filter(|saved| saved.scenario == index);
        let runs =
            Runs::read(results, stats, &leading(report, stats), saved.map(|saved| (saved.pipeline, saved)));
        damaged += runs.damaged;
        let plots = comparison(report, stats, &runs);
        chapters.push(match report.heading(stats) {
            Some(label) => Chapter {
                scenario: Some(index),
                ..Chapter::new(label, &format!("scenario-{index}-"), &stats.label, plots)
            },
            None => Chapter::new("Figures".to_owned(), "", "", plots),
        });
    }
    chapters.retain(|chapter| chapter.figures.len() + chapter.asides.len() > 0);
    let figures = chapters.iter_mut().flat_map(|chapter| &mut chapter.figures);
    (1..).zip(figures).for_each(|(number, figure)| figure.number = number);
    (chapters, damaged)
}

/// The headline metrics in the file's order, or else with those first on which the pipelines differ most.
fn leading(report: &Report, stats: &ScenarioStats) -> Vec<Metric> {
    report
        .results
        .chosen_metrics()
        .map_or_else(|| telling_first(stats, &report.metrics.headline), |_| report.metrics.headline.clone())
}

/// The figures of one scenario: who is ahead, and then why.
fn comparison(report: &Report, stats: &ScenarioStats, runs: &Runs) -> Vec<Plot> {
    let metrics = leading(report, stats);
    let (mut schedule, mut discovery) =
        (of_schedule(report, stats, runs, &metrics), of_discovery(report, stats));
    if !report.metrics.tables.iter().flatten().any(|metric| DISCOVERY.contains(metric)) {
        discovery.iter_mut().for_each(|plot| plot.aside = Some("The experiment is not about discovery"));
    }
    // Schedules that are all alike give way, if there is anything else to see.
    let has_more = report.scenarios.len() > 1 || discovery.iter().any(|plot| plot.aside.is_none());
    let mut deciding = metrics.iter().filter(|metric| !DISCOVERY.contains(metric)).chain(&[MeanFlow]);
    if has_more && !deciding.any(|&metric| tells(stats, metric)) {
        schedule.iter_mut().for_each(|plot| plot.aside = Some(ALIKE));
    }
    let discovery_leads = metrics.first().is_some_and(|metric| DISCOVERY.contains(metric))
        || compares(report.results, Kind::Discovery) && !compares(report.results, Kind::Allocation);
    let both = if discovery_leads { [discovery, schedule] } else { [schedule, discovery] };
    both.into_iter().flatten().chain(series::all(runs)).chain(first_values::all(runs)).collect()
}

fn of_schedule(report: &Report, stats: &ScenarioStats, runs: &Runs, metrics: &[Metric]) -> Vec<Plot> {
    let leads = |any: &[Metric]| any.iter().any(|metric| metrics.contains(metric));
    let about_flow = leads(&[MeanFlow, P95Flow]);
    let about_waits = leads(&[MeanWait, MaxWait, P99Wait, MeanBoundedSlowdown, UserFairness]);
    let tasks = (times::waits(runs).filter(|_| about_waits))
        .chain(
            times::flow(runs)
                .map(|plot| plot.aside_if(about_waits && !about_flow, "The experiment is about waits")),
        )
        .chain(deadlines::plot(runs))
        .chain(times::flow_by_group(runs));

    let are_placed_apart = [Makespan, WastedCoreSeconds, Imbalance]
        .into_iter()
        .any(|metric| Contrast::among(stats, metric) == Contrast::Large);
    let resources = gantt::all(runs, are_placed_apart).into_iter().chain(load::plot(runs));

    let ranked = metrics.iter().copied().filter(|metric| !DISCOVERY.contains(metric)).collect_vec();
    let ranking =
        ranking::plot(stats, "ranking", "The means", &ranked, report.results.chosen_metrics().is_some());
    let mut plots = Vec::from_iter(ranking.filter(|_| stats.flags.len() > 1 || report.scenarios.len() == 1));
    plots.extend(chain::all(stats, runs));
    plots.extend(links::plot(runs));
    plots.extend(parts::of_flow(stats, runs));
    plots.extend(activity::gpus(runs));
    match metrics.first() {
        Some(Makespan | MeanWorkflow) => plots.extend(resources.chain(tasks)),
        _ => plots.extend(tasks.chain(resources)),
    }
    plots.extend(activity::plot(runs, about_waits && !about_flow));
    plots
}

fn of_discovery(report: &Report, stats: &ScenarioStats) -> Vec<Plot> {
    let costs = DISCOVERY.into_iter().filter(|&metric| occurs(report.results, metric)).collect_vec();
    let ranking =
        ranking::plot(stats, "discovery", "The cost of discovery", &telling_first(stats, &costs), false);
    let are_alike = !costs.iter().any(|&metric| tells(stats, metric));
    parts::of_messages(stats).into_iter().chain(ranking).map(|plot| plot.aside_if(are_alike, ALIKE)).collect()
}
