//! The advertised part of the model: all that strategies see of tasks and resources.

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex};

use super::names::Names;
use super::{
    ClassId, Demand, Edge, Energy, KeyId, Link, NetworkType, Platform, Resource, ResourceId, Room, Task,
    TaskId, Topology, UserId, WorkflowId, Workload,
};
use crate::time::later;

/// What a task names if the platform has no resource of that id.
const NO_RESOURCE: ResourceId = ResourceId::new(u32::MAX as usize);

/// The advertised resources of one run, and the tasks that have been submitted so far.
///
/// # Panics
/// Any method panics if it is asked about a task that has yet to be submitted.
pub struct Grid {
    resources: Arc<[Resource]>,
    classes: Arc<Names>,
    keys: Arc<Names>,
    /// The resource behind each id that tasks name.
    named: Arc<[ResourceId]>,
    pub(crate) all_hold_one_core: bool,
    /// The first task that asks for more than cores anywhere.
    first_on_nodes: Option<TaskId>,
    pub(super) platform: Arc<Platform>,
    pub(super) workload: Arc<Workload>,
    /// How many tasks may be read. It is atomic only so that threads can share an instance.
    submitted: AtomicUsize,
    /// Where each task has completed. Empty unless this is the grid of a run of workflows.
    outputs: Box<[AtomicU32]>,
    /// The last that was asked for, since a planner asks again with each workflow.
    mean_route: Arc<Mutex<(Vec<ResourceId>, Link)>>,
}

impl Grid {
    pub(super) fn new(platform: Arc<Platform>, workload: Arc<Workload>) -> Self {
        let (mut classes, mut keys) = (workload.classes.clone(), workload.keys.clone());
        let resources: Arc<[Resource]> = (platform.resources().iter().enumerate())
            .map(|(index, spec)| {
                let class = ClassId::new(classes.intern(&spec.class));
                let key = spec.key.as_deref().map(|key| KeyId::new(keys.intern(key)));
                let id = ResourceId::new(index);
                let link =
                    if spec.zone.is_some() { platform.topology().route(None, id) } else { spec.link() };
                let is_ideal = platform.network() == Some(NetworkType::Ideal) && platform.has_root();
                Resource::new(id, spec, class, key, Link { is_ideal, ..link })
            })
            .collect();
        let mut named = vec![NO_RESOURCE; workload.resources.len()];
        for (index, spec) in platform.resources().iter().enumerate().filter(|_| workload.resources.len() > 0)
        {
            if let Some(name) = spec.id.as_deref().and_then(|id| workload.resources.position(id)) {
                named[name] = ResourceId::new(index);
            }
        }
        let mut tasks =
            (0..if workload.all_take_cores_anywhere() { 0 } else { workload.len() }).map(TaskId::new);
        Self {
            first_on_nodes: tasks.find(|&task| !workload.task(task).takes_cores_anywhere()),
            all_hold_one_core: workload.all_hold_one_core(),
            submitted: workload.len().into(),
            outputs: Box::default(),
            mean_route: Arc::default(),
            resources,
            classes: classes.into(),
            keys: keys.into(),
            named: named.into(),
            platform,
            workload,
        }
    }

    /// A copy for a run, before its first submit.
    pub(crate) fn at_start(&self) -> Self {
        let tasks = if self.workload.graph().is_some() { self.workload.len() } else { 0 };
        let outputs = (0..tasks).map(|_| (NO_RESOURCE.index() as u32).into()).collect();
        Self { submitted: 0.into(), outputs, mean_route: Arc::default(), ..self.clone() }
    }

    pub(crate) fn set_output(&self, task: TaskId, resource: ResourceId) {
        self.outputs[task.index()].store(resource.index() as u32, Relaxed);
    }

