//! Which result folder holds an experiment file's record.
//!
//! A folder names the file that it belongs to, by the path that leads there from the folder, so that the two can
//! be moved together. One that formic 0.1 wrote names none, and one whose file was renamed names none that exists.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{fs, io, iter};

use formic_experiment::folder::{Manifest, ResultFolder};
use formic_experiment::run::folder_stem;
use formic_experiment::{Experiment, LoadOptions, Mode};
use formic_process::record::{self, Record};
use itertools::Itertools;
use serde_json::Value;

use super::history::History;
use super::setup::Setup;
use crate::failure::Failure;

const RESULTS: &str = "results";
const OWNER: &str = ".formic-experiment";

/// `file`, or the file in the same folder that it links to. A link from another folder is an experiment of its
/// own, since its inputs are found and its commands run beside the link.
pub fn without_alias(file: &Path) -> PathBuf {
    let target = fs::canonicalize(file).ok().filter(|target| target.parent() == real_folder(file).as_deref());
    target
        .and_then(|target| Some(file.with_file_name(target.file_name()?)))
        .unwrap_or_else(|| file.to_owned())
}

fn real_folder(file: &Path) -> Option<PathBuf> {
    fs::canonicalize(Path::new(".").join(file.parent()?)).ok()
}

/// The one spelling of an experiment file's path, if it exists.
fn identity(file: &Path) -> Option<PathBuf> {
    file.is_file().then(|| Some(real_folder(file)?.join(without_alias(file).file_name()?)))?
}

/// The experiment file that `folder` belongs to, if it names one that exists.
fn owner(folder: &Path) -> Option<PathBuf> {
    let mut path = fs::read(folder.join(OWNER)).ok()?;
    path.pop_if(|last| *last == b'\n');
    identity(&folder.join(OsString::from_vec(path)))
}

pub struct Location<'a> {
    setup: &'a Setup<'a>,
    /// As the user gave it.
    file: &'a Path,
    identity: Option<PathBuf>,
}

impl<'a> Location<'a> {
    pub fn new(setup: &'a Setup, file: &'a Path) -> Self {
        Self { setup, file, identity: identity(file) }
    }

    /// Takes `out`, or else the file's default folder, and marks it as the file's.
    pub fn claim(&self, out: Option<PathBuf>, force: bool) -> Result<ResultFolder, Failure> {
        let out = out.map_or_else(|| self.default_folder(), Ok)?;
        let check_owner = || match owner(&out).filter(|owner| !force && Some(owner) != self.identity.as_ref())
        {
            Some(owner) => Err(Failure::input(format_args!(
                "{} holds the record of another experiment file, {}; choose another --out, or add --force to \
                 skip the commands that completed there",
                out.display(),
                owner.display()
            ))),
            None => Ok(()),
        };
        check_owner()?;
        let folder = ResultFolder::claim(&out, self.setup.manifest(), force)?;
        // Another `exec` may have come and gone before the folder was locked.
        check_owner()?;
        self.mark(&out).map_err(Failure::cannot(format!("write {}", out.join(OWNER).display())))?;
        Ok(folder)
    }

    fn mark(&self, folder: &Path) -> io::Result<()> {
        let Some(file) = self.identity.as_ref().filter(|_| owner(folder) != self.identity) else {
            return Ok(());
        };
        let folder = fs::canonicalize(folder)?;
        let path = pathdiff::diff_paths(file, &folder).expect("both are absolute");
        // Writing through a link would reach outside the folder.
        _ = fs::remove_file(folder.join(OWNER));
        fs::write(folder.join(OWNER), [path.as_os_str().as_bytes(), b"\n"].concat())
    }

    /// `results/NAME-exec` beside the file. Further files of that name get `NAME-exec-2` and so on.
    fn default_folder(&self) -> Result<PathBuf, Failure> {
        if self.identity.is_none() {
            return Err(Failure::input(format_args!(
                "{} is not a regular file, so the record cannot be kept beside it; name a folder with --out",
                self.file.display()
            )));
        }
        let (results, first) = (self.file.with_file_name(RESULTS), folder_name(self.setup.experiment.name()));
        let has_own_name = |folder: &&PathBuf| {
            let rest = folder.file_name().and_then(|name| name.to_str()?.strip_prefix(&first));
            rest.is_some_and(|rest| {
                rest.is_empty() || rest.strip_prefix('-').is_some_and(|n| n.parse::<u32>().is_ok())
            })
        };
        let neighbours = entries(&results);
        let namesakes = || neighbours.iter().filter(has_own_name);
        let unowned = || namesakes().filter(|folder| owner(folder).is_none());
        let own = (namesakes().find(|folder| self.owns(folder)))
            .or_else(|| unowned().find(|folder| describes(folder, self.setup.experiment)))
            .or_else(|| {
                unowned().find(|folder| !folder.join(OWNER).exists() && !self.describes_another_file(folder))
            });
        let numbered = (2..).map(|number| format!("{first}-{number}"));
        let mut new = iter::once(first.clone()).chain(numbered).map(|name| results.join(name));
        let folder = own.cloned().or_else(|| new.find(|folder| !neighbours.contains(folder)));
        let folder = folder.expect("numbers do not run out");
        if !has_record(&folder) {
            self.check_no_record_elsewhere(&folder, &neighbours, namesakes().collect())?;
        }
        Ok(folder)
    }

