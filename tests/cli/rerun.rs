//! `rerun.yaml`, and the experiment that the report shows.

use std::fs;

use formic::Experiment;
use formic::experiment::folder::Manifest;

use crate::run::{assert_same, run_into};
use crate::support::{Folder, assert_says};

/// It has no name, and a sweep whose values a filled-in default would hide or not suit.
const EXPERIMENT: &str = r#"
x-lab: &lab {count: 2, mips: {uniform: [400, 1000]}}
replications: 2
resources: [{<<: *lab, id: 3.10}, {file: in/grid.csv}]
workload: {type: csv}
pipelines: {"<a> & 'b'": {}, "007": {allocation: random, scheduler: {batch: 2}}}
sweep:
  workload.path: in/tasks-*.csv
  scheduler.batch: {one: 1, all: null}
  pipelines.007.allocation.type: [ant-colony, random]
"#;

fn project(place: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write(&format!("{place}e.yaml"), EXPERIMENT)
        .write(&format!("{place}in/grid.csv"), "id,mips\nhub,900\n");
    for (name, work) in [("a", "900\n1500\n4000\n"), ("b", "2500\n700\n3100\n100\n")] {
        folder.write(&format!("{place}in/tasks-{name}.csv"), format!("work_mi\n{work}"));
    }
    folder
}

/// What a user gets who copies the experiment from the page.
pub fn copied(folder: &Folder, out: &str) -> String {
    let page = folder.read(&format!("{out}/report.html"));
    let block = &page[page.find("<pre>").unwrap()..page.find("</pre>").unwrap() + "</pre>".len()];
    roxmltree::Document::parse(block).unwrap().root_element().text().unwrap().to_owned()
}

#[test]
fn the_file_and_the_pages_own_experiment_give_the_same_bytes() {
    let folder = project("");
    folder.formic(&run_into("out", &["--seed", "7"])).ok();
    folder.write("in/tasks-later.csv", "work_mi\n1\n").write("copied.yaml", copied(&folder, "out"));
    fs::remove_file(folder.path("e.yaml")).unwrap();
    for (file, out) in [("out/rerun.yaml", "again"), ("copied.yaml", "copy")] {
        folder.formic(&["run", file, "--out", out]).ok();
        assert_same(&folder, "out", out, &[]);
    }
    assert_says(&folder.formic(&["run", "out/rerun.yaml", "--out", "out"]).stderr, &["32 of 32"]);

    let manifest = Manifest::read(&folder.path("out")).unwrap();
    let hash = blake3::hash(folder.read("in/grid.csv").as_bytes()).to_hex();
    let parts =
        [&manifest.fingerprint, &manifest.formic_version, "in/grid.csv", &hash, "formic run rerun.yaml"];
    assert_says(&folder.read("out/report.html"), &parts);
}

#[test]
fn the_page_does_not_tell_where_the_folder_or_its_inputs_lie() {
    let folder = project("private/");
    for out in ["private/out", "far/away/out"] {
        folder.formic(&["run", "private/e.yaml", "--out", out]).ok();
    }
    assert_same(&folder, "private/out", "far/away/out", &["manifest.json", "rerun.yaml"]);
    assert!(!folder.read("far/away/out/report.html").contains("private"));
    assert_says(&folder.read("far/away/out/rerun.yaml"), &["input_folder: ../../../private "]);
}

#[test]
fn shards_from_anywhere_merge_into_a_folder_that_finds_the_inputs() {
    let folder = project("p/");
    for (out, shard) in [("deep/down/a", "0/2"), ("b", "1/2")] {
        folder.formic(&["run", "p/e.yaml", "--out", out, "--shard", shard]).ok();
    }
    assert!(!folder.path("b/rerun.yaml").exists());
    folder.formic(&["merge", "deep/down/a", "b", "--out", "merged"]).ok();
    folder.formic(&["run", "merged/rerun.yaml", "--out", "again"]).ok();
    assert_same(&folder, "merged", "again", &[]);
}

#[test]
fn a_moved_folder_finds_the_same_inputs_above_it_or_says_that_it_cannot() {
    let folder = project("p/");
    folder.formic(&["run", "p/e.yaml", "--out", "p/out"]).ok();
    fs::rename(folder.path("p"), folder.path("q")).unwrap();
    folder.formic(&["check", "q/out/rerun.yaml"]).ok();

    fs::rename(folder.path("q/out"), folder.path("out")).unwrap();
    assert_says(
        &folder.formic(&["report", "out"]).stderr,
        &["does not find its input files", "input_folder"],
    );

    // The nearer folder has files of the same names, of which one is another.
    for name in ["grid", "tasks-a", "tasks-b"] {
        let text = folder.read(&format!("q/in/{name}.csv")).replace("700", "701");
        folder.write(&format!("q/other/in/{name}.csv"), text).write("q/other/results/.keep", "");
    }
    fs::rename(folder.path("out"), folder.path("q/other/results/out")).unwrap();
    assert!(!folder.formic(&["report", "q/other/results/out"]).stderr.contains("does not find"));
    assert_says(&folder.read("q/other/results/out/rerun.yaml"), &["input_folder: ../../.. "]);
}

