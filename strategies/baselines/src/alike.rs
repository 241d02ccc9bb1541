//! Resources of one size and load, of which a packing rule need score only the first.

use std::collections::{BTreeMap, BTreeSet};

use formic_core::prelude::*;

/// A class, a number of nodes, and the bits of a room and of the load in it.
type State = (ClassId, u32, [[u64; Room::DIMENSIONS]; 2]);

/// The resources that have a free core, by their state.
pub(crate) struct Alike {
    states: PerResource<Option<State>>,
    groups: BTreeMap<State, BTreeSet<ResourceId>>,
}

impl Alike {
    pub fn new(view: &View) -> Self {
        let mut alike = Self { states: PerResource::new(view, |_| None), groups: BTreeMap::new() };
        view.resources().for_each(|resource| alike.refresh(resource, view));
        alike
    }

    /// To be called when the load of `resource` has changed.
    pub fn refresh(&mut self, resource: ResourceId, view: &View) {
        let advertised = view.resource(resource);
        let rooms =
            [advertised.room(), view.load(resource).room].map(|room| room.amounts().map(f64::to_bits));
        let state = (view.free(resource).cores > 0).then_some((advertised.class, advertised.nodes, rooms));
        if let Some(old) = std::mem::replace(&mut self.states[resource], state)
            && let Some(group) = self.groups.get_mut(&old)
            && group.remove(&resource)
            && group.is_empty()
        {
            self.groups.remove(&old);
        }
        state.inspect(|&state| _ = self.groups.entry(state).or_default().insert(resource));
    }

    /// The number of different states.
    pub fn len(&self) -> usize {
        self.groups.len()
    }

    /// For each state, the first candidate on which `task` fits now.
    pub fn firsts(&self, task: TaskId, round: &Round) -> impl Iterator<Item = ResourceId> {
        let (class, candidates) = (round.task(task).class, round.candidates(task));
        let of_class = self.groups.iter().filter(move |(state, _)| state.0 == class);
        of_class.filter_map(move |(_, group)| {
            // What the first lacks in all, the others lack too. Their nodes may differ.
            group.first().filter(|&&first| round.free(first).holds(round.room_on(task, first)))?;
            group.iter().copied().find(|&resource| candidates.has(resource) && round.fits_now(task, resource))
        })
    }
}
