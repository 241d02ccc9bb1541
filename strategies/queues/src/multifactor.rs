use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use formic_core::prelude::*;

use crate::by_user::owner;
use crate::usage::{Usage, WEEK_S};

/// Offers the task with the highest weighted sum of age, size, fair share and `priority` first, like Slurm's
/// multifactor plugin. Each factor runs from 0 to 1.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Multifactor {
    /// The weight of the time in the queue, as a share of `max_age_s`.
    pub age_weight: NonNegative,
    /// The weight of the task's share of the grid's cores or nodes.
    pub size_weight: NonNegative,
    /// The weight of Slurm's classic fair-share factor, with equal shares for all users.
    pub fair_share_weight: NonNegative,
    /// The weight of the task's `priority`, as a share of the highest so far.
    pub priority_weight: NonNegative,
    /// The seconds after which a task's age counts in full. The default is a week, as in Slurm.
    pub max_age_s: Positive,
    /// The seconds after which past use counts half. The default is a week, as in Slurm.
    pub half_life_s: Positive,
    /// Whether small tasks get the larger size factor.
    pub favor_small: bool,
}

impl Default for Multifactor {
    fn default() -> Self {
        Self {
            age_weight: NonNegative::new(1000.0),
            size_weight: NonNegative::new(500.0),
            fair_share_weight: NonNegative::new(2000.0),
            priority_weight: NonNegative::new(4000.0),
            max_age_s: WEEK_S,
            half_life_s: WEEK_S,
            favor_small: false,
        }
    }
}

/// A sum, highest first, and when its task entered the queue.
type Rank = (Reverse<Score>, Score);

/// One user's tasks. Time changes the order of neither those that still gain by age, nor those that do not.
#[derive(Default)]
struct Account {
    aging: RankedTasks<Rank>,
    aged: RankedTasks<Rank>,
    /// Whether its owner is among the `active` ones.
    is_active: bool,
}

/// The terms of the sum that do not depend on the user.
struct Terms {
    config: Multifactor,
    cores: f64,
    nodes: f64,
    /// The lowest and highest so far, and 0.
    priorities: (i64, i64),
    entered_s: Vec<f64>,
}

impl Terms {
    fn age(&self, task: TaskId, now_s: f64) -> f64 {
        (now_s - self.entered_s[task.index()]) / *self.config.max_age_s
    }

    fn rank(&self, task: TaskId, age: f64, fair_share: f64, grid: &Grid) -> Rank {
        let (config, fields) = (&self.config, grid.task(task));
        let share =
            (f64::from(fields.cores) / self.cores).max(f64::from(fields.nodes.unwrap_or(0)) / self.nodes);
        let (lowest, highest) = self.priorities;
        let priority = fields.priority.abs_diff(lowest) as f64 / highest.abs_diff(lowest).max(1) as f64;
        let sum = *config.size_weight * if config.favor_small { 1.0 - share } else { share }
            + *config.priority_weight * priority
            + *config.age_weight * age
            + *config.fair_share_weight * fair_share;
        (Reverse(Score(sum)), Score(self.entered_s[task.index()]))
    }
}

impl Account {
    fn push(&mut self, task: TaskId, terms: &Terms, view: &View) {
        match terms.age(task, view.now()) < 1.0 {
            true => self.aging.push(task, terms.rank(task, terms.age(task, 0.0), 0.0, view)),
            false => self.aged.push(task, terms.rank(task, 1.0, 0.0, view)),
        }
    }

    fn first(&mut self, terms: &Terms, fair_share: f64, view: &View) -> Option<(Rank, TaskId)> {
        // A task that has stopped gaining ranks too high among the others, so it is noticed in time.
        while let Some(task) = self.aging.peek().filter(|&task| terms.age(task, view.now()) >= 1.0) {
            self.aging.pop();
            self.push(task, terms, view);
        }
        let rank = |task| (terms.rank(task, terms.age(task, view.now()).min(1.0), fair_share, view), task);
        self.aging.peek().into_iter().chain(self.aged.peek()).map(rank).min()
    }

