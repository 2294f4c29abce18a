//! An entity's downloaded pages, each with the marker that says where it came from.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::{Entity, PageFormat};
use crate::folder::fingerprint::{key, sha256};
use crate::folder::{self, Folder};
use ehri_kg_io::Ledger;
use ehri_kg_io::atomic;
use ehri_kg_io::{AtPath, Error, Result};

pub const MARKERS: &str = "downloads.ledger";
pub const REFRESH: &str = "refresh";
const VERDICT: &str = "verdict.json";

/// Records where a page came from, and where the download goes on.
///
/// Stored in the ledger, so a change to it is a change of format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marker {
    /// See [`Marker::key_after`].
    pub key: String,
    pub origin: Origin,
    /// Of the page's bytes.
    pub sha256: String,
    /// The same of the page as it came, once `sync` has changed its items.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub downloaded: Option<String>,
    /// How many items were asked for.
    pub size: usize,
    /// The positions of items to leave out, ascending: an earlier page has them, or a later one has a newer version.
    pub repeats: Vec<usize>,
    /// `None` on the last page.
    pub next: Option<Next>,
    /// Seconds since 1970.
    pub fetched: u64,
    #[serde(default, skip_serializing_if = "PageFormat::is_json")]
    pub format: PageFormat,
}

/// The SHA-256 of the API's address, and that of the query.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub portal: String,
    pub query: String,
}

pub fn query_key(entity: &Entity) -> String {
    key(entity.api.query_parts())
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Next {
    pub cursor: String,
    /// Whether the page at `cursor` must start with an item that is already stored.
    pub overlaps: bool,
}

impl Marker {
    /// The SHA-256 of the page as it came.
    pub fn as_downloaded(&self) -> &str {
        self.downloaded.as_ref().unwrap_or(&self.sha256)
    }

    /// Covers the portal, the query, the cursor and, through the marker before, every earlier page.
    pub fn key_after(previous: Option<&Self>, origin: &Origin) -> String {
        let cursor = previous.and_then(|previous| previous.next.as_ref()).map_or("", |next| &next.cursor);
        let (earlier_key, earlier_page) =
            previous.map_or(("", ""), |previous| (&previous.key, previous.as_downloaded()));
        key([&origin.portal, &origin.query, cursor, earlier_key, earlier_page])
    }
}

/// What was decided about a whole staged download.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// It has begun to replace the live pages, so there is no way back.
    Accepted,
    /// It is held back, with these counts.
    Shrunk(String),
}

pub struct Store {
    entity: String,
    format: PageFormat,
    pages: PathBuf,
    pub markers: Ledger<u64, Marker>,
}

impl Store {
    pub fn live(folder: &Folder, entity: &Entity) -> Result<Self> {
        Self::open_live(folder, &entity.name, entity.api.format())
    }

    /// Where a download goes while the last complete one must stay. Its folder exists until it replaces that one.
    pub fn staged(folder: &Folder, entity: &Entity) -> Result<Self> {
        Self::open_staged(folder, &entity.name, entity.api.format())
    }

    fn open_live(folder: &Folder, entity: &str, format: PageFormat) -> Result<Self> {
        let markers = Ledger::load(folder.entity_state(entity).join(MARKERS))?;
        Ok(Self { entity: entity.into(), format, pages: folder.inputs.join(entity), markers })
    }

    fn open_staged(folder: &Folder, entity: &str, format: PageFormat) -> Result<Self> {
        let pages = folder.entity_state(entity).join(REFRESH);
        Ok(Self { entity: entity.into(), format, markers: Ledger::load(pages.join(MARKERS))?, pages })
    }

    /// The paths of the live pages that have a marker, and the number of staged ones. The entity may have left the
    /// configuration.
    pub fn downloads(folder: &Folder, entity: &str) -> Result<(Vec<PathBuf>, usize)> {
        let live = Self::open_live(folder, entity, PageFormat::default())?;
        let paths = live.markers.all().into_iter().map(|(number, marker)| live.path_in(marker.format, number));
        Ok((paths.collect(), Self::open_staged(folder, entity, PageFormat::default())?.markers.keys().len()))
    }

