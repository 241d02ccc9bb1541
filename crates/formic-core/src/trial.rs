//! Trying out assignments without making them.

use std::borrow::Cow;
use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::round::{RoundHost, Rules};
use crate::view::Request;
use crate::{AllocationStrategy, Candidates, Feature, Forecast, Load, Plan, ResourceId, Round, TaskId, View};

impl Round<'_> {
    /// The forecast of each assignment in `mapping`, if all were made now and in that order. It appends to the
    /// resources' [plans](Self::plan), so tasks take turns even where cores are shared, and none overtakes one
    /// that is already assigned. It assigns nothing, and does not check that a resource is a candidate.
    pub fn evaluate(&self, mapping: &[(TaskId, ResourceId)]) -> Vec<Forecast> {
        let mut forecasts = vec![Forecast { start_s: 0.0, finish_s: 0.0 }; mapping.len()];
        let mut by_resource = Vec::from_iter(0..mapping.len());
        by_resource.sort_by_key(|&position| mapping[position].1);
        for positions in by_resource.chunk_by(|&a, &b| mapping[a].1 == mapping[b].1) {
            let tasks = Vec::from_iter(positions.iter().map(|&position| mapping[position].0));
            for (index, forecast) in self.plan(mapping[positions[0]].1).append_all(self, &tasks) {
                forecasts[positions[index]] = forecast;
            }
        }
        forecasts
    }

    /// The assignments that `strategy` would make of these offered `tasks`, in order. It works on copies of
    /// the resources' [plans](Self::plan), so nothing is assigned or recorded, nobody is woken, and `backlog` is
    /// not foreseen.
    ///
    /// A strategy with state will believe that they were made, so build one afresh for each call.
    pub fn propose(
        &mut self,
        strategy: &mut dyn AllocationStrategy,
        tasks: &[TaskId],
    ) -> Vec<(TaskId, ResourceId)> {
        let view = self.view();
        let (plans, assigned, mapping, loads) = Default::default();
        let real = self.host.rules();
        // Plans are independent of each other, whatever the dispatcher's own forecasts are.
        let rules =
            Rules { plans_ahead: false, features: real.features.with(Feature::IndependentForecasts), ..real };
        let mut trial =
            Trial { real: &*self.host, rules, view, tasks, offered: 0, plans, assigned, mapping, loads };
        let earlier_requests = view.requests.take();
        let earlier_series = view.recorder.as_ref().map(RefCell::take);
        let was_on_trial = std::mem::replace(&mut self.context.state.is_on_trial, true);
        strategy.allocate(&mut self.context.state.round(view, &mut trial));
        self.context.state.is_on_trial = was_on_trial;
        view.recorder.iter().zip(earlier_series).for_each(|(recorder, series)| _ = recorder.replace(series));
        let mut requests = view.requests.replace(earlier_requests);
        requests.retain(|(_, request)| matches!(request, Request::Fail(_) | Request::FollowStarts));
        view.requests.borrow_mut().append(&mut requests);
        let Trial { mapping, loads, .. } = trial;
        loads.into_iter().rev().for_each(|(resource, load)| view.loads[resource.index()].set(load));
        if let Some(mut occupancy) = view.occupancy.get().map(RefCell::borrow_mut) {
            mapping.iter().for_each(|&(task, resource)| _ = occupancy.unassign(task, resource, view.now()));
        }
        mapping
    }
}

struct Trial<'a> {
    real: &'a dyn RoundHost,
    rules: Rules,
    view: &'a View<'a>,
    tasks: &'a [TaskId],
    offered: usize,
    plans: RefCell<FxHashMap<ResourceId, Plans>>,
    assigned: FxHashSet<TaskId>,
    mapping: Vec<(TaskId, ResourceId)>,
    /// The load before each assignment, to be put back.
    loads: Vec<(ResourceId, Load)>,
}

/// A task overtakes those whose transfers end later, so it is forecast on a plan without them.
struct Plans {
    all: Plan,
    without_transfers: Plan,
    /// In order of arrival, each with the time that it takes.
    transfers: Vec<(TaskId, f64)>,
}

impl Plans {
    /// How many of the `transfers` end no later than one more of `transfer_s`.
    fn position(&self, transfer_s: f64, is_ideal: bool) -> usize {
        match transfer_s > 0.0 && !is_ideal {
            true => self.transfers.len(),
            false => self.transfers.partition_point(|&(_, other_s)| other_s <= transfer_s),
        }
    }

    /// The plan with only the first `count` of the `transfers`.
    fn with_transfers(&self, count: usize, view: &View) -> Cow<'_, Plan> {
        let mut plan = Cow::Borrowed(&self.without_transfers);
        self.transfers[..count].iter().for_each(|&(task, _)| _ = plan.to_mut().append(view, task));
        plan
    }
}

impl Trial<'_> {
    #[inline]
    fn with_plans<T>(&self, resource: ResourceId, work: impl FnOnce(&mut Plans) -> T) -> T {
        work(self.plans.borrow_mut().entry(resource).or_insert_with(|| {
            let all = self.real.plan(resource);
            Plans { without_transfers: all.clone(), all, transfers: Vec::new() }
        }))
    }
}

impl RoundHost for Trial<'_> {
    fn next_task(&mut self) -> Option<TaskId> {
        let rest = &self.tasks[self.offered..];
        self.offered += 1 + rest.iter().position(|&task| !self.candidates(task).is_empty())?;
        Some(self.tasks[self.offered - 1])
    }

    fn waiting(&self) -> usize {
        self.tasks.len() - self.mapping.len()
    }

    fn rules(&self) -> Rules {
        self.rules
    }

    fn candidates(&self, task: TaskId) -> Candidates {
        if self.assigned.contains(&task) { Candidates::default() } else { self.real.candidates(task) }
    }

    fn assign(&mut self, task: TaskId, resource: ResourceId) {
        let view = self.view;
        assert!(self.candidates(task).has(resource), "a proposal gave a task to none of its candidates");
        self.with_plans(resource, |plans| {
            let transfer_s = view.transfer_time(task, resource);
            let position = plans.position(transfer_s, view.resource(resource).link().is_ideal);
            let is_last = position == plans.transfers.len();
            if transfer_s > 0.0 {
                plans.transfers.insert(position, (task, transfer_s));
            } else {
                plans.without_transfers.append(view, task);
            }
            if is_last {
                plans.all.append(view, task);
            } else {
                plans.all = plans.with_transfers(plans.transfers.len(), view).into_owned();
            }
        });
        self.loads.push((resource, view.load(resource)));
        view.add_load(task, resource);
        view.occupancy.get().inspect(|occupancy| occupancy.borrow_mut().assign(task, resource, None));
        self.assigned.insert(task);
        self.mapping.push((task, resource));
    }

    fn expected_output(&self, task: TaskId) -> Option<(ResourceId, f64)> {
        self.real.expected_output(task)
    }

    fn forecast(&self, task: TaskId, resource: ResourceId) -> Forecast {
        let (view, transfer_s) = (self.view, self.view.transfer_time(task, resource));
        self.with_plans(resource, |plans| {
            match plans.position(transfer_s, view.resource(resource).link().is_ideal) {
                ahead if ahead == plans.transfers.len() => plans.all.forecast(view, task),
                ahead => plans.with_transfers(ahead, view).forecast(view, task),
            }
        })
    }

    fn plan(&self, resource: ResourceId) -> Plan {
        self.with_plans(resource, |plans| plans.all.clone())
    }
}
