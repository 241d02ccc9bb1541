//! The rules that start a task wherever it fits now, and pass over one that fits nowhere.

use formic_core::prelude::*;
use formic_core::speed::Frontier;

use crate::FreeCores;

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
    frontier: Frontier,
}

impl Packer {
    fn new(sign: Option<f64>, view: &View) -> Self {
        Self { sign, free: FreeCores::new(view), frontier: Frontier::by_room(view) }
    }

    fn choose(&self, task: TaskId, round: &Round) -> Option<(ResourceId, Placement)> {
        let first = self.free.first_fit(task, round, |resource| round.placement_now(task, resource))?;
        let Some(sign) = self.sign else { return Some(first) };
        let fullness = |resource| {
            (round.load(resource).room + round.room_on(task, resource))
                .mean_share(round.resource(resource).room())
        };
        let fitting = round.candidates(task).into_iter().filter(|&resource| round.fits_now(task, resource));
        let best = fitting.min_by_key(|&resource| Score(sign * fullness(resource)))?;
        Some((best, round.placement_now(task, best)?))
    }
}

impl AllocationStrategy for Packer {
    fn allocate(&mut self, round: &mut Round) {
        self.frontier.reset();
        while let Some(task) = self.frontier.next_task(round) {
            if let Some(place) = self.choose(task, round) {
                self.free.assign(task, place, round);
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
        self.free.follow(event, context);
    }
}

register!(allocation, "first-fit", FirstFit => |_, context| Packer::new(None, context));
register!(allocation, "best-fit", BestFit => |_, context| Packer::new(Some(-1.0), context));
register!(allocation, "least-allocated", LeastAllocated => |_, context| Packer::new(Some(1.0), context));
