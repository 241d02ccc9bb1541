//! The comparison alone, to stand inside another page.

use askama::Template;

use super::layouts::tail;
use crate::comparison::{Document, Report};

/// The most scenarios in a table.
const MAX_ROWS: usize = 40;

#[derive(Template)]
#[template(path = "summary.html")]
struct Summary {
    document: Document,
}

pub fn summary(report: &Report) -> String {
    Summary { document: report.document(MAX_ROWS) }.to_string()
}
