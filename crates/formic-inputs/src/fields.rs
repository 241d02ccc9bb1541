//! The fields of tasks, edges and resources, which are the same in YAML and as CSV columns.
//!
//! A field's position in its table picks its random stream, so new fields go at the end.

use formic_core::model::rules::{AMOUNT, CORES, GPUS, MAX_CORES, MAX_NODES, NODES, PROBABILITY, RATE, Range};
use formic_core::model::{DEFAULT_CLASS, DEFAULT_MIPS, ResourceSpec, TaskSpec};
use formic_messages::{InputError, Node, Result, quoted};

use crate::limits::MAX_NAME_BYTES;

/// The numbers that a field may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Domain {
    pub range: Range,
    pub whole: bool,
}

impl Domain {
    pub const fn real(range: Range) -> Self {
        Self { range, whole: false }
    }

    pub const fn whole(low: f64, high: f64) -> Self {
        Self { range: Range { low, high }, whole: true }
    }

    #[inline]
    pub fn contains(self, value: f64) -> bool {
        self.range.contains(value) && (!self.whole || value == value as i64 as f64)
    }

    /// Refuses a value outside the domain, in the name of `field`.
    #[inline]
    pub fn check(self, field: &str, value: f64) -> Result<f64> {
        if self.contains(value) { Ok(value) } else { Err(self.refusal(field, value)) }
    }

    #[cold]
    fn refusal(self, field: &str, value: f64) -> InputError {
        match self.range.check("", value) {
            Err(error) => InputError::new(format!("`{field}` {}", error.problem)),
            Ok(()) => InputError::must_be(field, "a whole number", value),
        }
    }

    pub fn read(self, node: &Node) -> Result<f64> {
        self.check(node.name, node.number()?).map_err(|error| node.place(error))
    }
}

/// Reads a whole number from `low` to `high`.
pub(crate) fn read_count(node: &Node, low: usize, high: usize) -> Result<usize> {
    Ok(Domain::whole(low as f64, high as f64).read(node)? as usize)
}

/// What a field holds, with its default.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Holds {
    Number(Domain, Option<f64>),
    /// Text of at most [`MAX_NAME_BYTES`].
    Name(Option<&'static str>),
    /// Text of any length.
    Text,
    /// The ids of tasks in other rows.
    Ids,
    /// A [`truth`] value, false by default.
    Truth,
}

/// `true` or `false`, from any spelling that YAML, a script or a spreadsheet has for it.
pub(crate) fn truth(field: &str, text: &str) -> Result<&'static str> {
    const TRUE: [&str; 11] = ["true", "yes", "on", "t", "y", "1", "1.0", "wahr", "vrai", "verdadero", "vero"];
    const FALSE: [&str; 10] = ["false", "no", "off", "f", "n", "0", "0.0", "falsch", "faux", "falso"];
    let spelt = |words: &[&'static str]| {
        words.iter().any(|word| word.eq_ignore_ascii_case(text.trim())).then_some(words[0])
    };
    (spelt(&TRUE).or_else(|| spelt(&FALSE)))
        .ok_or_else(|| InputError::must_be(field, "`true` or `false`", quoted(text)))
}

/// Refuses a name that is too long.
#[inline]
pub(crate) fn check_name<'a>(field: &str, name: &'a str) -> Result<&'a str> {
    if name.len() <= MAX_NAME_BYTES {
        return Ok(name);
    }
    Err(InputError::new(format!(
        "`{field}` may have at most {MAX_NAME_BYTES} bytes, but is {}",
        quoted(name)
    )))
}

/// A row of the table of fields.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FieldInfo<F> {
    pub field: F,
    pub name: &'static str,
    pub holds: Holds,
    pub doc: &'static str,
}

