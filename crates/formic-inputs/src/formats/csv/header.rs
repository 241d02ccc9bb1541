//! Finds a table's header and separator, and the field of each column.

use formic_messages::{InputError, Node, Result, counted, quoted, spelling};
use schemars::JsonSchema;
use serde::Serialize;

use super::decimal::{Mark, is_number};
use crate::fields::{Field, FieldInfo, Holds};
use crate::text::{Cells, Lines, names, number};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// Columns that are plainly meant for people. Any other could be a field under a wrong name.
const ANNOTATIONS: [&str; 8] =
    ["note", "notes", "comment", "comments", "remark", "remarks", "description", "label"];
/// How far down the header may stand.
const SEARCHED_LINES: usize = 200;

/// What a table cannot say for itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub(crate) struct TableOptions {
    /// The table's decimal mark. Only with it is the other mark in `1,234` or `1.234` one of thousands.
    pub(super) decimal: Option<Mark>,
    /// Columns to pass over. Any other that is neither a field nor plainly a remark is an error.
    #[schemars(default)]
    ignore_columns: Vec<String>,
}

impl TableOptions {
    pub const KEYS: &[&str] = &["decimal", "ignore_columns"];

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub fn read(node: &Node) -> Result<Self> {
        let mark = |word| if word == "point" { Mark::Point } else { Mark::Comma };
        Ok(Self {
            decimal: node.optional("decimal", |node| node.word(&["point", "comma"]))?.map(mark),
            ignore_columns: node
                .optional("ignore_columns", |node| node.list(Node::text))?
                .unwrap_or_default(),
        })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Column<F> {
    Field(FieldInfo<F>),
    /// It is passed over.
    Ignored,
    /// It has no name, and so must have no values.
    Unnamed,
}

pub(super) struct Header<F> {
    pub separator: u8,
    pub columns: Vec<Column<F>>,
}

fn field_of<F: Field>(cell: &[u8]) -> Option<&'static FieldInfo<F>> {
    F::COLUMNS.iter().find(|info| names(cell, info.name))
}

/// Where a header seems to stand.
struct Location {
    line: u64,
    separator: u8,
    names_fields: bool,
}

/// The line and the separator that yield the most fields' names, or else the most cells.
fn locate<F: Field>(start: &[u8]) -> Result<Option<Location>> {
    let (mut start, mut cells) = (start, Cells::default());
    let mut lines = Lines::new(&mut start)?;
    let (mut best, mut separators) = (None, SEPARATORS.to_vec());
    let mut searched = 0;
    while searched < SEARCHED_LINES && lines.advance()? {
        let line = lines.line();
        if let Some(stated) = stated_separator(line) {
            separators = vec![stated];
            continue;
        } else if is_blank(line) {
            continue;
        }
        searched += 1;
        let mut is_data = false;
        for &separator in &separators {
            cells.clear();
            if cells.add_line(line, separator).is_ok() {
                let fields = cells.iter().filter(|cell| field_of::<F>(cell).is_some()).count();
                let score = (fields, cells.iter().filter(|cell| !cell.is_empty()).count());
                if best.is_none_or(|(best, _, _): ((usize, usize), _, _)| {
                    score > best && (fields > 0 || best.0 == 0)
                }) {
                    best = Some((score, lines.number(), separator));
                }
                is_data |= fields == 0 && cells.iter().any(|cell| number::parse(cell).is_some());
            }
        }
        // Looking further could take a second table's header, and pass over the first table.
        if is_data && best.is_some_and(|((fields, cells), _, _)| 2 * fields > cells) {
            break;
        }
    }
    Ok(best.map(|((fields, _), line, separator)| Location { line, separator, names_fields: fields > 0 }))
}

/// The line of the first row, if that is one number.
fn lone_number(mut start: &[u8], separator: u8) -> Result<Option<u64>> {
    let (mut lines, mut cells) = (Lines::new(&mut start)?, Cells::default());
    let is_no_row =
        |line: &[u8]| is_blank(line) || line.starts_with(b"# ") || stated_separator(line).is_some();
    while lines.advance()? && is_no_row(lines.line()) {}
    let is_lone = cells.add_line(lines.line(), separator) == Ok(true)
        && is_number(cells.get(0))
        // `1 500` may be an id and its work.
        && !cells.get(0).contains(&b' ')
        && cells.iter().skip(1).all(<[u8]>::is_empty);
    Ok(is_lone.then(|| lines.number()))
}

/// The separator of Excel's `sep=;` line.
fn stated_separator(line: &[u8]) -> Option<u8> {
    let (start, rest) = line.strip_prefix(b"\"").unwrap_or(line).split_at_checked(4)?;
    let (&separator, rest) = rest.split_first()?;
    let usable = separator.is_ascii() && !separator.is_ascii_alphanumeric() && !b"\".-+".contains(&separator);
    (start.eq_ignore_ascii_case(b"sep=") && usable && is_blank(rest)).then_some(separator)
}

fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|byte| byte.is_ascii_whitespace() || SEPARATORS.contains(byte) || *byte == b'"')
}

