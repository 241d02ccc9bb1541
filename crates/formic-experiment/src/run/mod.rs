//! Makes the runs of an experiment, in parallel, into memory or a result folder.

pub(crate) mod describe;
pub(crate) mod interrupt;
mod one;
pub(crate) mod parallel;
mod stopwatch;

use std::collections::HashMap;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use formic_core::model::Instance;
use formic_engine::{Options, Run};

pub use describe::describe_one_run;
use interrupt::Interrupt;
pub use one::{Digest, save_one_run};

use crate::Experiment;
use crate::analysis::{BrokenRun, Results, are_variants};
use crate::folder::{
    Error, Export, Finished, Journal, Manifest, Records, ResultFolder, RunKey, RunNames, RunRecord, Timing,
};
pub use crate::folder::{Shard, folder_stem};
use crate::host;

/// How to run an experiment. None of it changes a run's result.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The most runs to make at once; by default one for each core.
    pub threads: Option<NonZeroUsize>,
    /// The part of the experiment to run, if not all.
    pub shard: Option<Shard>,
    /// Checks every schedule with the auditor. A run that fails counts as broken.
    pub audit: bool,
    /// Also times each component, for `timings.csv`. It slows runs down.
    pub time_components: bool,
    /// The files to write for each run, in a result folder.
    pub exports: Vec<Export>,
    /// Takes a folder that holds something else, and replaces the files that formic wrote there.
    pub force: bool,
}

impl RunOptions {
    /// The most `threads` that a user may ask for.
    pub const MAX_THREADS: u64 = 4096;
}

/// How far a job has come. It is reported once before the first run, and then after each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The runs in the job.
    pub total: usize,
    /// Those that an earlier execution had finished.
    pub resumed: usize,
    /// Those that this execution has made.
    pub made: usize,
}

impl Progress {
    /// Reports the start, and gives what to call after each run.
    pub(crate) fn start(total: usize, resumed: usize, report: impl Fn(Self) + Sync) -> impl Fn() + Sync {
        report(Self { total, resumed, made: 0 });
        let made = AtomicUsize::new(0);
        move || report(Self { total, resumed, made: made.fetch_add(1, Ordering::Relaxed) + 1 })
    }
}

/// The runs that a result folder lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunsLeft {
    /// Those that have not been made, or not with all that is asked for.
    pub untried: usize,
    /// Those that broke.
    pub broken: usize,
}

impl RunsLeft {
    /// Whether there are any.
    pub fn any(self) -> bool {
        self.untried + self.broken > 0
    }
}

/// An experiment, and how to run it. `D` is what the report keeps of a run.
#[derive(Debug)]
pub struct Job<'a, D> {
    experiment: &'a Experiment,
    options: RunOptions,
    /// By scenario and pipeline.
    names: Vec<Vec<RunNames>>,
    /// Still without a fingerprint, which only a folder needs.
    manifest: Manifest,
    digest: PhantomData<fn() -> D>,
}

impl<'a, D: Digest> Job<'a, D> {
    /// Prepares the job, and runs nothing yet.
    pub fn new(experiment: &'a Experiment, options: RunOptions) -> Self {
        let manifest = Manifest { shard: options.shard, ..describe::manifest(experiment) };
        let names = RunNames::of_all(&manifest.scenarios);
        Self { experiment, options, names, manifest, digest: PhantomData }
    }

    /// Makes every run and writes nothing. Runs that broke are listed in [`Results::broken`].
    pub fn run(&self, progress: impl Fn(Progress) + Sync) -> Result<Results, Error> {
        let mut records = Records::new();
        self.make(self.manifest.keys().collect(), &mut records, None, progress)?;
        Ok(self.manifest.results(records))
    }

