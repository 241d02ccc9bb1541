//! When a task's input and its parents' data reach its resource, really and as expected.

mod deliveries;
mod flows;
mod max_min;
mod shared_links;
mod tournament;
mod turns;

use std::collections::VecDeque;

pub use self::deliveries::Arrival;
use self::deliveries::Deliveries;
pub use self::flows::{FlowId, Flows};
use self::shared_links::SharedLinks;
use crate::collections::PerResource;
use crate::model::{Edge, Link, NetworkType};
use crate::time::later;
use crate::view::Request;
use crate::{Kind, ResourceId, TaskId, Transfer, View};

/// The links of all resources, for a dispatcher to send over. It follows the experiment's `network`, and otherwise
/// the rule with which it was made.
///
/// Some arrivals are known when they are [sent](Self::send). On the `max-min` network, the dispatcher takes each
/// [`step`](Self::step) of the flows when it is [due](Self::next_time). On [`shared`](Self::shared) links, it does
/// the same for each resource with [`step_link`](Self::step_link).
#[derive(Debug)]
pub struct Network {
    links: PerResource<Link>,
    shared: Option<SharedLinks>,
    deliveries: Deliveries,
    arrivals: VecDeque<Arrival>,
    stepped_s: f64,
    /// The rules for input and for edges. `None` is the dispatcher's own.
    rules: [Option<NetworkType>; 2],
    follows_links: bool,
}

/// A sender, which is `None` for input, and its megabytes.
type Part = (Option<ResourceId>, f64);

impl Network {
    /// Each link carries one transfer at a time, in the order in which they were sent.
    pub fn in_turn(view: &View) -> Self {
        let rules = [view.network().filter(|_| view.has_root()), view.network()];
        let flows = (rules[1] == Some(NetworkType::MaxMin)).then(|| Flows::new(view.topology().clone()));
        Self {
            links: PerResource::new(view, |resource| view.resource(resource).link()),
            shared: None,
            follows_links: flows.is_none() && view.has_root(),
            deliveries: Deliveries::new(flows),
            arrivals: VecDeque::new(),
            stepped_s: 0.0,
            rules,
        }
    }

    /// After its latency, a transfer shares its link equally with the others. It ends no sooner than a slower
    /// link on its route allows.
    pub fn shared(view: &View) -> Self {
        Self { shared: Some(SharedLinks::new(view)), follows_links: false, ..Self::in_turn(view) }
    }

    /// Whether every arrival follows from the [`link`](Self::link) of its resource and the task's
    /// [`transfer_time`](crate::Grid::transfer_time), unless it was sent ahead.
    #[inline]
    pub fn follows_links(&self) -> bool {
        self.follows_links
    }

    /// Whether transfers to one resource can slow down those to another.
    #[inline]
    pub fn is_max_min(&self) -> bool {
        self.deliveries.flows.is_some()
    }

    /// Sends the input and data of `task`, unless they have been sent ahead, and gives the last of its transfers.
    /// If its `arrived_s` is infinite, a step will report it by `tag`.
    #[inline(always)]
    pub fn send(&mut self, task: TaskId, resource: ResourceId, tag: usize, view: &View) -> Transfer {
        let now_s = view.now();
        if self.deliveries.is_empty() {
            // On a large grid, even a look at the link costs a cache miss.
            if !view.task(task).has_transfers() {
                return Transfer { sent_s: now_s, arrived_s: now_s };
            } else if self.follows_links {
                let link = &mut self.links[resource];
                return send_over(link, view.transfer_time_over(link, task, resource), now_s);
            }
        }
        self.send_in_parts(task, resource, tag, view)
    }

