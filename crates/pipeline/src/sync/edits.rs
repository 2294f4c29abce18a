//! Works out an entity's pages with new versions of some items, and whether they may replace the stored ones.

use std::collections::{BTreeMap, BTreeSet};

use ehri_kg_io::{Error, Result};
use ehri_kg_json::Document;

use super::followed::Followed;
use super::records::{Mention, Records};
use crate::execute::{Executor, page_scope};
use crate::shrink::Size;

/// Each item as compact JSON by its id, or `None` for one that is gone.
pub type Fetched = BTreeMap<String, Option<String>>;

#[derive(Default)]
pub struct Edits {
    /// The new text of each page that changes.
    pub pages: BTreeMap<u64, String>,
    /// The ids of the records that come, go or change, each with a page that changes for it.
    pub changed: BTreeMap<String, u64>,
    /// The ids of the items that are gone and were not stored.
    pub unknown: BTreeSet<String>,
    /// The ids that the changed links join, or joined.
    pub ends: BTreeSet<String>,
    /// Whether records come or go, so that others have other positions than in a new download.
    moves_records: bool,
}

impl Edits {
    /// A record keeps its place, and a new one goes to the end of the last page.
    pub fn new(followed: &Followed, executor: &Executor, records: &Records, fetched: &Fetched) -> Result<Self> {
        let (mut edits, mut unplaced, store) = (Self::default(), fetched.clone(), &executor.store);
        let last = store.markers.keys().pop().unwrap_or(1);
        let mut numbers = BTreeSet::from_iter(records.pages(&followed.entity.name, Mention::Own, fetched.keys()));
        numbers.insert(last);
        for number in numbers {
            followed.with_page(store, number, |page| {
                let (mut items, mut is_changed) = (Vec::new(), false);
                for record in page.json_items() {
                    let (id, old) = (followed.id_of(record).unwrap_or_default(), record.to_string());
                    // If a download gave an item twice, only its first copy stays.
                    let new = if fetched.contains_key(id) { unplaced.remove(id).flatten() } else { Some(old.clone()) };
                    if new.as_ref() != Some(&old) {
                        edits.ends.extend(followed.ends_of(record));
                        edits.changed.insert(id.into(), number);
                        edits.moves_records |= new.is_none();
                        is_changed = true;
                    }
                    items.extend(new);
                }
                for (id, new) in unplaced.iter().filter(|_| number == last) {
                    match new {
                        Some(new) => {
                            items.push(new.clone());
                            edits.changed.insert(id.clone(), number);
                            (edits.moves_records, is_changed) = (true, true);
                        }
                        None => drop(edits.unknown.insert(id.clone())),
                    }
                }
                edits.pages.extend(is_changed.then(|| page.with_items(&items)).flatten().map(|text| (number, text)));
                Ok(())
            })?;
        }
        for json in edits.changed.keys().filter_map(|id| fetched[id].as_ref()) {
            let record = Document::parse(json).map_err(Error::failed)?;
            edits.ends.extend(record.roots().flat_map(|record| followed.ends_of(record)));
        }
        Ok(edits)
    }

    /// Whether only a new download can give the graph that a fresh `convert` would.
    pub fn needs_order(&self, executor: &Executor) -> bool {
        self.moves_records && page_scope::depends_on_order(executor)
    }

    /// Maps the new pages, and leaves out those that fail. Gives their errors, and the entity's size before and after.
    pub fn try_out(&mut self, executor: &Executor) -> (Vec<Error>, [Size; 2]) {
        let (mut errors, mut sizes) = (Vec::new(), [Size::default(); 2]);
        for (number, done) in executor.turtle.ledger.all() {
            let old = Size { items: done.items, triples: done.fingerprints.triples() as u64 };
            let new = self.pages.get(&number).map_or(Ok(old), |text| executor.size_of(number, text.as_bytes()));
            let new = new.unwrap_or_else(|error| {
                let ids = self.changed.iter().filter(|&(_, &page)| page == number).map(|(id, _)| id.as_str());
                errors.push(Error::Failed(format!("with the new {}: {error}", ids.collect::<Vec<_>>().join(", "))));
                self.pages.remove(&number);
                old
            });
            for (sum, size) in sizes.iter_mut().zip([old, new]) {
                *sum = Size { items: sum.items + size.items, triples: sum.triples + size.triples };
            }
        }
        (errors, sizes)
    }
}
