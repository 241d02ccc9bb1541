//! When a task's input and its parents' data reach its resource, really and as expected.

use rustc_hash::FxHashMap;

use crate::collections::{PerResource, SharedServer, Timeline};
use crate::model::{Column, Edge, Link};
use crate::{ResourceId, TaskId, Transfer, View};

/// The links of all resources, for a dispatcher to send over. It follows the experiment's `network`, and otherwise
/// the rule with which it was made.
#[derive(Debug)]
pub struct Network {
    links: PerResource<Link>,
    /// By resource; empty if arrivals are known at once.
    shared: Vec<SharedLink>,
    /// Where a task's transfers have been sent ahead, and the last of them to arrive.
    sent_ahead: FxHashMap<TaskId, (ResourceId, Transfer)>,
}

#[derive(Debug)]
struct SharedLink {
    /// Each with the sender's tag and its sending time.
    transfers: SharedServer<(usize, f64)>,
    steps: Timeline<Step>,
    /// By tag, the transfers and [`Step::Earliest`] that have yet to end.
    awaited: Column<u32>,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    /// The latency of the transfer in this slot is over.
    Connect(usize),
    /// What has this tag cannot arrive earlier, whatever its share of the link.
    Earliest(usize),
}

impl Network {
    /// Each link carries one transfer at a time, in the order in which they were sent.
    pub fn in_turn(view: &View) -> Self {
        let links = PerResource::new(view, |resource| view.resource(resource).link());
        Self { links, shared: Vec::new(), sent_ahead: FxHashMap::default() }
    }

    /// After its latency, a transfer shares its link equally with the others. It ends no sooner than a slower
    /// sender allows.
    pub fn shared(view: &View) -> Self {
        let idle = |_| SharedLink {
            transfers: SharedServer::new(1),
            steps: Timeline::default(),
            awaited: Column::new(0),
        };
        Self { shared: view.resources().map(idle).collect(), ..Self::in_turn(view) }
    }

    /// Sends the input and data of `task`, and gives the time at which they arrive if links take turns or that is
    /// now. Otherwise [`next_arrival`](Self::next_arrival) will report it by `tag`.
    #[inline(always)]
    pub fn send(&mut self, task: TaskId, resource: ResourceId, tag: usize, view: &View) -> Option<f64> {
        // On a large grid, even a look at the link costs a cache miss.
        if !view.task(task).has_transfers() {
            return Some(view.now());
        }
        let link = &mut self.links[resource];
        let transfer_s = view.transfer_time_over(link, task, resource);
        if self.shared.is_empty() || transfer_s == 0.0 {
            return Some(link.send(transfer_s, view.now()));
        }
        self.connect(task, resource, tag, view);
        None
    }

    fn connect(&mut self, task: TaskId, resource: ResourceId, tag: usize, view: &View) {
        let (link, shared, now_s) = (self.links[resource], &mut self.shared[resource.index()], view.now());
        let (mut count, mut earliest_s) = (0, now_s);
        for (route, size_mb) in routes(task, resource, view) {
            if !link.is_ideal {
                let seconds = link.sending_time(size_mb);
                let slot = shared.transfers.expect((tag, seconds), 1, seconds, now_s);
                shared.steps.push(now_s + route.latency_s, Step::Connect(slot));
                count += 1;
            }
            if link.is_ideal || route.bandwidth_mbps < link.bandwidth_mbps {
                earliest_s = earliest_s.max(now_s + route.transfer_time(size_mb));
            }
        }
        if earliest_s > now_s || count == 0 {
            shared.steps.push(earliest_s, Step::Earliest(tag));
            count += 1;
        }
        shared.awaited.set(tag, count);
    }

    /// Does the job of [`Dispatcher::send_ahead`](crate::Dispatcher::send_ahead), on links that take turns.
    pub fn send_ahead(&mut self, task: TaskId, resource: ResourceId, edge: Option<Edge>, view: &View) {
        let transfer_s = match edge {
            Some(Edge { task: parent, data_mb }) => {
                view.output_of(parent).map_or(0.0, |from| view.edge_time(data_mb, from, resource))
            }
            None => view.transfer_time(task, resource),
        };
        let link = &mut self.links[resource];
        let sent = Transfer {
            sent_s: link.turn(transfer_s, view.now()),
            arrived_s: link.send(transfer_s, view.now()),
        };
        let last = self.sent_ahead.entry(task).or_insert((resource, sent));
        if edge.is_none() || (transfer_s > 0.0 && sent.arrived_s > last.1.arrived_s) {
            *last = (resource, sent);
        }
    }

