//! The two sides of the cut. In a backward sweep, read "parent" as "child" and "start" as "end".

use formic_core::collections::later;
use formic_core::prelude::*;

use crate::graph::{Arcs, Graph};
use crate::model::Model;

/// The steps that sweeping a task and trying it somewhere cost, besides those for its edges.
const STEPS_TO_TAKE: usize = 14;
const STEPS_TO_TRY: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Node {
    /// The longest path that ends with it once it is swept. Before that, the longest that begins with it.
    pub path_s: f64,
    pub start_s: f64,
    pub lane: u32,
    pub column: u32,
    /// The next task on its lane.
    pub next: u32,
    pub unswept_parents: u32,
    /// Where it stands in the order of the next sweep.
    key: f32,
    pub is_swept: bool,
    /// Whether `next` is its only child and has no other parent, and the two are to move together.
    pub is_tied: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Lane {
    /// When its last swept task ends, and that task's key.
    pub end_s: f64,
    key: f32,
    /// Its first unswept task.
    pub front: u32,
}

/// A schedule between two sweeps.
#[derive(Clone)]
pub struct State {
    /// By task, with one more that stands for the end of every lane.
    pub nodes: Vec<Node>,
    /// The order of the next sweep.
    pub order: Vec<u32>,
    pub is_forward: bool,
    pub makespan_s: f64,
}

pub struct Sweep<'m> {
    pub model: &'m Model<'m>,
    pub state: State,
    pub lanes: Vec<Lane>,
    pub parents: &'m Arcs,
    pub children: &'m Arcs,
    /// The tasks in the order in which they were swept.
    pub swept: Vec<u32>,
    pub steps: u64,
    /// A release holds up a task's start in a forward sweep, and adds to the path after it in a backward one.
    releases_before: f64,
    /// How much of a task's run time and of its slack goes into its key. Varying them varies which tasks meet.
    key_weights: [f64; 2],
    longest_s: f64,
    keys: Vec<u64>,
}

impl<'m> Sweep<'m> {
    pub fn new(model: &'m Model, state: State) -> Self {
        Self {
            model,
            state,
            lanes: vec![Lane::default(); model.columns.len()],
            parents: &model.graph.parents,
            children: &model.graph.children,
            swept: Vec::new(),
            steps: 0,
            releases_before: 1.0,
            key_weights: [0.0; 2],
            longest_s: 0.0,
            keys: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn node(&self, task: u32) -> &Node {
        &self.state.nodes[task as usize]
    }

    /// Puts the cut before all tasks.
    pub fn begin(&mut self, ties_chains: bool, rng: &mut Rng) {
        let (Graph { parents, children, .. }, State { nodes, order, is_forward, .. }) =
            (self.model.graph, &mut self.state);
        (self.parents, self.children) = if *is_forward { (parents, children) } else { (children, parents) };
        (self.releases_before, self.key_weights) = (f64::from(*is_forward), [rng.unit(), rng.unit()]);
        self.lanes.fill(Lane { front: order.len() as u32, ..Lane::default() });
        for &task in order.iter().rev() {
            let node = &mut nodes[task as usize];
            let next = std::mem::replace(&mut self.lanes[node.lane as usize].front, task);
            let leads_to_next = matches!(self.children.of(task), [only] if only.task == next);
            let is_tied = ties_chains && leads_to_next && self.parents.of(next).len() == 1;
            let unswept_parents = self.parents.of(task).len() as u32;
            *node = Node { next, unswept_parents, key: 0.0, is_swept: false, is_tied, ..*node };
        }
        self.swept.clear();
        self.longest_s = 0.0;
        self.steps += self.lanes.len() as u64;
    }

    /// The earliest that `task` could start in `column` from `from_s` on, for all that its swept parents do.
    #[inline(always)]
    pub fn ready_time(&self, task: u32, column: u32, from_s: f64) -> f64 {
        let routes = self.model.routes(column);
        let mut ready_s = later(from_s, self.releases_before * self.model.cell(task, column).release_s);
        for arc in self.parents.of(task) {
            let parent = self.node(arc.task);
            if parent.is_swept {
                ready_s = later(ready_s, parent.path_s + routes[parent.column as usize].time(arc));
            }
        }
        ready_s
    }

    /// The longest path through `tasks` if they came next on `lane`, followed by `next`.
    #[inline(always)]
    pub fn path_through(&mut self, tasks: &[u32], lane: u32, next: u32) -> f64 {
        let column = self.model.columns[lane as usize];
        let (routes, mut end_s, mut longest_s) =
            (self.model.routes(column), self.lanes[lane as usize].end_s, 0.0);
        for &task in tasks {
            let (cell, children) = (self.model.cell(task, column), self.children.of(task));
            end_s = self.ready_time(task, column, end_s) + cell.seconds;
            longest_s = later(longest_s, end_s + (1.0 - self.releases_before) * cell.release_s);
            for arc in children.iter().filter(|arc| tasks.len() == 1 || !tasks.contains(&arc.task)) {
                let child = self.node(arc.task);
                longest_s = later(longest_s, end_s + routes[child.column as usize].time(arc) + child.path_s);
            }
            self.steps += (STEPS_TO_TRY + self.parents.of(task).len() + children.len()) as u64;
        }
        later(longest_s, end_s + self.node(next).path_s)
    }

    /// Sweeps `tasks` onto `lane`, where `next` follows them.
    #[inline]
    pub fn take(&mut self, tasks: &[u32], lane: u32, next: u32) {
        let (column, [of_run, of_slack]) = (self.model.columns[lane as usize], self.key_weights);
        let Lane { mut end_s, mut key, .. } = self.lanes[lane as usize];
        for &task in tasks {
            let (cell, start_s) = (self.model.cell(task, column), self.ready_time(task, column, end_s));
            let node = &mut self.state.nodes[task as usize];
            let slack_s = self.state.makespan_s - start_s - node.path_s;
            // No key is below that of a task that must come before.
            key = key.max(node.key).max((start_s + of_run * cell.seconds + of_slack * slack_s) as f32);
            end_s = start_s + cell.seconds;
            *node = Node { path_s: end_s, start_s, lane, column, key, is_swept: true, ..*node };
            for arc in self.children.of(task) {
                let child = &mut self.state.nodes[arc.task as usize];
                (child.unswept_parents, child.key) = (child.unswept_parents - 1, child.key.max(key));
            }
            self.longest_s = later(self.longest_s, end_s + (1.0 - self.releases_before) * cell.release_s);
            self.steps += (STEPS_TO_TAKE + 2 * self.children.of(task).len()) as u64;
            self.swept.push(task);
        }
        self.lanes[lane as usize] = Lane { end_s, key, front: next };
    }

    /// Turns round, once all tasks are swept.
    pub fn end(&mut self) {
        let State { nodes, order, is_forward, makespan_s } = &mut self.state;
        // The bits of a float that is not negative sort as it does.
        let key =
            |(turn, &task): (u64, &u32)| u64::from(nodes[task as usize].key.abs().to_bits()) << 32 | turn;
        self.keys.clear();
        self.keys.extend((0..).zip(&self.swept).map(key));
        self.keys.sort_unstable();
        order.clear();
        order.extend(self.keys.iter().rev().map(|&key| self.swept[key as u32 as usize]));
        (*is_forward, *makespan_s) = (!*is_forward, self.longest_s);
    }
}
