//! File names made from users' text.

use std::collections::HashMap;

use crate::analysis::ScenarioInfo;

/// `text` with all but the characters that `is_kept` replaced, cut to `max_bytes`, and never hidden or empty.
fn slug(text: &str, max_bytes: usize, is_kept: impl Fn(char) -> bool) -> String {
    let safe: String =
        text.chars().map(|c| if is_kept(c) || matches!(c, '-' | '_') { c } else { '_' }).collect();
    let safe = safe.trim_start_matches(['.', '-']);
    let cut: String = safe.char_indices().take_while(|(at, _)| *at < max_bytes).map(|(_, c)| c).collect();
    if cut.is_empty() { "_".to_owned() } else { cut }
}

/// An experiment's name as the start of a folder's name.
pub fn folder_stem(name: &str) -> String {
    slug(name, 100, |c| c.is_alphanumeric() || c == '.')
}

/// Whether `name` has the form of a run's own file, such as `s0-mct-r7.csv`.
pub(super) fn is_run_file(name: &str) -> bool {
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    let is_hash = |text: &str| text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let stem = name.strip_suffix(".csv").or(name.strip_suffix(".json"));
    let parts = || stem?.strip_prefix('s')?.split_once('-');
    parts().is_some_and(|(scenario, rest)| {
        let rest = rest.rsplit_once('-').filter(|(_, last)| is_hash(last)).map_or(rest, |(rest, _)| rest);
        is_number(scenario) && rest.rsplit_once("-r").is_some_and(|(_, replication)| is_number(replication))
    })
}

/// Names the runs of one pipeline in one scenario: `s0-mct-r7`.
#[derive(Debug)]
pub(crate) struct RunNames {
    before: String,
    after: String,
}

impl RunNames {
    /// By scenario and pipeline.
    pub fn of_all(scenarios: &[ScenarioInfo]) -> Vec<Vec<Self>> {
        let names = |(index, scenario): (usize, &ScenarioInfo)| {
            Self::of_scenario(index, scenario.pipelines.iter().map(|pipeline| pipeline.name.as_str()))
        };
        scenarios.iter().enumerate().map(names).collect()
    }

    /// For each of a scenario's pipelines. A name that had to change, or that some file systems cannot tell
    /// from another, gets a hash at the end.
    fn of_scenario<'a>(scenario: usize, pipelines: impl Iterator<Item = &'a str> + Clone) -> Vec<Self> {
        let mut spellings = HashMap::<String, usize>::new();
        for name in pipelines.clone() {
            *spellings.entry(name.to_ascii_lowercase()).or_default() += 1;
        }
        let names = |name: &str| {
            let safe = slug(name, 60, |c| c.is_ascii_alphanumeric());
            let is_distinct = safe == name && spellings[&name.to_ascii_lowercase()] == 1;
            let after = if is_distinct {
                String::new()
            } else {
                format!("-{}", &blake3::hash(name.as_bytes()).to_hex()[..12])
            };
            Self { before: format!("s{scenario}-{safe}-r"), after }
        };
        pipelines.map(names).collect()
    }

    pub fn get(&self, replication: usize) -> String {
        format!("{}{replication}{}", self.before, self.after)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn run_names_are_safe_and_differ_even_without_case() {
        let (long_a, long_b) = ("x".repeat(500) + "a", "x".repeat(500) + "b");
        let pipelines = ["min-min", "mct", "MCT", "a/b", "a_b", "../x", "", "蚁群", "遗传", &long_a, &long_b];
        let names: Vec<_> =
            RunNames::of_scenario(2, pipelines.into_iter()).iter().map(|names| names.get(7)).collect();
        assert_eq!([&names[0], &names[4]], ["s2-min-min-r7", "s2-a_b-r7"]);
        assert_eq!(
            names.iter().map(|name| name.to_lowercase()).collect::<HashSet<_>>().len(),
            pipelines.len()
        );
        assert!(!["mine.csv", "s0-mct-r0-copy.csv", "sum-mct-r0.csv"].into_iter().any(is_run_file));
        for name in names {
            assert!(is_run_file(&format!("{name}.csv")), "{name}");
            assert!(
                name.len() < 100 && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
                "{name}"
            );
        }
    }

    #[test]
    fn a_folder_stem_is_one_visible_part_of_a_path() {
        let stems = ["campus-v1.2", "../../etc", "/root", "..", "网格 a"].map(folder_stem);
        assert_eq!(stems, ["campus-v1.2", "_.._etc", "_root", "_", "网格_a"]);
        assert!(folder_stem(&"网".repeat(300)).len() < 110);
    }
}
