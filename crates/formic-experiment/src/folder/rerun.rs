//! `rerun.yaml`: the experiment of a result folder, as a file that runs from where it lies.

use std::fs::File;
use std::path::{Component, Path, PathBuf};

use serde_json::json;

use super::{Error, InputHash, Manifest};
use crate::Experiment;

/// The experiment that makes a folder's runs again, relative to the folder.
pub const RERUN: &str = "rerun.yaml";

const HEADER: &str = "# Makes this folder's runs again. formic writes this file anew, so change a copy.\n";

/// Refuses an `experiment` whose `file` is a result folder's [`RERUN`], if it has read other inputs than that
/// folder's runs did.
pub fn check_rerun(file: &Path, experiment: &Experiment) -> Result<(), Error> {
    let root = real(file).parent().filter(|_| file.ends_with(RERUN)).map(Path::to_owned);
    let manifest = root.and_then(|root| Manifest::read(&root).ok()).filter(|own| own.files.contains(RERUN));
    let differs = |input: &&InputHash| {
        experiment.input_hashes().get(&input.path).is_some_and(|hash| *hash != input.blake3)
    };
    let Some(input) = manifest.iter().flat_map(|manifest| &manifest.inputs).find(differs) else {
        return Ok(());
    };
    let problem = format!(
        "finds a `{}` that differs from the one that its folder's runs were made from; run a copy under another \
         name, with `input_folder` set to the inputs that you mean",
        input.path
    );
    Err(Error::about(file, problem))
}

/// The line of an experiment file in the folder `out` that makes its paths start at `inputs`.
pub(crate) fn input_folder_line(inputs: &Path, out: &Path) -> String {
    yaml_line(&relative(&real(inputs), out))
}

fn yaml_line(input_folder: &str) -> String {
    serde_yaml::to_string(&json!({"input_folder": input_folder})).expect("text is YAML")
}

/// `folder` without links, as `..` follows them too.
pub(crate) fn real(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}

/// The way from `out` to the absolute `folder`.
fn relative(folder: &Path, out: &Path) -> String {
    let way = pathdiff::diff_paths(folder, real(out)).unwrap_or_else(|| folder.to_owned());
    if way.as_os_str().is_empty() { ".".to_owned() } else { way.to_string_lossy().into_owned() }
}

impl Manifest {
    /// The input files whose paths count from a folder.
    fn relative_inputs(&self) -> impl Iterator<Item = &InputHash> {
        self.inputs.iter().filter(|input| Path::new(&input.path).is_relative())
    }

    /// The absolute folder of the inputs, if this is the manifest of the folder `root`. It need not exist.
    fn inputs_from(&self, root: &Path) -> Option<PathBuf> {
        let mut folder = real(root);
        for step in Path::new(self.input_folder.as_ref()?).components() {
            match step {
                Component::ParentDir => _ = folder.pop(),
                Component::CurDir => {}
                step => folder.push(step),
            }
        }
        Some(folder)
    }

    /// Makes `input_folder` absolute, so that the manifest of `root` can go to another folder.
    pub(super) fn leave(&mut self, root: &Path) {
        self.input_folder = self.inputs_from(root).map(|folder| folder.to_string_lossy().into_owned());
    }

    /// Makes `input_folder` count from `root`, so that the two can be moved together.
    pub(super) fn settle_in(&mut self, root: &Path) {
        self.input_folder = self.inputs_from(root).map(|folder| relative(&folder, root));
    }

    /// Whether [`RERUN`] in the folder `root` would find a file for each input.
    pub fn finds_inputs(&self, root: &Path) -> bool {
        let folder = self.inputs_from(root).unwrap_or_else(|| root.to_owned());
        self.inputs.iter().all(|input| folder.join(&input.path).exists())
    }

    /// Whether those files also have the contents from which the runs were made.
    pub(super) fn finds_same_inputs(&self, root: &Path) -> bool {
        self.has_inputs_in(&self.inputs_from(root).unwrap_or_else(|| root.to_owned()))
    }

    fn has_inputs_in(&self, folder: &Path) -> bool {
        self.relative_inputs().all(|input| {
            let hash = |file| Some(blake3::Hasher::new().update_reader(file).ok()?.finalize().to_hex());
            let path = Some(folder.join(&input.path)).filter(|path| path.is_file());
            path.and_then(|path| hash(File::open(path).ok()?)).is_some_and(|hash| *hash == input.blake3)
        })
    }

    /// Points `input_folder` to the nearest folder above `root` that has the very same inputs, if one does.
    pub(super) fn search_for_inputs(&mut self, root: &Path) {
        if self.relative_inputs().next().is_some()
            && let Some(folder) = real(root).ancestors().find(|folder| self.has_inputs_in(folder))
        {
            self.input_folder = Some(relative(folder, root));
        }
    }

    /// The text of [`RERUN`], unless the folder holds a shard or the times of real commands.
    pub(super) fn rerun_file(&self) -> Option<String> {
        let experiment = self.is_repeatable().then(|| self.experiment_text())??;
        let input_folder = match &self.input_folder {
            Some(folder) => yaml_line(folder),
            None if self.relative_inputs().next().is_none() => String::new(),
            None => "# Add `input_folder`, the folder from which the paths below start.\n".to_owned(),
        };
        Some(format!("{HEADER}{input_folder}{experiment}"))
    }
}
