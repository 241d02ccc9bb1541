//! The lines of a trace, as data.

use std::borrow::Cow;

use serde::Serialize;

/// One line of a trace. It displays as text, and serializes as one flat object.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry<'a> {
    /// When it happened.
    pub time_s: f64,
    /// What happened.
    #[serde(flatten)]
    pub event: Event<'a>,
}

/// What happened. Tasks and resources go by their ids, and other fields as in experiment files.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[expect(missing_docs)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A task was submitted, and strategies see this of it.
    Arrived {
        task: Cow<'a, str>,
        #[serde(flatten)]
        fields: TaskFields<'a>,
    },
    /// No resource of the platform matches a task.
    Rejected { task: Cow<'a, str> },
    /// A task waits for these parents, and for any that have yet to be submitted.
    Blocked { task: Cow<'a, str>, parents: Vec<Cow<'a, str>> },
    /// The last parent of a task completed.
    Ready { task: Cow<'a, str> },
    /// A planner placed a task.
    Planned { task: Cow<'a, str>, resource: &'a str },
    /// A task's placement was taken back.
    Revoked { task: Cow<'a, str> },
    /// The discovery found so many of the matches that were up.
    LookedUp { task: Cow<'a, str>, found: usize, matches: usize, hops: u32, messages: u64, delay_s: f64 },
    /// A round began. The first is number 1.
    Round { round: u64, waiting: usize },
    /// The allocation strategy took a task from the queue.
    Offered { task: Cow<'a, str>, candidate_count: usize },
    /// A task was set aside until a match is up and has room in its backlog.
    Parked { task: Cow<'a, str> },
    /// A task was assigned.
    Assigned {
        task: Cow<'a, str>,
        #[serde(flatten)]
        chosen: Candidate<'a>,
        #[serde(flatten)]
        choice: Choice<'a>,
    },
    /// The round ended without an offered task being assigned.
    LeftWaiting {
        task: Cow<'a, str>,
        #[serde(flatten)]
        choice: Choice<'a>,
    },
    /// A task got these nodes, and starts once they are all awake.
    Placed { task: Cow<'a, str>, resource: &'a str, node_list: String, awake_s: f64 },
    /// An attempt succeeded.
    Completed { task: Cow<'a, str>, resource: &'a str, start_s: Option<f64> },
    /// An attempt failed or was cancelled, perhaps before it had its cores.
    AttemptFailed { task: Cow<'a, str>, resource: &'a str, start_s: Option<f64> },
    /// A task was cancelled before its transfer or run had begun, which is no attempt.
    Returned { task: Cow<'a, str>, resource: &'a str },
    /// A task ended `failed`.
    Abandoned { task: Cow<'a, str> },
    /// A resource joined or came back.
    Up { resource: &'a str },
    /// A resource left or went down.
    Down { resource: &'a str },
    /// The component of this kind, such as `discovery`, made a note.
    Note { task: Option<Cow<'a, str>>, component: &'static str, text: &'a str },
}

/// The advertised fields of a task.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(missing_docs)]
pub struct TaskFields<'a> {
    pub estimate_mi: f64,
    pub cores: u32,
    pub memory_mb: f64,
    pub gpus: u32,
    pub nodes: Option<u32>,
    pub exclusive: bool,
    pub input_mb: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_mb: Option<f64>,
    pub disk_mb: f64,
    pub priority: i64,
    pub deadline_s: Option<f64>,
    pub user: Option<&'a str>,
    pub class: &'a str,
    pub key: Option<&'a str>,
    pub resource: Option<&'a str>,
}

/// What the allocation strategy could choose from, at the moment of its decision.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Choice<'a> {
    /// How many candidates there were.
    pub candidate_count: usize,
    /// Those that were expected to finish the task first, in that order.
    pub candidates: Vec<Candidate<'a>>,
}

/// A resource, with the dispatcher's forecast for one task.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Candidate<'a> {
    /// Its id.
    pub resource: &'a str,
    /// When the task would get its cores.
    pub expected_start_s: f64,
    /// When it would end.
    pub expected_finish_s: f64,
}
