//! Watching a run as it happens.

use std::cell::RefCell;

use formic_core::host::{Holding, NoteSink};
use formic_core::{Answer, Candidates, Forecast, Kind, Outcome, ResourceId, TaskId, View};

/// Is told of each step of a run, for a trace or a progress display.
pub trait Observer {
    /// Takes note of `step`, which happened at `view.now()`.
    fn observe(&mut self, step: &Step, view: &View);

    /// Whether to be told [`Step::Forecasts`] for `task`, which costs a forecast for each candidate.
    #[expect(unused_variables)]
    fn wants_forecasts(&self, task: TaskId) -> bool {
        false
    }

    /// Whether to be told each [`Step::Note`] about this task, or about none. Only then is its text written.
    #[expect(unused_variables)]
    fn wants_notes(&self, task: Option<TaskId>) -> bool {
        false
    }
}

impl<F: FnMut(&Step, &View)> Observer for F {
    fn observe(&mut self, step: &Step, view: &View) {
        self(step, view);
    }
}

/// An observer that the engine shares with the components, so that a note shows even if its author then hangs.
pub(crate) struct SharedObserver<'a>(pub RefCell<&'a mut dyn Observer>);

impl NoteSink for SharedObserver<'_> {
    fn wants(&self, task: Option<TaskId>) -> bool {
        self.0.borrow().wants_notes(task)
    }

    fn take(&self, kind: Kind, task: Option<TaskId>, text: String, view: &View) {
        self.0.borrow_mut().observe(&Step::Note { kind, task, text }, view);
    }

    fn placed(&self, holding: Holding, view: &View) {
        self.0.borrow_mut().observe(&Step::Placed(holding), view);
    }
}

/// One thing that the engine did or saw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Step {
    /// A task was submitted.
    Arrived(TaskId),
    /// No resource of the platform matches a task.
    Rejected(TaskId),
    /// A task has to wait for its parents: to complete or, under a planner, until they can all be placed.
    Blocked(TaskId),
    /// The last parent of a submitted task completed.
    Ready(TaskId),
    /// A planner placed a task. It is [assigned](Self::Assigned) when its turn comes.
    Planned {
        /// The task.
        task: TaskId,
        /// Where it is to run.
        resource: ResourceId,
    },
    /// A task's placement was taken back.
    Revoked(TaskId),
    /// The discovery answered.
    LookedUp {
        /// The task.
        task: TaskId,
        /// The answer.
        answer: Answer,
        /// Whether it found nothing although a match was up.
        failed: bool,
    },
    /// A round began.
    Round {
        /// The number of tasks waiting.
        waiting: usize,
    },
    /// The allocation strategy took a task from the queue.
    Offered {
        /// The task.
        task: TaskId,
        /// Its candidates at that moment.
        candidates: Candidates,
    },
    /// A task was set aside until one of its matches is up and has room in its backlog.
    Parked(TaskId),
    /// The next step assigns this task or leaves it waiting. See [`Observer::wants_forecasts`].
    Forecasts {
        /// The task.
        task: TaskId,
        /// Its candidates at that moment, each with the dispatcher's forecast.
        forecasts: Vec<(ResourceId, Forecast)>,
    },
    /// The allocation strategy assigned a task.
    Assigned {
        /// The task.
        task: TaskId,
        /// Where it goes.
        resource: ResourceId,
        /// What the dispatcher expected of it.
        forecast: Forecast,
    },
    /// The round ended without an offered task being assigned.
    LeftWaiting(TaskId),
    /// A task got its nodes, on a resource that has several or whose nodes sleep. That was at its `from_s`, which
    /// the view's time may have yet to reach.
    Placed(Holding),
    /// An attempt ended, or a task was cancelled before one began.
    Ended(Outcome),
    /// A task ended `failed`.
    Abandoned(TaskId),
    /// A resource joined or came back.
    Up(ResourceId),
    /// A resource left or went down.
    Down(ResourceId),
    /// A component made a note. See [`Observer::wants_notes`].
    Note {
        /// Which component.
        kind: Kind,
        /// The task that it is about, if any.
        task: Option<TaskId>,
        /// What it says.
        text: String,
    },
}
