//! Checks a finished schedule against the model, sharing no logic with the loop that made it.

mod dependencies;
mod figures;
mod links;
mod needs;
mod nodes;
mod resources;
mod tasks;
mod violation;

use formic_core::model::Instance;

use self::dependencies::Dependencies;
pub use self::violation::Violation;
use crate::Run;

/// Checks that each task ends once, that nothing starts before its arrival, parents, input or data, that no
/// resource, node or shared link is oversubscribed, that none is used while down or asleep, and that the metrics
/// follow from the records.
///
/// `run` must be of `instance`, and made with [`Options::keep_history`](crate::Options::keep_history).
pub fn audit(instance: &Instance, run: &Run) -> Result<(), Violation> {
    let history = run.history.as_ref().ok_or_else(|| Violation("the run kept no history".to_owned()))?;
    let dependencies = Dependencies::new(instance, history);
    tasks::check(instance, run, history, &dependencies)?;
    links::check(instance, history, &dependencies)?;
    let bill = resources::check(instance, history, figures::span(instance, history))?;
    figures::check(instance, run, history, &dependencies, &bill)
}
