//! Results, as the bytes of their tables and the text of their summaries.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use formic::report::{self, Format};
use formic_messages::spelling;
use pyo3::prelude::*;

use crate::errors;

/// What `formic.Results` is made from.
#[pyclass(frozen, module = "formic._native")]
pub struct Results(pub formic::Results);

#[pymethods]
impl Results {
    /// Reads what pickling has kept.
    #[new]
    fn new(json: &[u8]) -> PyResult<Self> {
        serde_json::from_slice(json).map(Self).map_err(errors::input)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((serde_json::to_vec(&self.0).map_err(errors::input)?,))
    }

    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    #[getter]
    fn fingerprint(&self) -> &str {
        &self.0.provenance.fingerprint
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        self.0.notes.clone()
    }

    fn warnings(&self) -> Vec<String> {
        [self.0.experiment_warnings(), report::warnings(&self.0)].concat()
    }

    /// The message of each run that broke, by its name.
    fn broken(&self) -> BTreeMap<&str, &str> {
        self.0.broken.iter().map(|run| (run.run.as_str(), run.message.as_str())).collect()
    }

    /// What the command says if any run broke.
    fn failure(&self) -> Option<String> {
        formic::check_none_broke(&self.0).err().map(|failure| failure.message)
    }

    fn run_names(&self) -> Vec<&str> {
        self.0.runs.iter().map(|run| run.run.as_str()).collect()
    }

    /// The swept paths that have a value other than a number.
    fn text_paths(&self) -> Vec<&str> {
        let has_text = |at: usize| self.0.scenarios.iter().any(|scenario| scenario.values[at].is_string());
        self.0
            .swept_paths
            .iter()
            .enumerate()
            .filter(|&(at, _)| has_text(at))
            .map(|(_, path)| path.as_str())
            .collect()
    }

    /// The bytes of one of a folder's tables; none if these results have no such table.
    fn table(&self, py: Python, file: &str) -> PyResult<Vec<u8>> {
        let (results, mut bytes) = (&self.0, Vec::new());
        py.detach(|| match file {
            "runs.csv" => results.write_runs_csv(&mut bytes),
            "summary.csv" => results.write_summary_csv(&mut bytes),
            "comparisons.csv" => results.write_comparisons_csv(&mut bytes),
            "curves.csv" => bytes.write_all(report::curves_table(results).unwrap_or_default().as_bytes()),
            _ => results.optional_tables().map(|tables| {
                bytes.extend(
                    tables.into_iter().filter(|(name, _)| *name == file).flat_map(|(_, table)| table),
                );
            }),
        })?;
        Ok(bytes)
    }

    /// What the command prints with this `--format`.
    fn summary(&self, format: &str) -> PyResult<String> {
        let (_, format) = Format::NAMED.into_iter().find(|(name, _)| *name == format).ok_or_else(|| {
            let advice = spelling::advice(format, Format::NAMED.map(|(name, _)| name));
            errors::input(format_args!("there is no format `{format}`; {advice}"))
        })?;
        Ok(report::summary(&self.0, format))
    }

    fn html_summary(&self) -> String {
        report::html_summary(&self.0)
    }

    /// The text of `report.html`.
    fn page(&self, py: Python) -> Option<String> {
        py.detach(|| {
            report::files(&self.0).into_iter().find(|(name, _)| name == report::PAGE).map(|(_, page)| page)
        })
    }
}

/// Reads a result folder.
#[pyfunction]
pub fn load(py: Python, folder: PathBuf) -> PyResult<Results> {
    py.detach(|| formic::load(folder).map(Results).map_err(errors::exception))
}

/// Joins shards.
#[pyfunction]
pub fn merge(py: Python, shards: Vec<PathBuf>, out: PathBuf, force: bool) -> PyResult<Results> {
    py.detach(|| formic::merge_into(&shards, out, force).map(Results).map_err(errors::exception))
}
