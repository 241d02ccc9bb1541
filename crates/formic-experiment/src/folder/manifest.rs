//! `manifest.json`: what a folder's results are about, and which of its files are formic's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use formic_core::Kind;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::record::{JOURNAL, Records, RunKey, RunRecord};
use super::{Error, Shard, disk, rebuild};
use crate::analysis::{ALLOCATION_TIME, InputHash, Provenance, Results, SavedDigest, ScenarioInfo};

pub(super) const MANIFEST: &str = "manifest.json";

/// The layout that this release writes. It also reads every earlier one.
pub const FORMAT_VERSION: u64 = 1;

/// How the fingerprint of a folder that `formic exec` writes begins.
pub const EXEC_PREFIX: &str = "exec:";

/// Likewise for `formic tune`.
pub(crate) const TUNE_PREFIX: &str = "tune:";

/// The description of a result folder. Fields that a later release adds are ignored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The folder's layout; see [`FORMAT_VERSION`].
    pub format_version: u64,
    /// The release that made the runs.
    pub formic_version: String,
    /// The experiment's name.
    pub name: String,
    /// Equal for folders whose runs may be combined.
    pub fingerprint: String,
    /// The like for all but the pipelines, the replications and what only tables show. A folder whose experiment
    /// has grown in those keeps its runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub basis: Option<String>,
    /// For each pipeline that has a component from outside formic's build, such as one in Python, a hash of its code.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub code: BTreeMap<String, String>,
    /// The part of the experiment that the folder holds, if not all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The number of runs in the whole experiment.
    pub runs: usize,
    /// The experiment with every default filled in. As text it takes a tenth of the memory of a tree.
    pub experiment: Box<RawValue>,
    /// The text of an experiment file that makes the same runs. Folders of formic 0.1 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub experiment_file: Option<String>,
    /// Where the paths of that file start, seen from the result folder. It is absolute until there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_folder: Option<String>,
    /// The input files.
    pub inputs: Vec<InputHash>,
    /// What their readers cut or left out.
    pub notes: Vec<String>,
    /// What `formic check` warns of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The dotted paths under `sweep`.
    pub swept_paths: Vec<String>,
    /// Every combination of swept values.
    #[serde(deserialize_with = "crate::analysis::read_scenarios")]
    pub scenarios: Vec<ScenarioInfo>,
    /// Whether each line of the journal must have a checksum. Those that formic 0.1 wrote have none.
    #[serde(default)]
    pub journal_checksums: bool,
    /// The files that formic wrote or is about to write, which are the only ones that it may replace.
    pub files: BTreeSet<String>,
}

/// What a folder has in the place of a manifest.
pub(super) enum ManifestState {
    /// No file, or another program's.
    Nothing,
    /// The remains of formic's, and what is wrong with them.
    Damaged(String),
    Intact(Box<Manifest>),
}

