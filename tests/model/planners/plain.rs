//! `heft` and `dls` against their definitions.

use std::cmp::Reverse;

use formic::core::planning::Schedule;

use super::*;

/// On machines of one core.
struct Plain {
    seconds: Vec<Vec<f64>>,
    edges: Vec<(usize, usize, f64)>,
    /// The machine, start and finish of each task that has them.
    slots: Vec<Option<(usize, f64, f64)>>,
}

impl Plain {
    /// Small whole numbers, with many zeros. Machines come in powers of two, so that means are exact.
    fn generated(seed: u64) -> Self {
        let rng = &mut Seed::from(seed).rng(Stream::Workload);
        let (count, machines) = (1 + rng.below(40), 2 << rng.below(3));
        let row = |_| {
            let most = rng.pick(&[1, 4, 12]).unwrap();
            Vec::from_iter((0..machines).map(|_| rng.below(most) as f64))
        };
        let (seconds, mut edges) = ((0..count).map(row).collect(), random_edges(count, rng));
        edges.sort_by_key(|&(from, to, _)| (from, to));
        edges.dedup_by_key(|&mut (from, to, _)| (from, to));
        Self { seconds, edges, slots: vec![None; count] }
    }

    fn machines(&self) -> std::ops::Range<usize> {
        0..self.seconds[0].len()
    }

    fn ranks(&self, own_s: impl Fn(&[f64]) -> f64, edge_weight: f64) -> Vec<f64> {
        let mut ranks = Vec::from_iter(self.seconds.iter().map(|row| own_s(row)));
        for &(from, to, mb) in self.seconds.iter().flat_map(|_| &self.edges) {
            ranks[from] = ranks[from].max(own_s(&self.seconds[from]) + edge_weight * mb + ranks[to]);
        }
        ranks
    }

    fn ready_tasks(&self) -> impl Iterator<Item = usize> {
        let waits = |task| self.edges.iter().any(|&(from, to, _)| to == task && self.slots[from].is_none());
        (0..self.slots.len()).filter(move |&task| self.slots[task].is_none() && !waits(task))
    }

    /// When the data of `task` is on `machine`, and the spans in which that is busy.
    fn prospects(&self, task: usize, machine: usize) -> (f64, Vec<(f64, f64)>) {
        let arrivals = self.edges.iter().filter(|edge| edge.1 == task).map(|&(from, _, mb)| {
            let (sender, _, finish_s) = self.slots[from].unwrap();
            finish_s + if sender == machine { 0.0 } else { mb }
        });
        let busy = self.slots.iter().flatten().filter(|slot| slot.0 == machine).map(|slot| (slot.1, slot.2));
        (arrivals.fold(0.0, f64::max), busy.collect())
    }

    fn heft(&mut self) {
        let ranks = self.ranks(|row| row.iter().sum::<f64>() / row.len() as f64, 1.0);
        while let Some(task) = self.ready_tasks().min_by_key(|&task| Reverse(Score(ranks[task]))) {
            let slots = self.machines().map(|machine| {
                let ((mut start_s, busy), seconds) =
                    (self.prospects(task, machine), self.seconds[task][machine]);
                while busy.iter().any(|&(from_s, until_s)| start_s < until_s && from_s < start_s + seconds) {
                    start_s += 1.0;
                }
                (machine, start_s, start_s + seconds)
            });
            self.slots[task] = slots.min_by_key(|slot| Score(slot.2));
        }
    }

    fn dls(&mut self) {
        let median = |row: &[f64]| {
            let mut row = row.to_vec();
            row.sort_by(f64::total_cmp);
            (row[row.len() / 2 - 1] + row[row.len() / 2]) / 2.0
        };
        let levels = self.ranks(median, 0.0);
        for _ in 0..self.slots.len() {
            let pairs =
                self.ready_tasks().flat_map(|task| self.machines().map(move |machine| (task, machine)));
            let pairs = pairs.map(|(task, machine)| {
                let ((ready_s, busy), row) = (self.prospects(task, machine), &self.seconds[task]);
                let start_s = busy.iter().map(|span| span.1).fold(ready_s, f64::max);
                let level = levels[task] - start_s + median(row) - row[machine];
                (level, task, (machine, start_s, start_s + row[machine]))
            });
            let (_, task, slot) = pairs.min_by_key(|pair| Reverse(Score(pair.0))).unwrap();
            self.slots[task] = Some(slot);
        }
    }
}

#[test]
fn heft_and_dls_follow_their_definitions_ties_included() {
    for seed in 0..300 {
        for (rule, plan) in [("heft", Plain::heft as fn(&mut Plain)), ("dls", Plain::dls)] {
            let mut plain = Plain::generated(seed);
            plan(&mut plain);
            let run =
                on_matrix(plain.machines().len(), plain.seconds.concat(), &plain.edges).with(rule).run();
            let slot = |task: &formic::engine::TaskRecord| {
                Some((task.resource()?.index(), task.start_s()?, task.finish_s()?))
            };
            assert_eq!(Vec::from_iter(run.tasks.iter().map(slot)), plain.slots, "{rule}, seed {seed}");
        }
    }
}

/// For resources of one speed, on which the dynamic level is the static one less the start.
fn dls_over_all_pairs(schedule: &mut Schedule) {
    let levels = schedule.upward_ranks(|task| schedule.mean_run_time(task), |_| 0.0);
    for _ in 0..schedule.tasks().len() {
        let is_booked = |task| schedule.output(task).is_some();
        let is_ready =
            |&&task: &&TaskId| !is_booked(task) && schedule.parents(task).all(|edge| is_booked(edge.task));
        let pairs = schedule
            .tasks()
            .iter()
            .filter(is_ready)
            .flat_map(|&task| schedule.candidates(task).iter().map(move |&on| (task, on)));
        let slots = pairs.map(|(task, on)| schedule.last_slot(task, on));
        let best =
            slots.min_by_key(|slot| (Score(slot.start_s - levels[slot.task]), slot.task, slot.resource));
        schedule.book(best.unwrap());
    }
}

#[test]
fn dls_follows_its_definition_where_demands_differ() {
    use formic::core::model::{ResourceSpec, TaskSpec};
    for seed in 0..100 {
        let rng = &mut Seed::from(seed).rng(Stream::Workload);
        let resource = ResourceSpec {
            nodes: 1 + seed as u32 % 2,
            memory_mb: Some(8.0),
            bandwidth_mbps: Some(8.0),
            ..cores(4)
        };
        let tasks = Vec::from_iter((0..40).map(|_| TaskSpec {
            memory_mb: rng.below(9) as f64,
            ..wide(0.0, 1.0 + rng.below(9) as f64, 1 + rng.below(4) as u32)
        }));
        let edges = random_edges(1 + rng.below(tasks.len()), rng);
        let case = joined(Case::new(&vec![resource; 3], &tasks), &edges, IDEAL);
        let plain = plans::planning(case.clone(), dls_over_all_pairs);
        assert!(case.with("dls").run().tasks == plain.run().tasks, "seed {seed}");
    }
}
