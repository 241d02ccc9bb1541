//! Classes of Python as entries of the catalogue.

mod instance;
mod kinds;

use std::sync::Arc;

use formic::core::registry::{self, Role};
use formic::core::{AllocationStrategy, Dispatcher, InputError, Kind, Plugin, ResourceDiscovery, TaskQueue};
use pyo3::prelude::*;
use serde_json::{Map, Value};

use self::instance::Instance;
use self::kinds::{Allocation, Discovery, Dispatch, Queue};
use crate::errors;

/// Adds a `formic._components.Component` to the catalogue.
#[pyfunction]
pub fn load_component(kind: &str, name: &str, module: &str, component: Py<PyAny>) -> PyResult<()> {
    let kind = Kind::ALL.into_iter().find(|known| known.name() == kind);
    match kind.ok_or_else(|| errors::input("there is no such kind of component"))? {
        Kind::Queue => load::<dyn TaskQueue>(name, module, component, |own| Box::new(Queue::new(own))),
        Kind::Discovery => {
            load::<dyn ResourceDiscovery>(name, module, component, |own| Box::new(Discovery::new(own)));
        }
        Kind::Allocation => {
            load::<dyn AllocationStrategy>(name, module, component, |own| Box::new(Allocation::new(own)));
        }
        Kind::Dispatcher => {
            load::<dyn Dispatcher>(name, module, component, |own| Box::new(Dispatch::new(own)))
        }
    }
    Ok(())
}

/// The values that a JSON Schema allows, in the words of `formic describe`.
#[pyfunction]
pub fn describe_values(schema: &str) -> String {
    formic::describe_values(&serde_json::from_str(schema).unwrap_or_default())
}

fn load<T: Role + ?Sized>(name: &str, module: &str, component: Py<PyAny>, wrap: fn(Instance) -> Box<T>) {
    let (described, own_name) = (Arc::new(component), Arc::<str>::from(name));
    let component = described.clone();
    let schema = move || {
        // A class that has none fails in `configure` too, where that can be reported.
        let text = Python::attach(|py| described.call_method0(py, "schema")?.extract::<String>(py));
        text.ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    };
    registry::load(name, module, schema, move |given| {
        let parameters = Python::attach(|py| configure(component.bind(py), given))?;
        let (component, name, text) =
            (component.clone(), own_name.clone(), Value::from(parameters.clone()).to_string());
        let build = move |context: &mut formic::core::Context| {
            wrap(Instance::new(T::KIND, &name, &component, &text, context))
        };
        Ok(Plugin::new(&own_name, build).with_parameters(parameters))
    });
}

/// All the parameters, or what is wrong with those that are `given`.
fn configure(component: &Bound<PyAny>, given: Map<String, Value>) -> Result<Map<String, Value>, InputError> {
    let filled = component.call_method1("configure", (Value::from(given).to_string(),)).map_err(|error| {
        let error = error.value(component.py());
        let key = error.getattr("key").and_then(|key| key.extract::<String>());
        InputError::new(error).within(key.ok().as_slice())
    })?;
    serde_json::from_str(&filled.to_string()).map_err(InputError::new)
}
