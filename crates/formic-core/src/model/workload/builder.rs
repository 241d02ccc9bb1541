//! Putting a workload together.

use super::{AS_ESTIMATED, OnNodes, RunTimeMatrix, Workload};
use crate::model::names::Names;
use crate::model::rules::MAX_TASKS;
use crate::model::task_names::TaskNames;
use crate::model::{
    ClassId, Column, DEFAULT_CLASS, DuplicateId, FieldError, JobEnd, KeyId, TaskSpec, UserId,
};

/// Collects tasks, in any order, into a [`Workload`].
#[derive(Clone, Debug)]
pub struct WorkloadBuilder {
    pub(super) workload: Workload,
    last_submit_s: f64,
    in_order: bool,
}

impl Default for WorkloadBuilder {
    fn default() -> Self {
        let mut classes = Names::default();
        let default_class = ClassId::new(classes.intern(DEFAULT_CLASS));
        let workload = Workload {
            len: 0,
            submit_s: Column::new(0.0),
            estimate_mi: Column::new(0.0),
            work_mi: Column::new(AS_ESTIMATED),
            cores: Column::new(1),
            on_nodes: Column::default(),
            resource: Column::new(None),
            resources: Names::default(),
            input_mb: Column::new(0.0),
            data_mb: Column::new(0.0),
            graph: None,
            workflow_rows: Vec::new(),
            disk_mb: Column::new(0.0),
            priority: Column::new(0),
            deadline_s: Column::new(f64::INFINITY),
            user: Column::new(None),
            class: Column::new(default_class),
            key: Column::new(None),
            command: Column::new(None),
            timeout_s: Column::new(f64::INFINITY),
            job_end: Column::new(JobEnd::Success),
            recorded_wait_s: Column::new(f64::INFINITY),
            rows: Vec::new(),
            names: TaskNames::default(),
            commands: Names::default(),
            users: Names::default(),
            classes,
            keys: Names::default(),
            matrix: None,
            true_matrix: None,
        };
        Self { workload, last_submit_s: 0.0, in_order: true }
    }
}

impl WorkloadBuilder {
    /// A builder that expects about so many tasks, which saves copying the fields that most tasks have.
    pub fn with_capacity(count: usize) -> Self {
        let mut builder = Self::default();
        let Workload { submit_s, estimate_mi, input_mb, .. } = &mut builder.workload;
        [submit_s, estimate_mi, input_mb].into_iter().for_each(|column| column.reserve(count.min(MAX_TASKS)));
        builder
    }

    /// The number of tasks so far.
    pub fn len(&self) -> usize {
        self.workload.len
    }

    /// Whether there are no tasks yet.
    pub fn is_empty(&self) -> bool {
        self.workload.len == 0
    }

    /// Checks a task and adds it.
    #[inline(always)]
    pub fn push(&mut self, task: &TaskSpec) -> Result<(), FieldError> {
        task.check()?;
        let row = self.workload.len;
        if row == MAX_TASKS {
            return Err(FieldError::new("workload", format!("may have at most {MAX_TASKS} tasks")));
        } else if !task.is_plain() {
            self.push_the_rest(*task)?;
        }
        let tasks = &mut self.workload;
        self.in_order &= self.last_submit_s <= task.submit_s;
        self.last_submit_s = task.submit_s;
        tasks.len += 1;
        tasks.names.push(task.id);
        // Adding zero turns -0 into 0, whose bits sort first.
        tasks.submit_s.set(row, task.submit_s + 0.0);
        tasks.estimate_mi.set(row, task.estimate_mi.unwrap_or(task.work_mi) + 0.0);
        if task.estimate_mi.is_some_and(|estimate_mi| estimate_mi != task.work_mi) {
            tasks.work_mi.set(row, task.work_mi + 0.0);
        }
        tasks.input_mb.set(row, task.input_mb);
        Ok(())
    }

