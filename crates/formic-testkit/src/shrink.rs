//! Makes a failing case smaller and plainer for as long as it still fails.

use formic_core::model::{Dependency, ResourceSpec, TaskSpec};
use formic_engine::Pipeline;

use crate::Case;

/// One edit for each field: set it to what `plain` has, and say whether that changed anything.
macro_rules! resets {
    ($type:ty: $($($field:ident)+),+) => {
        [$((|item, plain| {
            let changed = false $(|| item.$field != plain.$field)+;
            $(item.$field = plain.$field.clone();)+
            changed
        }) as fn(&mut $type, &$type) -> bool),+]
    };
}

/// The plainest case found for which `fails` holds. `plain` is the pipeline to move toward.
pub fn shrink(case: Case, plain: &Pipeline, fails: impl FnMut(&Case) -> bool) -> Case {
    let mut shrinker = Shrinker { case, fails, gains: 0 };
    loop {
        let gains = shrinker.gains;
        // Without faults, a stalled run ends at once, which makes every later try quick.
        shrinker.simplify_resources();
        shrinker.simplify_pipeline(plain);
        shrinker.simplify_workflow();
        shrinker.drop_tasks_and_resources();
        shrinker.simplify_tasks();
        if shrinker.gains == gains {
            return shrinker.case;
        }
    }
}

/// Generated tasks name a resource by its position, which an experiment file must then have.
fn has_named_resources(case: &Case) -> bool {
    case.tasks
        .iter()
        .filter_map(|task| task.resource?.parse().ok())
        .all(|row: usize| row < case.resources.len())
}

struct Shrinker<F> {
    case: Case,
    fails: F,
    gains: usize,
}

impl<F: FnMut(&Case) -> bool> Shrinker<F> {
    /// Keeps the edit if it changed something and the case still fails.
    fn attempt(&mut self, edit: impl FnOnce(&mut Case) -> bool) -> bool {
        let mut edited = self.case.clone();
        let is_gain = edit(&mut edited) && has_named_resources(&edited) && (self.fails)(&edited);
        if is_gain {
            self.case = edited;
            self.gains += 1;
        }
        is_gain
    }

    /// Tries `edit` on spans of a list: the whole, then halves, and so on down to single items.
    fn edit_spans<T>(
        &mut self,
        list: fn(&mut Case) -> &mut Vec<T>,
        edit: impl Fn(&mut Case, std::ops::Range<usize>) -> bool,
    ) {
        let mut width = list(&mut self.case).len().next_power_of_two();
        while width > 0 {
            // From the back, so that a removal does not move the spans still to come.
            let len = list(&mut self.case).len();
            for start in (0..len).step_by(width).rev() {
                self.attempt(|case| edit(case, start..len.min(start + width)));
            }
            width /= 2;
        }
    }

    fn drop_tasks_and_resources(&mut self) {
        self.edit_spans(
            |case| &mut case.tasks,
            |case, span| {
                case.remove_tasks(span);
                !case.tasks.is_empty()
            },
        );
        self.edit_spans(
            |case| &mut case.resources,
            |case, span| {
                case.resources.drain(span);
                !case.resources.is_empty()
            },
        );
    }

    fn simplify_workflow(&mut self) {
        self.attempt(|case| case.network.take().is_some());
        self.attempt(Case::remove_zones);
        self.edit_spans(|case| &mut case.edges, |case, span| case.edges.drain(span).len() > 0);
        let plain = Dependency { from: 0, to: 0, data_mb: 0.0 };
        self.reset_fields(|case| &mut case.edges, &plain, &resets!(Dependency: data_mb));
    }

    fn reset_fields<T>(
        &mut self,
        list: fn(&mut Case) -> &mut Vec<T>,
        plain: &T,
        resets: &[fn(&mut T, &T) -> bool],
    ) {
        for reset in resets {
            self.edit_spans(list, |case, span| {
                list(case)[span].iter_mut().fold(false, |changed, item| reset(item, plain) | changed)
            });
        }
    }

    fn simplify_resources(&mut self) {
        let resets = resets!(ResourceSpec: mtbf_s mttr_s, task_failure_probability, outages, leave_s, join_s,
            actual_speed, key, class, disk_mb, latency_s, bandwidth_mbps, price, mips, node_price billing_s,
            billing_s, idle_w busy_w sleep_w, sleep_after_s wake_s sleep_w, wake_s, memory_mb, gpus, nodes, cores);
        self.reset_fields(|case| &mut case.resources, &ResourceSpec::default(), &resets);
        for resource in 0..self.case.resources.len() {
            for outage in (0..self.case.resources[resource].outages.len()).rev() {
                self.attempt(|case| {
                    case.resources[resource].outages.remove(outage);
                    true
                });
            }
        }
    }

    fn simplify_tasks(&mut self) {
        let resets = resets!(TaskSpec<'static>: resource, key, class, user, deadline_s, priority, disk_mb,
            input_mb, exclusive, nodes, memory_mb, gpus, cores, estimate_mi, submit_s, work_mi);
        self.reset_fields(
            |case| &mut case.tasks,
            &TaskSpec { work_mi: 1000.0, ..TaskSpec::default() },
            &resets,
        );
    }

    fn simplify_pipeline(&mut self, plain: &Pipeline) {
        for reset in resets!(formic_engine::Scheduler: interval_s, batch, backlog, hold_back, retries) {
            self.attempt(|case| reset(&mut case.pipeline.scheduler, &plain.scheduler));
        }
        macro_rules! swap_partners {
            ($($kind:ident),+) => {$(
                self.attempt(|case| {
                    let old = std::mem::replace(&mut case.pipeline.$kind, plain.$kind.clone());
                    (old.name(), old.parameters()) != (plain.$kind.name(), plain.$kind.parameters())
                });
            )+};
        }
        swap_partners!(queue, discovery, allocation, dispatcher);
    }
}
