//! The range of every field, and the limits on counts.
//!
//! The ranges are wide enough for any real grid, and narrow enough that no time or sum overflows.

use std::fmt;

use formic_messages::InputError;
use thiserror::Error;

/// The most tasks in one workload.
pub const MAX_TASKS: usize = 50_000_000;
/// The most dependencies in one workload.
pub const MAX_EDGES: usize = 200_000_000;
/// The most resources in one platform.
pub const MAX_RESOURCES: usize = 1_000_000;
/// The most cores, or GPUs, of one resource or task.
pub const MAX_CORES: u32 = 1_000_000_000;

/// The most nodes of one resource or task.
pub const MAX_NODES: u32 = 1_000_000;

/// The values that a numeric field may take, both ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The smallest value.
    pub low: f64,
    /// The largest value.
    pub high: f64,
}

/// Times, sizes, work and prices.
pub const AMOUNT: Range = Range { low: 0.0, high: 1e15 };
/// Speeds and mean durations, which something is divided by.
pub const RATE: Range = Range { low: 1e-9, high: 1e15 };
/// Probabilities.
pub const PROBABILITY: Range = Range { low: 0.0, high: 1.0 };
/// Numbers of cores.
pub const CORES: Range = Range { low: 1.0, high: MAX_CORES as f64 };
/// Numbers of GPUs.
pub const GPUS: Range = Range { low: 0.0, high: MAX_CORES as f64 };
/// Numbers of nodes.
pub const NODES: Range = Range { low: 1.0, high: MAX_NODES as f64 };

impl Range {
    /// Whether `value` lies in the range. NaN never does.
    #[inline]
    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    /// Refuses a value outside the range, in the name of `field`.
    #[inline]
    pub fn check(self, field: &'static str, value: f64) -> Result<(), FieldError> {
        if self.contains(value) { Ok(()) } else { Err(self.refusal(field, value)) }
    }

    /// Like [`check`](Self::check), for a field that may be absent.
    #[inline]
    pub fn check_given(self, field: &'static str, value: Option<f64>) -> Result<(), FieldError> {
        value.map_or(Ok(()), |value| self.check(field, value))
    }

    #[cold]
    fn refusal(self, field: &'static str, value: f64) -> FieldError {
        FieldError::new(field, format!("must be {self}, but is {}", Short(value)))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "a number from {} to {}", Short(self.low), Short(self.high))
    }
}

/// Prints very large and very small numbers with an exponent.
struct Short(f64);

impl fmt::Display for Short {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let plain = self.0 == 0.0 || (1e-4..1e7).contains(&self.0.abs());
        if plain { write!(out, "{}", self.0) } else { write!(out, "{:e}", self.0) }
    }
}

/// A field of a task or resource that breaks its rule.
#[derive(Clone, Debug, PartialEq, Error)]
#[error("`{field}` {problem}")]
pub struct FieldError {
    /// The field's name, as users write it.
    pub field: &'static str,
    /// What is wrong, worded to follow the name.
    pub problem: String,
}

impl FieldError {
    /// An error about `field`.
    pub fn new(field: &'static str, problem: impl Into<String>) -> Self {
        Self { field, problem: problem.into() }
    }
}

impl From<FieldError> for InputError {
    fn from(error: FieldError) -> Self {
        Self::new(error)
    }
}

/// Two tasks, or two resources, with one id.
#[derive(Clone, Debug, PartialEq, Error)]
#[error("the id `{id}` is used twice")]
pub struct DuplicateId {
    /// The id.
    pub id: String,
    /// Its first use, counted from 0 in order of addition.
    pub first_row: usize,
    /// Its second use.
    pub second_row: usize,
}
