//! The rules that start a task wherever it fits now, and pass over one that fits nowhere.

use formic_core::prelude::*;
use formic_core::speed::Frontier;

use crate::FreeCores;
use crate::alike::Alike;

/// So many resources are quicker to score than to keep in groups.
const FEW_RESOURCES: usize = 64;

/// Gives each task the first candidate on which it fits now. A task that fits nowhere is passed over.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct FirstFit {}

/// Like `first-fit`, but takes the candidate that is left fullest, by the mean share of its cores, memory, GPUs
/// and disk, as far as it declares them.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct BestFit {}

/// Like `best-fit`, but takes the candidate that is left emptiest.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct LeastAllocated {}

struct Packer {
    /// What a candidate's fullness is multiplied by, so that the lowest is taken; nothing for the first.
    sign: Option<f64>,
    free: FreeCores,
    alike: Option<Alike>,
    frontier: Frontier,
}

impl Packer {
    fn new(sign: Option<f64>, view: &View) -> Self {
        let alike = (sign.is_some() && view.resource_count() > FEW_RESOURCES).then(|| Alike::new(view));
        Self { sign, alike, free: FreeCores::new(view), frontier: Frontier::by_room(view) }
    }

    fn choose(&self, task: TaskId, round: &Round) -> Option<(ResourceId, Placement)> {
        let first = self.free.first_fit(task, round, |resource| round.placement_now(task, resource))?;
        let Some(sign) = self.sign else { return Some(first) };
        let (fields, candidates) = (round.task(task), round.candidates(task));
        let score = |resource| {
            let advertised = round.resource(resource);
            let held = round.load(resource).room + advertised.demand(&fields).room;
            Score(sign * held.mean_share(advertised.room()))
        };
        let mut best = (score(first.0), first.0);
        let consider = |resource| {
            let rank = (score(resource), resource);
            if rank < best && round.fits_now(task, resource) {
                best = rank;
            }
        };
        match self.alike.as_ref().filter(|alike| alike.pays_for(&candidates)) {
            Some(alike) => alike.firsts(task, round).for_each(consider),
            None => candidates.iter().copied().for_each(consider),
        }
        Some((best.1, round.placement_now(task, best.1)?))
    }
}

impl AllocationStrategy for Packer {
    fn allocate(&mut self, round: &mut Round) {
        self.frontier.reset();
        while let Some(task) = self.frontier.next_task(round) {
            if let Some(place @ (resource, _)) = self.choose(task, round) {
                self.free.assign(task, place, round);
                self.alike.iter_mut().for_each(|alike| alike.refresh(resource, round));
                self.frontier.reset();
            }
            // Taking one more task could renew its lookup, and which task that is depends on what is deferred.
            if !self.free.any() {
                break;
            }
        }
        round.rest();
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        if let Some(resource) = self.free.follow(event, context)
            && let Some(alike) = &mut self.alike
        {
            alike.refresh(resource, context);
        }
    }
}

register!(allocation, "first-fit", FirstFit => |_, context| Packer::new(None, context));
register!(allocation, "best-fit", BestFit => |_, context| Packer::new(Some(-1.0), context));
register!(allocation, "least-allocated", LeastAllocated => |_, context| Packer::new(Some(1.0), context));