#[test]
fn the_library_and_tuning_write_it_too() {
    let folder = project("");
    let experiment = Experiment::from_yaml(EXPERIMENT, folder.path("")).unwrap();
    formic::run_into(&experiment, folder.path("library"), Default::default()).unwrap();
    let tune = "tune: {metric: makespan_s, budget: 12, parameters: {pipelines.*.scheduler.backlog: {choice: [1, 2]}}}";
    folder.write("e.yaml", format!("{EXPERIMENT}{tune}")).formic(&["tune", "e.yaml", "--out", "tuned"]).ok();
    assert_says(&folder.read("tuned/report.html"), &["without the search"]);
    for out in ["library", "tuned"] {
        folder.formic(&["run", &format!("{out}/rerun.yaml"), "--out", "again", "--force"]).ok();
        assert_eq!(folder.read("again/runs.csv"), folder.read(&format!("{out}/runs.csv")));
    }
}

#[test]
fn a_manifest_without_the_experiments_text_gives_one_with_the_same_scenarios() {
    let lone = "resources: {count: 2, mips: {uniform: [400, 900]}}\nworkload: {type: synthetic, count: 5, work_mi: 900}";
    let experiments = [
        EXPERIMENT.replace("{one: 1, all: null}", "[1, null]"),
        format!("{lone}\nsweep: {{resources.mips.uniform.1: [500, 2000], scheduler.batch: [2]}}"),
        format!(
            "{lone}\nsweep: {{workload.work_mi: [5, {{exponential: 9}}], resources.count: [1, 3], seed: [1, 2]}}"
        ),
        format!(
            "{lone}\nsweep: {{pipelines.*.discovery.type: [random-walk, central], workload.cores.choice: [[1], [1, 1]]}}"
        ),
        format!(
            "{lone}\nsweep: {{resources: [{{cores: 2}}, [{{}}, {{id: b}}]], pipelines.*.allocation: [mct, {{type: ant-colony, alpha: 2}}]}}"
        ),
    ];
    for experiment in experiments {
        let folder = project("");
        folder.write("e.yaml", &experiment).formic(&run_into("results/old", &[])).ok();
        let mut manifest = Manifest::read(&folder.path("results/old")).unwrap();
        (manifest.experiment_file, manifest.input_folder) = (None, None);
        folder.write("results/old/manifest.json", serde_json::to_string(&manifest).unwrap());
        folder.formic(&["report", "results/old"]).ok();
        assert_says(&folder.read("results/old/report.html"), &["rebuilt from"]);
        folder.formic(&["run", "results/old/rerun.yaml", "--out", "again"]).ok();
        assert_eq!(
            Manifest::read(&folder.path("again")).unwrap().scenarios,
            manifest.scenarios,
            "{experiment}"
        );
        assert_eq!(folder.read("again/runs.csv"), folder.read("results/old/runs.csv"), "{experiment}");
    }
}

#[test]
fn a_users_own_file_of_that_name_is_kept() {
    let folder = project("");
    folder.write("out/rerun.yaml", "mine").formic(&run_into("out", &["--force"])).refused(&["not formic's"]);
    assert_eq!(folder.read("out/rerun.yaml"), "mine");
}

#[test]
fn other_inputs_of_the_same_names_are_not_taken_for_the_folders_own() {
    let folder = project("");
    folder.formic(&run_into("out", &[])).ok();
    for name in ["grid", "tasks-a", "tasks-b"] {
        let path = format!("in/{name}.csv");
        folder.write(&format!("other/{path}"), folder.read(&path).replace("700", "701"));
    }
    fs::rename(folder.path("out"), folder.path("other/out")).unwrap();
    let rerun = || folder.formic(&["run", "other/out/rerun.yaml", "--out", "again"]);
    rerun().refused(&["`in/tasks-b.csv` that differs", "a copy"]);
    folder.write("other/out/copy.yaml", folder.read("other/out/rerun.yaml"));
    folder.formic(&["run", "other/out/copy.yaml", "--out", "copy"]).ok();

    folder.formic(&["report", "other/out"]).ok();
    rerun().ok();
    assert_eq!(folder.read("again/runs.csv"), folder.read("other/out/runs.csv"));
}
