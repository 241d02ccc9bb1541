//! A locked folder in which files appear whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::Error;

/// Stays for good: were it removed, two processes could each lock a different file of this name.
const LOCK: &str = ".formic-lock";
const DRAFT_PREFIX: &str = ".formic-draft-";

#[derive(Debug)]
pub(super) struct LockedFolder {
    root: PathBuf,
    lock: File,
    drafts: AtomicU64,
}

impl LockedFolder {
    /// Makes the folder if need be, locks it, and clears away what a killed process left half written.
    pub fn lock(root: &Path) -> Result<Self, Error> {
        fs::create_dir_all(root).map_err(Error::io("create", root))?;
        let path = root.join(LOCK);
        if path.is_symlink() {
            return Err(Error::about(&path, "is a link, which formic did not write; remove it"));
        }
        let lock =
            File::options().append(true).create(true).open(&path).map_err(Error::io("write to", root))?;
        // Any other error means a file system without locks, as on some clusters, which must still be usable.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::about(root, "is in use by another formic process; wait for it to end"));
        }
        let disk = Self { root: root.to_owned(), lock, drafts: AtomicU64::new(0) };
        for name in entries(root)?.iter().filter(|name| name.starts_with(DRAFT_PREFIX)) {
            disk.remove(name)?;
        }
        Ok(disk)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Writes a draft and renames it to `name`. The file comes back open, at its end.
    pub fn write(
        &self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<File, Error> {
        let path = self.root.join(name);
        // A host's processes each have a copy of the counter.
        let (process, number) = (std::process::id(), self.drafts.fetch_add(1, Ordering::Relaxed));
        let draft = self.root.join(format!("{DRAFT_PREFIX}{process}-{number}"));
        let attempt = || {
            let mut out = BufWriter::with_capacity(64 * 1024, File::create_new(&draft)?);
            fill(&mut out)?;
            out.flush()?;
            if let Some((folder, _)) = name.rsplit_once('/') {
                fs::create_dir_all(self.root.join(folder))?;
            }
            fs::rename(&draft, &path)?;
            Ok(out.into_parts().0)
        };
        attempt().inspect_err(|_| _ = fs::remove_file(&draft)).map_err(Error::io("write", &path))
    }

    /// Removes a file if it exists, and its subfolder if that leaves it empty.
    pub fn remove(&self, name: &str) -> Result<(), Error> {
        let path = self.root.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(Error::io("remove", &path)(error));
            }
            _ => {}
        }
        if let Some((folder, _)) = name.rsplit_once('/') {
            _ = fs::remove_dir(self.root.join(folder));
        }
        Ok(())
    }

    /// Removes the lock, and the folder itself if nothing else is left in it.
    pub fn discard(self) -> Result<(), Error> {
        self.remove(LOCK)?;
        let root = self.root.clone();
        // NFS keeps a removed file in its folder for as long as it is open.
        drop(self);
        _ = fs::remove_dir(root);
        Ok(())
    }
}

impl Drop for LockedFolder {
    /// Closing is not enough: a child that another thread is starting briefly shares the open file.
    fn drop(&mut self) {
        _ = self.lock.unlock();
    }
}

/// Whether formic has ever written to `root`.
pub(super) fn was_used(root: &Path) -> bool {
    root.join(LOCK).exists()
}

/// The first thing in `root` other than a lock or a draft.
pub(super) fn first_content(root: &Path) -> Result<Option<String>, Error> {
    Ok(entries(root)?.into_iter().filter(|name| name != LOCK && !name.starts_with(DRAFT_PREFIX)).min())
}

pub(super) fn entries(root: &Path) -> Result<Vec<String>, Error> {
    let list =
        || fs::read_dir(root)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect();
    match list() {
        Err::<_, io::Error>(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        names => names.map_err(Error::io("open the folder", root)),
    }
}

/// Refuses names that would reach outside `root`, by their spelling or through a linked subfolder.
pub(super) fn check_inside<'a>(
    root: &Path,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<(), Error> {
    let mut checked = Path::new("");
    for name in names {
        let path = Path::new(name);
        let is_plain = path.components().all(|part| matches!(part, Component::Normal(_)));
        let Some(folder) = path.parent().filter(|_| is_plain) else {
            return Err(Error::about(root, format_args!("cannot hold a file named `{name}`")));
        };
        if folder != checked {
            let subfolders = folder.ancestors().filter(|part| !part.as_os_str().is_empty());
            let is_obstacle = |path: &PathBuf| path.symlink_metadata().is_ok_and(|found| !found.is_dir());
            if let Some(obstacle) = subfolders.map(|part| root.join(part)).find(is_obstacle) {
                return Err(Error::about(
                    &obstacle,
                    "is a link or a file, where formic needs a folder; move it away",
                ));
            }
            checked = folder;
        }
    }
    Ok(())
}
