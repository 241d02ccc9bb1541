//! Max-min fair rates, worked out again only where they change.
//!
//! In *progressive filling*, a level rises from 0, and all flows with it. When a channel is full, it is the
//! *bottleneck* of those of its flows that still rise, and they are *fixed* at that level.
//!
//! A pass here fills only the channels that it has *opened*: at first those whose flows have come or gone, and then
//! those of each route whose rate turns out to change. Any other bottleneck is full at the same level as before, so
//! its routes are simply fixed when the level gets there. A channel that is nobody's bottleneck is left out
//! altogether, until its load exceeds its capacity.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::time::{earlier, later};

/// Rates that differ by no more than this share count as equal, so that rounding does not spread.
const TOLERANCE: f64 = 1e-12;
/// What is under this share of the level is surely below it.
const BELOW: f64 = 1.0 - 1e-9;

/// The rate of each flow on each route, in Mbit/s. Flows on one route are alike, and are only counted.
#[derive(Clone, Debug, Default)]
pub(super) struct Rates {
    channels: Vec<Channel>,
    routes: Vec<Route>,
    now_s: f64,
    /// Bottlenecks whose flows have come or gone.
    dirty: Vec<u32>,
    /// Other channels that have been found over their capacity.
    overloaded: Vec<u32>,
    opened: Vec<u32>,
    pass: u64,
    level: f64,
    /// By the bits of their level, which sort as it does.
    events: BinaryHeap<Reverse<(u64, Event)>>,
    /// Routes that may rise to their limits. Most are fixed long before the lowest of those, and need no event.
    unbounded: Vec<u32>,
    lowest_limit: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    /// This route goes as fast as it can by itself.
    Limit(u32),
    /// This open channel is full, unless flows have been fixed lower since.
    Full(u32),
    /// This channel was full before the pass.
    WasFull(u32),
}

#[derive(Clone, Debug, Default)]
struct Channel {
    capacity: f64,
    load: f64,
    /// The megabits that it had carried by `since_s`.
    carried: f64,
    since_s: f64,
    /// Each route that has flows, with the position of this channel among its hops.
    routes: Vec<(u32, u32)>,
    is_bottleneck: bool,
    /// The level at which it was last full.
    level: f64,
    opened_in: u64,
    /// While it is open: the capacity that fixed flows leave, and the number of the others.
    left: f64,
    rising: f64,
    /// The routes that it used to hold back and that cross an open channel.
    held: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
struct Route {
    /// Each channel, with the position of this route among its routes.
    hops: Vec<(u32, u32)>,
    limit: f64,
    flows: f64,
    rate: f64,
    /// None if it is at its limit.
    bottleneck: Option<u32>,
    met_in: u64,
    is_rising: bool,
}

impl Channel {
    #[inline]
    fn carried_by(&self, now_s: f64) -> f64 {
        self.carried + self.load * (now_s - self.since_s)
    }

    /// Says whether the channel must now be taken into account.
    #[inline]
    fn add_load(&mut self, more: f64, now_s: f64) -> bool {
        (self.carried, self.since_s) = (self.carried_by(now_s), now_s);
        self.load += more;
        self.is_overloaded()
    }

    #[inline]
    fn is_overloaded(&self) -> bool {
        !self.is_bottleneck && self.load > self.capacity * (1.0 + 4.0 * TOLERANCE)
    }
}

impl Rates {
    pub fn new(capacities: impl Iterator<Item = f64>) -> Self {
        let channels = capacities.map(|capacity| Channel { capacity, ..Channel::default() }).collect();
        Self { channels, ..Self::default() }
    }

    /// Gives a route that has no flows its shared `channels`, and the finite `limit` of each flow.
    pub fn define(&mut self, route: usize, channels: &[u32], limit: f64) {
        self.routes.resize_with(self.routes.len().max(route + 1), Route::default);
        let route = &mut self.routes[route];
        route.hops.clear();
        route.hops.extend(channels.iter().map(|&channel| (channel, 0)));
        route.limit = limit;
    }

