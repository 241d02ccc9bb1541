//! What each resource offers a task.
//!
//! The cost of an offer is `(transfer + wait + toll + run) * attempts`, where the toll stands for the
//! delay that the task would pass on to later ones.

use formic_core::collections::later;
use formic_core::prelude::*;

use crate::bounds::LowerBounds;
use crate::request::Request;
use crate::timetable::Timetable;
use crate::trails::Belief;

/// A transfer may begin this many mean transfers before its task can start, which keeps link and cores
/// both busy although inputs differ in size.
const TRANSFERS_AHEAD: f64 = 3.0;
/// A held task is looked at again a little inside its lead, so that the offer is open by then.
const LEAD_SPENT: f64 = 0.9;
/// Costs within this share are a tie, so that rounding in the trails decides nothing.
const TIE: f64 = 1.0 - 1e-9;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Offer {
    pub resource: ResourceId,
    pub cost_s: f64,
    pub run_s: f64,
    /// Whether the task has to be sent now if it is not to start late.
    pub is_open: bool,
    /// If not, how soon to look again should nothing happen meanwhile.
    pub review_s: f64,
}

impl Offer {
    /// The run time, times the task's largest share of the room.
    fn occupancy_s(&self, task: TaskId, grid: &Grid) -> f64 {
        self.run_s * grid.task(task).room().dominant_share(grid.resource(self.resource).room())
    }
}

#[derive(Clone, Copy, Default)]
struct Row {
    stretch: f64,
    attempts: f64,
    s_per_mi: f64,
    hazard: f64,
    /// When the first running task should end, and the share by which each second past that lengthens
    /// the expected run times.
    due_s: f64,
    overrun_gain: f64,
    free: Room,
    /// When the next core comes free, and the room that there will be.
    next_free: (f64, Room),
    /// The wait that this round's held tasks add.
    line_s: f64,
    link: Link,
    per_core: f64,
}

pub(crate) struct Offers {
    rows: PerResource<Row>,
    timetables: PerResource<Timetable>,
    pliancy: PerResource<f64>,
    bounds: LowerBounds,
}

impl Offers {
    pub fn new(grid: &Grid) -> Self {
        let row = |resource| {
            let Resource { cores, mips, .. } = grid.resource(resource);
            Row { s_per_mi: 1.0 / mips, per_core: 1.0 / f64::from(cores), ..Row::default() }
        };
        Self {
            rows: PerResource::new(grid, row),
            timetables: PerResource::new(grid, |resource| Timetable::new(resource, grid)),
            pliancy: PerResource::new(grid, |_| 0.0),
            bounds: LowerBounds::new(grid),
        }
    }

    pub fn believe(&mut self, resource: ResourceId, belief: Belief, view: &View) {
        let row = &mut self.rows[resource];
        (row.stretch, row.attempts, row.hazard) = (belief.stretch, belief.attempts, belief.hazard);
        self.pliancy[resource] = belief.pliancy;
        self.update(resource, |timetable| timetable.set_stretch(belief.stretch, view.now()));
    }

    /// Changes a resource's timetable, and brings its row in line.
    #[inline]
    pub fn update(&mut self, resource: ResourceId, change: impl FnOnce(&mut Timetable)) {
        let (row, timetable) = (&mut self.rows[resource], &mut self.timetables[resource]);
        change(timetable);
        let (due_s, advertised_s) = timetable.first_due().unwrap_or((f64::INFINITY, 0.0));
        row.due_s = due_s;
        row.overrun_gain =
            if advertised_s > 0.0 { self.pliancy[resource] / (advertised_s * row.stretch) } else { 0.0 };
        (row.free, row.next_free, row.link) =
            (timetable.free(), timetable.next_free(Room::ONE_CORE), timetable.link);
        // Input that takes no time does not wait for a link that a slow sender holds up.
        let link_free_s = row.link.turn(row.link.transfer_time(1.0), 0.0);
        self.bounds.set(resource, row.stretch * row.attempts, row.next_free.0, link_free_s);
    }

    /// Has later tasks of this round wait behind one that is held for this offer.
    pub fn join_line(&mut self, offer: &Offer, task: TaskId, grid: &Grid) {
        self.rows[offer.resource].line_s += offer.occupancy_s(task, grid);
    }

    /// Takes back a [`join_line`](Self::join_line).
    pub fn leave_line(&mut self, offer: &Offer, task: TaskId, grid: &Grid) {
        let row = &mut self.rows[offer.resource];
        row.line_s = later(row.line_s - offer.occupancy_s(task, grid), 0.0);
    }

    pub fn clear_line(&mut self, resource: ResourceId) {
        self.rows[resource].line_s = 0.0;
    }

    /// The cheapest offer; on a tie, that of the earlier resource.
    #[inline]
    pub fn best(&mut self, request: &Request, candidates: &[ResourceId]) -> Option<Offer> {
        let likeliest = self.bounds.measure(request, candidates)?;
        let mut best = self.offer(request, likeliest);
        let mut bar_s = (best.cost_s / TIE).next_up();
        for (&bound_s, &resource) in self.bounds.measured().iter().zip(candidates) {
            debug_assert!(
                bound_s * TIE <= self.offer(request, resource).cost_s + 1e-6,
                "a bound is too high"
            );
            if bound_s < bar_s {
                let offer = if resource == best.resource { best } else { self.offer(request, resource) };
                if offer.cost_s < bar_s {
                    (best, bar_s) = (offer, offer.cost_s * TIE);
                }
            }
        }
        Some(best)
    }

