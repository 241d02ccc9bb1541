//! The readers on published workloads and platforms.

use std::fs;

use formic::engine::Metric::{Completed, Makespan, MeanWait};
use formic_tests::data;

use super::{Row, load, log, rows};
use crate::support::{assert_close, figures};

pub fn files(folder: &str) -> Vec<String> {
    let name = |entry: fs::DirEntry| format!("{folder}/{}", entry.file_name().to_string_lossy());
    let names: Vec<_> = fs::read_dir(data(folder)).unwrap().map(|entry| name(entry.unwrap())).collect();
    assert!(!names.is_empty(), "{folder} is empty");
    names
}

fn reference(table: &str, file: &str) -> Row {
    rows(table).into_iter().find(|row| row["file"] == file).expect(file)
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn logs_and_matrices_have_their_reference_sizes() {
    let numbers = |row: &Row, columns: [&str; 2]| columns.map(|column| row[column].parse::<usize>().unwrap());
    for file in files("swf") {
        let row = reference("swf-reference.csv", &file);
        let instance = log(&row).instance;
        let size = [instance.platform().resources()[0].cores as usize, instance.workload().len()];
        assert_eq!(size, numbers(&row, ["cores", "tasks"]), "{file}");
    }
    for (folder, machines) in [("braun", "16"), ("hcsp", "null")] {
        for file in files(folder) {
            let case = load(&format!("workload: {{type: etc, path: {file}, machines: {machines}}}")).unwrap();
            let size = [case.instance.workload().len(), case.instance.platform().resources().len()];
            assert_eq!(
                size,
                numbers(&reference("etc-reference.csv", &file), ["tasks", "machines"]),
                "{file}"
            );
        }
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn batsim_workloads_load_or_name_the_profile_that_is_not_modelled() {
    let tasks = |file: &str| {
        load(&format!("workload: {{type: batsim, path: {file}}}")).map(|case| case.instance.workload().len())
    };
    let loading = [("batsim/example_workload_hpc_seed1_jobs250.json", 250), ("batsim/test_delays.json", 10)];
    for (file, count) in loading {
        assert_eq!(tasks(file), Ok(count));
    }
    let error = tasks("batsim/test_walltime.json").unwrap_err();
    assert!(error.contains("`compute_only_10s` has the type `ptask_homogeneous`"), "{error}");
    for file in files("batsim").iter().filter(|file| loading.iter().all(|(name, _)| name != file)) {
        assert!(tasks(file).unwrap_err().contains("which formic does not model"), "{file}");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn simgrid_platforms_load() {
    let size = |file: &str| {
        let inputs =
            format!("resources: {{file: {file}}}\nworkload: {{type: synthetic, count: 1, work_mi: 1}}");
        let instance = load(&inputs).unwrap().instance;
        let resources = instance.platform().resources();
        (resources.len(), resources.iter().map(|spec| spec.total_cores()).sum::<u32>())
    };
    assert!(files("simgrid").iter().all(|file| size(file).0 > 0));
    assert_eq!(size("simgrid/cluster512.xml"), (1, 512));
    assert_eq!(size("simgrid/g5k.xml"), (40, 1528));
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn batsims_energy_platform_gives_every_compute_host_its_wattage() {
    let resources = "resources: {file: clusters/energy_platform_homogeneous_no_net_128.xml}";
    let case =
        load(&format!("{resources}\nworkload: {{type: batsim, path: batsim/test_delays.json}}")).unwrap();
    let [hosts] = case.instance.platform().resources() else { panic!("Batsim's hosts are one resource") };
    assert_eq!(
        (hosts.nodes, hosts.idle_w, hosts.busy_w, hosts.sleep_w),
        (128, Some(95.0), Some(190.738), 10.0)
    );
}

/// The figures are those of a separate, plain reader and simulation of strict FCFS on the lowest nodes.
#[test]
#[cfg_attr(not(has_data), ignore = "needs the public data in FORMIC_DATA")]
fn the_xdmod_log_replays_with_its_nodes_and_memory() {
    let workload = "workload: {type: sacct, path: clusters/xdmod-phillips.log.gz, columns: [JobID, JobIDRaw, \
                    Cluster, Partition, QOS, Account, Group, GID, User, UID, Submit, Eligible, Start, End, Elapsed, \
                    ExitCode, State, NNodes, NCPUS, ReqCPUS, ReqMem, ReqTRES, AllocTRES, Timelimit, NodeList, JobName]}";
    let replay = |workload: &str, node_mb: &str| {
        let resources = format!("resources: {{nodes: 24, cores: 16, gpus: 2, memory_mb: {node_mb}}}");
        let case = load(&format!("{resources}\n{workload}")).unwrap();
        let tasks: Vec<_> = case.instance.tasks().map(|id| case.instance.grid().task(id)).collect();
        let nodes: u32 = tasks.iter().filter_map(|task| task.nodes).sum();
        let (memory_mb, gpus): (f64, u32) =
            (tasks.iter().map(|task| task.memory_mb).sum(), tasks.iter().map(|task| task.gpus).sum());
        ((nodes, memory_mb, gpus), figures(&case.with("fcfs").run(), [Completed, MeanWait, Makespan]))
    };
    for (workload, node_mb, needs, wait_s) in [
        (workload, "40000", (4112, 96_764_000.0, 4), 159.131_212_723_658),
        (&workload.replace("TRES", "Other"), "40000", (4112, 96_764_000.0, 0), 159.131_212_723_658),
        (workload, "null", (4112, 0.0, 4), 25.017_892_644_135),
    ] {
        let (found, results) = replay(workload, node_mb);
        assert_eq!(found, needs);
        assert_close(results, [4024.0, wait_s, 923_993.0]);
    }
}
