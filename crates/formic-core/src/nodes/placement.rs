//! The nodes that a task gets.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Room;
use crate::model::{Demand, Resource, Share};

/// How a dispatcher picks among the nodes that have room. Ties go to nodes that are awake, and then to the
/// lowest numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PlacementRule {
    /// The lowest numbers, awake nodes before sleeping ones.
    #[default]
    First,
    /// The fullest, by the mean share of cores, memory and GPUs.
    Tightest,
    /// The emptiest, by the same measure.
    Emptiest,
}

/// Consecutive nodes that each give a task the same.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodeRange {
    /// The number of the first, from 0.
    pub first: u32,
    /// How many they are.
    pub count: u32,
    /// What each gives.
    pub share: Share,
}

impl NodeRange {
    #[inline]
    pub(crate) fn indices(&self) -> std::ops::Range<usize> {
        self.first as usize..(self.first + self.count) as usize
    }

    /// Adds a node to `ranges`.
    #[inline]
    pub(super) fn push(ranges: &mut Vec<Self>, node: u32, share: Share) {
        match ranges.last_mut() {
            Some(last) if last.first + last.count == node && last.share == share => last.count += 1,
            _ => ranges.push(Self { first: node, count: 1, share }),
        }
    }
}

/// Where on a resource a task holds its room. It displays as the nodes' numbers, such as `0-3 7`.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub(crate) room: Room,
    pub(crate) ranges: Option<Arc<[NodeRange]>>,
}

impl From<Room> for Placement {
    /// This room, on no particular nodes.
    #[inline]
    fn from(room: Room) -> Self {
        Self { room, ranges: None }
    }
}

impl Placement {
    /// All that it holds.
    #[inline]
    pub fn room(&self) -> Room {
        self.room
    }

    /// Its nodes, in order; none where nodes are not told apart, as on a resource that has only one.
    #[inline]
    pub fn ranges(&self) -> &[NodeRange] {
        self.ranges.as_deref().unwrap_or_default()
    }

    /// The numbers of those nodes.
    pub fn nodes(&self) -> impl Iterator<Item = u32> {
        self.ranges().iter().flat_map(|range| range.first..range.first + range.count)
    }

    /// Whether it is one way to give `demand` on `resource`.
    pub(crate) fn meets(&self, demand: &Demand, resource: &Resource) -> bool {
        let ranges = self.ranges();
        let is_alike = |range: &NodeRange| match demand.shares {
            Some((_, share)) => range.share == share,
            None => resource.node().holds(range.share),
        };
        self.room == demand.room
            && ranges.iter().all(is_alike)
            && ranges.last().is_none_or(|last| last.first + last.count <= resource.nodes)
    }
}

impl fmt::Display for Placement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let stretches = self.ranges().chunk_by(|a, b| a.first + a.count == b.first);
        for (index, stretch) in stretches.enumerate() {
            let (first, count) = (stretch[0].first, stretch.iter().map(|range| range.count).sum::<u32>());
            write!(out, "{}{first}", if index > 0 { " " } else { "" })?;
            if count > 1 {
                write!(out, "-{}", first + count - 1)?;
            }
        }
        Ok(())
    }
}