/// The fields of tasks, of edges, or of resources.
pub(crate) trait Field: Copy + PartialEq + 'static {
    /// What the fields belong to.
    type Record<'a>: Clone;
    /// The word for one record.
    const NOUN: &'static str;
    const ID: Self;
    /// What a lone column of numbers is without a header, if that is plain.
    const LONE: Option<Self>;
    /// The fields that can be generated.
    const ALL: &'static [FieldInfo<Self>];
    /// Those, and the ones that only a table can give.
    const COLUMNS: &'static [FieldInfo<Self>] = Self::ALL;
    /// Whether a table needs a row.
    const NEEDS_ROWS: bool = true;

    /// A record before any field is set.
    fn blank<'a>() -> Self::Record<'a>;
    fn has_id(record: &Self::Record<'_>) -> bool;
    fn set_number(self, record: &mut Self::Record<'_>, value: f64);
    fn set_text<'a>(self, record: &mut Self::Record<'a>, text: &'a str);

    /// Whether it is one of the few fields that most long tables keep to. The reader is compiled once more for those.
    #[inline(always)]
    fn is_common(self) -> bool {
        false
    }

    /// The field's domain, if the fields before it narrow that.
    #[inline]
    fn narrowed(self, _record: &Self::Record<'_>) -> Option<Domain> {
        None
    }
}

macro_rules! table {
    ($table:ident: $enum_name:ident { $($(#[doc = $doc:literal])+ $field:ident $name:literal $holds:expr,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum $enum_name { $($field),* }

        const $table: &[FieldInfo<$enum_name>] =
            &[$(FieldInfo { field: $enum_name::$field, name: $name, holds: $holds, doc: concat!($($doc),+) }),*];
    };
}

const fn number(range: Range, default: f64) -> Holds {
    Holds::Number(Domain::real(range), Some(default))
}

const fn optional(range: Range) -> Holds {
    Holds::Number(Domain::real(range), None)
}

pub(crate) const CORE_COUNT: Domain = Domain::whole(CORES.low, CORES.high);
pub(crate) const GPU_COUNT: Domain = Domain::whole(GPUS.low, GPUS.high);
pub(crate) const NODE_COUNT: Domain = Domain::whole(NODES.low, NODES.high);
pub(crate) const MEMORY: Domain = Domain::real(AMOUNT);
pub(crate) const PRIORITY: Domain = Domain::whole(-AMOUNT.high, AMOUNT.high);

table!(TASK_COLUMNS: TaskField {
    /// The ids of the task's parents, separated by spaces.
    After "after" Holds::Ids,
    /// The stem of the tasks' ids: `job` gives `job-0`, `job-1` and so on. By default an id is a position.
    Id "id" Holds::Name(None),
    /// When the task arrives, on top of any time from `interarrival_s`.
    Submit "submit_s" number(AMOUNT, 0.0),
    /// The work for each core, in million instructions. Required, unless there is a `command`.
    Work "work_mi" optional(AMOUNT),
    /// What strategies see of the work; by default the work itself.
    Estimate "estimate_mi" optional(AMOUNT),
    /// The cores that the task holds, all on one resource.
    Cores "cores" Holds::Number(CORE_COUNT, Some(1.0)),
    /// The input to transfer before the task starts.
    Input "input_mb" number(AMOUNT, 0.0),
    /// The disk that the task holds while it runs.
    Disk "disk_mb" number(AMOUNT, 0.0),
    /// Higher goes first.
    Priority "priority" Holds::Number(PRIORITY, Some(0.0)),
    /// The time allowed, counted from the arrival.
    Deadline "deadline_s" optional(AMOUNT),
    /// The task's owner.
    User "user" Holds::Name(None),
    /// The class of resource that the task needs.
    Class "class" Holds::Name(Some(DEFAULT_CLASS)),
    /// The key that the resource must have; by default any.
    Key "key" Holds::Name(None),
    /// The shell command that `formic exec` runs.
    Command "command" Holds::Text,
    /// How long one attempt at the command may take.
    Timeout "timeout_s" optional(RATE),
    /// The memory that the task holds, over all its nodes.
    Memory "memory_mb" number(AMOUNT, 0.0),
    /// The GPUs that the task holds, over all its nodes.
    Gpus "gpus" Holds::Number(GPU_COUNT, Some(0.0)),
    /// The number of nodes that the task must have, each giving an equal share.
    Nodes "nodes" Holds::Number(NODE_COUNT, None),
    /// `true` if the task's nodes must be idle, and it holds them whole.
    Exclusive "exclusive" Holds::Truth,
    /// The id of the only resource that matches; by default any.
    Resource "resource" Holds::Name(None),
});

/// A task, with the parents that its row names.
#[derive(Clone)]
pub(crate) struct TaskRow<'a> {
    pub task: TaskSpec<'a>,
    pub after: Option<&'a str>,
}

impl Field for TaskField {
    type Record<'a> = TaskRow<'a>;
    const NOUN: &'static str = "task";
    const ID: Self = Self::Id;
    const LONE: Option<Self> = Some(Self::Work);
    const ALL: &'static [FieldInfo<Self>] = TASK_COLUMNS.split_at(1).1;
    const COLUMNS: &'static [FieldInfo<Self>] = TASK_COLUMNS;

    /// The work is NaN, which no input can be, until it is given.
    #[inline]
    fn blank<'a>() -> TaskRow<'a> {
        TaskRow { task: TaskSpec { work_mi: f64::NAN, ..TaskSpec::default() }, after: None }
    }

    #[inline]
    fn has_id(row: &TaskRow) -> bool {
        row.task.id.is_some()
    }

    #[inline(always)]
    fn is_common(self) -> bool {
        matches!(self, Self::Id | Self::Submit | Self::Work | Self::Estimate | Self::Input)
    }

    #[inline(always)]
    fn set_number(self, TaskRow { task, .. }: &mut TaskRow, value: f64) {
        match self {
            Self::Submit => task.submit_s = value,
            Self::Work => task.work_mi = value,
            Self::Estimate => task.estimate_mi = Some(value),
            Self::Cores => task.cores = value as u32,
            Self::Input => task.input_mb = value,
            Self::Disk => task.disk_mb = value,
            Self::Priority => task.priority = value as i64,
            Self::Deadline => task.deadline_s = Some(value),
            Self::Timeout => task.timeout_s = Some(value),
            Self::Memory => task.memory_mb = value,
            Self::Gpus => task.gpus = value as u32,
            Self::Nodes => task.nodes = Some(value as u32),
            Self::After
            | Self::Id
            | Self::User
            | Self::Class
            | Self::Key
            | Self::Command
            | Self::Exclusive
            | Self::Resource => unreachable!("holds text"),
        }
    }

    #[inline(always)]
    fn set_text<'a>(self, TaskRow { task, after }: &mut Self::Record<'a>, text: &'a str) {
        match self {
            Self::After => *after = Some(text),
            Self::Id => task.id = Some(text),
            Self::User => task.user = Some(text),
            Self::Class => task.class = Some(text),
            Self::Key => task.key = Some(text),
            Self::Command => task.command = Some(text),
            Self::Exclusive => task.exclusive = text == "true",
            Self::Resource => task.resource = Some(text),
            _ => unreachable!("holds a number"),
        }
    }
}

/// The work of a command that states none: its estimate, or else one second at the default speed.
pub(crate) fn assumed_work_mi(task: &TaskSpec) -> f64 {
    task.estimate_mi.unwrap_or(DEFAULT_MIPS)
}

table!(EDGE_FIELDS: EdgeField {
    /// The id of the parent.
    From "from" Holds::Ids,
    /// The id of the child.
    To "to" Holds::Ids,
    /// What the parent sends to the child.
    Data "data_mb" number(AMOUNT, 0.0),
});

#[derive(Clone, Default)]
pub(crate) struct EdgeRow<'a> {
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
    pub data_mb: f64,
}

impl Field for EdgeField {
    type Record<'a> = EdgeRow<'a>;
    const NOUN: &'static str = "dependency";
    const ID: Self = Self::From;
    const LONE: Option<Self> = None;
    const ALL: &'static [FieldInfo<Self>] = EDGE_FIELDS;
    const NEEDS_ROWS: bool = false;

    fn blank<'a>() -> Self::Record<'a> {
        EdgeRow::default()
    }

    /// An empty `from` is an error of its own.
    fn has_id(_: &EdgeRow) -> bool {
        true
    }

    fn set_number(self, edge: &mut EdgeRow, value: f64) {
        edge.data_mb = value;
    }

    fn set_text<'a>(self, edge: &mut Self::Record<'a>, text: &'a str) {
        *(if self == Self::From { &mut edge.from } else { &mut edge.to }) = Some(text);
    }
}

