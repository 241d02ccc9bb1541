//! A task whose forecasts are wanted.

use formic_core::prelude::*;

/// The fields of a task that its forecast needs, read once for many resources.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub task: TaskId,
    pub class: ClassId,
    pub cores: u32,
    pub estimate_mi: f64,
    pub input_mb: f64,
    pub has_data: bool,
    pub room: Room,
    pub needs_cores_only: bool,
    pub run_times: Option<&'a [f64]>,
    pub now_s: f64,
    pub view: &'a View<'a>,
}

impl<'a> Query<'a> {
    #[inline(always)]
    pub fn new(task: TaskId, view: &'a View) -> Self {
        let fields @ Task { class, cores, estimate_mi, input_mb, .. } = view.task(task);
        // What an exclusive task holds depends on the resource, so only a plan can forecast it.
        let room = if fields.exclusive { Room::new(u32::MAX, 0.0) } else { fields.room() };
        Self {
            task,
            class,
            cores,
            estimate_mi,
            input_mb,
            has_data: fields.data_mb > 0.0,
            room,
            needs_cores_only: room == Room::new(cores, 0.0),
            run_times: view.run_time_row(task),
            now_s: view.now(),
            view,
        }
    }

    /// The seconds that its input and data take over `link`, which is that of `resource`.
    #[inline(always)]
    pub fn transfer_time(&self, link: &Link, resource: ResourceId) -> f64 {
        match self.has_data {
            true => self.view.transfer_time(self.task, resource),
            false => link.transfer_time(self.input_mb),
        }
    }

    #[inline(always)]
    pub fn starting(&self, start_s: f64, resource: ResourceId) -> Forecast {
        self.starting_at_speed(start_s, resource, self.view.resource(resource).mips)
    }

    /// The same for a caller that has the `mips` of `resource` at hand.
    #[inline(always)]
    pub fn starting_at_speed(&self, start_s: f64, resource: ResourceId, mips: f64) -> Forecast {
        let run_s = self.run_times.map_or_else(|| self.estimate_mi / mips, |row| row[resource.index()]);
        Forecast { start_s, finish_s: start_s + run_s }
    }
}
