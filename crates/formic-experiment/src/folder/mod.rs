//! Result folders: writing them safely, resuming, reading and merging them.
//!
//! The manifest is written first and lists formic's files. Each run then adds a line to the journal, and the
//! tables are made from the journal at the end, so they do not depend on the order in which runs ended.

mod claim;
mod cores;
mod disk;
mod error;
mod exports;
mod growth;
mod journal;
mod load;
mod manifest;
mod merge;
mod names;
mod rebuild;
mod record;
mod rerun;
mod shard;
mod tables;
mod timeline;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use claim::{check_free, inspect};
pub use cores::NumberedCores;
use disk::LockedFolder;
pub use error::Error;
pub use exports::{Export, write_curves};
use formic_core::model::Instance;
use formic_engine::Run;
pub(crate) use journal::Journal;
pub use load::load;
use manifest::MANIFEST;
pub(crate) use manifest::TUNE_PREFIX;
pub use manifest::{EXEC_PREFIX, FORMAT_VERSION, Manifest};
pub use merge::{SavedRuns, merge};
pub(crate) use names::RunNames;
pub use names::folder_stem;
use record::JOURNAL;
pub(crate) use record::{Finished, Records, RunKey, RunRecord, Timing};
pub use rerun::{RERUN, check_rerun};
pub(crate) use rerun::{input_folder_line, real};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use shard::Shard;
use tables::{RUNS, TIMINGS};

pub use crate::analysis::InputHash;
use crate::analysis::Results;

const SUMMARY: &str = "summary.csv";
const COMPARISONS: &str = "comparisons.csv";
const REPORT: &str = "report.html";

/// A result folder, which no other process can write to while this value lives.
#[derive(Debug)]
pub struct ResultFolder {
    disk: LockedFolder,
    manifest: Manifest,
    /// Whether its earlier manifest was damaged, so that a file with a name that formic needs is formic's.
    lost_its_list: bool,
    /// If it was opened and not claimed, the names that formic would have written, were they not someone else's.
    spared: Option<BTreeSet<String>>,
}

impl ResultFolder {
    /// Takes `path` for the results that `manifest` describes.
    ///
    /// A folder with the same fingerprint and shard keeps its runs, even if its manifest is damaged, and so
    /// does one whose experiment has only gained pipelines or replications since. One that holds anything else
    /// is refused, unless `force` is set, which removes the files that formic wrote there and no others.
    pub fn claim(path: impl AsRef<Path>, mut manifest: Manifest, force: bool) -> Result<Self, Error> {
        let path = path.as_ref();
        manifest.files.extend([MANIFEST, JOURNAL, RUNS, TIMINGS].map(String::from));
        if manifest.shard.is_none() {
            manifest.files.extend([SUMMARY, COMPARISONS, REPORT].map(String::from));
        }
        manifest.files.extend(manifest.is_repeatable().then(|| RERUN.to_owned()));
        // The first look keeps even the lock file out of a folder that is refused.
        inspect(path, &manifest, force).map_err(Error::refusal)?;
        let disk = LockedFolder::lock(path).map_err(Error::refusal)?;
        let previous = inspect(path, &manifest, force).map_err(Error::refusal)?;
        previous.carried.map(|carried| carried.write(&disk, &manifest)).transpose()?;
        if previous.is_wanted {
            manifest.files.extend(previous.files);
        } else {
            // The old manifest goes last, by being replaced, so that a kill leaves no file disowned.
            let others = previous.files.iter().filter(|name| *name != MANIFEST);
            previous.files.get(JOURNAL).into_iter().chain(others).try_for_each(|name| disk.remove(name))?;
        }
        manifest.settle_in(path);
        let folder = Self { disk, manifest, lost_its_list: previous.lost_its_list, spared: None };
        folder.write_manifest()?;
        Ok(folder)
    }

