//! The dependencies that a file declares, on their way into a workload.

use std::borrow::Cow;

use formic_core::model::rules::MAX_EDGES;
use formic_core::model::{Dependency, Workload};
use formic_messages::{InputError, Result, printable, quoted, spelling};
use rustc_hash::FxHashMap;

use crate::text::RowLines;

/// So many ids are compared with an unknown one, for a suggestion.
const SEARCHED_IDS: u32 = 10_000;

/// The row of each task, by its id.
pub(crate) struct Rows<'a>(FxHashMap<Cow<'a, str>, u32>);

impl<'a> Rows<'a> {
    pub fn of(workload: &'a Workload) -> Self {
        Self(workload.tasks().map(|task| (workload.name(task), workload.row(task) as u32)).collect())
    }

    /// The row of the task that `field` names. Without a likely slip, the remedy is `otherwise`.
    #[inline]
    pub fn find(&self, field: &str, id: &str, otherwise: &str) -> Result<u32> {
        let known = self.0.iter().map(|(id, &row)| (&**id, row));
        // pandas writes whole numbers as `7.0` in a column that has empty cells.
        let row = self
            .0
            .get(id)
            .or_else(|| self.0.get(id.strip_suffix(".0").filter(|id| id.parse::<u64>().is_ok())?));
        row.copied().ok_or_else(|| unknown_id(field, id, known, otherwise))
    }
}

/// The error for an id that is not among the `known` ones, which come with their rows.
#[cold]
pub(crate) fn unknown_id<'a>(
    field: &str,
    id: &str,
    known: impl Iterator<Item = (&'a str, u32)>,
    otherwise: &str,
) -> InputError {
    let mut known = Vec::from_iter(known.filter(|&(_, row)| row < SEARCHED_IDS));
    known.sort_by_key(|&(_, row)| row);
    // A number is like many others, and a list is like its first id.
    let may_be_slip = id.contains(char::is_alphabetic) && !id.contains([',', ';']);
    let nearest = spelling::nearest(id, known.iter().map(|&(id, _)| id)).filter(|_| may_be_slip);
    InputError::new(format!("`{field}` names {}, which is no task's id", quoted(id)))
        .remedy(nearest.map_or(otherwise.to_owned(), |id| format!("did you mean {}?", quoted(id))))
}

/// The dependencies of one file, each with its line.
#[derive(Default)]
pub(crate) struct Edges {
    dependencies: Vec<Dependency>,
    lines: RowLines,
}

impl Edges {
    pub fn len(&self) -> usize {
        self.dependencies.len()
    }

    #[inline]
    pub fn push(&mut self, dependency: Dependency, line: u64) -> Result<()> {
        check_count(self.len() + 1)?;
        self.dependencies.push(dependency);
        self.lines.push(line);
        Ok(())
    }

    /// Makes `workload` one workflow, with these edges beside any that it has.
    pub fn add_to(mut self, workload: Workload) -> Result<Workload> {
        let ends =
            Vec::from_iter(self.dependencies.iter().map(|edge| (edge.from as usize, edge.to as usize)));
        self.dependencies.extend(dependencies_of(&workload));
        check_count(self.len())?;
        workload.with_dependencies(self.dependencies, &[0]).map_err(|cycle| {
            let steps = cycle.rows.iter().copied().zip(cycle.rows.iter().copied().cycle().skip(1));
            let next = FxHashMap::from_iter(steps);
            let on_cycle = ends.iter().enumerate().filter(|(_, (from, to))| next.get(from) == Some(to));
            let last_line = on_cycle.map(|(position, _)| self.lines.of_row(position)).max();
            InputError::new(printable(&cycle.to_string()))
                .remedy("remove one of them, since none of these tasks could ever start")
                .on_line(last_line.expect("the workload had no cycle"))
        })
    }
}

/// The edges that a workload has, by row.
pub(crate) fn dependencies_of(workload: &Workload) -> impl Iterator<Item = Dependency> {
    let row = |task| workload.row(task) as u32;
    (workload.graph().into_iter().flat_map(|graph| graph.edges())).map(move |(parent, edge)| Dependency {
        from: row(parent),
        to: row(edge.task),
        data_mb: edge.data_mb,
    })
}

#[inline]
fn check_count(edges: usize) -> Result<()> {
    if edges <= MAX_EDGES {
        return Ok(());
    }
    Err(InputError::new(format!("a workload may have at most {MAX_EDGES} edges")))
}
