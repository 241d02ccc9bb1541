//! The resource monitor: which resources are usable, and which of them match each task.
//!
//! A *class* holds the resources of one `class`, or of one `class` and `key`. Tasks that the same
//! members of a class are large enough for form a *group*, and share its candidate lists. A list
//! catches up with its class's recent changes when it is next read, so a change costs the same however
//! many groups there are.

mod answers;
mod class;
mod class_bits;
mod group;
mod status;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;

use formic_core::collections::{PerResource, Score};
use formic_core::host::{Matching, prefetch_set};
use formic_core::model::{ClassId, Column, Instance, KeyId};
use formic_core::{Candidates, Grid, ResourceId, Task, TaskId};
use prefetch_index::prefetch_index;
use rustc_hash::FxHashMap;

use self::answers::CheckedAnswers;
pub(crate) use self::answers::Usable;
use self::class::ResourceClass;
pub(crate) use self::group::Group;
use self::status::Status;
use crate::faults::Presence;

/// Past this many listed resources over all groups, the lists are dropped and rebuilt on demand.
const MAX_LISTED: usize = 1 << 24;
const NO_GROUP: u32 = u32::MAX;

pub(crate) struct Monitor {
    instance: Instance,
    group_of: Column<u32>,
    /// The highest true speed among each group's matches, or 0 until it has been asked for. Every outcome reads it,
    /// so it stands apart, where it stays in the processor's cache.
    fastest_mips: Vec<Cell<f64>>,
    up_count: Cell<usize>,
    open_count: Cell<usize>,
    has_changed: Cell<bool>,
    tables: RefCell<Tables>,
}

struct Tables {
    statuses: PerResource<Status>,
    classes: Vec<ResourceClass>,
    /// Where each class and key stands in `classes`; a whole class has its own index.
    keyed_classes: FxHashMap<(ClassId, KeyId), usize>,
    groups: Vec<Group>,
    answers: CheckedAnswers,
    woken: Vec<TaskId>,
    /// Over all classes.
    change_count: u64,
    returns: u32,
    /// The groups that have lists, and the most resources that those can hold together.
    listed_groups: Vec<usize>,
    listed: usize,
}

impl Monitor {
    pub fn new(instance: &Instance, tracks_backlog: bool) -> Self {
        let grid = instance.grid();
        let mut members = vec![Vec::new(); grid.class_count()];
        let mut keyed_classes = FxHashMap::default();
        for id in grid.resources() {
            let resource = grid.resource(id);
            members[resource.class.index()].push(id);
            if let Some(key) = resource.key {
                let class = *keyed_classes.entry((resource.class, key)).or_insert(members.len());
                members.resize_with(members.len().max(class + 1), Vec::new);
                members[class].push(id);
            }
        }
        let mut tables = Tables {
            statuses: PerResource::new(grid, |_| Status { presence: Presence::Up, full: false, came_up: 0 }),
            classes: members.into_iter().map(|members| ResourceClass::new(members, grid)).collect(),
            keyed_classes,
            groups: Vec::new(),
            answers: CheckedAnswers::default(),
            woken: Vec::new(),
            change_count: 0,
            returns: 0,
            listed_groups: Vec::new(),
            listed: 0,
        };
        Self {
            instance: instance.clone(),
            group_of: tables.form_groups(instance, tracks_backlog),
            fastest_mips: vec![Cell::new(0.0); tables.groups.len()],
            up_count: Cell::new(grid.resource_count()),
            open_count: Cell::new(grid.resource_count()),
            has_changed: Cell::new(false),
            tables: RefCell::new(tables),
        }
    }

    #[inline]
    pub fn grid(&self) -> &Grid {
        self.instance.grid()
    }

    /// Whether anything on the platform matches `task`. Only such tasks have a group.
    #[inline]
    pub fn has_match(&self, task: TaskId) -> bool {
        self.group_of(task) != NO_GROUP
    }

    #[inline]
    pub fn group_of(&self, task: TaskId) -> u32 {
        self.group_of.get(task.index())
    }

