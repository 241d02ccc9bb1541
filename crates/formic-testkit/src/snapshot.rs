//! Decisions as text that a reviewer can read.

use formic_core::Kind;
use formic_engine::trace::{Entry, Event, Number, Tracer};
use formic_engine::{Metric, Options};

use crate::{Case, Subject, replay, samples};

/// Compares a component's [`decisions`] with the [`insta`](crate::insta) snapshot that is named after the
/// calling test. `INSTA_UPDATE=always cargo test` writes the snapshot, and so does `cargo insta review`.
///
/// It takes a [`Subject`](crate::Subject), as [`check`](crate::check) does, or `case: &Case` for a grid of
/// your own. After either, `with_notes` includes the notes that the components make.
///
/// ```no_run
/// formic_testkit::snapshot!("mct");
/// formic_testkit::snapshot!("grdarr", with_notes);
/// ```
#[macro_export]
macro_rules! snapshot {
    (case: $case:expr $(,)?) => {
        $crate::snapshot!(@ $crate::Case::decisions($case))
    };
    (case: $case:expr, with_notes $(,)?) => {
        $crate::snapshot!(@ $crate::Case::decisions_with_notes($case))
    };
    (@ $text:expr) => {{
        let text = $text;
        $crate::insta::with_settings!({omit_expression => true}, { $crate::insta::assert_snapshot!(text) })
    }};
    ($subject:expr $(,)?) => {
        $crate::snapshot!(@ $crate::decisions($subject))
    };
    ($subject:expr, with_notes $(,)?) => {
        $crate::snapshot!(@ $crate::decisions_with_notes($subject))
    };
}

/// The trace of a component on a small grid that was made to tell those of its kind apart.
///
/// # Panics
/// If the run breaks.
#[track_caller]
pub fn decisions(subject: impl Into<Subject>) -> String {
    render_sample(&subject.into(), false)
}

/// The same as [`decisions`], with the notes that the components make.
#[track_caller]
pub fn decisions_with_notes(subject: impl Into<Subject>) -> String {
    render_sample(&subject.into(), true)
}

#[track_caller]
fn render_sample(subject: &Subject, with_notes: bool) -> String {
    or_panic(render(&sample(subject), subject.has(Kind::Discovery), with_notes))
}

/// The same as [`decisions`] or [`decisions_with_notes`], with an error instead of a panic.
pub fn try_decisions(subject: &Subject, with_notes: bool) -> Result<String, String> {
    render(&sample(subject), subject.has(Kind::Discovery), with_notes).map_err(|(cause, _)| cause)
}

fn sample(subject: &Subject) -> Case {
    samples::for_subject(subject).cut_down()
}

#[track_caller]
fn or_panic(rendered: Result<String, (String, String)>) -> String {
    match rendered {
        Ok(text) => text,
        Err((cause, text)) => panic!("{cause}\n\n{text}"),
    }
}

impl Case {
    /// Its resources, its trace and its main figures, as text.
    ///
    /// # Panics
    /// If the run breaks.
    #[track_caller]
    pub fn decisions(&self) -> String {
        or_panic(render(self, true, false))
    }

    /// The same as [`decisions`](Self::decisions), with the notes that the components make.
    #[track_caller]
    pub fn decisions_with_notes(&self) -> String {
        or_panic(render(self, true, true))
    }
}

/// If the run breaks, the error is its cause and the text so far.
fn render(case: &Case, with_lookups: bool, with_notes: bool) -> Result<String, (String, String)> {
    let mut text = replay::resources(case) + "\n";
    let mut tracer = Tracer::new(|entry: &Entry| match entry.event {
        // Every offer shows again as a decision.
        Event::Offered { .. } => {}
        Event::LookedUp { .. } if !with_lookups => {}
        _ => text += &format!("{entry}\n"),
    })
    .notes(with_notes);
    let run = match case
        .simulate(&case.instance(), Options { observer: Some(&mut tracer), ..Options::default() })
    {
        Ok(run) => run,
        Err(cause) => return Err((cause, text)),
    };
    let of_lookups = ["messages", "upkeep_messages", "busiest_node_share"];
    let names =
        ["makespan_s", "mean_flow_s"].into_iter().chain(of_lookups.into_iter().filter(|_| with_lookups));
    for name in names {
        if let Some(value) = Metric::from_name(name).and_then(|metric| run.metrics.get(metric)) {
            text += &format!("\n{name}: {}", Number(value));
        }
    }
    Ok(text)
}
