//! One resource's pheromone, and the paper's rules for changing it.

use std::fmt;

use formic_core::collections::later;
use formic_core::prelude::*;

use crate::AntColony;

/// The level never falls below this share of eta, so that a resource can recover.
const LEVEL_FLOOR: f64 = 0.01;
/// Keeps a resource that scores nothing on every weighted trail in the draw.
const SMALLEST_ETA: f64 = 1e-9;

/// One value for each trail.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trails {
    pub link: f64,
    pub cpu: f64,
    pub disk: f64,
    pub price: f64,
}

/// The paper's L1, L2 and L3.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub input_mb: f64,
    pub work_mi: f64,
    pub disk_mb: f64,
}

impl From<Task> for Size {
    fn from(task: Task) -> Self {
        Self {
            input_mb: task.input_mb,
            work_mi: task.estimate_mi * f64::from(task.cores),
            disk_mb: task.disk_mb,
        }
    }
}

/// The thresholds and weights, settled for one platform.
pub(crate) struct Scale {
    /// The paper's r0, m0, p0, f0 and k0; 0 for a field that no resource declares.
    bandwidth_mbps: f64,
    cores: f64,
    mips: f64,
    disk_mb: f64,
    price: f64,
    weights: Trails,
}

impl Scale {
    /// `None` if all the trails that the platform declares have no weight.
    pub fn new(config: &AntColony, grid: &Grid) -> Option<Self> {
        let threshold = |given: Option<Positive>, field: fn(Resource) -> f64| {
            let values = grid.resources().map(|resource| field(grid.resource(resource)));
            let largest = values.filter(|value| value.is_finite()).fold(0.0, f64::max);
            given.filter(|_| largest > 0.0).map_or(largest, |given| *given)
        };
        let (given, weights) = (&config.thresholds, &config.weights);
        let bandwidth_mbps = threshold(given.bandwidth_mbps, |resource| resource.bandwidth_mbps);
        let disk_mb = threshold(given.disk_mb, |resource| resource.disk_mb);
        let top_price = threshold(given.price, |resource| resource.price);
        let declared = [
            (weights.link, bandwidth_mbps),
            (weights.cpu, 1.0),
            (weights.disk, disk_mb),
            (weights.price, top_price),
        ]
        .map(|(weight, threshold)| if threshold > 0.0 { *weight } else { 0.0 });
        let total: f64 = declared.iter().sum();
        let [link, cpu, disk, price] = declared.map(|weight| weight / total);
        (total > 0.0).then(|| Self {
            bandwidth_mbps,
            cores: threshold(given.cores, |resource| resource.cores.into()),
            mips: threshold(given.mips, |resource| resource.mips),
            disk_mb,
            price: top_price,
            weights: Trails { link, cpu, disk, price },
        })
    }

    fn sum(&self, trails: &Trails) -> f64 {
        let weights = &self.weights;
        weights.link * trails.link
            + weights.cpu * trails.cpu
            + weights.disk * trails.disk
            + weights.price * trails.price
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pheromone {
    pub trails: Trails,
    pub level: f64,
    pub eta: f64,
}

impl fmt::Display for Pheromone {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { trails: Trails { link, cpu, disk, price }, level, .. } = self;
        write!(out, "link {link:.2}, cpu {cpu:.2}, disk {disk:.2}, price {price:.2}; level {level:.2}")
    }
}

impl Pheromone {
    pub fn fresh(resource: Resource, scale: &Scale) -> Self {
        let share = |value: f64, threshold: f64| if value < threshold { value / threshold } else { 1.0 };
        let trails = Trails {
            link: 100.0 * share(resource.bandwidth_mbps, scale.bandwidth_mbps),
            cpu: 100.0 * share(resource.cores.into(), scale.cores) * share(resource.mips, scale.mips),
            disk: 100.0 * share(resource.disk_mb, scale.disk_mb),
            price: 100.0 * share(resource.price, scale.price),
        };
        let eta = scale.sum(&trails).max(SMALLEST_ETA);
        Self { trails, level: eta, eta }
    }

    /// As printed in the paper, both trails restart from the whole level rather than from themselves.
    pub fn assigned(&mut self, size: Size, config: &AntColony, scale: &Scale) {
        let kept = *config.persistence * self.level;
        self.trails.link = (kept - *config.assignment_cost * size.input_mb).max(0.0);
        self.trails.cpu = (kept - *config.assignment_cost * size.work_mi).max(0.0);
        self.sum_level(scale);
    }

    /// `balance` is the paper's c, and `unfinished_mi` its u, without the task that returned.
    pub fn succeeded(
        &mut self,
        size: Size,
        balance: f64,
        unfinished_mi: f64,
        config: &AntColony,
        scale: &Scale,
    ) {
        let load_mi = later(unfinished_mi, size.work_mi);
        let bonus = if load_mi > 0.0 { balance * self.eta / load_mi } else { 0.0 };
        self.returned(size, *config.reward, bonus, config, scale);
    }

