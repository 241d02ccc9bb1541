//! What discovery costs, and what it does to the schedule.

mod claims;
mod costs;
mod regions;

use std::collections::BTreeMap;

use crate::support::Folder;

/// The metrics of one run, by name. Those that do not apply are missing.
type Metrics = BTreeMap<String, f64>;

/// An experiment without pipelines, in a folder with any files that it reads.
struct Setting {
    folder: Folder,
    text: String,
}

impl Setting {
    fn new(text: &str) -> Self {
        Self { folder: Folder::new(), text: text.to_owned() }
    }

    /// `resources` spread evenly over `classes`, each with the cells `faults` under `mtbf_s,mttr_s`, and
    /// `tasks` of one second that arrive `gap_s` apart and take the classes in turn.
    fn with_classes(resources: usize, classes: usize, faults: &str, tasks: usize, gap_s: f64) -> Self {
        let setting = Self::new("resources: {file: resources.csv}\nworkload: {type: csv, path: tasks.csv}");
        let resources = (0..resources).map(|row| format!("c{},{faults}\n", row % classes));
        let tasks = (0..tasks).map(|row| format!("c{},{},1000\n", row % classes, row as f64 * gap_s));
        setting
            .folder
            .write("resources.csv", format!("class,mtbf_s,mttr_s\n{}", String::from_iter(resources)));
        setting.folder.write("tasks.csv", format!("class,submit_s,work_mi\n{}", String::from_iter(tasks)));
        setting
    }

    fn write(&self, discovery: &str) -> &Folder {
        let pipeline = format!("{{discovery: {{type: {discovery}}}, allocation: mct}}");
        self.folder.write("e.yaml", format!("name: e\n{}\npipelines: {{only: {pipeline}}}\n", self.text))
    }

    /// Runs a discovery, given as its name and any parameters.
    #[track_caller]
    fn run(&self, discovery: &str) -> Metrics {
        self.write(discovery).formic(&["run", "e.yaml", "--out", "out", "--force", "--tasks"]).ok();
        let numbers = |(name, cell): (String, String)| Some((name, cell.parse().ok()?));
        self.folder.rows("out/runs.csv").remove(0).into_iter().filter_map(numbers).collect()
    }

    /// One column of the last run's tasks.
    fn tasks(&self, column: &str) -> Vec<String> {
        self.folder.column("out/tasks/s0-only-r0.csv", column)
    }

    fn starts(&self) -> Vec<f64> {
        self.tasks("start_s").iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

/// The named metrics, in order.
#[track_caller]
fn pick<const N: usize>(metrics: &Metrics, names: [&str; N]) -> [f64; N] {
    names.map(|name| metrics[name])
}
