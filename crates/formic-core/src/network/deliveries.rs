//! What is on its way for each task, where that is more than one known time.

use std::cmp::Reverse;
use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::turns::Turns;
use super::{FlowId, Flows};
use crate::collections::PerResource;
use crate::model::Link;
use crate::time::later;
use crate::{ResourceId, TaskId, Transfer, View};

/// All that was [sent](crate::Network::send) under one tag has reached its resource, or is known to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Arrival {
    /// Where.
    pub resource: ResourceId,
    /// The sender's tag.
    pub tag: usize,
    /// The last of its transfers. Input that takes turns on its link may still lie ahead.
    pub last: Transfer,
}

/// The deliveries of tasks whose data is sent ahead, or flows over a `max-min` network.
#[derive(Debug)]
pub(super) struct Deliveries {
    by_task: FxHashMap<TaskId, Delivery>,
    /// Each flow has its task, and the time at which it was sent.
    pub flows: Option<Flows<(TaskId, f64)>>,
    /// None until the first delivery.
    inbound: Option<PerResource<Inbound>>,
    /// Counts beginnings and dispatches, to number them.
    serial: u64,
    complete: Vec<(u64, TaskId, Arrival)>,
}

#[derive(Debug, Default)]
struct Inbound {
    deliveries: usize,
    /// Those that have been dispatched, and wait for flows.
    in_transit: IndexSet<TaskId, FxBuildHasher>,
    turns: Turns,
}

#[derive(Debug)]
struct Delivery {
    serial: u64,
    resource: ResourceId,
    /// The last of the transfers that take turns, and the last to arrive of the others whose end is known.
    in_turn: Transfer,
    other: Transfer,
    /// With some that have ended.
    flows: Vec<FlowId>,
    awaited: u32,
    /// Once it is dispatched: in which place, and with which tag.
    dispatch: Option<(u64, usize)>,
}

