//! A chosen component with its parameters.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use formic_messages::{InputError, Node, spelling};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};

use crate::Context;
use crate::registry::{Origin, Role, catalogue};

type Builder<T> = dyn Fn(&mut Context) -> Box<T> + Send + Sync;

/// Reads the parameters of a [loaded](crate::registry::load) component.
pub(crate) type Configure<T> = Box<dyn Fn(Map<String, Value>) -> Result<Plugin<T>, InputError> + Sync>;

/// A component with its parameters, ready to be built afresh for each run.
///
/// `T` is one of the four trait objects, as in `Plugin<dyn AllocationStrategy>`. It serializes as in an
/// experiment file: `type`, and then every parameter, defaults included. It is read from one too, so a
/// component can take another as a parameter.
pub struct Plugin<T: ?Sized> {
    name: String,
    parameters: Map<String, Value>,
    build: Arc<Builder<T>>,
}

impl<T: Role + ?Sized> Plugin<T> {
    /// A component that is not registered, such as one in a test.
    pub fn new(name: &str, build: impl Fn(&mut Context) -> Box<T> + Send + Sync + 'static) -> Self {
        Self { name: name.to_owned(), parameters: Map::new(), build: Arc::new(build) }
    }

    /// The same, showing these parameters in results.
    #[must_use]
    pub fn with_parameters(self, parameters: Map<String, Value>) -> Self {
        Self { parameters, ..self }
    }

    /// A registered component with its default parameters.
    pub fn named(name: &str) -> Result<Self, InputError> {
        Self::from_value(&name.into())
    }

    /// A registered component as an experiment file gives it: a bare name, or a map of `type` and
    /// parameters. An unknown parameter is refused even if the component's type would let it pass.
    pub fn from_value(value: &Value) -> Result<Self, InputError> {
        let kind = T::KIND;
        let mut parameters = value.as_object().cloned().unwrap_or_default();
        let Value::String(name) = parameters.shift_remove("type").unwrap_or_else(|| value.clone()) else {
            let error = InputError::new(format!("this {kind} has no name"));
            return Err(error.remedy("write a name, or `{type: NAME, ...}` with parameters"));
        };

        let entries = catalogue().map_err(InputError::new)?;
        let of_kind = || entries.iter().filter(|entry| entry.kind == kind);
        let Some(entry) = of_kind().find(|entry| entry.name == name) else {
            let remedy = match entries.iter().find(|entry| entry.name == name) {
                Some(other) => format!("`{name}` belongs under `{}`", other.kind),
                None => spelling::advice(&name, of_kind().map(|entry| entry.name)),
            };
            let error = InputError::new(format!("unknown {kind} `{name}`")).remedy(remedy);
            return Err(if value.is_object() { error.under("type") } else { error });
        };

        let schema = (entry.schema)();
        let known = schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
        let has_variants = schema.get("oneOf").or(schema.get("anyOf")).is_some();
        if let Some(key) = parameters.keys().find(|key| !has_variants && !known.contains_key(*key)) {
            let remedy = spelling::advice(key, known.keys().map(String::as_str));
            return Err(InputError::new(format!("`{name}` has no parameter `{key}`"))
                .remedy(remedy)
                .under(key));
        }

        let tag = match entry.origin {
            Origin::Linked { tag } => tag,
            Origin::Loaded(configure) => {
                let configure: &dyn Any = configure;
                return configure.downcast_ref::<Configure<T>>().expect("it is of this kind")(parameters);
            }
        };
        // A struct without braces is written as null, not as an empty map.
        let is_unit = schema.get("type").is_some_and(|kind| kind == "null");
        let body = if is_unit { Value::Null } else { parameters.into() };
        let tagged = Value::Object(Map::from_iter([(tag.to_owned(), body)]));
        let untagged =
            |error: InputError| InputError { key: error.key.into_iter().skip(1).collect(), ..error };
        let config: T::Config = Node::top(&tagged).parse().map_err(untagged)?;
        let resolved = serde_json::to_value(&config).map_err(InputError::new)?;
        let parameters = resolved[tag].as_object().cloned().unwrap_or_default();
        Ok(Self { name, parameters, build: Arc::new(move |context| T::build(&config, context)) })
    }

    /// Builds fresh state for one run.
    pub fn build(&self, context: &mut Context) -> Box<T> {
        (self.build)(context)
    }
}

impl<T: ?Sized> Plugin<T> {
    /// The component's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its parameters, with every default filled in.
    pub fn parameters(&self) -> &Map<String, Value> {
        &self.parameters
    }
}

impl<T: ?Sized> Clone for Plugin<T> {
    fn clone(&self) -> Self {
        Self { name: self.name.clone(), parameters: self.parameters.clone(), build: self.build.clone() }
    }
}

impl<T: ?Sized> fmt::Debug for Plugin<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("Plugin").field(&self.name).field(&self.parameters).finish()
    }
}

impl<T: ?Sized> Serialize for Plugin<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = Value::from(self.name.as_str());
        let parameters = self.parameters.iter().map(|(key, value)| (key.as_str(), value));
        serializer.collect_map(std::iter::once(("type", &name)).chain(parameters))
    }
}

impl<'de, T: Role + ?Sized> Deserialize<'de> for Plugin<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_value(&Value::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl<T: Role + ?Sized> JsonSchema for Plugin<T> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        T::KIND.name().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "object"]})
    }
}
