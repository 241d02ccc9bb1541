//! What `formic run` does, as function calls.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use formic_experiment::analysis::Results;
use formic_experiment::folder::{Error, ResultFolder, merge};
use formic_experiment::tune::Tuned;
use formic_experiment::{Experiment, Tuning};
use formic_report::FIGURES;

use crate::experiment::run::{Job, RunOptions};

/// Runs an experiment on all cores and writes nothing. Runs that broke are listed in [`Results::broken`].
///
/// ```
/// use formic::Experiment;
///
/// let experiment = Experiment::from_yaml(
///     "
///     name: two-speeds
///     resources: [{mips: 1000}, {mips: 4000}]
///     workload: {type: synthetic, count: 10, work_mi: 4000}
///     pipelines:
///       in-turn: {allocation: round-robin}
///       greedy: {allocation: mct}
///     ",
///     ".",
/// )?;
/// let results = formic::run(&experiment)?;
///
/// let makespans = results.summary().filter(|row| row.metric == "makespan_s");
/// let makespans: Vec<_> = makespans.map(|row| (row.pipeline, row.mean)).collect();
/// assert_eq!(makespans, [("in-turn", Some(20.0)), ("greedy", Some(8.0))]);
///
/// // The same job, with result files and a report.
/// # let scratch = tempfile::tempdir()?;
/// # let out = scratch.path();
/// formic::run_into(&experiment, out, formic::RunOptions::default())?;
/// assert_eq!(formic::load(out)?.runs.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn run(experiment: &Experiment) -> Result<Results, Error> {
    Job::new(experiment, RunOptions::default()).run(|_| {})
}

/// Runs an experiment into the result folder `out`, or resumes it there, as `formic run` does.
///
/// [`Job`] offers the single steps, and reports progress.
pub fn run_into(
    experiment: &Experiment,
    out: impl AsRef<Path>,
    options: RunOptions,
) -> Result<Results, Error> {
    let job = Job::new(experiment, options);
    let mut folder = job.claim(Some(out.as_ref()))?;
    let results = job.run_in(&folder, |_| {})?;
    draw(&mut folder, &results, None)?;
    Ok(results)
}

/// Searches for the best parameters, and runs the winners on what the search never saw, as `formic tune` does.
/// It resumes in `out`.
pub fn tune_into(
    tuning: &Tuning,
    out: impl AsRef<Path>,
    options: RunOptions,
) -> Result<(Tuned, Results), Error> {
    let mut folder = tuning.claim(Some(out.as_ref()), options.force)?;
    let tuned = tuning.run_in(&mut folder, options.threads, |_| {})?;
    let job = Job::new(&tuned.experiment, RunOptions { shard: None, ..options });
    job.take_over(&mut folder)?;
    let results = job.run_in(&folder, |_| {})?;
    draw(&mut folder, &results, None)?;
    Ok((tuned, results))
}

/// Joins the folders of an experiment's shards into `out`, as `formic merge` does.
pub fn merge_into(shards: &[PathBuf], out: impl AsRef<Path>, force: bool) -> Result<Results, Error> {
    let (mut folder, results) = merge(shards, out.as_ref(), force)?;
    draw(&mut folder, &results, None)?;
    Ok(results)
}

/// Writes the report, the optional tables and `rerun.yaml`, unless the folder holds only a shard, and removes
/// figures that only an earlier report had. Unless told otherwise, a folder that has PDF figures gets them anew.
pub(crate) fn draw(
    folder: &mut ResultFolder,
    results: &Results,
    with_pdf: Option<bool>,
) -> Result<(), Error> {
    if folder.manifest().shard.is_some() {
        return Ok(());
    }
    folder.write_rerun()?;
    folder.write_optional_tables(results)?;
    let files = formic_report::files(results);
    let is_figure = |name: &str| Path::new(name).starts_with(FIGURES);
    let own = &folder.manifest().files;
    let with_pdf =
        with_pdf.unwrap_or_else(|| own.iter().any(|name| is_figure(name) && name.ends_with(".pdf")));
    let pdf_name =
        |name: &str| name.strip_suffix(".svg").filter(|_| with_pdf).map(|stem| format!("{stem}.pdf"));
    // No two conversions give the same bytes, so a PDF is left alone for as long as its figure stays the same.
    let is_outdated = |(name, svg): &&(String, String)| {
        pdf_name(name).is_some_and(|pdf| {
            let is_there = own.contains(&pdf) && folder.path().join(pdf).is_file();
            !is_there || !fs::read(folder.path().join(name)).is_ok_and(|old| old == svg.as_bytes())
        })
    };
    let pdfs = formic_report::pdf_figures(files.iter().filter(is_outdated)).map_err(Error::Refused)?;
    // In this order, a kill cannot leave an old PDF beside a new SVG.
    folder.write_files(&pdfs)?;
    folder.write_files(&files)?;
    let names: BTreeSet<_> =
        files.into_iter().flat_map(|(name, _)| [pdf_name(&name), Some(name)]).flatten().collect();
    folder.remove_stale(|name| is_figure(name) && !names.contains(name))
}
