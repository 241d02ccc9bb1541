//! The store of all tasks of a run, hidden fields included.

mod builder;

use std::borrow::Cow;
use std::sync::Arc;

pub use self::builder::WorkloadBuilder;

use super::names::Names;
use super::rules::{AMOUNT, MAX_EDGES};
use super::task_names::TaskNames;
use super::{
    ClassId, Column, Cycle, Dependency, Graph, JobEnd, KeyId, Task, TaskId, TaskSpec, UserId, WorkflowId,
};

/// What a task runs for real.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Command<'a> {
    /// The shell command.
    pub text: &'a str,
    /// How long one attempt may take.
    pub timeout_s: Option<f64>,
}

/// The seconds that each task takes on each machine, which replace work divided by speed.
#[derive(Clone, Debug, PartialEq)]
pub struct RunTimeMatrix {
    /// The number of columns.
    pub machines: usize,
    /// The times, task by task.
    pub seconds: Vec<f64>,
}

impl RunTimeMatrix {
    #[inline]
    pub(super) fn row(&self, task: TaskId) -> &[f64] {
        &self.seconds[task.index() * self.machines..][..self.machines]
    }
}

/// Tasks in task order, stored field by field.
#[derive(Clone, Debug)]
pub struct Workload {
    len: usize,
    submit_s: Column<f64>,
    estimate_mi: Column<f64>,
    /// Only where it differs from the estimate; otherwise [`AS_ESTIMATED`].
    work_mi: Column<f64>,
    cores: Column<u32>,
    on_nodes: Column<OnNodes>,
    input_mb: Column<f64>,
    data_mb: Column<f64>,
    graph: Option<Arc<Graph>>,
    /// The first row of each workflow.
    workflow_rows: Vec<usize>,
    disk_mb: Column<f64>,
    priority: Column<i64>,
    deadline_s: Column<f64>,
    user: Column<Option<UserId>>,
    class: Column<ClassId>,
    key: Column<Option<KeyId>>,
    /// A position in `resources`.
    pub(super) resource: Column<Option<u32>>,
    command: Column<Option<u32>>,
    timeout_s: Column<f64>,
    job_end: Column<JobEnd>,
    recorded_wait_s: Column<f64>,
    /// The row that each task came from; empty if the rows were in order.
    rows: Vec<u32>,
    names: TaskNames,
    commands: Names,
    pub(super) users: Names,
    pub(super) classes: Names,
    pub(super) keys: Names,
    pub(super) resources: Names,
    /// What strategies see of the run times.
    pub(super) matrix: Option<RunTimeMatrix>,
    /// Only where it differs from that.
    true_matrix: Option<RunTimeMatrix>,
}

/// What a task asks of nodes, beside cores.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OnNodes {
    /// Its memory, over all its nodes.
    pub memory_mb: f64,
    /// Likewise its GPUs.
    pub gpus: u32,
    /// The number of nodes that it must have.
    pub nodes: Option<u32>,
    /// Whether it holds its nodes whole.
    pub exclusive: bool,
}

const AS_ESTIMATED: f64 = -1.0;

impl Workload {
    /// The number of tasks.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no tasks.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Every task, in task order.
    pub fn tasks(&self) -> impl DoubleEndedIterator<Item = TaskId> + ExactSizeIterator + Clone + use<> {
        (0..self.len).map(TaskId::new)
    }

    /// The classes that its tasks need, each once.
    pub fn class_names(&self) -> impl Iterator<Item = &str> {
        // The default class is the first, whether or not a task has it.
        let has_default = self.tasks().any(|task| self.task(task).class.index() == 0);
        self.classes.iter().skip(usize::from(!has_default))
    }

    /// The keys that its tasks need, each once.
    pub fn key_names(&self) -> impl Iterator<Item = &str> {
        self.keys.iter()
    }

    /// The resources that its tasks name, each once.
    pub fn resource_names(&self) -> impl Iterator<Item = &str> {
        self.resources.iter()
    }

    /// The advertised fields of a task, but for its `resource`, which only a [`Grid`](super::Grid) can give.
    #[inline(always)]
    pub fn task(&self, task: TaskId) -> Task {
        let index = task.index();
        let OnNodes { memory_mb, gpus, nodes, exclusive } = self.on_nodes.get(index);
        Task {
            memory_mb,
            gpus,
            nodes,
            exclusive,
            resource: None,
            submit_s: self.submit_s.get(index),
            estimate_mi: self.estimate_mi.get(index),
            cores: self.cores.get(index),
            input_mb: self.input_mb.get(index),
            data_mb: self.data_mb.get(index),
            disk_mb: self.disk_mb.get(index),
            priority: self.priority.get(index),
            deadline_s: finite(self.deadline_s.get(index)),
            user: self.user.get(index),
            class: self.class.get(index),
            key: self.key.get(index),
        }
    }