    #[cold]
    fn send_in_parts(&mut self, task: TaskId, resource: ResourceId, tag: usize, view: &View) -> Transfer {
        let (now_s, rules) = (view.now(), self.rules);
        let mut last = Some(Transfer { sent_s: now_s, arrived_s: now_s });
        let is_shared = |&(from, _): &Part| rules[usize::from(from.is_some())].is_none();
        self.deliveries.close_gaps(resource, &mut self.links[resource], f64::INFINITY);
        if self.deliveries.has(task, resource) {
            last = self.deliveries.dispatch(task, tag, now_s);
        } else if view.transfer_time(task, resource) == 0.0 {
            self.deliveries.remove(task, now_s);
            return Transfer { sent_s: now_s, arrived_s: now_s };
        } else if self.shared.is_none() || rules != [None; 2] {
            self.send_ahead(task, resource, None, view);
            last = self.deliveries.dispatch(task, tag, now_s);
        }
        if let Some(shared) = &mut self.shared {
            let own =
                view.transfers(task, resource).filter(is_shared).map(|part| routed(part, resource, view));
            shared.send((resource, tag), own, last.map_or((now_s, 1), |last| (last.arrived_s, 0)), now_s);
            last = None;
        }
        last.unwrap_or(Transfer { sent_s: now_s, arrived_s: f64::INFINITY })
    }

    /// Does the job of [`Dispatcher::send_ahead`](crate::Dispatcher::send_ahead), on links that take turns.
    pub fn send_ahead(&mut self, task: TaskId, resource: ResourceId, edge: Option<Edge>, view: &View) {
        if edge.is_none() || !self.deliveries.has(task, resource) {
            self.deliveries.begin(task, resource, &mut self.links, view);
        }
        match edge.map(|edge| (view.output_of(edge.task), edge.data_mb)) {
            Some((from, _)) if from.is_none_or(|from| from == resource) => {}
            Some(part) => self.send_part(task, part, resource, view),
            None if self.follows_links => {
                self.send_on_link(task, resource, view.transfer_time(task, resource), view.now())
            }
            None => {
                view.transfers(task, resource).for_each(|part| self.send_part(task, part, resource, view))
            }
        }
    }

    fn send_part(&mut self, task: TaskId, part @ (from, size_mb): Part, to: ResourceId, view: &View) {
        let (now_s, (route, _)) = (view.now(), routed(part, to, view));
        let seconds = route.transfer_time(size_mb);
        if let Some(from) = from.filter(|_| route == Link::MISSING) {
            let [from, to] = [from, to].map(|resource| view.resource_name(resource));
            let cause = format!(
                "task `{}` needs data from `{from}` on `{to}`, but the platform has no route between them; add one",
                view.task_name(task)
            );
            view.requests.borrow_mut().push((Kind::Dispatcher, Request::Fail(cause)));
        }
        match self.rules[usize::from(from.is_some())] {
            _ if seconds == 0.0 => {}
            None if self.shared.is_some() => {}
            Some(NetworkType::MaxMin) => self.deliveries.add_flow(task, from, size_mb, now_s),
            Some(_) if !self.follows_links => {
                self.deliveries.add_known(task, Transfer { sent_s: now_s, arrived_s: now_s + seconds })
            }
            _ => self.send_on_link(task, to, seconds, now_s),
        }
    }

    fn send_on_link(&mut self, task: TaskId, resource: ResourceId, seconds: f64, now_s: f64) {
        let link = &mut self.links[resource];
        self.deliveries.close_gaps(resource, link, now_s);
        match send_over(link, seconds, now_s) {
            sent if link.is_ideal || seconds == 0.0 => self.deliveries.add_known(task, sent),
            sent => self.deliveries.add_in_turn(task, sent, now_s),
        }
    }

    /// When the next [`step`](Self::step) of the flows is due; infinite if none is.
    #[inline]
    pub fn next_time(&mut self) -> f64 {
        let Some(flows) = &mut self.deliveries.flows else { return f64::INFINITY };
        if self.arrivals.is_empty() { flows.next_time() } else { self.stepped_s }
    }

    /// Takes the step that is due at [`next_time`](Self::next_time), which must be finite. Most bring no arrival.
    pub fn step(&mut self) -> Option<Arrival> {
        if self.arrivals.is_empty() {
            self.stepped_s = self.next_time();
            self.deliveries.step(&mut self.arrivals);
        }
        let arrival = self.arrivals.pop_front()?;
        let is_all = self.shared.as_mut().is_none_or(|links| links.count_down(arrival.resource, arrival.tag));
        is_all.then_some(arrival)
    }

