//! The speed targets.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::bench::{Bench, EXPERIMENT};
use crate::flows::{self, Shape};
use crate::inputs::{self, experiment, generated_resources, generated_tasks, plain};
use crate::measure::Cost;
use crate::peers;

const PAPER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/paper.yaml");

const IDEAL: &str = "network: {type: ideal}";

/// What a row is held to.
#[derive(Clone, Copy)]
pub struct Limit {
    ratio: f64,
    unit: &'static str,
    peak_mb: Option<f64>,
}

pub const fn p(ratio: f64) -> Limit {
    Limit { ratio, unit: "P", peak_mb: None }
}

pub const fn times(ratio: f64) -> Limit {
    Limit { unit: "x", ..p(ratio) }
}

impl Limit {
    const fn and_mb(self, peak_mb: f64) -> Self {
        Self { peak_mb: Some(peak_mb), ..self }
    }
}

pub fn run(bench: &mut Bench) -> Result<()> {
    println!("| Work | Measured | Memory | At most |\n| --- | --- | --- | --- |");
    reference(bench)?;
    wide_grid(bench)?;
    generated(bench)?;
    batches(bench)?;
    logs(bench)?;
    clusters(bench)?;
    workflows(bench)?;
    shared_links(bench)?;
    many_runs(bench)?;
    crate::studies::run(bench)?;
    crate::python::run(bench)?;
    other_programs(bench)
}

impl Bench {
    pub fn report(&mut self, name: &str, ratio: f64, cost: &Cost, limit: Limit) {
        let is_met = ratio <= limit.ratio && limit.peak_mb.is_none_or(|peak_mb| cost.peak_mb <= peak_mb);
        self.missed += usize::from(!is_met);
        let memory = limit.peak_mb.map_or(String::new(), |peak_mb| format!(", {peak_mb} MB"));
        let (unit, verdict) = (limit.unit, if is_met { "" } else { ": **missed**" });
        println!(
            "| {name} | {ratio:.2} {unit} | {:.0} MB | {} {unit}{memory}{verdict} |",
            cost.peak_mb,
            (limit.ratio * 1e3).round() / 1e3
        );
    }

    pub fn report_size(&mut self, name: &str, size: f64, unit: &'static str, cost: &Cost, limit: f64) {
        self.report(name, size, cost, Limit { unit, ..p(limit) });
    }

    /// Times an experiment against P, if its row is wanted. True if it was.
    pub fn row(&mut self, name: &str, experiment: &str, options: &[&str], limit: Limit) -> Result<bool> {
        if self.wants(name) {
            let cost = self.run(experiment, options)?;
            self.report(name, self.in_p(&cost), &cost, limit);
        }
        Ok(self.wants(name))
    }
}

pub fn on_grid(folder: &str, pipeline: &str) -> String {
    experiment(
        &format!("{{file: {folder}/resources.csv}}"),
        &format!("{{type: csv, path: {folder}/tasks.csv}}"),
        pipeline,
        "",
    )
}

fn reference(bench: &mut Bench) -> Result<()> {
    let with = |allocation| on_grid("reference", &plain(allocation));
    if bench.row("Reference workload", &with("round-robin"), &[], p(0.6).and_mb(150.0))? {
        bench.figures()?.check(&bench.peer, 1e-9)?;
    }
    let name = "Reference workload, through the library";
    if bench.wants(name) {
        let cost = bench.library(&with("round-robin"))?;
        bench.report(name, bench.in_p(&cost), &cost, p(0.6).and_mb(150.0));
    }
    bench.row("Reference workload, `--tasks`", &with("round-robin"), &["--tasks"], p(2.5))?;
    bench.row("Reference workload, default pipeline", &on_grid("reference", ""), &[], p(1.0))?;
    for (allocation, limit) in [("mct", p(1.3)), ("adaptive-ant-colony", p(4.0))] {
        bench.row(&format!("Reference workload, `{allocation}`"), &with(allocation), &[], limit)?;
    }
    Ok(())
}