    /// Makes these tasks workflows, of which each begins at one of `first_rows`. Dependencies that join the same
    /// two tasks become one edge with all their data.
    ///
    /// # Panics
    /// If a row, a size or the number of dependencies is out of range, or `first_rows` do not rise from 0.
    pub fn with_dependencies(
        mut self,
        dependencies: Vec<Dependency>,
        first_rows: &[usize],
    ) -> Result<Self, Cycle> {
        assert!(dependencies.len() <= MAX_EDGES, "too many dependencies");
        assert!(dependencies.iter().all(|edge| AMOUNT.contains(edge.data_mb)), "a size is out of range");
        assert!(first_rows.first() == Some(&0) && first_rows.is_sorted(), "bad first rows");
        let mut ids = Vec::from_iter(self.tasks());
        self.tasks().for_each(|task| ids[self.row(task)] = task);
        let graph = Graph::new(&ids, dependencies).map_err(|tasks| {
            let mut rows = Vec::from_iter(tasks.into_iter().map(|task| self.row(task)));
            let lowest = (0..rows.len()).min_by_key(|&position| rows[position]);
            rows.rotate_left(lowest.unwrap_or(0));
            Cycle { ids: rows.iter().map(|&row| self.names.get(row).into_owned()).collect(), rows }
        })?;
        for task in self.tasks() {
            self.data_mb
                .set(task.index(), graph.parents(task).iter().fold(0.0, |sum, edge| sum + edge.data_mb));
        }
        Ok(Self { graph: Some(graph.into()), workflow_rows: first_rows.to_vec(), ..self })
    }

    /// The dependencies, if its tasks are those of workflows.
    #[inline]
    pub fn graph(&self) -> Option<&Graph> {
        self.graph.as_deref()
    }

    /// The workflow of a task, if it has one.
    pub fn workflow(&self, task: TaskId) -> Option<WorkflowId> {
        let row = self.row(task);
        self.workflow_rows.partition_point(|&first| first <= row).checked_sub(1).map(WorkflowId::new)
    }

    /// The number of workflows; 0 if the tasks are independent.
    pub fn workflow_count(&self) -> usize {
        self.workflow_rows.len()
    }

    /// Whether any edge carries data.
    #[inline]
    pub fn has_data_on_edges(&self) -> bool {
        !self.data_mb.is_untouched()
    }

    /// The true work of a task, for each of its cores.
    #[inline]
    pub fn work_mi(&self, task: TaskId) -> f64 {
        let work_mi = self.work_mi.get(task.index());
        if work_mi == AS_ESTIMATED { self.estimate_mi.get(task.index()) } else { work_mi }
    }

    /// Replaces the true work of a task, as when it has been measured.
    pub fn set_work_mi(&mut self, task: TaskId, work_mi: f64) {
        self.work_mi.set(task.index(), work_mi);
    }

    /// Replaces the deadline of a task.
    pub fn set_deadline_s(&mut self, task: TaskId, deadline_s: Option<f64>) {
        self.deadline_s.set(task.index(), deadline_s.unwrap_or(f64::INFINITY));
    }

    /// Replaces what the tasks ask of nodes, by task order, and gives what they asked before.
    pub fn replace_on_nodes(&mut self, on_nodes: Column<OnNodes>) -> Column<OnNodes> {
        std::mem::replace(&mut self.on_nodes, on_nodes)
    }

    /// Makes each task's estimate its factor times its true work, and likewise its row of a matrix.
    ///
    /// # Panics
    /// Unless there is one factor for each task, and none is negative.
    pub fn estimate_by(&mut self, factors: &[f64]) {
        assert!(factors.len() == self.len && factors.iter().all(|&factor| factor >= 0.0), "bad factors");
        for (task, factor) in self.tasks().zip(factors) {
            let work_mi = self.work_mi(task);
            let estimate_mi = (work_mi * factor).min(AMOUNT.high);
            self.estimate_mi.set(task.index(), estimate_mi);
            self.work_mi.set(task.index(), if estimate_mi == work_mi { AS_ESTIMATED } else { work_mi });
        }
        if let Some(truth) = self.true_matrix.take().or(self.matrix.take()) {
            let mut seen = truth.clone();
            for (row, factor) in seen.seconds.chunks_exact_mut(seen.machines).zip(factors) {
                row.iter_mut().for_each(|seconds| *seconds *= factor);
            }
            (self.matrix, self.true_matrix) = (Some(seen), Some(truth));
        }
    }

