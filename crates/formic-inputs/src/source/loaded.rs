//! A workload's tasks, with all else that its reader or generator knows.

use std::sync::Arc;

use formic_core::Seed;
use formic_core::model::{Platform, ResourceSpec, Workload};
use formic_messages::{InputError, Result};

use super::tasks::Tasks;
use crate::dimensions::Unreadable;
use crate::fields::TaskField;
use crate::generate::{Factors, Generator};
use crate::letter_case::NameList;
use crate::slicing::Slicing;
use crate::text::Provenance;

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

    /// Whether every replication gets the same tasks, given the same platform.
    pub fn is_fixed(&self) -> bool {
        !self.factors.is_random()
            && match &self.tasks {
                Tasks::Fixed(_) => true,
                Tasks::Drawn(_) => false,
                Tasks::Replayed(replay) => !replay.is_resampled() && replay.window_count() == Some(1),
            }
    }

    /// The tasks of one replication.
    pub fn workload(&self, platform: &Arc<Platform>, seed: Seed) -> Arc<Workload> {
        let workload = match &self.tasks {
            Tasks::Fixed(workload) => workload.clone(),
            Tasks::Drawn(generator) => generator.draw(platform, seed).into(),
            Tasks::Replayed(replay) => replay.draw(seed).into(),
        };
        self.factors.apply(workload, platform, seed)
    }

    /// The machines that a matrix of run times describes.
    pub fn matrix_platform(&self) -> Option<&Platform> {
        let Tasks::Fixed(workload) = &self.tasks else { return None };
        workload.matrix().and(self.own_platform.as_deref())
    }
}

/// Refuses the input if there is a `place` at fault.
pub(crate) fn refuse(place: &Option<InputError>, cause: &str, remedy: &str) -> Result<()> {
    place.clone().map_or(Ok(()), |place| Err(place.because(cause).remedy(remedy)))
}
