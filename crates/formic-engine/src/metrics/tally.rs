//! Running totals, and the metrics that follow from them.

use formic_core::collections::rounding_error;
use formic_core::host::Series;
use formic_core::model::{Instance, Workload};
use formic_core::{Answer, Grid, Outcome, TaskId, Traffic};

use super::breakdown::GroupTally;
use super::energy::Meter;
use super::percentile::percentiles;
use super::workflows::WorkflowTally;
use super::{Breakdown, Metric, Metrics, TaskGroup, Waits};
use crate::lower_bound::lower_bound;
use crate::monitor::Monitor;
use crate::{LowerBound, TaskRecord, TaskState};

const SECONDS_PER_HOUR: f64 = 3600.0;
const JOULES_PER_KWH: f64 = 3.6e6;

/// Why a task ends `failed`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Loss {
    OutOfRetries,
    OutOfResources,
    Undiscovered,
    LostParent,
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    warmup_s: f64,
    busy_core_s: Vec<f64>,
    wasted_core_s: Vec<f64>,
    /// Whether there is a meter, or tasks may ask for memory or GPUs, or have parents.
    counts_more: bool,
    workflows: Option<Box<WorkflowTally>>,
    pub meter: Option<Meter>,
    busy_gpu_s: f64,
    busy_memory_mb_s: f64,
    completed: u64,
    failed_attempts: u64,
    losses: [u64; 4],
    last_finish_s: f64,
    waits: Waits,
    total_flow_s: f64,
    /// Kept if any task has a user.
    users: Option<GroupTally>,
    breakdowns: Vec<GroupTally>,
    rounds: f64,
    total_round_size: f64,
    lookups: u64,
    failed_lookups: u64,
    hops: u64,
    messages: u64,
    total_lookup_s: f64,
}

impl Tally {
    pub fn new(instance: &Instance, warmup_s: f64, breakdowns: &[Breakdown]) -> Self {
        let (grid, meter) = (instance.grid(), Meter::new(instance));
        let zeros = vec![0.0; grid.resource_count()];
        let workflows = WorkflowTally::new(instance).map(Box::new);
        Self {
            counts_more: meter.is_some()
                || workflows.is_some()
                || !instance.workload().all_take_cores_anywhere(),
            workflows,
            meter,
            warmup_s,
            busy_core_s: zeros.clone(),
            wasted_core_s: zeros,
            users: (grid.user_count() > 0).then(|| GroupTally::new(Breakdown::User)),
            breakdowns: breakdowns.iter().copied().map(GroupTally::new).collect(),
            ..Self::default()
        }
    }

    #[inline]
    pub fn count_lookup(&mut self, answer: &Answer, failed: bool) {
        self.lookups += 1;
        self.failed_lookups += u64::from(failed);
        self.hops += u64::from(answer.hops);
        self.messages = self.messages.saturating_add(answer.messages);
        self.total_lookup_s += answer.delay_s;
    }

    #[inline]
    pub fn count_rounds(&mut self, rounds: f64, waiting: usize) {
        if waiting > 0 {
            self.rounds += rounds;
            self.total_round_size += rounds * f64::from(waiting as u32);
        }
    }

    pub fn count_loss(&mut self, loss: Loss) {
        self.losses[loss as usize] += 1;
    }

    /// `shortest_s` is the task's run time on its fastest match.
    #[inline(always)]
    pub fn count_attempt(&mut self, outcome: &Outcome, shortest_s: f64, instance: &Instance) {
        let (task, grid) = (instance.workload().task(outcome.task), instance.grid());
        let ready_s = if self.counts_more { self.count_more(outcome, grid) } else { task.submit_s };
        let core_s = outcome.run_time_s * f64::from(task.cores);
        let Some(start_s) = outcome.start_s.filter(|_| outcome.succeeded) else {
            self.failed_attempts += 1;
            self.wasted_core_s[outcome.resource.index()] += core_s;
            return;
        };
        self.completed += 1;
        self.busy_core_s[outcome.resource.index()] += core_s;
        self.last_finish_s = outcome.finish_s;
        if task.submit_s >= self.warmup_s {
            let (wait_s, flow_s) = (start_s - ready_s, outcome.finish_s - ready_s);
            let waits = Waits::of_task(wait_s, flow_s, shortest_s);
            self.waits.add(waits);
            self.total_flow_s += flow_s;
            if self.users.is_some() || !self.breakdowns.is_empty() {
                self.count_in_groups(outcome, shortest_s, waits, grid);
            }
        }
    }

    /// When a task whose parents have all completed was ready.
    #[inline]
    pub fn ready_s(&self, task: TaskId, grid: &Grid) -> f64 {
        ready_s(self.workflows.as_deref(), task, grid.task(task).submit_s)
    }

