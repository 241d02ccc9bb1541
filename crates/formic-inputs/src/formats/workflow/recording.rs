//! What a workflow file records, whatever its format, and the rules by which that becomes a workload.

use formic_core::model::rules::AMOUNT;
use formic_core::model::{DEFAULT_MIPS, Dependency, TaskSpec, Workload, WorkloadBuilder};
use formic_messages::{InputError, Result, counted};
use rustc_hash::FxHashMap;

use super::files::Files;
use super::written::{Edge, Task, Zeroed};
use crate::fields::{CORE_COUNT, Domain, check_name};
use crate::formats::edges::{Edges, unknown_id};
use crate::formats::repeated_id;
use crate::limits::{MAX_WORKFLOW_EDGES, MAX_WORKFLOW_TASKS};

/// The work of one recorded second.
pub(super) const MI_PER_S: f64 = DEFAULT_MIPS;
const BYTES_PER_MB: f64 = 1e6;

pub(super) struct Recording {
    /// What the format calls a task's run time.
    time_key: &'static str,
    pub tasks: Vec<Task>,
    rows: FxHashMap<Box<str>, u32>,
    edges: Vec<Edge>,
    /// What the edges carry, in a format whose edges have no sizes.
    pub files: Option<Files>,
    /// Whether a file exists only once its writer has run. In the record of a run it may have been there before.
    pub files_come_from_tasks: bool,
}

impl Recording {
    pub fn new(time_key: &'static str) -> Self {
        Self {
            time_key,
            tasks: Vec::new(),
            rows: FxHashMap::default(),
            edges: Vec::new(),
            files: None,
            files_come_from_tasks: false,
        }
    }

    /// Adds a task, and gives its row.
    pub fn add_task(&mut self, id: &str, task: Task) -> Result<u32> {
        let row = self.tasks.len() as u32;
        if check_name("id", id)?.trim().is_empty() {
            return Err(InputError::new("a task's id is empty").remedy("give each task an id of its own"));
        } else if self.tasks.len() == MAX_WORKFLOW_TASKS {
            return Err(InputError::new(format!(
                "a workflow file may have at most {MAX_WORKFLOW_TASKS} tasks"
            )));
        } else if let Some(first) = self.rows.insert(id.into(), row) {
            return Err(repeated_id(id, self.tasks[first as usize].line));
        }
        self.tasks.push(task);
        Ok(row)
    }

    pub fn row(&self, id: &str) -> Option<u32> {
        self.rows.get(id).copied()
    }

    /// The row of the task that `field` names.
    pub fn find(&self, field: &str, id: &str) -> Result<u32> {
        let known = self.rows.iter().map(|(id, &row)| (&**id, row));
        self.row(id)
            .ok_or_else(|| unknown_id(field, id, known, "add that task, or remove this mention of it"))
    }

    /// Refuses so many more edges if they would pass the limit.
    pub fn check_room(&self, more_edges: usize) -> Result<()> {
        if self.edges.len().saturating_add(more_edges) <= MAX_WORKFLOW_EDGES {
            return Ok(());
        }
        Err(InputError::new(format!("a workflow file may state at most {MAX_WORKFLOW_EDGES} edges")))
    }

    pub fn add_edge(&mut self, edge: Edge) -> Result<()> {
        self.check_room(1)?;
        self.edges.push(edge);
        Ok(())
    }

    pub fn finish(mut self, notes: &mut Vec<String>) -> Result<Workload> {
        if self.tasks.is_empty() {
            return Err(InputError::new("the workflow has no tasks"));
        }
        let (edges, implied) = self.take_edges(notes)?;
        let workload = edges.add_to(self.workload(notes)?)?;
        if self.files_come_from_tasks && !implied.is_empty() {
            self.refuse_cycle_of_files(implied, &workload)?;
        }
        if self.tasks.iter().all(|task| task.work_mi.is_none()) {
            let error =
                InputError::new(format!("no task has a {}, so there is no work to simulate", self.time_key));
            return Err(error
                .remedy("add one to each task, or use the record of a run")
                .on_line(self.tasks[0].line));
        }
        Ok(workload)
    }

    fn refuse_cycle_of_files(&self, implied: Vec<(u32, u32)>, workload: &Workload) -> Result<()> {
        let mut edges = Edges::default();
        for (from, to) in implied {
            edges.push(Dependency { from, to, data_mb: 0.0 }, self.tasks[to as usize].line)?;
        }
        let remedy =
            "this task reads a file that is only written after it; remove that input, or a dependency";
        edges.add_to(workload.clone()).map(drop).map_err(|error| error.remedy(remedy))
    }

    fn workload(&self, notes: &mut Vec<String>) -> Result<Workload> {
        let mut ids = vec![""; self.tasks.len()];
        self.rows.iter().for_each(|(id, &row)| ids[row as usize] = id);
        let (mut builder, mut times) = (WorkloadBuilder::default(), Zeroed::default());
        for (task, id) in self.tasks.iter().zip(ids) {
            let mut add = || -> Result<()> {
                let cores =
                    CORE_COUNT.check("cores", task.cores.map_or(1.0, |cores| cores.ceil().max(1.0)))?;
                let work_mi = times.take(task.work_mi);
                Ok(builder.push(&TaskSpec {
                    id: Some(id),
                    work_mi,
                    cores: cores as u32,
                    ..TaskSpec::default()
                })?)
            };
            add().map_err(|error| error.on_line(task.line))?;
        }
        times.note("task", self.time_key, notes);
        Ok(builder.finish().expect("ids were checked"))
    }

    /// Each edge once, with its data, and the pairs of tasks that only a file joins.
    fn take_edges(&mut self, notes: &mut Vec<String>) -> Result<(Edges, Vec<(u32, u32)>)> {
        let mut edges = std::mem::take(&mut self.edges);
        let stated = edges.len();
        edges.sort_by_key(|edge| (edge.to, edge.from));
        edges.dedup_by(|repeat, first| {
            let is_repeat = (repeat.to, repeat.from) == (first.to, first.from);
            first.bytes = first.bytes.or(repeat.bytes.filter(|_| is_repeat));
            is_repeat
        });
        let mut implied = Vec::new();
        match self.files.take() {
            Some(files) => implied = files.load(&mut edges, notes),
            None if edges.len() < stated => {
                let repeats = counted(stated - edges.len(), "repeat");
                notes.push(format!("passed over {repeats} of an edge; the first `size` counts"));
            }
            None => {}
        }
        let (mut kept, mut sizes) = (Edges::default(), Zeroed::default());
        for Edge { from, to, bytes, line } in edges {
            let data_mb = Domain::real(AMOUNT).check("data_mb", sizes.take(bytes) / BYTES_PER_MB);
            kept.push(Dependency { from, to, data_mb: data_mb.map_err(|error| error.on_line(line))? }, line)?;
        }
        sizes.note("edge", "`size`", notes);
        Ok((kept, implied))
    }
}
