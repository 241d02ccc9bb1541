//! The recorded attempts that belong to the tasks as they now stand.

use std::collections::HashSet;

use formic_core::TaskId;
use formic_core::model::{Dependency, Instance, TaskSpec, WorkloadBuilder};
use formic_process::record::{Attempt, Record};
use itertools::Itertools;

use super::pairing;
use super::setup::Setup;

pub struct History<'a> {
    instance: &'a Instance,
    /// By task, earliest first.
    attempts: Vec<Vec<Attempt>>,
    /// By task, its id in the record, even if its attempts are out of date.
    recorded_ids: Vec<Option<String>>,
    /// The tasks whose only completions are out of date.
    pub outdated: usize,
}

impl<'a> History<'a> {
    pub fn of(setup: &'a Setup, record: &Record) -> Self {
        let mut attempts = pairing::attempts_by_task(&setup.instance, setup.numbered, &record.attempts);
        let recorded_ids = attempts.iter().map(|own| Some(own.first()?.task.clone())).collect();
        let outdated = drop_outdated(&mut attempts, setup, record);
        let attempts = attempts.into_iter().map(|own| own.into_iter().cloned().collect()).collect();
        Self { instance: &setup.instance, attempts, recorded_ids, outdated }
    }

    pub fn attempts(&self, task: TaskId) -> &[Attempt] {
        &self.attempts[task.index()]
    }

    fn is_completed(&self, task: TaskId) -> bool {
        self.attempts(task).iter().any(|attempt| attempt.completed)
    }

    /// The number of completed tasks.
    pub fn completed(&self) -> usize {
        self.instance.tasks().filter(|&task| self.is_completed(task)).count()
    }

    /// Where the record's clock stands.
    pub fn end_s(&self) -> f64 {
        self.attempts.iter().flatten().map(|attempt| attempt.finish_s).fold(0.0, f64::max)
    }

    /// The tasks of a table without ids, each under the id that it has in the record. A new row has its
    /// position or, if a row that moved has that, the lowest free number. So no row gets another's logs, nor
    /// overwrites what another wrote under `$FORMIC_TASK`.
    pub fn with_recorded_ids(&self) -> Instance {
        let position = |task| self.instance.workload().name(task).into_owned();
        let recorded = |task: TaskId| self.recorded_ids[task.index()].clone();
        let unmoved = |task| recorded(task).filter(|id| *id == position(task));
        let (mut ids, mut taken) = (vec![None; self.attempts.len()], HashSet::new());
        let choices: [&dyn Fn(TaskId) -> Option<String>; 3] =
            [&unmoved, &recorded, &|task| Some(position(task))];
        for choice in choices {
            for (task, id) in self.instance.tasks().zip(&mut ids).filter(|(_, id)| id.is_none()) {
                *id = choice(task).filter(|id| taken.insert(id.clone()));
            }
        }
        let mut free = (0_u64..).map(|number| number.to_string()).filter(|id| !taken.contains(id));
        let ids = ids.into_iter().map(|id| id.or_else(|| free.next()).expect("numbers do not run out"));
        self.subset(self.instance.tasks().zip(ids), 0.0)
    }

    /// The tasks that have yet to complete, with their times counted from [`end_s`](Self::end_s).
    pub fn remaining(&self) -> Instance {
        let tasks = self.instance.tasks().filter(|&task| !self.is_completed(task));
        self.subset(tasks.map(|task| (task, self.instance.workload().name(task).into_owned())), self.end_s())
    }

    /// These tasks under these ids, with their times counted from `end_s`.
    fn subset(&self, tasks: impl Iterator<Item = (TaskId, String)>, end_s: f64) -> Instance {
        let (mut builder, mut rows) = (WorkloadBuilder::default(), vec![None; self.attempts.len()]);
        for (id, name) in tasks {
            rows[id.index()] = Some(builder.len() as u32);
            let task = self.instance.workload().spec(id);
            let overdue_s = (end_s - task.submit_s).max(0.0);
            let spec = TaskSpec {
                id: Some(&name),
                submit_s: (task.submit_s - end_s).max(0.0),
                deadline_s: task.deadline_s.map(|deadline_s| (deadline_s - overdue_s).max(0.0)),
                ..task
            };
            builder.push(&spec).expect("the task was valid, and its times only shrank");
        }
        let mut workload = builder.finish().expect("the ids differ");
        if let Some(graph) = self.instance.workload().graph() {
            let kept = graph.edges().filter_map(|(parent, child)| {
                Some(Dependency { from: rows[parent.index()]?, to: rows[child.task.index()]?, data_mb: 0.0 })
            });
            workload = workload.with_dependencies(kept.collect(), &[0]).expect("a part has no cycle either");
        }
        Instance::new(self.instance.platform().clone(), workload).expect("the workload has no matrix")
    }
}

/// Drops the attempts of a workflow that are out of date: a parent has completed since, or has yet to, or another
/// command has since run under their id. Gives the number of tasks that have thereby not completed.
fn drop_outdated(attempts: &mut [Vec<&Attempt>], setup: &Setup, record: &Record) -> usize {
    let workload = setup.instance.workload();
    let Some(graph) = workload.graph() else { return 0 };
    // Lines are in order of time, which the record's clock is not once a task has been changed.
    let line = |attempt: &Attempt| record.attempts.element_offset(attempt).expect("it is of this record");
    let completion =
        |own: &[&Attempt]| own.iter().find(|attempt| attempt.completed).map(|&first| line(first));
    // A row's number says nothing of what its command writes.
    let named = record.attempts.iter().filter(|attempt| !setup.numbered && attempt.numbered != Some(true));
    let by_id = named.into_group_map_by(|attempt| attempt.task.as_str());
    let mut outdated = 0;
    for &task in graph.topological_order() {
        let command = workload.command(task).map(|command| command.text);
        let mut namesakes = by_id.get(&*workload.name(task)).into_iter().flatten();
        let replaced =
            namesakes.rfind(|other| Some(other.command.as_str()) != command).map(|&last| line(last));
        let parents = graph.parents(task).iter().map(|parent| completion(&attempts[parent.task.index()]));
        let since = parents.map(|line| line.unwrap_or(usize::MAX)).chain(replaced).max();
        let (own, had_completed) = (task.index(), completion(&attempts[task.index()]).is_some());
        attempts[own].retain(|attempt| Some(line(attempt)) > since);
        outdated += usize::from(had_completed && completion(&attempts[own]).is_none());
    }
    outdated
}
