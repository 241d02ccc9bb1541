//! Transfers that share the channels of a topology max-min fairly.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::max_min::Rates;
use super::tournament::Tournament;
use crate::ResourceId;
use crate::model::{Link, Topology};
use crate::time::{earlier, later};

/// Times that differ by no more than this share are one instant.
const SAME_INSTANT: f64 = 1e-14;

/// The transfers under way on a `max-min` network, each with a tag of its sender's. A flow waits out the latency of
/// its route, and then sends at its max-min fair share of the channels that it crosses.
///
/// ```
/// use formic_core::model::{Platform, ResourceSpec};
/// use formic_core::{Flows, ResourceId};
///
/// let slow = ResourceSpec { bandwidth_mbps: Some(8.0), ..ResourceSpec::default() };
/// let platform = Platform::new(vec![slow; 3]).unwrap();
/// let [a, b, c] = [0, 1, 2].map(ResourceId::new);
/// let mut flows = Flows::new(platform.topology().clone());
/// flows.send(Some(a), b, 1.0, "small", 0.0);
/// flows.send(Some(a), c, 3.0, "large", 0.0);
/// let mut ends = Vec::new();
/// while flows.next_time().is_finite() {
///     flows.step(|tag, time_s| ends.push((tag, time_s)));
/// }
/// assert_eq!(ends, [("small", 2.0), ("large", 4.0)]);
/// ```
#[derive(Clone, Debug)]
pub struct Flows<T> {
    topology: Arc<dyn Topology>,
    flows: Slab<Flow<T>>,
    /// Those that have flows, and free slots whose memory is used again.
    routes: Vec<Route>,
    free_routes: Vec<u32>,
    route_between: FxHashMap<(Option<ResourceId>, ResourceId), u32>,
    rates: Rates,
    /// When something next happens on each route, but for those that have `changed` in this instant.
    due: Tournament,
    changed: Vec<u32>,
    /// By channel.
    traffic: Vec<Traffic>,
    now_s: f64,
    /// Room for working out routes and forecasts.
    scratch: Vec<u32>,
    hops: RefCell<Vec<(usize, [f64; 2])>>,
}

/// Names a flow until it ends. After that it may name another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlowId(u32);

#[derive(Clone, Copy, Debug)]
struct Flow<T> {
    tag: T,
    route: u32,
    megabits: f64,
    connect_s: f64,
    /// What its route will have `served` when it ends, once it sends.
    end: Option<f64>,
}

/// All flows on a route go at one rate, so a change of rate touches none of them.
#[derive(Clone, Debug)]
struct Route {
    ends: (Option<ResourceId>, ResourceId),
    link: Link,
    rate: f64,
    /// The megabits that a flow present throughout would have sent by `since_s`.
    served: f64,
    since_s: f64,
    /// By the bits of their `connect_s`, and of their `end`.
    connecting: BTreeSet<(u64, u32)>,
    sending: BTreeSet<(u64, u32)>,
    /// The first of each; infinite if there is none.
    next_connect_s: f64,
    next_end: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Traffic {
    flows: u32,
    /// What the channel will have carried once they have all ended.
    megabits: f64,
}

impl Route {
    fn served_by(&self, now_s: f64) -> f64 {
        self.served + self.rate * later(now_s - self.since_s, 0.0)
    }

    fn time_of(&self, end: f64) -> f64 {
        self.since_s + (end - self.served) / self.rate
    }
}

fn first(flows: &BTreeSet<(u64, u32)>) -> f64 {
    flows.first().map_or(f64::INFINITY, |&(bits, _)| f64::from_bits(bits))
}

impl<T: Copy> Flows<T> {
    /// An idle network.
    pub fn new(topology: Arc<dyn Topology>) -> Self {
        let (flows, routes, free_routes, route_between, due, changed, now_s, scratch, hops) =
            Default::default();
        let rates = Rates::new(topology.channels().iter().map(|channel| channel.bandwidth_mbps));
        let traffic = vec![Traffic::default(); topology.channels().len()];
        Self {
            topology,
            flows,
            routes,
            free_routes,
            route_between,
            rates,
            due,
            changed,
            traffic,
            now_s,
            scratch,
            hops,
        }
    }

