//! The registered components, and which of them count.

use std::any::Any;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use schemars::Schema;
use thiserror::Error;

use crate::Kind;

#[doc(hidden)]
pub struct Shipped(pub &'static str);

inventory::collect!(Shipped);

/// A registered component.
pub struct Entry {
    /// Which trait it implements.
    pub kind: Kind,
    /// Its name in experiment files.
    pub name: &'static str,
    /// The module that registered it.
    pub module: &'static str,
    #[doc(hidden)]
    pub origin: Origin,
    /// The JSON Schema of its parameters, with its documentation and without references.
    pub schema: &'static (dyn Fn() -> Schema + Sync),
}

/// What reads a component's parameters.
#[doc(hidden)]
pub enum Origin {
    /// `typetag`, under a name that no other component has.
    Linked { tag: &'static str },
    /// A `Configure` of the entry's kind.
    Loaded(&'static (dyn Any + Sync)),
}

inventory::collect!(Entry);

pub(super) static LOADED: Mutex<Vec<&Entry>> = Mutex::new(Vec::new());

/// The components that have been [loaded](super::load).
pub fn loaded() -> Vec<&'static Entry> {
    LOADED.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

impl fmt::Debug for Entry {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the {} `{}` of `{}`", self.kind, self.name, self.module)
    }
}

impl Entry {
    /// Whether it comes with formic.
    pub fn is_shipped(&self) -> bool {
        matches!(self.origin, Origin::Linked { .. })
            && inventory::iter::<Shipped>().any(|shipped| self.module.split("::").next() == Some(shipped.0))
    }

    /// Whether it is a user's, and has taken the name of a shipped one.
    pub fn is_replacement(&self) -> bool {
        let is_namesake = |other: &Entry| (other.kind, other.name) == (self.kind, self.name);
        !self.is_shipped() && inventory::iter::<Entry>().any(|other| is_namesake(other) && other.is_shipped())
    }
}

/// Two linked components of one kind claim one name.
#[derive(Debug, Error)]
#[error(
    "the {} name `{}` is registered by both `{}` and `{}`; rename one in its `register!` line",
    .0.kind, .0.name, .0.module, .1.module
)]
pub struct NameClash(&'static Entry, &'static Entry);

/// Every component that no other replaces, sorted by kind and name.
pub fn catalogue() -> Result<Vec<&'static Entry>, NameClash> {
    let mut entries: Vec<&Entry> = inventory::iter::<Entry>.into_iter().chain(loaded()).collect();
    entries.sort_by_cached_key(|entry| (entry.kind, entry.name, entry.is_shipped(), entry.module));
    entries.dedup_by(|a, kept| {
        (a.kind, a.name) == (kept.kind, kept.name) && a.is_shipped() && !kept.is_shipped()
    });
    match entries.windows(2).find(|pair| (pair[0].kind, pair[0].name) == (pair[1].kind, pair[1].name)) {
        Some(pair) => Err(NameClash(pair[0], pair[1])),
        None => Ok(entries),
    }
}
