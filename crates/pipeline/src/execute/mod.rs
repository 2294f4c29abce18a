//! Turns each page of an entity into its own Turtle file.

mod count;
mod drift;
pub mod page_scope;
mod template;
mod turtle_pages;
mod warnings;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use ehri_kg_engine::{Mapping, Options, Provenance, Question, Report};
use ehri_kg_io::{AtPath, Error, Result};

use crate::config::{Config, Entity};
use crate::folder::Folder;
use crate::folder::fingerprint::{self, Fingerprint, key, sha256};
use crate::folder::part::Draft;
use crate::folder::store::{Marker, Store};
use crate::page::{Counts, Page, PageInfo};
use crate::progress::Progress;
use drift::Drift;
pub use template::{Template, page_source};
pub use turtle_pages::{CONVERSIONS, Conversion, TurtlePages};

const MAX_PAGE_BYTES: i64 = 1 << 30;

/// What becomes of a record that cannot be mapped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BadRecords {
    Fail,
    Skip,
}

pub struct Executor<'a> {
    pub entity: &'a Entity,
    pub mapping: Mapping,
    pub drift: Option<Drift>,
    pub store: Store,
    pub turtle: TurtlePages,
    /// How many pages this run has converted.
    pub converted: AtomicU64,
    config: &'a Config,
    template_key: String,
    /// The name of the source that stands for the page.
    pub source: String,
    bad_records: BadRecords,
}

impl<'a> Executor<'a> {
    pub fn new(
        config: &'a Config,
        entity: &'a Entity,
        template: Template,
        folder: &Folder,
        bad_records: BadRecords,
    ) -> Result<Self> {
        let (store, turtle) = (Store::live(folder, entity)?, TurtlePages::open(folder, &entity.name)?);
        let Template { mapping, drift, key: template_key, source } = template;
        Ok(Self {
            entity,
            mapping,
            drift,
            store,
            turtle,
            converted: AtomicU64::new(0),
            config,
            template_key,
            source,
            bad_records,
        })
    }

    /// The page's SHA-256, if the page has not been touched since it was converted.
    pub fn known_digest(&self, number: u64) -> Option<String> {
        self.turtle
            .ledger
            .get(&number)
            .map(|done| done.page)
            .filter(|page| page.is_untouched(&self.store.path(number)))
            .map(|page| page.digest)
    }

    /// Converts the page unless its Turtle file is up to date.
    pub fn convert(&self, number: u64, progress: &dyn Progress) -> Result<Conversion> {
        let marker = self.store.markers.get(&number);
        let conversion = match self.inspect(number, marker.as_ref())? {
            Found::Current(conversion) => {
                progress.skip();
                conversion
            }
            Found::Stale(page, bytes) => {
                self.run(number, page, &bytes, marker.as_ref()).inspect(|done| progress.advance(done.items))?
            }
        };
        self.turtle.record(number, &conversion);
        Ok(conversion)
    }

    /// The page's conversion if that is up to date. Writes nothing.
    pub fn current(&self, number: u64) -> Result<Option<Conversion>> {
        let found = self.inspect(number, self.store.markers.get(&number).as_ref())?;
        Ok(if let Found::Current(conversion) = found { Some(conversion) } else { None })
    }

    fn key(&self, page: &Fingerprint, marker: Option<&Marker>) -> String {
        key([&self.template_key, &page.digest, &format!("{:?}", marker.map_or(&[][..], |marker| &marker.repeats))])
    }

    fn inspect(&self, number: u64, marker: Option<&Marker>) -> Result<Found> {
        let path = self.store.path(number);
        let stamp = fingerprint::stamp(&path.metadata().cannot("read", &path)?);
        if stamp[0] > MAX_PAGE_BYTES {
            return Err(Error::Failed(format!(
                "{} is larger than the limit of {} GiB for a page",
                path.display(),
                MAX_PAGE_BYTES >> 30
            )));
        }
        let done = self.turtle.ledger.get(&number);
        let (page, bytes) = match done.as_ref().filter(|done| done.page.stamp == stamp) {
            Some(done) => (done.page.clone(), None),
            None => {
                self.store.read(number).map(|bytes| (Fingerprint { digest: sha256(&bytes), stamp }, Some(bytes)))?
            }
        };
        if marker.is_some_and(|marker| marker.sha256 != page.digest) {
            return Err(Error::Failed(format!(
                "{} is damaged: it is not the page that was downloaded; a run without --offline replaces it",
                path.display()
            )));
        }
        if let Some(mut done) = done
            && done.key == self.key(&page, marker)
            && (self.bad_records == BadRecords::Skip || done.report.skipped_records == 0)
            && self.turtle.part(number).verify(&mut done.fingerprints)
        {
            return Ok(Found::Current(Conversion { page, ..done }));
        }
        Ok(Found::Stale(page, bytes.map_or_else(|| self.store.read(number), Ok)?))
    }

