//! Zones, routes and shared links.

mod by_hand;
mod fairness;
mod runs;

use std::sync::Arc;

use formic::core::model::{Channel, Platform, ResourceSpec, Topology, ZoneSpec};
use formic::prelude::*;

use crate::support::*;

/// A resource of plenty of cores whose link carries so many MB a second.
fn host(mb_per_s: f64) -> ResourceSpec {
    ResourceSpec { bandwidth_mbps: Some(8.0 * mb_per_s), ..cores(1000) }
}

fn zone(id: &str, mb_per_s: f64, latency_s: f64, around: Option<&str>) -> ZoneSpec {
    ZoneSpec { id: id.into(), bandwidth_mbps: Some(8.0 * mb_per_s), latency_s, zone: around.map(Into::into) }
}

/// Puts the resources of `case` in the zones of these `names`, where an empty one is the root.
fn in_zones(case: Case, zones: &[ZoneSpec], names: &[&str]) -> Case {
    case.on_platform(|platform| {
        let mut resources = platform.resources().to_vec();
        for (spec, &name) in resources.iter_mut().zip(names) {
            spec.zone = (!name.is_empty()).then(|| name.into());
        }
        Platform::new(resources).unwrap().with_network(platform.network()).with_zones(zones.to_vec()).unwrap()
    })
}

/// Routes as they are listed, by sender and receiver.
#[derive(Debug)]
struct Table {
    channels: Vec<Channel>,
    routes: Vec<Vec<Option<Vec<usize>>>>,
}

impl Topology for Table {
    fn channels(&self) -> &[Channel] {
        &self.channels
    }

    fn walk(&self, from: Option<ResourceId>, to: ResourceId, visit: &mut dyn FnMut(usize)) -> bool {
        let route = from.and_then(|from| self.routes[from.index()][to.index()].as_ref());
        route.inspect(|route| route.iter().for_each(|&channel| visit(channel))).is_some()
    }
}

impl Table {
    /// Any channels in any order, some twice, with many capacities alike.
    fn random(resources: usize, rng: &mut Rng) -> Arc<Self> {
        let (count, is_round) = (1 + rng.below(12), rng.chance(0.5));
        let channels = Vec::from_iter((0..count).map(|name| Channel {
            name: name.to_string(),
            bandwidth_mbps: match is_round {
                true => rng.pick(&[8.0, 8.0, 16.0, 24.0, 1e9, f64::INFINITY]).unwrap(),
                false => 1.0 + rng.below(100_000) as f64 / 997.0,
            },
            latency_s: rng.pick(&[0.0, 0.0, 0.0, 0.25]).unwrap(),
            is_shared: rng.chance(0.85),
        }));
        let mut route = || Some(Vec::from_iter((0..rng.below(5)).map(|_| rng.below(count))));
        let routes = (0..resources).map(|_| (0..resources).map(|_| route()).collect()).collect();
        Arc::new(Self { channels, routes })
    }
}

/// Puts the resources of `case` in zones, or on listed routes.
pub fn with_random_routes(case: Case, rng: &mut Rng) -> Case {
    let count = case.instance.grid().resource_count();
    if rng.chance(0.3) {
        return case.on_platform(|platform| platform.with_routes(Table::random(count, rng)));
    }
    let zones = [zone("a", 1.0, 0.5, None), zone("b", 3.0, 0.0, Some("a")), zone("c", 2.0, 0.25, None)];
    in_zones(case, &zones, &Vec::from_iter((0..count).map(|_| rng.pick(&["", "a", "b", "c"]).unwrap())))
}