    /// When a transfer on the [`shared`](Self::shared) link of `resource` next begins or ends; infinite if none does.
    #[inline]
    pub fn next_change(&self, resource: ResourceId) -> f64 {
        self.shared.as_ref().map_or(f64::INFINITY, |shared| shared.next_change(resource))
    }

    /// Takes the step that is due at [`next_change`](Self::next_change). If all that was sent under a tag has then
    /// arrived, gives that tag.
    pub fn step_link(&mut self, resource: ResourceId) -> Option<usize> {
        self.shared.as_mut()?.step(resource)
    }

    /// Drops every transfer to `resource`, which frees their shares at once.
    pub fn cancel(&mut self, resource: ResourceId, now_s: f64) {
        self.links[resource].free_s = 0.0;
        self.deliveries.cancel(resource, now_s);
        self.arrivals.retain(|arrival| arrival.resource != resource);
        self.shared.iter_mut().for_each(|shared| shared.cancel(resource));
    }

    /// When the input and data of `task` are expected to be on `resource`, if what has not been sent there is sent
    /// now, and nothing after it.
    pub fn ready_time(&self, task: TaskId, resource: ResourceId, view: &View) -> f64 {
        let (link, now_s) = (&self.links[resource], view.now());
        if self.deliveries.has(task, resource) {
            return self.deliveries.expected_time(task, now_s);
        } else if self.follows_links {
            return link.ready_time(view.transfer_time_over(link, task, resource), now_s);
        }
        let by_rule = |is_own: bool| {
            let rule = |from: Option<ResourceId>| self.rules[usize::from(from.is_some())];
            view.transfers(task, resource).filter(move |&(from, _)| rule(from).is_none() == is_own)
        };
        let with_route = |part| routed(part, resource, view);
        let seconds = |part| with_route(part).0.transfer_time(part.1);
        let own_s = match &self.shared {
            _ if self.rules[0].is_some() => now_s,
            Some(shared) => shared.forecast(resource, by_rule(true).map(with_route), now_s),
            None => link.ready_time(by_rule(true).map(seconds).sum(), now_s),
        };
        match &self.deliveries.flows {
            _ if self.rules[1].is_none() => own_s,
            Some(flows) => later(own_s, flows.forecast(by_rule(false), resource, now_s)),
            None => later(own_s, now_s + by_rule(false).map(seconds).fold(0.0, later)),
        }
    }

    /// The tasks that have been [sent](Self::send) to `resource` and wait for flows, in no particular order.
    #[inline]
    pub fn in_transit(&self, resource: ResourceId) -> impl ExactSizeIterator<Item = TaskId> {
        self.deliveries.in_transit(resource).iter().copied()
    }

    /// Since when one of the tasks [`in_transit`](Self::in_transit) has been.
    pub fn sent_time(&self, task: TaskId) -> f64 {
        self.deliveries.sent_time(task)
    }

    /// The link of `resource`, busy until all its transfers are expected to have ended.
    #[inline]
    pub fn link(&self, resource: ResourceId, now_s: f64) -> Link {
        let mut link = self.links[resource];
        match (&self.deliveries.flows, &self.shared) {
            (Some(flows), _) if self.rules[0].is_some() => {
                link.free_s = flows.drain_time(None, resource, now_s)
            }
            (_, Some(shared)) => link.free_s = shared.drain_time(resource, now_s),
            _ => {}
        }
        link
    }
}

#[inline(always)]
fn send_over(link: &mut Link, seconds: f64, now_s: f64) -> Transfer {
    Transfer { sent_s: link.turn(seconds, now_s), arrived_s: link.send(seconds, now_s) }
}

fn routed((from, size_mb): Part, to: ResourceId, view: &View) -> (Link, f64) {
    (from.map_or_else(|| view.resource(to).link(), |from| view.route(from, to)), size_mb)
}
