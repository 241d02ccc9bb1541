//! `formic report`, and the report of real runs.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use formic::report::digest::RunDigest;

use crate::figures::{digest, run};
use crate::support::Folder;

const EXPERIMENT: &str = r#"
name: "</title><script>document.write('ran' + 'script')</script>"
replications: 3
resources: [{id: "<b>&", cores: 2}, {mips: 3000}]
workload:
  type: synthetic
  count: 40
  interarrival_s: {exponential: 1}
  work_mi: {uniform: [1000, 9000]}
  priority: {choice: [0, 1]}
  user: {choice: [ann, "</svg>"]}
pipelines:
  "<script>": {}
  "../x": {allocation: mct}
  "=1+1": {allocation: min-min}
"#;

fn finished() -> (Folder, String) {
    let folder = Folder::new();
    let table = folder.write("e.yaml", EXPERIMENT).formic(&["run", "e.yaml", "--out", "out"]).ok();
    (folder, table)
}

fn detail(resources: &str, workload: &str) -> RunDigest {
    let pipelines = "pipelines: {p: {allocation: round-robin, discovery: central}}";
    let results =
        run(&format!("resources: {resources}\nworkload: {{type: synthetic, {workload}}}\n{pipelines}"));
    digest(&results, 0)
}

#[test]
fn the_report_is_drawn_again_from_the_folder_alone() {
    let (folder, table) = finished();
    let page = folder.read("out/report.html");
    for name in ["e.yaml", "out/report.html", "out/figures/ranking.svg"] {
        fs::remove_file(folder.path(name)).unwrap();
    }
    assert_eq!(folder.formic(&["report", "out"]).ok(), table);
    assert_eq!(folder.read("out/report.html"), page);
    assert!(page.contains(&folder.read("out/figures/ranking.svg")));
    assert_eq!(folder.formic(&["report", "out", "--format", "csv"]).ok(), folder.read("out/summary.csv"));
    assert!(table.contains("../x and =1+1 made identical schedules"), "{table}");
}

#[test]
fn a_folder_without_results_is_refused() {
    Folder::new().formic(&["report", "nowhere"]).refused(&["nowhere"]);
}

#[test]
fn every_figure_is_a_file_with_a_safe_name() {
    let (folder, _) = finished();
    let files = fs::read_dir(folder.path("out/figures")).unwrap();
    let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| !name.ends_with(".wide.svg"));
    names.sort();
    let expected = "activity.svg discovery.svg first-pheromone-level.svg flow-by-priority.svg flow-by-user.svg \
        flow.svg gantt-1-1.svg gantt-script.svg gantt-x.svg load.svg ranking.svg series-pheromone-level.svg time.svg";
    assert_eq!(names.join(" "), expected);
}

#[test]
#[cfg_attr(not(has_tools), ignore = "needs Chromium; set FORMIC_TOOLS")]
fn chromium_shows_every_figure_and_runs_nothing() {
    let (folder, _) = finished();
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--enable-logging=stderr",
    ]);
    // Chromium refuses to start as root with its sandbox.
    chromium.args((folder.path("e.yaml").metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", folder.path("profile").display()));
    let output =
        chromium.arg("--dump-dom").arg(folder.path("out/report.html")).output().expect("chromium on PATH");
    let (page, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));

    let figures = folder.read("out/report.html").matches("<figure>").count();
    assert!(figures >= 10 && page.matches("<svg ").count() == 2 * figures, "{log}");
    assert!(page.contains("<td class=\"label\">&lt;script&gt;</td>") && page.contains("&lt;/svg&gt;"));
    assert!(!page.contains("<script") && !page.contains("ranscript"));
    // A malformed figure, or a request that the page's policy blocks, would be logged to the console.
    assert!(!log.contains(":CONSOLE"), "{log}");
}

#[test]
fn the_digest_of_a_small_run_is_exact() {
    let detail = detail("[{}, {mips: 2000}]", "count: 4, work_mi: 10000");
    assert_eq!(detail.flow_s, [5.0, 10.0, 10.0, 20.0]);
    let loads: Vec<_> = detail.loads.iter().map(|load| (load.capacity_mips, load.work_mi)).collect();
    assert_eq!(loads, [(1000.0, 20000.0), (2000.0, 20000.0)]);
    let spans: Vec<_> =
        detail.gantt.spans.iter().map(|span| (span.row, span.start_s, span.finish_s)).collect();
    assert_eq!(spans, [(0, 0.0, 10.0), (1, 0.0, 5.0), (1, 5.0, 10.0), (0, 10.0, 20.0)]);
    let activity = [10, 40, 90].map(|step| (detail.activity[step].waiting, detail.activity[step].running));
    assert_eq!(activity, [(2.0, 2.0), (1.0, 2.0), (0.0, 1.0)]);
}

#[test]
fn the_digest_of_a_large_run_is_bounded_and_close() {
    // Each resource runs 2000 one-second tasks in a row, so flow times are uniform up to 2000 s.
    let detail = detail("{count: 20}", "count: 40000, work_mi: 1000");
    assert_eq!((detail.sampled_tasks, detail.flow_s[detail.flow_s.len() / 2 - 1]), (10_000, 1000.0));
    assert_eq!((detail.gantt.rows.len(), detail.gantt.spans.len()), (20, 0));
    assert!(detail.gantt.rows.iter().all(|row| row.last.as_ref().unwrap().0.finish_s == 2000.0));
}

#[test]
fn schedules_that_differ_only_in_their_times_have_different_hashes() {
    let results =
        run("resources: {}\nworkload: {type: synthetic, count: 2, work_mi: 1000, interarrival_s: 3}\n\
        pipelines: {a: {}, b: {queue: fifo}, late: {scheduler: {interval_s: 2}}}");
    let hash = |pipeline| results.runs.iter().find(|row| row.pipeline == pipeline).unwrap().schedule_hash;
    assert!(hash(0) == hash(1) && hash(0) != hash(2));
}

#[test]
fn first_values_are_kept_for_more_resources_than_lines_are() {
    for (count, kept) in [(20, 20), (100, 64)] {
        // The first resource has half the cores of the others, and so half their pheromone.
        let resources = format!("[{{cores: 1}}, {{count: {}, cores: 2}}]", count - 1);
        let results =
            run(&format!("resources: {resources}\nworkload: {{type: synthetic, count: 500, work_mi: 700}}"));
        let digest = digest(&results, 0);
        assert_eq!(digest.series[0].first_values, [vec![Some(50.0)], vec![Some(100.0); kept - 1]].concat());
        assert!(digest.completed.iter().all(|row| (row.work_mi - 700.0 * row.tasks as f64).abs() < 1e-6));
        let tasks: usize = digest.completed.iter().map(|row| row.tasks).sum();
        assert_eq!((digest.completed.len(), tasks == 500), (kept, kept == count));
    }
}
