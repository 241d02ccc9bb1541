//! `init`.

use std::fs;
use std::path::Path;

use crate::support::Folder;

/// The text of each experiment file under `folder`, but for those of example crates.
fn experiments(folder: &Path) -> Vec<String> {
    let read = |path: &Path| match path.extension() {
        _ if path.is_dir() && !path.join("Cargo.toml").exists() => experiments(path),
        Some(extension) if extension == "yaml" || extension == "yml" => {
            vec![fs::read_to_string(path).unwrap()]
        }
        _ => Vec::new(),
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| read(&entry.unwrap().path())).collect()
}

#[test]
fn every_example_is_offered_and_comes_with_the_files_that_it_needs() {
    let mut offered = Vec::new();
    for line in Folder::new().formic(&["init", "--list"]).ok().lines() {
        let (name, _summary) =
            line.split_once(' ').unwrap_or_else(|| panic!("`{line}` starts with no comment"));
        let folder = Folder::new();
        folder.formic(&["init", name]).ok();
        folder.formic(&["check", "experiment.yaml"]).ok();
        offered.push(folder.read("experiment.yaml"));
    }
    let mut present = experiments(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples"));
    offered.sort();
    present.sort();
    assert_eq!(offered, present);
}

#[test]
fn init_never_overwrites() {
    let folder = Folder::new();
    folder.write("experiment.yaml", "mine").formic(&["init"]).refused(&["already exists"]);
    assert_eq!(folder.read("experiment.yaml"), "mine");
}

#[test]
fn a_misspelt_example_gets_the_nearest_name() {
    Folder::new().formic(&["init", "papr"]).refused(&["paper"]);
}

#[test]
fn the_next_step_is_the_verb_that_the_example_is_for() {
    for (example, verb) in [("paper", "run"), ("commands", "exec"), ("steps", "exec")] {
        let next = format!("Next: formic {verb} ");
        assert!(Folder::new().formic(&["init", example]).stderr.contains(&next), "{example}");
    }
}