    #[inline]
    pub(crate) fn set_submitted(&self, count: usize) {
        self.submitted.store(count, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn known(&self, task: TaskId) -> TaskId {
        #[cold]
        fn refuse(task: TaskId) -> ! {
            panic!("a component asked about task number {}, which has not been submitted", task.index())
        }
        if task.index() < self.submitted.load(Relaxed) { task } else { refuse(task) }
    }

    /// The advertised fields of a task.
    #[inline(always)]
    pub fn task(&self, task: TaskId) -> Task {
        let fields = self.workload.task(self.known(task));
        let named = self.workload.resource.get(task.index()).and_then(|name| self.named.get(name as usize));
        let Some(&resource) = named else { return fields };
        // A task that names its resource need not repeat the class.
        let own_class = self.resources.get(resource.index()).map(|named| named.class);
        let class = own_class.filter(|_| fields.class.index() == 0).unwrap_or(fields.class);
        Task { resource: Some(resource), class, ..fields }
    }

    /// What `task` would hold on `resource`, which must match it.
    #[inline]
    pub fn demand(&self, task: TaskId, resource: ResourceId) -> Demand {
        self.resources[resource.index()].demand(&self.task(task))
    }

    /// The room of that [`demand`](Self::demand).
    #[inline(always)]
    pub fn room_on(&self, task: TaskId, resource: ResourceId) -> Room {
        #[cold]
        fn on_nodes(grid: &Grid, task: TaskId, resource: ResourceId) -> Room {
            grid.demand(task, resource).room
        }
        let task = self.known(task);
        if self.all_hold_one_core {
            Room::ONE_CORE
        } else if self.workload.all_take_cores_anywhere() {
            let Task { cores, disk_mb, .. } = self.workload.task(task);
            Room::new(cores, disk_mb)
        } else {
            on_nodes(self, task, resource)
        }
    }

    pub(crate) fn all_take_cores_anywhere(&self) -> bool {
        self.workload.all_take_cores_anywhere()
    }

    /// Whether a task that asks for more than cores anywhere has been submitted.
    pub(crate) fn has_task_on_nodes(&self) -> bool {
        self.first_on_nodes.is_some_and(|task| task.index() < self.submitted.load(Relaxed))
    }

    /// The power, sleep and rent of the nodes of a resource.
    pub fn energy(&self, resource: ResourceId) -> Energy {
        Energy::of(&self.platform.resources()[resource.index()])
    }

    /// The advertised fields of a resource.
    #[inline]
    pub fn resource(&self, resource: ResourceId) -> Resource {
        self.resources[resource.index()]
    }

    /// Every resource in order, whether up or not.
    pub fn resources(
        &self,
    ) -> impl DoubleEndedIterator<Item = ResourceId> + ExactSizeIterator + Clone + use<> {
        (0..self.resources.len()).map(ResourceId::new)
    }

    /// The room of all resources together, whether up or not.
    pub fn total_room(&self) -> Room {
        self.resources.iter().fold(Room::ZERO, |sum, resource| sum + resource.room())
    }

    /// The number of resources, whether up or not.
    #[inline]
    pub fn resource_count(&self) -> usize {
        self.resources.len()
    }

    /// The number of tasks in the whole run, for sizing tables. No decision may depend on it.
    #[inline]
    pub fn task_count(&self) -> usize {
        self.workload.len()
    }

    /// The number of classes that tasks and resources name.
    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    /// The number of users that tasks name.
    pub fn user_count(&self) -> usize {
        self.workload.users.len()
    }

    /// The expected seconds for which `task` holds its cores on `resource`, with nothing in its way.
    #[inline(always)]
    pub fn run_time(&self, task: TaskId, resource: ResourceId) -> f64 {
        match self.matrix_row(task) {
            Some(seconds) => seconds[resource.index()],
            None => self.task(task).estimate_mi / self.resource(resource).mips,
        }
    }

    #[inline]
    pub(crate) fn matrix_row(&self, task: TaskId) -> Option<&[f64]> {
        Some(self.workload.matrix.as_ref()?.row(self.known(task)))
    }

    /// The seconds that the input of `task`, and the data of its completed parents, take to reach `resource`
    /// over idle links. Under `max-min`, data that meets on its way there may take longer.
    #[inline]
    pub fn transfer_time(&self, task: TaskId, resource: ResourceId) -> f64 {
        self.transfer_time_over(&self.resources[resource.index()].link(), task, resource)
    }

    /// The same for a caller that has the `link` of `resource` at hand.
    #[inline(always)]
    pub(crate) fn transfer_time_over(&self, link: &Link, task: TaskId, resource: ResourceId) -> f64 {
        #[cold]
        fn with_edges(grid: &Grid, task: TaskId, to: ResourceId, input_s: f64) -> f64 {
            let times = grid.data_of(task).map(|(from, data_mb)| grid.edge_time(data_mb, from, to));
            match grid.network() {
                None => times.fold(input_s, |all_s, edge_s| all_s + edge_s),
                Some(NetworkType::MaxMin) if grid.platform.has_root() => {
                    let all_mb = grid.transfers(task, to).map(|(_, size_mb)| size_mb).sum();
                    times.fold(later(input_s, grid.own_link(to).transfer_time(all_mb)), later)
                }
                Some(_) => times.fold(input_s, later),
            }
        }
        let input_s = link.transfer_time(self.task(task).input_mb);
        if self.outputs.is_empty() { input_s } else { with_edges(self, task, resource, input_s) }
    }

    /// The seconds that an edge's data takes between two resources, with nothing in its way.
    #[inline]
    pub fn edge_time(&self, data_mb: f64, from: ResourceId, to: ResourceId) -> f64 {
        if from == to { 0.0 } else { self.route(from, to).transfer_time(data_mb) }
    }

    /// The route between two different resources as one idle link: all its latency, and its least bandwidth.
    #[inline]
    pub fn route(&self, from: ResourceId, to: ResourceId) -> Link {
        let link = |resource: ResourceId| self.resources[resource.index()].link();
        if self.has_routes() {
            self.topology().route(Some(from), to)
        } else {
            link(to).route_from(&link(from))
        }
    }

    /// Whether a [`route`](Self::route) can be anything else than the links of its two resources.
    #[inline]
    pub fn has_routes(&self) -> bool {
        self.platform.has_routes()
    }

    /// The channels, and the routes over them.
    pub fn topology(&self) -> &Arc<dyn Topology> {
        self.platform.topology()
    }

    /// Whether input comes from a root, over the channels of the [`topology`](Self::topology). Otherwise it crosses
    /// the resource's own link by the dispatcher's rule.
    pub fn has_root(&self) -> bool {
        self.platform.has_root()
    }

    /// The route whose transfer times are the mean over the pairs of different `resources` that have one.
    pub(crate) fn mean_route(&self, resources: &[ResourceId]) -> Link {
        let mean = || {
            // Past a million pairs, each sender stands with an even sample of receivers.
            let (count, [mut pairs, mut latency_s, mut slowness]) = (resources.len(), [0.0f64; 3]);
            for (at, &from) in resources.iter().enumerate() {
                for ahead in (1..count).step_by((count * count).div_ceil(1 << 20)) {
                    let route = self.route(from, resources[(at + ahead) % count]);
                    if route != Link::MISSING {
                        (pairs, latency_s) = (pairs + 1.0, latency_s + route.latency_s);
                        slowness += 1.0 / route.bandwidth_mbps;
                    }
                }
            }
            let pairs = pairs.max(1.0);
            Link { latency_s: latency_s / pairs, bandwidth_mbps: pairs / slowness, ..Link::UNLIMITED }
        };
        let mut last = self.mean_route.lock().expect("nothing panics with the lock");
        if last.0 != resources {
            *last = (resources.to_vec(), mean());
        }
        last.1
    }

    /// The link between a resource and its zone.
    pub(crate) fn own_link(&self, resource: ResourceId) -> Link {
        self.platform.resources()[resource.index()].link()
    }

    /// How fast transfers go, if that is not left to the dispatcher.
    pub fn network(&self) -> Option<NetworkType> {
        self.platform.network()
    }

    /// The submitted tasks that `task` waits for, in task order.
    #[inline]
    pub fn parents(&self, task: TaskId) -> &[Edge] {
        let task = self.known(task);
        self.workload.graph().map_or(&[], |graph| self.submitted_of(graph.parents(task)))
    }

    /// The submitted tasks that wait for `task`, in task order.
    #[inline]
    pub fn children(&self, task: TaskId) -> &[Edge] {
        let task = self.known(task);
        self.workload.graph().map_or(&[], |graph| self.submitted_of(graph.children(task)))
    }

    #[inline]
    fn submitted_of<'a>(&self, edges: &'a [Edge]) -> &'a [Edge] {
        let is_submitted = |edge: &Edge| edge.task.index() < self.submitted.load(Relaxed);
        if edges.last().is_none_or(is_submitted) {
            edges
        } else {
            &edges[..edges.partition_point(is_submitted)]
        }
    }

