//! SimGrid's platforms: a host is a resource, and so is a cluster with its nodes. To Batsim they all are one.

mod element;
mod left_out;
mod machine;
mod network;
mod power;
mod units;

use std::sync::Arc;

use formic_core::model::{ResourceSpec, Topology};
use formic_messages::{InputError, Result, counted, quoted};
use roxmltree::Node;
use rustc_hash::{FxHashMap, FxHashSet};

use self::element::Element;
use self::left_out::LeftOut;
use self::machine::Machine;
use self::power::{Power, property};
use super::FileResources;
use crate::fields::{NODE_COUNT, ResourceField};
use crate::limits::{MAX_DEPTH, MAX_XML_BYTES};
use crate::text::{LineFinder, Loader, xml};

const MACHINES: [&str; 4] = ["host", "peer", "cluster", "cabinet"];
/// Attributes that change how a machine behaves in SimGrid, and have no counterpart here.
const UNMODELLED: [&str; 7] =
    ["speed_file", "availability_file", "state_file", "availability", "state", "topology", "limiter_link"];
/// The host on which Batsim runs its scheduler, unless it is told of another.
const MASTER_HOST: &str = "master_host";

/// The simulator whose reading of a platform is followed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Simulator {
    /// Without its links and routes.
    SimGrid,
    SimGridWithRoutes,
    /// A job takes any hosts, each of them whole, and a delay lasts as long on all.
    Batsim,
}

/// With `split`, each node of a cluster or cabinet is a resource.
pub(crate) fn read(
    loader: &mut Loader,
    name: &str,
    simulator: Simulator,
    split: bool,
) -> Result<FileResources> {
    let mut resources = FileResources::new(name, loader.path(name));
    loader.read(name, MAX_XML_BYTES, |text, notes| {
        let mut bytes = Vec::new();
        text.read_to_end(&mut bytes)?;
        xml::mend(&mut bytes);
        // SimGrid reads bytes, so a property may be in any encoding.
        let text = String::from_utf8_lossy(&bytes);
        let document = xml::parse(&text)?;
        let root = document.root_element();
        if !root.has_tag_name("platform") {
            let cause =
                format!("this is not a SimGrid platform: it starts with {}", quoted(root.tag_name().name()));
            return Err(InputError::new(cause));
        }
        let mut inventory = Inventory::new(&text);
        inventory.zone(root, 0)?;
        if inventory.idle > 0 {
            let machines = counted(inventory.idle, "machine");
            notes.push(format!("left out {machines} with the role `master` or `storage`, or without speed"));
        }
        match simulator {
            Simulator::Batsim => inventory.add_as_one(&mut resources, notes)?,
            _ => inventory.add_each(&mut resources, notes, split)?,
        }
        if resources.resources.is_empty() {
            return Err(InputError::new("the platform has no host or cluster that computes"));
        }
        if simulator == Simulator::SimGridWithRoutes {
            resources.routes = Some(inventory.routes(Element(root), notes, split)?);
        }
        notes.extend(inventory.left_out.note());
        Ok(resources)
    })
}

/// What a platform holds, its network aside.
struct Inventory<'a> {
    /// The machines that compute, each with its line.
    machines: Vec<(Machine<'a>, u64)>,
    lines: LineFinder<'a>,
    left_out: LeftOut<'a>,
    /// How many machines do not compute.
    idle: usize,
    has_master: bool,
}

impl<'a> Inventory<'a> {
    fn new(text: &'a str) -> Self {
        let lines = LineFinder::new(text.as_bytes());
        Self { machines: Vec::new(), lines, left_out: LeftOut::default(), idle: 0, has_master: false }
    }

    fn zone(&mut self, zone: Node<'a, 'a>, depth: usize) -> Result<()> {
        let is_machine = |element: Node| MACHINES.contains(&element.tag_name().name());
        for element in zone.children().filter(Node::is_element) {
            let line = self.lines.line_at(element.range().start);
            let result = match element.tag_name().name() {
                "zone" | "AS" if depth == MAX_DEPTH => {
                    Err(InputError::new(format!("zones may be nested at most {MAX_DEPTH} deep")))
                }
                "zone" | "AS" => self.zone(element, depth + 1),
                _ if is_machine(element) => self.machine(element, line),
                "include" => Err(InputError::new("`include` is not supported")
                    .remedy("list the other file in `resources`")),
                other if element.descendants().any(is_machine) => {
                    Err(InputError::new(format!("{} holds machines, but is no zone", quoted(other)))
                        .remedy("put them in a `zone`"))
                }
                other => {
                    self.left_out.add(other);
                    Ok(())
                }
            };
            result.map_err(|error| error.on_line(line))?;
        }
        Ok(())
    }

