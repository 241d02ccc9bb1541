//! `formic new`: a crate or a Python file with a small working strategy.

mod name;
mod source;
mod template;
mod workspace;

use std::path::Path;
use std::{env, fs, io};

use formic_core::Kind;

use self::name::Name;
use self::source::Source;
use self::template::Files;
use crate::arguments::one_of;
use crate::failure::Failure;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The trait to implement
    #[arg(value_parser = one_of(Kind::ALL.map(|kind| (kind.name(), kind))))]
    kind: Kind,
    /// The name of the strategy, of its crate and of its folder, such as my-rule
    name: String,
    /// Where formic's crates come from [default: the checkout that this formic was built in]
    #[arg(long, value_name = "PATH_OR_GIT_URL")]
    from: Option<String>,
    /// Write it in Python, as one file beside its experiment and its tests
    #[arg(long, conflicts_with = "from")]
    python: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let name = Name::new(&args.name).map_err(Failure::input)?;
    if args.python {
        return write_python(args.kind, &name);
    }
    let source = args.from.as_deref().map(Source::parse).transpose().map_err(Failure::input)?;
    let here = env::current_dir().and_then(fs::canonicalize);
    let here =
        here.map_err(|error| Failure::input(format_args!("cannot find the current folder: {error}")))?;
    match workspace::around(&here, source.as_ref()) {
        Some(root) => add_to_workspace(root, args.kind, &name),
        None => write_outside(source, args.kind, &name),
    }
}

fn write_python(kind: Kind, name: &Name) -> Result<(), Failure> {
    name.check_for_python().map_err(Failure::input)?;
    create(Path::new(name.as_str()), template::python(kind, name))?;
    let file = format!("{}.py", name.identifier());
    output::note(format_args!(
        "Wrote {name}/. The {kind} is in {file}.\n\
         Next: cd {name} && pytest && formic --plugin {file} run experiment.yaml"
    ));
    Ok(())
}

fn write_outside(source: Option<Source>, kind: Kind, name: &Name) -> Result<(), Failure> {
    let source = source.map_or_else(Source::of_this_build, Ok).map_err(Failure::input)?;
    create(Path::new(name.as_str()), template::outside_crate(kind, name, &source))?;
    output::note(format_args!(
        "Wrote {name}/, with formic from {source}. The {kind} is in src/lib.rs.\n\
         Next: cd {name} && cargo test && cargo run -- run experiment.yaml\n\
         That build is quick to make, and slow to run. For a large study, use `cargo run --release`."
    ));
    Ok(())
}

fn add_to_workspace(root: &Path, kind: Kind, name: &Name) -> Result<(), Failure> {
    let links = workspace::links(root, name).map_err(Failure::input)?;
    let folder = root.join("strategies").join(name.as_str());
    create(&folder, template::member_crate(kind, name))?;
    links.iter().try_for_each(|(path, text)| fs::write(path, text).map_err(cannot_write(path)))?;
    output::note(format_args!(
        "Wrote {}, and linked it into the command.\n\
         Next, in {}: cargo test -p formic-{name} && cargo run -- run strategies/{name}/experiment.yaml",
        folder.display(),
        root.display()
    ));
    Ok(())
}

/// Writes all of `files` into a new folder, or none.
fn create(folder: &Path, files: Files) -> Result<(), Failure> {
    fs::create_dir(folder).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Failure::input(format_args!(
            "`{}` already exists, so nothing was written; choose another name, or move it away",
            folder.display()
        )),
        _ => cannot_write(folder)(error),
    })?;
    let written = files.iter().try_for_each(|(path, text)| {
        let path = folder.join(path);
        let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
        made.map_err(cannot_write(&path))
    });
    // The first error is the one to report.
    written.inspect_err(|_| drop(fs::remove_dir_all(folder)))
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Failure {
    Failure::cannot(format!("write `{}`", path.display()))
}
