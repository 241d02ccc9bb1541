//! Resources in nested zones, each with a full-duplex link to the zone around it.

use rustc_hash::FxHashMap;

use super::rules::{AMOUNT, RATE};
use super::{Channel, FieldError, ResourceId, ResourceSpec, Topology};

/// Zones may lie within each other this deep.
pub const MAX_ZONE_DEPTH: usize = 64;

/// A group of resources or zones behind one link, such as a rack or a site.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ZoneSpec {
    /// Its unique name.
    pub id: String,
    /// The speed of its uplink, in each direction; unlimited if absent.
    pub bandwidth_mbps: Option<f64>,
    /// The time that its uplink adds to each transfer.
    pub latency_s: f64,
    /// The zone around it; by default the root.
    pub zone: Option<String>,
}

/// Why zones do not form a tree with the resources in it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ZoneError {
    /// The zone at this position is at fault.
    #[error("zone {0}: {1}")]
    Zone(usize, FieldError),
    /// The resource at this position is.
    #[error("resource {0}: {1}")]
    Resource(usize, FieldError),
}

/// A tree whose vertices are the resources and then the zones. Vertex `v` has the channels `2v` up and `2v + 1` down.
#[derive(Debug)]
pub(super) struct ZoneTree {
    channels: Vec<Channel>,
    /// The root has no vertex.
    parents: Vec<Option<u32>>,
    depths: Vec<u8>,
}

impl ZoneTree {
    pub fn new(resources: &[ResourceSpec], zones: &[ZoneSpec]) -> Result<Self, ZoneError> {
        let blame = |vertex: usize, error| match vertex.checked_sub(resources.len()) {
            Some(zone) => ZoneError::Zone(zone, error),
            None => ZoneError::Resource(vertex, error),
        };
        let mut vertices = FxHashMap::default();
        for (vertex, zone) in (resources.len()..).zip(zones) {
            (RATE.check_given("bandwidth_mbps", zone.bandwidth_mbps))
                .and_then(|()| AMOUNT.check("latency_s", zone.latency_s))
                .map_err(|error| blame(vertex, error))?;
            if vertices.insert(zone.id.as_str(), vertex as u32).is_some() {
                let problem = format!("is `{}`, like that of an earlier zone: give each its own", zone.id);
                return Err(blame(vertex, FieldError::new("id", problem)));
            }
        }
        let of_resources = resources.iter().map(|spec| {
            ("", spec.id.as_deref().unwrap_or_default(), spec.bandwidth_mbps, spec.latency_s, &spec.zone)
        });
        let of_zones = zones
            .iter()
            .map(|spec| ("zone ", spec.id.as_str(), spec.bandwidth_mbps, spec.latency_s, &spec.zone));
        let (mut channels, mut parents) = (Vec::new(), Vec::new());
        for (vertex, (kind, id, bandwidth_mbps, latency_s, zone)) in of_resources.chain(of_zones).enumerate()
        {
            let find = |zone: &str| {
                let problem = || format!("is `{zone}`, but no zone has that `id`");
                vertices.get(zone).copied().ok_or_else(|| blame(vertex, FieldError::new("zone", problem())))
            };
            parents.push(zone.as_deref().map(find).transpose()?);
            channels.extend(["from", "to"].map(|direction| Channel {
                name: format!("{direction} {kind}{id}"),
                bandwidth_mbps: bandwidth_mbps.unwrap_or(f64::INFINITY),
                latency_s,
                is_shared: true,
            }));
        }
        let mut depths = vec![0; parents.len()];
        for vertex in (0..parents.len()).rev() {
            let around = std::iter::successors(parents[vertex], |&zone| parents[zone as usize]);
            let depth = around.take(MAX_ZONE_DEPTH + 1).count();
            if depth >= MAX_ZONE_DEPTH && vertex >= resources.len() {
                let problem = format!("leads in a circle, or through more than {MAX_ZONE_DEPTH} zones");
                return Err(blame(vertex, FieldError::new("zone", problem)));
            }
            depths[vertex] = depth as u8 + 1;
        }
        Ok(Self { channels, parents, depths })
    }
}

impl Topology for ZoneTree {
    fn channels(&self) -> &[Channel] {
        &self.channels
    }

    /// Both ends climb until they meet.
    fn walk(&self, from: Option<ResourceId>, to: ResourceId, visit: &mut dyn FnMut(usize)) -> bool {
        let mut ends = [from, Some(to)].map(|end| end.map(|resource| resource.index() as u32));
        while ends[0] != ends[1] {
            let [from_depth, to_depth] = ends.map(|end| end.map_or(0, |vertex| self.depths[vertex as usize]));
            let down = usize::from(to_depth > from_depth);
            let vertex = ends[down].expect("the deeper end is not the root") as usize;
            visit(2 * vertex + down);
            ends[down] = self.parents[vertex];
        }
        true
    }
}
