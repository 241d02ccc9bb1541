//! The flows against a plain solver, which fills all channels afresh after every change.

use formic::core::model::{Channel, ResourceSpec, TaskSpec};
use formic::core::{Flows, Seed, Stream};
use formic::prelude::*;

use super::*;

struct Plain {
    sent_s: f64,
    /// When its receiver goes down.
    stopped_s: f64,
    size_mb: f64,
    route: Vec<usize>,
}

/// Raises all rates together, and stops those of the flows that meet a limit.
fn fair_rates(routes: &[&[usize]], channels: &[Channel]) -> Vec<f64> {
    let mut rates = vec![None; routes.len()];
    while rates.contains(&None) {
        let level = |index: usize| {
            let crossings = routes.iter().zip(&rates).flat_map(|(route, &rate)| {
                route.iter().filter(move |&&channel| channel == index).map(move |_| rate)
            });
            let (taken, rising) = crossings.fold((0.0, 0.0), |(taken, rising), rate: Option<f64>| {
                rate.map_or((taken, rising + 1.0), |rate| (taken + rate, rising))
            });
            let Channel { bandwidth_mbps, is_shared, .. } = channels[index];
            if is_shared && bandwidth_mbps.is_finite() {
                (bandwidth_mbps - taken) / rising
            } else {
                bandwidth_mbps
            }
        };
        let levels = Vec::from_iter((0..channels.len()).map(level));
        let limit =
            |flow: usize| routes[flow].iter().map(|&channel| levels[channel]).fold(f64::INFINITY, f64::min);
        let rising = Vec::from_iter((0..routes.len()).filter(|&flow| rates[flow].is_none()));
        let lowest = rising.iter().map(|&flow| limit(flow)).fold(f64::INFINITY, f64::min);
        rising.into_iter().filter(|&flow| limit(flow) == lowest).for_each(|flow| rates[flow] = Some(lowest));
    }
    rates.into_iter().flatten().collect()
}

/// When each flow ends; infinite if it is stopped first.
fn plain_ends(flows: &[Plain], channels: &[Channel]) -> Vec<f64> {
    let connect_s =
        |flow: &Plain| flow.sent_s + flow.route.iter().map(|&c| channels[c].latency_s).sum::<f64>();
    let mut left = Vec::from_iter(flows.iter().map(|flow| flow.size_mb * 8.0));
    let (mut ends_s, mut now_s) = (vec![f64::INFINITY; flows.len()], 0.0);
    while now_s < f64::INFINITY {
        let sends =
            |&at: &usize| (connect_s(&flows[at])..flows[at].stopped_s).contains(&now_s) && left[at] > 0.0;
        let sending = Vec::from_iter((0..flows.len()).filter(sends));
        let rates = fair_rates(&Vec::from_iter(sending.iter().map(|&at| &flows[at].route[..])), channels);
        let due_s = Vec::from_iter(sending.iter().zip(&rates).map(|(&at, rate)| now_s + left[at] / rate));
        let changes_s =
            flows.iter().flat_map(|flow| [connect_s(flow), flow.stopped_s]).filter(|&s| s > now_s);
        let next_s = changes_s.chain(due_s.iter().copied()).fold(f64::INFINITY, f64::min);
        for ((&at, rate), due_s) in sending.iter().zip(rates).zip(due_s) {
            if due_s <= next_s {
                (left[at], ends_s[at]) = (0.0, next_s);
            } else if next_s > now_s {
                left[at] = (left[at] - rate * (next_s - now_s)).max(f64::MIN_POSITIVE);
            }
        }
        now_s = next_s;
    }
    ends_s
}

#[track_caller]
fn assert_same_times(actual: &[f64], expected: &[f64], seed: u64) {
    let agree = |(a, b): (&f64, &f64)| a == b || (a - b).abs() < 1e-8;
    let differs = actual.iter().zip(expected).position(|pair| !agree(pair));
    assert!(differs.is_none(), "seed {seed}, flow {differs:?}: {actual:?} is not {expected:?}");
}

