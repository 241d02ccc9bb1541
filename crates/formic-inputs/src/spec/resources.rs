//! The `resources` of an experiment file.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use formic_core::model::{DuplicateId, Platform};
use formic_messages::{InputError, Node, Result, quoted};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::provisioning::Provisioning;
use crate::fields::Holds;
use crate::formats::csv::{self, TableOptions};
use crate::formats::simgrid::{self, Simulator};
use crate::generate::{Group, GroupsSize, LoadedEntry, PlatformGenerator, read_label};
use crate::limits::MAX_PLATFORM_NODES;
use crate::source::{LazyPlatform, LoadedResources, OtherReadings, PlatformSource, Resources};
use crate::text::Loader;

/// The resources of the grid: a list of entries, or one entry alone.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct ResourcesSpec(Entries);

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Entries {
    One(Entry),
    List(#[schemars(length(min = 1))] Vec<Entry>),
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[schemars(rename = "ResourceEntry")]
enum Entry {
    /// One resource, or with `count` many that are drawn afresh for each replication.
    Group(Group),
    /// The resources of a file.
    File {
        /// A CSV table or, if the name ends in `.xml` or `.xml.gz`, a SimGrid platform.
        file: String,
        /// Makes each node of a SimGrid platform's clusters a resource, named as in SimGrid.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        split: bool,
        #[serde(flatten)]
        options: TableOptions,
        #[serde(flatten)]
        provisioning: Provisioning,
    },
}

impl Entry {
    fn read(node: &Node) -> Result<Self> {
        let Some(file) = node.get("file") else { return Group::read(node).map(Self::Group) };
        let mut not_here = Group::keys().into_iter().filter(|key| !Provisioning::KEYS.contains(key));
        if let Some(field) = not_here.find_map(|key| node.get(key)) {
            let cause = format!("`{}` cannot stand beside `file`", field.name);
            return Err(field.error(cause).remedy("set it in the file, or start another entry"));
        }
        node.allow_keys(&[&["file", "split"], TableOptions::KEYS, &Provisioning::KEYS].concat())?;
        let (file, options) = (file.text()?, TableOptions::read(node)?);
        if is_xml(&file) && options != TableOptions::default() {
            return Err(
                node.error("`decimal` and `ignore_columns` are for tables, not for a SimGrid platform")
            );
        }
        let split =
            node.optional("split", |node| read_label(node, Holds::Truth))?.is_some_and(|word| word == "true");
        if split && !is_xml(&file) {
            let error = InputError::new("`split` is for a SimGrid platform, not for a table").under("split");
            return Err(node.place(error).remedy("remove it, and give each node a row"));
        }
        Ok(Self::File { file, split, options, provisioning: Provisioning::read(node)? })
    }

    fn load(&self, loader: &mut Loader, size: &mut GroupsSize, simulator: Simulator) -> Result<LoadedEntry> {
        let (read, provisioning) = match self {
            Self::Group(group) => return group.add_to(size).map(|()| LoadedEntry::Group(group.clone())),
            Self::File { split: true, .. } if simulator == Simulator::Batsim => {
                let error =
                    InputError::new("a Batsim job takes any hosts, so the platform cannot be `split`");
                return Err(error.under("split").remedy("remove `split`"));
            }
            Self::File { file, split, provisioning, .. } if is_xml(file) => {
                (simgrid::read(loader, file, simulator, *split), provisioning)
            }
            Self::File { file, options, provisioning, .. } => {
                (csv::read_resources(loader, file, options), provisioning)
            }
        };
        let mut read = read.map_err(|error| error.under("file"))?;
        provisioning.apply(&mut read)?;
        Ok(LoadedEntry::File(read))
    }
}

impl ResourcesSpec {
    /// Checks the value of an experiment's `resources` key. No file is read.
    pub fn from_value(value: &Value) -> Result<Self> {
        let node = Node::section("resources", value);
        Ok(Self(match value {
            Value::Array(_) => Entries::List(node.filled_list(Entry::read)?),
            _ => Entries::One(Entry::read(&node)?),
        }))
    }

    /// Reads the files that the entries name. A relative path starts at `base`.
    pub fn load(&self, base: &Path) -> Result<PlatformSource> {
        self.load_as(base, Simulator::SimGrid)
    }

    fn load_as(&self, base: &Path, simulator: Simulator) -> Result<PlatformSource> {
        let entries = match &self.0 {
            Entries::One(entry) => std::slice::from_ref(entry),
            Entries::List(entries) => entries,
        };
        let simgrid_entry =
            entries.iter().position(|entry| matches!(entry, Entry::File { file, .. } if is_xml(file)));
        if let (Simulator::SimGridWithRoutes, Some(index), 2..) = (simulator, simgrid_entry, entries.len()) {
            let cause =
                "under `network.type` a SimGrid platform brings its own routes, which reach no other entry";
            let remedy = "make it the only entry of `resources`, or leave `network.type` out";
            return Err(InputError::new(cause).remedy(remedy).under("file").within(&self.key(index)));
        }
        let (mut loader, mut generator) = (Loader::new(base), PlatformGenerator::default());
        let (mut size, mut names, mut routes) = (GroupsSize::default(), Vec::new(), None);
        for (index, entry) in entries.iter().enumerate() {
            let key = self.key(index);
            let entry = entry.load(&mut loader, &mut size, simulator).map_err(|error| error.within(&key))?;
            names.extend(entry.names(&key));
            if let LoadedEntry::File(file) = &entry {
                routes.clone_from(&file.routes);
            }
            generator.push(entry).map_err(|error| error.within(&key))?;
        }
        if generator.count == 0 {
            let error = InputError::new("there are no resources").under("count").within(&self.key(0));
            return Err(error.remedy("give some entry a `count` of at least 1"));
        }
        // Ids are never drawn, so one platform shows every clash.
        let sample = generator.draw(0.into()).map_err(|repeat| self.duplicate(&generator, &repeat))?;
        self.check_node_count(&generator, &sample)?;
        let lazily = |simulator| -> LazyPlatform {
            let (spec, base) = (self.clone(), base.to_owned());
            LazyLock::new(Box::new(move || spec.load_as(&base, simulator)))
        };
        let other_readings = simgrid_entry.map(|_| OtherReadings {
            for_batsim: lazily(Simulator::Batsim),
            with_routes: lazily(Simulator::SimGridWithRoutes),
        });
        let stated = generator.stated;
        let resources =
            if generator.is_random() { Resources::Drawn(generator) } else { Resources::Fixed(sample.into()) };
        Ok(PlatformSource(Arc::new(LoadedResources {
            resources,
            names,
            stated,
            provenance: loader.provenance,
            routes,
            other_readings,
        })))
    }

    /// The keys that lead to an entry.
    fn key(&self, entry: usize) -> Vec<String> {
        let position = matches!(self.0, Entries::List(_)).then(|| entry.to_string());
        ["resources".to_owned()].into_iter().chain(position).collect()
    }

    fn duplicate(&self, generator: &PlatformGenerator, repeat: &DuplicateId) -> InputError {
        let first = match generator.origin(repeat.first_row) {
            (index, LoadedEntry::Group(_), _) => format!("by entry {} of `resources`", index + 1),
            (_, LoadedEntry::File(file), row) => {
                format!("on line {} of {}", file.lines.of_row(row), quoted(&file.name))
            }
        };
        let cause = format!("duplicate resource id {}, first used {first}", quoted(&repeat.id));
        self.place(generator, repeat.second_row, "id")
            .because(cause)
            .remedy("give each resource an id of its own")
    }

    /// The limit guards memory, so one sample may stand for platforms whose nodes are drawn.
    fn check_node_count(&self, generator: &PlatformGenerator, sample: &Platform) -> Result<()> {
        let mut nodes = 0;
        for (row, resource) in sample.resources().iter().enumerate() {
            nodes += u64::from(resource.nodes);
            if nodes > MAX_PLATFORM_NODES {
                let cause = format!("all resources together may have at most {MAX_PLATFORM_NODES} nodes");
                let remedy = "`nodes` counts for each resource: lower it, or have fewer resources";
                return Err(self.place(generator, row, "nodes").because(cause).remedy(remedy));
            }
        }
        Ok(())
    }

    /// Where a field of the resource at `row` is written.
    fn place(&self, generator: &PlatformGenerator, row: usize, field: &str) -> InputError {
        let (index, entry, row) = generator.origin(row);
        let place = match entry {
            LoadedEntry::Group(_) => InputError::at(&[field]),
            LoadedEntry::File(file) => file.place().on_line(file.lines.of_row(row)),
        };
        place.within(&self.key(index))
    }
}

fn is_xml(name: &str) -> bool {
    let name = name.to_lowercase();
    name.strip_suffix(".gz").unwrap_or(&name).ends_with(".xml")
}
