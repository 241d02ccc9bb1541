//! What components act through.

use derive_more::{Deref, DerefMut};

use crate::model::Instance;
use crate::nodes::Occupancy;
use crate::planning::LastPlan;
use crate::view::Request;
use crate::{Grid, Kind, PlacementRule, ResourceId, Rng, Seed, Stream, TaskId, Transfer, View};

/// What one component has to itself.
#[derive(Debug)]
pub struct ComponentState {
    kind: Kind,
    rng: Box<Rng>,
    /// Whether it only tries assignments out, so that its notes would mislead.
    pub(crate) is_on_trial: bool,
    pub(crate) last_plan: LastPlan,
}

impl ComponentState {
    /// The state of the component of this kind.
    pub fn new(kind: Kind, seed: Seed) -> Self {
        Self {
            kind,
            rng: seed.rng(Stream::Component(kind)).into(),
            is_on_trial: false,
            last_plan: LastPlan::default(),
        }
    }

    /// What the component is lent for one call.
    #[inline]
    pub fn context<'a>(&'a mut self, view: &'a View<'a>) -> Context<'a> {
        Context { view, state: self }
    }

    /// What the dispatcher is lent for one call.
    #[inline]
    pub fn site<'a>(&'a mut self, view: &'a View<'a>, instance: &'a Instance) -> Site<'a> {
        Site { context: self.context(view), instance }
    }
}

/// A component's handle on the run. All the methods of [`View`] and [`Grid`] are available on it.
#[derive(Deref)]
pub struct Context<'a> {
    #[deref(forward)]
    view: &'a View<'a>,
    pub(crate) state: &'a mut ComponentState,
}

impl<'a> Context<'a> {
    /// This component's own random stream. Any other source of chance would make runs unrepeatable.
    #[inline]
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.state.rng
    }

    /// The present state, borrowed apart from this context, so that both can be used at once.
    #[inline]
    pub fn view(&self) -> &'a View<'a> {
        self.view
    }

    /// The advertised tasks and resources, borrowed in the same way.
    #[inline]
    pub fn grid(&self) -> &'a Grid {
        self.view.grid()
    }

    /// Asks for [`Event::Started`](crate::Event::Started), and for [`running`](View::running) to be kept.
    /// Call it before any task is assigned: when the component is built, or in its first call.
    pub fn follow_starts(&mut self) {
        if self.starts.get().is_none() && self.resources().any(|resource| self.load(resource).tasks > 0) {
            self.fail("it must call `follow_starts` before any task is assigned");
        }
        self.starts.get_or_init(Default::default);
        self.request(Request::FollowStarts);
    }

    /// For a dispatcher, when it is built: has formic keep track of nodes, which it then asks for with
    /// [`Site::take_nodes`]. Gives false if no resource has several nodes or sleeping ones, so that it need not.
    pub fn place_on_nodes(&mut self, rule: PlacementRule) -> bool {
        if self.state.kind != Kind::Dispatcher {
            self.fail("only the dispatcher may call `place_on_nodes`");
            return false;
        }
        Occupancy::new(self, rule).is_some_and(|occupancy| self.occupancy.set(occupancy.into()).is_ok())
    }

    /// Asks for an [`Event::Wake`](crate::Event::Wake) at `time_s`, or at once if that has passed.
    /// A round follows the waking of a queue or an allocation strategy.
    pub fn wake_at(&mut self, time_s: f64) {
        self.request(Request::Wake(time_s));
    }

    /// Gives the run a metric of this component's own, with a column, intervals and tests like any other.
    ///
    /// The last value counts, so set a counter to 0 at the start. The name has lower-case letters, digits and
    /// `_`, and ends in `_s` for seconds.
    pub fn set_metric(&mut self, name: &'static str, value: f64) {
        self.request(Request::Metric(name, value));
    }

    /// Adds a point to the series `name`, which the report plots over time.
    #[inline]
    pub fn record(&mut self, name: &'static str, value: f64) {
        self.record_line(name, None, value);
    }

    /// Adds a point to the line of `resource` in the series `name`. The report also sets each resource's first
    /// value beside the work that it got.
    #[inline]
    pub fn record_for(&mut self, name: &'static str, resource: ResourceId, value: f64) {
        self.record_line(name, Some(resource), value);
    }

    /// Adds a point to the series `name`, which runs over the component's own `steps`, such as "generation",
    /// and not over time.
    #[inline]
    pub fn record_over(&mut self, name: &'static str, steps: &'static str, step: f64, value: f64) {
        if let Some(recorder) = &self.view.recorder {
            recorder.borrow_mut().record((name, Some(steps)), None, (step, value));
        }
    }

    /// Adds a line to `formic trace`, about a task or about `None`. `text` is called only if that line is wanted.
    ///
    /// ```
    /// # fn example(round: &formic_core::Round, task: formic_core::TaskId, slack_s: f64) {
    /// round.note(task, || format!("held back, with {slack_s} s to spare"));
    /// # }
    /// ```
    #[inline]
    pub fn note(&self, task: impl Into<Option<TaskId>>, text: impl Fn() -> String) {
        // Checked in every run, so that none breaks only when it is traced.
        let task = task.into().map(|task| self.known(task));
        if let Some(notes) = self.view.notes.as_ref().filter(|_| self.is_traced(task)) {
            notes.take(self.state.kind, task, text(), self.view);
        }
    }

    /// Whether a [`note`](Self::note) about `task` would be shown, for facts that must be gathered beforehand.
    /// No decision may depend on it.
    #[inline]
    pub fn is_traced(&self, task: impl Into<Option<TaskId>>) -> bool {
        self.view.notes.as_ref().is_some_and(|notes| !self.state.is_on_trial && notes.wants(task.into()))
    }

    /// Ends the run early. Assigned tasks are cancelled, and all unfinished ones end `failed`.
    pub fn stop(&mut self) {
        self.request(Request::Stop);
    }

    /// Ends the run with an error that names this component.
    pub fn fail(&mut self, cause: impl Into<String>) {
        self.request(Request::Fail(cause.into()));
    }

    #[inline]
    fn record_line(&mut self, name: &'static str, resource: Option<ResourceId>, value: f64) {
        if let Some(recorder) = &self.view.recorder {
            recorder.borrow_mut().record((name, None), resource, (self.now(), value));
        }
    }

    fn request(&mut self, request: Request) {
        self.view.requests.borrow_mut().push((self.state.kind, request));
    }
}