    /// Takes the folder at `out`, as [`ResultFolder::claim`] does. By default that is
    /// `results/<name>-<fingerprint>`, with `-shard-I-of-N` added for a shard.
    pub fn claim(&self, out: Option<&Path>) -> Result<ResultFolder, Error> {
        let (code, basis) = (describe::hosted_code(&self.manifest)?, describe::basis(self.experiment)?);
        let mut manifest = Manifest { code, basis: Some(basis), ..self.manifest_with_files() };
        manifest.fingerprint = describe::fingerprint(&manifest)?;
        let out = out.map_or_else(|| default_folder(&manifest), Path::to_owned);
        let mut folder = ResultFolder::claim(out, manifest, self.options.force)?;
        // At once, since the experiment may have been read from the file that this replaces.
        folder.write_rerun()?;
        Ok(folder)
    }

    /// Takes, instead of [claiming](Self::claim) one, the folder in which tuning has made this experiment.
    pub fn take_over(&self, folder: &mut ResultFolder) -> Result<(), Error> {
        folder.describe(self.manifest_with_files())
    }

    fn manifest_with_files(&self) -> Manifest {
        let mut manifest = self.manifest.clone();
        if !self.options.exports.is_empty() {
            manifest.files.extend(self.manifest.keys().flat_map(|key| self.export_names(key)));
        }
        manifest
    }

    /// The runs that `folder` still lacks.
    pub fn runs_left(&self, folder: &ResultFolder) -> Result<RunsLeft, Error> {
        let records = folder.records()?;
        let broken = records.values().filter(|record| record.finished().is_none()).count();
        Ok(RunsLeft { untried: self.lacking(folder, &records).len().saturating_sub(broken), broken })
    }

