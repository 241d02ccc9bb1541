//! A whole schedule, in as much detail as a Gantt chart can show.

use std::ops::Range;

use formic_core::host::TaskSample;
use formic_core::model::Instance;
use formic_core::{Outcome, ResourceId, TaskId, Transfer};
use formic_engine::Run;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::occupancy::Occupancy;
use super::rows;

/// More attempts and outages than this cannot be told apart in a chart.
const MAX_SPANS: usize = 400;
/// Steps are widened until they hold this many sampled tasks on average, so that chance draws no pattern.
const SAMPLES_PER_STEP: f64 = 25.0;
/// What is tracked of each row.
const RUN: usize = 0;
const FAILED: usize = 1;
const LINK: usize = 2;
const DOWN: usize = 3;
const TRACKS: usize = 4;

/// What the resources did from the first arrival to the end of the last attempt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gantt {
    /// All resources, singly or in groups. formic 0.1 kept at most 16, singly.
    pub rows: Vec<GanttRow>,
    /// Every attempt in order of start, or none if there are too many.
    pub spans: Vec<Span>,
    /// With the `spans`, each outage: its row, start and end.
    pub outages: Vec<(u8, f64, f64)>,
    /// The first arrival.
    pub from_s: f64,
    /// The length of the rows' steps, which is a power of two. formic 0.1 kept no steps.
    pub step_s: Option<f64>,
    /// The number of tasks from which the steps are estimated, if not from all.
    pub sampled_tasks: Option<usize>,
    /// Where formic 0.1 left off, if it did not keep every task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut_s: Option<f64>,
}

/// One resource of a [`Gantt`] chart, or several neighbours. Steps are percentages, and those at the end may be missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GanttRow {
    /// Its id, or the first and the last.
    pub name: String,
    /// Its cores.
    pub cores: u32,
    /// The cores that ran attempts which completed, in each step.
    pub run: Vec<u8>,
    /// Likewise for attempts that failed.
    pub failed: Vec<u8>,
    /// The links that carried input.
    pub link: Vec<u8>,
    /// The cores that were down or absent.
    pub down: Vec<u8>,
    /// The task that ended last here, and its resource.
    pub last: Option<(Span, String)>,
    /// The end of the last attempt here, which may have failed and been made again elsewhere.
    pub end_s: Option<f64>,
}

/// One attempt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Span {
    /// The task's id. formic 0.1 kept none.
    pub task: String,
    /// A position in [`Gantt::rows`].
    pub row: u8,
    /// The cores that it held.
    pub cores: u32,
    /// When it got them; its end if it never did.
    pub start_s: f64,
    /// When it ended.
    pub finish_s: f64,
    /// When its input was sent, and when it arrived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transfer_s: Option<[f64; 2]>,
    /// Whether it failed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
}

/// Builds a [`Gantt`] chart while the run goes on.
pub(super) struct GanttRecorder {
    instance: Instance,
    pub sample: TaskSample,
    rows: Vec<Range<usize>>,
    row_of: Vec<u8>,
    occupancy: Occupancy,
    down_since_s: Vec<Option<f64>>,
    /// How long each resource has been down.
    down_s: Vec<f64>,
    /// Holds the spans and outages, while they are few.
    gantt: Gantt,
    keeps_spans: bool,
    /// By row, the latest end among the attempts heard of.
    heard_s: Vec<f64>,
    /// The end of the last attempt, once the chart is finished.
    end_s: f64,
}

impl GanttRecorder {
    pub fn new(instance: &Instance, sample: TaskSample) -> Self {
        let (rows, count) = (rows::of(instance.grid()), instance.grid().resource_count());
        let from_s = instance.workload().task(TaskId::new(0)).submit_s;
        Self {
            instance: instance.clone(),
            sample,
            row_of: (0..).zip(&rows).flat_map(|(row, range)| range.clone().map(move |_| row)).collect(),
            occupancy: Occupancy::new(TRACKS * rows.len(), from_s),
            down_since_s: vec![None; count],
            down_s: vec![0.0; count],
            gantt: Gantt { from_s, ..Gantt::default() },
            keeps_spans: rows.len() == count && sample == TaskSample::ALL,
            heard_s: vec![f64::NEG_INFINITY; rows.len()],
            rows,
            end_s: from_s,
        }
    }

