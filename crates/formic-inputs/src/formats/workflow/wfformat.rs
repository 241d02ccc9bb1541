//! WfCommons' WfFormat, versions 1.0 to 1.6. The keys that a file has tell its version.

use formic_messages::{InputError, Result, quoted};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::files::Files;
use super::recording::{MI_PER_S, Recording};
use super::written::{Edge, Task};
use crate::text::LineFinder;
use crate::text::json::{self, Name, name};

/// The format allows further keys everywhere. Values that are kept raw tell their line.
#[derive(Deserialize)]
#[serde(expecting = "an object with `workflow`")]
struct Document<'a> {
    #[serde(borrow)]
    workflow: Workflow<'a>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `tasks` or `specification`")]
struct Workflow<'a> {
    /// Up to 1.4.
    #[serde(borrow, alias = "jobs")]
    tasks: Option<Vec<Job<'a>>>,
    #[serde(borrow)]
    specification: Option<Specification<'a>>,
    #[serde(borrow)]
    execution: Option<Execution<'a>>,
}

/// A task up to 1.4, which others know by its name.
#[derive(Deserialize)]
#[serde(expecting = "a task", rename_all = "camelCase")]
struct Job<'a> {
    #[serde(borrow)]
    name: &'a RawValue,
    runtime: Option<f64>,
    runtime_in_seconds: Option<f64>,
    cores: Option<f64>,
    #[serde(borrow, default)]
    parents: Vec<Name<'a>>,
    #[serde(borrow, default)]
    children: Vec<Name<'a>>,
    #[serde(borrow, default)]
    files: Vec<UsedFile<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a file", rename_all = "camelCase")]
struct UsedFile<'a> {
    #[serde(borrow)]
    name: Name<'a>,
    link: Link,
    /// In bytes, although the schema says KB.
    size: Option<f64>,
    size_in_bytes: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Link {
    Input,
    Output,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `tasks`")]
struct Specification<'a> {
    #[serde(borrow)]
    tasks: Vec<SpecifiedTask<'a>>,
    #[serde(borrow, default)]
    files: Vec<SpecifiedFile<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a task", rename_all = "camelCase")]
struct SpecifiedTask<'a> {
    #[serde(borrow)]
    id: &'a RawValue,
    #[serde(borrow, default)]
    parents: Vec<Name<'a>>,
    #[serde(borrow, default)]
    children: Vec<Name<'a>>,
    #[serde(borrow, default)]
    input_files: Vec<Name<'a>>,
    #[serde(borrow, default)]
    output_files: Vec<Name<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a file", rename_all = "camelCase")]
struct SpecifiedFile<'a> {
    #[serde(borrow)]
    id: Name<'a>,
    size_in_bytes: Option<f64>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `tasks`")]
struct Execution<'a> {
    #[serde(borrow, default)]
    tasks: Vec<ExecutedTask<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a task", rename_all = "camelCase")]
struct ExecutedTask<'a> {
    #[serde(borrow)]
    id: &'a RawValue,
    runtime_in_seconds: Option<f64>,
    core_count: Option<f64>,
}

pub(super) fn read(text: &str) -> Result<Recording> {
    let Document { workflow } = json::parse(text.as_bytes(), "a WfFormat workflow")?;
    let mut reader = Reader {
        recording: Recording::new("run time"),
        files: Files::default(),
        lines: LineFinder::new(text.as_bytes()),
    };
    match (&workflow.specification, &workflow.tasks) {
        (Some(specification), _) => {
            reader.add_specification(specification)?;
            workflow.execution.iter().try_for_each(|execution| reader.add_execution(execution))?;
        }
        (None, jobs) => reader.add_jobs(jobs.as_deref().ok_or_else(|| {
            InputError::new("this is not a WfFormat workflow: it has no `specification`, `tasks` or `jobs`")
        })?)?,
    }
    reader.recording.files = Some(reader.files);
    Ok(reader.recording)
}

struct Reader<'a> {
    recording: Recording,
    files: Files,
    lines: LineFinder<'a>,
}

impl Reader<'_> {
    fn add_jobs(&mut self, jobs: &[Job]) -> Result<()> {
        for job in jobs {
            let row = self.add_task(job.name, "name", job.runtime_in_seconds.or(job.runtime), job.cores)?;
            for file in &job.files {
                match file.link {
                    Link::Input => self.files.add_input(row, &file.name.0),
                    Link::Output => {
                        self.files.add_output(row, &file.name.0, file.size_in_bytes.or(file.size))
                    }
                }
            }
        }
        jobs.iter().zip(0..).try_for_each(|(job, row)| self.add_edges(row, &job.parents, &job.children))
    }

    fn add_specification(&mut self, Specification { tasks, files }: &Specification) -> Result<()> {
        let sizes = FxHashMap::from_iter(files.iter().map(|file| (&file.id, file.size_in_bytes)));
        for task in tasks {
            let row = self.add_task(task.id, "id", None, None)?;
            for file in &task.input_files {
                self.files.add_input(row, &file.0);
            }
            for file in &task.output_files {
                self.files.add_output(row, &file.0, sizes.get(file).copied().flatten());
            }
        }
        tasks.iter().zip(0..).try_for_each(|(task, row)| self.add_edges(row, &task.parents, &task.children))
    }

    fn add_execution(&mut self, execution: &Execution) -> Result<()> {
        let mut seen = FxHashSet::default();
        for task in &execution.tasks {
            let line = self.lines.line_of(task.id.get());
            let id = name(task.id, "id").map_err(|error| error.on_line(line))?;
            let row = self.recording.find("execution", &id).map_err(|error| error.on_line(line))?;
            if !seen.insert(row) {
                let error = InputError::new(format!("`execution` lists the task {} twice", quoted(&*id)));
                return Err(error.remedy("keep one of the two").on_line(line));
            }
            let work_mi = task.runtime_in_seconds.map(|seconds| seconds * MI_PER_S);
            self.recording.tasks[row as usize] = Task { work_mi, cores: task.core_count, line };
        }
        Ok(())
    }

    fn add_task(
        &mut self,
        id: &RawValue,
        key: &str,
        seconds: Option<f64>,
        cores: Option<f64>,
    ) -> Result<u32> {
        let line = self.lines.line_of(id.get());
        let task = Task { work_mi: seconds.map(|seconds| seconds * MI_PER_S), cores, line };
        name(id, key).and_then(|id| self.recording.add_task(&id, task)).map_err(|error| error.on_line(line))
    }

    /// Either end may declare an edge.
    fn add_edges(&mut self, row: u32, parents: &[Name], children: &[Name]) -> Result<()> {
        let line = self.recording.tasks[row as usize].line;
        let mut add = || {
            for Name(parent) in parents {
                let from = self.recording.find("parents", parent)?;
                self.recording.add_edge(Edge { from, to: row, bytes: None, line })?;
            }
            children.iter().try_for_each(|Name(child)| {
                let to = self.recording.find("children", child)?;
                self.recording.add_edge(Edge { from: row, to, bytes: None, line })
            })
        };
        add().map_err(|error| error.on_line(line))
    }
}
