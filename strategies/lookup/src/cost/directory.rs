//! What an index knows of resources.

use std::ops::Range;

use formic_core::prelude::*;
use rustc_hash::FxHashMap;

use super::ranking::Ranking;
use super::reports::{Report, Reports};
use super::{Costs, Regions, Trip};

/// Past this many resources in all remembered answers, they are forgotten.
const REMEMBERED_RESOURCES: usize = 1 << 23;

/// The resources that an index lists, region by region. It applies `refresh_s` and `results`.
#[derive(Clone, Debug)]
pub struct Directory {
    /// Whether every answer is simply all matches that are up.
    is_perfect: bool,
    reports: Reports,
    lists: Lists,
}

#[derive(Clone, Debug)]
struct Lists {
    regions: Regions,
    is_listed: PerResource<bool>,
    by_region: Vec<RegionList>,
    /// The limit on results, with the ranking that it needs.
    limit: Option<(usize, Ranking)>,
    /// The last answer, with the version of its list, by region and kind of task. Like tasks share it.
    answers: FxHashMap<(usize, usize), (u64, Candidates)>,
    remembered: usize,
}

/// The state of one region's list.
#[derive(Clone, Debug, Default)]
struct RegionList {
    /// Changes whenever an answer might.
    version: u64,
    /// Members that have gone down, and may still be listed.
    maybe_stale: Vec<ResourceId>,
}

impl Directory {
    /// A directory with one region for each class.
    pub fn new(costs: Costs, view: &View) -> Self {
        Self::with_regions(costs, None, view)
    }

    /// A directory that cuts each class into regions of `size` resources.
    pub fn with_regions(costs: Costs, size: Option<usize>, view: &View) -> Self {
        let regions = Regions::new(view, size);
        let is_whole = |resource| regions.of_class(view.resource(resource).class).len() == 1;
        let is_perfect = costs.refresh_s == 0.0 && costs.results.is_none() && view.resources().all(is_whole);
        let mut lists = Lists {
            is_listed: PerResource::new(view, |_| false),
            by_region: vec![RegionList::default(); regions.count()],
            limit: costs.results.map(|results| (results, Ranking::new(&regions, results, view))),
            answers: FxHashMap::default(),
            remembered: 0,
            regions,
        };
        for resource in view.resources().filter(|&resource| view.is_up(resource)) {
            lists.enter(resource, Some(0.0), view);
        }
        Self { is_perfect, reports: Reports::new(costs.refresh_s, costs.results.is_some(), view), lists }
    }

    /// The regions.
    #[inline]
    pub fn regions(&self) -> &Regions {
        &self.lists.regions
    }

    /// Whether it needs to [hear](Self::hear) of assignments and outcomes.
    pub fn follows_tasks(&self) -> bool {
        self.lists.limit.is_some()
    }

    /// Takes in an event. A discovery passes on all that it hears.
    #[inline]
    pub fn hear(&mut self, event: &Event, view: &View) {
        if let Some(resource) = self.reports.subject(event) {
            self.hear_of(resource, event, view);
        }
    }

    #[cold]
    fn hear_of(&mut self, resource: ResourceId, event: &Event, view: &View) {
        self.reports.hear(event, view, |resource, report| self.lists.enter(resource, report, view));
        if let Event::Up(_) | Event::Down(_) = event {
            let list = &mut self.lists.by_region[self.lists.regions.of(resource)];
            list.version += 1;
            if self.lists.is_listed[resource] && !view.is_up(resource) {
                list.maybe_stale.push(resource);
            }
        }
    }

    /// Applies any refresh that is due. Searches do this themselves.
    #[inline]
    pub fn catch_up(&mut self, view: &View) {
        self.reports.catch_up(view.now(), |resource, report| self.lists.enter(resource, report, view));
    }

    /// Whether `regions`, all of one class, list any of `matches`. Call [`catch_up`](Self::catch_up) first.
    #[inline]
    pub fn lists_any(&self, matches: &Candidates, regions: Range<usize>) -> bool {
        self.regions().among(matches, regions).any(|resource| self.lists.is_listed[resource])
    }

