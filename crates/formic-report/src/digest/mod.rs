//! A digest of one run for the report's figures, of bounded size and cost.
//!
//! Journals keep digests as JSON and must open in every later release, so a new field must be optional.

mod activity;
mod chain;
mod gantt;
mod links;
mod loads;
mod occupancy;
mod rows;
mod sample;
mod times;
mod waiting;

use formic_core::host::{Series, TaskSample};
use formic_core::model::Instance;
use formic_core::{Outcome, ResourceId, Task, TaskId, Transfer};
use formic_engine::{HistorySink, Metric, Run};
use formic_experiment::run::Digest;
use serde::{Deserialize, Serialize};

pub use self::activity::{Activity, GpuUse};
use self::chain::ChainRecorder;
pub use self::chain::ChainStep;
use self::gantt::GanttRecorder;
pub use self::gantt::{Gantt, GanttRow, Span};
pub use self::links::{LinkLoad, LinkLoads};
pub use self::loads::{CompletedWork, ResourceLoad};
use self::sample::spread;
pub use self::times::Group;
pub use self::waiting::WaitParts;
use self::waiting::WaitRecorder;

const MAX_SAMPLED_TASKS: usize = 10_000;

/// What the report draws of one run. Large runs are sampled evenly. Times leave out the warm-up, as metrics do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunDigest {
    /// The tasks after the warm-up.
    pub task_count: usize,
    /// Those of them from which times are estimated.
    pub sampled_tasks: usize,
    /// When the warm-up ended. formic 0.1 did not keep this, and left out no task.
    pub warmup_s: Option<f64>,
    /// The flow times of completed tasks at evenly spaced ranks, rising.
    pub flow_s: Vec<f64>,
    /// Their waits, likewise.
    pub wait_s: Vec<f64>,
    /// How long after their deadlines the late ones finished, likewise, but never from a sample.
    pub lateness_s: Vec<f64>,
    /// Their share of the completed tasks that have a deadline.
    pub late_share: Option<f64>,
    /// Flow times by priority, highest first; empty if all tasks have the same.
    pub by_priority: Vec<Group>,
    /// Flow times of the users with most tasks, and of the rest; empty if all tasks have the same user.
    pub by_user: Vec<Group>,
    /// Waits by the number of cores; empty if all tasks need the same.
    pub by_cores: Vec<Group>,
    /// Waits by the number of GPUs, likewise.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_gpus: Vec<Group>,
    /// What the waits consisted of.
    pub wait_parts: WaitParts,
    /// The resources of the run.
    pub resource_count: usize,
    /// Work against capacity, from the most loaded resource to the least.
    pub loads: Vec<ResourceLoad>,
    /// The mean over all resources. formic 0.1 kept none, and its `loads` are in the platform's order.
    pub mean_load: Option<ResourceLoad>,
    /// Tasks waiting and running over time, the warm-up included.
    pub activity: Vec<Activity>,
    /// The same for GPUs, if tasks used any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpus: Option<GpuUse>,
    /// The schedule.
    pub gantt: Gantt,
    /// The chain that set the makespan, if the tasks are those of workflows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chain: Vec<ChainStep>,
    /// The busiest links, if the experiment has a `network`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<LinkLoads>,
    /// What the components recorded.
    pub series: Vec<Series>,
    /// What each resource completed, for those of which the series keep first values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub completed: Vec<CompletedWork>,
}

/// Gathers, while a run goes on, what its [`RunDigest`] needs and the finished run no longer has.
pub struct DigestRecorder {
    instance: Instance,
    warmup_s: f64,
    gantt: GanttRecorder,
    waits: WaitRecorder,
    chain: ChainRecorder,
}

impl HistorySink for DigestRecorder {
    fn sample(&self) -> TaskSample {
        self.gantt.sample
    }

    fn attempt(&mut self, outcome: &Outcome, transfer: Option<Transfer>) {
        self.gantt.attempt(outcome, transfer);
        self.chain.attempt(outcome, transfer);
        let submit_s = self.instance.workload().task(outcome.task).submit_s;
        if submit_s >= self.warmup_s && self.sample().contains(outcome.task) {
            self.waits.attempt(outcome, transfer, self.chain.ready_s(outcome.task, &self.instance));
        }
    }

    fn set_up(&mut self, resource: ResourceId, is_up: bool, time_s: f64) {
        self.gantt.set_up(resource, is_up, time_s);
    }
}

