//! The rows of a table, as tasks or resources.

use std::path::Path;

use formic_messages::{InputError, Result, counted, quoted};

use super::decimal::Decimals;
use super::header::{Column, Header, TableOptions};
use crate::fields::{Field, FieldInfo, Holds, TaskField, TaskRow, check_name, truth};
use crate::limits::{MAX_FILE_BYTES, MAX_NAME_BYTES};
use crate::text::{Cells, Lines, Loader, names, number, utf8};

/// Room for a long row.
const MIN_WINDOW_BYTES: usize = 512;

pub(super) struct Table<'a, F> {
    pub lines: Lines<'a>,
    pub header: Header<F>,
    /// A generous guess, unless the file is compressed or a pipe.
    pub expected_rows: usize,
    decimals: Decimals,
    pub notes: &'a mut Vec<String>,
}

impl<F: Field> Table<'_, F> {
    /// Hands `read` the table in a file.
    pub fn read<T>(
        loader: &mut Loader,
        name: &str,
        options: &TableOptions,
        read: impl FnOnce(&mut Table<F>) -> Result<T>,
    ) -> Result<T> {
        let file_bytes = loader.path(name).metadata().map_or(0, |file| file.len());
        loader.read(name, MAX_FILE_BYTES, |text, notes| {
            let mut lines = Lines::new(text)?;
            let header = Header::read(&mut lines, options, notes)?;
            let row_bytes = lines.ahead().len() / (memchr::memchr_iter(b'\n', lines.ahead()).count() + 1);
            let expected_rows = (file_bytes / row_bytes.max(1) as u64 * 9 / 8) as usize;
            read(&mut Table { header, lines, expected_rows, decimals: Decimals::new(options.decimal), notes })
        })
    }

    /// Hands `take` each row that is not empty, with its line.
    #[inline]
    pub fn for_each_row(
        &mut self,
        mut take: impl FnMut(&mut F::Record<'_>, u64) -> Result<()>,
    ) -> Result<()> {
        let separator = self.header.separator;
        let (mut cells, mut window, mut rows, mut total_line) = (Cells::default(), 0, 0, None);
        // Either every row has an id or none does. A sum below a table has none.
        let (mut with_ids, mut first_line, mut comments) = (self.header.has(F::ID), 0, 0);
        let is_rare = |column: &Column<F>| matches!(column, Column::Field(info) if !info.field.is_common());
        let has_common_fields = !self.header.columns.iter().any(is_rare);
        loop {
            // Plain rows are read straight from the buffer. The text that is checked for them at once grows
            // with success, so a table that has none pays little.
            let ahead = self.lines.ahead();
            let text = valid_start(&ahead[..ahead.len().min(2 * window + MIN_WINDOW_BYTES)]);
            let (mark, line) = (self.decimals.plain_mark(separator), self.lines.number());
            let (bytes, count) = match has_common_fields {
                true => self.header.take_plain::<true>(text, mark, with_ids, line, &mut take),
                false => self.header.take_plain::<false>(text, mark, with_ids, line, &mut take),
            }?;
            (window, rows, total_line) = (bytes, rows + count, total_line.filter(|_| count == 0));
            self.lines.skip(bytes, count);

            if !self.lines.advance()? {
                break;
            }
            let line = self.lines.number();
            let on_line = |error: InputError| error.on_line(line);
            // A comment ends with its line, whatever quotes it has.
            let is_comment = self.lines.line().starts_with(b"# ") && !self.header.starts_with_command();
            if !is_comment {
                cells.read_row(&mut self.lines, separator).map_err(on_line)?;
            }
            if is_comment || self.header.is_comment(&cells) {
                comments += 1;
            } else if let Some(mut record) =
                self.header.read_cells(&cells, &mut self.decimals, line).map_err(on_line)?
            {
                if rows == 0 {
                    (with_ids, first_line) = (F::has_id(&record), line);
                } else if F::has_id(&record) != with_ids {
                    let remedy = format!("give every {} an id, and remove any row of sums", F::NOUN);
                    let error = InputError::new("the row has no `id`, but other rows do").remedy(remedy);
                    return Err(error.on_line(if with_ids { line } else { first_line }));
                }
                take(&mut record, line).map_err(on_line)?;
                total_line = (rows > 0 && self.header.is_total(&cells)).then_some(line);
                rows += 1;
            }
        }
        if rows == 0 && F::NEEDS_ROWS {
            let error = InputError::new(format!("the table has no {}s", F::NOUN));
            return Err(error.remedy("give at least one row below the header"));
        } else if let Some(line) = total_line {
            let error = InputError::new(format!("the last row looks like a total, not a {}", F::NOUN));
            return Err(error.remedy("remove it, or give it another name").on_line(line));
        }
        if comments > 0 {
            self.notes.push(format!("passed over {}", counted(comments, "comment")));
        }
        self.decimals.finish(separator)
    }
}