    /// Starts to fetch from memory what `task` and the next two will read, one pointer further for each.
    #[inline]
    pub fn prefetch(&self, task: TaskId) {
        if !self.group_of.is_untouched() {
            let groups = &self.tables.borrow().groups;
            let group = |ahead: usize| self.group_of.get(task.index() + ahead) as usize;
            prefetch_index(groups, group(2));
            for ahead in [1, 0] {
                groups.get(group(ahead)).inspect(|group| prefetch_set(group.open(), ahead == 0));
            }
        }
    }

    /// Reads the up-to-date group of a task that has a match.
    #[inline(always)]
    pub fn with_group<T>(&self, task: TaskId, read: impl FnOnce(&Group) -> T) -> T {
        let tables = &mut *self.tables.borrow_mut();
        read(tables.current(self.group_of(task) as usize, self.grid()))
    }

    /// The true run time of `task` on the fastest of its matches, up or not. The caller's copy of the `instance`
    /// spares it reading the task twice.
    #[inline(always)]
    pub fn shortest_run_time(&self, task: TaskId, instance: &Instance) -> f64 {
        let fastest_mips = self.fastest_mips.get(self.group_of(task) as usize).map_or(0.0, Cell::get);
        if fastest_mips > 0.0 {
            instance.workload().work_mi(task) / fastest_mips
        } else {
            self.find_fastest(task)
        }
    }

    #[cold]
    fn find_fastest(&self, task: TaskId) -> f64 {
        let instance = &self.instance;
        let Tables { groups, classes, .. } = &mut *self.tables.borrow_mut();
        let index = self.group_of(task) as usize;
        let group = &groups[index];
        let ResourceClass { members, by_speed, .. } = &mut classes[group.class];
        if by_speed.is_empty() {
            by_speed.clone_from(members);
            by_speed.sort_unstable_by_key(|&r| Reverse(Score(instance.true_mips(r))));
        }
        let mut matches = by_speed.iter().copied().filter(|&r| group.includes(r, self.grid()));
        if instance.workload().matrix().is_some() {
            return matches.map(|r| instance.true_run_time(task, r)).fold(f64::INFINITY, f64::min);
        }
        let fastest = matches.next().expect("a group has a match");
        self.fastest_mips[index].set(instance.true_mips(fastest));
        instance.true_run_time(task, fastest)
    }

    #[inline]
    pub fn is_open(&self, resource: ResourceId) -> bool {
        self.tables.borrow().statuses[resource].is_open()
    }

    /// Whether any resource has ever been down, absent or full.
    #[inline]
    pub fn has_changed(&self) -> bool {
        self.has_changed.get()
    }

    #[inline]
    pub fn all_are_open(&self) -> bool {
        self.open_count.get() == self.grid().resource_count()
    }

    /// Whether resources are up, but none can take a task.
    #[inline]
    pub fn all_are_full(&self) -> bool {
        self.open_count.get() == 0 && self.up_count.get() > 0
    }

    pub fn presence(&self, resource: ResourceId) -> Presence {
        self.tables.borrow().statuses[resource].presence
    }

    /// Notes a join, leave, breakdown or repair.
    pub fn set_presence(&self, resource: ResourceId, presence: Presence) {
        let mut status = Status { presence, full: false, ..self.tables.borrow().statuses[resource] };
        if status.is_up() {
            let tables = &mut *self.tables.borrow_mut();
            tables.returns = tables.returns.wrapping_add(1);
            status.came_up = tables.returns;
        }
        self.set_status(resource, status);
    }

    /// Notes whether a resource has been given as much as the scheduler allows.
    pub fn set_full(&self, resource: ResourceId, full: bool) {
        let status = self.tables.borrow().statuses[resource];
        if status.full != full {
            self.set_status(resource, Status { full, ..status });
        }
    }

    fn set_status(&self, resource: ResourceId, status: Status) {
        let tables = &mut *self.tables.borrow_mut();
        let before = std::mem::replace(&mut tables.statuses[resource], status);
        self.up_count.update(|count| count + usize::from(status.is_up()) - usize::from(before.is_up()));
        self.open_count.update(|count| count + usize::from(status.is_open()) - usize::from(before.is_open()));
        tables.change_count += 1;
        self.has_changed.set(true);
        let advertised = self.grid().resource(resource);
        let keyed_class = advertised.key.map(|key| tables.keyed_classes[&(advertised.class, key)]);
        for class in std::iter::once(advertised.class.index()).chain(keyed_class) {
            tables.classes[class].note_change(resource, before, status);
            if !status.full {
                tables.wake_parked(class, resource, self.grid());
            }
        }
    }