    /// Refuses to start afresh in `folder` if another has a record that may be this file's.
    fn check_no_record_elsewhere(
        &self,
        folder: &Path,
        neighbours: &[PathBuf],
        namesakes: Vec<&PathBuf>,
    ) -> Result<(), Failure> {
        let refuse = |other: &Path, whose: &str, adopt: String| {
            Err(Failure::input(format_args!(
                "nothing was run: {} has a record of commands that may be this file's, {whose}\n  \
                 To adopt it, and skip what it shows as completed: {adopt}\n  \
                 To start afresh: add --out {} once",
                other.display(),
                folder.display()
            )))
        };
        let carry = |verb: &str, other: &Path| {
            let (other, folder) = (other.display(), folder.display());
            format!("{verb} {other} to {folder}, and add --out {folder} --force once")
        };
        // formic 0.1 put the default folder under the working folder.
        let old = Path::new(RESULTS).join(folder_name(self.setup.experiment.name()));
        let is_beside =
            fs::canonicalize(RESULTS).ok() == folder.parent().and_then(|up| fs::canonicalize(up).ok());
        if !is_beside && has_record(&old) && (owner(&old).is_none() || self.owns(&old)) {
            let adopt = format!("move it to {}, or always add --out {}", folder.display(), old.display());
            return refuse(&old, "but the default folder is beside the experiment file", adopt);
        }
        // A file without a `name` is named after the path by which it is reached.
        let alias = folder_name(&self.file.file_stem().unwrap_or_default().to_string_lossy());
        let has_other_name =
            |other| Manifest::read(other).is_ok_and(|manifest| manifest.name != self.setup.experiment.name());
        for other in neighbours.iter().filter(|other| has_record(other)) {
            let mut only_from_0_1 = false;
            let (whose, verb) = if self.owns(other) && has_other_name(other) {
                ("from before its `name` was changed", "move")
            } else if other.join(OWNER).exists() && owner(other).is_none() {
                ("from a file that is gone", "copy")
            } else if namesakes.contains(&other) || (self.file.is_symlink() && other.ends_with(&alias)) {
                // formic 0.1 let all files of one name share a record.
                only_from_0_1 = true;
                ("from formic 0.1", "copy")
            } else {
                continue;
            };
            let mut record = Record::read(other).map_err(Failure::broke)?;
            record.attempts.retain(|attempt| !only_from_0_1 || attempt.numbered.is_none());
            if History::of(self.setup, &record).completed() > 0 {
                return refuse(other, whose, carry(verb, other));
            }
        }
        Ok(())
    }

    fn owns(&self, folder: &Path) -> bool {
        owner(folder) == self.identity
    }

    /// Whether another file of the same `name`, beside this one, is what was last run in `folder`.
    fn describes_another_file(&self, folder: &Path) -> bool {
        let options = LoadOptions { mode: Mode::Exec, ..LoadOptions::default() };
        let is_yaml =
            |file: &PathBuf| file.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
        (entries(self.setup.experiment.folder()).into_iter())
            .filter(|file| is_yaml(file) && identity(file).is_some_and(|file| Some(file) != self.identity))
            .any(|file| Experiment::load_with(file, &options).is_ok_and(|other| describes(folder, &other)))
    }
}

/// Whether `folder` was last used for an experiment with this name, workload and resources.
fn describes(folder: &Path, experiment: &Experiment) -> bool {
    Manifest::read(folder).is_ok_and(|manifest| {
        let saved: Value = serde_json::from_str(manifest.experiment.get()).unwrap_or_default();
        let is_kept = |section: &&str| holds(&experiment.resolved()[section], &saved[section]);
        manifest.name == experiment.name() && ["workload", "resources"].iter().all(is_kept)
    })
}

/// Whether `now` equals `saved`, but for keys that a later release has added.
fn holds(now: &Value, saved: &Value) -> bool {
    match (now, saved) {
        (Value::Object(_), Value::Object(saved)) => saved.iter().all(|(key, value)| holds(&now[key], value)),
        (Value::Array(now), Value::Array(saved)) => {
            now.len() == saved.len() && now.iter().zip(saved).all(|(now, saved)| holds(now, saved))
        }
        _ => now == saved,
    }
}

fn folder_name(experiment_name: &str) -> String {
    format!("{}-exec", folder_stem(experiment_name))
}

fn has_record(folder: &Path) -> bool {
    folder.join(record::FILE_NAME).exists()
}

/// What is in `folder`, in order; nothing if it cannot be read.
fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).sorted().collect()
}
