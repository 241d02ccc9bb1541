//! JSON, borrowed from a text that is held whole.

use std::borrow::Cow;

use formic_messages::{InputError, Result, printable, quoted};
use serde::Deserialize;
use serde_json::value::RawValue;

/// A string, which is copied only if it has escapes.
#[derive(Deserialize, PartialEq, Eq, Hash)]
pub(crate) struct Name<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Reads a whole file. `what` says what it should be.
pub(crate) fn parse<'a, T: Deserialize<'a>>(bytes: &'a [u8], what: &str) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|error| {
        let message: String =
            error.to_string().replace("expected f64", "expected a number").chars().take(200).collect();
        InputError::new(format!("this is not {what}: {}", printable(&message)))
            .on_line(error.line().max(1) as u64)
    })
}

/// A string or a number, as text.
pub(crate) fn name<'a>(raw: &'a RawValue, key: &str) -> Result<Cow<'a, str>> {
    let json = raw.get();
    if json.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
        return Ok(json.into());
    }
    let not_a_name = |_| InputError::must_be(key, "a string or a number", quoted(json));
    serde_json::from_str(json).map(|Name(text)| text).map_err(not_a_name)
}