    #[inline(always)]
    pub fn offer(&self, request: &Request, resource: ResourceId) -> Offer {
        let (row, now_s) = (&self.rows[resource], request.now_s);
        let run_s = row.advertised_s(request, resource) * row.stretch_at(now_s);
        let transfer_s = match request.fields.data_mb > 0.0 {
            true => request.grid.transfer_time(request.task, resource),
            false => row.link.transfer_time(request.fields.input_mb),
        };
        let mut wait_s = row.link.turn(transfer_s, now_s) - now_s;
        let link_toll_s = request.link_crowding * wait_s * transfer_s;
        let (mut is_open, mut review_s) = (true, 0.0);
        if !row.free.holds(request.room) {
            let (opens_s, room) = row.next_free;
            let opens_s = if room.holds(request.room) {
                opens_s
            } else {
                self.timetables[resource].next_free(request.room).0
            };
            wait_s =
                later(wait_s, row.busy_s(opens_s, now_s) - transfer_s) + request.doubt * run_s * row.per_core;
            let (lead_s, overrun_s) = (row.lead_s(request), later(now_s - row.due_s, 0.0));
            is_open = wait_s < lead_s;
            // Without a lead, an outcome opens the resource, and the review is in case none comes.
            review_s = overrun_s + if lead_s > 0.0 { wait_s - LEAD_SPENT * lead_s } else { wait_s + run_s };
            // A task that overruns is expected to go on for a while yet, so none is waited for for ever.
            wait_s += overrun_s * request.precision;
        }
        let time_s = transfer_s + request.with_toll(wait_s) + link_toll_s + run_s;
        Offer { resource, cost_s: time_s * row.attempts_for(run_s), run_s, is_open, review_s }
    }

    /// The offer of a resource that shares its cores, from the dispatcher's forecast.
    pub fn shared_offer(
        &self,
        request: &Request,
        task: TaskId,
        resource: ResourceId,
        round: &Round,
    ) -> Offer {
        let (row, forecast) = (&self.rows[resource], round.forecast(task, resource));
        let stretch = row.stretch_at(request.now_s);
        let run_s = row.advertised_s(request, resource) * stretch;
        // Where estimates are poor, the crowd that is there now says more than the forecast.
        let excess = (request.room.cores - round.free(resource).cores).max(0) as f64 * row.per_core;
        let slowed_s = later((forecast.finish_s - forecast.start_s) * stretch - run_s, 0.0)
            * request.precision
            + excess * run_s * (1.0 - request.precision);
        // A task slows the others by as much as they slow it.
        let time_s = forecast.start_s - request.now_s + request.with_toll(2.0 * slowed_s) + run_s;
        Offer { resource, cost_s: time_s * row.attempts_for(run_s), run_s, is_open: true, review_s: 0.0 }
    }

    /// Whether `resource` would take the smallest of tasks now.
    #[inline]
    pub fn is_open(&self, request: &Request, resource: ResourceId) -> bool {
        let row = &self.rows[resource];
        row.free.cores > 0 || row.busy_s(row.next_free.0, request.now_s) < row.lead_s(request)
    }

    /// Whether `resource` has free room, but too little for the task.
    #[inline]
    pub fn is_too_tight(&self, request: &Request, resource: ResourceId) -> bool {
        let free = self.rows[resource].free;
        free.cores > 0 && !free.holds(request.room)
    }

    pub fn stretch(&self, resource: ResourceId) -> f64 {
        self.rows[resource].stretch
    }

    /// The factor by which the trails raise the cost of `resource` above what it advertises.
    pub fn handicap(&self, resource: ResourceId) -> f64 {
        self.rows[resource].stretch * self.rows[resource].attempts
    }
}

impl Row {
    #[inline(always)]
    fn advertised_s(&self, request: &Request, resource: ResourceId) -> f64 {
        request.run_times.map_or(request.fields.estimate_mi * self.s_per_mi, |row| row[resource.index()])
    }

    /// A task that overruns is evidence before it ends.
    #[inline(always)]
    fn stretch_at(&self, now_s: f64) -> f64 {
        self.stretch * (1.0 + later(now_s - self.due_s, 0.0) * self.overrun_gain)
    }

    #[inline(always)]
    fn busy_s(&self, opens_s: f64, now_s: f64) -> f64 {
        later(opens_s - now_s, 0.0) + self.line_s
    }

    /// An outage costs half an attempt on average.
    #[inline(always)]
    fn attempts_for(&self, run_s: f64) -> f64 {
        self.attempts * (1.0 + 0.5 * self.hazard * run_s)
    }

    /// How long before its start a task is sent.
    #[inline(always)]
    fn lead_s(&self, request: &Request) -> f64 {
        let transfer_s = self.link.transfer_time(later(request.mean_input_mb, request.fields.input_mb));
        (request.interval_s + TRANSFERS_AHEAD * transfer_s) * request.reserve
    }
}