    pub fn channels_of(&self, route: usize) -> impl Iterator<Item = usize> {
        self.routes[route].hops.iter().map(|&(channel, _)| channel as usize)
    }

    pub fn rate(&self, route: usize) -> f64 {
        self.routes[route].rate
    }

    /// The megabits that `channel` has carried by `now_s`.
    pub fn carried(&self, channel: usize, now_s: f64) -> f64 {
        self.channels[channel].carried_by(now_s)
    }

    /// Sets the number of flows on `route`. [`solve`](Self::solve) must follow before any time passes.
    pub fn set_flows(&mut self, id: usize, flows: usize, now_s: f64) {
        let (route, flows) = (&mut self.routes[id], flows as f64);
        let before = std::mem::replace(&mut route.flows, flows);
        if before == flows {
            return;
        } else if before == 0.0 {
            (route.rate, route.bottleneck) = (route.limit, None);
        }
        self.now_s = now_s;
        let more = (flows - before) * route.rate;
        for hop in 0..route.hops.len() {
            let (index, position) = self.routes[id].hops[hop];
            let channel = &mut self.channels[index as usize];
            if channel.add_load(more, now_s) {
                self.overloaded.push(index);
            } else if channel.is_bottleneck {
                self.dirty.push(index);
            }
            if before == 0.0 {
                self.routes[id].hops[hop].1 = channel.routes.len() as u32;
                channel.routes.push((id as u32, hop as u32));
            } else if flows == 0.0 {
                channel.routes.swap_remove(position as usize);
                if let Some(&(moved, hop)) = channel.routes.get(position as usize) {
                    self.routes[moved as usize].hops[hop as usize].1 = position;
                } else if channel.routes.is_empty() {
                    channel.load = 0.0;
                }
            }
        }
    }

    /// Makes the rates fair again, and adds the routes whose rate may have changed to `changed`.
    pub fn solve(&mut self, changed: &mut Vec<u32>) {
        loop {
            for index in self.overloaded.drain(..) {
                let channel = &mut self.channels[index as usize];
                if channel.is_overloaded() {
                    channel.is_bottleneck = true;
                    self.dirty.push(index);
                }
            }
            if self.dirty.is_empty() {
                break;
            }
            self.fill(changed);
        }
        // Only now, or two channels could take turns at being left out for ever.
        for index in self.opened.drain(..) {
            let (channel, routes) = (&mut self.channels[index as usize], &self.routes);
            let routes = || channel.routes.iter().map(|&(route, _)| &routes[route as usize]);
            if !routes().any(|route| route.bottleneck == Some(index)) {
                (channel.is_bottleneck, channel.load) = (false, routes().map(|r| r.flows * r.rate).sum());
            }
        }
    }

    fn fill(&mut self, changed: &mut Vec<u32>) {
        (self.pass, self.level, self.lowest_limit) = (self.pass + 1, 0.0, f64::INFINITY);
        while let Some(channel) = self.dirty.pop() {
            self.open(channel);
        }
        while let Some((level, event)) = self.next_event() {
            self.level = later(self.level, level);
            match event {
                Event::Limit(route) => self.fix(route, level, None, changed),
                Event::Full(channel) => self.fill_up(channel, level, changed),
                Event::WasFull(channel) => self.pass_old_level(channel, changed),
            }
        }
    }

    fn next_event(&mut self) -> Option<(f64, Event)> {
        if self.events.peek().is_none_or(|next| next.0.0 >= self.lowest_limit.to_bits()) {
            while let Some(id) = self.unbounded.pop() {
                if let Route { is_rising: true, limit, .. } = self.routes[id as usize] {
                    self.expect(limit, Event::Limit(id));
                }
            }
            self.lowest_limit = f64::INFINITY;
        }
        self.events.pop().map(|Reverse((bits, event))| (f64::from_bits(bits), event))
    }

    fn expect_limit(&mut self, id: u32, limit: f64) {
        self.unbounded.push(id);
        self.lowest_limit = earlier(self.lowest_limit, limit);
    }

