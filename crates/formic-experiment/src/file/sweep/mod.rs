//! `sweep`: every combination of values is a scenario.

use std::collections::HashSet;
use std::path::Path;

use formic_messages::{InputError, Node, Result};
use serde_json::{Map, Value};

use super::keys;
use path::{Steps, comparable};
use values::Swept;

pub mod path;
mod pattern;
mod values;

const MAX_SCENARIOS: usize = 10_000;

/// One swept path.
pub struct Axis {
    /// As written.
    pub path: String,
    pub values: Vec<Swept>,
    has_names: bool,
    pub targets: Vec<Steps>,
    /// How many scenarios lie between two that differ only by one step along it. The last varies fastest.
    pub stride: usize,
}

impl Axis {
    fn read(path: &str, written: &Value, top: &Value, folder: &Path) -> Result<Self> {
        let targets = path::targets(path, top)?;
        let is_file = match &comparable(&targets[0])[..] {
            [section, .., key] => {
                [("workload", "path"), ("workload", "edges"), ("resources", "file")].contains(&(section, key))
            }
            _ => false,
        };
        let values = values::read(path, written, is_file.then_some(folder))?;
        Ok(Self { path: path.to_owned(), values, has_names: written.is_object(), targets, stride: 1 })
    }

    /// Its values at the positions that are kept, as a file would give them, with patterns expanded.
    pub fn to_value(&self, is_kept: impl Fn(usize) -> bool) -> Value {
        let kept =
            (0..self.values.len()).filter(|&position| is_kept(position)).map(|kept| &self.values[kept]);
        match self.has_names {
            true => kept.map(|swept| (swept.cell.clone(), swept.value.clone())).collect(),
            false => kept.map(|swept| swept.value.clone()).collect(),
        }
    }

    /// The top-level key under which it sets values.
    pub fn section(&self) -> &str {
        &self.targets[0][0]
    }

    /// The position of a scenario's value in the list.
    pub fn position(&self, scenario: usize) -> usize {
        scenario / self.stride % self.values.len()
    }

    /// Places an error at this path in `sweep`.
    pub fn place(&self, error: InputError) -> InputError {
        error.within(&["sweep", &self.path])
    }
}

/// The swept paths, in the order of the file.
pub struct Sweep {
    pub axes: Vec<Axis>,
    pub scenario_count: usize,
}

impl Sweep {
    pub fn read(top: &Value, folder: &Path) -> Result<Self> {
        let (mut axes, mut taken, mut scenario_count) = (Vec::new(), HashSet::new(), 1_usize);
        for (path, list) in
            Node::section("sweep", &top["sweep"]).entries("sweep: {workload.count: [100, 1000]}")?
        {
            let axis = Axis::read(path, list, top, folder).map_err(|error| error.within(&["sweep", path]))?;
            if !axis.targets.iter().all(|steps| taken.insert(comparable(steps))) {
                let error = InputError::new(format!("`{path}` sets a value that an earlier path sets too"));
                return Err(axis.place(error).remedy("keep one of the two"));
            }
            scenario_count = scenario_count.saturating_mul(axis.values.len());
            if scenario_count > MAX_SCENARIOS {
                return Err(axis.place(too_many()));
            }
            // For now, the number of combinations up to this axis.
            axes.push(Axis { stride: scenario_count, ..axis });
        }
        axes.iter_mut().for_each(|axis| axis.stride = scenario_count / axis.stride);
        Ok(Self { axes, scenario_count })
    }

    /// The first scenario that has the same swept values as `scenario` under these top-level keys.
    pub fn first_alike(&self, scenario: usize, keys: &[&str]) -> usize {
        let within = self.axes.iter().filter(|axis| keys.contains(&axis.section()));
        within.map(|axis| axis.position(scenario) * axis.stride).sum()
    }

    pub fn cells(&self, scenario: usize) -> Vec<String> {
        self.axes.iter().map(|axis| axis.values[axis.position(scenario)].cell.clone()).collect()
    }

    pub fn label(&self, scenario: usize) -> String {
        let cells = self.axes.iter().zip(self.cells(scenario));
        let parts: Vec<_> = cells.map(|(axis, cell)| format!("{}={cell}", axis.path)).collect();
        if parts.is_empty() { "default".to_owned() } else { parts.join(", ") }
    }

    /// What is swept under a top-level key, outermost first, so that a path inside another has effect.
    fn targets(&self, key: &str) -> Vec<(&Steps, &Axis)> {
        let mut targets: Vec<_> = (self.axes.iter().filter(|axis| axis.section() == key))
            .flat_map(|axis| axis.targets.iter().map(move |steps| (steps, axis)))
            .collect();
        targets.sort_by_key(|(steps, _)| steps.len());
        targets
    }

    /// The map of those top-level `keys` that have a value in one scenario.
    pub fn apply(&self, top: &Value, keys: &[&str], scenario: usize) -> Result<Value> {
        let mut written = Map::new();
        for &key in keys {
            let mut section = top.get(key).cloned();
            for (steps, axis) in self.targets(key) {
                let value = axis.values[axis.position(scenario)].value.clone();
                path::set(section.get_or_insert_default(), steps, value)
                    .map_err(|error| axis.place(error))?;
            }
            written.extend(section.map(|section| (key.to_owned(), section)));
        }
        Ok(written.into())
    }

    /// Moves an error in a scenario's values to where the file has the value at fault.
    ///
    /// If the sweep only stands beside that value, a note names the scenario.
    pub fn trace(&self, mut error: InputError, top: &Value, scenario: usize) -> (InputError, Option<String>) {
        let targets = error.key.first().map(|key| self.targets(key)).unwrap_or_default();
        let note = (!targets.is_empty()).then(|| format!("in the scenario {}", self.label(scenario)));
        let is_written = keys::follow(top, &error.key).is_some();
        let faulty = comparable(&error.key);
        for (steps, axis) in targets.into_iter().rev() {
            let swept = comparable(steps);
            let is_bad_key = error.cause.contains(&format!("`{}`", faulty[faulty.len() - 1]))
                && ["unknown", "has no"].iter().any(|words| error.cause.contains(words));
            if swept.starts_with(&faulty) && !is_written && (is_bad_key || swept != faulty) {
                error.key.clear();
                return (axis.place(error), None);
            }
            if faulty.starts_with(&swept) {
                error.key.drain(..swept.len());
                let Swept { value, cell, key } = &axis.values[axis.position(scenario)];
                if axis.has_names && value.is_array() && error.key.len() <= 1 {
                    let path = &axis.path;
                    error.cause += &format!(", in the value that is named `{cell}`");
                    error.remedy =
                        Some(format!("a map names whole values; to sweep a key, write `{path}.{cell}`"));
                }
                return (axis.place(error.within(key.as_slice())), None);
            }
        }
        (error, note)
    }

    pub fn to_value(&self) -> Value {
        self.axes.iter().map(|axis| (axis.path.clone(), axis.to_value(|_| true))).collect()
    }
}

fn too_many() -> InputError {
    InputError::new(format!("with this path the sweep is over the limit of {MAX_SCENARIOS} scenarios"))
        .remedy("sweep fewer values, or split the experiment")
}
