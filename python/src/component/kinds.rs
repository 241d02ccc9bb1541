//! The four traits, each passing its calls on to an [`Instance`].

use formic::prelude::*;
use pyo3::prelude::*;

use super::instance::{Instance, Method};
use crate::api;
use crate::call::Lent;

pub struct Allocation {
    instance: Instance,
    allocate: Method,
    plans_ahead: bool,
}

impl Allocation {
    pub fn new(instance: Instance) -> Self {
        Self {
            allocate: instance.method("allocate"),
            plans_ahead: instance.declares("plans_ahead"),
            instance,
        }
    }
}

impl AllocationStrategy for Allocation {
    fn allocate(&mut self, round: &mut Round) {
        self.instance.tell(&self.allocate, Lent::Round(round), |_, _, round| (round,));
    }

    fn plans_ahead(&self) -> bool {
        self.plans_ahead
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        self.instance.hear(event, Lent::Context(context));
    }
}

pub struct Queue {
    instance: Instance,
    push: Method,
    pop: Method,
    put_back: Method,
    has_fixed_order: bool,
}

impl Queue {
    pub fn new(instance: Instance) -> Self {
        let [push, pop, put_back] = ["push", "pop", "put_back"].map(|name| instance.method(name));
        Self { push, pop, put_back, has_fixed_order: instance.declares("has_fixed_order"), instance }
    }

    fn give(&self, method: &Method, task: TaskId, context: &mut Context) {
        self.instance.tell(method, Lent::Context(context), |view, objects, context| {
            (objects.task(view, task), context)
        });
    }
}

impl TaskQueue for Queue {
    fn push(&mut self, task: TaskId, context: &mut Context) {
        self.give(&self.push, task, context);
    }

    fn pop(&mut self, context: &mut Context) -> Option<TaskId> {
        let read =
            |task: &Bound<PyAny>| Some(task.extract::<Option<PyRef<api::Task>>>().ok()?.map(|task| task.id));
        self.instance.ask(
            &self.pop,
            Lent::Context(context),
            |_, _, context| (context,),
            "a Task or None",
            read,
        )
    }

    fn put_back(&mut self, task: TaskId, context: &mut Context) {
        self.give(if self.put_back.exists() { &self.put_back } else { &self.push }, task, context);
    }

    fn has_fixed_order(&self) -> bool {
        self.has_fixed_order
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        self.instance.hear(event, Lent::Context(context));
    }
}

pub struct Discovery {
    instance: Instance,
    lookup: Method,
    traffic: Method,
}

impl Discovery {
    pub fn new(instance: Instance) -> Self {
        Self { lookup: instance.method("lookup"), traffic: instance.method("traffic"), instance }
    }
}

impl ResourceDiscovery for Discovery {
    fn lookup(&mut self, task: TaskId, context: &mut Context) -> Answer {
        self.instance.ask(
            &self.lookup,
            Lent::Context(context),
            |view, objects, context| (objects.task(view, task), context),
            "an Answer",
            |answer| Some(answer.cast::<api::Answer>().ok()?.get().to_core()),
        )
    }

    fn traffic(&mut self, context: &mut Context) -> Traffic {
        if !self.traffic.exists() {
            return Traffic::default();
        }
        let read = |traffic: &Bound<PyAny>| Some(traffic.cast::<api::Traffic>().ok()?.get().0);
        self.instance.ask(
            &self.traffic,
            Lent::Context(context),
            |_, _, context| (context,),
            "a Traffic",
            read,
        )
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        self.instance.hear(event, Lent::Context(context));
    }
}

pub struct Dispatch {
    instance: Instance,
    dispatch: Method,
    next_outcome: Method,
    cancel: Method,
    send_ahead: Method,
    plan: Method,
    forecast: Method,
    backlog: Method,
    features: Features,
    shares_cores: bool,
}

impl Dispatch {
    pub fn new(instance: Instance) -> Self {
        let [dispatch, next_outcome, cancel, send_ahead, plan, forecast, backlog] =
            ["dispatch", "next_outcome", "cancel", "send_ahead", "plan", "forecast", "backlog"]
                .map(|name| instance.method(name));
        let features = instance.declared("features", api::Feature::read_all).unwrap_or_default();
        let shares_cores = instance.declares("shares_cores");
        Self {
            instance,
            dispatch,
            next_outcome,
            cancel,
            send_ahead,
            plan,
            forecast,
            backlog,
            features,
            shares_cores,
        }
    }
}

