//! Pegasus' DAX: jobs with the files that they use, and then each child with its parents.

use formic_messages::{InputError, Result, counted, quoted};
use roxmltree::Node;

use super::files::Files;
use super::recording::{MI_PER_S, Recording};
use super::written::{Edge, Task};
use crate::text::{LineFinder, number, xml};

pub(super) fn read(text: &str, notes: &mut Vec<String>) -> Result<Recording> {
    let document = xml::parse(text)?;
    let (root, mut lines) = (document.root_element(), LineFinder::new(text.as_bytes()));
    if !is(root, "adag") {
        let cause = format!("this is not a DAX workflow: it starts with {}", quoted(root.tag_name().name()));
        return Err(InputError::new(cause + ", not `adag`").on_line(lines.line_at(root.range().start)));
    }
    let (mut recording, mut files) = (Recording::new("`runtime`"), Files::default());
    for job in root.children() {
        let line = lines.line_at(job.range().start);
        if is(job, "dax") || is(job, "dag") {
            let error = InputError::new("a workflow within a workflow is not supported");
            return Err(error.remedy("put its jobs in this file").on_line(line));
        } else if is(job, "job") {
            let row = add_job(job, line, &mut recording).map_err(|error| error.on_line(line))?;
            for file in elements(job, "uses") {
                add_file(file, row, &mut files)
                    .map_err(|error| error.on_line(lines.line_at(file.range().start)))?;
            }
        }
    }
    for child in elements(root, "child") {
        let mut row_of = |node: Node| {
            let line = lines.line_at(node.range().start);
            let row = required(node, &["ref"]).and_then(|id| recording.find("ref", id));
            row.map(|row| (row, line)).map_err(|error| error.on_line(line))
        };
        let (to, _) = row_of(child)?;
        for (from, line) in elements(child, "parent").map(row_of).collect::<Result<Vec<_>>>()? {
            recording.add_edge(Edge { from, to, bytes: None, line })?;
        }
    }
    let jobs = recording.tasks.len();
    if let Some(stated) = root.attribute("jobCount").filter(|stated| stated.trim().parse() != Ok(jobs)) {
        notes.push(format!("read {}, although `jobCount` is {}", counted(jobs, "job"), quoted(stated)));
    }
    (recording.files, recording.files_come_from_tasks) = (Some(files), true);
    Ok(recording)
}

fn add_job(job: Node, line: u64, recording: &mut Recording) -> Result<u32> {
    let work_mi = amount(job, "runtime")?.map(|seconds| seconds * MI_PER_S);
    recording.add_task(required(job, &["id"])?, Task { work_mi, cores: amount(job, "cores")?, line })
}

fn add_file(file: Node, row: u32, files: &mut Files) -> Result<()> {
    // The attribute has the second name from DAX 3 on.
    let name = required(file, &["file", "name"])?;
    let (is_read, is_written) = match file.attribute("link").unwrap_or("none").to_ascii_lowercase().trim() {
        "input" => (true, false),
        "output" => (false, true),
        "inout" => (true, true),
        "none" | "checkpoint" => (false, false),
        other => return Err(InputError::must_be("link", "`input`, `output` or `inout`", quoted(other))),
    };
    if is_read {
        files.add_input(row, name);
    }
    if is_written {
        files.add_output(row, name, amount(file, "size")?);
    }
    Ok(())
}

/// Whether `node` is such an element, in any namespace or none.
fn is(node: Node, name: &str) -> bool {
    node.is_element() && node.tag_name().name() == name
}

fn elements<'a>(parent: Node<'a, 'a>, name: &str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.children().filter(move |&node| is(node, name))
}

/// The first of these attributes that an element has.
fn required<'a>(node: Node<'a, 'a>, names: &[&str]) -> Result<&'a str> {
    (names.iter().find_map(|&name| node.attribute(name)))
        .ok_or_else(|| InputError::new(format!("`{}` lacks `{}`", node.tag_name().name(), names[0])))
}

/// A number in an attribute or, as DAX 3 has it, in a `profile` or `metadata` with that key.
fn amount(node: Node, key: &str) -> Result<Option<f64>> {
    let mut entries = elements(node, "profile").chain(elements(node, "metadata"));
    let text =
        node.attribute(key).or_else(|| entries.find(|entry| entry.attribute("key") == Some(key))?.text());
    number::written(key, text.unwrap_or_default())
}
