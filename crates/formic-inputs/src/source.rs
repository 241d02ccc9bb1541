//! Loaded workloads and platforms, and the instances made of them.

use std::sync::{Arc, LazyLock};

use formic_core::Seed;
use formic_core::model::{Graph, Instance, Platform, ResourceSpec, Topology, Workload};
use formic_messages::{InputError, Result, counted};

use crate::dimensions::{SetAside, Stated, Unreadable};
use crate::fields::TaskField;
use crate::generate::{Factors, Generator, PlatformGenerator};
use crate::letter_case::{self, NameList};
use crate::slicing::{Excerpt, Replay, Slicing};
use crate::spec::NetworkSpec;
use crate::text::{InputFile, Provenance};

#[derive(Clone, Debug)]
pub(crate) enum Tasks {
    Fixed(Arc<Workload>),
    Drawn(Generator),
    Replayed(Replay),
}

impl Tasks {
    /// The tasks that are kept in memory, from which each replication takes its own.
    pub fn held_mut(&mut self) -> Option<&mut Arc<Workload>> {
        match self {
            Self::Fixed(workload) => Some(workload),
            Self::Drawn(_) => None,
            Self::Replayed(replay) => Some(replay.log_mut()),
        }
    }

    /// Whether a task has an estimate, or a deadline, of its own.
    fn state(&self, field: TaskField) -> bool {
        let workload = match self {
            Self::Drawn(generator) => return generator.columns().is_some_and(|columns| columns.has(field)),
            Self::Fixed(workload) => workload,
            Self::Replayed(replay) => replay.log(),
        };
        workload.tasks().any(|task| match field {
            TaskField::Estimate => workload.task(task).estimate_mi != workload.work_mi(task),
            _ => workload.task(task).deadline_s.is_some(),
        })
    }
}

/// What a generator or a reader makes of a workload.
#[derive(Clone, Debug)]
pub(crate) struct LoadedTasks {
    pub tasks: Tasks,
    pub slicing: Slicing,
    pub factors: Factors,
    /// The machines that the file itself describes.
    pub own_platform: Option<Arc<Platform>>,
    /// The place of the first task that states no work, as an error without a cause.
    pub without_work: Option<InputError>,
    /// Likewise for the first task that states no command.
    pub without_command: Option<InputError>,
    /// Its classes and keys.
    pub names: Vec<NameList>,
    /// Whether it is Batsim's, to which a SimGrid platform means something else.
    pub is_batsim: bool,
    /// What a log's jobs ask of nodes, until the platform is known.
    pub set_aside: Option<Arc<SetAside>>,
    pub unreadable: Unreadable,
    pub provenance: Provenance,
}

impl LoadedTasks {
    /// Tasks that all have work and a command.
    pub fn new(tasks: Tasks, names: Vec<NameList>) -> Self {
        Self {
            tasks,
            slicing: Slicing::default(),
            factors: Factors::default(),
            own_platform: None,
            without_work: None,
            without_command: None,
            names,
            is_batsim: false,
            set_aside: None,
            unreadable: Unreadable::default(),
            provenance: Provenance::default(),
        }
    }

    /// The tasks of a format that has work and no commands.
    pub fn simulated(workload: Workload, own_platform: Option<Vec<ResourceSpec>>) -> Self {
        let platform = |resources| Platform::new(resources).expect("positions differ").into();
        let classes = workload.class_names().map(str::to_owned).collect();
        let classes = NameList::written("class", classes, InputError::at(&["workload", "class"]));
        Self {
            own_platform: own_platform.map(platform),
            without_command: Some(InputError::at(&["workload", "type"])),
            ..Self::new(Tasks::Fixed(workload.into()), vec![classes])
        }
    }

    pub fn generated(generator: Generator) -> Self {
        let (workload, columns) = (["workload".to_owned()], generator.columns());
        let (without_work, without_command, names) = match columns {
            Some(columns) => {
                let lack = |field| (!columns.has(field)).then(|| InputError::at(&workload));
                (lack(TaskField::Work), lack(TaskField::Command), columns.names(&workload))
            }
            None => (None, Some(InputError::at(&["workload", "type"])), vec![NameList::default_class()]),
        };
        let tasks = generator.fixed().map_or(Tasks::Drawn(generator), Tasks::Fixed);
        Self { without_work, without_command, ..Self::new(tasks, names) }
    }

