//! The slots on one resource that a strategy keeps from round to round.

use super::node_steps::NodeSteps;
use super::{Profile, Slot};
use crate::model::Demand;
use crate::nodes::Nodes;
use crate::time::{earlier, later};
use crate::{ResourceId, Room, View};

/// Finds the slots that a [`Profile`] would, and stays quick among thousands of them, since it searches again only
/// the nodes whose bookings have changed. It knows nothing of their sleep.
///
/// Each slot must be cancelled, or all be cleared, before a search after its end.
#[derive(Clone, Debug)]
pub struct Reservations {
    in_all: Profile,
    nodes: Option<Box<NodeSteps>>,
    whole: Room,
    /// No core is free from the present until then.
    full_until_s: f64,
}

impl Reservations {
    /// An idle resource that has this `whole` room, and whose nodes are not told apart.
    pub fn pooled(whole: Room, now_s: f64) -> Self {
        Self { in_all: Profile::new(whole, now_s), nodes: None, whole, full_until_s: now_s }
    }

    /// An idle `resource`. If it has several nodes and the dispatcher tells them apart, the slots that it finds name
    /// their nodes, and so must all that it is given.
    pub fn on_nodes(resource: ResourceId, view: &View) -> Self {
        let advertised = view.resource(resource);
        let rule = view.occupancy.get().filter(|_| advertised.nodes > 1).map(|nodes| nodes.borrow().rule);
        let nodes =
            rule.map(|rule| NodeSteps::new(Nodes::idle(view, resource, None, rule), view.now()).into());
        Self { nodes, ..Self::pooled(advertised.room(), view.now()) }
    }

    /// A time before which no slot can begin, as far as past searches have shown. Searches among nodes do not raise it.
    #[inline]
    pub fn full_until(&self) -> f64 {
        self.full_until_s
    }

    /// Like [`Profile::earliest_slot`], unless that slot does not begin `before_s`.
    pub fn earliest_slot(
        &mut self,
        demand: &Demand,
        from_s: f64,
        seconds: f64,
        before_s: f64,
    ) -> Option<Slot> {
        let mut from_s = later(from_s, self.in_all.start_s());
        let Some(nodes) = &mut self.nodes else {
            let slot = self.in_all.earliest_slot(demand, from_s, seconds)?;
            if slot.from_s >= before_s {
                self.full_until_s = self.in_all.next_free(Room::ONE_CORE).0;
            }
            return (slot.from_s < before_s).then_some(slot);
        };
        // Nodes that have their shares have all but the disk.
        let counts_in_all = demand.shares.is_none() || demand.room.disk_bytes > 0.0;
        let first_gap = |time_s| {
            if counts_in_all { self.in_all.earliest_gap(demand.room, time_s, seconds) } else { time_s }
        };
        let slot = |from_s, placement| Slot { from_s, until_s: from_s + seconds, placement };
        from_s = Some(first_gap(from_s)).filter(|&from_s| from_s < before_s)?;
        if from_s == self.in_all.start_s()
            && let Some(placement) = nodes.place_now(demand, from_s, seconds)
        {
            return Some(slot(from_s, placement));
        }
        loop {
            let at_s = nodes.earliest(demand, from_s, seconds, before_s)?;
            from_s = first_gap(at_s);
            if from_s == at_s {
                match nodes.place(demand, at_s) {
                    Some(placement) => return Some(slot(at_s, placement)),
                    None => from_s = nodes.next_change(at_s),
                }
            }
        }
    }

    /// Books `slot`, whether it is free or not.
    pub fn reserve(&mut self, slot: &Slot) {
        self.in_all.reserve(slot);
        self.nodes.iter_mut().for_each(|nodes| nodes.reserve(slot, self.in_all.start_s()));
    }