fn wide_grid(bench: &mut Bench) -> Result<()> {
    let (same, default) =
        ("10,000 resources, against the peer there", "10,000 resources, default pipeline, against the same");
    let mct = "10,000 resources, `mct`, against the same";
    if [same, default, mct].iter().any(|name| bench.wants(name)) {
        inputs::grid(&bench.path("wide"), 10_000, 1_000_000)?;
        let peer = peers::simcore(&bench.path("wide"), bench.repeats)?;
        let cost = bench.run(&on_grid("wide", &plain("round-robin")), &[])?;
        bench.figures()?.check(&peer, 1e-9)?;
        bench.report(same, cost.cpu_s / peer.cpu_s, &cost, times(1.0));
        let cost = bench.run(&on_grid("wide", ""), &[])?;
        bench.report(default, cost.cpu_s / peer.cpu_s, &cost, times(3.0));
        let cost = bench.run(&on_grid("wide", &plain("mct")), &[])?;
        bench.report(mct, cost.cpu_s / peer.cpu_s, &cost, times(5.0));
    }
    Ok(())
}

fn generated(bench: &mut Bench) -> Result<()> {
    let name = "10,000,000 generated tasks, against 1,000,000";
    if bench.wants(name) {
        let of = |count| {
            experiment(
                &generated_resources(100, ""),
                &generated_tasks(count, 0.107, ""),
                &plain("round-robin"),
                "",
            )
        };
        let (small, large) = (bench.run(&of(1_000_000), &[])?, bench.run(&of(10_000_000), &[])?);
        bench.report(name, large.cpu_s / small.cpu_s, &large, times(12.0).and_mb(1200.0));
    }
    let pipeline = plain("round-robin") + ", dispatcher: time-shared";
    let shared = experiment(
        "{cores: 4}",
        "{type: synthetic, count: 100000, work_mi: {uniform: [2000, 10000]}}",
        &pipeline,
        "",
    );
    bench.row("`time-shared`, 100,000 tasks at once on one resource", &shared, &[], p(1.0))?;
    let classes = "class: {uniform: 10000}";
    let lookups = experiment(
        &generated_resources(100_000, classes),
        &generated_tasks(1_000_000, 0.001, classes),
        "",
        "",
    );
    bench.row(
        "1,000,000 lookups, 100,000 resources in 10,000 classes",
        &lookups,
        &[],
        p(4.0).and_mb(500.0),
    )?;
    Ok(())
}

fn batches(bench: &mut Bench) -> Result<()> {
    for (rule, tasks, machines, limit) in [("min-min", 8192, 256, p(2.0)), ("genetic", 512, 16, p(1.0))] {
        let name = format!("`{rule}`, {tasks} x {machines} matrix");
        if bench.wants(&name) {
            inputs::matrix(&bench.path("matrix.txt"), tasks, machines)?;
            bench.row(
                &name,
                &experiment("", "{type: etc, path: matrix.txt}", &plain(rule), ""),
                &[],
                limit,
            )?;
        }
    }
    for rule in ["min-min", "max-min", "sufferage"] {
        let round =
            experiment(&generated_resources(100, ""), &generated_tasks(10_000, 0.0, ""), &plain(rule), "");
        bench.row(&format!("`{rule}`, 10,000 tasks x 100 resources in one round"), &round, &[], p(8.0))?;
    }
    Ok(())
}

/// The name and the path of the KTH log, or of one that stands in for it.
pub fn kth_log(bench: &Bench) -> Result<(&'static str, PathBuf)> {
    Ok(match std::env::var_os("FORMIC_DATA") {
        Some(folder) => ("the KTH log", Path::new(&folder).join("swf/KTH-SP2.swf").canonicalize()?),
        None => {
            inputs::log(&bench.path("log.swf"), 30_000)?;
            ("a generated log of 30,000 jobs", bench.path("log.swf"))
        }
    })
}

fn logs(bench: &mut Bench) -> Result<()> {
    let (name, path) = kth_log(bench)?;
    for (rule, limit) in
        [("easy-backfill", 0.5), ("fcfs", 0.5), ("conservative-backfill", 1.0), ("adaptive-backfill", 5.0)]
    {
        let replay = experiment("", &format!("{{type: swf, path: {path:?}}}"), &plain(rule), "");
        bench.row(&format!("`{rule}`, {name}"), &replay, &[], p(limit))?;
    }
    Ok(())
}

