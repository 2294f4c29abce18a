//! Asks for the next page until it comes whole and follows on from what is stored, whatever the protocol.
//!
//! When cursors are offsets, a deletion moves later items to offsets that were already read. So each
//! page starts a little before the last one ended, and must begin with an item that is stored.

use ehri_kg_fetch::Error as Fault;
use ehri_kg_io::{Error, Result};

use super::Downloader;
use super::page_size::{PageSize, halve};
use super::protocol::{Answer, ListEnd, MAX_OVERLAP, Protocol, Received};
use super::seen::{Position, Seen, SharedIds};
use crate::config::{Api, Entity};
use crate::folder::store::{Next, Store};
use crate::page::Page;

/// How many requests in a row, beyond one for each stored page, may bring nothing new.
const MAX_IDLE_REQUESTS: u64 = 200;
/// The same items can come twice by chance, when a page's worth was added before them. This often, it is no chance.
const SAME_PAGES: usize = 3;

pub enum Step {
    Page(NewPage),
    /// The page before was the last.
    End,
    /// The server has forgotten the cursor, for this reason.
    Expired(String),
}

pub struct NewPage {
    pub bytes: Vec<u8>,
    pub size: usize,
    /// How many it has, without the repeats.
    pub items: u64,
    pub repeats: Vec<usize>,
    /// The items on earlier pages of which this one has a newer version.
    pub replaced: Vec<Position>,
    pub next: Option<Next>,
}

/// Counts how many pages in a row have had the same items.
#[derive(Default)]
struct SamePages {
    ids: Vec<u128>,
    total: Option<u64>,
    times: usize,
}

impl SamePages {
    fn count(&mut self, page: &Received) -> usize {
        let ids: Vec<_> = page.items.iter().map(|item| item.id).collect();
        let times = match self.total {
            // The list has changed, and pages may now be read again on purpose.
            Some(_) if self.total != page.total => 0,
            _ if self.ids == ids => self.times + 1,
            _ => 1,
        };
        *self = Self { ids, total: page.total, times };
        times
    }
}

pub struct Pager<'a> {
    downloader: &'a Downloader<'a>,
    entity: &'a Entity,
    protocol: Box<dyn Protocol + 'a>,
    seen: Seen,
    /// The last page whose items are in `seen`.
    seen_to: u64,
    size: PageSize,
    /// How many items the list has, by the latest page that said so.
    total: Option<u64>,
    same_pages: SamePages,
    /// Whether a page has come in this run. Until then, the cursor is from an earlier run and may be too old.
    has_received: bool,
}

impl<'a> Pager<'a> {
    pub fn new(downloader: &'a Downloader, entity: &'a Entity, protocol: Box<dyn Protocol + 'a>) -> Self {
        let shared_ids = if entity.api.has_unique_ids() { SharedIds::NewerVersion } else { SharedIds::DifferentItems };
        Self {
            downloader,
            entity,
            protocol,
            seen: Seen::new(shared_ids),
            seen_to: 0,
            size: PageSize::new(downloader.page_size(entity)),
            total: None,
            same_pages: SamePages::default(),
            has_received: false,
        }
    }

    /// Learns the items of the stored pages before `number`.
    pub fn catch_up(&mut self, store: &Store, number: u64) -> Result<()> {
        for earlier in self.seen_to + 1..number {
            let (bytes, name) = (store.read(earlier)?, store.path(earlier).display().to_string());
            let page = Page::read(&bytes, &self.entity.api).map_err(|defect| defect.in_file(&name))?;
            let repeats = store.markers.get(&earlier).map(|marker| marker.repeats).unwrap_or_default();
            self.seen.add(earlier, &page.identities(), &repeats);
            self.total = page.paging.total.or(self.total);
        }
        self.seen_to = number;
        Ok(())
    }