impl<F: Field> Header<F> {
    /// Moves `lines` to the header, and reads it. A lone column of numbers needs none.
    pub fn read(lines: &mut Lines, options: &TableOptions, notes: &mut Vec<String>) -> Result<Self> {
        let Some(Location { line, separator, names_fields }) = locate::<F>(lines.ahead())? else {
            // Past a limit, that is the better thing to report.
            while lines.advance()? && is_blank(lines.line()) {}
            let remedy = format!("start it with a header, and give a row for each {}", F::NOUN);
            return Err(InputError::new("the file is empty, or starts with no header").remedy(remedy));
        };
        // `1,5` may be two cells, unless the user has said what a comma means in a number.
        let lone_separator = if options.decimal.is_some() { b';' } else { separator };
        if !names_fields
            && let Some(info) = F::COLUMNS.iter().find(|info| Some(info.field) == F::LONE)
            && let Some(first_row) = lone_number(lines.ahead(), lone_separator)?
        {
            while lines.number() + 1 < first_row && lines.advance()? {}
            notes.push(format!("read the lone column of numbers as `{}`", info.name));
            return Ok(Self { separator: lone_separator, columns: vec![Column::Field(*info)] });
        }
        let mut titles = Vec::new();
        while lines.advance()? && lines.number() < line {
            if !is_blank(lines.line()) && stated_separator(lines.line()).is_none() {
                titles.push((lines.number(), lines.line().to_vec()));
            }
        }
        if !titles.is_empty() {
            notes.push(format!("passed over {} above the header", counted(titles.len(), "line")));
        }
        let mut header = Self::parse(lines, separator, &options.ignore_columns, notes)
            .map_err(|error| error.on_line(line))?;
        if let Some((above, _)) = titles.iter().find(|(_, title)| header.could_be_row(title)) {
            let cause = format!("this looks like a {}, but stands above the header on line {line}", F::NOUN);
            let remedy = "move the header to the top or, for a title, start the line with `# `";
            return Err(InputError::new(cause).remedy(remedy).on_line(*above));
        } else if let [Column::Field(FieldInfo { holds: Holds::Number(..), .. })] = header.columns[..] {
            header.separator = lone_separator;
        }
        Ok(header)
    }

    /// Whether `line` has a cell for each column, and numbers where they belong. Only the work must be given.
    fn could_be_row(&self, line: &[u8]) -> bool {
        let mut cells = Cells::default();
        let fits = cells.add_line(line, self.separator).is_ok() && cells.len() == self.columns.len();
        let needs_number = |&(column, cell): &(&Column<F>, &[u8])| match column {
            Column::Field(FieldInfo { field, holds: Holds::Number(..), .. }) => {
                !cell.is_empty() || Some(*field) == F::LONE
            }
            _ => false,
        };
        let mut numbers = self.columns.iter().zip(cells.iter()).filter(needs_number).peekable();
        fits && !line.starts_with(b"#")
            && numbers.peek().is_some()
            && numbers.all(|(_, cell)| is_number(cell))
    }

    fn parse(lines: &mut Lines, separator: u8, ignored: &[String], notes: &mut Vec<String>) -> Result<Self> {
        let mut cells = Cells::default();
        cells.read_row(lines, separator)?;
        let mut header = Self { separator, columns: Vec::new() };
        for cell in cells.iter() {
            let column = match field_of::<F>(cell) {
                _ if cell.is_empty() => Column::Unnamed,
                _ if ignored.iter().any(|name| names(cell, name)) => Column::Ignored,
                Some(info) if header.has(info.field) => {
                    return Err(InputError::new(format!("the column `{}` appears twice", info.name))
                        .remedy("keep one"));
                }
                Some(info) => Column::Field(*info),
                None if ANNOTATIONS.iter().any(|name| names(cell, name)) => {
                    notes.push(format!("passed over the column {}", quoted(cell)));
                    Column::Ignored
                }
                None => return Err(unknown::<F>(cell)),
            };
            header.columns.push(column);
        }
        // pandas and R write row numbers in a first column without a name.
        if let [first @ Column::Unnamed, _, ..] = &mut header.columns[..] {
            *first = Column::Ignored;
            notes.push("passed over the first column, which has no name".to_owned());
        }
        Ok(header)
    }

    pub fn has(&self, field: F) -> bool {
        self.columns.iter().any(|column| matches!(column, Column::Field(info) if info.field == field))
    }
}

fn unknown<F: Field>(cell: &[u8]) -> InputError {
    let (name, known) = (String::from_utf8_lossy(cell), F::COLUMNS.iter().map(|info| info.name));
    if is_number(cell) {
        let remedy = format!("start with a row of names out of `{}`", known.collect::<Vec<_>>().join("`, `"));
        return InputError::new(format!("the table has no header: {} is no column's name", quoted(cell)))
            .remedy(remedy);
    }
    let advice = match name.to_lowercase().as_str() {
        "outages" | "launcher" | "count" if F::NOUN == "resource" => {
            "only the experiment file can give it".to_owned()
        }
        _ => spelling::advice(&name, known),
    };
    let stop = if advice.ends_with('?') { "" } else { "." };
    InputError::new(format!("unknown column {}", quoted(cell)))
        .remedy(format!("{advice}{stop} To pass over a column, list it in `ignore_columns`"))
}
