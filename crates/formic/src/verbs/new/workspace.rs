//! Linking a new strategy into formic's own workspace.

use std::fs;
use std::path::Path;

use super::name::Name;
use super::source::{Source, is_checkout};
use super::template::Files;

/// The checkout that the new crate should join, if `here` is in one.
///
/// `--from` asks for a crate of its own, unless it names that checkout from its top or from `strategies/`.
pub fn around<'a>(here: &'a Path, from: Option<&Source>) -> Option<&'a Path> {
    let root = here.ancestors().find(|folder| is_checkout(folder))?;
    let joins = match from {
        None => true,
        Some(Source::Checkout(from)) => {
            Path::new(from) == root && (here == root || here == root.join("strategies"))
        }
        Some(Source::Git(_)) => false,
    };
    joins.then_some(root)
}

/// The new text of the three files that must name a shipped strategy.
pub fn links(root: &Path, name: &Name) -> Result<Files, String> {
    let read = |path: &str| {
        fs::read_to_string(root.join(path)).map_err(|error| format!("cannot read `{path}`: {error}"))
    };
    let manifest = read("Cargo.toml")?;
    let (package, identifier) = (format!("formic-{name}"), format!("formic_{}", name.identifier()));
    let is_listed =
        manifest.replace('-', "_").lines().any(|line| line.starts_with(&format!("{identifier} ")));
    // The lock file also names the members that nothing depends on, wherever their folders are.
    let is_locked = read("Cargo.lock").is_ok_and(|lock| {
        lock.replace('-', "_").lines().any(|line| line == format!("name = \"{identifier}\""))
    });
    if is_listed || is_locked || root.join("crates").join(&package).exists() {
        return Err(format!("the workspace already has a crate `{package}`; choose another name"));
    }
    let version =
        manifest.lines().find(|line| line.starts_with("version = ")).ok_or("the workspace has no version")?;
    let edits = [
        (
            "Cargo.toml",
            "path = \"strategies/",
            format!("{package} = {{ path = \"strategies/{name}\", {version} }}"),
        ),
        ("crates/formic/Cargo.toml", "formic-", format!("{package}.workspace = true")),
        ("crates/formic/src/lib.rs", " as _;", format!("use {identifier} as _;")),
    ];
    let edit = |(path, marker, line): (&str, &str, String)| {
        let text = insert_sorted(&read(path)?, marker, &line);
        Ok((root.join(path), text.ok_or(format!("`{path}` has no list of strategies to add `{line}` to"))?))
    };
    edits.into_iter().map(edit).collect()
}

/// Adds `line` to the first run of lines that contain `marker`, in order.
fn insert_sorted(text: &str, marker: &str, line: &str) -> Option<String> {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let is_listed = |line: &&str| line.contains(marker) && !line.starts_with(['#', '/']);
    let first = lines.iter().position(is_listed)?;
    let before = lines[first..].iter().take_while(|&other| is_listed(other) && *other < line).count();
    let line = line.to_owned() + if lines[first].ends_with("\r\n") { "\r\n" } else { "\n" };
    lines.insert(first + before, &line);
    Some(lines.concat())
}
