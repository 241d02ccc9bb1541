//! The dependencies of a table's or a matrix's tasks: the column `after`, and the table of `edges`.

use formic_core::model::{Dependency, Workload};
use formic_messages::{InputError, Result, counted};

use super::TableOptions;
use super::table::Table;
use crate::fields::EdgeField;
use crate::formats::edges::{Edges, Rows};
use crate::text::{Loader, RowLines};

/// The cells of the column `after`, kept until every id is known.
#[derive(Default)]
pub(super) struct After {
    text: String,
    /// The row of each cell that is not empty, and its end in `text`.
    cells: Vec<(u32, usize)>,
}

impl After {
    pub fn push(&mut self, row: usize, cell: &str) {
        self.text.push_str(cell);
        self.cells.push((row as u32, self.text.len()));
    }

    pub fn add_to(self, workload: Workload, lines: &RowLines) -> Result<Workload> {
        let remedy = match workload.has_ids() {
            true => {
                "separate ids by spaces; an id that has a space itself needs a table of `edges`".to_owned()
            }
            false => numbering(&workload) + "; separate the numbers by spaces",
        };
        let (rows, mut edges, mut start) = (Rows::of(&workload), Edges::default(), 0);
        for (to, end) in self.cells {
            let line = lines.of_row(to as usize);
            for id in self.text[start..end].split_whitespace() {
                let from = rows.find("after", id, &remedy).map_err(|error| error.on_line(line))?;
                edges.push(Dependency { from, to, data_mb: 0.0 }, line)?;
            }
            start = end;
        }
        drop(rows);
        edges.add_to(workload)
    }
}

/// Gives `workload` the edges of a table.
pub(crate) fn read_edges(
    loader: &mut Loader,
    name: &str,
    options: &TableOptions,
    workload: Workload,
) -> Result<Workload> {
    let remedy = match workload.has_ids() {
        true => "use the ids of the table of tasks".to_owned(),
        false => numbering(&workload),
    };
    Table::<EdgeField>::read(loader, name, options, |table| {
        if !table.header.has(EdgeField::From) || !table.header.has(EdgeField::To) {
            let error = InputError::new("the table of edges needs the columns `from` and `to`");
            return Err(error
                .remedy("give the parent and the child of each edge")
                .on_line(table.lines.number()));
        }
        let (rows, mut edges) = (Rows::of(&workload), Edges::default());
        let row = |field, id: Option<&str>| match id {
            Some(id) => rows.find(field, id, &remedy),
            None => {
                Err(InputError::new(format!("`{field}` is empty")).remedy("every edge needs both its tasks"))
            }
        };
        table.for_each_row(|edge, line| {
            let (from, to) = (row("from", edge.from)?, row("to", edge.to)?);
            edges.push(Dependency { from, to, data_mb: edge.data_mb }, line)
        })?;
        drop(rows);
        let count = |workload: &Workload| workload.graph().map_or(0, |graph| graph.edge_count());
        let declared = count(&workload) + edges.len();
        let workload = edges.add_to(workload)?;
        if declared > count(&workload) {
            let repeats = counted(declared - count(&workload), "repeated edge");
            table.notes.push(format!("added the data of {repeats} to the first between the same tasks"));
        }
        Ok(workload)
    })
}

fn numbering(workload: &Workload) -> String {
    format!("the tasks are numbered from 0 to {}", workload.len() - 1)
}
