//! Searches for good parameters on runs that are never reported.
//!
//! The search is a function of the trials' figures. Each trial is saved as it ends, so an execution that was
//! stopped resumes by searching again, and making only the trials that it lacks.

mod race;
mod sample;
mod standing;
mod trial;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::{io, ptr};

use formic_engine::Metric;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::race::Search;
use self::trial::Trial;
use crate::analysis::CsvWriter;
use crate::file::Setting;
use crate::folder::{Error, Manifest, ResultFolder, TUNE_PREFIX, input_folder_line};
use crate::host::{self, Host};
use crate::run::interrupt::Interrupt;
use crate::run::{Progress, default_folder, describe, parallel};
use crate::{Experiment, Scenario, Tuning};

/// The experiment that tuning writes, relative to the result folder.
pub const TUNED_FILE: &str = "tuned.yaml";
const TRIALS: &str = "trials.csv";
const JOURNAL: &str = "trials.jsonl";

/// One line of the journal.
#[derive(Serialize, Deserialize)]
struct Line {
    trial: Trial,
}

/// What tuning has found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tuned {
    /// [`TUNED_FILE`], loaded. A [`Job`](crate::run::Job) for it can [take over](crate::run::Job::take_over)
    /// the folder.
    pub experiment: Experiment,
    /// One for each pipeline that has parameters.
    pub winners: Vec<Winner>,
}

/// The best setting that was found for one pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Winner {
    /// The pipeline's name.
    pub pipeline: String,
    /// Each parameter's path, as written, with its value.
    pub values: Vec<(String, Value)>,
    /// Whether that is the setting that the pipeline already had.
    pub is_present_setting: bool,
    /// How many settings were tried.
    pub candidates: usize,
    /// How many of their runs broke.
    pub broken_trials: usize,
}

impl Tuning {
    /// Takes the folder at `out`, as [`ResultFolder::claim`] does; by default `results/<name>-<fingerprint>`.
    ///
    /// A folder keeps its trials and runs if only `replications` has risen, or `metrics` has changed.
    pub fn claim(&self, out: Option<&Path>, force: bool) -> Result<ResultFolder, Error> {
        let mut manifest = describe::manifest(&self.experiment);
        let rows = manifest.runs / self.experiment.replications() as usize;
        manifest.runs = rows * self.held_out.replications as usize;
        manifest.code = describe::hosted_code(&manifest)?;
        let choices = self.host().map(|host| host.code(&[], Some(self.written()))).transpose()?;
        let fingerprint = |left_out: &[&str]| -> Result<String, Error> {
            let keys = self.experiment.resolved().as_object().into_iter().flatten();
            let keys = keys.filter(|(key, _)| !left_out.contains(&key.as_str())).collect_vec();
            let covered =
                (keys, &manifest.scenarios, &manifest.inputs, &manifest.code, self.written(), &choices);
            Ok(format!("{TUNE_PREFIX}{}", describe::hash_with_code(&covered)?))
        };
        let (whole, of_search) = (fingerprint(&[])?, fingerprint(&["replications", "metrics"])?);
        manifest.fingerprint = whole;
        let out = out.map_or_else(|| default_folder(&manifest), Path::to_owned);
        manifest.fingerprint = of_search;

        let saved = Manifest::read(&out).ok().filter(|saved| saved.fingerprint == manifest.fingerprint);
        let replications = |manifest: &Manifest| manifest.keys().map(|key| key.replication).max();
        if !force && saved.as_ref().and_then(replications) > replications(&manifest) {
            return Err(Error::Refused(format!(
                "{} holds this tuning with more replications; choose another --out, or add --force to drop them",
                out.display()
            )));
        }
        // Once tuning has ended, the manifest is that of the reported runs, and must stay so.
        let mut manifest = saved.unwrap_or(manifest);
        manifest.files.extend([TUNED_FILE, TRIALS, JOURNAL].map(String::from));
        ResultFolder::claim(out, manifest, force)
    }

