//! What pages give, for comparing two downloads.

use std::collections::HashSet;

use ehri_kg_rdf::{Block, Syntax};

use super::{Checks, Conversion, Executor, Found, Mapped};
use crate::folder::store::Store;
use crate::page::Page;
use crate::shrink::Size;
use ehri_kg_io::Result;

impl Executor<'_> {
    /// The items and triples that a page of `staged` would give. Writes nothing.
    pub fn new_contents(&self, staged: &Store, number: u64) -> Result<(u64, Block)> {
        let content = |store: &Store| store.markers.get(&number).map(|marker| (marker.sha256, marker.repeats));
        if content(staged) == content(&self.store)
            && let Ok(Some(done)) = self.current(number)
        {
            return self.stored(number, &done);
        }
        self.map(staged, number, &staged.read(number)?, Checks::All).map(Mapped::into_contents)
    }

    /// What a live page would give if it had these bytes, and no repeats. Writes nothing.
    pub fn size_of(&self, number: u64, bytes: &[u8]) -> Result<Size> {
        let (items, triples) = self.map_without(&[], &self.store, number, bytes, Checks::All)?.into_contents();
        Ok(Size { items, triples: triples.entries().len() as u64 })
    }

    /// The items and triples of a live page, as far as they can still be known. Writes nothing.
    pub fn old_contents(&self, number: u64) -> (u64, Block) {
        let present = self.inspect(number, self.store.markers.get(&number).as_ref()).and_then(|found| match found {
            Found::Current(done) => self.stored(number, &done),
            Found::Stale(_, bytes) => self.map(&self.store, number, &bytes, Checks::None).map(Mapped::into_contents),
        });
        // A page that is damaged or gone counts as what it last gave.
        present.unwrap_or_else(|_| {
            let Some(mut done) = self.turtle.ledger.get(&number) else {
                return (0, Block::new(Syntax::Turtle));
            };
            let stored =
                self.turtle.part(number).verify(&mut done.fingerprints).then(|| self.stored(number, &done).ok());
            stored.flatten().unwrap_or((done.items, Block::new(Syntax::Turtle)))
        })
    }

    /// How many items only repeat an earlier one, on the live pages that have no marker. A marker lists the repeats of
    /// its page, but pages from other programs have none and may overlap all the same.
    pub fn unmarked_repeats(&self, numbers: &[u64]) -> u64 {
        let (mut seen, mut repeats) = (HashSet::new(), 0);
        let unmarked = numbers.iter().filter(|number| self.store.markers.get(number).is_none());
        for bytes in unmarked.flat_map(|&number| self.store.read(number)) {
            if let Ok(page) = Page::read(&bytes, &self.entity.api) {
                repeats += page.identities().iter().filter(|item| !seen.insert(item.content)).count() as u64;
            }
        }
        repeats
    }

    fn stored(&self, number: u64, done: &Conversion) -> Result<(u64, Block)> {
        self.turtle.part(number).read(&done.fingerprints).map(|(_, triples)| (done.items, triples))
    }
}

impl Mapped {
    fn into_contents(self) -> (u64, Block) {
        (self.counts.items, self.draft.into_block().unwrap_or_else(|| Block::new(Syntax::Turtle)))
    }
}
