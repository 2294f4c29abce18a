//! Asks for the items that events name, and for the records that change with them without an event of their own.
//!
//! | When | It also asks for |
//! |---|---|
//! | An event names an item | The records that hold a copy of its fields; and if it is a link, its ends |
//! | An item is gone, or is of a kind that cannot be asked for | The records that name it |
//! | A link has come, gone or changed | Its ends, old and new |
//! | A link is gone that was never stored, so that its ends are unknown | Whatever was fetched while it may have existed |

use std::collections::{BTreeMap, BTreeSet};

use ehri_kg_io::{Error, Result};

use super::Follower;
use super::edits::{Edits, Fetched};
use super::followed::Followed;
use super::records::Mention;
use super::state::Ids;
use crate::extras::Extras;
use crate::folder::edit;
use crate::shrink::Shrinking;

/// What a round of requests leads to.
#[derive(Default)]
struct Outcome {
    /// The items to ask for next.
    next: Ids,
    /// The items that could not be fetched or mapped.
    failed: Ids,
    errors: Vec<Error>,
}

impl<'a> Follower<'a> {
    /// Works until nothing is due, or pages must first be downloaded. Items that fail stay due, and the others go on.
    pub(super) fn look_again(&mut self) -> Result<()> {
        let mut outcome = Outcome::default();
        // The pages may be damaged, or half changed. A build with the portal at hand puts them right.
        self.resolve_named()
            .and_then(|()| self.ask_for_due(&mut outcome))
            .inspect_err(|_| self.must_download = true)?;
        let messages: Vec<_> = outcome.errors.iter().map(Error::to_string).collect();
        if messages.is_empty() { Ok(()) } else { Err(Error::Failed(messages.join("\n"))) }
    }

    fn ask_for_due(&mut self, outcome: &mut Outcome) -> Result<()> {
        loop {
            self.prefer_pages()?;
            let mut round = self.state.due.clone();
            for (entity, ids) in &mut round.0 {
                ids.retain(|id| outcome.failed.0.get(entity).is_none_or(|failed| !failed.contains(id)));
            }
            if self.must_download || round.0.values().all(BTreeSet::is_empty) {
                return Ok(());
            }
            let mut fetched = self.fetch(&round, outcome);
            for followed in self.followed {
                if let Some(fetched) = fetched.remove(&followed.entity.name) {
                    self.store(followed, &fetched, outcome)?;
                }
            }
            self.state.due = std::mem::take(&mut outcome.next);
            self.state.due.add(outcome.failed.clone());
            self.state.due.0.retain(|_, ids| !ids.is_empty());
            self.save()?;
        }
    }

    /// Turns what events have named into items to ask for.
    fn resolve_named(&mut self) -> Result<()> {
        let (mut due, mut foreign, mut links) = (Ids::default(), BTreeSet::new(), BTreeSet::new());
        let mut extras = BTreeSet::new();
        for (kind, id) in &self.state.named {
            let owners: Vec<_> = self.followed.iter().filter(|followed| followed.has_item(kind, id)).collect();
            foreign.extend(owners.is_empty().then(|| id.clone()));
            for Followed { entity, items, .. } in owners {
                due.insert(&entity.name, id);
                links.extend(items.ends.as_ref().map(|_| id.clone()));
                extras.extend(&items.extra);
            }
        }
        // A link that seems unchanged may have been downloaded later than its ends.
        let mut ends = BTreeSet::new();
        self.records.for_each(Mention::Own, &links, |followed, link| ends.extend(followed.ends_of(link)))?;
        due.add(self.records.find(Mention::Own, &ends)?);
        due.add(self.records.find(Mention::Name, &foreign)?);
        due.add(self.records.find(Mention::Copy, &self.state.named.iter().map(|(_, id)| id.clone()).collect())?);
        if !extras.is_empty() {
            Extras::open(&self.builder.folder)?.mark_for_refresh(|name| extras.contains(name))?;
            self.must_download = true;
        }
        self.state.named.clear();
        self.state.due.add(due);
        self.save()
    }

