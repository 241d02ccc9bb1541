//! The results of an experiment in memory, and their statistics.

mod cells;
mod groups;
mod pairs;
mod rank_tests;
mod ranks;
mod results;
mod sample;
mod stats;
mod student;
mod tables;
mod text;
mod variants;

pub(crate) use cells::CsvWriter;
pub use groups::PooledGroup;
pub use pairs::MAX_FULLY_PAIRED;
pub use ranks::{InstanceGroup, PairTest, Rank, Ranking};
pub(crate) use results::read_scenarios;
pub use results::{
    ALLOCATION_TIME, BrokenRun, InputHash, PipelineInfo, Provenance, Results, RunRow, SavedDigest,
    ScenarioInfo,
};
pub(crate) use sample::trails;
pub use sample::{Comparison, Flag, ScenarioRuns};
pub use stats::{Difference, Estimate, nearly_equal};
pub use student::SIGNIFICANCE;
pub use tables::{ComparisonRow, SummaryRow};
pub use text::{path_endings, spreadsheet_text, visible_text};
pub(crate) use variants::are_variants;
