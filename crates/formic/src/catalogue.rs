//! The catalogue in words, from the schemas of the components and workload types.

use formic_experiment::Offer;
use formic_messages::spelling;
use itertools::Itertools;
use serde_json::Value;

use crate::output::columns;

/// A line for each offer, grouped by key.
pub fn list(offers: &[Offer]) -> String {
    let group = |offers: &[Offer]| {
        let row = |offer: &Offer| (title(offer), first_sentence(description(&offer.schema)));
        format!("{}\n{}", offers[0].key(), columns(&offers.iter().map(row).collect::<Vec<_>>(), "  "))
    };
    offers.chunk_by(|a, b| a.kind == b.kind).map(group).join("\n")
}

/// The documentation and parameters of each offer called `name`, for a terminal.
pub fn describe(offers: &[Offer], name: &str) -> Result<String, String> {
    // Components of different kinds may share a name.
    let text =
        offers.iter().filter(|offer| offer.name.eq_ignore_ascii_case(name)).map(describe_one).join("\n");
    if text.is_empty() {
        let advice = spelling::advice(name, offers.iter().map(|offer| offer.name.as_str()));
        return Err(format!("there is no component or workload type `{name}`; {advice}"));
    }
    Ok(text)
}

fn describe_one(offer: &Offer) -> String {
    let mut text = format!("{}: {}\n\n", offer.key(), title(offer));
    if !description(&offer.schema).is_empty() {
        text += &format!("{}\n\n", description(&offer.schema));
    }
    let parameters = parameters(&offer.schema);
    text += if parameters.is_empty() { "No parameters.\n" } else { "Parameters\n" };
    for Parameter { name, takes, default, meaning } in parameters {
        let default = default.map_or("required".to_owned(), |default| format!("default {default}"));
        text += &format!("  {name} ({takes}; {default})\n");
        text.extend(meaning.lines().map(|line| format!("      {line}").trim_end().to_owned() + "\n"));
    }
    text
}

/// The whole catalogue as a Markdown page.
pub fn markdown(offers: &[Offer]) -> String {
    let mut page = "# Catalogue\n\nEvery component and type of workload. `formic list --markdown` writes this page from the \
                    code, and\n`formic describe NAME` shows one entry.\n"
        .to_owned();
    for group in offers.chunk_by(|a, b| a.kind == b.kind) {
        page += &format!("\n## {}\n", group[0].key());
        for offer in group {
            page += &format!("\n### {}\n\n{}\n", title(offer), description(&offer.schema));
            let parameters = parameters(&offer.schema);
            if !parameters.is_empty() {
                page += "\n| Parameter | Takes | Default | Meaning |\n| --- | --- | --- | --- |\n";
            }
            for Parameter { name, takes, default, meaning } in parameters {
                let cells = [&format!("`{name}`"), &takes, default.as_deref().unwrap_or("required"), meaning];
                page +=
                    &format!("| {} |\n", cells.map(|cell| one_line(cell).replace('|', "\\|")).join(" | "));
            }
        }
    }
    page
}

pub fn first_sentence(text: &str) -> String {
    let paragraph = one_line(text.split("\n\n").next().unwrap_or_default());
    // A full stop within a sentence, as in "et al. (2001)", is not followed by a capital.
    let ends_sentence =
        |&(at, _): &(usize, &str)| paragraph[at + 2..].starts_with(|c: char| c.is_uppercase() || c == '`');
    paragraph
        .match_indices(". ")
        .find(ends_sentence)
        .map_or(&*paragraph, |(at, _)| &paragraph[..=at])
        .to_owned()
}

fn one_line(text: &str) -> String {
    text.split_whitespace().join(" ")
}

fn title(offer: &Offer) -> String {
    format!("{}{}", offer.name, if offer.is_default() { " (default)" } else { "" })
}

fn description(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default()
}

struct Parameter<'a> {
    name: &'a str,
    takes: String,
    /// None if the parameter is required.
    default: Option<String>,
    meaning: &'a str,
}

fn parameters(schema: &Value) -> Vec<Parameter<'_>> {
    let own = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| {
        let is_required = items(&schema["required"]).any(|required| required == name);
        let default = match &property["default"] {
            Value::Null => "none".to_owned(),
            Value::String(text) => format!("`{text}`"),
            Value::Number(number) => number.as_f64().map_or(number.to_string(), |number| number.to_string()),
            other => other.to_string(),
        };
        Parameter {
            name,
            takes: takes(property),
            default: (!is_required).then_some(default),
            meaning: description(property),
        }
    });
    own.chain(alternatives(schema).flat_map(parameters)).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    items(&schema["oneOf"]).chain(items(&schema["anyOf"]))
}

/// The values that a JSON Schema allows, in words.
pub fn takes(schema: &Value) -> String {
    let mut forms = forms(schema);
    // One map stands for all, and comes after the plain values.
    let is_map = |form: &String| form.starts_with("a map");
    forms.sort_by_key(is_map);
    forms.dedup_by(|a, b| a == b || (is_map(a) && is_map(b)));
    // A name may look like a number or a truth value, and is still text.
    if ["text", "a number", "true or false"].iter().all(|scalar| forms.iter().any(|form| form == scalar)) {
        forms.retain(|form| form == "text" || is_map(form));
    }
    if forms.is_empty() { "any value".to_owned() } else { forms.join(" or ") }
}

fn forms(schema: &Value) -> Vec<String> {
    let constants: Vec<_> = schema.get("const").into_iter().chain(items(&schema["enum"])).collect();
    if !constants.is_empty() {
        let given = constants.into_iter().filter(|constant| !constant.is_null());
        return given.map(|constant| format!("`{}`", constant.to_string().trim_matches('"'))).collect();
    }
    let types = [&schema["type"]].into_iter().chain(items(&schema["type"])).filter_map(Value::as_str);
    let own = types.filter_map(|name| match name {
        "number" => Some(format!("a number{}", range(schema))),
        "integer" => Some(format!("a whole number{}", range(schema))),
        "string" => Some("text".to_owned()),
        "boolean" => Some("true or false".to_owned()),
        "array" => Some("a list".to_owned()),
        "object" => Some(match items(&schema["required"]).find_map(Value::as_str) {
            Some(key) => format!("a map such as `{{{key}: ...}}`"),
            None => "a map".to_owned(),
        }),
        _ => None,
    });
    own.chain(alternatives(schema).flat_map(forms)).collect()
}

fn range(schema: &Value) -> String {
    let bound = |key: &str| {
        let number = schema[key].as_f64()?;
        let is_plain = number == 0.0 || (1e-4..1e6).contains(&number.abs());
        Some(if is_plain { number.to_string() } else { format!("{number:e}") })
    };
    let low = bound("minimum").map(|low| format!(" from {low}"));
    let low = low.or(bound("exclusiveMinimum").map(|low| format!(" above {low}")));
    let high = bound("maximum").map(|high| format!(" up to {high}"));
    let high = high.or(bound("exclusiveMaximum").map(|high| format!(" below {high}")));
    low.into_iter().chain(high).collect()
}