/// The first line of a table of tasks that has this `class` or `key`.
pub(crate) fn first_line_with(file: &Path, options: &TableOptions, field: &str, name: &str) -> Option<u64> {
    // A pipe cannot be read again.
    let file = file.to_str().filter(|_| file.is_file())?;
    let search = Table::<TaskField>::read(&mut Loader::new(Path::new("")), file, options, |table| {
        table.for_each_row(|TaskRow { task, .. }, _| {
            match if field == "key" { task.key } else { task.class } {
                Some(found) if found == name => Err(InputError::default()),
                _ => Ok(()),
            }
        })
    });
    search.err()?.line
}

/// As much of `bytes` as is UTF-8.
fn valid_start(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_else(|error| valid_start(&bytes[..error.valid_up_to()]))
}

/// Whether a cell is what a spreadsheet calls its row of totals.
fn is_total(cell: &[u8]) -> bool {
    let cell = cell.strip_suffix(b":").unwrap_or(cell);
    matches!(
        cell,
        b"Total"
            | b"TOTAL"
            | b"total"
            | b"Totals"
            | b"Grand Total"
            | b"Grand total"
            | b"Sum"
            | b"SUM"
            | b"Subtotal"
            | b"Average"
            | b"Mean"
            | b"Summe"
            | b"Gesamt"
            | b"Somme"
            | b"Totale"
            | b"Suma"
    )
}

impl<F: Field> Header<F> {
    /// Hands `take` the plain rows that `text` starts with, which follow `line`, and counts their bytes and lines.
    /// If all fields are `COMMON`, the others are constants, and cost nothing to fill in and check.
    #[inline(never)]
    fn take_plain<const COMMON: bool>(
        &self,
        text: &str,
        mark: u8,
        with_ids: bool,
        line: u64,
        take: &mut impl FnMut(&mut F::Record<'_>, u64) -> Result<()>,
    ) -> Result<(usize, u64)> {
        let (mut start, mut count) = (0, 0);
        loop {
            let mut record = F::blank();
            let end = self.read_plain::<COMMON>(text, start, mark, &mut record);
            let Some(end) = end.filter(|_| F::has_id(&record) == with_ids) else { return Ok((start, count)) };
            (start, count) = (end, count + 1);
            take(&mut record, line + count).map_err(|error| error.on_line(line + count))?;
        }
    }

    /// Reads the row at the position `at` of `text`, if it is as scripts write it, and says where the next one is.
    ///
    /// Anything else, errors included, is left to [`read_cells`](Self::read_cells). No field fails the tests under
    /// `COMMON`: they only show the compiler which fields it may leave out.
    #[inline(always)]
    fn read_plain<'a, const COMMON: bool>(
        &self,
        text: &'a str,
        mut at: usize,
        mark: u8,
        record: &mut F::Record<'a>,
    ) -> Option<usize> {
        // A row without a number may be empty, or the header again.
        let (mut columns, bytes, mut has_number) = (self.columns.iter(), text.as_bytes(), false);
        loop {
            let (column, rest) = (columns.next()?, bytes.get(at..)?);
            match *column {
                Column::Field(FieldInfo { field, holds: Holds::Number(domain, _), .. }) => {
                    if let Some((value, length)) = number::leading(rest, mark) {
                        if !domain.contains(value) || COMMON && !field.is_common() {
                            return None;
                        }
                        field.set_number(record, value);
                        (at, has_number) = (at + length, true);
                    }
                }
                _ => {
                    let length = self.plain_length(rest)?;
                    let cell = text.get(at..at + length)?;
                    match *column {
                        _ if length == 0 => {}
                        Column::Field(FieldInfo { field, .. }) if COMMON && field != F::ID => return None,
                        Column::Field(_) if COMMON => F::ID.set_text(record, cell),
                        Column::Field(FieldInfo { field, holds: Holds::Truth, name, .. }) => {
                            field.set_text(record, truth(name, cell).ok()?);
                        }
                        Column::Field(FieldInfo { field, .. }) => field.set_text(record, cell),
                        Column::Ignored => {}
                        Column::Unnamed => return None,
                    }
                    at += length;
                }
            }
            if *bytes.get(at)? != self.separator {
                break;
            }
            at += 1;
        }
        at += usize::from(bytes[at] == b'\r');
        (*bytes.get(at)? == b'\n' && has_number && columns.len() == 0).then_some(at + 1)
    }

