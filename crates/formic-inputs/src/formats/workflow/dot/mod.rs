//! Graphviz's DOT, in which `size` is the flops of a node and the bytes of an edge.
//!
//! It is read in one pass, without a syntax tree, since the libraries for DOT keep no line numbers and do not
//! limit their recursion.

mod tokens;

use std::borrow::Cow;
use std::ops::Range;

use formic_messages::{InputError, Result};

use self::tokens::{Token, Tokens};
use super::recording::Recording;
use super::written::{Edge, Task};
use crate::limits::MAX_DEPTH;
use crate::text::number;

const FLOPS_PER_MI: f64 = 1e6;

pub(super) fn read(text: &str) -> Result<Recording> {
    let unknown = |line| {
        let error =
            InputError::new("this is no workflow file: it is neither WfFormat, DAX nor a `digraph` in DOT");
        error.remedy("for a table of tasks, use `type: csv`").on_line(line)
    };
    let mut tokens = Tokens::new(text).map_err(|error| unknown(error.line.unwrap_or(1)))?;
    tokens.accept("strict")?;
    if tokens.is_at("graph") {
        return Err(undirected(tokens.line));
    } else if !tokens.accept("digraph")? {
        return Err(unknown(tokens.line));
    }
    let mut parser = Parser { tokens, recording: Recording::new("`size`"), mentioned: Vec::new() };
    parser.block(Scope::default())?;
    parser.tokens.accept(";")?;
    if parser.tokens.next != Token::End {
        let error = InputError::new("the file goes on after its graph has ended").on_line(parser.tokens.line);
        return Err(error.remedy("keep one graph in each file, and check the braces"));
    }
    Ok(parser.recording)
}

fn undirected(line: u64) -> InputError {
    let error = InputError::new("an undirected edge does not say which task goes first");
    error.remedy("write `digraph`, and `->` from each parent to its child").on_line(line)
}

/// What holds within a pair of braces: the sizes of nodes and edges that give none.
#[derive(Clone, Copy, Default)]
struct Scope {
    node_size: Option<f64>,
    edge_size: Option<f64>,
    depth: usize,
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    recording: Recording,
    /// The rows that the present outermost statement has named. Each end of an edge is a range of them.
    mentioned: Vec<u32>,
}

impl<'a> Parser<'a> {
    /// A graph or subgraph, from its optional name on.
    fn block(&mut self, mut scope: Scope) -> Result<()> {
        if scope.depth > MAX_DEPTH {
            let error = InputError::new(format!("subgraphs may be nested at most {MAX_DEPTH} deep"));
            return Err(error.on_line(self.tokens.line));
        } else if !self.tokens.is_at("{") {
            self.tokens.id("`{`")?;
        }
        self.tokens.expect("{")?;
        while !self.tokens.accept("}")? {
            let line = self.tokens.line;
            self.statement(&mut scope).map_err(|error| error.on_line(line))?;
            if scope.depth == 0 {
                self.mentioned.clear();
            }
        }
        Ok(())
    }

    fn statement(&mut self, scope: &mut Scope) -> Result<()> {
        if self.tokens.accept("node")? {
            scope.node_size = self.size(scope.node_size)?;
        } else if self.tokens.accept("edge")? {
            scope.edge_size = self.size(scope.edge_size)?;
        } else if self.tokens.accept("graph")? {
            // A graph's own `size` is that of its drawing.
            self.attributes()?;
        } else if !self.tokens.accept(";")? {
            self.nodes_or_edges(*scope)?;
        }
        Ok(())
    }

    fn nodes_or_edges(&mut self, scope: Scope) -> Result<()> {
        let (line, is_subgraph) = (self.tokens.line, self.is_at_subgraph());
        let first = if is_subgraph {
            self.end(scope)?
        } else {
            let id = self.tokens.id("a task or `}`")?;
            if self.tokens.accept("=")? {
                return self.tokens.id("a value").map(drop);
            }
            self.nodes(id, line, scope)?
        };
        let mut ends = vec![first];
        while self.tokens.accept("->")? {
            ends.push(self.end(scope)?);
        }
        if self.tokens.is_at("--") {
            return Err(undirected(self.tokens.line));
        } else if ends.len() > 1 {
            let bytes = self.size(scope.edge_size)?;
            return ends.windows(2).try_for_each(|pair| self.join(&pair[0], &pair[1], bytes, line));
        }
        if let Some(flops) = self.size(None)?.filter(|_| !is_subgraph) {
            for &row in &self.mentioned[ends[0].clone()] {
                self.recording.tasks[row as usize] = task(Some(flops), line);
            }
        }
        Ok(())
    }

    fn is_at_subgraph(&self) -> bool {
        self.tokens.is_at("subgraph") || self.tokens.is_at("{")
    }

    /// One end of an edge: a subgraph, or a list of nodes.
    fn end(&mut self, scope: Scope) -> Result<Range<usize>> {
        let (start, line) = (self.mentioned.len(), self.tokens.line);
        if !self.is_at_subgraph() {
            let id = self.tokens.id("a task")?;
            return self.nodes(id, line, scope);
        }
        self.tokens.accept("subgraph")?;
        self.block(Scope { depth: scope.depth + 1, ..scope })?;
        Ok(start..self.mentioned.len())
    }

    /// A list of nodes, whose first id has been read. A node that is new becomes a task.
    fn nodes(&mut self, mut id: Cow<'a, str>, line: u64, scope: Scope) -> Result<Range<usize>> {
        let start = self.mentioned.len();
        loop {
            let known = self.recording.row(&id);
            self.mentioned
                .push(known.map_or_else(|| self.recording.add_task(&id, task(scope.node_size, line)), Ok)?);
            while self.tokens.accept(":")? {
                self.tokens.id("a port")?;
            }
            if !self.tokens.accept(",")? {
                return Ok(start..self.mentioned.len());
            }
            id = self.tokens.id("a task")?;
        }
    }

    fn join(&mut self, from: &Range<usize>, to: &Range<usize>, bytes: Option<f64>, line: u64) -> Result<()> {
        let [parents, children] = [from, to].map(|range| {
            let mut rows = self.mentioned[range.clone()].to_vec();
            rows.sort_unstable();
            rows.dedup();
            rows
        });
        self.recording.check_room(parents.len().saturating_mul(children.len()))?;
        let mut pairs = parents.iter().flat_map(|&from| children.iter().map(move |&to| (from, to)));
        pairs.try_for_each(|(from, to)| self.recording.add_edge(Edge { from, to, bytes, line }))
    }

    /// Reads any attributes, and gives their `size`, or else the `inherited` one.
    fn size(&mut self, inherited: Option<f64>) -> Result<Option<f64>> {
        self.attributes()?.map_or(Ok(inherited), |text| number::written("size", &text))
    }

    /// Reads any lists of attributes, and gives the last `size` as it is written.
    fn attributes(&mut self) -> Result<Option<Cow<'a, str>>> {
        let mut size = None;
        while self.tokens.accept("[")? {
            while !self.tokens.accept("]")? {
                let key = self.tokens.id("an attribute or `]`")?;
                self.tokens.expect("=")?;
                let value = self.tokens.id("a value")?;
                if key.eq_ignore_ascii_case("size") {
                    size = Some(value);
                }
                _ = self.tokens.accept(",")? || self.tokens.accept(";")?;
            }
        }
        Ok(size)
    }
}

fn task(flops: Option<f64>, line: u64) -> Task {
    Task { work_mi: flops.map(|flops| flops / FLOPS_PER_MI), cores: None, line }
}
