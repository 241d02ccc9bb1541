//! WfFormat, DAX and DOT, and streams of their copies.

use formic_inputs::limits::MAX_DEPTH;
use serde_json::json;

use crate::support::*;

/// The child comes first, parents are names and not ids, and only `split` declares its edge to `idle`.
pub const JOBS: &str = r#"{"schemaVersion": "1.2", "workflow": {"jobs": [
 {"name": "merge", "id": "1", "runtime": 2, "cores": 1.2, "parents": ["split", "split"], "files": [
  {"link": "input", "name": "a", "size": 9}, {"link": "input", "name": "b"}, {"link": "input", "name": "b"},
  {"link": "input", "name": "raw", "size": 5e9}]},
 {"name": "split", "id": "2", "runtime": 0.5, "parents": [], "children": ["idle"], "files": [
  {"link": "output", "name": "a", "size": 1000000}, {"link": "output", "name": "b", "size": 500000},
  {"link": "output", "name": "log", "size": 7}]},
 {"name": "idle", "id": "3", "runtime": 0, "cores": 0}]}}"#;

/// The same workflow, in which names repeat.
pub const SPECIFICATION: &str = r#"{"schemaVersion": "1.5", "workflow": {"specification": {"tasks": [
 {"name": "x", "id": "merge", "parents": ["split"], "inputFiles": ["a", "b", "raw"]},
 {"name": "x", "id": "split", "children": ["merge", "idle"], "outputFiles": ["a", "b", "log"]},
 {"name": "x", "id": "idle", "parents": ["split"]}],
 "files": [{"id": "a", "sizeInBytes": 1000000}, {"id": "b", "sizeInBytes": 500000}, {"id": "log", "sizeInBytes": 7}]},
 "execution": {"tasks": [{"id": "idle", "runtimeInSeconds": 0},
 {"id": "split", "runtimeInSeconds": 0.5}, {"id": "merge", "runtimeInSeconds": 2, "coreCount": 1.2}]}}}"#;

pub const READS_TOO_EARLY: &str = r#"<adag>
<job id="a" runtime="1"><uses file="late" link="input"/></job>
<job id="b" runtime="1"><uses file="late" link="output" size="1"/></job>
<child ref="b"><parent ref="a"/></child></adag>"#;

pub const DAX: &str = r#"<?xml version="1.0"?>
<adag xmlns="http://pegasus.isi.edu/schema/DAX" jobCount="3">
 <job id="merge" runtime="2" cores="2"><uses file="a" link="input" size="9"/><uses file="b" link="input"/></job>
 <job id="split" runtime="0.5">
  <uses file="a" link="output" size="1000000"/><uses file="b" link="inout" size="500000"/></job>
 <job id="idle" runtime="0"/>
 <child ref="merge"><parent ref="split"/><parent ref="split"/></child>
 <child ref="idle"><parent ref="split"/></child>
</adag>"#;

pub const DOT: &str = r#"// made by hand
digraph "a b" {
  size = "7,7"; graph [size="3,3"]
  merge [size ="2e9", label=<<b>}</b>>]; /* split -> nothing */
  split [label="say \"]\"" size=5e+8]
  idle [size=0]
# 7 "source"
  split:out:s -> merge [size="1500000"][color=red]
  "sp" + "lit" -> idle [size="0"];
}"#;

fn read(text: impl AsRef<[u8]>) -> Loaded {
    workload("workflow", text)
}

fn edges_of(text: &str) -> Vec<String> {
    edges(&first(&read(text).unwrap()))
}

