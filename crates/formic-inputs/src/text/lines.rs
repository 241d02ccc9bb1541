//! Lines of a stream, lent out of one small buffer.

use std::io::Read;
use std::ops::Range;

use formic_messages::{InputError, Result};

use crate::limits::MAX_LINE_BYTES;

/// Small enough to stay in the processor's cache between being read, hashed and parsed.
const BUFFER_BYTES: usize = 128 * 1024;

/// Steps through lines that end in LF, CR LF or CR.
pub(crate) struct Lines<'a> {
    reader: &'a mut dyn Read,
    buffer: Vec<u8>,
    line: Range<usize>,
    unread: Range<usize>,
    at_end: bool,
    number: u64,
}

impl<'a> Lines<'a> {
    pub fn new(reader: &'a mut dyn Read) -> Result<Self> {
        let buffer = vec![0; BUFFER_BYTES];
        let mut lines = Self { reader, buffer, line: 0..0, unread: 0..0, at_end: false, number: 0 };
        lines.refill()?;
        refuse_binary(lines.ahead())?;
        Ok(lines)
    }

    /// The text after the present line, as far as it has been read.
    pub fn ahead(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    /// The present line, without its ending.
    #[inline]
    pub fn line(&self) -> &[u8] {
        &self.buffer[self.line.clone()]
    }

    /// The number of the present line, from 1.
    #[inline]
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Moves to the next line, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            let ahead = self.ahead();
            let (length, ending) = match memchr::memchr2(b'\n', b'\r', ahead).map(|at| (at, &ahead[at..])) {
                Some((length, [b'\r', b'\n', ..])) => (length, 2),
                Some((length, [b'\n', ..] | [_, _, ..])) => (length, 1),
                // A CR that ends the buffer may be half of a CR LF.
                _ if !self.at_end => {
                    self.refill()?;
                    continue;
                }
                Some((length, _)) => (length, 1),
                None if ahead.is_empty() => return Ok(false),
                None => (ahead.len(), 0),
            };
            self.line = self.unread.start..self.unread.start + length;
            self.unread.start += length + ending;
            self.number += 1;
            return Ok(true);
        }
    }

    /// Passes over the first `bytes` of [`ahead`](Self::ahead), which are so many whole `lines`.
    pub fn skip(&mut self, bytes: usize, lines: u64) {
        self.unread.start += bytes;
        self.number += lines;
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        self.buffer.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        if self.unread.end >= MAX_LINE_BYTES {
            let cause = format!("the line is too long: the limit is {} MB", MAX_LINE_BYTES / 1_000_000);
            return Err(InputError::new(cause).on_line(self.number + 1));
        } else if self.unread.end == self.buffer.len() {
            self.buffer.resize((2 * self.buffer.len()).min(MAX_LINE_BYTES), 0);
        }
        while !self.at_end && self.unread.end < self.buffer.len() {
            let count = self.reader.read(&mut self.buffer[self.unread.end..])?;
            self.unread.end += count;
            self.at_end = count == 0;
        }
        Ok(())
    }
}

/// Refuses a file that starts with these bytes, unless they are text.
pub(crate) fn refuse_binary(start: &[u8]) -> Result<()> {
    if start.starts_with(b"PK\x03\x04") {
        let error = InputError::new("the file is a workbook or a zip archive, not text");
        return Err(error.remedy("save the sheet as CSV, or unpack the archive"));
    } else if start.contains(&0) {
        let error = InputError::new("the file is not text: it holds zero bytes");
        return Err(error.remedy("save it as UTF-8; of compressed files, only gzip is read"));
    }
    Ok(())
}

/// The line that each row came from. It takes memory only where lines were skipped.
#[derive(Debug, Default)]
pub(crate) struct RowLines {
    /// The first row and line of each run of consecutive lines.
    runs: Vec<(usize, u64)>,
    rows: usize,
    last_line: u64,
}

impl RowLines {
    #[inline]
    pub fn push(&mut self, line: u64) {
        if self.rows == 0 || line != self.last_line + 1 {
            self.runs.push((self.rows, line));
        }
        self.rows += 1;
        self.last_line = line;
    }

    pub fn of_row(&self, row: usize) -> u64 {
        let (first_row, line) = self.runs[self.runs.partition_point(|&(first_row, _)| first_row <= row) - 1];
        line + (row - first_row) as u64
    }
}

/// Finds the lines of places in a text that is held whole. It is quick for places in order.
pub(crate) struct LineFinder<'a> {
    text: &'a [u8],
    offset: usize,
    line: u64,
}

impl<'a> LineFinder<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    pub fn line_at(&mut self, offset: usize) -> u64 {
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        self.line += memchr::memchr_iter(b'\n', &self.text[self.offset..offset]).count() as u64;
        self.offset = offset;
        self.line
    }

    /// The line of a piece that was borrowed from the text.
    pub fn line_of(&mut self, piece: &str) -> u64 {
        self.line_at(piece.as_ptr().addr() - self.text.as_ptr().addr())
    }
}