    /// Also gives the time at which the task was ready.
    #[cold]
    fn count_more(&mut self, outcome: &Outcome, grid: &Grid) -> f64 {
        self.workflows.iter_mut().for_each(|workflows| workflows.count_attempt(outcome));
        self.meter.iter_mut().for_each(|meter| meter.count_attempt(outcome, grid));
        if outcome.succeeded {
            let (task, is_limited) =
                (grid.task(outcome.task), grid.resource(outcome.resource).memory_mb.is_finite());
            self.busy_gpu_s += outcome.run_time_s * f64::from(task.gpus);
            self.busy_memory_mb_s += if is_limited { outcome.run_time_s * task.memory_mb } else { 0.0 };
        }
        self.ready_s(outcome.task, grid)
    }

    /// The power over time, if the resources state theirs.
    pub fn power(&self) -> Option<Series> {
        self.meter.as_ref()?.power(self.last_finish_s)
    }

    #[cold]
    fn count_in_groups(&mut self, outcome: &Outcome, shortest_s: f64, waits: Waits, grid: &Grid) {
        for groups in self.users.iter_mut().chain(&mut self.breakdowns) {
            groups.count(&grid.task(outcome.task), outcome.resource, shortest_s, waits);
        }
    }

    pub fn groups(&self, grid: &Grid) -> Vec<TaskGroup> {
        self.breakdowns.iter().flat_map(|groups| groups.groups(grid)).collect()
    }

    /// See [`Simulation::accrued`](crate::Simulation::accrued).
    pub fn accrued(&self, metric: Metric, instance: &Instance) -> Option<f64> {
        let workload = instance.workload();
        let share = self.waits.tasks() as f64 / workload.len() as f64;
        match metric {
            Metric::MeanWait | Metric::MeanBoundedSlowdown => self.waits.get(metric).map(|mean| mean * share),
            Metric::MaxWait => self.waits.get(metric),
            Metric::MeanFlow => Some(self.total_flow_s / workload.len() as f64),
            Metric::Makespan if self.completed > 0 => {
                Some(self.last_finish_s - workload.task(TaskId::new(0)).submit_s)
            }
            _ => None,
        }
    }

    /// A ratio whose divisor is 0 is not finite, which [`Metrics::set`] takes as "does not apply".
    pub fn metrics(
        &self,
        instance: &Instance,
        monitor: &Monitor,
        records: &[TaskRecord],
        traffic: Traffic,
        bound: LowerBound,
    ) -> Metrics {
        let grid = instance.grid();
        let mut metrics = Metrics::default();
        let completion = |index: usize| records[index].completed_span().map(|(_, finish_s)| finish_s);

        let (mut rejected, mut misses, mut tardiness_s, mut with_deadline) = (0.0, 0.0, 0.0, 0.0);
        let have_all_completed = self.completed == records.len() as u64;
        let has_nothing_to_count = have_all_completed && !instance.workload().has_deadlines();
        for (index, record) in if has_nothing_to_count { &[] } else { records }.iter().enumerate() {
            rejected += f64::from(u8::from(record.state() == TaskState::Rejected));
            let task = instance.workload().task(TaskId::new(index));
            if task.deadline_s.is_some() {
                let (due_s, finish_s) = (task.due_s(), completion(index).unwrap_or(f64::INFINITY));
                let is_late = finish_s > due_s + rounding_error(due_s);
                misses += f64::from(u8::from(is_late));
                if finish_s.is_finite() && task.submit_s >= self.warmup_s {
                    tardiness_s += if is_late { finish_s - due_s } else { 0.0 };
                    with_deadline += 1.0;
                }
            }
        }
        metrics.set(Metric::MeanTardiness, tardiness_s / with_deadline);
        metrics.set(Metric::Tasks, records.len() as f64);
        metrics.set(Metric::Completed, self.completed as f64);
        metrics.set(Metric::Rejected, rejected);
        metrics.set(Metric::Failed, records.len() as f64 - self.completed as f64 - rejected);
        metrics.set(Metric::FailedAttempts, self.failed_attempts as f64);
        metrics.set(Metric::DeadlineMisses, misses);
        metrics.set(Metric::OutOfRetries, self.losses[Loss::OutOfRetries as usize] as f64);
        metrics.set(Metric::OutOfResources, self.losses[Loss::OutOfResources as usize] as f64);
        metrics.set(Metric::Undiscovered, self.losses[Loss::Undiscovered as usize] as f64);
        if let Some(workflows) = &self.workflows {
            metrics.set(Metric::MeanWorkflow, workflows.mean_workflow_s(records, self.warmup_s));
            metrics.set(Metric::Transferred, workflows.transferred_mb);
            metrics.set(Metric::LostParents, self.losses[Loss::LostParent as usize] as f64);
        }

        if self.completed > 0 {
            let makespan_s = self.last_finish_s - grid.task(TaskId::new(0)).submit_s;
            metrics.set(Metric::Makespan, makespan_s);
            let is_completed = |task: TaskId| have_all_completed || completion(task.index()).is_some();
            let bound_s = lower_bound(instance, monitor, is_completed, bound);
            metrics.set(Metric::LowerBound, without_rounding_above(makespan_s, bound_s));
            self.set_usage(&mut metrics, grid, makespan_s);
        }

        let tails = self.tails(instance.workload(), records);
        Waits::METRICS.into_iter().for_each(|metric| metrics.set(metric, self.waits.get(metric)));
        metrics.set(Metric::MeanFlow, self.total_flow_s / self.waits.tasks() as f64);
        metrics.set(Metric::P95Flow, tails.map(|[flow_s, _]| flow_s));
        metrics.set(Metric::P99Wait, tails.map(|[_, wait_s]| wait_s));
        metrics.set(Metric::UserFairness, self.users.as_ref().map(GroupTally::fairness));

        let rent = self.meter.as_ref().map_or(0.0, |meter| meter.rent(self.last_finish_s));
        let paid = grid
            .resources()
            .map(|r| (self.busy_core_s[r.index()] + self.wasted_core_s[r.index()]) * grid.resource(r).price);
        metrics.set(Metric::Cost, paid.fold(0.0, |sum, paid| sum + paid) / SECONDS_PER_HOUR + rent);
        let joules = self.meter.as_ref().and_then(|meter| meter.joules(self.last_finish_s));
        metrics
            .set(Metric::Energy, joules.filter(|_| self.completed > 0).map(|joules| joules / JOULES_PER_KWH));
        metrics
            .set(Metric::WastedCoreSeconds, self.wasted_core_s.iter().fold(0.0, |sum, wasted| sum + wasted));
        metrics.set(Metric::MeanRoundSize, self.total_round_size / self.rounds);
        self.set_discovery(&mut metrics, traffic);
        metrics
    }

