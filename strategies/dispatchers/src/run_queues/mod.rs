//! Resources that start their tasks strictly in turn, each on room of its own.

mod bounds;
mod core_plan;
mod core_times;
mod forecast;
mod next_free;
mod plans;
mod query;
mod queue;
mod started;
mod starting;

use formic_core::Network;
use formic_core::collections::{later, rounding_error};
use formic_core::prelude::*;

use self::forecast::Forecaster;
use self::query::Query;
use self::queue::{Queues, RunQueue, Waiting};
pub use self::starting::{Executor, RunQueues};

/// The dispatcher whose resources start tasks strictly in turn, and have an [`Executor`] carry them out.
pub struct InTurn<E> {
    queues: RunQueues,
    executor: E,
}

impl<E: Executor> InTurn<E> {
    /// An idle grid, on whose nodes tasks are placed by this `rule`.
    pub fn new(mut executor: E, rule: PlacementRule, context: &mut Context) -> Self {
        let (has_nodes, grid) = (context.place_on_nodes(rule), context.grid());
        if has_nodes {
            executor.reserve_nothing_ahead();
        }
        let queues = PerResource::new(grid, |resource| RunQueue::new(grid.resource(resource).room()));
        let network = Network::in_turn(context);
        let forecaster = Forecaster::new(!network.follows_links());
        let state = Queues { queues, started: Default::default(), network, flow_changes: 0, has_nodes };
        Self { queues: RunQueues { state, forecaster }, executor }
    }
}

impl<E: Executor> Dispatcher for InTurn<E> {
    fn dispatch(&mut self, task: TaskId, resource: ResourceId, site: &mut Site) {
        let (Self { queues, executor, .. }, now_s) = (self, site.now());
        let mut next = Waiting { task, ready_s: now_s };
        if E::TRANSFERS_INPUT {
            let last = queues.state.network.send(task, resource, task.index(), site);
            next.ready_s = later(now_s, last.arrived_s);
            if last.arrived_s > last.sent_s {
                site.report_transfer(task, || last);
                if last.arrived_s == f64::INFINITY {
                    // On a star, input crosses no link that data for another resource does.
                    queues.state.flow_changes +=
                        u64::from(site.has_routes() || site.task(task).data_mb > 0.0);
                    queues.forecaster.sent_ahead(resource);
                    return;
                }
            }
        }
        queues.forecaster.assigned(&queues.state, next, resource, site);
        queues.admit(next, resource, now_s, executor, site);
    }

    fn send_ahead(&mut self, task: TaskId, resource: ResourceId, edge: Option<Edge>, site: &mut Site) {
        // Such a task's turn does not follow from the order of transfers.
        self.executor.reserve_nothing_ahead();
        if E::TRANSFERS_INPUT {
            self.queues.state.network.send_ahead(task, resource, edge, site);
            self.queues.state.flow_changes += 1;
            self.queues.forecaster.sent_ahead(resource);
        }
    }

    fn next_outcome(&mut self, until_s: f64, site: &mut Site) -> Option<Outcome> {
        self.executor.next_outcome(until_s, &mut self.queues, site)
    }

    fn cancel(&mut self, resource: ResourceId, site: &mut Site) -> Vec<Outcome> {
        let (Queues { queues, started, network, flow_changes, .. }, now_s) =
            (&mut self.queues.state, site.now());
        let mut queue =
            std::mem::replace(&mut queues[resource], RunQueue::new(site.resource(resource).room()));
        let in_transit = Vec::from_iter(network.in_transit(resource).map(|task| {
            let began = now_s - network.sent_time(task) > rounding_error(now_s);
            Outcome { began, ..Outcome::failure(task, resource, None, now_s) }
        }));
        network.cancel(resource, now_s);
        *flow_changes += 1;
        self.executor.cancel(resource);
        self.queues.forecaster.cleared(resource, now_s);
        let failure = |task, ready_s, start_s: Option<f64>| {
            let transfer_s = if E::TRANSFERS_INPUT { site.transfer_time(task, resource) } else { 0.0 };
            Outcome::failure(task, resource, start_s, now_s).with_transfer(transfer_s, ready_s)
        };
        let started = std::iter::from_fn(|| started.pop(&mut queue.started));
        let mut failures = Vec::from_iter(started.map(|s| {
            let failure = failure(s.task, s.placed_s, Some(s.start_s).filter(|&start_s| start_s <= now_s));
            // Like a transfer, waking its nodes begins an attempt.
            Outcome { began: failure.began || now_s - s.placed_s > rounding_error(now_s), ..failure }
        }));
        failures.extend(queue.waiting_after(f64::NEG_INFINITY).map(|w| failure(w.task, w.ready_s, None)));
        failures.extend(in_transit);
        failures
    }

    fn plan(&mut self, resource: ResourceId, view: &View) -> Plan {
        self.queues.forecaster.plan(&self.queues.state, resource, view).clone()
    }

    fn forecast(&mut self, task: TaskId, resource: ResourceId, view: &View) -> Forecast {
        self.queues.forecaster.forecast(&self.queues.state, &Query::new(task, view), resource)
    }

    fn finish_times(&mut self, task: TaskId, resources: &[ResourceId], times: &mut [f64], view: &View) {
        let query = Query::new(task, view);
        for (time, &resource) in times.iter_mut().zip(resources) {
            *time = self.queues.forecaster.forecast(&self.queues.state, &query, resource).finish_s;
        }
    }

    fn earliest(&mut self, at: Moment, task: TaskId, among: &Candidates, view: &View) -> Option<ResourceId> {
        self.queues.forecaster.earliest(&self.queues.state, at, &Query::new(task, view), among)
    }

    fn backlog(&mut self, resource: ResourceId, view: &View) -> Backlog {
        // Tasks that reserve ahead are slow to count.
        self.executor.reserve_nothing_ahead();
        let Queues { queues, started, network, .. } = &self.queues.state;
        let backlog = queues[resource].backlog(started, view.now());
        Backlog { tasks: backlog.tasks + network.in_transit(resource).len(), ..backlog }
    }

    fn follows_tasks(&self) -> bool {
        false
    }

    fn features(&self) -> Features {
        let more = [Feature::Starts, Feature::Nodes, Feature::Network, Feature::Order, Feature::MaxMin];
        let features = more.into_iter().fold(Features::default(), Features::with);
        if self.queues.has_flows() { features.without(Feature::IndependentForecasts) } else { features }
    }
}
