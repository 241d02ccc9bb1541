//! Passing over the waiting tasks that cannot start before a smaller one does.

use rustc_hash::FxHashMap;

use crate::model::{Column, Share, fewest_nodes};
use crate::speed::{RunTimeRow, SetId};
use crate::{Feature, Grid, Room, Round, Task, TaskId};

/// A task that is behind no other is compared with about this many each time it is offered, on average.
const COMPARISONS_PER_OFFER: usize = 2;

/// Offers only the waiting tasks that could be the next to start, for a strategy that passes over those that
/// cannot. A round then costs about the same however long the queue is.
///
/// A task is held back behind an earlier one that has the same candidates and is no larger, until that one is
/// assigned. So the strategy must never start a task in a round in which it leaves such a smaller one waiting.
/// It works with queues that have [lines](crate::TaskQueue::line), and otherwise offers every task.
#[derive(Clone, Debug)]
pub struct Frontier {
    counts_length: bool,
    /// Whether any nodes sleep. A larger task, or one that comes after another's assignment, may then get nodes that
    /// are awake and end sooner.
    any_sleep: bool,
    /// The different nodes of the resources that have several.
    shapes: Vec<Share>,
    /// Positions in `seen`, for this round.
    groups: FxHashMap<(u64, SetId), usize>,
    seen: Vec<Vec<Size>>,
    /// By task, how often it is still to be offered before it is compared again.
    offers_left: Column<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Size {
    task: TaskId,
    room: Room,
    spread: Spread,
    exclusive: bool,
    input_mb: f64,
    estimate_mi: f64,
    /// What breaks a tie of estimates, where those count.
    rank: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Spread {
    Anywhere,
    Over(u32),
    /// Over a number of nodes that depends on their shape.
    Fewest,
}

impl Frontier {
    /// For a strategy that asks only whether a task fits.
    pub fn by_room(grid: &Grid) -> Self {
        let resources = grid.resources().map(|resource| grid.resource(resource));
        let mut shapes = Vec::from_iter(resources.filter(|on| on.nodes > 1).map(|several| several.node()));
        shapes.sort_unstable_by_key(|node| (node.cores, node.gpus, node.memory_kb.to_bits()));
        shapes.dedup();
        let (groups, seen, offers_left) = Default::default();
        Self { counts_length: false, any_sleep: false, shapes, groups, seen, offers_left }
    }

    /// For one to which a task is larger also if it is longer, or has more input.
    pub fn by_room_and_length(grid: &Grid) -> Self {
        let any_sleep = grid.resources().any(|resource| grid.energy(resource).sleeps());
        Self { counts_length: true, any_sleep, ..Self::by_room(grid) }
    }

    /// To be called at the start of each round, and after each assignment.
    #[inline]
    pub fn reset(&mut self) {
        self.seen.iter_mut().take(self.groups.len()).for_each(Vec::clear);
        self.groups.clear();
    }

    /// Like [`Round::next_task`].
    pub fn next_task(&mut self, round: &mut Round) -> Option<TaskId> {
        loop {
            let task = round.next_task()?;
            let Some(line) = round.host.line(task) else { return Some(task) };
            let is_longer_later = || {
                !self.any_sleep
                    && round.features().has(Feature::IndependentForecasts)
                    && round.run_time_row(task).is_none()
            };
            // Data lies nearer to some resources, so its size alone does not say which task ends first.
            if self.counts_length && !(is_longer_later() && round.task(task).data_mb == 0.0) {
                return Some(task);
            }
            let (size, fresh) = (self.size(task, &round.task(task)), self.groups.len());
            let group = *self.groups.entry((line, round.candidates(task).id())).or_insert(fresh);
            self.seen.resize_with(self.seen.len().max(group + 1), Vec::new);
            let ahead = self.find_ahead(&size, group);
            while self.seen[group].last().is_some_and(|last| self.is_within(&size, last)) {
                self.seen[group].pop();
            }
            self.seen[group].push(size);
            match ahead {
                Some(ahead) => round.host.defer(task, ahead),
                None => return Some(task),
            }
        }
    }

    /// The latest task to hold this one behind, so that like tasks form a chain of which each assignment frees one.
    fn find_ahead(&mut self, size: &Size, group: usize) -> Option<TaskId> {
        let (seen, index) = (&self.seen[group], size.task.index());
        if let Some(left) = self.offers_left.get(index).checked_sub(1) {
            self.offers_left.set(index, left);
            return None;
        }
        // It must also come first for a strategy that sorts tasks by estimate and then by id.
        let ahead = seen.iter().rfind(|earlier| {
            self.is_within(earlier, size)
                && (earlier.estimate_mi, earlier.rank) <= (size.estimate_mi, size.rank)
        });
        // A search that has failed is likely to fail again, since most of the earlier tasks stay the same.
        if ahead.is_none() {
            self.offers_left.set(index, (seen.len() / COMPARISONS_PER_OFFER) as u32);
        }
        ahead.map(|earlier| earlier.task)
    }

    fn size(&self, id: TaskId, task: &Task) -> Size {
        let room = task.room();
        let spread = match (task.nodes, &self.shapes[..]) {
            (Some(nodes), _) => Spread::Over(nodes),
            _ if task.takes_cores_anywhere() => Spread::Anywhere,
            (_, []) => Spread::Over(1),
            (_, &[node]) => Spread::Over(fewest_nodes(room, node)),
            _ => Spread::Fewest,
        };
        let (input_mb, estimate_mi, rank) =
            if self.counts_length { (task.input_mb, task.estimate_mi, id.index()) } else { (0.0, 0.0, 0) };
        Size { task: id, room, spread, exclusive: task.exclusive, input_mb, estimate_mi, rank }
    }

    /// Whether `size` fits wherever `other` does, and ends no later.
    #[inline]
    fn is_within(&self, size: &Size, other: &Size) -> bool {
        size.estimate_mi <= other.estimate_mi
            && other.room.holds(size.room)
            && size.input_mb <= other.input_mb
            && (other.exclusive || !size.exclusive)
            && ((size.room, size.spread) == (other.room, other.spread) || self.spreads_within(size, other))
    }

    /// Whether `size` needs no more nodes than `other`, and no more of each.
    fn spreads_within(&self, size: &Size, other: &Size) -> bool {
        let is_within =
            |nodes, more| nodes <= more && Share::of(other.room, more).holds(Share::of(size.room, nodes));
        match (size.spread, other.spread) {
            (Spread::Anywhere, _) => true,
            (_, Spread::Anywhere) => false,
            (Spread::Over(nodes), Spread::Over(more)) => is_within(nodes, more),
            _ => self.shapes.iter().all(|&node| is_within(size.nodes_like(node), other.nodes_like(node))),
        }
    }
}

impl Size {
    fn nodes_like(&self, node: Share) -> u32 {
        if let Spread::Over(nodes) = self.spread { nodes } else { fewest_nodes(self.room, node) }
    }
}