    /// The 95th percentile of the flows, and the 99th of the waits.
    #[inline(never)]
    fn tails(&self, workload: &Workload, records: &[TaskRecord]) -> Option<[f64; 2]> {
        let (warmup_s, workflows) = (self.warmup_s, self.workflows.as_deref());
        percentiles(
            [0.95, 0.99],
            records.len(),
            #[inline(always)]
            move |index: usize| {
                let (task, record) = (TaskId::new(index), &records[index]);
                let submit_s = workload.task(task).submit_s;
                let ready_s = ready_s(workflows, task, submit_s);
                record
                    .completed_span()
                    .filter(|_| submit_s >= warmup_s)
                    .map(|(start_s, finish_s)| [finish_s - ready_s, start_s - ready_s])
            },
        )
    }

    fn set_usage(&self, metrics: &mut Metrics, grid: &Grid, makespan_s: f64) {
        let cores = || grid.resources().map(|resource| f64::from(grid.resource(resource).cores));
        let busy_s = || self.busy_core_s.iter().zip(cores()).map(|(core_s, cores)| core_s / cores);
        let count = grid.resource_count() as f64;
        let mean_s = busy_s().sum::<f64>() / count;
        let variance = busy_s().map(|busy_s| (busy_s - mean_s) * (busy_s - mean_s)).sum::<f64>() / count;
        metrics.set(
            Metric::Utilization,
            self.busy_core_s.iter().sum::<f64>() / (cores().sum::<f64>() * makespan_s),
        );
        let resources = || grid.resources().map(|resource| grid.resource(resource));
        let gpus: f64 = resources().map(|resource| f64::from(resource.gpus)).sum();
        let memory_mb: f64 = resources().map(|resource| resource.memory_mb).filter(|mb| mb.is_finite()).sum();
        metrics.set(Metric::GpuUtilization, self.busy_gpu_s / (gpus * makespan_s));
        metrics.set(Metric::MemoryUtilization, self.busy_memory_mb_s / (memory_mb * makespan_s));
        metrics.set(Metric::Imbalance, variance.sqrt() / mean_s);
    }

    fn set_discovery(&self, metrics: &mut Metrics, traffic: Traffic) {
        let lookups = self.lookups as f64;
        metrics.set(Metric::Lookups, lookups);
        metrics.set(Metric::FailedLookups, self.failed_lookups as f64);
        metrics.set(Metric::MeanHops, self.hops as f64 / lookups);
        metrics.set(Metric::MeanLookup, self.total_lookup_s / lookups);
        metrics.set(Metric::Messages, self.messages as f64);
        metrics.set(Metric::UpkeepMessages, traffic.upkeep_messages as f64);
        metrics.set(Metric::BusiestNodeShare, traffic.busiest_node_lookups.map(|most| most as f64 / lookups));
    }

    pub fn into_busy_core_s(self) -> Vec<f64> {
        self.busy_core_s
    }
}

#[inline(always)]
fn ready_s(workflows: Option<&WorkflowTally>, task: TaskId, submit_s: f64) -> f64 {
    workflows.map_or(submit_s, |workflows| submit_s.max(workflows.released_s(task)))
}

/// The bound of an optimal schedule sums the same times in another order, and may round above it.
fn without_rounding_above(makespan_s: f64, bound_s: f64) -> f64 {
    if bound_s <= makespan_s * (1.0 + 1e-9) { bound_s.min(makespan_s) } else { bound_s }
}
