//! The attributes of any element, with errors that name them.

use formic_messages::{InputError, Result, quoted, spelling};
use roxmltree::Node;

use super::units;
use crate::fields::check_name;
use crate::text::{LineFinder, number};

/// A way to read an attribute, and the spelling that it expects.
pub(super) type Spelling<T = f64> = (fn(&str) -> Option<T>, &'static str);

pub(super) const BANDWIDTH: Spelling = (units::mbps, "a bandwidth such as 125MBps");
pub(super) const TIME: Spelling = (units::seconds, "a time such as 50us");
pub(super) const COUNT: Spelling = (|text| number::parse(text.trim().as_bytes()), "a count");
const RADICAL: Spelling<Vec<[u64; 2]>> = (units::ranges, "ranges that do not overlap, such as 0-15,32");

#[derive(Clone, Copy)]
pub(super) struct Element<'a>(pub Node<'a, 'a>);

impl<'a> Element<'a> {
    pub fn tag(self) -> &'a str {
        self.0.tag_name().name()
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.0.children().filter(Node::is_element).map(Self)
    }

    /// Places an error on its line. This searches the text, so it is only for errors.
    pub fn place(self, error: InputError) -> InputError {
        error
            .on_line(LineFinder::new(self.0.document().input_text().as_bytes()).line_at(self.0.range().start))
    }

    pub fn lacks(self, name: &str) -> InputError {
        InputError::new(format!("the `{}` lacks `{name}`", self.tag()))
    }

    /// An attribute that is given and not blank.
    pub fn text(self, name: &str) -> Option<&'a str> {
        self.0.attribute(name).filter(|text| !text.trim().is_empty())
    }

    /// An attribute that names something, and must be given.
    pub fn name(self, name: &str) -> Result<&'a str> {
        checked_name(name, self.0.attribute(name).ok_or_else(|| self.lacks(name))?)
    }

    pub fn value<T>(self, name: &str, (read, expected): Spelling<T>) -> Result<Option<T>> {
        let read = |text| read(text).ok_or_else(|| InputError::must_be(name, expected, quoted(text)));
        self.text(name).map(read).transpose()
    }

    /// The one of the `known` words that an attribute is, in any letter case.
    pub fn word(self, name: &str, known: &[&'static str]) -> Result<Option<&'static str>> {
        let find = |text: &str| {
            spelling::find(text.trim(), known.iter().copied()).ok_or_else(|| {
                let advice = spelling::advice(text, known.iter().copied());
                InputError::new(format!("unknown `{name}` {}", quoted(text))).remedy(advice)
            })
        };
        self.text(name).map(find).transpose()
    }

    /// The ranges that number the hosts of a cluster or cabinet.
    pub fn radical(self) -> Result<Vec<[u64; 2]>> {
        self.value("radical", RADICAL)?.ok_or_else(|| self.lacks("radical"))
    }

    /// Those numbers, in the order in which they are written.
    pub fn host_numbers(self) -> Result<impl Iterator<Item = u64>> {
        Ok(self.radical()?.into_iter().flat_map(|[first, last]| first..=last))
    }

    /// The name that a cluster or cabinet makes of a host's number, or of its router's stem.
    pub fn member_name(self, stem: impl std::fmt::Display) -> Result<String> {
        let [prefix, suffix] = ["prefix", "suffix"].map(|name| self.0.attribute(name).unwrap_or_default());
        let name = format!("{prefix}{stem}{suffix}");
        checked_name("id", &name)?;
        Ok(name)
    }
}

fn checked_name<'a>(field: &str, name: &'a str) -> Result<&'a str> {
    if check_name(field, name)?.contains(char::REPLACEMENT_CHARACTER) {
        return Err(InputError::must_be(field, "UTF-8 text", quoted(name)).remedy("save the file as UTF-8"));
    }
    Ok(name)
}
