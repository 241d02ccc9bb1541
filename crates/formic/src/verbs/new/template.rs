//! The files of a new strategy.
//!
//! The templates are a working strategy named `my-rule`, so formic's own tests compile and run them.

use std::path::PathBuf;

use formic_core::Kind;

use super::name::Name;
use super::source::Source;

/// Paths and their content.
pub type Files = Vec<(PathBuf, String)>;

macro_rules! template {
    ($($part:literal),+) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates" $(, "/", $part)+))
    };
}

macro_rules! of_kind {
    ($kind:expr, $file:literal) => {
        match $kind {
            Kind::Queue => template!("queue", $file),
            Kind::Discovery => template!("discovery", $file),
            Kind::Allocation => template!("allocation", $file),
            Kind::Dispatcher => template!("dispatcher", $file),
        }
    };
}

/// A crate of its own, whose binary is the whole command.
pub fn outside_crate(kind: Kind, name: &Name, source: &Source) -> Files {
    let rename = |template| rename(template, name, &name.identifier());
    let line = |package: &str| format!("{package} = {}", source.dependency(package));
    let manifest: Vec<_> = (rename(template!("outside.toml")).lines())
        .map(|text| text.strip_suffix(" = SOURCE").map_or(text.to_owned(), line) + "\n")
        .collect();
    let mut files = shared_files(kind, name, &name.identifier());
    files.extend([
        ("Cargo.toml".into(), manifest.concat()),
        ("src/main.rs".into(), rename(template!("main.rs"))),
        ("README.md".into(), rename(template!("readme.md"))),
        (".gitignore".into(), template!("gitignore").to_owned()),
    ]);
    files.extend(source.lock_file().map(|text| ("Cargo.lock".into(), text)));
    files
}

/// A crate under `strategies/`.
pub fn member_crate(kind: Kind, name: &Name) -> Files {
    let identifier = format!("formic_{}", name.identifier());
    let mut files = shared_files(kind, name, &identifier);
    files.push(("Cargo.toml".into(), rename(template!("member.toml"), name, &identifier)));
    files
}

fn shared_files(kind: Kind, name: &Name, identifier: &str) -> Files {
    let rename = |template| rename(template, name, identifier);
    let snapshot = format!("---\nsource: tests/kit.rs\n---\n{}", decisions(kind));
    vec![
        ("src/lib.rs".into(), rename(of_kind!(kind, "lib.rs"))),
        ("experiment.yaml".into(), rename(of_kind!(kind, "experiment.yaml"))),
        ("tests/kit.rs".into(), rename(template!("kit.rs"))),
        ("tests/snapshots/kit__decisions.snap".into(), snapshot),
    ]
}

/// A file of Python that decides as the crate would, with its experiment and its tests.
pub fn python(kind: Kind, name: &Name) -> Files {
    let identifier = name.identifier();
    let rename = |template| rename(template, name, &identifier);
    let experiment = format!("# formic --plugin {identifier}.py run experiment.yaml\n");
    vec![
        (format!("{identifier}.py").into(), rename(of_kind!(kind, "my_rule.py"))),
        ("experiment.yaml".into(), experiment + &rename(of_kind!(kind, "experiment.yaml"))),
        (format!("test_{identifier}.py").into(), rename(template!("tests/test_my_rule.py"))),
        ("decisions.txt".into(), decisions(kind)),
    ]
}

/// A snapshot without its header.
fn decisions(kind: Kind) -> String {
    let lines = of_kind!(kind, "decisions.snap").lines().skip(1).skip_while(|&line| line != "---");
    lines.skip(1).map(|line| format!("{line}\n")).collect()
}

/// In this order, no replacement can bring in the pattern of a later one.
fn rename(template: &str, name: &Name, identifier: &str) -> String {
    let mut type_name = name.type_name();
    let mut used = template
        .split(|c: char| !c.is_alphanumeric())
        .chain(["Box", "None", "Option", "Result", "String", "Vec"]);
    if type_name != "MyRule" && used.any(|word| word == type_name) {
        type_name += "Rule";
    }
    template.replace("MyRule", &type_name).replace("my_rule", identifier).replace("my-rule", name.as_str())
}
