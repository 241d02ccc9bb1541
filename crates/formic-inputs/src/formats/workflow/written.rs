//! Tasks and edges with their numbers as they are written, which may be missing or negative.

use formic_messages::counted;

pub(super) struct Task {
    pub work_mi: Option<f64>,
    pub cores: Option<f64>,
    /// Where its numbers stand.
    pub line: u64,
}

pub(super) struct Edge {
    pub from: u32,
    pub to: u32,
    pub bytes: Option<f64>,
    pub line: u64,
}

/// Counts the amounts that are taken as 0.
#[derive(Default)]
pub(super) struct Zeroed {
    negative: usize,
    missing: usize,
}

impl Zeroed {
    pub fn take(&mut self, amount: Option<f64>) -> f64 {
        self.missing += usize::from(amount.is_none());
        self.negative += usize::from(amount.is_some_and(|amount| amount < 0.0));
        amount.map_or(0.0, |amount| amount.max(0.0))
    }

    pub fn note(&self, owner: &str, amount: &str, notes: &mut Vec<String>) {
        for (count, lack) in [(self.negative, "with a negative"), (self.missing, "without a")] {
            notes
                .extend((count > 0).then(|| format!("took 0 for {} {lack} {amount}", counted(count, owner))));
        }
    }
}
