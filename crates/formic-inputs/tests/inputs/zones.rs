//! `network.zones`, and the `zone` of resources.

use formic_core::model::{Instance, NetworkType};
use serde_json::{Value, json};

use crate::support::*;

fn racks() -> Value {
    json!({"type": "Max-Min", "zones": [
        {"id": "rack-0", "bandwidth_mbps": 40, "latency_s": 0.5, "zone": "site"},
        {"id": "rack-1", "zone": "site"},
        {"id": "site", "bandwidth_mbps": 8, "latency_s": 2},
    ]})
}

fn placed(resources: Value, network: Value) -> Loaded {
    on_network("unused", "", &one_task(), &resources, &network)
}

#[test]
fn a_route_goes_up_to_the_nearest_common_zone() {
    let resources = json!([{"id": "a", "count": 3, "zone": {"cycle": ["rack-0", "rack-1"]}}, {"id": "b"}]);
    let instance = first(&placed(resources, racks()).unwrap());
    assert_eq!(instance.platform().network(), Some(NetworkType::MaxMin));
    assert_eq!(route(&instance, "a-0", "a-2"), "from a-0, to a-2");
    assert_eq!(route(&instance, "a-0", "a-1"), "from a-0, from zone rack-0, to a-1, to zone rack-1");
    assert_eq!(route(&instance, "b", "a-1"), "from b, to a-1, to zone rack-1, to zone site");
    let input = instance.platform().topology().route(None, resource(&instance, "a-0"));
    assert_eq!((input.bandwidth_mbps, input.latency_s), (8.0, 2.5));
}

#[test]
fn a_table_has_a_column_for_it_and_zones_need_no_type() {
    let network = merged(racks(), json!({"type": null}));
    let read = |table| on_network("r.csv", table, &one_task(), &json!({"file": "r.csv"}), &network);
    let instance = first(&read("id,Zone\na,site\nb,\n").unwrap());
    assert_eq!(instance.platform().network(), None);
    assert_eq!(route(&instance, "a", "b"), "from a, from zone site, to b");
    refused_on(read("id,zone\na,site\nb,\nc,rack0\n"), 4, "did you mean `rack-0`?");
}

#[test]
fn every_zone_that_can_be_drawn_must_be_declared() {
    let two = json!({"zones": [{"id": "zone-0"}, {"id": "zone-1"}]});
    let drawn = placed(json!({"count": 9, "zone": {"uniform": 2}}), two.clone()).unwrap();
    assert!((0..5).all(|number| replication(&drawn, number).platform().has_routes()));
    let error = refused(placed(json!([{}, {"zone": {"zipf": [3, 99]}}]), two.clone()), "no zone `zone-2`");
    assert_eq!(error.key, ["resources", "1", "zone"]);
    for network in [Value::Null, json!({"type": "ideal"})] {
        refused(placed(json!({"zone": "lab"}), network), "declare it, as in `network: {zones:");
    }
    assert_eq!(
        notes(&placed(json!({}), two).unwrap()),
        ["no resource has a `zone`, so `network.zones` have no effect"]
    );
}

#[test]
fn bad_zones_are_refused_where_they_stand() {
    let chain = |depth: usize| -> Value {
        (0..depth).map(|level| json!({"id": level, "zone": level.checked_sub(1)})).collect()
    };
    assert!(placed(json!({"zone": 63}), json!({"zones": chain(64)})).is_ok());
    for (zones, key, part) in [
        (json!([{"id": "a"}, {"id": "a"}]), "1.id", "an earlier zone"),
        (
            json!([{"id": "site"}, {"id": "b", "zone": "sight"}, {"id": "c", "zone": "sitte"}]),
            "1.zone",
            "no zone `sight`",
        ),
        (json!([{"id": "a", "zone": "a"}]), "0.zone", "circle"),
        (json!([{"id": "a", "zone": "b"}, {"id": "b", "zone": "a"}]), "1.zone", "circle"),
        (chain(65), "64.zone", "more than 64"),
        (json!([{"id": "a", "bandwidth_mbps": 0}]), "0.bandwidth_mbps", "must be"),
        (json!([{"id": "a", "latency_s": -1}]), "0.latency_s", "must be"),
        (json!([{"id": "a", "bandwidth": 1}]), "0.bandwidth", "did you mean `bandwidth_mbps`?"),
        (json!([{"latency_s": 1}]), "0", "lacks `id`"),
    ] {
        let error = refused(placed(json!({}), json!({"zones": zones})), part);
        assert_eq!(error.key.join("."), format!("network.zones.{key}"));
    }
}

#[test]
fn a_matrix_keeps_the_network() {
    let (matrix, resources) = (json!({"type": "etc", "path": "m"}), json!({"count": 2, "zone": "site"}));
    let instance = first(&on_network("m", crate::matrices::MATRIX, &matrix, &resources, &racks()).unwrap());
    assert_eq!(
        (instance.platform().network(), instance.platform().zones().len()),
        (Some(NetworkType::MaxMin), 3)
    );
}

#[test]
fn ccr_holds_on_the_routes() {
    let workload = json!({"type": "layered", "count": 30, "work_mi": 3000, "ccr": 2});
    let resources = json!([{"count": 2, "zone": "site"}, {}]);
    let instance: Instance = first(&on_network("unused", "", &workload, &resources, &racks()).unwrap());
    let graph = instance.workload().graph().unwrap();
    let mean_mb = graph.edges().map(|(_, edge)| edge.data_mb).sum::<f64>() / graph.edge_count() as f64;
    // Four of six pairs cross the site's link, at 1 s for each MB, and a task takes 3 s.
    assert!((mean_mb * 4.0 / 6.0 - 2.0 * 3.0).abs() < 1e-9, "{mean_mb}");
}
