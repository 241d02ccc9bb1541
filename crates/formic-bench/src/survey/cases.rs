//! What the survey times. A size is a number of tasks, unless a row's name says that something else grows.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use formic::core::registry::catalogue;
use itertools::Itertools;

use super::files;
use crate::bench::{EXPERIMENT, OUT};
use crate::inputs::{self, LOG_CORES, experiment, generated_resources, generated_tasks, plain};

/// Writes the input files of a size into a folder, and gives the experiment.
type Make = Box<dyn Fn(&Path, usize) -> io::Result<String>>;

/// One row of the survey.
pub struct Case {
    pub name: String,
    pub make: Make,
    /// The arguments of each call of the command, of which the last is timed. None stands for a plain `run`.
    pub calls: Vec<String>,
    pub needs_plugins: bool,
}

/// An experiment without its pipeline: the resources, the workload, and further keys.
type Parts = [String; 3];

/// A grid and a workload, with the components that are timed on them.
struct Setting {
    name: &'static str,
    /// The name of each load, and its arrival rate as a multiple of the calm one.
    loads: &'static [(&'static str, f64)],
    /// Names of components, `*` for all that are shipped, or the keys of a whole pipeline.
    components: &'static [&'static [&'static str]],
    parts: fn(size: usize, load: f64) -> Parts,
}

const CALM: &[(&str, f64)] = &[("calm", 1.0)];
const OVERLOADED: &[(&str, f64)] = &[("overloaded", 4.0)];
const BOTH: &[(&str, f64)] = &[CALM[0], OVERLOADED[0]];
const AT_ONCE: &[(&str, f64)] = &[("at once", 1.0)];

const EVERY: &[&str] = &["*"];
const PYTHON: &[&str] =
    &["python-queue", "python-discovery", "python-mct", "python-arrays", "python-dispatcher"];
const COMMON: &[&str] = &["ant-colony", "mct"];
const RULES: &[&str] =
    &["ant-colony", "mct", "adaptive-ant-colony", "min-min", "easy-backfill", "time-shared"];
const PLANNERS: &[&str] = &["heft", "cpop", "peft", "dls", "workflow-search", "python-planner"];
const BACKFILL: &[&str] = &["fcfs", "easy-backfill", "conservative-backfill", "adaptive-backfill"];
const PACKING: &[&str] = &["first-fit", "best-fit", "allocation: {type: easy-backfill, order: shortest}"];
const SHARES: &[&str] = &[
    "queue: multifactor, allocation: easy-backfill",
    "queue: fair-share, allocation: easy-backfill",
    "queue: dominant-share, allocation: first-fit",
];
const PLACEMENTS: &[&str] = &[
    "allocation: fcfs, dispatcher: {type: space-shared, placement: tightest}",
    "allocation: easy-backfill, dispatcher: {type: space-shared, placement: emptiest}",
];

const WORK: &str = "work_mi: {uniform: [2000, 10000]}";
const FAULTS: &str = "mtbf_s: 90, mttr_s: 10, task_failure_probability: 0.1";
const RANKS: &str = "priority: {uniform: [0, 9]}, deadline_s: {uniform: [10, 99]}, user: {uniform: 50}";
const GUESSES: &str = "estimate_factor: {uniform: [1, 3]}";
const GPU_NODE: &str = "cores: 16, memory_mb: 64000, gpus: 4";
const GPU_JOB: &str = "memory_mb: {uniform: [1000, 60000]}, gpus: {choice: [0, 0, 1, 2, 4]}";
const SLEEP: &str = "cores: 16, idle_w: 80, busy_w: 240, sleep_after_s: 300, wake_s: 60, node_price: 1";

