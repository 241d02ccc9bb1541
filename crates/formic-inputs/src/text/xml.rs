//! XML, as leniently as SimGrid reads it.

use formic_messages::{InputError, Result, printable};
use memchr::memmem;
use roxmltree::{Document, Error, ParsingOptions};

use super::LineFinder;
use crate::limits::MAX_XML_NODES;

/// Mends what SimGrid allows and XML forbids. Every line stays where it is.
pub(crate) fn mend(bytes: &mut [u8]) {
    blank_comments(bytes);
    // Blank lines and comments may stand above the XML declaration. Under another name it may stand there.
    if let Some(start) = memmem::find(bytes, b"<?xml") {
        bytes[start + 2] = b'_';
    }
}

/// Turns each comment into spaces. SimGrid allows anything in one, even the `--` that XML forbids.
fn blank_comments(mut rest: &mut [u8]) {
    while let Some(start) = memmem::find(rest, b"<!--")
        && let Some(length) = memmem::find(&rest[start + 4..], b"-->")
    {
        let comment;
        (comment, rest) = rest[start..].split_at_mut(4 + length + 3);
        comment.iter_mut().filter(|byte| !byte.is_ascii_whitespace()).for_each(|byte| *byte = b' ');
    }
}

pub(crate) fn parse(text: &str) -> Result<Document<'_>> {
    // A few nested entities can expand to any size, and no format here has a use for them.
    if let Some(offset) = text.find("<!ENTITY") {
        let error =
            InputError::new("XML entity declarations are not allowed").remedy("write their values out");
        return Err(error.on_line(LineFinder::new(text.as_bytes()).line_at(offset)));
    }
    let options = ParsingOptions { allow_dtd: true, nodes_limit: MAX_XML_NODES, ..ParsingOptions::default() };
    Document::parse_with_options(text, options).map_err(|error| {
        if error == Error::NodesLimitReached {
            return InputError::new(format!(
                "the XML is over the limit of {MAX_XML_NODES} elements and texts"
            ));
        }
        let message: String = error.to_string().chars().take(200).collect();
        InputError::new(format!("the XML is not well formed: {}", printable(&message)))
            .on_line(error.pos().row.into())
    })
}
