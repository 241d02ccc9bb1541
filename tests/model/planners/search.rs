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
    for network in [IDEAL, None, MAX_MIN] {
        let mut gains = 0;
        for seed in 0..240 {
            let case = routed_batch(seed, network);
            let makespan = |case: Case| case.run().metrics.get(Makespan).unwrap_or(0.0);
            let best_s =
                LIST_RULES.iter().map(|rule| makespan(case.clone().with(rule))).fold(f64::MAX, f64::min);
            let found_s = makespan(case.searching(0.02));
            assert!(found_s <= best_s + 1e-9, "seed {seed}, {network:?}: {found_s} is above {best_s}");
            gains += usize::from(found_s < best_s - 1e-9);
        }
        assert!(gains >= 60, "{network:?}: {gains}");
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
fn it_keeps_data_at_home_where_a_sender_would_share_its_link() {
    // HEFT sends to six children at once, which then all wait for 12 s. Two get their data at 5 and end at 6, and
    // the other seven end at 8; so do three that get theirs at 7.
    let link = formic::core::model::ResourceSpec { bandwidth_mbps: Some(8.0), ..cores(1) };
    let edges = Vec::from_iter((1..10).map(|child| (0, child, 2.0)));
    let case = joined(Case::new(&vec![link; 9], &[task(0.0, 1.0); 10]), &edges, MAX_MIN);
    assert_close([makespan(&case.clone().with("heft")), makespan(&case.searching(1.0))], [14.0, 8.0]);
}

#[test]
fn tasks_of_no_length_stay_behind_their_parents_at_times_that_are_not_round() {
    let link = formic::core::model::ResourceSpec { bandwidth_mbps: Some(8.0), ..cores(1) };
    let tasks =
        Vec::from_iter((0..60).map(|at| task(0.0, if at % 3 == 0 { 0.1 * f64::from(at) } else { 0.0 })));
    let edges = random_edges(60, &mut Seed::from(1).rng(Stream::Workload));
    let chains = (0..60).filter(|at| at % 3 > 0).map(|at| (at - 1, at, 0.0));
    let edges =
        Vec::from_iter(chains.chain(edges.into_iter().filter(|edge| edge.0 < edge.1 && edge.1 % 3 == 0)));
    let case = joined(Case::new(&vec![link; 3], &tasks), &edges, MAX_MIN);
    assert!(makespan(&case.clone().searching(0.2)) <= makespan(&case.with("heft")));
}

#[test]
fn it_keeps_to_candidates_where_routes_differ_widely_by_direction() {
    for seed in 0..200 {
        let case = Case::generated(seed).edited(|resources, tasks| {
            resources.iter_mut().for_each(|spec| (spec.mtbf_s, spec.mttr_s) = (None, None));
            tasks.push(task(0.0, 1.0));
            tasks.iter_mut().for_each(|task| task.submit_s = 0.0);
        });
        let rng = &mut Seed::from(seed).rng(Stream::Platform);
        let mut edges = random_edges(case.instance.workload().len(), rng);
        edges.iter_mut().for_each(|edge| edge.2 *= rng.pick(&[1.0, 1000.0]).unwrap());
        let case = crate::networks::with_random_routes(joined(case, &edges, MAX_MIN), rng);
        assert!(!case.searching(0.01).run().stopped, "seed {seed}");
    }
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
        let case = case.with_workflows(seed).searching(0.1);
        assert!(!case.run().stopped && !case.on_max_min_network().run().stopped, "seed {seed}");
    }
}
