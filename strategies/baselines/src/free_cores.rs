//! Finding the first candidate with free cores, without passing over all the busy ones.

use formic_core::prelude::*;

/// A tree over all resources in order, in which each node holds the most free cores below it.
pub struct FreeCores {
    /// The root is at 1, and the leaves fill the second half.
    nodes: Vec<i64>,
}

impl FreeCores {
    /// The tree for the grid as it is.
    pub fn new(view: &View) -> Self {
        let mut tree = Self { nodes: vec![0; 2 * view.resource_count().next_power_of_two()] };
        view.resources().for_each(|resource| tree.refresh(resource, view));
        tree
    }

    /// Whether any resource that is up has a free core.
    pub fn any(&self) -> bool {
        self.nodes[1] > 0
    }

    /// The first candidate that has the cores of `task` free, and on which `place` finds it a place.
    #[inline]
    pub fn first_fit(
        &self,
        task: TaskId,
        round: &Round,
        mut place: impl FnMut(ResourceId) -> Option<Placement>,
    ) -> Option<(ResourceId, Placement)> {
        let cores = i64::from(round.task(task).cores);
        if self.nodes[1] < cores {
            return None;
        }
        let (candidates, mut position) = (round.candidates(task), 0);
        loop {
            let resource = self.first_from(*candidates.get(position)?, cores)?;
            position = match candidates.position(resource) {
                Ok(_) if let Some(placement) = place(resource) => return Some((resource, placement)),
                Ok(position) => position + 1,
                Err(position) => position,
            };
        }
    }

    /// Assigns `task`, and takes note of it.
    pub fn assign(
        &mut self,
        task: TaskId,
        (resource, placement): (ResourceId, Placement),
        round: &mut Round,
    ) {
        round.assign_on(task, resource, &placement);
        self.refresh(resource, round);
    }

    /// To be called with every event. Gives the resource whose free room it may have changed.
    pub fn follow(&mut self, event: &Event, view: &View) -> Option<ResourceId> {
        let (Event::Ended(Outcome { resource, .. }) | Event::Up(resource) | Event::Down(resource)) = *event
        else {
            return None;
        };
        self.refresh(resource, view);
        Some(resource)
    }

    fn refresh(&mut self, resource: ResourceId, view: &View) {
        let mut node = self.nodes.len() / 2 + resource.index();
        let mut most = if view.is_up(resource) { view.free(resource).cores } else { 0 };
        while node > 0 && std::mem::replace(&mut self.nodes[node], most) != most {
            most = most.max(self.nodes[node ^ 1]);
            node /= 2;
        }
    }

    /// The first resource from `start` on with that many free cores.
    fn first_from(&self, start: ResourceId, cores: i64) -> Option<ResourceId> {
        let leaves = self.nodes.len() / 2;
        let mut node = leaves + start.index();
        while self.nodes[node] < cores {
            node = (node + 1) >> (node + 1).trailing_zeros();
            if node == 1 {
                return None;
            }
        }
        while node < leaves {
            node = 2 * node + usize::from(self.nodes[2 * node] < cores);
        }
        Some(ResourceId::new(node - leaves))
    }
}
