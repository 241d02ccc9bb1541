use std::collections::BTreeMap;

use formic_core::prelude::*;
use formic_core::speed::Reservations;

/// Every task reserves, when it arrives, the earliest slot that moves no other. Whenever tasks end, those that
/// wait move to their earliest slots, one at a time in queue order.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ConservativeBackfill {}

/// A task that overruns its estimate is expected to need this share of its time so far, on top.
const OVERRUN_SHARE: f64 = 0.1;
/// A task without work needs its room too.
const SHORTEST_SLOT_S: f64 = 1e-6;

#[derive(Clone)]
struct Booking {
    resource: ResourceId,
    slot: Slot,
    /// For how long it has the link, from the beginning of its slot.
    transfer_s: f64,
}

impl Booking {
    fn link_slot(&self) -> Option<Slot> {
        let (from_s, until_s) = (self.slot.from_s, self.slot.from_s + self.transfer_s);
        (from_s < until_s).then(|| Slot { from_s, until_s, placement: Room::ONE_CORE.into() })
    }
}

struct Backfiller {
    slots: PerResource<Reservations>,
    /// A link carries one transfer at a time, like a single core.
    links: PerResource<Profile>,
    waiting: BTreeMap<TaskId, Booking>,
    running: BTreeMap<TaskId, Booking>,
    /// The ends of the running tasks' slots. An entry may be out of date.
    ends: Timeline<TaskId>,
    /// Until a task needs particular nodes, any free cores will do, and naming them would only tie slots down.
    names_nodes: bool,
    have_tasks_ended: bool,
    /// Whether room has come free since the waiting tasks last tried to move, and none could.
    may_move: bool,
    wake_s: f64,
}

impl Backfiller {
    fn new(view: &View) -> Self {
        let (waiting, running, ends, names_nodes, have_tasks_ended, may_move, wake_s) = Default::default();
        let slots = PerResource::new(view, |on| Reservations::pooled(view.resource(on).room(), view.now()));
        let links = PerResource::new(view, |_| Profile::new(Room::ONE_CORE, view.now()));
        Self { slots, links, waiting, running, ends, names_nodes, have_tasks_ended, may_move, wake_s }
    }

    /// The slot allows for the input and for waking, so that neither can delay another task. Its end depends on
    /// its beginning alone, so that a task which tries to move finds its old slot again.
    fn earliest(
        &mut self,
        task: TaskId,
        resource: ResourceId,
        mut from_s: f64,
        before_s: f64,
        round: &Round,
    ) -> Option<Booking> {
        let (slots, link) = (&mut self.slots[resource], &mut self.links[resource]);
        let (transfer_s, wake_s) = (round.transfer_time(task, resource), round.energy(resource).wake_s);
        let (demand, run_s) = (round.demand(task, resource), round.run_time(task, resource));
        let seconds = (transfer_s + wake_s + run_s).max(SHORTEST_SLOT_S);
        slots.forget_until(round.now());
        loop {
            let mut slot = slots.earliest_slot(&demand, from_s, seconds, before_s)?;
            from_s = slot.from_s;
            // The dispatcher adds the times up in this order, and must not end the task later by rounding.
            let end_s = (from_s + transfer_s + wake_s + run_s).max(from_s.next_up());
            if end_s > slot.until_s {
                slot = slots.earliest_slot(&demand, from_s, (end_s - from_s).next_up(), f64::INFINITY)?;
            }
            if slot.from_s > from_s {
                from_s += end_s.next_up() - end_s;
                continue;
            } else if transfer_s > 0.0 {
                link.forget_until(round.now());
                from_s = link.earliest_gap(Room::ONE_CORE, from_s, transfer_s);
            }
            if from_s == slot.from_s {
                return Some(Booking { resource, slot, transfer_s });
            }
        }
    }

    /// Books the earliest slot of `task` from `from_s` on; on a tie, on the earlier resource.
    fn reserve(&mut self, task: TaskId, from_s: f64, round: &Round) -> Option<&Booking> {
        let (mut best, mut before_s) = (None, f64::INFINITY);
        for &resource in round.candidates(task).iter() {
            if self.slots[resource].full_until() < before_s
                && let Some(booking) = self.earliest(task, resource, from_s, before_s, round)
            {
                (before_s, best) = (booking.slot.from_s, Some(booking));
                if before_s <= from_s.max(round.now()) {
                    break;
                }
            }
        }
        let booking = best?;
        self.slots[booking.resource].reserve(&booking.slot);
        booking.link_slot().inspect(|slot| self.links[booking.resource].reserve(slot));
        Some(self.waiting.entry(task).insert_entry(booking).into_mut())
    }

    fn cancel(&mut self, booking: &Booking) {
        self.slots[booking.resource].cancel(&booking.slot);
        booking.link_slot().inspect(|slot| self.links[booking.resource].cancel(slot));
    }

