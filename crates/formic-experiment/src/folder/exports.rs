//! The files that are written for each run.

use std::fmt::Write as _;
use std::io::{self, Write};

use formic_core::TaskId;
use formic_core::host::Series;
use formic_core::model::{Instance, JobEnd};
use formic_engine::{Run, TaskState};

use super::cores::PlatformCores;
use super::timeline;
use crate::analysis::CsvWriter;

/// A file to write for each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Export {
    /// `tasks/<run>.csv`: where and when each task ran, and its fields.
    Tasks,
    /// `jobs/<run>.csv`: the same in the layout of Batsim's `jobs.csv`, which evalys reads.
    Batsim,
    /// `curves/<run>.csv`: the series that its components recorded.
    Curves,
    /// `timeline/<run>.json`: every attempt, transfer and outage in the Trace Event format, which Perfetto reads.
    /// The run must have kept its history.
    Perfetto,
}

impl Export {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Tasks, Self::Batsim, Self::Curves, Self::Perfetto];

    /// The name of the option that asks for it.
    pub fn option(self) -> &'static str {
        match self {
            Self::Tasks => "tasks",
            Self::Batsim => "batsim",
            Self::Curves => "curves",
            Self::Perfetto => "perfetto",
        }
    }

    /// The folder of its files, with a closing slash.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Tasks => "tasks/",
            Self::Batsim => "jobs/",
            Self::Curves => "curves/",
            Self::Perfetto => "timeline/",
        }
    }

    /// Whether it says on which nodes tasks ran.
    pub(crate) fn has_nodes(self) -> bool {
        matches!(self, Self::Tasks | Self::Batsim)
    }

    /// Its path in a result folder.
    pub fn file_name(self, run: &str) -> String {
        format!("{}{run}.{}", self.folder(), if self == Self::Perfetto { "json" } else { "csv" })
    }

    pub(super) fn write(self, out: impl Write, name: &str, instance: &Instance, run: &Run) -> io::Result<()> {
        match self {
            Self::Tasks => write_tasks(out, instance, run),
            Self::Batsim => write_batsim_jobs(out, name, instance, run),
            Self::Curves => write_curves(out, [(name, &run.series[..])]),
            Self::Perfetto => timeline::write(out, name, instance, run),
        }
    }
}

/// Writes a row for each point of the series of these runs, which are given with their names.
pub fn write_curves<'a>(
    out: impl Write,
    runs: impl IntoIterator<Item = (&'a str, &'a [Series])>,
) -> io::Result<()> {
    let mut cells = CsvWriter::new(out, ["run", "curve", "resource", "over", "step", "value"])?;
    for (run, series) in runs.into_iter().flat_map(|(run, all)| all.iter().map(move |series| (run, series))) {
        for line in &series.lines {
            for &(step, value) in &line.points {
                cells.text(run).text(&series.name).text(line.resource.as_deref().unwrap_or_default());
                cells
                    .text(series.steps.as_deref().unwrap_or("time_s"))
                    .number(step)
                    .number(value)
                    .end_row()?;
            }
        }
    }
    cells.finish()
}

const TASKS_HEADER: &str = "task,state,resource,submit_s,start_s,finish_s,attempts,cores,\
    work_mi,estimate_mi,input_mb,disk_mb,priority,deadline_s,user,class,key,command,timeout_s,\
    memory_mb,gpus,nodes,exclusive,node_list";

