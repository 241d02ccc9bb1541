//! The links and routes of SimGrid platforms. The routes of `NESTED` and of the ties are those of SimGrid 3.32.

use formic_core::model::{Instance, ResourceId};
use formic_core::{Seed, Stream};
use serde_json::{Value, json};

use crate::logs::BATSIM;
use crate::support::*;

pub const NESTED: &str = r#"<platform version="4.1"><zone id="world" routing="Floyd">
  <cluster id="c" prefix="n" suffix=".x" radical="7,1-2" speed="1Gf" bw="1MBps" lat="1ms" bb_bw="2MBps" limiter_link="3MBps"/>
  <zone id="hub" routing="Dijkstra">
    <router id="west"/><router id="east"/><host id="h" speed="1Gf"/><host id="g" speed="1Gf"/>
    <link id="across" bandwidth="4MBps" latency="2s" sharing_policy="SPLITDUPLEX"/>
    <link id="wire" bandwidth="5MBps" sharing_policy="FATPIPE"/><link id="short" bandwidth="1MBps"/>
    <route src="west" dst="east"><link_ctn id="across" direction="UP"/></route>
    <route src="h" dst="west"><link_ctn id="wire"/></route>
    <route src="east" dst="g" symmetrical="NO"><link_ctn id="wire"/></route>
    <bypassRoute src="h" dst="g"><link_ctn id="short"/></bypassRoute>
  </zone>
  <zone id="room" routing="Cluster">
    <router id="door"/><host id="k" speed="1Gf"/><link id="own" bandwidth="1MBps"/>
    <host_link id="k" up="own" down="own"/><backbone id="spine" bandwidth="1MBps" latency="0s"/>
    <cabinet id="shelf" prefix="s" suffix="" radical="1-2" speed="1Gf" bw="1MBps" lat="0s"/>
  </zone>
  <link id="in" bandwidth="1MBps"/><link id="out" bandwidth="1MBps"/><link id="tunnel" bandwidth="1MBps"/>
  <zoneRoute src="c" dst="hub" gw_src="nc_router.x" gw_dst="west"><link_ctn id="in"/></zoneRoute>
  <zoneRoute src="hub" dst="room" gw_src="east" gw_dst="door"><link_ctn id="out"/></zoneRoute>
  <bypassZoneRoute src="room" dst="hub" gw_src="k" gw_dst="h"><link_ctn id="tunnel"/></bypassZoneRoute>
</zone></platform>"#;

fn read(xml: impl AsRef<[u8]>, resources: Value, network: Value) -> Loaded {
    on_network("p.xml", xml, &one_task(), &resources, &network)
}

pub fn split(xml: impl AsRef<[u8]>) -> Loaded {
    read(xml, json!({"file": "p.xml", "split": true}), json!({"type": "max-min"}))
}

fn ids(inputs: &Loaded) -> String {
    Vec::from_iter(specs(inputs.as_ref().unwrap()).into_iter().filter_map(|spec| spec.id)).join(" ")
}

#[test]
fn routes_go_through_gateways_and_a_bypass_goes_first() {
    let version_3 =
        (NESTED.replace("zoneRoute", "ASroute").replace("ZoneRoute", "ASroute").replace("zone", "AS"))
            .replace("SPLITDUPLEX", "FULLDUPLEX")
            .replace("speed", "power");
    for xml in [NESTED, &version_3, &NESTED.replace("Dijkstra", "dijkstracache")] {
        let inputs = split(xml);
        assert_eq!(ids(&inputs), "n7.x n1.x n2.x h g k s1 s2");
        let instance = first(inputs.as_ref().unwrap());
        for (from, to, links) in [
            ("n7.x", "n1.x", "c_backbone, c_link_1_DOWN, c_link_1_limiter, c_link_7_UP, c_link_7_limiter"),
            (
                "n2.x",
                "s1",
                "across_UP, c_backbone, c_link_2_UP, c_link_2_limiter, in, link_s1_DOWN, out, spine",
            ),
            ("k", "n2.x", "across_DOWN, c_backbone, c_link_2_DOWN, c_link_2_limiter, in, out, own, spine"),
            ("s2", "k", "link_s2_UP, own, spine"),
            ("h", "g", "short"),
            ("g", "h", "none"),
            ("s1", "h", "link_s1_UP, own, spine, tunnel"),
            ("k", "g", "own, short, spine, tunnel"),
            ("h", "k", "across_UP, out, own, spine, wire"),
            ("h", "h", ""),
        ] {
            assert_eq!(route(&instance, from, to), links, "from {from} to {to}");
        }
        assert!(notes(&inputs.unwrap()).is_empty());
    }
}

