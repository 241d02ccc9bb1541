//! Refuses classes or keys that differ only in letter case.
//!
//! Matching is exact, so `GPU` beside `gpu` would split one class in two, and keep tasks from resources.

use std::sync::Arc;

use formic_core::model::DEFAULT_CLASS;
use formic_messages::{InputError, Result, quoted};
use rustc_hash::FxHashMap;

use crate::formats::csv::{TableOptions, first_line_with};

/// The classes, keys or zones that one file or entry can give.
#[derive(Clone, Debug)]
pub(crate) struct NameList {
    pub field: &'static str,
    pub names: Arc<[String]>,
    /// The entry or file, as an error without a cause.
    pub place: InputError,
    pub lines: NameLines,
}

/// Where in their file the names of a list stand.
#[derive(Clone, Debug)]
pub(crate) enum NameLines {
    /// The line of each; none for the experiment file.
    Known(Vec<u64>),
    /// In a table of tasks. It is searched only for a message, which spares each of its rows a lookup.
    InTasks(TableOptions),
}

impl NameList {
    /// The names of a field of the experiment file.
    pub fn written(field: &'static str, names: Arc<[String]>, place: InputError) -> Self {
        Self { field, names, place, lines: NameLines::Known(Vec::new()) }
    }

    /// The class of tasks or resources that name none.
    pub fn default_class() -> Self {
        Self::written("class", [DEFAULT_CLASS.to_owned()].into(), InputError::default())
    }

    /// Where the name at `index` is written.
    pub fn place_of(&self, index: usize) -> InputError {
        let Self { field, names, place, lines } = self;
        let line = match lines {
            NameLines::Known(lines) => lines.get(index).copied(),
            NameLines::InTasks(options) => {
                place.file.as_ref().and_then(|file| first_line_with(file, options, field, &names[index]))
            }
        };
        InputError { line, ..place.clone() }
    }
}

/// One name of a list.
#[derive(Clone, Copy)]
struct ListedName<'a>(&'a NameList, usize);

impl<'a> ListedName<'a> {
    fn name(self) -> &'a str {
        &self.0.names[self.1]
    }

    fn is_lowercase(self) -> bool {
        self.name().chars().all(|letter| letter.to_lowercase().eq([letter]))
    }

    fn place(self) -> InputError {
        self.0.place_of(self.1)
    }
}

pub(crate) fn check<'a>(lists: impl Iterator<Item = &'a NameList> + Clone) -> Result<()> {
    for field in ["class", "key"] {
        let lists = lists.clone().filter(|list| list.field == field);
        let uses = lists.flat_map(|list| (0..list.names.len()).map(move |index| ListedName(list, index)));
        // Of two such names one has a capital, so the millions that can be generated need no table.
        let mut capitalized = FxHashMap::default();
        for name in uses.clone().filter(|name| !name.is_lowercase()) {
            capitalized.entry(name.name().to_lowercase()).or_insert(name);
        }
        if capitalized.is_empty() {
            continue;
        }
        for other in uses {
            let first = capitalized.get(&other.name().to_lowercase());
            if let Some(&first) = first.filter(|first| first.name() != other.name()) {
                return Err(clash(first, other));
            }
        }
    }
    Ok(())
}

fn clash(capitalized: ListedName, other: ListedName) -> InputError {
    let other_place = match other.place() {
        _ if other.0.field == "class" && other.name() == DEFAULT_CLASS => "the default".to_owned(),
        InputError { file: Some(file), line: Some(line), .. } => {
            format!("on line {line} of {}", quoted(&*file.file_name().unwrap_or_default().to_string_lossy()))
        }
        InputError { key, .. } => format!("in {}", quoted(key.join("."))),
    };
    let cause = format!(
        "the {} {} differs only in letter case from {}, {other_place}",
        other.0.field,
        quoted(capitalized.name()),
        quoted(other.name())
    );
    capitalized.place().because(cause).remedy("spell the two alike, or give one another name")
}
