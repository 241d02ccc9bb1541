//! What an allocation strategy works with.

use derive_more::{Deref, DerefMut};

use crate::context::ComponentState;
use crate::{
    Candidates, Context, Features, Forecast, Moment, Placement, Plan, Profile, ResourceId, TaskId, View,
};

/// What stands behind a [`Round`], whose methods of the same names say what each does.
#[expect(missing_docs)]
pub trait RoundHost {
    fn next_task(&mut self) -> Option<TaskId>;
    fn waiting(&self) -> usize;
    fn rules(&self) -> Rules;
    fn candidates(&self, task: TaskId) -> Candidates;
    fn assign(&mut self, task: TaskId, resource: ResourceId);
    fn assign_on(&mut self, task: TaskId, resource: ResourceId, _: &Placement) {
        self.assign(task, resource);
    }
    /// The [line](crate::TaskQueue::line) of an offered task, if tasks can be deferred.
    fn line(&self, _task: TaskId) -> Option<u64> {
        None
    }
    /// Offers `task` no more until `ahead`, which is before it in its line and has its candidates, is assigned.
    fn defer(&mut self, _task: TaskId, _ahead: TaskId) {}
    fn rest(&mut self) {}
    fn placements(&self) -> Vec<Placed> {
        Vec::new()
    }
    /// How many [`placements`](Self::placements) there are.
    fn placement_count(&self) -> usize {
        0
    }
    /// Takes back all placements, or that of `first` and all made since.
    fn revoke(&mut self, _first: Option<TaskId>) -> Vec<Placed> {
        Vec::new()
    }
    fn destination(&self, _task: TaskId) -> Option<(ResourceId, f64)> {
        None
    }
    fn expected_output(&self, _task: TaskId) -> Option<(ResourceId, f64)> {
        None
    }
    fn forecast(&self, task: TaskId, resource: ResourceId) -> Forecast;
    fn plan(&self, resource: ResourceId) -> Plan;

    fn finish_times(&self, task: TaskId, resources: &[ResourceId], times: &mut [f64]) {
        times.iter_mut().zip(resources).for_each(|(time, &on)| *time = self.forecast(task, on).finish_s);
    }

    fn earliest(&self, moment: Moment, task: TaskId) -> Option<ResourceId> {
        self.candidates(task).lowest(|resource| self.forecast(task, resource).time_of(moment))
    }
}

/// A task that a planner has placed, and that has yet to get its room.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    /// The task.
    pub task: TaskId,
    /// Where it is to run.
    pub resource: ResourceId,
    /// The nodes that its planner has named, if any.
    pub nodes: Option<Placement>,
}

/// What holds for every round of a run.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Rules {
    pub interval_s: f64,
    pub shares_cores: bool,
    pub plans_ahead: bool,
    pub features: Features,
}

impl ComponentState {
    /// What the allocation strategy is lent for one round.
    #[inline]
    pub fn round<'a>(&'a mut self, view: &'a View<'a>, host: &'a mut dyn RoundHost) -> Round<'a> {
        Round { context: self.context(view), host }
    }
}

/// One scheduling round: the waiting tasks, their candidates, and the dispatcher's forecasts.
///
/// All the methods of [`Context`], [`View`](crate::View) and [`Grid`](crate::Grid) are available on
/// it, and every answer takes the assignments made so far into account.
#[derive(Deref, DerefMut)]
pub struct Round<'a> {
    #[deref]
    #[deref_mut]
    pub(crate) context: Context<'a>,
    pub(crate) host: &'a mut dyn RoundHost,
}

