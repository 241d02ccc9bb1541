use formic_core::model::{Platform, ResourceSpec, TaskSpec, WorkloadBuilder};
use formic_core::speed::MemberBits;
use formic_core::{Seed, Stream};

use super::*;

#[test]
fn the_groups_of_a_large_class_are_those_of_a_look_at_each_resource() {
    for seed in 0..6 {
        let rng = &mut Seed::from(seed).rng(Stream::Workload);
        let resources = Vec::from_iter((0..400 + rng.below(200)).map(|_| ResourceSpec {
            cores: 1 + rng.below(6) as u32,
            gpus: rng.below(3) as u32,
            mips: 1.0 + rng.below(900) as f64,
            disk_mb: rng.chance(0.9).then(|| 0.1 * (1 + rng.below(300)) as f64),
            memory_mb: rng.chance(0.9).then(|| 0.7 * (1 + rng.below(40)) as f64),
            class: if rng.chance(0.2) { "gpu" } else { "compute" }.to_owned(),
            ..ResourceSpec::default()
        }));
        let mut builder = WorkloadBuilder::default();
        for _ in 0..200 {
            let task = TaskSpec {
                work_mi: 1000.0,
                cores: 1 + rng.below(6) as u32,
                gpus: rng.below(3) as u32,
                disk_mb: 0.1 * rng.below(320) as f64,
                memory_mb: 0.7 * rng.below(42) as f64,
                nodes: rng.pick(&[None, None, None, Some(1)]).unwrap(),
                exclusive: rng.chance(0.1),
                class: rng.chance(0.1).then_some("gpu"),
                ..TaskSpec::default()
            };
            builder.push(&task).unwrap();
        }
        let instance = Instance::new(Platform::new(resources).unwrap(), builder.finish().unwrap()).unwrap();
        let (grid, monitor, mut as_bits) = (instance.grid(), Monitor::new(&instance, true), 0);
        for _ in 0..600 {
            for _ in 0..rng.below(6) {
                let resource = ResourceId::new(rng.below(grid.resource_count()));
                match (monitor.presence(resource), rng.chance(0.5)) {
                    (Presence::Up, true) => monitor.set_full(resource, rng.chance(0.7)),
                    (Presence::Up, false) => monitor.set_presence(resource, Presence::Down),
                    _ => monitor.set_presence(resource, Presence::Up),
                }
            }
            let task = TaskId::new(rng.below(200));
            let matches =
                Vec::from_iter(grid.resources().filter(|&r| grid.resource(r).matches(&grid.task(task))));
            assert_eq!(monitor.has_match(task), !matches.is_empty(), "seed {seed}");
            let statuses = monitor.tables.borrow().statuses.clone();
            let Some(last_return) = matches.iter().map(|&r| statuses[r].came_up).max() else { continue };
            let shortest_s =
                matches.iter().map(|&r| instance.true_run_time(task, r)).fold(f64::INFINITY, f64::min);
            assert_eq!(monitor.shortest_run_time(task, &instance), shortest_s, "seed {seed}");
            monitor.with_group(task, |group| {
                assert!(
                    group.up().iter().eq(matches.iter().filter(|&&r| statuses[r].is_up())),
                    "seed {seed}"
                );
                assert!(
                    group.open().iter().eq(matches.iter().filter(|&&r| statuses[r].is_open())),
                    "seed {seed}"
                );
                assert_eq!((group.up_count(), group.last_return()), (group.up().iter().count(), last_return));
                as_bits += usize::from(group.up().bits().is_some());
            });
        }
        assert!(as_bits > 400, "seed {seed}");
    }
}
