//! One module for each file format.

pub(crate) mod batsim;
pub(crate) mod csv;
pub(crate) mod edges;
pub(crate) mod etc;
mod job;
pub(crate) mod log;
pub(crate) mod sacct;
pub(crate) mod simgrid;
pub(crate) mod swf;
pub(crate) mod workflow;

use std::path::PathBuf;
use std::sync::Arc;

use formic_core::model::rules::MAX_RESOURCES;
use formic_core::model::{DuplicateId, ResourceSpec, Topology};
use formic_messages::{InputError, Result, quoted};
use rustc_hash::FxHashSet;

use crate::fields::ResourceField;
use crate::letter_case::{NameLines, NameList};
use crate::text::RowLines;

/// The resources of one file, each checked, and where they stand in it.
#[derive(Debug, Default)]
pub(crate) struct FileResources {
    pub name: String,
    path: PathBuf,
    pub resources: Vec<ResourceSpec>,
    pub lines: RowLines,
    /// The columns of a table, or `nodes` for a SimGrid platform with clusters.
    pub fields: Vec<ResourceField>,
    /// Those of a SimGrid platform, if they were asked for.
    pub routes: Option<Arc<dyn Topology>>,
}

impl FileResources {
    fn new(name: &str, path: PathBuf) -> Self {
        Self { name: name.to_owned(), path, ..Self::default() }
    }

    /// The file, as a place below its entry.
    pub fn place(&self) -> InputError {
        InputError::at(&["file"]).in_file(&self.path)
    }

    /// The distinct values of one field, each with its first line.
    pub fn names(
        &self,
        entry: &[String],
        field: &'static str,
        name: fn(&ResourceSpec) -> Option<&String>,
    ) -> NameList {
        let mut seen = FxHashSet::default();
        let (lines, names): (_, Vec<_>) = (self.resources.iter().enumerate())
            .filter_map(|(row, resource)| Some((row, name(resource).filter(|&name| seen.insert(name))?)))
            .map(|(row, name)| (self.lines.of_row(row), name.clone()))
            .unzip();
        NameList {
            field,
            names: names.into(),
            place: self.place().within(entry),
            lines: NameLines::Known(lines),
        }
    }

    fn push(&mut self, resource: ResourceSpec, line: u64) -> Result<()> {
        resource.check()?;
        if self.resources.len() == MAX_RESOURCES {
            return Err(InputError::new(format!("there may be at most {MAX_RESOURCES} resources")));
        }
        self.resources.push(resource);
        self.lines.push(line);
        Ok(())
    }
}

fn duplicate_task(repeat: &DuplicateId, lines: &RowLines) -> InputError {
    repeated_id(&repeat.id, lines.of_row(repeat.first_row)).on_line(lines.of_row(repeat.second_row))
}

fn repeated_id(id: &str, first_line: u64) -> InputError {
    InputError::new(format!("duplicate task id {}, first used on line {first_line}", quoted(id)))
        .remedy("give each task an id of its own")
}
