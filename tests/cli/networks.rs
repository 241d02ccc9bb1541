//! Zones and SimGrid's routes in an experiment file.

use serde_json::{Value, json};

use crate::support::{Folder, assert_says};

const ZONES: &str = "\
resources: [{id: a, zone: left}, {id: b, cores: 2, zone: right}]
network:
  type: ideal
  zones:
    - {id: left, bandwidth_mbps: 8}
    - {id: right, bandwidth_mbps: 16}
";

const PLATFORM: &str = "<platform><zone id='z' routing='Full'>
<host id='a' speed='1Gf'/><host id='b' speed='1Gf' core='2'/><link id='wire' bandwidth='1MBps' latency='1s'/>
<route src='a' dst='b'><link_ctn id='wire'/></route></zone></platform>";

/// A task of 1 s on `a` sends 2 MB to each of two such tasks on `b`.
fn folder(platform: &str) -> Folder {
    let folder = Folder::new();
    folder.write("t.csv", "id,work_mi,resource\nx,1000,a\ny,1000,b\nz,1000,b\n");
    folder.write("edges.csv", "from,to,data_mb\nx,y,2\nx,z,2\n").write("p.xml", PLATFORM);
    let rest = "workload: {type: csv, path: t.csv, edges: edges.csv}\n\
                pipelines: {p: {discovery: central, allocation: mct}}\n";
    folder.write("e.yaml", format!("{platform}\n{rest}"));
    folder
}

fn makespans(folder: &Folder) -> Vec<f64> {
    folder.formic(&["run", "e.yaml", "--out", "out"]).ok();
    folder.rows("out/runs.csv").into_iter().map(|row| row["makespan_s"].parse().unwrap()).collect()
}

#[test]
fn a_zone_is_swept_by_id_by_position_or_with_all_others() {
    for (zone, expected) in [("left", [6.0, 3.0]), ("1", [6.0, 4.0]), ("*", [6.0, 2.5])] {
        let folder = folder(&format!("{ZONES}sweep: {{network.zones.{zone}.bandwidth_mbps: [4, 32]}}"));
        assert_eq!(makespans(&folder), expected);
    }
}

#[test]
fn a_number_that_is_a_zones_id_sweeps_that_zone() {
    let zones = ZONES.replace("left", "1").replace("right", "2");
    let folder = folder(&format!("{zones}sweep: {{network.zones.1.bandwidth_mbps: [4, 32]}}"));
    assert_eq!(makespans(&folder), [6.0, 3.0]);
}

#[test]
fn the_type_is_swept_with_zones_and_with_a_simgrid_platform() {
    let sweep = "sweep: {network.type: [null, ideal, max-min]}";
    assert_eq!(makespans(&folder(&format!("{ZONES}{sweep}"))), [6.0, 4.0, 6.0]);
    assert_eq!(makespans(&folder(&format!("resources: {{file: p.xml}}\n{sweep}"))), [2.0, 5.0, 7.0]);
}

#[test]
fn zones_are_recorded_and_count_for_the_fingerprint() {
    let folder = folder(ZONES);
    makespans(&folder);
    let manifest: Value = serde_json::from_str(&folder.read("out/manifest.json")).unwrap();
    let left = json!({"id": "left", "bandwidth_mbps": 8.0, "latency_s": 0.0, "zone": null});
    assert_eq!(manifest["experiment"]["network"]["zones"][0], left);
    folder.formic(&["run", "out/rerun.yaml", "--out", "again"]).ok();
    assert_eq!(folder.read("again/runs.csv"), folder.read("out/runs.csv"));
    folder.write("e.yaml", folder.read("e.yaml").replace("16", "17"));
    folder.formic(&["run", "e.yaml", "--out", "out"]).refused(&[]);
}

#[test]
fn the_report_counts_the_edges_along_a_platforms_routes() {
    let folder = folder("resources: {file: p.xml}\nnetwork: {type: ideal}");
    assert_eq!(makespans(&folder), [5.0]);
    assert_says(&folder.read("out/figures/links.svg"), &[">wire<", "4 MB", "80.0%"]);
}

#[test]
fn the_guides_experiment_runs() {
    let guide = include_str!("../../docs/networks.md");
    let folder = Folder::new();
    folder.write("e.yaml", guide.split("```").nth(1).unwrap().trim_start_matches("yaml"));
    let [ideal, _, shared, _] = makespans(&folder)[..] else { panic!("it has four runs") };
    assert!(shared > ideal);
}

#[test]
fn check_tells_of_the_network() {
    let said = folder(ZONES).formic(&["check", "e.yaml"]).ok();
    assert!(said.ends_with("\nNetwork\n  default  ideal, with 2 zones\n"), "{said}");
    let said = folder("resources: {file: p.xml}\nnetwork: {type: max-min}").formic(&["check", "e.yaml"]).ok();
    assert_says(&said, &["max-min, with the platform's own routes over 1 link"]);
}

#[test]
fn a_bad_network_is_refused_on_its_line() {
    for (from, to, parts) in [
        ("ideal", "idael", ["e.yaml:3", "did you mean `ideal`?"]),
        ("zone: left", "zone: lefft", ["e.yaml:1", "did you mean `left`?"]),
        ("id: right,", "id: right, zone: right,", ["e.yaml:6", "circle"]),
        ("id: right", "id: left", ["e.yaml:6", "an earlier zone"]),
        ("network:", "x-network:", ["e.yaml:1", "no zone `left`"]),
        (
            "[{id: a, zone: left}, {id: b, cores: 2, zone: right}]",
            "{file: p.xml}",
            ["e.yaml:", "remove `zones`"],
        ),
        ("network:", "sweep: {network.zones.lft.latency_s: [1]}\nnetwork:", ["e.yaml:2", "no entry `lft`"]),
    ] {
        folder(&ZONES.replace(from, to)).formic(&["check", "e.yaml"]).refused(&parts);
    }
    folder("resources: {}\nnetwork: ideal")
        .formic(&["check", "e.yaml"])
        .refused(&["e.yaml:2", "network: {type:"]);
    let vivaldi = folder("resources: {file: p.xml}\nnetwork: {type: ideal}");
    vivaldi.write("p.xml", PLATFORM.replace("Full", "Vivaldi"));
    vivaldi.formic(&["check", "e.yaml"]).refused(&["p.xml:1", "`Vivaldi`"]);
}

#[cfg(unix)]
#[test]
fn exec_ignores_zones() {
    let folder = Folder::new();
    let workload = "workload: {type: synthetic, count: 2, command: 'true'}";
    folder.write("e.yaml", format!("{}{workload}", ZONES.replace("type: ideal", "")));
    let output = folder.command(&["exec", "e.yaml", "--out", "out"]).output().unwrap();
    assert!(output.status.success());
    assert_says(&String::from_utf8_lossy(&output.stderr), &["can use: `zone`, `network`"]);
}
