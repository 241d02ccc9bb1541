//! A platform's links as channels, under the names that SimGrid gives them.

use formic_core::model::Channel;
use formic_core::model::rules::{AMOUNT, RATE};
use formic_messages::{InputError, Result, quoted};
use rustc_hash::FxHashMap;

use super::super::element::{BANDWIDTH, Element, TIME};
use super::{unknown, unsupported};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sharing {
    Shared,
    SplitDuplex,
    FatPipe,
}

impl Sharing {
    pub fn read(element: Element, name: &str) -> Result<Option<Self>> {
        // `FULLDUPLEX` is the older name of `SPLITDUPLEX`.
        Ok(match element.word(name, &["SHARED", "SPLITDUPLEX", "FULLDUPLEX", "FATPIPE", "WIFI"])? {
            None => None,
            Some("SHARED") => Some(Self::Shared),
            Some("FATPIPE") => Some(Self::FatPipe),
            Some("WIFI") => return Err(unsupported("a `WIFI` link")),
            Some(_) => Some(Self::SplitDuplex),
        })
    }
}

/// A link without its name.
#[derive(Clone, Copy)]
pub(super) struct LinkKind {
    bandwidth_mbps: f64,
    latency_s: f64,
    sharing: Sharing,
}

impl LinkKind {
    /// Reads a link from attributes of these names. Without the first, it is unlimited.
    pub fn read(
        element: Element,
        bandwidth: &'static str,
        latency: &'static str,
        sharing: Sharing,
    ) -> Result<Self> {
        let mbps = element.value(bandwidth, BANDWIDTH)?;
        RATE.check_given(bandwidth, mbps)?;
        Self::with_latency(mbps, element, latency, sharing)
    }

    /// Likewise for a link of a cluster that is absent if its attributes are 0, as they are by default.
    pub fn read_optional(
        element: Element,
        bandwidth: &'static str,
        latency: &'static str,
        sharing: Sharing,
    ) -> Result<Option<Self>> {
        let mbps = element.value(bandwidth, BANDWIDTH)?.filter(|&mbps| mbps != 0.0);
        RATE.check_given(bandwidth, mbps)?;
        let link = Self::with_latency(mbps, element, latency, sharing)?;
        Ok((mbps.is_some() || link.latency_s > 0.0).then_some(link))
    }

    fn with_latency(
        mbps: Option<f64>,
        element: Element,
        latency: &'static str,
        sharing: Sharing,
    ) -> Result<Self> {
        let latency_s = element.value(latency, TIME)?.unwrap_or(0.0);
        AMOUNT.check(latency, latency_s)?;
        Ok(Self { bandwidth_mbps: mbps.unwrap_or(f64::INFINITY), latency_s, sharing })
    }
}

#[derive(Default)]
pub(super) struct Links {
    pub channels: Vec<Channel>,
    by_name: FxHashMap<String, u32>,
}

impl Links {
    /// Adds a `link` or `backbone` element, and gives its first channel.
    pub fn declare(&mut self, element: Element) -> Result<u32> {
        let sharing = Sharing::read(element, "sharing_policy")?.unwrap_or(Sharing::Shared);
        element.text("bandwidth").ok_or_else(|| element.lacks("bandwidth"))?;
        Ok(self.add(element.name("id")?, LinkKind::read(element, "bandwidth", "latency", sharing)?)?[0])
    }

    /// Adds a link, and gives its channels up and down.
    pub fn add(&mut self, name: &str, kind: LinkKind) -> Result<[u32; 2]> {
        let mut add = |name: String| {
            let channel = self.channels.len() as u32;
            if self.by_name.insert(name.clone(), channel).is_some() {
                let error = InputError::new(format!("an earlier link is also called {}", quoted(name)));
                return Err(error.remedy("give each link an id of its own"));
            }
            let LinkKind { bandwidth_mbps, latency_s, sharing } = kind;
            self.channels.push(Channel {
                name,
                bandwidth_mbps,
                latency_s,
                is_shared: sharing != Sharing::FatPipe,
            });
            Ok(channel)
        };
        match kind.sharing {
            Sharing::SplitDuplex => Ok([add(format!("{name}_UP"))?, add(format!("{name}_DOWN"))?]),
            _ => Ok([add(name.to_owned())?; 2]),
        }
    }

    /// The channel of this very name.
    pub fn find(&self, name: &str) -> Result<u32> {
        self.by_name.get(name).copied().ok_or_else(|| match self.halves(name) {
            Some(_) => InputError::new(format!(
                "the link {} is `SPLITDUPLEX`, and needs a direction",
                quoted(name)
            ))
            .remedy("give a `link_ctn` the `direction` `UP` or `DOWN`, or add `_UP` or `_DOWN` to the name"),
            None => unknown("link", name, self.channels.iter().map(|channel| channel.name.as_str())),
        })
    }

    fn halves(&self, name: &str) -> Option<[u32; 2]> {
        let [up, down] = ["_UP", "_DOWN"].map(|half| self.by_name.get(&[name, half].concat()).copied());
        Some([up?, down?])
    }

    /// The channels that a `link_ctn` stands for: in its route, and on the way back.
    pub fn of_step(&self, element: Element) -> Result<[u32; 2]> {
        let name = element.name("id")?;
        let direction = element.word("direction", &["UP", "DOWN", "NONE"])?.unwrap_or("NONE");
        if direction == "NONE" {
            return Ok([self.find(name)?; 2]);
        }
        let Some([up, down]) = self.halves(name) else {
            self.find(name)?;
            let error = InputError::new(format!("the link {} has no directions", quoted(name)));
            return Err(error.remedy("leave `direction` out, or make its `sharing_policy` `SPLITDUPLEX`"));
        };
        Ok(if direction == "UP" { [up, down] } else { [down, up] })
    }
}