    pub fn failed(&mut self, size: Size, config: &AntColony, scale: &Scale) {
        self.returned(size, config.penalty, 0.0, config, scale);
    }

    fn returned(&mut self, size: Size, factor: f64, bonus: f64, config: &AntColony, scale: &Scale) {
        let Trails { link, cpu, disk, .. } = &mut self.trails;
        for (trail, amount) in [(link, size.input_mb), (cpu, size.work_mi), (disk, size.disk_mb)] {
            *trail = (*config.persistence * *trail + factor * amount).max(0.0) + bonus;
        }
        self.sum_level(scale);
    }

    fn sum_level(&mut self, scale: &Scale) {
        self.level = later(LEVEL_FLOOR * self.eta, scale.sum(&self.trails));
    }
}

#[cfg(test)]
mod tests {
    use formic_core::model::{Instance, Platform, ResourceSpec, WorkloadBuilder};

    use super::*;

    fn fresh(resources: Vec<ResourceSpec>, config: &AntColony) -> (Vec<Pheromone>, Scale) {
        let workload = WorkloadBuilder::default().finish().unwrap();
        let instance = Instance::new(Platform::new(resources).unwrap(), workload).unwrap();
        let (grid, scale) = (instance.grid(), Scale::new(config, instance.grid()).unwrap());
        (grid.resources().map(|resource| Pheromone::fresh(grid.resource(resource), &scale)).collect(), scale)
    }

    fn paper_platform() -> Vec<ResourceSpec> {
        let rows = [
            (1, 400.0, 10.0, 2e4, 2.0),
            (2, 377.0, 20.0, 4e4, 3.0),
            (4, 410.0, 100.0, 8e4, 5.0),
            (2, 515.0, 50.0, 6e4, 4.0),
            (8, 380.0, 100.0, 1e5, 8.0),
            (1, 1000.0, 30.0, 3e4, 3.0),
            (4, 800.0, 80.0, 5e4, 7.0),
            (6, 600.0, 60.0, 7e4, 6.0),
        ];
        let spec = |(cores, mips, bandwidth_mbps, disk_mb, price)| ResourceSpec {
            cores,
            mips,
            bandwidth_mbps: Some(bandwidth_mbps),
            disk_mb: Some(disk_mb),
            price,
            ..ResourceSpec::default()
        };
        rows.map(spec).into()
    }

    #[track_caller]
    fn assert_close(actual: impl IntoIterator<Item = f64>, expected: &[f64]) {
        let actual: Vec<_> = actual.into_iter().collect();
        let agree =
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9);
        assert!(agree, "{actual:?} is not {expected:?}");
    }

    fn row(Pheromone { trails, level, .. }: Pheromone) -> [f64; 5] {
        [trails.link, trails.cpu, trails.disk, trails.price, level]
    }

    #[test]
    fn eta_matches_the_hand_worked_values() {
        let (pheromones, _) = fresh(paper_platform(), &AntColony::default());
        assert_close(
            pheromones.iter().map(|p| p.eta),
            &[11.0, 20.4625, 52.5, 33.4375, 69.0, 22.0, 54.75, 56.0],
        );
    }

    #[test]
    fn updates_match_the_hand_worked_values() {
        let config = AntColony::default();
        let (pheromones, scale) = fresh(paper_platform(), &config);
        let (mut assigned, size) = (pheromones[2], Size { input_mb: 50.0, work_mi: 6000.0, disk_mb: 100.0 });
        assert_close(row(assigned), &[100.0, 20.5, 80.0, 62.5, 52.5]);
        assigned.assigned(size, &config, &scale);
        assert_close(row(assigned), &[31.475, 28.5, 80.0, 62.5, 42.795]);

        let [mut plain, mut balanced, mut failed] = [assigned; 3];
        plain.succeeded(size, 0.0, 12000.0, &config, &scale);
        balanced.succeeded(size, 1e6, 12000.0, &config, &scale);
        failed.failed(size, &config, &scale);
        assert_close(row(plain), &[48.885, 3617.1, 108.0, 62.5, 1846.177]);
        assert_close(row(balanced), &[4423.885, 7992.1, 4483.0, 62.5, 5783.677]);
        assert_close(row(failed), &[0.0, 0.0, 0.0, 62.5, 6.25]);
    }

    #[test]
    fn undeclared_trails_are_left_out_and_values_stop_at_their_threshold() {
        let platform = || [1, 2, 8].map(|cores| ResourceSpec { cores, ..ResourceSpec::default() }).to_vec();
        let mut config = AntColony::default();
        assert_close(fresh(platform(), &config).0.iter().map(|p| p.eta), &[12.5, 25.0, 100.0]);
        config.thresholds.cores = Some(Positive::new(4.0));
        let (mut pheromones, scale) = fresh(platform(), &config);
        assert_close(pheromones.iter().map(|p| p.eta), &[25.0, 50.0, 100.0]);
        pheromones[1].failed(Size { input_mb: 0.0, work_mi: 1e6, disk_mb: 0.0 }, &config, &scale);
        assert_close([pheromones[1].level], &[0.5]);
    }
}
