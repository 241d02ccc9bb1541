//! What one resource has been given.

use std::collections::VecDeque;

use formic_core::Network;
use formic_core::prelude::*;
use itertools::Itertools;

use super::started::{List, StartedTasks};

#[derive(Clone, Copy, Debug)]
pub(super) struct Waiting {
    pub task: TaskId,
    /// When its input arrives.
    pub ready_s: f64,
}

/// Every resource's queue and link, and the tasks that have started.
pub(super) struct Queues {
    pub queues: PerResource<RunQueue>,
    pub started: StartedTasks,
    pub network: Network,
    /// Grows whenever flows may have come or gone that matter to more than one resource.
    pub flow_changes: u64,
    /// Whether any resource has several nodes, or sleeping ones.
    pub has_nodes: bool,
}

impl Queues {
    /// The tasks whose data has yet to reach `resource`, in the order in which it is expected. Of those that wait
    /// for flows there are at most `sample`, each with the number that it stands for.
    #[inline]
    pub fn in_transit(
        &self,
        resource: ResourceId,
        sample: usize,
        view: &View,
    ) -> impl Iterator<Item = (Waiting, f64)> {
        let tasks = self.network.in_transit(resource);
        let (count, stride) = (tasks.len(), tasks.len().div_ceil(sample).max(1));
        let expect = |task| Waiting { task, ready_s: self.network.ready_time(task, resource, view) };
        let mut expected = Vec::from_iter(tasks.step_by(stride).map(expect));
        expected.sort_unstable_by_key(|next| (Score(next.ready_s), next.task));
        let weight = count as f64 / expected.len() as f64;
        let known = self.queues[resource].waiting_after(view.now()).map(|next| (next, 1.0));
        known
            .merge_by(expected.into_iter().map(move |next| (next, weight)), |a, b| a.0.ready_s <= b.0.ready_s)
    }
}

/// A task that need not wait touches only the first cache line.
#[repr(C, align(64))]
pub(super) struct RunQueue {
    pub free: Room,
    pub last_start_s: f64,
    pub started: List,
    waiting_count: usize,
    /// Two lines, each in order of readiness: tasks that were ready when assigned, and the others.
    direct: VecDeque<Waiting>,
    over_link: VecDeque<Waiting>,
    /// Whether waiting tasks may start later in this instant.
    pub awaits_other_ends: bool,
}

impl RunQueue {
    pub fn new(room: Room) -> Self {
        Self {
            free: room,
            last_start_s: 0.0,
            started: List::EMPTY,
            waiting_count: 0,
            direct: VecDeque::new(),
            over_link: VecDeque::new(),
            awaits_other_ends: false,
        }
    }

    #[inline]
    pub fn add_waiting(&mut self, waiting: Waiting, now_s: f64) {
        self.waiting_count += 1;
        if waiting.ready_s > now_s {
            match self.over_link.back() {
                Some(last) if last.ready_s > waiting.ready_s => self.overtake(waiting),
                _ => self.over_link.push_back(waiting),
            }
        } else {
            self.direct.push_back(waiting)
        }
    }

    fn overtake(&mut self, waiting: Waiting) {
        let position = self.over_link.partition_point(|other| other.ready_s <= waiting.ready_s);
        self.over_link.insert(position, waiting);
    }

    #[inline]
    pub fn first_waiting(&self) -> Option<Waiting> {
        if self.waiting_count == 0 {
            return None;
        }
        if goes_first(self.direct.front(), self.over_link.front()) {
            self.direct.front()
        } else {
            self.over_link.front()
        }
        .copied()
    }

    #[inline]
    pub fn remove_first_waiting(&mut self) {
        self.waiting_count -= 1;
        let direct_first = goes_first(self.direct.front(), self.over_link.front());
        if direct_first { &mut self.direct } else { &mut self.over_link }.pop_front();
    }

    /// The waiting tasks that become ready after `time_s`, in the order in which they will start.
    #[inline]
    pub fn waiting_after(&self, time_s: f64) -> impl Iterator<Item = Waiting> {
        let first = |line: &VecDeque<Waiting>| line.partition_point(|waiting| waiting.ready_s <= time_s);
        let (mut direct, mut over_link) = (first(&self.direct), first(&self.over_link));
        std::iter::from_fn(move || {
            let (line, at) = match goes_first(self.direct.get(direct), self.over_link.get(over_link)) {
                true => (&self.direct, &mut direct),
                false => (&self.over_link, &mut over_link),
            };
            *at += 1;
            line.get(*at - 1).copied()
        })
    }

    /// The last time up to `time_s` at which the data of a waiting task arrives, and at least `now_s`.
    pub fn last_arrival_by(&self, time_s: f64, now_s: f64) -> f64 {
        let last = self.over_link.iter().rfind(|waiting| waiting.ready_s <= time_s);
        last.map_or(now_s, |last| now_s.max(last.ready_s))
    }

    #[inline]
    pub fn waiting_count(&self) -> usize {
        self.waiting_count
    }

    pub fn backlog(&self, started: &StartedTasks, now_s: f64) -> Backlog {
        let any_reserved = self.last_start_s > now_s;
        let reserved = || {
            started
                .iter(self.started)
                .take_while(move |_| any_reserved)
                .map(|r| r.start_s)
                .filter(|&s| s > now_s)
        };
        let first_ready_s =
            self.first_waiting().map(|first| first.ready_s).filter(|&ready_s| ready_s > now_s);
        Backlog {
            tasks: self.waiting_count + reserved().count(),
            review_s: reserved()
                .chain(first_ready_s)
                .chain(self.awaits_other_ends.then_some(now_s))
                .reduce(f64::min),
        }
    }
}

/// On a tie the task from the link goes first, since it was assigned earlier.
#[inline]
fn goes_first(direct: Option<&Waiting>, over_link: Option<&Waiting>) -> bool {
    direct.is_some_and(|direct| over_link.is_none_or(|over_link| direct.ready_s < over_link.ready_s))
}
