//! `--plugin`: files of components, which only a host can load.

use std::ffi::OsString;
use std::path::{self, PathBuf};
use std::{env, io};

use formic_core::Kind;
use formic_experiment::host;

use crate::failure::Failure;

pub fn load(files: &[PathBuf]) -> Result<(), Failure> {
    files.iter().try_for_each(|file| match host::get() {
        Some(host) => host.load(file).map_err(Failure::input),
        None => Err(Failure::input(
            "this `formic` was built by Cargo and has no Python, so it cannot load a plugin; use the command that \
             `pip install` puts in your environment, or `python -m formic`",
        )),
    })
}

/// Adds to the error for an unknown component that the option may have been forgotten. Only the words tell which
/// error that is: one from within another component's parameters has come through serde as text.
pub fn advise(mut failure: Failure, files: &[PathBuf]) -> Failure {
    let is_unknown = |kind: &Kind| failure.message.contains(&format!("unknown {kind} `"));
    if host::get().is_some() && files.is_empty() && Kind::ALL.iter().any(is_unknown) {
        failure.message += "\nnote: a component in Python is known only with `--plugin FILE.py`";
    }
    failure
}

/// The words that start this command with the same `files`, from any folder.
pub fn command(files: &[PathBuf]) -> io::Result<Vec<OsString>> {
    let Some(host) = host::get() else { return Ok(vec![env::current_exe()?.into()]) };
    let mut words = host.command();
    for file in files {
        words.extend(["--plugin".into(), path::absolute(file)?.into()]);
    }
    Ok(words)
}
