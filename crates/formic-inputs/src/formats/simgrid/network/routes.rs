//! The route between two hosts, put together zone by zone whenever it is asked for.

use formic_core::model::{Channel, ResourceId, Topology};
use rustc_hash::FxHashMap;

use super::shortest::{End, ShortestPaths};

/// A host, a router or a zone, as a member of the zone around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Member {
    pub zone: u32,
    pub position: u32,
}

/// One direction of a route that the file states.
#[derive(Debug)]
pub(super) struct Hop {
    /// The host or router at which it begins, and that at which it ends.
    pub gateways: [Member; 2],
    pub channels: Box<[u32]>,
}

/// The links of a host in a cluster.
#[derive(Clone, Copy, Debug)]
pub(super) struct HostLinks {
    pub up: u32,
    pub down: u32,
    pub limiter: Option<u32>,
}

#[derive(Debug, Default)]
pub(super) struct ClusterLinks {
    pub backbone: Option<u32>,
    /// By position.
    pub hosts: Vec<Option<HostLinks>>,
}

/// How data gets from one member of a zone to another.
#[derive(Debug)]
pub(super) enum Routing {
    None,
    /// By the hop that is listed for the two positions.
    Full(FxHashMap<[u32; 2], Hop>),
    /// By the hops of a shortest path.
    Shortest(ShortestPaths, Vec<Hop>),
    /// By the links of the two, which a router does not have.
    Cluster(ClusterLinks),
}

#[derive(Debug)]
pub(super) struct Zone {
    /// The platform itself is the zone 0, of depth 0, and has no place.
    pub place: Member,
    pub depth: u32,
    pub routing: Routing,
    /// Between two of its hosts or routers, or two zones within different members of it.
    pub bypasses: FxHashMap<[Member; 2], Hop>,
    /// The channels from the host at a position to itself, where they are stated.
    pub loopbacks: FxHashMap<u32, Box<[u32]>>,
}

#[derive(Debug, Default)]
pub(super) struct Zones(pub Vec<Zone>);

impl Zones {
    fn around(&self, member: Member) -> &Zone {
        &self.0[member.zone as usize]
    }

    /// The members of their nearest common zone that hold the two `ends`, or are these.
    #[inline]
    pub fn siblings(&self, mut ends: [Member; 2]) -> [Member; 2] {
        while ends[0].zone != ends[1].zone {
            let deeper = usize::from(self.around(ends[1]).depth > self.around(ends[0]).depth);
            ends[deeper] = self.around(ends[deeper]).place;
        }
        ends
    }

    /// The zones around `member`, from the inside out, that lie within `common`.
    fn enclosing(&self, member: Member, common: u32) -> impl Iterator<Item = Member> {
        let outer = move |inner: &Member| (inner.zone != common).then(|| self.around(*inner).place);
        std::iter::successors(outer(&member), outer)
    }

    /// The bypass of the zone `common` that serves `ends`. Those between inner zones go first.
    fn bypass(&self, ends: [Member; 2], common: u32) -> Option<&Hop> {
        let bypasses = &self.0[common as usize].bypasses;
        if bypasses.is_empty() {
            return None;
        }
        let between_zones = self.enclosing(ends[0], common).enumerate().flat_map(|(from_level, from)| {
            self.enclosing(ends[1], common).enumerate().filter_map(move |(to_level, to)| {
                let order = (from_level.max(to_level), from_level.min(to_level), from_level);
                Some((order, bypasses.get(&[from, to])?))
            })
        });
        bypasses.get(&ends).or_else(|| Some(between_zones.min_by_key(|found| found.0)?.1))
    }
}

#[derive(Debug)]
pub(super) struct Routes {
    pub channels: Vec<Channel>,
    pub zones: Zones,
    /// The host of each resource.
    pub hosts: Vec<Member>,
}

impl Topology for Routes {
    fn channels(&self) -> &[Channel] {
        &self.channels
    }