    /// Whether a running task has outlasted its slot, which is then lengthened.
    fn allow_for_overruns(&mut self, now_s: f64) -> bool {
        let mut any = false;
        while let Some((until_s, task)) = self.ends.pop_until(now_s) {
            if let Some(Booking { slot, .. }) =
                self.running.get_mut(&task).filter(|booking| booking.slot.until_s == until_s)
            {
                slot.until_s = (now_s + OVERRUN_SHARE * (now_s - slot.from_s)).max(now_s.next_up());
                self.ends.push(slot.until_s, task);
                any = true;
            }
        }
        any
    }

    /// Books everything afresh. The waiting tasks keep their order, and start no earlier than they would have.
    fn rebuild(&mut self, round: &Round) {
        round.resources().for_each(|resource| self.slots[resource].clear(round.now()));
        for booking in self.waiting.values() {
            booking.link_slot().inspect(|slot| self.links[booking.resource].cancel(slot));
        }
        self.running.values().for_each(|booking| self.slots[booking.resource].reserve(&booking.slot));
        let starts =
            std::mem::take(&mut self.waiting).into_iter().map(|(task, old)| (Score(old.slot.from_s), task));
        let mut starts = Vec::from_iter(starts);
        starts.sort_unstable();
        starts.into_iter().for_each(|(from_s, task)| _ = self.reserve(task, from_s.0, round));
        self.may_move = true;
    }

    /// Drops the slots of the tasks that are not offered now, or not on that resource.
    fn drop_unusable(&mut self, round: &Round) {
        let is_unusable =
            |&task: &TaskId, booking: &mut Booking| !round.candidates(task).has(booking.resource);
        for (_, booking) in Vec::from_iter(self.waiting.extract_if(.., is_unusable)) {
            self.cancel(&booking);
            (self.may_move, self.have_tasks_ended) = (true, true);
        }
    }

    fn move_up(&mut self, tasks: &[TaskId], round: &Round) {
        self.may_move = false;
        for &task in tasks {
            let Some(old) = self.waiting.get(&task).cloned() else { continue };
            self.cancel(&old);
            let new = self.reserve(task, round.now(), round);
            self.may_move |= new.is_none_or(|new| (new.resource, &new.slot) != (old.resource, &old.slot));
        }
    }

    /// Starts a task whose slot has come, and says whether it is expected to outlast that slot.
    fn start(&mut self, task: TaskId, round: &mut Round) -> Option<bool> {
        let Booking { resource, mut slot, transfer_s } =
            self.waiting.get(&task).filter(|due| due.slot.from_s <= round.now())?.clone();
        round.candidates(task).has(resource).then_some(())?;
        slot.placement = match slot.placement.ranges() {
            [] => round.placement_now(task, resource)?,
            _ => round.free_room(resource).holds_placement(&slot.placement).then_some(slot.placement)?,
        };
        // Its input may have to wait for the link.
        let finish_s = if round.task(task).has_transfers() { round.finish_time(task, resource) } else { 0.0 };
        let is_late = finish_s > slot.until_s;
        slot.until_s = slot.until_s.max(finish_s);
        round.assign_on(task, resource, &slot.placement);
        self.ends.push(slot.until_s, task);
        self.waiting.remove(&task);
        self.running.insert(task, Booking { resource, slot, transfer_s });
        Some(is_late)
    }
}

impl AllocationStrategy for Backfiller {
    fn allocate(&mut self, round: &mut Round) {
        let (tasks, now_s) = (round.all_tasks(), round.now());
        self.drop_unusable(round);
        let needs_nodes =
            !self.names_nodes && tasks.iter().any(|&task| !round.task(task).takes_cores_anywhere());
        let is_any_late = self.waiting.values().any(|booking| booking.slot.from_s < now_s);
        if self.allow_for_overruns(now_s) || is_any_late {
            self.rebuild(round);
        }
        if std::mem::take(&mut self.have_tasks_ended) && self.may_move {
            self.move_up(&tasks, round);
        }
        if needs_nodes {
            self.names_nodes = true;
            self.slots = PerResource::new(round, |resource| Reservations::on_nodes(resource, round));
            self.rebuild(round);
        }
        for &task in &tasks {
            if !self.waiting.contains_key(&task) {
                self.reserve(task, now_s, round);
            }
        }
        for &task in &tasks {
            if self.start(task, round) == Some(true) {
                self.rebuild(round);
            }
        }
        let starts = self.waiting.values().map(|booking| booking.slot.from_s);
        let next_s = starts.filter(|&from_s| from_s > now_s).fold(f64::INFINITY, f64::min);
        if next_s.is_finite() && std::mem::replace(&mut self.wake_s, next_s) != next_s {
            round.wake_at(next_s);
        }
        round.rest();
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        if let Event::Ended(outcome) = event
            && let Some(booking) = self.running.remove(&outcome.task)
        {
            self.cancel(&booking);
            self.have_tasks_ended = true;
            self.may_move |= context.now() < booking.slot.until_s;
        } else if let Event::Up(_) = event {
            (self.have_tasks_ended, self.may_move) = (true, true);
        }
    }
}

register!(allocation, "conservative-backfill", ConservativeBackfill => |_, context| Backfiller::new(context));