    /// Opens a folder that formic has written. An earlier release had fewer files, so a user's file may have a
    /// name that formic wants now. Such a file is [spared](Self::spared).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Manifest::read(path)?;
        let disk = LockedFolder::lock(path).map_err(Error::refusal)?;
        let manifest = Manifest::read(path)?;
        disk::check_inside(path, &manifest.files)?;
        Ok(Self { disk, manifest, lost_its_list: false, spared: Some(BTreeSet::new()) })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.disk.root()
    }

    /// What it holds.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The files that were not written, because someone else's have their names.
    pub fn spared(&self) -> impl Iterator<Item = &str> {
        self.spared.iter().flatten().map(String::as_str)
    }

    /// Lists files as formic's, before they are written. It refuses any that someone else has put there.
    pub fn reserve(&mut self, names: impl IntoIterator<Item = String>) -> Result<(), Error> {
        let new: BTreeSet<_> = names.into_iter().filter(|name| !self.manifest.files.contains(name)).collect();
        if new.is_empty() {
            return Ok(());
        }
        check_free(self.path(), &new, if self.lost_its_list { &new } else { &self.manifest.files })?;
        self.manifest.files.extend(new);
        self.write_manifest()
    }

    /// Writes files, given by their paths in the folder and their contents, as formic's own.
    pub fn write_files(&mut self, files: &[(String, impl AsRef<[u8]>)]) -> Result<(), Error> {
        let mut files = Vec::from_iter(files);
        if let Some(spared) = &mut self.spared {
            let is_foreign = |name: &String| {
                !self.manifest.files.contains(name) && self.disk.root().join(name).symlink_metadata().is_ok()
            };
            spared.extend(files.extract_if(.., |(name, _)| is_foreign(name)).map(|(name, _)| name.clone()));
        }
        self.reserve(files.iter().map(|(name, _)| name.clone()))?;
        files.iter().try_for_each(|(name, bytes)| {
            self.disk.write(name, |out| out.write_all(bytes.as_ref())).map(drop)
        })
    }

    /// Removes those of formic's own files that are out of date.
    pub fn remove_stale(&mut self, is_stale: impl Fn(&str) -> bool) -> Result<(), Error> {
        let stale: Vec<_> = self.manifest.files.iter().filter(|name| is_stale(name)).cloned().collect();
        for name in &stale {
            self.disk.remove(name)?;
            self.manifest.files.remove(name);
        }
        if stale.is_empty() { Ok(()) } else { self.write_manifest() }
    }

    /// Removes formic's files, and the folder if that empties it.
    pub fn delete(self) -> Result<(), Error> {
        let others = self.manifest.files.iter().map(String::as_str).filter(|name| *name != MANIFEST);
        others.chain([MANIFEST]).try_for_each(|name| self.disk.remove(name))?;
        self.disk.discard()
    }

    /// The runs saved so far.
    pub(crate) fn records(&self) -> Result<Records, Error> {
        load::read_saved(self.path(), &self.manifest)
    }

    /// Whether it has this file. One that a power cut left empty does not count.
    pub(crate) fn has_file(&self, name: &str) -> bool {
        self.path().join(name).metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
    }

    pub(crate) fn start_journal(&self, records: &Records) -> Result<Journal, Error> {
        journal::start(&self.disk, &self.manifest, records)
    }

    /// The intact records of another journal than that of the runs.
    pub(crate) fn read_other_journal<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>, Error> {
        let mut records = Vec::new();
        journal::read_lines(&self.path().join(name), &self.manifest, |record| {
            records.push(record);
            true
        })?;
        Ok(records)
    }

    /// Starts such a journal afresh. Its name must have been reserved.
    pub(crate) fn start_other_journal(
        &self,
        name: &str,
        records: &[impl Serialize],
    ) -> Result<Journal, Error> {
        Journal::start(&self.disk, name, &self.manifest, records, f64::INFINITY)
    }

    /// Gives the folder, which keeps its fingerprint and files, the runs of another experiment to hold.
    pub(crate) fn describe(&mut self, mut manifest: Manifest) -> Result<(), Error> {
        self.reserve(std::mem::take(&mut manifest.files))?;
        let Manifest { fingerprint, basis, code, files, .. } = self.manifest.clone();
        self.manifest = Manifest { fingerprint, basis, code, files, ..manifest };
        self.manifest.settle_in(self.disk.root());
        self.write_manifest()
    }

    /// Writes one run's files, which must have been reserved.
    pub(crate) fn export(
        &self,
        exports: &[Export],
        name: &str,
        instance: &Instance,
        run: &Run,
    ) -> Result<(), Error> {
        exports.iter().try_for_each(|export| {
            self.disk.write(&export.file_name(name), |out| export.write(out, name, instance, run)).map(drop)
        })
    }

    /// Writes the tables. A shard gets no statistics, which would be those of a part of the replications.
    pub(crate) fn finish(&self, mut records: Records) -> Result<Results, Error> {
        self.disk.write(TIMINGS, |out| tables::write_timings(out, &self.manifest, &records))?;
        journal::close(&self.disk, &self.manifest, &mut records)?;
        let results = self.manifest.results(records);
        self.disk.write(RUNS, |out| results.write_runs_csv(out))?;
        if self.manifest.shard.is_none() {
            self.write_statistics(&results)?;
        }
        Ok(results)
    }

    /// Writes `summary.csv` and `comparisons.csv`, which follow from the folder's `results` alone.
    pub fn write_statistics(&self, results: &Results) -> Result<(), Error> {
        self.disk.write(SUMMARY, |out| results.write_summary_csv(out))?;
        self.disk.write(COMPARISONS, |out| results.write_comparisons_csv(out)).map(drop)
    }

    /// Writes those of `ranks.csv`, `rank_tests.csv`, `groups.csv` and `recorded.csv` that apply to `results`.
    pub fn write_optional_tables(&mut self, results: &Results) -> Result<(), Error> {
        let tables = results.optional_tables().expect("memory can be written to");
        let (absent, present): (Vec<_>, Vec<_>) = tables
            .into_iter()
            .map(|(name, bytes)| (name.to_owned(), bytes))
            .partition(|(_, bytes)| bytes.is_empty());
        self.write_files(&present)?;
        self.remove_stale(|name| absent.iter().any(|(stale, _)| stale == name))
    }

    /// Writes [`RERUN`], unless the folder holds a shard or the times of real commands. If the inputs are not
    /// where the manifest says, as after a move, they are looked for in the folders above.
    pub fn write_rerun(&mut self) -> Result<(), Error> {
        // Whoever claims a folder has just read the inputs, so hashing them again would only cost time.
        let finds = if self.spared.is_some() { Manifest::finds_same_inputs } else { Manifest::finds_inputs };
        if self.manifest.is_repeatable() && !finds(&self.manifest, self.path()) {
            self.manifest.search_for_inputs(self.disk.root());
            self.write_manifest()?;
        }
        self.write_files(self.manifest.rerun_file().map(|text| (RERUN.to_owned(), text)).as_slice())
    }

    fn write_manifest(&self) -> Result<(), Error> {
        let written = self.disk.write(MANIFEST, |out| {
            serde_json::to_writer_pretty(&mut *out, &self.manifest)?;
            out.write_all(b"\n")
        });
        written.map(drop)
    }
}