/// A sampled task, with its start and finish if it completed.
type Sampled = (Task, Option<(f64, f64)>);

/// A task as if it had arrived when it was ready, with the same time by which it is due.
#[inline(always)]
fn sampled(id: TaskId, instance: &Instance, run: &Run) -> Sampled {
    let mut task = instance.grid().task(id);
    let blocked_s = run
        .ready_s(instance, id)
        .map_or(0.0, |ready_s| ready_s - std::mem::replace(&mut task.submit_s, ready_s));
    task.deadline_s = task.deadline_s.map(|deadline_s| deadline_s - blocked_s);
    (task, run.tasks[id.index()].completed_span())
}

impl Digest for RunDigest {
    type Recorder = DigestRecorder;

    /// The first, middle and last scenario.
    fn is_wanted(scenario: usize, scenario_count: usize) -> bool {
        scenario == 0 || scenario == scenario_count / 2 || scenario + 1 == scenario_count
    }

    fn recorder(instance: &Instance, warmup_s: f64) -> DigestRecorder {
        let gantt = GanttRecorder::new(instance, sample::for_schedule(instance));
        DigestRecorder {
            instance: instance.clone(),
            warmup_s,
            gantt,
            chain: ChainRecorder::new(instance),
            waits: WaitRecorder::default(),
        }
    }

    fn of(run: &Run, recorder: DigestRecorder) -> Self {
        let DigestRecorder { instance, warmup_s, gantt: mut schedule, chain, waits } = recorder;
        let (grid, count) = (instance.grid(), run.tasks.len());
        let sampled = |index| sampled(TaskId::new(index), &instance, run);
        let first = instance.tasks().take_while(|&task| grid.task(task).submit_s < warmup_s).count();
        let sample =
            Vec::from_iter(spread(count - first, MAX_SAMPLED_TASKS).map(|offset| sampled(first + offset)));
        // Late tasks are often too rare for a sample.
        let has_deadlines = run.metrics.get(Metric::MeanTardiness).is_some();
        let (lateness_s, late_share) =
            if has_deadlines { times::lateness((first..count).map(sampled)) } else { Default::default() };
        let kept = (schedule.sample.share() * count as f64).round() as usize;
        let (over_time, weight) = (spread(count, kept).map(sampled), count as f64 / kept as f64);
        let uses_gpus = run.metrics.get(Metric::GpuUtilization).is_some_and(|share| share > 0.0);
        let gpus = uses_gpus.then(|| GpuUse {
            total: grid.resources().map(|resource| f64::from(grid.resource(resource).gpus)).sum(),
            activity: activity::of(over_time.clone(), |task| weight * f64::from(task.gpus)),
        });
        let activity = activity::of(over_time, |_| weight);
        let gantt = schedule.finish(run);
        let (loads, mean_load) = loads::of(&instance, run, |resource| schedule.up_share(resource));
        Self {
            task_count: count - first,
            sampled_tasks: sample.len(),
            warmup_s: Some(warmup_s),
            flow_s: times::ranked(sample.iter().filter_map(times::FLOW)),
            wait_s: times::ranked(sample.iter().filter_map(times::WAIT)),
            lateness_s,
            late_share,
            by_priority: times::flow_by_priority(&sample),
            by_user: times::flow_by_user(&sample, grid),
            by_cores: times::wait_by_cores(&sample),
            by_gpus: times::wait_by_gpus(&sample),
            wait_parts: waits.parts,
            resource_count: grid.resource_count(),
            loads,
            mean_load: Some(mean_load),
            activity,
            gpus,
            gantt,
            chain: chain.finish(&instance, run),
            links: links::of(&instance, run),
            series: run.series.clone(),
            completed: loads::completed(&instance, run),
        }
    }

    fn schedule_hash(run: &Run) -> u64 {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        // Folding the whole product lets high bits, the only ones set in round times, reach the low ones.
        let mix = |word: u64| {
            let product = u128::from(word) * u128::from(ODD);
            product as u64 ^ (product >> 64) as u64
        };
        run.tasks.iter().fold(ODD, |hash, record| {
            let (start_s, finish_s) = record.completed_span().unwrap_or((-1.0, -1.0));
            let resource = record.resource().map_or(0, |resource| resource.index() as u64 + 1);
            mix(hash ^ mix(mix(start_s.to_bits() ^ ODD) ^ finish_s.to_bits()) ^ resource)
        })
    }
}
