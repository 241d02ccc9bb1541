//! The first pass over a platform's network: its zones, with their hosts, routers and links.

use formic_messages::{InputError, Result, quoted};
use rustc_hash::FxHashMap;

use super::super::element::Element;
use super::super::left_out::LeftOut;
use super::links::{LinkKind, Links, Sharing};
use super::routes::{ClusterLinks, HostLinks, Member, Routing, Zone, Zones};
use super::shortest::Ties;
use super::{unknown, unsupported};
use crate::limits::MAX_NETWORK_MEMBERS;

/// Attributes of a link that change it over time.
const UNMODELLED: [&str; 4] = ["bandwidth_file", "latency_file", "state_file", "state"];

/// What a zone's `routing` says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    None,
    Full,
    Shortest(Ties),
    Cluster,
}

impl Method {
    fn read(zone: Element) -> Result<Self> {
        const KNOWN: [&str; 11] = [
            "Full",
            "Floyd",
            "Dijkstra",
            "DijkstraCache",
            "Cluster",
            "None",
            "Vivaldi",
            "Wifi",
            "ClusterTorus",
            "ClusterFatTree",
            "ClusterDragonfly",
        ];
        Ok(match zone.word("routing", &KNOWN)?.ok_or_else(|| zone.lacks("routing"))? {
            "Full" => Self::Full,
            "Floyd" => Self::Shortest(Ties::Floyd),
            "Dijkstra" | "DijkstraCache" => Self::Shortest(Ties::Dijkstra),
            "Cluster" => Self::Cluster,
            "None" => Self::None,
            other => return Err(unsupported(&format!("a `{other}` zone"))),
        })
    }
}

/// A zone whose routes are still to be read.
pub(super) struct ZoneElement<'a> {
    pub element: Element<'a>,
    pub method: Method,
    pub member_count: u32,
}

#[derive(Default)]
pub(super) struct Members<'a> {
    pub zones: Zones,
    /// In the order of `zones`.
    pub elements: Vec<ZoneElement<'a>>,
    pub links: Links,
    /// Each host, router and zone, and whether it is a zone. They share one set of names.
    by_name: FxHashMap<String, (Member, bool)>,
}

impl<'a> Members<'a> {
    /// The depth of the zones has been checked.
    pub fn read(platform: Element<'a>, left_out: &mut LeftOut<'a>) -> Result<Self> {
        let mut members = Self::default();
        let root = members.open(platform, Method::Full, None);
        members.fill(root, left_out)?;
        Ok(members)
    }

    /// The member of this name, and whether it is a zone.
    pub fn find(&self, name: &str) -> Result<(Member, bool)> {
        self.by_name.get(name).copied().ok_or_else(|| {
            let mut known = Vec::from_iter(self.by_name.keys().map(String::as_str));
            known.sort_unstable();
            unknown("host, router or zone", name, known)
        })
    }

    fn open(&mut self, element: Element<'a>, method: Method, place: Option<Member>) -> u32 {
        let routing = match method {
            Method::Cluster => Routing::Cluster(ClusterLinks::default()),
            _ => Routing::None,
        };
        let depth = place.map_or(0, |place| self.zones.0[place.zone as usize].depth + 1);
        let (bypasses, loopbacks) = Default::default();
        self.zones.0.push(Zone { place: place.unwrap_or_default(), depth, routing, bypasses, loopbacks });
        self.elements.push(ZoneElement { element, method, member_count: 0 });
        self.elements.len() as u32 - 1
    }

    fn add(&mut self, zone: u32, name: &str, is_zone: bool) -> Result<Member> {
        if self.by_name.len() == MAX_NETWORK_MEMBERS {
            let cause = format!("a network may have at most {MAX_NETWORK_MEMBERS} hosts, routers and zones");
            return Err(InputError::new(cause));
        }
        let count = &mut self.elements[zone as usize].member_count;
        let member = Member { zone, position: *count };
        *count += 1;
        if self.by_name.insert(name.to_owned(), (member, is_zone)).is_some() {
            let error =
                InputError::new(format!("an earlier host, router or zone is also called {}", quoted(name)));
            return Err(error.remedy("give each a name of its own"));
        }
        Ok(member)
    }

    fn add_zone(&mut self, parent: u32, element: Element<'a>, method: Method) -> Result<u32> {
        let place = self.add(parent, element.name("id")?, true)?;
        Ok(self.open(element, method, Some(place)))
    }

    fn fill(&mut self, zone: u32, left_out: &mut LeftOut<'a>) -> Result<()> {
        let element = self.elements[zone as usize].element;
        for child in element.children() {
            self.declare(zone, child, left_out).map_err(|error| child.place(error))?;
        }
        // These may stand above the links that they name.
        let mut host_links = element.children().filter(|child| child.tag() == "host_link");
        host_links.try_for_each(|child| self.host_link(zone, child).map_err(|error| child.place(error)))
    }

