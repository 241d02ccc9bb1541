//! Results go to standard output, everything else to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use itertools::Itertools;

use crate::failure::Failure;

/// Writes a result exactly as given.
pub fn result(text: impl Display) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    unless_closed(out.write_all(text.to_string().as_bytes()).and_then(|()| out.flush()))
}

/// Judges a write to standard output. A reader that stops early, as `head` does, is no failure.
pub fn unless_closed(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(Failure::cannot("write to standard output")),
    }
}

/// Writes a line of progress, a note or an error, with control characters made harmless.
pub fn note(text: impl Display) {
    // If standard error is closed, there is nowhere left to say so.
    let _ = writeln!(io::stderr().lock(), "{}", printable(&text.to_string()));
}

/// Writes the message of a failure, and gives its exit status.
pub fn failure(failure: Failure) -> u8 {
    note(format_args!("error: {}", failure.message));
    failure.status
}

/// Writes a line for each note and each warning.
pub fn remarks(notes: &[String], warnings: &[String]) {
    notes.iter().for_each(|text| note(format_args!("note: {text}")));
    warnings.iter().for_each(|text| note(format_args!("warning: {text}")));
}

/// Spells out control characters other than line ends, so that users' text cannot steer the terminal.
pub fn printable(text: &str) -> String {
    text.split('\n').map(formic_messages::printable).join("\n")
}

/// Lines of a term and its text, with the texts aligned.
pub fn columns(rows: &[(String, String)], indent: &str) -> String {
    let width = rows.iter().map(|(term, _)| term.chars().count()).max().unwrap_or(0);
    rows.iter()
        .map(|(term, text)| format!("{indent}{term:width$}  {text}").trim_end().to_owned() + "\n")
        .collect()
}