table!(RESOURCE_FIELDS: ResourceField {
    /// A unique name; with `count`, `lab` gives `lab-0`, `lab-1` and so on. By default an id is a position.
    Id "id" Holds::Name(None),
    /// The cores of each node.
    Cores "cores" Holds::Number(CORE_COUNT, Some(1.0)),
    /// The advertised speed of each core, in million instructions a second.
    Mips "mips" number(RATE, DEFAULT_MIPS),
    /// The speed of the resource's link; by default unlimited.
    Bandwidth "bandwidth_mbps" optional(RATE),
    /// The time added to each transfer.
    Latency "latency_s" number(AMOUNT, 0.0),
    /// The size of the disk; by default unlimited.
    Disk "disk_mb" optional(AMOUNT),
    /// The price of a core-hour.
    Price "price" number(AMOUNT, 0.0),
    /// What discovery matches on.
    Class "class" Holds::Name(Some(DEFAULT_CLASS)),
    /// What discovery matches on, for tasks that name a key.
    Key "key" Holds::Name(None),
    /// Hidden from strategies: the true speed, as a multiple of `mips`.
    ActualSpeed "actual_speed" number(RATE, 1.0),
    /// Hidden from strategies: the chance that an attempt runs to its end and then fails.
    FailureProbability "task_failure_probability" number(PROBABILITY, 0.0),
    /// Hidden from strategies: the mean time that the resource stays up. Needs `mttr_s`.
    Mtbf "mtbf_s" optional(RATE),
    /// Hidden from strategies: the mean time that the resource stays down. Needs `mtbf_s`.
    Mttr "mttr_s" optional(RATE),
    /// Hidden from strategies: when the resource joins the grid.
    Join "join_s" number(AMOUNT, 0.0),
    /// Hidden from strategies: when the resource leaves for good; by default never.
    Leave "leave_s" optional(AMOUNT),
    /// The memory of each node; by default unlimited.
    Memory "memory_mb" optional(AMOUNT),
    // The next two have no default to fill in, since a log keeps what a resource states, even as `gpus: 0`.
    /// The GPUs of each node; by default none.
    Gpus "gpus" Holds::Number(GPU_COUNT, None),
    /// The number of nodes, which are alike; by default one.
    Nodes "nodes" Holds::Number(NODE_COUNT, None),
    /// The power that a node draws when it is awake and idle. Needs `busy_w`.
    IdlePower "idle_w" optional(AMOUNT),
    /// The power that a node draws when all its cores are held, or while it wakes. Needs `idle_w`.
    BusyPower "busy_w" optional(AMOUNT),
    /// The power that a node draws while it sleeps.
    SleepPower "sleep_w" number(AMOUNT, 0.0),
    /// How long a node is idle before it sleeps; by default it never does. Such nodes begin asleep.
    SleepAfter "sleep_after_s" optional(AMOUNT),
    /// How long a node takes to wake.
    Wake "wake_s" number(AMOUNT, 0.0),
    /// The price of an hour in which a node is awake or waking.
    NodePrice "node_price" number(AMOUNT, 0.0),
    /// Each spell in which a node is awake is paid for in whole multiples of this, unless it is 0.
    Billing "billing_s" number(AMOUNT, 0.0),
    /// The one of `network.zones` to which the resource's link leads; by default the root.
    Zone "zone" Holds::Name(None),
});

