//! The one run that an experiment file stands for under `exec`.

use std::env;

use formic_core::model::{Instance, Platform, ResourceSpec};
use formic_core::{Dispatcher, Plugin, Seed};
use formic_engine::{Pipeline, Scheduler};
use formic_experiment::folder::{EXEC_PREFIX, Manifest};
use formic_experiment::run::describe_one_run;
use formic_experiment::{Experiment, Scenario};
use formic_messages::{quoted, spelling};
use formic_process::{DEVICES_VARIABLE, Gpus};

use crate::failure::Failure;
use crate::output;

pub struct Setup<'a> {
    pub experiment: &'a Experiment,
    pub scenario: &'a Scenario,
    pub pipeline_name: &'a str,
    /// Still with the file's dispatcher.
    pub pipeline: Pipeline,
    /// Whether the tasks are the rows of a table without ids, whose positions may change.
    pub numbered: bool,
    /// Without simulated faults.
    pub instance: Instance,
    /// All free.
    pub gpus: Gpus,
}

impl<'a> Setup<'a> {
    /// Chooses the pipeline, and tells the user what of the file does not apply.
    pub fn new(experiment: &'a Experiment, wanted: Option<&str>) -> Result<Self, Failure> {
        let [scenario] = experiment.scenarios() else {
            return Err(Failure::input(format_args!(
                "the `sweep` makes {} scenarios, but `exec` runs each command once; remove it",
                experiment.scenarios().len()
            )));
        };
        let pipeline_name = choose(experiment, wanted)?;
        let mut pipeline = scenario.pipelines()[pipeline_name].clone();
        // The warnings come first, since they leave the instance that they have drawn.
        output::remarks(experiment.notes(), &experiment.warnings());
        let declared = scenario.instance(0);
        refuse_sleep(declared.platform())?;
        let inherited = env::var_os(DEVICES_VARIABLE).map(|list| list.to_string_lossy().into_owned());
        let gpus = Gpus::new(declared.platform(), inherited.as_deref()).map_err(Failure::input)?;
        let by_default = should_hold_back(&pipeline.scheduler, declared.grid().resource_count());
        pipeline.scheduler.hold_back.get_or_insert(by_default);

        let (platform, mut ignored) = without_faults(declared.platform());
        let has_network = declared.platform().network().is_some() || declared.platform().has_routes();
        ignored.extend(has_network.then_some("network"));
        ignored.extend((experiment.replications() > 1).then_some("replications"));
        ignored.extend((pipeline.dispatcher.name() != "space-shared").then_some("dispatcher"));
        if !ignored.is_empty() {
            let keys = ignored.join("`, `");
            output::note(format_args!("note: `exec` ignores what only a simulation can use: `{keys}`"));
        }
        let instance = Instance::new(platform, declared.workload().clone()).map_err(Failure::input)?;
        // Generated tasks differ in nothing but their numbers.
        let numbered = !instance.workload().has_ids()
            && !matches!(experiment.resolved()["workload"]["type"].as_str(), Some("synthetic" | "layered"));
        Ok(Self { experiment, scenario, pipeline_name, pipeline, numbered, instance, gpus })
    }

    pub fn seed(&self) -> Seed {
        self.scenario.seed(0)
    }

    /// Its fingerprint is the name alone, so that the folder outlasts edits to the file and new releases.
    pub fn manifest(&self) -> Manifest {
        let dispatcher = Plugin::<dyn Dispatcher>::new("process", |_| unreachable!("it is only described"));
        let pipeline = Pipeline { dispatcher, ..self.pipeline.clone() };
        let fingerprint = format!("{EXEC_PREFIX}{}", self.experiment.name());
        describe_one_run(self.experiment, self.pipeline_name, &pipeline, &fingerprint)
    }
}

fn choose<'a>(experiment: &'a Experiment, wanted: Option<&str>) -> Result<&'a str, Failure> {
    let names: Vec<_> = experiment.pipeline_names().collect();
    match (wanted, &names[..]) {
        (None, [only]) => Ok(only),
        (None, _) => Err(Failure::input(format_args!(
            "the file has {} pipelines, and `exec` runs one; add --pipeline with one of `{}`",
            names.len(),
            names.join("`, `")
        ))),
        (Some(wanted), _) => names.iter().copied().find(|name| *name == wanted).ok_or_else(|| {
            let remedy = spelling::advice(wanted, names.iter().copied());
            Failure::input(format_args!("the file has no pipeline `{wanted}`; {remedy}"))
        }),
    }
}

fn refuse_sleep(platform: &Platform) -> Result<(), Failure> {
    let Some(sleeper) = platform.resources().iter().find(|resource| resource.sleep_after_s.is_some()) else {
        return Ok(());
    };
    Err(Failure::input(format_args!(
        "the resource {} has `sleep_after_s`, but `exec` cannot put nodes to sleep; remove it, or simulate with \
         `formic run`",
        quoted(sleeper.id.as_deref().unwrap_or_default())
    )))
}

/// The default allocation assigns every task on arrival, without a look at free slots. That would leave slots
/// idle beside waiting work, and late tasks of high priority behind all the others. With retries it must
/// keep the choice of a busy resource, or one that fails every command at once would draw all the retries.
fn should_hold_back(scheduler: &Scheduler, resource_count: usize) -> bool {
    scheduler.backlog.is_none()
        && *scheduler.interval_s == 0.0
        && (scheduler.retries == Some(0) || resource_count == 1)
}

/// The platform without its hidden fields and zones, and the names of those that it had.
fn without_faults(platform: &Platform) -> (Platform, Vec<&'static str>) {
    let (mut resources, plain) = (platform.resources().to_vec(), ResourceSpec::default());
    let mut cleared = Vec::new();
    macro_rules! clear {
        ($($field:ident),*) => {$(
            if resources.iter().any(|resource| resource.$field != plain.$field) {
                resources.iter_mut().for_each(|resource| resource.$field.clone_from(&plain.$field));
                cleared.push(stringify!($field));
            }
        )*};
    }
    clear!(actual_speed, task_failure_probability, mtbf_s, mttr_s, outages, join_s, leave_s, zone);
    (Platform::new(resources).expect("ids are unchanged"), cleared)
}