    /// Where a task of a workflow has completed, and so where its output lies.
    #[inline]
    pub fn output_of(&self, task: TaskId) -> Option<ResourceId> {
        let place = ResourceId::new(self.outputs.get(self.known(task).index())?.load(Relaxed) as usize);
        (place != NO_RESOURCE).then_some(place)
    }

    /// Where the data of each completed parent of `task` lies, and its size. Edges without data are left out.
    #[inline]
    pub fn data_of(&self, task: TaskId) -> impl Iterator<Item = (ResourceId, f64)> {
        let with_data = self.parents(task).iter().filter(|parent| parent.data_mb > 0.0);
        with_data.filter_map(|parent| Some((self.output_of(parent.task)?, parent.data_mb)))
    }

    /// What has to reach `to` before `task` can start there, each with its sender and its size: the input, which has no
    /// sender, and then the [data](Self::data_of) that lies elsewhere.
    #[inline]
    pub fn transfers(&self, task: TaskId, to: ResourceId) -> impl Iterator<Item = (Option<ResourceId>, f64)> {
        let input = Some((None, self.task(task).input_mb)).filter(|&(_, size_mb)| size_mb > 0.0);
        let remote = self.data_of(task).filter(move |&(from, _)| from != to);
        input.into_iter().chain(remote.map(|(from, size_mb)| (Some(from), size_mb)))
    }

