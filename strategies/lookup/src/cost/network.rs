//! What it costs to pass a request from node to node.

use formic_core::{Answer, Found, Traffic};

use super::Costs;
use super::service::ServiceQueue;

/// The nodes of a discovery, numbered from 0, with their queues and how many lookups touched each.
#[derive(Clone, Debug)]
pub struct Network {
    hop_latency_s: f64,
    service_s: f64,
    lookups: u64,
    tallies: Vec<Tally>,
    /// Empty if service takes no time.
    queues: Vec<ServiceQueue>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    lookups: u64,
    /// The serial number of the last one, so that a lookup that returns counts once.
    last_lookup: u64,
}

impl Network {
    /// A network of `nodes` idle nodes.
    pub fn new(costs: Costs, nodes: usize) -> Self {
        Self {
            hop_latency_s: costs.hop_latency_s,
            service_s: costs.service_s,
            lookups: 0,
            tallies: vec![Tally::default(); nodes],
            queues: vec![ServiceQueue::default(); if costs.service_s > 0.0 { nodes } else { 0 }],
        }
    }

    /// Begins a lookup at the time `now`.
    #[inline]
    pub fn start(&mut self, now: f64) -> Trip<'_> {
        self.lookups += 1;
        Trip { network: self, now, hops: 0, messages: 0, delay_s: 0.0 }
    }

    /// The seconds that a request which reaches `node` at `arrival_s` waits there and is served.
    #[cold]
    fn serve(&mut self, node: usize, now: f64, arrival_s: f64) -> f64 {
        if !arrival_s.is_finite() {
            return 0.0;
        }
        self.queues[node].book(now, arrival_s, self.service_s) - arrival_s + self.service_s
    }

    /// Adds `lookups` that touched `node` without a [`Trip`] being told of it.
    pub fn add_touches(&mut self, node: usize, lookups: u64) {
        self.tallies[node].lookups += lookups;
    }

    /// The costs of the whole run, given its upkeep.
    pub fn traffic(&self, upkeep_messages: u64) -> Traffic {
        Traffic {
            upkeep_messages,
            busiest_node_lookups: self.tallies.iter().map(|tally| tally.lookups).max(),
        }
    }
}

/// One lookup on its way. A search that branches sets `delay_s` back to follow each branch.
#[derive(Debug)]
pub struct Trip<'a> {
    network: &'a mut Network,
    now: f64,
    /// The hops so far.
    pub hops: u32,
    /// The messages so far.
    pub messages: u64,
    /// The seconds so far.
    pub delay_s: f64,
}

impl Trip<'_> {
    /// Sends the request to `node`, where it is queued and served. This counts no hop, which suits
    /// the node where a lookup enters.
    #[inline(always)]
    pub fn send(&mut self, node: usize) {
        self.messages += 1;
        self.delay_s += self.network.hop_latency_s;
        self.touch(node);
        if self.has_queues() {
            self.delay_s += self.network.serve(node, self.now, self.now + self.delay_s);
        }
    }

    /// Like [`send`](Self::send), and counts a hop.
    #[inline(always)]
    pub fn hop(&mut self, node: usize) {
        self.hops += 1;
        self.send(node);
    }

    /// Whether service takes time. If not, [`skip`](Self::skip) can stand for many hops.
    #[inline]
    pub fn has_queues(&self) -> bool {
        !self.network.queues.is_empty()
    }

    /// Makes `hops` hops at once, without service. The caller owes [`Network::add_touches`].
    #[inline]
    pub fn skip(&mut self, hops: u32) {
        self.hops += hops;
        self.messages += u64::from(hops);
        self.delay_s += f64::from(hops) * self.network.hop_latency_s;
    }

    /// Sends a message to a node that is down, and waits as long as a reply would have taken.
    #[inline]
    pub fn time_out(&mut self) {
        self.messages += 1;
        self.delay_s += 2.0 * self.network.hop_latency_s;
    }

    /// Counts this lookup as having touched `node`, without a message.
    #[inline]
    pub fn touch(&mut self, node: usize) {
        let tally = &mut self.network.tallies[node];
        tally.lookups += u64::from(tally.last_lookup != self.network.lookups);
        tally.last_lookup = self.network.lookups;
    }

    /// Ends the lookup with one message back to the user.
    #[inline]
    pub fn reply(self, found: Found) -> Answer {
        let delay_s = self.delay_s + self.network.hop_latency_s;
        Answer { found, hops: self.hops, messages: self.messages + 1, delay_s }
    }

    /// Ends the lookup with a message that nobody answers.
    pub fn give_up(mut self) -> Answer {
        self.time_out();
        Answer { found: Found::Nothing, hops: self.hops, messages: self.messages, delay_s: self.delay_s }
    }
}
