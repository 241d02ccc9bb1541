//! The quantity and the unit that a key or a dotted path stands for.

use formic_core::Kind;
use formic_experiment::analysis::visible_text;
use itertools::Itertools;
use serde_json::Value;

use crate::text::capitalized;

/// The endings by which a key carries its unit.
const UNITS: &[(&str, &str)] = &[
    ("_core_s", "core-seconds"),
    ("_s", "s"),
    ("_mi", "MI"),
    ("_mb", "MB"),
    ("_mbps", "Mbit/s"),
    ("_kwh", "kWh"),
    ("_w", "W"),
    ("mips", "MIPS"),
];

/// The keys and metrics that do not read as words once their unit is taken off.
const WORDS: &[(&str, &str)] = &[
    ("actual_speed", "actual speed factor"),
    ("allocation_s", "time in allocation"),
    ("backlog", "backlog limit"),
    ("batch", "batch limit"),
    ("billing_s", "billing period"),
    ("busiest_node_share", "busiest node's share"),
    ("busy_w", "power when busy"),
    ("from_s", "start of the period"),
    ("gpu_utilization", "GPU utilization"),
    ("gpus", "GPUs"),
    ("idle_w", "power when idle"),
    ("interarrival_s", "interarrival time"),
    ("interval_s", "interval between rounds"),
    ("join_s", "join time"),
    ("leave_s", "leave time"),
    ("lookup_retry_s", "lookup retry delay"),
    ("max_wait_s", "longest wait"),
    ("mean_flow_s", "mean flow time"),
    ("mean_lookup_s", "mean lookup time"),
    ("mean_workflow_s", "mean workflow time"),
    ("mips", "speed"),
    ("mtbf_s", "time between failures"),
    ("mttr_s", "time to repair"),
    ("p95_flow_s", "95th percentile of flow time"),
    ("p99_wait_s", "99th percentile of wait"),
    ("refresh_s", "refresh interval"),
    ("resample", "resampling"),
    ("service_s", "service time"),
    ("sleep_after_s", "idle time before sleep"),
    ("sleep_w", "power when asleep"),
    ("stabilize_s", "stabilization interval"),
    ("submit_s", "submit time"),
    ("to_s", "end of the period"),
    ("transferred_mb", "data transferred"),
    ("ttl", "TTL"),
    ("wake_s", "wake-up time"),
    ("warmup_s", "warm-up"),
    ("wasted_core_s", "wasted work"),
];

/// What is varied or measured.
#[derive(Clone, Debug)]
pub struct Quantity {
    /// As it would stand inside a sentence.
    words: String,
    unit: Option<&'static str>,
}

impl Quantity {
    /// That of a key such as `work_mi`, or of a metric's name.
    pub fn of_key(key: &str) -> Self {
        let with_unit =
            UNITS.iter().find_map(|&(ending, unit)| Some((key.strip_suffix(ending)?, Some(unit))));
        let (stem, unit) = with_unit.unwrap_or((key, None));
        // `tasks_per_s` is no time.
        if let Some(unit) = unit.filter(|_| stem.ends_with("_per")) {
            return Self::of_key(stem).reworded(|words| format!("{words} {unit}"));
        }
        let known = WORDS.iter().find(|known| known.0 == key).map(|known| known.1);
        Self { words: visible_text(known.unwrap_or(stem)).replace('_', " ").trim().to_owned(), unit }
    }

    /// As a heading or on an axis: "Work (MI)".
    pub fn title(&self) -> String {
        capitalized(&self.in_sentence())
    }

    /// The title of a ratio or a rank of it: "Work".
    pub fn without_unit(&self) -> String {
        capitalized(&self.words)
    }

    /// The title without the capital.
    pub fn in_sentence(&self) -> String {
        self.unit.map_or_else(|| self.words.clone(), |unit| format!("{} ({unit})", self.words))
    }

    /// "Work = 5000 MI", or with the unit in front if `value` is no number.
    pub(super) fn with_value(&self, value: &str) -> String {
        capitalized(&self.equation(value))
    }

    /// The same without the capital.
    pub(super) fn equation(&self, value: &str) -> String {
        match self.unit.filter(|_| value.parse::<f64>().is_ok()) {
            Some(unit) => format!("{} = {value} {unit}", self.words),
            None => format!("{} = {value}", self.in_sentence()),
        }
    }

    /// What stands above the names of its values, which have no unit.
    pub(super) fn of_names(self) -> Self {
        Self { words: format!("name for {}", self.words), unit: None }
    }

    fn reworded(self, words: impl FnOnce(&str) -> String) -> Self {
        Self { words: words(&self.words), ..self }
    }

