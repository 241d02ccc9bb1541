//! Damaged files and specs are read or refused, and never panic.

use formic_core::model::ResourceId;
use formic_core::{Rng, Seed, Stream};
use formic_inputs::Inputs;
use serde_json::{Value, json};

use crate::support::*;
use crate::{
    clusters, dependencies, log_needs, logs, matrices, sacct, simgrid, simgrid_routes, tables, workflow_files,
};

const CASES: usize = 800;

/// Text that parsers treat specially, between spaces.
const SPLINTERS: &str =
    "\" , ; | \t \n \r . - : # < > & [ { } 0 -1 1e308 1e-320 NaN 99999999999999999999 \u{e9} \u{feff} \0 K";

fn damaged(sample: &[u8], rng: &mut Rng) -> Vec<u8> {
    let splinters: Vec<&str> = SPLINTERS.split(' ').chain([" "]).collect();
    let mut bytes = sample.to_vec();
    for _ in 0..1 + rng.below(3) {
        let start = rng.below(bytes.len() + 1);
        let span = start..(start + rng.below(6)).min(bytes.len());
        let (span, patch) = match rng.below(8) {
            0 => (start..bytes.len(), Vec::new()),
            1 => (span, Vec::new()),
            2 => (span, vec![rng.below(256) as u8]),
            3 => (start..start, bytes[rng.below(start + 1)..start].to_vec()),
            _ => (span, rng.pick(&splinters).unwrap().into()),
        };
        bytes.splice(span, patch);
    }
    bytes
}

/// Checks that what loads can be drawn and what does not is explained. Returns whether it loaded.
fn is_sound(result: Loaded) -> bool {
    match &result {
        Ok(inputs) => assert_eq!(first(inputs).tasks().len(), inputs.task_count()),
        Err(error) => {
            assert!(!error.cause.is_empty() && !error.key.is_empty(), "{error:?}");
            assert!(!error.to_string().contains(char::is_control), "{error:?}");
        }
    }
    result.is_ok()
}

fn survives(sample: impl AsRef<[u8]>, read: impl Fn(&[u8]) -> Loaded) {
    let mut rng = Seed::from(1).rng(Stream::Workload);
    let loaded = (0..CASES).filter(|_| is_sound(read(&damaged(sample.as_ref(), &mut rng)))).count();
    assert!(0 < loaded && loaded < CASES, "{loaded} damaged files loaded");
}

#[test]
fn tables_survive() {
    survives(tables::TASKS, |bytes| workload("csv", bytes));
    survives(clusters::TASKS, |bytes| workload("csv", bytes));
    survives(clusters::RESOURCES, |bytes| platform("r.csv", bytes));
    survives(gzip(tables::TASKS), |bytes| workload("csv", bytes));
    survives("sep=;\nid;mips;join_s;leave_s\n\"a\";1.000,5;0;1,234\nb;2;;\n", |bytes| {
        platform("r.csv", bytes)
    });
}

#[test]
fn logs_survive() {
    survives(logs::SWF, |bytes| workload("swf", bytes));
    survives(logs::IN_PARTS, |bytes| workload_with("swf", bytes, json!({"first": 2})));
    survives(sacct::EXPORT, |bytes| workload("sacct", bytes));
    survives(sacct::FREE_TEXT, |bytes| workload_with("sacct", bytes, json!({"timezone": "Europe/Paris"})));
    let options = json!({"class": "partition", "priority": {"qos": {"high": 1}}});
    survives(log_needs::EXPORT, |bytes| log_needs::on_cluster("sacct", bytes, options.clone()));
    survives(log_needs::OLD_EXPORT, |bytes| log_needs::on_cluster("sacct", bytes, json!({})));
    survives(log_needs::SWF, |bytes| log_needs::on_cluster("swf", bytes, json!({"class": "partition"})));
    survives(logs::BATSIM, |bytes| workload("batsim", bytes));
}

