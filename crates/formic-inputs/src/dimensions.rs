//! A log's nodes, memory and GPUs, which count only on a platform that states its own.

use formic_core::model::OnNodes;
use formic_messages::{InputError, Result};

use crate::fields::ResourceField;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Dimension {
    Nodes,
    Memory,
    Gpus,
}

impl Dimension {
    pub const ALL: [Self; 3] = [Self::Nodes, Self::Memory, Self::Gpus];

    /// The field by which resources state it, that field's name, and the word for it.
    pub fn field(self) -> (ResourceField, &'static str, &'static str) {
        match self {
            Self::Nodes => (ResourceField::Nodes, "nodes", "nodes"),
            Self::Memory => (ResourceField::Memory, "memory_mb", "memory"),
            Self::Gpus => (ResourceField::Gpus, "gpus", "GPUs"),
        }
    }

    /// `needs` without this dimension. In a log, only a job that takes all the memory of its nodes is
    /// exclusive. That needs both: a resource that does not state its nodes may be a whole cluster's cores.
    pub fn dropped_from(self, needs: OnNodes) -> OnNodes {
        match self {
            Self::Nodes => OnNodes { nodes: None, exclusive: false, ..needs },
            Self::Memory => OnNodes { memory_mb: 0.0, exclusive: false, ..needs },
            Self::Gpus => OnNodes { gpus: 0, ..needs },
        }
    }
}

/// The dimensions that resources state, if only as the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stated(u8);

impl Stated {
    /// Those whose field is written.
    pub fn by(is_written: impl Fn(ResourceField) -> bool) -> Self {
        let bit = |dimension: Dimension| u8::from(is_written(dimension.field().0)) << dimension as u8;
        Self(Dimension::ALL.map(bit).iter().sum())
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// A number of its own, below 2 to the power of the dimensions.
    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn has(self, dimension: Dimension) -> bool {
        self.0 >> dimension as u8 & 1 == 1
    }
}

/// For each dimension, the first value of a log that could not be read. It matters only if that counts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unreadable([Option<InputError>; Dimension::ALL.len()]);

impl Unreadable {
    /// The value that was read on `line`, or else the default.
    #[inline]
    pub fn defer<T: Default>(&mut self, dimension: Dimension, line: u64, read: Result<T>) -> T {
        read.unwrap_or_else(|error| {
            self.0[dimension as usize].get_or_insert(error.on_line(line));
            T::default()
        })
    }

    pub fn of(&self, dimension: Dimension) -> Option<InputError> {
        self.0[dimension as usize].clone()
    }

    /// Has `place` say where the errors are.
    pub fn placed(self, place: impl Fn(InputError) -> InputError) -> Self {
        Self(self.0.map(|error| error.map(&place)))
    }
}
