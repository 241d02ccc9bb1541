//! The dependencies among the tasks of a workload.

use std::fmt;

use thiserror::Error;

use super::TaskId;

/// The most ids that the message about a cycle spells out.
const MAX_SPELT: usize = 20;

/// One dependency, as a reader declares it. Tasks are given by *row*: their position in order of addition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dependency {
    /// The row of the parent.
    pub from: u32,
    /// The row of the child.
    pub to: u32,
    /// What the parent sends to the child.
    pub data_mb: f64,
}

/// A dependency, seen from one of its ends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Edge {
    /// The task at the other end.
    pub task: TaskId,
    /// What the parent sends to the child.
    pub data_mb: f64,
}

/// Tasks that wait for each other.
#[derive(Clone, Debug, PartialEq, Error)]
pub struct Cycle {
    /// Their rows, the lowest first. Each is a parent of the next, and the last of the first.
    pub rows: Vec<usize>,
    /// Their ids, in the same order.
    pub ids: Vec<String>,
}

impl fmt::Display for Cycle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the dependencies form a cycle: ")?;
        self.ids.iter().take(MAX_SPELT).try_for_each(|id| write!(out, "`{id}` -> "))?;
        if self.ids.len() > MAX_SPELT {
            write!(out, "({} more) -> ", self.ids.len() - MAX_SPELT)?;
        }
        write!(out, "`{}`", self.ids[0])
    }
}

/// Every task's parents and children, hidden ones included. It has no cycle.
#[derive(Clone, Debug)]
pub struct Graph {
    parents: Adjacency,
    children: Adjacency,
    order: Vec<TaskId>,
}

/// One list of edges for each task, end to end.
#[derive(Clone, Debug)]
struct Adjacency {
    starts: Vec<u32>,
    edges: Vec<Edge>,
}

impl Adjacency {
    /// Each list keeps the order of `edges`, which come with their owners.
    fn new(tasks: usize, edges: impl DoubleEndedIterator<Item = (TaskId, Edge)> + Clone) -> Self {
        let mut starts = vec![0; tasks + 1];
        edges.clone().for_each(|(owner, _)| starts[owner.index()] += 1);
        (0..tasks).for_each(|index| starts[index + 1] += starts[index]);
        let mut lists = vec![Edge::default(); starts[tasks] as usize];
        for (owner, edge) in edges.rev() {
            starts[owner.index()] -= 1;
            lists[starts[owner.index()] as usize] = edge;
        }
        Self { starts, edges: lists }
    }

    #[inline]
    fn of(&self, task: TaskId) -> &[Edge] {
        &self.edges[self.starts[task.index()] as usize..self.starts[task.index() + 1] as usize]
    }

    fn tasks(&self) -> impl DoubleEndedIterator<Item = TaskId> + Clone + use<> {
        (0..self.starts.len() - 1).map(TaskId::new)
    }

    /// The same edges from their other ends, which puts each list in task order.
    fn reversed(&self) -> Self {
        let from =
            |task| self.of(task).iter().map(move |edge| (edge.task, Edge { task, data_mb: edge.data_mb }));
        Self::new(self.starts.len() - 1, self.tasks().flat_map(from))
    }

    /// Makes one edge of those that join the same tasks. They must be neighbours.
    fn merge_repeats(&mut self) {
        let mut kept = 0;
        for index in 0..self.starts.len() - 1 {
            let list = std::mem::replace(&mut self.starts[index], kept as u32)..self.starts[index + 1];
            for position in list {
                let edge = self.edges[position as usize];
                if kept > self.starts[index] as usize && self.edges[kept - 1].task == edge.task {
                    self.edges[kept - 1].data_mb += edge.data_mb;
                } else {
                    self.edges[kept] = edge;
                    kept += 1;
                }
            }
        }
        self.edges.truncate(kept);
        *self.starts.last_mut().expect("the last start is an end") = kept as u32;
    }
}

