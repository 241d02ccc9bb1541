//! Terminal tables, HTML and LaTeX for formic results.
//!
//! [`summary`] gives what `formic run` prints, and [`files`] the report with its figures. Neither touches
//! the disk, and both give the same bytes for the same [`Results`].

use formic_experiment::analysis::Results;

mod comparison;
mod curves;
pub mod digest;
mod figures;
mod formats;
mod html;
mod labels;
mod metrics;
mod number;
mod pdf;
mod table;
mod text;
mod wording;

pub use curves::table as curves_table;
pub use figures::FIGURES;
pub use formats::{Format, summary};
pub use pdf::pdf_figures;

/// The report's page, relative to the result folder.
pub const PAGE: &str = "report.html";

/// What qualifies the figures of `results`, such as lost tasks, each with its cause and remedy.
///
/// The report has these in it, and so has every [`Format`] but CSV and JSON.
pub fn warnings(results: &Results) -> Vec<String> {
    comparison::Report::of(results).warnings()
}

/// The comparison as a piece of HTML that brings no stylesheet, for a notebook.
pub fn html_summary(results: &Results) -> String {
    html::summary(&comparison::Report::of(results))
}

/// [`PAGE`], each figure as two SVG files in [`FIGURES`], and any recorded series as `curves.csv`, as pairs of
/// relative path and contents.
///
/// File names hold only lower-case ASCII letters, digits, `-` and `.`, whatever the experiment's names are.
pub fn files(results: &Results) -> Vec<(String, String)> {
    let report = comparison::Report::of(results);
    let (chapters, damaged) = figures::draw(&report);
    let page = html::page(&report, &chapters, damaged);
    let figures = chapters.into_iter().flat_map(figures::Chapter::into_files);
    let curves = curves::table(results).map(|table| (curves::CURVES.to_owned(), table));
    std::iter::once((PAGE.to_owned(), page)).chain(figures).chain(curves).collect()
}