#[rustfmt::skip]
const SETTINGS: &[Setting] = &[
    setting("grid", CALM, &[EVERY, PYTHON], |n, load| grid(100, "", n, load, "", "")),
    setting("wrong estimates", OVERLOADED, &[EVERY, PYTHON], |n, load| grid(100, "", n, load, "estimate_mi: 6000", "")),
    setting("`backlog: 2`", OVERLOADED, &[EVERY, PYTHON], |n, load| grid(100, "", n, load, RANKS, "scheduler: {backlog: 2}")),
    setting("faults", CALM, &[EVERY], |n, load| grid(100, FAULTS, n, load / 2.0, "", "")),
    setting("faults", OVERLOADED, &[RULES], |n, load| grid(100, FAULTS, n, load, "", "")),
    setting("zones", BOTH, &[RULES], |n, load| zoned("null", |zone| grid(100, zone, n, load, "", ""))),
    setting("zones, `ideal`", BOTH, &[RULES], |n, load| zoned("ideal", |zone| grid(100, zone, n, load, "", ""))),
    setting("zones, `max-min`", BOTH, &[RULES], |n, load| zoned("max-min", |zone| grid(100, zone, n, load, "", ""))),

    setting("one graph", AT_ONCE, &[RULES, PLANNERS], |n, _| graph(100, "", n, "")),
    setting("one graph of ten layers", AT_ONCE, &[RULES, PLANNERS], |n, _| graph(100, "", n, &format!("width: {}", n / 10))),
    setting("one graph, `ideal`", AT_ONCE, &[COMMON, &["heft"]], |n, _| zoned("ideal", |zone| graph(100, zone, n, ""))),
    setting("one graph, `max-min`", AT_ONCE, &[COMMON, &["heft"]], |n, _| zoned("max-min", |zone| graph(100, zone, n, ""))),
    setting("one graph, faults", AT_ONCE, &[COMMON, &["heft"]], |n, _| graph(100, FAULTS, n, "")),
    setting("one graph, GPU nodes", AT_ONCE, &[COMMON, PLANNERS], |n, _| {
        let [_, workload, rest] = graph(1, "", n, GPU_JOB);
        [format!("{{count: 4, nodes: 8, {GPU_NODE}}}"), workload, rest]
    }),
    setting("workflows", BOTH, &[RULES, PLANNERS], |n, load| stream("", n, load)),
    setting("workflows, `max-min`", BOTH, &[COMMON, &["heft"]], |n, load| zoned("max-min", |zone| stream(zone, n, load))),
    setting("workflows, faults", BOTH, &[COMMON, &["heft"]], |n, load| stream(FAULTS, n, load / 2.0)),

    setting("mixed widths", BOTH, &[COMMON, BACKFILL, PACKING, SHARES], |n, load| cluster(1, "cores: 512", n, 32.0 * load, RANKS)),
    setting("GPU nodes", BOTH, &[COMMON, BACKFILL, PACKING, SHARES, PLACEMENTS], |n, load| gpus(32, n, load)),
    setting("sleeping nodes", BOTH, &[COMMON, BACKFILL, PLACEMENTS, &["min-min"]], |n, load| cluster(32, SLEEP, n, load, "")),

    setting("growing resources", CALM, &[EVERY], |n, load| grid(n / 10, "", n, load, "", "")),
    setting("growing resources", OVERLOADED, &[RULES], |n, load| grid(n / 10, "", n, load, GUESSES, "")),
    setting("growing resources, faults", CALM, &[RULES, &["grdarr"]], |n, load| grid(n / 10, FAULTS, n, load, "", "")),
    setting("growing resources, `max-min`", CALM, &[COMMON], |n, load| grid(n / 10, "", n, load, "", "network: {type: max-min}")),
    setting("growing resources, one graph", AT_ONCE, &[COMMON, &["heft"]], |n, _| graph(n / 10, "", n, "")),
    setting("growing GPU nodes", BOTH, &[COMMON, BACKFILL, PLACEMENTS], |n, load| gpus(4 + n / 50, n, load)),
    setting("growing sleeping nodes", CALM, &[COMMON, BACKFILL], |n, load| cluster(4 + n / 50, SLEEP, n, load, "")),
    setting("growing users", BOTH, &[SHARES, &["adaptive-backfill"]], |n, load| {
        cluster(32, "cores: 16", n, load, &format!("user: {{uniform: {}}}", n / 10))
    }),
];

const fn setting(
    name: &'static str,
    loads: &'static [(&'static str, f64)],
    components: &'static [&'static [&'static str]],
    parts: fn(usize, f64) -> Parts,
) -> Setting {
    Setting { name, loads, components, parts }
}

/// Tasks of one core, which at a load of 1 keep the resources about half busy.
fn grid(resources: usize, fields: &str, tasks: usize, load: f64, task_fields: &str, rest: &str) -> Parts {
    let gap_s = 4.0 / (resources as f64 * load);
    [generated_resources(resources, fields), generated_tasks(tasks, gap_s, task_fields), rest.into()]
}

/// Deals the resources to ten zones, by giving `parts` the field that does so.
fn zoned(network: &str, parts: impl Fn(&str) -> Parts) -> Parts {
    let zones = (0..10).map(|zone| format!("{{id: zone-{zone}, bandwidth_mbps: 2000}}")).join(", ");
    let [resources, workload, _] = parts("zone: {cycle: 10}");
    [resources, workload, format!("network: {{type: {network}, zones: [{zones}]}}")]
}

fn graph(resources: usize, fields: &str, tasks: usize, shape: &str) -> Parts {
    let workload =
        format!("{{type: layered, count: {tasks}, {WORK}, data_mb: {{uniform: [1, 20]}}, {shape}}}");
    [generated_resources(resources, fields), workload, String::new()]
}

