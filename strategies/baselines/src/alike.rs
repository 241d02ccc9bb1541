//! Resources of one size and load, of which a packing rule need score only the first.

use std::collections::{BTreeMap, BTreeSet};

use formic_core::prelude::*;

/// Scoring so many candidates takes as long as finding one for a state.
const GROUP_COST: usize = 4;

/// A class, a key, a number of nodes, and the bits of a room and of the load in it.
type State = (ClassId, Option<KeyId>, u32, [[u64; Room::DIMENSIONS]; 2]);

/// The resources that are up and have a free core, by their state.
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

    /// To be called when `resource` has come or gone, or its load has changed.
    pub fn refresh(&mut self, resource: ResourceId, view: &View) {
        let advertised = view.resource(resource);
        let rooms =
            [advertised.room(), view.load(resource).room].map(|room| room.amounts().map(f64::to_bits));
        let is_open = view.is_up(resource) && view.free(resource).cores > 0;
        let state = is_open.then_some((advertised.class, advertised.key, advertised.nodes, rooms));
        if let Some(old) = std::mem::replace(&mut self.states[resource], state)
            && let Some(group) = self.groups.get_mut(&old)
            && group.remove(&resource)
            && group.is_empty()
        {
            self.groups.remove(&old);
        }
        state.inspect(|&state| _ = self.groups.entry(state).or_default().insert(resource));
    }

    /// Whether going through the states is quicker than going through these `candidates`. Where they are only some of
    /// the matches, most members of a state would have to be passed over.
    pub fn pays_for(&self, candidates: &Candidates) -> bool {
        candidates.id().group().is_some() && self.groups.len() * GROUP_COST < candidates.len()
    }

    /// For each state, the first candidate on which `task` fits now.
    pub fn firsts(&self, task: TaskId, round: &Round) -> impl Iterator<Item = ResourceId> {
        let (fields, candidates) = (round.task(task), round.candidates(task));
        self.groups.values().filter_map(move |group| {
            // What the first lacks in all, the others lack too. Their nodes may differ.
            let first = *group.first().filter(|&&first| round.resource(first).matches(&fields))?;
            round.free(first).holds(round.room_on(task, first)).then_some(())?;
            group.iter().copied().find(|&resource| candidates.has(resource) && round.fits_now(task, resource))
        })
    }
}