    /// Takes back what [`reserve`](Self::reserve) booked.
    pub fn cancel(&mut self, slot: &Slot) {
        self.in_all.cancel(slot);
        self.nodes.iter_mut().for_each(|nodes| nodes.cancel(slot, self.in_all.start_s()));
        self.full_until_s = earlier(self.full_until_s, slot.from_s);
    }

    /// Takes back all slots, and lets none begin before `now_s`.
    pub fn clear(&mut self, now_s: f64) {
        self.nodes.iter_mut().for_each(|nodes| nodes.clear(now_s));
        *self = Self { nodes: self.nodes.take(), ..Self::pooled(self.whole, now_s) };
    }

    /// Like [`Profile::forget_until`].
    #[inline]
    pub fn forget_until(&mut self, time_s: f64) {
        self.in_all.forget_until(time_s);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Instance, Platform, ResourceSpec, TaskSpec, WorkloadBuilder};
    use crate::{PlacementRule, Rng, Seed, Stream};

    /// Few kinds of task, so that a search often follows one like it.
    fn instance(rng: &mut Rng) -> Instance {
        let (nodes, memory_mb, disk_mb) = (2 + rng.below(9) as u32, Some(8.0), Some(10.0));
        let resource = ResourceSpec { nodes, cores: 4, gpus: 1, memory_mb, disk_mb, ..Default::default() };
        let mut tasks = WorkloadBuilder::default();
        for _ in 0..4 {
            let (cores, gpus) = (1 + rng.below(8) as u32, u32::from(rng.chance(0.2)));
            let [memory_mb, disk_mb] = [(); 2].map(|()| rng.pick(&[0.0, 0.0, 3.0, 7.0]).unwrap());
            tasks.push(&TaskSpec { cores, gpus, memory_mb, disk_mb, ..Default::default() }).unwrap();
        }
        Instance::new(Platform::new(vec![resource]).unwrap(), tasks.finish().unwrap()).unwrap()
    }

    #[test]
    fn slots_are_those_of_a_profile() {
        for seed in 0..300 {
            let rng = &mut Seed::from(seed).rng(Stream::Workload);
            let (instance, resource) = (instance(rng), ResourceId::new(0));
            let (grid, whole) = (instance.grid(), instance.grid().resource(resource).room());
            let rule =
                [PlacementRule::First, PlacementRule::Tightest, PlacementRule::Emptiest][seed as usize % 3];
            let idle = Nodes::idle(grid, resource, None, rule);
            let mut profile = Profile::new(whole, 0.0).with_nodes(idle.clone());
            let mut kept = Reservations {
                nodes: Some(NodeSteps::new(idle, 0.0).into()),
                ..Reservations::pooled(whole, 0.0)
            };
            let (mut slots, mut now_s, mut task) = (Vec::<Slot>::new(), 0.0, 0);
            for _ in 0..150 {
                now_s += f64::from(u8::from(rng.chance(0.2)));
                for slot in slots.extract_if(.., |slot| slot.until_s <= now_s || rng.chance(0.02)) {
                    profile.cancel(&slot);
                    kept.cancel(&slot);
                }
                profile.forget_until(now_s);
                kept.forget_until(now_s);
                task = if rng.chance(0.3) { rng.below(4) } else { task };
                let demand = grid.demand(crate::TaskId::new(task), resource);
                let seconds = (3 + task + usize::from(rng.chance(0.1))) as f64;
                let [from_s, before_s] = [[0.0, 0.0, 0.0, 4.0], [9.0, 30.0, 1e9, 1e9]]
                    .map(|ahead| now_s + rng.pick(&ahead).unwrap());
                let slot =
                    profile.earliest_slot(&demand, from_s, seconds).filter(|slot| slot.from_s < before_s);
                assert_eq!(kept.earliest_slot(&demand, from_s, seconds, before_s), slot, "seed {seed}");
                if let Some(slot) = slot {
                    profile.reserve(&slot);
                    kept.reserve(&slot);
                    slots.push(slot);
                }
            }
        }
    }
}