    /// Every field of a task but its id, which is its [`name`](Self::name).
    #[inline]
    pub fn spec(&self, id: TaskId) -> TaskSpec<'_> {
        let (task, command) = (self.task(id), self.command(id));
        TaskSpec {
            id: None,
            submit_s: task.submit_s,
            work_mi: self.work_mi(id),
            estimate_mi: Some(task.estimate_mi),
            cores: task.cores,
            memory_mb: task.memory_mb,
            gpus: task.gpus,
            nodes: task.nodes,
            exclusive: task.exclusive,
            resource: self.resource.get(id.index()).map(|name| self.resources.get(name as usize)),
            input_mb: task.input_mb,
            disk_mb: task.disk_mb,
            priority: task.priority,
            deadline_s: task.deadline_s,
            user: task.user.map(|user| self.users.get(user.index())),
            class: Some(self.classes.get(task.class.index())),
            key: task.key.map(|key| self.keys.get(key.index())),
            command: command.map(|command| command.text),
            timeout_s: command.and_then(|command| command.timeout_s),
            job_end: self.job_end(id),
            recorded_wait_s: self.recorded_wait_s(id),
        }
    }

    /// A workload of some of these tasks, each under its name and with the submit time that comes with it.
    ///
    /// # Panics
    /// If a task comes twice, a time is out of range, or the workload has a matrix or dependencies.
    pub fn select(&self, tasks: impl Iterator<Item = (TaskId, f64)>) -> Workload {
        assert!(self.matrix.is_none() && self.graph.is_none(), "a matrix or a workflow is not divided");
        let mut builder = WorkloadBuilder::default();
        for (task, submit_s) in tasks {
            let name = self.name(task);
            builder.push(&TaskSpec { id: Some(&name), submit_s, ..self.spec(task) }).expect("a valid time");
        }
        builder.workload.names.any_given = self.has_ids();
        builder.finish().expect("the tasks differ")
    }

    /// A task's position, from 0, in the order in which the tasks were added.
    pub fn row(&self, task: TaskId) -> usize {
        self.rows.get(task.index()).map_or(task.index(), |&row| row as usize)
    }

    /// The user's id for a task.
    pub fn name(&self, task: TaskId) -> Cow<'_, str> {
        self.names.get(self.row(task))
    }

    /// Whether the user gave ids. Otherwise each task is named after its row.
    pub fn has_ids(&self) -> bool {
        self.names.any_given
    }

    /// What a task runs for real, if it says.
    pub fn command(&self, task: TaskId) -> Option<Command<'_>> {
        let text = self.commands.get(self.command.get(task.index())? as usize);
        Some(Command { text, timeout_s: finite(self.timeout_s.get(task.index())) })
    }

    /// How a task's job ends according to its log.
    pub fn job_end(&self, task: TaskId) -> JobEnd {
        self.job_end.get(task.index())
    }

    /// How long a task's job waited on the real machine, if its log says.
    pub fn recorded_wait_s(&self, task: TaskId) -> Option<f64> {
        finite(self.recorded_wait_s.get(task.index()))
    }

    /// Whether any task has a deadline, or has had one.
    pub fn has_deadlines(&self) -> bool {
        !self.deadline_s.is_untouched()
    }

    /// Whether any task has a [recorded wait](Self::recorded_wait_s).
    pub fn has_recorded_waits(&self) -> bool {
        !self.recorded_wait_s.is_untouched()
    }

    /// The table of true run times, if the workload has one.
    #[inline]
    pub fn matrix(&self) -> Option<&RunTimeMatrix> {
        self.matrix.as_ref().map(|seen| self.true_matrix.as_ref().unwrap_or(seen))
    }

    /// How many tasks have input to transfer.
    pub fn tasks_with_input(&self) -> usize {
        self.input_mb.stored().iter().filter(|&&input_mb| input_mb > 0.0).count()
    }

    /// Whether every task is known to ask for the same: one core of the default class, and no disk.
    #[inline]
    pub fn has_plain_demands(&self) -> bool {
        self.class.is_untouched()
            && self.key.is_untouched()
            && self.resource.is_untouched()
            && self.all_hold_one_core()
    }

    /// Whether every task is known to hold one core, and nothing else.
    #[inline]
    pub(super) fn all_hold_one_core(&self) -> bool {
        self.cores.is_untouched() && self.disk_mb.is_untouched() && self.all_take_cores_anywhere()
    }

    /// Whether no task asks for memory, GPUs, a number of nodes, or whole nodes.
    #[inline]
    pub fn all_take_cores_anywhere(&self) -> bool {
        self.on_nodes.is_untouched()
    }

    fn sort(&mut self) {
        let mut rows: Vec<u32> = (0..self.len as u32).collect();
        // The bits of a float that is not negative sort as it does.
        rows.sort_by_cached_key(|&row| self.submit_s.get(row as usize).to_bits());
        for column in [
            &mut self.submit_s,
            &mut self.estimate_mi,
            &mut self.work_mi,
            &mut self.input_mb,
            &mut self.disk_mb,
            &mut self.deadline_s,
            &mut self.timeout_s,
            &mut self.recorded_wait_s,
        ] {
            column.reorder(&rows);
        }
        self.cores.reorder(&rows);
        self.on_nodes.reorder(&rows);
        self.resource.reorder(&rows);
        self.priority.reorder(&rows);
        self.user.reorder(&rows);
        self.class.reorder(&rows);
        self.key.reorder(&rows);
        self.command.reorder(&rows);
        self.job_end.reorder(&rows);
        self.rows = rows;
    }
}

#[inline]
fn finite(value: f64) -> Option<f64> {
    (value < f64::INFINITY).then_some(value)
}
