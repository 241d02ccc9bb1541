//! A run in the Trace Event format, which Perfetto's viewer reads.
//!
//! Each resource is a process, and each attempt a complete event on one of its threads. Transfers and outages
//! may overlap anything, so they are asynchronous events, which the viewer lays out itself.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Write};

use formic_core::model::Instance;
use formic_core::{Outcome, Reason, ResourceId};
use formic_engine::{History, Run};
use serde::Serialize;
use serde_json::json;

/// Whole, so that an event which ends as another begins cannot overlap it by rounding.
type Microseconds = i128;

fn microseconds(time_s: f64) -> Microseconds {
    (time_s * 1e6).round() as Microseconds
}

#[derive(Serialize)]
struct Event<'a, A> {
    ph: &'static str,
    name: &'a str,
    cat: &'static str,
    pid: usize,
    tid: usize,
    ts: Microseconds,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<Microseconds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id2: Option<LocalId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<A>,
}

/// Pairs the two ends of an asynchronous event, and keeps them within their process.
#[derive(Serialize)]
struct LocalId {
    local: usize,
}

impl<'a, A> Event<'a, A> {
    /// An event of the resource as a whole. Viewers reserve the process 0.
    fn new(
        ph: &'static str,
        name: &'a str,
        cat: &'static str,
        resource: ResourceId,
        args: Option<A>,
    ) -> Self {
        let pid = resource.index() + 1;
        Self { ph, name, cat, pid, tid: pid, ts: 0, dur: None, id2: None, args }
    }
}

#[derive(Serialize)]
struct AttemptArgs<'a> {
    task: &'a str,
    attempt: u32,
    outcome: &'static str,
    submit_s: f64,
    #[serde(skip_serializing_if = "is_default")]
    wait_s: Option<f64>,
    cores: u32,
    #[serde(skip_serializing_if = "is_default")]
    nodes: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    exclusive: bool,
    #[serde(skip_serializing_if = "is_default")]
    memory_mb: f64,
    #[serde(skip_serializing_if = "is_default")]
    gpus: u32,
    work_mi: f64,
    #[serde(skip_serializing_if = "is_default")]
    estimate_mi: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    input_mb: f64,
    #[serde(skip_serializing_if = "is_default")]
    disk_mb: f64,
    priority: i64,
    #[serde(skip_serializing_if = "is_default")]
    deadline_s: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    user: Option<&'a str>,
    #[serde(skip_serializing_if = "is_default")]
    class: Option<&'a str>,
    #[serde(skip_serializing_if = "is_default")]
    key: Option<&'a str>,
    #[serde(skip_serializing_if = "is_default")]
    command: Option<&'a str>,
    #[serde(skip_serializing_if = "is_default")]
    timeout_s: Option<f64>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize)]
struct TransferArgs<'a> {
    task: &'a str,
    input_mb: f64,
    #[serde(skip_serializing_if = "is_default")]
    data_mb: f64,
}

struct Attempt<'a> {
    outcome: &'a Outcome,
    /// Among those of its task, from 1.
    number: u32,
    /// When it got its cores or, if it never did, the link.
    began_s: f64,
}

impl Attempt<'_> {
    /// Its resource, and whether it belongs in the lanes of those that never got their cores.
    fn place(&self) -> (ResourceId, bool) {
        (self.outcome.resource, self.outcome.start_s.is_none())
    }
}

/// The threads of one resource: as many as it ever runs attempts at once.
#[derive(Default)]
struct Lanes {
    count: usize,
    free: BinaryHeap<Reverse<usize>>,
    busy: BinaryHeap<Reverse<(Microseconds, usize)>>,
}

impl Lanes {
    /// The lowest lane that is free at `start`, counted from 0. Attempts must come in order of start.
    fn take(&mut self, start: Microseconds, end: Microseconds) -> usize {
        while let Some(&Reverse((until, lane))) = self.busy.peek()
            && until <= start
        {
            self.busy.pop();
            self.free.push(Reverse(lane));
        }
        let lane = self.free.pop().map_or(self.count, |Reverse(lane)| lane);
        self.count = self.count.max(lane + 1);
        self.busy.push(Reverse((end, lane)));
        lane
    }
}

struct Writer<'a, W> {
    out: W,
    instance: &'a Instance,
    run: &'a Run,
    /// The events so far.
    count: usize,
}

pub(super) fn write(mut out: impl Write, name: &str, instance: &Instance, run: &Run) -> io::Result<()> {
    let history = run.history.as_ref().ok_or_else(|| io::Error::other("the run has kept no history"))?;
    write!(out, "{{\"otherData\":{},\"traceEvents\":[", json!({"run": name}))?;
    let mut writer = Writer { out, instance, run, count: 0 };
    writer.attempts(history)?;
    writer.transfers(history)?;
    writer.outages(history)?;
    writer.out.write_all(b"\n]}\n")
}