    fn run(&self, number: u64, fingerprint: Fingerprint, bytes: &[u8], marker: Option<&Marker>) -> Result<Conversion> {
        let Mapped { draft, counts: Counts { items, deleted }, paging: PageInfo { has_next, total, .. }, report } =
            self.map(&self.store, number, bytes, Checks::All)?;
        let fingerprints = self.turtle.part(number).write(&draft)?;
        self.converted.fetch_add(1, Ordering::Relaxed);
        Ok(Conversion {
            key: self.key(&fingerprint, marker),
            page: fingerprint,
            fingerprints,
            items,
            deleted,
            has_next,
            total,
            report,
        })
    }

    fn map(&self, store: &Store, number: u64, bytes: &[u8], checks: Checks) -> Result<Mapped> {
        self.map_without(&store.repeats(number), store, number, bytes, checks)
    }

    /// `repeats` has the positions of the items to leave out.
    fn map_without(
        &self,
        repeats: &[usize],
        store: &Store,
        number: u64,
        bytes: &[u8],
        checks: Checks,
    ) -> Result<Mapped> {
        let name = store.path(number).display().to_string();
        let mut page = Page::read(bytes, &self.entity.api).map_err(|defect| defect.in_file(&name))?;
        let counts = page.hide(repeats);
        if let (Some(drift), Some(document), Checks::All) = (&self.drift, page.json(), checks) {
            drift.check(number, &name, document)?;
        }
        let options = self.options(&page, &name, number, checks);
        let mut draft = Draft::new(self.mapping.prefixes(), bytes.len() * 2);
        // XML without a record lacks the records' namespaces too, which the template's paths may need.
        let is_blank = counts.items == 0 && page.json().is_none();
        let report = if is_blank { Report::default() } else { self.mapping.run(&options, &mut draft)? };
        Ok(Mapped { draft, counts, paging: page.paging, report })
    }

    fn options<'p>(&'p self, page: &'p Page, name: &'p str, number: u64, checks: Checks) -> Options<'p> {
        Options {
            sources: vec![(&self.source, page.source(name))],
            infer_datatypes: self.config.mapping.infer_datatypes,
            normalise_iris: self.config.mapping.normalise_iris,
            skip_bad_records: self.bad_records == BadRecords::Skip || checks == Checks::None,
            // Pages run side by side.
            threads: NonZeroUsize::MIN,
            blank_node_scope: format!("{} {number}", self.entity.name),
            ..Options::default()
        }
    }

    /// Maps the page again, to learn where some of its triples come from. Writes nothing.
    pub fn provenance(&self, number: u64, question: &Question) -> Result<Provenance> {
        let (name, bytes) = (self.store.path(number).display().to_string(), self.store.read(number)?);
        let mut page = Page::read(&bytes, &self.entity.api).map_err(|defect| defect.in_file(&name))?;
        page.hide(&self.store.repeats(number));
        Ok(self.mapping.provenance(&self.options(&page, &name, number, Checks::None), question)?)
    }

    /// Whether more pages follow this one. A marker knows best, since the paging may have been in the headers.
    pub fn has_next(&self, number: u64, page: &Conversion) -> bool {
        self.store.markers.get(&number).map_or(page.has_next == Some(true), |marker| marker.next.is_some())
    }

    /// Adds the keys of a page to `report`, for its suggestions. For XML the engine has gathered the names itself.
    pub fn offer_keys(&self, number: u64, report: &mut Report) -> Result<()> {
        let bytes = self.store.read(number)?;
        if let Some(document) = Page::read(&bytes, &self.entity.api).ok().as_ref().and_then(Page::json) {
            report.add_keys(document.keys());
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Checks {
    All,
    /// For old pages that are only counted, and that need not fit the present template.
    None,
}

struct Mapped {
    draft: Draft,
    counts: Counts,
    paging: PageInfo,
    report: Report,
}

#[expect(clippy::large_enum_variant, reason = "it lives for one call")]
enum Found {
    Current(Conversion),
    Stale(Fingerprint, Vec<u8>),
}