fn write_tasks(out: impl Write, instance: &Instance, run: &Run) -> io::Result<()> {
    let graph = instance.workload().graph();
    let of_workflows = graph.into_iter().flat_map(|_| ["workflow", "ready_s"]);
    let mut cells = CsvWriter::new(out, TASKS_HEADER.split(',').chain(of_workflows))?;
    for (id, record) in instance.tasks().zip(&run.tasks) {
        let task = instance.workload().spec(id);
        let placed =
            run.placement(id).filter(|placement| !placement.ranges().is_empty()).map(ToString::to_string);
        // Nobody keeps track of a resource's only node.
        let had_only_node =
            record.start_s().and(record.resource()).is_some_and(|on| instance.spec(on).nodes == 1);
        cells
            .text(&instance.workload().name(id))
            .text(record.state().name())
            .text(record.resource().map_or("", |resource| instance.grid().resource_name(resource)))
            .number(task.submit_s)
            .number(record.start_s())
            .number(record.finish_s())
            .count(record.attempts())
            .count(task.cores)
            .number(task.work_mi)
            .number(task.estimate_mi)
            .number(task.input_mb)
            .number(task.disk_mb)
            .count(task.priority)
            .number(task.deadline_s)
            .text(task.user.unwrap_or_default())
            .text(task.class.unwrap_or_default())
            .text(task.key.unwrap_or_default())
            .text(task.command.unwrap_or_default())
            .number(task.timeout_s)
            .number(task.memory_mb)
            .count(task.gpus)
            .number(task.nodes.map(f64::from))
            .truth(task.exclusive)
            .text(placed.as_deref().unwrap_or(if had_only_node { "0" } else { "" }));
        if let Some(workflow) = instance.workload().workflow(id) {
            cells.count(workflow.index() as u32).number(run.ready_s(instance, id));
        }
        cells.end_row()?;
    }
    cells.finish()
}

const BATSIM_HEADER: &str = "job_id,workload_name,profile,submission_time,requested_number_of_resources,\
    requested_time,success,final_state,starting_time,execution_time,finish_time,waiting_time,turnaround_time,\
    stretch,allocated_resources,consumed_energy,metadata";
const SUCCESS: &str = "COMPLETED_SUCCESSFULLY";
/// What Batsim writes as `consumed_energy` when it does not simulate energy.
const NO_ENERGY_MODEL: f64 = -1.0;

/// A row for each task whose last attempt got its cores, in order of start: evalys cannot draw the others.
fn write_batsim_jobs(out: impl Write, workload: &str, instance: &Instance, run: &Run) -> io::Result<()> {
    let attempt = |id: TaskId| {
        let record = &run.tasks[id.index()];
        Some((record.start_s()?, record.finish_s()?, record.resource()?, id))
    };
    let mut attempts: Vec<_> = instance.tasks().filter_map(attempt).collect();
    // Of two that start together, one that takes no time must give its cores back first.
    attempts.sort_by(|a, b| a.0.total_cmp(&b.0).then((a.1 > a.0).cmp(&(b.1 > b.0))));

    let mut platform = PlatformCores::new(instance.grid());
    let mut cores = String::new();
    let mut cells = CsvWriter::new(out, BATSIM_HEADER.split(','))?;
    for (start_s, finish_s, resource, id) in attempts {
        let task = instance.workload().task(id);
        cores.clear();
        for (first, end) in platform.take(id, resource, run.placement(id), start_s, finish_s) {
            let last = end - 1;
            _ = if first == last { write!(cores, " {first}") } else { write!(cores, " {first}-{last}") };
        }

        let final_state = match (run.tasks[id.index()].state(), instance.workload().job_end(id)) {
            (TaskState::Completed, JobEnd::Success) => SUCCESS,
            (TaskState::Completed, JobEnd::WalltimeReached) => "COMPLETED_WALLTIME_REACHED",
            _ => "COMPLETED_FAILED",
        };
        let (execution_s, turnaround_s) = (finish_s - start_s, finish_s - task.submit_s);
        cells
            .text(&instance.workload().name(id))
            .text(workload)
            .text("")
            .real(task.submit_s)
            .count(task.cores)
            .real(instance.grid().run_time(id, resource))
            .count(u8::from(final_state == SUCCESS))
            .text(final_state)
            .real(start_s)
            .real(execution_s)
            .real(finish_s)
            .real(start_s - task.submit_s)
            .real(turnaround_s)
            .real((execution_s > 0.0).then(|| turnaround_s / execution_s))
            .text(cores.trim_start())
            .real(NO_ENERGY_MODEL)
            .text("")
            .end_row()?;
    }
    cells.finish()
}
