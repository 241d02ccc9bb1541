//! From a file's bytes to lines and numbers.

mod cells;
mod file;
pub(crate) mod json;
mod lines;
pub(crate) mod number;
pub(crate) mod xml;

use formic_messages::{InputError, Result, quoted};

pub(crate) use cells::Cells;
pub use file::InputFile;
pub(crate) use file::{Loader, Provenance};
pub(crate) use lines::{LineFinder, Lines, RowLines, refuse_binary};

/// `bytes` as text.
#[inline]
pub(crate) fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| {
        InputError::new(format!("{} is not UTF-8 text", quoted(bytes))).remedy("save the file as UTF-8")
    })
}

/// The pieces of a line between its spaces and tabs.
#[inline]
pub(crate) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| byte <= b' ').filter(|word| !word.is_empty())
}

/// Whether a header's cell is `name`, whatever its case and punctuation: `Work (MI)` is `work_mi`.
pub(crate) fn names(cell: &[u8], name: &str) -> bool {
    fn letters(name: &[u8]) -> impl Iterator<Item = char> {
        name.utf8_chunks()
            .flat_map(|chunk| chunk.valid().chars())
            .filter(|c| c.is_alphanumeric())
            .map(|c| c.to_ascii_lowercase())
    }
    letters(cell).eq(letters(name.as_bytes()))
}