    pub fn with_factors(mut self, factors: Factors) -> Result<Self> {
        for (key, field) in factors.given() {
            let cause = format!("a task has no `work_mi`, which `{key}` needs");
            refuse(&self.without_work, &cause, &format!("give `work_mi`, or leave `{key}` out"))?;
            if self.tasks.state(field) {
                let replaced = if field == TaskField::Estimate { "estimates" } else { "deadlines" };
                self.provenance.notes.push(format!("`{key}` replaces the workload's own {replaced}"));
            }
        }
        Ok(Self { factors, ..self })
    }
}

/// A loaded workload. Clones share it.
#[derive(Clone, Debug)]
pub struct WorkloadSource(pub(crate) Arc<LoadedTasks>);

impl WorkloadSource {
    /// The number of tasks that it keeps in memory.
    pub fn held_tasks(&self) -> usize {
        match &self.0.tasks {
            Tasks::Fixed(workload) => workload.len(),
            Tasks::Drawn(Generator::Copies(_, workflow)) => workflow.len(),
            Tasks::Drawn(_) => 0,
            Tasks::Replayed(replay) => replay.log().len(),
        }
    }

    /// The number of edges that it keeps in memory.
    pub fn held_edges(&self) -> usize {
        self.held_graph().map_or(0, Graph::edge_count)
    }

    fn held_graph(&self) -> Option<&Graph> {
        match &self.0.tasks {
            Tasks::Fixed(workload) | Tasks::Drawn(Generator::Copies(_, workload)) => workload.graph(),
            _ => None,
        }
    }

    /// The workload on a platform that has `stated` these dimensions.
    fn on_platform(&self, stated: Stated) -> Result<Self> {
        self.0.set_aside.as_ref().map_or_else(|| Ok(self.clone()), |needs| needs.complete(&self.0, stated))
    }

    /// Whether every replication gets the same tasks, given the same platform.
    fn is_fixed(&self) -> bool {
        !self.0.factors.is_random()
            && match &self.0.tasks {
                Tasks::Fixed(_) => true,
                Tasks::Drawn(_) => false,
                Tasks::Replayed(replay) => !replay.is_resampled() && replay.window_count() == Some(1),
            }
    }

    fn replay(&self) -> Option<&Replay> {
        if let Tasks::Replayed(replay) = &self.0.tasks { Some(replay) } else { None }
    }

    /// The tasks of one replication.
    fn workload(&self, platform: &Arc<Platform>, seed: Seed) -> Arc<Workload> {
        let workload = match &self.0.tasks {
            Tasks::Fixed(workload) => workload.clone(),
            Tasks::Drawn(generator) => generator.draw(platform, seed).into(),
            Tasks::Replayed(replay) => replay.draw(seed).into(),
        };
        self.0.factors.apply(workload, platform, seed)
    }

    /// The machines that a matrix of run times describes.
    fn matrix_platform(&self) -> Option<&Platform> {
        let Tasks::Fixed(workload) = &self.0.tasks else { return None };
        workload.matrix().and(self.0.own_platform.as_deref())
    }
}

#[derive(Debug)]
pub(crate) enum Resources {
    Fixed(Arc<Platform>),
    Drawn(PlatformGenerator),
}

/// What the entries of `resources` make.
#[derive(Debug)]
pub(crate) struct LoadedResources {
    pub resources: Resources,
    /// Their classes, keys and zones.
    pub names: Vec<NameList>,
    pub stated: Stated,
    pub provenance: Provenance,
    /// Those of a SimGrid platform, if they were asked for.
    pub routes: Option<Arc<dyn Topology>>,
    /// With a SimGrid platform among them.
    pub other_readings: Option<OtherReadings>,
}

/// What a SimGrid platform is to some experiments.
#[derive(Debug)]
pub(crate) struct OtherReadings {
    /// To one with Batsim's workload.
    pub for_batsim: LazyPlatform,
    /// To one with a `network.type`.
    pub with_routes: LazyPlatform,
}

/// A platform that is loaded when it is first needed.
pub(crate) type LazyPlatform =
    LazyLock<Result<PlatformSource>, Box<dyn FnOnce() -> Result<PlatformSource> + Send>>;

/// A loaded platform. Clones share it.
#[derive(Clone, Debug)]
pub struct PlatformSource(pub(crate) Arc<LoadedResources>);

impl PlatformSource {
    /// The number of resources, which is the same in every replication.
    pub fn resource_count(&self) -> usize {
        match &self.0.resources {
            Resources::Fixed(platform) => platform.resources().len(),
            Resources::Drawn(generator) => generator.count,
        }
    }