fn clusters(bench: &mut Bench) -> Result<()> {
    for (name, stem) in [("Philly", "philly"), ("Buffalo", "buffalo")] {
        let Some(data) = std::env::var_os("FORMIC_DATA") else {
            eprintln!("Skipped the {name} log: set FORMIC_DATA.");
            continue;
        };
        let file = |ending| Path::new(&data).join(format!("clusters/{stem}.{ending}")).canonicalize();
        let resources = format!("{{file: {:?}}}", file("resources.csv")?);
        let workload = format!("{{type: csv, path: {:?}}}", file("tasks.csv.gz")?);
        let replay = experiment(&resources, &workload, &plain("easy-backfill"), "");
        bench.row(&format!("`easy-backfill`, the {name} log"), &replay, &[], p(2.0))?;
    }
    let jobs = "interarrival_s: {exponential: 0.8}, work_mi: {exponential: 3600000}, \
        cores: {choice: [1, 1, 4, 8, 16, 32, 32, 64, 128, 256]}";
    for (what, memory) in [("", ""), (", with memory", "memory_mb: {choice: [2000, 8000, 32000, 100000]}")] {
        let jobs = format!("{{type: synthetic, count: 1000000, {jobs}, {memory}}}");
        let large = experiment("{nodes: 10000, cores: 32, memory_mb: 128000}", &jobs, &plain("fcfs"), "");
        bench.row(&format!("`fcfs`, 1,000,000 jobs on 10,000 nodes{what}"), &large, &[], p(8.0))?;
    }
    long_queues(bench)
}

/// Overloads in which most of the queue cannot use the cores that come free.
fn long_queues(bench: &mut Bench) -> Result<()> {
    let cases = [
        ("two classes", "count: 10, class: {cycle: 2}", "class: {zipf: [2, 2]}", 1.0 / 4.8, "grdarr"),
        ("25 regions", "count: 100", "", 1.0 / 120.0, "{type: grdarr, region_size: 4}"),
    ];
    for (what, resources, tasks, gap_s, discovery) in cases {
        let name = format!("`easy-backfill`, 50,000 tasks that overload {what}");
        let of = |count: usize| {
            let resources = format!("{{cores: 4, mips: {{uniform: [500, 1500]}}, {resources}}}");
            let sizes =
                format!("work_mi: {{uniform: [2000, 18000]}}, interarrival_s: {{exponential: {gap_s}}}");
            let tasks = format!("{{type: synthetic, count: {count}, {sizes}, {tasks}}}");
            experiment(&resources, &tasks, &format!("allocation: easy-backfill, discovery: {discovery}"), "")
        };
        if bench.wants(&name) {
            let (small, large) = (bench.run(&of(5000), &[])?, bench.run(&of(50_000), &[])?);
            bench.report(&name, bench.in_p(&large), &large, p(3.0));
            bench.report(&format!("{name}, against 5,000"), large.cpu_s / small.cpu_s, &large, times(15.0));
        }
    }
    Ok(())
}

fn workflows(bench: &mut Bench) -> Result<()> {
    let graph = "{type: layered, count: 1000000, work_mi: {uniform: [2000, 10000]}, ccr: 0.5}";
    let resources =
        "{count: 100, cores: {choice: [2, 4, 8]}, mips: {uniform: [400, 1000]}, bandwidth_mbps: 1000}";
    for (what, network) in [("", ""), (", `ideal` network", IDEAL)] {
        let name = format!("`mct`, a graph of 1,000,000 tasks and 3,000,000 edges{what}");
        bench.row(
            &name,
            &experiment(resources, graph, &plain("mct"), network),
            &[],
            p(10.0).and_mb(500.0),
        )?;
    }
    let machines =
        |count| format!("{{count: {count}, mips: {{uniform: [1000, 4000]}}, bandwidth_mbps: 1000}}");
    let graph = "{type: layered, count: 300, work_mi: {uniform: [2000, 40000]}, ccr: 1}";
    let shared = (", `max-min` network", "network: {type: max-min}");
    for (what, network) in [("", ""), (", `ideal` network", IDEAL), shared] {
        let name = format!("`workflow-search`, 300 tasks on 16 machines{what}");
        bench.row(
            &name,
            &experiment(&machines(16), graph, &plain("workflow-search"), network),
            &[],
            p(4.0),
        )?;
    }
    let Some(data) = std::env::var_os("FORMIC_DATA") else {
        eprintln!("Skipped the Montage workflow: set FORMIC_DATA.");
        return Ok(());
    };
    let path = Path::new(&data).join("workflows/wfformat-1.5/montage-chameleon-dss-125d-001.json.gz");
    let copies = format!("{{type: workflow, path: {:?}, copies: 47}}", path.canonicalize()?);
    let montage = experiment(&machines(128), &copies, &plain("heft"), IDEAL);
    bench.row("`heft`, 47 Montage workflows of 1,066 tasks on 128 machines", &montage, &[], p(1.5))?;
    Ok(())
}