    fn machine(&mut self, element: Node<'a, 'a>, line: u64) -> Result<()> {
        let role = property(element, "role");
        self.has_master |= role == Some("master");
        let machine =
            if let Some("master" | "storage") = role { None } else { Some(Machine::read(Element(element))?) };
        // SimGrid's batteries and solar panels are hosts without speed.
        let Some(machine) = machine.filter(|machine| machine.resource.mips != 0.0) else {
            self.idle += 1;
            return Ok(());
        };
        let is_read = |child: &Node| {
            machine.power.is_some() && child.attribute("id").is_some_and(|id| Power::PROPERTIES.contains(&id))
        };
        for child in element.children().filter(|child| child.is_element() && !is_read(child)) {
            self.left_out.add(child.tag_name().name());
        }
        self.left_out.add_attributes(Element(element), &UNMODELLED);
        self.machines.push((machine, line));
        Ok(())
    }

    /// Makes a resource of each machine, or with `split` of each host.
    fn add_each(&self, resources: &mut FileResources, notes: &mut Vec<String>, split: bool) -> Result<()> {
        // SimGrid has no use for a cabinet's id, so it may be anyone's. Its hosts must have names of their own.
        let others = self.machines.iter().filter(|(machine, _)| !machine.is_cabinet);
        let mut uses: FxHashMap<&str, usize> = others.map(|(machine, _)| (machine.id, 1)).collect();
        let (mut cabinets, mut renamed) = (FxHashSet::default(), 0);
        for (machine, line) in &self.machines {
            if split {
                let add = |id: Result<String>| {
                    resources
                        .push(ResourceSpec { id: Some(id?), nodes: 1, ..machine.resource.clone() }, *line)
                };
                machine.hosts().try_for_each(add).map_err(|error| error.on_line(*line))?;
                continue;
            }
            let mut id = machine.id.to_owned();
            if machine.is_cabinet && cabinets.insert(machine.host_names) {
                let nth_use = uses.entry(machine.id).and_modify(|count| *count += 1).or_insert(1);
                if *nth_use > 1 {
                    (id, renamed) = (format!("{id}#{nth_use}"), renamed + 1);
                }
            }
            let resource = ResourceSpec { id: Some(id), ..machine.resource.clone() };
            resources.push(resource, *line).map_err(|error| error.on_line(*line))?;
        }
        if renamed > 0 {
            notes.push(format!("added `#2` and so on to the reused id of {}", counted(renamed, "cabinet")));
        }
        let machines = || self.machines.iter().map(|(machine, _)| machine);
        resources
            .fields
            .extend(machines().any(|machine| machine.has_nodes && !split).then_some(ResourceField::Nodes));
        // A host of one core is never partly busy.
        let has_step = |machine: &&Machine| {
            machine.resource.cores > 1 && machine.power.is_some_and(|power| power.epsilon_w != power.idle_w)
        };
        if let count @ 1.. = machines().filter(has_step).count() {
            let machines = counted(count, "machine");
            notes.push(format!("left out the epsilon wattage of {machines}: power rises evenly from idle"));
        }
        Ok(())
    }

    /// Makes one resource with a node of one core for each compute host.
    fn add_as_one(&self, resources: &mut FileResources, notes: &mut Vec<String>) -> Result<()> {
        let machines = || self.machines.iter().map(|(machine, _)| machine);
        // Batsim needs a master. Its own platforms also have it as the one host of a cluster or cabinet.
        let is_master = |machine: &Machine| match machine.host_names {
            [Some(prefix), ..] => !self.has_master && prefix == MASTER_HOST && machine.resource.nodes == 1,
            _ => machine.id == MASTER_HOST,
        };
        let master = machines().position(is_master);
        let computing = || machines().enumerate().filter(|&(at, _)| Some(at) != master).map(|(_, host)| host);
        let Some(first) = computing().next() else { return Ok(()) };
        let hosts = computing().map(|machine| f64::from(machine.resource.nodes)).sum();
        let nodes = NODE_COUNT.check("hosts", hosts)? as u32;
        let hosts = counted(nodes as usize, "compute host");
        let besides = if master.is_some() { ", besides the master host" } else { "" };
        notes.push(format!("as in Batsim, jobs share {hosts}{besides}: one resource, with a core for each"));
        let of_power = |machine: &Machine| machine.power.map_or_else(ResourceSpec::default, Power::resource);
        let mut resource = of_power(first);
        if computing().any(|machine| of_power(machine) != resource) {
            notes.push(
                "left out the hosts' wattage: it differs, and the nodes of a resource are alike".into(),
            );
            resource = ResourceSpec::default();
        }
        resources.push(ResourceSpec { nodes, ..resource }, self.machines[0].1)
    }

    /// The network between the resources of [`add_each`](Self::add_each). A whole cluster stands at its first host.
    fn routes(
        &mut self,
        platform: Element<'a>,
        notes: &mut Vec<String>,
        split: bool,
    ) -> Result<Arc<dyn Topology>> {
        let machines = || self.machines.iter().map(|(machine, _)| machine);
        if let count @ 1.. = machines().filter(|machine| machine.resource.nodes > 1 && !split).count() {
            notes.push(format!(
                "took {} whole, with the links of one node; `split: true` makes each node a resource",
                counted(count, "cluster")
            ));
        }
        let hosts = machines().flat_map(|machine| machine.hosts().take(if split { usize::MAX } else { 1 }));
        network::read(platform, hosts, &mut self.left_out)
    }
}