/// The dispatcher's [`Context`]. It alone knows how long tasks really take.
#[derive(Deref, DerefMut)]
pub struct Site<'a> {
    #[deref]
    #[deref_mut]
    context: Context<'a>,
    instance: &'a Instance,
}

impl Site<'_> {
    /// The seconds for which `task` really holds its cores on `resource`, with nothing in its way.
    #[inline]
    pub fn true_run_time(&self, task: TaskId, resource: ResourceId) -> f64 {
        // Checked in tests alone, because every attempt passes here.
        let task = if cfg!(debug_assertions) { self.known(task) } else { task };
        self.instance.true_run_time(task, resource)
    }

    /// Whether every task of the run, submitted yet or not, has a transfer, and links may take turns. It is for
    /// saving events, and no start or finish may depend on it.
    #[cold]
    pub fn transfers_end_in_order(&self) -> bool {
        let workload = self.instance.workload();
        // A slow sender can hold up a link over which input takes no time.
        self.network().is_none()
            && !workload.has_data_on_edges()
            && workload.tasks_with_input() == workload.len()
    }

    /// Reports when the input of `task` crosses the link, now or later, for the report's figures and the timeline.
    /// `transfer` is called only if it is wanted. It is cut off where the attempt starts or ends, so an arrival
    /// that is not known yet may be infinite.
    #[inline]
    pub fn report_transfer(&self, task: TaskId, transfer: impl FnOnce() -> Transfer) {
        if self.transfers.sample.contains(task) {
            self.transfers.add(task, transfer());
        }
    }

    /// Reports that a task's data has reached `resource` at `time_s`, which no [`Backlog`](crate::Backlog) could
    /// announce. If it gives true, the dispatcher returns before it goes past that time, as after a start.
    pub fn report_arrival(&mut self, resource: ResourceId, time_s: f64) -> bool {
        if self.watches_backlog.get() {
            self.request(Request::Arrival(resource, time_s));
        }
        self.watches_backlog.get()
    }

    /// Gives `task` its nodes at `now_s`, and says when they are all awake; `None` if they lack room. The
    /// resource's total room is for the dispatcher to check. See [`Context::place_on_nodes`].
    #[inline]
    pub fn take_nodes(&mut self, task: TaskId, resource: ResourceId, now_s: f64) -> Option<f64> {
        if self.occupancy.get().is_none() {
            Some(now_s)
        } else {
            self.take_tracked_nodes(task, resource, now_s)
        }
    }

    #[cold]
    fn take_tracked_nodes(&mut self, task: TaskId, resource: ResourceId, now_s: f64) -> Option<f64> {
        let (occupancy, now_s) = (self.occupancy.get()?, self.rounded(now_s));
        let start_s = occupancy.borrow_mut().take(self, task, resource, now_s)?;
        if let Some(notes) = &self.notes
            && let Some(holding) = occupancy.borrow().holdings.get(&task)
        {
            notes.placed(holding.clone(), self);
        }
        if start_s > now_s && self.starts.get().is_some() {
            self.request(Request::Waking(resource, now_s));
        }
        Some(start_s)
    }

    /// Frees the nodes of `task` at `now_s`. Its outcome does so too, once the engine has it.
    #[inline]
    pub fn free_nodes(&mut self, task: TaskId, now_s: f64) {
        self.occupancy.get().inspect(|occupancy| occupancy.borrow_mut().give_back(task, self.rounded(now_s)));
    }

    fn rounded(&self, time_s: f64) -> f64 {
        if self.is_rounding.get() { self.now() } else { time_s }
    }

    /// Reports that `task` gets its cores at `start_s`, now or later; see [`Feature::Starts`](crate::Feature).
    ///
    /// Gives true if a component follows starts. A dispatcher that is letting time pass then returns from
    /// [`next_outcome`](crate::Dispatcher::next_outcome) before it goes past `start_s`.
    #[inline]
    pub fn report_start(&mut self, task: TaskId, resource: ResourceId, start_s: f64) -> bool {
        self.starts.get().is_some() && self.request_start(task, resource, start_s)
    }

    #[cold]
    fn request_start(&mut self, task: TaskId, resource: ResourceId, start_s: f64) -> bool {
        let Some(starts) = self.context.view.starts.get() else { return false };
        starts.borrow_mut().insert((resource, task), (start_s, false));
        self.request(Request::Start(task, resource, start_s));
        true
    }
}
