//! What a component in Python is lent for one call.
//!
//! A `Round` or `Context` in Python cannot hold a Rust borrow, so it holds only the number of its call. The borrow
//! stays on Rust's stack, where its methods find it for as long as that call is the innermost on this thread.

use std::sync::atomic::{AtomicU64, Ordering};

use formic::core::planning::Schedule;
use formic::core::{Context, Round, Site, View};
use formic::engine::catch_panic;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use scoped_tls_hkt::scoped_thread_local;
use slab::Slab;

use crate::api::Objects;
use crate::errors::{Raised, RunError};

pub enum Lent<'r, 'a> {
    View(&'r View<'a>),
    Context(&'r mut Context<'a>),
    Site(&'r mut Site<'a>),
    Round(&'r mut Round<'a>),
}

impl<'a> Lent<'_, 'a> {
    pub fn view(&self) -> &View<'a> {
        match self {
            Self::View(view) => view,
            Self::Context(context) => context,
            Self::Site(site) => site,
            Self::Round(round) => round,
        }
    }
}

pub struct Call<'r, 'a> {
    pub handle: Handle,
    /// One that is good in every call of the same component.
    pub owner: Handle,
    pub objects: Objects<'r>,
    pub lent: Lent<'r, 'a>,
    /// They borrow the round, so they too last for one call.
    pub schedules: Slab<Schedule<'a>>,
    /// What has unwound through the engine. The run cannot go on, even if the component catches it.
    pub failure: Option<Unwinding>,
}

pub enum Unwinding {
    /// Another component's exception.
    Raised(Raised),
    /// A panic of the engine, as an exception.
    Panic(PyErr),
}

/// Hides the lifetimes of a [`Call`], which a thread-local value cannot name.
trait Visit {
    fn visit(&mut self, visitor: &mut dyn FnMut(&mut Call));
}

impl Visit for Call<'_, '_> {
    fn visit(&mut self, visitor: &mut dyn FnMut(&mut Call)) {
        visitor(self);
    }
}

scoped_thread_local!(static mut INNERMOST: for<'a> &'a mut (dyn Visit + 'a));

impl Call<'_, '_> {
    /// Makes this the innermost call during `work`.
    pub fn enter<T>(&mut self, work: impl FnOnce() -> T) -> T {
        INNERMOST.set(self, work)
    }

    #[cold]
    fn fail(&mut self, message: String) -> PyErr {
        let (error, failure) = match Raised::behind(&message) {
            Some(raised) => (raised.error.clone_ref(self.objects.py), Unwinding::Raised(raised)),
            None => {
                let error = RunError::new_err(message);
                (error.clone_ref(self.objects.py), Unwinding::Panic(error))
            }
        };
        self.failure.get_or_insert(failure);
        error
    }
}

/// The number of a call.
#[derive(Clone, Copy, PartialEq)]
pub struct Handle(u64);

impl Handle {
    pub fn fresh() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed))
    }

    /// Hands `work` the call, and raises if that is over or `work` gives nothing.
    pub fn call<T>(self, work: impl FnOnce(&mut Call) -> Option<T>) -> PyResult<T> {
        let (mut work, mut result) = (Some(work), None);
        if INNERMOST.is_set() {
            INNERMOST.with(|innermost| {
                innermost.visit(&mut |call| {
                    if let Some(work) = work.take().filter(|_| self == call.handle || self == call.owner) {
                        let done = catch_panic(|| Ok(work(call)));
                        result = done.map_err(|message| call.fail(message)).transpose();
                    }
                });
            });
        }
        result.unwrap_or_else(|| {
            Err(PyRuntimeError::new_err(
                "this object was lent for one call of a component, and cannot be used outside it; use the one that \
                 the present call was given",
            ))
        })
    }

    pub fn view<T>(self, work: impl FnOnce(&View, Objects) -> T) -> PyResult<T> {
        self.call(|call| Some(work(call.lent.view(), call.objects)))
    }

    pub fn context<T>(self, work: impl FnOnce(&mut Context) -> T) -> PyResult<T> {
        self.call(|call| match &mut call.lent {
            Lent::View(_) => None,
            Lent::Context(context) => Some(work(context)),
            Lent::Site(site) => Some(work(site)),
            Lent::Round(round) => Some(work(round)),
        })
    }

    pub fn site<T>(self, work: impl FnOnce(&mut Site) -> T) -> PyResult<T> {
        self.call(|call| if let Lent::Site(site) = &mut call.lent { Some(work(site)) } else { None })
    }

    pub fn round<T>(self, work: impl FnOnce(&mut Round, Objects) -> T) -> PyResult<T> {
        self.call(|Call { lent, objects, .. }| match lent {
            Lent::Round(round) => Some(work(round, *objects)),
            _ => None,
        })
    }
}
