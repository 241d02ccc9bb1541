//! When resources are up, and which attempts fail. Neither depends on the pipeline.

use formic_core::collections::{PerResource, Timeline};
use formic_core::model::Instance;
use formic_core::{ResourceId, Rng, Seed, Stream, TaskId};

/// Whether a resource can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Up,
    Down,
    Gone,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    OutageBegins,
    OutageEnds,
    Breaks,
    IsRepaired,
    Leaves,
}

#[derive(Debug, Default)]
struct Availability {
    /// Outages, breakdowns and not having joined may overlap; the resource is up when none holds.
    reasons_down: u32,
    gone: bool,
    is_broken: bool,
    rng: Option<Box<Rng>>,
}

pub(crate) struct Faults {
    instance: Instance,
    seed: Seed,
    resources: PerResource<Availability>,
    changes: Timeline<(ResourceId, Change)>,
    pub any_attempt_may_fail: bool,
    /// The mean rate of breakdowns and repairs, over the resources that stay.
    pub changes_per_s: f64,
}

impl Faults {
    /// Random breakdowns begin at `start_s`.
    pub fn new(instance: &Instance, seed: Seed, start_s: f64) -> Self {
        let mut changes = Timeline::default();
        let resources = PerResource::new(instance.grid(), |resource| {
            let spec = instance.spec(resource);
            let before_joining = (spec.join_s > 0.0).then_some([0.0, spec.join_s]);
            for &[from_s, to_s] in spec.outages.iter().chain(&before_joining) {
                changes.push(from_s, (resource, Change::OutageBegins));
                changes.push(to_s, (resource, Change::OutageEnds));
            }
            if let Some(leave_s) = spec.leave_s {
                changes.push(leave_s, (resource, Change::Leaves));
            }
            let rng = spec.mtbf_s.map(|mtbf_s| {
                let mut rng = Box::new(seed.rng_for(Stream::Outages, resource.index() as u64));
                changes.push(after(spec.join_s.max(start_s), mtbf_s, &mut rng), (resource, Change::Breaks));
                rng
            });
            Availability { rng, ..Availability::default() }
        });
        let specs = instance.platform().resources();
        let any_attempt_may_fail = specs.iter().any(|spec| spec.task_failure_probability > 0.0);
        let staying = specs.iter().filter(|spec| spec.leave_s.is_none());
        let changes_per_s = staying.filter_map(|spec| Some(2.0 / (spec.mtbf_s? + spec.mttr_s?))).sum();
        Self { instance: instance.clone(), seed, resources, changes, any_attempt_may_fail, changes_per_s }
    }

    #[inline]
    pub fn next_time(&self) -> f64 {
        self.changes.next_time()
    }

    /// Applies all that is due, and lists the resources concerned, in order. Changes of one instant
    /// may cancel out, so the caller compares each one's [`presence`](Self::presence) with what it knew.
    pub fn advance(&mut self, now_s: f64) -> Vec<ResourceId> {
        let mut touched = Vec::new();
        while let Some((time_s, (resource, change))) = self.changes.pop_until(now_s) {
            let state = &mut self.resources[resource];
            if state.gone {
                continue;
            }
            match change {
                Change::OutageBegins | Change::Breaks => state.reasons_down += 1,
                Change::OutageEnds | Change::IsRepaired => state.reasons_down -= 1,
                Change::Leaves => state.gone = true,
            }
            state.is_broken ^= matches!(change, Change::Breaks | Change::IsRepaired);
            let spec = self.instance.spec(resource);
            let next = match change {
                Change::Breaks => spec.mttr_s.zip(Some(Change::IsRepaired)),
                Change::IsRepaired => spec.mtbf_s.zip(Some(Change::Breaks)),
                _ => None,
            };
            if let Some(((mean_s, next), rng)) = next.zip(state.rng.as_mut()) {
                self.changes.push(after(time_s, mean_s, rng), (resource, next));
            }
            touched.push(resource);
        }
        touched.sort_unstable();
        touched.dedup();
        touched
    }

    pub fn presence(&self, resource: ResourceId) -> Presence {
        match self.resources[resource] {
            Availability { gone: true, .. } => Presence::Gone,
            Availability { reasons_down: 0, .. } => Presence::Up,
            _ => Presence::Down,
        }
    }

    /// Whether `resource` has broken down at random, which unlike its listed outages may happen for ever.
    pub fn is_broken(&self, resource: ResourceId) -> bool {
        self.resources[resource].is_broken
    }

    /// The draw belongs to the task and attempt, so that pipelines differ by their choices and not by luck.
    #[cold]
    pub fn attempt_fails(&self, task: TaskId, attempt: u32, resource: ResourceId) -> bool {
        let probability = self.instance.spec(resource).task_failure_probability;
        let part = (task.index() as u64) << 32 | u64::from(attempt);
        probability > 0.0 && self.seed.rng_for(Stream::TaskFailures, part).chance(probability)
    }
}

/// An exponential time after `time_s`, and strictly so even where rounding would swallow it.
fn after(time_s: f64, mean_s: f64, rng: &mut Rng) -> f64 {
    (time_s + rng.exponential(mean_s)).max(time_s.next_up())
}
