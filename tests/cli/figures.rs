//! What the report's figures show, and their files.

use std::fs;
use std::process::Command;

use formic::Experiment;
use formic::experiment::analysis::Results;
use formic::report::digest::RunDigest;

use crate::run::assert_same;
use crate::support::{Folder, assert_says};

pub fn run(yaml: &str) -> Results {
    formic::run(&Experiment::from_yaml(&format!("name: test\n{yaml}"), ".").unwrap()).unwrap()
}

pub fn digest(results: &Results, pipeline: usize) -> RunDigest {
    serde_json::from_str(results.digests.iter().find(|saved| saved.pipeline == pipeline).unwrap().json.get())
        .unwrap()
}

pub struct Report(pub Vec<(String, String)>);

impl Report {
    pub fn of(results: &Results) -> Self {
        Self(formic::report::files(results))
    }

    fn svg(&self, name: &str) -> &str {
        let path = format!("figures/{name}.svg");
        &self.0.iter().find(|file| file.0 == path).unwrap_or_else(|| panic!("no {path}")).1
    }

    /// What a reader of the file sees, line by line.
    fn texts(&self, name: &str) -> Vec<String> {
        let svg = roxmltree::Document::parse(self.svg(name)).unwrap();
        svg.descendants()
            .filter(|node| node.has_tag_name("text"))
            .map(|node| node.text().unwrap().to_owned())
            .collect()
    }

    fn words(&self, name: &str) -> String {
        self.texts(name).join(" ").replace('\u{a0}', " ")
    }

    /// The figures that the page shows, in order.
    fn shown(&self) -> Vec<&str> {
        let links = self.0[0].1.split(".svg\">SVG</a>");
        let mut names = Vec::from_iter(links.filter_map(|before| Some(before.rsplit_once("\"figures/")?.1)));
        names.retain(|name| !name.contains('<'));
        names
    }
}

/// The percentages of a track as seconds at full use.
fn seconds(steps: &[u8], digest: &RunDigest) -> f64 {
    steps.iter().map(|&percent| f64::from(percent)).sum::<f64>() / 100.0 * digest.gantt.step_s.unwrap()
}