#[test]
fn every_format_and_version_gives_the_same_workflow() {
    let tasks = JOBS.replace("\"jobs\"", "\"tasks\"");
    let with_units =
        tasks.replace("\"runtime\"", "\"runtimeInSeconds\"").replace("\"size\"", "\"sizeInBytes\"");
    let plain_dax = DAX.replace(r#"xmlns="http://pegasus.isi.edu/schema/DAX""#, "");
    let profile = r#"><profile namespace="pegasus" key="runtime">0.5</profile>"#;
    let dax_3 = DAX.replace("file=", "name=").replace(r#" runtime="0.5">"#, profile);
    for text in [JOBS, &tasks, &with_units, SPECIFICATION, DAX, &plain_dax, &dax_3, DOT] {
        let windows = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n"));
        for inputs in [read(text), read(gzip(text)), read(windows)].map(Result::unwrap) {
            let merge = format!("merge 0 2000/2000 x{} -", if text == DOT { 1 } else { 2 });
            assert_eq!(rows(&inputs), [&merge, "split 0 500/500 x1 -", "idle 0 0/0 x1 -"], "{text}");
            assert_eq!(edges(&first(&inputs)), ["split>merge 1.5", "split>idle 0"], "{text}");
            assert_eq!(column(&first(&inputs), |task| task.input_mb), [0.0; 3]);
            assert!(notes(&inputs).is_empty(), "{:?}", notes(&inputs));
        }
    }
}

#[test]
fn a_dax_file_has_the_size_that_each_parent_gives_it_and_negative_amounts_are_zero() {
    let job = |id, runtime, link, size| {
        format!(r#"<job id="{id}" runtime="{runtime}"><uses file="f" link="{link}" size="{size}"/></job>"#)
    };
    let writers = [job("a", 1, "output", 1e6), job("b", -3, "output", 2e6), job("c", 1, "output", -5.0)];
    let readers = [job("x", 1, "input", 7.0), job("y", 1, "input", 7.0), job("z", 1, "input", 7.0)];
    let children = r#"<child ref="x"><parent ref="c"/><parent ref="b"/><parent ref="a"/><parent ref="z"/></child>
        <child ref="y"><parent ref="b"/></child>"#;
    let inputs =
        read(format!(r#"<adag jobCount="9">{}{}{children}</adag>"#, writers.concat(), readers.concat()));
    let inputs = inputs.unwrap();
    assert_eq!(edges(&first(&inputs)), ["a>x 1", "b>x 2", "b>y 2", "c>x 0", "z>x 0"]);
    assert_eq!(rows(&inputs)[1], "b 0 0/0 x1 -");
    let expected = [
        "read 6 jobs, although `jobCount` is `9`",
        "took 0 for 1 output file with a negative size",
        "no edge carries 1 input file whose writer is not a parent of the reader",
        "took 0 for 1 task with a negative `runtime`",
    ];
    assert_eq!(notes(&inputs), expected);
}

#[test]
fn dot_counts_repeats_and_what_has_no_size() {
    let inputs =
        read("digraph { a [size=1000000]; a -> b [size=2e6] a -> b [size=3e6] b -> c [size=-1] a -> c }");
    let inputs = inputs.unwrap();
    assert_eq!(rows(&inputs), ["a 0 1/1 x1 -", "b 0 0/0 x1 -", "c 0 0/0 x1 -"]);
    assert_eq!(edges(&first(&inputs)), ["a>b 2", "a>c 0", "b>c 0"]);
    let expected = [
        "passed over 1 repeat of an edge; the first `size` counts",
        "took 0 for 1 edge with a negative `size`",
        "took 0 for 1 edge without a `size`",
        "took 0 for 2 tasks without a `size`",
    ];
    assert_eq!(notes(&inputs), expected);
}

#[test]
fn dot_has_chains_subgraphs_and_defaults() {
    let text = "STRICT Digraph { Node [size=1e6]; edge [size=1e6]\n\
        a -> subgraph s { node [size=2e6]; edge [size=5e6]; b -> c; a2 } -> d; {b c} -> é, f [size=3e6]; f [size=4e6] }";
    let inputs = read(text).unwrap();
    assert_eq!(column(&first(&inputs), |task| task.estimate_mi), [1.0, 2.0, 2.0, 2.0, 1.0, 1.0, 4.0]);
    let expected = "a>b 1,a>c 1,a>a2 1,b>c 5,b>d 1,b>é 3,b>f 3,c>d 1,c>é 3,c>f 3,a2>d 1";
    assert_eq!(edges_of(text).join(","), expected);
}

#[test]
fn mistakes_are_refused_on_their_line() {
    for (text, line, cause) in [
        (
            JOBS.replace(r#"["idle"]"#, r#"["idel"]"#),
            5,
            "`children` names `idel`, which is no task's id; did you",
        ),
        (JOBS.replace(r#"["idle"]"#, r#"["split"]"#), 5, "cycle: `split` -> `split`"),
        (
            JOBS.replace(r#""name": "idle""#, r#""name": "merge""#),
            8,
            "duplicate task id `merge`, first used on line 2",
        ),
        (JOBS.replace("0.5", "\"soon\""), 5, "expected a number"),
        (JOBS.replace("0.5", "1e14"), 5, "`work_mi` must be"),
        (SPECIFICATION.replace("execution", "plan"), 2, "no task has a run time"),
        (SPECIFICATION.replace(r#"{"id": "idle""#, r#"{"id": "split""#), 7, "lists the task `split` twice"),
        (r#"{"jobs": []}"#.to_owned(), 1, "not a WfFormat workflow"),
        (DAX.replace(r#"ref="idle""#, r#"ref="7""#), 8, "`ref` names `7`"),
        (DAX.replace(r#"ref="idle""#, r#"ref="split""#), 8, "cycle"),
        (READS_TOO_EARLY.to_owned(), 2, "cycle: `a` -> `b` -> `a`"),
        (DAX.replace("0.5", "0,5"), 4, "`runtime` must be a number"),
        (DAX.replace("inout", "both"), 5, "`link` must be"),
        (DAX.replace(r#"<job id="idle""#, r#"<dax id="idle""#), 6, "within a workflow"),
        ("\n<platform/>".to_owned(), 2, "not a DAX workflow"),
        (DOT.replace("-> idle", "-> idle -> split"), 9, "cycle: `split` -> `idle` -> `split`"),
        (DOT.replace("-> idle", "-- idle"), 9, "undirected"),
        (DOT.replace("-> idle", "-> idle-1"), 9, "`idle-1` has a hyphen"),
        (DOT.replace("digraph", "graph"), 2, "undirected"),
        (DOT.replace("2e9", "2 Gf"), 4, "`size` must be a number"),
        (DOT.replace("*/", ""), 4, "never closes"),
        (DOT.replace("\n}", "\n"), 10, "the end of the file"),
        (format!("{DOT}\ndigraph {{}}"), 11, "one graph in each file"),
        ("digraph {\na -> b }".to_owned(), 2, "no task has a `size`"),
        ("id,work_mi\na,1".to_owned(), 1, "use `type: csv`"),
    ] {
        refused_on(read(text), line, cause);
    }
    refused(read("digraph {}"), "no tasks");
    refused_on(read(b"digraph {\n\xe9 }"), 2, "not UTF-8");
}

#[test]
fn neither_nesting_nor_a_long_chain_exhausts_the_stack() {
    let nested =
        |open: &str, inner: &str, close: &str, depth| open.repeat(depth) + inner + &close.repeat(depth);
    let dot = |depth| read(format!("digraph {{ {} }}", nested("{", "a [size=1]", "}", depth)));
    assert_eq!(dot(MAX_DEPTH).unwrap().task_count(), 1);
    refused(dot(MAX_DEPTH + 1), "nested at most");
    refused(dot(200_000), "nested at most");
    assert_eq!(edges_of(&JOBS.replace("\"1.2\"", &nested("[", "", "]", 200_000))).len(), 2);
    assert_eq!(edges_of(&DAX.replace("</adag>", &(nested("<a>", "", "</a>", 50_000) + "</adag>"))).len(), 2);
    let chain = Vec::from_iter((0..200_000).map(|task| task.to_string())).join("->");
    assert_eq!(edges_of(&format!("digraph {{ 0 [size=1] {chain} }}")).len(), 199_999);
    refused(read(format!("digraph {{ {chain}->0 }}")), "(199980 more)");
}

#[test]
fn too_many_edges_or_copies_are_refused_before_they_are_made() {
    let nodes = |stem| Vec::from_iter((0..8000).map(|task| format!("{stem}{task}"))).join(" ");
    refused_on(
        read(format!("digraph {{ {{{}}} -> {{{}}} }}", nodes("a"), nodes("b"))),
        1,
        "at most 50000000 edges",
    );
    refused(workload_with("workflow", DOT, json!({"copies": 20_000_000})), "60000000 tasks, over the limit");
    refused(workload_with("workflow", DOT, json!({"window_s": 5})), "unknown key `window_s`");
}

#[test]
fn copies_are_workflows_of_their_own() {
    let inputs = workload_with("workflow", DAX, json!({"copies": 2, "interarrival_s": 60})).unwrap();
    assert!(inputs.is_fixed());
    assert_eq!(rows(&inputs)[2..4], ["0/idle 0 0/0 x1 -", "1/merge 60 2000/2000 x2 -"]);
    let instance = first(&inputs);
    assert_eq!(
        edges(&instance),
        ["0/split>0/merge 1.5", "0/split>0/idle 0", "1/split>1/merge 1.5", "1/split>1/idle 0"]
    );
    let workflows = instance.tasks().map(|task| instance.workload().workflow(task).unwrap().index());
    assert_eq!(Vec::from_iter(workflows), [0, 0, 0, 1, 1, 1]);
}

#[test]
fn random_gaps_are_drawn_for_each_replication() {
    let options = json!({"copies": 3, "interarrival_s": {"exponential": 60}, "estimate_factor": 2});
    let inputs = workload_with("workflow", DOT, options).unwrap();
    let submits_s = |number| column(&replication(&inputs, number), |task| task.submit_s);
    assert!(!inputs.is_fixed() && submits_s(0) == submits_s(0) && submits_s(0) != submits_s(1));
    assert_eq!(Vec::from_iter(submits_s(1).chunk_by(|a, b| a == b).map(<[_]>::len)), [3; 3]);
    assert_eq!((inputs.task_count(), edges(&first(&inputs)).len()), (9, 6));
}