    fn walk(&self, from: Option<ResourceId>, to: ResourceId, visit: &mut dyn FnMut(usize)) -> bool {
        let Some(from) = from else { return false };
        let mut walk = Walk { zones: &self.zones, visit, has_link: from == to };
        walk.connect([from, to].map(|end| self.hosts[end.index()])).is_some() && walk.has_link
    }
}

/// One route under way. Its methods give none if it does not exist.
struct Walk<'a> {
    zones: &'a Zones,
    visit: &'a mut dyn FnMut(usize),
    has_link: bool,
}

impl Walk<'_> {
    /// Goes from one host or router to another. Gateways lie within their zones, so each call goes deeper, and
    /// no zone is crossed twice.
    #[inline]
    fn connect(&mut self, ends: [Member; 2]) -> Option<()> {
        if ends[0] == ends[1] { Some(()) } else { self.connect_apart(ends) }
    }

    fn connect_apart(&mut self, mut ends: [Member; 2]) -> Option<()> {
        let zones = self.zones;
        let siblings = zones.siblings(ends);
        let (positions, is_local) = (siblings.map(|member| member.position), siblings == ends);
        if let Some(bypass) = zones.bypass(ends, siblings[0].zone) {
            // SimGrid leads from an end to the gateway of its zone even if the two are the same.
            for (end, _) in
                ends.into_iter().zip(bypass.gateways).filter(|(end, gateway)| !is_local && end == gateway)
            {
                self.loop_back(end);
            }
            self.take(bypass, End::Source, &mut ends)?;
            return self.connect(ends);
        }
        match &zones.around(siblings[0]).routing {
            Routing::None => return None,
            Routing::Full(hops) => match hops.get(&positions) {
                Some(hop) => self.take(hop, End::Source, &mut ends)?,
                // To SimGrid this part of a route has no links, and platforms rely on that to reach a gateway.
                None => return is_local.then_some(()),
            },
            Routing::Shortest(paths, hops) => {
                paths.walk(positions, |edge, end| self.take(&hops[edge], end, &mut ends))?;
            }
            Routing::Cluster(cluster) => return is_local.then(|| self.cross_cluster(cluster, positions)),
        }
        self.connect(ends)
    }

    /// Crosses a `hop` at one `end` of what remains of the route, and moves that end past it.
    #[inline]
    fn take(&mut self, hop: &Hop, end: End, ends: &mut [Member; 2]) -> Option<()> {
        let [entry, exit] = hop.gateways;
        match end {
            End::Source => self.connect([std::mem::replace(&mut ends[0], exit), entry])?,
            End::Destination => self.connect([exit, std::mem::replace(&mut ends[1], entry)])?,
        }
        hop.channels.iter().for_each(|&channel| self.cross(channel));
        Some(())
    }

    fn loop_back(&mut self, host: Member) {
        let zone = self.zones.around(host);
        if let Some(channels) = zone.loopbacks.get(&host.position) {
            channels.iter().for_each(|&channel| self.cross(channel));
        } else if let Routing::Cluster(cluster) = &zone.routing {
            self.cross_cluster(cluster, [host.position; 2]);
        }
    }

    /// A link that both ends have, as they do the backbone, is crossed once.
    fn cross_cluster(&mut self, cluster: &ClusterLinks, positions: [u32; 2]) {
        let [from, to] = positions.map(|position| cluster.hosts.get(position as usize).copied().flatten());
        let backbone = cluster.backbone.filter(|_| from.is_some() || to.is_some());
        let limiter = |host: Option<HostLinks>| host?.limiter;
        let channels =
            [limiter(from), from.map(|host| host.up), backbone, to.map(|host| host.down), limiter(to)];
        for (index, channel) in channels.iter().enumerate() {
            if let Some(channel) = channel.filter(|_| !channels[..index].contains(channel)) {
                self.cross(channel);
            }
        }
    }

    #[inline]
    fn cross(&mut self, channel: u32) {
        self.has_link = true;
        (self.visit)(channel as usize);
    }
}
