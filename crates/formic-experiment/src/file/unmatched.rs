//! Finds tasks that no resource could ever run, and resources that no task could ever use.

use formic_core::model::{ClassId, Instance, KeyId, Resource};
use formic_core::{Grid, ResourceId, Task, TaskId};
use formic_messages::{counted, quoted, spelling};
use rustc_hash::FxHashMap;

use super::resource_tree::ResourceTree;

/// A warning for the tasks without a match, and one for the resources without one, if there are any.
pub fn warnings(instance: &Instance) -> Vec<String> {
    let (grid, mut search) = (instance.grid(), Search::new(instance.grid()));
    // Where all tasks ask for the same, the first speaks for all.
    let is_plain = instance.workload().has_plain_demands();
    let (distinct, each) = if is_plain { (1, grid.task_count()) } else { (usize::MAX, 1) };
    let mut rejected = instance.tasks().take(distinct).filter(|&id| !search.mark_matches(&grid.task(id)));
    let rejected = rejected.next().map(|first| {
        let task = grid.task(first);
        format!(
            "{} of {} tasks match no resource and will be rejected; the first, `{}`, needs {}, but {}",
            (1 + rejected.count()) * each,
            grid.task_count(),
            grid.task_name(first),
            describe(grid, task.class, task.key, asked(&task)),
            cause(instance, first),
        )
    });
    let mut unused = grid.resources().filter(|id| !search.is_used[id.index()]);
    let unused = unused.next().map(|first| {
        let resource = grid.resource(first);
        format!(
            "{} of {} resources match no task and will stay idle; the first, `{}`, has {}",
            1 + unused.count(),
            grid.resource_count(),
            grid.resource_name(first),
            describe(grid, resource.class, resource.key, offered(&resource)),
        )
    });
    rejected.into_iter().chain(unused).collect()
}

struct Search<'a> {
    grid: &'a Grid,
    groups: FxHashMap<(ClassId, Option<KeyId>), Group>,
    is_used: Vec<bool>,
    /// Most tasks ask for cores alone, and as many as some earlier task.
    answers: FxHashMap<(ClassId, Option<KeyId>, u32), bool>,
}

/// The resources of one class that have one key, or any.
enum Group {
    /// No task has asked for them yet.
    Listed(Vec<ResourceId>),
    Indexed {
        all: ResourceTree,
        unused: ResourceTree,
    },
}

impl<'a> Search<'a> {
    fn new(grid: &'a Grid) -> Self {
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        for id in grid.resources() {
            let resource = grid.resource(id);
            for key in [None].into_iter().chain(resource.key.map(Some)) {
                groups.entry((resource.class, key)).or_default().push(id);
            }
        }
        let groups = groups.into_iter().map(|(name, resources)| (name, Group::Listed(resources))).collect();
        Self { grid, groups, is_used: vec![false; grid.resource_count()], answers: FxHashMap::default() }
    }

    /// Marks the resources that match `task` as used, and says whether there are any.
    #[inline]
    fn mark_matches(&mut self, task: &Task) -> bool {
        if !task.takes_cores_anywhere() || task.disk_mb > 0.0 || task.resource.is_some() {
            return self.search(task);
        }
        let asked = (task.class, task.key, task.cores);
        self.answers.get(&asked).copied().unwrap_or_else(|| {
            let answer = self.search(task);
            self.answers.insert(asked, answer);
            answer
        })
    }

    #[inline(never)]
    fn search(&mut self, task: &Task) -> bool {
        let Self { grid, groups, is_used, .. } = self;
        if let Some(named) = task.resource {
            let matched = is_used.get_mut(named.index()).filter(|_| grid.resource(named).matches(task));
            return matched.map(|is_used| *is_used = true).is_some();
        }
        let Some(group) = groups.get_mut(&(task.class, task.key)) else { return false };
        if let Group::Listed(resources) = group {
            let all = ResourceTree::new(grid, std::mem::take(resources));
            *group = Group::Indexed { unused: all.clone(), all };
        }
        let Group::Indexed { all, unused } = group else { unreachable!("it has just been indexed") };
        while let Some(matches) = unused.take_matches(grid, task) {
            matches.iter().for_each(|id| is_used[id.index()] = true);
        }
        all.any_matches(grid, task)
    }
}

/// The fields that say how large a task or resource is, and their values over all its nodes.
const SIZES: [&str; 5] = ["cores", "disk_mb", "memory_mb", "gpus", "nodes"];
type Sizes = [f64; SIZES.len()];

fn asked(task: &Task) -> Sizes {
    [task.cores.into(), task.disk_mb, task.memory_mb, task.gpus.into(), task.nodes.unwrap_or(0).into()]
}

fn offered(resource: &Resource) -> Sizes {
    [resource.cores.into(), resource.disk_mb, resource.memory_mb, resource.gpus.into(), resource.nodes.into()]
}

fn describe(grid: &Grid, class: ClassId, key: Option<KeyId>, [sizes @ .., nodes]: Sizes) -> String {
    let key = key.map(|key| format!(", key `{}`", grid.key_name(key))).unwrap_or_default();
    let limited = SIZES.iter().zip(sizes).filter(|&(_, size)| size > 0.0 && size.is_finite());
    let sizes: String = limited.map(|(name, size)| format!(", {name} {size}")).collect();
    let nodes = if nodes > 1.0 { format!(" over {nodes} nodes") } else { String::new() };
    format!("class `{}`{key}{sizes}{nodes}", grid.class_name(class))
}

/// Why no resource matches a task, worded to follow "but".
fn cause(instance: &Instance, id: TaskId) -> String {
    let (grid, name) = (instance.grid(), instance.workload().spec(id).resource);
    let task = grid.task(id);
    let is_named = |&id: &ResourceId| task.resource.is_none_or(|named| named == id);
    let mut resources: Vec<_> = grid.resources().filter(is_named).map(|id| grid.resource(id)).collect();
    if let (Some(name), []) = (name, &resources[..]) {
        let nearest = spelling::nearest(name, grid.resources().map(|id| grid.resource_name(id)));
        let advice =
            nearest.map(|nearest| format!("; did you mean {}?", quoted(nearest))).unwrap_or_default();
        return format!("its `resource`, {}, does not exist{advice}", quoted(name));
    }
    let lack = |what: &str| match name {
        Some(name) => format!("its `resource`, {}, does not have {what}", quoted(name)),
        None => format!("no such resource has {what}"),
    };
    resources.retain(|resource| resource.class == task.class);
    if resources.is_empty() {
        return if name.is_some() { lack("that class") } else { "no resource has that class".to_owned() };
    }
    resources.retain(|resource| task.key.is_none_or(|key| resource.key == Some(key)));
    if resources.is_empty() {
        return lack("that key");
    }
    for (index, (field, size)) in SIZES.iter().zip(asked(&task)).enumerate() {
        let most = resources.iter().map(|resource| offered(resource)[index]).fold(0.0, f64::max);
        if most < size {
            return lack(&format!("`{field}` above {most}"));
        }
    }
    match task.nodes.filter(|_| resources.iter().any(|resource| resource.room().holds(task.room()))) {
        Some(1) => lack("all that on one node"),
        Some(nodes) => lack(&format!("{} that each hold an equal share", counted(nodes as usize, "node"))),
        None => lack("all that at once"),
    }
}