    /// Starts a flow `from` a resource, or from the root. `now_s` must not be after [`next_time`](Self::next_time).
    pub fn send(
        &mut self,
        from: Option<ResourceId>,
        to: ResourceId,
        size_mb: f64,
        tag: T,
        now_s: f64,
    ) -> FlowId {
        self.move_to(now_s);
        let route = self.route_between.get(&(from, to)).copied().unwrap_or_else(|| self.add_route(from, to));
        let (megabits, connect_s) = (size_mb * 8.0, self.now_s + self.routes[route as usize].link.latency_s);
        let id = self.flows.insert(Flow { tag, route, megabits, connect_s, end: None }) as u32;
        self.routes[route as usize].connecting.insert((connect_s.to_bits(), id));
        for channel in self.rates.channels_of(route as usize) {
            let traffic = &mut self.traffic[channel];
            let before =
                if traffic.flows > 0 { traffic.megabits } else { self.rates.carried(channel, self.now_s) };
            *traffic = Traffic { flows: traffic.flows + 1, megabits: before + megabits };
        }
        self.note_change(route);
        FlowId(id)
    }

    /// The tag of `flow`, unless that has ended and no other has its id.
    pub fn tag(&self, flow: FlowId) -> Option<T> {
        self.flows.get(flow.0 as usize).map(|flow| flow.tag)
    }

    /// Drops a flow that is under way, which frees its share at once.
    pub fn stop(&mut self, FlowId(id): FlowId, now_s: f64) {
        self.move_to(now_s);
        let Flow { route: slot, connect_s, end, .. } = self.flows[id as usize];
        let (unsent, route) = (self.megabits_left(id, self.now_s), &mut self.routes[slot as usize]);
        match end {
            Some(end) => route.sending.remove(&(end.to_bits(), id)),
            None => route.connecting.remove(&(connect_s.to_bits(), id)),
        };
        self.remove(id, unsent);
        self.note_change(slot);
    }

    /// When a flow next begins to send, or ends; infinite if there is none.
    pub fn next_time(&mut self) -> f64 {
        if !self.changed.is_empty() {
            self.rates.solve(&mut self.changed);
            for slot in self.changed.drain(..) {
                let route = &mut self.routes[slot as usize];
                (route.served, route.since_s) = (route.served_by(self.now_s), self.now_s);
                route.rate = if route.sending.is_empty() { 0.0 } else { self.rates.rate(slot as usize) };
                let due_s = earlier(route.next_connect_s, route.time_of(route.next_end));
                self.due.set(slot as usize, later(due_s, self.now_s));
            }
        }
        self.due.first().0
    }

    /// Moves to [`next_time`](Self::next_time), which must be finite, and gives `ended` the tag of each flow that
    /// ends then, with that time.
    pub fn step(&mut self, mut ended: impl FnMut(T, f64)) {
        self.now_s = self.next_time();
        let horizon_s = self.now_s * (1.0 + SAME_INSTANT);
        while let (due_s, slot) = self.due.first()
            && due_s <= horizon_s
        {
            while let route = &mut self.routes[slot]
                && route.time_of(first(&route.sending)) <= horizon_s
                && let Some((_, id)) = route.sending.pop_first()
            {
                ended(self.remove(id, 0.0), self.now_s);
            }
            while let route = &mut self.routes[slot]
                && first(&route.connecting) <= horizon_s
                && let Some((_, id)) = route.connecting.pop_first()
            {
                if route.link.bandwidth_mbps == f64::INFINITY {
                    ended(self.remove(id, 0.0), self.now_s);
                    continue;
                } else if route.sending.is_empty() {
                    (route.served, route.since_s) = (0.0, self.now_s);
                }
                let flow = &mut self.flows[id as usize];
                let end = *flow.end.insert(route.served_by(self.now_s) + flow.megabits);
                route.sending.insert((end.to_bits(), id));
            }
            self.due.set(slot, f64::INFINITY);
            self.note_change(slot as u32);
        }
    }

    /// When `flow` is expected to end if no other is sent. See [`forecast`](Self::forecast).
    pub fn expected_end(&self, FlowId(id): FlowId, now_s: f64) -> f64 {
        let (Flow { route, connect_s, .. }, own) = (self.flows[id as usize], self.megabits_left(id, now_s));
        let shared_s = self.rates.channels_of(route as usize).map(|channel| {
            let others =
                earlier(self.backlog(channel, now_s) - own, f64::from(self.traffic[channel].flows - 1) * own);
            (own + others) / self.topology.channels()[channel].bandwidth_mbps
        });
        later(connect_s, now_s) + shared_s.fold(own / self.routes[route as usize].link.bandwidth_mbps, later)
    }

