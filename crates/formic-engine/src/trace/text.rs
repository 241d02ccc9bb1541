//! The lines of a trace, as text.

use std::fmt::{self, Display, Formatter};

use formic_core::model::DEFAULT_CLASS;
use formic_messages::counted;

use super::{Candidate, Choice, Entry, Event, TaskFields};

impl Display for Entry<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{:>10}  ", Number(self.time_s))?;
        match &self.event {
            Event::Arrived { task, fields } => write!(out, "arrived    {}: {fields}", Name(task)),
            Event::Rejected { task } => write!(out, "rejected   {}: no resource matches", Name(task)),
            Event::Blocked { task, parents } => {
                write!(out, "blocked    {}: waits for ", Name(task))?;
                match &parents[..] {
                    [] => out.write_str("a parent that has not been submitted"),
                    [only] => write!(out, "{}", Name(only)),
                    [first, rest @ ..] => write!(out, "{} and {}", Name(first), counted(rest.len(), "other")),
                }
            }
            Event::Ready { task } => write!(out, "ready      {}", Name(task)),
            Event::Planned { task, resource } => {
                write!(out, "  planned  {} on {}", Name(task), Name(resource))
            }
            Event::Revoked { task } => write!(out, "revoked    {}", Name(task)),
            Event::LookedUp { task, found, matches, hops, messages, delay_s } => {
                write!(out, "looked up  {}: found {found} of {matches}, ", Name(task))?;
                write!(
                    out,
                    "{}, {}",
                    counted(*hops as usize, "hop"),
                    counted(*messages as usize, "message")
                )?;
                if *delay_s > 0.0 { write!(out, ", {} s", Number(*delay_s)) } else { Ok(()) }
            }
            Event::Round { round, waiting } => write!(out, "round {round}: {waiting} waiting"),
            Event::Offered { task, candidate_count } => {
                write!(out, "  offered  {}: {}", Name(task), counted(*candidate_count, "candidate"))
            }
            Event::Parked { task } => write!(out, "  parked   {}: every match is down or full", Name(task)),
            Event::Assigned { task, chosen, choice } => {
                write!(out, "  assigned {} to {chosen}", Name(task))?;
                write_others(out, "; not ", choice, Some(chosen.resource))
            }
            Event::LeftWaiting { task, choice } => {
                write!(out, "  left     {} waiting", Name(task))?;
                write_others(out, "; not ", choice, None)
            }
            Event::Placed { task, resource, node_list, awake_s } => {
                let nodes = if node_list.contains([' ', '-']) { "nodes" } else { "node" };
                write!(out, "  placed   {} on {nodes} {node_list} of {}", Name(task), Name(resource))?;
                if *awake_s > self.time_s {
                    write!(out, ", waking until {}", Number(*awake_s))
                } else {
                    Ok(())
                }
            }
            Event::Completed { task, resource, start_s } => {
                write!(out, "completed  {} on {}, {}", Name(task), Name(resource), Start(*start_s))
            }
            Event::AttemptFailed { task, resource, start_s } => {
                write!(out, "failed     {} on {}, {}", Name(task), Name(resource), Start(*start_s))
            }
            Event::Returned { task, resource } => {
                write!(out, "returned   {} from {}, not begun", Name(task), Name(resource))
            }
            Event::Abandoned { task } => write!(out, "abandoned  {}: it ends `failed`", Name(task)),
            Event::Up { resource } => write!(out, "up         {}", Name(resource)),
            Event::Down { resource } => write!(out, "down       {}", Name(resource)),
            Event::Note { task, component, text } => {
                out.write_str("  note     ")?;
                task.iter().try_for_each(|task| write!(out, "{}: ", Name(task)))?;
                write!(out, "[{component}] {}", Name(text))
            }
        }
    }
}

fn write_others(out: &mut Formatter, mut lead: &str, choice: &Choice, chosen: Option<&str>) -> fmt::Result {
    let mut unlisted = choice.candidate_count.saturating_sub(chosen.iter().count());
    for other in choice.candidates.iter().filter(|other| Some(other.resource) != chosen) {
        write!(out, "{lead}{other}")?;
        (lead, unlisted) = (", ", unlisted - 1);
    }
    if unlisted > 0 { write!(out, "{lead}{}", counted(unlisted, "other")) } else { Ok(()) }
}

impl Display for Candidate<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (start, finish) = (Number(self.expected_start_s), Number(self.expected_finish_s));
        write!(out, "{} ({start}..{finish})", Name(self.resource))
    }
}

impl Display for TaskFields<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} MI", Number(self.estimate_mi))?;
        if self.cores > 1 {
            write!(out, ", {} cores", self.cores)?;
        }
        if self.gpus > 0 {
            write!(out, ", {}", counted(self.gpus as usize, "GPU"))?;
        }
        self.nodes.iter().try_for_each(|&nodes| write!(out, ", {}", counted(nodes as usize, "node")))?;
        if self.exclusive {
            out.write_str(", exclusive")?;
        }
        let data_mb = self.data_mb.unwrap_or(0.0);
        for (label, size_mb) in
            [("memory", self.memory_mb), ("input", self.input_mb), ("data", data_mb), ("disk", self.disk_mb)]
        {
            if size_mb > 0.0 {
                write!(out, ", {label} {} MB", Number(size_mb))?;
            }
        }
        if self.priority != 0 {
            write!(out, ", priority {}", self.priority)?;
        }
        if let Some(deadline_s) = self.deadline_s {
            write!(out, ", deadline {} s", Number(deadline_s))?;
        }
        let class = Some(self.class).filter(|&class| class != DEFAULT_CLASS);
        [("user", self.user), ("class", class), ("key", self.key), ("resource", self.resource)]
            .into_iter()
            .filter_map(|(label, name)| Some((label, Name(name?))))
            .try_for_each(|(label, name)| write!(out, ", {label} {name}"))
    }
}

/// A number with at most six decimals, which hides rounding errors.
pub struct Number(pub f64);

impl Display for Number {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.0 != 0.0 && self.0.abs() < 1e-4 {
            return out.pad(&format!("{:.3e}", self.0));
        }
        out.pad(format!("{:.6}", self.0).trim_end_matches('0').trim_end_matches('.'))
    }
}

/// Users' text, which must neither forge a line nor steer a terminal.
struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.0.contains(char::is_control) { write!(out, "{:?}", self.0) } else { out.write_str(self.0) }
    }
}

struct Start(Option<f64>);

impl Display for Start {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.0 {
            Some(start_s) => write!(out, "started at {}", Number(start_s)),
            None => out.write_str("not started"),
        }
    }
}