    /// Whether every replication gets the same resources. Their faults are drawn later, by the engine.
    fn is_fixed(&self) -> bool {
        matches!(self.0.resources, Resources::Fixed(_))
    }

    /// The resources of one replication.
    fn platform(&self, seed: Seed) -> Arc<Platform> {
        match &self.0.resources {
            Resources::Fixed(platform) => platform.clone(),
            Resources::Drawn(generator) => generator.draw(seed).expect("ids were checked at load").into(),
        }
    }
}

/// A workload and a platform that suit each other. Clones share both.
#[derive(Clone, Debug)]
pub struct Inputs {
    workload: WorkloadSource,
    platform: PlatformSource,
    /// Whether the matrix's speeds replace those of declared resources.
    matrix_sets_mips: bool,
    network: NetworkSpec,
}

impl Inputs {
    /// Joins two sources. Without a platform, the workload's file must describe its own.
    pub fn new(workload: WorkloadSource, platform: Option<PlatformSource>) -> Result<Self> {
        Self::on_network(workload, platform, NetworkSpec::default())
    }

    /// Likewise, with every platform on this `network`.
    pub fn on_network(
        workload: WorkloadSource,
        platform: Option<PlatformSource>,
        network: NetworkSpec,
    ) -> Result<Self> {
        let workload =
            workload.on_platform(platform.as_ref().map(|given| given.0.stated).unwrap_or_default())?;
        let Some(platform) = platform else {
            let own = workload.0.own_platform.clone().ok_or_else(|| {
                InputError::new("`resources` is missing, and the workload does not say what it runs on")
                    .remedy("add, for example, `resources: {cores: 64}`")
                    .under("workload")
            })?;
            let platform = PlatformSource(Arc::new(LoadedResources {
                resources: Resources::Fixed(own),
                names: Vec::new(),
                stated: Stated::default(),
                provenance: Provenance::default(),
                routes: None,
                other_readings: None,
            }));
            return Ok(Self { workload, platform, matrix_sets_mips: false, network });
        };
        let platform = match &platform.0.other_readings {
            Some(readings) if workload.0.is_batsim => LazyLock::force(&readings.for_batsim).clone()?,
            Some(_) if network.kind.is_some() && network.has_zones() => {
                let cause =
                    "under `network.type` a SimGrid platform brings its own zones, and takes no others";
                return Err(InputError::new(cause).remedy("remove `zones`").within(&["network", "zones"]));
            }
            Some(readings) if network.kind.is_some() => LazyLock::force(&readings.with_routes).clone()?,
            _ => platform,
        };
        letter_case::check(platform.0.names.iter().chain(&workload.0.names))?;
        network.check_resources(&platform.0.names)?;
        let machines = workload.matrix_platform().map(|own| own.resources().len());
        if let Some(machines) = machines.filter(|&machines| machines != platform.resource_count()) {
            let (machines, resources) = (counted(machines, "machine"), platform.resource_count());
            let cause = format!("the matrix has {machines}, but `resources` makes {resources}");
            let remedy = "declare one resource for each machine, or leave `resources` out";
            return Err(InputError::new(cause).remedy(remedy).under("resources"));
        }
        let inputs = Self { workload, platform, matrix_sets_mips: machines.is_some(), network };
        if let Tasks::Drawn(Generator::Layered(layered)) = &inputs.workload.0.tasks {
            layered.check_links(|| inputs.platform(0.into()))?;
        }
        Ok(inputs)
    }

    /// The tasks and resources of one replication. Any number is valid: with windows, it replays the window
    /// `replication % window_count`.
    pub fn instance(&self, seed: Seed) -> Instance {
        let platform = self.platform(seed);
        let workload = self.workload.workload(&platform, seed);
        Instance::new(platform, workload).expect("the matrix was checked against the platform")
    }

    fn platform(&self, seed: Seed) -> Arc<Platform> {
        let mut platform = self.platform.platform(seed);
        if let Some(machines) = self.workload.matrix_platform().filter(|_| self.matrix_sets_mips) {
            let pairs = platform.resources().iter().zip(machines.resources());
            let resources =
                pairs.map(|(declared, machine)| ResourceSpec { mips: machine.mips, ..declared.clone() });
            platform = Platform::new(resources.collect()).expect("ids are unchanged").into();
        }
        // No resource then has a zone.
        if self.network.is_empty() {
            return platform;
        }
        let platform = self.network.apply(Arc::unwrap_or_clone(platform));
        Arc::new(match &self.platform.0.routes {
            Some(routes) => platform.with_routes(routes.clone()),
            None => platform,
        })
    }

