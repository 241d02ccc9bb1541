//! `--slurm`: the shards as a job array.

mod queue;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitStatus};

use formic_experiment::Experiment;
use formic_experiment::analysis::Results;
use formic_experiment::folder::{Export, Manifest, ResultFolder, SavedRuns};
use itertools::Itertools;

use self::queue::SlurmQueue;
use super::args::Args;
use crate::experiment::run::{Job, RunOptions, Shard, folder_stem};
use crate::failure::Failure;
use crate::output;

/// The part of the result folder for the script, the logs and, until they are merged, the shards.
const SUBFOLDER: &str = "slurm";
const SCRIPT: &str = "slurm/job.sh";
const MAX_FAILED_SHOWN: usize = 10;

/// Refuses the options that would make sbatch run something other than the shards.
pub fn check_options(options: &[OsString]) -> Result<(), Failure> {
    let is_own = |option: &&OsString| {
        let is_short = option.as_encoded_bytes().starts_with(b"-a");
        is_short || spells(option, "--array", "--ar") || spells(option, "--wrap", "--wr")
    };
    options.iter().find(is_own).map_or(Ok(()), |option| {
        Err(Failure::input(format_args!(
            "`{}` cannot be passed to sbatch: formic makes the array and its script; set the number of jobs \
             with --shards, and how many run at once with --max-jobs",
            option.display()
        )))
    })
}

/// Whether `option` is the long option `name`, of which sbatch takes any beginning from `shortest` on.
fn spells(option: &OsStr, name: &str, shortest: &str) -> bool {
    let option = option.to_string_lossy();
    let given = option.split('=').next().unwrap_or_default();
    given.starts_with(shortest) && name.starts_with(given)
}

/// Submits the shards that are not done, waits for them, and merges all into `folder`.
pub fn run(
    args: &Args,
    plugins: &[PathBuf],
    experiment: &Experiment,
    folder: &mut ResultFolder,
) -> Result<Results, Failure> {
    let count = args.shards.min(folder.manifest().runs);
    let home = absolute(folder.path())?.join(SUBFOLDER);
    let paths: Vec<_> = Shard::all(count).map(|shard| home.join(shard.file_name())).collect();
    let queue = SlurmQueue::new(&home);
    queue.wait_for_earlier_array()?;
    folder.reserve((0..count).map(|index| format!("{SUBFOLDER}/{index}.log")))?;
    folder.write_files(&[(SCRIPT.to_owned(), script(args, plugins, &home, count)?)])?;

    // No run is made twice, whether it was made without Slurm or under another --shards.
    let outdated = shards_of_other_splits(&home, folder.manifest(), count)?;
    let mut saved = SavedRuns::default();
    saved.read(folder.path(), folder.manifest())?;
    outdated.iter().try_for_each(|(path, manifest)| saved.read(path, manifest))?;

    let jobs = || {
        let job = |shard| Job::new(experiment, RunOptions { shard: Some(shard), ..args.options() });
        Shard::all(count).map(job).zip(&paths).enumerate()
    };
    let mut wanted = Vec::new();
    for (index, (job, path)) in jobs() {
        // With its folder claimed now, a job refuses to start if the inputs change while it is queued.
        let mut shard = job.claim(Some(path))?;
        shard.add_runs(&saved)?;
        wanted.extend(job.runs_left(&shard)?.any().then_some(index));
    }
    drop(saved);
    outdated.iter().try_for_each(|(path, _)| ResultFolder::open(path)?.delete())?;

    if !wanted.is_empty() {
        output::note(format_args!("Submitting {} of {count} shards to Slurm.", wanted.len()));
        let (status, refusal) = queue.submit_and_wait(sbatch(args, experiment.name(), &home, &wanted)?)?;
        let mut failed = Vec::new();
        for (index, (job, path)) in jobs() {
            failed.extend((job.runs_left(&job.claim(Some(path))?)?.untried > 0).then_some(index));
        }
        if !failed.is_empty() {
            // A site's wrapper around sbatch may submit the array and name it in words of its own.
            let refusal = refusal.filter(|_| failed.len() == wanted.len());
            return Err(refusal.unwrap_or_else(|| describe_failure(&failed, count, &home, status)));
        }
    }
    let results = folder.merge(&paths)?;
    // Shards stay while a run is broken, so that the next submission retries only that run.
    if results.broken.is_empty() {
        paths.iter().try_for_each(|path| ResultFolder::open(path)?.delete())?;
    }
    Ok(results)
}

