//! Walks a store's pages from the first to the last, and downloads each one that is missing or does not follow on.

use ehri_kg_io::Result;

use super::Converter;
use super::pager::{NewPage, Pager, Step};
use crate::config::PageFormat;
use crate::folder::fingerprint::sha256;
use crate::folder::store::{Marker, Origin, Store};
use crate::progress::Progress;

pub struct Fill<'a> {
    pub pager: Pager<'a>,
    pub origin: &'a Origin,
    pub format: PageFormat,
    pub progress: &'a dyn Progress,
}

impl Fill<'_> {
    /// Only live pages have a `converter`. If the server has forgotten a cursor, this empties the store and gives the
    /// reason: the list must then be read from its start, and the pages of two readings are never mixed.
    pub fn run(mut self, store: &Store, converter: Option<&dyn Converter>) -> Result<Option<String>> {
        let (mut previous, mut last): (Option<Marker>, _) = (None, 0);
        while previous.as_ref().is_none_or(|marker| marker.next.is_some()) {
            let (number, key) = (last + 1, Marker::key_after(previous.as_ref(), self.origin));
            let stored = store.markers.get(&number).filter(|marker| marker.key == key);
            let is_whole = |marker: &Marker| {
                converter.is_some_and(|converter| converter.has_digest(number, &marker.sha256))
                    || store.holds(number, marker)
            };
            if stored.as_ref().is_some_and(is_whole) {
                (previous, last) = (stored, number);
                continue;
            }
            if converter.is_none() {
                // What was decided about the staged pages no longer holds.
                store.set_verdict(None)?;
            } else if stored.is_some() {
                self.progress
                    .note(&format!("{} is damaged or missing; downloading it again", store.path(number).display()));
            }
            self.pager.catch_up(store, number)?;
            // At its old size a damaged page comes back the same, and the pages after it still follow on.
            let size = stored.as_ref().map(|marker| marker.size);
            let page = match self.pager.next_page(number, previous.and_then(|marker| marker.next), size)? {
                Step::Page(page) => page,
                Step::End => {
                    store.amend(last, |marker| marker.next = None)?;
                    break;
                }
                Step::Expired(cause) => return store.truncate(0).map(|()| Some(cause)),
            };
            let items = page.items;
            (previous, last) = (Some(self.put(store, number, key, page, stored)?), number);
            converter.inspect(|converter| converter.page_arrived(number));
            self.progress.advance(items);
        }
        store.truncate(last)?;
        store.markers.tidy().map(|()| None)
    }

    /// `damaged` is the marker of the page that this one replaces.
    fn put(&self, store: &Store, number: u64, key: String, page: NewPage, damaged: Option<Marker>) -> Result<Marker> {
        let NewPage { bytes, size, repeats, replaced, next, .. } = page;
        // These go first. After a kill between the two steps, the newer versions are simply downloaded again.
        for &(earlier, position) in &replaced {
            store.amend(earlier, |marker| {
                let at = marker.repeats.partition_point(|&known| known < position);
                marker.repeats.insert(at, position);
            })?;
        }
        if !replaced.is_empty() {
            let (count, path) = (replaced.len(), store.path(number));
            self.progress.note(&format!("{} has a newer version of {count} item(s), which counts", path.display()));
        }
        let sha256 = sha256(&bytes);
        // The same page keeps its old list, which also has the items that later pages replace.
        let repeats = damaged.filter(|old| old.sha256 == sha256).map_or(repeats, |old| old.repeats);
        let (origin, fetched) = (self.origin.clone(), crate::folder::now());
        let marker =
            Marker { key, origin, sha256, downloaded: None, size, repeats, next, fetched, format: self.format };
        store.put(number, &marker, &bytes).map(|()| marker)
    }
}
