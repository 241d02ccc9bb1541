//! Tables of tasks, edges and resources, as scripts and spreadsheets save them.

mod decimal;
mod dependencies;
mod header;
mod table;

use formic_core::model::WorkloadBuilder;
use formic_messages::{InputError, Result};

use self::dependencies::After;
pub(crate) use self::dependencies::read_edges;
pub(crate) use self::header::TableOptions;
use self::table::Table;
pub(crate) use self::table::first_line_with;
use super::{FileResources, duplicate_task};
use crate::fields::{Field, ResourceField, TaskField, TaskRow, assumed_work_mi};
use crate::letter_case::{NameLines, NameList};
use crate::source::{LoadedTasks, Tasks};
use crate::text::{Loader, RowLines};

pub(crate) fn read_tasks(loader: &mut Loader, name: &str, options: &TableOptions) -> Result<LoadedTasks> {
    let file = InputError::at(&["workload", "path"]).in_file(loader.path(name));
    let place = |line| file.clone().on_line(line);
    Table::<TaskField>::read(loader, name, options, |table| {
        if !table.header.has(TaskField::Work) && !table.header.has(TaskField::Command) {
            let error = InputError::new("the table has no `work_mi` column").on_line(table.lines.number());
            return Err(error.remedy("add the work of each task, in million instructions"));
        }
        let (mut builder, mut lines) =
            (WorkloadBuilder::with_capacity(table.expected_rows), RowLines::default());
        let (mut without_work, mut without_command) = (None, None);
        let mut parents = After::default();
        table.for_each_row(
            #[inline(always)]
            |TaskRow { task, after }, line| {
                if task.command.is_none() {
                    without_command.get_or_insert(line);
                }
                if task.work_mi.is_nan() {
                    if task.command.is_none() {
                        return Err(InputError::new("`work_mi` is empty").remedy("every task needs its work"));
                    }
                    without_work.get_or_insert(line);
                    task.work_mi = assumed_work_mi(task);
                }
                if let Some(cell) = after {
                    parents.push(builder.len(), cell);
                }
                lines.push(line);
                Ok(builder.push(task)?)
            },
        )?;
        let mut workload = builder.finish().map_err(|repeat| duplicate_task(&repeat, &lines))?;
        if table.header.has(TaskField::After) {
            workload = parents.add_to(workload, &lines)?;
        }
        let list = |field, names| NameList {
            field,
            names,
            place: file.clone(),
            lines: NameLines::InTasks(options.clone()),
        };
        let names = vec![
            list("class", workload.class_names().map(str::to_owned).collect()),
            list("key", workload.key_names().map(str::to_owned).collect()),
        ];
        Ok(LoadedTasks {
            without_work: without_work.map(place),
            without_command: without_command.map(place),
            ..LoadedTasks::new(Tasks::Fixed(workload.into()), names)
        })
    })
}

pub(crate) fn read_resources(
    loader: &mut Loader,
    name: &str,
    options: &TableOptions,
) -> Result<FileResources> {
    let mut read = FileResources::new(name, loader.path(name));
    Table::<ResourceField>::read(loader, name, options, |table| {
        read.fields.extend(
            ResourceField::ALL.iter().map(|info| info.field).filter(|&field| table.header.has(field)),
        );
        table.for_each_row(|resource, line| read.push(std::mem::take(resource), line))?;
        Ok(read)
    })
}