#[test]
fn a_link_has_the_channels_of_its_sharing_policy() {
    let channel = |xml: &str, name: &str| {
        let instance = first(&split(xml).unwrap());
        let found = instance.platform().topology().channels().iter().find(|channel| channel.name == name);
        found.map(|channel| (channel.bandwidth_mbps, channel.latency_s, channel.is_shared))
    };
    assert_eq!(channel(NESTED, "across_DOWN"), Some((32.0, 2.0, true)));
    assert_eq!(channel(NESTED, "wire"), Some((40.0, 0.0, false)));
    assert_eq!(channel(NESTED, "c_link_1_UP"), Some((8.0, 0.001, true)));
    assert_eq!(channel(NESTED, "c_link_1_limiter"), Some((24.0, 0.0, true)));
    assert_eq!(channel(NESTED, "c_backbone"), Some((16.0, 0.0, true)));
    let other = NESTED.replace("bb_bw=", "sharing_policy='SHARED' bb_sharing_policy='FATPIPE' bb_bw=");
    assert_eq!(channel(&other, "c_link_1"), Some((8.0, 0.001, true)));
    assert_eq!(channel(&other, "c_backbone"), Some((16.0, 0.0, false)));
    assert_eq!(channel(&NESTED.replace("2MBps", "0"), "c_backbone"), None);
}

#[test]
fn a_loopback_is_crossed_only_by_the_gateway_of_a_bypass() {
    let xml = (NESTED.replace("bb_bw=", "loopback_bw='1GBps' bb_bw="))
        .replace("<bypassRoute ", "<route src='h' dst='h'><link_ctn id='wire'/></route><bypassRoute ")
        .replace("src=\"room\" dst=\"hub\" gw_src=\"k\"", "src='c' dst='hub' gw_src='n1.x'");
    let instance = first(&split(xml).unwrap());
    assert_eq!(route(&instance, "n1.x", "h"), "c_link_1_loopback, tunnel, wire");
    assert_eq!([route(&instance, "h", "h"), route(&instance, "n1.x", "n1.x")], ["", ""]);
}

#[test]
fn a_whole_cluster_has_the_routes_of_its_first_node() {
    let inputs = read(NESTED, json!({"file": "p.xml"}), json!({"type": "ideal"}));
    assert_eq!(ids(&inputs), "c h g k shelf");
    let (whole, nodes) = (first(inputs.as_ref().unwrap()), first(&split(NESTED).unwrap()));
    assert_eq!(route(&whole, "c", "shelf"), route(&nodes, "n7.x", "s1"));
    assert_eq!(route(&whole, "h", "c"), route(&nodes, "h", "n7.x"));
    assert!(!whole.platform().has_root());
    assert!(notes(&inputs.unwrap())[0].starts_with("took 2 clusters whole"));
}

#[test]
fn without_a_type_no_route_is_read() {
    let broken = NESTED
        .replace("Dijkstra", "Vivaldi")
        .replace("bb_bw=", "topology='TORUS' topo_parameters='2' bb_bw=");
    let inputs = read(broken, json!({"file": "p.xml", "split": "yes"}), Value::Null);
    assert_eq!(ids(&inputs), "n7.x n1.x h g k s1 s2");
    let instance = first(&inputs.unwrap());
    assert!(!instance.platform().has_routes());
    let node = &instance.platform().resources()[0];
    assert_eq!((node.nodes, node.bandwidth_mbps, node.latency_s), (1, Some(8.0), 0.001));
}

#[test]
fn what_the_routes_do_not_use_is_counted() {
    let xml = NESTED.replace("id=\"in\" ", "id='in' state_file='f' ");
    let inputs = split(xml.replace("<bypassRoute src=\"h\"", "<bypassRoute src='k'")).unwrap();
    assert_eq!(notes(&inputs), ["not modelled, so left out: 1 `bypassRoute`, 1 `state_file`"]);
}

#[test]
fn a_full_zone_needs_no_route_to_its_gateway_but_a_whole_route_needs_a_link() {
    let xml = "<platform><zone id='top' routing='Full'>
        <zone id='left' routing='Full'><host id='a' speed='1f'/><host id='b' speed='1f'/></zone>
        <zone id='right' routing='None'><host id='c' speed='1f'/><host id='d' speed='1f'/></zone>
        <zone id='apart' routing='None'><host id='e' speed='1f'/></zone>
        <link id='l' bandwidth='1'/><zoneRoute src='left' dst='right' gw_src='b' gw_dst='c'><link_ctn id='l'/></zoneRoute>
    </zone></platform>";
    let instance = first(&split(xml).unwrap());
    assert_eq!(["b", "c", "d", "e"].map(|to| route(&instance, "a", to)), ["none", "l", "none", "none"]);
}

