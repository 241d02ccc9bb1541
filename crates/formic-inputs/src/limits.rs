//! The sizes past which input is refused. Counts of tasks and resources are in [`formic_core::model::rules`].

/// The most bytes in a file that is read line by line.
pub const MAX_FILE_BYTES: u64 = 4_000_000_000;
/// The most bytes in a JSON file, whose jobs and profiles are all held at once.
pub const MAX_JSON_BYTES: u64 = 256_000_000;
/// The most bytes in an XML file, which is held whole.
pub const MAX_XML_BYTES: u64 = 32_000_000;
/// The most elements, texts and comments in an XML file.
pub const MAX_XML_NODES: u32 = 20_000_000;
/// The most bytes in a workflow file of any format, which is held whole.
pub const MAX_WORKFLOW_BYTES: u64 = 1_000_000_000;
/// The most tasks in a workflow file.
pub const MAX_WORKFLOW_TASKS: usize = 10_000_000;
/// The most edges that a workflow file may state, with all their repeats.
pub const MAX_WORKFLOW_EDGES: usize = 50_000_000;
/// The most bytes that a gzipped file may expand to.
pub const MAX_EXPANDED_BYTES: u64 = 1_000_000_000;
/// How many times its own size a gzipped file may expand to, beyond [`FREE_EXPANSION_BYTES`].
pub const MAX_EXPANSION: u64 = 100;
/// What any gzipped file may expand to, however small it is.
pub const FREE_EXPANSION_BYTES: u64 = 32_000_000;
/// The most bytes in one line, or in one row of a table.
pub const MAX_LINE_BYTES: usize = 16_000_000;
/// The most columns in a table.
pub const MAX_COLUMNS: usize = 20_000;
/// The most bytes in an id, class, key or user.
pub const MAX_NAME_BYTES: usize = 256;
/// The most classes, keys or users that one field may generate.
pub const MAX_LABELS: usize = 1_000_000;
/// The most of those over all entries of `resources`.
pub const MAX_PLATFORM_LABELS: usize = 4_000_000;
/// The most bytes of `outages` and `launcher` over all generated resources.
pub const MAX_COPIED_BYTES: usize = 256_000_000;
/// The most nodes of all resources together. A run keeps about 50 bytes for each.
pub const MAX_PLATFORM_NODES: u64 = 10_000_000;
/// The most run times in a matrix.
pub const MAX_MATRIX_CELLS: usize = 64_000_000;
/// The deepest nesting of SimGrid's zones, of Batsim's sequences, and of DOT's subgraphs.
pub const MAX_DEPTH: usize = 64;
/// The most hosts, routers and zones of a SimGrid platform whose routes are read.
pub const MAX_NETWORK_MEMBERS: usize = 1_000_000;
