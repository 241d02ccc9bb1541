//! Keeps a folder's runs when its experiment gains pipelines or replications, or loses some that never ran.

use std::path::Path;

use super::disk::LockedFolder;
use super::{Error, Manifest, Records, RunKey, RunNames, RunRecord, journal, load};

/// The finished runs of a folder, all of which have a place in another experiment.
pub(super) struct Carried {
    earlier: Manifest,
    records: Records,
    /// Where each earlier pipeline stands now.
    positions: Vec<Option<usize>>,
}

impl Carried {
    /// Those of the folder at `root`, whose manifest is `earlier`, unless `wanted` would drop or alter any.
    pub fn find(root: &Path, earlier: &Manifest, wanted: &Manifest) -> Result<Option<Self>, Error> {
        let Some(positions) = earlier.positions_in(wanted) else { return Ok(None) };
        let mut records = load::read_saved(root, earlier)?;
        records.retain(|_, record| record.finished().is_some());
        let has_place = |&key: &RunKey| {
            positions[key.pipeline].is_some_and(|pipeline| wanted.has_place_for(RunKey { pipeline, ..key }))
        };
        Ok(records.keys().all(has_place).then(|| Self { earlier: earlier.clone(), records, positions }))
    }

    /// Adds to the journal, for each run, a line that counts for the `wanted` experiment.
    ///
    /// The old lines stay, so a kill before the manifest is replaced loses nothing.
    pub fn write(self, disk: &LockedFolder, wanted: &Manifest) -> Result<(), Error> {
        let journal = journal::start(disk, &self.earlier, &self.records)?.continued_for(wanted);
        let names = RunNames::of_all(&wanted.scenarios);
        for record in self.records.into_values() {
            let RunRecord::Finished(mut run) = record else { continue };
            let row = &mut run.row;
            row.pipeline = self.positions[row.pipeline].expect("every run has a place");
            row.run = names[row.scenario][row.pipeline].get(row.replication);
            journal.add(&RunRecord::Finished(run))?;
        }
        journal.sync()
    }
}