    fn pop(&mut self) -> Option<TaskId> {
        self.aging.pop().or_else(|| self.aged.pop())
    }
}

struct Ranking {
    terms: Terms,
    usage: Usage,
    users: BTreeSet<usize>,
    /// By owner.
    accounts: Vec<Account>,
    /// The owners who have waiting tasks, or have had since the last ranking.
    active: Vec<usize>,
    /// The first task of each account at `ranked_s`, with its fair-share factor. Emptied by any change.
    firsts: BinaryHeap<Reverse<((Rank, TaskId), Score)>>,
    ranked_s: f64,
    /// A number for each user, size and priority.
    lines: BTreeMap<(usize, u32, Option<u32>, i64), u32>,
    /// That number, by task.
    line_of: Vec<u32>,
}

impl TaskQueue for Ranking {
    fn push(&mut self, task: TaskId, context: &mut Context) {
        let Task { cores, nodes, priority, .. } = context.task(task);
        let (before, fresh) = (self.terms.priorities, self.lines.len() as u32);
        self.terms.priorities = (before.0.min(priority), before.1.max(priority));
        if self.terms.priorities != before {
            for &owner in &self.active {
                let account = &mut self.accounts[owner];
                let mut outdated =
                    std::mem::replace(account, Account { is_active: true, ..Account::default() });
                std::iter::from_fn(|| outdated.pop())
                    .for_each(|task| account.push(task, &self.terms, context));
            }
        }
        self.terms.entered_s[task.index()] = context.now();
        self.users.insert(owner(task, context));
        self.line_of[task.index()] =
            *self.lines.entry((owner(task, context), cores, nodes, priority)).or_insert(fresh);
        self.put_back(task, context);
    }

    fn put_back(&mut self, task: TaskId, context: &mut Context) {
        let owner = owner(task, context);
        self.accounts[owner].push(task, &self.terms, context);
        if !std::mem::replace(&mut self.accounts[owner].is_active, true) {
            self.active.push(owner);
        }
        self.firsts.clear();
    }

    fn pop(&mut self, context: &mut Context) -> Option<TaskId> {
        if self.firsts.is_empty() || self.ranked_s != context.now() {
            self.ranked_s = context.now();
            self.firsts.clear();
            self.active.retain(|&owner| {
                let account = &mut self.accounts[owner];
                account.is_active = !(account.aging.is_empty() && account.aged.is_empty());
                account.is_active
            });
            self.firsts.extend(self.active.iter().filter_map(|&owner| {
                let fair_share = libm::exp2(-self.usage.share_of(owner) * self.users.len() as f64);
                let first = self.accounts[owner].first(&self.terms, fair_share, context)?;
                Some(Reverse((first, Score(fair_share))))
            }));
        }
        let mut first = self.firsts.peek_mut()?;
        let Reverse(((_, task), fair_share)) = *first;
        let account = &mut self.accounts[owner(task, context)];
        if account.aged.peek() == Some(task) { &mut account.aged } else { &mut account.aging }.pop();
        match account.first(&self.terms, fair_share.0, context) {
            Some(next) => *first = Reverse((next, fair_share)),
            None => _ = PeekMut::pop(first),
        }
        Some(task)
    }

    fn line(&self, task: TaskId, _: &Grid) -> Option<u64> {
        Some(self.line_of[task.index()].into())
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        if !self.usage.follow(event, context).is_empty() {
            self.firsts.clear();
        }
    }
}

register!(queue, "multifactor", Multifactor => |config, context| Ranking {
    terms: Terms {
        config: config.clone(),
        cores: context.total_room().cores as f64,
        nodes: context.resources().map(|resource| f64::from(context.resource(resource).nodes)).sum(),
        priorities: (0, 0),
        entered_s: vec![0.0; context.task_count()],
    },
    usage: Usage::new(config.half_life_s, context),
    users: BTreeSet::new(),
    accounts: Vec::from_iter((0..=context.user_count()).map(|_| Account::default())),
    active: Vec::new(),
    firsts: BinaryHeap::new(),
    ranked_s: 0.0,
    lines: BTreeMap::new(),
    line_of: vec![0; context.task_count()],
});
