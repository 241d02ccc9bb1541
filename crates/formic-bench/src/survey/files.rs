//! Workflows and platforms of any size, in each format that formic reads.

use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;

use crate::inputs::write;

/// The parents of a task in a graph of layers. Every other layer is joined by one task that waits for all of it.
fn parents(task: usize, width: usize) -> Vec<usize> {
    let (layer, place) = (task / width, task % width);
    match layer {
        0 => Vec::new(),
        _ if place == 0 && layer % 2 == 0 => (task - width..task).collect(),
        _ => vec![task - width, task - width - place + (place + 1) % width],
    }
}

/// A workflow in the format that the file's extension names: `json`, `dax`, `dot`, `edges` for a table of edges, or
/// `after` for a table of tasks with that column. Each task writes one file, which its children read.
pub fn workflow(path: &Path, count: usize) -> io::Result<()> {
    let format = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let each = |separator, text: &dyn Fn(usize) -> String| (0..count).map(text).join(separator);
    let of_parents = |task, separator, text: &dyn Fn(usize) -> String| {
        parents(task, count.div_ceil(10)).into_iter().map(text).join(separator)
    };
    let run_s = |task| 1 + task % 17;
    let text = match format {
        "json" => {
            let tasks = each(",\n", &|task| {
                let [parents, inputs] =
                    ["t", "f"].map(|stem| of_parents(task, ",", &|parent| format!(r#""{stem}{parent}""#)));
                let files = format!(r#""inputFiles": [{inputs}], "outputFiles": ["f{task}"]"#);
                format!(r#"{{"name": "t", "id": "t{task}", "parents": [{parents}], {files}}}"#)
            });
            let files = each(",\n", &|task| format!(r#"{{"id": "f{task}", "sizeInBytes": 1000000}}"#));
            let runs =
                each(",\n", &|task| format!(r#"{{"id": "t{task}", "runtimeInSeconds": {}}}"#, run_s(task)));
            format!(
                r#"{{"schemaVersion": "1.5", "workflow": {{"execution": {{"tasks": [{runs}]}},
                "specification": {{"tasks": [{tasks}], "files": [{files}]}}}}}}"#
            )
        }
        "dax" => {
            let uses = |task, link| format!("<uses file='f{task}' link='{link}' size='1000000'/>");
            let jobs = each("\n", &|task| {
                let files = of_parents(task, "", &|parent| uses(parent, "input")) + &uses(task, "output");
                let parents = of_parents(task, "", &|parent| format!("<parent ref='t{parent}'/>"));
                let job = format!("<job id='t{task}' runtime='{}'>{files}</job>", run_s(task));
                format!("{job}<child ref='t{task}'>{parents}</child>")
            });
            format!("<adag>{jobs}</adag>")
        }
        "dot" => {
            let nodes = each("\n", &|task| {
                let edges = of_parents(task, "", &|parent| format!("t{parent} -> t{task} [size=1000000];"));
                format!("t{task} [size={}000000000]; {edges}", run_s(task))
            });
            format!("digraph {{{nodes}}}")
        }
        "edges" => {
            let rows = each("", &|task| of_parents(task, "", &|parent| format!("{parent},{task},1\n")));
            format!("from,to,data_mb\n{rows}")
        }
        _ => {
            let after = |task| of_parents(task, " ", &|parent| parent.to_string());
            let rows = each("\n", &|task| format!("{task},{}000,{}", run_s(task), after(task)));
            format!("id,work_mi,after\n{rows}")
        }
    };
    std::fs::write(path, text)
}

/// A SimGrid platform whose hosts are joined, ten to a switch, and whose routes must be searched for.
pub fn platform(path: &Path, hosts: usize) -> io::Result<()> {
    write(path, |out, _| {
        let racks = hosts.div_ceil(10);
        let ends = (0..hosts).map(|host| (format!("h{host}"), format!("s{}", host / 10)));
        let ends = ends.chain((0..racks).map(|rack| (format!("s{rack}"), "core".into()))).collect_vec();
        writeln!(out, "<platform version='4.1'><zone id='all' routing='Dijkstra'><router id='core'/>")?;
        (0..hosts).try_for_each(|host| writeln!(out, "<host id='h{host}' speed='1Gf' core='4'/>"))?;
        (0..racks).try_for_each(|rack| writeln!(out, "<router id='s{rack}'/>"))?;
        for (from, to) in ends {
            writeln!(out, "<link id='l{from}' bandwidth='125MBps' latency='50us'/>")?;
            writeln!(out, "<route src='{from}' dst='{to}'><link_ctn id='l{from}'/></route>")?;
        }
        writeln!(out, "</zone></platform>")
    })
}