    pub fn attempt(&mut self, outcome: &Outcome, transfer: Option<Transfer>) {
        let &Outcome { task, resource, finish_s, .. } = outcome;
        let (start_s, weight) = (outcome.start_s.unwrap_or(finish_s), 1.0 / self.sample.share());
        // Where tasks share cores or a link, their spans add up to more than was used.
        let core_s = outcome.run_time_s * f64::from(self.instance.workload().task(task).cores);
        // Failures are never sampled.
        let (track, core_s) = if outcome.succeeded { (RUN, core_s * weight) } else { (FAILED, core_s) };
        self.add(resource, track, [start_s, finish_s], core_s);
        let transfer_s = transfer.map(|transfer| [transfer.sent_s, transfer.arrived_s]);
        if let Some([sent_s, arrived_s]) = transfer_s {
            let (grid, span_s) = (self.instance.grid(), arrived_s - sent_s);
            let busy_s = if grid.task(task).data_mb > 0.0 {
                span_s
            } else {
                grid.transfer_time(task, resource).min(span_s)
            };
            self.add(resource, LINK, [sent_s, arrived_s], busy_s * weight);
        }
        let heard_s = &mut self.heard_s[usize::from(self.row_of[resource.index()])];
        *heard_s = heard_s.max(finish_s);
        if self.has_room() {
            let span = self.span(task, resource, start_s, finish_s);
            self.gantt.spans.push(Span { transfer_s, failed: !outcome.succeeded, ..span });
        }
    }

    pub fn set_up(&mut self, resource: ResourceId, is_up: bool, time_s: f64) {
        let since_s = std::mem::replace(&mut self.down_since_s[resource.index()], (!is_up).then_some(time_s));
        if let Some(since_s) = since_s.filter(|&since_s| since_s < time_s) {
            let cores = f64::from(self.instance.spec(resource).total_cores());
            self.add(resource, DOWN, [since_s, time_s], cores * (time_s - since_s));
            self.down_s[resource.index()] += time_s - since_s;
            if self.has_room() {
                self.gantt.outages.push((self.row_of[resource.index()], since_s, time_s));
            }
        }
    }

    /// Ends the chart, and the outages that last beyond it.
    pub fn finish(&mut self, run: &Run) -> Gantt {
        let lasts = self.last_tasks(run);
        self.end_s = (lasts.iter().flatten().map(|last| last.0.finish_s))
            .chain(self.heard_s.iter().copied())
            .fold(self.end_s, f64::max);
        self.occupancy.reach(self.end_s);
        for resource in self.instance.grid().resources() {
            self.set_up(resource, true, self.end_s);
        }
        let sampled = (self.sample != TaskSample::ALL).then(|| self.sample.share() * run.tasks.len() as f64);
        let wanted_step_s =
            |sampled| (self.end_s - self.gantt.from_s) * SAMPLES_PER_STEP * self.rows.len() as f64 / sampled;
        let wanted_step_s = sampled.map_or(0.0, wanted_step_s);
        while self.occupancy.step_s < wanted_step_s {
            self.occupancy.widen();
        }
        let rows = lasts.into_iter().enumerate().map(|(row, last)| self.row(row, last)).collect();
        self.gantt.spans.sort_by(|a, b| a.start_s.total_cmp(&b.start_s).then(a.row.cmp(&b.row)));
        let (step_s, sampled_tasks) =
            (Some(self.occupancy.step_s), sampled.map(|count| count.round() as usize));
        Gantt { rows, step_s, sampled_tasks, ..std::mem::take(&mut self.gantt) }
    }

