//! The files that tasks write and read, from which edges get their data.

use formic_messages::counted;
use rustc_hash::FxHashMap;

use super::written::{Edge, Zeroed};

/// A name may have several writers, each with a size of its own. Tasks must come in the order of their rows.
#[derive(Default)]
pub(super) struct Files {
    numbers: FxHashMap<Box<str>, u32>,
    /// For each file, the rows that write it, each with its bytes.
    writers: Vec<Vec<(u32, f64)>>,
    /// Rows, each with a file that it reads.
    reads: Vec<(u32, u32)>,
    sizes: Zeroed,
}

impl Files {
    fn number(&mut self, name: &str) -> u32 {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            let number = self.writers.len() as u32;
            self.numbers.insert(name.into(), number);
            self.writers.push(Vec::new());
            number
        })
    }

    pub fn add_input(&mut self, row: u32, name: &str) {
        let file = self.number(name);
        self.reads.push((row, file));
    }

    /// If a task lists a file twice, the last size counts.
    pub fn add_output(&mut self, row: u32, name: &str, bytes: Option<f64>) {
        let file = self.number(name);
        let writers = &mut self.writers[file as usize];
        writers.pop_if(|(writer, _)| *writer == row);
        writers.push((row, self.sizes.take(bytes)));
    }

    /// Gives each edge the files that its parent writes and its child reads. They are sorted by child, then parent.
    ///
    /// Returns the writer and the reader of each file that has one writer, and that no edge carries.
    pub fn load(mut self, edges: &mut [Edge], notes: &mut Vec<String>) -> Vec<(u32, u32)> {
        edges.iter_mut().for_each(|edge| edge.bytes = Some(0.0));
        self.reads.sort_unstable();
        self.reads.dedup();
        let (mut unlinked, mut implied) = (0, Vec::new());
        for reads in self.reads.chunk_by(|a, b| a.0 == b.0) {
            let child = reads[0].0;
            let into =
                edges.partition_point(|edge| edge.to < child)..edges.partition_point(|edge| edge.to <= child);
            for &(_, file) in reads {
                let writers = &self.writers[file as usize];
                let is_carried = carry(writers, &mut edges[into.clone()]);
                unlinked += usize::from(!is_carried && writers.iter().any(|&(writer, _)| writer != child));
                if let ([(writer, _)], false) = (&writers[..], is_carried) {
                    implied.extend((*writer != child).then_some((*writer, child)));
                }
            }
        }
        self.sizes.note("output file", "size", notes);
        if unlinked > 0 {
            let inputs = counted(unlinked, "input file");
            notes.push(format!("no edge carries {inputs} whose writer is not a parent of the reader"));
        }
        implied
    }
}

/// Adds one file to those edges that come from a writer of it, and says whether any does.
///
/// Either list can be long, so the shorter is looked up in the other.
fn carry(writers: &[(u32, f64)], edges: &mut [Edge]) -> bool {
    let mut is_carried = false;
    let mut add = |edge: &mut Edge, bytes: f64| {
        *edge.bytes.get_or_insert(0.0) += bytes;
        is_carried = true;
    };
    if writers.len() < edges.len() {
        for &(writer, bytes) in writers {
            if let Ok(position) = edges.binary_search_by_key(&writer, |edge| edge.from) {
                add(&mut edges[position], bytes);
            }
        }
    } else {
        for edge in edges {
            if let Ok(position) = writers.binary_search_by_key(&edge.from, |&(writer, _)| writer) {
                add(edge, writers[position].1);
            }
        }
    }
    is_carried
}
