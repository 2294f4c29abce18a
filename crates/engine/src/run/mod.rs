//! Runs a program: stores the rows that are looked up, indexes them, and then makes one pass over each scan.

mod blank_nodes;
mod lookups;
mod pass;
mod progress;
mod state;
mod turns;

use std::ops::Range;
use std::sync::OnceLock;

use ehri_kg_io::RunError;
use ehri_kg_plan::{IndexVec, IteratorId};
use ehri_kg_rdf::{Deduplicator, GraphWriter, Output};

use crate::options::Options;
use crate::program::Program;
use crate::provenance::Inquiry;
use crate::report::Report;
use crate::store::{Budget, StoredRows};
use state::Run;

/// Computed values live in an arena, which is emptied after this many rows.
const ROWS_AN_ARENA: usize = 64;

pub fn run(
    program: &Program,
    options: &Options,
    inquiry: Option<&Inquiry>,
    output: &mut dyn Output,
) -> Result<Report, RunError> {
    let mut run = Run::new(program, options)?;
    if options.skip_bad_records {
        run.drop_unreadable_files()?;
    }
    let folder = options.spill_folder.clone().unwrap_or_else(std::env::temp_dir);
    let mut budget = Budget { left: options.memory / 2, folder: &folder };
    let stored = store_rows(&run, &mut budget)?;
    let rows: IndexVec<IteratorId, _> = stored.iter().map(StoredRows::view).collect();
    if program.schedule.labels_need_input {
        let hash = blank_nodes::input_hash(program.text_hash, run.inputs.iter().flatten(), &rows.raw)?;
        run.blank_node_scope += &format!("\0{hash:x}");
    }
    let replacements = program.plan.substitutions.iter().map(|_| OnceLock::new()).collect();
    let lookups = lookups::build(&run, &rows, &replacements, &mut budget)?;

    let deduplicator = match options.keep_duplicates {
        true => Deduplicator::keeping_all(),
        false => Deduplicator::new(options.memory / 2 + budget.left, 0, folder.clone()),
    };
    let syntax = output.syntax();
    let mut writer = GraphWriter::new(deduplicator, output);
    pass::run_all(&run, &run.environment(&rows, &lookups), inquiry, syntax, &mut writer)?;
    let triples = writer.finish(options.threads.get())?;
    run.fail_if_all_skipped(triples)?;
    Ok(run.finish(triples))
}

/// Rows for every iterator. Those of the scans that stream stay empty.
fn store_rows(run: &Run, budget: &mut Budget) -> Result<IndexVec<IteratorId, StoredRows>, RunError> {
    let mut stored: IndexVec<IteratorId, _> =
        run.plan.iterators.iter().map(|iterator| StoredRows::new(iterator.fields.len())).collect();
    for (id, scan) in run.plan.scans.iter_enumerated().filter(|(id, _)| run.is_stored[*id]) {
        run.scan(id).for_each_batch(&run.inputs[id], |file, mut batch| {
            run.advance(id, &file, &mut batch, |_, _| {});
            Ok(scan
                .iterators
                .iter()
                .zip(&batch)
                .try_for_each(|(&iterator, rows)| stored[iterator].append(rows, budget))?)
        })?;
    }
    stored.iter_mut().try_for_each(StoredRows::finish)?;
    Ok(stored)
}

/// `rows` in runs of at most `size`.
fn groups(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(size).map(move |start| start..rows.end.min(start + size))
}
