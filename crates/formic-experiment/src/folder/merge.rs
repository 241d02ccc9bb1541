//! Joins the shards of an experiment, and carries runs from one of its folders to another.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::load::{read_finished, read_saved};
use super::{Error, Export, Manifest, Records, ResultFolder, RunRecord};
use crate::analysis::Results;

/// Joins shard folders into `out`, which then holds what one process would have written, less the report.
///
/// It refuses missing, repeated, foreign and unfinished shards before it writes anything. `force` is as for
/// [`ResultFolder::claim`].
pub fn merge(shards: &[impl AsRef<Path>], out: &Path, force: bool) -> Result<(ResultFolder, Results), Error> {
    let set = ShardSet::read(shards)?;
    let real_out = fs::canonicalize(out).ok();
    if real_out.is_some() && shards.iter().any(|shard| fs::canonicalize(shard).ok() == real_out) {
        return Err(Error::about(out, "is one of the shards; choose another --out"));
    }
    let files = set.runs.exports.keys().cloned().collect();
    let mut folder = ResultFolder::claim(out, Manifest { files, ..set.manifest.clone() }, force)?;
    let results = folder.finish_from(set)?;
    Ok((folder, results))
}

impl ResultFolder {
    /// Like [`merge`], into this folder, whose experiment the shards must be of.
    pub fn merge(&mut self, shards: &[impl AsRef<Path>]) -> Result<Results, Error> {
        let set = ShardSet::read(shards)?;
        if let Some(difference) = set.manifest.difference(&self.manifest) {
            return Err(Error::about(
                shards[0].as_ref(),
                format!("does not belong here: it holds {difference}"),
            ));
        }
        self.finish_from(set)
    }

    /// Copies from `saved` the runs that belong here and that this folder lacks.
    pub fn add_runs(&mut self, saved: &SavedRuns) -> Result<(), Error> {
        let mut records = self.records()?;
        let new: Vec<_> = (self.manifest.keys())
            .filter(|key| records.get(key).and_then(RunRecord::finished).is_none())
            .filter_map(|key| saved.records.get(&key)?.finished())
            .collect();
        if new.is_empty() {
            return Ok(());
        }
        let names = new.iter().flat_map(|run| Export::ALL.map(|export| export.file_name(&run.row.run)));
        self.copy_exports(names.filter_map(|name| saved.exports.get_key_value(&name)).collect())?;
        let new = new.into_iter().map(|run| RunRecord::Finished(Box::new(run.clone())));
        records.extend(new.map(|record| (record.key(), record)));
        self.start_journal(&records).map(drop)
    }

    fn finish_from(&mut self, set: ShardSet) -> Result<Results, Error> {
        self.copy_exports(set.runs.exports.iter().collect())?;
        // A run that broke in a shard may have been finished here since.
        let (finished, broken): (Records, Records) =
            set.runs.records.into_iter().partition(|(_, record)| record.finished().is_some());
        self.finish(broken.into_iter().chain(self.records()?).chain(finished).collect())
    }

    fn copy_exports(&mut self, exports: Vec<(&String, &PathBuf)>) -> Result<(), Error> {
        self.reserve(exports.iter().map(|&(name, _)| name.clone()))?;
        exports.into_iter().try_for_each(|(name, path)| {
            let mut source = File::open(path).map_err(Error::io("read", path))?;
            self.disk.write(name, |out| io::copy(&mut source, out).map(drop)).map(drop)
        })
    }
}

/// Runs that some folders of one experiment hold, for [`ResultFolder::add_runs`].
#[derive(Debug, Default)]
pub struct SavedRuns {
    records: Records,
    /// Each run's own files: the name in a result folder, and where it is now.
    exports: BTreeMap<String, PathBuf>,
}

impl SavedRuns {
    /// Adds the runs that have finished in the folder at `path`, whose manifest this is.
    pub fn read(&mut self, path: &Path, manifest: &Manifest) -> Result<(), Error> {
        let mut records = read_saved(path, manifest)?;
        records.retain(|_, record| record.finished().is_some());
        self.add(path, manifest, records);
        Ok(())
    }

    fn add(&mut self, path: &Path, manifest: &Manifest, records: Records) {
        self.records.extend(records);
        let is_export = |name: &&String| Export::ALL.iter().any(|export| name.starts_with(export.folder()));
        let exports = manifest.files.iter().filter(is_export).map(|name| (name.clone(), path.join(name)));
        self.exports.extend(exports.filter(|(_, path)| path.is_file()));
    }
}

/// Shards that have been found to make up one whole experiment.
struct ShardSet {
    /// That of the whole.
    manifest: Manifest,
    runs: SavedRuns,
}

impl ShardSet {
    fn read(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let first =
            paths.first().ok_or_else(|| Error::Refused("there are no shards to merge".into()))?.as_ref();
        let first_manifest = Manifest::read(first)?;
        let mut set =
            Self { manifest: Manifest { shard: None, ..first_manifest.clone() }, runs: SavedRuns::default() };
        set.manifest.leave(first);
        let count = first_manifest.shard.map_or(0, |shard| shard.count());
        let mut seen = BTreeMap::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let manifest = Manifest::read(path)?;
            let Some(shard) = manifest.shard else {
                return Err(Error::about(path, "is not a shard: it was not run with --shard"));
            };
            let difference = (manifest.difference(&first_manifest))
                .filter(|_| manifest.fingerprint != set.manifest.fingerprint || shard.count() != count);
            if let Some(difference) = difference {
                let first = first.display();
                let problem = format!("is foreign to {first}, one of {count} shards: it holds {difference}");
                return Err(Error::about(path, problem));
            }
            if let Some(earlier) = seen.insert(shard.index(), path) {
                let problem =
                    format!("repeats shard {shard}, which {} holds; give each once", earlier.display());
                return Err(Error::about(path, problem));
            }
            let mut records = read_finished(path, &manifest)?;
            records.retain(|&key, _| set.manifest.has_place_for(key));
            set.runs.add(path, &manifest, records);
        }
        if seen.len() < count {
            let mut missing =
                (0..count).filter(|index| !seen.contains_key(index)).map(|index| format!("{index}/{count}"));
            let named = missing.by_ref().take(10).join(", ");
            let more = if missing.next().is_some() { ", ..." } else { "" };
            let lacking = count - seen.len();
            return Err(Error::Refused(format!("missing {lacking} of {count} shards: {named}{more}")));
        }
        if set.runs.records.len() != set.manifest.runs {
            let (found, wanted) = (set.runs.records.len(), set.manifest.runs);
            return Err(Error::Refused(format!(
                "the shards are damaged: they hold {found} of {wanted} runs"
            )));
        }
        Ok(set)
    }
}