    pub fn has_other_query(&self, entity: &Entity) -> bool {
        self.markers.get(&1).is_some_and(|marker| marker.origin.query != query_key(entity))
    }

    /// Whether this staged download is complete and undamaged.
    pub fn is_ready(&self) -> bool {
        self.is_whole(|number, marker| self.holds(number, marker))
    }

    pub fn exists(&self) -> bool {
        self.pages.is_dir()
    }

    pub fn path(&self, number: u64) -> PathBuf {
        self.path_in(self.format, number)
    }

    fn path_in(&self, format: PageFormat, number: u64) -> PathBuf {
        self.pages.join(format!("{}_{number}.{}", self.entity, format.extension()))
    }

    /// When an entity changes its format, a new page does not overwrite the old one, so that is removed here.
    fn set_marker(&self, number: u64, marker: Option<&Marker>) -> Result<()> {
        if let Some(old) = self.markers.get(&number).filter(|old| old.format != self.format) {
            atomic::remove(&self.path_in(old.format, number))?;
        }
        self.markers.set(number, marker)
    }

    /// Changes the marker of a stored page. The keys of later markers do not cover its `repeats`.
    pub fn amend(&self, number: u64, change: impl FnOnce(&mut Marker)) -> Result<()> {
        let Some(mut marker) = self.markers.get(&number) else { return Ok(()) };
        change(&mut marker);
        self.markers.set(number, Some(&marker))
    }

    pub fn numbers(&self) -> Result<Vec<u64>> {
        folder::numbered(&self.pages, &self.entity, self.format.extension())
    }

    /// The positions of the page's items that are left out.
    pub fn repeats(&self, number: u64) -> Vec<usize> {
        self.markers.get(&number).map(|marker| marker.repeats).unwrap_or_default()
    }

    pub fn read(&self, number: u64) -> Result<Vec<u8>> {
        fs::read(self.path(number)).cannot("read", &self.path(number))
    }

    pub fn holds(&self, number: u64, marker: &Marker) -> bool {
        self.read(number).is_ok_and(|bytes| sha256(&bytes) == marker.sha256)
    }

    /// Writes the page under a temporary name, then its marker, and then renames the page. So a page never lies there
    /// without a marker, where `clean` would take it for the user's own. If the run is killed before the rename, the
    /// marker has no matching page, and the next run downloads that page again.
    pub fn put(&self, number: u64, marker: &Marker, bytes: &[u8]) -> Result<()> {
        let path = self.path(number);
        let mut file = (!self.holds(number, marker)).then(|| folder::prepare(&path, bytes)).transpose()?;
        file.as_mut().map_or(Ok(()), |file| file.file().sync_all()).cannot("write", &path)?;
        self.set_marker(number, Some(marker))?;
        self.markers.sync()?;
        let rename = |file: atomic::AtomicFile| file.commit_unsynced().and_then(|_| atomic::sync_folder_of(&path));
        file.map_or(Ok(()), rename).cannot("write", &path)
    }

    /// Whether the markers lead from the first page to a last one, and `is_intact` holds for each.
    pub fn is_whole(&self, is_intact: impl Fn(u64, &Marker) -> bool) -> bool {
        let mut previous: Option<Marker> = None;
        let follows = (1..).zip(self.markers.all()).all(|(wanted, (number, marker))| {
            let follows = number == wanted && marker.key == Marker::key_after(previous.as_ref(), &marker.origin);
            follows && is_intact(number, previous.insert(marker))
        });
        follows && previous.is_some_and(|last| last.next.is_none())
    }

    /// Whether the two have the same pages, by their markers.
    pub fn has_pages_of(&self, other: &Self) -> bool {
        let contents = |store: &Self| store.markers.all().into_values().map(|marker| (marker.sha256, marker.repeats));
        contents(self).eq(contents(other))
    }

