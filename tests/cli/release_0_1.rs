//! Folders that release 0.1.0 wrote. The fixtures are its output, less the reports and figures, which `formic
//! report` draws again. Never write them anew: a failure here means that users' folders no longer open.

use std::path::Path;

use crate::run::contents;
use crate::support::{Folder, rows};

/// A scratch folder with each fixture copied to the given path.
fn with(fixtures: &[(&str, &str)]) -> Folder {
    let (folder, all) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/release-0.1"));
    for (name, text) in contents(&all) {
        for (fixture, place) in fixtures {
            name.strip_prefix(fixture).map(|rest| folder.write(&format!("{place}{rest}"), &text));
        }
    }
    folder
}

/// Asserts that every figure of the folder's `runs.csv` is loaded, and that its report can be drawn.
#[track_caller]
fn assert_opens_whole(folder: &Folder, name: &str, runs: usize, drawn: usize) {
    let before = contents(&folder.path(name));
    let (results, table) = (formic::load(folder.path(name)).unwrap(), rows(&before["runs.csv"]));
    assert_eq!((results.runs.len(), table.len(), results.digests.len()), (runs, runs, drawn));
    for (run, row) in results.runs.iter().zip(table) {
        let shared: Vec<_> =
            run.metrics.iter().filter(|(metric, _)| row.contains_key(metric.name())).collect();
        assert!(run.run == row["run"] && shared.len() >= 25);
        shared.into_iter().for_each(|(metric, value)| assert_eq!(value, row[metric.name()].parse().ok()));
    }
    folder.formic(&["report", name]).ok();
    let after = contents(&folder.path(name));
    let rewritten = ["manifest.json", "summary.csv", "comparisons.csv"];
    assert!(before.iter().all(|(file, text)| rewritten.contains(&file.as_str()) || after[file] == *text));
    let summary = rows(&after["summary.csv"]);
    for old in rows(&before["summary.csv"]) {
        assert!(summary.iter().any(|new| old.iter().all(|(column, cell)| new[column] == *cell)), "{old:?}");
    }
    assert_eq!(after.keys().filter(|file| file.contains("gantt") && !file.contains(".wide.")).count(), drawn);
    formic::load(folder.path(name)).unwrap();
}

#[test]
fn results_and_records_open_whole() {
    let folder = with(&[("", "")]);
    assert_opens_whole(&folder, "sweep", 8, 4);
    assert_opens_whole(&folder, "named-exec", 1, 1);
    assert_opens_whole(&folder, "rows-exec", 1, 1);
    folder.formic(&["run", "rows-exec/replay.yaml"]).ok();
    assert!(!folder.path("rows-exec/rerun.yaml").exists());

    folder.formic(&["run", "sweep/rerun.yaml", "--out", "again"]).ok();
    let makespans = |name| folder.column(name, "makespan_s");
    assert_eq!(makespans("again/runs.csv"), makespans("sweep/runs.csv"));
}

#[test]
fn a_users_files_with_names_that_formic_has_taken_since_are_kept() {
    let (folder, names) = (with(&[("", "")]), ["sweep/rerun.yaml", "sweep/figures/scenario-0-time.svg"]);
    names.iter().for_each(|name| _ = folder.write(name, "mine"));
    for _ in 0..2 {
        let output = folder.formic(&["report", "sweep"]);
        assert!(
            names.iter().all(|name| output.stderr.contains(&format!("{name} is not formic's"))),
            "{output:?}"
        );
        output.ok();
        assert_eq!(names.map(|name| folder.read(name)), ["mine"; 2]);
    }
    assert!(folder.read("sweep/report.html").contains("scenario-0-ranking.svg"));
    assert!(!folder.read("sweep/manifest.json").contains("rerun.yaml"));
}

#[test]
fn shards_merge() {
    let folder = with(&[("shard", "shard")]);
    folder.formic(&["merge", "shard-0", "shard-1", "--out", "merged"]).ok();
    assert_eq!(folder.column("merged/runs.csv", "makespan_s"), ["3.6884038918659665", "1.3960886566723476"]);
    folder.formic(&["report", "merged"]).ok();
}

