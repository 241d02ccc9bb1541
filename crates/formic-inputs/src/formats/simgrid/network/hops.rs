//! The second pass over a platform's network: the routes and bypasses that each zone states.

use formic_messages::{InputError, Result, quoted};
use rustc_hash::FxHashSet;

use super::super::element::Element;
use super::super::left_out::LeftOut;
use super::members::{Members, Method};
use super::routes::{Hop, Member, Routing};
use super::shortest::{Edge, ShortestPaths};

/// Gives each zone its routing and its bypasses.
pub(super) fn read<'a>(members: &mut Members<'a>, left_out: &mut LeftOut<'a>) -> Result<()> {
    for zone in 0..members.elements.len() {
        let mut listed = Listed::default();
        for element in members.elements[zone].element.children() {
            let result = match element.tag() {
                "route" | "zoneRoute" | "ASroute" => listed.add(members, zone as u32, element),
                "bypassRoute" | "bypassZoneRoute" | "bypassASroute" => {
                    add_bypass(members, zone as u32, element, left_out)
                }
                _ => Ok(()),
            };
            result.map_err(|error| element.place(error))?;
        }
        let (Listed { edges, hops, .. }, element) = (listed, &members.elements[zone]);
        members.zones.0[zone].routing = match element.method {
            Method::Full => Routing::Full(edges.iter().map(|edge| edge.ends).zip(hops).collect()),
            Method::Shortest(ties) => {
                Routing::Shortest(ShortestPaths::new(element.member_count as usize, edges, ties), hops)
            }
            Method::None | Method::Cluster => continue,
        };
    }
    Ok(())
}

/// A route or a bypass as it is written.
struct Written {
    ends: [Member; 2],
    are_zones: [bool; 2],
    there: Hop,
    back: Hop,
}

impl Written {
    fn read(members: &Members, element: Element) -> Result<Self> {
        let (from, to) = (end(members, element, "src", "gw_src")?, end(members, element, "dst", "gw_dst")?);
        let steps = element.children().map(|step| {
            let channels = match step.tag() {
                "link_ctn" => members.links.of_step(step),
                other => {
                    Err(InputError::new(format!("a route holds only `link_ctn`, and no {}", quoted(other))))
                }
            };
            channels.map_err(|error| step.place(error))
        });
        let steps: Vec<_> = steps.collect::<Result<_>>()?;
        if steps.is_empty() {
            return Err(InputError::new("the route has no link").remedy("give it a `link_ctn` for each"));
        }
        let hop =
            |gateways, way: usize| Hop { gateways, channels: steps.iter().map(|step| step[way]).collect() };
        Ok(Self {
            ends: [from.member, to.member],
            are_zones: [from, to].map(|end| end.member != end.gateway),
            there: hop([from.gateway, to.gateway], 0),
            back: hop([to.gateway, from.gateway], 1),
        })
    }
}

#[derive(Clone, Copy)]
struct RouteEnd {
    member: Member,
    /// A host or router is its own.
    gateway: Member,
}

fn end(members: &Members, element: Element, attribute: &str, gateway_attribute: &str) -> Result<RouteEnd> {
    let name = element.name(attribute)?;
    let (member, is_zone) = members.find(name)?;
    if !is_zone && element.text(gateway_attribute).is_none() {
        return Ok(RouteEnd { member, gateway: member });
    }
    let gateway_name = element.name(gateway_attribute)?;
    let (gateway, gateway_is_zone) = members.find(gateway_name)?;
    if gateway_is_zone || members.zones.siblings([member, gateway]) != [member; 2] {
        let expected = format!("a host or router within {}", quoted(name));
        return Err(InputError::must_be(gateway_attribute, &expected, quoted(gateway_name)));
    }
    Ok(RouteEnd { member, gateway })
}

/// The routes of one zone, with an edge for each hop.
#[derive(Default)]
struct Listed {
    edges: Vec<Edge>,
    hops: Vec<Hop>,
    ends: FxHashSet<[u32; 2]>,
}

impl Listed {
    fn add(&mut self, members: &mut Members, zone: u32, element: Element) -> Result<()> {
        let Written { ends, there, back, .. } = Written::read(members, element)?;
        if let Some((_, attribute)) = ends.iter().zip(["src", "dst"]).find(|(end, _)| end.zone != zone) {
            let cause = format!("{} is no direct member of this zone", quoted(element.name(attribute)?));
            return Err(
                InputError::new(cause).remedy("join the zones around the two ends, with a `zoneRoute`")
            );
        }
        let [from, to] = ends.map(|end| end.position);
        if from == to {
            members.zones.0[zone as usize].loopbacks.insert(from, there.channels.clone());
        } else if matches!(members.elements[zone as usize].method, Method::None | Method::Cluster) {
            let error = InputError::new("a zone whose `routing` is `None` or `Cluster` takes no routes");
            return Err(error.remedy("remove the route, or use `Full` or `Floyd`"));
        }
        // A loopback is on no path, but it counts for the order in which edges name vertices.
        let is_symmetrical = element.word("symmetrical", &["YES", "NO"])? != Some("NO") && from != to;
        for (ends, hop) in
            [([from, to], there)].into_iter().chain(is_symmetrical.then_some(([to, from], back)))
        {
            if !self.ends.insert(ends) {
                let error = InputError::new("an earlier route joins the same two ends");
                return Err(
                    error.remedy("remove one, or give both `symmetrical=\"NO\"` if each is for one way")
                );
            }
            self.edges.push(Edge { ends, length: hop.channels.len() as u32 });
            self.hops.push(hop);
        }
        Ok(())
    }
}

/// A bypass holds in one direction. SimGrid looks for it only in the nearest zone around both ends, and only between
/// two zones or between two hosts or routers of that very zone.
fn add_bypass<'a>(
    members: &mut Members,
    zone: u32,
    element: Element<'a>,
    left_out: &mut LeftOut<'a>,
) -> Result<()> {
    let Written { ends, are_zones, there, .. } = Written::read(members, element)?;
    let siblings = members.zones.siblings(ends);
    let is_between_hosts = are_zones == [false; 2] && siblings == ends;
    if siblings[0].zone != zone || siblings[0] == siblings[1] || !(is_between_hosts || are_zones == [true; 2])
    {
        left_out.add(element.tag());
    } else if members.zones.0[zone as usize].bypasses.insert(ends, there).is_some() {
        return Err(InputError::new("an earlier bypass joins the same two ends").remedy("remove one of them"));
    }
    Ok(())
}