fn outcome(object: &Bound<PyAny>) -> Option<Outcome> {
    Some(object.cast::<api::Outcome>().ok()?.get().inner)
}

impl Dispatcher for Dispatch {
    fn dispatch(&mut self, task: TaskId, resource: ResourceId, site: &mut Site) {
        self.instance.tell(&self.dispatch, Lent::Site(site), |view, objects, site| {
            (objects.task(view, task), objects.resource(resource), site)
        });
    }

    fn next_outcome(&mut self, until_s: f64, site: &mut Site) -> Option<Outcome> {
        let read =
            |result: &Bound<PyAny>| if result.is_none() { Some(None) } else { outcome(result).map(Some) };
        self.instance.ask(
            &self.next_outcome,
            Lent::Site(site),
            |_, _, site| (until_s, site),
            "an Outcome or None",
            read,
        )
    }

    fn cancel(&mut self, resource: ResourceId, site: &mut Site) -> Vec<Outcome> {
        self.instance.ask(
            &self.cancel,
            Lent::Site(site),
            |_, objects, site| (objects.resource(resource), site),
            "a list of Outcomes",
            |list| list.extract::<Vec<Bound<PyAny>>>().ok()?.iter().map(outcome).collect(),
        )
    }

    fn send_ahead(&mut self, task: TaskId, resource: ResourceId, edge: Option<Edge>, site: &mut Site) {
        if self.send_ahead.exists() {
            self.instance.tell(&self.send_ahead, Lent::Site(site), |view, objects, site| {
                let edge = edge.map(|edge| objects.edge(view, edge));
                (objects.task(view, task), objects.resource(resource), edge, site)
            });
        }
    }

    fn plan(&mut self, resource: ResourceId, view: &View) -> Plan {
        if !self.plan.exists() {
            return Defaults.plan(resource, view);
        }
        let read = |plan: &Bound<PyAny>| Some(Plan::clone(&plan.cast::<api::Plan>().ok()?.borrow().0));
        self.instance.ask(
            &self.plan,
            Lent::View(view),
            |_, objects, view| (objects.resource(resource), view),
            "a Plan",
            read,
        )
    }

    fn forecast(&mut self, task: TaskId, resource: ResourceId, view: &View) -> Forecast {
        if !self.forecast.exists() {
            return self.plan(resource, view).forecast(view, task);
        }
        self.instance.ask(
            &self.forecast,
            Lent::View(view),
            |view, objects, lent| (objects.task(view, task), objects.resource(resource), lent),
            "a Forecast",
            |forecast| Some(forecast.cast::<api::Forecast>().ok()?.get().0),
        )
    }

    fn backlog(&mut self, resource: ResourceId, view: &View) -> Backlog {
        if !self.backlog.exists() {
            return Defaults.backlog(resource, view);
        }
        let read = |backlog: &Bound<PyAny>| Some(backlog.cast::<api::Backlog>().ok()?.get().0);
        self.instance.ask(
            &self.backlog,
            Lent::View(view),
            |_, objects, view| (objects.resource(resource), view),
            "a Backlog",
            read,
        )
    }

    fn features(&self) -> Features {
        self.features
    }

    fn shares_cores(&self) -> bool {
        self.shares_cores
    }

    fn on_event(&mut self, event: &Event, site: &mut Site) {
        self.instance.hear(event, Lent::Site(site));
    }
}

/// Has the trait's own methods, which an implementation cannot call once it overrides them.
struct Defaults;

impl Dispatcher for Defaults {
    fn dispatch(&mut self, _: TaskId, _: ResourceId, _: &mut Site) {}

    fn next_outcome(&mut self, _: f64, _: &mut Site) -> Option<Outcome> {
        None
    }

    fn cancel(&mut self, _: ResourceId, _: &mut Site) -> Vec<Outcome> {
        Vec::new()
    }
}