#[test]
fn lines_without_checksums_may_not_contradict_each_other() {
    let folder = with(&[("sweep", "sweep")]);
    let journal = folder.read("sweep/journal.jsonl");
    folder.write("sweep/journal.jsonl", journal.repeat(2)).formic(&["report", "sweep"]).ok();
    let edited = journal.replacen("\"makespan_s\":", "\"makespan_s\":1", 1);
    folder
        .write("sweep/journal.jsonl", journal + &edited)
        .formic(&["report", "sweep"])
        .refused(&["7 of 8", "line 9"]);
}

#[cfg(unix)]
#[test]
fn resuming_a_record_runs_only_what_failed() {
    let folder = with(&[("named.", "a/named."), ("named-exec", "a/results/named-exec")]);
    folder.write("a/mended", "");
    for skipped in ["skipped 2 of 3", "skipped 3 of 3"] {
        assert!(folder.formic(&["exec", "a/named.yaml"]).stderr.contains(skipped));
        assert_eq!(folder.read("a/ran"), "build\n");
    }
    assert_opens_whole(&folder, "a/results/named-exec", 1, 1);
    assert_eq!(rows(&folder.read("a/results/named-exec/runs.csv"))[0]["failed_attempts"], "1");
}

#[cfg(unix)]
#[test]
fn rows_without_ids_may_have_moved_or_got_ids_since() {
    let (b, twice) = ("test -e mended && echo b >> ran", "echo twice >> ran");
    let tables = [
        (None, "b\n"),
        (Some(format!("command\necho new >> ran\necho c >> ran\n{twice}\n{twice}\n{b}\n")), "new\nb\n"),
        (Some(format!("command\n{twice}\n{twice}\n{twice}\necho a >> ran\n")), "twice\n"),
        (Some(format!("id,command\nw,echo a >> ran\nx,{twice}\ny,{twice}\nz,{b}\n")), "twice\ntwice\nb\n"),
    ];
    for (table, ran) in tables {
        let folder = with(&[("rows.", "rows."), ("rows-exec", "results/rows-exec")]);
        table.map(|table| folder.write("rows.csv", table));
        for _ in 0..2 {
            folder.write("mended", "").formic(&["exec", "rows.yaml"]).ok();
            assert_eq!(folder.read("ran"), ran);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_record_under_the_working_folder_alone_stops_exec_until_the_user_chooses() {
    let (old, new) = ("results/named-exec", "a/results/named-exec");
    for choice in ["move", old, new] {
        let folder = with(&[("named.", "a/named."), ("named-exec", old)]);
        folder.write("a/mended", "");
        let advice = [
            &format!("move it to {new}, or always add --out {old}")[..],
            &format!("afresh: add --out {new}"),
        ];
        folder.formic(&["exec", "a/named.yaml"]).refused(&advice);
        assert!(!folder.path("a/ran").exists() && !folder.path("a/results").exists());
        if choice == "move" {
            std::fs::rename(folder.path("results"), folder.path("a/results")).unwrap();
        } else {
            folder.formic(&["exec", "a/named.yaml", "--out", choice]).ok();
        }
        assert_eq!(folder.formic(&["exec", "a/named.yaml"]).status, Some(if choice == old { 2 } else { 0 }));
        assert_eq!(folder.read("a/ran"), if choice == new { "fetch\nbuild\npack\n" } else { "build\n" });
    }
}

#[cfg(unix)]
#[test]
fn a_record_goes_to_the_file_that_made_it_and_not_to_a_namesake() {
    let folder = with(&[("named.", "named."), ("named-exec", "results/named-exec")]);
    let namesake = |name: &str, row: &str| {
        folder.write(
            &format!("{name}.yaml"),
            folder.read("named.yaml").replace("named.csv", &format!("{name}.csv")),
        );
        folder.write(&format!("{name}.csv"), format!("id,command\n{row}\n"));
        folder.formic(&["exec", &format!("{name}.yaml")])
    };
    namesake("other", "fetch,echo other >> ran").ok();
    // Under 0.1 the two would have shared the record, so this command may have run.
    namesake("alike", "fetch,echo fetch >> ran").refused(&["nothing was run", "from formic 0.1"]);
    folder.write("mended", "").formic(&["exec", "named.yaml"]).ok();
    assert_eq!(folder.read("ran"), "other\nbuild\n");
}
