//! The links and routes of a SimGrid platform. They are read only for an experiment with a `network.type`.

mod hops;
mod links;
mod members;
mod routes;
mod shortest;

use std::sync::Arc;

use formic_core::model::Topology;
use formic_messages::{InputError, Result, quoted, spelling};

use self::members::Members;
use self::routes::Routes;
use super::element::Element;
use super::left_out::LeftOut;

/// The elements and attributes that count only once the network is read.
const MODELLED: [&str; 12] = [
    "link",
    "router",
    "backbone",
    "host_link",
    "route",
    "zoneRoute",
    "ASroute",
    "bypassRoute",
    "bypassZoneRoute",
    "bypassASroute",
    "topology",
    "limiter_link",
];

/// The network of a `platform`, between resources that stand at the `hosts` of these names.
pub(super) fn read<'a>(
    platform: Element<'a>,
    hosts: impl Iterator<Item = Result<String>>,
    left_out: &mut LeftOut<'a>,
) -> Result<Arc<dyn Topology>> {
    left_out.remove(&MODELLED);
    let mut members = Members::read(platform, left_out)?;
    hops::read(&mut members, left_out)?;
    let hosts = hosts.map(|name| Ok(members.find(&name?)?.0)).collect::<Result<_>>()?;
    Ok(Arc::new(Routes { channels: members.links.channels, zones: members.zones, hosts }))
}

fn unsupported(what: &str) -> InputError {
    InputError::new(format!("`network.type` needs routes, and formic has none for {what}"))
        .remedy("leave `network.type` out, or describe the network with links and routes")
}

fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> InputError {
    // Comparing with every node of a large cluster would take long.
    let nearest = spelling::nearest(name, known.into_iter().take(20_000));
    InputError::new(format!("there is no {kind} called {}", quoted(name))).remedy(
        nearest.map_or("declare it, or correct the name".to_owned(), |name| {
            format!("did you mean {}?", quoted(name))
        }),
    )
}
