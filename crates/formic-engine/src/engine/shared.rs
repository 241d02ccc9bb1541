//! What every part of the loop uses.

use std::rc::Rc;

use formic_core::collections::Timeline;
use formic_core::host::{ComponentState, Request, ViewWriter};
use formic_core::model::Instance;
use formic_core::registry::Role;
use formic_core::{Kind, Plugin, ResourceId, Seed, TaskId, View};

use super::progress::Progress;
use super::recorder::Recorder;
use super::tasks::Tasks;
use crate::metrics::Loss;
use crate::monitor::Monitor;
use crate::{Options, Pipeline, RunError, Scheduler, Step, TaskState};

/// A component with what it has to itself.
pub(super) struct Component<T: ?Sized> {
    pub inner: Box<T>,
    pub state: ComponentState,
}

impl<T: Role + ?Sized> Component<T> {
    pub fn new(plugin: &Plugin<T>, seed: Seed, view: &View) -> Self {
        let mut state = ComponentState::new(T::KIND, seed);
        Self { inner: plugin.build(&mut state.context(view)), state }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Timer {
    /// The answer to a lookup returns.
    Answer(TaskId),
    /// A lookup that failed is repeated.
    Lookup(TaskId),
    /// The backlog of a full resource may have shrunk.
    Review(ResourceId),
    /// So may it have through data whose arrival was not known before.
    Arrival(ResourceId),
    /// A task starts.
    Start,
    /// A task has its room but has yet to start, so the next in a planner's order may go.
    Turn(ResourceId),
    Wake(Kind),
}

pub(super) struct Shared<'a> {
    pub instance: Instance,
    pub scheduler: Scheduler,
    /// Of the components, by kind.
    pub names: [String; 4],
    pub view: ViewWriter<'a>,
    pub monitor: Rc<Monitor>,
    pub tasks: Tasks,
    pub timers: Timeline<Timer>,
    pub recorder: Recorder<'a>,
    pub progress: Progress,
    pub news: News,
    /// Whether anything has happened since the last round.
    pub changed: bool,
    /// Set once the run is to end early: on request, or with an error.
    pub halt: Option<Result<(), RunError>>,
}

/// What components have yet to hear of.
#[derive(Default)]
pub(super) struct News {
    pub abandoned: Vec<TaskId>,
    pub starts: Timeline<(TaskId, ResourceId)>,
    pub followers_of_starts: Vec<Kind>,
}

impl<'a> Shared<'a> {
    pub fn new(instance: &Instance, pipeline: &Pipeline, options: Options<'a>) -> Self {
        let monitor = Rc::new(Monitor::new(instance, pipeline.scheduler.limits_resources()));
        let (record_series, recorder) = (options.record_series, Recorder::new(instance, options));
        let notes = recorder.observer.clone().map(|observer| observer as _);
        Self {
            instance: instance.clone(),
            scheduler: pipeline.scheduler,
            names: Kind::ALL.map(|kind| pipeline.name_of(kind).to_owned()),
            view: ViewWriter::new(instance, monitor.clone(), record_series, recorder.sample, notes),
            monitor,
            tasks: Tasks::new(instance.tasks().len()),
            timers: Timeline::default(),
            recorder,
            progress: Progress::default(),
            news: News::default(),
            changed: false,
            halt: None,
        }
    }

    #[inline(always)]
    pub fn observe(&mut self, step: impl FnOnce() -> Step) {
        self.recorder.observe(&self.view, step);
    }

    #[cold]
    pub fn reject(&mut self, task: TaskId) {
        self.tasks.set(task, TaskState::Rejected);
        self.observe(|| Step::Rejected(task));
        self.abandon_descendants(task);
    }

    /// Ends a task as `failed`.
    #[cold]
    pub fn abandon(&mut self, task: TaskId, loss: Loss) {
        self.abandon_alone(task, loss);
        self.abandon_descendants(task);
    }