    /// The part of this quantity's distribution that `steps` lead to, unless they name none.
    fn parameter(self, steps: &[&str]) -> Option<Self> {
        let is_name = ["class", "key", "resource", "user"].contains(&self.words.as_str());
        let (opening, has_unit) = match steps {
            ["exponential"] | ["normal", "0"] => ("mean".to_owned(), true),
            ["uniform" | "cycle"] | ["zipf", "0"] if is_name => {
                return Some(self.reworded(|words| format!("{words} names")));
            }
            ["uniform"] => ("range of".to_owned(), true),
            ["uniform", "0"] => ("lowest".to_owned(), true),
            ["uniform", "1"] => ("highest".to_owned(), true),
            ["normal", "1"] => ("standard deviation of".to_owned(), true),
            ["lognormal", "0"] => ("lognormal mu of".to_owned(), false),
            ["lognormal", "1"] => ("lognormal sigma of".to_owned(), false),
            ["weibull", "0"] => ("Weibull shape of".to_owned(), false),
            ["weibull", "1"] => ("Weibull scale of".to_owned(), true),
            ["zipf", "1"] => ("Zipf exponent of".to_owned(), false),
            [name @ ("normal" | "lognormal" | "weibull" | "zipf")] => {
                (format!("{name} parameters of"), false)
            }
            ["choice" | "cycle"] => ("values of".to_owned(), true),
            ["choice" | "cycle", index] => (format!("value {index} of"), true),
            _ => return None,
        };
        Some(Self { words: format!("{opening} {}", self.words), unit: self.unit.filter(|_| has_unit) })
    }
}

/// The quantity of each of the swept `paths` of `experiment`, with as much of its place as tells it from the rest.
pub(super) fn of_paths(paths: &[String], experiment: &Value) -> Vec<Quantity> {
    let placed = paths.iter().map(|path| of_path(path, experiment)).collect_vec();
    let mut quantities = placed.iter().map(|(quantity, _)| quantity.clone()).collect_vec();
    let mut tell_apart = |longer: &dyn Fn(usize) -> Quantity| {
        let titles = quantities.iter().map(Quantity::title).collect_vec();
        let counts = titles.iter().counts();
        (0..paths.len())
            .filter(|&path| counts[&titles[path]] > 1)
            .for_each(|path| quantities[path] = longer(path));
    };
    tell_apart(&|path| placed[path].0.clone().reworded(|words| format!("{}: {words}", placed[path].1)));
    tell_apart(&|path| {
        placed[path].0.clone().reworded(|words| format!("{words} at {}", visible_text(&paths[path])))
    });
    quantities
}

/// A path's quantity, and the part of the experiment that has it.
fn of_path(path: &str, experiment: &Value) -> (Quantity, String) {
    let dotted = path.replace('[', ".").replace(']', "");
    let (written, lower) = (dotted.split('.').collect_vec(), dotted.to_ascii_lowercase());
    let steps = lower.split('.').collect_vec();
    // The resource entry or the pipeline that the path leads into, and the steps that name it.
    let (owner, taken) = match steps[0] {
        "resources" => resource_entry(&written[1..], &experiment["resources"]),
        "pipelines" => pipeline(&written[1..], &experiment["pipelines"]),
        "network" if steps.len() > 3 => (Some(zone(written[2], &experiment["network"]["zones"])), 2),
        _ => (None, 0),
    };
    let mut keys = &steps[1 + taken..];
    let mut part = steps[0];
    if let ("pipelines", [component, rest @ ..]) = (part, keys) {
        (part, keys) = (component, rest);
    }
    let quantity = match (part, keys) {
        ("workload", ["count"]) => Quantity::of_key("tasks"),
        ("workload", ["first"]) => Quantity::of_key("jobs taken"),
        ("workload", ["path"]) => Quantity::of_key("workload file"),
        ("workload", ["type"]) => Quantity::of_key("workload type"),
        ("resources", ["file"]) => Quantity::of_key("resource file"),
        ("resources", []) if taken > 0 => {
            let words = format!("resource entry {}", visible_text(written[1]));
            return (Quantity { words, unit: None }, part.to_owned());
        }
        ("resources", ["count"]) | (_, [] | ["type"]) => Quantity::of_key(part),
        ("workload", ["cores", rest @ ..]) => of_keys(&[&["cores per task"], rest].concat()),
        ("resources", ["cores", rest @ ..]) => of_keys(&[&["cores per node"], rest].concat()),
        _ => of_keys(keys),
    };
    let place = owner.map_or(String::new(), |owner| format!(" in {}", visible_text(&owner)));
    (quantity.reworded(|words| format!("{words}{place}")), visible_text(part).into_owned())
}

/// The quantity of a key, of a parameter of its distribution, or of a key inside it.
fn of_keys(keys: &[&str]) -> Quantity {
    let outer = Quantity::of_key(keys[0]);
    if keys.len() == 1 {
        return outer;
    }
    outer.clone().parameter(&keys[1..]).unwrap_or_else(|| {
        let inner = of_keys(&keys[1..]);
        Quantity { words: format!("{} {}", outer.words, inner.words), unit: inner.unit.or(outer.unit) }
    })
}

