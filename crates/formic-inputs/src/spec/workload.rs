//! The `workload` of an experiment file.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use formic_core::model::Graph;
use formic_core::model::rules::MAX_RESOURCES;
use formic_messages::{InputError, Node, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::Value;

use crate::fields::read_count;
use crate::formats::csv::{self, TableOptions};
use crate::formats::log::{ClassSource, LogSpec};
use crate::formats::sacct::{self, ExportOptions};
use crate::formats::{batsim, etc, swf, workflow};
use crate::generate::{Copies, Factors, Generator, Layered, Synthetic};
use crate::slicing::{Deferred, Slicing};
use crate::source::{LoadedTasks, SetAside, Tasks, WorkloadSource};
use crate::text::Loader;

/// The tasks: generated, or read from a file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorkloadSpec {
    #[serde(flatten)]
    tasks: WorkloadType,
    #[serde(flatten)]
    factors: Factors,
}

/// Each type lists the factors among its own keys, so that its schema stands alone.
impl JsonSchema for WorkloadSpec {
    fn schema_name() -> Cow<'static, str> {
        "WorkloadSpec".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let (mut schema, factors) = (WorkloadType::json_schema(generator), Factors::json_schema(generator));
        for variant in schema.get_mut("oneOf").and_then(Value::as_array_mut).into_iter().flatten() {
            for &key in Factors::KEYS {
                variant["properties"][key] = factors.as_value()["properties"][key].clone();
            }
        }
        schema
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
#[schemars(inline)]
enum WorkloadType {
    /// Tasks drawn afresh for each replication.
    Synthetic(Synthetic),
    /// A table with a row for each task and a column for each field.
    Csv {
        /// The file, relative to the experiment file.
        path: String,
        /// A table of dependencies with the columns `from`, `to` and, if they carry data, `data_mb`.
        #[serde(skip_serializing_if = "Option::is_none")]
        edges: Option<String>,
        #[serde(flatten)]
        options: TableOptions,
        #[serde(flatten)]
        slicing: Slicing,
    },
    /// A matrix of the seconds that each task takes on each machine, task by task.
    Etc {
        /// The file, relative to the experiment file.
        path: String,
        /// The number of machines, for a file that does not start with a line `tasks machines`.
        #[schemars(range(min = 1, max = MAX_RESOURCES))]
        machines: Option<usize>,
        /// A table of dependencies with the columns `from`, `to` and, if they carry data, `data_mb`. Tasks count from 0.
        #[serde(skip_serializing_if = "Option::is_none")]
        edges: Option<String>,
        #[serde(flatten, skip_serializing_if = "TableOptions::is_default")]
        options: TableOptions,
    },
    /// A log in the Standard Workload Format, or in the Grid Workloads Format.
    Swf {
        #[serde(flatten)]
        log: LogSpec,
        /// `partition` makes the number of a job's partition its class.
        #[serde(skip_serializing_if = "Option::is_none")]
        class: Option<ClassSource>,
    },
    /// The output of Slurm's `sacct --parsable2`.
    Sacct {
        #[serde(flatten)]
        log: LogSpec,
        #[serde(flatten)]
        options: ExportOptions,
    },
    /// A Batsim workload of delay profiles and sequences of them.
    Batsim(LogSpec),
    /// A workflow in WfFormat, Pegasus DAX or DOT, or a stream of copies of it.
    Workflow {
        /// The file, relative to the experiment file.
        path: String,
        #[serde(flatten)]
        copies: Copies,
    },
    /// Random workflows in layers, drawn afresh for each replication.
    Layered(Layered),
}

impl WorkloadType {
    /// The table of edges and how to read it, if there is one.
    fn edges(&self) -> Option<(&str, &TableOptions)> {
        match self {
            Self::Csv { edges, options, .. } | Self::Etc { edges, options, .. } => {
                Some((edges.as_ref()?, options))
            }
            _ => None,
        }
    }