    /// Makes the runs that `folder` lacks, saves each as it ends, and writes the tables. The folder must
    /// come from this job's [`claim`](Self::claim).
    pub fn run_in(
        &self,
        folder: &ResultFolder,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<Results, Error> {
        let mut records = folder.records()?;
        let keys = self.lacking(folder, &records);
        // A run that broke must not pass for tried if this execution is killed before it is tried again.
        records.retain(|_, record| record.finished().is_some());
        // Scenarios stop being variants when a second pipeline is added.
        for (_, record) in records.iter_mut().filter(|(key, _)| !self.is_drawn(**key)) {
            record.finished_mut().into_iter().for_each(|run| run.digest = None);
        }
        let journal = folder.start_journal(&records)?;
        self.make(keys, &mut records, Some((folder, &journal)), progress)?;
        drop(journal);
        folder.finish(records)
    }

    fn name(&self, key: RunKey) -> String {
        self.names[key.scenario][key.pipeline].get(key.replication)
    }

    fn is_drawn(&self, key: RunKey) -> bool {
        let Manifest { swept_paths, scenarios, .. } = &self.manifest;
        key.replication == 0
            && (D::is_wanted(key.scenario, scenarios.len()) || are_variants(swept_paths, scenarios))
    }

    fn export_names(&self, key: RunKey) -> impl Iterator<Item = String> {
        self.options.exports.iter().map(move |export| export.file_name(&self.name(key)))
    }

    /// The runs that never finished, and those that were made without something that is now asked for.
    fn lacking(&self, folder: &ResultFolder, records: &Records) -> Vec<RunKey> {
        let is_done = |key: &RunKey| {
            records.get(key).and_then(RunRecord::finished).is_some_and(|run| {
                let has_component_times = run.timing.is_some_and(|timing| timing.components_s.is_some());
                (run.audited || !self.options.audit)
                    && (run.digest.is_some() || !self.is_drawn(*key))
                    && (has_component_times || !self.options.time_components)
                    && self.export_names(*key).all(|name| folder.has_file(&name))
            })
        };
        self.manifest.keys().filter(|key| !is_done(key)).collect()
    }

    fn make(
        &self,
        mut keys: Vec<RunKey>,
        records: &mut Records,
        saving: Option<(&ResultFolder, &Journal)>,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<(), Error> {
        let total = self.manifest.keys().len();
        let count_run = Progress::start(total, total - keys.len(), progress);
        let interrupt = Interrupt::default();
        let make =
            |key, instance: &_| self.make_one(key, instance, saving.map(|(folder, _)| folder), &interrupt);
        let save = |record: RunRecord| {
            saving.map_or(Ok(()), |(_, journal)| journal.add(&record))?;
            count_run();
            Ok(record)
        };
        let threads = self.options.threads;
        if let Some(host) = host::get() {
            let mut known = HashMap::new();
            let needs_host = |key: &mut RunKey| {
                let settings = &self.manifest.scenarios[key.scenario].pipelines[key.pipeline].settings;
                *known.entry(Arc::as_ptr(settings)).or_insert_with(|| host.is_needed(settings))
            };
            let hosted = Vec::from_iter(keys.extract_if(.., needs_host));
            let keep = |record| save(record).map(|record| _ = records.insert(record.key(), record));
            if !hosted.is_empty() {
                parallel::map_in_processes(host, hosted, threads, |key| self.name(key), make, keep)?;
            }
        }
        let new =
            interrupt.watch(|| parallel::map(keys, threads, |key, instance| save(make(key, instance)?)))?;
        records.extend(new.into_iter().map(|record| (record.key(), record)));
        Ok(())
    }

    /// Makes a run and writes its own files. A failure to write or an interrupt is an error; any other breaks the run.
    fn make_one(
        &self,
        key: RunKey,
        instance: &OnceLock<Instance>,
        folder: Option<&ResultFolder>,
        interrupt: &Interrupt,
    ) -> Result<RunRecord, Error> {
        let RunKey { scenario, pipeline, replication } = key;
        let name = self.name(key);
        let attempt = formic_engine::catch_panic(|| {
            let instance =
                instance.get_or_init(|| self.experiment.scenarios()[scenario].instance(replication as u64));
            Ok((instance, self.simulate(key, &name, instance, interrupt)?))
        });
        interrupt.check()?;
        let (instance, (run, finished)) = match attempt {
            Ok(made) => made,
            Err(message) => {
                return Ok(RunRecord::Broken(BrokenRun {
                    run: name,
                    scenario,
                    pipeline,
                    replication,
                    message,
                }));
            }
        };
        folder.map_or(Ok(()), |folder| folder.export(&self.options.exports, &name, instance, &run))?;
        Ok(RunRecord::Finished(Box::new(finished)))
    }

    fn simulate(
        &self,
        key: RunKey,
        name: &str,
        instance: &Instance,
        interrupt: &Interrupt,
    ) -> Result<(Run, Finished), String> {
        let scenario = &self.experiment.scenarios()[key.scenario];
        let (is_drawn, audit) = (self.is_drawn(key), self.options.audit);
        let record_series = is_drawn || self.options.exports.contains(&Export::Curves);
        let options = Options {
            record_series,
            keep_placements: self.options.exports.iter().any(|export| export.has_nodes()),
            keep_history: audit || self.options.exports.contains(&Export::Perfetto),
            interrupt: Some(&interrupt.0),
            ..scenario.options()
        };
        let warmup_s = options.warmup_s;
        let mut recorder = is_drawn.then(|| D::recorder(instance, warmup_s));
        let options = Options { history_sink: recorder.as_mut().map(|sink| sink as _), ..options };
        let pipeline = &scenario.pipelines()[key.pipeline];
        let timed = self.options.time_components.then(|| stopwatch::start(pipeline));

        let began = Instant::now();
        let seed = scenario.seed(key.replication as u64);
        let run = formic_engine::simulate(instance, timed.as_ref().unwrap_or(pipeline), seed, options)
            .map_err(|error| error.to_string())?;
        let timing =
            Timing { wall_s: began.elapsed().as_secs_f64(), components_s: timed.map(|_| stopwatch::stop()) };
        if audit {
            formic_engine::audit(instance, &run).map_err(|error| format!("failed the audit: {error}"))?;
        }
        let finished = Finished {
            audited: audit,
            ..one::finished::<D>(key, name, instance, &run, warmup_s, timing, recorder)
        };
        Ok((run, finished))
    }
}

pub(crate) fn default_folder(manifest: &Manifest) -> PathBuf {
    let shard = manifest.shard.map_or(String::new(), |shard| format!("-{}", shard.file_name()));
    let fingerprint = manifest.fingerprint.replace(':', "-");
    Path::new("results").join(format!("{}-{fingerprint}{shard}", folder_stem(&manifest.name)))
}
