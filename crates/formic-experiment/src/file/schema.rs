//! The JSON Schema of the experiment file, from the same types that read it.

use std::collections::BTreeSet;

use formic_core::Kind;
use formic_core::registry::{self, NameClash, schema_of};
use formic_engine::Scheduler;
use formic_inputs::{NetworkSpec, ResourcesSpec, WorkloadSpec};
use serde_json::{Value, json};

use super::pipelines::{PROCESS, default_component};
use super::settings::{IGNORED_PREFIX, Settings};
use super::{Evaluation, keys, tuning};

/// Something that an experiment file chooses by name: a component, or a type of workload.
#[derive(Clone, Debug)]
pub struct Offer {
    /// The component's kind, or none for a type of workload.
    pub kind: Option<Kind>,
    /// Its name in experiment files.
    pub name: String,
    /// The JSON Schema of its parameters, `type` aside, with its documentation.
    pub schema: Value,
}

impl Offer {
    /// The key under which it is chosen.
    pub fn key(&self) -> &'static str {
        self.kind.map_or("workload", Kind::name)
    }

    /// Whether it is what a pipeline gets by default.
    pub fn is_default(&self) -> bool {
        self.kind.is_some_and(|kind| default_component(kind) == self.name)
    }

    /// The schema of the map that chooses it.
    fn tagged(&self) -> Value {
        let mut schema = self.schema.clone();
        let description = description(&schema);
        schema["type"] = "object".into();
        schema["title"] = self.name.as_str().into();
        schema["properties"]["type"] = json!({"const": self.name, "description": description});
        // Any other key may come from the sweep.
        schema["required"] = json!(["type"]);
        // The keys of a flattened enum are listed in its variants, which this would not see.
        if schema.get("oneOf").or(schema.get("anyOf")).is_none() {
            schema["additionalProperties"] = false.into();
        }
        schema
    }
}

/// Every linked component by kind and name, and then the types of workload.
pub fn offers() -> Result<Vec<Offer>, NameClash> {
    let components = registry::catalogue()?.into_iter().map(|entry| Offer {
        kind: Some(entry.kind),
        name: entry.name.to_owned(),
        schema: (entry.schema)().to_value(),
    });
    let workloads = schema_of::<WorkloadSpec>().to_value();
    let workloads = workloads["oneOf"].as_array().into_iter().flatten().filter_map(|variant| {
        let mut schema = variant.clone();
        let tag = schema["properties"].as_object_mut()?.shift_remove("type")?;
        Some(Offer { kind: None, name: tag["const"].as_str()?.to_owned(), schema })
    });
    Ok(components.chain(workloads).collect())
}

/// The JSON Schema (draft 7) of an experiment file, with every linked component.
pub fn schema() -> Result<Value, NameClash> {
    let offers = offers()?;
    let workloads: Vec<_> = offers.iter().filter(|offer| offer.kind.is_none()).map(Offer::tagged).collect();
    let mut scheduler = schema_of::<Scheduler>().to_value();
    scheduler["type"] = json!(["object", "null"]);
    scheduler["additionalProperties"] = false.into();

    let mut properties = schema_of::<Settings>().to_value()["properties"].take();
    properties["name"]["type"] = json!(["string", "number"]);
    // Their defaults depend on the workload.
    for key in ["lower_bound", "replications"] {
        properties[key].as_object_mut().map(|schema| schema.shift_remove("default"));
    }
    properties["resources"] = schema_of::<ResourcesSpec>().to_value();
    properties["network"] = schema_of::<NetworkSpec>().to_value();
    properties["network"]["type"] = json!(["object", "null"]);
    properties["workload"] =
        json!({"description": "The tasks: generated, or read from a file.", "anyOf": workloads});
    properties["scheduler"] = scheduler.clone();
    properties["pipelines"] = pipelines(&offers, &scheduler);
    properties["sweep"] = sweep(&workloads, &scheduler);
    let evaluation = &schema_of::<Evaluation>().to_value()["properties"];
    for key in keys::of(evaluation) {
        let (list, item) = (&evaluation[key], &evaluation[key]["items"]);
        properties[key] = json!({"description": description(list), "anyOf": [list, item]});
    }
    properties["tune"] = tuning::schema();
    properties["input_folder"] = json!({"description": "Where the file's paths start, if not in its own folder.", "type": ["string", "number"]});
    Ok(json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "formic experiment",
        "type": "object",
        "properties": properties,
        "patternProperties": {format!("^{IGNORED_PREFIX}"): {"description": "Ignored: a place for anchors."}},
        "additionalProperties": false,
        "anyOf": [{"required": ["workload"]}, {"required": ["sweep"]}],
    }))
}

fn pipelines(offers: &[Offer], scheduler: &Value) -> Value {
    let mut parts: Value = Kind::ALL.into_iter().map(|kind| (kind.name(), component(kind, offers))).collect();
    parts["scheduler"] = scheduler.clone();
    json!({
        "description": "What is compared, by name. By default, one pipeline of the four default components.",
        "type": "object",
        "minProperties": 1,
        "additionalProperties": {"type": ["object", "null"], "properties": parts, "additionalProperties": false},
    })
}

fn component(kind: Kind, offers: &[Offer]) -> Value {
    let of_kind = || offers.iter().filter(|offer| offer.kind == Some(kind));
    let names =
        of_kind().map(|offer| json!({"const": offer.name, "description": description(&offer.schema)}));
    let mut forms: Vec<_> = names.chain(of_kind().map(Offer::tagged)).collect();
    if kind == Kind::Dispatcher {
        forms.push(json!({"const": PROCESS, "description": "Starts real commands; only for `formic exec`."}));
    }
    json!({
        "description": format!("The {kind}: a name, or `type` with parameters."),
        "default": default_component(kind),
        "anyOf": forms,
    })
}

fn sweep(workloads: &[Value], scheduler: &Value) -> Value {
    let any_key = |schemas: &[Value]| {
        let keys: BTreeSet<_> = schemas.iter().flat_map(|schema| keys::of(&schema["properties"])).collect();
        Vec::from_iter(keys).join("|")
    };
    let paths = [
        r"seed|warmup_s|lower_bound|network(\.type|\.zones([.\[].+)?)?".to_owned(),
        r"(resources|pipelines)([.\[].+)?".to_owned(),
        format!(r"workload(\.({})([.\[].+)?)?", any_key(workloads)),
        format!(r"scheduler(\.({}))?", any_key(std::slice::from_ref(scheduler))),
    ];
    let values = json!({"type": ["array", "object", "string"], "minItems": 1, "minProperties": 1});
    json!({
        "description": "Dotted paths, each with a list of values, a map that names them, or a pattern of files. \
            Every combination is a scenario.",
        "type": ["object", "null"],
        "patternProperties": {format!("^({})$", paths.join("|")): values},
        "additionalProperties": false,
    })
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().to_owned()
}