impl Deliveries {
    pub fn new(flows: Option<Flows<(TaskId, f64)>>) -> Self {
        Self { by_task: FxHashMap::default(), flows, inbound: None, serial: 0, complete: Vec::new() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_task.is_empty()
    }

    #[inline]
    pub fn has(&self, task: TaskId, resource: ResourceId) -> bool {
        !self.by_task.is_empty() && self.by_task.get(&task).is_some_and(|known| known.resource == resource)
    }

    /// Begins a delivery of nothing so far, in place of any earlier one.
    pub fn begin(&mut self, task: TaskId, resource: ResourceId, links: &mut PerResource<Link>, view: &View) {
        if let Some(&Delivery { resource: old, serial, .. }) = self.by_task.get(&task) {
            self.close_gaps(old, &mut links[old], view.now());
            self.inbound
                .iter_mut()
                .for_each(|inbound| inbound[old].turns.withdraw((task, serial), view.now()));
            self.remove(task, view.now());
        }
        self.serial += 1;
        let serial = self.serial;
        let last = Transfer { sent_s: view.now(), arrived_s: view.now() };
        self.by_task.insert(
            task,
            Delivery {
                serial,
                resource,
                in_turn: last,
                other: last,
                flows: Vec::new(),
                awaited: 0,
                dispatch: None,
            },
        );
        self.inbound.get_or_insert_with(|| PerResource::new(view, |_| Inbound::default()))[resource]
            .deliveries += 1;
    }

    pub fn add_known(&mut self, task: TaskId, transfer: Transfer) {
        self.by_task.get_mut(&task).expect("it has begun").add(transfer);
    }

    /// Adds a transfer that has had, or awaits, its turn on the link.
    pub fn add_in_turn(&mut self, task: TaskId, transfer: Transfer, now_s: f64) {
        let (delivery, inbound) =
            self.by_task.get_mut(&task).zip(self.inbound.as_mut()).expect("it has begun");
        delivery.in_turn = transfer;
        inbound[delivery.resource].turns.push((task, delivery.serial), transfer, now_s);
    }

    /// Lets transfers take the turns on `link` that were withdrawn before `time_s`. Those of dispatched tasks stay,
    /// since the dispatcher counts on their times.
    pub fn close_gaps(&mut self, resource: ResourceId, link: &mut Link, time_s: f64) {
        let turns = self.inbound.as_mut().map(|inbound| &mut inbound[resource].turns);
        let Some(turns) = turns.filter(|turns| turns.has_gaps_before(time_s)) else { return };
        link.free_s = turns.close_gaps(|(task, serial), moved| {
            let delivery = self
                .by_task
                .get_mut(&task)
                .filter(|delivery| delivery.serial == serial && delivery.dispatch.is_none());
            delivery.map(|delivery| delivery.in_turn = moved).is_some()
        });
    }

    pub fn add_flow(&mut self, task: TaskId, from: Option<ResourceId>, size_mb: f64, now_s: f64) {
        let (delivery, flows) = self.by_task.get_mut(&task).zip(self.flows.as_mut()).expect("it has begun");
        delivery.flows.push(flows.send(from, delivery.resource, size_mb, (task, now_s), now_s));
        delivery.awaited += 1;
    }

    /// Gives the last transfer of a task that is being dispatched, or `None` if [`step`](Self::step) will.
    pub fn dispatch(&mut self, task: TaskId, tag: usize, now_s: f64) -> Option<Transfer> {
        let (delivery, inbound) =
            self.by_task.get_mut(&task).zip(self.inbound.as_mut()).expect("it has begun");
        if delivery.awaited == 0 {
            return self.remove(task, now_s);
        }
        self.serial += 1;
        delivery.dispatch = Some((self.serial, tag));
        inbound[delivery.resource].in_transit.insert(task);
        None
    }

    /// Takes the next step of the flows. Tasks that then have all their data arrive in the order of their dispatch.
    pub fn step(&mut self, arrivals: &mut VecDeque<Arrival>) {
        let Some(flows) = &mut self.flows else { return };
        flows.step(|(task, sent_s), arrived_s| {
            let delivery = self.by_task.get_mut(&task).expect("flows end with their delivery");
            delivery.add(Transfer { sent_s, arrived_s });
            delivery.awaited -= 1;
            if let (0, Some((place, tag))) = (delivery.awaited, delivery.dispatch) {
                let arrival = Arrival { resource: delivery.resource, tag, last: delivery.last() };
                self.complete.push((place, task, arrival));
            }
        });
        self.complete.sort_unstable_by_key(|&(place, ..)| Reverse(place));
        while let Some((_, task, arrival)) = self.complete.pop() {
            self.remove(task, arrival.last.arrived_s);
            arrivals.push_back(arrival);
        }
    }

    /// When all that has been sent for `task` is expected to be there.
    pub fn expected_time(&self, task: TaskId, now_s: f64) -> f64 {
        let (delivery, mut time_s) = (&self.by_task[&task], now_s);
        if let Some(flows) = self.flows.as_ref().filter(|_| delivery.awaited > 0) {
            let own = delivery.flows.iter().filter(|&&flow| belongs(flow, task, flows));
            time_s = own.map(|&flow| flows.expected_end(flow, now_s)).fold(time_s, later);
        }
        later(time_s, delivery.last().arrived_s)
    }

    #[inline]
    pub fn in_transit(&self, resource: ResourceId) -> &indexmap::set::Slice<TaskId> {
        self.inbound.as_ref().map_or(indexmap::set::Slice::new(), |all| all[resource].in_transit.as_slice())
    }

    /// When the first of the flows that `task` awaits was sent.
    pub fn sent_time(&self, task: TaskId) -> f64 {
        let tags = self.by_task[&task].flows.iter().filter_map(|&flow| self.flows.as_ref()?.tag(flow));
        tags.filter(|&(owner, _)| owner == task).map(|(_, sent_s)| sent_s).fold(f64::INFINITY, f64::min)
    }

    #[inline]
    pub fn cancel(&mut self, resource: ResourceId, now_s: f64) {
        let Some(inbound) = &mut self.inbound else { return };
        inbound[resource].turns = Turns::default();
        if inbound[resource].deliveries > 0 {
            let inbound = self.by_task.iter().filter(|(_, delivery)| delivery.resource == resource);
            let mut tasks = Vec::from_iter(inbound.map(|(&task, _)| task));
            tasks.sort_unstable();
            tasks.into_iter().for_each(|task| _ = self.remove(task, now_s));
        }
    }

    /// Ends the delivery of `task`, stops its flows, and gives its last transfer.
    pub fn remove(&mut self, task: TaskId, now_s: f64) -> Option<Transfer> {
        let delivery = self.by_task.remove(&task)?;
        let inbound = &mut self.inbound.as_mut()?[delivery.resource];
        inbound.deliveries -= 1;
        inbound.in_transit.swap_remove(&task);
        for flows in self.flows.iter_mut().filter(|_| delivery.awaited > 0) {
            for &flow in &delivery.flows {
                if belongs(flow, task, flows) {
                    flows.stop(flow, now_s);
                }
            }
        }
        Some(delivery.last())
    }
}

impl Delivery {
    fn add(&mut self, transfer: Transfer) {
        if transfer.arrived_s > self.other.arrived_s {
            self.other = transfer;
        }
    }

    fn last(&self) -> Transfer {
        if self.other.arrived_s > self.in_turn.arrived_s { self.other } else { self.in_turn }
    }
}

fn belongs(flow: FlowId, task: TaskId, flows: &Flows<(TaskId, f64)>) -> bool {
    flows.tag(flow).is_some_and(|(owner, _)| owner == task)
}
