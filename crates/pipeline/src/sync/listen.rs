//! Takes what the stream has to say into the state, and decides when pages must be downloaded again.

use std::time::{Duration, Instant};

use ehri_kg_io::{Error, Result};
use serde_json::Value;

use super::Follower;
use super::followed::Followed;
use super::stream::Signal;
use crate::config::{Entity, Following};
use crate::extras::Extras;
use crate::folder::now;
use crate::folder::store::Store;

/// The type and id of each item in an event's data.
fn named_items(data: &str, settings: &Following) -> Option<Vec<(String, String)>> {
    let data: Value = serde_json::from_str(data).ok()?;
    let (types, ids) = (data[&settings.event_types].as_array()?, data[&settings.event_ids].as_array()?);
    let text = |value: &Value| value.as_str().map(str::to_owned).or(value.as_number().map(ToString::to_string));
    let items = types.iter().zip(ids).map(|(kind, id)| text(kind).zip(text(id)));
    items.collect::<Option<_>>().filter(|_| types.len() == ids.len())
}

impl<'a> Follower<'a> {
    /// Takes the signals that have come, or waits a moment for one. Says whether the stream is connected.
    pub(super) fn listen(&mut self, wait: Duration) -> Result<bool> {
        let first = self.signals.recv_timeout(wait).ok();
        let (signals, mut is_connected) = (Vec::from_iter(first.into_iter().chain(self.signals.try_iter())), false);
        for signal in signals {
            is_connected |= !matches!(signal, Signal::Note(_));
            match signal {
                Signal::Resuming => {}
                Signal::Gap => {
                    self.refresh_followed("events may have been missed")?;
                    self.state.last_event = None;
                }
                Signal::Event { id, data, live } => {
                    live.inspect(|&at| self.settle_downloads(at));
                    match named_items(&data, &self.builder.config.sync) {
                        Some(items) => self.state.named.extend(items),
                        None => {
                            self.refresh_followed(&format!("the event {} is unclear", ehri_kg_io::excerpt(&data)))?
                        }
                    }
                    self.state.last_event = id.or(self.state.last_event.take());
                }
                Signal::Quiet(at) => {
                    self.settle_downloads(at);
                    if self.state.is_idle() && at > self.stored_at {
                        self.state.recent.0.clear();
                    }
                }
                Signal::Note(note) => self.progress.note(&note),
                Signal::Failed(fault) => {
                    let advice = "`events` in [sync] has its address, and `convert --refresh` does without it";
                    return Err(Error::Failed(format!("cannot follow the portal's events: {fault}; {advice}")));
                }
            }
        }
        self.save().map(|()| is_connected)
    }

    /// Every event until `at` has come. If all are dealt with, those to come are newer than the pages.
    fn settle_downloads(&mut self, at: Instant) {
        if let Some((downloads, ended)) = &self.downloads
            && at > *ended
            && self.state.is_idle()
        {
            self.state.settled_downloads.clone_from(downloads);
        }
    }

    /// Marks the entities for download, in a way that outlasts a kill.
    pub(super) fn refresh(&mut self, entities: &[&Entity], reason: &str) -> Result<()> {
        let mut marked = Vec::new();
        for entity in entities {
            marked.extend(self.builder.request_refresh(entity)?.then_some(entity.name.as_str()));
        }
        if !marked.is_empty() {
            self.progress.note(&format!("downloading {} again: {reason}", marked.join(", ")));
        }
        self.must_download = true;
        Ok(())
    }

    fn refresh_followed(&mut self, reason: &str) -> Result<()> {
        let is_followed =
            |name: &String| self.followed.iter().any(|followed| followed.items.extra.as_ref() == Some(name));
        Extras::open(&self.builder.folder)?.mark_for_refresh(is_followed)?;
        self.refresh(&self.followed.iter().map(|followed| followed.entity).collect::<Vec<_>>(), reason)
    }

    /// The events of an entity that the last run did not follow are lost to it.
    pub(super) fn adopt_entities(&mut self) -> Result<()> {
        let is_new = |it: &&Followed| self.state.followed.get(&it.entity.name) != Some(&it.settings());
        let new: Vec<_> = self.followed.iter().filter(is_new).map(|followed| followed.entity).collect();
        if self.state.last_event.is_some() {
            self.refresh(&new, "the last run did not follow it, or did so by other settings")?;
        }
        self.state.followed = self.followed.iter().map(|it| (it.entity.name.clone(), it.settings())).collect();
        self.state.due.0.retain(|entity, _| self.state.followed.contains_key(entity));
        self.state.recent.0.retain(|entity, _| self.state.followed.contains_key(entity));
        self.save()
    }

    /// When the next refresh is due, in seconds since 1970. A download that has begun counts as the last one.
    pub(super) fn next_refresh(&self) -> Result<u64> {
        let mut oldest = now();
        for entity in &self.builder.entities {
            let staged = Store::staged(&self.builder.folder, entity)?;
            let store = if staged.exists() { staged } else { Store::live(&self.builder.folder, entity)? };
            oldest = store.markers.get(&1).map_or(oldest, |first| oldest.min(first.fetched));
        }
        Ok(oldest.saturating_add((self.builder.config.sync.refresh_hours * 3600.0).ceil() as u64))
    }

    pub(super) fn refresh_all(&mut self) -> Result<()> {
        self.builder.request_refresh_of_all()?;
        self.progress.note("downloading everything again, since some changes raise no event");
        self.must_download = true;
        Ok(())
    }
}
