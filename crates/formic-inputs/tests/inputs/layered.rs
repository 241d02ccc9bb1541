//! The generator of random workflows.

use std::path::Path;

use formic_core::model::Instance;
use formic_core::{Seed, Stream};
use serde_json::{Value, json};

use crate::support::*;

fn on(resources: Value, keys: Value) -> Loaded {
    load_in(Path::new("."), &merged(json!({"type": "layered", "work_mi": 4000}), keys), &resources)
}

fn layered(keys: Value) -> Instance {
    first(&on(json!({}), keys).unwrap())
}

fn sizes_mb(instance: &Instance) -> Vec<f64> {
    instance.workload().graph().unwrap().edges().map(|(_, edge)| edge.data_mb).collect()
}

#[test]
fn full_layers_are_joined_completely_and_a_width_of_one_is_a_chain() {
    let full = layered(json!({"count": 5, "width": 2, "density": 1, "data_mb": 3}));
    assert_eq!(edges(&full), ["0>2 3", "0>3 3", "1>2 3", "1>3 3", "2>4 3", "3>4 3"]);
    let chains = json!({"count": 2, "width": 1, "copies": 2, "interarrival_s": 9, "id": "t"});
    assert_eq!(edges(&layered(chains.clone())), ["0/t-0>0/t-1 0", "1/t-0>1/t-1 0"]);
    assert_eq!(column(&layered(chains), |task| task.submit_s), [0.0, 0.0, 9.0, 9.0]);
    assert_eq!(sizes_mb(&layered(json!({"count": 10_000}))).len(), 3 * 9900);
}

#[test]
fn parents_are_distinct_and_in_the_layer_before_in_the_same_workflow() {
    let mut rng = Seed::from(3).rng(Stream::Workload);
    for _ in 0..200 {
        let (count, width, copies, density) =
            (1 + rng.below(60), 1 + rng.below(12), 1 + rng.below(3), rng.unit());
        let keys = json!({"count": count, "width": width, "copies": copies, "density": density});
        let instance = layered(merged(keys, json!({"submit_s": {"uniform": [0, 5]}})));
        let (tasks, mean) = (instance.workload(), (density * width as f64).max(1.0));
        assert_eq!((tasks.len(), tasks.workflow_count()), (count * copies, copies));
        let layer = |task| tasks.row(task) % count / width;
        for task in tasks.tasks() {
            let parents = tasks.graph().unwrap().parents(task);
            let expected = if layer(task) == 0 { 0.0 } else { mean };
            assert!(
                (parents.len() as f64 - expected).abs() < 1.0,
                "{} parents for {expected}",
                parents.len()
            );
            for parent in parents {
                assert_eq!(
                    (tasks.workflow(parent.task), layer(parent.task) + 1),
                    (tasks.workflow(task), layer(task))
                );
            }
        }
    }
    let edges = sizes_mb(&layered(json!({"count": 10_010, "width": 10, "density": 0.225}))).len();
    assert!((22_300..22_700).contains(&edges), "{edges}");
}

#[test]
fn the_ratio_holds_on_the_resources_of_the_experiment() {
    // A task takes 4, 2 or 1 s. The pairs of resources send a megabyte in 1, 1 and 0.5 s.
    let resources = json!([{"bandwidth_mbps": 8}, {"mips": 2000, "bandwidth_mbps": 16}, {"mips": 4000}]);
    let keys = json!({"count": 50, "ccr": 2});
    let sizes = sizes_mb(&first(&on(resources, keys.clone()).unwrap()));
    let mean_mb = sizes.iter().sum::<f64>() / sizes.len() as f64;
    assert!((mean_mb - 2.0 * 7.0 / 2.5).abs() < 1e-9 && sizes[0] != sizes[1], "{mean_mb}");
    assert!(sizes_mb(&layered(keys.clone())).iter().all(|&size| size == 0.0));
    refused(on(json!({"count": 2}), keys), "no resource has a `bandwidth_mbps`");
}

#[test]
fn a_key_without_effect_gets_a_note() {
    let said = |keys| notes(&on(json!({}), merged(json!({"count": 4}), keys)).unwrap()).concat();
    assert!(said(json!({"interarrival_s": 9})).contains("`interarrival_s` has no effect"));
    assert!(said(json!({"ccr": 1, "data_mb": 0})).contains("`ccr` has no effect"));
    assert_eq!(said(json!({"interarrival_s": 9, "copies": 2, "ccr": 1, "data_mb": {"choice": [0, 1]}})), "");
    assert_eq!(said(json!({"ccr": 0, "data_mb": 0})), "");
    let one = workload_with("workflow", "digraph { a [size=1] }", json!({"interarrival_s": 9})).unwrap();
    assert!(notes(&one).concat().contains("`interarrival_s` has no effect"));
}

#[test]
fn a_seed_gives_its_graph_whatever_the_other_fields() {
    let inputs = on(json!({}), json!({"count": 40})).unwrap();
    assert_eq!(edges(&first(&inputs)), edges(&layered(json!({"count": 40, "cores": {"choice": [1, 2]}}))));
    assert_ne!(edges(&replication(&inputs, 0)), edges(&replication(&inputs, 1)));
}

#[test]
fn sizes_past_the_limits_are_refused() {
    refused(on(json!({}), json!({"count": 1e6, "density": 0.5})), "edges, over the limit");
    refused(on(json!({}), json!({"count": 1e6, "copies": 51})), "tasks, over the limit");
    refused(on(json!({}), json!({"count": 9, "density": 3})), "`density` must be");
}
