//! The busiest links of each pipeline, on one scale.

use itertools::Itertools;

use super::choice::naming;
use super::drawing::{Axis, Key, Mark, Paint, Panel, Plot};
use super::ranking::HALF_BAR;
use super::runs::{DrawnRun, Runs};
use crate::digest::LinkLoads;
use crate::number::{percent, rounded};
use crate::text::shorten_all;

/// SimGrid's names are long, and differ at their ends.
const MAX_LINK_NAME: usize = 40;

pub fn plot(runs: &Runs) -> Option<Plot> {
    let mut shown = runs.shown(|digest| digest.links.is_some())?;
    let without = runs.all.iter().filter(|run| run.digest.links.is_none());
    shown.others += &naming("No such link carried data under", without.map(|run| &run.name));
    let all = shown.runs.iter().filter_map(|run| Some((*run, run.digest.links.as_ref()?))).collect_vec();
    let any = |holds: fn(&LinkLoads) -> bool| all.iter().any(|(_, links)| holds(links));
    let highest = all.iter().flat_map(|(_, links)| &links.busiest).map(|link| link.load).fold(0.0, f64::max);
    let x = Axis::from_zero("Data (% of capacity × makespan)", [100.0 * highest]);
    // Rounding must not draw the line for a link that was just full.
    let is_overloaded = highest > 1.0005;
    let panels = all.iter().map(|(run, links)| panel(run, links, &x, is_overloaded)).collect();

    let mut caption = "The busiest links: the data that completed tasks received over each, as a share of what it can \
                       carry within that pipeline's makespan. Data for failed attempts is not counted, nor are links \
                       without a capacity to share."
        .to_owned();
    caption.extend(
        any(|links| links.omits_input)
            .then_some(" Nor is input, which does not take a SimGrid platform's routes."),
    );
    caption.extend(any(|links| !links.is_max_min).then_some(
        " Without max-min sharing, a load can pass 100%: not every link is held to its capacity.",
    ));
    let keys = is_overloaded.then(|| Key::rule("The link's capacity"));
    let plot = shown.plot("links", caption, panels, Vec::from_iter(keys));
    Some(plot.aside_if(highest < 0.01, "No link was loaded to 1%"))
}

fn panel(run: &DrawnRun, links: &LinkLoads, x: &Axis, marks_capacity: bool) -> Panel {
    let bars = links.busiest.iter().enumerate().flat_map(|(row, link)| {
        let (row, length) = (row as f64, 100.0 * link.load);
        let bar = Mark::Block((0.0, row - HALF_BAR), (length, row + HALF_BAR), Paint::TRANSFER);
        [bar.named(format!("{} MB", rounded(link.data_mb))), Mark::Label((length, row), percent(link.load))]
    });
    let names = shorten_all(&links.busiest.iter().map(|link| &link.name).collect_vec(), MAX_LINK_NAME);
    let title = match links.used > names.len() {
        true => format!("{}: {} of {} links", run.name, names.len(), links.used),
        false => run.name.clone(),
    };
    Panel::new(
        &title,
        x,
        &Axis::rows(names),
        marks_capacity.then(|| Mark::rule(100.0)).into_iter().chain(bars),
    )
}
