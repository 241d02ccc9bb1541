//! The attributes of a host, peer, cluster or cabinet.

use formic_core::model::ResourceSpec;
use formic_messages::{InputError, Result, quoted};

use super::element::{BANDWIDTH, COUNT, Element, Spelling, TIME};
use super::power::Power;
use super::units;
use crate::fields::{CORE_COUNT, NODE_COUNT};

const TORUS: Spelling = (units::torus_nodes, "dimensions such as 3,2,2");
const FAT_TREE: Spelling = (units::fat_tree_nodes, "levels such as 2;4,4;1,2;1,2");
const DRAGONFLY: Spelling = (units::dragonfly_nodes, "levels such as 3,4;4,3;5,1;2");

pub(super) struct Machine<'a> {
    pub element: Element<'a>,
    pub id: &'a str,
    pub is_cabinet: bool,
    /// Whether it is a cluster or cabinet, which states its nodes.
    pub has_nodes: bool,
    pub power: Option<Power>,
    /// The prefix, numbers and suffix from which a cluster or cabinet names its hosts.
    pub host_names: [Option<&'a str>; 3],
    /// With a node for each host, and without an id.
    pub resource: ResourceSpec,
}

impl<'a> Machine<'a> {
    pub fn read(element: Element<'a>) -> Result<Self> {
        let (tag, id) = (element.tag(), element.name("id")?);
        let value = |name, spelling: Spelling| element.value(name, spelling);
        // Before version 4 of the format, `speed` was `power`. It lists one speed for each power state.
        let speeds = (element.0.attribute("speed").or_else(|| element.0.attribute("power")))
            .ok_or_else(|| element.lacks("speed"))?;
        let state = value("pstate", COUNT)?.unwrap_or(0.0);
        let speed = speeds.split(',').zip(0u32..).find(|&(_, position)| f64::from(position) == state);
        let (speed, state) = speed
            .ok_or_else(|| InputError::new(format!("`pstate` is {state}, but `speed` has no such entry")))?;
        let has_nodes = matches!(tag, "cluster" | "cabinet");
        let length = |[first, last]: [u64; 2]| (last - first) as f64 + 1.0;
        let numbered = if has_nodes { element.radical()?.into_iter().map(length).sum() } else { 1.0 };
        let power = Power::read(element.0, state as usize)?;
        // A topology says how many hosts there are, and `radical` only names them.
        let hosts = match element.0.attribute("topology") {
            Some("TORUS") => value("topo_parameters", TORUS)?,
            Some("FAT_TREE") => value("topo_parameters", FAT_TREE)?,
            Some("DRAGONFLY") => value("topo_parameters", DRAGONFLY)?,
            _ => None,
        };
        let hosts = hosts.unwrap_or(numbered);
        if hosts > numbered {
            return Err(InputError::new(format!(
                "the topology has {hosts} hosts, but `radical` numbers {numbered}"
            )));
        }
        // An input crosses the backbone and then one node's link.
        let bandwidths = [
            value("bw", BANDWIDTH)?,
            value("bw_in", BANDWIDTH)?,
            value("bb_bw", BANDWIDTH)?.filter(|&mbps| mbps != 0.0),
        ];
        let resource = ResourceSpec {
            nodes: NODE_COUNT.check("nodes", hosts)? as u32,
            cores: CORE_COUNT.check("core", value("core", COUNT)?.unwrap_or(1.0))? as u32,
            mips: units::mips(speed)
                .ok_or_else(|| InputError::must_be("speed", "a speed such as 1.5Gf", quoted(speed)))?,
            bandwidth_mbps: bandwidths.into_iter().flatten().reduce(f64::min),
            latency_s: value("lat", TIME)?.unwrap_or(0.0) + value("bb_lat", TIME)?.unwrap_or(0.0),
            ..power.map_or_else(ResourceSpec::default, Power::resource)
        };
        let host_names = ["prefix", "radical", "suffix"].map(|name| element.0.attribute(name));
        Ok(Self { element, id, is_cabinet: tag == "cabinet", has_nodes, power, host_names, resource })
    }

    /// What SimGrid calls its hosts, of which there is at least one.
    pub fn hosts(&self) -> impl Iterator<Item = Result<String>> {
        let numbers = self.has_nodes.then(|| self.element.host_numbers().expect("it has been read"));
        let numbered = numbers.into_iter().flatten().take(self.resource.nodes as usize);
        let own = (!self.has_nodes).then(|| Ok(self.id.to_owned()));
        own.into_iter().chain(numbered.map(|number| self.element.member_name(number)))
    }
}
