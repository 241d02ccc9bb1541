//! One small experiment, held in memory.

use std::ops::Range;

use formic_core::Feature;
use formic_core::model::{
    Dependency, Instance, NetworkType, Platform, ResourceSpec, TaskSpec, WorkloadBuilder, ZoneSpec,
};
use formic_engine::{Options, Pipeline, Run, Simulation, catch_panic, simulate};

use crate::Subject;

/// A grid, its tasks and one pipeline: all that a run depends on.
#[derive(Clone, Debug)]
pub struct Case {
    /// The experiment's seed.
    pub seed: u64,
    /// The resources.
    pub resources: Vec<ResourceSpec>,
    /// The tasks.
    pub tasks: Vec<TaskSpec<'static>>,
    /// The dependencies, by position in `tasks`. If there are any, all tasks form one workflow.
    pub edges: Vec<Dependency>,
    /// How fast transfers go, if that is not left to the dispatcher.
    pub network: Option<NetworkType>,
    /// The zones that resources may name.
    pub zones: Vec<ZoneSpec>,
    /// The components and the scheduler's settings.
    pub pipeline: Pipeline,
}

impl Case {
    /// A case of your own. Kinds that `subject` leaves open get `fifo`, `central`, `round-robin` and
    /// `space-shared`.
    #[track_caller]
    pub fn new(
        subject: impl Into<Subject>,
        resources: impl IntoIterator<Item = ResourceSpec>,
        tasks: impl IntoIterator<Item = TaskSpec<'static>>,
    ) -> Self {
        Self {
            seed: 1,
            resources: resources.into_iter().collect(),
            tasks: tasks.into_iter().collect(),
            edges: Vec::new(),
            network: None,
            zones: Vec::new(),
            pipeline: subject.into().plain_pipeline(),
        }
    }

    /// The same case with these edges: the positions of a parent and its child in `tasks`, and the `data_mb`.
    #[must_use]
    pub fn with_edges(self, edges: impl IntoIterator<Item = (u32, u32, f64)>) -> Self {
        let edges = edges.into_iter().map(|(from, to, data_mb)| Dependency { from, to, data_mb });
        Self { edges: edges.collect(), ..self }
    }

    /// Its platform and workload, joined.
    ///
    /// # Panics
    /// If a field is out of range, an id is used twice, or the edges form a cycle.
    pub fn instance(&self) -> Instance {
        let mut workload = WorkloadBuilder::default();
        for task in &self.tasks {
            workload.push(task).expect("every task of a case must be valid");
        }
        let platform = Platform::new(self.resources.clone()).expect("resources need ids of their own");
        let mut workload = workload.finish().expect("tasks need ids of their own");
        if !self.edges.is_empty() {
            workload = workload
                .with_dependencies(self.edges.clone(), &[0])
                .unwrap_or_else(|cycle| panic!("{cycle}"));
        }
        let platform = platform.with_zones(self.zones.clone()).unwrap_or_else(|error| panic!("{error}"));
        Instance::new(platform.with_network(self.network), workload)
            .expect("a workload without a matrix fits any platform")
    }

    /// Runs it, for a test against values that were worked out by hand.
    ///
    /// # Panics
    /// If the run breaks, or fails its audit.
    #[track_caller]
    pub fn run(&self) -> Run {
        let instance = self.instance();
        let audited = self.simulate(&instance, Options::default()).and_then(|run| {
            formic_engine::audit(&instance, &run).map_err(|violation| violation.to_string())?;
            Ok(run)
        });
        match audited {
            Ok(run) => run,
            Err(cause) => panic!("{cause}"),
        }
    }

    /// Takes out these tasks with their edges.
    pub(crate) fn remove_tasks(&mut self, rows: Range<usize>) {
        let (first, count) = (rows.start as u32, self.tasks.drain(rows).len() as u32);
        self.edges
            .retain(|edge| [edge.from, edge.to].iter().all(|row| !(first..first + count).contains(row)));
        for row in self.edges.iter_mut().flat_map(|edge| [&mut edge.from, &mut edge.to]) {
            *row -= if *row > first { count } else { 0 };
        }
    }

    /// What `ask` finds out from the components once they are built.
    fn built<T: Default>(&self, ask: impl Fn(&Simulation) -> T) -> T {
        let instance = self.instance();
        let build =
            || Ok(ask(&Simulation::new(&instance, &self.pipeline, self.seed.into(), Options::default())));
        // A component that panics when it is built is reported by the first run.
        catch_panic(build).unwrap_or_default()
    }

    /// Whether it has a planner whose order the dispatcher cannot keep.
    pub(crate) fn lacks_order(&self) -> bool {
        self.built(|simulation| simulation.plans_ahead() && !simulation.features().has(Feature::Order))
    }

    /// Leaves only the order of tasks, and links that follow the dispatcher's own rule.
    pub(crate) fn remove_data_and_network(&mut self) {
        self.edges.iter_mut().for_each(|edge| edge.data_mb = 0.0);
        self.network = None;
        self.remove_zones();
    }

    /// Says whether there were any.
    pub(crate) fn remove_zones(&mut self) -> bool {
        self.resources.iter_mut().for_each(|spec| spec.zone = None);
        self.zones.drain(..).len() > 0
    }

    /// The same without what its dispatcher does not model.
    pub(crate) fn cut_down(mut self) -> Self {
        let features = self.built(|simulation| simulation.features());
        let lacks = |feature| !features.has(feature);
        if lacks(Feature::Network) {
            self.remove_data_and_network();
        }
        self.network.take_if(|network| *network == NetworkType::MaxMin && lacks(Feature::MaxMin));
        for task in &mut self.tasks {
            task.input_mb = if lacks(Feature::Input) { 0.0 } else { task.input_mb };
            task.cores = if lacks(Feature::MultiCore) { 1 } else { task.cores };
            task.disk_mb = if lacks(Feature::Disk) { 0.0 } else { task.disk_mb };
            if lacks(Feature::Nodes) {
                (task.memory_mb, task.gpus, task.nodes, task.exclusive) = (0.0, 0, None, false);
            }
        }
        for spec in self.resources.iter_mut().filter(|_| lacks(Feature::Nodes)) {
            (spec.sleep_after_s, spec.wake_s, spec.sleep_w) = (None, 0.0, 0.0);
        }
        for spec in self.resources.iter_mut().filter(|_| lacks(Feature::Outages)) {
            spec.outages.clear();
            (spec.mtbf_s, spec.mttr_s, spec.join_s, spec.leave_s) = (None, None, 0.0, None);
        }
        self
    }

    /// One run that keeps all there is to keep. A panic becomes an error.
    pub(crate) fn simulate(&self, instance: &Instance, options: Options) -> Result<Run, String> {
        let options = Options { keep_history: true, keep_placements: true, record_series: true, ..options };
        catch_panic(|| {
            simulate(instance, &self.pipeline, self.seed.into(), options).map_err(|error| error.to_string())
        })
    }
}