#[test]
fn workflows_survive() {
    survives(dependencies::AFTER, |bytes| workload("csv", bytes));
    survives(dependencies::EDGES, |bytes| {
        dependencies::with_edges("csv", dependencies::TASKS, bytes, json!({}))
    });
    for sample in
        [workflow_files::JOBS, workflow_files::SPECIFICATION, workflow_files::DAX, workflow_files::DOT]
    {
        survives(sample, |bytes| workload_with("workflow", bytes, json!({"copies": 2})));
    }
}

#[test]
fn matrices_and_platforms_survive() {
    survives(matrices::MATRIX, |bytes| workload("etc", bytes));
    survives(matrices::MATRIX, |bytes| workload_with("etc", bytes, json!({"machines": 2})));
    survives(simgrid::WITH_POWER, |bytes| platform("p.xml", bytes));
    survives(simgrid::PLATFORM, |bytes| platform("p.xml", bytes));
}

#[test]
fn routes_survive() {
    survives(simgrid_routes::NESTED, |bytes| simgrid_routes::split(bytes).inspect(walk_every_route));
    // Most damage breaks the XML, so values are also swapped for others of the file.
    let parts = Vec::from_iter(simgrid_routes::NESTED.split('"'));
    let mut rng = Seed::from(1).rng(Stream::Workload);
    let mut swapped = || {
        let mut changed = parts.clone();
        for _ in 0..1 + rng.below(2) {
            let [place, source] = [(); 2].map(|()| 1 + 2 * rng.below(parts.len() / 2));
            changed[place] = parts[source];
        }
        simgrid_routes::split(changed.join("\"")).inspect(walk_every_route)
    };
    let loaded = (0..CASES).filter(|_| is_sound(swapped())).count();
    assert!(loaded > 20, "{loaded} platforms loaded");
}

fn walk_every_route(inputs: &Inputs) {
    let instance = first(inputs);
    let resources = || (0..inputs.resource_count().min(20)).map(ResourceId::new);
    for (from, to) in resources().flat_map(|from| resources().map(move |to| (from, to))) {
        assert!(instance.platform().topology().route(Some(from), to).bandwidth_mbps > 0.0);
    }
}

#[test]
fn any_distribution_that_is_accepted_can_be_drawn() {
    const NUMBERS: [f64; 12] = [-1e15, -1.0, 0.0, 1e-320, 1e-9, 0.4, 1.0, 3.0, 800.0, 1e9, 1e14, 1e15];
    let mut rng = Seed::from(2).rng(Stream::Workload);
    let mut fields = |names: &[&str]| -> Value {
        let mut spec = json!({"count": 10});
        for _ in 0..2 {
            let pair = [(); 2].map(|()| rng.pick(&NUMBERS).unwrap());
            spec[rng.pick(names).unwrap()] =
                match rng.pick(&["uniform", "cycle", "normal", "lognormal", "weibull", "", "exponential"]) {
                    Some("") | None => json!(pair[0]),
                    Some("exponential") => json!({"exponential": pair[0]}),
                    Some(kind) => json!({kind: pair}),
                };
        }
        spec
    };
    let mut loaded = 0;
    for _ in 0..3 * CASES {
        loaded += usize::from(is_sound(synthetic(fields(&[
            "interarrival_s",
            "submit_s",
            "work_mi",
            "cores",
            "priority",
        ]))));
        let entry = fields(&["mips", "cores", "task_failure_probability", "join_s", "leave_s"]);
        loaded += usize::from(is_sound(resources(entry)));
        is_sound(synthetic(fields(&["memory_mb", "gpus", "nodes", "exclusive", "resource"])));
        is_sound(resources(fields(&["nodes", "cores", "gpus"])));
        is_sound(resources(fields(&["idle_w", "busy_w", "sleep_w"])));
    }
    assert!(loaded > CASES, "{loaded} specs loaded");
}
