//! The three steps of a lookup.

use formic_core::prelude::*;
use formic_lookup::cost::{Directory, Network};

use crate::Grdarr;
use crate::centres::Centres;
use crate::chain::Chains;
use crate::notes::Notes;
use crate::path::Stop;

/// The state of one run. A centre node has the number of its region.
pub(crate) struct Discovery {
    network: Network,
    directory: Directory,
    centres: Centres,
    chains: Chains,
}

impl Discovery {
    pub fn new(config: &Grdarr, context: &mut Context) -> Self {
        let directory =
            Directory::with_regions(config.costs(), config.region_size.map(|size| *size), context);
        let regions = directory.regions();
        let centres = Centres::new(config, regions, context);
        if context.is_traced(None) {
            Notes { centres: &centres, regions, context }.structure();
        }
        Self {
            network: Network::new(config.costs(), regions.count()),
            centres,
            chains: Chains::new(*config.max_load, regions, context),
            directory,
        }
    }
}

impl ResourceDiscovery for Discovery {
    fn lookup(&mut self, task: TaskId, context: &mut Context) -> Answer {
        self.chains.release(task);
        let mut trip = self.network.start(context.now());
        let Some(entry) = self.centres.entry(context) else {
            context.note(task, || "every centre node is down".to_owned());
            return trip.give_up();
        };
        trip.send(entry);
        let path = &mut context.is_traced(task).then(|| vec![Stop::Ring(entry)]);
        let first = self.centres.route(entry, task, &mut trip, path, context);
        let centre = first
            .map(|first| self.chains.forward(first, task, &mut self.directory, &mut trip, path, context));
        if let Some(stops) = path {
            Notes { centres: &self.centres, regions: self.directory.regions(), context }
                .lookup(task, stops, centre);
        }
        let Some(centre) = centre else {
            return trip.reply(Found::Unavailable { until_s: self.centres.next_repair() });
        };
        let found = self.directory.search_region(centre, task, &mut trip, context);
        // The chain has asked every region, so a match that is up can only be unlisted.
        trip.reply(if let Found::Nothing = found { self.directory.unreported() } else { found })
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        self.directory.hear(event, context);
        match *event {
            Event::Ended(Outcome { task, .. }) | Event::Abandoned(task) => self.chains.release(task),
            Event::Up(resource) | Event::Down(resource) => {
                let region = self.directory.regions().of(resource);
                self.centres.member_changed(region, resource, context);
                self.chains.member_changed(region, resource, context);
            }
            _ => {}
        }
    }

    fn follows_tasks(&self) -> bool {
        self.directory.follows_tasks() || self.chains.any()
    }

    fn traffic(&mut self, context: &mut Context) -> Traffic {
        self.chains.count_touches(&mut self.network);
        let reports = self.directory.upkeep_messages(context);
        self.network.traffic(reports.saturating_add(self.centres.upkeep_messages(context.now())))
    }
}
