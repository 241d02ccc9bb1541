//! The catalogue of components, filled by [`register!`](crate::register) in every linked crate, and by [`load`]
//! at run time.

use std::any::Any;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use formic_messages::InputError;
use schemars::Schema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use thiserror::Error;

use crate::{AllocationStrategy, Context, Dispatcher, Kind, Plugin, ResourceDiscovery, TaskQueue};

/// Makes a component available to experiment files under a name.
///
/// The kind is `queue`, `discovery`, `allocation` or `dispatcher`. The type holds the parameters, and
/// derives `Serialize`, `Deserialize` and `JsonSchema`; its doc comments become the catalogue's text.
///
/// - `register!(allocation, "mct", Mct)`: the type is the component too, and each run gets a clone.
///   Fields marked `#[serde(skip)]` are its state.
/// - `register!(allocation, "ant-colony", Config => Colony::new)`: each run gets what
///   `Colony::new(&Config, &mut Context)` returns, for state that depends on the grid.
///
/// It replaces a shipped component of the same kind and name.
#[macro_export]
macro_rules! register {
    ($kind:ident, $name:literal, $config:ty) => {
        $crate::register!($kind, $name, $config => |config: &$config, _| ::core::clone::Clone::clone(config));
    };
    (queue, $($rest:tt)*) => {
        $crate::register!(@ Queue QueueConfig TaskQueue $($rest)*);
    };
    (discovery, $($rest:tt)*) => {
        $crate::register!(@ Discovery DiscoveryConfig ResourceDiscovery $($rest)*);
    };
    (allocation, $($rest:tt)*) => {
        $crate::register!(@ Allocation AllocationConfig AllocationStrategy $($rest)*);
    };
    (dispatcher, $($rest:tt)*) => {
        $crate::register!(@ Dispatcher DispatcherConfig Dispatcher $($rest)*);
    };
    (@ $kind:ident $config_trait:ident $role:ident $name:literal, $config:ty => $build:expr) => {
        const _: () = {
            use $crate::__private::typetag;

            const TAG: &str = ::core::concat!(::core::module_path!(), "/", $name);

            #[typetag::serde(name = TAG)]
            impl $crate::registry::$config_trait for $config {
                fn build(&self, context: &mut $crate::Context) -> ::std::boxed::Box<dyn $crate::$role> {
                    ::std::boxed::Box::new($crate::registry::call($build, self, context))
                }
            }

            $crate::__private::inventory::submit! {
                $crate::registry::Entry {
                    kind: $crate::Kind::$kind,
                    name: $name,
                    module: ::core::module_path!(),
                    origin: $crate::registry::Origin::Linked { tag: TAG },
                    schema: &$crate::registry::schema_of::<$config>,
                }
            }
        };
    };
}

/// Marks the components of the calling crate as shipped, so that a user's own may take their names.
#[macro_export]
macro_rules! shipped {
    () => {
        $crate::__private::inventory::submit!($crate::registry::Shipped(::core::module_path!()));
    };
}

