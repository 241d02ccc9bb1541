//! `formic new`. The test kit's tests compile its templates, and `scripts/check-install.sh` builds its crates.

use std::fs;

use crate::support::Folder;

/// The files of a checkout that the verb looks at.
fn make_checkout(folder: &Folder) {
    for path in [
        "Cargo.lock",
        "Cargo.toml",
        "crates/formic/Cargo.toml",
        "crates/formic/src/lib.rs",
        "crates/formic-core/Cargo.toml",
    ] {
        let real = format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"));
        folder.write(path, fs::read(real).unwrap());
    }
    fs::create_dir(folder.path("strategies")).unwrap();
}

#[test]
fn each_kind_gets_a_whole_crate_under_its_own_name() {
    for kind in ["queue", "discovery", "allocation", "dispatcher"] {
        let folder = Folder::new();
        folder.formic(&["new", kind, "best-2"]).ok();
        assert!(folder.read("best-2/src/lib.rs").contains(&format!("register!({kind}, \"best-2\", Best2")));
        assert!(folder.read("best-2/src/main.rs").contains("use best_2 as _;"));
        assert!(folder.read("best-2/experiment.yaml").contains(&format!("{kind}: {{type: best-2, ")));
        let snapshot = folder.read("best-2/tests/snapshots/kit__decisions.snap");
        assert!(
            snapshot.starts_with("---\nsource: tests/kit.rs\n---\nresources:")
                && snapshot.contains("assigned")
        );
        assert_eq!(folder.read("best-2/Cargo.toml").matches("{ path = ").count(), 3);
    }
}

/// Cargo warns of a name that it does not know.
#[test]
fn the_profile_of_a_new_crate_names_no_unknown_crate() {
    let folder = Folder::new();
    folder.formic(&["new", "queue", "mine"]).ok();
    let (manifest, lock) = (folder.read("mine/Cargo.toml"), folder.read("mine/Cargo.lock"));
    let optimized: Vec<_> =
        manifest.lines().filter_map(|line| Some(line.split_once(".opt-level")?.0)).collect();
    assert!(optimized.contains(&"formic-engine"));
    for package in optimized {
        assert!(lock.contains(&format!("name = \"{package}\"")), "formic no longer uses `{package}`");
    }
}

/// The Python package's own tests run these files.
#[test]
fn python_gets_one_file_which_only_its_own_command_can_load() {
    let folder = Folder::new();
    folder.formic(&["new", "queue", "best-2", "--python"]).ok();
    assert!(folder.read("best-2/best_2.py").contains("@formic.queue(\"best-2\")\n@dataclass\nclass Best2:"));
    assert!(folder.read("best-2/test_best_2.py").contains("from best_2 import Best2"));
    assert!(folder.read("best-2/decisions.txt").starts_with("resources:"));
    folder.formic(&["--plugin", "best-2/best_2.py", "list"]).refused(&["has no Python", "pip install"]);

    for (name, says) in [("lambda", "keyword of Python"), ("heapq", "would hide"), ("numpy", "would hide")] {
        folder.formic(&["new", "queue", name, "--python"]).refused(&[says]);
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn cargo_reads_a_path_with_spaces_and_quotes() {
    let (folder, root) = (Folder::new(), if cfg!(windows) { "it's my-rule" } else { "it's \"my-rule\" \\" });
    folder.write(&format!("{root}/Cargo.toml"), "[workspace]\nmembers = ['crates/*']");
    for name in ["formic", "formic-core", "formic-testkit"] {
        folder.write(&format!("{root}/crates/{name}/Cargo.toml"), format!("package.name = '{name}'"));
        folder.write(&format!("{root}/crates/{name}/src/lib.rs"), "");
    }
    folder.formic(&["new", "queue", "mine", "--from", root]).ok();
    let mut cargo = std::process::Command::new(env!("CARGO"));
    let output =
        cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(folder.path("mine")).output();
    let metadata: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let path = metadata["packages"][0]["dependencies"][0]["path"].as_str().unwrap();
    assert_eq!(
        fs::canonicalize(path).unwrap(),
        fs::canonicalize(folder.path(root).join("crates/formic")).unwrap()
    );
}

#[test]
fn a_url_becomes_a_git_dependency() {
    let folder = Folder::new();
    folder.formic(&["new", "queue", "mine", "--from", "file:///srv/formic.git"]).ok();
    assert!(folder.read("mine/Cargo.toml").contains("formic-testkit = { git = \"file:///srv/formic.git\" }"));
}

#[test]
fn a_type_does_not_hide_one_that_the_strategy_uses() {
    let folder = Folder::new();
    folder.formic(&["new", "allocation", "round"]).ok();
    assert!(folder.read("round/src/lib.rs").contains("pub struct RoundRule {"));
}

#[test]
fn bad_names_and_sources_are_refused_and_nothing_is_written() {
    let folder = Folder::new();
    for (name, says) in [
        ("My Rule", "must begin with a letter"),
        ("../up", "must begin with a letter"),
        ("a--b", "joined by"),
        ("match", "keyword"),
        ("proc-macro", "standard library"),
        ("formic-core", "formic's own"),
        ("mct", "already registered, under `allocation`"),
        (&"x".repeat(300), "longer than"),
    ] {
        folder.formic(&["new", "queue", name]).refused(&[says]);
    }
    folder.formic(&["new", "queues", "mine"]).refused(&["allocation"]);
    folder.formic(&["new", "queue", "mine", "--from", "."]).refused(&["no crates/formic"]);
    folder.formic(&["new", "queue", "mine", "--from", "nowhere"]).refused(&["`nowhere`", "git URL"]);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 0);

    folder.write("mine/src/lib.rs", "my work");
    folder.formic(&["new", "queue", "mine"]).refused(&["already exists"]);
    assert_eq!(folder.read("mine/src/lib.rs"), "my work");
}

#[test]
fn in_the_workspace_a_strategy_joins_the_bundle() {
    let folder = Folder::new();
    make_checkout(&folder);
    folder.formic(&["new", "queue", "lazy-one"]).ok();
    assert!(folder.read("strategies/lazy-one/tests/kit.rs").contains("use formic_lazy_one as _;"));
    assert!(folder.read("strategies/lazy-one/Cargo.toml").contains("name = \"formic-lazy-one\""));
    let version = env!("CARGO_PKG_VERSION");
    let entry = format!(
        "formic-lazy-one = {{ path = \"strategies/lazy-one\", version = \"{version}\" }}\nformic-lookup"
    );
    assert!(folder.read("Cargo.toml").contains(&entry));
    assert!(
        folder.read("crates/formic/Cargo.toml").contains("formic-lazy-one.workspace = true\nformic-lookup")
    );
    assert!(folder.read("crates/formic/src/lib.rs").contains("use formic_lazy_one as _;\nuse formic_lookup"));

    folder.formic(&["new", "queue", "lazy_one"]).refused(&["already has a crate"]);
    folder.formic(&["new", "queue", "engine"]).refused(&["already has a crate `formic-engine`"]);
}

#[test]
fn a_strategy_cannot_take_the_name_of_a_member_that_nothing_depends_on() {
    let folder = Folder::new();
    make_checkout(&folder);
    let manifest = folder.read("Cargo.toml");
    for name in ["tests", "bench"] {
        folder
            .formic(&["new", "allocation", name])
            .refused(&[&format!("already has a crate `formic-{name}`")]);
    }
    assert_eq!(folder.read("Cargo.toml"), manifest);
    assert_eq!(fs::read_dir(folder.path("strategies")).unwrap().count(), 0);
}