    /// Where the tasks come from, unless they are generated.
    pub fn excerpt(&self) -> Option<Excerpt<'_>> {
        Some(self.workload.0.slicing.excerpt(self.workload.0.provenance.files.first()?))
    }

    /// The number of whole windows, which is at least 1, if the workload has a `window_s`.
    pub fn window_count(&self) -> Option<usize> {
        self.workload.replay()?.window_count()
    }

    /// Whether each replication deals the log's weeks afresh. Replications past the
    /// [last window](Self::window_count) are then new samples, and not repeats.
    pub fn is_resampled(&self) -> bool {
        self.workload.replay().is_some_and(Replay::is_resampled)
    }

    /// The number of tasks in the first replication.
    ///
    /// For windows of a resampled log that depends on the seed, so this counts the first window as recorded.
    pub fn task_count(&self) -> usize {
        match &self.workload.0.tasks {
            Tasks::Fixed(workload) => workload.len(),
            Tasks::Drawn(generator) => generator.task_count(),
            Tasks::Replayed(replay) => replay.task_count(),
        }
    }

    /// Whether every replication is sure to have [that many](Self::task_count) tasks.
    pub fn same_task_count(&self) -> bool {
        self.workload.replay().is_none_or(Replay::same_task_count)
    }

    /// Whether the tasks are those of workflows.
    pub fn has_workflows(&self) -> bool {
        self.workload.held_graph().is_some()
            || matches!(self.workload.0.tasks, Tasks::Drawn(Generator::Layered(_)))
    }

    /// Whether the experiment has a `network` that says anything.
    pub fn has_network(&self) -> bool {
        !self.network.is_empty()
    }

    /// The number of resources in every replication.
    pub fn resource_count(&self) -> usize {
        self.platform.resource_count()
    }

    /// Whether every replication gets the same instance.
    pub fn is_fixed(&self) -> bool {
        self.workload.is_fixed() && self.platform.is_fixed()
    }

    fn provenances(&self) -> impl Iterator<Item = &Provenance> {
        [&self.platform.0.provenance, &self.workload.0.provenance].into_iter()
    }

    /// What the user should know: what was cut, left out or not modelled, with counts.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        let mips = "the matrix gives the run times, so it also sets each resource's `mips`";
        let is_in_zone = |list: &NameList| list.field == "zone" && !list.names.is_empty();
        let has_idle_zones = self.network.has_zones() && !self.platform.0.names.iter().any(is_in_zone);
        (self.provenances().flat_map(|provenance| provenance.notes.iter().map(String::as_str)))
            .chain(self.matrix_sets_mips.then_some(mips))
            .chain(has_idle_zones.then_some("no resource has a `zone`, so `network.zones` have no effect"))
    }

    /// The files that were read.
    pub fn files(&self) -> impl Iterator<Item = &InputFile> {
        self.provenances().flat_map(|provenance| &provenance.files)
    }

    /// Refuses tasks that have a `command` but no `work_mi`, which a simulation needs.
    ///
    /// In an [`instance`](Self::instance), such a task has its estimate as its work, or else 1000 MI.
    pub fn require_work(&self) -> Result<()> {
        let remedy = "give `work_mi`, or run the commands for real with `formic exec`";
        refuse(&self.workload.0.without_work, "a task has no `work_mi`, which a simulation needs", remedy)
    }

    /// Refuses tasks that have no `command`, which a real run needs, and windows and resampling, since it
    /// has no replications.
    pub fn require_commands(&self) -> Result<()> {
        let remedy = "give every task a `command`, or simulate with `formic run`";
        refuse(&self.workload.0.without_command, "a task has no `command` to run", remedy)?;
        let key = if self.window_count().is_some() { "window_s" } else { "resample" };
        let cause = format!("`{key}` makes replications, but `exec` runs each command once");
        let place = self.workload.replay().map(|_| InputError::at(&["workload", key]));
        refuse(&place, &cause, "leave it out; `from_s` and `to_s` choose a part of the table")
    }
}

fn refuse(place: &Option<InputError>, cause: &str, remedy: &str) -> Result<()> {
    place.clone().map_or(Ok(()), |place| Err(place.because(cause).remedy(remedy)))
}
