//! A scratch folder in which to write files and run the command.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::TempDir;

/// An empty folder that is removed when dropped.
pub struct Folder(TempDir);

/// What one call of the command did.
#[derive(Debug)]
pub struct Output {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and any folders that lead to it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The rows of a CSV file, by column name.
    pub fn rows(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        rows(&self.read(name))
    }

    /// The cells of a CSV file under one heading.
    pub fn column(&self, name: &str, heading: &str) -> Vec<String> {
        self.rows(name).iter().map(|row| row[heading].clone()).collect()
    }

    /// Asserts that pdfLaTeX compiles this text as the body of an article, and that it fits the pages.
    #[track_caller]
    pub fn compile_latex(&self, body: &str) {
        self.write(
            "paper.tex",
            format!(
                "\\documentclass{{article}}\\begin{{document}}\n{{\\hfuzz=99pt\\listoftables}}\n{body}\\end{{document}}\n"
            ),
        );
        // The second pass reads the labels and the list of tables.
        for _ in 0..2 {
            let mut latex = Command::new("pdflatex");
            let output =
                latex.args(["-halt-on-error", "paper.tex"]).current_dir(self.0.path()).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        }
        let log = String::from_utf8_lossy(&fs::read(self.path("paper.log")).unwrap()).into_owned();
        for fault in ["Overfull", "too large", "multiply defined", "undefined", "Missing character"] {
            assert!(!log.contains(fault), "{fault}:\n{log}");
        }
    }

    /// The command, set to run in this folder.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_formic-under-test"));
        command.args(args).current_dir(self.0.path());
        command
    }

    /// Runs the command in this folder to its end.
    pub fn formic(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args))
    }
}

/// The rows of a CSV table, by column name.
pub fn rows(table: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(table.as_bytes()).deserialize().map(Result::unwrap).collect()
}

/// `text` with each run of white space as one space.
pub fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Asserts that `text` has each of `parts`, with any run of white space taken for one space.
#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    let words = words(text);
    for part in parts {
        assert!(words.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(90), "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

impl Output {
    /// Runs `command` to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Asserts success, and gives standard output.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Asserts exit status 2, no result, and a message that holds each of `parts`.
    #[track_caller]
    pub fn refused(self, parts: &[&str]) {
        assert_eq!((self.status, self.stdout.as_str()), (Some(2), ""), "{}", self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "`{part}` is not in:\n{}", self.stderr);
        }
    }
}
