//! The object that a component has in one run, and how its methods are called.

use std::sync::Arc;

use formic::core::{Context, Event, Kind};
use formic::engine::RunError;
use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::api::{self, Cache, Objects};
use crate::call::{Call, Handle, Lent, Unwinding};
use crate::errors::Raised;

/// A bound method, if the class has it.
pub struct Method {
    name: &'static str,
    bound: Option<Py<PyAny>>,
}

impl Method {
    pub fn exists(&self) -> bool {
        self.bound.is_some()
    }
}

/// Python would otherwise free it when some thread next calls it, and a `Network` must not change threads.
impl Drop for Method {
    fn drop(&mut self) {
        self.bound.take().and_then(|bound| Python::try_attach(|py| bound.drop_ref(py)));
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        Python::try_attach(|py| self.object = py.None());
    }
}

pub struct Instance {
    kind: Kind,
    name: Arc<str>,
    object: Py<PyAny>,
    built_s: f64,
    owner: Handle,
    cache: Cache,
    on_event: Method,
}

impl Instance {
    /// Makes the object, and calls its `setup`.
    pub fn new(
        kind: Kind,
        name: &Arc<str>,
        component: &Py<PyAny>,
        parameters: &str,
        context: &mut Context,
    ) -> Self {
        let mut instance = Self {
            kind,
            name: name.clone(),
            object: Python::attach(|py| py.None()),
            built_s: context.now(),
            owner: Handle::fresh(),
            cache: Cache::new(context.grid()),
            on_event: Method { name: "", bound: None },
        };
        instance.object = instance.or_unwind(|py| component.call_method1(py, "create", (parameters,)));
        instance.on_event = instance.method("on_event");
        let setup = instance.method("setup");
        if setup.exists() {
            instance.tell(&setup, Lent::Context(context), |_, _, context| (context,));
        }
        instance
    }

    pub fn method(&self, name: &'static str) -> Method {
        Method {
            name,
            bound: self.or_unwind(|py| Ok(self.object.bind(py).getattr_opt(name)?.map(Bound::unbind))),
        }
    }

    /// What the class declares under `name`, as an attribute or as a method without arguments.
    pub fn declared<T>(&self, name: &str, read: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> Option<T> {
        self.or_unwind(|py| {
            let Some(value) = self.object.bind(py).getattr_opt(name)? else { return Ok(None) };
            read(&if value.is_callable() { value.call0()? } else { value }).map(Some)
        })
    }

    pub fn declares(&self, name: &str) -> bool {
        self.declared(name, |value| value.is_truthy()).unwrap_or(false)
    }

    #[inline]
    pub fn hear(&self, event: &Event, lent: Lent) {
        if self.on_event.exists() {
            self.tell(&self.on_event, lent, |view, objects, context| {
                (api::Event::new(event, view, objects), context)
            });
        }
    }

    /// Calls a method that returns nothing.
    pub fn tell<A: for<'py> PyCallArgs<'py>>(
        &self,
        method: &Method,
        lent: Lent,
        arguments: impl FnOnce(&formic::core::View, Objects, Py<PyAny>) -> A,
    ) {
        // A generator or coroutine, or a returned decision, would otherwise do nothing in silence.
        self.ask(method, lent, arguments, "None", |result| result.is_none().then_some(()));
    }

    /// Calls a method, whose last argument is what it is lent. `read` gives nothing unless the result is as
    /// `expected`. An exception ends the run.
    pub fn ask<A: for<'py> PyCallArgs<'py>, T>(
        &self,
        method: &Method,
        lent: Lent,
        arguments: impl FnOnce(&formic::core::View, Objects, Py<PyAny>) -> A,
        expected: &str,
        read: impl FnOnce(&Bound<PyAny>) -> Option<T>,
    ) -> T {
        Python::attach(|py| {
            let (handle, objects) = (Handle::fresh(), Objects { py, cache: &self.cache });
            let arguments = arguments(lent.view(), objects, api::lend(&lent, handle, objects));
            let mut call = Call {
                handle,
                owner: self.owner,
                objects,
                lent,
                schedules: Default::default(),
                failure: None,
            };
            let result = call.enter(|| {
                let result =
                    method.bound.as_ref().expect("registration has checked it").bind(py).call1(arguments)?;
                read(&result).ok_or_else(|| {
                    PyTypeError::new_err(format!(
                        "`{}` must return {expected}, but returned {result:?}",
                        method.name
                    ))
                })
            });
            match (result, call.failure) {
                (Ok(value), None) => value,
                (result, Some(Unwinding::Raised(Raised { error, message }))) => {
                    Raised { error: result.err().unwrap_or(error), message }.unwind()
                }
                (Err(error), _) | (_, Some(Unwinding::Panic(error))) => {
                    self.blame(py, error, call.lent.view().now())
                }
            }
        })
    }

    fn or_unwind<T>(&self, work: impl FnOnce(Python) -> PyResult<T>) -> T {
        Python::attach(|py| work(py).unwrap_or_else(|error| self.blame(py, error, self.built_s)))
    }

    #[cold]
    fn blame(&self, py: Python, error: PyErr, time_s: f64) -> ! {
        let summary =
            py.import("formic._errors").and_then(|errors| errors.call_method1("summary", (&error,)));
        let cause =
            format!("raised {}", summary.map_or_else(|_| error.to_string(), |summary| summary.to_string()));
        let message =
            RunError::Component { kind: self.kind, name: self.name.to_string(), time_s, cause }.to_string();
        Raised { error, message }.unwind()
    }
}