#[test]
fn flows_end_as_under_the_plain_solver_on_any_routes() {
    for seed in 0..1500 {
        let rng = &mut Seed::from(seed).rng(Stream::Platform);
        let (resources, gap_s) = (2 + rng.below(7), rng.pick(&[0.0, 0.25, 1.0]).unwrap());
        let table = Table::random(resources, rng);
        let (mut plain, mut actions, mut sent_s) = (Vec::new(), Vec::new(), 0.0);
        for flow in 0..1 + rng.below(50) {
            sent_s += gap_s * rng.below(3) as f64;
            let [from, to] = [(); 2].map(|()| rng.below(resources));
            // No end falls on such a time, so that rounding cannot decide which comes first.
            let stopped_s =
                if rng.chance(0.15) { sent_s + 0.123_457 + rng.below(9) as f64 } else { f64::INFINITY };
            let route = table.routes[from][to].clone().unwrap();
            plain.push(Plain { sent_s, stopped_s, size_mb: (1 + rng.below(6)) as f64, route });
            actions.extend([(sent_s, flow, Some([from, to].map(ResourceId::new))), (stopped_s, flow, None)]);
        }
        actions.push((f64::INFINITY, 0, None));
        actions.sort_by_key(|&(time_s, ..)| Score(time_s));
        let (mut flows, mut ids, mut ends_s) =
            (Flows::new(table.clone()), vec![], vec![f64::INFINITY; plain.len()]);
        for (time_s, flow, ends) in actions {
            while flows.next_time() <= time_s.min(f64::MAX) {
                flows.step(|flow: usize, end_s| ends_s[flow] = end_s);
            }
            match ends {
                Some([from, to]) => ids.push(flows.send(Some(from), to, plain[flow].size_mb, flow, time_s)),
                None if flows.tag(ids[flow]) == Some(flow) => flows.stop(ids[flow], time_s),
                None => {}
            }
        }
        assert_same_times(&ends_s, &plain_ends(&plain, &table.channels), seed);
    }
}

/// Each flow is an input, or an edge between two tasks without work. Routes are worked out here from the zones.
#[test]
fn both_dispatchers_deliver_input_and_data_in_zones_as_the_plain_solver_does() {
    const NAMES: [&str; 6] = ["0", "1", "2", "3", "4", "5"];
    const ZONES: [(&str, &[usize]); 4] = [("", &[]), ("site", &[6]), ("rack", &[7, 6]), ("far", &[8])];
    for seed in 0..300 {
        let rng = &mut Seed::from(seed).rng(Stream::Platform);
        let links = [(); 9].map(|()| ((1 + rng.below(4)) as f64, rng.pick(&[0.0, 0.125]).unwrap()));
        let places = NAMES.map(|_| rng.pick(&ZONES).unwrap());
        let channels =
            Vec::from_iter(links.iter().flat_map(|&link| [link; 2]).map(|(mb_per_s, latency_s)| Channel {
                name: String::new(),
                bandwidth_mbps: 8.0 * mb_per_s,
                latency_s,
                is_shared: true,
            }));
        let way_up = |host: usize| [&[host], places[host].1].concat();
        let (mut tasks, mut edges, mut plain, mut receivers, mut sent_s) =
            (vec![], vec![], vec![], vec![], 0.0);
        for _ in 0..30 {
            sent_s += rng.below(3) as f64;
            let ([from, to], size_mb) = ([(); 2].map(|()| rng.below(6)), (1 + rng.below(9)) as f64);
            let on = |host: usize| TaskSpec { resource: Some(NAMES[host]), ..task(sent_s, 0.0) };
            let (up, down) = (if from == to { vec![] } else { way_up(from) }, way_up(to));
            if from != to {
                edges.push((tasks.len() as u32, tasks.len() as u32 + 1, size_mb));
                tasks.push(on(from));
            }
            receivers.push(tasks.len());
            tasks.push(input(if from == to { size_mb } else { 0.0 }, on(to)));
            let upward = up.iter().filter(|link| !down.contains(link)).map(|link| 2 * link);
            let route = upward.chain(down.iter().filter(|link| !up.contains(link)).map(|link| 2 * link + 1));
            plain.push(Plain { sent_s, stopped_s: f64::INFINITY, size_mb, route: route.collect() });
        }
        let hosts = Vec::from_iter(
            links[..6].iter().map(|&(speed, latency_s)| ResourceSpec { latency_s, ..host(speed) }),
        );
        let zones = [(6, "site", None), (7, "rack", Some("site")), (8, "far", None)]
            .map(|(link, id, around)| zone(id, links[link].0, links[link].1, around));
        let case = Case::new(&hosts, &tasks).joined(&edges).on_max_min_network();
        let case = in_zones(case, &zones, &places.map(|(name, _)| name));
        for dispatcher in ["space-shared", "time-shared"] {
            let finishes_s = finishes(&case.clone().with(dispatcher).run());
            let ends_s = Vec::from_iter(receivers.iter().map(|&task| finishes_s[task]));
            assert_same_times(&ends_s, &plain_ends(&plain, &channels), seed);
        }
    }
}