impl Graph {
    /// `ids` has the task of each row. A cycle is given as tasks, each a parent of the next.
    pub(super) fn new(ids: &[TaskId], dependencies: Vec<Dependency>) -> Result<Self, Vec<TaskId>> {
        let edge = |&Dependency { from, to, data_mb }| {
            (ids[to as usize], Edge { task: ids[from as usize], data_mb: data_mb + 0.0 })
        };
        let unsorted = Adjacency::new(ids.len(), dependencies.iter().map(edge));
        drop(dependencies);
        let mut children = unsorted.reversed();
        drop(unsorted);
        children.merge_repeats();
        let parents = children.reversed();

        let mut missing = Vec::from_iter(parents.tasks().map(|task| parents.of(task).len() as u32));
        let mut order = Vec::from_iter(parents.tasks().filter(|task| missing[task.index()] == 0));
        let mut next = 0;
        while let Some(&task) = order.get(next) {
            next += 1;
            for child in children.of(task) {
                missing[child.task.index()] -= 1;
                order.extend((missing[child.task.index()] == 0).then_some(child.task));
            }
        }
        match parents.tasks().find(|task| missing[task.index()] > 0) {
            Some(stuck) => Err(cycle_above(stuck, &parents, &missing)),
            None => Ok(Self { parents, children, order }),
        }
    }

    /// The tasks that `task` waits for, in task order.
    #[inline]
    pub fn parents(&self, task: TaskId) -> &[Edge] {
        self.parents.of(task)
    }

    /// The tasks that wait for `task`, in task order.
    #[inline]
    pub fn children(&self, task: TaskId) -> &[Edge] {
        self.children.of(task)
    }

    /// Every task, each after its parents.
    pub fn topological_order(&self) -> &[TaskId] {
        &self.order
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.parents.edges.len()
    }

    /// Every edge with its parent, parent by parent.
    pub fn edges(&self) -> impl Iterator<Item = (TaskId, Edge)> {
        self.children.tasks().flat_map(|task| self.children(task).iter().map(move |&edge| (task, edge)))
    }
}

/// Each task that still misses a parent has such a parent, so a walk up them comes back to itself.
fn cycle_above(mut task: TaskId, parents: &Adjacency, missing: &[u32]) -> Vec<TaskId> {
    let (mut path, mut is_on_path) = (Vec::new(), vec![false; missing.len()]);
    while !std::mem::replace(&mut is_on_path[task.index()], true) {
        path.push(task);
        let mut stuck = parents.of(task).iter().filter(|parent| missing[parent.task.index()] > 0);
        task = stuck.next().expect("it misses a parent").task;
    }
    let mut cycle = Vec::from_iter(path.into_iter().skip_while(|&passed| passed != task));
    cycle.reverse();
    cycle
}

#[cfg(test)]
mod tests {
    use super::super::{TaskSpec, Workload, WorkloadBuilder};
    use super::*;

    fn join(submits_s: &[f64], edges: &[(u32, u32, f64)]) -> Result<Workload, Cycle> {
        let mut builder = WorkloadBuilder::default();
        for &submit_s in submits_s {
            builder.push(&TaskSpec { submit_s, ..TaskSpec::default() }).unwrap();
        }
        let edges = edges.iter().map(|&(from, to, data_mb)| Dependency { from, to, data_mb });
        builder.finish().unwrap().with_dependencies(edges.collect(), &[0, 2])
    }

    #[test]
    fn edges_follow_their_tasks_into_task_order_and_repeats_add_up() {
        let workload = join(&[9.0, 5.0, 1.0], &[(1, 0, 1.0), (2, 0, 2.0), (1, 0, 4.0)]).unwrap();
        let (graph, [a, b, c]) = (workload.graph().unwrap(), [0, 1, 2].map(TaskId::new));
        assert_eq!(graph.parents(c), [Edge { task: a, data_mb: 2.0 }, Edge { task: b, data_mb: 5.0 }]);
        assert_eq!(graph.children(b), [Edge { task: c, data_mb: 5.0 }]);
        assert_eq!((graph.edge_count(), workload.task(c).data_mb), (2, 7.0));
        assert_eq!([a, b, c].map(|task| workload.workflow(task).unwrap().index()), [1, 0, 0]);
    }

    #[test]
    fn a_cycle_is_spelt_without_the_tasks_that_only_hang_from_it() {
        let cycle = join(&[0.0; 5], &[(3, 0, 0.0), (2, 3, 0.0), (3, 1, 0.0), (1, 2, 0.0), (4, 1, 0.0)]);
        assert_eq!(cycle.unwrap_err().to_string(), "the dependencies form a cycle: `1` -> `2` -> `3` -> `1`");
        assert_eq!(join(&[0.0; 3], &[(1, 1, 0.0)]).unwrap_err().rows, [1]);
    }
}
