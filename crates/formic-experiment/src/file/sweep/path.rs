//! Where a swept path leads, and how a value is put there.

use formic_core::Kind;
use formic_messages::{InputError, Result, spelling};
use serde_json::{Value, json};

use crate::file::keys;
use crate::file::pipelines::{self, default_component};
use crate::file::settings::{OVERALL, SECTIONS, SETTINGS};

/// Keys and list positions, from the top of the file.
pub type Steps = Vec<String>;

/// The places that a dotted path names: one, or with `pipelines.*` or `network.zones.*` one in each.
pub fn targets(path: &str, top: &Value) -> Result<Vec<Steps>> {
    let (head, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
    let head = head.to_ascii_lowercase();
    let known = [&SETTINGS[..], &SECTIONS].concat();
    if ["name", "replications", "sweep"].iter().chain(&OVERALL).any(|&key| key == head) {
        let error = InputError::new(format!("`{head}` is the same for all scenarios, and cannot be swept"));
        return Err(error.remedy("remove this path"));
    }
    if !known.contains(&head.as_str()) {
        return Err(InputError::new(format!("unknown key `{head}`")).remedy(advice(&head, path, known)));
    }
    let heads = match rest.strip_prefix('.') {
        Some(rest) if head == "pipelines" => in_pipelines(rest, &top["pipelines"])?,
        _ => vec![(vec![head], rest)],
    };
    let targets = heads.into_iter().map(|(head, rest)| Ok(by_position([head, split(rest)?].concat(), top)));
    Ok(targets.collect::<Result<Vec<_>>>()?.into_iter().flat_map(|steps| in_zones(steps, top)).collect())
}

/// Puts the position of a zone for its `id`, even if that is a number, and that of each for `*`. Other steps stay as
/// they are.
fn in_zones(steps: Steps, top: &Value) -> Vec<Steps> {
    let leads_in = steps.len() > 2 && comparable(&steps[..2]) == ["network", "zones"];
    let zones = leads_in.then(|| keys::follow(top, &steps[..2])?.as_array()).flatten();
    let Some(zones) = zones else { return vec![steps] };
    let is_named = |zone| steps[2] == "*" || keys::get(zone, "id").is_some_and(|id| *id == steps[2]);
    let at = |index: usize| [&steps[..2], &[index.to_string()], &steps[3..]].concat();
    let named = Vec::from_iter((0..zones.len()).filter(|&index| is_named(&zones[index])).map(at));
    if named.is_empty() { vec![steps] } else { named }
}

/// Gives each way to name an entry of `resources` one spelling: its position, or none for a lone entry.
fn by_position(mut steps: Steps, top: &Value) -> Steps {
    if steps[0] != "resources" || steps.len() < 2 {
        return steps;
    }
    let is_named = |entry: &Value| keys::get(entry, "id").is_some_and(|id| *id == steps[1]);
    match top.get("resources") {
        Some(Value::Array(entries)) if !steps[1].parse().is_ok_and(|index: usize| index < entries.len()) => {
            match entries.iter().position(is_named) {
                Some(index) => steps[1] = index.to_string(),
                None if entries.len() == 1 && steps.len() == 2 && steps[1].parse::<usize>().is_err() => {
                    steps.insert(1, "0".to_owned());
                }
                None => {}
            }
        }
        Some(lone @ Value::Object(_)) if steps[1] == "0" || (steps.len() > 2 && is_named(lone)) => {
            steps.remove(1);
        }
        _ => {}
    }
    steps
}

/// Splits `.a.0` or `.a[0]` into steps.
fn split(rest: &str) -> Result<Steps> {
    let steps: Steps =
        rest.replace('[', ".").replace(']', "").split('.').skip(1).map(str::to_owned).collect();
    if steps.iter().any(String::is_empty) || steps.len() > 16 {
        return Err(InputError::new("this is not a path")
            .remedy("join keys with single dots, as in `workload.count`"));
    }
    Ok(steps)
}

/// Finds the pipelines with which `path` starts, and what follows. A pipeline's name may hold dots.
fn in_pipelines<'a>(path: &'a str, section: &Value) -> Result<Vec<(Steps, &'a str)>> {
    let names = || keys::of(section);
    let after = |name: &str| path.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('.'));
    let target = |name: &str, rest| (vec!["pipelines".to_owned(), name.to_owned()], rest);
    if let Some((name, rest)) =
        names().filter_map(|name| Some((name, after(name)?))).max_by_key(|(name, _)| name.len())
    {
        return Ok(vec![target(name, rest)]);
    }
    if let Some(rest) = after("*").filter(|_| names().next().is_some()) {
        return Ok(names().map(|name| target(name, rest)).collect());
    }
    let name_end = pipelines::KEYS.iter().filter_map(|key| path.find(&format!(".{key}"))).min();
    let name = &path[..name_end.or(path.find('.')).unwrap_or(path.len())];
    Err(InputError::new(format!("there is no pipeline `{name}`")).remedy(advice(name, path, names())))
}

/// The remedy for a `path` whose first step, `word`, is unknown.
fn advice<'a>(word: &str, path: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    if pipelines::KEYS.contains(&word) {
        format!("write `pipelines.NAME.{path}`, with `*` as NAME for all pipelines")
    } else {
        spelling::advice(word, known)
    }
}

/// Puts `value` at `steps`, of which `section` is the value of the first. Maps on the way are created.
pub fn set(section: &mut Value, steps: &[String], value: Value) -> Result<()> {
    let mut place = section;
    for (depth, step) in steps.iter().enumerate().skip(1) {
        if depth == 3 && steps[0] == "pipelines" {
            spell_out_component(place, &steps[2]);
        }
        place = step_into(place, step, &steps[..depth].join("."))?;
    }
    *place = value;
    Ok(())
}

/// Turns a bare or absent component into a map with `type`, so that it can take a parameter.
fn spell_out_component(place: &mut Value, key: &str) {
    let Some(kind) = Kind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(key)) else { return };
    match place {
        Value::Null => *place = json!({"type": default_component(kind)}),
        Value::String(name) => *place = json!({"type": name}),
        _ => {}
    }
}

fn step_into<'a>(place: &'a mut Value, step: &str, parent: &str) -> Result<&'a mut Value> {
    let position = step.parse::<usize>().ok();
    if let Value::Array(items) = place {
        let count = items.len();
        return position.and_then(|index| items.get_mut(index)).ok_or_else(|| {
            InputError::new(format!("`{parent}` is a list of {count}, and has no entry `{step}`"))
                .remedy(format!("name an entry by its position from 0, as in `{parent}.0`, or by its `id`"))
        });
    }
    if position.is_some() && !place.is_object() {
        let error = InputError::new(format!("`{parent}` is not a list, and has no entry {step}"));
        return Err(error.remedy("write the whole list in the file, or sweep over whole lists"));
    }
    // A constant gives way to a distribution, as in `workload.work_mi.exponential`.
    if !place.is_object() {
        *place = json!({});
    }
    let key = keys::as_written(place, step).unwrap_or(step).to_owned();
    Ok(&mut place[key])
}

/// Steps in lower case, but for a pipeline's name.
pub fn comparable(steps: &[String]) -> Steps {
    let is_name = |depth| depth == 1 && steps[0] == "pipelines";
    (steps.iter().enumerate())
        .map(|(depth, step)| if is_name(depth) { step.clone() } else { step.to_ascii_lowercase() })
        .collect()
}

/// Whether two paths name the same value, or one names a value inside the other's.
pub fn overlap(a: &[String], b: &[String]) -> bool {
    comparable(a).iter().zip(&comparable(b)).all(|(a, b)| a == b)
}