/// The shards in `home` that are of this experiment, but not of a split into `count`.
fn shards_of_other_splits(
    home: &Path,
    whole: &Manifest,
    count: usize,
) -> Result<Vec<(PathBuf, Manifest)>, Failure> {
    let entries = fs::read_dir(home).map_err(Failure::cannot(format!("read {}", home.display())))?;
    let outdated = |path: PathBuf| {
        let manifest = Manifest::read(&path).ok()?;
        (manifest.fingerprint == whole.fingerprint && manifest.shard?.count() != count)
            .then_some((path, manifest))
    };
    Ok(entries.flatten().map(|entry| entry.path()).filter_map(outdated).collect())
}

fn absolute(path: &Path) -> Result<PathBuf, Failure> {
    path::absolute(path).map_err(|error| Failure::input(format_args!("{}: {error}", path.display())))
}

fn script(args: &Args, plugins: &[PathBuf], home: &Path, count: usize) -> Result<Vec<u8>, Failure> {
    let words = crate::plugins::command(plugins).map_err(Failure::cannot("find formic"))?;
    let program = words.iter().map(|word| quoted(word)).collect_vec().join(&b' ');
    let seed = args.job.experiment.seed.map_or(String::new(), |seed| format!(" --seed {seed}"));
    let all_granted = || "\"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\"".to_owned();
    let threads = args.job.threads.map_or_else(all_granted, |threads| threads.to_string());
    let RunOptions { exports, time_components, audit, .. } = args.options();
    let flags = (exports.into_iter().map(Export::option))
        .chain(time_components.then_some("time-components"))
        .chain(audit.then_some("audit"));
    let flags = flags.map(|flag| format!(" --{flag}")).join("");
    let index = "\"$SLURM_ARRAY_TASK_ID\"";
    let rest =
        format!("/shard-{index}-of-{count} --shard {index}/{count} --threads {threads}{seed}{flags}\n");
    let [file, home] = [&absolute(&args.job.experiment.file)?, home].map(|path| quoted(path.as_os_str()));
    Ok([b"#!/bin/sh\nexec ", &program[..], b" run ", &file, b" --out ", &home, rest.as_bytes()].concat())
}

/// `text` as one word for a POSIX shell.
fn quoted(text: &OsStr) -> Vec<u8> {
    let pieces: Vec<_> = text.as_encoded_bytes().split(|&byte| byte == b'\'').collect();
    [b"'", &pieces.join(&b"'\\''"[..])[..], b"'"].concat()
}

fn sbatch(args: &Args, name: &str, home: &Path, indexes: &[usize]) -> Result<Command, Failure> {
    let limit = args.max_jobs.map_or(String::new(), |limit| format!("%{limit}"));
    // All that `--quiet` hides is the job's id, which formic needs.
    let is_quiet = |option: &OsStr| option == "-Q" || spells(option, "--quiet", "--qu");
    let mut command = Command::new("sbatch");
    // Of two equal options the later wins, so the user's come last.
    command
        .args(["--wait", &format!("--array={}{limit}", ranges(indexes))])
        .arg(format!("--job-name={}", folder_stem(name)))
        .args([&format!("--output={}", log_pattern(home)?), "--open-mode=append"])
        .args(args.job.threads.map(|threads| format!("--cpus-per-task={threads}")))
        .args(args.sbatch_options.iter().filter(|option| !is_quiet(option)))
        .arg(home.with_file_name(SCRIPT));
    Ok(command)
}

/// Slurm expands `%` anywhere in a log's path, and has no way to spell a backslash beside a pattern.
fn log_pattern(home: &Path) -> Result<String, Failure> {
    match home.to_str().filter(|home| !home.contains('\\')) {
        Some(home) => Ok(format!("{}/%a.log", home.replace('%', "%%"))),
        None => Err(Failure::input(format_args!(
            "Slurm cannot write logs to {}; choose an --out whose path is UTF-8 and has no backslash",
            home.display()
        ))),
    }
}

/// Rising numbers in Slurm's short form, such as `0-3,7`.
fn ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).join(",")
}

fn describe_failure(failed: &[usize], count: usize, home: &Path, status: ExitStatus) -> Failure {
    let mut message = format!("{} of {count} shards did not finish (sbatch: {status})", failed.len());
    for index in failed.iter().take(MAX_FAILED_SHOWN) {
        let log = home.join(format!("{index}.log"));
        let hint = if log.exists() { format!("see {}", log.display()) } else { "it left no log".to_owned() };
        message += &format!("\n  shard {index}/{count}: {hint}");
    }
    Failure::broke(message + "\nFinished runs are kept: the same command submits only what is left.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indexes_are_written_as_ranges() {
        assert_eq!(ranges(&[0, 1, 2, 3, 7, 9, 10]), "0-3,7,9-10");
    }

    #[test]
    fn only_the_index_is_expanded_in_a_logs_path() {
        assert_eq!(log_pattern(Path::new("/100%a")).unwrap(), "/100%%a/%a.log");
        assert!(log_pattern(Path::new("/a\\b")).is_err());
    }
}
