//! The single runs that figures show.

use formic_engine::Metric;
use formic_experiment::analysis::{Results, SavedDigest};
use itertools::Itertools;

use super::choice::{self, naming};
use super::drawing::{Key, Mark, Panel, Plot, Style};
use crate::comparison::ScenarioStats;
use crate::digest::RunDigest;

/// The metrics whose best and worst pipeline are always drawn.
const DECIDING_METRICS: usize = 4;

pub const WHEN_READY: &str = " A task of a workflow counts as arriving when it is ready.";

/// A pipeline's first replication.
pub struct DrawnRun {
    pub pipeline: usize,
    pub name: String,
    pub style: Style,
    pub digest: RunDigest,
    /// Whether it is the first, the last, or the last that is ranked on a headline metric.
    pub is_extreme: bool,
    is_flagged: bool,
    /// The pipeline's mean on the leading metric.
    mean: f64,
}

/// The runs of one comparison that have digests.
pub struct Runs {
    /// In the order of the leading metric.
    pub all: Vec<DrawnRun>,
    /// The number of digests that cannot be read.
    pub damaged: usize,
    /// The pipelines without a run.
    missing: Vec<String>,
    replications: usize,
    has_warmup: bool,
}

/// The runs that one figure shows.
pub struct Shown<'a> {
    pub runs: Vec<&'a DrawnRun>,
    /// What the caption says of the others.
    pub others: String,
    of: &'a Runs,
}

impl Runs {
    /// `saved` gives each digest with its pipeline in `stats`. The first of `metrics` leads.
    pub fn read<'a>(
        results: &Results,
        stats: &ScenarioStats,
        metrics: &[Metric],
        saved: impl Iterator<Item = (usize, &'a SavedDigest)>,
    ) -> Self {
        let ranking = |&metric| stats.ranking(metric).into_iter().map(|(pipeline, _)| pipeline).collect_vec();
        let others = metrics.iter().skip(1).filter(|&&metric| choice::tells(stats, metric));
        let rankings =
            metrics.first().into_iter().chain(others).take(DECIDING_METRICS).map(ranking).collect_vec();
        let (names, mut all, mut damaged) = (stats.short_names(), Vec::new(), 0);
        for (pipeline, saved) in saved {
            let Ok(digest) = serde_json::from_str(saved.json.get()).inspect_err(|_| damaged += 1) else {
                continue;
            };
            all.push(DrawnRun {
                pipeline,
                name: stats.case(pipeline).label(names[pipeline].clone()).marked(),
                style: Style(pipeline),
                digest,
                is_extreme: rankings.iter().any(|order| {
                    let last_ranked = order.iter().rfind(|&&other| stats.flags[other].is_none());
                    [order.first(), last_ranked, order.last()].contains(&Some(&pipeline))
                }),
                is_flagged: stats.flags[pipeline].is_some(),
                mean: metrics.first().and_then(|&metric| stats.mean(pipeline, metric)).unwrap_or(0.0),
            });
        }
        let place = |run: &DrawnRun| rankings.first()?.iter().position(|&pipeline| pipeline == run.pipeline);
        all.sort_by_cached_key(|run| (place(run).unwrap_or(usize::MAX), run.pipeline));
        let missing =
            stats.runs.pipelines().filter(|&pipeline| all.iter().all(|run| run.pipeline != pipeline));
        let missing = missing.map(|pipeline| names[pipeline].clone()).collect();
        let has_warmup = results.experiment["warmup_s"].as_f64().is_some_and(|warmup_s| warmup_s > 0.0)
            || results.swept_paths.iter().any(|path| path == "warmup_s");
        Self { all, damaged, missing, replications: stats.replications, has_warmup }
    }

    /// The best, the worst and a few others of the runs that have something to show, if any has.
    pub fn shown(&self, has_data: impl Fn(&RunDigest) -> bool) -> Option<Shown<'_>> {
        let able = self.all.iter().filter(|run| has_data(&run.digest)).collect_vec();
        let means = able.iter().map(|run| run.mean).collect_vec();
        let taken = choice::lines(&means, able.iter().positions(|run| run.is_extreme));
        let rest = (0..able.len()).filter(|position| !taken.contains(position));
        let others = choice::left_out(rest.map(|position| &able[position].name))
            + &naming("No run is kept of", &self.missing);
        let runs = taken.into_iter().map(|position| able[position]).collect_vec();
        (!runs.is_empty()).then_some(Shown { runs, others, of: self })
    }

    /// The same for a figure that all runs belong in, whose caption therefore names those with nothing to show.
    pub fn compared(&self, has_data: impl Fn(&RunDigest) -> bool) -> Option<Shown<'_>> {
        let mut shown = self.shown(&has_data)?;
        let empty = self.all.iter().filter(|run| !has_data(&run.digest));
        shown.others += &naming("No such task completed under", empty.map(|run| &run.name));
        Some(shown)
    }

    /// The notes that a figure of `runs` needs in its key.
    pub fn notes<'a>(&self, runs: impl IntoIterator<Item = &'a DrawnRun>) -> impl Iterator<Item = Key> {
        let first =
            (self.replications > 1).then(|| format!("The first of {} replications", self.replications));
        runs.into_iter().any(|run| run.is_flagged).then(Key::flag).into_iter().chain(first.map(Key::note))
    }
}

impl Shown<'_> {
    /// A figure of these runs, with `keys` for its marks.
    pub fn plot(&self, name: &str, caption: String, panels: Vec<Panel>, keys: Vec<Key>) -> Plot {
        Plot::new(name, caption + &self.others, panels)
            .with_keys(keys)
            .with_keys(self.of.notes(self.runs.iter().copied()))
    }

    /// A key for each run's line.
    pub fn curve_keys(&self) -> Vec<Key> {
        self.runs.iter().map(|run| Key::curve(run.style, &run.name)).collect()
    }

    /// What a caption says of the tasks whose times are drawn.
    pub fn tasks(&self) -> String {
        let digest = &self.runs[0].digest;
        let warmup = match digest.warmup_s {
            Some(warmup_s) if warmup_s > 0.0 => " As in the tables, tasks of the warm-up are left out.",
            None if self.of.has_warmup => {
                " Unlike the tables, this includes the warm-up: formic 0.1 kept it so."
            }
            _ => "",
        };
        let warmup =
            if digest.chain.is_empty() { warmup.to_owned() } else { format!("{WHEN_READY}{warmup}") };
        match digest.sampled_tasks < digest.task_count {
            true => {
                format!("{warmup} Estimated from {} of {} tasks.", digest.sampled_tasks, digest.task_count)
            }
            false => warmup,
        }
    }
}

impl DrawnRun {
    /// The end of the warm-up, for a figure over time, with its key.
    pub fn warmup(&self) -> Option<(Mark, Key)> {
        let warmup_s = self.digest.warmup_s.filter(|&warmup_s| warmup_s > self.digest.gantt.from_s)?;
        Some((Mark::rule(warmup_s), Key::rule("End of the warm-up")))
    }
}

/// A resource's id, which needs a word in front if it could be taken for a figure.
pub fn resource_label(id: &str) -> String {
    let first_word = id.split(' ').next().unwrap_or_default();
    if first_word.parse::<f64>().is_ok() { format!("resource {id}") } else { id.to_owned() }
}
