//! Components that are added at run time.

use std::sync::PoisonError;

use formic_messages::InputError;
use schemars::Schema;
use serde_json::{Map, Value};

use super::entries::{Entry, LOADED, Origin};
use super::role::Role;
use crate::plugin::{Configure, Plugin};

/// Adds a component that is not linked into the program, such as one in Python. It replaces any that was loaded
/// under the same kind and name.
///
/// `configure` checks the parameters that an experiment gives, and returns a plugin that has them all.
pub fn load<T: Role + ?Sized>(
    name: &str,
    module: &str,
    schema: impl Fn() -> Schema + Sync + 'static,
    configure: impl Fn(Map<String, Value>) -> Result<Plugin<T>, InputError> + Sync + 'static,
) {
    // Kept for good, like a linked one, since a catalogue may still refer to it.
    let configure: Configure<T> = Box::new(configure);
    let entry = Box::leak(Box::new(Entry {
        kind: T::KIND,
        name: name.to_owned().leak(),
        module: module.to_owned().leak(),
        origin: Origin::Loaded(Box::leak(Box::new(configure))),
        schema: Box::leak(Box::new(schema)),
    }));
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    loaded.retain(|other| (other.kind, other.name) != (entry.kind, entry.name));
    loaded.push(entry);
}