    fn prefer_pages(&mut self) -> Result<()> {
        for followed in self.followed {
            let name = &followed.entity.name;
            let count = self.state.due.0.get(name).map_or(0, BTreeSet::len);
            if count > self.records.page_count(name).max(self.builder.config.sync.most_items) {
                let next = self.refresh_instead(followed, &format!("{count} of its items have changed"))?;
                self.state.due.add(next);
                self.save()?;
            }
        }
        Ok(())
    }

    /// Has the entity downloaded again in place of its due items. Gives the records that would change if those are gone.
    fn refresh_instead(&mut self, followed: &'a Followed<'a>, reason: &str) -> Result<Ids> {
        let name = &followed.entity.name;
        let mut next = self.records.find(Mention::Name, self.state.due.0.get(name).unwrap_or(&BTreeSet::new()))?;
        next.take(name);
        let with_links = self.followed.iter().filter(|other| other.has_links && followed.items.ends.is_some());
        self.refresh(&with_links.chain([followed]).map(|stale| stale.entity).collect::<Vec<_>>(), reason)?;
        self.state.due.take(name);
        Ok(next)
    }

    /// By entity. Once the portal is found to be down, the rest count as failed.
    fn fetch(&self, round: &Ids, outcome: &mut Outcome) -> BTreeMap<String, Fetched> {
        let (mut fetched, mut is_down) = (BTreeMap::<_, Fetched>::new(), false);
        for Followed { entity, api, query, .. } in self.followed {
            for id in round.0.get(&entity.name).into_iter().flatten() {
                match (!is_down).then(|| self.downloader.item(self.portal, &query.0, &api.paging.id, id)) {
                    Some(Ok(item)) => drop(fetched.entry(entity.name.clone()).or_default().insert(id.clone(), item)),
                    failure => {
                        if let Some(Err(fault)) = failure {
                            is_down = fault.is_transient() || self.progress.is_stopped();
                            outcome
                                .errors
                                .push(Error::Failed(format!("cannot download {id} of {}: {fault}", entity.name)));
                        }
                        outcome.failed.insert(&entity.name, id);
                    }
                }
            }
        }
        fetched
    }

    /// Puts fetched items in their pages, once all that follows from them is safely due.
    fn store(&mut self, followed: &'a Followed<'a>, fetched: &Fetched, outcome: &mut Outcome) -> Result<()> {
        let (entity, executor) = (followed.entity, self.builder.executor(followed.entity)?);
        let mut edits = Edits::new(followed, &executor, &self.records, fetched)?;
        let gone = fetched.iter().filter(|(_, item)| item.is_none()).map(|(id, _)| id.clone()).collect();
        let mut next = self.records.find(Mention::Name, &gone)?;
        next.add(self.records.find(Mention::Own, &edits.ends)?);
        if followed.items.ends.is_some() && !edits.unknown.is_empty() {
            next.add(self.state.recent.clone());
            if self.state.settled_downloads != self.records.downloads() {
                let with_links = self.followed.iter().filter(|other| other.has_links).map(|other| other.entity);
                self.refresh(&with_links.collect::<Vec<_>>(), "a link went while pages were downloaded")?;
            }
        }

        let (errors, [old, new]) = edits.try_out(&executor);
        let is_shrunk = self.builder.settings.shrinking == Shrinking::HoldBack && new.excessive_loss(old).is_some();
        if is_shrunk || edits.needs_order(&executor) {
            // A refresh has the guard against shrinking, and keeps what it holds back for the user to accept.
            let reason =
                if is_shrunk { "much of it seems to be gone" } else { "its template needs the order of its items" };
            next.add(self.refresh_instead(followed, reason)?);
            edits = Edits::default();
        }
        outcome.errors.extend(errors);
        for (id, number) in &edits.changed {
            if !edits.pages.contains_key(number) {
                outcome.failed.insert(&entity.name, id);
            } else if followed.has_links {
                self.state.recent.insert(&entity.name, id);
            }
        }
        self.state.due.add(next.clone());
        outcome.next.add(next);
        self.save()?;

        for (&number, text) in &edits.pages {
            self.must_convert = true;
            edit::replace_page(&self.builder.folder, entity, &executor.store, number, text.as_bytes())?;
        }
        executor.store.markers.tidy()?;
        self.stored_at = std::time::Instant::now();
        self.records.update(followed)
    }
}