    /// Starts a staged store with the markers of `live` and those of its pages that are intact.
    pub fn start_from(&self, live: &Store) -> Result<()> {
        self.restart()?;
        // Pages that `sync` has changed no longer lie at the offsets of the portal's.
        if live.markers.all().values().any(|marker| marker.downloaded.is_some()) {
            return Ok(());
        }
        live.markers.all().iter().try_for_each(|(&number, marker)| match live.read(number) {
            Ok(bytes) if sha256(&bytes) == marker.sha256 => self.put(number, marker, &bytes),
            _ => self.markers.set(number, Some(marker)),
        })
    }

    pub fn verdict(&self) -> Option<Verdict> {
        serde_json::from_slice(&fs::read(self.pages.join(VERDICT)).ok()?).ok()
    }

    pub fn set_verdict(&self, verdict: Option<&Verdict>) -> Result<()> {
        let path = self.pages.join(VERDICT);
        match verdict {
            Some(verdict) => folder::write(&path, serde_json::json!(verdict).to_string().as_bytes()).map(drop),
            None => atomic::remove(&path),
        }
    }

    /// Removes every page but those from 1 to `last`.
    pub fn truncate(&self, last: u64) -> Result<()> {
        let mut others =
            self.numbers()?.into_iter().chain(self.markers.keys()).filter(|number| !(1..=last).contains(number));
        others.try_for_each(|number| atomic::remove(&self.path(number)).and_then(|()| self.set_marker(number, None)))
    }

    /// Empties a staged store, and leaves its folder as the sign that a download is due.
    pub fn restart(&self) -> Result<()> {
        // With a file in it, the folder outlasts `clean --keep-downloads`.
        if !self.exists() {
            folder::write(&self.pages.join(MARKERS), b"")?;
        }
        self.set_verdict(None)?;
        self.truncate(0)?;
        self.markers.sync()
    }

    /// Copies a complete staged download over `live`. Stopped halfway, it can simply be done again.
    pub fn replace(self, live: &Store) -> Result<()> {
        let markers = self.markers.all();
        self.set_verdict(Some(&Verdict::Accepted))?;
        // The markers go first. If the run stops halfway, the old pages that are left do not match them, so a mixture
        // of old and new pages is never converted.
        markers.iter().try_for_each(|(&number, marker)| live.set_marker(number, Some(marker)))?;
        for (&number, marker) in &markers {
            live.put(number, marker, &self.read(number)?)?;
        }
        live.truncate(markers.len() as u64)?;
        atomic::sync_folder_of(&live.path(1)).cannot("write", &live.pages)?;
        live.markers.tidy()?;
        let discarded = self.pages.with_file_name("refresh-done");
        drop(fs::remove_dir_all(&discarded));
        fs::rename(&self.pages, &discarded).and_then(|()| fs::remove_dir_all(&discarded)).cannot("remove", &self.pages)
    }

    /// The numbers of the pages, if nothing shows that some are missing. Pages need no markers.
    pub fn complete_pages(&self) -> Result<Vec<u64>> {
        let (numbers, markers) = (self.numbers()?, self.markers.all());
        let Some(&last) = numbers.last().max(markers.keys().next_back()) else {
            return Err(Error::Failed(format!("there are no pages in {}", self.pages.display())));
        };
        let first = numbers.first().map_or(1, |&first| first.min(1));
        if let Some((missing, _)) =
            (first..=last).zip(numbers.iter().map(Some).chain([None])).find(|(wanted, found)| Some(wanted) != *found)
        {
            return Err(Error::Failed(format!("{} is missing", self.path(missing).display())));
        }
        let breaks_chain = |(number, marker): &(&u64, &Marker)| {
            markers
                .get(&number.wrapping_sub(1))
                .is_some_and(|previous| marker.key != Marker::key_after(Some(previous), &marker.origin))
        };
        match markers.iter().find(breaks_chain) {
            Some((&number, _)) => Err(Error::Failed(format!(
                "the download is unfinished: {} is from an earlier one",
                self.path(number).display()
            ))),
            None => Ok(numbers),
        }
    }
}
