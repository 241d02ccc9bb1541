//! The longest chain of tasks that wait for each other.

use formic_core::TaskId;
use formic_core::model::Instance;

/// When the last task could end at best, if it and its ancestors each took their `shortest_s` and no data had to
/// move. That is `None` for a task that did not complete.
pub(super) fn earliest_end(instance: &Instance, shortest_s: impl Fn(TaskId) -> Option<f64>) -> f64 {
    let Some(graph) = instance.workload().graph() else { return 0.0 };
    let mut ends_s = vec![0.0f64; instance.workload().len()];
    for &task in graph.topological_order() {
        let parents_s = graph.parents(task).iter().map(|parent| ends_s[parent.task.index()]);
        let ready_s = parents_s.fold(instance.workload().task(task).submit_s, f64::max);
        ends_s[task.index()] = shortest_s(task).map_or(0.0, |run_s| ready_s + run_s);
    }
    ends_s.into_iter().fold(0.0, f64::max)
}