    /// Checks and stores the fields that most tasks leave alone. It takes a copy, so that other tasks can stay in
    /// registers.
    #[inline(never)]
    fn push_the_rest(&mut self, task: TaskSpec) -> Result<(), FieldError> {
        task.check_the_rest()?;
        let (TaskSpec { memory_mb, gpus, nodes, exclusive, .. }, tasks) = (task, &mut self.workload);
        let row = tasks.len;
        tasks.cores.set(row, task.cores);
        tasks.on_nodes.set(row, OnNodes { memory_mb, gpus, nodes, exclusive });
        tasks.disk_mb.set(row, task.disk_mb);
        tasks.priority.set(row, task.priority);
        tasks.job_end.set(row, task.job_end);
        if let Some(deadline_s) = task.deadline_s {
            tasks.deadline_s.set(row, deadline_s);
        }
        if let Some(wait_s) = task.recorded_wait_s {
            tasks.recorded_wait_s.set(row, wait_s);
        }
        if let Some(user) = task.user {
            tasks.user.set(row, Some(UserId::new(tasks.users.intern(user))));
        }
        if let Some(class) = task.class {
            tasks.class.set(row, ClassId::new(tasks.classes.intern(class)));
        }
        if let Some(key) = task.key {
            tasks.key.set(row, Some(KeyId::new(tasks.keys.intern(key))));
        }
        if let Some(resource) = task.resource {
            tasks.resource.set(row, Some(tasks.resources.intern(resource) as u32));
        }
        if let Some(command) = task.command {
            tasks.command.set(row, Some(tasks.commands.intern(command) as u32));
            tasks.timeout_s.set(row, task.timeout_s.unwrap_or(f64::INFINITY));
        }
        Ok(())
    }

    /// Puts the tasks in task order.
    pub fn finish(mut self) -> Result<Workload, DuplicateId> {
        self.workload.names.check_unique()?;
        if !self.in_order {
            self.workload.sort();
        }
        Ok(self.workload)
    }

    /// Like [`finish`](Self::finish), with the run time of every task on every machine.
    ///
    /// # Panics
    /// If the tasks were not added in task order, or the matrix lacks one row for each.
    pub fn finish_with_matrix(mut self, matrix: RunTimeMatrix) -> Result<Workload, DuplicateId> {
        assert!(self.in_order, "a matrix needs its tasks in task order");
        assert_eq!(matrix.seconds.len(), self.len() * matrix.machines, "a matrix needs a row for each task");
        self.workload.matrix = Some(matrix);
        self.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TaskId;

    #[test]
    fn tasks_sort_by_submit_time_and_then_row_with_all_their_fields() {
        let mut builder = WorkloadBuilder::default();
        for (submit_s, work_mi, estimate_mi) in [(5.0, 1.0, None), (2.0, 2.0, Some(9.0)), (2.0, 3.0, None)] {
            builder.push(&TaskSpec { submit_s, work_mi, estimate_mi, ..TaskSpec::default() }).unwrap();
        }
        let workload = builder.finish().unwrap();
        let rows: Vec<_> = (0..3)
            .map(TaskId::new)
            .map(|id| (workload.name(id).into_owned(), workload.work_mi(id), workload.task(id).estimate_mi))
            .collect();
        assert_eq!(rows, [("1".into(), 2.0, 9.0), ("2".into(), 3.0, 3.0), ("0".into(), 1.0, 1.0)]);
    }

    #[test]
    fn nan_and_negative_values_are_refused_by_field() {
        let mut builder = WorkloadBuilder::default();
        let error = builder.push(&TaskSpec { work_mi: f64::NAN, ..TaskSpec::default() }).unwrap_err();
        assert_eq!(error.to_string(), "`work_mi` must be a number from 0 to 1e15, but is NaN");
        let error = builder.push(&TaskSpec { input_mb: -1.0, ..TaskSpec::default() }).unwrap_err();
        assert_eq!(error.field, "input_mb");
        assert!(builder.is_empty());
    }
}
