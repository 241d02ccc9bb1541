//! A name that works as a strategy, a crate, a binary and a folder.

use std::fmt;

use formic_core::registry::catalogue;

const MAX_LEN: usize = 50;

/// Why a word is taken, and the words, with `_` for `-`.
const RESERVED: [(&str, &str); 6] = [
    (
        "is a keyword of Rust",
        "abstract as async await become box break const continue crate do dyn else enum extern false final fn \
         for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct \
         super trait true try type typeof unsafe unsized use virtual where while yield",
    ),
    ("is a crate of Rust's standard library", "alloc core proc_macro std test"),
    ("is a crate that the new one uses", "formic insta inventory schemars serde serde_json typetag"),
    ("is a folder in Cargo's build directory", "build deps examples incremental"),
    ("means nothing in YAML", "null"),
    (
        "is a device on Windows",
        "aux con nul prn com1 com2 com3 com4 com5 com6 com7 com8 com9 lpt1 lpt2 lpt3 lpt4 lpt5 lpt6 lpt7 lpt8 lpt9",
    ),
];

/// Likewise for a file of Python. The modules are those of its standard library, and those that formic or pytest import.
const RESERVED_IN_PYTHON: [(&str, &str); 2] = [
    (
        "is a keyword of Python",
        "and assert class def del elif except finally from global import is lambda nonlocal not or pass raise with",
    ),
    ("is a module of Python, which the new file would hide", include_str!("python_modules.txt")),
];

pub struct Name(String);

impl Name {
    pub fn new(text: &str) -> Result<Self, String> {
        let name = Self(text.to_owned());
        let refuse = |cause: &str| Err(name.refusal(cause));
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9'));
        if !text.starts_with(|c: char| c.is_ascii_lowercase()) || !name.words().all(is_word) {
            return refuse(
                "must begin with a letter, and be words of a to z and 0 to 9 joined by `-` or `_`",
            );
        }
        if text.len() > MAX_LEN {
            return refuse(&format!("is longer than {MAX_LEN} characters"));
        }
        name.check_against(&RESERVED)?;
        if name.identifier().starts_with("formic_") {
            return refuse("begins like formic's own crates");
        }
        match catalogue().map_err(|clash| clash.to_string())?.iter().find(|entry| entry.name == text) {
            Some(entry) => refuse(&format!("is already registered, under `{}`", entry.kind)),
            None => Ok(name),
        }
    }

    pub fn check_for_python(&self) -> Result<(), String> {
        self.check_against(&RESERVED_IN_PYTHON)
    }

    fn check_against(&self, reserved: &[(&str, &str)]) -> Result<(), String> {
        let identifier = self.identifier();
        let taken =
            reserved.iter().find(|(_, words)| words.split_whitespace().any(|word| word == identifier));
        taken.map_or(Ok(()), |(why, _)| Err(self.refusal(why)))
    }

    fn refusal(&self, cause: &str) -> String {
        format!("the name `{self}` {cause}; choose another, such as `my-rule`")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// As code names the crate or module: `my_rule`.
    pub fn identifier(&self) -> String {
        self.0.replace('-', "_")
    }

    /// As a type: `MyRule`.
    pub fn type_name(&self) -> String {
        self.words().map(|word| word[..1].to_uppercase() + &word[1..]).collect()
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.0.split(['-', '_'])
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}