#[doc(hidden)]
pub struct Shipped(pub &'static str);

inventory::collect!(Shipped);

/// A registered component.
pub struct Entry {
    /// Which trait it implements.
    pub kind: Kind,
    /// Its name in experiment files.
    pub name: &'static str,
    /// The module that registered it.
    pub module: &'static str,
    #[doc(hidden)]
    pub origin: Origin,
    /// The JSON Schema of its parameters, with its documentation and without references.
    pub schema: &'static (dyn Fn() -> Schema + Sync),
}

/// What reads a component's parameters.
#[doc(hidden)]
pub enum Origin {
    /// `typetag`, under a name that no other component has.
    Linked { tag: &'static str },
    /// A [`Configure`] of the entry's kind.
    Loaded(&'static (dyn Any + Sync)),
}

pub(crate) type Configure<T> = Box<dyn Fn(Map<String, Value>) -> Result<Plugin<T>, InputError> + Sync>;

inventory::collect!(Entry);

static LOADED: Mutex<Vec<&Entry>> = Mutex::new(Vec::new());

/// Adds a component that is not linked into the program, such as one in Python. It replaces any that was loaded
/// under the same kind and name.
///
/// `configure` checks the parameters that an experiment gives, and returns a plugin that has them all.
pub fn load<T: Role + ?Sized>(
    name: &str,
    module: &str,
    schema: impl Fn() -> Schema + Sync + 'static,
    configure: impl Fn(Map<String, Value>) -> Result<Plugin<T>, InputError> + Sync + 'static,
) {
    // Kept for good, like a linked one, since a catalogue may still refer to it.
    let configure: Configure<T> = Box::new(configure);
    let entry = Box::leak(Box::new(Entry {
        kind: T::KIND,
        name: name.to_owned().leak(),
        module: module.to_owned().leak(),
        origin: Origin::Loaded(Box::leak(Box::new(configure))),
        schema: Box::leak(Box::new(schema)),
    }));
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    loaded.retain(|other| (other.kind, other.name) != (entry.kind, entry.name));
    loaded.push(entry);
}

/// The components that have been [loaded](load).
pub fn loaded() -> Vec<&'static Entry> {
    LOADED.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

impl fmt::Debug for Entry {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the {} `{}` of `{}`", self.kind, self.name, self.module)
    }
}

impl Entry {
    /// Whether it comes with formic.
    pub fn is_shipped(&self) -> bool {
        matches!(self.origin, Origin::Linked { .. })
            && inventory::iter::<Shipped>().any(|shipped| self.module.split("::").next() == Some(shipped.0))
    }

    /// Whether it is a user's, and has taken the name of a shipped one.
    pub fn is_replacement(&self) -> bool {
        let is_namesake = |other: &Entry| (other.kind, other.name) == (self.kind, self.name);
        !self.is_shipped() && inventory::iter::<Entry>().any(|other| is_namesake(other) && other.is_shipped())
    }
}

/// Two linked components of one kind claim one name.
#[derive(Debug, Error)]
#[error(
    "the {} name `{}` is registered by both `{}` and `{}`; rename one in its `register!` line",
    .0.kind, .0.name, .0.module, .1.module
)]
pub struct NameClash(&'static Entry, &'static Entry);

/// Every component that no other replaces, sorted by kind and name.
pub fn catalogue() -> Result<Vec<&'static Entry>, NameClash> {
    let mut entries: Vec<&Entry> = inventory::iter::<Entry>.into_iter().chain(loaded()).collect();
    entries.sort_by_cached_key(|entry| (entry.kind, entry.name, entry.is_shipped(), entry.module));
    entries.dedup_by(|a, kept| {
        (a.kind, a.name) == (kept.kind, kept.name) && a.is_shipped() && !kept.is_shipped()
    });
    match entries.windows(2).find(|pair| (pair[0].kind, pair[0].name) == (pair[1].kind, pair[1].name)) {
        Some(pair) => Err(NameClash(pair[0], pair[1])),
        None => Ok(entries),
    }
}

/// Implemented by the four trait objects, so that code can be generic over the kind of component.
pub trait Role: 'static {
    /// The kind.
    const KIND: Kind;
    /// The parameters of any component of this kind, tagged with its name.
    type Config: Serialize + DeserializeOwned + Send + Sync;

    /// Builds fresh state for one run.
    fn build(config: &Self::Config, context: &mut Context) -> Box<Self>;
}

macro_rules! role {
    ($kind:ident, $config:ident, $role:ident) => {
        #[doc = concat!("The parameters of a [`", stringify!($role), "`]. [`register!`](crate::register) implements it.")]
        #[typetag::serde]
        pub trait $config: Send + Sync {
            /// Builds fresh state for one run.
            fn build(&self, context: &mut Context) -> Box<dyn $role>;
        }

        impl Role for dyn $role {
            const KIND: Kind = Kind::$kind;
            type Config = Box<dyn $config>;

            fn build(config: &Self::Config, context: &mut Context) -> Box<Self> {
                config.build(context)
            }
        }
    };
}

role!(Queue, QueueConfig, TaskQueue);
role!(Discovery, DiscoveryConfig, ResourceDiscovery);
role!(Allocation, AllocationConfig, AllocationStrategy);
role!(Dispatcher, DispatcherConfig, Dispatcher);

/// Gives a closure in [`register!`](crate::register) the types of its arguments.
#[doc(hidden)]
pub fn call<C, T>(build: impl FnOnce(&C, &mut Context) -> T, config: &C, context: &mut Context) -> T {
    build(config, context)
}

#[doc(hidden)]
pub fn schema_of<C: schemars::JsonSchema>() -> Schema {
    let settings = schemars::generate::SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<C>()
}
