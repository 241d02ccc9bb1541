//! Small experiments, run and audited.

use formic::Experiment;
use formic::core::model::{
    Dependency, Instance, NetworkType, Platform, ResourceSpec, RunTimeMatrix, TaskSpec, Workload,
    WorkloadBuilder,
};
use formic::core::{Plugin, Seed, Stream};
use formic::engine::{Metric, Options, Pipeline, Run, RunError, Scheduler, audit, simulate};
use formic::prelude::*;

use crate::plain_nodes::{PLACEMENTS, add_nodes};

/// An instance and a pipeline: `fifo`, `central`, `round-robin` and `space-shared` unless changed.
#[derive(Clone)]
pub struct Case {
    pub instance: Instance,
    pub pipeline: Pipeline,
}

/// A task that takes this long on a resource of the default speed.
pub fn task(submit_s: f64, seconds: f64) -> TaskSpec<'static> {
    TaskSpec { submit_s, work_mi: seconds * 1000.0, ..TaskSpec::default() }
}

pub fn wide(submit_s: f64, seconds: f64, cores: u32) -> TaskSpec<'static> {
    TaskSpec { cores, ..task(submit_s, seconds) }
}

pub fn input(input_mb: f64, task: TaskSpec<'static>) -> TaskSpec<'static> {
    TaskSpec { input_mb, ..task }
}

pub fn cores(cores: u32) -> ResourceSpec {
    ResourceSpec { cores, ..ResourceSpec::default() }
}

fn workload(tasks: &[TaskSpec]) -> Workload {
    let mut builder = WorkloadBuilder::default();
    tasks.iter().for_each(|task| builder.push(task).unwrap());
    builder.finish().unwrap()
}

/// Edges among some tasks, by their positions, with the first position of each workflow. Some parents come after
/// their children. Sizes are whole.
pub fn random_workflows(tasks: usize, rng: &mut Rng) -> (Vec<(u32, u32, f64)>, Vec<usize>) {
    let [has_data, is_shuffled] = [0.8, 0.3].map(|probability| rng.chance(probability));
    let (mut edges, mut first_rows, mut rows) = (Vec::new(), vec![0], Vec::new());
    for row in 0..tasks {
        first_rows.extend((row > 0 && rng.chance(0.1)).then_some(row));
        let first = first_rows[first_rows.len() - 1];
        rows.insert(if is_shuffled { first + rng.below(row - first + 1) } else { row }, row as u32);
    }
    for position in 0..tasks {
        let first = *first_rows.iter().rfind(|&&first| first <= position).unwrap();
        for _ in 0..rng.pick(&[0, 0, 1, 1, 2, 3]).unwrap().min(position - first) {
            let (from, to) = (rows[first + rng.below(position - first)], rows[position]);
            let data_mb = if has_data { rng.below(5) as f64 } else { 0.0 };
            let is_new = edges.iter().all(|&(parent, child, _)| (parent, child) != (from, to));
            edges.extend(is_new.then_some((from, to, data_mb)));
        }
    }
    (edges, first_rows)
}

impl Case {
    pub fn new(resources: &[ResourceSpec], tasks: &[TaskSpec]) -> Self {
        let pipeline = Pipeline {
            queue: Plugin::named("fifo").unwrap(),
            discovery: Plugin::named("central").unwrap(),
            allocation: Plugin::named("round-robin").unwrap(),
            dispatcher: Plugin::named("space-shared").unwrap(),
            scheduler: Scheduler::default(),
        };
        Self {
            instance: Instance::new(Platform::new(resources.to_vec()).unwrap(), workload(tasks)).unwrap(),
            pipeline,
        }
    }

    /// One batch on one-core machines, with a row of `seconds` for each task.
    pub fn matrix(machines: usize, seconds: Vec<f64>) -> Self {
        let mut builder = WorkloadBuilder::default();
        seconds.chunks(machines).for_each(|row| builder.push(&task(0.0, row[0] / 1000.0)).unwrap());
        let workload = builder.finish_with_matrix(RunTimeMatrix { machines, seconds }).unwrap();
        let instance = Instance::new(Platform::new(vec![cores(1); machines]).unwrap(), workload).unwrap();
        Self { instance, ..Self::new(&[cores(1)], &[]) }
    }

    /// Round numbers make ties common; each seed switches other features on.
    pub fn generated(seed: u64) -> Self {
        let rng = &mut Seed::from(seed).rng(Stream::Workload);
        let [faults, classes, widths, disks, wrong, links, ties, batch]: [bool; 8] =
            std::array::from_fn(|_| rng.chance(0.5));
        let (input_share, gap_s) =
            (rng.pick(&[0.0, 0.5, 1.0]).unwrap(), if batch { 0.0 } else { 3.0 * rng.unit() });
        let number =
            |rng: &mut Rng, high: f64| if ties { (rng.unit() * high).round() } else { rng.unit() * high };
        let resources: Vec<_> = (0..1 + rng.below(12))
            .map(|_| ResourceSpec {
                mips: 500.0 + 500.0 * number(rng, 3.0),
                bandwidth_mbps: links.then(|| 8.0 + 8.0 * number(rng, 3.0)),
                latency_s: if links { number(rng, 1.0) } else { 0.0 },
                disk_mb: disks.then(|| 5.0 + number(rng, 10.0)),
                class: if classes && rng.chance(0.5) { "gpu" } else { "compute" }.to_owned(),
                actual_speed: if wrong { rng.pick(&[0.5, 1.0, 2.0]).unwrap() } else { 1.0 },
                task_failure_probability: if faults { 0.2 * rng.unit() } else { 0.0 },
                mtbf_s: faults.then_some(60.0),
                mttr_s: faults.then_some(10.0),
                ..cores(1 + rng.below(4) as u32)
            })
            .collect();
        let mut now_s = 0.0;
        let tasks: Vec<_> = (0..rng.below(80))
            .map(|_| {
                now_s += number(rng, gap_s);
                TaskSpec {
                    estimate_mi: wrong.then(|| 1000.0 * number(rng, 10.0)),
                    cores: if widths { 1 + rng.below(3) as u32 } else { 1 },
                    input_mb: if rng.chance(input_share) { 1.0 + number(rng, 5.0) } else { 0.0 },
                    disk_mb: if disks { number(rng, 6.0) } else { 0.0 },
                    class: (classes && rng.chance(0.5)).then_some("gpu"),
                    ..task(now_s, number(rng, 10.0))
                }
            })
            .collect();
        Self::new(&resources, &tasks).scheduler(|scheduler| {
            scheduler.interval_s = NonNegative::new(rng.pick(&[0.0, 0.0, 5.0]).unwrap());
            scheduler.backlog = rng.chance(0.3).then(|| Count::new(1 + rng.below(3)));
            scheduler.batch = rng.chance(0.2).then(|| Count::new(1 + rng.below(8)));
        })
    }

    /// A [generated](Self::generated) case with nodes, under any placement.
    pub fn on_nodes(seed: u64) -> Self {
        let rng = &mut Seed::from(seed).rng(Stream::Platform);
        let case = Self::generated(seed).edited(|resources, tasks| {
            resources.truncate(1 + rng.below(4));
            add_nodes(resources, tasks, true, rng);
        });
        case.placing(rng.pick(&PLACEMENTS).unwrap())
    }

    /// Makes its tasks one workflow with these edges: the parent's position, the child's, and the data.
    pub fn joined(self, edges: &[(u32, u32, f64)]) -> Self {
        self.workflows(edges, &[0])
    }

    /// Likewise for several workflows, which begin at these positions.
    pub fn workflows(self, edges: &[(u32, u32, f64)], first_rows: &[usize]) -> Self {
        let edges = edges.iter().map(|&(from, to, data_mb)| Dependency { from, to, data_mb }).collect();
        let workload = self.instance.workload().clone().with_dependencies(edges, first_rows).unwrap();
        Self { instance: Instance::new(self.instance.platform().clone(), workload).unwrap(), ..self }
    }

    pub fn on_ideal_network(self) -> Self {
        self.on_platform(|platform| platform.with_network(Some(NetworkType::Ideal)))
    }

    pub fn on_max_min_network(self) -> Self {
        self.on_platform(|platform| platform.with_network(Some(NetworkType::MaxMin)))
    }

    pub fn on_platform(self, change: impl FnOnce(Platform) -> Platform) -> Self {
        let platform = change(self.instance.platform().clone());
        Self { instance: Instance::new(platform, self.instance.workload().clone()).unwrap(), ..self }
    }

    /// Makes [random workflows](random_workflows) of its tasks, half the time on the ideal network. Some links lose
    /// their limits, so that only a sender can hold them up.
    pub fn with_workflows(self, seed: u64) -> Self {
        let rng = &mut Seed::from(seed).rng(Stream::TaskFailures);
        let case = self.edited(|resources, _| {
            for spec in resources.iter_mut().filter(|_| rng.chance(0.15)) {
                (spec.bandwidth_mbps, spec.latency_s) = (None, 0.0);
            }
        });
        let (edges, first_rows) = random_workflows(case.instance.tasks().len(), rng);
        let case = case.workflows(&edges, &first_rows);
        if rng.chance(0.5) { case.on_ideal_network() } else { case }
    }

    /// The same pipeline on changed resources and tasks, without dependencies or a network.
    pub fn edited(self, edit: impl FnOnce(&mut Vec<ResourceSpec>, &mut Vec<TaskSpec>)) -> Self {
        let (mut resources, mut tasks) = (self.instance.platform().resources().to_vec(), self.tasks());
        edit(&mut resources, &mut tasks);
        Self { pipeline: self.pipeline.clone(), ..Self::new(&resources, &tasks) }
    }

    pub fn tasks(&self) -> Vec<TaskSpec<'_>> {
        self.instance.tasks().map(|task| self.instance.workload().spec(task)).collect()
    }

    /// Swaps in `space-shared` with this placement.
    pub fn placing(mut self, rule: &str) -> Self {
        let dispatcher = serde_json::json!({"type": "space-shared", "placement": rule});
        self.pipeline.dispatcher = Plugin::from_value(&dispatcher).unwrap();
        self
    }

    /// Swaps in a shipped allocation, where `sjbf` is `easy-backfill` with `order: shortest`.
    pub fn with_policy(mut self, name: &str) -> Self {
        let sjbf = serde_json::json!({"type": "easy-backfill", "order": "shortest"});
        self.pipeline.allocation =
            Plugin::from_value(&if name == "sjbf" { sjbf } else { name.into() }).unwrap();
        self
    }

    /// One replication of a pipeline in the first scenario of an experiment.
    pub fn of(experiment: &Experiment, pipeline: &str, replication: u64) -> Self {
        let scenario = &experiment.scenarios()[0];
        Self { instance: scenario.instance(replication), pipeline: scenario.pipelines()[pipeline].clone() }
    }

    /// Swaps in the shipped component of this name, whichever its kind.
    pub fn with(mut self, name: &str) -> Self {
        let pipeline = &mut self.pipeline;
        (Plugin::named(name).map(|plugin| pipeline.queue = plugin))
            .or_else(|_| Plugin::named(name).map(|plugin| pipeline.discovery = plugin))
            .or_else(|_| Plugin::named(name).map(|plugin| pipeline.allocation = plugin))
            .or_else(|_| Plugin::named(name).map(|plugin| pipeline.dispatcher = plugin))
            .unwrap();
        self
    }

    /// Swaps in `workflow-search` with this effort.
    pub fn searching(mut self, effort: f64) -> Self {
        let search = serde_json::json!({"type": "workflow-search", "effort": effort});
        self.pipeline.allocation = Plugin::from_value(&search).unwrap();
        self
    }

    /// Swaps in a discovery with parameters.
    pub fn discovering(mut self, discovery: serde_json::Value) -> Self {
        self.pipeline.discovery = Plugin::from_value(&discovery).unwrap();
        self
    }

    /// Swaps in a function as the allocation strategy `own`.
    pub fn allocating(self, allocate: impl Fn(&mut Round) + Clone + Send + Sync + 'static) -> Self {
        self.deciding(allocate, false)
    }

    /// Likewise, as a planner.
    pub fn planning(self, allocate: impl Fn(&mut Round) + Clone + Send + Sync + 'static) -> Self {
        self.deciding(allocate, true)
    }

    fn deciding(
        mut self,
        allocate: impl Fn(&mut Round) + Clone + Send + Sync + 'static,
        plans_ahead: bool,
    ) -> Self {
        struct Own<F>(F, bool);
        impl<F: Fn(&mut Round)> AllocationStrategy for Own<F> {
            fn allocate(&mut self, round: &mut Round) {
                self.0(round);
            }

            fn plans_ahead(&self) -> bool {
                self.1
            }
        }
        self.pipeline.allocation = Plugin::<dyn AllocationStrategy>::new("own", move |_| {
            Box::new(Own(allocate.clone(), plans_ahead))
        });
        self
    }

    /// Swaps in a discovery that finds every match in so many seconds.
    pub fn looking_up_in(mut self, delay_s: fn(TaskId) -> f64) -> Self {
        struct Slow(fn(TaskId) -> f64);
        impl ResourceDiscovery for Slow {
            fn lookup(&mut self, task: TaskId, _: &mut Context) -> Answer {
                Answer { delay_s: self.0(task), ..Answer::new(Found::Everything) }
            }
        }
        self.pipeline.discovery =
            Plugin::<dyn ResourceDiscovery>::new("slow", move |_| Box::new(Slow(delay_s)));
        self
    }

    /// The same dispatcher as `old`, with only the methods that every dispatcher must have.
    pub fn declaring_no_more_than_the_default(mut self) -> Self {
        struct Old(Box<dyn Dispatcher>);

        impl Dispatcher for Old {
            fn dispatch(&mut self, task: TaskId, resource: ResourceId, site: &mut Site) {
                self.0.dispatch(task, resource, site);
            }

            fn next_outcome(&mut self, until_s: f64, site: &mut Site) -> Option<Outcome> {
                self.0.next_outcome(until_s, site)
            }

            fn cancel(&mut self, resource: ResourceId, site: &mut Site) -> Vec<Outcome> {
                self.0.cancel(resource, site)
            }
        }

        let dispatcher = self.pipeline.dispatcher.clone();
        self.pipeline.dispatcher =
            Plugin::<dyn Dispatcher>::new("old", move |c| Box::new(Old(dispatcher.build(c))));
        self
    }

    /// The same queue, but it no longer says whether its order is fixed, and has no lines.
    pub fn hiding_fixed_order(mut self) -> Self {
        struct Wrapped(Box<dyn TaskQueue>);

        impl TaskQueue for Wrapped {
            fn push(&mut self, task: TaskId, context: &mut Context) {
                self.0.push(task, context);
            }

            fn pop(&mut self, context: &mut Context) -> Option<TaskId> {
                self.0.pop(context)
            }

            fn put_back(&mut self, task: TaskId, context: &mut Context) {
                self.0.put_back(task, context);
            }

            fn on_event(&mut self, event: &Event, context: &mut Context) {
                self.0.on_event(event, context);
            }
        }

        let queue = self.pipeline.queue.clone();
        self.pipeline.queue =
            Plugin::<dyn TaskQueue>::new("wrapped", move |c| Box::new(Wrapped(queue.build(c))));
        self
    }

    pub fn scheduler(mut self, change: impl FnOnce(&mut Scheduler)) -> Self {
        change(&mut self.pipeline.scheduler);
        self
    }

    pub fn try_run(&self, seed: Seed, options: Options) -> Result<Run, RunError> {
        simulate(
            &self.instance,
            &self.pipeline,
            seed,
            Options { keep_history: true, keep_placements: true, ..options },
        )
    }

    #[track_caller]
    pub fn run_with(&self, seed: Seed, options: Options) -> Run {
        let run = self.try_run(seed, options).unwrap();
        audit(&self.instance, &run).unwrap();
        run
    }

    #[track_caller]
    pub fn run(&self) -> Run {
        self.run_with(1.into(), Options::default())
    }

    #[track_caller]
    pub fn error(&self) -> String {
        self.try_run(1.into(), Options::default()).unwrap_err().to_string()
    }
}

pub fn starts(run: &Run) -> Vec<f64> {
    run.tasks.iter().map(|record| record.start_s().unwrap()).collect()
}

pub fn finishes(run: &Run) -> Vec<f64> {
    run.tasks.iter().map(|record| record.finish_s().unwrap()).collect()
}

pub fn figures<const N: usize>(run: &Run, metrics: [Metric; N]) -> [f64; N] {
    metrics.map(|metric| run.metrics.get(metric).unwrap())
}

#[track_caller]
pub fn assert_close(actual: impl AsRef<[f64]>, expected: impl AsRef<[f64]>) {
    let (actual, expected) = (actual.as_ref(), expected.as_ref());
    let agree = actual.len() == expected.len()
        && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-9 * b.abs());
    assert!(agree, "{actual:?} is not {expected:?}");
}

pub fn example(name: &str) -> Experiment {
    Experiment::load(format!("{}/../examples/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