    /// The host, if a pipeline or a value that tuning may try needs it.
    fn host(&self) -> Option<&'static dyn Host> {
        let sets = self.experiment.scenarios().iter().map(Scenario::pipelines);
        let pipelines = sets.unique_by(|&set| ptr::from_ref(set)).flat_map(|set| set.values());
        host::needed_by([self.written()])
            .or_else(|| host::needed_by(pipelines.map(|pipeline| json!(pipeline))))
    }

    /// Makes the trials that `folder` lacks, and writes `trials.csv` and [`TUNED_FILE`]. The folder must come
    /// from [`claim`](Self::claim).
    pub fn run_in(
        &self,
        folder: &mut ResultFolder,
        threads: Option<NonZeroUsize>,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<Tuned, Error> {
        let searches = self.search(folder, threads, progress)?;
        let trials = || searches.iter().flat_map(|search| search.trials.values());
        folder.start_other_journal(JOURNAL, &trials().cloned().map(|trial| Line { trial }).collect_vec())?;
        let table = self.trials_csv(&searches).expect("memory can be written to");
        folder.write_files(&[(TRIALS.to_owned(), table)])?;

        let winners = self.pipelines.iter().zip(&searches).map(|(tuned, search)| {
            let (best, trials) = (search.field[0], || search.trials.values());
            if !trials().any(|trial| trial.candidate == best && trial.value.is_some()) {
                let (name, metric) = (&tuned.name, self.metric.name());
                let cause =
                    trials().find_map(|trial| Some(format!("its runs broke: {}", trial.error.as_ref()?)));
                let cause = cause
                    .unwrap_or_else(|| format!("none of its runs has `{metric}`; choose another metric"));
                return Err(Error::Refused(format!("cannot tune the pipeline `{name}`, since {cause}")));
            }
            let paths = tuned.parameters.iter().map(|parameter| parameter.path.clone());
            Ok(Winner {
                pipeline: tuned.name.clone(),
                values: paths.zip(tuned.values(&search.candidates[best])).collect(),
                is_present_setting: best == 0,
                candidates: search.candidates.len(),
                broken_trials: trials().filter(|trial| trial.error.is_some()).count(),
            })
        });
        let winners = winners.try_collect()?;
        let settings = searches.iter().map(|search| search.candidates[search.field[0]].clone()).collect_vec();
        let inputs = self.experiment.input_folder().map(|inputs| input_folder_line(inputs, folder.path()));
        folder.write_files(&[(
            TUNED_FILE.to_owned(),
            self.tuned_file(&settings, &inputs.unwrap_or_default()),
        )])?;
        // Read back, so that the reported runs are the very ones that the file makes.
        let experiment = Experiment::load(folder.path().join(TUNED_FILE));
        Ok(Tuned { experiment: experiment.map_err(|error| Error::Refused(error.to_string()))?, winners })
    }

    fn search(
        &self,
        folder: &ResultFolder,
        threads: Option<NonZeroUsize>,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<Vec<Search<'_>>, Error> {
        let lines: Vec<Line> = folder.read_other_journal(JOURNAL)?;
        let journal = folder.start_other_journal(JOURNAL, &lines)?;
        let saved: BTreeMap<_, _> = lines.into_iter().map(|line| (line.trial.key(), line.trial)).collect();
        let total = self.trial_count();
        let count_trial = Progress::start(total, saved.len().min(total), progress);

        let interrupt = Interrupt::default();
        let make = |trial: &Trial, settings: &[Setting]| {
            let (block, tuned) = (trial.block, &self.pipelines[trial.pipeline]);
            let scenario = &self.experiment.scenarios()[block.scenario];
            let pipeline = self.pipeline(tuned, &settings[trial.candidate], block.scenario);
            let trial = trial.clone().run(scenario, &pipeline, self.metric, &interrupt);
            interrupt.check().map(|()| trial)
        };
        let save = |trial| {
            let line = Line { trial };
            journal.add(&line)?;
            count_trial();
            Ok(line.trial)
        };
        let host = self.host();
        let search = |(pipeline, tuned)| {
            Search::run(self, tuned, &|settings, wanted| {
                let keys = wanted.iter().map(|&(candidate, block)| (pipeline, candidate, block));
                let blank =
                    |(pipeline, candidate, block)| Trial { pipeline, candidate, block, ..Trial::default() };
                let lacking = keys.clone().filter(|key| !saved.contains_key(key)).map(blank).collect_vec();
                let (make, mut new) = (|trial: &Trial| make(trial, settings), Vec::new());
                match host {
                    Some(host) => {
                        let keep = |trial| save(trial).map(|trial| new.push(trial));
                        parallel::spread(host, &lacking, threads, |_| None, make, keep)?;
                    }
                    None => {
                        new = lacking
                            .par_iter()
                            .with_max_len(1)
                            .map(|trial| save(make(trial)?))
                            .collect::<Result<_, _>>()?
                    }
                }
                let new: BTreeMap<_, _> = new.into_iter().map(|trial| (trial.key(), trial)).collect();
                Ok(keys.map(|key| new.get(&key).unwrap_or_else(|| &saved[&key]).clone()).collect())
            })
        };
        if host.is_some() {
            return self.pipelines.iter().enumerate().map(search).collect();
        }
        let pool = parallel::pool(parallel::thread_count(threads).min(total))?;
        interrupt.watch(|| pool.install(|| self.pipelines.par_iter().enumerate().map(search).collect()))
    }

    fn trials_csv(&self, searches: &[Search]) -> io::Result<Vec<u8>> {
        let parameters = self.pipelines.iter().flat_map(|tuned| &tuned.parameters);
        let paths = parameters.map(|parameter| parameter.path.as_str()).unique().collect_vec();
        let counts = [Metric::Tasks, Metric::Completed].into_iter().filter(|&count| count != self.metric);
        let figures = std::iter::once(self.metric).chain(counts).collect_vec();
        let header = (["pipeline", "candidate", "scenario", "replication"].into_iter().chain(paths.clone()))
            .chain(figures.iter().map(|metric| metric.name()));
        let mut table = Vec::new();
        let mut cells = CsvWriter::new(&mut table, header.chain(["error"]))?;
        for (tuned, search) in self.pipelines.iter().zip(searches) {
            for trial in search.trials.values() {
                let scenario = &self.experiment.scenarios()[trial.block.scenario];
                cells
                    .text(&tuned.name)
                    .count(trial.candidate)
                    .text(scenario.label())
                    .count(trial.block.replication);
                let values = tuned.values(&search.candidates[trial.candidate]);
                for path in &paths {
                    match tuned.parameters.iter().position(|parameter| parameter.path == *path) {
                        Some(position) => cells.value(&values[position]),
                        None => cells.text(""),
                    };
                }
                for &metric in &figures {
                    cells.number(match metric {
                        _ if metric == self.metric => trial.value,
                        Metric::Tasks => Some(trial.tasks),
                        _ => Some(trial.completed),
                    });
                }
                cells.text(trial.error.as_deref().unwrap_or_default()).end_row()?;
            }
        }
        cells.finish().map(|()| table)
    }
}
