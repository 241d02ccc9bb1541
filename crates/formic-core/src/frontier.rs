//! Passing over the waiting tasks that cannot start before a smaller one does.

use rustc_hash::FxHashMap;

use crate::model::Share;
use crate::speed::{RunTimeRow, SetId};
use crate::{Feature, Grid, Room, Round, Task, TaskId};

/// The most tasks of one line and set of candidates that a new one is compared with.
const MAX_COMPARED: usize = 48;

/// Offers only the waiting tasks that could be the next to start, for a strategy that passes over those that
/// cannot. A round then costs about the same however long the queue is.
///
/// A task is held back behind an earlier one that has the same candidates and is no larger, until that one is
/// assigned. So the strategy must never start a task in a round in which it leaves such a smaller one waiting.
/// It works with queues that have [lines](crate::TaskQueue::line), and otherwise offers every task.
#[derive(Clone, Debug)]
pub struct Frontier {
    counts_length: bool,
    /// Whether any nodes sleep, so that a larger task may get nodes that are awake and end sooner.
    any_sleep: bool,
    /// What every node of the resources that have several can give.
    least_node: Option<Share>,
    /// Positions in `seen`, for this round.
    groups: FxHashMap<(u64, SetId), usize>,
    seen: Vec<Vec<Size>>,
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

#[derive(Clone, Copy, Debug)]
enum Spread {
    Anywhere,
    Over(u32, Share),
    /// Over a number of nodes that depends on the resource.
    Fewest,
}

impl Frontier {
    /// For a strategy that asks only whether a task fits.
    pub fn by_room(grid: &Grid) -> Self {
        let resources = grid.resources().map(|resource| grid.resource(resource));
        let least_node =
            resources.filter(|resource| resource.nodes > 1).map(|several| several.node()).reduce(Share::min);
        let any_sleep = grid.resources().any(|resource| grid.energy(resource).sleeps());
        Self { counts_length: false, any_sleep, least_node, groups: FxHashMap::default(), seen: Vec::new() }
    }

    /// For one to which a task is larger also if it is longer, or has more input.
    pub fn by_room_and_length(grid: &Grid) -> Self {
        Self { counts_length: true, ..Self::by_room(grid) }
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
            // Behind the latest, so that like tasks form a chain of which each assignment frees one.
            let seen = &mut self.seen[group];
            let ahead = seen.iter().rfind(|earlier| earlier.goes_before(&size)).map(|earlier| earlier.task);
            while seen.pop_if(|last| size.is_within(last)).is_some() {}
            if seen.len() == MAX_COMPARED {
                seen.remove(0);
            }
            seen.push(size);
            match ahead {
                Some(ahead) => round.host.defer(task, ahead),
                None => return Some(task),
            }
        }
    }

    fn size(&self, id: TaskId, task: &Task) -> Size {
        let room = task.room();
        let spread = match task.nodes {
            Some(nodes) => Spread::Over(nodes, Share::of(room, nodes)),
            None if task.takes_cores_anywhere() => Spread::Anywhere,
            None if self.least_node.is_none_or(|node| node.holds(Share::of(room, 1))) => {
                Spread::Over(1, Share::of(room, 1))
            }
            None => Spread::Fewest,
        };
        let (input_mb, estimate_mi, rank) =
            if self.counts_length { (task.input_mb, task.estimate_mi, id.index()) } else { (0.0, 0.0, 0) };
        Size { task: id, room, spread, exclusive: task.exclusive, input_mb, estimate_mi, rank }
    }
}

impl Size {
    /// Whether it fits wherever `other` does, and ends no later.
    #[inline]
    fn is_within(&self, other: &Self) -> bool {
        self.estimate_mi <= other.estimate_mi
            && other.room.holds(self.room)
            && self.input_mb <= other.input_mb
            && (other.exclusive || !self.exclusive)
            && match (self.spread, other.spread) {
                (Spread::Anywhere, _) => true,
                (Spread::Over(nodes, share), Spread::Over(more, larger)) => {
                    nodes <= more && larger.holds(share)
                }
                (Spread::Fewest, Spread::Fewest) => self.room == other.room,
                _ => false,
            }
    }

    /// Likewise, and it also comes first for a strategy that sorts tasks by estimate and then by id.
    #[inline]
    fn goes_before(&self, other: &Self) -> bool {
        self.is_within(other) && (self.estimate_mi, self.rank) <= (other.estimate_mi, other.rank)
    }
}
