//! Small networks, worked out by hand.

use std::sync::Mutex;

use formic::core::model::{NetworkType, TaskSpec, ZoneError};
use formic::engine::audit;

use super::*;

const DISPATCHERS: [&str; 2] = ["space-shared", "time-shared"];

fn on(resource: &'static str, task: TaskSpec<'static>) -> TaskSpec<'static> {
    TaskSpec { resource: Some(resource), ..task }
}

fn fetch(resource: &'static str, submit_s: f64, input_mb: f64) -> TaskSpec<'static> {
    on(resource, input(input_mb, task(submit_s, 1.0)))
}

/// Two resources of 2 MB/s behind an uplink of 1 MB/s.
fn rack(second: ResourceSpec, tasks: &[TaskSpec]) -> Case {
    in_zones(Case::new(&[host(2.0), second], tasks), &[zone("rack", 1.0, 0.0, None)], &["rack"; 2])
}

/// Resources `0` and `1`, with one link of 1 MB/s from the first to the second and no way back.
fn one_way(case: Case) -> Case {
    let channel = Channel { name: "l".into(), bandwidth_mbps: 8.0, latency_s: 0.0, is_shared: true };
    let table = Table { channels: vec![channel], routes: vec![vec![None, Some(vec![0])], vec![None, None]] };
    case.on_platform(|platform| platform.with_routes(Arc::new(table)))
}

#[test]
fn an_uplink_limits_each_input_but_only_max_min_shares_it() {
    let case = rack(host(2.0), &[fetch("0", 0.0, 2.0), fetch("0", 0.0, 2.0), fetch("1", 0.0, 4.0)]);
    assert_close(starts(&case.run()), [2.0, 4.0, 4.0]);
    assert_close(starts(&case.clone().with("time-shared").run()), [2.0, 2.0, 4.0]);
    for dispatcher in DISPATCHERS {
        let case = case.clone().with(dispatcher);
        assert_close(starts(&case.clone().on_ideal_network().run()), [2.0, 2.0, 4.0]);
        assert_close(starts(&case.on_max_min_network().run()), [6.0, 6.0, 8.0]);
    }
}

#[test]
fn a_route_turns_at_the_nearest_common_zone() {
    let zones = [zone("rack", 2.0, 0.5, Some("site")), zone("site", 1.0, 10.0, None)];
    let tasks = ["0", "1", "2", "3"].map(|resource| on(resource, task(0.0, 0.0)));
    let case = Case::new(&vec![host(4.0); 4], &tasks).joined(&[(0, 1, 4.0), (0, 2, 4.0), (0, 3, 4.0)]);
    let case = in_zones(case, &zones, &["rack", "rack", "site", ""]);
    for allocation in ["mct", "heft"] {
        let case = case.clone().with(allocation);
        assert_close(starts(&case.run()), [0.0, 1.0, 2.5, 14.5]);
        assert_close(starts(&case.clone().on_ideal_network().run()), [0.0, 1.0, 2.5, 14.5]);
        // The first has 2 MB left when the second joins it, at 2 MB/s each.
        assert_close(starts(&case.on_max_min_network().run()), [0.0, 1.5, 2.5, 14.5]);
    }
}

#[test]
fn a_receiver_that_goes_down_frees_its_share_at_once() {
    let leaving = ResourceSpec { outages: vec![[2.0, 20.0]], ..host(2.0) };
    let case = rack(leaving, &[fetch("0", 0.0, 4.0), fetch("1", 0.0, 4.0)]).on_max_min_network();
    for name in ["space-shared", "time-shared", "heft"] {
        let run = case.clone().with(name).run();
        assert_close(starts(&run), [5.0, 24.0]);
        assert_eq!(run.tasks[1].attempts(), 2, "{name}");
    }
}

#[test]
fn a_transfer_goes_on_when_its_sender_goes_down() {
    let sender = ResourceSpec { leave_s: Some(2.0), ..host(1.0) };
    let case = Case::new(&[sender, host(1.0)], &[on("0", task(0.0, 1.0)), on("1", task(0.0, 1.0))]);
    for name in ["space-shared", "time-shared", "heft"] {
        let run = case.clone().joined(&[(0, 1, 4.0)]).on_max_min_network().with(name).run();
        assert_close(starts(&run), [0.0, 5.0]);
    }
}

#[test]
fn tasks_start_in_the_order_in_which_their_data_arrives() {
    let tasks = [4.0, 1.0, 1.0].map(|input_mb| input(input_mb, task(0.0, 10.0)));
    let case = Case::new(&[ResourceSpec { cores: 1, ..host(1.0) }], &tasks).on_max_min_network();
    assert_close(starts(&case.run()), [23.0, 3.0, 13.0]);
}

#[test]
fn a_backlog_opens_when_a_flow_ends_sooner_than_it_seemed() {
    // The first input has half the uplink until the second is dropped at 2 s, and so ends at 5 s.
    let leaving = ResourceSpec { outages: vec![[2.0, 99.0]], ..host(2.0) };
    let tasks = [on("0", input(4.0, task(0.0, 50.0))), fetch("1", 0.0, 4.0), fetch("0", 0.0, 1.0)];
    let case = rack(leaving, &tasks).on_max_min_network().scheduler(|s| s.backlog = Some(Count::new(1)));
    for dispatcher in DISPATCHERS {
        assert_close(starts(&case.clone().with(dispatcher).run()), [5.0, 103.0, 6.0]);
    }
}

#[test]
fn forecasts_allow_for_transfers_to_other_resources() {
    // At 2 s the first has 6 MB left: 3 MB beside it take 6 s, and 10 MB take 16 s.
    for dispatcher in DISPATCHERS {
        for (input_mb, start_s) in [(3.0, 8.0), (10.0, 18.0)] {
            let seen = Arc::new(Mutex::new(Vec::new()));
            let log = seen.clone();
            let case = rack(host(2.0), &[fetch("0", 0.0, 8.0), fetch("1", 2.0, input_mb)]).allocating(
                move |round| {
                    while let Some(task) = round.next_task() {
                        let resource = round.candidates(task)[0];
                        log.lock().unwrap().push(round.forecast(task, resource).start_s);
                        round.assign(task, resource);
                    }
                },
            );
            assert_close([starts(&case.on_max_min_network().with(dispatcher).run())[1]], [start_s]);
            assert_close(&*seen.lock().unwrap(), [8.0, start_s]);
        }
    }
}

#[test]
fn mct_avoids_a_crowded_uplink_and_the_cores_that_await_flows() {
    let tasks = [fetch("0", 0.0, 100.0), input(4.0, task(0.0, 1.0))];
    let hosts = [host(2.0), host(2.0), host(0.8)];
    let case = in_zones(Case::new(&hosts, &tasks), &[zone("rack", 1.0, 0.0, None)], &["rack", "rack", ""]);
    for dispatcher in DISPATCHERS {
        let case = case.clone().with("mct").with(dispatcher);
        assert_close(starts(&case.clone().on_ideal_network().run()), [100.0, 4.0]);
        assert_close(starts(&case.on_max_min_network().run()), [100.0, 5.0]);
    }
    let hosts = [10.0, 1.0].map(|speed| ResourceSpec { cores: 1, ..host(speed) });
    let tasks = [input(1.0, task(0.0, 50.0)), input(10.0, task(0.0, 1.0))];
    assert_close(starts(&Case::new(&hosts, &tasks).on_max_min_network().with("mct").run()), [0.1, 10.0]);
}

#[test]
fn mct_sees_the_wait_behind_many_flows_on_a_resource_of_many_cores() {
    // Of 10 s each, 640 cores do ten times their number in 100 s.
    for (first, second) in [(64, 576), (320, 320), (630, 10)] {
        let hosts = [first, second].map(|cores| ResourceSpec { cores, ..host(1e6) });
        let hosts = [hosts[0].clone(), ResourceSpec { latency_s: 0.1, ..hosts[1].clone() }];
        let case = Case::new(&hosts, &vec![input(1.0, task(0.0, 10.0)); 6400]).on_max_min_network();
        let makespan_s = finishes(&case.with("mct").run()).into_iter().fold(0.0, f64::max);
        assert!(makespan_s < 111.0, "{first} and {second} cores took {makespan_s} s");
    }
}

#[test]
fn makespan_search_gives_a_shared_uplink_no_more_than_it_can_carry() {
    // The rack's three resources have one link's worth between them, so half of the 120 MB should go elsewhere.
    let case = Case::new(&vec![host(1.0); 4], &vec![input(10.0, task(0.0, 1.0)); 12]);
    let case = in_zones(case, &[zone("rack", 1.0, 0.0, None)], &["rack", "rack", "rack", ""]);
    assert_close(finishes(&case.on_max_min_network().with("makespan-search").run()), [61.0; 12]);
}

#[test]
fn without_a_root_input_follows_the_dispatchers_rule_and_edges_the_network() {
    let tasks =
        [on("0", task(0.0, 0.0)), fetch("1", 0.0, 6.0), fetch("1", 0.0, 10.0), on("1", task(0.0, 1.0))];
    let case =
        one_way(Case::new(&vec![host(2.0); 2], &tasks).joined(&[(0, 1, 2.0), (0, 2, 2.0), (0, 3, 2.0)]));
    for (network, edge_s) in [(NetworkType::Ideal, 2.0f64), (NetworkType::MaxMin, 6.0)] {
        let case = case.clone().on_platform(|platform| platform.with_network(Some(network)));
        assert_close(starts(&case.run()), [0.0, edge_s.max(3.0), 8.0, edge_s]);
        assert_close(starts(&case.with("time-shared").run()), [0.0, 6.0, 8.0, edge_s]);
    }
}

#[test]
fn a_missing_route_is_avoided_or_named() {
    let back = |child| {
        one_way(Case::new(&vec![host(1.0); 2], &[on("1", task(0.0, 1.0)), child]).joined(&[(0, 1, 1.0)]))
    };
    for name in ["mct", "heft", "time-shared"] {
        for network in [Case::on_ideal_network, Case::on_max_min_network] {
            let error = network(back(on("0", task(0.0, 1.0)))).with(name).error();
            assert!(error.contains("needs data from `1` on `0`, but the platform has no route"), "{error}");
            assert_close(starts(&network(back(task(0.0, 1.0))).with("mct").with(name).run()), [0.0, 1.0]);
        }
    }
}

#[test]
fn the_auditor_finds_a_link_that_carries_too_much() {
    let case = rack(host(2.0), &[fetch("0", 0.0, 2.0), fetch("1", 1.0, 2.0)]);
    let run = case.clone().on_ideal_network().run();
    let verdict = audit(&case.on_max_min_network().instance, &run).unwrap_err().to_string();
    assert!(verdict.contains("link to zone rack carried more than its 8 Mbit/s"), "{verdict}");
    assert!(verdict.contains("at 3, when that and other transfers needed until 4"), "{verdict}");
}

#[test]
fn a_dispatcher_that_does_not_declare_shared_links_is_refused() {
    let case = rack(host(2.0), &[fetch("0", 0.0, 2.0)]).declaring_no_more_than_the_default();
    assert!(case.error().contains("does not model the settings of `network`"));
}

#[test]
fn zones_must_form_a_tree() {
    let error = |zones: &[ZoneSpec]| {
        let platform = Platform::new(vec![ResourceSpec { zone: Some("a".into()), ..host(1.0) }]).unwrap();
        platform.with_zones(zones.to_vec()).unwrap_err()
    };
    let within = |id, around| zone(id, 1.0, 0.0, around);
    assert!(matches!(error(&[]), ZoneError::Resource(0, _)));
    assert!(matches!(error(&[within("a", Some("b"))]), ZoneError::Zone(0, _)));
    assert!(matches!(error(&[within("a", None), within("a", None)]), ZoneError::Zone(1, _)));
    assert!(error(&[within("a", Some("b")), within("b", Some("a"))]).to_string().contains("circle"));
}