/// Workflows of 20 tasks on 20 resources, at the load of [`grid`].
fn stream(fields: &str, tasks: usize, load: f64) -> Parts {
    let copies =
        format!("copies: {}, interarrival_s: {{exponential: {}}}, {GUESSES}", tasks / 20, 4.0 / load);
    graph(20, fields, 20, &copies)
}

/// Jobs of 1 to 64 cores, which at a load of 1 keep about 9 cores of each node busy.
fn cluster(nodes: usize, fields: &str, jobs: usize, load: f64, job_fields: &str) -> Parts {
    let arrivals = format!("interarrival_s: {{exponential: {}}}", 3600.0 / (nodes as f64 * load));
    let sizes = "work_mi: {exponential: 1800000}, cores: {choice: [1, 2, 4, 8, 16, 32, 64]}";
    let workload =
        format!("{{type: synthetic, count: {jobs}, {arrivals}, {sizes}, {GUESSES}, {job_fields}}}");
    [format!("{{nodes: {nodes}, {fields}}}"), workload, String::new()]
}

fn gpus(nodes: usize, jobs: usize, load: f64) -> Parts {
    cluster(nodes, GPU_NODE, jobs, load, &format!("{GPU_JOB}, {RANKS}"))
}

/// Every row, in the order in which they are printed.
pub fn all() -> Result<Vec<Case>> {
    Ok(components()?.into_iter().chain(readers()).chain(verbs()).collect())
}

fn case(name: String, make: impl Fn(&Path, usize) -> io::Result<String> + 'static) -> Case {
    Case { needs_plugins: name.contains("python-"), name, make: Box::new(make), calls: Vec::new() }
}

fn components() -> Result<Vec<Case>> {
    let (shipped, mut cases) = (catalogue()?, Vec::new());
    let pipeline = |name: &str| -> Result<String> {
        let kind = match name {
            _ if name.contains(':') => return Ok(name.into()),
            "python-queue" | "python-discovery" | "python-dispatcher" => name.replace("python-", ""),
            _ if name.starts_with("python-") => "allocation".into(),
            _ => {
                shipped.iter().find(|entry| entry.name == name).context("no such component")?.kind.to_string()
            }
        };
        Ok(if kind == "allocation" { plain(name) } else { format!("{kind}: {name}, allocation: mct") })
    };
    for Setting { name, loads, components, parts } in SETTINGS {
        let names = components.iter().flat_map(|&names| match names {
            EVERY => shipped.iter().map(|entry| entry.name).collect(),
            _ => names.to_vec(),
        });
        for (component, &(state, load)) in names.cartesian_product(*loads) {
            let pipeline = pipeline(component)?;
            cases.push(case(format!("`{component}`, {name}, {state}"), move |_, size| {
                let [resources, workload, rest] = parts(size, load);
                Ok(experiment(&resources, &workload, &pipeline, &rest))
            }));
        }
    }
    Ok(cases)
}

fn readers() -> Vec<Case> {
    type Writer = fn(&Path, usize) -> io::Result<()>;
    let (log, flow): (Writer, Writer) = (inputs::log, files::workflow);
    let matrix: Writer = |path, size| inputs::matrix(path, size, 16);
    let table: Writer = |path, size| inputs::grid(path, size / 100, size);
    let resources: Writer = |path, size| inputs::grid(path, size, 0);
    let (pool, grid) =
        (&format!("{{cores: {LOG_CORES}}}")[..], "{count: 16, cores: 4, bandwidth_mbps: 1000}");
    let (few, many) =
        ("synthetic, count: 100, work_mi: 9", "layered, count: SIZE, work_mi: 9000, data_mb: 1");
    // What is read, its file and writer, the resources, the workload from its type on, and further keys.
    #[rustfmt::skip]
    let rows = [
        ("`csv`", "grid", table, "{file: grid/resources.csv}", "csv, path: grid/tasks.csv", ""),
        ("`etc`", "matrix.txt", matrix, "", "etc, path: matrix.txt", ""),
        ("`swf`", "log.swf", log, pool, "swf, path: log.swf", ""),
        ("`sacct`", "log.sacct", log, pool, "sacct, path: log.sacct", ""),
        ("`batsim`", "log.batsim", log, pool, "batsim, path: log.batsim", ""),
        ("a period of a log", "log.swf", log, pool, "swf, path: log.swf, from_s: 3600, first: SIZE", ""),
        ("windows of a log", "log.swf", log, pool, "swf, path: log.swf, window_s: 14400", ""),
        ("a resampled log", "log.swf", log, pool, "swf, path: log.swf, resample: weeks", ""),
        ("resampled windows", "log.swf", log, pool, "swf, path: log.swf, resample: weeks, window_s: 86400", ""),
        ("a log with every breakdown", "log.swf", log, pool, "swf, path: log.swf", "breakdown: [user, class, resource, cores, priority, run_time]"),
        ("`after`", "flow.after", flow, grid, "csv, path: flow.after", ""),
        ("`edges`", "flow.edges", flow, grid, "csv, path: grid/tasks.csv, edges: flow.edges", ""),
        ("WfFormat", "flow.json", flow, grid, "workflow, path: flow.json", ""),
        ("DAX", "flow.dax", flow, grid, "workflow, path: flow.dax", ""),
        ("DOT", "flow.dot", flow, grid, "workflow, path: flow.dot", ""),
        ("a table of growing resources", "grid", resources, "{file: grid/resources.csv}", few, ""),
        ("a platform of growing hosts", "hosts.xml", files::platform, "{file: hosts.xml}", few, ""),
        ("a platform of growing hosts, with routes", "hosts.xml", files::platform, "{file: hosts.xml}", many, "network: {type: ideal}"),
    ];
    let cases = rows.map(|(name, file, write, resources, workload, rest)| {
        let text = experiment(resources, &format!("{{type: {workload}}}"), &plain("round-robin"), rest);
        case(format!("reading {name}"), move |folder, size| {
            if file == "flow.edges" {
                table(&folder.join("grid"), size)?;
            }
            write(&folder.join(file), size)?;
            Ok(text.replace("SIZE", &size.to_string()))
        })
    });
    cases.into()
}