    /// The length of the cell that `bytes` starts with, if it is text that can be taken as it stands.
    #[inline(always)]
    fn plain_length(&self, bytes: &[u8]) -> Option<usize> {
        let ends_cell = |&byte: &u8| byte == self.separator || byte == b'\n' || byte == b'\r';
        // Ids are mostly digits, which can be passed over at once.
        let digits = bytes.first_chunk().map_or(0, number::leading_digits);
        if ends_cell(bytes.get(digits)?) {
            return Some(digits);
        }
        let cell = &bytes[..digits + bytes[digits..].iter().position(ends_cell)?];
        let (first, last) = cell.first().zip(cell.last())?;
        let bare = |end: &u8| end.is_ascii_graphic() && *end != b'"';
        let is_plain = bare(first)
            && bare(last)
            && cell.len() <= MAX_NAME_BYTES
            && !cell.starts_with(b"# ")
            && (last.is_ascii_digit() || !is_total(cell));
        is_plain.then_some(cell.len())
    }

    /// How many cells a row needs: up to the last column that has a name.
    fn named(&self) -> usize {
        self.columns.iter().rposition(|column| !matches!(column, Column::Unnamed)).map_or(0, |last| last + 1)
    }

    fn starts_with_command(&self) -> bool {
        matches!(self.columns[0], Column::Field(FieldInfo { holds: Holds::Text, .. }))
    }

    /// Whether a row is named like one of totals, and is no task that merges the results of its parents.
    fn is_total(&self, cells: &Cells) -> bool {
        // A lone number may be a spreadsheet's sum or count of that column.
        let names_tasks = |(column, cell): (&Column<F>, &[u8])| {
            matches!(column, Column::Field(FieldInfo { holds: Holds::Ids, .. }))
                && !cell.is_empty()
                && number::parse(cell).is_none()
        };
        cells.iter().take(2).any(is_total) && !self.columns.iter().zip(cells.iter()).any(names_tasks)
    }

    /// Whether a row is a comment, and not an id such as `#2`, a spreadsheet's `#N/A`, or a script.
    fn is_comment(&self, cells: &Cells) -> bool {
        let is_short = cells.len() < self.named();
        match cells.get(0) {
            [b'#', b' ', ..] => is_short || !self.starts_with_command(),
            [b'#', rest @ ..] => {
                is_short && cells.len() == 1 && !rest.first().is_some_and(u8::is_ascii_digit)
            }
            _ => false,
        }
    }

    /// Reads any row, unless it is empty or the header again.
    #[inline(never)]
    fn read_cells<'a>(
        &self,
        cells: &'a Cells,
        decimals: &mut Decimals,
        line: u64,
    ) -> Result<Option<F::Record<'a>>> {
        let repeats_name = |(column, cell): (&Column<F>, &[u8])| match column {
            Column::Field(info) => names(cell, info.name),
            Column::Ignored | Column::Unnamed => true,
        };
        let is_blank =
            |cell: &[u8]| cell.is_empty() || str::from_utf8(cell).is_ok_and(|text| text.trim().is_empty());
        let named = self.named();
        if cells.iter().all(is_blank) {
            return Ok(None);
        } else if cells.len() < named || !cells.iter().skip(self.columns.len()).all(is_blank) {
            return Err(miscount(cells, named));
        } else if self.columns.iter().zip(cells.iter()).all(repeats_name) {
            return Ok(None);
        }
        let mut record = F::blank();
        for (position, (column, cell)) in self.columns.iter().zip(cells.iter()).enumerate() {
            match column {
                _ if is_blank(cell) => {}
                Column::Ignored => {}
                Column::Unnamed => {
                    let cause = format!("column {} has no name, but holds {}", position + 1, quoted(cell));
                    return Err(InputError::new(cause).remedy("name the column in the header, or empty it"));
                }
                Column::Field(info) => {
                    let text = utf8(cell)?.trim();
                    match info.holds {
                        Holds::Number(domain, _) => {
                            let value = decimals.read(text, info.name, line)?;
                            info.field.set_number(&mut record, domain.check(info.name, value)?);
                        }
                        Holds::Name(_) => info.field.set_text(&mut record, check_name(info.name, text)?),
                        Holds::Truth => info.field.set_text(&mut record, truth(info.name, text)?),
                        Holds::Text | Holds::Ids => info.field.set_text(&mut record, text),
                    }
                }
            }
        }
        Ok(Some(record))
    }
}

fn miscount(cells: &Cells, named: usize) -> InputError {
    let cause = format!(
        "the row has {}, but the table has {}",
        counted(cells.len(), "cell"),
        counted(named, "column")
    );
    InputError::new(cause).remedy(if cells.len() >= named {
        "put quotes around a cell that holds the separator, such as a number with a decimal comma"
    } else if cells.get(0).starts_with(b"#") {
        "give every column a cell or, for a comment, put a space after the `#`"
    } else {
        "give every column a cell, if only an empty one, and check that the file is not cut short"
    })
}
