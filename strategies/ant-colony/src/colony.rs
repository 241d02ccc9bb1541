//! The strategy: draw, assign, and update the trails on each outcome.

use formic_core::prelude::*;
use prefetch_index::prefetch_index;

use crate::AntColony;
use crate::roulette::Roulette;
use crate::trails::{Pheromone, Scale, Size};

register!(allocation, "ant-colony", AntColony => Colony::new);

/// All that is kept of one resource, in one cache line.
#[repr(align(64))]
struct ResourceState {
    pheromone: Pheromone,
    /// `eta^beta`, which never changes.
    visibility: f64,
}

struct Colony {
    config: AntColony,
    scale: Scale,
    resources: PerResource<ResourceState>,
    roulette: Roulette,
    assigned_tasks: f64,
    assigned_mi: f64,
}

impl Colony {
    fn new(config: &AntColony, context: &mut Context) -> Self {
        let scale = Scale::new(config, context).unwrap_or_else(|| {
            context.fail("`weights` gives 0 to every trail that this platform declares; raise `weights.cpu`");
            Scale::new(&AntColony::default(), context).expect("the default weighs the cpu trail")
        });
        let resources = PerResource::new(context, |resource| {
            let pheromone = Pheromone::fresh(context.resource(resource), &scale);
            ResourceState { pheromone, visibility: power(pheromone.eta, *config.beta) }
        });
        let mut colony = Self {
            config: config.clone(),
            scale,
            resources,
            roulette: Roulette::new(context),
            assigned_tasks: 0.0,
            assigned_mi: 0.0,
        };
        context.resources().for_each(|resource| colony.publish(resource, None, context));
        colony
    }

    /// Brings the draw, the report and the trace in line with a resource's level, which `task` has changed, if any.
    #[inline(always)]
    fn publish(&mut self, resource: ResourceId, task: Option<TaskId>, context: &mut Context) {
        let level = self.resources[resource].pheromone.level;
        let weight = power(level, *self.config.alpha) * self.resources[resource].visibility;
        if !Roulette::WEIGHTS.contains(&weight) {
            refuse(level, context);
        }
        self.roulette.set(resource, weight);
        context.record_for("Pheromone level", resource, level);
        context.note(task, || {
            format!("{}: {}", context.resource_name(resource), self.resources[resource].pheromone)
        });
    }

    /// The paper's c.
    fn balance(&self) -> f64 {
        let sixth_of_mean_mi = self.assigned_mi / (6.0 * self.assigned_tasks);
        self.config.balance.map_or(sixth_of_mean_mi * sixth_of_mean_mi, |balance| *balance)
    }
}

impl AllocationStrategy for Colony {
    fn allocate(&mut self, round: &mut Round) {
        while let Some(task) = round.next_task() {
            let resource = self.roulette.spin(&round.candidates(task), round.rng().unit());
            round.note(task, || {
                let percent = 100.0 * self.roulette.probability(resource, &round.candidates(task));
                format!("drew {}, whose probability was {percent:.2}%", round.resource_name(resource))
            });
            // On a large grid this comes from memory, as does what the assignment needs.
            prefetch_index(&*self.resources, resource.index());
            round.assign(task, resource);
            let size = Size::from(round.task(task));
            self.assigned_tasks += 1.0;
            self.assigned_mi += size.work_mi;
            self.resources[resource].pheromone.assigned(size, &self.config, &self.scale);
            self.publish(resource, Some(task), round);
        }
    }

    fn on_event(&mut self, event: &Event, context: &mut Context) {
        match *event {
            Event::Ended(Outcome { task, resource, succeeded, .. }) => {
                let (size, balance) = (Size::from(context.task(task)), self.balance());
                let pheromone = &mut self.resources[resource].pheromone;
                if succeeded {
                    pheromone.succeeded(
                        size,
                        balance,
                        context.load(resource).work_mi,
                        &self.config,
                        &self.scale,
                    );
                } else {
                    pheromone.failed(size, &self.config, &self.scale);
                }
                self.publish(resource, Some(task), context);
            }
            Event::Up(resource) => {
                self.resources[resource].pheromone =
                    Pheromone::fresh(context.resource(resource), &self.scale);
                self.publish(resource, None, context);
            }
            _ => {}
        }
    }
}

#[cold]
fn refuse(level: f64, context: &mut Context) {
    context.fail(format!("a level of {level:e} is out of range at these powers; lower `alpha` or `beta`"));
}

/// The usual exponents have exact forms that are many times faster than the general one.
#[inline]
fn power(base: f64, exponent: f64) -> f64 {
    match exponent {
        0.5 => base.sqrt(),
        1.0 => base,
        2.0 => base * base,
        _ => libm::pow(base, exponent),
    }
}
