//! Resources written in the experiment file, and their union with those from files.

use formic_core::model::rules::{AMOUNT, MAX_CORES, MAX_RESOURCES};
use formic_core::model::{DuplicateId, Platform, ResourceSpec};
use formic_core::{Seed, Stream};
use formic_messages::{InputError, Node, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::columns::Columns;
use super::labels::Scalar;
use super::write_numbered;
use crate::dimensions::Stated;
use crate::fields::{Domain, ResourceField, read_count};
use crate::formats::FileResources;
use crate::letter_case::NameList;
use crate::limits::{MAX_COPIED_BYTES, MAX_PLATFORM_LABELS};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct Group {
    /// How many resources to generate; without it, the entry is one resource.
    #[schemars(range(min = 0, max = MAX_RESOURCES))]
    count: Option<usize>,
    #[serde(flatten)]
    columns: Columns<ResourceField>,
    /// Hidden from strategies: spans `[from_s, to_s]` in which the resource is down.
    #[schemars(default)]
    outages: Vec<[f64; 2]>,
    /// Arguments that `formic exec` puts in front of each command, such as `[nice]`.
    #[schemars(default, with = "Vec<Scalar>")]
    launcher: Vec<String>,
}

impl Group {
    pub fn keys() -> Vec<&'static str> {
        Columns::<ResourceField>::keys(&["count", "outages", "launcher"])
    }

    pub fn read(node: &Node) -> Result<Self> {
        node.allow_keys(&[&Self::keys()[..], &["file"]].concat())?;
        let group = Self {
            count: node.optional("count", |node| read_count(node, 0, MAX_RESOURCES))?,
            columns: Columns::read(node)?,
            outages: node.optional("outages", |node| node.list(read_outage))?.unwrap_or_default(),
            launcher: node.optional("launcher", |node| node.list(Node::any_text))?.unwrap_or_default(),
        };
        group.check_combinations(node)?;
        Ok(group)
    }

    /// Refuses fields that could draw a resource which breaks a rule.
    fn check_combinations(&self, node: &Node) -> Result<()> {
        for pair @ [first, second] in [["mtbf_s", "mttr_s"], ["idle_w", "busy_w"]] {
            if let [Some(alone), None] | [None, Some(alone)] = pair.map(|key| node.get(key)) {
                let needed = if alone.name == first { second } else { first };
                let cause = format!("`{}` needs `{needed}` too", alone.name);
                return Err(alone.error(cause).remedy("give both or neither"));
            }
        }
        let (highest, misfit) = self.columns.highest();
        let Some(info) = misfit else {
            return highest.check().map_err(|error| node.place(InputError::new(&error).under(error.field)));
        };
        let (rule, remedy) = match (info.field, highest.idle_w) {
            (ResourceField::Leave, _) => (
                format!("must be after `join_s`, which can be as late as {}", highest.join_s),
                "move `leave_s` later, or give `join_s` an earlier end",
            ),
            (ResourceField::BusyPower, Some(idle_w)) => (
                format!("must be at least `idle_w`, which can be as high as {idle_w}"),
                "raise `busy_w`, or give `idle_w` a lower end",
            ),
            _ => (
                format!(
                    "may have at most {MAX_CORES} cores or GPUs in all, but each can have {}",
                    highest.cores.max(highest.gpus)
                ),
                "`cores` and `gpus` count for each node: lower them, or `nodes`",
            ),
        };
        Err(node.place(InputError::new(format!("`{}` {rule}", info.name)).under(info.name)).remedy(remedy))
    }

    fn len(&self) -> usize {
        self.count.unwrap_or(1)
    }

    /// Adds what the group would take to `size`, and refuses a total past its limit.
    pub fn add_to(&self, size: &mut GroupsSize) -> Result<()> {
        let launcher: usize = self.launcher.iter().map(|word| size_of::<String>() + word.len()).sum();
        size.copied_bytes += self.len() * (launcher + size_of_val(self.outages.as_slice()));
        size.labels += self.columns.numbered_labels();
        if size.copied_bytes > MAX_COPIED_BYTES {
            let cause = format!(
                "`outages` and `launcher` may take at most {MAX_COPIED_BYTES} bytes over all resources"
            );
            return Err(InputError::new(cause).remedy("shorten them, or lower `count`"));
        } else if size.labels > MAX_PLATFORM_LABELS {
            let cause =
                format!("the entries may draw from at most {MAX_PLATFORM_LABELS} numbered names in all");
            return Err(InputError::new(cause).remedy("join entries, or use fewer classes and keys"));
        }
        Ok(())
    }

    fn draw(&self, seed: Seed, entry: u64, resources: &mut Vec<ResourceSpec>) {
        let Group { count, columns, outages, launcher } = self;
        let mut sampler = columns.sampler(|position| seed.rng_for(Stream::Platform, entry << 32 | position));
        let stem = columns.id();
        resources.extend((0..self.len()).map(|index| {
            let mut id = stem.map(str::to_owned);
            if let (Some(id), Some(stem), Some(_)) = (&mut id, stem, count) {
                write_numbered(id, stem, index);
            }
            let (outages, launcher) = (outages.clone(), launcher.clone());
            let mut resource = ResourceSpec { id, outages, launcher, ..ResourceSpec::default() };
            sampler.fill(&mut resource, index);
            resource
        }));
    }
}

