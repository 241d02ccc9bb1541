//! The chain of tasks and transfers that set a workflow run's makespan.
//!
//! It is traced back from the last completion. A task follows the one whose cores it took at once, unless its data
//! came no earlier. Otherwise it follows the parent after whose end its last transfer was sent, or its last parent.

use formic_core::collections::{Score, rounding_error};
use formic_core::model::Instance;
use formic_core::{Outcome, ResourceId, TaskId, Transfer};
use formic_engine::Run;
use serde::{Deserialize, Serialize};

use super::sample::completed_span;

/// A longer chain has its neighbours joined.
const MAX_STEPS: usize = 24;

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
    /// When it begins.
    pub from_s: f64,
    /// Neither of the following: the wait for a round or the link, for nodes to wake, or behind a failure.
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
        let end = |task: TaskId| {
            let record = &run.tasks[task.index()];
            Some((record.resource()?, Score(completed_span(record)?.1), task))
        };
        let mut ends = Vec::from_iter(instance.tasks().filter_map(end));
        ends.sort_unstable();
        let mut next =
            ends.iter().max_by_key(|&&(_, finish, task)| (finish, task)).map(|last| (last.2, false));
        let mut steps = Vec::new();
        while let Some((task, holds_cores)) = next {
            let step;
            (step, next) = self.step(task, holds_cores, instance, run, &ends);
            steps.push((task, step));
        }
        steps.reverse();
        steps.chunks(steps.len().div_ceil(MAX_STEPS).max(1)).map(|steps| join(steps, instance, run)).collect()
    }

    /// Also gives the task before it, and whether that only held its cores.
    fn step(
        &self,
        task: TaskId,
        holds_cores: bool,
        instance: &Instance,
        run: &Run,
        ends: &[(ResourceId, Score, TaskId)],
    ) -> (ChainStep, Option<(TaskId, bool)>) {
        let (record, finish_s) = (&run.tasks[task.index()], |task: TaskId| self.finishes_s[task.index()]);
        let (start_s, resource) = record.start_s().zip(record.resource()).expect("it has completed");
        let (run_s, ready_s) = (finish_s(task) - start_s, self.ready_s(task, instance));
        let (run_s, hold_s) = if holds_cores { (0.0, run_s) } else { (run_s, 0.0) };
        let step = ChainStep { tasks: 1, from_s: start_s, run_s, hold_s, ..ChainStep::default() };

        let transfer = self.transfers[task.index()].filter(|transfer| transfer.arrived_s > ready_s);
        let Transfer { sent_s, arrived_s } =
            transfer.unwrap_or(Transfer { sent_s: ready_s, arrived_s: ready_s });
        let slack_s = rounding_error(start_s);
        let ended =
            &ends[..ends.partition_point(|&(on, finish, _)| (on, finish) <= (resource, Score(start_s)))];
        let just_ended =
            ended.iter().rev().take_while(|end| end.0 == resource && end.1.0 + slack_s >= start_s);
        // One that took no time kept nobody waiting.
        let took_time = |other: &TaskId| run.tasks[other.index()].start_s() < Some(finish_s(*other));
        if arrived_s + slack_s < start_s
            && let Some(holder) = just_ended.map(|end| end.2).find(took_time)
        {
            return (step, Some((holder, true)));
        }
        let submit_s = instance.workload().task(task).submit_s;
        let in_time =
            parents(task, instance).filter(|&parent| (submit_s..=sent_s).contains(&finish_s(parent)));
        let parent = in_time.max_by_key(|&parent| Score(finish_s(parent)));
        let (from_s, transfer_s) = (parent.map_or(submit_s, finish_s), arrived_s - sent_s);
        let step = ChainStep { from_s, transfer_s, wait_s: (start_s - from_s - transfer_s).max(0.0), ..step };
        (step, parent.map(|parent| (parent, false)))
    }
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
