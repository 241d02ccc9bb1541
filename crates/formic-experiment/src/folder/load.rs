//! Reads the runs that a folder holds.

use std::path::Path;

use super::record::{JOURNAL, Records};
use super::{Error, Manifest, journal, tables};
use crate::analysis::Results;

/// Reads the results in a finished folder. It needs neither the inputs nor the plugins that made them.
pub fn load(path: impl AsRef<Path>) -> Result<Results, Error> {
    let path = path.as_ref();
    let manifest = Manifest::read(path)?;
    if let Some(shard) = manifest.shard {
        return Err(Error::about(
            path,
            format!("holds only shard {shard}; join the shards with `formic merge`"),
        ));
    }
    Ok(manifest.results(read_finished(path, &manifest)?))
}

pub(super) fn read_finished(path: &Path, manifest: &Manifest) -> Result<Records, Error> {
    let journal::Contents { mut records, first_bad_line } =
        journal::read(path, manifest).map_err(Error::refusal)?;
    let (saved, wanted) = (records.len(), manifest.keys().len());
    if saved < wanted {
        let cause = first_bad_line.map_or(String::new(), |line| {
            format!(", and line {line} is damaged, edited or from other results")
        });
        let problem = format!(
            "is unfinished: its {JOURNAL} has {saved} of {wanted} runs{cause}; run it again to resume"
        );
        return Err(Error::about(path, problem));
    }
    tables::restore_timings(path, &mut records);
    Ok(records)
}

pub(super) fn read_saved(path: &Path, manifest: &Manifest) -> Result<Records, Error> {
    let mut records = journal::read(path, manifest)?.records;
    tables::restore_timings(path, &mut records);
    Ok(records)
}
