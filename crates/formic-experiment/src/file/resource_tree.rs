//! Finds the resources that match a task, without a look at most of those that are too small.

use formic_core::{Grid, ResourceId, Room, Task};

/// Resources, as the leaves of a binary tree in which each branch knows the most room below it.
///
/// Branch 1 is the root, and the children of branch `b` are `2b` and `2b + 1`.
#[derive(Clone)]
pub struct ResourceTree {
    /// By leaf, those that differ neither in room nor in nodes.
    alike: Vec<Vec<ResourceId>>,
    most: Vec<Room>,
}

impl ResourceTree {
    /// `resources` must have one class, and the key of any task that is asked about.
    pub fn new(grid: &Grid, mut resources: Vec<ResourceId>) -> Self {
        // The bits of amounts, which are never negative, sort as they do.
        let size = |&id: &ResourceId| {
            (grid.resource(id).room().amounts().map(f64::to_bits), grid.resource(id).nodes)
        };
        resources.sort_by_cached_key(size);
        let alike: Vec<_> = resources.chunk_by(|a, b| size(a) == size(b)).map(<[_]>::to_vec).collect();
        let leaves = alike.len().next_power_of_two();
        let mut most = vec![Room::ZERO; 2 * leaves];
        for (room, alike) in most[leaves..].iter_mut().zip(&alike) {
            *room = grid.resource(alike[0]).room();
        }
        for branch in (1..leaves).rev() {
            most[branch] = most[2 * branch].max(most[2 * branch + 1]);
        }
        Self { alike, most }
    }

    /// Whether any matches `task`, which must name no resource.
    pub fn any_matches(&self, grid: &Grid, task: &Task) -> bool {
        self.find(grid, task, task.room(), 1).is_some()
    }

    /// Takes out some that match such a task, unless none does.
    pub fn take_matches(&mut self, grid: &Grid, task: &Task) -> Option<&[ResourceId]> {
        let leaf = self.find(grid, task, task.room(), 1)?;
        let mut branch = leaf;
        self.most[leaf] = Room::ZERO;
        while branch > 1 {
            branch /= 2;
            self.most[branch] = self.most[2 * branch].max(self.most[2 * branch + 1]);
        }
        Some(&self.alike[leaf - self.most.len() / 2])
    }

    /// A leaf below `branch` that matches `task`, which asks for `room`.
    fn find(&self, grid: &Grid, task: &Task, room: Room, branch: usize) -> Option<usize> {
        if !self.most[branch].holds(room) {
            return None;
        }
        match branch.checked_sub(self.most.len() / 2) {
            Some(leaf) => grid.resource(self.alike[leaf][0]).matches(task).then_some(branch),
            None => (self.find(grid, task, room, 2 * branch + 1))
                .or_else(|| self.find(grid, task, room, 2 * branch)),
        }
    }
}