fn shared_links(bench: &mut Bench) -> Result<()> {
    const FLOWS: usize = 100_000;
    for shape in [Shape::Star, Shape::Tree] {
        let name =
            |count, other| format!("`max-min` network, {count} flows on a {}, against {other}", shape.name());
        let (versus, growth) = (name("100,000", "SimGrid"), name("1,000,000", "100,000"));
        if !bench.wants(&versus) && !bench.wants(&growth) {
            continue;
        }
        let folder = bench.path("flows");
        let small = flows::generate(&folder, shape, FLOWS)?;
        let cost = bench.run(&small, &[])?;
        if bench.wants(&versus) {
            if let Some(peer) = peers::simgrid_flows(&folder)? {
                bench.run(&small, &["--tasks"])?;
                flows::check(&bench.schedule()?, &peer)?;
                bench.report(&versus, cost.cpu_s / peer.cpu_s, &cost, times(0.2));
            } else {
                eprintln!("Skipped SimGrid: install Debian's libsimgrid-dev.");
            }
        }
        if bench.wants(&growth) {
            let large = bench.run(&flows::generate(&folder, shape, 10 * FLOWS)?, &[])?;
            bench.report(&growth, large.cpu_s / cost.cpu_s, &large, times(12.0));
        }
    }
    Ok(())
}

fn many_runs(bench: &mut Bench) -> Result<()> {
    let paper = std::fs::read_to_string(PAPER)?;
    bench.row("`examples/paper.yaml`, report included", &paper, &[], p(1.0))?;
    let (one, two) =
        ("10,000 runs of the paper's pipeline", "10,000 runs, wall time of two threads against one");
    if bench.wants(one) || bench.wants(two) {
        let (setting, _) = paper.split_once("pipelines:").expect("the example has pipelines");
        let runs = setting.replace("replications: 30", "replications: 10000");
        let alone = bench.run(&runs, &[])?;
        bench.report(one, bench.in_p(&alone), &alone, p(20.0));
        let paired = bench.formic(&runs, &["run", EXPERIMENT, "--threads", "2"])?;
        bench.report(two, paired.wall_s / alone.wall_s, &paired, times(1.0 / 1.8));
    }
    Ok(())
}

fn other_programs(bench: &mut Bench) -> Result<()> {
    const COMMANDS: usize = 2000;
    let name = "`exec` of 2000 commands on two slots, wall time against GNU parallel";
    if bench.wants(name) {
        let workload = format!("{{type: synthetic, count: {COMMANDS}, command: 'true'}}");
        let cost = bench.formic(&experiment("{cores: 2}", &workload, "", ""), &["exec", EXPERIMENT])?;
        match peers::gnu_parallel(&bench.path(""), COMMANDS)? {
            Some(peer) => bench.report(name, cost.wall_s / peer.wall_s, &cost, times(0.5)),
            None => eprintln!("Skipped `exec`: GNU parallel is not installed."),
        }
    }
    let name = "SimGrid on the reference workload";
    if bench.wants(name) {
        let Some(peer) = peers::simgrid(&bench.path("reference"))? else {
            eprintln!("Skipped SimGrid: install Debian's libsimgrid-dev.");
            return Ok(());
        };
        bench.run(&on_grid("reference", &plain("round-robin")), &[])?;
        bench.figures()?.check(&peer, 1e-6)?;
        println!("| {name} | {:.2} P | {:.0} MB | |", bench.in_p(&peer), peer.peak_mb);
    }
    Ok(())
}