#[test]
fn a_bad_network_is_refused_on_its_line() {
    for (from, to, line, part) in [
        ("bb_bw=", "topology='FAT_TREE' topo_parameters='1;2;1;1' bb_bw=", 2, "fat tree"),
        ("bb_bw=", "topology='TORUS' topo_parameters='3' bb_bw=", 2, "torus"),
        ("bb_bw=", "topology='DRAGONFLY' topo_parameters='1,1;1,1;1,1;2' bb_bw=", 2, "dragonfly"),
        ("Dijkstra", "Vivaldi", 3, "none for a `Vivaldi` zone"),
        ("Dijkstra", "Dikstra", 3, "did you mean `Dijkstra`?"),
        ("routing=\"Dijkstra\"", "", 3, "lacks `routing`"),
        ("Dijkstra", "None", 7, "takes no routes"),
        ("FATPIPE", "WIFI", 6, "`WIFI` link"),
        ("5MBps", "0", 6, "`bandwidth` must be"),
        ("bandwidth=\"5MBps\"", "", 6, "lacks `bandwidth`"),
        ("\"2s\"", "'-2s'", 5, "`latency` must be"),
        ("<link id=\"short\"", "<link id='across_UP'", 6, "earlier link is also called `across_UP`"),
        ("<router id=\"door\"", "<router id='n1.x'", 13, "is also called `n1.x`"),
        (" direction=\"UP\"", "", 7, "needs a direction"),
        ("<link_ctn id=\"in\"", "<link_ctn direction='UP' id='in'", 18, "has no directions"),
        ("<link_ctn id=\"tunnel\"", "<link_ctn id='tunel'", 20, "did you mean `tunnel`?"),
        ("<link_ctn id=\"tunnel\"/>", "", 20, "has no link"),
        ("nc_router.x", "c_router.x", 18, "did you mean `nc_router.x`?"),
        ("gw_dst=\"door\"", "gw_dst='west'", 19, "within `room`"),
        ("gw_dst=\"door\"", "", 19, "lacks `gw_dst`"),
        ("dst=\"g\" sym", "dst='k' sym", 9, "`k` is no direct member"),
        ("dst=\"g\" sym", "dst='west' sym", 9, "earlier route"),
        ("\"Cluster\"", "'Full'", 14, "`routing` is `Cluster`"),
        ("<host_link id=\"k\"", "<host_link id='h'", 14, "no host of this zone"),
        ("<host_link id=\"k\"", "<host_link id='s1'", 14, "has its links already"),
    ] {
        assert!(NESTED.contains(from));
        refused_on(split(NESTED.replace(from, to)), line, part);
    }
}

#[test]
fn routes_reach_no_other_resources_or_zones() {
    let (file, typed) = (json!({"file": "p.xml"}), json!({"type": "ideal"}));
    assert_eq!(
        refused(read(NESTED, json!([{}, file]), typed.clone()), "only entry").key,
        ["resources", "1", "file"]
    );
    let zones = json!({"zones": [{"id": "z"}]});
    refused(read(NESTED, file.clone(), merged(zones.clone(), typed)), "remove `zones`");
    let instance = first(&read(NESTED, json!([{"id": "lab", "zone": "z"}, file]), zones).unwrap());
    assert_eq!(route(&instance, "lab", "h"), "from lab, from zone z, to h");

    refused(resources(json!({"file": "r.csv", "split": true})), "not for a table");
    let folder = tempfile::TempDir::new().unwrap();
    std::fs::write(folder.path().join("p.xml"), NESTED).unwrap();
    std::fs::write(folder.path().join("jobs"), BATSIM).unwrap();
    let jobs = json!({"type": "batsim", "path": "jobs"});
    refused(load_in(folder.path(), &jobs, &json!({"file": "p.xml", "split": true})), "cannot be `split`");
}

