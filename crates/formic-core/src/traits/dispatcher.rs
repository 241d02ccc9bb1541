use crate::model::Edge;
use crate::{
    BuildPlan, Candidates, Event, Features, Forecast, Moment, Outcome, Plan, ResourceId, Site, TaskId, View,
};

/// Decides how assigned tasks are carried out and when they end, and so how time passes.
///
/// The first three methods are enough. The forecast methods get a [`View`], not a [`Site`], because
/// strategies read their answers: they must follow from estimates alone.
pub trait Dispatcher {
    /// Takes on a task that has just been assigned.
    fn dispatch(&mut self, task: TaskId, resource: ResourceId, site: &mut Site);

    /// Lets time pass until an attempt ends, and reports it; or until `until_s`, and returns `None`.
    ///
    /// The outcome's `finish_s` becomes the time of the run, so it must lie from now to `until_s`,
    /// which is infinite if nothing else is due. A simulation jumps there; a dispatcher on the wall
    /// clock sleeps, and keeps anything that ended after `until_s` for a later call.
    fn next_outcome(&mut self, until_s: f64, site: &mut Site) -> Option<Outcome>;

    /// Cancels every task on `resource`, started or not, and returns a failure for each, as of now.
    fn cancel(&mut self, resource: ResourceId, site: &mut Site) -> Vec<Outcome>;

    /// Sends data to the `resource` on which `task` has been placed, before it is dispatched; see
    /// [`Feature::Order`](crate::Feature). Without an `edge`, that is all that exists so far, and whatever was sent
    /// before is void. With one, it is the data of that parent, which has just completed.
    #[expect(unused_variables)]
    fn send_ahead(&mut self, task: TaskId, resource: ResourceId, edge: Option<Edge>, site: &mut Site) {}

    /// The expected future of `resource`. By default, its cores share all assigned work evenly.
    fn plan(&mut self, resource: ResourceId, view: &View) -> Plan {
        let (load, advertised) = (view.load(resource), view.resource(resource));
        let mut plan = Plan::idle(view, resource, view.now());
        if load.tasks > 0 {
            let busy_cores = load.room.cores.min(advertised.cores.into()) as f64;
            plan.hold(load.room, view.now(), view.now() + load.work_mi / (busy_cores * advertised.mips));
        }
        plan
    }

    /// When `task` would start and finish on `resource`. By default, as in the [`plan`](Self::plan).
    fn forecast(&mut self, task: TaskId, resource: ResourceId, view: &View) -> Forecast {
        self.plan(resource, view).forecast(view, task)
    }

    /// Fills `times` with the forecast finish on each of `resources`. Override it only for speed.
    fn finish_times(&mut self, task: TaskId, resources: &[ResourceId], times: &mut [f64], view: &View) {
        for (time, &resource) in times.iter_mut().zip(resources) {
            *time = self.forecast(task, resource, view).finish_s;
        }
    }

    /// The first of `candidates`, which all match `task`, on which the forecast `moment` is earliest. Override it
    /// only for speed.
    fn earliest(
        &mut self,
        moment: Moment,
        task: TaskId,
        candidates: &Candidates,
        view: &View,
    ) -> Option<ResourceId> {
        candidates.lowest(|resource| self.forecast(task, resource, view).time_of(moment))
    }

    /// The tasks on `resource` that have not started, asked for only under `scheduler.backlog`.
    /// By default, one for each core that is asked for beyond those that exist.
    fn backlog(&mut self, resource: ResourceId, view: &View) -> Backlog {
        let lacking = usize::try_from(-view.free(resource).cores).unwrap_or(0);
        let all_but_one = (view.load(resource).tasks as usize).saturating_sub(1);
        Backlog { tasks: lacking.min(all_but_one), review_s: None }
    }

    /// What it models. A run that needs anything else is refused, and the kit tests nothing else.
    fn features(&self) -> Features {
        Features::default()
    }

    /// Whether running tasks may ask for more cores than exist, and slow each other down. The
    /// auditor then checks the work done instead of the cores held.
    fn shares_cores(&self) -> bool {
        false
    }

    /// Hears of outcomes, joins, leaves and wake-ups.
    #[inline]
    #[expect(unused_variables)]
    fn on_event(&mut self, event: &Event, site: &mut Site) {}

    /// Whether it needs [`Event::Ended`]. It is asked once. Saying no is optional, and saves a little time.
    fn follows_tasks(&self) -> bool {
        true
    }
}

/// The tasks that wait on a resource, for their input or for cores.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Backlog {
    /// How many there are.
    pub tasks: usize,
    /// The next time at which one may start although no attempt has ended, as when input arrives.
    pub review_s: Option<f64>,
}
