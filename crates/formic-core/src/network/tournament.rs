//! The earliest of many times that keep moving.

/// A binary tree whose leaves are the times, and whose every other vertex has the earliest below it. Unlike in a
/// heap, most changes stop after a step or two.
#[derive(Clone, Debug)]
pub(super) struct Tournament {
    /// The root is at 1. The bits of a time sort as it does, and its index breaks ties.
    vertices: Vec<(u64, u32)>,
}

const NEVER: (u64, u32) = (f64::INFINITY.to_bits(), 0);

impl Default for Tournament {
    fn default() -> Self {
        Self { vertices: vec![NEVER; 2] }
    }
}

impl Tournament {
    /// The earliest time, with its index.
    pub fn first(&self) -> (f64, usize) {
        (f64::from_bits(self.vertices[1].0), self.vertices[1].1 as usize)
    }

    #[inline]
    pub fn set(&mut self, index: usize, time_s: f64) {
        while index >= self.vertices.len() / 2 {
            self.double();
        }
        let (mut at, mut winner) =
            (self.vertices.len() / 2 + index, ((time_s + 0.0).to_bits(), index as u32));
        while at > 0 && self.vertices[at] != winner {
            self.vertices[at] = winner;
            (winner, at) = (winner.min(self.vertices[at ^ 1]), at / 2);
        }
    }

    #[cold]
    fn double(&mut self) {
        let count = self.vertices.len();
        self.vertices.resize(2 * count, NEVER);
        self.vertices.copy_within(count / 2..count, count);
        (1..count)
            .rev()
            .for_each(|at| self.vertices[at] = self.vertices[2 * at].min(self.vertices[2 * at + 1]));
    }
}