    /// Those that are not blocked follow when they are submitted, or when they leave a planner's queue.
    fn abandon_descendants(&mut self, mut task: TaskId) {
        let (view, mut lost) = (self.view.clone(), Vec::new());
        loop {
            for child in view.children(task) {
                if self.tasks.state(child.task) == TaskState::Blocked {
                    self.abandon_alone(child.task, Loss::LostParent);
                    lost.push(child.task);
                }
            }
            let Some(next) = lost.pop() else { return };
            task = next;
        }
    }

    fn abandon_alone(&mut self, task: TaskId, loss: Loss) {
        self.recorder.tally.count_loss(loss);
        self.tasks.set(task, TaskState::Failed);
        self.news.abandoned.push(task);
        self.observe(|| Step::Abandoned(task));
    }

    #[inline]
    pub fn serve_requests(&mut self) {
        if !self.view.requests().borrow().is_empty() {
            self.drain_requests();
        }
    }

    #[cold]
    fn drain_requests(&mut self) {
        let (view, now_s) = (self.view.clone(), self.view.now());
        for (kind, request) in view.requests().borrow_mut().drain(..) {
            match request {
                Request::Wake(time_s) if time_s.is_nan() => {
                    self.blame(kind, "asked to be woken at NaN".into())
                }
                Request::Wake(time_s) => {
                    if kind == Kind::Allocation {
                        self.progress.strategy_awaits(time_s);
                    }
                    self.timers.push(time_s.max(now_s), Timer::Wake(kind));
                }
                Request::FollowStarts if self.news.followers_of_starts.contains(&kind) => {}
                Request::FollowStarts => self.news.followers_of_starts.push(kind),
                Request::Start(task, resource, start_s) => {
                    self.news.starts.push(start_s, (task, resource));
                    self.timers.push(start_s.max(now_s), Timer::Start);
                }
                Request::Waking(resource, time_s) => {
                    self.timers.push(time_s.max(now_s), Timer::Turn(resource))
                }
                Request::Arrival(resource, time_s) => {
                    self.timers.push(time_s.max(now_s), Timer::Arrival(resource))
                }
                Request::Metric(name, value) => {
                    if let Err(cause) = self.recorder.set_metric(kind, name, value) {
                        self.blame(kind, format!("cannot set the metric `{name}`: {cause}"));
                    }
                }
                Request::Stop => _ = self.halt.get_or_insert(Ok(())),
                Request::Fail(cause) => self.blame(kind, format!("failed: {cause}")),
            }
        }
    }

    #[inline]
    pub fn has_error(&self) -> bool {
        matches!(self.halt, Some(Err(_)))
    }

    pub fn fail(&mut self, error: RunError) {
        if !self.has_error() {
            self.halt = Some(Err(error));
        }
    }

    /// Ends the run with an error that names the component of this kind.
    #[cold]
    pub fn blame(&mut self, kind: Kind, cause: String) {
        let name = self.names[kind as usize].clone();
        self.fail(RunError::Component { kind, name, time_s: self.view.now(), cause });
    }

    /// Names a task in an error, even one that a component made up.
    pub fn describe(&self, task: TaskId) -> String {
        match task.index() < self.view.task_count() {
            true => format!("task `{}`", self.instance.grid().task_name(task)),
            false => format!("the unknown task {}", task.index()),
        }
    }

    /// Names a resource in an error, even one that a component made up.
    pub fn describe_resource(&self, resource: ResourceId) -> String {
        match resource.index() < self.view.resource_count() {
            true => format!("resource `{}`", self.view.resource_name(resource)),
            false => format!("the unknown resource {}", resource.index()),
        }
    }

    /// Names the first task in `state`, and counts the others.
    pub fn describe_those(&self, state: TaskState) -> String {
        let first = self.tasks.first_in(state).map(|task| self.describe(task)).unwrap_or_default();
        match self.tasks.count(state) {
            0 | 1 => first,
            count => format!("{first} (and {} more)", count - 1),
        }
    }
}