fn verbs() -> Vec<Case> {
    /// Runs of 20 tasks, with further `keys`.
    fn study(keys: String) -> Parts {
        grid(4, "", 20, 1.0, "", &keys)
    }
    fn tuning(size: usize, budget: usize) -> Parts {
        let parameters = "parameters: {pipelines.timed.allocation.alpha: {uniform: [0, 4]}}";
        grid(10, "", size, 1.0, "", &format!("tune: {{metric: mean_flow_s, budget: {budget}, {parameters}}}"))
    }
    let run = |options: &str| format!("run {EXPERIMENT} --threads 1 --out {OUT}{options}");
    let options = ["--tasks", "--batsim", "--audit", "--perfetto", "--curves", "--time-components"];
    let writers = options.map(|option| (format!("run {option}"), vec![run(&format!(" {option}"))]));
    let readers = ["check", "trace"].map(|verb| (verb.to_string(), vec![format!("{verb} {EXPERIMENT}")]));
    let of_tasks = writers.into_iter().chain(readers).collect_vec();
    let merge = format!("merge {OUT}/a {OUT}/b --out {OUT}/all");
    let of_runs = vec![
        ("run".to_string(), Vec::new()),
        ("report".into(), vec![run(""), format!("report {OUT}")]),
        ("merge".into(), vec![run("/a --shard 0/2"), run("/b --shard 1/2"), merge]),
    ];
    let tune = vec![("tune".to_string(), vec![format!("tune {EXPERIMENT} --threads 1 --out {OUT}")])];
    /// A name, the verbs with their calls, and the experiment of a size.
    type Row<'a> = (&'a str, &'a [(String, Vec<String>)], fn(usize) -> Parts);
    #[rustfmt::skip]
    let rows: [Row; 10] = [
        ("grid, calm", &of_tasks, |n| grid(100, "", n, 0.4, "", "")),
        ("GPU nodes, overloaded", &of_tasks, |n| gpus(32, n, 4.0)),
        ("workflows, `max-min`, calm", &of_tasks, |n| zoned("max-min", |zone| stream(zone, n, 0.5))),
        ("growing resources, calm", &of_tasks, |n| grid(n / 10, "", n, 1.0, "", "")),
        ("growing groups", &of_runs, |n| {
            grid(n / 10, "", n, 1.0, &format!("user: {{uniform: {}}}", n / 10), "breakdown: [user, resource]")
        }),
        ("growing replications", &of_runs, |n| study(format!("replications: {}", n / 10))),
        ("growing scenarios", &of_runs, |n| study(format!("sweep: {{seed: [{}]}}", (0..n / 20).join(", ")))),
        ("growing instances", &of_runs, |n| {
            let rules = "pipelines.timed.allocation: [mct, olb]";
            study(format!("instances: [seed]\nsweep: {{{rules}, seed: [{}]}}", (0..n / 50).join(", ")))
        }),
        ("grid, calm", &tune, |n| tuning(n / 10, 20)),
        ("growing budget", &tune, |n| tuning(20, n / 10)),
    ];
    let rows = rows.into_iter().flat_map(|(name, verbs, parts)| {
        verbs.iter().map(move |(verb, calls)| {
            let case = case(format!("`formic {verb}`, {name}"), move |_, size| {
                let [resources, workload, rest] = parts(size);
                Ok(experiment(&resources, &workload, "", &rest))
            });
            Case { calls: calls.clone(), ..case }
        })
    });
    rows.collect()
}
