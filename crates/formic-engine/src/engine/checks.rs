//! Ending a run that its components cannot carry through.

use formic_core::model::{NetworkType, ResourceSpec};
use formic_core::{Feature, Kind, Task};

use super::steps::Engine;
use crate::{RunError, TaskState};

impl Engine<'_> {
    pub fn refuse_what_is_not_modelled(&mut self) {
        let Self { run, rules, .. } = self;
        let (instance, lacks) = (run.instance.clone(), |feature| !rules.features.has(feature));
        let grid = instance.grid();
        let any_task = |test: fn(Task) -> bool| instance.tasks().any(|task| test(grid.task(task)));
        let on_nodes = |test| !instance.workload().all_take_cores_anywhere() && any_task(test);
        let any_resource = |test: fn(&ResourceSpec) -> bool| instance.platform().resources().iter().any(test);
        if rules.plans_ahead && lacks(Feature::Order) {
            let name = &run.names[Kind::Allocation as usize];
            let cause =
                format!("cannot keep the order that the planner `{name}` gives; choose another dispatcher");
            return run.blame(Kind::Dispatcher, cause);
        }
        let needs = [
            (lacks(Feature::Network) && instance.workload().has_data_on_edges(), "edges with `data_mb`"),
            (
                lacks(Feature::Network) && (grid.network().is_some() || grid.has_routes()),
                "the settings of `network`",
            ),
            (lacks(Feature::MaxMin) && grid.network() == Some(NetworkType::MaxMin), "the `max-min` network"),
            (lacks(Feature::Input) && any_task(|task| task.input_mb > 0.0), "tasks with `input_mb`"),
            (lacks(Feature::MultiCore) && any_task(|task| task.cores > 1), "tasks of several `cores`"),
            (lacks(Feature::Disk) && any_task(|task| task.disk_mb > 0.0), "tasks with `disk_mb`"),
            (lacks(Feature::Nodes) && on_nodes(|task| task.memory_mb > 0.0), "tasks with `memory_mb`"),
            (lacks(Feature::Nodes) && on_nodes(|task| task.gpus > 0), "tasks with `gpus`"),
            (lacks(Feature::Nodes) && on_nodes(|task| task.nodes.is_some()), "tasks with `nodes`"),
            (lacks(Feature::Nodes) && on_nodes(|task| task.exclusive), "`exclusive` tasks"),
            (
                lacks(Feature::Nodes) && any_resource(|spec| spec.sleep_after_s.is_some()),
                "nodes with `sleep_after_s`",
            ),
            (
                lacks(Feature::Outages) && any_resource(ResourceSpec::is_intermittent),
                "resources that come and go",
            ),
        ];
        if let Some((_, what)) = needs.iter().find(|(is_unmet, _)| *is_unmet) {
            let cause = format!("does not model {what}; remove them, or choose another dispatcher");
            run.blame(Kind::Dispatcher, cause);
        }
    }

    #[inline]
    pub fn refuse_unreported_starts(&mut self) {
        let Self { run, rules, .. } = self;
        if let Some(&follower) = run.news.followers_of_starts.first()
            && !rules.features.has(Feature::Starts)
        {
            let name = &run.names[follower as usize];
            let cause = format!(
                "does not report starts, which the {follower} `{name}` needs; choose another dispatcher"
            );
            run.blame(Kind::Dispatcher, cause);
        }
    }

    /// Ends a run in which nothing more is due, or in which only timers have fired for too long.
    #[cold]
    pub fn check_progress(&mut self, deadline_s: f64, next_submit_s: f64) {
        let (run, nothing_due) = (&mut self.run, deadline_s == f64::INFINITY);
        let is_idle = run.tasks.count(TaskState::Assigned) == 0;
        let no_arrival_can_help = next_submit_s == f64::INFINITY || deadline_s <= run.view.now();
        let all_is_up_to_the_strategy =
            run.tasks.count(TaskState::Queued) > 0 && is_idle && no_arrival_can_help;
        let due_s = next_submit_s.min(run.timers.next_time()).min(self.rounds.next_time(run));
        let wait_s =
            if is_idle && run.tasks.count(TaskState::Parked) == 0 { due_s - run.view.now() } else { 0.0 };
        if nothing_due && !is_idle {
            let cause =
                format!("lost {}: it has no outcome to come", run.describe_those(TaskState::Assigned));
            run.blame(Kind::Dispatcher, cause);
        } else if all_is_up_to_the_strategy && (nothing_due || run.progress.strategy_refuses()) {
            let cause = format!(
                "left {} waiting for ever beside idle resources; assign it, or ask for a later round with `wake_at`",
                run.describe_those(TaskState::Queued)
            );
            run.blame(Kind::Allocation, cause);
        } else if nothing_due || run.progress.is_stuck(wait_s) {
            run.fail(RunError::NoProgress { time_s: run.view.now(), steps: run.progress.steps() });
        }
    }
}
