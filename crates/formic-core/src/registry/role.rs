//! The four kinds of component as types, each with the trait of its parameters.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{AllocationStrategy, Context, Dispatcher, Kind, ResourceDiscovery, TaskQueue};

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
