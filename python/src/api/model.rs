//! What is advertised of tasks and resources.

use std::sync::Arc;

use formic::core::model::{self, TaskLabel};
use formic::core::{self, Grid, ResourceId, TaskId};
use pyo3::basic::CompareOp;
use pyo3::prelude::*;

use super::{Room, attributes};

/// `attributes!` for a class that stands for its `id`: it is its own copy, and can be a key, an index, or sorted.
macro_rules! identified {
    ($($body:tt)*) => {
        attributes! {
            $($body)*

            fn __copy__(this: Py<Self>) -> Py<Self> {
                this
            }

            fn __deepcopy__(this: Py<Self>, _memo: &Bound<PyAny>) -> Py<Self> {
                this
            }

            fn __index__(&self) -> usize {
                self.id.index()
            }

            fn __hash__(&self) -> usize {
                self.id.index()
            }

            fn __richcmp__(&self, other: &Self, operator: CompareOp) -> bool {
                operator.matches(self.id.cmp(&other.id))
            }
        }
    };
}

/// What is advertised of a task. Tasks can be kept, can be keys, and sort by submit time and then by row.
#[pyclass(frozen, module = "formic")]
pub struct Task {
    pub id: TaskId,
    pub fields: core::Task,
    pub label: TaskLabel,
    pub grid: Arc<Grid>,
}

identified! {
    Task, task {
        /// Its id in the workload.
        id: String = task.label.to_string(),
        /// Its position in task order, from 0.
        index: usize = task.id.index(),
        /// When it arrived.
        submit_s: f64 = task.fields.submit_s,
        /// The expected work for each of its cores.
        estimate_mi: f64 = task.fields.estimate_mi,
        /// The cores that it holds, all on one resource.
        cores: u32 = task.fields.cores,
        /// The memory that it holds, over all its nodes.
        memory_mb: f64 = task.fields.memory_mb,
        /// The GPUs that it holds, over all its nodes.
        gpus: u32 = task.fields.gpus,
        /// The number of nodes that it must have, if it says.
        nodes: Option<u32> = task.fields.nodes,
        /// Whether it holds its nodes whole.
        exclusive: bool = task.fields.exclusive,
        /// The input to transfer before it starts.
        input_mb: f64 = task.fields.input_mb,
        /// All that its parents send it.
        data_mb: f64 = task.fields.data_mb,
        /// The disk that it holds while it runs.
        disk_mb: f64 = task.fields.disk_mb,
        /// Higher goes first.
        priority: i64 = task.fields.priority,
        /// The time allowed, counted from `submit_s`.
        deadline_s: Option<f64> = task.fields.deadline_s,
        /// Its owner.
        user: Option<&str> = task.fields.user.map(|user| task.grid.user_name(user)),
        /// The class of resource that it needs.
        class_: &str = task.grid.class_name(task.fields.class),
        /// The key that the resource must have, if any.
        key: Option<&str> = task.fields.key.map(|key| task.grid.key_name(key)),
        /// The only resource that matches, if it names one of the platform's.
        resource: Option<Resource> = (task.fields.resource)
            .filter(|id| id.index() < task.grid.resource_count())
            .map(|id| Resource { id, grid: task.grid.clone() }),
    }

    /// The time by which it should finish; infinite without a deadline.
    fn due_s(&self) -> f64 {
        self.fields.due_s()
    }

    /// The room that it asks for.
    fn room(&self) -> Room {
        Room(self.fields.room())
    }
}

/// What is advertised of a resource, over all its nodes. Resources can be kept, can be keys or index a list, and
/// sort in the order in which they were declared.
#[pyclass(frozen, module = "formic")]
pub struct Resource {
    pub id: ResourceId,
    pub grid: Arc<Grid>,
}

impl Resource {
    fn fields(&self) -> core::Resource {
        self.grid.resource(self.id)
    }
}

identified! {
    Resource, resource {
        /// Its id in the platform.
        id: &str = resource.grid.resource_name(resource.id),
        /// Its position among all resources, from 0.
        index: usize = resource.id.index(),
        /// The number of its nodes, which are alike.
        nodes: u32 = resource.fields().nodes,
        /// The number of cores.
        cores: u32 = resource.fields().cores,
        /// The number of GPUs.
        gpus: u32 = resource.fields().gpus,
        /// Its memory; infinite if unlimited.
        memory_mb: f64 = resource.fields().memory_mb,
        /// The advertised speed of each core.
        mips: f64 = resource.fields().mips,
        /// The speed at which input reaches it; infinite if unlimited.
        bandwidth_mbps: f64 = resource.fields().bandwidth_mbps,
        /// The time added to each transfer of input.
        latency_s: f64 = resource.fields().latency_s,
        /// Its disk; infinite if unlimited.
        disk_mb: f64 = resource.fields().disk_mb,
        /// The price of a core-hour.
        price: f64 = resource.fields().price,
        /// What discovery matches on.
        class_: &str = resource.grid.class_name(resource.fields().class),
        /// What discovery matches on, for tasks that name a key.
        key: Option<&str> = resource.fields().key.map(|key| resource.grid.key_name(key)),
    }

    /// All its room.
    fn room(&self) -> Room {
        Room(self.fields().room())
    }

    /// Whether it could ever run `task`.
    fn matches(&self, task: &Task) -> bool {
        self.fields().matches(&task.fields)
    }
}

/// A dependency, seen from one of its ends.
#[pyclass(frozen, module = "formic")]
pub struct Edge {
    pub inner: model::Edge,
    pub task: Py<Task>,
}

attributes! {
    Edge, edge {
        /// The task at the other end.
        task: &Py<Task> = &edge.task,
        /// What the parent sends to the child.
        data_mb: f64 = edge.inner.data_mb,
    }
}

/// The power, sleep and rent of each node of a resource.
#[pyclass(frozen, module = "formic")]
pub struct Energy(pub model::Energy);

attributes! {
    Energy, energy {
        /// What it draws when it is awake and idle.
        idle_w: f64 = energy.0.idle_w,
        /// What it draws when all its cores are held, or while it wakes.
        busy_w: f64 = energy.0.busy_w,
        /// What it draws while it sleeps.
        sleep_w: f64 = energy.0.sleep_w,
        /// How long it is idle before it sleeps; infinite if it never does.
        sleep_after_s: f64 = energy.0.sleep_after_s,
        /// How long it takes to wake.
        wake_s: f64 = energy.0.wake_s,
        /// The price of an hour in which it is awake or waking.
        node_price: f64 = energy.0.node_price,
        /// Each such spell is rounded up to a multiple of this, unless it is 0.
        billing_s: f64 = energy.0.billing_s,
    }
}
