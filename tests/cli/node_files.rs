//! What `check` and the exports say of nodes, memory, GPUs and power.

use formic::core::{Seed, Stream};

use crate::support::{Folder, assert_says};

const RUN: [&str; 7] = ["run", "e.yaml", "--out", "out", "--tasks", "--batsim", "--audit"];

fn project(settings: &str, tasks: &str) -> Folder {
    let folder = Folder::new();
    folder.write("t.csv", tasks).write("e.yaml", format!("workload: {{type: csv, path: t.csv}}\n{settings}"));
    folder
}

fn column(folder: &Folder, export: &str, name: &str) -> Vec<String> {
    folder.column(&format!("out/{export}/s0-p-r0.csv"), name)
}

#[test]
fn the_exports_have_the_nodes_that_each_task_had_and_their_cores() {
    let tasks = "id,work_mi,cores,nodes,memory_mb,gpus,exclusive,resource\n\
                 a,1000,1,,0,0,true,one\nb,1000,2,2,8,0,false,rack\nc,1000,1,,0,0,true,rack\n\
                 d,1000,7,,0,0,false,rack\ne,1000,1,,0,9,false,\n";
    let resources = "resources: [{id: one, cores: 2}, {id: rack, nodes: 4, cores: 4}]";
    let folder = project(&format!("{resources}\npipelines: {{p: {{allocation: fcfs}}}}"), tasks);
    folder.formic(&RUN).ok();
    assert_eq!(column(&folder, "tasks", "node_list"), ["0", "0-1", "2", "0-1 3", ""]);
    assert_eq!(column(&folder, "tasks", "resource"), ["one", "rack", "rack", "rack", ""]);
    for name in ["nodes", "memory_mb", "gpus", "exclusive"] {
        assert_eq!(column(&folder, "tasks", name), folder.column("t.csv", name));
    }
    assert_eq!(column(&folder, "jobs", "allocated_resources"), ["0-1", "2 6", "10-13", "3-5 7-9 14"]);
}

#[test]
fn a_dispatcher_that_tells_no_nodes_apart_lists_none() {
    let settings = "resources: {nodes: 2, cores: 2}\npipelines: {p: {dispatcher: time-shared}}";
    let folder = project(settings, "work_mi,cores\n5,3\n");
    folder.formic(&RUN).ok();
    assert_eq!(column(&folder, "tasks", "node_list"), [""]);
    assert_eq!(column(&folder, "jobs", "allocated_resources"), ["0-2"]);
}

#[test]
fn check_names_why_a_task_has_no_match() {
    let resources =
        "resources: [{id: rack, nodes: 4, cores: 4, memory_mb: 100}, {id: box, memory_mb: 9, gpus: 2}]";
    for (fields, cause) in [
        ("1,,,,gpu,,", "no resource has that class"),
        ("1,,,,,k,", "no such resource has that key"),
        ("1,,401,,,,", "no such resource has `memory_mb` above 400"),
        ("1,,,3,,,", "no such resource has `gpus` above 2"),
        ("5,5,,,,,", "no such resource has `nodes` above 4"),
        ("2,,,1,,,", "no such resource has all that at once"),
        ("1,1,101,,,,", "no such resource has all that on one node"),
        ("9,2,,,,,", "no such resource has 2 nodes that each hold an equal share"),
        ("2,,,,,,box", "its `resource`, `box`, does not have `cores` above 1"),
        ("1,,,,gpu,,box", "its `resource`, `box`, does not have that class"),
        ("1,,,,,,Rakc", "its `resource`, `Rakc`, does not exist; did you mean `rack`?"),
    ] {
        let tasks = format!("work_mi,cores,nodes,memory_mb,gpus,class,key,resource\n1,1,,,,,,\n1,{fields}\n");
        let warning = project(resources, &tasks).formic(&["check", "e.yaml"]).stderr;
        assert_says(&warning, &["1 of 2 tasks match no resource", &format!(", but {cause}")]);
    }
}

#[test]
fn check_counts_the_tasks_and_resources_that_a_plain_search_finds_no_match_for() {
    let mut rng = Seed::from(5).rng(Stream::Workload);
    for _ in 0..10 {
        let mut draw = |count, highest: [usize; 4]| -> Vec<_> {
            (0..count).map(|_| highest.map(|highest| 1 + rng.below(highest))).collect()
        };
        let (resources, tasks) = (draw(40, [4, 6, 6, 3]), draw(30, [4, 24, 24, 9]));
        let table = |rows: &[[usize; 4]], start: &str| -> String {
            rows.iter()
                .map(|[nodes, cores, mb, gpus]| format!("{start}{nodes},{cores},{mb},{gpus}\n"))
                .collect()
        };
        let header = "nodes,cores,memory_mb,gpus\n";
        let folder = project("resources: {file: r.csv}", &format!("work_mi,{header}{}", table(&tasks, "1,")));
        folder.write("r.csv", format!("{header}{}", table(&resources, "")));
        let fits = |task: &[usize; 4], on: &[usize; 4]| {
            task[0] <= on[0] && (1..4).all(|at| task[at] <= task[0] * on[at])
        };
        let rejected = tasks.iter().filter(|task| !resources.iter().any(|on| fits(task, on))).count();
        let unused = resources.iter().filter(|on| !tasks.iter().any(|task| fits(task, on))).count();
        let expected = [format!(" {rejected} of 30 tasks"), format!(" {unused} of 40 resources")];
        assert_says(&folder.formic(&["check", "e.yaml"]).stderr, &[&expected[0], &expected[1]]);
    }
}

#[test]
fn check_warns_if_only_some_resources_state_their_power() {
    let check = |resources| project(resources, "work_mi\n1\n").formic(&["check", "e.yaml"]).stderr;
    let expected = "warning: 2 of 3 resources have no `idle_w` and `busy_w`, so `energy_kwh` leaves them out; \
                    the first is `1`\n";
    assert_eq!(check("resources: [{idle_w: 0, busy_w: 9}, {count: 2}]"), expected);
    assert_eq!(check("resources: {count: 2, idle_w: 0, busy_w: 9}"), "");
}
