//! How a verb that has made results ends: the report, the summary and the exit status.

use std::fmt::Write;

use formic_experiment::analysis::Results;
use formic_experiment::folder::{RERUN, ResultFolder};
use formic_report::Format;

use crate::failure::Failure;
use crate::{library, output};

const MAX_BROKEN_SHOWN: usize = 20;

/// Draws the report, prints the summary, says where the files are, and fails if a run broke.
pub fn conclude(folder: &mut ResultFolder, results: &Results, format: Format) -> Result<(), Failure> {
    draw(folder, results, None)?;
    let path = folder.path().display();
    match folder.manifest().shard {
        Some(shard) => {
            output::note(format_args!("Shard {shard} is in {path}; join the shards with `formic merge`."))
        }
        None => {
            summarize(results, format)?;
            output::note(format_args!("Results are in {path}"));
        }
    }
    check_none_broke(results)
}

/// Draws the report, and says so if the experiment that it offers to run again lacks its inputs.
pub fn draw(folder: &mut ResultFolder, results: &Results, with_pdf: Option<bool>) -> Result<(), Failure> {
    library::draw(folder, results, with_pdf)?;
    if folder.manifest().files.contains(RERUN) && !folder.manifest().finds_inputs(folder.path()) {
        output::note(format_args!(
            "note: {} does not find its input files; to run it, set `input_folder` in a copy",
            folder.path().join(RERUN).display()
        ));
    }
    Ok(())
}

/// Prints the summary. Its warnings also go to standard error, unless it is the terminal's own table:
/// CSV and JSON have no place for them, and the other formats usually go to a file unread.
pub fn summarize(results: &Results, format: Format) -> Result<(), Failure> {
    output::result(formic_report::summary(results, format))?;
    if format != Format::Table {
        output::remarks(&[], &formic_report::warnings(results));
    }
    Ok(())
}

/// Fails, with a line for each, if any run broke.
pub fn check_none_broke(results: &Results) -> Result<(), Failure> {
    let (broken, total) = (results.broken.len(), results.broken.len() + results.runs.len());
    if broken == 0 {
        return Ok(());
    }
    let mut message =
        format!("{broken} of {total} runs broke; running the experiment again retries only those");
    for run in results.broken.iter().take(MAX_BROKEN_SHOWN) {
        let scenario = &results.scenarios[run.scenario];
        let pipeline = &scenario.pipelines[run.pipeline].name;
        let place =
            if results.swept_paths.is_empty() { String::new() } else { format!(", {}", scenario.label) };
        _ = write!(message, "\n  {} (pipeline `{pipeline}`{place}): {}", run.run, run.message);
    }
    if broken > MAX_BROKEN_SHOWN {
        _ = write!(message, "\n  and {} more, which journal.jsonl lists", broken - MAX_BROKEN_SHOWN);
    }
    Err(Failure::broke(message))
}
