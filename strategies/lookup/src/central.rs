//! One index that knows every resource.

use std::cmp::Reverse;

use formic_core::prelude::*;
use serde_json::Value;

use crate::cost::{self, Directory, Network};

cost::parameters! {
    /// Asks one index node that knows every resource: a request and a reply.
    pub struct Central {
        /// Spans `[from_s, to_s]` in which the index is down and lookups fail. They may overlap.
        outages: Vec<Outage> = Vec::new(),
    }
}

/// A span `[from_s, to_s]` that ends after it begins.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "[NonNegative; 2]", !try_from)]
pub struct Outage(f64, f64);

impl TryFrom<Value> for Outage {
    type Error = String;

    fn try_from(span: Value) -> Result<Self, String> {
        match <[NonNegative; 2]>::deserialize(&span) {
            Ok([from_s, to_s]) if from_s < to_s => Ok(Self(*from_s, *to_s)),
            Ok(_) => Err(format!("an outage must end after it begins, but one is {span}")),
            Err(_) => {
                Err(format!("an outage must be two times from 0, as in `[[60, 120]]`, but one is {span}"))
            }
        }
    }
}

const INDEX: usize = 0;

struct Index {
    /// The outages that are not over, with the one that begins first at the end.
    outages: Vec<Outage>,
    network: Network,
    directory: Directory,
}

impl Index {
    fn new(config: &Central, context: &mut Context) -> Self {
        let (costs, mut outages) = (config.costs(), config.outages.clone());
        outages.sort_by_key(|&Outage(from_s, _)| Reverse(Score(from_s)));
        Self { outages, network: Network::new(costs, 1), directory: Directory::new(costs, context) }
    }
}

impl ResourceDiscovery for Index {
    fn lookup(&mut self, task: TaskId, context: &mut Context) -> Answer {
        let now = context.now();
        let mut trip = self.network.start(now);
        while self.outages.pop_if(|&mut Outage(_, to_s)| to_s <= now).is_some() {}
        if let Some(&Outage(from_s, until_s)) = self.outages.last()
            && from_s <= now
        {
            trip.touch(INDEX);
            return Answer { found: Found::Unavailable { until_s }, hops: 1, ..trip.give_up() };
        }
        trip.hop(INDEX);
        let found = self.directory.search(task, &mut trip, context);
        trip.reply(found)
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        self.directory.hear(event, context);
    }

    fn follows_tasks(&self) -> bool {
        self.directory.follows_tasks()
    }

    fn traffic(&mut self, context: &mut Context) -> Traffic {
        self.network.traffic(self.directory.upkeep_messages(context))
    }
}

register!(discovery, "central", Central => Index::new);