    /// The file and how it is sliced, if it is.
    fn slicing(&self) -> Option<(&str, &Slicing, Deferred)> {
        let (path, slicing, deferred) = match self {
            Self::Synthetic(_) | Self::Etc { .. } | Self::Workflow { .. } | Self::Layered(_) => return None,
            Self::Csv { path, slicing, .. } => (path, slicing, Deferred::NOTHING),
            Self::Swf { log, .. } | Self::Sacct { log, .. } | Self::Batsim(log) => {
                (&log.path, &log.slicing, log.deferred())
            }
        };
        slicing.is_given().then_some((path, slicing, deferred))
    }
}

impl WorkloadSpec {
    /// Checks the value of an experiment's `workload` key. No file is read.
    pub fn from_value(value: &Value) -> Result<Self> {
        const TYPES: &[&str] = &["synthetic", "csv", "etc", "swf", "sacct", "batsim", "workflow", "layered"];
        let node = Node::section("workload", value);
        let path = |options: &[&str]| -> Result<String> {
            node.allow_keys(&[&["type", "path"], options, Factors::KEYS].concat())?;
            node.required("path", "the file to read")?.text()
        };
        let log =
            |options: &[&str]| LogSpec::read(&node, path(&[LogSpec::KEYS, Slicing::KEYS, options].concat())?);
        let edges = node.optional("edges", Node::text)?;
        let tasks = match node.required("type", &format!("one of `{}`", TYPES.join("`, `")))?.word(TYPES)? {
            "synthetic" => WorkloadType::Synthetic(Synthetic::read(&node)?),
            "etc" => WorkloadType::Etc {
                path: path(
                    &[&["machines", "edges"][..], if edges.is_some() { TableOptions::KEYS } else { &[] }]
                        .concat(),
                )?,
                edges,
                options: TableOptions::read(&node)?,
                machines: node.optional("machines", |node| read_count(node, 1, MAX_RESOURCES))?,
            },
            "swf" => WorkloadType::Swf { log: log(&["class"])?, class: ClassSource::read(&node)? },
            "sacct" => {
                WorkloadType::Sacct { log: log(ExportOptions::KEYS)?, options: ExportOptions::read(&node)? }
            }
            "workflow" => WorkloadType::Workflow { path: path(Copies::KEYS)?, copies: Copies::read(&node)? },
            "layered" => WorkloadType::Layered(Layered::read(&node)?),
            "batsim" => WorkloadType::Batsim(log(&[])?),
            _ => WorkloadType::Csv {
                path: path(&[&["edges"], TableOptions::KEYS, Slicing::KEYS].concat())?,
                edges,
                options: TableOptions::read(&node)?,
                slicing: Slicing::read(&node)?,
            },
        };
        Ok(Self { tasks, factors: Factors::read(&node)? })
    }

    /// Reads the workload's file, if it has one. A relative path starts at `base`.
    pub fn load(&self, base: &Path) -> Result<WorkloadSource> {
        let mut loader = Loader::new(base);
        let at_path = |error: InputError| error.within(&["workload", "path"]);
        let tasks = match &self.tasks {
            WorkloadType::Synthetic(synthetic) => {
                Ok(LoadedTasks::generated(Generator::Synthetic(synthetic.clone())))
            }
            WorkloadType::Layered(layered) => {
                loader.provenance.notes.extend(layered.notes());
                Ok(LoadedTasks::generated(Generator::Layered(layered.clone())))
            }
            WorkloadType::Workflow { path, copies } => {
                let workflow = workflow::read(&mut loader, path).map_err(at_path)?;
                copies.check_size(workflow.len(), workflow.graph().map_or(0, Graph::edge_count))?;
                loader.provenance.notes.extend(copies.note());
                Ok(LoadedTasks::generated(Generator::Copies(copies.clone(), workflow.into())))
            }
            WorkloadType::Csv { path, options, .. } => csv::read_tasks(&mut loader, path, options),
            WorkloadType::Etc { path, machines, .. } => etc::read(&mut loader, path, *machines),
            WorkloadType::Swf { log, class } => swf::read(&mut loader, log, *class),
            WorkloadType::Sacct { log, options } => sacct::read(&mut loader, log, options),
            WorkloadType::Batsim(log) => batsim::read(&mut loader, log),
        };
        let mut tasks = tasks.map_err(at_path)?;
        if let Some((name, options)) = self.tasks.edges()
            && let Tasks::Fixed(workload) = tasks.tasks
        {
            let workflow = csv::read_edges(&mut loader, name, options, Arc::unwrap_or_clone(workload));
            tasks.tasks =
                Tasks::Fixed(workflow.map_err(|error| error.within(&["workload", "edges"]))?.into());
        }
        let mut loaded = LoadedTasks { provenance: std::mem::take(&mut loader.provenance), ..tasks };
        if let Some((path, slicing, deferred)) = self.tasks.slicing()
            && let Tasks::Fixed(log) = loaded.tasks
        {
            let mut notes = Vec::new();
            loaded.tasks =
                slicing.apply(log, deferred, &mut notes).map_err(|error| error.under("workload"))?;
            loaded.slicing = slicing.clone();
            loaded.provenance.add_notes(path, &notes);
        }
        let mut set_aside = None;
        if let WorkloadType::Swf { log, .. } | WorkloadType::Sacct { log, .. } = &self.tasks {
            let place = |error: InputError| at_path(error.in_file(loader.path(&log.path)));
            loaded.unreadable = loaded.unreadable.placed(place);
            set_aside = SetAside::take_from(&mut loaded, &log.path);
        }
        Ok(WorkloadSource { loaded: loaded.with_factors(self.factors.clone())?.into(), set_aside })
    }
}