    /// When what has been sent ahead for `task` will be on `resource`, if it has been sent there.
    #[inline]
    pub fn sent_ahead_time(&self, task: TaskId, resource: ResourceId, view: &View) -> Option<f64> {
        let (_, last) = self.sent_ahead.get(&task).filter(|&&(to, _)| to == resource)?;
        Some(last.arrived_s.max(view.now()))
    }

    /// The last to arrive of the transfers that were sent ahead for `task`, which is being dispatched.
    #[inline]
    pub fn take_sent_ahead(&mut self, task: TaskId) -> Option<Transfer> {
        if self.sent_ahead.is_empty() { None } else { self.sent_ahead.remove(&task).map(|(_, last)| last) }
    }

    /// Takes the step that is due at [`next_change`](Self::next_change). If all that was sent under a tag has then
    /// arrived, gives that tag.
    pub fn next_arrival(&mut self, resource: ResourceId) -> Option<usize> {
        let SharedLink { transfers, steps, awaited } = self.shared.get_mut(resource.index())?;
        let tag = match steps.pop_until(transfers.next_end().next_down()) {
            Some((time_s, Step::Connect(slot))) => {
                let (_, seconds) = transfers.item(slot);
                transfers.begin(slot, seconds, seconds, time_s);
                return None;
            }
            Some((_, Step::Earliest(tag))) => tag,
            None => transfers.end_next()?.0.0,
        };
        awaited.set(tag, awaited.get(tag) - 1);
        (awaited.get(tag) == 0).then_some(tag)
    }

    /// When a transfer to `resource` next begins or ends without its sender knowing; infinite if none does.
    #[inline]
    pub fn next_change(&self, resource: ResourceId) -> f64 {
        let next = |link: &SharedLink| link.steps.next_time().min(link.transfers.next_end());
        self.shared.get(resource.index()).map_or(f64::INFINITY, next)
    }

    /// Drops every transfer to `resource`.
    pub fn cancel(&mut self, resource: ResourceId) {
        self.links[resource].free_s = 0.0;
        self.sent_ahead.retain(|_, (to, _)| *to != resource);
        if let Some(link) = self.shared.get_mut(resource.index()) {
            link.transfers.clear();
            link.steps.clear();
        }
    }

    /// When the input and data of `task` are expected to arrive if they are sent now, and nothing after them.
    pub fn ready_time(&mut self, task: TaskId, resource: ResourceId, view: &View) -> f64 {
        let (link, now_s) = (&self.links[resource], view.now());
        let Some(shared) = self.shared.get_mut(resource.index()).filter(|_| !link.is_ideal) else {
            return link.ready_time(view.transfer_time_over(link, task, resource), now_s);
        };
        let (mut latency_s, mut size_mb, mut alone_s) = (0.0f64, 0.0, 0.0f64);
        for (route, more_mb) in routes(task, resource, view) {
            (latency_s, size_mb) = (latency_s.max(route.latency_s), size_mb + more_mb);
            if route.bandwidth_mbps < link.bandwidth_mbps {
                alone_s = alone_s.max(route.transfer_time(more_mb));
            }
        }
        if size_mb == 0.0 {
            return now_s;
        }
        now_s + alone_s.max(latency_s + shared.transfers.forecast(link.sending_time(size_mb), 1, now_s))
    }

    /// The link of `resource`, busy until all its transfers are expected to have ended.
    #[inline]
    pub fn link(&self, resource: ResourceId, now_s: f64) -> Link {
        let mut link = self.links[resource];
        if let Some(shared) = self.shared.get(resource.index()) {
            link.free_s = now_s + shared.transfers.remaining(now_s).map(|(_, left_s)| left_s).sum::<f64>();
        }
        link
    }
}

/// The route and size of each transfer that `task` needs on `resource`.
fn routes(task: TaskId, resource: ResourceId, view: &View) -> impl Iterator<Item = (Link, f64)> {
    let link = view.resource(resource).link();
    let input = Some((link, view.task(task).input_mb)).filter(|&(_, size_mb)| size_mb > 0.0);
    let remote = view.data_of(task).filter(move |&(from, _)| from != resource);
    input.into_iter().chain(remote.map(move |(from, mb)| (link.route_from(&view.resource(from).link()), mb)))
}
