//! The paths with the fewest links in a `Floyd` or `Dijkstra` zone, without a table of all pairs.
//!
//! Most of a network is trees, in which there is one way to go. These are peeled off, and what remains is the *mesh*:
//! the cycles and the ways between them. A path climbs from both ends to the mesh, and crosses it by a search from
//! where it enters. The latest searches are kept, up to a fixed size.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

/// The searches that one zone keeps have this many entries in all, of 4 bytes each.
const KEPT_ENTRIES: usize = 1 << 24;
const NONE: u32 = u32::MAX;

/// Which of several equally short paths is taken. Each is what SimGrid's algorithm of that name ends up with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ties {
    /// Of the vertices that only one of two paths has, the one that was declared last rules its path out.
    Floyd,
    /// A vertex is reached from the neighbour that is nearest to the source, or else that edges name first.
    Dijkstra,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub ends: [u32; 2],
    pub length: u32,
}

/// The end of the remaining path at which an edge lies.
#[derive(Clone, Copy)]
pub(super) enum End {
    Source,
    Destination,
}

#[derive(Clone, Copy, Debug)]
struct Vertex {
    /// The number of steps to the root of its tree.
    depth: u32,
    parent: u32,
    /// The edges to its parent, and back.
    edges: [u32; 2],
    /// Its number in the mesh.
    in_mesh: u32,
}

/// For each vertex of the mesh, the edge by which a search has reached it.
type Search = Arc<[u32]>;

#[derive(Debug)]
pub(super) struct ShortestPaths {
    ties: Ties,
    edges: Vec<Edge>,
    vertices: Vec<Vertex>,
    /// For each vertex of the mesh, its edges to others. Vertices are numbered in the order that breaks ties.
    mesh: Vec<Vec<u32>>,
    /// The search from each vertex of the mesh, if it is kept.
    kept: Vec<Mutex<Option<Search>>>,
    /// Those vertices, oldest search first.
    kept_sources: Mutex<VecDeque<usize>>,
}

impl ShortestPaths {
    /// No two `edges` may have the same ends in the same order, and none has a length of 0.
    pub fn new(vertex_count: usize, edges: Vec<Edge>, ties: Ties) -> Self {
        let (mut vertices, degrees) = peel(vertex_count, &edges);
        let ranked: Vec<u32> = match ties {
            Ties::Floyd => (0..vertex_count as u32).collect(),
            Ties::Dijkstra => edges.iter().flat_map(|edge| edge.ends).collect(),
        };
        let mut mesh = Vec::new();
        for vertex in ranked.into_iter().map(|vertex| vertex as usize) {
            if degrees[vertex] > 0 && vertices[vertex].in_mesh == NONE {
                vertices[vertex].in_mesh = mesh.len() as u32;
                mesh.push(Vec::new());
            }
        }
        for (edge, index) in edges.iter().zip(0..) {
            let [from, to] = edge.ends.map(|end| vertices[end as usize].in_mesh);
            if from != NONE && to != NONE {
                mesh[from as usize].push(index);
            }
        }
        let kept = mesh.iter().map(|_| Mutex::default()).collect();
        Self { ties, edges, vertices, mesh, kept, kept_sources: Mutex::default() }
    }

    /// Hands `take` the position of each edge of the path, from the outside in. None if there is no path.
    #[inline]
    pub fn walk(&self, mut ends: [u32; 2], mut take: impl FnMut(usize, End) -> Option<()>) -> Option<()> {
        let present = |index: u32| (index != NONE).then_some(index as usize);
        while ends[0] != ends[1] {
            let [from, to] = ends.map(|end| &self.vertices[end as usize]);
            if from.depth > to.depth {
                take(present(from.edges[0])?, End::Source)?;
                ends[0] = from.parent;
            } else if to.depth > 0 {
                take(present(to.edges[1])?, End::Destination)?;
                ends[1] = to.parent;
            } else {
                let (source, mut at) = (present(from.in_mesh)?, present(to.in_mesh)?);
                let reached_by = self.kept_search(source);
                while at != source {
                    let edge = present(reached_by[at])?;
                    take(edge, End::Destination)?;
                    at = self.mesh_ends(edge)[0];
                }
                break;
            }
        }
        Some(())
    }

