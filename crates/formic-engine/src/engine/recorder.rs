//! What is kept of a run: its metrics, and its history and steps if those are wanted.

use std::rc::Rc;

use formic_core::host::{Holding, TaskSample, ViewWriter};
use formic_core::model::{Column, Instance};
use formic_core::{Kind, Outcome, Placement, ResourceId, Traffic, Transfer, View};

use super::tasks::Tasks;
use crate::metrics::Tally;
use crate::monitor::Monitor;
use crate::observer::SharedObserver;
use crate::{Downtime, History, HistorySink, LowerBound, Metric, Options, Run, Step, TaskState};

/// The most metrics that the components of a run may set.
const MAX_OWN_METRICS: usize = 64;

pub(super) struct Recorder<'a> {
    pub tally: Tally,
    pub history: Option<History>,
    sink: Option<(&'a mut dyn HistorySink, TaskSample)>,
    /// The tasks that the history or the sink wants.
    pub sample: TaskSample,
    /// Where in the history each resource's present downtime stands.
    open_downtimes: Column<usize>,
    pub observer: Option<Rc<SharedObserver<'a>>>,
    lower_bound: LowerBound,
    record_series: bool,
    /// By task, if they are wanted. It grows as needed.
    placements: Option<Vec<Option<Placement>>>,
    /// Each with the component that has set it.
    own_metrics: Vec<(&'static str, Kind, f64)>,
}

impl<'a> Recorder<'a> {
    pub fn new(instance: &Instance, options: Options<'a>) -> Self {
        let Options { warmup_s, lower_bound, breakdowns, keep_history, history_sink, observer, .. } = options;
        let sample = history_sink.as_ref().map(|sink| sink.sample()).unwrap_or_default();
        Self {
            tally: Tally::new(instance, warmup_s, &breakdowns),
            history: keep_history.then(|| History { warmup_s, ..History::default() }),
            sink: history_sink.map(|sink| (sink, sample)),
            sample: if keep_history { TaskSample::ALL } else { sample },
            open_downtimes: Column::new(0),
            observer: observer.map(|observer| Rc::new(SharedObserver(observer.into()))),
            lower_bound,
            record_series: options.record_series,
            placements: options.keep_placements.then(Vec::new),
            own_metrics: Vec::new(),
        }
    }

    /// Sets a metric of the component of this kind, or says why not.
    pub fn set_metric(&mut self, kind: Kind, name: &'static str, value: f64) -> Result<(), String> {
        let is_full = self.own_metrics.len() == MAX_OWN_METRICS;
        match self.own_metrics.iter_mut().find(|(known, ..)| *known == name) {
            Some((_, owner, _)) if *owner != kind => return Err(format!("the {owner} has one of that name")),
            Some((.., known)) => *known = value,
            None if is_full => return Err(format!("a run may have {MAX_OWN_METRICS} such metrics")),
            None => {
                Metric::check_own_name(name)?;
                self.own_metrics.push((name, kind, value));
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn observe(&mut self, view: &View, step: impl FnOnce() -> Step) {
        #[cold]
        #[inline(never)]
        fn tell(observer: &SharedObserver, view: &View, step: impl FnOnce() -> Step) {
            observer.0.borrow_mut().observe(&step(), view);
        }
        if let Some(observer) = &self.observer {
            tell(observer, view, step);
        }
    }

    #[inline(always)]
    pub fn attempt(
        &mut self,
        outcome: &Outcome,
        instance: &Instance,
        monitor: &Monitor,
        transfer: impl FnOnce() -> Option<Transfer>,
    ) {
        self.tally.count_attempt(outcome, monitor.shortest_run_time(outcome.task, instance), instance);
        if self.sample.contains(outcome.task) || !outcome.succeeded {
            self.keep(outcome, transfer());
        }
    }

    #[cold]
    fn keep(&mut self, outcome: &Outcome, transfer: Option<Transfer>) {
        if let Some(history) = &mut self.history {
            history.attempts.push(*outcome);
            history.transfers.push(transfer);
        }
        // The sink hears the same whether or not a history is kept.
        if let Some((sink, sample)) = &mut self.sink
            && (sample.contains(outcome.task) || !outcome.succeeded)
        {
            sink.attempt(outcome, transfer.filter(|_| sample.contains(outcome.task)));
        }
    }

    /// Takes note of the nodes that a task leaves with this outcome.
    #[cold]
    pub fn left_nodes(&mut self, outcome: &Outcome, holding: Option<Holding>, view: &ViewWriter) {
        self.count_spells(view);
        if let Some(placements) = self.placements.as_mut().filter(|_| outcome.began) {
            placements.resize(placements.len().max(outcome.task.index() + 1), None);
            placements[outcome.task.index()] = holding.as_ref().map(|holding| holding.placement.clone());
        }
        let Some(holding) = holding else { return };
        self.tally.meter.iter_mut().for_each(|meter| meter.count_holding(&holding, outcome.start_s, view));
        if let Some(history) = &mut self.history {
            history.holdings.push(holding);
        }
    }

    pub fn count_spells(&mut self, view: &ViewWriter) {
        let spells = view.take_spells();
        self.tally
            .meter
            .iter_mut()
            .for_each(|meter| spells.iter().for_each(|spell| meter.count_spell(spell, view)));
    }

    pub fn went_up_or_down(&mut self, resource: ResourceId, view: &View) {
        self.tally
            .meter
            .iter_mut()
            .for_each(|meter| meter.set_up(resource, view.is_up(resource), view.now(), view));
        if let Some((sink, _)) = &mut self.sink {
            sink.set_up(resource, view.is_up(resource), view.now());
        }
        let Some(History { downtimes, .. }) = &mut self.history else { return };
        if view.is_up(resource) {
            downtimes[self.open_downtimes.get(resource.index())].to_s = view.now();
        } else {
            self.open_downtimes.set(resource.index(), downtimes.len());
            downtimes.push(Downtime { resource, from_s: view.now(), to_s: f64::INFINITY });
        }
    }

    pub fn into_run(mut self, instance: &Instance, monitor: &Monitor, tasks: Tasks, traffic: Traffic) -> Run {
        let tasks = tasks.into_records();
        self.tally.meter.iter_mut().for_each(|meter| meter.close(instance.grid()));
        let series = Vec::from_iter(self.record_series.then(|| self.tally.power()).flatten());
        let mut metrics = self.tally.metrics(instance, monitor, &tasks, traffic, self.lower_bound);
        self.own_metrics.into_iter().for_each(|(name, _, value)| metrics.set(Metric::Own(name), value));
        let groups = self.tally.groups(instance.grid());
        let busy_core_s = self.tally.into_busy_core_s();
        Run {
            tasks,
            metrics,
            groups,
            busy_core_s,
            series,
            placements: self.placements.unwrap_or_default(),
            history: self.history,
            stopped: false,
        }
    }
}

/// The run that consists of these `attempts`, which were made elsewhere, as real commands' are.
///
/// They come in the order in which they ended, each on a match of its task. The figures of rounds, of
/// lookups and of the causes of failure are those of a run without any.
pub fn measure(instance: &Instance, attempts: &[Outcome], options: Options) -> Run {
    let (monitor, mut recorder) = (Monitor::new(instance, false), Recorder::new(instance, options));
    let mut tasks = Tasks::new(instance.tasks().len());
    for task in instance.tasks() {
        tasks.submit_next();
        tasks.set(task, if monitor.has_match(task) { TaskState::Failed } else { TaskState::Rejected });
    }
    for attempt in attempts {
        let state = if attempt.succeeded { TaskState::Completed } else { TaskState::Failed };
        tasks.set(attempt.task, state).end_attempt(attempt);
        recorder.attempt(attempt, instance, &monitor, || None);
    }
    recorder.into_run(instance, &monitor, tasks, Traffic::default())
}
