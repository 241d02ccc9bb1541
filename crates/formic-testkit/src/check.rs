//! The conformance check: generate, verify, shrink.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use formic_core::Kind;

use crate::contract::Contract;
use crate::generate::{self, Extras, Size};
use crate::rule::{Breach, MANY_REPEATS};
use crate::{Case, Failure, Rule, Subject, shrink};

/// Shrinking stops after this long, and reports the smallest case so far.
const SHRINKING_TIME: Duration = Duration::from_secs(20);
const BURSTS: [Size; 2] =
    [Size::Burst { resources: 150, tasks: 200 }, Size::Burst { resources: 12, tasks: 1200 }];

/// Checks a component against its trait's contract on generated grids. See [`Rule`] for what must hold,
/// [`Subject`] for how to name the component, and [`Check`] for settings.
///
/// # Panics
/// If the contract is broken. The message holds a small experiment that breaks it, and the command that
/// replays it.
#[track_caller]
pub fn check(subject: impl Into<Subject>) {
    Check::new(subject).assert();
}

/// A conformance check with settings.
///
/// ```
/// formic_testkit::Check::new("fifo").cases(500).seed(7).assert();
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is checked until `assert` or `run` is called"]
pub struct Check {
    subject: Subject,
    cases: usize,
    seed: u64,
    bursts: &'static [Size],
    must_complete: bool,
    has_exact_forecasts: bool,
    patience: Duration,
}

impl Check {
    /// The check that [`check`] makes.
    #[track_caller]
    pub fn new(subject: impl Into<Subject>) -> Self {
        Self {
            subject: subject.into(),
            cases: 200,
            seed: 1,
            bursts: &BURSTS,
            must_complete: true,
            has_exact_forecasts: false,
            patience: Duration::from_secs(30),
        }
    }

    /// How many small cases to generate; 200 by default. Half as many again have nodes, and as many as those are
    /// workflows.
    pub fn cases(self, cases: usize) -> Self {
        Self { cases, ..self }
    }

    /// Which cases to generate; 1 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Leaves out the four large cases, for a component that is slow by design.
    pub fn without_huge_rounds(self) -> Self {
        Self { bursts: &[], ..self }
    }

    /// Drops [`Rule::Completes`], for a component that gives up on tasks by design.
    pub fn allow_failed_tasks(self) -> Self {
        Self { must_complete: false, ..self }
    }

    /// Adds to [`Rule::Forecasts`] that each task starts and ends as forecast when it was assigned, if estimates
    /// are true, nothing fails, every task has work, either all have input or none, no edge has data, and there is
    /// no `network`.
    pub fn exact_forecasts(self) -> Self {
        Self { has_exact_forecasts: true, ..self }
    }

    /// How long one case may take before it counts as an endless loop; 30 s by default.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Makes the check.
    ///
    /// # Panics
    /// As [`check`] does.
    #[track_caller]
    pub fn assert(self) {
        if let Err(failure) = self.run() {
            let saved = std::env::current_exe().and_then(|test| {
                failure
                    .save(&test.ancestors().nth(2).unwrap_or(Path::new("")).join("replays"), "cargo run --")
            });
            let advice = saved.unwrap_or_else(|error| format!("The files were not saved: {error}"));
            panic!("{failure}\n{advice}\n");
        }
    }

    /// Makes the check, and returns a failure instead of panicking.
    pub fn run(self) -> Result<(), Box<Failure>> {
        let makes_forecasts = self.subject.has(Kind::Dispatcher);
        let Self { must_complete, has_exact_forecasts, .. } = self;
        let contract = Contract { must_complete, makes_forecasts, has_exact_forecasts, repeats: 1 };
        let mut verifier = Verifier::spawn(self.patience);
        // Small cases go first, so that even a failure that cannot be shrunk is small.
        let growing = |cases: usize| {
            (1..=cases).map(move |step| {
                let up_to = |most: usize| 1 + (most * step).div_ceil(cases);
                Size::UpTo { resources: up_to(8), tasks: up_to(40) }
            })
        };
        let plain = growing(self.cases).chain(self.bursts.iter().copied()).map(|size| (size, Extras::None));
        let with = |extras| {
            let sizes = growing(self.cases.div_ceil(2)).chain(self.bursts.first().copied());
            sizes.map(move |size| (size, extras))
        };
        for (number, (size, extras)) in
            (0..).zip(plain.chain(with(Extras::Nodes)).chain(with(Extras::Workflow)))
        {
            let case = generate::case(&self.subject, self.seed, number, size, extras).cut_down();
            if let Err(breach) = verifier.verify(contract, &case) {
                return Err(self.shrink(case, breach, contract, &mut verifier).into());
            }
        }
        Ok(())
    }

    fn shrink(
        &self,
        mut case: Case,
        mut breach: Breach,
        contract: Contract,
        verifier: &mut Verifier,
    ) -> Failure {
        // Two runs that agreed by luck make chance look like a fault of the forecasts.
        if let Some(variant) = &breach.variant
            && let Err(found) = verifier.verify(Contract { repeats: MANY_REPEATS, ..contract }, variant)
            && found.rule == Rule::Repeats
        {
            (case, breach) = (Case::clone(variant), found);
        }
        let rule = breach.rule;
        let repeats = if rule == Rule::Repeats { MANY_REPEATS } else { contract.repeats };
        let began = Instant::now();
        let case = shrink::shrink(case, &self.subject.plain_pipeline(), |smaller| {
            if verifier.is_stuck || began.elapsed() > SHRINKING_TIME {
                return false;
            }
            let found = verifier.verify(Contract { repeats, ..contract }, smaller).err();
            found.filter(|found| found.rule == rule).map(|found| breach = found).is_some()
        });
        let case = breach.variant.map_or(case, |variant| *variant);
        Failure { subject: self.subject.label(), rule, cause: breach.cause, case }
    }
}

/// Verifies cases on a thread of its own, which can be left behind if a component never returns.
struct Verifier {
    cases: Sender<(Contract, Case)>,
    verdicts: Receiver<Result<(), Breach>>,
    patience: Duration,
    is_stuck: bool,
}

impl Verifier {
    fn spawn(patience: Duration) -> Self {
        let (cases, inbox) = mpsc::channel::<(Contract, Case)>();
        let (outbox, verdicts) = mpsc::channel();
        thread::spawn(move || {
            inbox.iter().all(|(contract, case)| outbox.send(contract.verify(&case)).is_ok())
        });
        Self { cases, verdicts, patience, is_stuck: false }
    }

    fn verify(&mut self, contract: Contract, case: &Case) -> Result<(), Breach> {
        self.cases.send((contract, case.clone())).expect("the verifier waits for cases");
        self.verdicts.recv_timeout(self.patience).unwrap_or_else(|error| {
            self.is_stuck = true;
            Err(match error {
                RecvTimeoutError::Timeout => Rule::Returns.broken(format!(
                    "a run had not ended after {:?}; look for an endless loop, or allow more `patience`",
                    self.patience
                )),
                RecvTimeoutError::Disconnected => Rule::Audit.broken("the auditor panicked at the schedule"),
            })
        })
    }
}
