//! Random choice among the nodes that are up.

use formic_core::Rng;

/// Nodes, numbered from 0, that each belong to one set and are present in it or not. Adding,
/// removing and drawing a node all take constant time.
#[derive(Clone, Debug)]
pub struct NodeSets {
    /// Set by set, and in each the present nodes first.
    nodes: Vec<u32>,
    positions: Vec<Position>,
    sets: Vec<Set>,
}

#[derive(Clone, Copy, Debug)]
struct Position {
    set: u32,
    index: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Set {
    start: u32,
    present: u32,
}

impl NodeSets {
    /// `count` sets, given the set of each node. No node is present yet.
    pub fn new(count: usize, set_of_node: impl Iterator<Item = usize>) -> Self {
        let mut positions: Vec<_> = set_of_node.map(|set| Position { set: set as u32, index: 0 }).collect();
        let mut nodes: Vec<_> = (0..positions.len() as u32).collect();
        nodes.sort_by_key(|&node| positions[node as usize].set);
        let mut sets = vec![Set::default(); count];
        for (index, &node) in nodes.iter().enumerate().rev() {
            let position = &mut positions[node as usize];
            position.index = index as u32;
            sets[position.set as usize].start = position.index;
        }
        Self { nodes, positions, sets }
    }

    /// Makes `node` present or absent.
    pub fn set(&mut self, node: usize, is_present: bool) {
        if self.has(node) == is_present {
            return;
        }
        let Position { set, index } = self.positions[node];
        let set = &mut self.sets[set as usize];
        let border = set.start + set.present - u32::from(!is_present);
        set.present = if is_present { set.present + 1 } else { set.present - 1 };
        self.positions[self.nodes[border as usize] as usize].index = index;
        self.positions[node].index = border;
        self.nodes.swap(index as usize, border as usize);
    }

    /// Whether `node` is present.
    #[inline]
    pub fn has(&self, node: usize) -> bool {
        let Position { set, index } = self.positions[node];
        let Set { start, present } = self.sets[set as usize];
        index < start + present
    }

    /// The set that `node` belongs to.
    #[inline]
    pub fn set_of(&self, node: usize) -> usize {
        self.positions[node].set as usize
    }

    /// The number of nodes present in `set`.
    #[inline]
    pub fn present(&self, set: usize) -> usize {
        self.sets[set].present as usize
    }

    /// One of the nodes present in `set`, each as likely as any other.
    #[inline(always)]
    pub fn draw(&self, set: usize, rng: &mut Rng) -> Option<usize> {
        let Set { start, present } = self.sets[set];
        let offset = match present {
            0 => return None,
            1 => 0,
            _ => rng.below(present as usize),
        };
        Some(self.nodes[start as usize + offset] as usize)
    }
}
