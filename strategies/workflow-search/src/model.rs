//! The round's run times and routes in flat tables. Resources are numbered by *column*.

use formic_core::planning::Schedule;
use formic_core::prelude::*;

use crate::graph::{Arc, Graph};

/// The steps that one entry of a table costs, and the most entries that are worth their memory.
const STEPS_PER_ENTRY: u64 = 12;
const MOST_ENTRIES: u64 = 1 << 24;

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

#[derive(Clone)]
pub struct Model<'g> {
    pub graph: &'g Graph,
    pub resources: Candidates,
    /// The column of each lane. Those of one resource are neighbours.
    pub columns: Vec<u32>,
    /// The run time of the task that a random second of work belongs to, on average and at best.
    pub typical_s: f64,
    cells: Vec<Cell>,
    routes: Vec<Route>,
}

impl<'g> Model<'g> {
    /// `None` if it would take more than these `steps` to build. Times count from `now_s`.
    pub fn new(graph: &'g Graph, schedule: &Schedule, now_s: f64, steps: u64) -> Option<Self> {
        let (grid, tasks) = (schedule.grid(), &graph.tasks);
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
            let link = if from == to { Link::UNLIMITED } else { grid.route(from, to) };
            Route { latency_s: link.latency_s, s_per_mb: link.sending_time(1.0) }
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
        Some(Self { graph, typical_s: squares / work_s, resources, columns, cells, routes })
    }

    /// The steps that it took to build.
    pub fn cost(&self) -> u64 {
        (self.cells.len() + self.routes.len()) as u64 * STEPS_PER_ENTRY
    }

    /// The same if data took `stretch` times as long as on an idle route.
    pub fn stretched(&self, stretch: f64) -> Self {
        let mut model = self.clone();
        model.routes.iter_mut().for_each(|route| route.s_per_mb *= stretch);
        model
    }

    #[inline(always)]
    pub fn cell(&self, task: u32, column: u32) -> Cell {
        self.cells[task as usize * self.resources.len() + column as usize]
    }

    /// The routes to one column from each. Lanes take them to be the same both ways.
    #[inline(always)]
    pub fn routes(&self, column: u32) -> &[Route] {
        &self.routes[column as usize * self.resources.len()..][..self.resources.len()]
    }
}
