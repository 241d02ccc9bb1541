//! Values that a component records over time or over its own steps, for the report.

use serde::{Deserialize, Serialize};

use crate::{Grid, ResourceId};

/// The most series that a run keeps, and the most lines in each: more would not be readable.
const MAX_SERIES: usize = 16;
const MAX_LINES: usize = 8;
/// A line that reaches this many points drops every other one, and then takes half as many.
const MAX_POINTS: usize = 512;
/// The resources, counted from the first, whose first value in a series is kept.
const MAX_FIRST_VALUES: usize = 64;

/// A named quantity over time or steps, with one line for the whole grid or one for each resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// What was recorded.
    pub name: String,
    /// What its steps are, unless it runs over time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<String>,
    /// The lines of the first eight resources that it was recorded for, in resource order.
    pub lines: Vec<Line>,
    /// The first value of each of the platform's first 64 resources, in order; empty if none of them has one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub first_values: Vec<Option<f64>>,
}

/// One line of a [`Series`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// The id of the resource that it is about, if any.
    pub resource: Option<String>,
    /// Pairs of time or step and value, evenly thinned. The first and the last are kept.
    pub points: Vec<(f64, f64)>,
}

/// The name of a series, and of its steps.
type Names = (&'static str, Option<&'static str>);

#[derive(Debug, Default)]
pub(crate) struct SeriesRecorder {
    series: Vec<Recording>,
}

#[derive(Debug)]
struct Recording {
    names: Names,
    tracks: Vec<Track>,
    first_values: [Option<f64>; MAX_FIRST_VALUES],
    /// From this resource on, it has no use for further points.
    ignores_from: usize,
}

#[derive(Debug)]
struct Track {
    resource: Option<ResourceId>,
    points: Vec<(f64, f64)>,
    /// The latest point, if thinning has passed over it.
    latest: Option<(f64, f64)>,
    seen: u64,
    stride: u64,
}

impl SeriesRecorder {
    #[inline]
    pub fn record(&mut self, names: Names, resource: Option<ResourceId>, point: (f64, f64)) {
        let same =
            |known: Names| (std::ptr::eq(known.0, names.0) || known.0 == names.0) && known.1 == names.1;
        let fresh = || Recording::new(names);
        if let Some(recording) = find_or_add(&mut self.series, MAX_SERIES, |known| same(known.names), fresh)
            && resource.is_none_or(|resource| resource.index() < recording.ignores_from)
        {
            recording.add(resource, point);
        }
    }

    pub fn finish(self, grid: &Grid) -> Vec<Series> {
        let line = |track: Track| Line {
            resource: track.resource.map(|resource| grid.resource_name(resource).to_owned()),
            points: track.points.into_iter().chain(track.latest).collect(),
        };
        (self.series.into_iter())
            .map(|Recording { names: (name, steps), mut tracks, first_values, .. }| {
                let count = if first_values.iter().any(Option::is_some) { grid.resource_count() } else { 0 };
                tracks.sort_by_key(|track| track.resource);
                Series {
                    name: name.to_owned(),
                    steps: steps.map(str::to_owned),
                    lines: tracks.into_iter().map(line).collect(),
                    first_values: first_values.into_iter().take(count).collect(),
                }
            })
            .collect()
    }
}

impl Recording {
    #[cold]
    fn new(names: Names) -> Self {
        Self { names, tracks: Vec::new(), first_values: [None; MAX_FIRST_VALUES], ignores_from: usize::MAX }
    }

    #[inline(never)]
    fn add(&mut self, resource: Option<ResourceId>, point: (f64, f64)) {
        let mut has_grown = false;
        if let Some(first @ None) = resource.and_then(|resource| self.first_values.get_mut(resource.index()))
        {
            *first = Some(point.1).filter(|value| value.is_finite());
            has_grown = true;
        }
        let fresh = || {
            has_grown = true;
            Track { resource, points: Vec::new(), latest: None, seen: 0, stride: 1 }
        };
        if let Some(track) =
            find_or_add(&mut self.tracks, MAX_LINES, |track| track.resource == resource, fresh)
        {
            track.push(point);
        }
        if has_grown && self.tracks.len() == MAX_LINES {
            let with_lines = self.tracks.iter().filter_map(|track| Some(track.resource?.index()));
            let last_wanted = with_lines.chain(self.first_values.iter().rposition(Option::is_none)).max();
            self.ignores_from = last_wanted.map_or(0, |last| last + 1);
        }
    }
}

impl Track {
    fn push(&mut self, point: (f64, f64)) {
        if !(point.0.is_finite() && point.1.is_finite()) {
            return;
        }
        self.latest = Some(point);
        if self.seen & (self.stride - 1) == 0 {
            if self.points.len() == MAX_POINTS {
                self.points = self.points.iter().copied().step_by(2).collect();
                self.stride *= 2;
            }
            self.points.extend(self.latest.take());
        }
        self.seen += 1;
    }
}

fn find_or_add<T>(
    items: &mut Vec<T>,
    limit: usize,
    is_wanted: impl Fn(&T) -> bool,
    fresh: impl FnOnce() -> T,
) -> Option<&mut T> {
    let index = items.iter().position(is_wanted).unwrap_or(items.len());
    if index == items.len() && index < limit {
        items.push(fresh());
    }
    items.get_mut(index)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Seed, Stream};

    #[test]
    fn ignored_points_would_have_changed_nothing() {
        for seed in 0..40 {
            let mut rng = Seed::from(seed).rng(Stream::Workload);
            let (names, resources) = (("level", None), 1 + rng.below(120));
            let (mut recorder, mut plain) = (SeriesRecorder::default(), Recording::new(names));
            for step in 0..1000 {
                let resource = Some(ResourceId::new(rng.below(resources))).filter(|_| rng.chance(0.95));
                let point = (f64::from(step), if rng.chance(0.2) { f64::NAN } else { rng.unit() });
                recorder.record(names, resource, point);
                plain.add(resource, point);
            }
            assert_eq!(format!("{:?}", recorder.series), format!("{:?}", [plain]), "seed {seed}");
        }
    }
}