impl<W: Write> Writer<'_, W> {
    fn add(&mut self, event: Event<impl Serialize>) -> io::Result<()> {
        self.out.write_all(if self.count == 0 { b"\n" } else { b",\n" })?;
        self.count += 1;
        Ok(serde_json::to_writer(&mut self.out, &event)?)
    }

    fn attempts(&mut self, history: &History) -> io::Result<()> {
        let grid = self.instance.grid();
        let mut made = vec![0_u32; self.instance.tasks().len()];
        let mut attempts = Vec::from_iter(history.attempts_with_transfers().map(|(outcome, transfer)| {
            made[outcome.task.index()] += 1;
            let began_s = outcome.start_s.or(transfer.map(|transfer| transfer.sent_s));
            Attempt {
                outcome,
                number: made[outcome.task.index()],
                began_s: began_s.unwrap_or(outcome.finish_s),
            }
        }));
        attempts.sort_by(|a, b| a.place().cmp(&b.place()).then(a.began_s.total_cmp(&b.began_s)));

        // Viewers tell threads apart by their ids alone, and take one with its process's id for the main one.
        let mut first_tid = grid.resources().len() + 1;
        for own in attempts.chunk_by(|a, b| a.place() == b.place()) {
            let ((resource, never_ran), mut lanes) = (own[0].place(), Lanes::default());
            for attempt in own {
                let (start, end) = (microseconds(attempt.began_s), microseconds(attempt.outcome.finish_s));
                // Viewers nest what begins with an event that takes no time.
                let lane = lanes.take(start, end.max(start.saturating_add(1)));
                self.attempt(attempt.outcome, attempt.number, first_tid + lane, (start, end))?;
            }
            // Viewers add the id to a thread's name.
            let title = if never_ran { "cut off before running" } else { "lane" };
            for lane in 0..lanes.count {
                let args = Some(json!({"name": title}));
                self.add(Event {
                    tid: first_tid + lane,
                    ..Event::new("M", "thread_name", "name", resource, args)
                })?;
            }
            first_tid += lanes.count;
        }
        grid.resources().try_for_each(|resource| {
            let args = Some(json!({"name": grid.resource_name(resource)}));
            self.add(Event::new("M", "process_name", "name", resource, args))
        })
    }

    fn attempt(
        &mut self,
        attempt: &Outcome,
        number: u32,
        tid: usize,
        (start, end): (Microseconds, Microseconds),
    ) -> io::Result<()> {
        let workload = self.instance.workload();
        let (name, task) = (workload.name(attempt.task), workload.spec(attempt.task));
        let outcome = match attempt.reason {
            _ if attempt.succeeded => "completed",
            Reason::ResourceDown => "resource down",
            Reason::Stopped => "stopped",
            _ => "failed",
        };
        let args = AttemptArgs {
            task: &name,
            attempt: number,
            outcome,
            submit_s: task.submit_s,
            wait_s: attempt
                .start_s
                .zip(self.run.ready_s(self.instance, attempt.task))
                .map(|(start_s, ready_s)| start_s - ready_s),
            cores: task.cores,
            nodes: task.nodes,
            exclusive: task.exclusive,
            memory_mb: task.memory_mb,
            gpus: task.gpus,
            work_mi: task.work_mi,
            estimate_mi: task.estimate_mi,
            input_mb: task.input_mb,
            disk_mb: task.disk_mb,
            priority: task.priority,
            deadline_s: task.deadline_s,
            user: task.user,
            class: task.class,
            key: task.key,
            command: task.command,
            timeout_s: task.timeout_s,
        };
        let event = Event::new("X", &name, "attempt", attempt.resource, Some(args));
        self.add(Event { tid, ts: start, dur: Some(end - start), ..event })?;
        if attempt.succeeded || attempt.start_s.is_none() {
            return Ok(());
        }
        // Viewers colour an event by its name, so a failure needs a mark of its own.
        let mark = Event::new("i", outcome, "failure", attempt.resource, Some(json!({"task": name})));
        self.add(Event { tid, ts: end, ..mark })
    }

    fn transfers(&mut self, history: &History) -> io::Result<()> {
        let workload = self.instance.workload();
        for (attempt, transfer) in history.attempts_with_transfers() {
            let Some(transfer) = transfer else { continue };
            let (task, fields) = (&workload.name(attempt.task), workload.task(attempt.task));
            let args = Some(TransferArgs { task, input_mb: fields.input_mb, data_mb: fields.data_mb });
            self.span("transfer", attempt.resource, (transfer.sent_s, transfer.arrived_s), args)?;
        }
        Ok(())
    }

    /// As much of each downtime as lies between the first submit and the end of the last attempt.
    fn outages(&mut self, history: &History) -> io::Result<()> {
        let first_s =
            self.instance.tasks().next().map_or(0.0, |task| self.instance.workload().spec(task).submit_s);
        let last_s = history.attempts.iter().map(|attempt| attempt.finish_s).fold(first_s, f64::max);
        for downtime in &history.downtimes {
            let (from_s, to_s) = (downtime.from_s.max(first_s), downtime.to_s.min(last_s));
            if from_s < to_s {
                self.span("outage", downtime.resource, (from_s, to_s), None::<()>)?;
            }
        }
        Ok(())
    }

    fn span(
        &mut self,
        name: &'static str,
        resource: ResourceId,
        (from_s, to_s): (f64, f64),
        args: Option<impl Serialize>,
    ) -> io::Result<()> {
        let local = self.count;
        [("b", from_s, args), ("e", to_s, None)].into_iter().try_for_each(|(ph, time_s, args)| {
            let event = Event::new(ph, name, name, resource, args);
            self.add(Event { ts: microseconds(time_s), id2: Some(LocalId { local }), ..event })
        })
    }
}
