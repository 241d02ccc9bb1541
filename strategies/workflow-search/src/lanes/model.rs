//! The round's problem in flat tables. Tasks are numbered in task order, and resources by *column*.

use formic_core::planning::Schedule;
use formic_core::prelude::*;

/// The steps that one entry of a table costs, and the most entries that are worth their memory.
const STEPS_PER_ENTRY: u64 = 12;
const MOST_ENTRIES: u64 = 1 << 24;

/// An edge, seen from one of its ends.
#[derive(Clone, Copy)]
pub struct Arc {
    pub task: u32,
    /// 1 if it has data and so pays latency, and otherwise 0.
    latencies: f32,
    data_mb: f64,
}

#[derive(Clone, Copy)]
pub struct Route {
    latency_s: f64,
    s_per_mb: f64,
}

impl Route {
    #[inline(always)]
    pub fn time(self, arc: &Arc) -> f64 {
        self.latency_s * f64::from(arc.latencies) + self.s_per_mb * arc.data_mb
    }
}

/// A task on a resource.
#[derive(Clone, Copy)]
pub struct Cell {
    /// Infinite unless the resource is a candidate.
    pub seconds: f64,
    /// Its earliest start, whatever the other tasks of the round do.
    pub release_s: f64,
}

/// Each task's edges in one direction.
pub struct Arcs {
    starts: Vec<u32>,
    arcs: Vec<Arc>,
}

impl Arcs {
    fn new<I: Iterator<Item = Edge>>(tasks: &[TaskId], edges: impl Fn(TaskId) -> I) -> Self {
        let (mut starts, mut arcs) = (vec![0], Vec::new());
        for &task in tasks {
            arcs.extend(edges(task).map(|Edge { task, data_mb, .. }| Arc {
                task: tasks.partition_point(|&other| other < task) as u32,
                latencies: (data_mb > 0.0).into(),
                data_mb,
            }));
            starts.push(arcs.len() as u32);
        }
        Self { starts, arcs }
    }

    #[inline(always)]
    pub fn of(&self, task: u32) -> &[Arc] {
        &self.arcs[self.starts[task as usize] as usize..self.starts[task as usize + 1] as usize]
    }
}

pub struct Model {
    pub tasks: Vec<TaskId>,
    pub resources: Candidates,
    pub parents: Arcs,
    pub children: Arcs,
    /// The column of each lane. Those of one resource are neighbours.
    pub columns: Vec<u32>,
    /// The run time of the task that a random second of work belongs to, on average and at best.
    pub typical_s: f64,
    cells: Vec<Cell>,
    routes: Vec<Route>,
    stretch: f64,
}

impl Model {
    /// `None` if it would take more than these `steps` to build. Times count from `now_s`.
    pub fn new(schedule: &Schedule, now_s: f64, steps: u64) -> Option<Self> {
        let (grid, mut tasks) = (schedule.grid(), schedule.tasks().to_vec());
        tasks.sort_unstable();
        let resources = Candidates::union(tasks.iter().map(|&task| schedule.candidates(task)));
        let entries = ((tasks.len() + resources.len()) * resources.len()) as u64;
        if entries > MOST_ENTRIES.min(steps / STEPS_PER_ENTRY) {
            return None;
        }
        let cell = |task, on| match schedule.candidates(task).has(on) {
            true => Cell {
                seconds: grid.run_time(task, on),
                release_s: schedule.release_time(task, on).max(schedule.free_time(task, on)) - now_s,
            },
            false => Cell { seconds: f64::INFINITY, release_s: 0.0 },
        };
        let route = |from, to| {
            // A transfer of no data would have no latency either.
            let latency_s = grid.edge_time(f64::MIN_POSITIVE.sqrt(), from, to);
            Route { latency_s, s_per_mb: (grid.edge_time(1e6, from, to) - latency_s) / 1e6 }
        };
        let cells =
            Vec::from_iter(tasks.iter().flat_map(|&task| resources.iter().map(move |&on| cell(task, on))));
        let routes =
            resources.iter().flat_map(|&to| resources.iter().map(move |&from| route(from, to))).collect();

        let (mut work_s, mut squares, mut core_s) = (f64::MIN_POSITIVE, 0.0, 0.0);
        for (&task, row) in tasks.iter().zip(cells.chunks(resources.len())) {
            let least_s = row.iter().map(|cell| cell.seconds).fold(f64::INFINITY, f64::min);
            work_s += least_s;
            squares += least_s * least_s;
            core_s += least_s * f64::from(grid.task(task).cores);
        }
        // Wide tasks get lanes of their mean width.
        let lanes = |on| (f64::from(grid.resource(on).cores) / (core_s / work_s).max(1.0)).round() as usize;
        let columns = (0..).zip(resources.iter());
        let columns =
            columns.flat_map(|(column, &on)| vec![column; lanes(on).clamp(1, tasks.len())]).collect();
        Some(Self {
            parents: Arcs::new(&tasks, |task| schedule.parents(task)),
            children: Arcs::new(&tasks, |task| schedule.children(task)),
            typical_s: squares / work_s,
            stretch: 1.0,
            tasks,
            resources,
            columns,
            cells,
            routes,
        })
    }

    /// The steps that it took to build.
    pub fn cost(&self) -> u64 {
        (self.cells.len() + self.routes.len()) as u64 * STEPS_PER_ENTRY
    }

    /// Lets data take `stretch` times as long as on an idle route.
    pub fn stretch_transfers(&mut self, stretch: f64) {
        let factor = stretch / std::mem::replace(&mut self.stretch, stretch);
        self.routes.iter_mut().for_each(|route| route.s_per_mb *= factor);
    }

    #[inline(always)]
    pub fn cell(&self, task: u32, column: u32) -> Cell {
        self.cells[task as usize * self.resources.len() + column as usize]
    }

    /// The routes between one column and each, which are taken to be the same both ways.
    #[inline(always)]
    pub fn routes(&self, column: u32) -> &[Route] {
        &self.routes[column as usize * self.resources.len()..][..self.resources.len()]
    }
}