/// The parts of all groups that can take far more memory than their text.
#[derive(Default)]
pub(crate) struct GroupsSize {
    /// Of the lists, once every resource has its copy.
    copied_bytes: usize,
    labels: usize,
}

fn read_outage(node: &Node) -> Result<[f64; 2]> {
    let [from_s, to_s] = node.pair("`[[from_s, to_s], ...]`")?;
    let (from_s, to_s) = (Domain::real(AMOUNT).read(&from_s)?, Domain::real(AMOUNT).read(&to_s)?);
    if from_s >= to_s {
        return Err(
            node.error(format!("`outages` must each end after they begin, but one is [{from_s}, {to_s}]"))
        );
    }
    Ok([from_s, to_s])
}

/// One entry of `resources`, with its file read.
#[derive(Debug)]
pub(crate) enum LoadedEntry {
    Group(Group),
    File(FileResources),
}

impl LoadedEntry {
    fn len(&self) -> usize {
        match self {
            Self::Group(group) => group.len(),
            Self::File(file) => file.resources.len(),
        }
    }

    /// The classes, keys and zones that its resources can have. The keys of `entry` lead to it.
    pub fn names(&self, entry: &[String]) -> Vec<NameList> {
        match self {
            _ if self.len() == 0 => Vec::new(),
            Self::Group(group) => group.columns.names(entry),
            Self::File(file) => vec![
                file.names(entry, "class", |resource| Some(&resource.class)),
                file.names(entry, "key", |resource| resource.key.as_ref()),
                file.names(entry, "zone", |resource| resource.zone.as_ref()),
            ],
        }
    }
}

/// Draws a platform for each replication.
#[derive(Debug, Default)]
pub(crate) struct PlatformGenerator {
    entries: Vec<LoadedEntry>,
    /// The number of resources.
    pub count: usize,
    /// By any entry, even one without resources: a sweep of `count` down to 0 keeps its workload.
    pub stated: Stated,
}

impl PlatformGenerator {
    pub fn push(&mut self, entry: LoadedEntry) -> Result<()> {
        let count = self.count + entry.len();
        if count > MAX_RESOURCES {
            let cause =
                format!("there may be at most {MAX_RESOURCES} resources, but this entry makes {count}");
            return Err(InputError::new(cause));
        }
        self.stated = self.stated.union(match &entry {
            LoadedEntry::Group(group) => Stated::by(|field| group.columns.has(field)),
            LoadedEntry::File(file) => Stated::by(|field| file.fields.contains(&field)),
        });
        self.entries.push(entry);
        self.count = count;
        Ok(())
    }

    /// Whether two replications can differ.
    pub fn is_random(&self) -> bool {
        self.entries
            .iter()
            .any(|entry| matches!(entry, LoadedEntry::Group(group) if group.columns.is_random()))
    }

    pub fn draw(&self, seed: Seed) -> Result<Platform, DuplicateId> {
        let mut resources = Vec::with_capacity(self.count);
        for (entry, index) in self.entries.iter().zip(0..) {
            match entry {
                LoadedEntry::Group(group) => group.draw(seed, index, &mut resources),
                LoadedEntry::File(file) => resources.extend_from_slice(&file.resources),
            }
        }
        Platform::new(resources)
    }

    /// The entry that the resource at `row` comes from, and its row within that entry.
    pub fn origin(&self, mut row: usize) -> (usize, &LoadedEntry, usize) {
        for (index, entry) in self.entries.iter().enumerate() {
            if row < entry.len() {
                return (index, entry, row);
            }
            row -= entry.len();
        }
        unreachable!("every resource comes from an entry")
    }
}
