//! Forwarding among the centre nodes of one class.

mod tree;

use std::ops::Range;

use formic_core::prelude::*;
use formic_lookup::cost::{Directory, Network, Regions, Trip};

use crate::path::{Path, Stop};
use tree::{ACCEPTS, Chain, DOWN};

/// The load of each centre node, and the chain of each class that has several.
pub(crate) struct Chains {
    max_load: f64,
    chains: Vec<Chain>,
    /// By region; empty if no class has two.
    centres: Vec<Option<Centre>>,
    /// The region that holds each task's request; empty if no class has two.
    holders: Vec<Option<u32>>,
}

#[derive(Clone, Copy)]
struct Centre {
    chain: usize,
    /// Its place in the chain.
    link: usize,
    /// The requests that it has taken on and whose tasks have not ended.
    requests: u64,
    /// The cores of its members that are up.
    cores: u64,
}

impl Centre {
    fn load(&self) -> f64 {
        self.requests as f64 / self.cores as f64
    }
}

impl Chains {
    pub fn new(max_load: f64, regions: &Regions, view: &View) -> Self {
        let mut this = Self { max_load, chains: Vec::new(), centres: Vec::new(), holders: Vec::new() };
        let classes = (0..view.class_count()).map(|class| regions.of_class(ClassId::new(class)));
        for (chain, class) in classes.filter(|class| class.len() > 1).enumerate() {
            this.chains.push(Chain::new(class.len()));
            this.centres.resize(regions.count(), None);
            this.holders.resize(view.task_count(), None);
            for (link, region) in class.enumerate() {
                let up = regions.members(region).iter().filter(|&&member| view.is_up(member));
                let cores = up.map(|&member| u64::from(view.resource(member).cores)).sum();
                this.centres[region] = Some(Centre { chain, link, requests: 0, cores: 0 });
                this.change(region, |centre| centre.cores = cores);
            }
        }
        this
    }

    /// Whether any class has several centre nodes.
    pub fn any(&self) -> bool {
        !self.chains.is_empty()
    }

    /// Passes a request along the chain from the centre node `first`, and returns the one that answers:
    /// the first with an acceptable load and a match, else the least loaded with a match, else the last.
    #[inline]
    pub fn forward(
        &mut self,
        first: usize,
        task: TaskId,
        directory: &mut Directory,
        trip: &mut Trip,
        path: &mut Path,
        view: &View,
    ) -> usize {
        match self.centres.get(first) {
            Some(&Some(centre)) => {
                self.walk((first - centre.link, centre), task, directory, trip, path, view)
            }
            _ => first,
        }
    }

    /// `base` is the first region of the class.
    fn walk(
        &mut self,
        (base, first): (usize, Centre),
        task: TaskId,
        directory: &mut Directory,
        trip: &mut Trip,
        path: &mut Path,
        view: &View,
    ) -> usize {
        directory.catch_up(view);
        let (chain, matches) = (&mut self.chains[first.chain], view.matches(task));
        let has_match =
            |links: Range<usize>| directory.lists_any(&matches, base + links.start..base + links.end);
        let chosen = chain.choose(first.link, has_match);
        let last =
            chosen.filter(|&link| chain.accepts(link)).unwrap_or_else(|| chain.live_before(first.link));
        let turns_back = chosen.filter(|&link| link != last);
        if let Some(path) = path {
            let links = [first.link].into_iter().chain(chain.live_after(first.link, last)).chain(turns_back);
            path.extend(links.map(|link| Stop::Chain {
                region: base + link,
                load: self.centres[base + link].expect("a link is a centre node").load(),
                is_acceptable: chain.accepts(link),
                has_match: has_match(link..link + 1),
            }));
        }
        if trip.has_queues() {
            chain.live_after(first.link, last).chain(turns_back).for_each(|link| trip.hop(base + link));
        } else {
            trip.skip(chain.pass(first.link, last) + u32::from(turns_back.is_some()));
        }
        let Some(region) = chosen.map(|link| base + link) else { return base + last };
        self.holders[task.index()] = Some(region as u32);
        self.change(region, |centre| centre.requests += 1);
        region
    }

    /// Takes a task's request off the load of the centre node that holds it, if any does.
    #[inline]
    pub fn release(&mut self, task: TaskId) {
        if let Some(region) = self.holders.get_mut(task.index()).and_then(Option::take) {
            self.change(region as usize, |centre| centre.requests -= 1);
        }
    }

    /// Follows a member of `region` that has come up or gone down.
    pub fn member_changed(&mut self, region: usize, resource: ResourceId, view: &View) {
        let cores = u64::from(view.resource(resource).cores);
        self.change(region, |centre| {
            centre.cores = if view.is_up(resource) { centre.cores + cores } else { centre.cores - cores };
        });
    }

    /// Tells `network` of the lookups that skipped along chains.
    pub fn count_touches(&self, network: &mut Network) {
        for (region, centre) in self.centres.iter().enumerate() {
            network.add_touches(
                region,
                centre.map_or(0, |centre| self.chains[centre.chain].passes(centre.link)),
            );
        }
    }

    fn change(&mut self, region: usize, change: impl FnOnce(&mut Centre)) {
        let Some(Some(centre)) = self.centres.get_mut(region) else { return };
        change(centre);
        let load = centre.load();
        let rank = match centre.cores {
            0 => DOWN,
            _ if load < self.max_load => ACCEPTS,
            _ => load,
        };
        self.chains[centre.chain].set(centre.link, rank);
    }
}