    fn declare(&mut self, zone: u32, element: Element<'a>, left_out: &mut LeftOut<'a>) -> Result<()> {
        match element.tag() {
            "zone" | "AS" => {
                let inner = self.add_zone(zone, element, Method::read(element)?)?;
                self.fill(inner, left_out)?;
            }
            "host" | "router" => _ = self.add(zone, element.name("id")?, false)?,
            "peer" => return Err(unsupported("a `peer` of a `Vivaldi` zone")),
            "cluster" => self.cluster(zone, element)?,
            "cabinet" => self.cabinet(zone, element)?,
            "link" => {
                left_out.add_attributes(element, &UNMODELLED);
                self.links.declare(element)?;
            }
            "backbone" => {
                let channel = self.links.declare(element)?;
                self.set_backbone(zone, element, channel)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn cluster(&mut self, parent: u32, element: Element<'a>) -> Result<()> {
        match element.word("topology", &["FLAT", "FAT_TREE", "TORUS", "DRAGONFLY"])? {
            Some("FAT_TREE") => return Err(unsupported("a fat tree (`FAT_TREE`)")),
            Some("TORUS") => return Err(unsupported("a torus (`TORUS`)")),
            Some("DRAGONFLY") => return Err(unsupported("a dragonfly (`DRAGONFLY`)")),
            _ => {}
        }
        let (zone, id) = (self.add_zone(parent, element, Method::Cluster)?, element.name("id")?);
        let sharing = Sharing::read(element, "bb_sharing_policy")?.unwrap_or(Sharing::Shared);
        if sharing == Sharing::SplitDuplex {
            return Err(InputError::must_be("bb_sharing_policy", "`SHARED` or `FATPIPE`", "`SPLITDUPLEX`"));
        }
        if let Some(backbone) = LinkKind::read_optional(element, "bb_bw", "bb_lat", sharing)? {
            let [channel, _] = self.links.add(&format!("{id}_backbone"), backbone)?;
            self.set_backbone(zone, element, channel)?;
        }
        let sharing = Sharing::read(element, "sharing_policy")?.unwrap_or(Sharing::SplitDuplex);
        let link = LinkKind::read(element, "bw", "lat", sharing)?;
        // A limiter has no latency, and so no attribute for one.
        let limiter = LinkKind::read_optional(element, "limiter_link", "", Sharing::Shared)?;
        let loopback = LinkKind::read_optional(element, "loopback_bw", "loopback_lat", Sharing::FatPipe)?;
        for number in element.host_numbers()? {
            let host = self.add(zone, &element.member_name(number)?, false)?;
            let name = format!("{id}_link_{number}");
            let [up, down] = self.links.add(&name, link)?;
            let limiter = limiter.map(|kind| self.links.add(&format!("{name}_limiter"), kind)).transpose()?;
            self.attach(host, element, HostLinks { up, down, limiter: limiter.map(|[both, _]| both) })?;
            if let Some(kind) = loopback {
                let [channel, _] = self.links.add(&format!("{name}_loopback"), kind)?;
                self.zones.0[zone as usize].loopbacks.insert(host.position, [channel].into());
            }
        }
        let router = match element.text("router_id") {
            Some(_) => element.name("router_id")?.to_owned(),
            None => element.member_name(format_args!("{id}_router"))?,
        };
        self.add(zone, &router, false).map(drop)
    }

    fn cabinet(&mut self, zone: u32, element: Element) -> Result<()> {
        let link = LinkKind::read(element, "bw", "lat", Sharing::SplitDuplex)?;
        element.host_numbers()?.try_for_each(|number| {
            let name = element.member_name(number)?;
            let host = self.add(zone, &name, false)?;
            let [up, down] = self.links.add(&format!("link_{name}"), link)?;
            self.attach(host, element, HostLinks { up, down, limiter: None })
        })
    }

    fn host_link(&mut self, zone: u32, element: Element) -> Result<()> {
        let name = element.name("id")?;
        let (host, is_zone) = self.find(name)?;
        if is_zone || host.zone != zone {
            let error = InputError::new(format!("{} is no host of this zone", quoted(name)));
            return Err(error.remedy("put a `host_link` in the zone of its host"));
        }
        let [up, down] = ["up", "down"].map(|direction| self.links.find(element.name(direction)?));
        self.attach(host, element, HostLinks { up: up?, down: down?, limiter: None })
    }

    fn attach(&mut self, host: Member, element: Element, links: HostLinks) -> Result<()> {
        let (hosts, position) = (&mut self.cluster_links(host.zone, element)?.hosts, host.position as usize);
        hosts.resize(hosts.len().max(position + 1), None);
        hosts[position].replace(links).map_or(Ok(()), |_| {
            Err(InputError::new("the host has its links already").remedy("give each host one `host_link`"))
        })
    }

    fn set_backbone(&mut self, zone: u32, element: Element, channel: u32) -> Result<()> {
        let backbone = &mut self.cluster_links(zone, element)?.backbone;
        backbone.replace(channel).map_or(Ok(()), |_| {
            Err(InputError::new("the zone has a `backbone` already").remedy("keep one of them"))
        })
    }

    /// The links of a zone, to which `element` adds.
    fn cluster_links(&mut self, zone: u32, element: Element) -> Result<&mut ClusterLinks> {
        match &mut self.zones.0[zone as usize].routing {
            Routing::Cluster(cluster) => Ok(cluster),
            _ => Err(InputError::new(format!("a `{}` cannot stand here", element.tag()))
                .remedy("put it in a zone whose `routing` is `Cluster`")),
        }
    }
}