#[test]
fn a_small_schedule_has_its_transfers_failures_and_outages() {
    // The first task is sent from 0 to 2 and cut off at 5, and the second is sent from 2 to 4. Both begin anew at 7.
    let results = run("resources: {id: r, bandwidth_mbps: 8, outages: [[5, 7]]}
workload: {type: synthetic, count: 2, work_mi: 4000, input_mb: 2}
pipelines: {p: {allocation: mct, discovery: central}}");
    let digest = digest(&results, 0);
    let spans = digest
        .gantt
        .spans
        .iter()
        .map(|s| (&s.task[..], s.transfer_s.unwrap(), s.start_s, s.finish_s, s.failed));
    let expected = [
        ("0", [0.0, 2.0], 2.0, 5.0, true),
        ("1", [2.0, 4.0], 5.0, 5.0, true),
        ("0", [7.0, 9.0], 9.0, 13.0, false),
        ("1", [9.0, 11.0], 13.0, 17.0, false),
    ];
    assert_eq!((Vec::from_iter(spans), &digest.gantt.outages[..]), (expected.into(), &[(0, 5.0, 7.0)][..]));
    let row = &digest.gantt.rows[0];
    assert_eq!(
        [&row.run, &row.failed, &row.link, &row.down].map(|steps| seconds(steps, &digest)),
        [8.0, 3.0, 8.0, 2.0]
    );
    let parts = digest.wait_parts;
    assert_eq!([parts.total_s, parts.failed_s, parts.transfer_s, parts.for_cores_s], [22.0, 8.0, 4.0, 2.0]);
    assert!((digest.loads[0].capacity_mips - 1000.0 * 15.0 / 17.0).abs() < 1e-9);

    let report = Report::of(&results);
    let keys = ["Attempts that failed", "Link carrying input", "Down or absent", "Last to end: task 1 on r"];
    assert_says(&report.words("gantt-p"), &keys);
    assert!(report.svg("gantt-p").contains("<title>0</title>"));
    assert_says(&report.words("time"), &["15", "Queue", "Failed attempts", "Transfer", "Run"]);
}

#[test]
fn large_schedules_are_whole_on_shared_axes_with_the_straggler() {
    // In turn, the slow resource gets 500 tasks of 10 s each.
    let results = run("resources: [{id: fast, count: 99}, {id: slow, mips: 100}]
workload: {type: synthetic, count: 50000, work_mi: 1000}
pipelines: {in-turn: {allocation: round-robin, discovery: central}, greedy: {allocation: fcfs, discovery: central}}");
    let [in_turn, greedy] = [0, 1].map(|pipeline| digest(&results, pipeline));
    let names = |digest: &RunDigest| Vec::from_iter(digest.gantt.rows.iter().map(|row| row.name.clone()));
    assert_eq!(names(&in_turn), names(&greedy));
    assert_eq!((&names(&greedy)[0][..], &names(&greedy)[16][..]), ("fast-0 to 5", "slow"));
    assert_eq!((in_turn.gantt.sampled_tasks, in_turn.gantt.spans.len()), (Some(20_000), 0));
    let busy_s: f64 =
        in_turn.gantt.rows.iter().map(|row| seconds(&row.run, &in_turn) * f64::from(row.cores)).sum();
    assert!((busy_s / (49_500.0 + 5000.0) - 1.0).abs() < 0.02, "{busy_s}");
    assert!(results.digests.iter().all(|saved| saved.json.get().len() < 50_000));

    let report = Report::of(&results);
    assert_says(&report.words("gantt-in-turn"), &["5000 Time (s)", "task 49999 on slow, after running 10 s"]);
    let axes =
        |name| Vec::from_iter(report.texts(name).into_iter().skip(1).take_while(|text| text != "Time (s)"));
    assert_eq!(axes("gantt-in-turn"), axes("gantt-greedy"));
}

#[test]
fn the_steps_add_up_to_the_work_done_and_wasted() {
    for (seed, dispatcher, count) in
        [(1, "space-shared", 7), (2, "space-shared", 70), (3, "time-shared", 70), (4, "time-shared", 7)]
    {
        let results = run(&format!(
            "seed: {seed}
resources: {{count: {count}, cores: 4, mtbf_s: 200, mttr_s: 40, task_failure_probability: 0.3}}
workload: {{type: synthetic, count: 3000, work_mi: {{exponential: 9000}}, cores: {{choice: [1, 3]}}}}
pipelines: {{p: {{allocation: mct, dispatcher: {dispatcher}}}}}"
        ));
        let (digest, metric) = (digest(&results, 0), |name| {
            results.runs[0].metrics.get(formic::engine::Metric::named(name)).unwrap()
        });
        let rows = digest.gantt.rows.iter();
        let drawn: f64 = rows
            .map(|row| (seconds(&row.run, &digest) + seconds(&row.failed, &digest)) * f64::from(row.cores))
            .sum();
        let total =
            metric("utilization") * metric("makespan_s") * 4.0 * f64::from(count) + metric("wasted_core_s");
        assert!((drawn / total - 1.0).abs() < 0.03, "{seed}: {drawn} {total}");
    }
}

#[test]
fn a_resource_on_which_every_attempt_fails_is_drawn_to_its_last_failure() {
    let results = run("resources: [{id: good, count: 2}, {id: bad, task_failure_probability: 1}]
workload: {type: synthetic, count: 450, work_mi: 1000, interarrival_s: 1}
pipelines: {p: {allocation: round-robin, discovery: central}}");
    let gantt = digest(&results, 0).gantt;
    assert!(gantt.spans.is_empty() && gantt.rows[2].last.is_none());
    assert!(gantt.rows[2].end_s.unwrap() > 445.0, "{:?}", gantt.rows[2].end_s);
}

#[test]
fn bursts_on_a_shared_core_are_drawn_at_their_true_use() {
    let folder = Folder::new();
    let tasks = String::from_iter((0..2000).map(|task| format!("{},100\n", task / 20 * 10)));
    let path = folder.path("tasks.csv");
    fs::write(&path, format!("submit_s,work_mi\n{tasks}")).unwrap();
    let results = run(&format!(
        "resources: {{id: r}}\nworkload: {{type: csv, path: {path:?}}}
pipelines: {{p: {{allocation: mct, dispatcher: time-shared}}}}"
    ));
    let digest = digest(&results, 0);
    let drawn_s = seconds(&digest.gantt.rows[0].run, &digest);
    assert!((drawn_s - 200.0).abs() < 5.0, "{drawn_s}");
}

#[test]
fn a_few_huge_or_late_tasks_among_many_are_all_drawn() {
    // Five tasks of 4000 s on 32 cores hold over nine tenths of the work, and they alone are late.
    let task = |task| format!("{task},{}\n", if task % 9000 == 4321 { "4e6,32,100" } else { "1000,1,100" });
    let folder = Folder::new();
    folder.write(
        "tasks.csv",
        format!("submit_s,work_mi,cores,deadline_s\n{}", String::from_iter((0..45_000).map(task))),
    );
    let results = run(&format!(
        "resources: {{cores: 40}}\nworkload: {{type: csv, path: {:?}}}\npipelines: {{p: {{allocation: mct}}}}",
        folder.path("tasks.csv")
    ));
    let thin_line = |results| Report::of(results).words("gantt-p").contains("A thin line");
    let sampled =
        run("resources: {id: r}\nworkload: {type: synthetic, count: 21000, work_mi: 1}\npipelines: {p: {}}");
    assert_eq!([&results, &sampled].map(thin_line), [false, true]);
    let digest = digest(&results, 0);
    let drawn_core_s = 40.0 * seconds(&digest.gantt.rows[0].run, &digest);
    assert!((drawn_core_s / (5.0 * 4000.0 * 32.0 + 44_995.0) - 1.0).abs() < 0.02, "{drawn_core_s}");
    let step_s = digest.activity[1].time_s - digest.activity[0].time_s;
    let running_s: f64 = digest.activity.iter().map(|step| step.running * step_s).sum();
    assert!((running_s - (5.0 * 4000.0 + 44_995.0)).abs() < 0.01, "{running_s}");
    assert_eq!((digest.lateness_s, digest.late_share), (vec![3900.0; 5], Some(5.0 / 45_000.0)));
}

#[test]
fn lateness_says_that_it_lacks_the_misses_of_the_warm_up() {
    let results = run("warmup_s: 15\nresources: {id: r}\npipelines: {p: {}}
workload: {type: synthetic, count: 4, work_mi: 2000, interarrival_s: 10, deadline_s: 1}");
    let misses = results.runs[0].metrics.get(formic::engine::Metric::DeadlineMisses);
    assert_eq!((misses, digest(&results, 0).lateness_s.len()), (Some(4.0), 2));
    assert_says(Report::of(&results).svg("lateness"), &["the count of deadline misses has them"]);
}

#[test]
fn ranks_over_two_instances_are_only_linked() {
    let leads = |counts| {
        let results = run(&format!(
            "resources: [{{mips: 100}}, {{mips: 900}}]\nworkload: {{type: synthetic, count: 9, work_mi: 900}}
pipelines: {{a: {{allocation: mct}}, b: {{allocation: round-robin}}}}
instances: workload.count\nsweep: {{workload.count: {counts}}}"
        ));
        Report::of(&results).shown().contains(&"instances-ranks-makespan-s")
    };
    assert_eq!(["[9, 10]", "[9, 10, 11]"].map(leads), [false, true]);
}

#[test]
fn activity_begins_with_the_first_ready_task_wherever_it_is_listed() {
    let folder = Folder::new();
    folder.write("tasks.csv", "id,work_mi,after\nchild,10000,parent\nparent,10000,\n");
    let path = folder.path("tasks.csv");
    let results = run(&format!(
        "resources: {{id: r}}\nworkload: {{type: csv, path: {path:?}}}\npipelines: {{p: {{}}}}"
    ));
    let activity = digest(&results, 0).activity;
    assert!(
        activity[0].time_s < 1.0 && activity.iter().all(|step| step.running.round() == 1.0),
        "{activity:?}"
    );
}

#[test]
fn gpus_are_drawn_in_use_and_waited_for() {
    // One GPU is used for 10 s, while a task waits that then uses all four for 10 s.
    let folder = Folder::new();
    folder.write("tasks.csv", "work_mi,gpus\n10000,1\n10000,4\n");
    let results = run(&format!(
        "resources: {{cores: 8, gpus: 4}}\nworkload: {{type: csv, path: {:?}}}
metrics: [mean_wait_s]\npipelines: {{p: {{queue: fifo, allocation: fcfs, discovery: central}}}}",
        folder.path("tasks.csv")
    ));
    let gpus = digest(&results, 0).gpus.unwrap();
    let at = |step: usize| [gpus.activity[step].running, gpus.activity[step].waiting].map(f64::round);
    assert_eq!((gpus.total, at(25), at(75)), (4.0, [1.0, 4.0], [4.0, 0.0]));
    let report = Report::of(&results);
    assert_says(&report.words("gpus"), &["GPUs in use", "GPUs waited for", "All GPUs"]);
    assert_says(&report.words("wait-by-gpus"), &["1 GPU", "4 GPUs"]);
    let unused =
        run("resources: {gpus: 4}\nworkload: {type: synthetic, count: 2, work_mi: 1}\npipelines: {p: {}}");
    assert!(!Report::of(&unused).0.iter().any(|file| file.0.contains("gpus")));
}

#[test]
fn resources_stay_in_order_of_their_work_if_one_was_long_down() {
    let report = Report::of(&run("resources: [{id: up, count: 60}, {id: down, outages: [[20, 90]]}]
workload: {type: synthetic, count: 6000, work_mi: {exponential: 1000}}
pipelines: {p: {allocation: fcfs, discovery: central}}"));
    let svg = roxmltree::Document::parse(report.svg("load")).unwrap();
    let curve =
        svg.descendants().filter_map(|node| node.attribute("d")).max_by_key(|path| path.len()).unwrap();
    let depth = |point: &str| point.split([' ', 'H']).nth(1).unwrap().parse::<f64>().unwrap();
    let depths = Vec::from_iter(curve.split('L').map(depth));
    assert!(depths.len() > 10 && depths.is_sorted(), "{curve}");
}

#[test]
fn the_worst_ranked_pipeline_is_drawn_beside_one_that_loses_tasks() {
    let slower = (1..=7).map(|index| format!("  p{index}: {{scheduler: {{interval_s: {}}}}}\n", 3 * index));
    let report = Report::of(&run(&format!(
        "resources: {{count: 4, task_failure_probability: 0.2}}
workload: {{type: synthetic, count: 40, work_mi: 1000, interarrival_s: 1.01}}
metrics: [mean_flow_s]
pipelines:\n  best: {{allocation: mct}}\n{}  lossy: {{scheduler: {{interval_s: 39, retries: 0}}}}",
        String::from_iter(slower)
    )));
    assert_says(&report.words("flow"), &["best", "p7", "lossy"]);
    assert!(report.shown().contains(&"gantt-p7"), "{:?}", report.shown());
}

/// Nineteen pipelines: each waits longer for its round than the one before, but the last not at all.
fn nineteen() -> String {
    let pipelines =
        (1..=18).map(|index| format!("  p{index}: {{scheduler: {{interval_s: {}}}}}\n", 3 * index));
    format!(
        "name: many\nresources: [{{cores: 8}}, {{cores: 8, mips: 2000}}]
workload: {{type: synthetic, count: 40, interarrival_s: 1.01, work_mi: 2000, priority: {{choice: [0, 1]}}}}
metrics: [mean_flow_s]\npipelines:\n{}  best: {{allocation: mct}}\n",
        String::from_iter(pipelines)
    )
}

#[test]
fn the_best_and_the_worst_are_in_every_figure_and_the_others_are_named() {
    let experiment = nineteen().replace("name: many\n", "") + "sweep: {workload.work_mi: [2000, 3000]}";
    let report = Report::of(&run(&experiment));
    let single = ["ranking", "time", "flow", "flow-by-priority", "load", "activity"]
        .map(|name| format!("scenario-0-{name}"));
    let sweep = ["sweep-mean-flow-s-over-work-mi", "sweep-mean-flow-s-overall"];
    for name in single.iter().map(String::as_str).chain(sweep) {
        let texts = report.texts(name);
        assert!(
            ["best", "p18"].iter().all(|pipeline| texts.iter().any(|text| text == pipeline)),
            "{name}: {texts:?}"
        );
        let has_all = (1..=18).all(|index| texts.contains(&format!("p{index}")));
        assert!(has_all || report.svg(name).contains("from the middle of the ranking: p"), "{name}");
    }
    assert!(
        ["scenario-0-gantt-best", "scenario-0-gantt-p18"].iter().all(|name| report.shown().contains(name))
    );
}

#[test]
fn all_variants_of_a_lone_pipeline_are_drawn_together() {
    let results = run("resources: [{}, {mips: 5000}]\nworkload: {type: synthetic, count: 30, work_mi: 5000}
pipelines: {p: {}}\nsweep: {pipelines.p.allocation: [olb, mct, fcfs, round-robin, met]}");
    let report = Report::of(&results);
    assert_says(&report.words("sweep-flow"), &["mct", "round-robin"]);
    assert!(["sweep-gantt-mct", "sweep-gantt-round-robin"].iter().all(|name| report.shown().contains(name)));
}

#[test]
fn figures_are_the_same_from_shards_with_a_history_and_after_growth() {
    let (folder, whole) = (
        Folder::new(),
        nineteen().replace("cores: 8}", "cores: 8, bandwidth_mbps: 9, mtbf_s: 9, mttr_s: 2}"),
    );
    let whole = whole.replace("count: 40", "count: 40, input_mb: 1");
    let run =
        |out, options: &[&str]| folder.formic(&[&["run", "e.yaml", "--out", out], options].concat()).ok();
    folder.write("e.yaml", whole.replace("  p1: {scheduler: {interval_s: 3}}\n", ""));
    run("grown", &[]);
    folder.write("e.yaml", &whole);
    for (out, options) in [
        ("one", &[][..]),
        ("grown", &[]),
        ("audited", &["--audit"]),
        ("a", &["--shard", "0/2"]),
        ("b", &["--shard", "1/2"]),
    ] {
        run(out, options);
    }
    folder.formic(&["merge", "a", "b", "--out", "merged"]).ok();
    for other in ["grown", "audited", "merged"] {
        assert_same(&folder, "one", other, &["journal.jsonl"]);
    }
}

#[test]
fn flow_times_leave_out_the_warm_up_as_the_table_does() {
    // A task of 3 s arrives each second, so the flow times are 3, 5, 7, 9 and 11.
    let results = run(
        "warmup_s: 2.5\nresources: {}\nworkload: {type: synthetic, count: 5, interarrival_s: 1, work_mi: 3000}",
    );
    let (digest, report) = (digest(&results, 0), Report::of(&results));
    let mean = digest.flow_s.iter().sum::<f64>() / digest.flow_s.len() as f64;
    assert_eq!(Some(mean), results.runs[0].metrics.get(formic::engine::Metric::MeanFlow));
    assert!(digest.flow_s.len() < 5 && digest.flow_s.ends_with(&[9.0, 11.0]), "{:?}", digest.flow_s);
    assert!(report.svg("flow").contains("tasks of the warm-up are left out"));
    assert_says(&report.words("activity"), &["End of the warm-up"]);
}

#[test]
fn a_study_of_discovery_leads_with_its_costs_and_shows_the_true_load() {
    let results = run("resources: {id: node, count: 64, class: {cycle: 4096}}
workload: {type: synthetic, count: 30, interarrival_s: 2, work_mi: 1000, class: {uniform: 4}}
pipelines: {ring: {allocation: mct}, central: {allocation: mct, discovery: central}}
sweep: {resources.count: [64, 2048]}");
    let report = Report::of(&results);
    let shown = report.shown();
    assert_eq!(shown[0], "sweep-mean-hops-over-count");
    assert!(shown.contains(&"sweep-upkeep-messages-over-count") && shown.contains(&"scenario-1-messages"));
    assert!(!shown.iter().any(|name| name.contains("makespan") || name.contains("flow")), "{shown:?}");
    assert_says(&report.words(shown[0]), &["Mean hops", "Resources"]);
    assert_says(&report.words("scenario-1-messages"), &["upkeep", "Resources = 2048"]);

    let digest: RunDigest = serde_json::from_str(results.digests[2].json.get()).unwrap();
    let work_mi: f64 = digest.loads.iter().map(|load| load.work_mi).sum();
    assert!(
        (work_mi - 30_000.0).abs() < 1e-6 && digest.loads[3].work_mi > 0.0 && digest.resource_count == 2048
    );
}

const FLAWED: &str = "name: flawed\nreplications: 3
resources: [{id: Žofie, mips: 500}, {id: flaky, task_failure_probability: 0.5}]
workload: {type: synthetic, count: 20, work_mi: {uniform: [1000, 9000]}}
pipelines: {patient: {allocation: mct}, hasty: {allocation: mct, scheduler: {retries: 0}}}";

#[test]
fn each_file_explains_its_own_signs() {
    let report = Report::of(&run(&FLAWED.replace("name: flawed\n", "")));
    assert_says(
        &report.words("ranking"),
        &["hasty !", "95% confidence interval", "Lower bound", "Hollow or !: not ranked"],
    );
    assert_says(&report.words("flow"), &["patient", "! means not ranked", "The first of 3 replications"]);
    assert_says(&report.words("load"), &["Žofie", "Work in proportion to capacity"]);
}

#[test]
fn a_folder_keeps_its_pdf_figures_until_told_otherwise() {
    let folder = Folder::new();
    folder.write("e.yaml", FLAWED).formic(&["run", "e.yaml", "--out", "out"]).ok();
    let pdf = || fs::read(folder.path("out/figures/ranking.pdf")).ok();
    assert_eq!(pdf(), None);
    folder.formic(&["report", "out", "--figures", "pdf"]).ok();
    let first = pdf().unwrap();
    // 3⅓ inches are 240 points, and the font comes along.
    assert_says(&String::from_utf8_lossy(&first), &["/MediaBox [0 0 240 ", "NotoSans", "/FontFile2"]);
    folder.formic(&["report", "out"]).ok();
    assert!(pdf().as_ref() == Some(&first));
    folder.write("e.yaml", FLAWED.replace("replications: 3", "replications: 4"));
    folder.formic(&["run", "e.yaml", "--out", "out"]).ok();
    assert!(pdf().unwrap() != first);
    folder.formic(&["report", "out", "--figures", "svg"]).ok();
    assert_eq!(pdf(), None);
}

#[test]
#[cfg_attr(not(has_tools), ignore = "needs pdfLaTeX and Poppler; set FORMIC_TOOLS")]
fn pdf_figures_go_into_a_paper_with_their_text() {
    let folder = Folder::new();
    folder.write("e.yaml", FLAWED).formic(&["run", "e.yaml", "--out", "out"]).ok();
    folder.formic(&["report", "out", "--figures", "pdf"]).ok();
    let paper = r"\documentclass{article}\usepackage{graphicx}\begin{document}
\includegraphics{out/figures/gantt-patient.pdf}\par\includegraphics[width=\textwidth]{out/figures/ranking.wide.pdf}
\end{document}";
    folder.write("paper.tex", paper);
    let call = |program: &str, args: &[&str]| {
        let output = Command::new(program).args(args).current_dir(folder.path(".")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    call("pdflatex", &["-halt-on-error", "paper.tex"]);
    assert_says(
        &call("pdftotext", &["paper.pdf", "-"]),
        &["Žofie", "Attempts that failed", "Makespan (s)", "Lower bound"],
    );
}

#[test]
fn the_busiest_links_are_drawn_only_for_a_network() {
    // Two tasks of 1 s each get 3 MB over an uplink of 1 MB/s, and over a link of their own of 2 MB/s.
    let on = |network: &str| {
        run(&format!(
            "resources: {{id: r, count: 2, bandwidth_mbps: 16, zone: rack}}
network: {{type: {network}, zones: [{{id: rack, bandwidth_mbps: 8, zone: site}}, {{id: site}}]}}
workload: {{type: synthetic, count: 2, work_mi: 1000, input_mb: 3}}
pipelines: {{p: {{allocation: round-robin, discovery: central}}}}"
        ))
    };
    for (network, makespan_s, label) in [("ideal", 4.0, "150%"), ("max-min", 7.0, "85.7%")] {
        let results = on(network);
        let links = digest(&results, 0).links.unwrap().busiest;
        let links = Vec::from_iter(links.iter().map(|link| (&link.name[..], link.data_mb, link.load)));
        let (shared, own) = (6.0 / makespan_s, 1.5 / makespan_s);
        assert_eq!(links, [("to zone rack", 6.0, shared), ("to r-0", 3.0, own), ("to r-1", 3.0, own)]);
        let report = Report::of(&results);
        assert_says(&report.words("links"), &["to zone rack", label]);
        assert_eq!(report.svg("links").contains("can pass 100%"), network == "ideal");
    }
    let plain =
        run("resources: {bandwidth_mbps: 8}\nworkload: {type: synthetic, count: 2, work_mi: 1, input_mb: 3}");
    assert!(!plain.digests[0].json.get().contains("links"));
}