impl Round<'_> {
    /// The next waiting task, in queue order. It has at least one candidate at this moment.
    ///
    /// A task that is not assigned by the end of the round keeps its place, as do those never asked for.
    #[inline]
    pub fn next_task(&mut self) -> Option<TaskId> {
        self.host.next_task()
    }

    /// All the tasks that [`next_task`](Self::next_task) would still give.
    pub fn all_tasks(&mut self) -> Vec<TaskId> {
        std::iter::from_fn(|| self.next_task()).collect()
    }

    /// The number of unassigned tasks in the queue, offered yet or not. Tasks that were set aside for
    /// want of a usable match count only once they are back in it.
    #[inline]
    pub fn waiting(&self) -> usize {
        self.host.waiting()
    }

    /// The seconds between rounds; 0 if a round follows every change.
    pub fn interval_s(&self) -> f64 {
        self.host.rules().interval_s
    }

    /// Whether the dispatcher starts tasks at once and lets them slow each other down.
    pub fn shares_cores(&self) -> bool {
        self.host.rules().shares_cores
    }

    /// What the dispatcher models. A shortcut that needs independent forecasts asks for them here.
    pub fn features(&self) -> Features {
        self.host.rules().features
    }

    /// The resources that may take `task` now: found by discovery, up, and not full under `backlog`.
    /// Empty unless the task has been offered in this round and is still unassigned.
    #[inline]
    pub fn candidates(&self, task: TaskId) -> Candidates {
        self.host.candidates(task)
    }

    /// Gives `task` to `resource`, for good unless the strategy [plans ahead](crate::AllocationStrategy::plans_ahead).
    /// Anything but an offered task and one of its candidates ends the run with an error.
    #[inline]
    pub fn assign(&mut self, task: TaskId, resource: ResourceId) {
        self.host.assign(task, resource);
    }

    /// Like [`assign`](Self::assign), on the nodes of `placement`, for which the task waits if they lack room.
    /// [`placement_on`](View::placement_on) makes one from the nodes' numbers.
    #[inline]
    pub fn assign_on(&mut self, task: TaskId, resource: ResourceId, placement: &Placement) {
        self.host.assign_on(task, resource, placement);
    }

    /// Whether assignments in this round are a planner's placements.
    pub fn plans_ahead(&self) -> bool {
        self.host.rules().plans_ahead
    }

    /// The placements that stand, in the order in which they were made. Loads, plans and forecasts count a placed
    /// task only once it is ready, is next on its resource, and fits there; it then leaves this list.
    pub fn placements(&self) -> Vec<Placed> {
        self.host.placements()
    }

    /// Takes back all [`placements`](Self::placements), and gives them. Their tasks count as offered in this round.
    /// One that is placed on the same resource again keeps the data that has been sent there.
    pub fn revoke(&mut self) -> Vec<Placed> {
        self.host.revoke(None)
    }

    /// The resource to which the data of a task that has been placed is being sent, and since when.
    pub fn destination(&self, task: TaskId) -> Option<(ResourceId, f64)> {
        self.host.destination(task)
    }

    /// Where and when a task has completed or, in a planner's round, is expected to now that it has been given its
    /// room. One that overruns is expected to end now.
    pub fn expected_output(&self, task: TaskId) -> Option<(ResourceId, f64)> {
        self.host.expected_output(task)
    }

    /// Says that time alone will not change this strategy's mind, so that timed rounds can be
    /// skipped until something happens.
    pub fn rest(&mut self) {
        self.host.rest();
    }

    /// When `task` would start and finish on `resource`, after all that is already assigned there.
    #[inline]
    pub fn forecast(&self, task: TaskId, resource: ResourceId) -> Forecast {
        self.host.forecast(task, resource)
    }

    /// The start of the [`forecast`](Self::forecast).
    #[inline]
    pub fn start_time(&self, task: TaskId, resource: ResourceId) -> f64 {
        self.forecast(task, resource).start_s
    }

    /// The finish of the [`forecast`](Self::forecast), transfer included.
    #[inline]
    pub fn finish_time(&self, task: TaskId, resource: ResourceId) -> f64 {
        self.forecast(task, resource).finish_s
    }

    /// The candidate with the lowest finish time; on a tie, the earlier resource.
    #[inline]
    pub fn earliest_finish(&self, task: TaskId) -> Option<ResourceId> {
        self.host.earliest(Moment::Finish, task)
    }

    /// The candidate with the lowest start time; on a tie, the earlier resource.
    #[inline]
    pub fn earliest_start(&self, task: TaskId) -> Option<ResourceId> {
        self.host.earliest(Moment::Start, task)
    }

    /// A copy of the expected future of `resource`: when held cores come free. Appending tasks to it
    /// tries out assignments without making them.
    pub fn plan(&self, resource: ResourceId) -> Plan {
        self.host.plan(resource)
    }

    /// A copy of the free room of `resource` over time, after all that is assigned there, on which to book
    /// reservations. It tells nodes apart if they sleep, or once a task has asked for more than cores anywhere.
    pub fn profile(&self, resource: ResourceId) -> Profile {
        let profile = self.plan(resource).profile().clone();
        // A plan has nodes from the start if any task will need them, which slots must not give away.
        if self.has_task_on_nodes() || self.energy(resource).sleeps() {
            profile
        } else {
            profile.without_nodes()
        }
    }
}