impl Manifest {
    pub(super) fn find(root: &Path) -> Result<ManifestState, Error> {
        let path = root.join(MANIFEST);
        let bytes = match fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                let is_lost = disk::was_used(root) && root.join(JOURNAL).exists();
                return Ok(if is_lost {
                    ManifestState::Damaged("is missing".into())
                } else {
                    ManifestState::Nothing
                });
            }
            bytes => bytes.map_err(Error::io("read", &path))?,
        };
        #[derive(Deserialize)]
        struct Versions {
            format_version: u64,
            formic_version: String,
        }
        if let Ok(Versions { format_version, formic_version }) = serde_json::from_slice(&bytes)
            && format_version > FORMAT_VERSION
        {
            let problem = format!(
                "is in format {format_version}, from formic {formic_version}, and this formic reads formats up to \
                 {FORMAT_VERSION}; upgrade formic"
            );
            return Err(Error::about(root, problem));
        }
        Ok(match serde_json::from_slice::<Self>(&bytes) {
            Ok(manifest) if manifest.is_consistent() => ManifestState::Intact(Box::new(manifest)),
            Ok(_) => ManifestState::Damaged("is damaged (its `runs` and `scenarios` do not agree)".into()),
            // A power cut can leave a file with nothing in it, or with zeros.
            Err(_) if bytes.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace()) => {
                ManifestState::Damaged("is empty".into())
            }
            Err(error)
                if disk::was_used(root) || String::from_utf8_lossy(&bytes).contains("\"formic_version\"") =>
            {
                ManifestState::Damaged(format!("is damaged ({error})"))
            }
            Err(_) => ManifestState::Nothing,
        })
    }

    /// Reads the manifest of the result folder at `root`.
    pub fn read(root: &Path) -> Result<Self, Error> {
        let problem = match Self::find(root).map_err(Error::refusal)? {
            ManifestState::Intact(manifest) => return Ok(*manifest),
            ManifestState::Damaged(problem) => format!(
                "has a {MANIFEST} that {problem}; to write it anew, repeat the command that made the folder"
            ),
            ManifestState::Nothing if root.exists() => {
                format!("is not a result folder: it has no {MANIFEST} that formic can read")
            }
            ManifestState::Nothing => "does not exist".to_owned(),
        };
        Err(Error::about(root, problem))
    }

    fn is_consistent(&self) -> bool {
        let pipelines = self.scenarios.first().map_or(0, |scenario| scenario.pipelines.len());
        let is_whole = |scenario: &ScenarioInfo| {
            scenario.pipelines.len() == pipelines && scenario.values.len() == self.swept_paths.len()
        };
        self.runs > 0
            && self.runs.is_multiple_of(self.scenarios.len() * pipelines)
            && self.scenarios.iter().all(is_whole)
    }

    /// How a folder with this manifest differs from one with `other`, as in "the folder holds ...".
    pub(super) fn difference(&self, other: &Self) -> Option<String> {
        let results = "results of this experiment";
        let is_tuned = |manifest: &Self| manifest.fingerprint.starts_with(TUNE_PREFIX);
        let is_edited = |name: &&String| other.code.get(*name).is_some_and(|hash| *hash != self.code[*name]);
        Some(match self.shard {
            _ if self.fingerprint == other.fingerprint && self.shard == other.shard => return None,
            Some(shard) if self.fingerprint == other.fingerprint => {
                format!("shard {shard} of this experiment")
            }
            None if self.fingerprint == other.fingerprint => "the whole of this experiment".to_owned(),
            _ if self.name != other.name => format!("results of another experiment, `{}`", self.name),
            _ if let Some(name) = self.code.keys().find(is_edited) => {
                format!("{results} from other Python code or data in the pipeline `{name}`")
            }
            _ if is_tuned(self) && is_tuned(other) => format!("{results} from other tuning"),
            _ if is_tuned(self) => "results of `formic tune`".to_owned(),
            _ if is_tuned(other) => format!("{results} without tuning"),
            _ if self.basis.is_some()
                && self.basis == other.basis
                && self.shard.or(other.shard).is_none() =>
            {
                format!("{results} with pipelines or replications that it no longer has")
            }
            _ if self.experiment.get() != other.experiment.get() => format!("{results} with other settings"),
            _ if self.inputs != other.inputs => format!("{results} with other input files"),
            _ => format!("{results} from another build of formic"),
        })
    }

    /// Where each of its pipelines stands in `other`, if the two differ only in pipelines and replications.
    pub(super) fn positions_in(&self, other: &Self) -> Option<Vec<Option<usize>>> {
        let position = |old: usize| {
            let mut scenarios = self.scenarios.iter().zip(&other.scenarios);
            let name = &self.scenarios[0].pipelines[old].name;
            let new = other.scenarios[0].pipelines.iter().position(|pipeline| pipeline.name == *name)?;
            let is_same = scenarios.all(|(before, now)| before.pipelines[old] == now.pipelines[new]);
            (is_same && self.code.get(name) == other.code.get(name)).then_some(new)
        };
        let is_alike =
            self.shard.or(other.shard).is_none() && self.basis.is_some() && self.basis == other.basis;
        is_alike.then(|| (0..self.shape().0).map(position).collect())
    }

    /// The numbers of pipelines and of replications.
    fn shape(&self) -> (usize, usize) {
        let pipelines = self.scenarios[0].pipelines.len();
        (pipelines, self.runs / self.scenarios.len() / pipelines)
    }

    /// The runs that belong in the folder, in the order of `runs.csv`.
    pub(crate) fn keys(&self) -> impl ExactSizeIterator<Item = RunKey> + use<> {
        let (pipelines, replications) = self.shape();
        let (first, step) = self.shard.map_or((0, 1), |shard| (shard.index(), shard.count()));
        (first..self.runs).step_by(step).map(move |position| RunKey {
            scenario: position / replications / pipelines,
            pipeline: position / replications % pipelines,
            replication: position % replications,
        })
    }

    /// Whether such a run belongs in the folder.
    pub(super) fn has_place_for(&self, key: RunKey) -> bool {
        let (pipelines, replications) = self.shape();
        let position = || (key.scenario * pipelines + key.pipeline) * replications + key.replication;
        key.scenario < self.scenarios.len()
            && key.pipeline < pipelines
            && key.replication < replications
            && self.shard.is_none_or(|shard| position() % shard.count() == shard.index())
    }

    /// Whether the folder holds the whole of a simulated experiment, which can be run again.
    pub(super) fn is_repeatable(&self) -> bool {
        self.shard.is_none() && !self.fingerprint.starts_with(EXEC_PREFIX)
    }

    /// The `experiment_file`, or what can be rebuilt of a simulation that has none.
    pub(super) fn experiment_text(&self) -> Option<String> {
        self.experiment_file.clone().or_else(|| {
            let resolved =
                serde_json::from_str(self.experiment.get()).ok().filter(|_| self.is_repeatable())?;
            serde_yaml::to_string(&rebuild::experiment(resolved)).ok()
        })
    }

    /// The results that these records of the experiment make.
    pub(crate) fn results(&self, records: Records) -> Results {
        let mut results = Results {
            name: self.name.clone(),
            swept_paths: self.swept_paths.clone(),
            scenarios: self.scenarios.clone(),
            notes: self.notes.clone(),
            warnings: self.warnings.clone(),
            is_exec: self.fingerprint.starts_with(EXEC_PREFIX),
            provenance: Provenance {
                formic_version: self.formic_version.clone(),
                fingerprint: self.fingerprint.clone(),
                inputs: self.inputs.clone(),
                experiment_file: self.experiment_text(),
                is_rebuilt: self.experiment_file.is_none(),
                is_tuned: self.fingerprint.starts_with(TUNE_PREFIX),
            },
            runs: Vec::with_capacity(records.len()),
            ..Results::default()
        };
        for (RunKey { scenario, pipeline, .. }, record) in records {
            match record {
                RunRecord::Finished(mut run) => {
                    let components_s = run.timing.and_then(|timing| timing.components_s);
                    run.row
                        .metrics
                        .set(ALLOCATION_TIME, components_s.map(|all| all[Kind::Allocation as usize]));
                    results.digests.extend(run.digest.map(|json| SavedDigest { scenario, pipeline, json }));
                    results.runs.push(run.row);
                }
                RunRecord::Broken(run) => results.broken.push(run),
            }
        }
        // Last, so that the tree of a long sweep takes the memory that its records have left.
        results.experiment = serde_json::from_str(self.experiment.get()).unwrap_or_default();
        results
    }
}