    fn expect(&mut self, level: f64, event: Event) {
        self.events.push(Reverse((level.to_bits(), event)));
    }

    #[inline]
    fn open(&mut self, index: u32) {
        let channel = &self.channels[index as usize];
        if channel.is_bottleneck & (channel.opened_in != self.pass) {
            self.count_routes(index);
        }
    }

    #[inline(never)]
    fn count_routes(&mut self, index: u32) {
        let channel = &mut self.channels[index as usize];
        channel.opened_in = self.pass;
        let (routes, mut left, mut rising) = (std::mem::take(&mut channel.routes), channel.capacity, 0.0);
        for &(id, _) in &routes {
            self.meet(id);
            let route = &self.routes[id as usize];
            let still_rising = route.flows * f64::from(route.is_rising);
            (rising, left) = (rising + still_rising, left - (route.flows - still_rising) * route.rate);
        }
        let channel = &mut self.channels[index as usize];
        (channel.routes, channel.left, channel.rising) = (routes, left, rising);
        self.opened.push(index);
        if rising > 0.0 {
            self.expect(later(self.level * BELOW, left / rising), Event::Full(index));
        }
    }

    /// A route that the level has passed stays as it is. Any other rises, for now up to its old rate.
    #[inline]
    fn meet(&mut self, id: u32) {
        let route = &mut self.routes[id as usize];
        if std::mem::replace(&mut route.met_in, self.pass) == self.pass {
            return;
        }
        route.is_rising = route.rate >= self.level * BELOW;
        match (route.is_rising, route.bottleneck, route.limit) {
            (false, ..) => {}
            (true, None, limit) => self.expect_limit(id, limit),
            (true, Some(index), _) => {
                let bottleneck = &mut self.channels[index as usize];
                bottleneck.held.push(id);
                if let (1, level) = (bottleneck.held.len(), bottleneck.level) {
                    self.expect(level * (1.0 + TOLERANCE), Event::WasFull(index));
                }
            }
        }
    }

    fn fill_up(&mut self, index: u32, level: f64, changed: &mut Vec<u32>) {
        let channel = &mut self.channels[index as usize];
        if channel.rising == 0.0 {
            return;
        } else if let higher = channel.left / channel.rising
            && higher > level
        {
            return self.expect(higher, Event::Full(index));
        }
        channel.level = level;
        for position in 0..channel.routes.len() {
            self.fix(self.channels[index as usize].routes[position].0, level, Some(index), changed);
        }
    }

    /// A channel that has not been opened is full as before. One that has been lets its routes rise further.
    fn pass_old_level(&mut self, index: u32, changed: &mut Vec<u32>) {
        while let Some(id) = self.channels[index as usize].held.pop() {
            let Route { rate, limit, is_rising, .. } = self.routes[id as usize];
            if self.channels[index as usize].opened_in != self.pass {
                self.fix(id, rate, Some(index), changed);
            } else if is_rising {
                self.open_channels_of(id);
                self.expect_limit(id, limit);
            }
        }
    }

    fn open_channels_of(&mut self, id: u32) {
        for hop in 0..self.routes[id as usize].hops.len() {
            self.open(self.routes[id as usize].hops[hop].0);
        }
    }

    #[inline]
    fn fix(&mut self, id: u32, level: f64, bottleneck: Option<u32>, changed: &mut Vec<u32>) {
        let route = &mut self.routes[id as usize];
        if !std::mem::replace(&mut route.is_rising, false) {
            return;
        }
        let (before, has_changed) = (route.rate, (level - route.rate).abs() > TOLERANCE * level);
        (route.rate, route.bottleneck) = (if has_changed { level } else { before }, bottleneck);
        for &(index, _) in &route.hops {
            let channel = &mut self.channels[index as usize];
            // These are set anew if it is opened later.
            channel.left -= route.flows * route.rate;
            channel.rising -= route.flows;
            if has_changed && channel.add_load(route.flows * (level - before), self.now_s) {
                self.overloaded.push(index);
            }
        }
        if has_changed {
            changed.push(id);
            self.open_channels_of(id);
        }
    }
}
