//! The chain of tasks and transfers that sets a workflow's makespan.

use formic::Experiment;

use crate::figures::{Report, digest, run};
use crate::support::{Folder, assert_says};

/// The chain of one pipeline's run of these tables: each task with its wait, transfer, run and hold.
fn chain(tasks: &str, edges: &str, settings: &str) -> Vec<(String, [f64; 4])> {
    let folder = Folder::new();
    folder.write("t.csv", format!("id,work_mi,resource\n{tasks}"));
    folder.write("g.csv", format!("from,to,data_mb\n{edges}"));
    folder.write("e.yaml", format!("workload: {{type: csv, path: t.csv, edges: g.csv}}\n{settings}"));
    let results = formic::run(&Experiment::load(folder.path("e.yaml")).unwrap()).unwrap();
    let steps = digest(&results, 0).chain.into_iter();
    steps.map(|step| (step.task, [step.wait_s, step.transfer_s, step.run_s, step.hold_s])).collect()
}

#[test]
fn the_chain_passes_through_transfers_and_held_cores() {
    // `b` runs from 3 to 8, while the data of `c` is there at 4.
    let settings = "resources: {count: 2, bandwidth_mbps: 8}\npipelines: {p: {allocation: mct}}";
    let steps = chain("a,1000,0\nb,5000,1\nc,2000,1\n", "a,b,2\na,c,1\n", settings);
    let expected = [("a", [0.0, 0.0, 1.0, 0.0]), ("b", [0.0, 2.0, 0.0, 5.0]), ("c", [0.0, 0.0, 2.0, 0.0])];
    assert_eq!(steps, expected.map(|(task, parts)| (task.to_owned(), parts)));
}

#[test]
fn the_chain_follows_the_data_that_held_up_a_planners_order() {
    // `x` and `b` are planned for 3 s, and `c` for 3.5 s. But the data of `x` has the link from 1 s to 3 s, and that
    // of `b` only from then to 5 s, so `c` has its turn at 5 s.
    let settings = "resources: {count: 2, cores: 3, bandwidth_mbps: 8}\npipelines: {p: {allocation: heft}}";
    let tasks = "a,1000,0\nx,1000,1\nb,1000,1\ny,3500,0\nc,9000,1\n";
    let steps = chain(tasks, "a,x,2\na,b,2\ny,c,0\n", settings);
    let expected = [("a", [0.0, 0.0, 1.0, 0.0]), ("c", [2.0, 2.0, 9.0, 0.0])];
    assert_eq!(steps, expected.map(|(task, parts)| (task.to_owned(), parts)));
}

#[test]
fn chains_have_no_gaps_and_end_with_the_makespan() {
    for seed in 0..12 {
        let results = run(&format!(
            "seed: {seed}\nnetwork: {}\n\
             resources: {{count: 3, cores: 3, bandwidth_mbps: 80, task_failure_probability: 0.1, mtbf_s: 90, mttr_s: 5}}\n\
             workload: {{type: layered, count: 60, width: {}, work_mi: {{choice: [0, 1000, 3000]}}, cores: {{choice: [1, 2]}},\n  \
             data_mb: {{choice: [0, 10]}}, copies: 3, interarrival_s: 9, estimate_factor: {{uniform: [0.5, 2]}}}}\n\
             pipelines: {{a: {{allocation: heft}}, b: {{allocation: mct}}, c: {{allocation: mct, dispatcher: time-shared}}}}",
            ["null", "{type: ideal}"][seed % 2],
            1 + seed % 5,
        ));
        for (pipeline, row) in results.runs.iter().enumerate() {
            let chain = digest(&results, pipeline).chain;
            let end_s = chain.iter().fold(chain[0].from_s, |end_s, step| {
                assert!((step.from_s - end_s).abs() < 1e-6, "seed {seed}, {}: {step:?}", row.run);
                end_s + step.wait_s + step.transfer_s + step.run_s + step.hold_s
            });
            let makespan_s = row.metrics.get(formic::engine::Metric::Makespan).unwrap();
            assert!((end_s - makespan_s).abs() < 1e-6, "seed {seed}, {}", row.run);
        }
    }
}

#[test]
fn a_long_chain_is_drawn_in_order_or_says_that_it_is_not() {
    let page = |count| {
        let results = run(&format!(
            "resources: {{}}\nworkload: {{type: layered, count: {count}, width: 1, work_mi: 9}}"
        ));
        (digest(&results, 0).chain.len(), Report::of(&results).0.swap_remove(0).1)
    };
    let (steps, short) = page(48);
    assert!(
        steps == 48 && short.contains("up to 2 tasks that follow") && !short.contains("not in their order")
    );
    assert_says(&page(480).1, &["up to 12 tasks that follow", "every 4 are added up by kind"]);
}
