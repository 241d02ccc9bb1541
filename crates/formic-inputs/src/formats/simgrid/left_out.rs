//! What a platform states and formic does not model.

use std::collections::BTreeMap;

use formic_messages::quoted;

use super::element::Element;

/// How often each element or attribute was passed over.
#[derive(Default)]
pub(super) struct LeftOut<'a>(BTreeMap<&'a str, usize>);

impl<'a> LeftOut<'a> {
    pub fn add(&mut self, name: &'a str) {
        *self.0.entry(name).or_default() += 1;
    }

    /// Adds those of these attributes that `element` has.
    pub fn add_attributes(&mut self, element: Element, names: &[&'static str]) {
        names.iter().filter(|&&name| element.0.has_attribute(name)).for_each(|name| self.add(name));
    }

    pub fn remove(&mut self, names: &[&str]) {
        self.0.retain(|name, _| !names.contains(name));
    }

    pub fn note(&self) -> Option<String> {
        const LISTED: usize = 20;
        let counts = self.0.iter().take(LISTED).map(|(name, count)| format!("{count} {}", quoted(name)));
        let counts = counts.collect::<Vec<_>>().join(", ");
        (!counts.is_empty()).then(|| format!("not modelled, so left out: {counts}"))
    }
}
