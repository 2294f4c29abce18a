//! Decides whether a new download may replace an entity's pages.
//!
//! Both downloads are mapped with the present template, so that an edit to it counts against neither.

use std::io;

use ehri_kg_io::parallel;
use ehri_kg_rdf::{Block, Deduplicator, GraphWriter, Output, Syntax};

use crate::execute::Executor;
use crate::folder::store::{Store, Verdict};
use crate::publish::merge::Merger;
use crate::shrink::{Shrinking, Size};
use ehri_kg_io::{Error, Result};

/// Replaces the live pages with the whole download in `staged`, unless it cannot be converted or has lost too much.
pub fn review(executor: &Executor, staged: Store, shrinking: Shrinking, merger: &Merger) -> Result<()> {
    if !staged.has_pages_of(&executor.store) {
        merger.progress.end();
        merger.progress.begin(&format!("checking the new {}", executor.entity.name), None);
        let new = measure(&staged.markers.keys(), merger, |number| executor.new_contents(&staged, number));
        let new =
            new.map_err(|error| Error::Failed(format!("{error}\nthe old pages stay until the new ones convert")))?;
        if shrinking == Shrinking::HoldBack {
            let mut numbers = [executor.store.numbers()?, executor.turtle.ledger.keys()].concat();
            numbers.sort_unstable();
            numbers.dedup();
            merger.progress.end();
            merger.progress.begin(&format!("counting the old {}", executor.entity.name), None);
            let mut old = measure(&numbers, merger, |number| Ok(executor.old_contents(number)))?;
            old.items = old.items.saturating_sub(executor.unmarked_repeats(&numbers));
            if let Some(counts) = new.excessive_loss(old) {
                staged.set_verdict(Some(&Verdict::Shrunk(counts.clone())))?;
                return Err(crate::shrink::held_back(&counts));
            }
        }
    }
    staged.replace(&executor.store)
}

/// Counts each triple once, since the sum over the pages would depend on their size.
fn measure(numbers: &[u64], merger: &Merger, page: impl Fn(u64) -> Result<(u64, Block)> + Sync) -> Result<Size> {
    let failed = |error: io::Error| Error::Failed(error.to_string());
    let (mut items, mut nowhere) = (0, Discard);
    let mut writer =
        GraphWriter::new(Deduplicator::new(merger.memory, 0, merger.spill_folder.to_owned()), &mut nowhere);
    let GraphWriter { deduplicator, printer } = &mut writer;
    parallel::run(
        merger.threads,
        |submit| numbers.iter().copied().try_for_each(submit),
        || |_, number, give: &mut parallel::Submit<_, _>| give(page(number)?),
        |(count, mut block): (u64, Block)| {
            deduplicator.deduplicate(&mut block).map(|()| (count, block)).map_err(failed)
        },
        |(count, block)| {
            items += count;
            merger.progress.advance(count);
            printer.print(&block).map_err(failed)
        },
    )?;
    Ok(Size { items, triples: writer.finish(merger.threads).map_err(failed)? })
}

struct Discard;

impl Output for Discard {
    fn syntax(&self) -> Syntax {
        Syntax::Turtle
    }

    fn write(&mut self, _: &Block) -> io::Result<()> {
        Ok(())
    }
}
