//! The work that each resource did, against its capacity.

use itertools::Itertools;

use super::choice::Contrast;
use super::drawing::{Axis, Key, Mark, Panel, Pen, Plot, Point};
use super::runs::{DrawnRun, Runs, Shown, resource_label};
use crate::digest::{ResourceLoad, RunDigest};
use crate::text::{MAX_NAME, shorten};

/// Of more resources than this, only those furthest from their share are named.
const MAX_NAMED: usize = 12;
const WORK: &str = "Work done / mean";

pub fn plot(runs: &Runs) -> Option<Plot> {
    let shown = runs.compared(|digest| digest.loads.iter().any(|load| load.work_mi > 0.0))?;
    let digest = Some(&shown.runs[0].digest).filter(|digest| digest.resource_count > 1)?;
    let shares = shown.runs.iter().map(|run| relative(&run.digest)).collect_vec();
    let all = || shares.iter().flatten();
    let capacities = all().map(|share| share.0).sorted_by(f64::total_cmp).collect_vec();
    let outliers = capacities.len() / 50;
    let are_equal =
        Contrast::of([capacities[outliers], capacities[capacities.len() - 1 - outliers]]) > Contrast::Large;
    let mut plot = match are_equal && digest.mean_load.is_some() {
        true => by_rank(&shown, &shares),
        false => against_capacity(&shown, &shares),
    };
    if digest.loads.len() < digest.resource_count {
        let (kept, count) = (digest.loads.len(), digest.resource_count);
        let span = if digest.mean_load.is_some() { ", from the most loaded to the least" } else { "" };
        plot.caption += &format!(" Shown are {kept} of {count} resources{span}.");
    }
    let is_even = all().all(|(capacity, work)| (work - capacity).abs() < 0.05 * capacity);
    Some(plot.aside_if(is_even, "All resources have their share of the work"))
}

fn against_capacity(shown: &Shown, shares: &[Vec<Point>]) -> Plot {
    let widest = shares.iter().flatten().fold(0.0, |widest: f64, share| widest.max(share.0));
    let x = Axis::from_zero("Capacity / mean", [1.15 * widest]);
    let y = Axis::from_zero(WORK, shares.iter().flatten().map(|share| share.1).chain([widest]));
    let panel = |(run, shares): (&&DrawnRun, &Vec<Point>)| {
        let miss = |&(_, (capacity, work)): &(_, &Point)| (work - capacity).abs();
        let by_miss = run.digest.loads.iter().zip(shares).sorted_by(|a, b| miss(b).total_cmp(&miss(a)));
        let markers = by_miss.enumerate().map(|(place, (load, &share))| {
            let marker = Mark::Marker(share, run.style, false);
            let is_named = !load.name.is_empty() && (shares.len() <= MAX_NAMED || place < MAX_NAMED / 2);
            if is_named { marker.named(shorten(&resource_label(&load.name), MAX_NAME)) } else { marker }
        });
        let guide = Mark::Line(vec![(0.0, 0.0), (widest, widest)], Pen::GUIDE);
        // Few of the idle ones are kept, so their number must be said.
        let (loads, count) = (&run.digest.loads, run.digest.resource_count);
        let first_idle =
            loads.iter().find(|load| load.work_mi == 0.0 && load.rank > 0 && loads.len() < count);
        let idle = first_idle.map_or(String::new(), |load| format!(", {} idle", count - load.rank));
        Panel::new(&format!("{}{idle}", run.name), &x, &y, [guide].into_iter().chain(markers))
    };
    let has_outages = shown.runs[0].digest.gantt.rows.iter().any(|row| !row.down.is_empty());
    let up = if has_outages { ", while it is up" } else { "" };
    let caption =
        format!("The work that each resource completed, against its cores times their true speed{up}.");
    let keys =
        vec![Key::line(Pen::GUIDE, "Work in proportion to capacity"), Key::note("Each marker is a resource")];
    Plot {
        panel_width: 220.0,
        ..shown.plot("load", caption, shown.runs.iter().zip(shares).map(panel).collect(), keys)
    }
}

/// Resources of one capacity would all stand on one line, so they are put in order instead.
fn by_rank(shown: &Shown, shares: &[Vec<Point>]) -> Plot {
    let curve = |(run, shares): (&&DrawnRun, &Vec<Point>)| {
        // The ranks are of work for capacity, which puts one that was long down too early.
        let works = shares.iter().map(|share| share.1).sorted_by(|a, b| b.total_cmp(a));
        let points = run.digest.loads.iter().map(|load| load.rank as f64 + 1.0).zip(works);
        Mark::curve(points.collect(), run.style)
    };
    let (label, count) = ("Resources, busiest first", shown.runs[0].digest.resource_count as f64);
    let mut x =
        if count > 500.0 { Axis::log(label, [1.0, count]) } else { Axis::linear(label, [1.0, count]) };
    x.ticks.retain(|tick| tick.0 >= 1.0 && tick.0.fract() == 0.0);
    let y = Axis::from_zero(WORK, shares.iter().flatten().map(|share| share.1));
    let even = Mark::Line(vec![(0.0, 1.0), (f64::MAX, 1.0)], Pen::GUIDE);
    let panel = Panel::new("", &x, &y, shown.runs.iter().zip(shares).flat_map(curve).chain([even]));
    let keys = [shown.curve_keys(), vec![Key::line(Pen::GUIDE, "An even share")]].concat();
    let caption =
        "The work that each resource completed. Nearly all have about the same capacity.".to_owned();
    shown.plot("load", caption, vec![panel], keys)
}

/// Capacity and work as multiples of their means.
fn relative(digest: &RunDigest) -> Vec<Point> {
    let mean = |part: fn(&ResourceLoad) -> f64| {
        let of_kept = || digest.loads.iter().map(part).sum::<f64>() / digest.loads.len() as f64;
        digest.mean_load.as_ref().map_or_else(of_kept, part).max(f64::MIN_POSITIVE)
    };
    let (capacity, work) = (mean(|load| load.capacity_mips), mean(|load| load.work_mi));
    digest.loads.iter().map(|load| (load.capacity_mips / capacity, load.work_mi / work)).collect()
}
