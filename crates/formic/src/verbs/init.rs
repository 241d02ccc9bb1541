//! `formic init`: an example to start from.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use clap::builder::PossibleValuesParser;

use crate::examples;
use crate::failure::Failure;
use crate::output;

const EXPERIMENT: &str = "experiment.yaml";

#[derive(clap::Args)]
pub struct Args {
    /// The example to write
    #[arg(default_value = "paper", hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(examples::all().map(|example| example.name)))]
    example: String,
    /// List the examples, and write nothing
    #[arg(long, conflicts_with = "example")]
    list: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    if args.list {
        let rows: Vec<_> =
            examples::all().map(|example| (example.name.to_owned(), example.summary())).collect();
        return output::result(output::columns(&rows, ""));
    }
    let example = examples::all().find(|example| example.name == args.example).expect("clap has checked it");

    let mut files = example.needs();
    // Data that an earlier `init` wrote can stay.
    files.retain(|(path, content)| !fs::read(path).is_ok_and(|present| present == *content));
    files.insert(0, (EXPERIMENT, example.yaml));
    if let Some((path, _)) = files.iter().find(|(path, _)| fs::symlink_metadata(path).is_ok()) {
        return Err(Failure::input(format_args!(
            "`{path}` already exists, so nothing was written; move it away, or use an empty folder"
        )));
    }
    for (path, content) in files {
        create(Path::new(path), content).map_err(Failure::cannot(format!("write `{path}`")))?;
        output::note(format_args!("Wrote {path}"));
    }
    let verb = match formic_experiment::Experiment::load(EXPERIMENT) {
        Ok(experiment) if experiment.has_tune() => "tune",
        Ok(_) if !example.summary().starts_with("Real commands") => "run",
        _ => "exec",
    };
    output::note(format_args!("Next: formic {verb} {EXPERIMENT}"));
    Ok(())
}

fn create(path: &Path, content: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(content)
}
