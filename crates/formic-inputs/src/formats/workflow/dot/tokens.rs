//! The words and signs of the DOT language.

use std::borrow::Cow;
use std::fmt;

use formic_messages::{InputError, Result, quoted};

use crate::text::LineFinder;

const SIGNS: [&str; 11] = ["->", "--", "{", "}", "[", "]", "=", ";", ",", ":", "+"];
const KEYWORDS: [&str; 6] = ["strict", "graph", "digraph", "subgraph", "node", "edge"];

#[derive(Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A name, a number or a string, without its quotes.
    Id(Cow<'a, str>),
    /// A sign, or a keyword in lower case.
    Symbol(&'static str),
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Id(text) => out.write_str(&quoted(&**text)),
            Self::Symbol(symbol) => out.write_str(&quoted(symbol)),
            Self::End => out.write_str("the end of the file"),
        }
    }
}

/// Steps through a text, one token ahead.
pub(super) struct Tokens<'a> {
    pub next: Token<'a>,
    /// The line of that token.
    pub line: u64,
    rest: &'a str,
    lines: LineFinder<'a>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let mut tokens =
            Self { next: Token::End, line: 1, rest: text, lines: LineFinder::new(text.as_bytes()) };
        tokens.advance()?;
        Ok(tokens)
    }

    pub fn is_at(&self, symbol: &'static str) -> bool {
        self.next == Token::Symbol(symbol)
    }

    /// Passes over `symbol`, if it is next.
    pub fn accept(&mut self, symbol: &'static str) -> Result<bool> {
        Ok(self.is_at(symbol) && self.advance().map(|_| true)?)
    }

    pub fn expect(&mut self, symbol: &'static str) -> Result<()> {
        if self.accept(symbol)? { Ok(()) } else { Err(self.unexpected(&quoted(symbol))) }
    }

    /// Reads an id, which may be strings joined by `+`. `what` says what it stands for.
    pub fn id(&mut self, what: &str) -> Result<Cow<'a, str>> {
        let mut id = self.piece(what)?;
        while self.accept("+")? {
            id += self.piece("a string")?;
        }
        Ok(id)
    }

    fn piece(&mut self, what: &str) -> Result<Cow<'a, str>> {
        let Token::Id(text) = &mut self.next else { return Err(self.unexpected(what)) };
        let text = std::mem::take(text);
        self.advance().map(|()| text)
    }

    fn unexpected(&self, expected: &str) -> InputError {
        let error =
            InputError::new(format!("expected {expected}, but found {}", self.next)).on_line(self.line);
        error.remedy(match self.next {
            Token::End => "close every bracket, and check that the file is not cut short",
            _ => "write tasks as `a [size=\"1e9\"]` and edges as `a -> b`",
        })
    }

    fn advance(&mut self) -> Result<()> {
        self.skip_comments()?;
        let (token, length) = token(self.rest).map_err(|error| error.on_line(self.line))?;
        (self.next, self.rest) = (token, &self.rest[length..]);
        Ok(())
    }

    fn skip_comments(&mut self) -> Result<()> {
        loop {
            self.rest = self.rest.trim_start();
            self.line = self.lines.line_of(self.rest);
            if self.rest.starts_with('#') || self.rest.starts_with("//") {
                self.rest = self.rest.trim_start_matches(|c| c != '\n' && c != '\r');
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                self.rest = comment.split_once("*/").ok_or_else(|| unclosed("/*").on_line(self.line))?.1;
            } else {
                return Ok(());
            }
        }
    }
}

/// The token that `text` starts with, and its length.
fn token(text: &str) -> Result<(Token<'_>, usize)> {
    if let Some(sign) = SIGNS.into_iter().find(|&sign| text.starts_with(sign)) {
        return Ok((Token::Symbol(sign), sign.len()));
    }
    match text.chars().next() {
        None => Ok((Token::End, 0)),
        Some('"') => string(text),
        Some('<') => html(text),
        Some(first) if first == '-' || is_in_word(first) => {
            let word = word(text);
            refuse_hyphen(text, word)?;
            let keyword = KEYWORDS.into_iter().find(|keyword| keyword.eq_ignore_ascii_case(word));
            Ok((keyword.map_or(Token::Id(word.into()), Token::Symbol), word.len()))
        }
        Some(other) => Err(InputError::new(format!("{} has no meaning in DOT", quoted(other.to_string())))
            .remedy("put double quotes around a name or value that holds it")),
    }
}

/// `sort-1` would be the two tasks `sort` and `-1`, which nobody means.
fn refuse_hyphen(text: &str, first: &str) -> Result<()> {
    let rest = &text[first.len()..];
    if !rest.strip_prefix('-').is_some_and(|after| after.starts_with(is_in_word)) {
        return Ok(());
    }
    let name = quoted(&text[..first.len() + word(rest).len()]);
    Err(InputError::new(format!("{name} has a hyphen, at which a name ends in DOT"))
        .remedy("put double quotes around the whole name"))
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '.' || !(c.is_ascii() || c.is_whitespace())
}

/// A name or a number. Unlike in Graphviz, a number may have an exponent.
fn word(text: &str) -> &str {
    let end_from =
        |start: usize| text[start..].find(|c| !is_in_word(c)).map_or(text.len(), |length| start + length);
    let end = end_from(usize::from(text.starts_with('-')));
    match (text.as_bytes()[0], &text.as_bytes()[end - 1..]) {
        (b'0'..=b'9' | b'.' | b'-', [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..]) => {
            &text[..end_from(end + 1)]
        }
        _ => &text[..end],
    }
}

/// A backslash takes a quote as text and joins two lines. Any other stays.
fn string(text: &str) -> Result<(Token<'_>, usize)> {
    let (mut content, mut rest) = (Cow::Borrowed(""), &text[1..]);
    loop {
        let plain;
        (plain, rest) = rest.split_at(rest.find(['"', '\\']).ok_or_else(|| unclosed("\""))?);
        content += plain;
        let (meaning, length) = match rest.as_bytes() {
            [b'"', after @ ..] => return Ok((Token::Id(content), text.len() - after.len())),
            [_, b'"', ..] => ("\"", 2),
            [_, b'\\', ..] => ("\\\\", 2),
            [_, b'\r', b'\n', ..] => ("", 3),
            [_, b'\n', ..] => ("", 2),
            _ => ("\\", 1),
        };
        content += meaning;
        rest = &rest[length..];
    }
}

fn html(text: &str) -> Result<(Token<'_>, usize)> {
    let mut depth = 0;
    let end = text.bytes().position(|byte| {
        depth += i64::from(byte == b'<') - i64::from(byte == b'>');
        depth == 0
    });
    end.map(|end| (Token::Id(text[1..end].into()), end + 1)).ok_or_else(|| unclosed("<"))
}

fn unclosed(opening: &str) -> InputError {
    InputError::new(format!("a `{opening}` opens here and never closes")).remedy("close it, or remove it")
}
