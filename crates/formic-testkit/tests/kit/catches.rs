//! Each flaw is caught, shrinks to a few tasks, and replays from its files.

use std::time::Duration;

use formic::experiment::run::Job;
use formic::{Experiment, Results, RunOptions};
use formic_core::Kind;
use formic_core::model::{Instance, NetworkType, ResourceSpec, TaskSpec};
use formic_engine::Metric;
use formic_testkit::{Case, Check, Failure, Rule};

fn broken(kind: &str, flaw: &str) -> Check {
    Check::new(&*format!("{kind}: {{type: broken, flaw: {flaw}}}"))
}

/// What `formic run --audit` makes of the failure's files.
fn replay(failure: &Failure) -> Results {
    let folder = tempfile::tempdir().unwrap();
    let experiment = Experiment::load(failure.write(folder.path()).unwrap()).unwrap();
    let (read, case) = (experiment.scenarios()[0].instance(0), failure.case.instance());
    assert_eq!(read.platform(), case.platform());
    assert!(read.tasks().map(|id| read.grid().task(id)).eq(case.tasks().map(|id| case.grid().task(id))));
    let edges = |instance: &Instance| instance.workload().graph().map(|graph| Vec::from_iter(graph.edges()));
    assert_eq!(edges(&read), edges(&case));
    Job::new(&experiment, RunOptions { audit: true, ..RunOptions::default() }).run(|_| {}).unwrap()
}

#[track_caller]
fn catches(kind: &str, flaw: &str, rule: Rule, says: &str, most_tasks: usize) {
    let failure = broken(kind, flaw).run().unwrap_err();
    assert!(failure.rule == rule && failure.cause.contains(says), "{:?}: {failure}", failure.rule);
    assert!(failure.case.tasks.len() <= most_tasks && failure.case.resources.len() <= 3, "{failure}");
    let results = replay(&failure);
    match rule {
        Rule::Runs | Rule::Audit => assert!(results.broken[0].message.ends_with(&failure.cause), "{failure}"),
        Rule::Completes => assert_eq!(results.runs[0].metrics.get(Metric::Failed), Some(1.0)),
        Rule::Repeats => {
            let hash = results.runs[0].schedule_hash;
            assert!((0..500).any(|_| replay(&failure).runs[0].schedule_hash != hash), "{failure}");
        }
        _ => assert_eq!(failure.case.pipeline.allocation.name(), "random"),
    }
}

#[test]
fn without_their_flaws_the_components_pass() {
    Kind::ALL.into_iter().for_each(|kind| broken(kind.name(), "none").without_huge_rounds().assert());
}

#[test]
fn a_decision_that_depends_on_later_arrivals() {
    for kind in Kind::ALL {
        let failure = broken(kind.name(), "counts-ahead").run().unwrap_err();
        assert!(failure.rule == Rule::KeepsSecrets && failure.cause.contains("later arrivals"), "{failure}");
    }
}

#[test]
fn a_dispatcher_meets_only_the_cases_that_it_declares() {
    catches("dispatcher", "ignores-input", Rule::Audit, "was not there until", 1);
    broken("dispatcher", "declines-input").assert();
    assert!(!formic_testkit::decisions("dispatcher: {type: broken, flaw: declines-input}").contains("input"));
}

#[test]
fn a_lost_task() {
    catches("queue", "loses", Rule::Runs, "never came out", 4);
    catches("discovery", "loses", Rule::Runs, "a delay of inf", 3);
    catches("allocation", "loses", Rule::Runs, "waiting for ever", 2);
    catches("dispatcher", "loses", Rule::Runs, "not among those cancelled", 3);
}

#[test]
fn starvation() {
    catches("queue", "starves", Rule::Runs, "never came out", 1);
    catches("discovery", "starves", Rule::Completes, "no lookup found one", 1);
    catches("allocation", "starves", Rule::Runs, "waiting for ever", 1);
    catches("dispatcher", "starves", Rule::Runs, "lost", 1);
}

#[test]
fn hash_order() {
    Kind::ALL.into_iter().for_each(|kind| catches(kind.name(), "hash-order", Rule::Repeats, "differ", 3));
}

#[test]
fn oversubscription() {
    catches("queue", "oversubscribes", Rule::Runs, "was not in it", 2);
    catches("discovery", "oversubscribes", Rule::Runs, "does not match", 1);
    catches("allocation", "oversubscribes", Rule::Runs, "not one of its candidates", 5);
    catches("dispatcher", "oversubscribes", Rule::Audit, "oversubscribed", 3);
}

#[test]
fn a_panic_with_its_place() {
    catches("allocation", "panics", Rule::Runs, "broken.rs", 1);
}

#[test]
fn waking_for_ever() {
    catches("allocation", "dithers", Rule::Runs, "waiting for ever", 1);
}