    /// The first page from `next` on that has something new, or the last page.
    pub fn next_page(&mut self, number: u64, mut next: Option<Next>, mut size: Option<usize>) -> Result<Step> {
        let what = format!("page {number} of {}", self.entity.name);
        let failed = |cause: &dyn std::fmt::Display| Error::Failed(format!("cannot download {what}: {cause}"));
        let (mut back, mut was_past_end) = (MAX_OVERLAP, false);
        for _ in 0..MAX_IDLE_REQUESTS + number {
            let (answer, size) = self.fetch(&what, next.as_ref().map(|next| next.cursor.as_str()), size.take())?;
            let page = match answer {
                Answer::Page(page) => Some(page),
                Answer::Rejected(fault) if self.is_past_end(&fault) => None,
                Answer::Rejected(fault) if !self.has_expired(&fault) => return Err(failed(&fault)),
                Answer::Rejected(fault) if !self.has_received => {
                    // The pages of the earlier run are not given up for a server that refuses everything.
                    self.fetch(&what, None, None)?;
                    return Ok(Step::Expired(format!("{what}: {fault}")));
                }
                Answer::Rejected(fault) | Answer::Expired(fault) => {
                    return Ok(Step::Expired(format!("{what}: {fault}")));
                }
            };
            let overlapping = next.as_ref().filter(|next| next.overlaps);
            let follows_on =
                page.as_ref().and_then(|page| page.items.first()).is_some_and(|&first| self.seen.contains(first));
            if !follows_on
                && let Some(cursor) = overlapping.and_then(|next| self.protocol.step_back(&next.cursor, back))
            {
                self.downloader.progress.note(&format!("{what}: items have moved on the server; stepping back"));
                (next, back) = (Some(Next { cursor, overlaps: true }), back.saturating_mul(2));
                continue;
            }
            let Some(mut page) = page else {
                if std::mem::replace(&mut was_past_end, true) {
                    return Ok(Step::End);
                }
                // A server that is down may answer 404 to anything. So the end is believed only when the first page
                // still comes, and this one is refused again.
                self.fetch(&what, None, None)?;
                continue;
            };
            self.detect_end(&mut page).map_err(|fault| failed(&fault))?;
            let repeats = self.seen.repeats(&page.items, overlapping.is_some());
            if repeats.len() < page.items.len() || page.next.is_none() {
                let replaced = self.seen.add(number, &page.items, &repeats);
                let items = (page.items.len() - repeats.len()) as u64;
                return Ok(Step::Page(NewPage { bytes: page.bytes, size, items, repeats, replaced, next: page.next }));
            }
            (next, was_past_end) = (page.next, false);
        }
        Err(failed(&"the server keeps reporting a next page, and gives no new item"))
    }

    /// Repeats the request while it fails with a transient error. Also gives the size that was last asked for.
    fn fetch(&mut self, what: &str, cursor: Option<&str>, size: Option<usize>) -> Result<(Answer, usize)> {
        let (mut size, mut failures) = (size.unwrap_or(self.size.current), 0);
        let answer = self.downloader.retry(what, || {
            self.protocol.ask(cursor, size).inspect_err(|fault| {
                failures += 1;
                // A back end that runs out of time also shows as a 500 or as a cut reply.
                if fault.is_timeout() || failures >= 3 && !matches!(fault.status(), Some(429 | 503)) {
                    size = halve(size);
                }
            })
        })?;
        if let Answer::Page(page) = &answer {
            self.size.note_success(size);
            (self.total, self.has_received) = (page.total.or(self.total), true);
        }
        Ok((answer, size))
    }

    /// The total of an OAI-PMH list is only an estimate, so it never ends one.
    fn has_all_items(&self) -> bool {
        matches!(self.entity.api, Api::Rest(_)) && self.total.is_some_and(|total| self.seen.count() >= total)
    }

    /// Status 400 alone does not show the end, since servers also give it for a page that lies too deep in a list.
    fn is_past_end(&self, fault: &Fault) -> bool {
        self.protocol.list_end() != ListEnd::Stated
            && (matches!(fault.status(), Some(404 | 416)) || self.has_all_items())
    }

    fn has_expired(&self, fault: &Fault) -> bool {
        self.protocol.list_end() == ListEnd::Stated && (fault.status() == Some(410) || !self.has_received)
    }

    /// Makes `page` the last if the server would go on for ever, with empty pages or with the same one.
    fn detect_end(&mut self, page: &mut Received) -> Result<(), Fault> {
        let (times, list_end) = (self.same_pages.count(page), self.protocol.list_end());
        let is_stuck = times >= SAME_PAGES && !page.items.is_empty() && list_end != ListEnd::Stated;
        // Some servers give their last page for any higher number.
        let is_last_again = list_end == ListEnd::PastLastNumber && self.seen.count() > page.items.len() as u64;
        let is_empty_link = list_end == ListEnd::Stated && page.items.is_empty();
        if is_stuck && is_last_again || (is_stuck || is_empty_link) && self.has_all_items() {
            page.next = None;
        } else if is_stuck {
            return Err(Fault::permanent(
                "the server gives the same items whatever page is asked for; check the name of the parameter, or set \
                 `total` if the list has only one page",
            ));
        }
        Ok(())
    }
}
