//! Builds the graph of the built-in sample, for a command that needs one to show.

use ehri_kg_engine::Options;
use ehri_kg_io::Error;
use ehri_kg_pipeline::{BadRecords, Settings, Shrinking, Source};

use crate::arguments::Folder;
use crate::{bundles, messages, progress};

/// Does nothing if the folder has it already.
pub fn build(folder: &Folder) -> Result<(), Error> {
    let Options { threads: jobs, memory, .. } = Options::default();
    let settings = Settings {
        folder: folder.path(),
        entities: Vec::new(),
        source: Source::Sample(bundles::SAMPLE),
        with_extras: true,
        shrinking: Shrinking::HoldBack,
        bad_records: BadRecords::Fail,
        jobs,
        memory,
    };
    let summary = ehri_kg_pipeline::convert(&folder.project.open()?, &settings, &progress::Display::default())?;
    messages::diagnostics(&summary.warnings);
    if summary.failures.is_empty() { Ok(()) } else { Err(Error::Failed(summary.failures.join("\n"))) }
}
