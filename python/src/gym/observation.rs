//! What an agent sees of a pair of a task and a resource.

use formic::core::{ResourceId, Round, TaskId};
use pyo3::prelude::*;

/// No value is further from 0. It is the logarithm of about 10^17.
const LIMIT: f32 = 40.0;

/// Each name with its lowest and highest value.
pub const COLUMNS: [(&str, f32, f32); 15] = [
    ("present", 0.0, 1.0),
    ("fits", 0.0, 1.0),
    ("share", 0.0, 1.0),
    ("free_share", 0.0, 1.0),
    ("cores", 0.0, LIMIT),
    ("waited_s", 0.0, LIMIT),
    ("run_s", 0.0, LIMIT),
    ("transfer_s", 0.0, LIMIT),
    ("start_s", 0.0, LIMIT),
    ("finish_s", 0.0, LIMIT),
    ("slack_s", -LIMIT, LIMIT),
    ("priority", -LIMIT, LIMIT),
    ("price", 0.0, LIMIT),
    ("children", 0.0, LIMIT),
    ("waiting", 0.0, LIMIT),
];

/// The name of each column of an observation, with its lowest and highest value.
#[pyfunction]
pub fn columns() -> Vec<(&'static str, f32, f32)> {
    COLUMNS.to_vec()
}

/// `ln(1 + |x|)` with the sign of `x`, since times and counts span many orders of magnitude.
#[inline]
fn scaled(value: f64) -> f32 {
    if value == 0.0 { 0.0 } else { libm::logf(1.0 + value.abs() as f32).min(LIMIT).copysign(value as f32) }
}

pub fn row(round: &Round, task: TaskId, resource: ResourceId, fits: bool) -> [f32; COLUMNS.len()] {
    let (fields, advertised, now_s) = (round.task(task), round.resource(resource), round.now());
    let forecast = round.forecast(task, resource);
    let from_now = |time_s: f64| scaled((time_s - now_s).max(0.0));
    [
        1.0,
        f32::from(u8::from(fits)),
        round.room_on(task, resource).dominant_share(advertised.room()).clamp(0.0, 1.0) as f32,
        round.free(resource).cores.max(0) as f32 / advertised.cores as f32,
        scaled(fields.cores.into()),
        scaled(now_s - fields.submit_s),
        scaled(round.run_time(task, resource)),
        scaled(round.transfer_time(task, resource)),
        from_now(forecast.start_s),
        from_now(forecast.finish_s),
        fields.deadline_s.map_or(0.0, |_| scaled(fields.due_s() - forecast.finish_s)),
        scaled(fields.priority as f64),
        scaled(advertised.price),
        scaled(round.children(task).len() as f64),
        scaled(round.waiting() as f64),
    ]
}