#[test]
fn a_call_that_never_returns() {
    let failure = broken("allocation", "hangs").patience(Duration::from_millis(100)).run().unwrap_err();
    assert_eq!(failure.rule, Rule::Returns);
    assert!(failure.case.tasks.len() <= 3, "{failure}");
}

#[test]
fn forecasts_that_are_impossible_or_know_too_much() {
    catches("dispatcher", "backdates", Rule::Forecasts, "starts before", 1);
    catches("dispatcher", "peeks", Rule::KeepsSecrets, "hidden", 2);
}

/// A task that comes later slows down the one that was there.
#[test]
fn forecasts_that_do_not_come_true() {
    let failure = Check::new("time-shared").exact_forecasts().run().unwrap_err();
    assert!(failure.rule == Rule::Forecasts && failure.case.tasks.len() == 2, "{failure}");
}

#[test]
fn a_flaw_that_needs_nodes_shrinks_to_them_and_replays() {
    catches("allocation", "spans-no-nodes", Rule::Runs, "waiting for ever", 1);
}

#[test]
fn every_field_of_nodes_reaches_the_replay_files() {
    let power =
        ResourceSpec { idle_w: Some(1.0), busy_w: Some(2.0), sleep_w: 0.5, ..ResourceSpec::default() };
    let rent =
        ResourceSpec { sleep_after_s: Some(0.0), wake_s: 3.0, node_price: 4.0, billing_s: 5.0, ..power };
    let resource = ResourceSpec { nodes: 2, memory_mb: Some(6.0), gpus: 7, ..rent };
    let plain = TaskSpec::default();
    let task =
        TaskSpec { memory_mb: 0.1, gpus: 2, nodes: Some(2), exclusive: true, resource: Some("0"), ..plain };
    let case = Case::new("fcfs", [resource], [task, plain]);
    let results = replay(&Failure { subject: String::new(), rule: Rule::Runs, cause: String::new(), case });
    assert_eq!(results.runs[0].metrics.get(Metric::Completed), Some(2.0));
}

#[test]
fn a_flaw_that_needs_a_workflow_shrinks_to_one_edge_and_replays() {
    catches("dispatcher", "ignores-data", Rule::Audit, "was not there until", 2);
    catches("allocation", "plans-children-first", Rule::Runs, "before its parent", 2);
}

#[test]
fn a_planner_meets_only_dispatchers_that_keep_its_order_unless_one_is_named() {
    broken("allocation", "plans").assert();
    let failure =
        Check::new("{allocation: {type: broken, flaw: plans}, dispatcher: time-shared}").run().unwrap_err();
    assert!(failure.cause.contains("cannot keep the order"), "{failure}");
}

#[test]
fn edges_and_the_network_reach_the_replay_files() {
    let resource = ResourceSpec { bandwidth_mbps: Some(8.0), ..ResourceSpec::default() };
    let task = |id, submit_s| TaskSpec { id: Some(id), submit_s, work_mi: 1000.0, ..TaskSpec::default() };
    let case = Case::new("round-robin", vec![resource; 3], [task("c", 1.0), task("a", 0.0), task("b", 0.0)]);
    let case = Case { network: Some(NetworkType::Ideal), ..case.with_edges([(1, 0, 2.5), (2, 0, 2.0)]) };
    let results = replay(&Failure { subject: String::new(), rule: Rule::Runs, cause: String::new(), case });
    assert_eq!(results.runs[0].metrics.get(Metric::Makespan), Some(4.5));
}

#[test]
fn giving_up_on_tasks_can_be_allowed() {
    broken("discovery", "starves").allow_failed_tasks().cases(50).without_huge_rounds().assert();
}

#[test]
fn the_message_shows_the_case_and_names_a_file_that_replays_it() {
    let panic = std::panic::catch_unwind(|| broken("allocation", "starves").assert()).unwrap_err();
    let (message, command) =
        panic.downcast_ref::<String>().unwrap().split_once("cargo run -- run --audit ").unwrap();
    insta::assert_snapshot!(message);
    let experiment = Experiment::load(serde_json::from_str::<String>(command).unwrap()).unwrap();
    assert_eq!(formic::run(&experiment).unwrap().broken.len(), 1);
}

#[test]
fn lookups_that_never_find_a_match_run_out_although_it_keeps_breaking_down() {
    let flaky = ResourceSpec {
        key: Some("linux".to_owned()),
        mtbf_s: Some(40.0),
        mttr_s: Some(10.0),
        ..ResourceSpec::default()
    };
    let task = TaskSpec { key: Some("linux"), ..TaskSpec::default() };
    let run = Case::new("discovery: {type: broken, flaw: starves}", [flaky], [task]).run();
    let counts = [Metric::Failed, Metric::FailedLookups].map(|metric| run.metrics.get(metric));
    assert_eq!(counts, [Some(1.0), Some(101.0)]);
}
