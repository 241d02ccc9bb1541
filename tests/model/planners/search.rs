//! `workflow-search`.

use super::*;

#[test]
fn it_finds_the_optima_of_the_published_examples() {
    for seed in 0..3 {
        let found = published_examples().map(|case| {
            figures(&case.searching(10.0).run_with(seed.into(), Default::default()), [Makespan])[0]
        });
        assert_eq!(found, [73.0, 113.0], "seed {seed}");
    }
}

#[test]
fn a_batch_ends_no_later_than_under_any_list_rule() {
    for network in [IDEAL, None] {
        let mut gains = 0;
        for seed in 0..120 {
            let case = foreseeable(seed, network, true);
            let makespan = |case: Case| case.run().metrics.get(Makespan).unwrap_or(0.0);
            let best_s =
                LIST_RULES.iter().map(|rule| makespan(case.clone().with(rule))).fold(f64::MAX, f64::min);
            let found_s = makespan(case.searching(0.02));
            assert!(found_s <= best_s + 1e-9, "seed {seed}, {network:?}: {found_s} is above {best_s}");
            gains += usize::from(found_s < best_s - 1e-9);
        }
        assert!(gains >= 30, "{network:?}: {gains}");
    }
}

#[test]
fn it_keeps_data_at_home_where_links_would_take_turns() {
    // Spreading the nine parents looks best, but their data would then take 16 s over one link. With six or seven
    // of them beside the child, all is there at 7.
    let link = formic::core::model::ResourceSpec { bandwidth_mbps: Some(8.0), ..cores(1) };
    let edges = Vec::from_iter((0..9).map(|parent| (parent, 9, 2.0)));
    let case = joined(Case::new(&vec![link; 9], &[task(0.0, 1.0); 10]), &edges, None);
    assert_eq!([makespan(&case.clone().with("heft")), makespan(&case.searching(1.0))], [18.0, 8.0]);
}

#[test]
fn a_seed_gives_one_schedule() {
    for seed in 0..20 {
        let case = Case::generated(seed).with_workflows(seed).searching(0.01);
        let times = |run: formic::engine::Run| Vec::from_iter(run.tasks.iter().map(|task| task.finish_s()));
        assert_eq!(times(case.run()), times(case.run()), "seed {seed}");
    }
}

#[test]
fn it_passes_the_audit_on_streams_with_faults_and_wrong_estimates() {
    for seed in 0..100 {
        let case = if seed % 3 == 0 { Case::on_nodes(seed) } else { Case::generated(seed) };
        assert!(!case.with_workflows(seed).searching(0.01).run().stopped, "seed {seed}");
    }
}
