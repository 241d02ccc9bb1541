//! What is under test.

use formic_core::registry::{Role, catalogue};
use formic_core::{AllocationStrategy, Dispatcher, Kind, Plugin, ResourceDiscovery, TaskQueue};
use formic_engine::{Pipeline, Scheduler};
use formic_messages::spelling;
use serde_json::Value;

/// The component under test, or several that are tested together.
///
/// It converts from a [`Plugin`], or from YAML as in an experiment file:
///
/// | Text | Means |
/// | --- | --- |
/// | `my-rule` | that component, with its defaults |
/// | `{type: my-rule, slack: 2}` | with parameters |
/// | `queue: my-rule` | of this kind, if several kinds have that name |
/// | `{queue: my-order, allocation: my-rule}` | both, always together |
#[derive(Clone, Debug, Default)]
pub struct Subject {
    queue: Option<Plugin<dyn TaskQueue>>,
    discovery: Option<Plugin<dyn ResourceDiscovery>>,
    allocation: Option<Plugin<dyn AllocationStrategy>>,
    dispatcher: Option<Plugin<dyn Dispatcher>>,
}

impl Subject {
    /// Reads the YAML of a subject. `advice` says how a component that is not found comes to be registered.
    pub fn parse(text: &str, advice: &str) -> Result<Self, String> {
        let value: Value = serde_yaml::from_str(text).map_err(|error| error.to_string())?;
        let mut subject = Self::default();
        match value.as_object().filter(|map| !map.is_empty() && !map.contains_key("type")) {
            Some(by_kind) => {
                by_kind.iter().try_for_each(|(key, value)| subject.set(kind_named(key)?, value))?;
            }
            None => subject.set(kind_of(&value, advice)?, &value)?,
        }
        Ok(subject)
    }

    fn set(&mut self, kind: Kind, value: &Value) -> Result<(), String> {
        fn read<T: Role + ?Sized>(value: &Value) -> Result<Option<Plugin<T>>, String> {
            Plugin::from_value(value).map(Some).map_err(|error| error.to_string())
        }
        match kind {
            Kind::Queue => self.queue = read(value)?,
            Kind::Discovery => self.discovery = read(value)?,
            Kind::Allocation => self.allocation = read(value)?,
            Kind::Dispatcher => self.dispatcher = read(value)?,
        }
        Ok(())
    }

    /// Whether a component of this kind is under test.
    pub(crate) fn has(&self, kind: Kind) -> bool {
        match kind {
            Kind::Queue => self.queue.is_some(),
            Kind::Discovery => self.discovery.is_some(),
            Kind::Allocation => self.allocation.is_some(),
            Kind::Dispatcher => self.dispatcher.is_some(),
        }
    }

    /// The components under test, with these partners for the kinds that they leave open.
    pub(crate) fn with_partners(&self, partners: [&str; 4], scheduler: Scheduler) -> Pipeline {
        let [queue, discovery, allocation, dispatcher] = partners;
        Pipeline {
            queue: self.queue.clone().unwrap_or_else(|| partner(queue)),
            discovery: self.discovery.clone().unwrap_or_else(|| partner(discovery)),
            allocation: self.allocation.clone().unwrap_or_else(|| partner(allocation)),
            dispatcher: self.dispatcher.clone().unwrap_or_else(|| partner(dispatcher)),
            scheduler,
        }
    }

    /// The components under test, with the plainest partners and the default scheduler.
    pub(crate) fn plain_pipeline(&self) -> Pipeline {
        self.with_partners(["fifo", "central", "round-robin", "space-shared"], Scheduler::default())
    }

    /// The names of the components under test.
    pub(crate) fn label(&self) -> String {
        let pipeline = self.plain_pipeline();
        let kinds = Kind::ALL.into_iter().filter(|&kind| self.has(kind));
        kinds.map(|kind| pipeline.name_of(kind)).collect::<Vec<_>>().join("+")
    }
}

/// A shipped component, from its YAML. A user's that has replaced it keeps its own defaults.
pub(crate) fn partner<T: Role + ?Sized>(text: &str) -> Plugin<T> {
    let value: Value = serde_yaml::from_str(text).expect("a partner is valid YAML");
    let name = value.get("type").unwrap_or(&value);
    let is_replaced =
        catalogue().into_iter().flatten().any(|entry| name == entry.name && entry.is_replacement());
    Plugin::from_value(if is_replaced { name } else { &value }).unwrap_or_else(|error| panic!("{error}"))
}

fn kind_named(key: &str) -> Result<Kind, String> {
    Kind::ALL.into_iter().find(|kind| kind.name() == key).ok_or_else(|| {
        format!("`{key}` is no kind of component; give parameters as `{{type: NAME, {key}: ...}}`")
    })
}

fn kind_of(value: &Value, advice: &str) -> Result<Kind, String> {
    let name = value.get("type").unwrap_or(value).as_str().ok_or("it names no component")?;
    let entries = catalogue().map_err(|clash| clash.to_string())?;
    let kinds: Vec<_> = entries.iter().filter(|entry| entry.name == name).map(|entry| entry.kind).collect();
    match kinds[..] {
        [kind] => Ok(kind),
        [] => Err(format!(
            "no component is registered as `{name}`. {advice} Otherwise, {}",
            spelling::advice(name, entries.iter().map(|entry| entry.name))
        )),
        [kind, ..] => Err(format!("several kinds have a `{name}`; say which, as in `{kind}: {name}`")),
    }
}

impl From<&str> for Subject {
    /// # Panics
    /// If the text does not name registered components with valid parameters.
    #[track_caller]
    fn from(text: &str) -> Self {
        let advice = "If it is in a crate that this test does not name, link it with `use that_crate as _;`.";
        match Self::parse(text, advice) {
            Ok(subject) => subject,
            Err(cause) => panic!("cannot test `{text}`: {cause}"),
        }
    }
}

macro_rules! from_plugin {
    ($($field:ident: $role:ident),*) => {$(
        impl From<Plugin<dyn $role>> for Subject {
            fn from(plugin: Plugin<dyn $role>) -> Self {
                Self { $field: Some(plugin), ..Self::default() }
            }
        }
    )*};
}

from_plugin!(queue: TaskQueue, discovery: ResourceDiscovery, allocation: AllocationStrategy, dispatcher: Dispatcher);
