//! The chain of tasks and transfers that set a workflow run's makespan.
//!
//! It is traced back from the last completion. A task that starts when its data arrives follows a parent. One whose
//! data came earlier follows the task whose cores it took, or the data of the task behind which it had its turn.

use formic_core::collections::{Score, rounding_error};
use formic_core::model::Instance;
use formic_core::{Outcome, TaskId, Transfer};
use formic_engine::Run;
use serde::{Deserialize, Serialize};

/// A longer chain has its neighbours joined.
const MAX_STEPS: usize = 120;
/// A real command starts at most so long after the end that made room for it.
const LAUNCH_S: f64 = 1.0;

/// One task of the chain, or several in a row, with the time since the end of the step before it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ChainStep {
    /// The id of its first task.
    pub task: String,
    /// Where that ran.
    pub resource: String,
    /// The number of its tasks.
    pub tasks: usize,
    /// When it begins: at the end of the step before it, or at a submit.
    pub from_s: f64,
    /// Neither of the following: the wait for a round, its turn or the link, for nodes to wake, or behind a failure.
    pub wait_s: f64,
    /// Its transfers.
    pub transfer_s: f64,
    /// The runs of tasks whose output the next one needed, and of the last.
    pub run_s: f64,
    /// The runs of tasks for whose cores the next one waited.
    pub hold_s: f64,
}

/// What is kept of each task's attempt that completed. It is empty unless the tasks are those of workflows.
#[derive(Default)]
pub(super) struct ChainRecorder {
    finishes_s: Vec<f64>,
    transfers: Vec<Option<Transfer>>,
}

impl ChainRecorder {
    pub fn new(instance: &Instance) -> Self {
        let tasks = instance.workload().graph().map_or(0, |_| instance.workload().len());
        Self { finishes_s: vec![0.0; tasks], transfers: vec![None; tasks] }
    }

    pub fn attempt(&mut self, outcome: &Outcome, transfer: Option<Transfer>) {
        if outcome.succeeded && !self.transfers.is_empty() {
            self.finishes_s[outcome.task.index()] = outcome.finish_s;
            self.transfers[outcome.task.index()] = transfer;
        }
    }

    /// When a task whose parents have completed was ready.
    pub fn ready_s(&self, task: TaskId, instance: &Instance) -> f64 {
        let finishes_s = parents(task, instance).map(|parent| self.finishes_s[parent.index()]);
        finishes_s.fold(instance.workload().task(task).submit_s, f64::max)
    }

    /// From the chain's first task to its last.
    pub fn finish(&self, instance: &Instance, run: &Run) -> Vec<ChainStep> {
        if self.transfers.is_empty() {
            return Vec::new();
        }
        let by_resource = |time: fn((f64, f64)) -> f64| {
            let mut events = vec![Vec::new(); instance.grid().resource_count()];
            for (task, record) in instance.tasks().zip(&run.tasks) {
                if let Some((resource, span)) = record.resource().zip(record.completed_span()) {
                    events[resource.index()].push((Score(time(span)), task));
                }
            }
            events.iter_mut().for_each(|events| events.sort_unstable());
            events
        };
        let (starts, ends) = (by_resource(|span| span.0), by_resource(|span| span.1));
        let mut next = ends.iter().filter_map(|ends| ends.last()).max().map(|last| (last.1, false));
        let (tracer, mut steps) = (Tracer { recorder: self, instance, run, starts, ends }, Vec::new());
        while let Some((task, holds_cores)) = next {
            let step;
            (step, next) = tracer.step(task, holds_cores);
            steps.push((task, step));
        }
        steps.reverse();
        steps.chunks(steps.len().div_ceil(MAX_STEPS).max(1)).map(|steps| join(steps, instance, run)).collect()
    }
}

/// The start or the end of a task that completed.
type Event = (Score, TaskId);

/// How a task's data came.
struct Arrival {
    /// The last parent that had ended when it was sent.
    parent: Option<TaskId>,
    /// The end of that, or else the submit.
    from_s: f64,
    transfer: Transfer,
}

struct Tracer<'a> {
    recorder: &'a ChainRecorder,
    instance: &'a Instance,
    run: &'a Run,
    /// Both are by resource, and sorted.
    starts: Vec<Vec<Event>>,
    ends: Vec<Vec<Event>>,
}

