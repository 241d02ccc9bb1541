//! What components in Python work with. Each class has the name of the type in `formic-core` that it stands for.

mod answer;
mod candidates;
mod context;
mod event;
mod features;
mod model;
mod network;
mod objects;
mod plan;
mod room;
mod round;
mod schedule;
mod timeline;
mod view;

pub use answer::{Answer, Found, Traffic};
pub use candidates::Candidates;
pub use context::{Context, Rng, Site};
pub use event::{Event, Outcome, Reason};
pub use features::{Feature, PlacementRule};
pub use model::{Edge, Energy, Resource, Task};
pub use network::{Arrival, Network, Transfer};
pub use objects::{Cache, Objects};
pub use plan::{Backlog, Forecast, Plan, Profile, Slot};
use pyo3::prelude::*;
pub use room::{Demand, Load, Placement, Room};
pub use round::Round;
pub use schedule::{Booking, Schedule};
pub use timeline::Timeline;
pub use view::{Running, View};

use crate::call::{Handle, Lent};

/// The object through which Python reaches what is `lent`.
pub fn lend(lent: &Lent, handle: Handle, objects: Objects) -> Py<PyAny> {
    let view = PyClassInitializer::from(View(handle));
    match lent {
        Lent::View(_) => objects.make(view).into_any(),
        Lent::Context(_) => objects.make(view.add_subclass(Context(handle))).into_any(),
        Lent::Site(_) => {
            objects.make(view.add_subclass(Context(handle)).add_subclass(Site(handle))).into_any()
        }
        Lent::Round(_) => {
            objects.make(view.add_subclass(Context(handle)).add_subclass(Round(handle))).into_any()
        }
    }
}

/// Gives a class read-only attributes, a `repr` that shows them, and then its other methods.
macro_rules! attributes {
    ($class:ident, $this:ident { $($(#[doc = $doc:literal])+ $name:ident: $type:ty = $value:expr,)+ } $($methods:tt)*) => {
        #[pymethods]
        impl $class {
            $(
                $(#[doc = $doc])+
                #[getter]
                #[allow(clippy::wrong_self_convention, reason = "a field may be called `from_s`")]
                fn $name(&self) -> $type {
                    let $this = self;
                    $value
                }
            )+

            fn __repr__(this: &Bound<Self>) -> PyResult<String> {
                super::repr(this.as_any(), &[$(stringify!($name)),+])
            }

            $($methods)*
        }
    };
}
use attributes;

/// `Class(name=value, ...)`. A task or resource within it shows only its id.
fn repr(object: &Bound<PyAny>, names: &[&str]) -> PyResult<String> {
    let field = |name: &&str| {
        let value = object.getattr(name)?;
        let has_id = value.is_instance_of::<Task>() || value.is_instance_of::<Resource>();
        Ok(format!("{name}={}", if has_id { value.getattr("id")? } else { value }.repr()?))
    };
    let fields = names.iter().map(field).collect::<PyResult<Vec<_>>>()?;
    Ok(format!("{}({})", object.get_type().name()?, fields.join(", ")))
}