impl Field for ResourceField {
    type Record<'a> = ResourceSpec;
    const NOUN: &'static str = "resource";
    const ID: Self = Self::Id;
    const LONE: Option<Self> = None;
    const ALL: &'static [FieldInfo<Self>] = RESOURCE_FIELDS;

    fn blank<'a>() -> Self::Record<'a> {
        ResourceSpec::default()
    }

    fn has_id(resource: &ResourceSpec) -> bool {
        resource.id.is_some()
    }

    fn set_number(self, resource: &mut ResourceSpec, value: f64) {
        match self {
            Self::Cores => resource.cores = value as u32,
            Self::Mips => resource.mips = value,
            Self::Bandwidth => resource.bandwidth_mbps = Some(value),
            Self::Latency => resource.latency_s = value,
            Self::Disk => resource.disk_mb = Some(value),
            Self::Price => resource.price = value,
            Self::ActualSpeed => resource.actual_speed = value,
            Self::FailureProbability => resource.task_failure_probability = value,
            Self::Mtbf => resource.mtbf_s = Some(value),
            Self::Mttr => resource.mttr_s = Some(value),
            Self::Join => resource.join_s = value,
            Self::Leave => resource.leave_s = Some(value),
            Self::Memory => resource.memory_mb = Some(value),
            Self::Gpus => resource.gpus = value as u32,
            Self::Nodes => resource.nodes = value as u32,
            Self::IdlePower => resource.idle_w = Some(value),
            Self::BusyPower => resource.busy_w = Some(value),
            Self::SleepPower => resource.sleep_w = value,
            Self::SleepAfter => resource.sleep_after_s = Some(value),
            Self::Wake => resource.wake_s = value,
            Self::NodePrice => resource.node_price = value,
            Self::Billing => resource.billing_s = value,
            Self::Id | Self::Class | Self::Key | Self::Zone => unreachable!("holds text"),
        }
    }

    fn set_text<'a>(self, resource: &mut Self::Record<'a>, text: &'a str) {
        match self {
            Self::Id => resource.id = Some(text.to_owned()),
            Self::Class => text.clone_into(&mut resource.class),
            Self::Key => resource.key = Some(text.to_owned()),
            Self::Zone => resource.zone = Some(text.to_owned()),
            _ => unreachable!("holds a number"),
        }
    }

    fn narrowed(self, resource: &ResourceSpec) -> Option<Domain> {
        Some(match self {
            Self::Leave => Domain::real(Range { low: resource.join_s.next_up(), ..AMOUNT }),
            Self::BusyPower => Domain::real(Range { low: resource.idle_w?, ..AMOUNT }),
            Self::Nodes => {
                Domain::whole(1.0, (MAX_CORES / resource.cores.max(resource.gpus)).min(MAX_NODES).into())
            }
            _ => return None,
        })
    }
}