/// A zone of hosts `0..count`. Each edge goes one way, over so many links that are named after it.
fn graph(routing: &str, count: usize, edges: &[(usize, usize, usize)]) -> Instance {
    let hosts = (0..count).map(|host| format!("<host id='{host}' speed='1f'/>"));
    let routes = edges.iter().map(|(from, to, length)| {
        let steps = format!("<link_ctn id='{from}>{to}'/>").repeat(*length);
        format!("<link id='{from}>{to}' bandwidth='1'/><route src='{from}' dst='{to}' symmetrical='NO'>{steps}</route>")
    });
    let members = String::from_iter(hosts.chain(routes));
    first(&split(format!("<platform><zone id='z' routing='{routing}'>{members}</zone></platform>")).unwrap())
}

#[test]
fn ties_go_as_in_simgrid() {
    let edges = [(0, 2, 1), (0, 1, 1), (1, 3, 1), (2, 3, 1), (3, 4, 1), (0, 4, 4)];
    assert_eq!(route(&graph("Floyd", 5, &edges), "0", "4"), "0>1, 1>3, 3>4");
    assert_eq!(route(&graph("Dijkstra", 5, &edges), "0", "4"), "0>2, 2>3, 3>4");
}

#[test]
fn floyd_routes_are_those_of_the_plain_algorithm() {
    let mut rng = Seed::from(3).rng(Stream::Platform);
    for _ in 0..200 {
        let count = 2 + rng.below(11);
        let (density, mut edges) = ((1.0 + 2.0 * rng.unit()) / count as f64, Vec::new());
        let mut paths = vec![vec![None::<Vec<String>>; count]; count];
        for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let is_joined = rng.chance(density);
            for (from, to) in [(a, b), (b, a)] {
                if is_joined && rng.chance(0.9) {
                    let length = 1 + rng.below(4) / 3;
                    edges.push((from, to, length));
                    paths[from][to] = Some(vec![format!("{from}>{to}"); length]);
                }
            }
        }
        let pairs = || (0..count).flat_map(|a| (0..count).map(move |b| (a, b))).filter(|(a, b)| a != b);
        for (via, (from, to)) in (0..count).flat_map(|via| pairs().map(move |pair| (via, pair))) {
            if let (Some(first), Some(second)) = (&paths[from][via], &paths[via][to])
                && paths[from][to].as_ref().is_none_or(|known| first.len() + second.len() < known.len())
            {
                paths[from][to] = Some([&first[..], second].concat());
            }
        }
        let [floyd, dijkstra] = ["Floyd", "Dijkstra"].map(|routing| graph(routing, count, &edges));
        for (from, to) in pairs() {
            let mut links = paths[from][to].take().unwrap_or(vec!["none".to_owned()]);
            links.sort();
            let found = |instance| route(instance, &from.to_string(), &to.to_string());
            assert_eq!(found(&floyd), links.join(", "), "{edges:?}");
            assert_eq!(found(&dijkstra).split(", ").count(), links.len(), "{edges:?}");
        }
    }
}

fn link_count(instance: &Instance, from: usize, to: usize) -> Option<usize> {
    let ([from, to], mut count) = ([from, to].map(ResourceId::new), 0);
    instance.platform().topology().walk(Some(from), to, &mut |_| count += 1).then_some(count)
}

/// A table of all pairs of these would have 10 billion entries.
#[test]
fn large_clusters_and_zones_need_no_table_of_all_pairs() {
    const COUNT: usize = 100_000;
    let cluster = "<platform><cluster id='c' radical='1-100000' speed='1f' bw='1' lat='0'/></platform>";
    let cluster = first(&split(cluster).unwrap());
    assert!((1..COUNT).all(|from| link_count(&cluster, from, from - 1) == Some(2)));

    let ring = graph("Floyd", COUNT, &Vec::from_iter((0..COUNT).map(|host| (host, (host + 1) % COUNT, 1))));
    // That is more searches than so large a zone keeps.
    for from in (0..170).chain([0]) {
        assert_eq!(link_count(&ring, from, 200), Some(200 - from));
    }
    refused(
        split(format!(
            "<platform><cluster id='c' radical='1-9' speed='1f' prefix='{}'/></platform>",
            "n".repeat(256)
        )),
        "256 bytes",
    );
}

#[test]
fn a_network_has_a_limit_of_members() {
    let clusters = "<cluster id='a' prefix='a' radical='1-999997' speed='1f' sharing_policy='SHARED'/>
        <cluster id='b' prefix='b' radical='1-9' speed='1f'/>";
    let whole =
        read(format!("<platform>{clusters}</platform>"), json!({"file": "p.xml"}), json!({"type": "ideal"}));
    refused_on(whole, 2, "at most 1000000 hosts, routers and zones");
}