    /// When all these `transfers`, each a sender and its megabytes, are expected to have reached `to` if they are
    /// sent now and no other after them.
    ///
    /// By then each channel must have carried them, and of each other flow as much as of the largest of them, but
    /// no more than all that the others have left. That is exact for flows that meet on one channel, if the others are
    /// all shorter or all longer.
    pub fn forecast(
        &self,
        transfers: impl Iterator<Item = (Option<ResourceId>, f64)>,
        to: ResourceId,
        now_s: f64,
    ) -> f64 {
        let (channels, mut seconds, mut hops) = (self.topology.channels(), 0.0, self.hops.borrow_mut());
        hops.clear();
        for (from, size_mb) in transfers {
            let first = hops.len();
            let route = self.topology.trace(from, to, &mut |channel| hops.push((channel, [0.0; 2])));
            hops[first..].iter_mut().for_each(|(_, hop)| *hop = [size_mb * 8.0, route.latency_s]);
            seconds = later(seconds, route.transfer_time(size_mb));
        }
        hops.retain(|&(channel, _)| channels[channel].is_contended());
        hops.sort_by_key(|&(channel, _)| channel);
        for hops in hops.chunk_by(|a, b| a.0 == b.0) {
            let (channel, mut own, mut largest, mut latency_s) = (hops[0].0, 0.0, 0.0, f64::INFINITY);
            for &(_, [megabits, hop_s]) in hops {
                (own, largest, latency_s) =
                    (own + megabits, later(largest, megabits), earlier(latency_s, hop_s));
            }
            let others =
                earlier(self.backlog(channel, now_s), f64::from(self.traffic[channel].flows) * largest);
            seconds = later(seconds, latency_s + (own + others) / channels[channel].bandwidth_mbps);
        }
        now_s + seconds
    }

    /// The earliest time at which the channels of a route can have carried all that is under way.
    pub fn drain_time(&self, from: Option<ResourceId>, to: ResourceId, now_s: f64) -> f64 {
        let (channels, mut seconds) = (self.topology.channels(), 0.0);
        self.topology.walk(from, to, &mut |channel| {
            seconds = later(seconds, self.backlog(channel, now_s) / channels[channel].bandwidth_mbps);
        });
        now_s + seconds
    }

    /// The megabits that the flows on `channel` have yet to send.
    fn backlog(&self, channel: usize, now_s: f64) -> f64 {
        let Traffic { flows, megabits } = self.traffic[channel];
        if flows > 0 {
            later(megabits - self.rates.carried(channel, later(now_s, self.now_s)), 0.0)
        } else {
            0.0
        }
    }

    fn megabits_left(&self, id: u32, now_s: f64) -> f64 {
        let Flow { route, megabits, end, .. } = self.flows[id as usize];
        end.map_or(megabits, |end| later(end - self.routes[route as usize].served_by(now_s), 0.0))
    }

    fn move_to(&mut self, now_s: f64) {
        if now_s > self.now_s {
            self.next_time();
            self.now_s = now_s;
        }
    }

    fn add_route(&mut self, from: Option<ResourceId>, to: ResourceId) -> u32 {
        let (channels, shared) = (self.topology.channels(), &mut self.scratch);
        shared.clear();
        let mut visit =
            |channel: usize| shared.extend(channels[channel].is_contended().then_some(channel as u32));
        let (link, ends) = (self.topology.trace(from, to, &mut visit), (from, to));
        let slot = self.free_routes.pop().unwrap_or(self.routes.len() as u32);
        if let Some(route) = self.routes.get_mut(slot as usize) {
            (route.ends, route.link) = (ends, link);
        } else {
            let (rate, served, since_s, connecting, sending, next_connect_s, next_end) = Default::default();
            self.routes.push(Route {
                ends,
                link,
                rate,
                served,
                since_s,
                connecting,
                sending,
                next_connect_s,
                next_end,
            });
        }
        self.rates.define(slot as usize, &self.scratch, link.bandwidth_mbps);
        self.route_between.insert(ends, slot);
        slot
    }

    fn remove(&mut self, id: u32, unsent: f64) -> T {
        let Flow { tag, route, .. } = self.flows.remove(id as usize);
        for channel in self.rates.channels_of(route as usize) {
            self.traffic[channel].flows -= 1;
            self.traffic[channel].megabits -= unsent;
        }
        tag
    }

    /// To be called when flows have joined or left a route.
    fn note_change(&mut self, slot: u32) {
        let route = &mut self.routes[slot as usize];
        (route.next_connect_s, route.next_end) = (first(&route.connecting), first(&route.sending));
        self.rates.set_flows(slot as usize, route.sending.len(), self.now_s);
        self.changed.push(slot);
        if route.sending.is_empty() && route.connecting.is_empty() {
            self.route_between.remove(&route.ends);
            self.free_routes.push(slot);
        }
    }
}