impl Tracer<'_> {
    /// Also gives the task before it, and whether that only held its cores.
    fn step(&self, task: TaskId, holds_cores: bool) -> (ChainStep, Option<(TaskId, bool)>) {
        let record = &self.run.tasks[task.index()];
        let (start_s, resource) = record.start_s().zip(record.resource()).expect("it has completed");
        let (run_s, slack_s) = (self.finish_s(task) - start_s, rounding_error(start_s));
        let step = |from_s: f64, transfer_s: f64| {
            let wait_s =
                Some(start_s - from_s - transfer_s).filter(|&wait_s| wait_s > slack_s).unwrap_or(0.0);
            let (run_s, hold_s) = if holds_cores { (0.0, run_s) } else { (run_s, 0.0) };
            ChainStep { tasks: 1, from_s, wait_s, transfer_s, run_s, hold_s, ..ChainStep::default() }
        };

        let mut arrival = self.arrival(task);
        let there_s = arrival.transfer.arrived_s;
        if there_s + slack_s < start_s {
            let lag_s = self.instance.workload().command(task).map_or(slack_s, |_| LAUNCH_S);
            let since_s = (start_s - lag_s).max(there_s.next_up());
            if let Some(holder) =
                latest(&self.ends[resource.index()], since_s, start_s).find(|&end| self.took_time(end))
            {
                return (step(self.finish_s(holder), 0.0), Some((holder, true)));
            }
            // It must lead back in time, or tasks that take none could lead in a circle.
            let is_cause = |other: &Arrival| {
                other.transfer.arrived_s + slack_s >= start_s
                    && (other.from_s < start_s || other.parent.is_some_and(|parent| self.took_time(parent)))
            };
            let beside = latest(&self.starts[resource.index()], start_s - slack_s, start_s);
            arrival = beside.map(|other| self.arrival(other)).find(is_cause).unwrap_or(arrival);
        }
        let Arrival { parent, from_s, transfer } = arrival;
        (step(from_s, transfer.arrived_s - transfer.sent_s), parent.map(|parent| (parent, false)))
    }

    fn arrival(&self, task: TaskId) -> Arrival {
        let ready_s = self.recorder.ready_s(task, self.instance);
        let transfer = self.recorder.transfers[task.index()].filter(|transfer| transfer.arrived_s > ready_s);
        let transfer = transfer.unwrap_or(Transfer { sent_s: ready_s, arrived_s: ready_s });
        let submit_s = self.instance.workload().task(task).submit_s;
        let parent = parents(task, self.instance)
            .filter(|&parent| (submit_s..=transfer.sent_s).contains(&self.finish_s(parent)))
            .max_by_key(|&parent| Score(self.finish_s(parent)));
        Arrival { parent, from_s: parent.map_or(submit_s, |parent| self.finish_s(parent)), transfer }
    }

    fn finish_s(&self, task: TaskId) -> f64 {
        self.recorder.finishes_s[task.index()]
    }

    /// One that took no time kept nobody waiting.
    fn took_time(&self, task: TaskId) -> bool {
        self.run.tasks[task.index()].start_s() < Some(self.finish_s(task))
    }
}

/// The tasks with one of `events` in this span, the latest first.
fn latest(events: &[Event], from_s: f64, to_s: f64) -> impl Iterator<Item = TaskId> {
    let until = events.partition_point(|&(time, _)| time <= Score(to_s));
    events[..until].iter().rev().take_while(move |(time, _)| time.0 >= from_s).map(|event| event.1)
}

fn parents(task: TaskId, instance: &Instance) -> impl Iterator<Item = TaskId> {
    instance.workload().graph().into_iter().flat_map(move |graph| graph.parents(task)).map(|edge| edge.task)
}

fn join(steps: &[(TaskId, ChainStep)], instance: &Instance, run: &Run) -> ChainStep {
    let (&(first, ChainStep { from_s, .. }), grid) = (&steps[0], instance.grid());
    let sum = |part: fn(&ChainStep) -> f64| steps.iter().map(|(_, step)| part(step)).sum();
    ChainStep {
        task: grid.task_name(first).into_owned(),
        resource: run.tasks[first.index()].resource().map_or("", |on| grid.resource_name(on)).to_owned(),
        tasks: steps.len(),
        from_s,
        wait_s: sum(|step| step.wait_s),
        transfer_s: sum(|step| step.transfer_s),
        run_s: sum(|step| step.run_s),
        hold_s: sum(|step| step.hold_s),
    }
}