    /// The share of a finished chart's time for which `resource` was up.
    pub fn up_share(&self, resource: ResourceId) -> f64 {
        let length_s = self.end_s - self.instance.workload().task(TaskId::new(0)).submit_s;
        1.0 - (self.down_s[resource.index()] / length_s.max(f64::MIN_POSITIVE)).min(1.0)
    }

    fn add(&mut self, resource: ResourceId, track: usize, span_s: [f64; 2], amount: f64) {
        self.occupancy.add(TRACKS * usize::from(self.row_of[resource.index()]) + track, span_s, amount);
    }

    fn has_room(&mut self) -> bool {
        if self.keeps_spans && self.gantt.spans.len() + self.gantt.outages.len() == MAX_SPANS {
            (self.keeps_spans, self.gantt.spans, self.gantt.outages) = Default::default();
        }
        self.keeps_spans
    }

    fn span(&self, task: TaskId, resource: ResourceId, start_s: f64, finish_s: f64) -> Span {
        let (grid, row) = (self.instance.grid(), self.row_of[resource.index()]);
        let (cores, task) = (grid.task(task).cores, grid.task_name(task).into_owned());
        Span { task, row, cores, start_s, finish_s, ..Span::default() }
    }

    /// For each row. This is the one look at every task, since a sample would miss the straggler.
    fn last_tasks(&self, run: &Run) -> Vec<Option<(Span, String)>> {
        let mut lasts = vec![(f64::NEG_INFINITY, None); self.row_of.len()];
        // No row in use ends before this, which spares nearly all tasks a closer look.
        let is_busy = |&(row, heard_s): &(&Range<usize>, &f64)| {
            heard_s.is_finite() || run.busy_core_s[row.clone()].iter().any(|&core_s| core_s > 0.0)
        };
        let ends_s = self.rows.iter().zip(&self.heard_s).filter(is_busy).map(|(_, &heard_s)| heard_s);
        let floor_s =
            ends_s.reduce(f64::min).filter(|_| self.sample != TaskSample::ALL).unwrap_or(f64::NEG_INFINITY);
        for record in run.tasks.iter().rev().filter(|record| record.finish_s().unwrap_or(-1.0) >= floor_s) {
            if let Some((resource, finish_s)) = record.resource().zip(record.finish_s())
                && finish_s > lasts[resource.index()].0
            {
                lasts[resource.index()] = (finish_s, Some(record));
            }
        }
        let last_of = |row: &Range<usize>| {
            let (finish_s, record) = *lasts[row.clone()].iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
            let (task, resource) = (TaskId::new(run.tasks.element_offset(record?)?), record?.resource()?);
            let span = self.span(task, resource, record?.start_s().unwrap_or(finish_s), finish_s);
            Some((span, self.instance.grid().resource_name(resource).to_owned()))
        };
        self.rows.iter().map(last_of).collect_vec()
    }

    fn row(&self, row: usize, last: Option<(Span, String)>) -> GanttRow {
        let range = &self.rows[row];
        let cores =
            range.clone().map(|index| f64::from(self.instance.spec(ResourceId::new(index)).total_cores()));
        let (cores, links) = (cores.sum::<f64>(), range.len() as f64);
        let [run, failed] =
            self.occupancy.percentages([RUN, FAILED].map(|track| TRACKS * row + track), cores);
        let [link] = self.occupancy.percentages([TRACKS * row + LINK], links);
        let [down] = self.occupancy.percentages([TRACKS * row + DOWN], cores);
        let name = rows::name(self.instance.grid(), range);
        let end_s = last.as_ref().map_or(self.heard_s[row], |last| last.0.finish_s.max(self.heard_s[row]));
        let end_s = Some(end_s).filter(|end_s| end_s.is_finite());
        GanttRow { name, cores: cores as u32, run, failed, link, down, last, end_s }
    }
}