/// The name of the entry with which `steps` begin, if there are several, and how many steps name it.
fn resource_entry(steps: &[&str], entries: &Value) -> (Option<String>, usize) {
    let entries = entries.as_array().map_or(std::slice::from_ref(entries), Vec::as_slice);
    let name = match steps.first().map(|&step| (step, step.parse::<usize>())) {
        Some((step, Ok(position))) => match entries.get(position).and_then(|entry| entry["id"].as_str()) {
            Some(id) => id.to_owned(),
            None => format!("entry {step}"),
        },
        // A lone entry may have the id `count`.
        Some((step, _))
            if steps.len() + entries.len() > 2 && entries.iter().any(|entry| entry["id"] == step) =>
        {
            step.to_owned()
        }
        _ => return (None, 0),
    };
    ((entries.len() > 1).then_some(name), 1)
}

/// The words for the zones that a step names: by id, else by position, or all of them.
fn zone(step: &str, zones: &Value) -> String {
    let is_id = zones.as_array().is_some_and(|zones| zones.iter().any(|zone| zone["id"] == step));
    let position = step.parse::<usize>().ok().filter(|_| !is_id);
    let id = position.and_then(|position| zones[position]["id"].as_str()).unwrap_or(step);
    if step == "*" { "each zone".to_owned() } else { format!("zone {id}") }
}

/// Like [`resource_entry`] for a pipeline, whose name may hold dots.
fn pipeline(steps: &[&str], pipelines: &Value) -> (Option<String>, usize) {
    let is_key = |step: &&str| {
        Kind::ALL.map(Kind::name).iter().chain(&["scheduler"]).any(|key| key.eq_ignore_ascii_case(step))
    };
    let named = (1..=steps.len()).rfind(|&length| pipelines.get(steps[..length].join(".")).is_some());
    let taken = named.or_else(|| steps.iter().position(is_key)).unwrap_or(steps.len());
    let is_one_of_several = named.is_some() && pipelines.as_object().is_some_and(|all| all.len() > 1);
    (is_one_of_several.then(|| steps[..taken].join(".")), taken)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn titles(paths: &[&str]) -> Vec<String> {
        let experiment =
            json!({"resources": [{"id": "hub"}, {"id": "Lab"}, {}], "pipelines": {"p": {}, "v1.queue": {}}});
        let paths = paths.iter().map(|&path| path.to_owned()).collect_vec();
        of_paths(&paths, &experiment).iter().map(Quantity::title).collect()
    }

    #[test]
    fn a_path_is_named_by_its_quantity_and_unit() {
        for (path, title) in [
            ("workload.count", "Tasks"),
            ("Workload.Interarrival_s.exponential", "Mean interarrival time (s)"),
            ("workload.work_mi.uniform.1", "Highest work (MI)"),
            ("workload.work_mi.weibull[0]", "Weibull shape of work"),
            ("workload.cores.uniform.0", "Lowest cores per task"),
            ("workload.class.zipf.0", "Class names"),
            ("workload.resource.uniform", "Resource names"),
            ("workload.path", "Workload file"),
            ("pipelines.*.allocation.path", "Path"),
            ("pipelines.*.allocation.probes_per_s", "Probes per s"),
            ("workload", "Workload"),
            ("resources.count", "Resources"),
            ("resources.Lab.count", "Resources in Lab"),
            ("resources[0].mips.normal.1", "Standard deviation of speed in hub (MIPS)"),
            ("resources.2.bandwidth_mbps", "Bandwidth in entry 2 (Mbit/s)"),
            ("resources.1", "Resource entry 1"),
            ("pipelines.p.allocation.alpha", "Alpha in p"),
            ("pipelines.*.allocation.thresholds.mips", "Thresholds speed (MIPS)"),
            ("pipelines.v1.queue.allocation.type", "Allocation in v1.queue"),
            ("pipelines.*.discovery.hop_latency_s", "Hop latency (s)"),
            ("scheduler.interval_s", "Interval between rounds (s)"),
            ("network.type", "Network"),
            ("network.zones.rack.bandwidth_mbps", "Bandwidth in zone rack (Mbit/s)"),
            ("network.zones.*.latency_s", "Latency in each zone (s)"),
            ("warmup_s", "Warm-up (s)"),
        ] {
            assert_eq!(titles(&[path]), [title]);
        }
    }

    #[test]
    fn no_two_paths_have_one_name() {
        assert_eq!(
            titles(&["workload.disk_mb", "resources.disk_mb"]),
            ["Workload: disk (MB)", "Resources: disk (MB)"]
        );
        let nested = titles(&["pipelines.*.queue", "pipelines.*.queue.type", "seed"]);
        assert_eq!(nested, ["Queue at pipelines.*.queue", "Queue at pipelines.*.queue.type", "Seed"]);
    }

    #[test]
    fn a_number_names_the_zone_of_that_id_before_the_one_at_that_position() {
        let zones = serde_json::json!([{"id": "1"}, {"id": "2"}]);
        assert_eq!(["0", "1", "2"].map(|step| zone(step, &zones)), ["zone 1", "zone 1", "zone 2"]);
    }
}