    fn mesh_ends(&self, edge: usize) -> [usize; 2] {
        self.edges[edge].ends.map(|end| self.vertices[end as usize].in_mesh as usize)
    }

    fn kept_search(&self, source: usize) -> Search {
        if let Some(search) = &*lock(&self.kept[source]) {
            return search.clone();
        }
        let (search, mut sources) = (self.search(source), lock(&self.kept_sources));
        // Another thread may have made the same search meanwhile.
        if lock(&self.kept[source]).replace(search.clone()).is_none() {
            sources.push_back(source);
        }
        if sources.len() * search.len() > KEPT_ENTRIES
            && let Some(oldest) = sources.pop_front()
        {
            *lock(&self.kept[oldest]) = None;
        }
        search
    }

    /// Dijkstra's search of the mesh.
    fn search(&self, source: usize) -> Search {
        let count = self.mesh.len();
        let (mut distances, mut reached_by) = (vec![u64::MAX; count], vec![NONE; count]);
        let mut previous = vec![source; count];
        let mut queue = BinaryHeap::from([Reverse((0, source))]);
        distances[source] = 0;
        while let Some(Reverse((distance, from))) = queue.pop() {
            if distance > distances[from] {
                continue;
            }
            for &edge in &self.mesh[from] {
                let to = self.mesh_ends(edge as usize)[1];
                let through = distance + u64::from(self.edges[edge as usize].length);
                let is_tie = through == distances[to] && self.ties == Ties::Floyd;
                if through < distances[to] {
                    distances[to] = through;
                    queue.push(Reverse((through, to)));
                } else if !(is_tie && floyd_prefers([from, previous[to]], &previous, &distances)) {
                    continue;
                }
                (previous[to], reached_by[to]) = (from, edge);
            }
        }
        reached_by.into()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the path to the first of `ends` is preferred to that to the second. Floyd's algorithm admits vertices in
/// order, and keeps the first shortest path that it finds: the one whose own vertices have all been admitted first.
fn floyd_prefers(mut ends: [usize; 2], previous: &[usize], distances: &[u64]) -> bool {
    // Counted from 1, since a path may have no vertex of its own.
    let mut last = [0; 2];
    while ends[0] != ends[1] {
        let farthest = distances[ends[0]].max(distances[ends[1]]);
        for (end, last) in ends.iter_mut().zip(&mut last) {
            if distances[*end] == farthest {
                (*last, *end) = ((*last).max(*end + 1), previous[*end]);
            }
        }
    }
    last[0] < last[1]
}

/// Removes vertices with one neighbour until there are none. Also gives the number of neighbours that each has left.
fn peel(vertex_count: usize, edges: &[Edge]) -> (Vec<Vertex>, Vec<u32>) {
    let by_ends: FxHashMap<_, _> = edges.iter().map(|edge| edge.ends).zip(0..).collect();
    // Once a vertex has one neighbour left, the xor of them all is that one.
    let (mut degrees, mut neighbours) = (vec![0u32; vertex_count], vec![0; vertex_count]);
    for &Edge { ends: [from, to], .. } in edges {
        if from < to || (from > to && !by_ends.contains_key(&[to, from])) {
            for (end, other) in [(from as usize, to), (to as usize, from)] {
                degrees[end] += 1;
                neighbours[end] ^= other;
            }
        }
    }
    let (mut leaves, mut peeled) = (Vec::from_iter(0..vertex_count as u32), Vec::new());
    while let Some(leaf) = leaves.pop() {
        if degrees[leaf as usize] == 1 {
            let parent = neighbours[leaf as usize];
            degrees[leaf as usize] = 0;
            degrees[parent as usize] -= 1;
            neighbours[parent as usize] ^= leaf;
            leaves.push(parent);
            peeled.push([leaf, parent]);
        }
    }
    let mut vertices = vec![Vertex { depth: 0, parent: NONE, edges: [NONE; 2], in_mesh: NONE }; vertex_count];
    for [leaf, parent] in peeled.into_iter().rev() {
        let edges = [[leaf, parent], [parent, leaf]].map(|ends| by_ends.get(&ends).copied().unwrap_or(NONE));
        vertices[leaf as usize] =
            Vertex { depth: vertices[parent as usize].depth + 1, parent, edges, in_mesh: NONE };
    }
    (vertices, degrees)
}
