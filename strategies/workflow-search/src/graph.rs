//! The round's tasks and edges in flat tables. Tasks are numbered in task order.

use formic_core::planning::Schedule;
use formic_core::prelude::*;

pub struct Graph {
    pub tasks: Vec<TaskId>,
    pub parents: Arcs,
    pub children: Arcs,
}

impl Graph {
    pub fn new(schedule: &Schedule) -> Self {
        let mut tasks = schedule.tasks().to_vec();
        tasks.sort_unstable();
        let parents = Arcs::new(&tasks, |task| schedule.parents(task));
        Self { children: Arcs::new(&tasks, |task| schedule.children(task)), parents, tasks }
    }

    pub fn number(&self, task: TaskId) -> u32 {
        self.tasks.partition_point(|&other| other < task) as u32
    }
}

/// An edge, seen from one of its ends.
#[derive(Clone, Copy)]
pub struct Arc {
    pub task: u32,
    /// 1 if it has data and so pays latency, and otherwise 0.
    pub latencies: f32,
    pub data_mb: f64,
}

/// Each task's edges in one direction, from the least data to the most.
pub struct Arcs {
    starts: Vec<u32>,
    arcs: Vec<Arc>,
}

impl Arcs {
    fn new<I: Iterator<Item = Edge>>(tasks: &[TaskId], edges: impl Fn(TaskId) -> I) -> Self {
        let (mut starts, mut arcs) = (vec![0], Vec::new());
        for &task in tasks {
            let first = arcs.len();
            arcs.extend(edges(task).map(|Edge { task, data_mb, .. }| Arc {
                task: tasks.partition_point(|&other| other < task) as u32,
                latencies: (data_mb > 0.0).into(),
                data_mb,
            }));
            arcs[first..].sort_by_key(|arc| Score(arc.data_mb));
            starts.push(arcs.len() as u32);
        }
        Self { starts, arcs }
    }

    pub fn mean_mb(&self) -> f64 {
        self.arcs.iter().map(|arc| arc.data_mb).sum::<f64>() / self.arcs.len().max(1) as f64
    }

    #[inline(always)]
    pub fn of(&self, task: u32) -> &[Arc] {
        &self.arcs[self.starts[task as usize] as usize..self.starts[task as usize + 1] as usize]
    }
}
