//! What a log's jobs ask of nodes, until the platform is known.
//!
//! One reading of a log serves every platform of a sweep, and each gets back the [dimensions](Dimension) that it states.

use std::sync::{Arc, OnceLock};

use formic_core::model::{Column, OnNodes};
use formic_messages::{Result, counted};

use super::LoadedTasks;
use crate::dimensions::{Dimension, Stated};

/// A log whose tasks ask for cores alone, and what else its jobs ask for.
#[derive(Debug)]
pub(crate) struct SetAside {
    /// The log's name, for notes.
    path: String,
    /// By task order.
    needs: Column<OnNodes>,
    /// The log for each set of [`Stated`] dimensions, made when it is first needed.
    completed: [OnceLock<Arc<LoadedTasks>>; 1 << Dimension::ALL.len()],
}

impl SetAside {
    /// Takes from a `log` what its tasks ask of nodes.
    pub fn take_from(log: &mut LoadedTasks, path: &str) -> Option<Arc<Self>> {
        let needs = Arc::make_mut(log.tasks.held_mut()?).replace_on_nodes(Column::default());
        Some(Arc::new(Self { path: path.to_owned(), needs, completed: Default::default() }))
    }

    /// The same `log` with the dimensions that are `stated`, and a note on each other one that it has.
    pub fn complete(&self, log: &LoadedTasks, stated: Stated) -> Result<Arc<LoadedTasks>> {
        let (kept, dropped): (Vec<_>, Vec<_>) = Dimension::ALL.into_iter().partition(|&one| stated.has(one));
        if let Some(error) = kept.iter().find_map(|&dimension| log.unreadable.of(dimension)) {
            return Err(error);
        }
        let complete = || {
            let mut log = log.clone();
            if let Some(workload) = log.tasks.held_mut().filter(|_| !self.needs.is_untouched()) {
                let (column, notes) = self.without(&dropped, workload.len());
                if !column.is_untouched() {
                    Arc::make_mut(workload).replace_on_nodes(column);
                }
                log.provenance.add_notes(&self.path, &notes);
            }
            Arc::new(log)
        };
        Ok(self.completed[stated.index()].get_or_init(complete).clone())
    }

    /// What so many `tasks` need but for the `dropped` dimensions, and notes on that.
    fn without(&self, dropped: &[Dimension], tasks: usize) -> (Column<OnNodes>, Vec<String>) {
        let (mut column, mut counts, mut exclusive) = (Column::default(), vec![0; dropped.len()], 0);
        for index in 0..tasks {
            let mut needs = self.needs.get(index);
            for (dimension, count) in dropped.iter().zip(&mut counts) {
                let rest = dimension.dropped_from(needs);
                *count += usize::from(rest != needs);
                needs = rest;
            }
            exclusive += usize::from(needs.exclusive);
            column.set(index, needs);
        }
        let left_out =
            dropped.iter().zip(counts).filter(|&(_, count)| count > 0).map(|(dimension, count)| {
                let (_, name, word) = dimension.field();
                format!("left out the {word} of {}, since no resource states `{name}`", counted(count, "job"))
            });
        let whole = (exclusive > 0).then(|| {
            format!("gave whole nodes to {} that asked for all their memory", counted(exclusive, "job"))
        });
        (column, left_out.chain(whole).collect())
    }
}
