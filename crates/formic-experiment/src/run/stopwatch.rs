//! Wall time per component, measured by wrapping each plugin.

use std::cell::Cell;
use std::time::{Duration, Instant};

use formic_core::Kind;
use formic_core::prelude::*;
use formic_engine::Pipeline;

thread_local! {
    /// The component that is executing, and since when.
    static CURRENT: Cell<Option<(Kind, Instant)>> = const { Cell::new(None) };
    static SPENT: [Cell<Duration>; 4] = const { [const { Cell::new(Duration::ZERO) }; 4] };
}

/// The seconds that this thread has spent in queue, discovery, allocation and dispatcher since [`start`].
pub(super) fn stop() -> [f64; 4] {
    CURRENT.set(None);
    Kind::ALL.map(|kind| SPENT.with(|spent| spent[kind as usize].take()).as_secs_f64())
}

/// Charges the time so far to the current component, which it returns, and starts on `next`.
fn switch_to(next: Option<Kind>) -> Option<Kind> {
    let now = Instant::now();
    let (kind, since) = CURRENT.replace(next.map(|kind| (kind, now)))?;
    SPENT.with(|spent| spent[kind as usize].update(|total| total + (now - since)));
    Some(kind)
}

/// A strategy calls the queue and the dispatcher's forecast; that time is theirs and not the strategy's.
fn timed<T>(kind: Kind, work: impl FnOnce() -> T) -> T {
    let caller = switch_to(Some(kind));
    let result = work();
    switch_to(caller);
    result
}

struct Timed<T: ?Sized>(Box<T>);

/// Implements a trait for [`Timed`] by passing on each method, and defines `$wrap` for its plugins.
macro_rules! forward {
    ($wrap:ident, $role:ident, $kind:expr, $(fn $method:ident($($name:ident: $type:ty),*) $(-> $result:ty)?;)*
     $({ $($untimed:tt)* })?) => {
        #[deny(clippy::missing_trait_methods)]
        impl $role for Timed<dyn $role> {
            $(fn $method(&mut self, $($name: $type),*) $(-> $result)? {
                timed($kind, || self.0.$method($($name),*))
            })*
            $($($untimed)*)?
        }

        fn $wrap(plugin: &Plugin<dyn $role>) -> Plugin<dyn $role> {
            let inner = plugin.clone();
            Plugin::<dyn $role>::new(plugin.name(), move |context| {
                Box::new(Timed(timed($kind, || inner.build(context))))
            })
        }
    };
}

forward! { queue, TaskQueue, Kind::Queue,
    fn push(task: TaskId, context: &mut Context);
    fn pop(context: &mut Context) -> Option<TaskId>;
    fn put_back(task: TaskId, context: &mut Context);
    fn on_event(event: &Event, context: &mut Context);
    {
        fn follows_tasks(&self) -> bool {
            self.0.follows_tasks()
        }

        fn has_fixed_order(&self) -> bool {
            self.0.has_fixed_order()
        }

        fn line(&self, task: TaskId, grid: &Grid) -> Option<u64> {
            self.0.line(task, grid)
        }
    }
}

forward! { discovery, ResourceDiscovery, Kind::Discovery,
    fn lookup(task: TaskId, context: &mut Context) -> Answer;
    fn traffic(context: &mut Context) -> Traffic;
    fn on_event(event: &Event, context: &mut Context);
    {
        fn follows_tasks(&self) -> bool {
            self.0.follows_tasks()
        }
    }
}

forward! { allocation, AllocationStrategy, Kind::Allocation,
    fn allocate(round: &mut Round);
    fn on_event(event: &Event, context: &mut Context);
    {
        fn plans_ahead(&self) -> bool {
            self.0.plans_ahead()
        }

        fn follows_tasks(&self) -> bool {
            self.0.follows_tasks()
        }
    }
}

forward! { dispatcher, Dispatcher, Kind::Dispatcher,
    fn dispatch(task: TaskId, resource: ResourceId, site: &mut Site);
    fn next_outcome(until_s: f64, site: &mut Site) -> Option<Outcome>;
    fn cancel(resource: ResourceId, site: &mut Site) -> Vec<Outcome>;
    fn send_ahead(task: TaskId, resource: ResourceId, edge: Option<Edge>, site: &mut Site);
    fn plan(resource: ResourceId, view: &View) -> Plan;
    fn forecast(task: TaskId, resource: ResourceId, view: &View) -> Forecast;
    fn finish_times(task: TaskId, resources: &[ResourceId], times: &mut [f64], view: &View);
    fn earliest(moment: Moment, task: TaskId, candidates: &Candidates, view: &View) -> Option<ResourceId>;
    fn backlog(resource: ResourceId, view: &View) -> Backlog;
    fn on_event(event: &Event, site: &mut Site);
    {
        fn follows_tasks(&self) -> bool {
            self.0.follows_tasks()
        }

        fn features(&self) -> Features {
            self.0.features()
        }

        fn shares_cores(&self) -> bool {
            self.0.shares_cores()
        }
    }
}

/// The same pipeline, with every component timed from now on.
pub(super) fn start(pipeline: &Pipeline) -> Pipeline {
    // A run that broke leaves its seconds behind.
    stop();
    Pipeline {
        queue: queue(&pipeline.queue),
        discovery: discovery(&pipeline.discovery),
        allocation: allocation(&pipeline.allocation),
        dispatcher: dispatcher(&pipeline.dispatcher),
        ..pipeline.clone()
    }
}