    /// Sets a task aside until something changes among its matches, so that rounds need not pass over it.
    pub fn park(&self, task: TaskId) {
        let tables = &mut *self.tables.borrow_mut();
        let index = self.group_of(task) as usize;
        let group = &mut tables.groups[index];
        if group.parked.is_empty() {
            tables.classes[group.class].parked_groups.push(index);
        }
        group.parked.push(task);
    }

    /// Hands over the parked tasks for which a match has become usable, or the last has left.
    pub fn take_woken(&self) -> Vec<TaskId> {
        std::mem::take(&mut self.tables.borrow_mut().woken)
    }

    /// What the list `found` is worth to `task`. The error is a listed resource that does not match it.
    pub fn check_answer(&self, task: TaskId, found: &Candidates) -> Result<Usable, ResourceId> {
        let Tables { answers, classes, groups, statuses, .. } = &mut *self.tables.borrow_mut();
        let (grid, group) = (self.grid(), self.group_of(task) as usize);
        answers.check(
            found,
            (&grid.task(task), group, classes[groups[group].class].change_count),
            statuses,
            grid,
        )
    }
}

impl Matching for Monitor {
    fn matches(&self, task: TaskId) -> Candidates {
        if self.has_match(task) {
            self.with_group(task, |group| group.up().clone())
        } else {
            Candidates::default()
        }
    }
}

impl Tables {
    /// One pass before the run, while the classes are still in the processor's cache.
    fn form_groups(&mut self, instance: &Instance, tracks_backlog: bool) -> Column<u32> {
        let mut tasks = instance.tasks().map(|id| (id, instance.grid().task(id)));
        if instance.workload().has_plain_demands() {
            let shared =
                tasks.next().and_then(|(_, task)| self.group_for(&task, instance.grid(), tracks_backlog));
            return Column::new(shared.unwrap_or(NO_GROUP));
        }
        let mut group_of = Column::new(0);
        for (id, task) in tasks {
            group_of
                .set(id.index(), self.group_for(&task, instance.grid(), tracks_backlog).unwrap_or(NO_GROUP));
        }
        group_of
    }

    #[inline]
    fn group_for(&mut self, task: &Task, grid: &Grid, tracks_backlog: bool) -> Option<u32> {
        let class = match task.key {
            None => task.class.index(),
            Some(key) => *self.keyed_classes.get(&(task.class, key))?,
        };
        let next = self.groups.len();
        let index = self.classes[class].group_for(task, next as u32, grid)?;
        if index as usize == next {
            self.groups.push(Group::new(next, class, *task, tracks_backlog));
        }
        Some(index)
    }

    #[inline]
    fn current(&mut self, index: usize, grid: &Grid) -> &Group {
        if self.groups[index].checked_at != self.change_count {
            self.catch_up(index, grid);
        }
        &self.groups[index]
    }

    #[cold]
    fn catch_up(&mut self, index: usize, grid: &Grid) {
        let group = &mut self.groups[index];
        if !group.is_listed() {
            self.listed += self.classes[group.class].members.len();
            if self.listed > MAX_LISTED {
                self.listed_groups.drain(..).for_each(|listed| self.groups[listed].drop_lists());
                self.listed = 0;
            }
            self.listed_groups.push(index);
        }
        let group = &mut self.groups[index];
        group.checked_at = self.change_count;
        if group.lags(&self.classes[group.class]) {
            group.catch_up(&self.classes[group.class], &self.statuses, grid);
        }
    }

    fn wake_parked(&mut self, class: usize, resource: ResourceId, grid: &Grid) {
        let mut parked_groups = std::mem::take(&mut self.classes[class].parked_groups);
        parked_groups.retain(|&index| {
            let wakes = self.groups[index].includes(resource, grid) && {
                let group = self.current(index, grid);
                group.has_open() || group.is_gone()
            };
            if wakes {
                self.woken.append(&mut self.groups[index].parked);
            }
            !wakes
        });
        self.classes[class].parked_groups = parked_groups;
    }
}
