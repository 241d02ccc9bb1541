//! CSV whose numbers keep their precision and whose text stays text in a spreadsheet.

use std::io::{self, Write};

use serde_json::Value;

use super::spreadsheet_text;

const FLUSH_BYTES: usize = 64 * 1024;

/// Writes rows cell by cell. Most cells are numbers, which need no look for characters to quote.
pub(crate) struct CsvWriter<W> {
    out: W,
    buffer: Vec<u8>,
}

impl<W: Write> CsvWriter<W> {
    pub fn new<'a>(out: W, header: impl IntoIterator<Item = &'a str>) -> io::Result<Self> {
        let mut cells = Self { out, buffer: Vec::new() };
        for name in header {
            cells.text(name);
        }
        cells.end_row()?;
        Ok(cells)
    }

    #[inline]
    fn bare(&mut self, cell: &str) -> &mut Self {
        self.buffer.extend_from_slice(cell.as_bytes());
        self.buffer.push(b',');
        self
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-');
        if !text.starts_with('-') && text.bytes().all(is_plain) {
            return self.bare(text);
        }
        let text = spreadsheet_text(text);
        // Some spreadsheets split at semicolons and tabs, which would start a new cell inside the text.
        if text.contains([',', '"', '\n', '\r', ';', '\t']) {
            self.bare(&format!("\"{}\"", text.replace('"', "\"\"")))
        } else {
            self.bare(&text)
        }
    }

    /// A value of the experiment file: text as it is, anything else as JSON.
    pub fn value(&mut self, value: &Value) -> &mut Self {
        match value {
            Value::String(text) => self.text(text),
            other => self.text(&other.to_string()),
        }
    }

    #[inline]
    pub fn count(&mut self, count: impl itoa::Integer) -> &mut Self {
        self.bare(itoa::Buffer::new().format(count))
    }

    #[inline]
    pub fn truth(&mut self, truth: bool) -> &mut Self {
        self.bare(if truth { "true" } else { "false" })
    }

    /// The shortest digits that read back as the same number; an empty cell if it does not apply.
    #[inline]
    pub fn number(&mut self, number: impl Into<Option<f64>>) -> &mut Self {
        match number.into() {
            Some(number) if number.abs() < 1e15 && number == (number as i64) as f64 => {
                self.count(number as i64)
            }
            number => self.real(number),
        }
    }

    /// The same, but always with a point or an exponent, so that no reader takes the column for integers.
    #[inline]
    pub fn real(&mut self, number: impl Into<Option<f64>>) -> &mut Self {
        match number.into() {
            Some(number) if !number.is_nan() => self.bare(zmij::Buffer::new().format(number)),
            _ => self.bare(""),
        }
    }

    #[inline]
    pub fn end_row(&mut self) -> io::Result<()> {
        self.buffer.pop();
        self.buffer.push(b'\n');
        if self.buffer.len() >= FLUSH_BYTES {
            self.out.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(&self.buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_back(fill: impl FnOnce(&mut CsvWriter<&mut Vec<u8>>)) -> Vec<String> {
        let mut bytes = Vec::new();
        let mut cells = CsvWriter::new(&mut bytes, ["header"]).unwrap();
        fill(&mut cells);
        cells.end_row().unwrap();
        cells.finish().unwrap();
        let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(bytes.as_slice());
        reader.records().next().unwrap().unwrap().iter().map(str::to_owned).collect()
    }

    #[test]
    fn formulas_are_defused_and_other_text_is_kept() {
        let kept = ["<script>", "a_b%", "../x", "a,\"b\"\nc", "x;=1", "-5", "+1.5", "it's", "蚁群"];
        let defused = ["=1+1", "+a", "-a", "-inf", "@x", "\tx", " =1"];
        let row = read_back(|cells| kept.iter().chain(&defused).for_each(|text| _ = cells.text(text)));
        assert_eq!(row[..kept.len()], kept);
        assert_eq!(row[kept.len()..], defused.map(|text| format!("'{text}")));
    }

    #[test]
    fn numbers_read_back_exactly() {
        let numbers = [800.0, 0.1 + 0.2, -2.5e-300, 1e15, 1.7e300, 2f64.powi(63)];
        let row = read_back(|cells| {
            numbers.iter().for_each(|&number| _ = cells.number(number));
            cells.number(None).number(f64::NAN);
        });
        assert_eq!(row[..6].iter().map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>(), numbers);
        assert_eq!([&row[0], &row[6], &row[7]], ["800", "", ""]);
    }
}
