//! The `time-shared` dispatcher.

use formic_core::collections::{Alarms, SharedServer, earlier};
use formic_core::prelude::*;
use formic_core::{Arrival, Network};

/// Starts every task as soon as its input has arrived. Transfers share the link equally, and tasks
/// slow down together when they ask for more cores than there are.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct TimeShared {}

register!(dispatcher, "time-shared", TimeShared => SharedCores::new);

/// Rounding cannot bring a finish below this share of what it would be on an idle resource.
const MARGIN: f64 = 1.0 - 1e-9;

struct SharedCores {
    network: Network,
    /// Tasks in transit count as sharing the cores from their assignment, so forecasts are exact only
    /// without transfers.
    cores: PerResource<SharedServer<TaskId>>,
    /// For the next end on each resource, or the next change on its link.
    alarms: Alarms,
    /// The candidates that may finish a task first, each with the range of its finish.
    close: Vec<(ResourceId, f64, f64)>,
}

impl SharedCores {
    fn new(_: &TimeShared, context: &mut Context) -> Self {
        let cores = PerResource::new(context, |resource| SharedServer::new(context.resource(resource).cores));
        Self { network: Network::shared(context), cores, alarms: Alarms::default(), close: Vec::new() }
    }

    /// True if the engine wants to hear of it at once.
    fn start(&mut self, resource: ResourceId, slot: usize, time_s: f64, site: &mut Site) -> bool {
        let cores = &mut self.cores[resource];
        let task = cores.item(slot);
        cores.begin(slot, site.true_run_time(task, resource), site.run_time(task, resource), time_s);
        site.report_start(task, resource, time_s)
    }

    #[inline]
    fn set_alarm(&mut self, resource: ResourceId) {
        self.alarms
            .set(resource, earlier(self.cores[resource].next_end(), self.network.next_change(resource)));
    }
}

impl Dispatcher for SharedCores {
    fn dispatch(&mut self, task: TaskId, resource: ResourceId, site: &mut Site) {
        let (cores, fields, now_s) = (&mut self.cores[resource], site.task(task), site.now());
        if cores.is_empty() {
            cores.clear();
            self.network.cancel(resource, now_s);
        }
        let slot = cores.expect(task, fields.cores, site.run_time(task, resource), now_s);
        let transfer = self.network.send(task, resource, slot, site);
        if transfer.arrived_s <= now_s {
            self.start(resource, slot, now_s, site);
        } else {
            site.report_transfer(task, || transfer);
        }
        self.set_alarm(resource);
    }

    fn next_outcome(&mut self, mut until_s: f64, site: &mut Site) -> Option<Outcome> {
        loop {
            let step_s = self.network.next_time();
            let (time_s, resource, arrived) = match self.alarms.pop_until(earlier(step_s, until_s)) {
                Some((time_s, resource)) if self.cores[resource].next_end() <= time_s => {
                    let (task, start_s) = self.cores[resource].end_next()?;
                    self.set_alarm(resource);
                    let run_time_s = site.true_run_time(task, resource);
                    return Some(Outcome { run_time_s, ..Outcome::success(task, resource, start_s, time_s) });
                }
                Some((time_s, resource)) => {
                    let is_due = self.network.next_change(resource) <= time_s;
                    (time_s, resource, is_due.then(|| self.network.step_link(resource)).flatten())
                }
                None if step_s > until_s || step_s == f64::INFINITY => return None,
                None => {
                    let Some(Arrival { resource, tag, .. }) = self.network.step() else { continue };
                    until_s = if site.report_arrival(resource, step_s) { step_s } else { until_s };
                    (step_s, resource, Some(tag))
                }
            };
            if arrived.is_some_and(|slot| self.start(resource, slot, time_s, site)) {
                until_s = time_s;
            }
            self.set_alarm(resource);
        }
    }

    fn cancel(&mut self, resource: ResourceId, site: &mut Site) -> Vec<Outcome> {
        let failure = |(task, start_s, run_time_s)| Outcome {
            run_time_s,
            began: true,
            ..Outcome::failure(task, resource, start_s, site.now())
        };
        let failures = self.cores[resource].progress(site.now()).map(failure).collect();
        self.cores[resource].clear();
        self.network.cancel(resource, site.now());
        failures
    }

    /// Each task holds its cores until it would end if nobody else came.
    fn plan(&mut self, resource: ResourceId, view: &View) -> Plan {
        let (cores, now_s) = (&mut self.cores[resource], view.now());
        let mut by_end = Vec::from_iter(cores.remaining(now_s));
        by_end.sort_by_key(|&(task, left_s)| (Score(left_s), task));
        let mut plan = Plan::idle(view, resource, now_s);
        for (task, left_s) in by_end {
            plan.hold(view.task(task).room(), now_s, now_s + cores.forecast(left_s, 0, now_s));
        }
        plan.book_link(self.network.link(resource, now_s).free_s);
        plan
    }

    fn forecast(&mut self, task: TaskId, resource: ResourceId, view: &View) -> Forecast {
        let (fields, now_s) = (view.task(task), view.now());
        let start_s = self.network.ready_time(task, resource, view);
        let run_s = self.cores[resource].forecast(view.run_time(task, resource), fields.cores, now_s);
        Forecast { start_s, finish_s: start_s + run_s }
    }

    /// An exact forecast takes as long as the resource has tasks, so it is left for the finishes that nearly tie.
    fn earliest(&mut self, at: Moment, task: TaskId, among: &Candidates, view: &View) -> Option<ResourceId> {
        if at == Moment::Start {
            return among.lowest(|resource| self.network.ready_time(task, resource, view));
        }
        let (fields, now_s, mut close) = (view.task(task), view.now(), std::mem::take(&mut self.close));
        let mut limit_s = f64::INFINITY;
        for &resource in among.iter() {
            let run_s = view.run_time(task, resource);
            if (now_s + view.resource(resource).transfer_time(&fields) + run_s) * MARGIN <= limit_s {
                let start_s = self.network.ready_time(task, resource, view);
                let [least_s, most_s] =
                    self.cores[resource].forecast_range(run_s, fields.cores, now_s).map(|s| start_s + s);
                // An earlier candidate wins a tie.
                close.extend((least_s < limit_s).then_some((resource, least_s, most_s)));
                limit_s = earlier(limit_s, most_s);
            }
        }
        close.retain(|&(_, least_s, _)| least_s <= limit_s);
        let is_clear = close.len() == 1;
        let best = close.drain(..).min_by_key(|&(resource, least_s, most_s)| {
            Score(if is_clear || least_s == most_s {
                least_s
            } else {
                self.forecast(task, resource, view).finish_s
            })
        });
        self.close = close;
        best.map(|(resource, ..)| resource).or(among.first().copied())
    }

    fn backlog(&mut self, resource: ResourceId, _: &View) -> Backlog {
        let review_s = Some(self.network.next_change(resource)).filter(|time_s| time_s.is_finite());
        Backlog { tasks: self.cores[resource].pending(), review_s }
    }

    fn features(&self) -> Features {
        let features = Features::default().with(Feature::Starts).with(Feature::Network).with(Feature::MaxMin);
        if self.network.is_max_min() { features.without(Feature::IndependentForecasts) } else { features }
    }

    fn shares_cores(&self) -> bool {
        true
    }
}
