//! Whether results may go into a folder, and which of the files there are formic's.

use std::collections::BTreeSet;
use std::path::Path;

use serde::de::IgnoredAny;

use super::growth::Carried;
use super::manifest::{MANIFEST, ManifestState};
use super::names::is_run_file;
use super::record::JOURNAL;
use super::{Error, Export, Manifest, disk, journal};

/// What formic has written to a folder before.
#[derive(Default)]
pub(super) struct Previous {
    pub files: BTreeSet<String>,
    /// Whether the files are of the results that are wanted now.
    pub is_wanted: bool,
    /// Their runs, if the experiment's pipelines or replications have changed since.
    pub carried: Option<Carried>,
    /// Whether the list of files was lost with the manifest, so that `files` may lack some.
    pub lost_its_list: bool,
}

/// Refuses a folder that `wanted` may not go into.
pub(super) fn inspect(path: &Path, wanted: &Manifest, force: bool) -> Result<Previous, Error> {
    let replace = "to replace the files that formic wrote there";
    let (previous, obstacle) = match Manifest::find(path)? {
        ManifestState::Intact(manifest) => {
            let difference = manifest.difference(wanted);
            let carried = if difference.is_some() { Carried::find(path, &manifest, wanted)? } else { None };
            let difference = difference.filter(|_| carried.is_none());
            let previous = Previous {
                files: manifest.files,
                is_wanted: difference.is_none(),
                carried,
                lost_its_list: false,
            };
            (previous, difference.map(|difference| (difference, replace)))
        }
        ManifestState::Damaged(problem) => {
            let previous = recover(path, wanted)?;
            let obstacle = (!previous.is_wanted).then(|| (format!("a {MANIFEST} that {problem}"), replace));
            (previous, obstacle)
        }
        ManifestState::Nothing => {
            let describe =
                |name| (format!("`{name}` and is not a result folder"), "to write beside what is there");
            (Previous::default(), disk::first_content(path)?.map(describe))
        }
    };
    // These come first, so that --force is advised only where it helps.
    disk::check_inside(path, &previous.files)?;
    check_free(path, &wanted.files, &previous.files)?;
    match obstacle.filter(|_| !force) {
        Some((obstacle, effect)) => Err(Error::about(
            path,
            format!("holds {obstacle}; choose another --out, or add --force {effect}"),
        )),
        None => Ok(previous),
    }
}

/// Without a manifest, formic's files are known by their names, and the experiment by the journal's checksums.
fn recover(path: &Path, wanted: &Manifest) -> Result<Previous, Error> {
    if !disk::was_used(path) && !path.join(JOURNAL).exists() {
        return Ok(Previous { files: [MANIFEST.to_owned()].into(), ..Previous::default() });
    }
    let mut files = wanted.files.clone();
    for folder in Export::ALL.map(Export::folder).into_iter().filter(|folder| path.join(folder).is_dir()) {
        let names = disk::entries(&path.join(folder))?.into_iter().filter(|name| is_run_file(name));
        files.extend(names.map(|name| format!("{folder}{name}")));
    }
    // Tuning has a journal of its own.
    let (mut any_intact, mut any_bad) = (false, false);
    for name in wanted.files.iter().filter(|name| name.ends_with(".jsonl")) {
        let accept = |_: IgnoredAny| {
            any_intact = true;
            true
        };
        any_bad |= journal::read_lines(&path.join(name), wanted, accept)?.is_some();
    }
    let is_wanted = wanted.journal_checksums && any_intact && !any_bad;
    Ok(Previous { files, is_wanted, carried: None, lost_its_list: true })
}

/// Refuses the `wanted` names if someone else has put a file under one of them.
pub(super) fn check_free(
    root: &Path,
    wanted: &BTreeSet<String>,
    owned: &BTreeSet<String>,
) -> Result<(), Error> {
    disk::check_inside(root, wanted)?;
    match wanted.difference(owned).map(|name| root.join(name)).find(|path| path.symlink_metadata().is_ok()) {
        Some(path) => Err(Error::about(
            &path,
            "is not formic's, so not even --force replaces it; move it, or choose another --out",
        )),
        None => Ok(()),
    }
}
