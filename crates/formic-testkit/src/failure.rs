//! What a failed check leaves behind.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use crate::{Case, Rule, replay};

/// The most lines of a replay file that a message shows.
const MAX_LINES: usize = 30;

/// A broken contract, with the smallest case found that breaks it.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The names of the components under test.
    pub subject: String,
    /// The rule that was broken.
    pub rule: Rule,
    /// What happened.
    pub cause: String,
    /// The case in which it happened.
    pub case: Case,
}

impl Failure {
    /// Writes the case into `folder` as `experiment.yaml`, `tasks.csv` and, for a workflow, `edges.csv`. Gives the
    /// first one's path.
    pub fn write(&self, folder: &Path) -> io::Result<PathBuf> {
        fs::create_dir_all(folder)?;
        replay::files(&self.case).iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        Ok(folder.join(replay::EXPERIMENT_FILE))
    }

    /// Writes the case into a folder of its own in `replays`, and says how to replay it with `command`.
    pub fn save(&self, replays: &Path, command: &str) -> io::Result<String> {
        let mut hasher = DefaultHasher::new();
        replay::files(&self.case).hash(&mut hasher);
        let name = self.subject.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let path = self.write(&replays.join(format!("{name}-{:08x}", hasher.finish() as u32)))?;
        let (verb, comment) = match self.rule {
            Rule::Runs | Rule::Audit => ("run --audit", ""),
            Rule::Completes => ("run --audit", ", and see `failed`"),
            Rule::Repeats => ("trace", " a few times, and compare"),
            Rule::Returns => ("trace", ", and see where it stops"),
            Rule::Forecasts | Rule::KeepsSecrets => ("trace", ", and see the decisions and forecasts"),
        };
        Ok(format!("Replay it{comment}:\n    {command} {verb} {path:?}"))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "`{}` breaks its contract: {}", self.subject, self.cause)?;
        if self.rule == Rule::Repeats {
            writeln!(out, "Look for a hash map or set, a clock, a global, or chance not from `rng()`.")?;
        }
        for (name, text) in replay::files(&self.case) {
            writeln!(out, "\n{name}:")?;
            text.lines().take(MAX_LINES).try_for_each(|line| writeln!(out, "    {line}"))?;
            if let more @ 1.. = text.lines().skip(MAX_LINES).count() {
                writeln!(out, "    and {more} more lines")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Failure {}
