//! Links on which the transfers to one resource share the bandwidth equally.

use std::cell::RefCell;

use crate::collections::{PerResource, SharedServer, Timeline};
use crate::model::{Column, Link};
use crate::{ResourceId, View};

/// Each resource's own link, and for each tag on it how much has yet to arrive.
#[derive(Debug)]
pub(super) struct SharedLinks {
    links: PerResource<SharedLink>,
}

#[derive(Debug)]
struct SharedLink {
    own: Link,
    /// Each with the sender's tag and its sending time. Forecasts fill its cache.
    transfers: RefCell<SharedServer<(usize, f64)>>,
    steps: Timeline<Step>,
    awaited: Column<u32>,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    /// The latency of the transfer in this slot is over.
    Connect(usize),
    /// What has this tag cannot arrive earlier, whatever its share of the link.
    Earliest(usize),
}

impl SharedLinks {
    pub fn new(view: &View) -> Self {
        let idle = |resource| SharedLink {
            own: view.own_link(resource),
            transfers: SharedServer::new(1).into(),
            steps: Timeline::default(),
            awaited: Column::new(0),
        };
        Self { links: PerResource::new(view, idle) }
    }

    /// Sends `transfers`, each with its route. They arrive no sooner than `earliest_s` or a slower link on their
    /// route allows, and only once this many `others` have been [counted down](Self::count_down).
    pub fn send(
        &mut self,
        (resource, tag): (ResourceId, usize),
        transfers: impl Iterator<Item = (Link, f64)>,
        (mut earliest_s, others): (f64, u32),
        now_s: f64,
    ) {
        let (link, mut count) = (&mut self.links[resource], others);
        for (route, size_mb) in transfers {
            let seconds = link.own.sending_time(size_mb);
            let slot = link.transfers.get_mut().expect((tag, seconds), 1, seconds, now_s);
            link.steps.push(now_s + route.latency_s, Step::Connect(slot));
            count += 1;
            if route.bandwidth_mbps < link.own.bandwidth_mbps {
                earliest_s = earliest_s.max(now_s + route.transfer_time(size_mb));
            }
        }
        if earliest_s > now_s || count == 0 {
            link.steps.push(earliest_s, Step::Earliest(tag));
            count += 1;
        }
        link.awaited.set(tag, count);
    }

    /// Takes the step that is due at [`next_change`](Self::next_change), and gives the tag of what has then arrived.
    pub fn step(&mut self, resource: ResourceId) -> Option<usize> {
        self.links[resource].step().filter(|&tag| self.count_down(resource, tag))
    }

    /// Whether that was the last that `tag` awaited.
    pub fn count_down(&mut self, resource: ResourceId, tag: usize) -> bool {
        let awaited = &mut self.links[resource].awaited;
        awaited.set(tag, awaited.get(tag) - 1);
        awaited.get(tag) == 0
    }

    pub fn next_change(&self, resource: ResourceId) -> f64 {
        let link = &self.links[resource];
        link.steps.next_time().min(link.transfers.borrow().next_end())
    }

    pub fn cancel(&mut self, resource: ResourceId) {
        self.links[resource].transfers.get_mut().clear();
        self.links[resource].steps.clear();
    }

    /// When `transfers` would have arrived if they were sent now, and nothing after them.
    pub fn forecast(
        &self,
        resource: ResourceId,
        transfers: impl Iterator<Item = (Link, f64)>,
        now_s: f64,
    ) -> f64 {
        let (link, [mut latency_s, mut size_mb, mut alone_s]) = (&self.links[resource], [0.0f64; 3]);
        for (route, more_mb) in transfers {
            (latency_s, size_mb) = (latency_s.max(route.latency_s), size_mb + more_mb);
            if route.bandwidth_mbps < link.own.bandwidth_mbps {
                alone_s = alone_s.max(route.transfer_time(more_mb));
            }
        }
        if size_mb == 0.0 {
            return now_s;
        }
        let shared_s = link.transfers.borrow_mut().forecast(link.own.sending_time(size_mb), 1, now_s);
        now_s + alone_s.max(latency_s + shared_s)
    }

    /// When the link of `resource` will have carried all that it has.
    pub fn drain_time(&self, resource: ResourceId, now_s: f64) -> f64 {
        now_s
            + self.links[resource].transfers.borrow().remaining(now_s).map(|(_, left_s)| left_s).sum::<f64>()
    }
}

impl SharedLink {
    fn step(&mut self) -> Option<usize> {
        let transfers = self.transfers.get_mut();
        match self.steps.pop_until(transfers.next_end().next_down()) {
            Some((time_s, Step::Connect(slot))) => {
                let (_, seconds) = transfers.item(slot);
                transfers.begin(slot, seconds, seconds, time_s);
                None
            }
            Some((_, Step::Earliest(tag))) => Some(tag),
            None => Some(transfers.end_next()?.0.0),
        }
    }
}