    /// The workflow of a task, if it has one.
    pub fn workflow(&self, task: TaskId) -> Option<WorkflowId> {
        self.workload.workflow(self.known(task))
    }

    /// The user's id for a task.
    pub fn task_name(&self, task: TaskId) -> Cow<'_, str> {
        self.workload.name(self.known(task))
    }

    /// The same as a value that outlives the run, and is only spelt out when it is displayed.
    pub fn task_label(&self, task: TaskId) -> TaskLabel {
        TaskLabel(self.workload.clone(), self.known(task))
    }

    /// The user's id for a resource.
    pub fn resource_name(&self, resource: ResourceId) -> &str {
        self.platform.resources()[resource.index()].id.as_deref().expect("a platform names its resources")
    }

    /// The id that a task gives as its `resource`, whether or not the platform has it.
    pub fn named_resource(&self, task: TaskId) -> Option<&str> {
        self.workload.spec(self.known(task)).resource
    }

    /// The text of a class.
    pub fn class_name(&self, class: ClassId) -> &str {
        self.classes.get(class.index())
    }

    /// The text of a key.
    pub fn key_name(&self, key: KeyId) -> &str {
        self.keys.get(key.index())
    }

    /// The name of a user.
    pub fn user_name(&self, user: UserId) -> &str {
        self.workload.users.get(user.index())
    }
}

/// Displays as the user's id for a task.
pub struct TaskLabel(Arc<Workload>, TaskId);

impl fmt::Display for TaskLabel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.name(self.1))
    }
}

/// A copy knows only the tasks that had been submitted when it was made.
impl Clone for Grid {
    fn clone(&self) -> Self {
        Self {
            resources: self.resources.clone(),
            classes: self.classes.clone(),
            keys: self.keys.clone(),
            named: self.named.clone(),
            all_hold_one_core: self.all_hold_one_core,
            first_on_nodes: self.first_on_nodes,
            platform: self.platform.clone(),
            workload: self.workload.clone(),
            submitted: self.submitted.load(Relaxed).into(),
            outputs: self.outputs.iter().map(|place| place.load(Relaxed).into()).collect(),
            mean_route: self.mean_route.clone(),
        }
    }
}

/// Shows nothing that is hidden.
impl fmt::Debug for Grid {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Grid").field("resources", &self.resources).finish_non_exhaustive()
    }
}
