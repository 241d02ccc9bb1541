//! A round's problem, apart from the round.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Candidates, Grid, Plan, ResourceId, Room, Round, TaskId};

/// Some of a round's tasks, and a *machine* for each resource that may take one. Machines are numbered from 0.
///
/// It is a copy, which later assignments do not change. Its times are in seconds from now.
#[derive(Debug)]
pub struct Batch<'a> {
    grid: &'a Grid,
    now_s: f64,
    tasks: &'a [TaskId],
    candidates: FxHashMap<TaskId, Candidates>,
    resources: Vec<ResourceId>,
    plans: Vec<Plan>,
    machines: FxHashMap<ResourceId, usize>,
}

impl<'a> Batch<'a> {
    /// The batch of these offered `tasks`.
    pub fn new<'r: 'a>(round: &Round<'r>, tasks: &'a [TaskId]) -> Self {
        let candidates: FxHashMap<_, _> = tasks.iter().map(|&task| (task, round.candidates(task))).collect();
        let (mut resources, mut machines) = (Vec::new(), FxHashMap::default());
        // Like tasks share one list, which is then read once.
        let mut seen = FxHashSet::default();
        let lists = tasks.iter().map(|task| &candidates[task]).filter(|list| seen.insert(list.id()));
        for &resource in lists.flat_map(|list| list.iter()) {
            machines.entry(resource).or_insert_with(|| {
                resources.push(resource);
                resources.len() - 1
            });
        }
        let plans = resources.iter().map(|&resource| round.plan(resource)).collect();
        Self { grid: round.grid(), now_s: round.now(), tasks, candidates, resources, plans, machines }
    }

    /// The advertised tasks and resources.
    #[inline]
    pub fn grid(&self) -> &'a Grid {
        self.grid
    }

    /// Its tasks, in the order in which they were given.
    #[inline]
    pub fn tasks(&self) -> &'a [TaskId] {
        self.tasks
    }

    /// The resources that may take `task`, which is one of its tasks.
    #[inline]
    pub fn candidates(&self, task: TaskId) -> &Candidates {
        &self.candidates[&task]
    }

    /// The resource of each machine.
    #[inline]
    pub fn machines(&self) -> &[ResourceId] {
        &self.resources
    }

    /// The machine of `resource`.
    ///
    /// # Panics
    /// If none of the tasks has it as a candidate.
    #[inline]
    pub fn machine_of(&self, resource: ResourceId) -> usize {
        *self.machines.get(&resource).expect("a mapping gave a task to none of its candidates")
    }

    /// What `machine` has to do before any of these tasks. Its times are those of the run.
    #[inline]
    pub fn plan(&self, machine: usize) -> &Plan {
        &self.plans[machine]
    }

    /// When `tasks` would end on `machine`, in the order in which it would start them.
    #[inline]
    pub fn replay(&self, machine: usize, tasks: &[TaskId]) -> impl Iterator<Item = f64> {
        let forecasts = self.plans[machine].clone().append_all(self.grid, tasks);
        forecasts.map(|(_, forecast)| forecast.finish_s - self.now_s)
    }

    /// When the last of `tasks` would end on `machine`. Earlier work counts only by delaying them.
    #[inline]
    pub fn end(&self, machine: usize, tasks: &[TaskId]) -> f64 {
        if tasks.is_empty() { 0.0 } else { self.replay(machine, tasks).fold(0.0, f64::max) }
    }

    /// About when the cores of `machine` come free: halfway from the first to the last.
    pub fn busy_time(&self, machine: usize) -> f64 {
        let plan = &self.plans[machine];
        plan.earliest(Room::ONE_CORE).midpoint(plan.end_time()) - self.now_s
    }

    /// Whether every machine ends at its [`busy_time`](Self::busy_time) plus the run times of its tasks, in
    /// any order. That takes resources of one core that need no time to wake, and tasks without transfers.
    pub fn is_additive(&self) -> bool {
        let is_serial = |(&resource, plan): (_, &Plan)| {
            self.grid.resource(resource).cores == 1
                && self.grid.energy(resource).wake_s == 0.0
                && plan.earliest(Room::ONE_CORE) == plan.end_time()
        };
        self.resources.iter().zip(&self.plans).all(is_serial)
            && self.tasks.iter().all(|&task| !self.grid.task(task).has_transfers())
    }
}