    /// The best listed matches of `task`, in a directory with one region for each class. Each stale
    /// entry on the way costs `trip` a message, and is dropped.
    #[inline(always)]
    pub fn search(&mut self, task: TaskId, trip: &mut Trip, view: &View) -> Found {
        if self.is_perfect {
            return Found::Everything;
        }
        let region = self.regions().of_class(view.task(task).class).next();
        region.map_or(Found::Nothing, |region| self.search_list(region, task, trip, view))
    }

    /// Like [`search`](Self::search), in one region of the task's class.
    #[inline(always)]
    pub fn search_region(&mut self, region: usize, task: TaskId, trip: &mut Trip, view: &View) -> Found {
        if self.is_perfect { Found::Everything } else { self.search_list(region, task, trip, view) }
    }

    #[cold]
    fn search_list(&mut self, region: usize, task: TaskId, trip: &mut Trip, view: &View) -> Found {
        self.catch_up(view);
        match self.lists.search(region, task, trip, view) {
            Found::Nothing
                if self.regions().among(&view.matches(task), region..region + 1).next().is_some() =>
            {
                self.unreported()
            }
            found => found,
        }
    }

    /// What a search finds if the matches that are up are not listed yet.
    pub fn unreported(&self) -> Found {
        self.reports.unreported()
    }

    /// The messages that have kept the directory up to date.
    pub fn upkeep_messages(&mut self, view: &View) -> u64 {
        self.catch_up(view);
        self.reports.messages()
    }
}

impl Lists {
    fn enter(&mut self, resource: ResourceId, report: Report, grid: &Grid) {
        let mut has_changed =
            std::mem::replace(&mut self.is_listed[resource], report.is_some()) != report.is_some();
        if let Some((_, ranking)) = &mut self.limit {
            ranking.update(resource, report, grid);
            has_changed |= ranking.covers(resource);
        }
        self.by_region[self.regions.of(resource)].version += u64::from(has_changed);
    }

    fn search(&mut self, region: usize, task: TaskId, trip: &mut Trip, view: &View) -> Found {
        let matches = view.matches(task);
        let key = matches.id().group().map(|group| (region, group));
        let found = match key.and_then(|key| self.answers.get(&key)) {
            Some((version, found)) if *version == self.by_region[region].version => found.clone(),
            _ => {
                let (found, stale) = self.read(region, view.task(task), &matches, view);
                trip.messages += stale.len() as u64;
                stale.into_iter().for_each(|resource| self.enter(resource, None, view));
                if let Some(key) = key {
                    self.remember(key, &found);
                }
                found
            }
        };
        match found.len() {
            0 => Found::Nothing,
            count if count == matches.len() => Found::Everything,
            _ => Found::These(found),
        }
    }

    fn remember(&mut self, (region, group): (usize, usize), found: &Candidates) {
        if self.remembered > REMEMBERED_RESOURCES {
            self.answers.clear();
            self.remembered = 0;
        }
        let replaced = self.answers.insert((region, group), (self.by_region[region].version, found.clone()));
        self.remembered += found.len() + 1;
        self.remembered -= replaced.map_or(0, |(_, found)| found.len() + 1);
    }

    /// The answer of `region`, and the stale entries met on the way to it.
    fn read(
        &mut self,
        region: usize,
        task: Task,
        matches: &Candidates,
        view: &View,
    ) -> (Candidates, Vec<ResourceId>) {
        let (maybe_stale, mut stale) = (&mut self.by_region[region].maybe_stale, Vec::new());
        if let Some((results, ranking)) = &mut self.limit
            && self.regions.members(region).len() > *results
        {
            maybe_stale.clear();
            let entries = ranking.in_order(region, task, view);
            let entries =
                entries.inspect(|&resource| stale.extend((!view.is_up(resource)).then_some(resource)));
            return (entries.filter(|&resource| view.is_up(resource)).take(*results).collect(), stale);
        }
        maybe_stale.retain(|&resource| self.is_listed[resource] && !view.is_up(resource));
        stale.extend(maybe_stale.extract_if(.., |&mut resource| view.resource(resource).matches(&task)));
        stale.sort_unstable();
        stale.dedup();
        let listed =
            self.regions.among(matches, region..region + 1).filter(|&resource| self.is_listed[resource]);
        (listed.collect(), stale)
    }
}
