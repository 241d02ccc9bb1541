//! A workload and a platform together, and the instances made of them.

use std::sync::{Arc, LazyLock};

use formic_core::Seed;
use formic_core::model::{Instance, Platform, ResourceSpec};
use formic_messages::{InputError, Result, counted};

use crate::dimensions::Stated;
use crate::generate::Generator;
use crate::letter_case::{self, NameList};
use crate::slicing::{Excerpt, Replay};
use crate::source::{LoadedResources, LoadedTasks, PlatformSource, Resources, Tasks, WorkloadSource, refuse};
use crate::spec::NetworkSpec;
use crate::text::{InputFile, Provenance};

/// A workload and a platform that suit each other. Clones share both.
#[derive(Clone, Debug)]
pub struct Inputs {
    workload: Arc<LoadedTasks>,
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
            let own = workload.own_platform.clone().ok_or_else(|| {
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
            Some(readings) if workload.is_batsim => LazyLock::force(&readings.for_batsim).clone()?,
            Some(_) if network.kind.is_some() && network.has_zones() => {
                let cause =
                    "under `network.type` a SimGrid platform brings its own zones, and takes no others";
                return Err(InputError::new(cause).remedy("remove `zones`").within(&["network", "zones"]));
            }
            Some(readings) if network.kind.is_some() => LazyLock::force(&readings.with_routes).clone()?,
            _ => platform,
        };
        letter_case::check(platform.0.names.iter().chain(&workload.names))?;
        network.check_resources(&platform.0.names)?;
        let machines = workload.matrix_platform().map(|own| own.resources().len());
        if let Some(machines) = machines.filter(|&machines| machines != platform.resource_count()) {
            let (machines, resources) = (counted(machines, "machine"), platform.resource_count());
            let cause = format!("the matrix has {machines}, but `resources` makes {resources}");
            let remedy = "declare one resource for each machine, or leave `resources` out";
            return Err(InputError::new(cause).remedy(remedy).under("resources"));
        }
        let inputs = Self { workload, platform, matrix_sets_mips: machines.is_some(), network };
        if let Tasks::Drawn(Generator::Layered(layered)) = &inputs.workload.tasks {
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
        Some(self.workload.slicing.excerpt(self.workload.provenance.files.first()?))
    }

    /// The number of whole windows, which is at least 1, if the workload has a `window_s`.
    pub fn window_count(&self) -> Option<usize> {
        self.workload.tasks.replay()?.window_count()
    }

    /// Whether each replication deals the log's weeks afresh. Replications past the
    /// [last window](Self::window_count) are then new samples, and not repeats.
    pub fn is_resampled(&self) -> bool {
        self.workload.tasks.replay().is_some_and(Replay::is_resampled)
    }

    /// The number of tasks in the first replication.
    ///
    /// For windows of a resampled log that depends on the seed, so this counts the first window as recorded.
    pub fn task_count(&self) -> usize {
        match &self.workload.tasks {
            Tasks::Fixed(workload) => workload.len(),
            Tasks::Drawn(generator) => generator.task_count(),
            Tasks::Replayed(replay) => replay.task_count(),
        }
    }

    /// Whether every replication is sure to have [that many](Self::task_count) tasks.
    pub fn same_task_count(&self) -> bool {
        self.workload.tasks.replay().is_none_or(Replay::same_task_count)
    }

    /// Whether the tasks are those of workflows.
    pub fn has_workflows(&self) -> bool {
        self.workload.tasks.held_graph().is_some()
            || matches!(self.workload.tasks, Tasks::Drawn(Generator::Layered(_)))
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
        [&self.platform.0.provenance, &self.workload.provenance].into_iter()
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
        refuse(&self.workload.without_work, "a task has no `work_mi`, which a simulation needs", remedy)
    }

    /// Refuses tasks that have no `command`, which a real run needs, and windows and resampling, since it
    /// has no replications.
    pub fn require_commands(&self) -> Result<()> {
        let remedy = "give every task a `command`, or simulate with `formic run`";
        refuse(&self.workload.without_command, "a task has no `command` to run", remedy)?;
        let key = if self.window_count().is_some() { "window_s" } else { "resample" };
        let cause = format!("`{key}` makes replications, but `exec` runs each command once");
        let place = self.workload.tasks.replay().map(|_| InputError::at(&["workload", key]));
        refuse(&place, &cause, "leave it out; `from_s` and `to_s` choose a part of the table")
    }
}
