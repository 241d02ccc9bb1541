//! The catalogue of components, filled by [`register!`](crate::register) in every linked crate, and by [`load`]
//! at run time.

mod entries;
mod loading;
mod role;

use schemars::Schema;

pub use self::entries::{Entry, NameClash, Origin, Shipped, catalogue, loaded};
pub use self::loading::load;
pub use self::role::{AllocationConfig, DiscoveryConfig, DispatcherConfig, QueueConfig, Role};
use crate::Context;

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
